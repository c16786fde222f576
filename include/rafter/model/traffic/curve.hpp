// A buffer's footprint against the length of the window in which it is taken.
//
// A cache that holds a window misses, from then on, the curve's slope there (Denning's working set). So each
// bend is a reuse, and the bend's time is how long the data must stay cached.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/traffic/shared_bytes.hpp>

namespace rafter::model {

inline constexpr double burst = 32;  ///< loads that a thread sends out together, at most

/// The order in which a cache sees a launch. Times count tiles.
struct schedule {
  const tiling* launch;
  double
      at_once;  ///< tiles that go through their loops together; on a CPU the share of a tile that one item is
  double end;   ///< the longest window of interest
  double granule;

  [[nodiscard]] constexpr window window_of(double time) const {
    const double items = time > at_once ? time : at_once;
    return {items < 1 ? items * launch->threads : launch->threads, (items < 1 ? 1 : items) / launch->tiles,
            time < at_once ? time / at_once : 1};
  }
};

struct knot {
  double time;
  double bytes;
};

constexpr double slope(const knot& from, const knot& to) {
  return (to.bytes - from.bytes) / (to.time - from.time);
}

/// A concave line through the origin and its knots.
struct curve {
  static constexpr int most_knots = 24;
  knot knots[most_knots];
  double slopes[most_knots + 1];  ///< bytes a tile on the way to each knot, and after the last
  int size;

  [[nodiscard]] constexpr double total() const { return knots[size - 1].bytes; }

  [[nodiscard]] constexpr double at(double time) const {
    for (int i = 0; i < size; ++i) {
      if (time < knots[i].time) return knots[i].bytes - (knots[i].time - time) * slopes[i];
    }
    return total();
  }

  /// Drops the knots that the new one would leave under the line.
  constexpr void add(const knot& next) {
    for (;; --size) {
      const double rise = size == 0 ? next.bytes / next.time : slope(knots[size - 1], next);
      if (size > 0 && (size == most_knots || slopes[size - 1] <= 1.001 * rise)) continue;
      knots[size] = next;
      slopes[size] = rise;
      slopes[++size] = 0;
      return;
    }
  }
};

/// Finds the bends of a curve from few samples.
class curve_finder {
 public:
  constexpr curve_finder(const stream_view& streams, const schedule& order, curve& out)
      : streams_(streams), order_(order), out_(out) {}

  /// `total` is the footprint at the schedule's end.
  constexpr void find(double total) {
    last_ = {order_.end, total};
    out_.size = 0;
    const stream& first = **streams_.streams;
    if (streams_.size == 1 && first.dense) return out_.add(last_);
    if (streams_.size == 1 && first.access->random == randomness::uniform && first.rank == 0)
      return saturate(first);

    double trips = 1;
    double passes = 1;
    for (int i = 0; i < streams_.size; ++i) {
      const stream& s = *streams_.streams[i];
      trips = math::max(trips, trips_of(s));
      if (s.depth > 0)
        passes = math::max(
            passes,
            s.visits * (one_after_another(*s.access, *first.access) || s.backwards ? limits::phases : 1));
    }
    // Reuse within a burst of loads is at no distance, but one pass does not run into the next.
    const double start =
        order_.at_once * math::clamp(burst / trips, 1 / trips, math::max(1 / trips, 1 / passes));
    if (start < last_.time) {
      knot from = sample(start);
      if (from.bytes / from.time > (1 + tolerance) * total / last_.time) {  // else nothing is used twice
        out_.add(from);
        while (last_.time > from.time) from = follow(from, order_.at_once / trips);
        return;
      }
    }
    out_.add(last_);
  }

 private:
  static constexpr double tolerance = 0.01;
  static constexpr int deepest = 3;

  [[nodiscard]] constexpr double trips_of(const stream& s) const {
    return (s.uses & streams_.uses) != 0 ? s.trips * (s.visits > 1 ? s.visits : 1) : 0;
  }

  /// Uniform draws fill their buffer as 1 - exp(-time / lap), which needs no search.
  constexpr void saturate(const stream& s) {
    constexpr knot shape[] = {{0.1, 0.09516}, {0.3, 0.2592}, {0.55, 0.4231}, {0.9, 0.5934},
                              {1.4, 0.7534},  {2.1, 0.8775}, {3.2, 0.9592},  {6, 0.9975}};
    const double size = math::ceil(s.width / order_.granule) * order_.granule;
    const double draws = separate_draws(s, executions(*s.access, *order_.launch) * s.count(), order_.granule);
    const double lap =
        order_.launch->tiles * size / (draws * math::ceil(s.bytes / order_.granule) * order_.granule);
    for (const knot& k : shape) {
      if (k.time * lap < last_.time && k.bytes * size < last_.bytes) out_.add({k.time * lap, k.bytes * size});
    }
    out_.add(last_);
  }

  constexpr knot sample(double time) {
    if (time >= last_.time) return last_;
    if (time < order_.at_once && life_.time == 0) life_ = sample(order_.at_once);
    const double bytes = distinct_bytes(streams_, order_.window_of(time), *order_.launch, order_.granule);
    return {time, math::min(bytes, time < order_.at_once ? life_.bytes : last_.bytes)};
  }

  /// Goes on to the next time at which a direction starts or ends. Up to there the same ones move, in
  /// `step`s.
  constexpr knot follow(const knot& from, double step) {
    double until = from.time < order_.at_once ? order_.at_once : last_.time;
    if (from.time >= order_.at_once) step = math::min(1.0, order_.at_once);
    for (int i = 0; i < streams_.size; ++i) {
      const stream& s = *streams_.streams[i];
      if ((s.uses & streams_.uses) == 0) continue;
      const double tick[] = {order_.at_once / trips_of(s), 1 / order_.launch->threads,
                             order_.launch->tiles / s.tiles};
      for (int j = 0; j < s.rank; ++j) {
        const direction& d = s.directions[j];
        const double starts = d.unit * tick[d.by];
        const double next = starts > 1.5 * from.time ? starts : starts * d.extent;
        if (next > 1.5 * from.time && next < until && (d.by == loop_trip || next > order_.at_once))
          until = next;
        if (starts <= from.time * (1 + 1e-9) && starts > step) step = starts;
      }
    }
    const knot to = sample(until);
    if (until - from.time > 2 * step) {
      const double leaving = slope(from, sample(from.time + nudge(from.time, step)));
      if (bends(from, leaving, to)) {
        // A row's end has no ragged edge, so the tangent is taken just before it.
        const knot late = sample(until - nudge(until / 2, step));
        const double arriving = slope(sample(late.time - nudge(until / 2, step)), late);
        refine(from, leaving, late, arriving, step, deepest);
      }
    }
    out_.add(to);
    return to;
  }

  /// A small whole number of steps.
  static constexpr double nudge(double time, double step) { return step * math::ceil(time / 32 / step); }

  [[nodiscard]] constexpr bool bends(const knot& from, double leaving, const knot& to) const {
    const double chord = slope(from, to);
    return leaving - chord > 2 * tolerance * math::max(chord, last_.bytes / last_.time);
  }

  /// A single bend lies where the tangents cross. If the curve runs below that point, each side has more.
  constexpr void refine(const knot& from, double leaving, const knot& to, double arriving, double step,
                        int depth) {
    if (depth == 0 || to.time - from.time < step || leaving <= arriving || !bends(from, leaving, to)) return;
    const double crossing = (slope(from, to) - arriving) / (leaving - arriving) * (to.time - from.time);
    const double time = from.time + (crossing < 32 * step ? math::round(crossing / step) * step : crossing);
    if (time <= from.time || time >= to.time) return;
    const knot middle = sample(time);
    if (depth == 1 || middle.bytes >= (1 - tolerance) * (from.bytes + leaving * (time - from.time)))
      return out_.add(middle);
    const double passing = slope(middle, sample(time + nudge(time, step)));
    refine(from, leaving, middle, passing, step, depth - 1);
    out_.add(middle);
    refine(middle, passing, to, arriving, step, depth - 1);
  }

  const stream_view& streams_;
  const schedule& order_;
  curve& out_;
  knot last_{};
  knot life_{};  ///< of the tiles that run at once, with all their loops
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
