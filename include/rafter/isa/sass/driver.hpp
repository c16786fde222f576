// What NVIDIA's driver puts in the first bank of constants for a launch, and where. The offsets are those
// that nvcc 13's code reads for PTX's special registers.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>

#include <rafter/program/waves/wave.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::model::following::sass {

/// `sm_90a` gives 90.
inline int generation_of(std::string_view arch) {
  if (!arch.starts_with("sm_")) return 0;
  return io::parse<int>(arch.substr(3, arch.find_first_not_of("0123456789", 3) - 3)).value_or(0);
}

struct driver_constants {
  std::size_t parameters = 0;
  std::size_t block = 0;  ///< three words, and then the grid's at `grid`
  std::size_t grid = 0;
  std::size_t stack = 0;
  std::size_t shared_window = none;
  std::size_t local_window = 0;
  std::size_t dynamic_shared = 0;
  std::size_t units = 0;
  std::size_t own_address = none;  ///< of the bank
  std::size_t parameter_address = none;
  std::size_t in_clusters = none;
  std::size_t cluster = none;  ///< its shape
  std::size_t cluster_reciprocals = none;
  std::size_t cluster_counts = none;
  std::size_t cluster_size = none;
  std::int64_t reserved_shared = 0;  ///< bytes before a kernel's own, which its stated size then includes
};

inline const driver_constants& driver_constants_of(std::string_view arch) {
  static constexpr driver_constants turing{.parameters = 0x160,
                                           .block = 0,
                                           .grid = 0xc,
                                           .stack = 0x28,
                                           .shared_window = 0x18,
                                           .local_window = 0x20,
                                           .dynamic_shared = 0x2c,
                                           .units = 0x10c,
                                           .own_address = 0x40};
  static constexpr driver_constants hopper{.parameters = 0x210,
                                           .block = 0,
                                           .grid = 0xc,
                                           .stack = 0x28,
                                           .shared_window = 0x18,
                                           .local_window = 0x20,
                                           .dynamic_shared = 0x2c,
                                           .units = 0x10c,
                                           .parameter_address = 0x198,
                                           .in_clusters = 0x140,
                                           .cluster = 0x144,
                                           .cluster_reciprocals = 0x150,
                                           .cluster_counts = 0x15c,
                                           .cluster_size = 0x188,
                                           .reserved_shared = 1024};
  static constexpr driver_constants blackwell{.parameters = 0x380,
                                              .block = 0x360,
                                              .grid = 0x370,
                                              .stack = 0x37c,
                                              .local_window = 0x2f8,
                                              .dynamic_shared = 0x2ac,
                                              .units = 0x2d0,
                                              .parameter_address = 0x348,
                                              .in_clusters = 0x36c,
                                              .cluster = 0x2a0,
                                              .cluster_reciprocals = 0x2b0,
                                              .cluster_counts = 0x2c0,
                                              .cluster_size = 0x2cc,
                                              .reserved_shared = 1024};
  const int generation = generation_of(arch);
  if (generation < 70) refuse("rafter reads code for sm_70 and later, not for ", io::excerpt(arch));
  return generation < 90 ? turing : (generation < 100 ? hopper : blackwell);
}

/// A block's index times this, rounded towards zero, is its cluster's.
inline float reciprocal_of(std::int64_t size) {
  const float nearest = 1 / static_cast<float>(size);
  return static_cast<double>(nearest) * static_cast<double>(size) < 1 ? std::nextafter(nearest, 1.0F)
                                                                      : nearest;
}

inline void write_driver_constants(const driver_constants& at, word parameters, launch_setup& launch) {
  memory_buffer& bank = launch.memory.buffers[first_bank];
  const auto put = [&bank](std::size_t offset, auto value, std::size_t nth = 0) {
    if (offset != none) bank.write(offset + 4 * nth, value);
  };
  for (std::size_t n = 0; n < 3; ++n) {
    const auto axis = static_cast<int>(n);
    put(at.block, static_cast<std::uint32_t>(launch.block[axis]), n);
    put(at.grid, static_cast<std::uint32_t>(launch.grid[axis]), n);
    put(at.cluster, static_cast<std::uint32_t>(launch.cluster[axis]), n);
    put(at.cluster_reciprocals, reciprocal_of(launch.cluster[axis]), n);
    put(at.cluster_counts, static_cast<std::uint32_t>(launch.grid[axis] / launch.cluster[axis]), n);
  }
  put(at.stack, static_cast<std::uint32_t>(stack_top));
  put(at.shared_window, base_of(shared_window));
  put(at.local_window, base_of(local_window));
  put(at.dynamic_shared, static_cast<std::uint32_t>(launch.dynamic_shared));
  put(at.units, static_cast<std::uint32_t>(launch.units));
  put(at.own_address, base_of(first_bank));
  put(at.parameter_address, parameters);
  put(at.in_clusters, launch.cluster.total() > 1 ? 1 : 0);
  put(at.cluster_size, static_cast<std::uint32_t>(launch.cluster.total()));
}

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
