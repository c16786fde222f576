// A kernel on a GPU, from its description to its prediction.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/range.hpp>
#include <rafter/model/gpu/time.hpp>
#include <rafter/model/totals.hpp>

namespace rafter::model {

constexpr occupancy_report fitting_occupancy(const launch& l, const gpu& d) {
  const occupancy_report r = occupancy(l, d.arch);
  if (l.block.total() > 1024) refuse("launch.block must have at most 1024 threads, not ", l.block.total());
  if (l.grid.x > INT32_MAX) refuse("launch.grid must have under 2^31 blocks along x, not ", l.grid.x);
  if (d.arch.vendor == vendor::nvidia && l.block.z > 64)
    refuse("launch.block must have at most 64 threads along z on ", d.id, ", not ", l.block.z);
  if (l.shared.value > d.arch.shared_per_block)
    refuse("launch.shared does not fit: ", d.id, " gives a block at most ", d.arch.shared_per_block,
           " bytes");
  if (l.registers > d.arch.max_registers)
    refuse("launch.registers does not fit: ", d.id, " gives a thread at most ", d.arch.max_registers);
  if (r.blocks_per_unit == 0)
    refuse("launch.registers does not fit a block of ", l.block.total(), " threads on ", d.id,
           "; use fewer of either");
  return r;
}

/// A kernel laid out on a GPU. It points into itself and the workspace, so it stays where it is made.
class gpu_placement {
 public:
  constexpr gpu_placement(const kernel_view& k, const gpu& d, const workspace& room)
      : k_(k),
        d_(d),
        occupancy_(fitting_occupancy(k.launch, d)),
        tiles_(tiling_of(k)),
        caches{{{d.timing.l2_capacity.value, d.timing.l2_edge.value, 1,
                 d.arch.l2_favours_reads ? d.l2.value : 0},
                {d.llc.value > 0 ? d.timing.l3_capacity.value : 0, d.timing.l3_edge.value}},
               {&tiles_, math::min(tiles_.working, d.units.value * occupancy_.resident), tiles_.tiles,
                1.0 * d.arch.sector},
               1.0 * d.arch.line},
        buffers(k, tiles_, caches.order.at_once, room) {
    const bool compiled = k.origin.from == describing::source::compiled;
    if (compiled && k.origin.arch != d.arch.known_as())
      refuse(k.name, " was compiled for '", k.origin.arch, "', and ", d.id, " is ", d.arch.name);
    for (buffer& b : buffers) {
      for (int i = 0; i < b.all.size && !compiled; ++i)
        merged_ = (b.all.streams[i]->depth > 0 && merge_adjacent(*b.all.streams[i], d.arch)) || merged_;
      b.cached = b.access->space == memory_space::global || b.access->space == memory_space::local;
      buffer_set::measure(b, caches.order);
    }
  }

  [[nodiscard]] constexpr prediction predicted() const {
    prediction p = totals_of(k_, tiles_);
    cache_walk walk(buffers, caches, k_.cache);
    const wave_tiling waves{tiles_, 1.0 * lanes_in_wave(k_.launch, d_.arch)};
    gpu_launch l{d_,
                 k_.launch,
                 tiles_,
                 occupancy_,
                 gpu_memory_walk(k_, buffers, walk, waves, d_, occupancy_.resident).walk(),
                 arithmetic_of(k_, waves, d_)};
    l.has_phases = !k_.phases.empty();
    l.fetch_cycles = fetch_cycles(k_, tiles_, d_.arch);
    l.path = path_of(k_, buffers, tiles_, d_, l.memory, l.arithmetic,
                     l.has_phases ? unit_cycles(l) * per_block(l) : 0);
    count_instructions(p, l);

    const compulsory_bytes bytes = walk.compulsory();
    p.arithmetic_floor.value = nominal_time(l);
    p.floor.value = floor_time(l, bytes);
    p.roofline.value = roofline_time(l, bytes, walk.footprint());
    time_launch(l, p);
    const double tight = math::max(tight_floor_time(l), tight_dram_time(d_, bytes, walk.footprint()));
    p.tight_floor.value = math::max(p.floor.value, math::min(p.duration.value, tight));

    p.l2 = l.memory.l2;
    p.l3 = l.memory.l3;
    p.dram = l.memory.dram;
    p.footprint.value = walk.footprint();
    p.on_gpu = true;
    p.occupancy = occupancy_;
    p.waves = rounds_of_blocks(l);
    p.sectors_per_request = l.memory.sectors_per_request;
    p.bank_conflicts = l.memory.bank_conflicts;
    p.lane_use = l.arithmetic.lane_use;
    p.assumptions.add(l.memory.assumed);
    p.assumptions.add(l.arithmetic.assumed);
    if (merged_) p.assumptions.add(describing::assumption::merged_loads);
    conclude(p, error_on(d_, busiest(p), k_.origin.from == describing::source::compiled));
    return p;
  }

 private:
  constexpr void count_instructions(prediction& p, gpu_launch& l) const {
    double triangular = 0;
    const auto add = [&](const term& one, double count) {
      const double per_item = count * executions(one, tiles_) / p.items;
      p.uops += per_item;
      if (one.invariant) p.invariant_uops += per_item;
      if (one.triangular) triangular += per_item;
      if (one.active > tiles_.threads) p.assumptions.add(describing::assumption::active_beyond_block);
    };
    for (const operation& o : k_.ops) add(o, o.kind == op::matrix ? o.count / matrix_tile_products : o.count);
    for (const memory_access& a : k_.accesses) {
      add(a, a.count());
      if (a.in_flight > 1 && k_.phases.empty()) p.assumptions.add(describing::assumption::untested_pipeline);
    }
    if (triangular > 0) l.imbalance = triangular / p.uops;
  }

  const kernel_view& k_;
  const gpu& d_;
  occupancy_report occupancy_;
  tiling tiles_;
  bool merged_ = false;

 public:
  const hierarchy caches;
  const buffer_set buffers;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
