// A finding's evidence, and a prediction's assumptions, as sentences.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <vector>

#include <fmt/format.h>

#include <rafter/analysis/findings.hpp>

namespace rafter::io {

inline std::string evidence_of(const finding& f) {
  return fmt::format(fmt::runtime(f.evidence), f.numbers[0], f.numbers[1], f.numbers[2], f.numbers[3]);
}

/// Each begins with its name, and a contradiction says that it is one.
inline std::vector<std::string> assumptions_of(const prediction& p) {
  std::vector<std::string> lines;
  for (const auto a : every<describing::assumption>()) {
    if (!p.assumptions.has(a)) continue;
    lines.push_back(
        fmt::format("{}: {}{}", name_of(a),
                    describing::contradictions.has(a) ? "warning, the description contradicts itself: " : "",
                    describing::meaning_of(a)));
  }
  return lines;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
