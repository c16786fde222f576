// What one wave's memory instruction asks of L1 or shared memory: sectors, lines and bank passes.
#pragma once

#include <rafter/device/gpu.hpp>
#include <rafter/kernel/lanes.hpp>
#include <rafter/model/traffic/footprint.hpp>

namespace rafter::model {

inline constexpr double widest_load = 16;  ///< bytes a lane

/// Bank passes of an affine stream's first wave, with accesses of `width` bytes.
constexpr double bank_passes(const stream& s, const box& wave, double width) {
  const double along = math::abs(s.thread_stride[0]);
  const bool one_row = wave.extent[1] * wave.extent[2] == 1;
  if (one_row || (wave.extent[2] == 1 && s.thread_stride[1] == s.thread_stride[0] * wave.extent[0])) {
    const double lanes = wave.threads();
    if (along <= width) return math::ceil(((lanes - 1) * along + width) / bank_row_bytes);
    const auto stride = static_cast<std::int64_t>(along);
    const std::int64_t pitch =
        math::lowest_bit(stride | (banks * bank_bytes));  // banks repeat at this distance
    if (static_cast<double>(pitch) >= math::max(width, bank_bytes))
      return math::ceil(lanes * static_cast<double>(pitch) / bank_row_bytes);
  }
  std::int64_t addresses[64]{};
  const auto lanes = static_cast<int>(math::min(64.0, wave.threads()));
  const auto nx = static_cast<int>(math::ceil(wave.extent[0]));
  const auto ny = static_cast<int>(math::ceil(wave.extent[1]));
  for (int lane = 0; lane < lanes; ++lane) {
    const int place[3] = {lane % nx, lane / nx % ny, lane / (nx * ny)};
    for (int axis = 0; axis < 3; ++axis)
      addresses[lane] +=
          place[axis] == 0 ? 0 : place[axis] * static_cast<std::int64_t>(s.thread_stride[axis]);
  }
  return passes_through_banks(addresses, lanes, static_cast<std::int64_t>(width));
}

/// The width that a compiler gives a stream's loads after merging adjacent ones. NVIDIA's wide loads must be
/// aligned; AMD's need not be.
constexpr double merged_width(const stream& s, const gpu_architecture& arch) {
  const memory_access& a = *s.access;
  const auto own = static_cast<double>(a.bytes);
  if (own >= widest_load) return widest_load;
  if (a.kind != access_kind::read || a.random != randomness::none || a.batch > 0) return own;

  double run =
      a.step.given > 0 && a.step.bytes[0] == a.bytes ? own * math::max(1.0, math::floor(a.counts[0])) : own;
  int adjacent = 1;
  while (adjacent < s.members && s.offsets[adjacent] == s.offsets[0] + adjacent * run) ++adjacent;
  if (s.members % adjacent == 0) run *= adjacent;
  if (run == own) return own;
  if (arch.vendor == vendor::amd) return run / math::ceil(run / widest_load);

  auto misaligned = static_cast<std::int64_t>(widest_load) | static_cast<std::int64_t>(run) |
                    static_cast<std::int64_t>(s.offsets[0]);
  for (int i = 0; i < s.rank; ++i) {
    const direction& d = s.directions[i];
    if (d.slot != in_loop || d.stride != own)
      misaligned |= static_cast<std::int64_t>(math::min(d.stride, limits::extent));
  }
  return math::max(own, static_cast<double>(math::lowest_bit(misaligned)));
}

/// One wave-wide instruction of a stream, on average.
struct request {
  double per_item = 0;  ///< instructions, over all members
  double lanes = 0;
  double bytes = 0;  ///< in whole sectors
  double lines = 0;
  double passes = 0;  ///< through the banks
  double ideal_passes = 0;
  double sectors_per_32 = 0;  ///< as profilers report it
};

/// The items of one wave, when `threads` of a block take part.
constexpr box wave_box(const tiling& t, double threads, double wave) {
  box b = first_threads(t, math::min(threads, wave));
  if (const double row = math::min(t.tile[0], threads); row > wave)
    b.extent[0] = row / math::ceil(row / wave);
  b.loops = false;
  return b;
}

/// Waves that carry out a term in the whole launch.
constexpr double wave_issues(const term& t, const tiling& launch, double wave) {
  const double threads = threads_doing(t, launch);
  const double tiles =
      t.per == once_per::item ? launch.whole_tiles : math::min(launch.whole_tiles, launch.blocks);
  return math::clamp(executions(t, launch) / wave_box(launch, threads, wave).threads(), 1,
                     tiles * math::ceil(threads / wave));
}

/// The fullest of 32 banks when `lanes` pick at random: 1 for one lane, 3.5 for 32 (balls into bins).
constexpr double random_bank_passes(double lanes) { return 1 + 0.45 * math::sqrt(math::max(0.0, lanes - 1)); }

constexpr request request_of(const stream& s, const tiling& t, const gpu_architecture& arch) {
  const memory_access& a = *s.access;
  const double width = merged_width(s, arch);
  box wave = wave_box(t, threads_doing(a, t), arch.wave);
  request r{.per_item = s.members * s.count * static_cast<double>(a.bytes) / width / a.lane_use,
            .lanes = wave.threads()};
  const double active = math::max(1.0, r.lanes * a.lane_use);
  r.ideal_passes = math::ceil(r.lanes * width / bank_row_bytes);

  if (a.random != randomness::none) {
    const auto granules = [&](double granule) {
      return distinct_draws(active, math::ceil(s.width / granule));
    };
    r.bytes = granules(arch.sector) * arch.sector;
    r.lines = granules(arch.line);
    r.passes = math::min(random_bank_passes(active) * math::ceil(width / bank_bytes),
                         math::ceil(s.width / bank_row_bytes));
    r.sectors_per_32 = distinct_draws(math::min(active, 32.0), math::ceil(s.width / 32));
  } else {
    if (wave.extent[0] > arch.wave / 2.0)
      wave.extent[0] = math::min(s.tile.extent[0], arch.wave);  // whole waves keep their alignment
    const double filled = r.lanes / wave.threads();
    const auto bytes_in_granules = [&](double granule) {
      lattice l = lattice_of(s, wave, granule, width);
      double sum = 0;
      for (int m = 0; m < s.members; ++m) sum += l.whole(s.offsets[width > s.width ? 0 : m], l.run);
      return math::clamp(filled * l.copies * sum / s.members, granule,
                         active * (granule + (a.lane_use < 1 ? 0 : granule)));
    };
    r.bytes = bytes_in_granules(arch.sector);
    r.lines = bytes_in_granules(arch.line) / arch.line;
    r.passes = math::min(bank_passes(s, wave, width), active * math::ceil(width / bank_bytes));
    r.sectors_per_32 = (arch.sector == 32 ? r.bytes : bytes_in_granules(32)) / 32 / math::ceil(r.lanes / 32);
  }

  if (a.conflicts > 0) r.passes = a.conflicts * r.ideal_passes;
  if (a.sectors > 0) {
    const double scale = a.sectors / r.sectors_per_32;
    const double most = active * 2;
    r.bytes = math::clamp(r.bytes * scale, arch.sector, most * arch.sector);
    const double scattered =
        r.bytes / arch.sector * math::min(1.0, a.sectors / 32);  // the more sectors, the fewer share a line
    r.lines = math::clamp(math::max(r.lines * scale, scale > 1 ? scattered : 0), 1, r.bytes / arch.sector);
    r.sectors_per_32 = a.sectors;
  }
  return r;
}

}  // namespace rafter::model
