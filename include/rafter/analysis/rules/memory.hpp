// Findings about accesses and caches.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/rules/rule.hpp>

namespace rafter::model::rules {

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
  static constexpr finding_text text{"uncoalesced"sv,
                                     "neighbouring items are {0:.0f} bytes apart and use 1/{1:.3g} of each "
                                     "line: {2:.3g} sectors per request, not {3:.3g}"sv,
                                     "make x the unit-stride axis, or stage the data through a tile"sv,
                                     "l1tex__t_sectors_pipe_lsu_mem_global_op_{ld,st}.sum over "
                                     "l1tex__t_requests_pipe_lsu_mem_global_op_{ld,st}.sum"sv,
                                     "MemUnitStalled, L2CacheHit"sv};

  /// Bytes between the accesses of neighbouring items.
  static constexpr std::int64_t spacing(const memory_access& a) {
    if (a.per_trip > 0) return a.bytes;  // a tile does not say
    const std::int64_t stride =
        a.thread_layout.given > 0 ? a.thread_layout.modes[0].stride : a.stride.bytes[0];
    return stride < 0 ? -stride : stride;
  }

  /// Takes the buffer's `span` as records that lie the spacing apart, and lays it out field by field.
  static constexpr void transpose(memory_access& a, double span) {
    constexpr std::int64_t aligned = 128;
    const std::int64_t record = spacing(a);
    const std::int64_t records =
        math::round_up(static_cast<std::int64_t>(math::ceil(span / static_cast<double>(record))), aligned);
    const auto move = [&](std::int64_t& distance) {
      distance = distance / record * a.bytes + distance % record * records;
    };
    for (int i = 0; i < a.stride.given; ++i) move(a.stride.bytes[i]);
    for (int i = 0; i < a.block_stride.given; ++i) move(a.block_stride.bytes[i]);
    for (int i = 0; i < a.step.given; ++i) move(a.step.bytes[i]);
    for (int i = 0; i < a.thread_layout.given; ++i) move(a.thread_layout.modes[i].stride);
    for (int i = 0; i < a.block_layout.given; ++i) move(a.block_layout.modes[i].stride);
    move(a.offset);
  }

  /// Bytes of each record that the accesses like `a` use between them.
  template <kernel_description Kernel>
  static constexpr double used_bytes(const Kernel& k, const memory_access& a) {
    const auto record = static_cast<double>(spacing(a));
    double used = 0;
    for (const memory_access& b : k.accesses) {
      const bool beside = a.kind == b.kind && a.stride == b.stride && detail::same_buffer(a, b) &&
                          math::abs(static_cast<double>(b.offset) - static_cast<double>(a.offset)) < record;
      const double trips = b.step.given > 0 && b.step.bytes[0] == b.bytes ? b.counts[0] : 1;
      used += beside ? static_cast<double>(b.bytes) * trips : 0;
    }
    return math::max(used, static_cast<double>(a.bytes));
  }

  template <class S>
  static constexpr observation look(const S& s) {
    const memory_access* worst = nullptr;
    double apart = 0;
    std::size_t index = 0;
    const memory_access* spanned = nullptr;
    double span = 0;
    const time_span after = s.with([&](memory_access& a) {
      const memory_access& before = s.k.accesses[index++];
      if (a.space != memory_space::global || a.random != randomness::none) return;
      if (a.per_trip > 0 && a.sectors <= 1.5 * static_cast<double>(a.bytes)) return;
      const auto bytes = static_cast<double>(a.bytes);
      const double stride = a.sectors > 1.5 * bytes ? a.sectors : static_cast<double>(spacing(a));
      if (stride <= 1.5 * bytes) return;
      if (worst == nullptr || stride / bytes > apart / static_cast<double>(worst->bytes)) {
        apart = stride;
        worst = &before;
      }
      if (spanned == nullptr || !detail::same_buffer(*spanned, a))
        span = span_of_buffer(s.k, *(spanned = &before));
      if (static_cast<double>(spacing(a)) > 1.5 * bytes && span < limits::items) transpose(a, span);
      a.sectors = a.lines = 0;
    });
    if (worst == nullptr) return {};
    return {
        after,
        {apart, math::max(1.0, math::min(apart, line_of(s.d)) / used_bytes(s.k, *worst)),
         s.p.on_gpu ? s.p.sectors_per_request : math::min(apart, 32.0), static_cast<double>(worst->bytes)}};
  }
};

struct dependent_loads {
  static constexpr finding_text text{
      "dependent_loads"sv, "each item waits for {0:.0f} groups of loads in turn"sv,
      "issue independent loads together, prefetch, or keep the chain in shared memory"sv,
      "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"sv,
      "SQ_WAIT_ANY over SQ_WAVE_CYCLES"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    double groups = 0;
    double links = 0;
    const time_span after = s.with([&](memory_access& a) {
      if (a.reads()) groups = math::max(groups, a.batch > 0 ? math::ceil(a.count() / a.batch) : 1);
      links += a.after.empty() ? 0 : 1;
      a.batch = a.in_flight = 0;
      a.after = {};
    });
    return {after, {groups + links}};
  }
};

struct bank_conflicts {
  static constexpr finding_text text{"bank_conflicts"sv, "a shared access has {0:.3g}-way bank conflicts"sv,
                                     "pad each row by one element, or swizzle the columns"sv,
                                     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"sv,
                                     "LDSBankConflict"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.bank_conflicts <= 1) return {};
    return {s.with([](memory_access& a) {
              const bool has_layout = a.space == memory_space::shared && a.random == randomness::none;
              if (has_layout && (a.per_trip == 0 || a.conflicts > 1)) a.conflicts = 1;
            }),
            {s.p.bank_conflicts}};
  }
};

struct rereads {
  static constexpr finding_text text{
      "rereads"sv, "DRAM supplies {0:.0f} MB, {1:.1f} times the footprint"sv,
      "keep what is used again in registers, shared memory or a cache-sized tile"sv,
      "dram__bytes_read.sum, lts__t_sector_hit_rate.pct"sv, "FETCH_SIZE, L2CacheHit"sv};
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

struct contended_atomics {
  static constexpr finding_text text{
      "contended_atomics"sv, "updates of the busiest addresses take {0:.0f}% of the time"sv,
      "combine within each block, and update once per block"sv,
      "lts__t_sectors_op_red.sum, lts__t_sectors_op_atom.sum"sv, "TCC_ATOMIC_sum"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    if (!s.p.on_gpu || s.p.bound != resource::atomics) return {};
    return {s.with([](memory_access& a) { a.per = a.kind == access_kind::atomic ? once_per::block : a.per; }),
            {100 * (s.p.busy[resource::atomics] / s.p.time)}};
  }
};

struct cache_resident {
  static constexpr finding_text text{
      .id = "cache_resident"sv,
      .evidence =
          "its {0:.2f} MB stay cached between runs, at least in part; from cold it takes {1:.3g} times as long"sv,
      .fix = "if other work runs in between, describe it as cold (with --cold, for GPU code)"sv,
      .nvidia_counters = "lts__t_sector_hit_rate.pct, with --cache-control none"sv,
      .amd_counters = "L2CacheHit"sv,
      .after_is = "cold:"sv,
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.dram.total() > 0.9 * s.p.footprint) return {};
    kernel_view flushed = view(s.k);
    flushed.cache = cache_state::cold;
    const time_span cold = rafter::predict(flushed, s.d).time;
    if (cold < 1.1 * s.p.time) return {};
    return {cold, {s.p.footprint.value / 1e6, cold / s.p.time}};
  }
};

struct near_cache_edge {
  static constexpr finding_text text{
      .id = "near_cache_edge"sv,
      .evidence =
          "a quarter more or less cache changes the time {0:.2g}-fold, so this estimate is less sure"sv,
      .fix = "shrink the working set to stay clear of the edge, or measure"sv,
      .nvidia_counters = "lts__t_sector_hit_rate.pct"sv,
      .amd_counters = "L2CacheHit"sv,
      .after_is = "at best"sv,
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
      .id = "overlapping_writes"sv,
      .evidence = "neighbouring threads write {0:.0f} bytes only {1:.0f} apart, over each other"sv,
      .fix = "check the stride: JSON counts it in bytes, and C++ in elements"sv,
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    for (const memory_access& a : s.k.accesses) {
      const auto bytes = static_cast<double>(a.bytes);
      const double apart = math::abs(static_cast<double>(a.stride.bytes[0]));
      if (s.p.on_gpu && a.kind == access_kind::write && apart > 0 && apart < bytes * a.lane_use)
        return {s.p.time, {bytes, apart}};
    }
    return {};
  }
};

}  // namespace rafter::model::rules
#include <rafter/base/restore_macros.inc>
