// The tile that a block touches on one trip, and how its loops move it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/observe/layout_fit.hpp>
#include <rafter/program/waves/grid.hpp>
#include <rafter/program/waves/tiles.hpp>

namespace rafter::model::following {

struct sweep_pattern {
  std::vector<byte_range> tile{};         ///< of the first block, on the first trip
  std::vector<describing::mode> loops{};  ///< innermost first
  double block_bytes = 0;  ///< that a block requests if it makes every trip with the whole tile
  observing::index_fit blocks{};
  bool regular_blocks = true;
  bool regular_outer_loop = true;
  bool regular_inner_loops = true;
  std::map<block_place, double>
      recorded{};  ///< the `block_bytes` of each recorded block that makes the access
};

inline bool blocks_move_alike(const sweep_pattern& x, const sweep_pattern& y) {
  if (!x.regular_blocks || !y.regular_blocks) return x.regular_blocks == y.regular_blocks;
  return x.blocks.nested == y.blocks.nested &&
         (x.blocks.nested.given > 0 || std::equal(x.blocks.strides, x.blocks.strides + 3, y.blocks.strides));
}

/// Whether some recorded block does most of `x` without `y`.
inline bool occurs_without(const sweep_pattern& x, const sweep_pattern& y) {
  return std::ranges::any_of(x.recorded, [&](const auto& block) {
    const auto other = y.recorded.find(block.first);
    return block.second / x.block_bytes >
           0.5 + (other != y.recorded.end() ? other->second / y.block_bytes : 0);
  });
}

/// One request of a recorded block.
struct visit {
  std::size_t use = 0;
  std::size_t wave = 0;
  std::vector<loop_place> loops{};
  std::size_t lane = 0;  ///< an active one, clear of the edge at which a stencil wraps or clamps
  std::int64_t offset = 0;
  std::vector<byte_range> ranges{};
  double bytes = 0;
};

/// Finds the loops and the tile of one use, from its requests in one block.
class loop_fitter {
 public:
  loop_fitter(std::vector<const visit*> visits, const std::set<std::size_t>& shortened)
      : visits_(std::move(visits)) {
    const visit& first = *visits_.front();
    std::erase_if(visits_, [&](const visit* v) {
      return !std::equal(v->loops.begin(), v->loops.end(), first.loops.begin(), first.loops.end(),
                         [](const loop_place& a, const loop_place& b) { return a.loop == b.loop; });
    });
    std::set<std::tuple<std::size_t, std::int64_t, std::vector<loop_place>>>
        seen;  // a trip may be tried and then run
    std::erase_if(visits_,
                  [&seen](const visit* v) { return !seen.emplace(v->wave, v->offset, v->loops).second; });
    constexpr std::int64_t most_trips_in_tile = 256;
    std::int64_t trips = 1;
    bool whole = true;
    for (std::size_t i = 0; i < first.loops.size(); ++i) {
      levels_.push_back(fit_level(i));
      trips = std::min(trips * std::min(levels_[i].trips, most_trips_in_tile + 1), most_trips_in_tile + 1);
      whole = whole && !shortened.contains(first.loops[i].loop) && trips <= most_trips_in_tile;
      if (whole && (!levels_[i].regular || first.loops.size() - i > most_loops)) in_tile_ = i + 1;
    }
  }

  [[nodiscard]] sweep_pattern pattern() const {
    sweep_pattern p;
    const std::vector<loop_place> anchor = fullest_trip();
    std::int64_t moved = 0;
    double trips = 1;
    for (std::size_t i = in_tile_; i < levels_.size(); ++i) {
      const level& l = levels_[i];
      if (l.trips == 1) continue;
      moved += (anchor[i - in_tile_].trip - l.first) / l.every * l.step;
      trips *= static_cast<double>(l.trips);
      p.regular_inner_loops = p.regular_inner_loops && p.regular_outer_loop;
      p.regular_outer_loop = l.regular;
      const bool continues = !p.loops.empty() && p.loops.back().extent * p.loops.back().stride == l.step;
      if (continues || p.loops.size() == most_loops) {
        p.loops.back().extent = static_cast<std::int64_t>(std::min<double>(
            most_trips, 1.0 * static_cast<double>(p.loops.back().extent) * static_cast<double>(l.trips)));
        p.regular_outer_loop = l.regular && continues;
      } else {
        p.loops.push_back({l.trips, l.step});
      }
    }
    for (const visit* v : visits_) {
      if (outer_trips(*v) != anchor) continue;
      p.block_bytes += trips * v->bytes;
      for (const byte_range& r : v->ranges) p.tile.push_back({r.low - moved, r.high - moved});
    }
    join_ranges(p.tile);
    return p;
  }

 private:
  static constexpr std::size_t most_loops =
      limits::loop_depth - 1;  // the last count is the share of the tiles

  struct level {
    std::int64_t first = 0;  ///< trip
    std::int64_t every = 1;  ///< so many trips make one access
    std::int64_t trips = 1;
    std::int64_t step = 0;
    bool regular = true;
  };
  using line = std::map<std::int64_t, std::int64_t>;  // offsets by trip

  [[nodiscard]] std::vector<loop_place> outer_trips(const visit& v) const {
    return {v.loops.begin() + static_cast<std::ptrdiff_t>(in_tile_), v.loops.end()};
  }

  [[nodiscard]] std::vector<loop_place> fullest_trip() const {
    std::map<std::vector<loop_place>, double> bytes;
    for (const visit* v : visits_) bytes[outer_trips(*v)] += v->bytes;
    return std::max_element(bytes.begin(), bytes.end(),
                            [](const auto& a, const auto& b) { return a.second < b.second; })
        ->first;
  }

  /// One wave's addresses over the longest run of a loop, with the other loops standing still.
  [[nodiscard]] line longest_line(std::size_t depth) const {
    std::map<std::pair<std::size_t, std::vector<loop_place>>, line> lines;
    for (const visit* v : visits_) {
      std::vector<loop_place> others = v->loops;
      others[depth].trip = 0;
      lines[{v->wave, std::move(others)}].emplace(v->loops[depth].trip, v->offset);
    }
    const auto length = [](const line& l) { return l.rbegin()->first - l.begin()->first; };
    return std::max_element(lines.begin(), lines.end(),
                            [&](const auto& a, const auto& b) { return length(a.second) < length(b.second); })
        ->second;
  }

  /// An irregular loop is spread evenly over the addresses that it was seen at.
  [[nodiscard]] level fit_level(std::size_t depth) const {
    const line seen = longest_line(depth);
    level l{seen.begin()->first, 0};
    for (const auto& entry : seen) l.every = std::gcd(l.every, entry.first - l.first);
    if (l.every == 0) return {l.first};
    l.trips = (seen.rbegin()->first - l.first) / l.every + 1;
    std::map<std::int64_t, std::int64_t> trips_by_step;
    byte_range reach{seen.begin()->second, seen.begin()->second};
    for (auto from = seen.begin(), to = std::next(from); to != seen.end(); from = to++) {
      const std::int64_t trips = (to->first - from->first) / l.every;
      if ((to->second - from->second) % trips == 0)
        trips_by_step[(to->second - from->second) / trips] += trips;
      reach = {std::min(reach.low, to->second), std::max(reach.high, to->second)};
    }
    for (const auto& [step, trips] : trips_by_step) {
      const double span = static_cast<double>(std::abs(step)) * static_cast<double>(l.trips - 1);
      const auto seen_span = static_cast<double>(reach.high - reach.low);
      if (4 * trips >= 3 * (l.trips - 1) && std::abs(span - seen_span) <= 0.2 * seen_span)
        return {l.first, l.every, l.trips, step};
    }
    return {l.first, l.every, l.trips, math::round_up(math::ceil_div(reach.high - reach.low, l.trips - 1), 4),
            false};
  }

  std::vector<const visit*> visits_;
  std::vector<level> levels_;
  std::size_t in_tile_ =
      0;  ///< the innermost levels, which are short or irregular, count as part of the tile
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
