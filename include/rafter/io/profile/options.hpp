// What reading a profiler's export takes, and what it gives.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>
#include <set>

#include <rafter/kernel/point.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io::profile {

struct options {
  std::string kernel{};  ///< keeps only names that contain this
  std::optional<decimal_mark> decimal{};
};

/// Takes the launches in the file's order. A launch's name lasts only for the call.
using launch_sink = std::function<void(const profiled_launch&)>;

/// Passes the launches of some file to a sink.
using launch_source = std::function<void(const launch_sink&)>;

/// What a file has that rafter did not use: counters by their names, and other things in words.
struct unused {
  std::set<std::string, std::less<>> counters{};
  std::set<std::string_view> parts{};

  void add_counter(std::string_view name) {
    constexpr std::size_t most_counters = 20'000;
    if (counters.size() < most_counters && !counters.contains(name)) counters.insert(excerpt(name, 200));
  }
};

namespace detail {
/// A sink that keeps them all.
inline launch_sink keeping_in(std::vector<profiled_launch>& all) {
  return [&all](const profiled_launch& l) { all.emplace_back(l).kernel = intern(l.kernel); };
}
}  // namespace detail

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
