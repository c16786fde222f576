// Plays the compiler for a kernel that has not been compiled: adjacent accesses become wide ones.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/device/gpu.hpp>
#include <rafter/model/traffic/region.hpp>

namespace rafter::model {

inline constexpr double widest_load = 16;  ///< bytes a lane

/// The loop whose trips are adjacent and near enough in time to be unrolled together, else the depth.
constexpr int adjacent_loop(const stream& s) {
  constexpr double most_unrolled = 16;
  double inside = 1;
  for (int i = 0; i < s.depth && inside <= most_unrolled; ++i) {
    if (s.loops[i].step == s.bytes) return i;
    if (s.loops[i].step != 0) inside *= s.loops[i].trips;
  }
  return s.depth;
}

/// Returns whether it changed `s`. NVIDIA's wide accesses must be aligned; AMD's need not be.
constexpr bool merge_adjacent(stream& s, const gpu_architecture& arch) {
  const memory_access& a = *s.access;
  const int adjacent = adjacent_loop(s);
  if (adjacent == s.depth || s.bytes >= widest_load || !a.merge || a.kind == access_kind::atomic ||
      a.random != randomness::none || a.sectors > 0 || a.per_trip > 0 || (a.batch > 0 && a.in_flight == 0))
    return false;
  auto misaligned = static_cast<std::int64_t>(widest_load);
  if (arch.vendor == vendor::nvidia) {
    misaligned |= low_bits(s.offset);
    for (int i = 0; i < s.rank; ++i) misaligned |= low_bits(s.directions[i].stride);
    for (int i = 0; i < s.depth; ++i) misaligned |= i == adjacent ? 0 : low_bits(s.loops[i].step);
  }
  loop& merged = s.loops[adjacent];
  const double run = merged.trips * s.bytes;
  const double width = math::min(run, static_cast<double>(math::lowest_bit(misaligned)));
  if (width <= s.bytes) return false;
  s.width = s.bytes = width;
  merged = {width, run / width};
  s.remainder = math::ceil(merged.trips) / merged.trips - 1;
  return true;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
