// A finding's evidence, and a prediction's assumptions, as sentences.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/analysis/explanation.hpp>

namespace rafter::io {

inline std::string evidence_of(const finding& f) {
  return fmt::format(fmt::runtime(f.evidence), f.numbers[0], f.numbers[1], f.numbers[2], f.numbers[3]);
}

/// Each begins with its name and ends with its places. A contradiction says that it is one.
inline std::vector<std::string> assumptions_of(const explanation& e) {
  std::vector<std::string> lines;
  for (const auto a : every<describing::assumption>()) {
    if (!e.predicted.assumptions.has(a)) continue;
    std::vector<std::string_view> own;
    for (const describing::guess_place& g : e.guesses) {
      if (g.guessed == a) own.emplace_back(g.place);
    }
    const bool contradicts = describing::contradictions.has(a);
    lines.push_back(fmt::format(
        "{}: {}{}{}{}", name_of(a),
        !contradicts ? "" : (own.empty() ? "warning, the description contradicts itself: " : "warning: "),
        rafter::detail::worded_for(e.maker, describing::meaning_of(a)), own.empty() ? "" : ": ",
        fmt::join(own, ", ")));
  }
  return lines;
}

inline std::vector<std::string> assumptions_of(const prediction& p) {
  return assumptions_of(explanation{.kernel = {}, .device = {}, .predicted = p});
}

namespace detail {
inline std::string block_resources(vendor maker, double threads, double registers, double shared_bytes) {
  return rafter::detail::worded_for(
      maker, fmt::format("a block of {} threads, with {} registers each and {} bytes of shared memory",
                         threads, registers, shared_bytes));
}
}  // namespace detail

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
