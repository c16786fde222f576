// A prediction explained as text: the verdict, what to fix, and then the figures.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/report/comparison_text.hpp>
#include <rafter/report/verdict_text.hpp>

namespace rafter::report {
namespace detail {

inline std::string titled(std::string_view title, std::string_view lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n{}", title, lines);
}

inline std::string advice_lines(const advice& a) {
  std::string out = printable("  " + a.title + (a.evidence.empty() ? "" : ": ") + a.evidence) + "\n";
  for (const std::string* line : {&a.remedy, &a.aside})
    out += line->empty() ? "" : "    " + printable(*line) + "\n";
  return out;
}

/// What a reader wants first.
inline std::string opening(const explanation& e, const fact_list& figures) {
  std::string advised;
  for (const advice& a : advice_of(e)) advised += advice_lines(a);
  table t("ll");
  for (const auto& [name, phrase] : figures) t.row(name, phrase);
  return titled(e.program.once ? "savings, which do not add up" : "findings", advised) +
         titled("figures", t.text());
}

inline std::string pressure_bars(const explanation& e) {
  constexpr double full = 30;
  const prediction& p = e.predicted;
  table t("llrr");
  for (const resource r : by_pressure(p)) {
    t.row(name_for(e, r), std::string(static_cast<std::size_t>(std::ceil(full * p.pressure(r) - 1e-9)), '#'),
          percent(p.pressure(r)), span_of(e, p.busy[r]));
  }
  return titled("pressure", t.text());
}

inline std::string assumption_lines(const explanation& e) {
  std::string lines;
  for (const std::string& line : io::assumptions_of(e)) lines += "  " + printable(line) + "\n";
  return titled("assumptions", lines);
}

inline std::string left_out(std::size_t all, std::size_t shown) {
  return all > shown ? fmt::format("  and {} more, which --json and --html list\n", all - shown) : "";
}

inline std::string ledger_lines(const explanation& e) {
  constexpr std::size_t most_lines = 12;  // of a compiled kernel
  if (e.ledger.empty()) return "";
  table t("lrrrrl");
  t.row("", name_for(e, e.predicted.bound), "uops", "read", "written");
  const std::size_t shown = e.counts ? std::min(e.ledger.size(), most_lines) : e.ledger.size();
  for (const ledger_row& row : list_view<ledger_row>(e.ledger.data(), shown)) {
    t.row(title_of(row), percent(row.share), digits(row.uops), row.read, row.written,
          row.invariant_uops > 0 ? digits(row.invariant_uops) + " invariant" : "");
  }
  return titled(fmt::format("ledger, per {}", item_of(e)), t.text() + left_out(e.ledger.size(), shown));
}

inline std::string part_lines(const explanation& e, const std::vector<describing::program_part>& parts) {
  constexpr std::size_t most_lines = 20;
  const std::size_t shown = std::min(parts.size(), most_lines);
  return shown == 0
             ? ""
             : part_table(e, {parts.data(), shown}, room::terminal).text() + left_out(parts.size(), shown);
}

inline std::string step_lines(const explanation& e) {
  if (e.program.once)
    return titled("kernels", part_lines(e, e.program.kernels)) +
           titled("ranges", part_lines(e, e.program.ranges));
  return e.steps.empty() ? "" : titled("steps", step_table(e).text());
}

inline std::string body_of(const explanation& e) {
  return opening(e, facts(e)) + pressure_bars(e) + ledger_lines(e) + step_lines(e) + assumption_lines(e);
}

}  // namespace detail

inline std::string text(const prediction& p) {
  return headline(p) + "\n" + detail::body_of(detail::unexplained(p));
}

inline std::string text(const explanation& e) { return headline(e) + "\n" + detail::body_of(e); }

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
