// The addresses that one stream touches in a window of its launch, in closed form.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/traffic/stream.hpp>

namespace rafter::model {

/// A stretch of a launch. It lies at no special place, so that streams meet in it only as they usually do.
struct window {
  double threads;  ///< of each tile
  double tiles;    ///< as a share of the launch's
  double loops;    ///< the share of their trips; 0 for the first trip alone
};

inline constexpr window whole_launch{math::huge, 1, 1};
inline constexpr int most_rows = 4;

/// A run of bytes, repeated in rows, which are repeated in turn.
struct region {
  struct row {
    double stride;
    double extent;
    double span;  ///< of one of the things that it repeats
    double bytes;
  };

  const memory_access* access;
  double pace;  ///< of its stream
  bool backwards;
  double low;
  double run;
  row rows[most_rows];  ///< innermost first
  int rank;
  double span;      ///< from the first byte to the last
  double bytes;     ///< within the runs
  double fill;      ///< the share of those that belongs to the pattern, where no rows fit it exactly
  double presence;  ///< the share of the pattern that is touched, by random accesses or by only some items
  std::int64_t shifts;  ///< runs start at `low` plus any multiple of this number's lowest bit
  const region* whole;  ///< the same stream over the whole launch, where it meets one of another pace

  [[nodiscard]] constexpr double touched() const { return bytes * fill * presence; }
};

/// Enough of a distance to tell its alignment.
constexpr std::int64_t low_bits(double bytes) {
  return bytes < limits::extent && bytes > -limits::extent ? static_cast<std::int64_t>(bytes) & 0xffff : 0;
}

/// Sets the spans and bytes that follow from the run and the rows.
constexpr void measure(region& r) {
  r.span = r.bytes = r.run;
  for (int i = 0; i < r.rank; ++i) {
    region::row& row = r.rows[i];
    row.span = r.span;
    row.bytes = r.bytes;
    r.span += (math::ceil(row.extent) - 1) * row.stride;
    r.bytes *= row.extent;
  }
}

/// Copies that fall between the rows, as a diagonal's do, make a box of which they fill a share.
constexpr void repeat_askew(region& r, double rows_on, double skew, double copies, double granule) {
  measure(r);
  const double apart = copies * r.fill * r.bytes * math::max(1.0, granule / r.run);
  r.rows[r.rank - 1].extent += (copies - 1) * rows_on;
  r.run += (copies - 1) * math::abs(skew);
  if (skew < 0) r.low += (copies - 1) * skew;
  r.shifts |= low_bits(skew);
  while (r.rank > 0 && r.run + granule > r.rows[0].stride) {
    r.run += (r.rows[0].extent - 1) * r.rows[0].stride;
    --r.rank;
    for (int i = 0; i < r.rank; ++i) r.rows[i] = r.rows[i + 1];
  }
  measure(r);
  r.fill = math::min(1.0, apart / (r.bytes * math::max(1.0, granule / r.run)));
}

/// Makes `copies` of a region, `stride` apart. No earlier call had a larger stride.
constexpr void repeat(region& r, double stride, double copies, double granule) {
  if (r.rank == 0 && stride < r.run + granule) {  // no whole granule fits in the gap
    r.run += (copies - 1) * stride;
    return;
  }
  if (r.rank > 0) {
    region::row& last = r.rows[r.rank - 1];
    const double rows_on = math::round(stride / last.stride);
    const double skew = stride - rows_on * last.stride;
    if (skew == 0 && rows_on <= last.extent) {
      last.extent += (copies - 1) * rows_on;
      return;
    }
    if (stride < (math::ceil(last.extent) - 1) * last.stride + r.run || r.rank == most_rows)
      return repeat_askew(r, rows_on, skew, copies, granule);
  }
  r.rows[r.rank++] = {stride, copies, 0, 0};
  r.shifts |= low_bits(stride);
}

/// Rows that go round a buffer land only on multiples of what their stride and its size share.
constexpr void wrap(region& r, double period, double granule) {
  if (r.rank > 0) {
    const region::row last = r.rows[r.rank - 1];
    if (last.stride * last.extent <= period) return;
    const auto pitch =
        static_cast<double>(math::gcd(static_cast<std::int64_t>(math::min(last.stride, limits::extent)),
                                      static_cast<std::int64_t>(period)));
    if (last.extent * pitch < period) return;
    --r.rank;
    if (pitch < period)
      repeat(r, pitch, period / pitch, granule);
    else
      wrap(r, period, granule);
  }
  if (r.rank == 0 && r.run > period) r.run = period;
}

/// The addresses of `s` in `w`, for accesses of `width` bytes, before they are rounded to granules.
constexpr void lay_out(region& r, const stream& s, const window& w, double granule, double width) {
  constexpr double places[] = {0.382, 0.618, 0.271, 0.729, 0.447, 0.553};  // along each axis
  const double steps[] = {w.loops * s.trips * (s.visits > 1 ? s.visits : 1), w.threads, w.tiles * s.tiles};
  r.access = s.access;
  r.pace = s.pace;
  r.backwards = s.backwards;
  r.whole = nullptr;
  r.low = s.offset;
  r.run = width;
  r.rank = 0;
  r.fill = r.presence = 1;
  r.shifts = static_cast<std::int64_t>(granule) | (s.period > 0 ? low_bits(s.period) : 0);
  for (int i = 0; i < s.rank; ++i) {
    const direction& d = s.directions[i];
    double copies = steps[d.by] / d.unit;
    if (copies >= d.extent * (1 - 1e-12)) {
      copies = d.extent;
    } else if (w.loops > 0 || d.by != loop_trip) {
      if (copies < 1) copies = 1;
      const double jump = d.by == thread_index ? math::floor(copies) : 1;  // waves do not overlap
      const double place = d.by == loop_trip ? 0.5 : places[d.axis];
      r.low += static_cast<double>(static_cast<std::int64_t>((d.extent - copies) / jump * place)) * jump *
               d.stride;
      r.shifts |= low_bits(jump * d.stride);
    }
    if (copies <= 1) continue;
    if (d.stride < 0) r.low += (copies - 1) * d.stride;
    repeat(r, d.stride < 0 ? -d.stride : d.stride, copies, granule);
  }
  if (s.period > 0) wrap(r, s.period, granule);
}

/// Widens each run to the granules that it touches, on average over the places where it can start.
constexpr void round_out(region& r, double granule) {
  const auto alignment = static_cast<double>(r.shifts & -r.shifts);
  const double first = math::floor(r.low / alignment + 1e-9);
  const double into = r.low / alignment - first;
  r.run = (math::ceil(into + r.run / alignment - 1e-9) - 1) * alignment + granule;
  r.low = first * alignment - (granule - alignment) / 2;
  measure(r);
}

/// Granules that `n` uniform draws from `available` are expected to hit.
constexpr double distinct_draws(double n, double available) {
  if (available <= 1) return math::min(n, 1.0);
  if (n < 1e-4 * available || n <= 1) return n;
  return n > 40 * available ? available : available * (1 - math::exp(n * math::log(1 - 1 / available)));
}

/// Lanes that share a stated number of sectors draw together, and so do the sectors of a granule if they
/// share lines.
constexpr double separate_draws(const stream& s, double accesses, double granule) {
  const memory_access& a = *s.access;
  const double granules =
      a.lines > 0 ? math::clamp(a.sectors * 32 / granule, math::min(a.lines, a.sectors), a.sectors)
                  : a.sectors;
  return granules > 0 ? accesses * math::min(1.0, granules / (32 * math::ceil(s.bytes / 32))) : accesses;
}

/// The share of `pattern` bytes that so many accesses of `s` touch.
constexpr double presence(const stream& s, double accesses, double pattern, double granule, bool in_waves) {
  const memory_access& a = *s.access;
  const double each = math::ceil(s.bytes / granule) * granule;
  const double at_most = math::min(1.0, accesses * each / pattern);
  const double if_packed = math::min(1.0, accesses * s.bytes / pattern);
  switch (a.random) {
    case randomness::cycle: return at_most;
    case randomness::once:  // a granule is touched with the first of the runs that share it
      return 1 - math::pow(1 - if_packed, math::max(1.0, granule / math::max(a.run.value, s.bytes)));
    case randomness::uniform:
      return math::min(1.0,
                       each * distinct_draws(separate_draws(s, accesses, granule), pattern / each) / pattern);
    case randomness::none: break;
  }
  // Idle lanes and skipped trips leave gaps within lines, but idle waves leave whole lines out.
  const double share = math::min(1.0, s.visits) * mean_share(a);
  const double lines = !a.states_addresses() || a.triangular ? share : (in_waves ? share / a.lane_use : 1);
  return math::min(math::max(lines, if_packed), at_most);
}

/// Fills `r` with the whole granules that `s` touches in `w`. `granule` is a power of two.
constexpr void cover(region& r, const stream& s, const window& w, const tiling& t, double granule) {
  lay_out(r, s, w, granule, s.width);
  round_out(r, granule);
  const double tiles = w.tiles * s.tiles;
  const double trips = w.loops * s.trips * (s.visits > 1 ? s.visits : 1);
  if (s.access->per_trip > 0) {
    if (s.visits < 1) {  // only so many of the tiles are touched
      const double runs =
          s.access->thread_layout.size() / static_cast<double>(s.access->thread_layout.modes[0].extent);
      const double touched =
          runs * math::max(s.width, granule) * math::max(1.0, tiles) * math::max(1.0, trips);
      r.presence = math::min(1.0, s.visits * touched / (r.bytes * r.fill));
    }
  } else if (s.visits < 1 || s.access->random != randomness::none || s.access->triangular) {
    const double accesses = items_among(math::min(w.threads, s.threads), t) * math::max(1.0, tiles) *
                            math::max(1.0, trips) * math::min(1.0, s.visits) * mean_share(*s.access);
    r.presence = presence(s, accesses, r.bytes * r.fill, granule, t.threads > 1);
  }
  // What happens less than once in such a window counts for that share.
  if (tiles < 1 - 1e-9) r.presence *= tiles;
  if (trips < 1 - 1e-9 && trips > 0) r.presence *= trips;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
