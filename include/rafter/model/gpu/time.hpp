// The time of a GPU launch, one term a function. The manual's page on models has the same equations.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/path.hpp>

namespace rafter::model {

inline constexpr double corner_softness = 0.01;  ///< between two resources that work side by side
inline constexpr double l2_duplex = 0.6;         ///< reads beside writes: 0 would overlap fully, 1 add up

/// All that the terms share. Times are plain seconds, which a compiler evaluates far faster than units.
struct gpu_launch {
  const gpu& device;
  const launch& config;
  const tiling& tiles;
  occupancy_report occupancy;
  gpu_memory memory;
  gpu_arithmetic arithmetic;
  block_path path{};
  double imbalance = 0;  ///< how much more than the mean block the longest does, as a share
};

/// Time that DRAM spends with reads and writes interleaved: all of it when they balance, none without either.
constexpr double mixed_time(double reading, double writing) {
  return reading * writing > 0 ? 4 * reading * writing / (reading + writing) : 0;
}

constexpr double l2_time(const traffic& l2, const gpu_timing& t) {
  return math::knee(l2.read.value / t.l2_read.value, l2.written.value / t.l2_write.value, l2_duplex);
}

constexpr double l3_time(const gpu_memory& m, const gpu_timing& t) {
  return (m.l3.read.value - m.dram.read.value) / t.l3_read.value +
         (m.l3.written.value - m.dram.written.value) / t.l3_write.value;
}

/// The time of the unit with the most blocks, for each cycle that the units spend in all.
constexpr double on_busiest_unit(const gpu_launch& l) {
  const double units = l.device.units.value;
  const double rounds = math::floor(l.tiles.working / units);
  const double blocks = rounds + math::min(1.0, l.tiles.working - rounds * units);
  return (blocks + l.imbalance) / l.tiles.working / l.device.clock.value;
}

/// Infinity Cache and DRAM share the fabric, so their times add; L2 works beside them.
constexpr double throughput_time(double far_memory, double l2, double on_chip, double pipe,
                                 const gpu_timing& t) {
  const double memory = math::knee(far_memory, l2, corner_softness);
  return math::knee(math::max(memory, on_chip), pipe + t.overlap_loss.value * memory, corner_softness);
}

constexpr double turnaround_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return t.block_start.value + l.occupancy.waves_per_block * t.wave_start.value +
         (l.memory.stores ? t.store_drain.value : 0);
}

/// Waves that start or leave a barrier together wait together, and then queue at L1 and shared memory. In a
/// long loop they drift apart.
constexpr double queued_time(const gpu_launch& l, double on_chip_cycles) {
  const double passes = l.tiles.passes;
  const double in_step = math::min(1.0, 1 / passes + l.config.barriers);
  const double waiting =
      math::min(l.path.waiting, passes * (1 + l.config.barriers) * l.memory.longest_trip.value);
  return waiting + in_step * on_chip_cycles / l.tiles.working / l.device.clock.value;
}

constexpr double waves_of(const gpu_launch& l) {
  return l.tiles.blocks / (l.device.units.value * l.occupancy.resident);
}

/// Each block slot goes through one life a round. Short lives stagger and smooth a partial last round away;
/// what a block does beyond `filling` does not, and is paid in full.
constexpr double lives_time(double rounds, double life, double filling) {
  const double tail = math::ceil(rounds - 1e-9) - rounds;
  return rounds * life + (life > filling ? tail * (life - filling) : 0);
}

constexpr double start_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return l.tiles.blocks * math::max(1 / t.block_rate.value, l.occupancy.waves_per_block / t.wave_rate.value);
}

constexpr double nominal_time(const gpu_launch& l) {
  return l.arithmetic.nominal_cycles / l.device.units.value / l.device.clock.value;
}

/// Nominal peaks over the traffic that no cache could absorb.
constexpr double floor_time(const gpu_launch& l, const compulsory_bytes& bytes) {
  const gpu& d = l.device;
  const double caches = d.l2.value + d.llc.value;
  const double read = bytes.cold_read + math::max(0.0, bytes.read - bytes.cold_read - caches);
  return math::max(nominal_time(l), (read + math::max(0.0, bytes.written - caches)) / d.dram.value);
}

constexpr double roofline_time(const gpu_launch& l, const compulsory_bytes& bytes, double footprint) {
  const gpu& d = l.device;
  double rate = d.dram.value;
  if (bytes.cold_read == 0 && footprint <= d.llc.value) rate = math::max(rate, d.timing.l3_read.value);
  if (bytes.cold_read == 0 && footprint <= d.l2.value) rate = math::max(rate, d.timing.l2_read.value);
  return math::max(nominal_time(l), (bytes.read + bytes.written + bytes.laps) / rate);
}

constexpr void time_launch(const gpu_launch& l, prediction& p) {
  using enum resource;
  const gpu_timing& t = l.device.timing;
  const gpu_memory& m = l.memory;
  const auto busy = [&p](resource r, double seconds) {
    return p.busy.values[static_cast<std::size_t>(r)].value = seconds;
  };

  const double reads = m.dram.read.value / t.dram_read.value;
  const double writes = m.dram.written.value / t.dram_write.value;
  const double mixed = mixed_time(reads, writes);
  const double far_memory = busy(dram, reads + writes + t.mix_cost.value * mixed) + busy(l3, l3_time(m, t));
  const double per_cycle = on_busiest_unit(l);
  const double l1_cycles = math::max(m.l1_cycles, m.store_cycles);
  const double on_chip =
      math::max(busy(l1, per_cycle * l1_cycles) + busy(shared, per_cycle * m.shared_cycles),
                busy(atomics, m.hottest_address * t.atomic_interval.value));
  double pipe = busy(dispatch, per_cycle * (l.arithmetic.cycles[dispatch] + m.issue_cycles));
  for (const resource r : gpu_pipes) {
    const double cycles = l.arithmetic.cycles.values[static_cast<std::size_t>(r)];
    if (cycles > 0) pipe = math::max(pipe, busy(r, per_cycle * cycles));
  }
  const double throughput = throughput_time(far_memory, busy(l2, l2_time(m.l2, t)), on_chip, pipe, t);

  // No resource is saturated until the first loads return, and the last block still has its life to live.
  const double turnaround = turnaround_time(l);
  const double filling = turnaround + m.longest_trip.value;
  const double life = turnaround + l.path.straggling + l.path.waiting + l.path.working;
  const double queued_life = turnaround + l.path.straggling + queued_time(l, l1_cycles + m.shared_cycles);
  const double rounds =
      math::max(1.0, waves_of(l) * math::min(1.0, l.tiles.whole_tiles / l.tiles.blocks) / (1 + l.imbalance));
  const double longest = turnaround + l.config.longest_block * (life - turnaround);
  busy(l.path.working > life / 2 ? chain : latency, math::max(longest, lives_time(rounds, life, filling)));
  const double lives = math::max(longest, lives_time(rounds, math::max(life, queued_life), filling)) +
                       t.mix_stall.value * mixed;

  const bool graph = l.config.mode == launch_mode::graph;
  const double interval = graph ? t.graph_interval.value : t.stream_interval.value;
  const double overhead = graph ? t.graph_overhead.value : t.stream_overhead.value;
  const double starts = start_time(l);
  busy(resource::launch, math::max(interval, starts));

  const double running =
      math::max(math::knee(lives, filling + throughput, t.softness.value), filling + starts);
  p.time.value = math::max(math::max(p.floor.value, interval), overhead + running);
  p.duration.value = math::max(p.floor.value, math::min(p.time.value, running + t.ramp.value));
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
