// How long a wave waits for global memory.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/l1.hpp>

namespace rafter::model {

/// Seconds, of a load that misses L1.
struct miss_latency {
  double time = 0;
  double from_dram = 0;  ///< the share that goes all the way
};

/// A wait is as long as its slowest load, and waves that ask for a line together all wait for it. So the
/// misses count against the bytes that are `waited_for` separately.
constexpr miss_latency miss_latency_of(const misses& read, double waited_for, const gpu_timing& t) {
  const double separate = math::max(1.0, math::min(waited_for, read.first));
  const double past_l2 = math::min(1.0, read.beyond[0] / separate);
  const double past_l3 = math::min(1.0, read.beyond[1] / separate);
  return {(1 - past_l2) * t.l2_latency.value + (past_l2 - past_l3) * t.l3_latency.value +
              past_l3 * t.dram_latency.value,
          past_l3};
}

/// The mean length of the waits that a kernel's phases state, which do not say what they are for.
class stated_waits {
 public:
  constexpr stated_waits(const kernel_view& k, const tiling& t, const gpu& d) : t_(t), d_(d) {
    for (const describing::phase& p : k.phases) waits_ += t.passes * p.trips * p.waits;
  }

  [[nodiscard]] constexpr bool any() const { return waits_ > 0; }

  /// A wave waits for L2 once for each sector that it misses, and on each trip on which its block misses any.
  constexpr void add(const buffer& b, const l1_misses& near_misses, double beyond_l1) {
    double touched = 0;
    for (int i = 0; i < b.all.size; ++i) touched += touched_trip_by_trip(b.all.streams[i]);
    const double missing_trips = math::min(1.0, near_misses.awaited / math::max(1.0, touched));
    for (int i = 0; i < b.all.size; ++i) {
      const stream& s = *b.all.streams[i];
      const memory_access& a = *s.access;
      if (s.uses != reading) continue;
      const double trips = a.trips() * t_.passes;
      const double requests = a.per == once_per::block ? trips : s.count() / a.lane_use * t_.passes;
      const double groups = math::min(waits_, requests);
      const double missing = math::max(requests * line_sectors * near_misses.of_asked, trips * missing_trips);
      const double far_waits = a.async || a.non_temporal ? groups : math::min(groups, missing);
      const double extra = far_waits * (beyond_l1 - d_.timing.l1_latency.value);
      if (a.async) copied_ += executions(a, t_) * s.count() * s.bytes / t_.working;
      slowest_ = math::max(slowest_, extra);
      extra_ += extra;
      groups_ += groups;
    }
  }

  /// Seconds. Streams that outnumber the waits share them, and the slowest then decides.
  [[nodiscard]] constexpr double mean_latency() const {
    if (groups_ == 0) return d_.timing.l2_latency.value;
    return d_.timing.l1_latency.value + math::max(slowest_ / waits_, extra_ / math::max(groups_, waits_));
  }

  /// What a wait for copies lasts beyond that, until their last byte.
  [[nodiscard]] constexpr double mean_copying() const {
    return groups_ == 0 ? 0 : copied_ / waits_ / load_port_bytes / d_.clock.value;
  }

 private:
  static constexpr double line_sectors = 4;
  static constexpr double load_port_bytes = 64;  ///< reach a unit each cycle

  [[nodiscard]] constexpr double touched_trip_by_trip(stream* const& s) const {
    if (s->uses != reading) return 0;
    const double trips = s->access->trips();
    const window one_trip{t_.threads, 1 / t_.tiles, 1 / math::max(1.0, trips)};
    return trips * t_.tiles * distinct_bytes({&s, 1, reading, 0}, one_trip, t_, d_.arch.sector);
  }

  const tiling& t_;
  const gpu& d_;
  double waits_ = 0;
  double groups_ = 0;   ///< of loads that a stream's wave waits for together, over all streams
  double extra_ = 0;    ///< seconds beyond L1's latency, likewise
  double slowest_ = 0;  ///< the same of one stream
  double copied_ = 0;   ///< bytes, by one block
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
