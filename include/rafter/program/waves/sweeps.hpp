// How each access sweeps its buffer: the tile that a block touches on one trip, and how loops and blocks move
// it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>

#include <rafter/observe/guard.hpp>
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

/// Records a few blocks in full, and probes others for where their first requests go. To the fitting of
/// layouts, a block is then one thread.
class sweep_finder final : observing::wave_source {
 public:
  std::map<std::size_t, sweep_pattern> patterns;  ///< of the global uses
  std::map<std::size_t, request_sample> shared_requests;

  sweep_finder(block_follower& follower, const launch_setup& launch, const effort& allowed)
      : follower_(follower),
        launch_(launch),
        spare_work_(allowed.on_layouts),
        overdraft_(2 * allowed.in_all) {}

  /// Returns each wave's counts, with its time.
  std::vector<counts> record(const block_place& place) {
    std::vector<visit> visits;
    std::vector<std::size_t> marks;
    std::size_t ranges = 0;
    follower_.on_trial = [&](std::optional<bool> real) {
      if (!real) return marks.push_back(visits.size());
      if (!*real) visits.resize(marks.back());
      marks.pop_back();
    };
    follower_.requests.listener = [&](std::size_t use, const lane_request& r, const copied_box* box) {
      const memory_space space = launch_.memory.buffers[follower_.requests.uses[use].buffer].space;
      if (space == memory_space::shared) keep_request(shared_requests[use], r);
      if (space != memory_space::global || ranges > most_ranges) return;
      ranges += visits.emplace_back(visit_of(use, r, box)).ranges.size();
    };
    follower_.timed = true;
    std::vector<counts> waves = follower_.follow(place);
    follower_.timed = false;
    follower_.on_trial = {};
    follower_.requests.listener = {};
    fit_loops(visits, place);
    return waves;
  }

  /// Returns the grid without the blocks at the end of each axis that touch no memory.
  extents fit_blocks(const extents& grid) {
    observing::place sizes{
        {1, 1, 1, static_cast<int>(grid.x), static_cast<int>(grid.y), static_cast<int>(grid.z)}};
    observing::probe_set probes(*this, sizes);
    const extents working = observing::guarded_items(probes, grid);
    for (int axis = 0; axis < 3; ++axis) sizes.at[3 + axis] = static_cast<int>(working[axis]);
    for (auto& [use, p] : patterns) {
      observing::place home;
      for (std::size_t axis = 0; axis < 3; ++axis)
        home.at[3 + axis] = static_cast<int>(watches_[use].place[axis]);
      probes.at(home);
      missed_probe_ = false;
      const observing::address_fit fit =
          observing::layout_finder(probes, static_cast<int>(use) + 1, home, sizes).find(true);
      p.regular_blocks = fit.found && !missed_probe_;
      p.blocks = straightened(fit.blocks, working);
      for (byte_range& r : p.tile) r = {r.low - fit.shift, r.high - fit.shift};
    }
    return working;
  }

 private:
  static constexpr std::size_t most_ranges = 2'000'000;
  static constexpr int least_probes = 16;

  /// A request to look for in other blocks.
  struct watch {
    block_place place{};
    visit first{};
  };

  /// Rows that alternate by less than a sector, as a chequerboard's do, are one even sweep.
  static observing::index_fit straightened(const observing::index_fit& fit, const extents& grid) {
    if (fit.nested.given == 0) return fit;
    const std::int64_t stride = fit.nested.modes[0].stride;
    double even = 1;
    for (int i = 0; i < fit.nested.given; ++i) {
      const describing::mode& m = fit.nested.modes[i];
      const double apart = std::abs(static_cast<double>(m.stride) - even * static_cast<double>(stride));
      if (apart * static_cast<double>(m.extent - 1) >= sector_bytes) return fit;
      even *= static_cast<double>(m.extent);
    }
    observing::index_fit straight;
    for (int axis = 0; axis < 3; ++axis)
      straight.strides[axis] =
          grid[axis] == 1 ? 0 : stride * (axis > 0 ? grid.x : 1) * (axis > 1 ? grid.y : 1);
    return straight;
  }

  visit visit_of(std::size_t use, const lane_request& r, const copied_box* box) const {
    lane_mask rest = r.lanes;
    for (int n = std::min(5, std::popcount(r.lanes) / 2); n > 0; --n) rest &= rest - 1;
    visit v{use, follower_.current_wave(), follower_.current_loops(), first_lane(rest),
            r.offsets[first_lane(rest)]};
    const int bytes = follower_.requests.site_of(use).bytes;
    for (lane_mask left = box == nullptr ? r.lanes : 0; left != 0; left &= left - 1)
      v.ranges.push_back({r.offsets[first_lane(left)], r.offsets[first_lane(left)] + bytes});
    if (box != nullptr) v.ranges = {box->run};
    for (std::size_t d = 0; box != nullptr && d < box->rows.size(); ++d) {
      const std::size_t inner = v.ranges.size();
      for (std::size_t i = 0; i < inner * static_cast<std::size_t>(box->rows[d].extent - 1); ++i)
        v.ranges.push_back({v.ranges[i].low + box->rows[d].stride, v.ranges[i].high + box->rows[d].stride});
    }
    for (const byte_range& range : v.ranges) v.bytes += static_cast<double>(range.high - range.low);
    join_ranges(v.ranges);
    return v;
  }

  void fit_loops(const std::vector<visit>& visits, const block_place& place) {
    std::map<std::size_t, std::vector<const visit*>> by_use;
    for (const visit& v : visits) by_use[v.use].push_back(&v);
    for (const auto& [use, own] : by_use) {
      sweep_pattern p = loop_fitter(own, follower_.shortened).pattern();
      sweep_pattern& fullest = patterns[use];
      fullest.recorded[place] = p.block_bytes;
      if (p.block_bytes <= 1.1 * fullest.block_bytes) continue;
      p.recorded = std::move(fullest.recorded);
      fullest = std::move(p);
      watches_[use] = {place, *own.front()};
    }
  }

  /// Site 0 says that the block touches global memory at all, and each use is the site after its index.
  observing::wave_summary run(const observing::place& at, int /*lanes*/, const observing::place& /*sizes*/,
                              observing::event_sink& sink) override {
    constexpr std::int64_t once = 1;
    if (spare_work_ < (probes_ < least_probes ? -overdraft_ : 0)) {
      missed_probe_ = true;
      sink.take({0, &once});
      return {};
    }
    std::uint64_t waves = follower_.waves_are_independent() ? 0 : ~std::uint64_t{0};
    for (const auto& entry : watches_) waves |= std::uint64_t{1} << entry.second.first.wave;
    std::vector<bool> seen(follower_.requests.uses.size());
    follower_.requests.listener = [&](std::size_t use, const lane_request& r, const copied_box* /*box*/) {
      if (launch_.memory.buffers[follower_.requests.uses[use].buffer].space != memory_space::global) return;
      sink.take({0, &once});
      const auto found = use < seen.size() && !seen[use] ? watches_.find(use) : watches_.end();
      if (found == watches_.end()) return;
      const visit& v = found->second.first;
      if (v.wave != follower_.current_wave() || !has_lane(r.lanes, v.lane) ||
          v.loops != follower_.current_loops())
        return;
      seen[use] = true;
      sink.take({static_cast<int>(use) + 1, &once, &r.offsets[v.lane]});
    };
    for (const counts& c : follower_.follow({at.at[3], at.at[4], at.at[5]}, waves)) spare_work_ -= c.work;
    follower_.requests.listener = {};
    ++probes_;
    return {};
  }

  [[nodiscard]] observing::site site_at(int /*index*/) const override { return {}; }

  block_follower& follower_;
  const launch_setup& launch_;
  std::map<std::size_t, watch> watches_;
  double spare_work_;
  double overdraft_;  ///< for the first probes
  int probes_ = 0;
  bool missed_probe_ = false;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
