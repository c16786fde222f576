// What one wave's memory instruction asks of L1 or shared memory: sectors, lines and bank passes.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/lanes.hpp>
#include <rafter/model/gpu/merge.hpp>
#include <rafter/model/traffic/shared_bytes.hpp>

namespace rafter::model {

/// The lanes that have an item in a wave, on average, when `threads` of a block take part.
constexpr double lanes_with_items(double threads, const tiling& t, double wave) {
  const double row = threads < t.tile[0] ? threads : t.tile[0];
  return row > wave ? row / math::ceil(row / wave) : items_among(threads < wave ? threads : wave, t);
}

/// Waves that carry out a term in a tile, when `threads` of its block take part.
constexpr double waves_in_tile(double threads, const tiling& t, double wave) {
  return math::min(items_among(threads, t) / lanes_with_items(threads, t, wave), math::ceil(threads / wave));
}

/// A launch's waves.
struct wave_tiling {
  const tiling& launch;
  double wave;  ///< lanes
  double lanes;
  double in_tile;

  constexpr wave_tiling(const tiling& t, double wave_size)
      : launch(t),
        wave(wave_size),
        lanes(lanes_with_items(t.threads, t, wave_size)),
        in_tile(waves_in_tile(t.threads, t, wave_size)) {}

  [[nodiscard]] constexpr double lanes_of(const stream& s) const {
    return s.threads == launch.threads ? lanes : lanes_with_items(s.threads, launch, wave);
  }

  /// Those that carry out a term in the whole launch.
  [[nodiscard]] constexpr double issues(const term& t) const {
    if (t.active == 0 && t.per == once_per::item && !t.triangular) return in_tile * launch.tiles;
    return waves_in_tile(threads_doing(t, launch), launch, wave) * tiles_doing(t, launch) * mean_share(t);
  }
};

/// Bank passes of the first `lanes` threads of an affine stream, with accesses of `width` bytes.
constexpr double bank_passes(const stream& s, double lanes, double width) {
  const direction* moving[limits::layout_modes]{};
  int rank = 0;
  for (int i = 0; i < s.rank; ++i) {
    if (s.directions[i].by == thread_index && s.directions[i].unit < lanes) moving[rank++] = &s.directions[i];
  }
  if (rank == 0) return 1;
  if (rank == 1 && moving[0]->unit == 1 && moving[0]->extent >= lanes) {
    const double along = math::abs(moving[0]->stride);
    if (along <= width) return math::ceil(((lanes - 1) * along + width) / bank_row_bytes);
    const auto pitch =
        static_cast<double>(math::lowest_bit(low_bits(along) | (banks * bank_bytes)));  // banks repeat
    if (pitch >= math::max(width, bank_bytes)) return math::ceil(lanes * pitch / bank_row_bytes);
  }
  std::int64_t addresses[64]{};
  const auto count = static_cast<int>(lanes);
  for (int i = 0; i < rank; ++i) {
    const auto unit = static_cast<int>(moving[i]->unit);
    const auto extent = static_cast<int>(math::ceil(moving[i]->extent));
    const auto stride = static_cast<std::int64_t>(math::clamp(moving[i]->stride, -0x1p50, 0x1p50));
    for (int lane = 0; lane < count; ++lane) addresses[lane] += lane / unit % extent * stride;
  }
  return passes_through_banks(addresses, count, static_cast<std::int64_t>(width));
}

/// Granules that the first `lanes` threads of an affine stream ask for, on average over its waves and trips.
constexpr double granules_asked(const stream& s, double lanes, double width, double granule) {
  constexpr double few_trips = 8;  // more pass through every alignment
  region wave{};
  lay_out(wave, s, {lanes, 0, 0}, granule, width);
  if (width < s.bytes) wave.shifts |= low_bits(width);
  loop visited{0, 1};
  for (int i = 0; i < s.depth; ++i) {
    const loop& l = s.loops[i];
    if (low_bits(l.step) % math::lowest_bit(wave.shifts) == 0) continue;
    if (visited.trips == 1 && l.trips < few_trips) {
      visited = l;
    } else {
      wave.shifts |= low_bits(l.step);
    }
  }
  const double low = wave.low;
  const double run = wave.run;
  double bytes = 0;
  int trip = 0;
  for (; trip < visited.trips; ++trip) {
    wave.low = low + trip * visited.step;
    wave.run = run;
    round_out(wave, granule);
    bytes += wave.bytes * wave.fill;
  }
  return bytes / trip / granule;
}

/// The same of `lanes` that go to random places, one by one or in runs.
constexpr double granules_drawn(const stream& s, double lanes, double width, double granule) {
  if (s.access->random != randomness::once) return distinct_draws(lanes, math::ceil(s.width / granule));
  const double run = math::clamp(s.access->run.value, width, lanes * width);
  return lanes * width / run * (run + granule - math::min(width, granule)) / granule;
}

/// Addresses that a stream uses in a window.
constexpr double distinct_addresses(stream* const& s, const window& w, const tiling& t) {
  return math::max(1.0, distinct_bytes({&s, 1, any_use, 0}, w, t, 1) / s->bytes);
}

/// The fullest of 32 banks when `lanes` pick at random: 1 for one lane, 3.5 for 32 (balls into bins).
constexpr double random_bank_passes(double lanes) { return 1 + 0.45 * math::sqrt(math::max(0.0, lanes - 1)); }

/// One wave-wide instruction of a stream, on average.
struct request {
  double per_item = 0;  ///< instructions
  double lanes = 0;
  double sectors = 0;
  double lines = 0;
  double passes = 0;  ///< through the banks
  double ideal_passes = 0;
  double sectors_per_32 = 0;  ///< of 32 bytes, as profilers report it
};

/// Whether a dense access of `bytes` a wave has every lane at work on whole lines, and no cost is stated for
/// it.
constexpr bool is_plain(const stream& s, double bytes, int line) {
  const memory_access& a = *s.access;
  return s.bytes <= widest_load &&
         ((static_cast<std::int64_t>(s.offset) | static_cast<std::int64_t>(bytes)) & (line - 1)) == 0 &&
         a.lane_use == 1 && a.conflicts + a.sectors + a.lines == 0 && a.space == memory_space::global;
}

/// Costs that were observed or stated replace those of the pattern.
constexpr void take_observed_costs(request& r, const memory_access& a, double active) {
  if (a.conflicts > 0) r.passes = a.conflicts * r.ideal_passes;
  if (a.sectors > 0) {
    const double scale = a.sectors / r.sectors_per_32;
    r.sectors = math::clamp(r.sectors * scale, 1, 2 * active);
    const double scattered =
        r.sectors * math::min(1.0, a.sectors / 32);  // the more sectors, the fewer share a line
    r.lines = math::clamp(math::max(r.lines * scale, scale > 1 ? scattered : 0), 1, r.sectors);
    r.sectors_per_32 = a.sectors;
  }
  if (a.lines > 0) r.lines = math::min(a.lines * math::ceil(r.lanes / 32), r.sectors);
}

/// A tile does not say which lane goes where. Its costs are as stated, or else those of packed lanes.
constexpr request request_in_tile(const stream& s, const wave_tiling& waves, const gpu_architecture& arch) {
  const memory_access& a = *s.access;
  request r{.per_item = s.count() / a.lane_use, .lanes = waves.lanes_of(s)};
  const double groups = math::ceil(r.lanes / 32);
  const double bytes = a.sectors > 0 ? a.sectors * 32 * groups : r.lanes * a.lane_use * s.bytes;
  r.ideal_passes = math::ceil(r.lanes * s.bytes / bank_row_bytes);
  r.passes = (a.conflicts > 0 ? a.conflicts : 1) * r.ideal_passes;
  r.sectors = math::max(math::max(1.0, bytes / arch.sector), a.lines * groups);
  r.lines =
      arch.line == arch.sector ? r.sectors : (a.lines > 0 ? a.lines * groups : math::ceil(bytes / arch.line));
  r.sectors_per_32 = a.sectors > 0 ? a.sectors : math::min(s.bytes, widest_load);
  return r;
}

constexpr request request_of(const stream& s, const wave_tiling& waves, const gpu_architecture& arch) {
  const memory_access& a = *s.access;
  if (a.per_trip > 0) return request_in_tile(s, waves, arch);
  const tiling& t = waves.launch;
  if (const double bytes = s.bytes * waves.wave;
      s.dense && waves.lanes == waves.wave && is_plain(s, bytes, arch.line)) {
    const double passes = bytes > bank_row_bytes ? bytes / bank_row_bytes : 1;
    return {s.visits, waves.lanes, bytes / arch.sector, bytes / arch.line, passes, passes, s.bytes};
  }
  const double width = math::min(s.bytes, widest_load);
  request r{.per_item = s.count() * (1 + s.remainder) * math::ceil(s.bytes / width) / a.lane_use,
            .lanes = waves.lanes_of(s)};
  const double active = math::max(1.0, r.lanes * a.lane_use);
  const double words = math::ceil(width / bank_bytes);
  r.ideal_passes = math::ceil(r.lanes * width / bank_row_bytes);

  if (a.random != randomness::none) {
    r.sectors = granules_drawn(s, active, width, arch.sector);
    r.lines = granules_drawn(s, active, width, arch.line);
    const double runs = a.run.value > width ? math::max(1.0, active * width / a.run.value) : active;
    r.passes = math::min(math::max(random_bank_passes(runs) * words, r.ideal_passes * a.lane_use),
                         math::ceil(s.width / bank_row_bytes));
    r.sectors_per_32 = granules_drawn(s, math::min(active, 32.0), width, 32);
  } else {
    const double whole_wave = math::min(s.threads, waves.wave);
    const double filled = r.lanes / items_among(whole_wave, t);
    const double most = a.lane_use < 1 ? active : 2 * active;
    r.passes = math::min(bank_passes(s, whole_wave, width), active * words);
    if (a.space != memory_space::shared) {
      r.sectors = math::clamp(filled * granules_asked(s, whole_wave, width, arch.sector), 1, most);
      r.lines = math::clamp(filled * granules_asked(s, whole_wave, width, arch.line), 1, most);
      const double of_32 = arch.sector == 32
                               ? r.sectors
                               : math::clamp(filled * granules_asked(s, whole_wave, width, 32), 1, most);
      r.sectors_per_32 = of_32 / math::ceil(r.lanes / 32);
    }
  }
  if (a.conflicts + a.sectors + a.lines > 0) take_observed_costs(r, a, active);
  return r;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
