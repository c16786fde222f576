// Compiled kernels' registers, shared memory and spills, as a table.
#pragma once

#include <rafter/kernel/compiled.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

inline table resource_table(const std::vector<compiled_resources>& kernels) {
  table t("lrrrrl");
  t.row("arch", "registers", "shared", "spill bytes", "stack", "kernel");
  for (const compiled_resources& r : kernels) {
    const std::string own = r.own_spills() ? std::to_string(r.spill_bytes) : "?";
    const std::string callees =
        r.callee_spill_bytes > 0 ? fmt::format(" + {} in callees", r.callee_spill_bytes) : "";
    t.row(r.arch.empty() ? "?" : r.arch, r.registers, r.shared.value, own + callees,
          r.stack_bytes < 0 ? "?" : std::to_string(r.stack_bytes), r.kernel);
  }
  return t;
}

}  // namespace rafter::report
