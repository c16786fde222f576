// The time of a GPU launch, one term a function. The manual's page on models has the same equations.
#pragma once

#include <rafter/model/gpu/path.hpp>

namespace rafter::model {

inline constexpr double corner_softness = 0.01;  ///< between two resources that work side by side
inline constexpr double l2_duplex = 0.6;         ///< reads beside writes: 0 would overlap fully, 1 add up

/// All that the terms share.
struct gpu_launch {
  const gpu& device;
  const launch& config;
  const tiling& tiles;
  occupancy_report occupancy;
  gpu_memory memory;
  gpu_arithmetic arithmetic;
  block_path path{};
  double imbalance = 0;  ///< how much more than the mean block the longest does, as a share

  [[nodiscard]] constexpr time_span cycles(double n) const { return time_span(n / device.clock.value); }
  /// The time of the unit with the most blocks, given the cycles of all.
  [[nodiscard]] constexpr time_span on_busiest_unit(double unit_cycles) const {
    const double rounds = math::floor(tiles.working / device.units.value);
    const double blocks = rounds + math::min(1.0, tiles.working - rounds * device.units.value);
    return cycles(unit_cycles / tiles.working * (blocks + imbalance));
  }
};

/// Time that DRAM spends with reads and writes interleaved: all of it when they balance, none without either.
constexpr time_span mixed_time(const gpu_launch& l) {
  const double reading = l.memory.dram.read.value / l.device.timing.dram_read.value;
  const double writing = l.memory.dram.written.value / l.device.timing.dram_write.value;
  return time_span(reading * writing > 0 ? 4 * reading * writing / (reading + writing) : 0);
}

constexpr time_span dram_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return l.memory.dram.read / t.dram_read + l.memory.dram.written / t.dram_write +
         t.mix_cost.value * mixed_time(l);
}

constexpr time_span l2_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return time_span(math::knee(l.memory.l2.read.value / t.l2_read.value,
                              l.memory.l2.written.value / t.l2_write.value, l2_duplex));
}

constexpr time_span l3_time(const gpu_launch& l) {
  const gpu_memory& m = l.memory;
  return (m.l3.read - m.dram.read) / l.device.timing.l3_read +
         (m.l3.written - m.dram.written) / l.device.timing.l3_write;
}

/// Infinity Cache and DRAM share the fabric, so their times add; L2 works beside them.
constexpr time_span memory_time(const enum_map<resource, time_span>& busy) {
  return time_span(math::knee(busy[resource::dram].value + busy[resource::l3].value, busy[resource::l2].value,
                              corner_softness));
}

constexpr time_span throughput_time(const gpu_launch& l, const enum_map<resource, time_span>& busy) {
  const time_span memory = memory_time(busy);
  const time_span moving =
      math::max(math::max(memory, busy[resource::atomics]), busy[resource::l1] + busy[resource::shared]);
  double pipe = busy[resource::dispatch].value;
  for (const resource r : gpu_pipes) pipe = math::max(pipe, busy[r].value);
  return time_span(
      math::knee(moving.value, pipe + l.device.timing.overlap_loss.value * memory.value, corner_softness));
}

constexpr time_span turnaround_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return t.block_start + l.occupancy.waves_per_block * t.wave_start +
         (l.memory.stores ? 1 : 0) * t.store_drain;
}

/// Waves that start or leave a barrier together wait together, and then queue at L1 and shared memory. In a
/// long loop they drift apart.
constexpr time_span queued_life(const gpu_launch& l) {
  const double passes = l.tiles.passes;
  const double in_step = math::min(1.0, 1 / passes + l.config.barriers);
  const double waiting = l.path.straggling + math::min(l.path.waiting, passes * (1 + l.config.barriers) *
                                                                           l.memory.longest_trip.value);
  const double on_chip = math::max(l.memory.l1_cycles, l.memory.store_cycles) + l.memory.shared_cycles;
  return turnaround_time(l) + time_span(waiting) + l.cycles(in_step * on_chip / l.tiles.working);
}

/// No resource is saturated until the first loads return, and the last block still has its life to live.
constexpr time_span filling_time(const gpu_launch& l) { return turnaround_time(l) + l.memory.longest_trip; }

constexpr double waves_of(const gpu_launch& l) {
  return l.tiles.blocks / (l.device.units.value * l.occupancy.resident);
}

/// Each block slot goes through one life a wave. Short lives stagger and smooth a partial last wave away;
/// what a block does beyond its first trip does not, and is paid in full.
constexpr time_span lives_time(const gpu_launch& l, time_span life) {
  const double waves =
      math::max(1.0, waves_of(l) * math::min(1.0, l.tiles.whole_tiles / l.tiles.blocks) / (1 + l.imbalance));
  const double tail = math::ceil(waves - 1e-9) - waves;
  return waves * life + tail * math::max(time_span(), life - filling_time(l));
}

constexpr time_span start_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return math::max(l.tiles.blocks / t.block_rate, l.tiles.blocks * l.occupancy.waves_per_block / t.wave_rate);
}

constexpr time_span nominal_time(const gpu_launch& l) {
  return l.cycles(l.arithmetic.nominal_cycles / l.device.units.value);
}

/// Nominal peaks over the traffic that no cache could absorb.
constexpr time_span floor_time(const gpu_launch& l, const compulsory_bytes& bytes) {
  const gpu& d = l.device;
  const double caches = d.l2.value + d.llc.value;
  const double read = bytes.cold_read + math::max(0.0, bytes.read - bytes.cold_read - caches);
  const double written = math::max(0.0, bytes.written - caches);
  return math::max(nominal_time(l), data_size(read + written) / d.dram);
}

constexpr time_span roofline_time(const gpu_launch& l, const compulsory_bytes& bytes, double footprint) {
  const gpu& d = l.device;
  bandwidth rate = d.dram;
  if (bytes.cold_read == 0 && footprint <= d.llc.value) rate = math::max(rate, d.timing.l3_read);
  if (bytes.cold_read == 0 && footprint <= d.l2.value) rate = math::max(rate, d.timing.l2_read);
  return math::max(nominal_time(l), data_size(bytes.read + bytes.written + bytes.laps) / rate);
}

constexpr void time_launch(const gpu_launch& l, prediction& p) {
  const gpu_timing& t = l.device.timing;
  const gpu_memory& m = l.memory;
  auto& busy = p.busy;
  busy[resource::dram] = dram_time(l);
  busy[resource::l3] = l3_time(l);
  busy[resource::l2] = l2_time(l);
  busy[resource::l1] = l.on_busiest_unit(math::max(m.l1_cycles, m.store_cycles));
  busy[resource::shared] = l.on_busiest_unit(m.shared_cycles);
  busy[resource::atomics] = m.hottest_address * t.atomic_interval;
  busy[resource::dispatch] = l.on_busiest_unit(l.arithmetic.cycles[resource::dispatch] + m.issue_cycles);
  for (const resource r : gpu_pipes) {
    if (l.arithmetic.cycles[r] > 0) busy[r] = l.on_busiest_unit(l.arithmetic.cycles[r]);
  }
  const time_span throughput = throughput_time(l, busy);

  const time_span working(l.path.working);
  const time_span life = turnaround_time(l) + time_span(l.path.waiting + l.path.straggling) + working;
  const time_span starts = start_time(l);
  const time_span latency =
      lives_time(l, math::max(life, queued_life(l))) + t.mix_stall.value * mixed_time(l);
  busy[working > life / 2 ? resource::chain : resource::latency] = lives_time(l, life);

  const bool graph = l.config.mode == launch_mode::graph;
  const time_span interval = graph ? t.graph_interval : t.stream_interval;
  const time_span overhead = graph ? t.graph_overhead : t.stream_overhead;
  busy[resource::launch] = math::max(interval, starts);

  const time_span filling = filling_time(l);
  const time_span running = math::max(
      time_span(math::knee(latency.value, (filling + throughput).value, t.softness.value)), filling + starts);
  p.time = math::max(math::max(p.floor, interval), overhead + running);
  p.duration = math::max(p.floor, math::min(p.time, running + t.ramp));
}

}  // namespace rafter::model
