// A finding's evidence as a sentence.
#pragma once

#include <string>

#include <fmt/format.h>

#include <rafter/analysis/findings.hpp>

namespace rafter::io {

inline std::string evidence_of(const finding& f) {
  return fmt::format(fmt::runtime(f.evidence), f.numbers[0], f.numbers[1], f.numbers[2], f.numbers[3]);
}

}  // namespace rafter::io
