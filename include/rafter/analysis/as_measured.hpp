// A prediction under the conditions in which a point was measured.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <vector>

#include <rafter/device/datasheet.hpp>
#include <rafter/kernel/point.hpp>
#include <rafter/model/predict.hpp>

namespace rafter::detail {

/// The predicted time that a point's time stands against.
inline time_span as_measured(const prediction& predicted, const point& p) {
  return p.timing == timed_as::period ? predicted.time : predicted.duration;
}

/// The card as it was for one measurement, and no less well known for that. The pipes keep their shares,
/// since a point does not say whether power held them back.
inline gpu as_measured_at(const gpu& d, frequency clock) {
  gpu held = at_clock(d, clock);
  held.timing.fp32_share = d.timing.fp32_share;
  held.timing.matrix_share = d.timing.matrix_share;
  held.error = d.error;
  std::vector<origin> origins;
  for_each_figure(d.timing, [&](const char*, const auto& f) { origins.push_back(f.from); });
  for_each_figure(held.timing, [next = origins.begin()](const char*, auto& f) mutable { f.from = *next++; });
  return held;
}

inline cpu as_measured_at(const cpu& d, frequency clock) { return clock == d.clock ? d : at_clock(d, clock); }

/// At the point's own clock, and cold if a profiler flushed the caches.
template <device Device>
prediction predict_point(const point& p, const Device& d) {
  kernel_view k = view(p.kernel);
  if (p.timing == timed_as::replay) k.cache = cache_state::cold;
  return p.clock.value == 0 ? predict(k, d) : predict(k, as_measured_at(d, p.clock));
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
