// Finds where a kernel's guard ends its work, when the launch has blocks beyond that.
#pragma once

#include <rafter/observe/sampler.hpp>

namespace rafter::model::observing {

/// `items` without the blocks at the end of each axis that do nothing.
constexpr extents guarded_items(probe_set& probes, const extents& items) {
  const place& sizes = probes.sizes();
  const place home = inner_thread(items, sizes);
  std::int64_t kept[] = {items.x, items.y, items.z};
  for (int axis = 0; axis < 3; ++axis) {
    const auto idle = [&](int block) {
      place first;  // the first and last threads of the slab across this axis, and one inside it
      place last;
      for (int i = 0; i < 6; ++i) last.at[i] = sizes.at[i] - 1;
      place tried[] = {home, first, last};
      bool none = true;
      for (place& p : tried) {
        p.at[3 + axis] = block;
        none = none && probes.at(p).events == 0;
      }
      return none;
    };
    const int blocks = sizes.at[3 + axis];
    if (blocks < 3 || !idle(check_along(blocks, 1)) || !idle(blocks - 1) || idle(0)) continue;
    int busy = 0;
    int end = check_along(blocks, 1);
    while (end - busy > 1) {
      const int middle = busy + (end - busy) / 2;
      (idle(middle) ? end : busy) = middle;
    }
    bool for_good = true;
    for (int n = 0; n < 2 * checks_an_axis && for_good; ++n) {  // a pattern that recurs is no guard
      const int further = n < checks_an_axis ? check_along(blocks - end, n) : (end >> (n - checks_an_axis));
      for_good = end + further >= blocks || idle(end + further);
    }
    if (for_good) kept[axis] = std::int64_t{end} * sizes.at[axis];
  }
  return {kept[0], kept[1], kept[2]};
}

}  // namespace rafter::model::observing
