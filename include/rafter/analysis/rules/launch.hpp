// Findings about the launch.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/rules/rule.hpp>
#include <rafter/analysis/tune.hpp>

namespace rafter::model::rules {

struct underfilled {
  static constexpr finding_text text{
      "underfilled"sv, "{0:.0f} threads in {1:.0f} blocks fill {2:.2g}% of the device"sv,
      "launch a larger grid, or batch the items of many such launches, which then share the time"sv,
      "sm__warps_active.avg.pct_of_peak_sustained_active (achieved occupancy)"sv, "MeanOccupancyPerCU"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    if (s.p.waves >= 0.5 || !s.can_be_relaunched()) return {};
    const launch& l = s.k.launch;
    const tiling t = tiling_of(s.k);
    const time_span after = t.passes > 1 ? s.launched(best_launch(s.k, s.d)) : share_of_batch(s);
    return {after, {t.blocks * l.block.total(), t.blocks, 100 * s.p.waves * s.p.occupancy.share}};
  }

  /// The same work as its share of a launch that fills the device, in which each copy has its own data.
  template <class S>
  static constexpr time_span share_of_batch(const S& s) {
    const auto copies = static_cast<std::int64_t>(1 / s.p.waves);
    auto batch = s.k;
    batch.launch.grid = 0;
    batch.items.z = math::round_up(s.k.items.z, s.k.launch.block.z) * copies;
    for (std::size_t i = 0; i < batch.accesses.size(); ++i) {
      memory_access& a = batch.accesses[i];
      const bool own_addresses = a.states_addresses() || a.block_stride.given > 0;
      if (a.space != memory_space::global || !own_addresses) continue;
      const double span = math::min(span_of_buffer(s.k, s.k.accesses[i]), limits::items);
      place_copies(a, s.k, {copies, math::round_up(static_cast<std::int64_t>(span), 1024)});
    }
    kernel_view empty =
        detail::with_terms<kernel_view>(s.k, list_view<memory_access>(), list_view<operation>());
    empty.items = 1;  // what it takes is launch_overhead's to save
    empty.phases.clear();
    const time_span share = rafter::predict(batch, s.d).time / static_cast<double>(copies);
    return math::max(math::max(share, s.p.floor), rafter::predict(empty, s.d).time);
  }

  /// Spells out where the blocks of `k` have `a`, and puts the copies of the launch after them.
  template <kernel_description Kernel>
  static constexpr void place_copies(memory_access& a, const Kernel& k, describing::mode copies) {
    const tiling t = tiling_of(k);
    stream s{};
    resolve(s, a, k.items, t, a.footprint.value, 1);
    a.block_stride = {};
    a.block_layout = {};
    const auto pad_to = [&a](double blocks) {
      const double missing = math::ceil(blocks / a.block_layout.size() - 1e-9);
      if (missing > 1 && a.block_layout.given + 1 < limits::layout_modes)
        a.block_layout.push_back({static_cast<std::int64_t>(missing), 0});
    };
    for (int i = 0; i < s.rank && a.block_layout.given + 2 < limits::layout_modes; ++i) {
      const direction& d = s.directions[i];
      if (d.by != tile_index) continue;
      pad_to(d.unit);
      a.block_layout.push_back(
          {static_cast<std::int64_t>(math::ceil(d.extent)),
           static_cast<std::int64_t>(math::clamp(d.stride, -limits::items, limits::items))});
    }
    pad_to(t.whole_tiles);
    copies.extent *= static_cast<std::int64_t>(math::ceil(t.whole_tiles / a.block_layout.size()));
    a.block_layout.push_back(copies);
  }
};

struct occupancy_cliff {
  static constexpr finding_text text{
      "occupancy_cliff"sv,
      "{0:.0f} blocks are resident; cutting {1:.0f} registers and {2:.0f} bytes of shared memory gains one"sv,
      "make that cut; __launch_bounds__ holds the compiler to it"sv,
      "launch__occupancy_limit_registers, launch__occupancy_limit_shared_mem"sv, "MeanOccupancyPerCU"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    if (s.p.occupancy.limited_by != limiter::registers && s.p.occupancy.limited_by != limiter::shared)
      return {};
    const occupancy_cliffs c = cliffs(s.k.launch, s.d.arch);
    launch cut = s.k.launch;
    cut.registers -= c.registers_to_gain;
    cut.shared = cut.shared - c.shared_to_gain;
    return {s.launched(cut),
            {1.0 * s.p.occupancy.blocks_per_unit, 1.0 * c.registers_to_gain, c.shared_to_gain.value}};
  }
};

struct small_blocks {
  static constexpr finding_text text{
      "small_blocks"sv, "blocks of {0:.0f} threads are too small; {1:.0f} would do better"sv,
      "use larger blocks"sv, "launch__occupancy_limit_blocks"sv, "MeanOccupancyPerCU"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    if (s.k.launch.block.total() > 128 || s.p.waves < 0.5 || !s.can_be_relaunched()) return {};
    launch larger = s.k.launch;
    larger.block.x *= 256 / static_cast<std::int64_t>(larger.block.total());
    if (larger.shared.value > 0 || !block_is_free(view(s.k)) ||
        occupancy(larger, s.d.arch).blocks_per_unit == 0)
      return {};
    return {s.launched(larger), {s.k.launch.block.total(), larger.block.total()}};
  }
};

struct empty_lanes {
  static constexpr finding_text text{
      .id = "empty_lanes"sv,
      .evidence = "a block of {0:.0f} threads takes {1:.0f} lanes, so {2:.0f}% of them stay empty"sv,
      .fix = "make the block a whole number of waves"sv,
      .nvidia_counters = "smsp__thread_inst_executed_per_inst_executed.ratio"sv,
      .amd_counters = "VALUUtilization"sv,
      .note = true};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    const double threads = s.k.launch.block.total();
    const double wave = lanes_in_wave(s.k.launch, s.d.arch);
    const double lanes = wave * math::ceil(threads / wave);
    if (threads > 0.8 * lanes || s.p.waves < 0.5) return {};
    return {s.p.time, {threads, lanes, 100 * (1 - threads / lanes)}};
  }
};

struct block_shape {
  static constexpr finding_text text{
      "block_shape"sv,
      "blocks of {0:.0f} by {1:.0f} leave lanes idle or scatter their addresses; {2:.0f} by {3:.0f} would do "
      "better"sv,
      "shape the block so that a warp lies along x and inside the items"sv,
      "smsp__thread_inst_executed_per_inst_executed.ratio, l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"sv,
      "VALUUtilization, MemUnitStalled"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    const extents& block = s.k.launch.block;
    const bool misshapen = 4 * block.x / 5 > s.k.items.x || (block.x < 8 && block.y * block.z > 1);
    if (!misshapen || s.k.items.y == 1 || !s.can_be_relaunched() || !block_is_free(view(s.k))) return {};
    launch shaped = s.k.launch;
    const std::int64_t x = math::min(math::min<std::int64_t>(s.k.items.x, 32), block.x * block.y * block.z);
    shaped.block = {x, block.x * block.y * block.z / x};
    return {s.launched(shaped),
            {static_cast<double>(block.x), static_cast<double>(block.y), static_cast<double>(x),
             static_cast<double>(shaped.block.y)}};
  }
};

struct idle_blocks {
  static constexpr finding_text text{"idle_blocks"sv,
                                     "the grid has {0:.0f} blocks, and {1:.0f} of them have items"sv,
                                     "size the grid from the items"sv, "launch__grid_size"sv, "SQ_WAVES"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    launch sized = s.k.launch;
    const tiling t = tiling_of(s.k);
    if (t.blocks <= t.whole_tiles || !s.can_be_relaunched()) return {};
    sized.grid = 0;
    return {s.launched(sized), {t.blocks, t.whole_tiles}};
  }
};

struct launch_overhead {
  static constexpr finding_text text{"launch_overhead"sv, "launching takes {0:.1f} us of {1:.1f} us"sv,
                                     "launch from a graph, or fuse neighbouring kernels"sv,
                                     "gaps between kernels in an Nsight Systems timeline"sv,
                                     "gaps between kernels in a rocprofv3 kernel trace"sv};
  template <class Kernel>
  static constexpr observation look(const subject<Kernel, gpu>& s) {
    const bool graph = s.k.launch.mode == launch_mode::graph;
    const time_span overhead = graph ? s.d.timing.graph_overhead : s.d.timing.stream_overhead;
    if (overhead < 0.25 * s.p.time) return {};
    launch from_graph = s.k.launch;
    from_graph.mode = launch_mode::graph;
    // From a graph, only fusing is left.
    return {graph ? math::max(s.p.floor, s.p.time - overhead) : s.launched(from_graph),
            {overhead.value * 1e6, s.p.time.value * 1e6}};
  }
};

}  // namespace rafter::model::rules
#include <rafter/base/restore_macros.inc>
