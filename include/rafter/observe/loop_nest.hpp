// The loops that one thread's addresses at a site follow.
#pragma once

#include <rafter/observe/events.hpp>

namespace rafter::model::observing {

/// A thread's addresses as nested loops round `period` separate accesses.
struct loop_nest {
  bool found = false;
  std::int64_t period = 1;
  double trips[limits::loop_depth] = {1, 1, 1, 1};
  distances steps{};
};

constexpr loop_nest nest_of(list_view<std::int64_t> addresses, std::int64_t period) {
  const std::int64_t* const a = addresses.data();
  const auto size = static_cast<std::int64_t>(addresses.size());
  loop_nest nest{.period = period};
  std::int64_t inner = period;  // accesses in one trip of the next loop out
  while (inner < size) {
    if (nest.steps.given == limits::loop_depth) return nest;
    const std::int64_t step = a[inner] - a[0];
    std::int64_t next = inner;
    while (next < size && a[next] - a[next - inner] == step) ++next;
    const std::int64_t trips = next / inner;
    if (trips < 2 || size % (trips * inner) != 0) return nest;
    nest.trips[nest.steps.given] = static_cast<double>(trips);
    nest.steps.push_back(step);
    inner *= trips;
  }
  nest.found = true;
  return nest;
}

constexpr loop_nest find_nest(list_view<std::int64_t> addresses) {
  constexpr std::int64_t longest_period = 27;  // a 3-D box stencil on one line
  const auto size = static_cast<std::int64_t>(addresses.size());
  for (std::int64_t period = 1; period <= longest_period && period <= size; ++period) {
    if (size % period != 0) continue;
    if (const loop_nest nest = nest_of(addresses, period); nest.found) return nest;
  }
  return {};
}

/// Keeps every address of one thread.
class thread_addresses final : event_sink {
 public:
  constexpr list_view<std::int64_t> at(wave_source& source, const place& p, const place& sizes, int site) {
    if (runs_.empty() || p != thread_) {
      addresses_.clear();
      runs_.clear();
      source.run(thread_ = p, 1, sizes, *this);
    }
    of_site_.clear();
    for (const run& r : runs_) {
      for (std::size_t i = r.start; i < r.end && r.site == site; ++i) of_site_.push_back(addresses_[i]);
    }
    return of_site_;
  }

  constexpr void take(const wave_event& e) override {
    if (e.addresses == nullptr) return;
    const std::size_t start = addresses_.size();
    for (std::int64_t i = 0; i < e.times[0]; ++i) addresses_.push_back(e.addresses[i]);
    runs_.push_back({e.site, start, addresses_.size()});
  }

 private:
  struct run {
    int site = 0;
    std::size_t start = 0;
    std::size_t end = 0;
  };

  place thread_;
  detail::growing_list<run> runs_;
  detail::growing_list<std::int64_t> addresses_;
  detail::growing_list<std::int64_t> of_site_;
};

}  // namespace rafter::model::observing
