// The time of one wave that has its scheduler to itself: cycles of its own, and trips to memory that it waits
// for.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/counts.hpp>

namespace rafter::model::following {

/// Only decides how much of a trip the wave's other work hides. The model gives a trip its real length.
inline constexpr double usual_trip_cycles = 500;

class wave_clock {
 public:
  /// `loads_far` says that it waits on global memory when its scoreboard is asked for. `key` is its tally's.
  void issue(const instruction& i, std::size_t key, bool loads_far, bool starts_copy, counter& out) {
    const instruction_schedule& s = i.schedule;
    double cycles = s.stall;
    for (std::size_t board = 0; board < scoreboards; ++board) {
      if ((s.waits_for >> board & 1U) == 0) continue;
      const pending& p = boards_[board].before(s.may_stay_pending[board]);
      if (p.ready <= now_) continue;
      if (p.load == none) {
        cycles += p.ready - now_;
      } else {
        out[p.load].waits += (p.ready - now_) / usual_trip_cycles;
      }
      now_ = p.ready;
    }
    const double ready = now_ + (loads_far ? usual_trip_cycles : s.latency);
    if (s.sets != none) boards_[s.sets].add({ready, loads_far ? key : none});
    now_ += s.stall;
    out[key].cycles += cycles;

    // Waits with no work between them are for copies that travel together.
    if ((s.leaves_in_flight >= 0 || i.effect == control::wait_for_signal) && worked_) {
      ++out[key].waits;
      worked_ = false;
    }
    worked_ = worked_ || i.products != none || (i.accesses_memory() && !starts_copy) ||
              i.effect == control::barrier;
  }

 private:
  struct pending {
    double ready = 0;
    std::size_t load = none;
  };

  /// Its entries finish in order.
  class scoreboard {
   public:
    [[nodiscard]] const pending& before(std::size_t newest) const {
      return latest_[(count_ - newest) % latest_.size()];
    }

    void add(const pending& p) {
      const pending last = before(0);
      latest_[++count_ % latest_.size()] = p.ready > last.ready ? p : last;
    }

   private:
    std::array<pending, 64> latest_{};
    std::size_t count_ = 0;
  };

  std::array<scoreboard, scoreboards> boards_{};
  double now_ = 0;
  bool worked_ = true;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
