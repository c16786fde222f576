// Whether a body is a grid-stride loop over its items, and what it does outside that loop.
#pragma once

#include <rafter/trace/thread.hpp>

namespace rafter::tracing {

struct grid_loop {
  bool found = false;
  bool outside[most_sites]{};  ///< done once a thread
  double barriers_outside = 0;
};

/// Runs a few threads on a grid that covers the items, and again on one that is half as long. In a
/// grid-stride loop they start at the same addresses, and go round more often.
template <class Run>
class grid_loop_finder {
 public:
  constexpr grid_loop_finder(recorder& log, Run run, extents items, extents block) : log_(log), run_(run) {
    for (int axis = 0; axis < 3; ++axis) {
      covering_.at[axis] = static_cast<int>(block[axis]);
      covering_.at[3 + axis] = static_cast<int>(math::ceil_div(items[axis], block[axis]));
    }
  }

  constexpr grid_loop find(extents grid) {
    place inner;  // clear of the boundaries that bodies guard
    for (int axis = 0; axis < 3; ++axis) {
      inner.at[axis] = covering_.at[axis] / 2;
      inner.at[3 + axis] = covering_.at[3 + axis] / 4;
    }
    int halved_axes = 0;
    for (int axis = 2; axis >= 0; --axis) {
      if (grid[axis] >= covering_.at[3 + axis] && (axis > 0 || halved_axes > 0)) continue;
      ++halved_axes;
      bool repeats[most_sites]{};
      compare({}, axis, repeats);
      if (!log_.asked_grid) return {};
      for (int i = 0; i < log_.site_count; ++i) by_first_[i] = log_.sites[i].events > 0;
      compare(inner, axis, repeats);
      for (int i = 0; i < log_.site_count; ++i) axes_repeated_[i] += repeats[i] ? 1 : 0;
    }

    // What only some blocks do is counted exactly on the covering grid, so it need not be told apart.
    bool partly_inside = false;
    place last_block;
    for (int axis = 0; axis < 3; ++axis) last_block.at[3 + axis] = covering_.at[3 + axis] - 1;
    run_alone(last_block, covering_);
    for (int i = 0; i < log_.site_count; ++i) {
      loop_.found = loop_.found || axes_repeated_[i] > 0;
      loop_.outside[i] = axes_repeated_[i] == 0 && (log_.sites[i].events > 0 || !by_first_[i]);
      partly_inside = partly_inside || (axes_repeated_[i] > 0 && axes_repeated_[i] < halved_axes);
    }
    loop_.found = loop_.found && !moved_ && !partly_inside;
    return loop_;
  }

 private:
  constexpr void run_alone(const place& p, const place& sizes) {
    log_.forget_addresses();
    log_.begin_thread();
    run_(thread{&log_, &p, &sizes});
  }

  constexpr void compare(const place& p, int axis, bool* repeats) {
    run_alone(p, covering_);
    const int barriers = log_.barriers;
    std::int64_t events[most_sites]{};
    std::int64_t starts[most_sites]{};
    for (int i = 0; i < log_.site_count; ++i) {
      events[i] = log_.sites[i].events;
      starts[i] = log_.sites[i].first_address();
    }
    place halved = covering_;
    halved.at[3 + axis] = (covering_.at[3 + axis] + 1) / 2;
    run_alone(p, halved);
    for (int i = 0; i < log_.site_count; ++i) {
      repeats[i] = repeats[i] || log_.sites[i].events > events[i];
      moved_ = moved_ || (events[i] > 0 && log_.sites[i].first_address() != starts[i]);
    }
    loop_.barriers_outside = math::clamp(2 * barriers - log_.barriers, 0, barriers);
  }

  recorder& log_;
  Run run_;
  place covering_;
  grid_loop loop_;
  int axes_repeated_[most_sites]{};
  bool by_first_[most_sites]{};  ///< the launch's first thread goes there
  bool moved_ = false;
};

}  // namespace rafter::tracing
