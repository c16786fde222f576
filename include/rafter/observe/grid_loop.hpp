// Whether a kernel is a grid-stride loop over its items, and what it does outside that loop.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/observe/probes.hpp>

namespace rafter::model::observing {

struct grid_loop {
  bool found = false;
  bool asked_grid = false;
  detail::growing_list<bool> outside{};  ///< sites that are done once a thread
  double barriers_outside = 0;
};

/// Runs a few threads on a grid that covers the items, and again on one that is half as long. In a
/// grid-stride loop they start at the same addresses, and go round more often.
class grid_loop_finder {
 public:
  constexpr grid_loop_finder(wave_source& source, const place& covering)
      : source_(source), covering_(source, covering) {}

  constexpr void find(const extents& grid, grid_loop& loop) {
    const place& sizes = covering_.sizes();
    place inner;  // clear of the boundaries that kernels guard
    place last_block;
    for (int axis = 0; axis < 3; ++axis) {
      inner.at[axis] = sizes.at[axis] / 2 + (sizes.at[axis] > 2 ? 1 : 0);  // and no wave's leader
      inner.at[3 + axis] = sizes.at[3 + axis] / 4;
      last_block.at[3 + axis] = sizes.at[3 + axis] - 1;
    }
    int halved_axes = 0;
    for (int axis = 2; axis >= 0; --axis) {
      if (grid[axis] >= sizes.at[3 + axis] && (axis > 0 || halved_axes > 0)) continue;
      ++halved_axes;
      place shorter = sizes;
      shorter.at[3 + axis] = (sizes.at[3 + axis] + 1) / 2;
      probe_set halved(source_, shorter);
      compare({}, halved, axis, loop);
      if (!loop.asked_grid) return;
      compare(inner, halved, axis, loop);
    }

    // What only some blocks do is counted exactly on the covering grid, so it need not be told apart.
    bool partly_inside = false;
    for (std::size_t i = 0; i < repeated_.size(); ++i) {
      const int axes = (repeated_[i] & 1) + (repeated_[i] >> 1 & 1) + (repeated_[i] >> 2);
      const auto comes = [&](const place& p) { return covering_.at(p, static_cast<int>(i)).times > 0; };
      loop.found = loop.found || axes > 0;
      loop.outside.push_back(axes == 0 && (comes(last_block) || !comes({})));
      partly_inside = partly_inside || (axes > 0 && axes < halved_axes);
    }
    loop.found = loop.found && !moved_ && !partly_inside;
  }

 private:
  constexpr void compare(const place& p, probe_set& halved, int axis, grid_loop& loop) {
    const probe once = covering_.at(p);
    const probe twice = halved.at(p);
    repeated_.resize(
        math::max(repeated_.size(), static_cast<std::size_t>(math::max(once.sites, twice.sites))));
    for (std::size_t i = 0; i < repeated_.size(); ++i) {
      const sample a = covering_.of(once, static_cast<int>(i));
      const sample b = halved.of(twice, static_cast<int>(i));
      if (b.times > a.times) repeated_[i] |= 1 << axis;
      moved_ = moved_ || (a.times > 0 && a.first != b.first);
    }
    const int barriers = once.summary.barriers;
    loop.barriers_outside = math::clamp(2 * barriers - twice.summary.barriers, 0, barriers);
    loop.asked_grid = twice.summary.asked_grid;
  }

  wave_source& source_;
  probe_set covering_;
  detail::growing_list<int> repeated_;  ///< for each site, the axes along which it is, a bit each
  bool moved_ = false;
};

}  // namespace rafter::model::observing
#include <rafter/base/restore_macros.inc>
