// How each access sweeps its buffer: its pattern in one block, and how other blocks move that.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>

#include <rafter/observe/guard.hpp>
#include <rafter/program/waves/loop_fit.hpp>

namespace rafter::model::following {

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
    for (const std::size_t lane : lanes_in{box == nullptr ? r.lanes : 0})
      v.ranges.push_back({r.offsets[lane], r.offsets[lane] + bytes});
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
