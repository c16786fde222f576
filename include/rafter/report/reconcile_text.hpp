// A reconciliation as text.
#pragma once

#include <rafter/analysis/compare.hpp>
#include <rafter/analysis/counts.hpp>
#include <rafter/analysis/matching.hpp>
#include <rafter/analysis/reconcile.hpp>
#include <rafter/analysis/vendor_words.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

namespace detail {

/// `counts` are those of a compiled kernel that the profiler has too.
inline table measured_table(const reconciliation& r,
                            const std::vector<describing::compared_count>& counts = {}) {
  const prediction& p = r.predicted;
  table t("lrrrl");
  t.row("", "predicted", "measured", "error", "");
  const auto row = [&t](const char* name, auto predicted, const auto& measured,
                        const std::string& remark = "") {
    t.row(name, predicted, measured ? to_text(*measured) : "-",
          measured && measured->value > 0 ? fmt::format("{:+.0f}%", 100 * (predicted / *measured - 1)) : "",
          remark);
  };
  const auto& read = r.counters.dram_read;
  row("time", r.predicted_time, r.measured);
  row("DRAM read", p.dram.read, read,
      read && *read > 1.2 * p.footprint && p.footprint.value > 0
          ? fmt::format("{:.1f} times the footprint", *read / p.footprint)
          : "");
  row("DRAM written", p.dram.written, r.counters.dram_write);
  if (read) row("declared reads", p.requested.read, read, "what the code asks for, before any cache");
  if (!read && r.counters.dram_total) row("DRAM in all", p.dram.total(), r.counters.dram_total);
  if (r.counters.sectors_per_request)
    t.row("sectors per request", digits(p.sectors_per_request), digits(*r.counters.sectors_per_request));
  if (r.counters.lane_use) t.row("lane use", percent(p.lane_use), percent(*r.counters.lane_use));
  if (r.counters.occupancy) t.row("occupancy", percent(p.occupancy.share), percent(*r.counters.occupancy));
  for (const describing::compared_count& c : counts)
    t.row(c.count, fmt::format("{:.0f}", c.predicted), fmt::format("{:.0f}", c.measured),
          c.measured > 0 ? fmt::format("{:+.1f}%", 100 * (c.predicted / c.measured - 1)) : "");
  return t;
}

/// Whether the bound survives, and the warnings, a line each.
inline std::string conclusions(const reconciliation& r, vendor maker = vendor::nvidia) {
  std::string out;
  const auto shares = [](const range<double>& s) {
    return s.low == s.high ? percent(s.low) : fmt::format("{:.0f} to {:.0f}%", 100 * s.low, 100 * s.high);
  };
  if (r.measured) {
    const std::string rate = r.rate.low == r.rate.high
                                 ? to_text(r.rate.low)
                                 : fmt::format("{} to {}", digits(r.rate.low.value / 1e9), r.rate.high);
    out += fmt::format("DRAM ran at {}, {} of the roof{}.\n", rate, shares(r.roof_share),
                       r.counted_bytes ? "" : ", by the predicted bytes");
    out += fmt::format(
        "The claim \"bound by {}\" {}{}: {} busy for {} of the measured time, {} times the 50% that it "
        "needs.\n",
        rafter::detail::worded_for(maker, name_of(r.claim)), r.status == claim_status::undecided ? "is " : "",
        name_of(r.status), r.claim_is_counted ? "it was" : "the predicted work would keep it",
        shares(r.claim_share), digits(1 + r.margin()));
  }
  for (const std::string_view warning : r.warnings) out += fmt::format("warning: {}\n", warning);
  return out;
}

}  // namespace detail

inline std::string text(const reconciliation& r) {
  return detail::measured_table(r).text() + detail::conclusions(r);
}

inline std::string text(const counter_change& c) {
  if (!c.before || !c.after) return fmt::format("{}: {} was not counted in both runs", c.finding, c.counter);
  return fmt::format("{}: {} went from {} to {}: {}", c.finding, c.counter, digits(*c.before),
                     digits(*c.after),
                     c.moved ? "the blamed counter moved"
                             : "the blamed counter did not move, so any gain has another cause");
}

/// Empty unless the measurement may be of another launch than the described one.
inline std::string doubt_about(const rafter::detail::launch_match& m, bool was_chosen = false) {
  if (m.same_grid() && (was_chosen || m.same_name())) return "";
  return fmt::format("'{}' is held against '{}'{}", printable(m.measured.kernel.name),
                     printable(io::excerpt(m.measured_name)),
                     m.same_grid() ? ""
                                   : fmt::format(", which ran {:.0f} blocks, not {:.0f}", m.measured_blocks,
                                                 m.described_blocks));
}

/// What a fix changed: the time, where both runs have one, and the counters that the findings blamed.
inline std::string after_fix_text(std::optional<time_span> before, time_span after,
                                  const std::vector<counter_change>& changes) {
  std::string out;
  if (before && after.value > 0)
    out += fmt::format("after the fix: {} to {}, {}\n", *before, after,
                       name_of(compare(*before, after).outcome));
  if (changes.empty()) out += "no finding blames a counter\n";
  for (const counter_change& c : changes) out += text(c) + "\n";
  return out;
}

}  // namespace rafter::report
