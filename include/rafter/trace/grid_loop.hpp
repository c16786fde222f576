// Whether a body is a grid-stride loop over its items, and what it does outside that loop.
#pragma once

#include <rafter/trace/thread.hpp>

namespace rafter::tracing {

struct grid_loop {
  bool found = false;
  bool outside[most_sites]{};  ///< done once a thread
  double barriers_outside = 0;
};

/// Runs two threads on a grid that covers the items, and again on one that is half as long where `grid` is
/// shorter. In such a loop they start at the same addresses, and go round more often.
template <class Run>
constexpr grid_loop find_grid_loop(recorder& log, Run run, extents items, extents block, extents grid) {
  place covering;
  place last;
  for (int axis = 0; axis < 3; ++axis) {
    covering.at[axis] = static_cast<int>(block[axis]);
    covering.at[3 + axis] = static_cast<int>(math::ceil_div(items[axis], block[axis]));
    last.at[axis] = covering.at[axis] - 1;
  }
  place halved = covering;
  int laps = 1;
  for (int axis = 2; axis >= 0; --axis) {
    if (grid[axis] >= covering.at[3 + axis] && (axis > 0 || laps > 1)) continue;
    halved.at[3 + axis] = (covering.at[3 + axis] + 1) / 2;
    laps *= 2;
  }

  grid_loop loop;
  bool moved = false;
  const place threads[] = {last, {}};
  for (const place& p : threads) {
    log.begin_alone();
    run(thread{&log, &p, &covering});
    if (!log.asked_grid) continue;
    const int barriers = log.barriers;
    std::int64_t events[most_sites]{};
    std::int64_t starts[most_sites]{};
    for (int i = 0; i < log.site_count; ++i) {
      events[i] = log.sites[i].events;
      starts[i] = log.sites[i].first_address();
    }
    log.begin_alone();
    run(thread{&log, &p, &halved});
    for (int i = 0; i < log.site_count; ++i) {
      if (events[i] == 0) continue;
      loop.outside[i] = log.sites[i].events == events[i];
      loop.found = loop.found || log.sites[i].events > events[i];
      moved = moved || log.sites[i].first_address() != starts[i];
    }
    loop.barriers_outside = math::clamp((laps * barriers - log.barriers) / (laps - 1.0), 0, barriers);
  }
  loop.found = loop.found && !moved;
  return loop;
}

}  // namespace rafter::tracing
