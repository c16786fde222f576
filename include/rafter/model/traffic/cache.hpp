// The bytes of a buffer that each cache fails to keep between two uses.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/traffic/buffers.hpp>

namespace rafter::model {

struct cache {
  double capacity = 0;  ///< the reuse distance at which half the accesses miss; 0 for an absent level
  double edge = 8;      ///< how sharply
  double sharers = 1;   ///< CPU threads whose tiles pass through it
  double favoured =
      0;  ///< the capacity for lines that blocks share, where those outlast written ones; else 0
  double most_crowding = 1;  ///< of a buffer's lines into some of its sets
};

/// Share of the reuses at `distance` bytes that miss: 1 / (1 + (capacity / distance)^edge), stretched so that
/// it is exactly 0 below a third of the capacity and 1 above three times it.
constexpr double miss(double distance, const cache& c) {
  constexpr double reach = 3;
  constexpr double log_reach = 1.0986122886681098;
  if (distance >= reach * c.capacity) return 1;
  if (distance * reach <= c.capacity) return 0;
  const double tail = 1 / (1 + math::exp(c.edge * log_reach));
  return (1 / (1 + math::pow(c.capacity / distance, c.edge)) - tail) / (1 - 2 * tail);
}

/// The share of `b` that is still cached when the same accesses come again after `distance` bytes. Random
/// addresses differ from run to run, so the `undrawn` rest of their buffer competes for the cache too.
constexpr double kept_from_last_run(const buffer& b, double distance, double undrawn, const cache& c) {
  if (undrawn < 1) return 1 - miss(distance, c);
  const double kept = 1 - miss(distance + undrawn, c);
  const bool evenly = b.access->random != randomness::cycle;  // a chase comes to the oldest line next
  return evenly ? math::max(kept, math::min(1 - miss(distance, c), (c.capacity - distance) / undrawn)) : kept;
}

struct hierarchy {
  cache levels[cache_levels];  ///< nearest first
  schedule order;
  double line;       ///< bytes of cache that a scattered granule takes up
  double parts = 1;  ///< CPU threads, each of which takes a stretch of the tiles

  /// Cache space that so many bytes of `b` take up.
  [[nodiscard]] constexpr double held_by(const buffer& b, double bytes) const {
    if (!b.random) return bytes;
    const double room = b.all.buffer_size > 0 && b.access->window.value == 0 ? b.all.buffer_size : b.unique;
    return math::max(bytes, math::min(bytes * line / order.granule, room));
  }
};

/// Of one CPU thread, or of a whole GPU.
struct misses {
  double first = 0;  ///< bytes that come to the first cache, less what is asked for at the same time
  double beyond[cache_levels]{};  ///< bytes that each level passes on
};

/// Bytes that must be read or written once: a lower bound.
struct compulsory_bytes {
  double read = 0;
  double cold_read = 0;  ///< the part that no cache holds at the start
  double written = 0;
  double laps = 0;  ///< what going round a large buffer again and again adds to those; no part of the floor

  /// What must reach DRAM even if caches of this size held all that they could.
  [[nodiscard]] constexpr double beyond(double caches) const {
    return cold_read + math::max(0.0, read - cold_read - caches) + math::max(0.0, written - caches);
  }
  [[nodiscard]] constexpr double swept() const { return read + written + laps; }
};

/// A launch's buffers in a device's caches.
class cache_walk {
 public:
  constexpr cache_walk(const buffer_set& buffers, const hierarchy& caches, cache_state state)
      : buffers_(buffers), caches_(caches), state_(state) {
    for (const buffer& b : buffers) {
      footprint_ += b.unique;
      if (b.cached) all_held_ += caches_.held_by(b, b.unique);
    }
  }

  [[nodiscard]] constexpr double footprint() const { return footprint_; }

  /// Of the streams of `b` that have one of `uses`. For writes, a line that is cached but clean is a miss if
  /// `write_backs` are wanted, and a hit if fetches are.
  constexpr misses missed(const buffer& b, int uses, bool write_backs = true) {
    const double* const kept = uses == writing && write_backs ? b.kept_dirty : b.kept;
    if (b.all_of_it_is(uses)) return missed(b, b.all, b.footprint, kept);
    return missed(b, b.only(uses), uses == reading ? b.read : b.written, kept);
  }

  /// Of the stream at `index`, if it shared nothing with the others.
  constexpr misses missed_alone(const buffer& b, int index) {
    const stream_view alone{b.all.streams + index, 1, b.all.streams[index]->uses, b.all.buffer_size};
    return missed(b, alone, distinct_bytes(alone, whole_launch, *caches_.order.launch, caches_.order.granule),
                  b.kept);
  }

  [[nodiscard]] constexpr compulsory_bytes compulsory() const {
    compulsory_bytes total;
    for (const buffer& b : buffers_) {
      if (!b.cached) continue;
      const double read = b.read * (1 - b.fresh);
      total.read += read;
      total.cold_read += read * cold_share(b, b.only(reading));
      total.written += b.written;
      for (int i = 0; i < b.all.size && b.unique > footprint_ / 8; ++i)
        total.laps += laps_of(*b.all.streams[i], b);
    }
    return total;
  }

 private:
  /// Cache space that a window needs: the distance of a reuse after that time.
  [[nodiscard]] constexpr double held(double time) const {
    if (time >= caches_.order.end) return all_held_;
    double total = 0;
    for (const buffer& b : buffers_) total += b.cached ? caches_.held_by(b, b.footprint.at(time)) : 0;
    return total;
  }

  /// In the sets that they fall into, `bytes` of a column are as dense as so many more would be in all of
  /// them.
  [[nodiscard]] static constexpr double crowded(const buffer& b, double bytes, const cache& c) {
    return math::max(0.0, math::min(bytes * math::min(b.crowding, c.most_crowding), b.spread) - bytes);
  }

  /// Of that space, what is not only written.
  [[nodiscard]] constexpr double read_share(double time) const {
    double read = 0;
    for (const buffer& b : buffers_)
      read += b.cached && b.read > 0 ? caches_.held_by(b, b.footprint.at(time)) : 0;
    return math::min(1.0, read / held(time));
  }

  /// Blocks do not really run in rounds: each starts when another ends. So one finds what an earlier one left
  /// after only the tiles that lie between the two.
  constexpr double staggered_distance(const stream_view& streams, double of_a_round) {
    const schedule one_by_one{caches_.order.launch, 1, caches_.order.at_once, caches_.order.granule};
    curve in_round;
    curve_finder(streams, one_by_one, in_round).find(of_a_round);
    const double lag =
        in_round.size > 1 ? math::max(1.0, in_round.knots[in_round.size - 2].time) : one_by_one.end;
    if (lag != staggered_.time) {
      staggered_ = {lag, 0};
      for (const buffer& b : buffers_) {
        if (b.cached)
          staggered_.bytes += caches_.held_by(
              b, distinct_bytes(b.all, one_by_one.window_of(lag), *one_by_one.launch, one_by_one.granule));
      }
    }
    return staggered_.bytes;
  }

  constexpr misses missed(const buffer& b, const stream_view& streams, double unique, const double* kept) {
    curve own;
    curve_finder(streams, caches_.order, own).find(unique);
    return missed(b, streams, own, kept);
  }

  constexpr misses missed(const buffer& b, const stream_view& streams, const curve& c, const double* kept) {
    const double end = math::max(math::min(1.0, caches_.order.end), caches_.order.end / caches_.parts);
    const double cold = cold_share(b, streams);
    // A launch that ends by going over its data again runs on into the next as it ran itself.
    const bool steady = cold == 0 && !b.has_history && c.size > 1 &&
                        (b.random || c.total() - c.at(0.9 * end) < 1e-3 * c.total());
    misses m{c.slopes[0] * end};
    double first_use[cache_levels] = {m.first, m.first, m.first};
    for (int i = 0; i + 1 < c.size; ++i) {
      const double time = c.knots[i].time;
      const double bend = c.slopes[i] - c.slopes[i + 1];
      double distance = held(time);
      const bool between_rounds = time == caches_.order.at_once && time > 1;
      if (between_rounds && bend > 0.01 * c.slopes[0] && miss(distance, caches_.levels[0]) > 0)
        distance = math::min(distance, staggered_distance(streams, c.knots[i].bytes));
      for (int level = 0; level < cache_levels; ++level) {
        const cache& at = caches_.levels[level];
        if (time >= end * at.sharers) continue;
        const double reused =
            bend * (steady && time >= caches_.order.at_once ? end : end - time / at.sharers);
        first_use[level] -= reused;
        const double more = b.crowding > 1 ? crowded(b, b.footprint.at(time), at) : 0;
        const bool shared_by_blocks =
            at.favoured > 0 && !steady && b.written == 0 && time >= caches_.order.at_once;
        m.beyond[level] +=
            reused *
            (shared_by_blocks
                 ? miss(distance * read_share(time), {at.favoured, at.edge})
                 : miss(more + (at.sharers == 1 || time >= end ? distance : held(time * at.sharers)), at));
      }
    }
    for (int level = 0; level < cache_levels; ++level) {
      const double hits = b.has_history ? kept[level] : kept_from_last_launch(b, end, caches_.levels[level]);
      m.beyond[level] += math::max(0.0, first_use[level]) * (1 - hits * (1 - cold));
      if (level > 0 && m.beyond[level] > m.beyond[level - 1]) m.beyond[level] = m.beyond[level - 1];
    }
    return m;
  }

  [[nodiscard]] constexpr double kept_from_last_launch(const buffer& b, double end, const cache& c) const {
    if (c.capacity == 0) return 0;
    const double distance = held(end * c.sharers) + (b.crowding > 1 ? crowded(b, b.unique, c) : 0);
    const double undrawn =
        b.random ? b.all.buffer_size - caches_.held_by(b, b.footprint.at(end * c.sharers)) : 0;
    return kept_from_last_run(b, distance, undrawn, c);
  }

  /// The share of the streams' bytes that no cache holds at the start.
  [[nodiscard]] constexpr double cold_share(const buffer& b, const stream_view& v) const {
    int warm = 0;
    int cold = 0;
    for (int i = 0; i < v.size; ++i) {
      if ((v.streams[i]->uses & v.uses) != 0) ++(starts_cold(*v.streams[i]) ? cold : warm);
    }
    if (cold == 0 || warm == 0) return cold > 0 ? 1 : 0;
    double bytes = 0;
    for (int i = 0; i < v.size; ++i) {
      if (starts_cold(*v.streams[i]) && (v.streams[i]->uses & v.uses) != 0)
        bytes += distinct_bytes({v.streams + i, 1, v.uses, v.buffer_size}, whole_launch,
                                *caches_.order.launch, caches_.order.granule);
    }
    return math::min(1.0, bytes / (v.uses == reading ? b.read : (v.uses == writing ? b.written : b.unique)));
  }

  [[nodiscard]] constexpr bool starts_cold(const stream& s) const {
    return (s.access->cache == cache_state::inherit ? state_ : s.access->cache) == cache_state::cold;
  }

  [[nodiscard]] constexpr double laps_of(const stream& s, const buffer& b) const {
    if ((s.period == 0 && (s.visits <= 1 || s.depth == 0)) || s.access->random != randomness::none) return 0;
    region unwrapped{};
    stream straight = s;
    straight.period = 0;
    cover(unwrapped, straight, whole_launch, *caches_.order.launch, caches_.order.granule);
    return math::max(0.0, unwrapped.touched() * (s.depth > 0 ? math::max(1.0, s.visits) : 1) - b.unique);
  }

  const buffer_set& buffers_;
  const hierarchy& caches_;
  cache_state state_;
  double footprint_ = 0;
  double all_held_ = 0;
  knot staggered_{};  ///< the latest, since buffers mostly agree
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
