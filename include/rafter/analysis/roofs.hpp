// The lines of a hierarchical roofline, for one kernel's kind of work.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <vector>

#include <rafter/model/predict.hpp>

namespace rafter {

struct memory_roof {
  resource level;
  bandwidth rate;
};

struct roof_set {
  std::string_view unit;  ///< "FLOP", or "op" for a kernel without floating-point work
  double work = 0;        ///< in that unit
  event_rate peak{};      ///< for the kernel's own mix of operations
  std::vector<memory_roof> memory{};
};

inline std::vector<memory_roof> memory_roofs(const gpu& d, int /*threads*/) {
  std::vector<memory_roof> roofs{
      {resource::l1, bandwidth(d.arch.l1_per_cycle * d.units.value * d.clock.value)},
      {resource::l2, d.timing.l2_read}};
  if (d.llc.value > 0) roofs.push_back({resource::l3, d.timing.l3_read});
  roofs.push_back({resource::dram, d.dram});
  return roofs;
}

inline std::vector<memory_roof> memory_roofs(const cpu& d, int threads) {
  std::vector<memory_roof> roofs{{resource::l1, model::l1_roof(d, threads)}};
  for (const cpu_memory name : every<cpu_memory>()) {
    if (name == cpu_memory::dram || d.levels[name].size.value > 0)
      roofs.push_back({model::resource_of(name), model::level_roof(d.levels[name], threads)});
  }
  return roofs;
}

namespace detail {

/// The bytes that pass between a level and the one above it.
constexpr traffic traffic_of(const prediction& p, resource level) {
  switch (level) {
    case resource::l1: return p.requested;
    case resource::l2: return p.l2;
    case resource::l3: return p.l3;
    default: return p.dram;
  }
}

}  // namespace detail

template <device Device>
roof_set roofs_for(const prediction& p, const Device& d, int threads = 1) {
  const bool floating = p.flops > 0 && p.arithmetic_floor.value > 0;
  const double work = floating ? p.flops : p.uops * p.items;
  const time_span least =
      floating ? p.arithmetic_floor : math::max(p.arithmetic_floor, p.busy[resource::dispatch]);
  return {floating ? "FLOP" : "op", work, least.value > 0 ? work / least : event_rate(),
          memory_roofs(d, threads)};
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
