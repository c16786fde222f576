// Order statistics, for run time. Not part of the light core.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <cmath>
#include <vector>

#include <rafter/base/error.hpp>

namespace rafter {

/// The value below which `share` of `values` lie, interpolating between neighbours.
inline double quantile(std::vector<double> values, double share) {
  if (values.empty()) refuse("a quantile needs at least one value");
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
