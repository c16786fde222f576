// A profiler's launches, as a table.
#pragma once

#include <rafter/analysis/reconcile.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

/// `plain` gives numbers without units and whole names, for CSV.
inline table launch_table(const std::vector<profiled_launch>& launches, std::optional<bandwidth> roof,
                          bool plain = false) {
  const auto cell = [plain](const auto& figure) {
    if (!figure) return std::string();
    return plain ? fmt::format("{:.12g}", figure->value) : to_text(*figure);
  };
  table t("rllrrrrl");
  t.row(plain ? "time_s" : "time", "grid", "block", "registers", plain ? "dram_read_bytes" : "DRAM read",
        plain ? "dram_write_bytes" : "written", roof ? "roof_share" : "", "kernel");
  for (const profiled_launch& l : launches) {
    const std::optional<double> share = rafter::detail::roof_share_of(l, roof);
    t.row(cell(l.time), fmt::to_string(fmt::join(l.grid, "x")), fmt::to_string(fmt::join(l.block, "x")),
          l.registers ? std::to_string(*l.registers) : "", cell(l.counters.dram_read),
          cell(l.counters.dram_write), share ? percent(*share) + (*share > 1 ? " (above the roof)" : "") : "",
          plain ? std::string(l.kernel) : io::excerpt(l.kernel));
  }
  return t;
}

}  // namespace rafter::report
