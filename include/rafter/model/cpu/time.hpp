// The time of a pass on a CPU, one term a function. The manual's page on models has the same equations.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/cpu/core.hpp>
#include <rafter/model/cpu/memory.hpp>

namespace rafter::model {

/// All that the terms share. The core and memory are one thread's.
struct cpu_pass {
  const cpu& device;
  double threads;
  double items;  ///< of one thread
  cpu_core core;
  cpu_memory_demand memory;

  /// Threads beyond the cores take turns.
  [[nodiscard]] constexpr double turns() const { return math::max(1.0, threads / device.cores.value); }
  /// Those that share a core also slow each other.
  [[nodiscard]] constexpr double crowding() const {
    const double cores = device.cores.value;
    const double filled = cores > 1 ? math::clamp((threads - 1) / (cores - 1), 0, 1) : 0;
    return turns() / (1 + filled * (device.thread_scaling.value - 1));
  }
  [[nodiscard]] constexpr double seconds(double cycles_an_item) const {
    return cycles_an_item * items * crowding() / (device.clock.value * core.clock_share);
  }
};

inline constexpr double scatter_overlap = 0.5;  ///< streams and scattered misses use partly different queues

/// One thread's lines at one level.
constexpr double thread_time(const level_demand& demand, const cpu_level& level) {
  const double longer = math::max(demand.reading, demand.writing);
  const double streaming = longer + level.duplex.value * (demand.reading + demand.writing - longer);
  return math::knee(streaming, math::max(demand.scattered, demand.crowded), scatter_overlap);
}

/// All threads' lines, at the rate that the level gives the whole processor.
constexpr double contended_time(const level_demand& demand, const cpu_level& level, double threads) {
  return threads *
         ((demand.read_bytes - math::min(demand.read_bytes, demand.written_bytes)) / level.all_read.value +
          demand.written_bytes / level.all_write.value);
}

/// Times at several levels, with the mean of their softnesses.
struct blend {
  double time = 0;
  double soft_time = 0;

  constexpr void add(double seconds, double softness) {
    time += seconds;
    soft_time += seconds * softness;
  }
};

/// Prefetching hides memory wholly behind much longer work, and only partly when the two are close.
constexpr double overlapped(double core, const blend& memory) {
  if (memory.time <= 0) return core;
  const double longer = math::max(core, memory.time);
  const double shorter = math::min(core, memory.time);
  return longer + memory.soft_time / memory.time * shorter * shorter / longer;
}

/// No prefetcher foresees a random load, so only those that the window holds together overlap.
constexpr double window_time(const cpu_pass& pass) {
  if (pass.memory.random_loads == 0) return 0;
  const double in_window =
      pass.device.window.value * pass.memory.random_loads / math::max(1.0, pass.core.uops * pass.items);
  return pass.memory.random_waits / math::max(1.0, in_window);
}

constexpr double nominal_time(const cpu_pass& pass) {
  return pass.core.nominal * pass.items * pass.turns() / pass.device.clock.value;
}

constexpr time_span floor_time(const cpu_pass& pass, const compulsory_bytes& bytes) {
  const cpu& d = pass.device;
  double caches = d.l1.value * pass.threads;
  for (const cpu_level& level : d.levels.values)
    caches += level.size.value * math::min(pass.threads, math::ceil(d.cores.value / level.cores.value));
  return time_span(math::max(nominal_time(pass), bytes.beyond(caches) / d.dram_peak.value));
}

constexpr bandwidth l1_roof(const cpu& d, double threads) {
  return bandwidth(threads * bytes_in(d.widest()) /
                   d.costs[instruction_class::vec_load][d.widest()].cycles() * d.clock.value);
}

constexpr bandwidth level_roof(const cpu_level& level, double threads) {
  return math::min<bandwidth>(threads * level.read, math::max(level.read, level.all_read));
}

constexpr resource resource_of(cpu_memory level) {
  return level == cpu_memory::l2 ? resource::l2 : (level == cpu_memory::l3 ? resource::l3 : resource::dram);
}

constexpr time_span roofline_time(const cpu_pass& pass, const compulsory_bytes& bytes, double footprint) {
  const cpu& d = pass.device;
  double rate = l1_roof(d, pass.threads).value;
  double holds = bytes.cold_read > 0 ? 0 : d.l1.value * pass.threads;
  for (const cpu_level& level : d.levels.values) {
    if (footprint <= holds) break;
    rate = level_roof(level, pass.threads).value;
    if (bytes.cold_read == 0) holds = level.size.value * math::ceil(pass.threads / level.cores.value);
  }
  return time_span(math::max(nominal_time(pass), bytes.swept() / rate));
}

constexpr void time_pass(const cpu_pass& pass, prediction& p) {
  const double per_cycle = pass.seconds(1);
  for (std::size_t r = 0; r < count_of<resource>; ++r)
    p.busy.values[r].value = pass.core.cycles.values[r] * per_cycle;
  const double core =
      per_cycle * math::max(core_cycles(pass.core, pass.device), 1 / pass.items);  // at least a cycle

  const double turns = pass.turns();
  blend shared_path;  // all streams together
  blend lone_stream;
  for (const cpu_memory name : every<cpu_memory>()) {
    const level_demand& demand = pass.memory.levels[name];
    if (demand.read_bytes + demand.written_bytes == 0) continue;
    const cpu_level& level = pass.device.levels[name];
    const double time = math::max(turns * thread_time(demand, level),
                                  pass.threads > 1 ? contended_time(demand, level, pass.threads) : 0);
    const double lone = turns * demand.longest / level.lone_read.value;
    p.busy[resource_of(name)].value = math::max(time, lone);
    shared_path.add(time, level.softness);
    lone_stream.add(lone, level.lone_softness);
  }
  const double latency = turns * math::max(pass.memory.dependent, window_time(pass));
  p.busy[resource::latency].value = latency;
  const double walking = turns * pass.memory.page_walks * pass.device.page_walk.value;
  p.busy[resource::tlb].value = walking;

  const double flowing = math::max(overlapped(core, shared_path), overlapped(core, lone_stream));
  p.time = p.duration = math::max(p.floor, time_span(math::max(math::max(flowing, walking), latency)));
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
