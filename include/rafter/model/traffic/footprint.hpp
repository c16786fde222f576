// The bytes that a stream touches over a box of items, in closed form.
#pragma once

#include <rafter/model/traffic/streams.hpp>

namespace rafter::model {

/// One access over a box: a contiguous run, copied along directions that leave gaps.
struct lattice {
  struct row {
    double stride;
    double extent;
  };
  double granule = 1;
  double alignment = 1;  ///< runs start at the offset plus any multiple of this, modulo the granule
  double start = 0;      ///< of the first run, from the offset
  double run = 0;
  double span = 0;  ///< from the first byte to the last
  double copies = 1;
  row rows[6 + limits::loop_depth]{};
  int rank = 0;

  /// Mean bytes, in whole granules, that `length` bytes from `offset` touch.
  [[nodiscard]] constexpr double whole(double offset, double length) const {
    const double first = (offset + start) / alignment;
    return (math::ceil(first + length / alignment - 1e-9) - math::floor(first) - 1) * alignment + granule;
  }
};

/// `granule` is a power of two. A `width` above the stream's own stands for its adjacent loads, merged.
constexpr lattice lattice_of(const stream& s, const box& b, double granule, double width) {
  lattice l{.granule = granule, .run = width, .span = width};
  std::int64_t shifts = static_cast<std::int64_t>(granule) | s.wrap_period;
  for (int i = 0; i < s.rank; ++i) {
    const direction& d = s.directions[i];
    const double n = d.slot != in_loop ? b.extent[d.slot] : (b.loops ? d.extent : 1);
    const bool merges = d.slot == in_loop && d.stride == s.width && width > s.width;
    if (merges && d.extent * d.stride <= width) continue;  // the whole loop is one load
    const double moves_by = merges ? width : d.stride;
    const auto stride = static_cast<std::int64_t>(moves_by < limits::extent ? moves_by : 0);
    if (n < d.extent)
      shifts |= d.slot < 3 ? (stride & 0xffff) * static_cast<std::int64_t>(n) : stride;  // the box moves
    if (n <= 1) continue;

    const double reach = (n - 1) * d.stride;
    l.span += reach;
    if (d.reversed) l.start -= reach;
    if (l.rank == 0 && d.stride < l.run + granule) {  // no whole granule fits in the gap
      l.run += reach;
      continue;
    }
    if (l.rank > 0) {
      lattice::row& last = l.rows[l.rank - 1];
      const double multiple = d.stride / last.stride;
      if (multiple <= last.extent && multiple == math::floor(multiple)) {  // lands on the same rows
        last.extent += (n - 1) * multiple;
        continue;
      }
    }
    l.rows[l.rank++] = {d.stride, n};
    shifts |= stride;
  }
  for (int i = 0; i < l.rank; ++i) l.copies *= l.rows[i].extent;
  l.alignment = static_cast<double>(shifts & -shifts);
  return l;
}

/// What the lattice at `offset` adds to one at `earlier`; `alone` is its own size.
constexpr double added_bytes(const lattice& l, double offset, double earlier, double alone) {
  double gap = offset - earlier;
  double shared_rows = 1;
  for (int i = l.rank - 1; i >= 0; --i) {
    const double shift = math::round(gap / l.rows[i].stride);
    if (math::abs(shift) >= l.rows[i].extent) return alone;
    shared_rows *= 1 - math::abs(shift) / l.rows[i].extent;
    gap -= shift * l.rows[i].stride;
  }
  const double neighbour = offset - gap;
  const double both = l.whole(gap < 0 ? offset : neighbour, l.run + math::abs(gap));
  const double longer = l.copies * (both - l.whole(neighbour, l.run));
  return longer < alone ? (1 - shared_rows) * alone + shared_rows * longer : alone;
}

/// Accesses that a stream makes over a box.
constexpr double draws(const stream& s, const box& b) {
  return b.threads() * b.tiles() * s.members * (b.loops ? s.count : 1);
}

/// Those that go to places of their own: lanes that share a stated number of sectors draw together.
constexpr double separate_draws(const stream& s, const box& b) {
  const memory_access& a = *s.access;
  const double alone = 32 * math::ceil(static_cast<double>(a.bytes) / 32);
  return draws(s, b) * (a.sectors > 0 ? math::min(1.0, a.sectors / alone) : 1);
}

/// Granules that `n` uniform draws from `available` are expected to hit.
constexpr double distinct_draws(double n, double available) {
  if (available <= 1) return math::min(n, 1.0);
  return n < 1e-4 * available ? n : available * (1 - math::exp(n * math::log(1 - 1 / available)));
}

/// Bytes, in whole granules, that a stream touches over a box, as if its addresses never wrapped.
constexpr double touched(const stream& s, const box& b, double granule) {
  constexpr int neighbours_tried = 12;
  const lattice l = lattice_of(s, b, granule, s.width);
  double total = 0;
  for (int m = 0; m < s.members; ++m) {
    const double alone = l.copies * l.whole(s.offsets[m], l.run);
    double added = alone;
    for (int e = m - 1; e >= 0 && e >= m - neighbours_tried && added > 0; --e) {
      added = math::min(added, added_bytes(l, s.offsets[m], s.offsets[e], alone));
      if (l.rank == 0) break;  // along one run, the nearest overlaps most
    }
    total += added;
  }
  if (l.rank > 0) {
    total = math::min(total, l.whole(s.offsets[0], l.span + s.offsets[s.members - 1] - s.offsets[0]));
  }

  const memory_access& a = *s.access;
  if (a.random == randomness::none && (s.count >= 1 || !b.loops)) return total;
  const double each = math::ceil(static_cast<double>(a.bytes) / granule) * granule;
  if (a.random == randomness::uniform) return each * distinct_draws(separate_draws(s, b), total / each);
  const double by_many =
      math::min(total, static_cast<double>(a.bytes) * draws(s, b) / s.members);  // items that share addresses
  return math::min(math::max(s.density * total, by_many), each * draws(s, b));
}

/// Addresses that a stream uses over a box.
constexpr double distinct_addresses(const stream& s, const box& b) {
  const double wrapped = s.footprint > 0 ? math::min(s.footprint, s.reach) : math::huge;
  return math::max(1.0, math::min(wrapped, touched(s, b, 1)) / static_cast<double>(s.access->bytes));
}

/// The streams of one kernel.
struct stream_set {
  const stream* streams = nullptr;
  int size = 0;
  tiling launch;
  double sector = 32;
  double line = 128;
  double footprint = 0;  ///< bytes of global memory that the launch touches
  double parts = 1;      ///< CPU threads, each of which takes a stretch of the tiles

  [[nodiscard]] constexpr const stream* begin() const { return streams; }
  [[nodiscard]] constexpr const stream* end() const { return streams + size; }

  /// Bytes that `s` touches in the first `tiles` tiles, before wrapping.
  [[nodiscard]] constexpr double swept(const stream& s, double tiles) const {
    return touched(s, first_tiles(launch, s.tile, tiles < s.tiles ? tiles : s.tiles), sector);
  }

  /// Cache space that the first `tiles` tiles need. A scattered sector holds a whole line.
  [[nodiscard]] constexpr double held(double tiles) const {
    double total = 0;
    for (const stream& s : *this) {
      if (s.weight == 0) continue;
      const bool scattered = s.access->random != randomness::none;
      const double bytes = tiles >= s.tiles ? s.unique : swept(s, tiles);
      total +=
          s.weight *
          math::min(s.reach, scattered ? math::min(bytes * line / sector, s.high - s.low + sector) : bytes);
    }
    return total;
  }
};

/// Streams on one buffer cannot together touch more than the range that they span.
constexpr void weigh_overlaps(stream* streams, int size, double sector) {
  for (int i = 0; i < size; ++i) {
    stream& s = streams[i];
    double already = 0;  // bytes in the range of `s` that earlier streams account for
    for (int e = s.buffer; e < i; ++e) {
      const stream& other = streams[e];
      if (other.buffer != s.buffer) continue;
      const double common = math::min(s.high, other.high) - math::max(s.low, other.low);
      const double share = s.wrap_period != 0 || other.wrap_period != 0
                               ? 1
                               : math::clamp(common / (other.high - other.low), 0, 1);
      already += share * other.weight * other.unique;
    }
    if (already == 0) continue;
    // Writes are taken to land on what is read; reads of one range to be distinct while they fit.
    const bool in_place = s.access->kind != streams[s.buffer].access->kind;
    const double room = in_place ? s.unique : math::min(s.reach, s.high - s.low + sector);
    s.weight = math::clamp((room - already) / s.unique, 0, 1 - s.shadowed);
    if (s.weight < 1e-3) s.weight = 0;
  }
}

/// Whether two streams of one kind go through one buffer at the same pace, as the fields of a record do.
constexpr bool in_step(const stream& a, const stream& b) {
  const memory_access& x = *a.access;
  const memory_access& y = *b.access;
  return a.buffer == b.buffer && x.kind == y.kind && x.random == randomness::none &&
         y.random == randomness::none && x.block_stride == y.block_stride &&
         x.non_temporal == y.non_temporal && a.thread_stride[0] == b.thread_stride[0] &&
         a.thread_stride[1] == b.thread_stride[1] && a.thread_stride[2] == b.thread_stride[2] &&
         a.tiles == b.tiles;
}

/// Notes how much of `s` the stream `lead` fetches anyway: what their ranges share if it is dense, else
/// the accesses that fall in its sectors.
constexpr void note_shadow(stream& s, const stream& lead, double sector) {
  if (lead.count < 0.9) return;  // the two may be the arms of one branch
  double gap = math::huge;
  double beside = 0;
  for (int m = 0; m < s.members; ++m) {
    bool same_sector = false;
    for (int e = 0; e < lead.members; ++e) {
      gap = math::min(gap, math::abs(s.offsets[m] - lead.offsets[e]));
      same_sector =
          same_sector || math::floor(s.offsets[m] / sector) == math::floor(lead.offsets[e] / sector);
    }
    beside += same_sector ? 1.0 / s.members : 0;
  }
  const double common = math::min(s.high, lead.high) - math::max(s.low, lead.low);
  const bool dense = lead.unique >= 0.9 * math::min(lead.reach, lead.high - lead.low);
  const double share =
      math::min(dense ? math::clamp(common / (s.high - s.low), 0, 1) : beside, lead.unique / s.unique);
  if (share <= s.shadowed) return;
  s.shadowed = share;
  s.lag = gap * lead.tiles / lead.unique;
  s.in_turn = s.count > 1 && (s.count != lead.count || s.access->after != lead.access->after ||
                              s.access->batch != lead.access->batch || s.offsets[0] == lead.offsets[0]);
}

constexpr stream_set make_streams(const kernel_view& k, const tiling& t, double sector, double line,
                                  stream* streams, double* offsets) {
  stream_set set{streams, gather_streams(k, t, sector, streams, offsets), t, sector, line};
  for (int i = 0; i < set.size; ++i) {
    stream& s = streams[i];
    s.unique = math::min(s.reach, set.swept(s, s.tiles));
    if (s.access->space == memory_space::shared) s.weight = 0;
  }
  for (int i = 0; i < set.size; ++i) {
    stream& s = streams[i];
    for (int e = s.buffer; e < set.size && s.weight > 0; ++e) {
      const bool leads =
          streams[e].unique > (e < i ? 0.99 : 1 / 0.99) * s.unique;  // the larger, else the earlier
      if (leads && in_step(s, streams[e])) note_shadow(s, streams[e], sector);
    }
  }
  weigh_overlaps(streams, set.size, sector);
  for (const stream& s : set) set.footprint += s.weight * s.unique;
  return set;
}

/// Bytes that must be read or written once, counting each buffer's largest stream only. A lower bound.
struct compulsory_bytes {
  double read = 0;
  double cold_read = 0;  ///< the part that no cache holds at the start
  double written = 0;
  double laps = 0;  ///< what going round a large buffer again and again adds to those; no part of the floor
};

constexpr bool starts_cold(const stream& s, cache_state kernel_state) {
  return (s.access->cache == cache_state::inherit ? kernel_state : s.access->cache) == cache_state::cold;
}

constexpr compulsory_bytes compulsory(const stream_set& set, cache_state state) {
  compulsory_bytes total;
  for (int first = 0; first < set.size; ++first) {
    if (set.streams[first].buffer != first || set.streams[first].access->space == memory_space::shared)
      continue;
    compulsory_bytes most;
    for (int i = first; i < set.size; ++i) {
      const stream& s = set.streams[i];
      if (s.buffer != first) continue;
      if (s.access->reads()) most.read = math::max(most.read, s.unique);
      if (s.access->reads() && starts_cold(s, state)) most.cold_read = math::max(most.cold_read, s.unique);
      if (s.access->writes()) most.written = math::max(most.written, s.unique);
      if ((s.wrap_period != 0 || s.repeats > 1) && s.unique > set.footprint / 8)
        total.laps += set.swept(s, s.tiles) * s.repeats - s.unique;
    }
    total = {total.read + most.read, total.cold_read + most.cold_read, total.written + most.written,
             total.laps};
  }
  return total;
}

}  // namespace rafter::model
