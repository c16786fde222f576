// What the probed threads have shown about one site, and the affine pattern that fits its addresses.
#pragma once

#include <rafter/trace/thread.hpp>

namespace rafter::tracing {

/// Solves address = origin + stride . place from threads as they come, and checks the later ones against it.
class stride_solver {
 public:
  place reference;           ///< the first thread seen
  address_list own;          ///< all its addresses
  std::int64_t stride[6]{};  ///< bytes, for each coordinate of a place

  /// False if the thread contradicts the pattern.
  constexpr bool observe(const place& p, const std::int64_t* addresses, std::int64_t count) {
    if (own.size == 0) {
      reference = p;
      for (std::int64_t i = 0; i < count; ++i) own.push_back(addresses[i]);
      return true;
    }
    std::int64_t rest = addresses[0] - own.at[0];
    if (count == own.size && addresses[count - 1] - own.at[count - 1] != rest) return false;
    int open = -1;
    for (int i = 0; i < 6; ++i) {
      if (p.at[i] == reference.at[i]) continue;
      if (!solved_[i] && open >= 0) return true;  // two unknowns: this thread tells nothing yet
      if (!solved_[i]) open = i;
      rest -= stride[i] * (p.at[i] - reference.at[i]);
    }
    if (open < 0) return rest == 0;
    const int moved = p.at[open] - reference.at[open];
    stride[open] = rest / moved;
    solved_[open] = true;
    return rest % moved == 0;
  }

  [[nodiscard]] constexpr bool solved(int coordinate) const { return solved_[coordinate]; }

  [[nodiscard]] constexpr std::int64_t origin(std::int64_t address) const {
    for (int i = 0; i < 6; ++i) address -= stride[i] * reference.at[i];
    return address;
  }

 private:
  bool solved_[6]{};
};

/// A thread's addresses as nested loops round `period` separate accesses.
struct loop_nest {
  bool found = false;
  std::int64_t period = 1;
  double trips[limits::loop_depth] = {1, 1, 1, 1};
  distances steps{};
};

constexpr loop_nest nest_of(const address_list& a, std::int64_t period) {
  loop_nest nest{.period = period};
  std::int64_t inner = period;  // accesses in one trip of the next loop out
  while (inner < a.size) {
    if (nest.steps.given == limits::loop_depth) return nest;
    const std::int64_t step = a.at[inner] - a.at[0];
    std::int64_t next = inner;
    while (next < a.size && a.at[next] - a.at[next - inner] == step) ++next;
    const std::int64_t trips = next / inner;
    if (trips < 2 || a.size % (trips * inner) != 0) return nest;
    nest.trips[nest.steps.given] = static_cast<double>(trips);
    nest.steps.push_back(step);
    inner *= trips;
  }
  nest.found = true;
  return nest;
}

constexpr loop_nest find_nest(const address_list& a) {
  constexpr std::int64_t longest_period = 27;  // a 3-D box stencil on one line
  for (std::int64_t period = 1; period <= longest_period && period <= a.size; ++period) {
    if (a.size % period != 0) continue;
    if (const loop_nest nest = nest_of(a, period); nest.found) return nest;
  }
  return {};
}

struct evidence {
  // Sums over the counted waves, each weighted by the waves that it stands for.
  double events = 0;
  double slots = 0;  ///< lanes that issued, active or not
  double requests = 0;
  double sectors = 0;
  double passes = 0;
  double ideal_passes = 0;

  std::int64_t most = 0;   ///< events of one thread
  std::int64_t least = 0;  ///< of a thread that came here at all
  int last_thread = -1;    ///< in its block, of those
  int first_idle = 1 << 30;
  int epochs = 0;
  std::uint64_t hash = 0;  ///< of every address

  stride_solver pattern;
  int checks = 0;
  int misfits = 0;
  bool wraps = false;  ///< a distant block contradicts the pattern
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  std::int64_t wave_span = 0;  ///< the range of addresses in each wave, summed
  int waves = 0;
  std::int64_t wave_events = 0;
  bool per_thread = false;  ///< outside the grid-stride loop

  /// A few threads, such as clamped ones at an edge, may fall out of line.
  [[nodiscard]] constexpr bool affine_in_block() const { return misfits * 8 <= checks; }
};

}  // namespace rafter::tracing
