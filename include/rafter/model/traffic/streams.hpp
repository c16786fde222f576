// Accesses with their defaults filled in, and grouped where they differ only in offset.
#pragma once

#include <rafter/kernel/tiling.hpp>
#include <rafter/kernel/validate.hpp>

namespace rafter::model {

/// One direction in which an address moves: across threads, across tiles, or round a loop.
struct direction {
  double stride = 0;  ///< bytes, never negative
  double extent = 1;  ///< steps in the whole launch
  int slot = 0;       ///< into box::extent; `in_loop` for a loop
  bool reversed = false;
};
inline constexpr int in_loop = 6;

/// Accesses to one buffer with one pattern.
struct stream {
  const memory_access* access = nullptr;  ///< the first of them
  const double* offsets = nullptr;        ///< of each, ascending
  int members = 0;
  int buffer = 0;  ///< index of the first stream on the same buffer

  direction directions[6 + limits::loop_depth];  ///< by ascending stride
  int rank = 0;
  double thread_stride[3]{};  ///< signed
  double width = 0;           ///< bytes that one access may touch: its own, or its random window
  double count = 0;           ///< accesses an item and member
  double density = 1;         ///< share of the pattern that a count below 1 touches
  double repeats = 1;         ///< trips of outer loops that go over the same addresses again
  box tile;                   ///< the threads of a tile that take part
  double tiles = 1;           ///< in which they do

  double footprint = 0;          ///< the buffer's stated size, or 0
  double reach = math::huge;     ///< bytes that the pattern can touch once it wraps
  std::int64_t wrap_period = 0;  ///< the footprint, if the pattern runs past it
  double low = 0;                ///< first and last byte
  double high = 0;
  double unique = 0;     ///< bytes that the launch touches, in whole sectors
  double weight = 1;     ///< share of those that no other stream also touches
  double shadowed = 0;   ///< share of those that another stream fetches, moving in step with this one
  double lag = 0;        ///< tiles between the two
  bool in_turn = false;  ///< one's loop ends before the other's begins
};

/// How long a GPU thread waits for a stream's loads.
struct stream_wait {
  double time = 0;  ///< seconds
  double trips = 0;
  double loads = 0;  ///< distinct ones that leave L1 in a trip
};

/// Room for the streams of a kernel with up to Size accesses. Nothing is allocated.
template <std::size_t Size>
struct stream_storage {
  stream streams[Size];
  double offsets[Size]{};
  stream_wait waits[Size];
};

template <std::size_t Size, class Work>
constexpr void with_storage_for(Work& work) {
  stream_storage<Size> storage;
  work(storage);
}

/// Calls `work` with storage that fits `accesses`, so that small kernels do not pay for large ones.
template <class Work>
constexpr void with_stream_storage(std::size_t accesses, Work work) {
  if (accesses <= 5) {
    with_storage_for<5>(work);
  } else if (accesses <= 24) {
    with_storage_for<24>(work);
  } else {
    with_storage_for<limits::accesses>(work);
  }
}

constexpr bool same_buffer(const memory_access& a, const memory_access& b) {
  return a.space == b.space && a.buffer == b.buffer;
}

constexpr bool same_pattern(const memory_access& a, const memory_access& b) {
  if (a.kind != b.kind || a.bytes != b.bytes || !same_buffer(a, b)) return false;
  for (int loop = 0; loop < limits::loop_depth; ++loop) {
    if (a.counts[loop] != b.counts[loop]) return false;
  }
  return a.stride == b.stride && a.block_stride == b.block_stride && a.step == b.step &&
         a.random == b.random && a.window == b.window && a.per == b.per && a.active == b.active &&
         a.lane_use == b.lane_use && a.batch == b.batch && a.after == b.after && a.conflicts == b.conflicts &&
         a.sectors == b.sectors && a.async == b.async && a.non_temporal == b.non_temporal &&
         a.cache == b.cache && a.type == b.type;
}

constexpr void add_direction(stream& s, double stride, double extent, int slot) {
  if (stride == 0 || extent <= 1) return;
  (stride < 0 ? s.low : s.high) += (extent - 1) * stride;
  const direction added{stride < 0 ? -stride : stride, extent, slot, stride < 0};
  int at = s.rank++;
  for (; at > 0 && s.directions[at - 1].stride > added.stride; --at) s.directions[at] = s.directions[at - 1];
  s.directions[at] = added;
}

/// Applies the defaults: axes continue row by row, tiles continue their threads, steps are dense planes.
constexpr void resolve_directions(stream& s, const extents& items, const tiling& t) {
  const memory_access& a = *s.access;
  const bool shared = a.space == memory_space::shared;
  const extents& shape = shared ? t.block : items;
  const box whole = first_tiles(t, s.tile, s.tiles);

  auto next_stride = static_cast<double>(a.bytes);
  double next_block_stride = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double stride = axis < a.stride.given ? static_cast<double>(a.stride.bytes[axis]) : next_stride;
    next_stride = stride * static_cast<double>(shape[axis]);
    if (t.tile[axis] == 1 && t.grid[axis] == 1 && a.block_stride.given == 0) continue;

    double block_stride = stride * static_cast<double>(t.block[axis]);
    if (axis < a.block_stride.given) {
      block_stride = static_cast<double>(a.block_stride.bytes[axis]);
    } else if (a.block_stride.given > 0) {
      block_stride = next_block_stride;
    }
    next_block_stride = block_stride * math::ceil(t.grid[axis]);
    s.thread_stride[axis] = stride;
    add_direction(s, stride, whole.extent[axis], axis);
    if (!shared) add_direction(s, block_stride, whole.extent[3 + axis], 3 + axis);
  }

  double plane = static_cast<double>(a.bytes) * shape.total();
  bool moved = false;
  for (int loop = 0; loop < limits::loop_depth && s.count != 1; ++loop) {
    const double trips = a.counts[loop];
    // A CPU's skipped accesses leave gaps within lines; so do idle lanes, but idle waves leave lines out.
    if (trips < 1 && (a.stride.given == 0 || s.tile.threads() > 1))
      s.density *= a.stride.given == 0 ? trips : math::min(1.0, trips / a.lane_use);
    if (trips <= 1) continue;
    const double unstated = a.random == randomness::none ? plane : 0;
    const double step = loop < a.step.given ? static_cast<double>(a.step.bytes[loop]) : unstated;
    if (step == 0 && moved) s.repeats *= trips;
    moved = moved || step != 0;
    // A loop that goes round the footprint in whole steps comes back to its own addresses.
    const double lap = step != 0 && s.footprint > 0 ? s.footprint / math::abs(step) : trips;
    const bool comes_round = lap < trips && lap >= 1 && lap == math::floor(lap);
    if (comes_round) s.repeats *= trips / lap;
    add_direction(s, step, comes_round ? lap : trips, in_loop);
    plane *= trips;
  }
}

/// A pattern that wraps only ever lands on multiples of what its strides and the footprint share.
constexpr void resolve_wrap(stream& s, double sector) {
  if (s.high - s.low > limits::extent && s.footprint == 0) {
    refuse(s.access->buffer, ": stride, step and count overflow: the addresses must span under 2^60 bytes");
  }
  if (s.footprint == 0) return;
  s.reach = math::ceil(s.footprint / sector) * sector;
  if (s.high - s.low <= s.footprint) return;
  s.wrap_period = static_cast<std::int64_t>(s.footprint);
  std::int64_t pitch = s.wrap_period;
  for (int i = 0; i < s.rank; ++i)
    pitch = math::gcd(pitch, static_cast<std::int64_t>(math::min(s.directions[i].stride, limits::extent)));
  const double per_landing = s.members * math::ceil(s.width / sector) * sector;
  s.reach = math::min(s.reach, s.footprint / static_cast<double>(pitch) * per_landing);
}

constexpr void resolve(stream& s, const kernel_view& k, const tiling& t, double sector) {
  const memory_access& a = *s.access;
  s.footprint = detail::stated_footprint(k, a).value;
  s.width = static_cast<double>(a.bytes);
  s.tile = first_threads(t, threads_doing(a, t));
  s.tiles = tiles_doing(a, t);
  const bool anywhere = a.random != randomness::none && a.window.value == 0;
  if (anywhere) {
    s.width = s.footprint;
  } else {
    s.width = math::max(s.width, a.window.value);
    s.low = s.offsets[0];
    s.high = s.offsets[s.members - 1];
    resolve_directions(s, k.items, t);
  }
  s.high += s.width;
  resolve_wrap(s, sector);
}

/// Groups the accesses of `k` into `streams`, and returns how many those are.
constexpr int gather_streams(const kernel_view& k, const tiling& t, double sector, stream* streams,
                             double* offsets) {
  int found = 0;
  const memory_access* const end = k.accesses.end();
  for (const memory_access* a = k.accesses.begin(); a != end; ++a) {
    const double count = a->count();
    int buffer = found;
    bool placed = count == 0;
    for (int i = found - 1; i >= 0 && !placed; --i) {
      if (!same_buffer(*streams[i].access, *a)) continue;
      buffer = i;
      placed = same_pattern(*streams[i].access, *a);
    }
    if (placed) continue;

    stream& s = streams[found++];
    s.access = a;
    s.buffer = buffer;
    s.count = count;
    s.offsets = offsets;
    for (const memory_access* b = a; b != end; ++b) {
      if (b == a || same_pattern(*a, *b)) offsets[s.members++] = static_cast<double>(b->offset);
    }
    if (s.members > 1) detail::sort(offsets, offsets + s.members, [](double x, double y) { return x < y; });
    offsets += s.members;
    resolve(s, k, t, sector);
  }
  return found;
}

}  // namespace rafter::model
