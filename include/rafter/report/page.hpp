// The frame of a report's page, which needs no network. Only sorting a table takes a script.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/report/svg.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report::detail {

inline constexpr std::string_view page_style = R"css(
:root { color-scheme: light dark; --ink: #1b2430; --soft: #566170; --line: #dfe3e8; --card: #fff; --page: #f3f5f7;
        --accent: #0067a3; --hot: #e69f00; --heat: #e69f0055 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e7ebf0; --soft: #a3adba; --line: #343c48; --card: #1c222b; --page: #12161c; --accent: #6dbcf0; --heat: #e69f0044 }
}
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1180px; padding: 24px 12px; font: 15px/1.45 system-ui, sans-serif;
       color: var(--ink); background: var(--page); overflow-wrap: anywhere }
header { margin: 0 2px 16px }
h1 { font-size: 24px; line-height: 1.25; margin: 0 0 6px }
h2 { font-size: 16px; margin: 0 0 8px }
h3 { font-size: 15px; margin: 0 }
p { margin: 2px 0 }
header p, small, dt, th, .soft { color: var(--soft) }
.cards { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px }
.wide { grid-column: 1 / -1 }
svg[viewBox] { display: block; width: 100%; max-width: 480px; margin: auto }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 14px; margin: 0 }
dd { margin: 0 }
.advice { border-left: 4px solid var(--hot); padding-left: 10px; margin: 10px 0 }
.advice.note { border-color: var(--line) }
summary { cursor: pointer }
details.more { border-top: 1px solid var(--line); padding: 6px 0 }
details.more > .cards { margin-top: 8px }

.scrolls { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { text-align: left; vertical-align: top; padding: 3px 12px 3px 0; border-bottom: 1px solid var(--line); font-weight: 400 }
th, .number { white-space: nowrap }
.number { text-align: right }
.long { overflow-wrap: anywhere; min-width: 16em }
th button { all: unset; cursor: pointer; color: var(--accent) }
th button:focus-visible { outline: 2px solid var(--ink) }
th button::after { content: " \2195" }
th[aria-sort=ascending] button::after { content: " \25B2" }
th[aria-sort=descending] button::after { content: " \25BC" }

.code, .line { font: 13px/1.5 ui-monospace, "DejaVu Sans Mono", monospace }
.code td { white-space: nowrap }
.line { display: grid; grid-template-columns: 8ch 8ch 9ch 9ch 6ch 3ch minmax(0, 1fr) }
.line > span { text-align: right; padding-right: 1ch; white-space: nowrap; color: var(--soft) }
.line > .share { color: var(--ink); background: linear-gradient(to left, var(--heat) var(--share), transparent 0) }
.line > code { font: inherit; white-space: pre-wrap; tab-size: 4 }
.line.heading { border-bottom: 1px solid var(--line); margin-top: 8px }
.line mark { background: var(--heat); color: inherit; border-radius: 4px; padding: 0 6px; margin-left: 1ch; white-space: nowrap }
summary.line:hover { background: var(--page) }
summary.line > .opens::before { content: "\25B8"; color: var(--accent) }
details[open] > summary.line > .opens::before { content: "\25BE" }
summary.line + .scrolls { margin: 4px 0 8px; padding: 4px 10px; background: var(--page); border-radius: 6px }
.card { container-type: inline-size }
@container (max-width: 640px) {
  .line { grid-template-columns: 6ch 6ch 5ch 2ch minmax(0, 1fr); font-size: 12px }
  .line > .bytes { display: none }
}
@media (max-width: 800px) { .cards { grid-template-columns: minmax(0, 1fr) } h1 { font-size: 20px } }
)css";

/// Sorts by what a cell shows: as a quantity in a column of numbers, else as text. Blank cells go last.
inline constexpr std::string_view sorting_script = R"js(
const units = {ns: 1e-9, us: 1e-6, ms: 1e-3, KB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12};
const amount = (text) => parseFloat(text) * (units[text.split(" ")[1]] ?? 1);
for (const button of document.querySelectorAll("th button")) button.onclick = () => {
  const head = button.parentNode, body = head.closest("table").tBodies[0], isNumber = head.matches(".number");
  const sign = head.ariaSort === "ascending" || (isNumber && !head.ariaSort) ? -1 : 1;
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...body.rows].map((row) => [row.cells[head.cellIndex].textContent, row]);
  rows.sort(([a], [b]) => !a - !b || sign * (isNumber ? amount(a) - amount(b) : a.localeCompare(b, "en", {numeric: true})));
  body.textContent = "";
  for (const [, row] of rows) body.append(row);
};
)js";

/// The page's policy lets only the script with this SHA-256 run. A browser's console prints the right one.
inline constexpr std::string_view sorting_script_hash = "sha256-yPrJT+z0EfNDM9ecIGZ0eT1T8yqNPFfPBzRpY9bQQT0=";

struct card {
  std::string title;
  std::string markup;  ///< a card with none is left out
  bool wide = true;
};

inline std::string markup_of(const card& c) {
  return fmt::format("<section class=\"card{}\"><h2>{}</h2>{}</section>\n", c.wide ? " wide" : "",
                     escaped(c.title), c.markup);
}

inline std::string markup_of(const std::vector<card>& cards) {
  std::string all;
  for (const card& c : cards) all += c.markup.empty() ? "" : markup_of(c);
  return "<div class=\"cards\">\n" + all + "</div>\n";
}

inline std::string paragraph(std::string_view text) {
  return text.empty() ? "" : "<p>" + escaped(text) + "</p>";
}

/// `markup` is a click away.
inline std::string folded(std::string_view summary, std::string_view markup, bool open = false) {
  return fmt::format("<details class=\"more\"{}><summary>{}</summary>{}</details>\n", open ? " open" : "",
                     escaped(summary), markup);
}

enum class table_kind { plain, sortable, code };

/// The first row is the heading.
inline std::string markup_of(const table& t, table_kind kind = table_kind::plain) {
  constexpr std::size_t longest_unbroken = 24;  // letters
  std::string out = fmt::format(R"(<div class="scrolls"><table{}><thead>)",
                                kind == table_kind::code ? R"( class="code")" : "");
  for (const std::vector<std::string>& cells : t.rows()) {
    const bool heads = &cells == t.rows().data();
    out += "<tr>";
    for (std::size_t i = 0; i < t.rows()[0].size(); ++i) {
      const std::string text = i < cells.size() ? escaped(cells[i]) : "";
      const char* const style = t.aligns_right(i)
                                    ? R"( class="number")"
                                    : (text.size() > longest_unbroken ? R"( class="long")" : "");
      const bool sorts = heads && kind == table_kind::sortable && !text.empty();
      out += fmt::format("<{0}{1}>{2}</{0}>", heads ? "th" : "td", style,
                         sorts ? "<button>" + text + "</button>" : text);
    }
    out += heads ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  return out + "</tbody></table></div>";
}

/// `remark` is a sentence under the verdict.
inline std::string page(std::string_view title, std::string_view verdict, std::string_view remark,
                        const std::vector<card>& cards) {
  const std::string body = markup_of(cards);
  const bool sorts = io::contains(body, "<button>");
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '{}'">
<title>{}</title><style>{}</style></head>
<body><header><h1>{}</h1>{}</header>
<main>{}</main>{}</body></html>
)",
                     sorting_script_hash, escaped(title), page_style, escaped(verdict), paragraph(remark),
                     body, sorts ? fmt::format("<script>{}</script>", sorting_script) : "");
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
