// The kernels of a binary, as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/surveyed.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report {

/// A table of them all, then each one's findings, then what was examined.
inline std::string text(const std::vector<describing::surveyed_kernel>& kernels) {
  table all("lrrrrrl");
  const bool amd = !kernels.empty() && kernels[0].maker == vendor::amd;
  all.row("kernel", amd ? "VGPRs" : "registers", amd ? "LDS" : "shared", amd ? "scratch" : "stack", "block",
          "occupancy", "findings");
  std::string details;
  int accesses = 0;
  int by_data = 0;
  int unread = 0;
  for (const describing::surveyed_kernel& k : kernels) {
    std::vector<std::string_view> ids;
    if (!k.findings.empty() || !k.unknown_instructions.empty())
      details += fmt::format("\n{}\n", printable(io::excerpt(k.name, 200)));
    if (!k.unknown_instructions.empty())
      details += printable(fmt::format("  not read: rafter does not know {}",
                                       fmt::join(k.unknown_instructions, ", "))) +
                 "\n";
    for (const describing::surveyed_finding& f : k.findings) {
      if (std::find(ids.begin(), ids.end(), f.found.id) == ids.end()) ids.push_back(f.found.id);
      details += fmt::format("  {}: {}\n    {}\n", printable(title_of(f.found)),
                             printable(io::evidence_of(f.found)), f.found.fix);
      if (!f.assumes.empty()) details += fmt::format("    assuming {}\n", f.assumes);
    }
    all.row(io::excerpt(k.name, 60), k.launched.registers, k.launched.shared.value, k.stack,
            k.launched.block.total(), percent(k.occupancy.share), fmt::format("{}", fmt::join(ids, ", ")));
    accesses += k.accesses;
    by_data += k.data_dependent_accesses;
    unread += k.unread_accesses;
  }
  return fmt::format(
      "{}{}\n{} kernel{}, with {} accesses to global {}: {} read, {} with addresses that "
      "depend on data, {} not reached\n",
      all.text(""), details, kernels.size(), kernels.size() == 1 ? "" : "s", accesses,
      amd ? "memory and LDS" : "and shared memory", accesses - by_data - unread, by_data, unread);
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
