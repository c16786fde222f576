// The one notion of the bytes that accesses share. Footprints, traffic and what stays cached all come from
// it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/traffic/region.hpp>

namespace rafter::model {

/// The innermost `rank` rows of a region, placed at `low`.
struct slice {
  const region* of;
  int rank;
  double low;

  [[nodiscard]] constexpr double span() const { return rank == of->rank ? of->span : of->rows[rank].span; }
  [[nodiscard]] constexpr double bytes() const { return rank == of->rank ? of->bytes : of->rows[rank].bytes; }
  [[nodiscard]] constexpr double stride() const { return rank == 0 ? 0 : of->rows[rank - 1].stride; }
  [[nodiscard]] constexpr double extent() const { return of->rows[rank - 1].extent; }
  [[nodiscard]] constexpr slice row(double index) const { return {of, rank - 1, low + index * stride()}; }
};

/// Bytes that lie in both, found row by row of the one with the larger stride.
constexpr double overlap(const slice& a, const slice& b) {
  const double common = math::min(a.low + a.span(), b.low + b.span()) - math::max(a.low, b.low);
  if (common <= 0) return 0;
  if (a.rank + b.rank == 0) return common;
  const double stride = a.stride();
  if (stride < b.stride()) return overlap(b, a);
  if (b.rank == 0 && common == a.span()) return a.bytes();

  const double first = math::floor((b.low - a.low - a.row(0).span()) / stride) + 1;  // to reach b
  if (stride == b.stride()) {  // each row of b meets the same part of at most two rows of a
    double total = 0;
    for (int next = 0; next < 2; ++next) {
      const double rows = math::min(a.extent(), b.extent() + first + next) - math::max(0.0, first + next);
      if (rows > 0) total += rows * overlap(a.row(first + next), b.row(0));
    }
    return total;
  }
  const double from = math::max(0.0, first);
  const double rows = math::min(a.extent(), math::ceil((b.low + b.span() - a.low) / stride)) - from;
  if (rows <= 0) return 0;
  const double between = math::ceil(rows) - 2;
  const double ends = math::min(rows, 1.0) * overlap(a.row(from), b) +
                      (rows > 1 ? (rows - between - 1) * overlap(a.row(from + between + 1), b) : 0);
  if (between <= 0) return ends;
  const bool in_phase =
      b.rank == 0 || between == 1 || stride == math::round(stride / b.stride()) * b.stride();
  return ends + between * (in_phase ? overlap(a.row(from + 1), b) : a.row(0).bytes() * b.bytes() / b.span());
}

/// The same in a buffer round which addresses wrap, unless `period` is 0.
constexpr double overlap(const region& a, const region& b, double period) {
  if (period == 0) return overlap({&a, a.rank, a.low}, {&b, b.rank, b.low});
  const double behind = b.low - math::ceil((b.low - a.low) / period) * period;
  const double both = overlap({&a, a.rank, a.low}, {&b, b.rank, behind}) +
                      overlap({&a, a.rank, a.low}, {&b, b.rank, behind + period});
  return math::min(both, math::min(a.bytes, b.bytes));
}

/// How far apart in time two regions are touched.
enum class apart {
  within_a_phase,
  within_a_launch,
  by_launches,
  in_outline,  ///< as if every item made every access, which bounds the others
};

/// Otherwise their loops advance side by side.
constexpr bool one_after_another(const memory_access& a, const memory_access& b) {
  return a.phase != b.phase || (a.kind == b.kind && a.after.empty() != b.after.empty());
}

constexpr bool keep_pace(double a, double b) { return math::abs(a - b) <= 0.1 * math::abs(a); }

/// Bytes that both regions touch.
constexpr double shared_bytes(const region& a, const region& b, double period, apart when) {
  const memory_access& x = *a.access;
  const memory_access& y = *b.access;
  if (when == apart::within_a_phase && (a.backwards != b.backwards || one_after_another(x, y))) return 0;
  if (a.whole != nullptr && !keep_pace(a.pace, b.pace)) {  // they come to a line at unrelated times
    const double in_launch =
        shared_bytes(*a.whole, *b.whole, period, when == apart::in_outline ? when : apart::within_a_launch);
    return in_launch * math::min(1.0, a.touched() / a.whole->touched()) *
           math::min(1.0, b.touched() / b.whole->touched());
  }
  const double common = overlap(a, b, period) * math::min(a.fill, b.fill);
  if (when == apart::in_outline || common == 0 || a.presence + b.presence == 2) return common;

  const bool random = x.random != randomness::none || y.random != randomness::none;
  const bool same_items =
      when == apart::by_launches ? !random : x.kind != y.kind;  // as in an update in place
  const bool same_branch = !random && when != apart::by_launches && x.branch != 0 && x.branch == y.branch;
  if (same_branch || (same_items && a.low == b.low && a.bytes == b.bytes))
    return common * math::min(a.presence, b.presence);
  // Random addresses are independent. Two accesses that only some items make may be the arms of one branch.
  return common * (random ? a.presence * b.presence : math::max(0.0, a.presence + b.presence - 1));
}

inline constexpr int most_regions = 16;

/// Bytes that any of the regions touches. Each adds what it does not share with the one that it shares most
/// with: Hunter's bound, over the heaviest spanning tree, so their order does not matter.
constexpr double distinct_bytes(const region* regions, int size, double period, apart when) {
  double shared[most_regions]{};  // with a region in the tree; negative once it is in the tree itself
  const auto bytes_of = [when](const region& r) {
    return when == apart::in_outline ? r.bytes * r.fill : r.touched();
  };
  double total = 0;
  double largest = 0;  // outline
  bool partial = false;
  for (int next = 0; next >= 0;) {
    const region& added = regions[next];
    const bool covered =
        shared[next] >= bytes_of(added);  // by one that shares at least as much with the rest
    total += bytes_of(added) - shared[next];
    largest = math::max(largest, added.bytes * added.fill);
    partial = partial || added.presence < 1;
    shared[next] = -1;
    next = -1;
    for (int i = 0; i < size; ++i) {
      if (shared[i] < 0) continue;
      if (!covered && shared[i] < bytes_of(regions[i]))
        shared[i] = math::max(shared[i], shared_bytes(added, regions[i], period, when));
      if (next < 0 || shared[i] > shared[next]) next = i;
    }
  }
  const bool may_overcount =
      partial && size > 2 && total > largest && when != apart::in_outline && when != apart::within_a_phase;
  return may_overcount ? math::min(total, distinct_bytes(regions, size, period, apart::in_outline)) : total;
}

/// Some of one buffer's streams.
struct stream_view {
  stream* const* streams;  ///< by offset
  int size;
  int uses;            ///< only the streams with one of these count
  double buffer_size;  ///< as stated, or 0
};

/// The streams of a view that pass a test.
class stream_selection {
 public:
  template <class Wanted>
  constexpr stream_selection(const stream_view& from, Wanted wanted) : buffer_size_(from.buffer_size) {
    for (int i = 0; i < from.size; ++i) {
      if (wanted(*from.streams[i])) chosen_[size_++] = from.streams[i];
    }
  }
  [[nodiscard]] constexpr stream_view view() const { return {chosen_, size_, any_use, buffer_size_}; }

 private:
  stream* chosen_[limits::accesses]{};
  int size_ = 0;
  double buffer_size_;
};

/// Bytes, in whole granules, that the streams touch in `w`.
constexpr double distinct_bytes(const stream_view& v, const window& w, const tiling& t, double granule) {
  if (v.size == 1) {
    region r;
    cover(r, **v.streams, w, t, granule);
    return (*v.streams)->period > 0
               ? math::min(r.touched(), math::ceil((*v.streams)->period / granule) * granule)
               : r.touched();
  }
  region regions[most_regions];
  region wholes[most_regions];
  bool paces_differ = false;
  for (int i = 1; i < v.size && w.tiles < 1; ++i)
    paces_differ = paces_differ || !keep_pace(v.streams[0]->pace, v.streams[i]->pace);
  const auto place = [&](int at, const stream& s) {
    cover(regions[at], s, w, t, granule);
    if (!paces_differ) return;
    cover(wholes[at], s, whole_launch, t, granule);
    regions[at].whole = &wholes[at];
  };

  int held = 0;
  double total = 0;
  double period = 0;
  double low = math::huge;
  double high = -math::huge;
  const stream* furthest = nullptr;
  const apart when = w.loops < 1 ? apart::within_a_phase : apart::within_a_launch;
  for (int i = 0; i < v.size; ++i) {
    const stream& s = *v.streams[i];
    if ((s.uses & v.uses) == 0) continue;
    if (held == most_regions) {  // the next lot is tied to this one by the region that reaches furthest
      total += distinct_bytes(regions, held, period, when);
      place(0, *furthest);
      total -= regions[0].touched();
      held = 1;
    }
    place(held, s);
    const region& r = regions[held];
    if (s.period > 0) period = s.period;
    if (r.low < low) low = r.low;
    if (r.low + r.span >= high) {
      high = r.low + r.span;
      furthest = &s;
    }
    ++held;
  }
  if (held == 0) return 0;
  total += held == 1 ? regions[0].touched() : distinct_bytes(regions, held, period, when);
  if (when == apart::within_a_launch && !paces_differ && total > high - low) total = high - low;
  return period > 0 ? math::min(total, math::ceil(period / granule) * granule) : total;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
