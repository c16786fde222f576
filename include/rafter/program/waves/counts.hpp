// What has been counted in some stretch of a launch, and sums of such stretches.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>

#include <rafter/program/waves/memory.hpp>

namespace rafter::model::following {

/// Of a basic block, an instruction, or an access to one buffer.
struct tally {
  double times = 0;   ///< that a wave issued it
  double lanes = 0;   ///< that were active then
  double amount = 0;  ///< bytes of an access; multiply-adds of a matrix instruction
  double sectors = 0;
  double lines = 0;
  double passes = 0;
  double skew =
      0;  ///< of packed requests within their sectors, so that trips with another alignment are sampled
  double least_sectors = 0;  ///< that the same bytes would take if they were packed
  double least_passes = 0;
  double guessed = 0;  ///< times with guessed addresses, or with lanes that a guess sent there
  double outside = 0;  ///< times with an address outside the buffer
  double cycles = 0;   ///< of the wave's own time, where it is timed
  double waits = 0;    ///< trips to memory that it then waited for

  void add(const tally& t, double weight) {
    times += weight * t.times;
    lanes += weight * t.lanes;
    amount += weight * t.amount;
    sectors += weight * t.sectors;
    lines += weight * t.lines;
    passes += weight * t.passes;
    skew += weight * t.skew;
    least_sectors += weight * t.least_sectors;
    least_passes += weight * t.least_passes;
    guessed += weight * t.guessed;
    outside += weight * t.outside;
    cycles += weight * t.cycles;
    waits += weight * t.waits;
  }

  void scale(double factor) { add(tally(*this), factor - 1); }

  /// Weights leave whole numbers a little off.
  void round() {
    for (double* count : {&times, &lanes, &amount, &sectors, &lines, &passes, &least_sectors, &least_passes})
      *count = std::round(*count);
  }
};

/// Only the tallies that are not zero, by their keys.
struct counts {
  std::vector<std::pair<std::size_t, tally>> entries{};
  double path = 0;           ///< a fingerprint of what ran, and with how many lanes
  double cost = 0;           ///< one of what the requests cost
  double work = 0;           ///< steps that it took to count them
  bool has_guesses = false;  ///< whose cost is a matter of chance, and not in the fingerprint
};

inline bool same_fingerprint(double a, double b) { return std::abs(a - b) <= 1e-11 * std::abs(a); }

class counter {
 public:
  tally& operator[](std::size_t key) {
    if (key >= place_.size()) place_.resize(key + 1);
    if (place_[key] == 0) {
      entries_.emplace_back(key, tally{});
      place_[key] = entries_.size();
    }
    return entries_[place_[key] - 1].second;
  }

  void add(const counts& more, double weight) {
    for (const auto& [key, t] : more.entries) (*this)[key].add(t, weight);
  }

  /// Leaves the counter empty.
  counts take(double work = 0) {
    counts taken{entries_, 0, 0, work};
    for (const auto& [key, t] : entries_) {
      const auto mark = static_cast<double>(stand_in_limit + stand_in(key));
      taken.path += mark * (t.times + t.lanes / 37);
      if (t.guessed == 0)
        taken.cost += mark * (t.sectors + t.lines / 3 + t.passes / 7 + t.outside / 11 + t.skew / 13);
      taken.has_guesses = taken.has_guesses || (t.guessed > 0 && t.passes > 0);
      place_[key] = 0;
    }
    entries_.clear();
    return taken;
  }

 private:
  std::vector<std::size_t> place_;  ///< of each key's entry, counting from 1
  std::vector<std::pair<std::size_t, tally>> entries_;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
