// What to fix, and what it would gain. A finding is a rule here and a line in `all_rules`.
//
// A rule changes the description as its fix would and predicts that, so a cause that costs no time is silent.
#pragma once

#include <rafter/analysis/tune.hpp>
#include <rafter/model/sequence.hpp>

namespace rafter {

struct finding_text {
  std::string_view id;
  std::string_view evidence;  ///< a format string over the finding's numbers
  std::string_view fix;
  std::string_view nvidia_counters{};
  std::string_view amd_counters{};
  std::string_view after_is{};  ///< how a note names its `after`; empty if that says nothing
  bool note = false;            ///< worth knowing, but nothing to fix: `after` is the time to compare with
};

struct finding : finding_text {
  double numbers[4]{};
  time_span after{};
  time_span gain{};
};

namespace model::rules {

inline constexpr double least_gain = 0.03;

/// The kernel that the rules examine.
template <owning_kernel Kernel, device Device>
struct subject {
  const Kernel& k;
  const Device& d;
  prediction p;

  /// The time once `change` has been applied to each access and operation that it takes.
  template <class Change>
  [[nodiscard]] constexpr time_span with(Change change) const {
    Kernel fixed = k;
    if constexpr (std::is_invocable_v<Change, memory_access&>) {
      for (memory_access& a : fixed.accesses) change(a);
    }
    if constexpr (std::is_invocable_v<Change, operation&>) {
      for (operation& o : fixed.ops) change(o);
    }
    return rafter::predict(fixed, d).time;
  }

  [[nodiscard]] constexpr time_span launched(const launch& l, extents items, cache_state state) const {
    return rafter::predict(kernel_view{k.name, items, l, state, k.accesses, k.ops}, d).time;
  }
  [[nodiscard]] constexpr time_span launched(const launch& l) const { return launched(l, k.items, k.cache); }
};

/// `after` stays zero where a rule does not apply.
struct observation {
  time_span after{};
  double numbers[4]{};
};

constexpr gpu with_caches_scaled(gpu d, double scale) {
  d.timing.l2_capacity.value *= scale;
  d.timing.l3_capacity.value *= scale;
  return d;
}
constexpr cpu with_caches_scaled(cpu d, double scale) {
  for (cpu_level& level : d.levels.values) level.capacity.value *= scale;
  return d;
}
constexpr double line_of(const gpu& d) { return d.arch.line; }
constexpr double line_of(const cpu& d) { return d.line.value; }

struct uncoalesced {
  static constexpr finding_text text{"uncoalesced",
                                     "neighbouring items are {0:.0f} bytes apart and use 1/{1:.3g} of each "
                                     "line: {2:.3g} sectors a request, not {3:.3g}",
                                     "make x the unit-stride axis, or stage the data through a tile",
                                     "l1tex__t_sectors_pipe_lsu_mem_global_op_{ld,st}.sum over "
                                     "l1tex__t_requests_pipe_lsu_mem_global_op_{ld,st}.sum",
                                     "MemUnitStalled, L2CacheHit"};

  /// Lays the buffer out with x innermost; the axis that was innermost takes the place of x.
  static constexpr void transpose(memory_access& a, std::int64_t extent, std::int64_t block) {
    const std::int64_t apart = a.stride.bytes[0];
    const std::int64_t scale = a.block_stride.given > 0 ? block : extent;
    const auto move_out = [&](std::int64_t& distance) {
      const double moved = static_cast<double>(distance) * static_cast<double>(scale);
      if (math::abs(static_cast<double>(distance)) < math::abs(static_cast<double>(apart)) &&
          math::abs(moved) < limits::items)
        distance *= scale;
    };
    for (int axis = 1; axis < a.stride.given; ++axis) move_out(a.stride.bytes[axis]);
    for (int loop = 0; loop < a.step.given; ++loop) move_out(a.step.bytes[loop]);
    move_out(a.offset);
    a.stride.bytes[0] = a.bytes;
  }

  /// Bytes of each record that the accesses like `a` use between them.
  static constexpr double used_bytes(const kernel_view& k, const memory_access& a) {
    double used = 0;
    for (const memory_access& b : k.accesses) {
      const bool beside = same_buffer(a, b) && a.kind == b.kind && a.stride == b.stride &&
                          math::abs(static_cast<double>(b.offset) - static_cast<double>(a.offset)) <
                              math::abs(static_cast<double>(a.stride.bytes[0]));
      used += beside ? static_cast<double>(b.bytes) : 0;
    }
    return math::max(used, static_cast<double>(a.bytes));
  }

  template <class S>
  static constexpr observation look(const S& s) {
    double apart = 0;
    double width = 1;
    double used = 1;
    const time_span after = s.with([&](memory_access& a) {
      if (a.space != memory_space::global || a.random != randomness::none) return;
      const auto bytes = static_cast<double>(a.bytes);
      const double stride =
          a.sectors > 1.5 * bytes ? a.sectors : math::abs(static_cast<double>(a.stride.bytes[0]));
      if (stride <= 1.5 * bytes) return;
      if (stride / bytes > apart / width) {
        apart = stride;
        width = bytes;
        used = used_bytes(view(s.k), a);
      }
      if (a.sectors == 0) transpose(a, s.k.items.x, s.k.launch.block.x);
      a.sectors = 0;
    });
    if (apart == 0) return {};
    return {after,
            {apart, math::max(1.0, math::min(apart, line_of(s.d)) / used),
             s.p.on_gpu ? s.p.sectors_per_request : math::min(apart, 32.0), width}};
  }
};

struct divergent {
  static constexpr finding_text text{
      "divergent", "{0:.3g}% of the lanes that issue do work",
      "bucket the items by their trip count or branch",
      "smsp__thread_inst_executed_per_inst_executed.ratio, "
      "smsp__sass_average_branch_targets_threads_uniform.pct (branch efficiency)",
      "VALUUtilization"};
  template <class S>
  static constexpr observation look(const S& s) {
    return {s.with([](term& t) { t.lane_use = 1; }), {100 * s.p.lane_use}};
  }
};

struct underfilled {
  static constexpr finding_text text{
      "underfilled", "{0:.0f} threads in {1:.0f} blocks fill {2:.2g}% of the device",
      "launch a larger grid, or batch the items of many such launches, which then share the time",
      "sm__warps_active.avg.pct_of_peak_sustained_active (achieved occupancy)", "MeanOccupancyPerCU"};
  template <class S>
  static constexpr observation look(const S& s) {
    if constexpr (std::is_same_v<decltype(s.d), const gpu&>) {
      if (s.p.waves >= 0.5) return {};
      const launch& l = s.k.launch;
      const tiling t = tile_items(s.k.items, l.block, l.grid.total());
      observation seen{{}, {t.blocks * l.block.total(), t.blocks, 100 * s.p.waves * s.p.occupancy.share}};
      if (t.passes > 1) {
        seen.after = s.launched(best_launch(s.k, s.d));
      } else {  // the same work as its share of a launch that fills the device
        launch batched = l;
        batched.grid = 0;
        const double copies = math::floor(1 / s.p.waves);
        const extents all{s.k.items.x, s.k.items.y, s.k.items.z * static_cast<std::int64_t>(copies)};
        const time_span empty =
            rafter::predict(kernel_view{s.k.name, 1, l}, s.d).time;  // launch_overhead's to save
        seen.after = math::max(empty, s.launched(batched, all, s.k.cache) / copies);
      }
      return seen;
    }
    return {};
  }
};

struct dependent_loads {
  static constexpr finding_text text{
      "dependent_loads", "each item waits for {0:.0f} groups of loads in turn",
      "issue independent loads together, prefetch, or keep the chain in shared memory",
      "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio",
      "SQ_WAIT_ANY over SQ_WAVE_CYCLES"};
  template <class S>
  static constexpr observation look(const S& s) {
    double groups = 0;
    double links = 0;
    const time_span after = s.with([&](memory_access& a) {
      if (a.reads()) groups = math::max(groups, a.batch > 0 ? math::ceil(a.count() / a.batch) : 1);
      links += a.after.empty() ? 0 : 1;
      a.batch = 0;
      a.after = {};
    });
    return {after, {groups + links}};
  }
};

struct bank_conflicts {
  static constexpr finding_text text{"bank_conflicts", "a shared access has {0:.3g}-way bank conflicts",
                                     "pad each row by one element, or swizzle the columns",
                                     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "LDSBankConflict"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.bank_conflicts <= 1) return {};
    return {s.with([](memory_access& a) { a.conflicts = a.space == memory_space::shared ? 1 : a.conflicts; }),
            {s.p.bank_conflicts}};
  }
};

struct occupancy_cliff {
  static constexpr finding_text text{
      "occupancy_cliff",
      "{0:.0f} blocks are resident; cutting {1:.0f} registers and {2:.0f} bytes of shared memory gains one",
      "make that cut; __launch_bounds__ holds the compiler to it",
      "launch__occupancy_limit_registers, launch__occupancy_limit_shared_mem", "MeanOccupancyPerCU"};
  template <class S>
  static constexpr observation look(const S& s) {
    if constexpr (std::is_same_v<decltype(s.d), const gpu&>) {
      if (s.p.occupancy.limited_by != limiter::registers && s.p.occupancy.limited_by != limiter::shared)
        return {};
      const occupancy_cliffs c = cliffs(s.k.launch, s.d.arch);
      launch cut = s.k.launch;
      cut.registers -= c.registers_to_gain;
      cut.shared = cut.shared - c.shared_to_gain;
      return {s.launched(cut),
              {1.0 * s.p.occupancy.blocks_per_unit, 1.0 * c.registers_to_gain, c.shared_to_gain.value}};
    }
    return {};
  }
};

struct small_blocks {
  static constexpr finding_text text{
      "small_blocks", "blocks of {0:.0f} threads are too small; {1:.0f} would do better", "use larger blocks",
      "launch__occupancy_limit_blocks", "MeanOccupancyPerCU"};
  template <class S>
  static constexpr observation look(const S& s) {
    if constexpr (std::is_same_v<decltype(s.d), const gpu&>) {
      if (s.k.launch.block.total() > 128 || s.p.waves < 0.5) return {};
      launch larger = s.k.launch;
      larger.block.x *= 256 / static_cast<std::int64_t>(larger.block.total());
      if (larger.shared.value > 0 || !block_is_free(view(s.k)) ||
          occupancy(larger, s.d.arch).blocks_per_unit == 0)
        return {};
      return {s.launched(larger), {s.k.launch.block.total(), larger.block.total()}};
    }
    return {};
  }
};

struct block_shape {
  static constexpr finding_text text{
      "block_shape",
      "blocks of {0:.0f} by {1:.0f} leave lanes idle or scatter their addresses; {2:.0f} by {3:.0f} would do "
      "better",
      "shape the block so that a wave lies along x and inside the items",
      "smsp__thread_inst_executed_per_inst_executed.ratio, l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
      "VALUUtilization, MemUnitStalled"};
  template <class S>
  static constexpr observation look(const S& s) {
    if constexpr (std::is_same_v<decltype(s.d), const gpu&>) {
      const extents& block = s.k.launch.block;
      const bool misshapen = 4 * block.x / 5 > s.k.items.x || (block.x < 8 && block.y * block.z > 1);
      if (!misshapen || s.k.items.y == 1 || !block_is_free(view(s.k))) return {};
      launch shaped = s.k.launch;
      const std::int64_t x = math::min(math::min<std::int64_t>(s.k.items.x, 32), block.x * block.y * block.z);
      shaped.block = {x, block.x * block.y * block.z / x};
      return {s.launched(shaped),
              {static_cast<double>(block.x), static_cast<double>(block.y), static_cast<double>(x),
               static_cast<double>(shaped.block.y)}};
    }
    return {};
  }
};

struct idle_blocks {
  static constexpr finding_text text{"idle_blocks",
                                     "the grid has {0:.0f} blocks, and {1:.0f} of them have items",
                                     "size the grid from the items", "launch__grid_size", "SQ_WAVES"};
  template <class S>
  static constexpr observation look(const S& s) {
    launch sized = s.k.launch;
    const tiling t = tile_items(s.k.items, sized.block, sized.grid.total());
    if (!s.p.on_gpu || t.blocks <= t.whole_tiles) return {};
    sized.grid = 0;
    return {s.launched(sized), {t.blocks, t.whole_tiles}};
  }
};

struct launch_overhead {
  static constexpr finding_text text{"launch_overhead", "launching takes {0:.1f} us of {1:.1f} us",
                                     "launch from a graph, or fuse neighbouring kernels",
                                     "gaps between kernels in an Nsight Systems timeline",
                                     "gaps between kernels in a rocprofv3 kernel trace"};
  template <class S>
  static constexpr observation look(const S& s) {
    if constexpr (std::is_same_v<decltype(s.d), const gpu&>) {
      const bool graph = s.k.launch.mode == launch_mode::graph;
      const time_span overhead = graph ? s.d.timing.graph_overhead : s.d.timing.stream_overhead;
      if (overhead < 0.25 * s.p.time) return {};
      return {math::max(s.p.floor, s.p.time - overhead), {overhead.value * 1e6, s.p.time.value * 1e6}};
    }
    return {};
  }
};

struct invariant_work {
  static constexpr finding_text text{
      "invariant_work", "{0:.5g} of {1:.5g} uops ({2:.0f}%) only re-establish what the loop does not change",
      "hoist them out of the loop", "smsp__inst_executed.sum", "SQ_INSTS_VALU"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.invariant_uops <= 0) return {};
    const time_span after = s.with([]<class Term>(Term& t) {
      if (!t.invariant) return;
      t.chain = 0;
      if constexpr (std::is_same_v<Term, operation>) {
        t.count = 0;
      } else {
        t.counts[0] = 0;
      }
    });
    return {after, {s.p.invariant_uops, s.p.uops, 100 * s.p.invariant_uops / s.p.uops}};
  }
};

struct rereads {
  static constexpr finding_text text{
      "rereads", "DRAM supplies {0:.0f} MB, {1:.1f} times the footprint",
      "keep what is used again in registers, shared memory or a cache-sized tile",
      "dram__bytes_read.sum, lts__t_sector_hit_rate.pct", "FETCH_SIZE, L2CacheHit"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.dram.read.value == 0) return {};
    kernel_view cold = view(s.k);
    cold.cache = cache_state::cold;
    const prediction once = rafter::predict(cold, with_caches_scaled(s.d, 1e9));
    if (s.p.dram.read < 1.2 * once.dram.read) return {};
    return {once.time, {s.p.dram.read.value / 1e6, s.p.dram.read / once.dram.read}};
  }
};

struct long_chain {
  static constexpr finding_text text{
      "long_chain", "dependent arithmetic keeps the pipes waiting for {0:.0f}% of the time",
      "split the chain over independent accumulators",
      "smsp__average_warps_issue_stalled_wait_per_issue_active.ratio", "VALUBusy"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.bound != resource::chain) return {};
    const time_span after = s.with([](operation& o) { o.chain = 0; });
    return {after, {100 * (1 - after / s.p.time)}};
  }
};

struct mispredictions {
  static constexpr finding_text text{"mispredictions", "mispredicted branches take {0:.0f}% of the time",
                                     "select instead of branching, or sort the data"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.on_gpu) return {};
    return {s.with([](operation& o) { o.mispredict = 0; }),
            {100 * (s.p.busy[resource::mispredict] / s.p.time)}};
  }
};

struct contended_atomics {
  static constexpr finding_text text{
      "contended_atomics", "updates of the busiest address take {0:.0f}% of the time",
      "combine within each block, and update once a block",
      "lts__t_sectors_op_red.sum, lts__t_sectors_op_atom.sum", "TCC_ATOMIC_sum"};
  template <class S>
  static constexpr observation look(const S& s) {
    if (!s.p.on_gpu || s.p.bound != resource::atomics) return {};
    return {s.with([](memory_access& a) { a.per = a.kind == access_kind::atomic ? once_per::block : a.per; }),
            {100 * (s.p.busy[resource::atomics] / s.p.time)}};
  }
};

struct above_floor {
  static constexpr finding_text text{
      .id = "above_floor",
      .evidence = "it takes {0:.3g} times as long as its busiest kind of instruction alone",
      .fix = "it is finished when that instruction binds: trim the work around it",
      .nvidia_counters = "sm__inst_executed_pipe_*.sum",
      .amd_counters = "VALUBusy",
      .after_is = "at best",
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    const bool computes = is_pipe(s.p.bound) || s.p.bound == resource::dispatch;
    // A GPU's pipe holds one kind of instruction, so when it binds there is nothing around it to trim.
    const time_span best = s.p.on_gpu && is_pipe(s.p.bound) ? s.p.busy[s.p.bound] : s.p.floor;
    if (!computes || s.p.arithmetic_floor.value == 0 || s.p.time < 1.1 * best) return {};
    return {math::max(best, s.p.floor),
            {s.p.time / (s.p.on_gpu && is_pipe(s.p.bound) ? best : s.p.arithmetic_floor)}};
  }
};

struct cache_resident {
  static constexpr finding_text text{
      .id = "cache_resident",
      .evidence = "its {0:.2f} MB stay cached between runs; from cold it takes {1:.3g} times as long",
      .fix = "if other work runs in between, describe it as cold",
      .nvidia_counters = "lts__t_sector_hit_rate.pct, with --cache-control none",
      .amd_counters = "L2CacheHit",
      .after_is = "cold:",
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    const time_span cold = s.launched(s.k.launch, s.k.items, cache_state::cold);
    if (cold < 1.1 * s.p.time || s.p.dram.total() > 0.5 * s.p.footprint) return {};
    return {cold, {s.p.footprint.value / 1e6, cold / s.p.time}};
  }
};

struct near_cache_edge {
  static constexpr finding_text text{
      .id = "near_cache_edge",
      .evidence = "a quarter more or less cache changes the time {0:.2g}-fold, so this estimate is less sure",
      .fix = "shrink the working set to stay clear of the edge, or measure",
      .nvidia_counters = "lts__t_sector_hit_rate.pct",
      .amd_counters = "L2CacheHit",
      .after_is = "at best",
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    const time_span roomy = rafter::predict(s.k, with_caches_scaled(s.d, 1.25)).time;
    const time_span tight = rafter::predict(s.k, with_caches_scaled(s.d, 0.75)).time;
    return {tight > 1.25 * roomy ? roomy : time_span(), {tight / roomy}};
  }
};

struct overlapping_writes {
  static constexpr finding_text text{
      .id = "overlapping_writes",
      .evidence = "neighbouring threads write {0:.0f} bytes only {1:.0f} apart, over each other",
      .fix = "check the stride: JSON counts it in bytes, and C++ in elements",
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    for (const memory_access& a : s.k.accesses) {
      const auto bytes = static_cast<double>(a.bytes);
      const double apart = math::abs(static_cast<double>(a.stride.bytes[0]));
      if (s.p.on_gpu && a.kind == access_kind::write && a.stride.given > 0 && apart > 0 && apart < bytes)
        return {s.p.time, {bytes, apart}};
    }
    return {};
  }
};

template <class... Rules>
struct rule_list {};
using all_rules = rule_list<uncoalesced, divergent, underfilled, dependent_loads, bank_conflicts,
                            occupancy_cliff, small_blocks, block_shape, idle_blocks, launch_overhead,
                            invariant_work, rereads, long_chain, mispredictions, contended_atomics,
                            above_floor, cache_resident, near_cache_edge, overlapping_writes>;

/// Said only when no rule has a fix.
inline constexpr finding_text at_roof{
    .id = "at_roof",
    .evidence = "it reaches {0:.0f}% of the roofline at {1:.3g} FLOP/B",
    .fix = "no fault found: beyond tuning, only less work helps, such as fusion with a neighbour",
    .nvidia_counters =
        "dram__throughput.avg.pct_of_peak_sustained_elapsed, "
        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    .amd_counters = "FETCH_SIZE, WRITE_SIZE, VALUBusy",
    .note = true};
inline constexpr double least_roof_share = 0.6;  ///< tuned kernels reach 60 to 95% of a datasheet's figure

}  // namespace model::rules

using finding_list = small_list<finding, 24>;

constexpr const finding* find(const finding_list& findings, std::string_view id) {
  for (const finding& f : findings) {
    if (f.id == id) return &f;
  }
  return nullptr;
}

/// The fixes, largest gain first, then the notes.
template <owning_kernel Kernel, device Device>
constexpr finding_list findings(const Kernel& k, const Device& d) {
  using namespace model::rules;
  const subject<Kernel, Device> s{k, d, predict(k, d)};
  finding_list found;
  const auto enter = [&](const finding_text& text, const observation& seen) {
    const time_span gain = text.note ? time_span() : s.p.time - seen.after;
    if (seen.after.value == 0 || (!text.note && gain < least_gain * s.p.time)) return;
    found.push_back(
        {text, {seen.numbers[0], seen.numbers[1], seen.numbers[2], seen.numbers[3]}, seen.after, gain});
  };
  [&]<class... Rules>(rule_list<Rules...>) { (enter(Rules::text, Rules::look(s)), ...); }(all_rules{});

  const bool nothing_to_fix = found.empty() || (found[0].note && found[0].id != above_floor::text.id);
  if (nothing_to_fix && s.p.roof_share() >= least_roof_share) {
    enter(at_roof, {s.p.time, {100 * s.p.roof_share(), s.p.intensity()}});
  }
  detail::sort(found.begin(), found.end(),
               [](const finding& a, const finding& b) { return a.gain > b.gain || (a.id == at_roof.id); });
  return found;
}

/// What the host costs a sequence. Its kernels have findings of their own.
template <class Steps, device Device>
constexpr finding_list findings(const basic_sequence<Steps>& s, const Device& d) {
  const sequence_prediction p = predict(s, d);
  const time_span after = predict(as_graph(s), d).time;
  finding_list found;
  if (p.time - after >= model::rules::least_gain * p.time) {
    found.push_back({model::rules::launch_overhead::text,
                     {(p.time - p.duration).value * 1e6, p.time.value * 1e6},
                     after,
                     p.time - after});
  }
  return found;
}

}  // namespace rafter
