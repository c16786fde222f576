// The time of a GPU launch, one term a function. The manual's page on models has the same equations.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/path.hpp>

namespace rafter::model {

inline constexpr double corner_softness = 0.01;  ///< between two resources that work side by side
inline constexpr double l2_duplex = 0.6;         ///< reads beside writes: 0 would overlap fully, 1 add up
inline constexpr double unit_softness = 0.05;    ///< between a unit's L1 and its schedulers
inline constexpr double queue_softness = 0.1;    ///< for one customer; with more, a queue seldom runs empty

/// All that the terms share. Times are plain seconds, which a compiler evaluates far faster than units.
struct gpu_launch {
  const gpu& device;
  const launch& config;
  const tiling& tiles;
  occupancy_report occupancy;
  gpu_memory memory;
  gpu_arithmetic arithmetic;
  block_path path{};
  double imbalance = 0;     ///< how much more than the mean block the longest does, as a share
  double fetch_cycles = 0;  ///< of each wave
  bool has_phases = false;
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

/// Blocks that the unit with the most goes through.
constexpr double blocks_on_busiest_unit(const gpu_launch& l) {
  const double units = l.device.units.value;
  const double rounds = math::floor(l.tiles.working / units);
  return rounds + math::min(1.0, l.tiles.working - rounds * units) + l.imbalance;
}

/// That a unit holds at once.
constexpr double resident_blocks(const gpu_launch& l) {
  return math::max(1.0, math::min(l.occupancy.resident, math::ceil(l.tiles.working / l.device.units.value)));
}

/// A unit's time over one block, for each cycle that the units spend in all.
constexpr double per_block(const gpu_launch& l) { return 1 / (l.tiles.working * held_clock(l.device)); }

constexpr double waves_per_scheduler(const gpu_launch& l, double blocks) {
  return math::max(1.0, blocks * l.occupancy.waves_per_block / l.device.arch.simds);
}

constexpr double l1_cycles(const gpu_launch& l) {
  return math::max(l.memory.l1_cycles, l.memory.store_cycles);
}

constexpr double dispatch_cycles(const gpu_launch& l) {
  const double waves = l.tiles.working * l.occupancy.waves_per_block;
  return l.arithmetic.cycles[resource::dispatch] + l.memory.issue_cycles +
         waves * l.fetch_cycles / l.device.arch.simds;
}

/// The same instructions go through the scheduler, a pipe and L1 with shared memory, and each holds the
/// others up. Declared operations are only the essential ones, and say nothing of their order.
constexpr double unit_cycles(const gpu_launch& l) {
  const double on_chip = l1_cycles(l) + l.memory.shared_cycles;
  if (!l.has_phases) return on_chip;
  const double softness = queue_softness / waves_per_scheduler(l, resident_blocks(l));
  return math::knee(on_chip, math::knee(dispatch_cycles(l), l.arithmetic.busiest_pipe, softness),
                    unit_softness);
}

/// Infinity Cache and DRAM share the fabric, so their times add; L2 works beside them.
constexpr double memory_time(double far_memory, double l2) {
  return math::knee(far_memory, l2, corner_softness);
}

constexpr double turnaround_time(const gpu_launch& l) {
  const gpu_timing& t = l.device.timing;
  return t.block_start.value + l.occupancy.waves_per_block * t.wave_start.value +
         (l.memory.stores ? t.store_drain.value : 0);
}

/// Waves that start or leave a barrier together all wait together.
constexpr double waiting_together(const gpu_launch& l) {
  return math::min(l.path.waiting, l.tiles.passes * (1 + l.config.barriers) * l.path.trip);
}

/// A block that has its unit to itself: its waves wait together, and then queue for the unit. In a long loop
/// they drift apart.
constexpr double queued_time(const gpu_launch& l, double served) {
  const double together = waiting_together(l);
  const double own = l.path.working + l.path.waiting - together;
  const double in_step = math::min(1.0, 1 / l.tiles.passes + l.config.barriers);
  return together +
         math::knee(own, in_step * served, l.has_phases ? queue_softness / waves_per_scheduler(l, 1) : 0);
}

/// Blocks with barriers queue for their unit as wholes, and leave it idle when all of them wait.
constexpr double sharing_softness(const gpu_launch& l) {
  const double blocks = resident_blocks(l);
  return queue_softness * math::min(1.0, l.config.barriers) * (blocks - 1) / (blocks * blocks);
}

constexpr double rounds_of_blocks(const gpu_launch& l) {
  return l.tiles.blocks / (l.device.units.value * l.occupancy.resident);
}

/// Each block slot goes through one life a round. Short lives stagger and smooth a partial last round away;
/// what a block does beyond `filling` does not, and is paid in full.
constexpr double lives_time(double rounds, double life, double filling) {
  const double tail = math::ceil(rounds - 1e-9) - rounds;
  return rounds * life + (life > filling ? tail * (life - filling) : 0);
}

/// A partial last round starts only when the memory has served the rounds before it.
constexpr double tail_time(double rounds, double life, double memory) {
  const double whole = math::floor(rounds + 1e-9);
  return rounds > whole + 1e-9 ? whole / rounds * memory + life : 0;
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
  return math::max(nominal_time(l), bytes.beyond(d.l2.value + d.llc.value) / d.dram.value);
}

/// The busiest unit's instructions and shared passes, each at its peak rate and at the highest clock that is
/// held.
constexpr double tight_floor_time(const gpu_launch& l) {
  const double cycles =
      math::max(math::max(l.arithmetic.issue_cycles + l.memory.issue_cycles, l.memory.shared_cycles),
                l.arithmetic.nominal_cycles);
  return cycles * per_block(l) * blocks_on_busiest_unit(l);
}

/// Reads and writes compete for the caches, which save two crossings only of what is updated in place.
constexpr double tight_dram_time(const gpu& d, const compulsory_bytes& bytes, double footprint) {
  const double caches = d.l2.value + d.llc.value;
  const double crossing = bytes.read + bytes.written;
  return (crossing - caches - math::clamp(crossing - footprint, 0.0, caches)) / d.dram.value;
}

constexpr double roofline_time(const gpu_launch& l, const compulsory_bytes& bytes, double footprint) {
  const gpu& d = l.device;
  double rate = d.dram.value;
  if (bytes.cold_read == 0 && footprint <= d.llc.value) rate = math::max(rate, d.timing.l3_read.value);
  if (bytes.cold_read == 0 && footprint <= d.l2.value) rate = math::max(rate, d.timing.l2_read.value);
  return math::max(nominal_time(l), bytes.swept() / rate);
}

constexpr void time_launch(const gpu_launch& l, prediction& p) {
  using enum resource;
  const gpu_timing& t = l.device.timing;
  const gpu_memory& m = l.memory;
  const auto busy = [&p](resource r, double seconds) {
    return p.busy.values[static_cast<std::size_t>(r)].value = seconds;
  };

  const double reads = (m.dram.read.value + m.overfetched) / t.dram_read.value;
  const double writes = m.dram.written.value / t.dram_write.value;
  const double mixed = mixed_time(reads, writes);
  const double far_memory = busy(dram, reads + writes + t.mix_cost.value * mixed) + busy(l3, l3_time(m, t));
  const double memory = memory_time(far_memory, busy(l2, l2_time(m.l2, t)));
  const double updates = busy(atomics, m.atomic_intervals * t.atomic_interval.value / t.held_clock.value);

  const double blocks = blocks_on_busiest_unit(l);
  const double per_cycle = blocks * per_block(l);
  const double served = unit_cycles(l) * per_block(l);
  busy(l1, per_cycle * l1_cycles(l));
  busy(shared, per_cycle * m.shared_cycles);
  for (const resource r : gpu_pipes)
    busy(r, per_cycle * l.arithmetic.cycles.values[static_cast<std::size_t>(r)]);
  const double pipe =
      math::max(busy(dispatch, per_cycle * dispatch_cycles(l)), per_cycle * l.arithmetic.busiest_pipe);
  // Without phases, the stalls of arithmetic that waits for memory are known only on average.
  const double unhidden = l.has_phases ? 0 : t.overlap_loss.value * memory;
  const double throughput = math::knee(math::max(math::max(memory, updates), blocks * served),
                                       l.has_phases ? 0 : pipe + unhidden, corner_softness);

  // No resource is saturated until the first loads return, and the last block still has its life to live.
  const double turnaround = turnaround_time(l);
  const double filling = turnaround + m.longest_latency.value;
  const double life = turnaround + l.path.straggling + l.path.waiting + l.path.working;
  const double queued_life = turnaround + l.path.straggling + queued_time(l, served);
  const double rounds = math::max(
      1.0, rounds_of_blocks(l) * math::min(1.0, l.tiles.whole_tiles / l.tiles.blocks) / (1 + l.imbalance));
  const double longest = turnaround + l.config.longest_block * (life - turnaround);
  busy(l.path.working > life / 2 ? chain : latency,
       math::max(longest, lives_time(rounds, life, filling)) * (1 - l.path.copying / life));
  double lives = math::max(longest, lives_time(rounds, queued_life, filling));
  if (l.config.barriers > 0) lives = math::knee(lives, blocks * served, sharing_softness(l));
  lives += t.mix_stall.value * mixed;

  const bool graph = l.config.mode == launch_mode::graph;
  const double interval = graph ? t.graph_interval.value : t.stream_interval.value;
  const double overhead = graph ? t.graph_overhead.value : t.stream_overhead.value;
  const double starts = start_time(l);
  busy(resource::launch, math::max(interval, starts));

  const double saturated = math::max(filling, turnaround + waiting_together(l) / l.tiles.passes) + throughput;
  const double running = math::max(math::knee(lives, saturated, t.softness.value),
                                   math::max(filling + starts, tail_time(rounds, life, memory)));
  p.time.value = math::max(math::max(p.floor.value, interval), overhead + running);
  p.duration.value = math::max(p.floor.value, math::min(p.time.value, running + t.ramp.value));
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
