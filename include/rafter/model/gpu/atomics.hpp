// Atomic updates: what the compiler makes of them, and the turns that they take in L2 and shared memory.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/requests.hpp>
#include <rafter/model/traffic/buffers.hpp>

namespace rafter::model {

// A slice of L2 updates one sector a turn. Times are in `atomic_interval`s, which one float takes to be read,
// added to and written back.
inline constexpr double slice_bytes = 512;      ///< of neighbouring addresses lie in one slice
inline constexpr double slices_per_unit = 0.6;  ///< 80 on an H100, 40 on an RTX 3080
inline constexpr double word_turn = 1.0 / 3;
inline constexpr double sector_turn = 1.3 / 3;

inline constexpr double swap_accesses = 3;       ///< a load, and a compare-and-swap that reads and writes
inline constexpr double swap_loop_cycles = 110;  ///< of one try

/// The tries of each lane when updates of one address are made by compare-and-swap. Each round has one
/// winner, and the waves that compete leave one by one.
constexpr double swap_tries(double lanes_on_address, double waves_on_address) {
  return lanes_on_address * (waves_on_address + 1) / 2;
}

/// One wave's instruction.
struct atomic_request {
  double passes = 0;  ///< through the banks, where updates of one word cannot share one
  double tries = 0;   ///< where a loop of a load, an addition and a compare-and-swap stands for it
};

/// Costs that were observed stand. Otherwise it plays the compiler, which makes one update of a wave's
/// integers for one global address, and has no instruction on NVIDIA's cards for a shared float or 64-bit
/// integer.
constexpr atomic_request atomic_request_of(stream* const& one, const request& r, const wave_tiling& tiled,
                                           const gpu_architecture& arch) {
  const tiling& t = tiled.launch;
  const stream& s = *one;
  const memory_access& a = *s.access;
  if (a.per_trip > 0) return {r.passes};
  const double lanes = r.lanes * a.lane_use;
  const double in_wave = distinct_addresses(one, {math::min(s.threads, tiled.wave), 1 / s.tiles, 0}, t);
  const double on_address = math::max(1.0, lanes / in_wave);
  if (a.space != memory_space::shared && in_wave == 1 && !is_floating(a.type) && a.merge) return {1};
  const double passes = a.conflicts > 0 ? r.passes : r.passes * math::max(1.0, on_address / r.ideal_passes);
  if (a.space != memory_space::shared || arch.vendor != vendor::nvidia ||
      (!is_floating(a.type) && s.bytes < 8))
    return {passes};
  const double in_block = distinct_addresses(one, {s.threads, 1 / s.tiles, 0}, t);
  const double waves = math::max(1.0, s.threads / tiled.wave * in_wave / in_block);
  return {r.passes, swap_tries(math::ceil(on_address - 1e-9), waves)};
}

/// In `atomic_interval`s of a slice. Doubles are added one by one.
constexpr double slice_time(const stream& s, const request& r, double passes, const gpu_architecture& arch) {
  const double lanes = r.lanes * s.access->lane_use;
  const double turns = math::max(passes, r.sectors * arch.sector / 32);
  const double filled = math::min(1.0, lanes * s.bytes / (32 * turns));
  const double turn = word_turn + filled * (sector_turn - word_turn);
  return math::max(turns * turn, s.access->type == element::f64 ? lanes * word_turn : 0);
}

/// Of the floating-point updates of `b`, those that the busiest address receives: from one stream, or from
/// all that meet there.
constexpr double hottest_address(const buffer& b, const tiling& t) {
  const stream_selection chosen(
      b.all, [](const stream& s) { return s.uses == any_use && is_floating(s.access->type); });
  const stream_view atomics = chosen.view();
  double hottest = 0;
  double bytes = 0;
  for (int i = 0; i < atomics.size; ++i) {
    const stream& s = *atomics.streams[i];
    const double updates = executions(*s.access, t) * s.count();
    hottest = math::max(hottest, updates / distinct_addresses(atomics.streams[i], whole_launch, t));
    bytes += updates * s.bytes;
  }
  if (atomics.size <= 1) return hottest;
  return math::max(hottest,
                   bytes / math::max(atomics.streams[0]->bytes, distinct_bytes(atomics, whole_launch, t, 1)));
}

/// The slices that share the updates of `b`.
constexpr double slices_used(const buffer& b, const tiling& t, const gpu& d) {
  const stream_selection chosen(b.all, [](const stream& s) { return s.uses == any_use; });
  const double reached = distinct_bytes(chosen.view(), whole_launch, t, slice_bytes) / slice_bytes;
  return math::max(1.0, math::min(reached, slices_per_unit * d.units.value));
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
