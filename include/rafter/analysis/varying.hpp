// The parameters of a kernel that a sweep can vary by name.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::detail {

enum class kernel_parameter { items, block, grid, registers, shared, threads };

/// `items` is the last axis that has more than one, and `block` is the block's width.
template <owning_kernel Kernel>
constexpr Kernel with_parameter(Kernel k, kernel_parameter varied, std::int64_t value) {
  const bool moves_threads = varied != kernel_parameter::registers && varied != kernel_parameter::shared;
  if (k.origin.from == describing::source::compiled && moves_threads)
    refuse("a sweep cannot vary that: the counts of ", k.name, " belong to the launch that it was read with");
  const int as_int = static_cast<int>(math::min(value, std::int64_t{1} << 30));
  switch (varied) {
    case kernel_parameter::items:
      (k.items.z > 1 ? k.items.z : (k.items.y > 1 ? k.items.y : k.items.x)) = value;
      break;
    case kernel_parameter::block: k.launch.block.x = value; break;
    case kernel_parameter::grid: k.launch.grid = value; break;
    case kernel_parameter::registers: k.launch.registers = as_int; break;
    case kernel_parameter::shared: k.launch.shared = size_of<char>(value); break;
    case kernel_parameter::threads: k.launch.threads = as_int; break;
  }
  return k;
}

}  // namespace rafter::detail

template <>
struct rafter::names<rafter::detail::kernel_parameter> {
  static constexpr const char* values[] = {"items", "block", "grid", "registers", "shared", "threads"};
};
#include <rafter/base/restore_macros.inc>
