// Reports are written in NVIDIA's words. This puts them in AMD's.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>

#include <fmt/format.h>

#include <rafter/device/gpu.hpp>

namespace rafter::io::detail {

/// `phrase` is rafter's own, and has none of the user's names in it.
inline std::string worded_for(vendor maker, std::string_view phrase) {
  constexpr std::pair<std::string_view, std::string_view> amd_words[] = {
      {"shared memory", "LDS"},
      {"shared passes", "LDS passes"},
      {"by shared", "by LDS"},
      {"local memory", "scratch"},
      {"local bytes", "scratch bytes"},
      {"of stack", "of scratch"},
      {"registers", "VGPRs"},
      {"-maxrregcount", "amdgpu_waves_per_eu"},
      {"a unit", "a CU"},
      {"waves of blocks", "rounds of blocks"},
      {"by waves", "by wavefronts"},
      {"a wave", "a wavefront"}};
  std::string text(phrase);
  for (const auto& [usual, own] : amd_words) {
    for (std::size_t at = 0; maker == vendor::amd && (at = text.find(usual, at)) != std::string::npos;
         at += own.size())
      text.replace(at, usual.size(), own);
  }
  return text;
}

inline std::string block_resources(vendor maker, double threads, double registers, double shared_bytes) {
  return worded_for(maker,
                    fmt::format("a block of {} threads, with {} registers each and {} bytes of shared memory",
                                threads, registers, shared_bytes));
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
