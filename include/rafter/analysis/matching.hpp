// Which of the measurements in a file a description is about.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <rafter/kernel/point.hpp>
#include <rafter/kernel/tiling.hpp>
#include <rafter/model/prediction.hpp>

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
  bool is_namesake = false;
  std::optional<double> measured_items{};
  double calls = 1;  ///< that a row of a summary stands for

  [[nodiscard]] bool same_grid() const { return measured_blocks == 0 || measured_blocks == described_blocks; }
  [[nodiscard]] bool same_name() const {
    return is_namesake || measured_name.find(measured.kernel.name) != std::string_view::npos;
  }
};

/// Prefers the name `chosen`, then the description's name, then its grid, and of what is left takes the
/// median time. It keeps an even sample of a long trace.
class launch_matcher {
 public:
  launch_matcher(const dynamic_kernel& k, std::string_view chosen)
      : k_(k), chosen_(chosen), blocks_(model::tiling_of(k).blocks) {}

  /// `is_namesake` says that its name is another spelling of the description's.
  void add(point p, bool is_namesake = false, std::optional<double> items = {}, double calls = 1) {
    const std::string_view name = p.kernel.name;
    const name_fit fit{name == chosen_, is_namesake || name.find(k_.name) != std::string_view::npos,
                       is_namesake || name == k_.name};
    if (fit < best_) return;
    if (std::exchange(best_, fit) < fit) {
      names_.clear();
      sample_ = {};
    }
    if (names_.size() < most_names) names_.emplace(name.substr(0, longest_name));
    const bool same_grid = p.kernel.launch.grid.total() == blocks_;
    if (same_grid && !sample_.same_grid) sample_ = {.same_grid = true};
    if (same_grid != sample_.same_grid || sample_.seen++ % sample_.stride != 0) return;
    p.kernel.name = intern(name);
    sample_.kept.push_back({std::move(p), {}, 0, blocks_, is_namesake, items, calls});
    if (sample_.kept.size() == most_kept) thin_out();
  }

  /// Nothing unless exactly one name is left.
  [[nodiscard]] std::optional<launch_match> match() const {
    if (names_.size() != 1) return std::nullopt;
    std::multimap<double, const launch_match*> by_time;
    for (const launch_match& m : sample_.kept) by_time.emplace(m.measured.time.value, &m);
    if (by_time.rbegin()->first > 0) by_time.erase(0.0);
    double calls_above = 0;
    for (const auto& entry : by_time) calls_above += entry.second->calls / 2;
    auto middle = by_time.rbegin();
    while ((calls_above -= middle->second->calls) > 0) ++middle;
    launch_match median = *middle->second;
    median.measured_name = median.measured.kernel.name;
    median.measured_blocks = median.measured.kernel.launch.grid.total();
    median.measured.kernel = k_;
    return median;
  }

  /// Those that are left.
  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

 private:
  using name_fit = std::tuple<bool, bool, bool>;
  static constexpr std::size_t longest_name = 1 << 16;
  static constexpr std::size_t most_names = 100;
  static constexpr std::size_t most_kept = 4096;

  /// By an odd factor, since launches often take turns in twos.
  void thin_out() {
    constexpr std::size_t factor = 3;
    std::size_t place = 0;
    std::erase_if(sample_.kept, [&place](const launch_match&) { return place++ % factor != 0; });
    sample_.stride *= factor;
  }

  struct sample {
    bool same_grid = false;
    std::size_t seen = 0;
    std::size_t stride = 1;
    std::vector<launch_match> kept{};
  };

  const dynamic_kernel& k_;
  std::string_view chosen_;
  double blocks_;
  name_fit best_{};
  std::set<std::string> names_;
  sample sample_{};
};

/// Refuses a measurement of far more or far less work. An item of a description may handle several elements.
inline void require_same_work(const launch_match& m, const prediction& p) {
  constexpr double most_elements = 256;
  constexpr double far_under_floor = 20;
  const double items = m.measured.kernel.items.total();
  if (m.measured_items && (*m.measured_items < 0.9 * items || *m.measured_items > most_elements * items))
    refuse("'", m.measured_name, "' processes ", *m.measured_items,
           " items in its time, and the description has ", items, "; describe the same size");
  if (m.same_grid() && m.measured.time.value > 0 && far_under_floor * m.measured.time < p.floor)
    refuse("'", m.measured_name, "' took ", std::round(p.floor / m.measured.time),
           " times less than any run of the description can, so it did less work; describe the same size");
}

/// The counters of one run with the time of another, which was made at normal clocks.
inline point with_time_of(point counting, const point& timed) {
  if (counting.time.value > 0) counting.counters.time = counting.time;
  counting.counters.clock_mode = "counting";
  counting.clock_mode = "timing";
  counting.time = timed.time;
  counting.timing = timed.timing;
  counting.clock = timed.clock;
  return counting;
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
