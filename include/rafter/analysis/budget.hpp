// Limits on a prediction, and the verdict of holding it to them.
#pragma once

#include <rafter/model/prediction.hpp>

namespace rafter {

enum class metric {
  bound,
  time,
  floor,
  dram_bytes,
  requested_bytes,
  uops,
  cycles,
  intensity,
  roof_share,
  occupancy,
  resident_blocks,
  waves,
  sectors,
  bank_conflicts,
  lane_use
};
template <>
struct names<metric> {
  static constexpr const char* values[] = {
      "bound",   "time",           "floor",      "dram_bytes", "requested_bytes", "uops",
      "cycles",  "intensity",      "roof_share", "occupancy",  "resident_blocks", "waves",
      "sectors", "bank_conflicts", "lane_use"};
};

namespace detail {
inline constexpr auto gpu_metrics = set_of<metric::occupancy, metric::resident_blocks, metric::waves,
                                           metric::sectors, metric::bank_conflicts, metric::lane_use>;
}  // namespace detail

struct limit {
  metric on = metric::time;
  double value = 0;  ///< in seconds, bytes or a plain number; the least pressure for a bound
  bool at_most = true;
  resource wanted = resource::dram;  ///< of a bound
};

/// Holds if `r` binds, or comes within `tolerance` of the resource that does.
constexpr limit bound_by(resource r, double tolerance = 0.1) {
  if (!math::within(tolerance, 0, 1))
    refuse("a bound's tolerance must be a share from 0 to 1, not ", tolerance);
  return {metric::bound, 1 - tolerance, false, r};
}
constexpr limit time_at_most(time_span t) { return {metric::time, t.value}; }
constexpr limit floor_at_most(time_span t) { return {metric::floor, t.value}; }
constexpr limit dram_bytes_at_most(data_size bytes) { return {metric::dram_bytes, bytes.value}; }
/// The declared bytes of a launch, whatever caches absorb.
constexpr limit requested_bytes_at_most(data_size bytes) { return {metric::requested_bytes, bytes.value}; }
/// An item's.
constexpr limit uops_at_most(double uops) { return {metric::uops, uops}; }
/// An item's, on a CPU.
constexpr limit cycles_at_most(cycle_count cycles) { return {metric::cycles, cycles.value}; }
constexpr limit intensity_at_least(double flops_per_byte) {
  return {metric::intensity, flops_per_byte, false};
}
constexpr limit roof_share_at_least(double share) { return {metric::roof_share, share, false}; }
constexpr limit occupancy_at_least(double share) { return {metric::occupancy, share, false}; }
constexpr limit resident_blocks_at_least(int blocks) {
  return {metric::resident_blocks, static_cast<double>(blocks), false};
}
constexpr limit waves_at_least(double waves) { return {metric::waves, waves, false}; }
constexpr limit waves_at_most(double waves) { return {metric::waves, waves}; }
constexpr limit sectors_at_most(double per_request) { return {metric::sectors, per_request}; }
constexpr limit bank_conflicts_at_most(double ways) { return {metric::bank_conflicts, ways}; }
constexpr limit lane_use_at_least(double share) { return {metric::lane_use, share, false}; }

constexpr bool is_share(metric m) {
  return m == metric::bound || m == metric::roof_share || m == metric::occupancy || m == metric::lane_use;
}

struct verdict {
  bool holds = true;
  limit tested{};
  double predicted = 0;
  resource bound = resource::dram;

  constexpr explicit operator bool() const { return holds; }
};

namespace detail {
constexpr void refuse_contradictions(const prediction& p) {
  if (p.assumptions.has(describing::assumption::shared_beyond_launch))
    refuse(
        "no budget on occupancy can be held: the accesses reach beyond launch.shared, so state its size, "
        "and give a footprint to each random access of shared memory");
  for (const auto a : every<describing::assumption>()) {
    if (p.assumptions.has(a) && describing::contradictions.has(a))
      refuse("no budget on occupancy can be held: the description contradicts itself: ",
             describing::meaning_of(a));
  }
}
}  // namespace detail

/// The figure of `p` that `l` limits.
constexpr double value_of(const prediction& p, const limit& l) {
  if (p.assumptions.has(describing::assumption::incomplete_recording))
    refuse("no budget can be held: the recording is incomplete");
  if (detail::gpu_metrics.has(l.on) && !p.on_gpu) refuse("this budget needs a GPU: ", name_of(l.on));
  if (l.on == metric::occupancy || l.on == metric::resident_blocks || l.on == metric::waves)
    detail::refuse_contradictions(p);
  if (l.on == metric::waves && p.waves == 0) refuse("a budget on waves takes one launch, not a sequence");
  if (l.on == metric::cycles && p.on_gpu) refuse("a budget on cycles needs a CPU; use time_at_most on a GPU");
  switch (l.on) {
    case metric::bound: return p.pressure(l.wanted);
    case metric::time: return p.time.value;
    case metric::floor: return p.floor.value;
    case metric::dram_bytes: return p.dram.total().value;
    case metric::requested_bytes: return p.requested.total().value;
    case metric::uops: return p.uops;
    case metric::cycles: return p.cycles_per_item;
    case metric::intensity: return p.intensity();
    case metric::roof_share: return p.roof_share();
    case metric::occupancy: return p.occupancy.share;
    case metric::resident_blocks: return p.occupancy.blocks_per_unit;
    case metric::waves: return p.waves;
    case metric::sectors: return p.sectors_per_request;
    case metric::bank_conflicts: return p.bank_conflicts;
    case metric::lane_use: return p.lane_use;
  }
  refuse("unknown metric");
}

/// The verdict on the first limit that `p` breaks, or on the last if it keeps all.
template <exactly<limit>... More>
constexpr verdict hold(const prediction& p, const limit& l, const More&... more) {
  constexpr double rounding = 1e-9;
  if (!math::within(l.value, 0, math::huge)) refuse("a budget's limit must be 0 or more: ", name_of(l.on));
  if (is_share(l.on) && l.value > 1) refuse("a budget on a share takes 0 to 1, not percent: ", name_of(l.on));
  const double predicted = value_of(p, l);
  const bool holds =
      l.at_most ? predicted <= l.value * (1 + rounding) : predicted >= l.value * (1 - rounding);
  if constexpr (sizeof...(More) > 0) {
    if (holds) return hold(p, more...);
  }
  return {holds, l, predicted, p.bound};
}

}  // namespace rafter
