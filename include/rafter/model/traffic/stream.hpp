// An access with its defaults filled in: where its address starts, and each direction in which it moves.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/tiling.hpp>

namespace rafter::model {

/// What moves an address, in the order in which they vary.
enum mover { loop_trip, thread_index, tile_index };

/// One mode of a layout: after every `unit` steps of its mover, the address moves by `stride`.
struct direction {
  double stride;  ///< bytes
  double extent;
  double unit;
  mover by;
  int axis;  ///< x, y or z, or its place in a nested layout

  friend constexpr bool operator==(const direction&, const direction&) = default;
};

struct loop {
  double step;  ///< bytes, never negative
  double trips;
};

inline constexpr int cache_levels = 3;
inline constexpr int most_loops = limits::loop_depth + 3;  ///< folding unrolled accesses adds some

/// As bits, so that an atomic update is both.
enum use { reading = 1, writing = 2, any_use = 3 };

/// One or more accesses to one buffer that walk it as a single loop nest would.
struct stream {
  const memory_access* access;  ///< one of them; they differ only in their addresses
  int uses;
  double offset;
  double bytes;    ///< of one access
  double width;    ///< bytes that one access may touch: its own, its random window, or a run of its tile
  double visits;   ///< to each address: below 1 where only some items come, above where a pass is repeated
  double trips;    ///< of its loops
  double threads;  ///< of a block that take part
  double tiles;    ///< in which they do
  double period;   ///< the buffer's size if the addresses wrap round it, else 0
  double pace;     ///< bytes that it moves from tile to tile, over the long run
  bool dense;      ///< each item makes one access, straight after the last item's
  bool backwards;  ///< a long loop runs down the addresses

  loop loops[most_loops];  ///< innermost first
  int depth;
  direction directions[2 * limits::layout_modes + most_loops];  ///< by ascending stride, once finished
  int rank;

  stream* folded_into;

  // Set by a device's model.
  double remainder;             ///< share of instructions added where the last of the merged ones is not full
  double latency;               ///< seconds that one load takes
  double missed[cache_levels];  ///< bytes that each cache would pass on if it shared none

  /// Accesses that an item makes.
  [[nodiscard]] constexpr double count() const {
    return trips * visits * (access->per_trip > 0 ? access->per_trip : 1);
  }
};

/// Leaves out what does not move the address, and joins a direction to one that it continues.
constexpr void add_direction(stream& s, direction d, double steps) {
  if (d.unit * d.extent > steps) d.extent = steps / d.unit;
  if (d.stride == 0 || d.extent <= 1) return;
  if (s.rank > 0) {
    direction& last = s.directions[s.rank - 1];
    if (last.by == d.by && last.unit * last.extent == d.unit && last.stride * last.extent == d.stride) {
      last.extent *= d.extent;
      return;
    }
  }
  s.directions[s.rank++] = d;
}

/// Returns the bytes after which a dense neighbour would start.
constexpr double add_layout(stream& s, const describing::layout& layout, mover by, double steps) {
  double unit = 1;
  double covered = s.bytes;
  for (int i = 0; i < layout.given; ++i) {
    const direction d{static_cast<double>(layout.modes[i].stride),
                      static_cast<double>(layout.modes[i].extent), unit, by, i};
    add_direction(s, d, steps);
    unit *= d.extent;
    covered = math::max(covered, math::abs(d.stride) * d.extent);
  }
  return covered;
}

/// The threads share a tile out between them, however many they are. Returns its span.
constexpr double add_tile(stream& s, const describing::layout& tile) {
  const auto runs = tile.size() / static_cast<double>(tile.modes[0].extent);
  s.width = static_cast<double>(tile.modes[0].extent) * static_cast<double>(tile.modes[0].stride);
  double unit = 1 / runs;
  double covered = s.width;
  for (int i = 1; i < tile.given; ++i) {
    const direction d{static_cast<double>(tile.modes[i].stride), static_cast<double>(tile.modes[i].extent),
                      unit, thread_index, i};
    add_direction(s, d, math::huge);
    unit *= d.extent;
    covered = math::max(covered, math::abs(d.stride) * d.extent);
  }
  return covered;
}

/// Axes that state no stride continue row by row, and tiles continue their threads.
constexpr void add_items(stream& s, const extents& items, const tiling& t, double size) {
  const memory_access& a = *s.access;
  const bool in_block = a.space == memory_space::shared;
  const extents& shape = in_block ? t.block : items;
  const bool nested = a.thread_layout.given > 0;
  double next = 0;
  if (nested)
    next = a.per_trip > 0 ? add_tile(s, a.thread_layout)
                          : add_layout(s, a.thread_layout, thread_index, items_among(s.threads, t));

  double tile_strides[3]{};
  double stride = a.space == memory_space::constant ? 0 : s.bytes;
  double unit = 1;
  const int axes = shape.z * t.block.z > 1 ? 3 : (shape.y * t.block.y > 1 ? 2 : 1);
  for (int axis = 0; axis < axes && !nested; ++axis) {
    if (axis < a.stride.given) stride = static_cast<double>(a.stride.bytes[axis]);
    if (axis < a.stride.given && size > 0 && math::abs(stride) > size)
      stride -= size * math::floor(stride / size);
    add_direction(s, {stride, t.tile[axis], unit, thread_index, axis}, s.threads);
    tile_strides[axis] = stride * static_cast<double>(t.block[axis]);
    stride *= static_cast<double>(shape[axis]);
    unit *= static_cast<double>(t.block[axis]);
  }
  if (in_block) return;

  if (a.block_layout.given > 0) add_layout(s, a.block_layout, tile_index, s.tiles);
  unit = 1;
  for (int axis = 0; axis < axes && a.block_layout.given == 0; ++axis) {
    if (axis < a.block_stride.given) {
      next = static_cast<double>(a.block_stride.bytes[axis]);
    } else if (a.block_stride.given == 0 && !nested) {
      next = tile_strides[axis];
    }
    add_direction(s, {next, t.grid[axis], unit, tile_index, axis}, s.tiles);
    if (axis + 1 < axes) next *= math::ceil(t.grid[axis]);
    unit *= t.grid[axis];
  }
}

/// Joins loops that continue each other, and counts outer ones that stand still as visits.
constexpr void tidy_loops(stream& s) {
  constexpr double unrolled = 16;  // loops this short have no order worth keeping
  for (int next = 1; next < s.depth; ++next) {
    for (loop* l = s.loops + next; l > s.loops && l->step > 0 && l->step < l[-1].step &&
                                   l->trips <= unrolled && l[-1].trips <= unrolled;
         --l) {
      const loop inner = *l;
      *l = l[-1];
      l[-1] = inner;
    }
  }
  int kept = 0;
  for (int i = 0; i < s.depth; ++i) {
    const loop next = s.loops[i];
    if (kept > 0 && s.loops[kept - 1].step * s.loops[kept - 1].trips == next.step) {
      s.loops[kept - 1].trips *= next.trips;
    } else {
      s.loops[kept++] = next;
    }
  }
  for (s.depth = kept; s.depth > 0 && s.loops[s.depth - 1].step == 0; --s.depth)
    s.visits *= s.loops[s.depth - 1].trips;
}

/// Loops that state no step go through dense planes of `plane` bytes. Stated steps count `scale` times.
constexpr void add_loops(stream& s, double plane, double scale) {
  const memory_access& a = *s.access;
  for (int i = 0; i < limits::loop_depth; ++i) {
    const double trips = a.counts[i];
    if (trips < 1) s.visits *= trips;
    if (trips <= 1) continue;
    const double step = i < a.step.given ? scale * static_cast<double>(a.step.bytes[i]) : plane;
    if (step < 0) s.offset += (trips - 1) * step;
    s.backwards = s.backwards || (step < 0 && trips > 64);
    s.loops[s.depth++] = {math::abs(step), trips};
    plane *= trips;
  }
  tidy_loops(s);
}

/// The hardware interleaves the threads' words, and a new block takes over the memory of one that has ended.
constexpr void lay_out_local(stream& s, const tiling& t, double size, double resident) {
  constexpr double most_local_bytes = 0x1p20;  // of a thread
  s.offset *= t.threads;
  add_direction(s, {most_local_bytes * t.threads, resident, 1, tile_index, 0}, s.tiles);
  if (s.access->random != randomness::none) {
    s.width = math::max(size, s.access->window.value) * t.threads;
    s.visits = s.access->count();
    return;
  }
  add_direction(s, {s.bytes, t.threads, 1, thread_index, 0}, s.threads);
  add_loops(s, s.bytes * t.threads, t.threads);
  for (int i = 0; i < s.depth && size > 0; ++i) {
    loop& l = s.loops[i];
    const double laps = math::max(1.0, l.trips * l.step / (size * t.threads));
    l.trips /= laps;
    s.visits *= laps;
  }
}

/// Fills a stream of zeros. `size` is the buffer's stated one, and `resident` the tiles that run at once.
constexpr void resolve(stream& s, const memory_access& a, const extents& items, const tiling& t, double size,
                       double resident) {
  s.access = &a;
  s.uses = (a.kind != access_kind::write ? reading : 0) | (a.kind != access_kind::read ? writing : 0);
  s.offset = static_cast<double>(a.offset);
  s.width = s.bytes = static_cast<double>(a.bytes);
  s.visits = 1;
  s.threads = threads_doing(a, t);
  s.tiles = tiles_doing(a, t);
  const bool affine = a.random == randomness::none;
  if (a.space == memory_space::local) {
    lay_out_local(s, t, size, resident);
  } else if (!affine && a.window.value == 0) {
    s.offset = 0;
    s.visits = a.count();
    s.width = size > 0 ? size : math::max(s.bytes, s.bytes * s.visits * executions(a, t));
  } else {
    if (!affine) s.width = math::max(s.bytes, a.window.value);
    add_items(s, items, t, size);
    if (a.counts[0] == 1 && a.counts[1] * a.counts[2] * a.counts[3] == 1) return;
    const double shape =
        a.space == memory_space::global ? items.total() : (a.space == memory_space::shared ? t.threads : 1);
    // A count with no step means new addresses, even where the planes would wrap onto each other.
    const double plane = s.bytes * shape;
    const bool coincide = size > 0 && plane > size && plane == size * math::round(plane / size);
    add_loops(s, affine ? plane + (coincide ? s.bytes * t.items : 0) : 0, 1);
  }
}

/// Bytes from a stream's first address to the end of its last, before any wrapping.
constexpr double span_of(const stream& s) {
  double span = s.width;
  for (int i = 0; i < s.rank; ++i) span += (s.directions[i].extent - 1) * math::abs(s.directions[i].stride);
  return span;
}

/// Makes directions of the loops, which can then no longer change.
constexpr void finish(stream& s, const tiling& t, double size) {
  if (s.rank > 0 && s.directions[s.rank - 1].by == tile_index) {
    const direction& slowest = s.directions[s.rank - 1];
    if (slowest.unit * slowest.extent > s.tiles / 2) s.pace = slowest.stride / slowest.unit;
  }
  s.trips = 1;
  for (int i = 0; i < s.depth; ++i) {
    add_direction(s, {s.loops[i].step, s.loops[i].trips, s.trips, loop_trip, 0}, math::huge);
    s.trips *= s.loops[i].trips;
  }
  if (s.rank > 1) {
    detail::stable_sort(
        s.directions, static_cast<std::size_t>(s.rank),
        [](const direction& a, const direction& b) { return a.stride * a.stride < b.stride * b.stride; });
  }
  const double span = span_of(s);
  if (size == 0 && span > limits::extent)
    refuse(s.access->buffer, ": stride, step and count overflow: the addresses must span under 2^60 bytes");
  if (size > 0 && s.access->space != memory_space::local) {
    double low = s.offset;
    for (int i = 0; i < s.rank; ++i)
      low += (s.directions[i].extent - 1) * math::min(0.0, s.directions[i].stride);
    if (low < 0 || low + span > size) s.period = size;
  }
  const direction* const d = s.directions;
  s.dense = s.depth == 0 && s.visits == 1 && s.period == 0 && s.width == s.bytes && s.rank > 0 &&
            d[0].stride == s.bytes && d[0].unit == 1 &&
            d[0].by == (t.threads > 1 ? thread_index : tile_index) && s.offset < limits::extent &&
            (s.rank == 1 ? d[0].extent == t.items * t.tiles
                         : s.rank == 2 && d[0].extent == t.threads && d[1].stride == s.bytes * t.threads &&
                               d[1].extent == t.tiles) &&
            !s.access->triangular && s.access->per_trip == 0 && s.access->random == randomness::none;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
