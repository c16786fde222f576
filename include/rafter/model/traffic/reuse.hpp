// Which of a stream's bytes a cache fails to keep between two uses.
//
// A cache that holds the last n tiles misses, for each new tile, the slope of the footprint at n (Denning's
// working set). So each bend in a stream's footprint is a reuse, and all that is held there is its distance.
#pragma once

#include <rafter/model/traffic/footprint.hpp>

namespace rafter::model {

struct cache {
  double capacity = 0;  ///< the reuse distance at which half the accesses miss; 0 for an absent level
  double edge = 8;      ///< how sharply
  double sharers = 1;   ///< CPU threads whose tiles pass through it
};

/// Share of a sweep's reuses at `distance` bytes that miss: 1 - 1 / (1 + (distance / capacity)^edge),
/// stretched so that it is exactly 0 below a third of the capacity and 1 above three times it.
constexpr double miss(double distance, const cache& c) {
  constexpr double reach = 3;
  if (distance >= reach * c.capacity) return 1;
  if (distance * reach <= c.capacity) return 0;
  const double tail = 1 / (1 + math::pow(reach, c.edge));
  return (1 / (1 + math::pow(c.capacity / distance, c.edge)) - tail) / (1 - 2 * tail);
}

/// Uniform addresses hit in proportion to what the cache holds, so their misses rise more slowly.
constexpr double uniform_miss(double distance, const cache& c) {
  const double held = c.capacity > 0 ? c.capacity / math::knee(distance, c.capacity, 0.01) : 0;
  return math::min(miss(distance, c), math::max(0.0, 1 - held));
}

/// What remains of a stream's `missed` bytes once a stream in step with it has fetched the same lines.
/// `together` tiles use the cache at once.
constexpr double unshadowed(double missed, const stream_set& set, const stream& s, const cache& c,
                            double together) {
  if (s.shadowed == 0) return missed;
  const double tiles = s.in_turn ? math::max(s.lag, together) : s.lag;
  const double hits = 1 - miss(tiles < 1 ? set.sector : set.held(tiles), c);
  return missed - s.shadowed * hits * (s.members == 1 ? missed : math::min(missed, s.unique));
}

/// Bytes that the rest of a sequence touches between an access and the last use of its data.
struct buffer_gap {
  const memory_access* access;
  double bytes = 0;
};

inline constexpr int cache_levels = 3;

struct hierarchy {
  cache levels[cache_levels];  ///< nearest first
  double together = 1;         ///< tiles that run at once
  cache_state state = cache_state::warm;
  list_view<buffer_gap> gaps{};
};

struct stream_traffic {
  double per_tile = 0;            ///< distinct bytes of one tile
  double swept = 0;               ///< over the launch, if only a tile's neighbouring accesses share bytes
  double lap = 0;                 ///< distance at which the stream has been over its whole footprint
  double beyond[cache_levels]{};  ///< bytes that each level misses
};

class reuse_walk {
 public:
  constexpr reuse_walk(const stream_set& set, const stream& s, const hierarchy& caches)
      : set_(set), s_(s), caches_(caches) {}

  constexpr stream_traffic traffic() {
    if (s_.access->random == randomness::none) {
      walk_affine();
    } else {
      walk_random();
    }
    first_touch();
    for (int level = 0; level < cache_levels; ++level) {
      out_.beyond[level] = unshadowed(out_.beyond[level], set_, s_, caches_.levels[level], caches_.together);
      out_.beyond[level] = math::min(out_.beyond[level], level == 0 ? out_.swept : out_.beyond[level - 1]);
    }
    return out_;
  }

 private:
  struct sample {
    double tiles;
    double bytes;
  };

  /// `bytes` are used again after `tiles` tiles. Returns that distance in bytes.
  constexpr double reuse(double bytes, double tiles, double extra = 0, bool uniform = false) {
    const double own = set_.held(tiles) + extra;
    for (int level = 0; level < cache_levels; ++level) {
      const cache& c = caches_.levels[level];
      const double distance = c.sharers == 1 ? own : set_.held(tiles * c.sharers) + extra;
      out_.beyond[level] += bytes * (uniform ? uniform_miss(distance, c) : miss(distance, c));
    }
    return own;
  }

  /// The first use in a launch hits only what the previous launch left behind.
  constexpr void first_touch() {
    const double bytes = unique_;
    double others = 0;
    for (const buffer_gap& gap : caches_.gaps) {
      if (gap.access == s_.access) others = gap.bytes;
    }
    others += undrawn(tiles_, s_.width);
    double distance = 0;
    if (starts_cold(s_, caches_.state)) {
      for (double& beyond : out_.beyond) beyond += bytes;
      if (out_.lap == 0) distance = set_.held(all_tiles_);
    } else {
      distance = reuse(bytes, all_tiles_, others, s_.access->random == randomness::uniform);
    }
    if (out_.lap == 0) out_.lap = distance;
  }

  /// Random addresses differ from run to run, so the range not yet drawn competes for the cache too.
  [[nodiscard]] constexpr double undrawn(double tiles, double range) const {
    if (s_.access->random == randomness::none) return 0;
    return s_.weight * math::max(0.0, range - set_.swept(s_, tiles) * set_.line / set_.sector);
  }

  constexpr void walk_random() {
    const double each = math::ceil(static_cast<double>(s_.access->bytes) / set_.sector) * set_.sector;
    const double per_tile = each * separate_draws(s_, s_.tile);
    out_.per_tile = per_tile;
    out_.swept = per_tile * tiles_;
    // An address comes up again once the tiles that run together have drawn all that they can reach.
    const double reachable = math::max(s_.width, set_.swept(s_, caches_.together));
    const double lap_tiles = math::max(1.0, reachable / per_tile);

    const double again = math::max(0.0, out_.swept - unique_);
    out_.lap = reuse(again, math::min(lap_tiles, all_tiles_), undrawn(lap_tiles, reachable),
                     s_.access->random == randomness::uniform);
  }

  constexpr void walk_affine() {
    const double one = tiles_ > 1 || s_.wrap_period != 0 ? set_.swept(s_, 1) : unique_;
    out_.per_tile = slope_ = math::min(one, s_.reach);
    out_.swept = one * s_.repeats * tiles_;
    if (const double again = out_.swept - slope_ * tiles_; again > 0) {  // a tile's own loops come round
      reuse(again, math::min(caches_.together, all_tiles_));
    }
    if (tiles_ <= 1 || slope_ * tiles_ <= unique_ * (1 + tolerance / 8)) return;
    const double all = s_.wrap_period != 0 ? set_.swept(s_, tiles_) : unique_;
    follow({1, one}, {tiles_, all}, one * tiles_ <= all * (1 + tolerance / 8));
  }

  /// Splits a stretch of the footprint until it is straight: at the end of a row or plane of tiles if one
  /// lies inside, else at the geometric mean.
  constexpr void follow(sample from, sample to, bool straight) {
    if (from.bytes >= s_.reach || straight || to.tiles <= from.tiles * resolution ||
        to.tiles - from.tiles < 2) {
      stretch(from, to);
      return;
    }
    const double row = set_.launch.grid[0];
    const double plane = row * set_.launch.grid[1];
    double tiles = math::ceil(math::sqrt(from.tiles * to.tiles));
    if (tiles > row) tiles = math::max(from.tiles + 1, math::floor(tiles / row) * row);
    if (from.tiles < plane && plane < to.tiles) tiles = plane;
    if (from.tiles < row && row < to.tiles) tiles = row;
    const sample middle{math::min(tiles, to.tiles - 1), set_.swept(s_, math::min(tiles, to.tiles - 1))};

    const double before = slope(from, middle);
    if (before - slope(middle, to) <= tolerance * before) {
      stretch(from, to);
      return;
    }
    follow(from, middle, false);
    follow(middle, to, false);
  }

  constexpr void stretch(sample from, sample to) {
    const double rise = slope(from, to);
    if (from.bytes >= s_.reach) {
      bend(from.tiles, 0);
      return;
    }
    bend(from.tiles, rise);
    if (to.bytes > s_.reach) bend(from.tiles + (s_.reach - from.bytes) / rise, 0);  // the addresses wrap here
  }

  constexpr void bend(double tiles, double new_slope) {
    if (slope_ <= 0 || new_slope >= slope_ * (1 - 1e-6)) return;
    // Tiles that run together share what any of them fetches, whatever the cache can keep. Those that
    // meet only by wrapping do so at different times.
    const double apart =
        new_slope <= 0 && s_.wrap_period != 0 && tiles > 1 ? 1 : math::min(1.0, tiles / caches_.together);
    const double distance = reuse((slope_ - new_slope) * (tiles_ - tiles) * apart, tiles);
    slope_ = new_slope;
    if (new_slope <= 0) out_.lap = distance;
  }

  static constexpr double slope(sample from, sample to) {
    return math::max(0.0, to.bytes - from.bytes) / (to.tiles - from.tiles);
  }

  static constexpr double tolerance = 0.04;  ///< a smaller change of slope is no bend
  static constexpr double resolution = 1.3;  ///< ratio of tiles to which a bend is located

  const stream_set& set_;
  const stream& s_;
  const hierarchy& caches_;
  // One thread's stretch of the launch.
  double all_tiles_ = math::max(1.0, set_.launch.tiles / set_.parts);
  double tiles_ = math::max(1.0, s_.tiles / set_.parts);
  double unique_ = set_.parts == 1 ? s_.unique : math::min(s_.reach, set_.swept(s_, tiles_));
  double slope_ = 0;  ///< new bytes a tile
  stream_traffic out_;
};

constexpr stream_traffic traffic_of(const stream_set& set, const stream& s, const hierarchy& caches) {
  return reuse_walk(set, s, caches).traffic();
}

}  // namespace rafter::model
