// The parameters of a kernel that a sweep can vary by name.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::detail {

enum class kernel_parameter { items, block, grid, registers, shared, threads };

/// `items` is the last axis that has more than one, and `block` is the block's width.
template <owning_kernel Kernel>
constexpr Kernel with_parameter(Kernel k, kernel_parameter varied, std::int64_t value) {
  const int small = static_cast<int>(math::min(value, std::int64_t{1} << 30));
  switch (varied) {
    case kernel_parameter::items:
      (k.items.z > 1 ? k.items.z : (k.items.y > 1 ? k.items.y : k.items.x)) = value;
      break;
    case kernel_parameter::block: k.launch.block.x = value; break;
    case kernel_parameter::grid: k.launch.grid = value; break;
    case kernel_parameter::registers: k.launch.registers = small; break;
    case kernel_parameter::shared: k.launch.shared = size_of<char>(value); break;
    case kernel_parameter::threads: k.launch.threads = small; break;
  }
  return k;
}

}  // namespace rafter::detail

template <>
struct rafter::names<rafter::detail::kernel_parameter> {
  static constexpr const char* values[] = {"items", "block", "grid", "registers", "shared", "threads"};
};
