// The kinds of machine code, and what an analysis must know of each beyond its decoded instructions.
#pragma once

#include <rafter/base/kinds.hpp>

namespace rafter::io::assembly {

enum class instruction_set { x86_64, aarch64 };

constexpr int stack_pointer_of(instruction_set set) {
  switch (set) {
    case instruction_set::x86_64: return 4;
    case instruction_set::aarch64: return 31;
  }
  return -1;
}

}  // namespace rafter::io::assembly

/// As a device's `isa` spells them.
template <>
struct rafter::names<rafter::io::assembly::instruction_set> {
  static constexpr const char* values[] = {"x86-64", "aarch64"};
};
