// The kernels of a binary, as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/surveyed.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report {
namespace detail {

using survey = std::vector<describing::surveyed_kernel>;

inline vendor maker_of(const survey& kernels) { return kernels.empty() ? vendor::nvidia : kernels[0].maker; }

inline table survey_table(const survey& kernels, room space) {
  const vendor maker = maker_of(kernels);
  table t("lrrrrrl");
  t.row("kernel", worded_for(maker, "registers"), worded_for(maker, "shared"),
        maker == vendor::amd ? "scratch" : "stack", worded_for(maker, "block"), "occupancy", "findings");
  for (const describing::surveyed_kernel& k : kernels) {
    std::vector<std::string_view> ids;
    for (const describing::surveyed_finding& f : k.findings) {
      if (std::find(ids.begin(), ids.end(), f.found.id) == ids.end()) ids.push_back(f.found.id);
    }
    t.row(space == room::terminal ? io::excerpt(k.name, 60) : k.name, k.launched.registers,
          k.launched.shared.value, k.stack, k.launched.block.total(), percent(k.occupancy.share),
          fmt::format("{}", fmt::join(ids, ", ")));
  }
  return t;
}

inline std::vector<advice> advice_of(const describing::surveyed_kernel& k) {
  std::vector<advice> all;
  if (!k.unknown_instructions.empty())
    all.push_back(
        {"not read", fmt::format("rafter does not know {}", fmt::join(k.unknown_instructions, ", ")), ""});
  for (const describing::surveyed_finding& f : k.findings)
    all.push_back({title_of(f.found), io::evidence_of(f.found), std::string(f.found.fix),
                   f.assumes.empty() ? "" : "assuming " + f.assumes});
  return all;
}

/// What was examined.
inline std::string coverage_of(const survey& kernels) {
  int accesses = 0;
  int by_data = 0;
  int unread = 0;
  for (const describing::surveyed_kernel& k : kernels) {
    accesses += k.accesses;
    by_data += k.data_dependent_accesses;
    unread += k.unread_accesses;
  }
  return fmt::format(
      "{}, with {} accesses to global {}: {} read, {} with addresses that depend on data, {} not reached",
      io::detail::counted(kernels.size(), "kernel"), accesses,
      maker_of(kernels) == vendor::amd ? "memory and LDS" : "and shared memory", accesses - by_data - unread,
      by_data, unread);
}

}  // namespace detail

/// A table of them all, then each one's findings, then what was examined.
inline std::string text(const std::vector<describing::surveyed_kernel>& kernels) {
  std::string out = detail::survey_table(kernels, detail::room::terminal).text("");
  for (const describing::surveyed_kernel& k : kernels) {
    std::string lines;
    for (const detail::advice& a : detail::advice_of(k)) lines += detail::advice_lines(a);
    out += detail::titled(printable(io::excerpt(k.name, 200)), lines);
  }
  return out + "\n" + detail::coverage_of(kernels) + "\n";
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
