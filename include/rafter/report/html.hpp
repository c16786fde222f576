// The report as one page that needs no network and no script.
#pragma once

#include <rafter/report/charts.hpp>

namespace rafter::report {
namespace detail {

inline constexpr std::string_view page_style =
    ":root{color-scheme:light "
    "dark;--ink:#1b2430;--soft:#566170;--line:#dfe3e8;--card:#fff;--page:#f3f5f7;--accent:#0072b2}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e7ebf0;--soft:#a3adba;--line:#343c48;--card:#1c222b;--"
    "page:#12161c;--accent:#4aa8e8}}"
    "*{box-sizing:border-box}body{margin:0 auto;max-width:1040px;padding:20px 12px;font:15px/1.45 "
    "system-ui,sans-serif;color:var(--ink);background:var(--page);overflow-wrap:anywhere}"
    "h1{font-size:22px;line-height:1.3;margin:0 0 14px}h2{font-size:15px;margin:0 0 "
    "8px}h3{font-size:15px;margin:12px 0 0}p{margin:2px 0}"
    ".card{background:var(--card);border:1px solid var(--line);border-radius:8px;padding:12px;margin:0 0 "
    "12px;break-inside:avoid}"
    ".charts{columns:2 "
    "380px;gap:12px;margin-bottom:12px}svg{display:block;width:100%;max-width:560px;margin:auto}small,dt,th{"
    "color:var(--soft)}"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:2px 14px;margin:0}dd{margin:0}"
    "table{border-collapse:collapse;width:100%}th,td{text-align:left;padding:3px 8px 3px 0;border-bottom:1px "
    "solid var(--line);font-weight:400}"
    "input{position:absolute;opacity:0}label{display:inline-block;padding:6px 18px;margin:0 6px 14px "
    "0;border:1px solid var(--accent);border-radius:6px;cursor:pointer}"
    "input:checked+label{background:var(--accent);color:var(--card)}input:focus-visible+label{outline:2px "
    "solid var(--ink)}"
    "#before:checked~.after,#after:checked~.before{display:none}";

inline std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title><style>{}</style></head>
<body>{}</body></html>
)",
                     escaped(title), page_style, body);
}

inline std::string card(std::string_view title, std::string_view content) {
  return fmt::format("<div class=\"card\">{}{}</div>\n",
                     title.empty() ? "" : "<h2>" + escaped(title) + "</h2>", content);
}

template <class... Cells>
std::string table_row(std::string_view tag, const Cells&... cells) {
  return "<tr>" + (fmt::format("<{0}>{1}</{0}>", tag, escaped(fmt::format("{}", cells))) + ...) + "</tr>";
}

inline std::string findings_card(const explanation& e) {
  std::string out;
  for (const finding& f : e.findings) {
    out +=
        fmt::format("<h3>{}</h3><p>{}.</p><p>{}{}{}.</p>", escaped(title_of(f)), escaped(io::evidence_of(f)),
                    escaped(f.fix), outlook(f).empty() ? "" : "; ", outlook(f));
    if (const std::string counters = counters_for(f, e); !counters.empty())
      out += fmt::format("<p><small>{}</small></p>", escaped(counters));
  }
  return out.empty() ? "" : card("Findings, largest gain first", out);
}

inline std::string assumptions_card(const explanation& e) {
  std::string out;
  for (const std::string& line : io::assumptions_of(e.predicted, e.guesses))
    out += fmt::format("<p>{}.</p>", escaped(line));
  return out.empty() ? "" : card("Assumptions", out);
}

inline std::string section(const explanation& e) {
  std::string rows;
  for (const auto& [name, phrase] : facts(e))
    rows += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(phrase));
  std::string out = fmt::format("<h1>{}</h1>\n{}<div class=\"charts\">", escaped(headline(e)),
                                card("", "<dl>" + rows + "</dl>"));
  for (const chart& c : charts(e)) out += card(c.title, c.svg);
  out += "</div>\n" + findings_card(e) + assumptions_card(e);
  if (e.steps.empty()) return out;
  rows = table_row("th", "step", "duration", "bound", "findings");
  for (const explanation& step : e.steps)
    rows += table_row("td", title_of(step), step.predicted.duration, name_of(step.predicted.bound),
                      finding_ids(step));
  return out + card("Steps", "<table>" + rows + "</table>");
}

}  // namespace detail

inline std::string html(const explanation& e) { return detail::page(e.kernel, detail::section(e)); }

/// With a toggle between the two.
inline std::string html(const explanation& before, const explanation& after,
                        double least_gain = default_least_gain) {
  return detail::page(before.kernel, fmt::format(R"(<h1>{}</h1>
<input type="radio" name="variant" id="before" checked><label for="before">Before</label><input type="radio" name="variant" id="after"><label for="after">After</label>
<section class="before">{}</section><section class="after">{}</section>)",
                                                 escaped(headline(compare(before, after, least_gain))),
                                                 detail::section(before), detail::section(after)));
}

inline std::string html(const std::vector<scored_point>& points) {
  const std::vector<error_summary> sets = summarise(points);
  std::string rows = detail::table_row("th", "set", "points", "rafter", "roofline");
  for (const error_summary& s : sets)
    rows += detail::table_row("td", s.set, s.points, percent(s.median) + " / " + percent(s.p90),
                              percent(s.roofline_median) + " / " + percent(s.roofline_p90));
  const chart plot = accuracy_chart(points);
  return detail::page("validation", fmt::format("<h1>Half of {} points are predicted within {}, and nine in "
                                                "ten within {}</h1>\n<div class=\"charts\">{}{}</div>",
                                                points.size(), percent(sets.back().median),
                                                percent(sets.back().p90), detail::card(plot.title, plot.svg),
                                                detail::card("Absolute error, median / 90th percentile",
                                                             "<table>" + rows + "</table>")));
}

}  // namespace rafter::report
