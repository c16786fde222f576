// Which of the measurements in a file a description is about.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include <rafter/kernel/point.hpp>
#include <rafter/kernel/tiling.hpp>

namespace rafter::detail {

/// A profiler's row as a point, of whose kernel only the name and the launch are known.
inline point point_of(const profiled_launch& l) {
  const auto total_of = [](const std::vector<std::int64_t>& axes) {
    double total = axes.empty() ? 0 : 1;
    for (const std::int64_t extent : axes) total *= static_cast<double>(extent);
    return static_cast<std::int64_t>(std::min(total, limits::items));
  };
  point p{.time = l.time.value_or(time_span()), .counters = l.counters, .timing = l.timing};
  p.kernel.name = l.kernel;
  p.kernel.items = 1;
  p.kernel.launch.block = total_of(l.block);
  p.kernel.launch.grid = total_of(l.grid);
  return p;
}

/// A description beside the measurement that it is held against.
struct launch_match {
  point measured;  ///< with the description as its kernel
  std::string_view measured_name;
  double measured_blocks;  ///< 0 where the measurement does not say
  double described_blocks;

  [[nodiscard]] bool same_grid() const { return measured_blocks == 0 || measured_blocks == described_blocks; }
  [[nodiscard]] bool same_name() const {
    return measured_name.find(measured.kernel.name) != std::string_view::npos;
  }
};

/// Narrows `found` to the name `chosen`, then to the description's name, then to its grid, each where that
/// leaves any, and takes the median time. Nothing unless exactly one name is left.
inline std::optional<launch_match> match_launch(const dynamic_kernel& k, std::vector<point> found,
                                                std::string_view chosen = {}) {
  constexpr std::size_t shown_letters = 80;  // a message could not show how longer names differ
  const auto narrow_to = [&found](const auto& wanted) {
    if (std::any_of(found.begin(), found.end(), wanted)) std::erase_if(found, std::not_fn(wanted));
  };
  narrow_to([chosen](const point& p) { return p.kernel.name == chosen; });
  narrow_to([&k](const point& p) { return p.kernel.name.find(k.name) != std::string_view::npos; });
  narrow_to([&k](const point& p) { return p.kernel.name == k.name; });
  std::set<std::string_view> left;
  for (const point& p : found) left.insert(p.kernel.name.substr(0, shown_letters));
  if (left.size() != 1) return std::nullopt;

  const double blocks = model::tiling_of(k).blocks;
  narrow_to([blocks](const point& p) { return p.kernel.launch.grid.total() == blocks; });
  std::multimap<double, const point*> by_time;
  for (const point& p : found) by_time.emplace(p.time.value, &p);
  const point& median = *std::next(by_time.begin(), std::ssize(found) / 2)->second;
  launch_match match{median, median.kernel.name, median.kernel.launch.grid.total(), blocks};
  match.measured.kernel = k;
  return match;
}

/// The counters of one run with the time of another, which was made at normal clocks.
inline point with_time_of(point counting, const point& timed) {
  if (counting.time.value > 0) counting.counters.time = counting.time;
  counting.counters.clock_mode = "counting";
  counting.clock_mode = "timing";
  counting.time = timed.time;
  counting.timing = timed.timing;
  return counting;
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
