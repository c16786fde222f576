// A profiler's launches, as a table.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/reconcile.hpp>
#include <rafter/io/profile/options.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report::detail {

inline std::string axes_of(const std::vector<std::int64_t>& axes) {
  return fmt::to_string(fmt::join(axes, "x"));
}
inline std::string count_of(const std::optional<std::int64_t>& n) { return n ? std::to_string(*n) : ""; }

inline std::string roof_share_of(const profiled_launch& l, std::optional<bandwidth> roof) {
  const std::optional<double> share = rafter::detail::roof_share_of(l, roof);
  return share ? percent(*share) + (*share > 1 ? " (above the roof)" : "") : "";
}

/// With the columns that any of them has a figure for.
inline std::string launch_text(const std::vector<profiled_launch>& launches, std::optional<bandwidth> roof) {
  const auto cell = [](const auto& figure) { return figure ? to_text(*figure) : ""; };
  table t("rrllrrrrrrl");
  t.row("time", "calls", "grid", "block", "registers", "AGPRs", "DRAM read", "written", "DRAM in all",
        "of the roof", "kernel");
  for (const profiled_launch& l : launches) {
    const rafter::counted& c = l.counters;
    t.row(cell(l.time), count_of(l.calls), axes_of(l.grid), axes_of(l.block), count_of(l.registers),
          l.accumulation_registers > 0 ? count_of(l.accumulation_registers) : "", cell(c.dram_read),
          cell(c.dram_write), c.dram_read && c.dram_write ? "" : cell(c.dram_total), roof_share_of(l, roof),
          io::excerpt(l.kernel));
  }
  return t.without_empty_columns().text("");
}

/// Numbers have no units, and names are whole.
inline std::string launch_csv(const std::vector<profiled_launch>& launches, std::optional<bandwidth> roof,
                              bool with_header) {
  const auto cell = [](const auto& figure) { return figure ? fmt::format("{:.12g}", figure->value) : ""; };
  table t("");
  if (with_header)
    t.row("time_s", "grid", "block", "registers", "dram_read_bytes", "dram_write_bytes",
          roof ? "roof_share" : "", "kernel", "calls", "accumulation_registers", "dram_bytes");
  for (const profiled_launch& l : launches) {
    t.row(cell(l.time), axes_of(l.grid), axes_of(l.block), count_of(l.registers), cell(l.counters.dram_read),
          cell(l.counters.dram_write), roof_share_of(l, roof), l.kernel, count_of(l.calls),
          count_of(l.accumulation_registers), cell(rafter::detail::bytes_both_ways(l.counters)));
  }
  return t.csv();
}

/// Empty if all was used.
inline std::string text(const io::profile::unused& left_over) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> parts(left_over.parts.begin(), left_over.parts.end());
  const std::size_t named = std::min(most_named, left_over.counters.size());
  const auto first = left_over.counters.begin();
  if (named > 0)
    parts.push_back(
        fmt::to_string(fmt::join(first, std::next(first, static_cast<std::ptrdiff_t>(named)), ", ")));
  if (named < left_over.counters.size())
    parts.back() += fmt::format(" and {} more counters", left_over.counters.size() - named);
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
