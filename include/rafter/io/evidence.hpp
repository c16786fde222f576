// A finding's evidence, and a prediction's assumptions, as sentences.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/analysis/counts.hpp>
#include <rafter/analysis/findings.hpp>

namespace rafter::io {

inline std::string evidence_of(const finding& f) {
  return fmt::format(fmt::runtime(f.evidence), f.numbers[0], f.numbers[1], f.numbers[2], f.numbers[3]);
}

/// Each begins with its name, and a contradiction says that it is one. It ends with its `places`.
inline std::vector<std::string> assumptions_of(const prediction& p,
                                               const std::vector<describing::guess_place>& places = {}) {
  std::vector<std::string> lines;
  for (const auto a : every<describing::assumption>()) {
    if (!p.assumptions.has(a)) continue;
    std::vector<std::string_view> own;
    for (const describing::guess_place& g : places) {
      if (g.guessed == a) own.emplace_back(g.place);
    }
    const bool contradicts = describing::contradictions.has(a);
    lines.push_back(fmt::format(
        "{}: {}{}{}{}", name_of(a),
        !contradicts ? "" : (own.empty() ? "warning, the description contradicts itself: " : "warning: "),
        describing::meaning_of(a), own.empty() ? "" : ": ", fmt::join(own, ", ")));
  }
  return lines;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
