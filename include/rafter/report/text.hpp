// A prediction, a verdict or a comparison, explained as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/report/comparison_text.hpp>
#include <rafter/report/verdict_text.hpp>

namespace rafter::report {

namespace detail {

inline std::string fact_table(const std::vector<std::pair<std::string, std::string>>& rows) {
  table t("ll");
  for (const auto& [name, phrase] : rows) t.row(name, phrase);
  return t.text();
}

inline std::string pressure_bars(const prediction& p, const explanation& e = {}) {
  constexpr double full = 30;
  table t("llrr");
  for (const resource r : by_pressure(p)) {
    t.row(name_of(r), std::string(static_cast<std::size_t>(std::ceil(full * p.pressure(r) - 1e-9)), '#'),
          percent(p.pressure(r)), span_of(e, p.busy[r]));
  }
  return "\npressure\n" + t.text();
}

inline std::string assumption_lines(const prediction& p,
                                    const std::vector<describing::guess_place>& places = {}) {
  if (p.assumptions.empty()) return "";
  std::string out = "\nassumptions\n";
  for (const std::string& line : io::assumptions_of(p, places)) out += "  " + printable(line) + "\n";
  return out;
}

inline std::string finding_lines(const explanation& e) {
  std::string out;
  if (!e.findings.empty()) out += "\nfindings\n";
  for (const finding& f : e.findings) {
    out += fmt::format("  {}: {}\n    {}{}{}\n", printable(title_of(f)), printable(io::evidence_of(f)), f.fix,
                       outlook(f, e).empty() ? "" : "; ", outlook(f, e));
    if (const std::string counters = counters_for(f, e); !counters.empty()) out += "    " + counters + "\n";
  }
  return out;
}

/// Of a long name, the template's own tells more than its namespaces and arguments do.
inline std::string short_name(std::string_view name) {
  constexpr std::size_t longest = 48;
  const std::size_t scope = name.substr(0, name.find('<')).rfind("::");
  return io::excerpt(name.substr(name.size() > longest && scope != std::string_view::npos ? scope + 2 : 0),
                     longest);
}

inline std::string part_table(std::string_view title, const std::vector<describing::program_part>& parts) {
  constexpr std::size_t most_lines = 20;
  if (parts.empty()) return "";
  table t("lrrrrll");
  t.row("", "runs", "each", "all", "share", "bound", "findings");
  for (const describing::program_part& p : list_view(parts.data(), std::min(parts.size(), most_lines)))
    t.row(short_name(p.name), fmt::format("{:.0f}", p.runs), p.duration / p.runs, p.duration,
          percent(p.share), name_of(p.bound), fmt::to_string(fmt::join(p.findings, ", ")));
  return fmt::format("\n{}\n{}{}", title, t.text(),
                     parts.size() > most_lines
                         ? fmt::format("  and {} more, which --json lists\n", parts.size() - most_lines)
                         : "");
}

inline std::string program_text(const explanation& e) {
  std::string out = part_table("kernels", e.program.kernels) + part_table("ranges", e.program.ranges);
  if (!e.program.savings.empty()) out += "\nsavings, each by itself\n";
  for (const describing::saving& s : e.program.savings)
    out += fmt::format("  {}{}{}; saves {}, or {}\n    {}\n", s.id, s.subject.empty() ? "" : ": ",
                       printable(with_line(io::excerpt(s.subject, 120), s.where)), s.saved,
                       percent(s.saved / e.predicted.time), s.fix);
  return out;
}

}  // namespace detail

inline std::string text(const prediction& p) {
  return headline(p) + "\n" + detail::fact_table(facts(p)) + detail::pressure_bars(p) +
         detail::assumption_lines(p);
}

inline std::string text(const explanation& e) {
  std::string out = headline(e) + "\n" + detail::fact_table(facts(e)) + detail::pressure_bars(e.predicted, e);
  if (e.program.once) return out + detail::program_text(e) + detail::assumption_lines(e.predicted, e.guesses);
  if (!e.ledger.empty()) {
    table t("lrrrrl");
    t.row("", name_of(e.predicted.bound), "uops", "read", "written");
    constexpr std::size_t most_lines = 12;  // of a compiled kernel
    const std::size_t shown = e.counts ? std::min(e.ledger.size(), most_lines) : e.ledger.size();
    for (const ledger_row& row : list_view<ledger_row>(e.ledger.data(), shown)) {
      t.row(title_of(row), percent(row.share), digits(row.uops), row.read, row.written,
            row.invariant_uops > 0 ? digits(row.invariant_uops) + " invariant" : "");
    }
    out += fmt::format("\nledger, {}\n{}", e.counts ? "a thread" : "an item", t.text());
    if (shown < e.ledger.size())
      out += fmt::format("  and {} more lines, which --json lists\n", e.ledger.size() - shown);
  }
  if (!e.steps.empty()) {
    table t("lrll");
    t.row("", "duration", "bound", "findings");
    for (const explanation& step : e.steps) {
      t.row(title_of(step), step.predicted.duration, name_of(step.predicted.bound), finding_ids(step));
    }
    out += "\nsteps\n" + t.text();
  }
  return out + detail::finding_lines(e) + detail::assumption_lines(e.predicted, e.guesses);
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
