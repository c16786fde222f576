// Tells from a loop's last few trips what its registers will hold many trips later, and for how long that
// lasts.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <deque>

#include <rafter/program/waves/wave.hpp>

namespace rafter::model::following {

inline constexpr std::int64_t most_trips = std::int64_t{1} << 38;

/// A register that gains the same, in 32 bits, every period.
struct steady_value {
  slot where = 0;
  lane_values start{};
  lane_words gain{};
  bool is_gap = false;
  bool stays_uniform = false;

  [[nodiscard]] word after(std::int64_t periods, std::size_t lane) const {
    return (start.of[lane] + static_cast<word>(periods) * gain[lane]) & low_word;
  }
  [[nodiscard]] bool agrees(const lane_values& found, std::int64_t periods, lane_mask lanes) const {
    if ((found.guessed & ~start.guessed & lanes) != 0) return is_gap;
    for (const std::size_t lane : lanes_in{lanes & ~start.guessed}) {
      if (found.of[lane] != after(periods, lane)) return false;
    }
    return true;
  }
};

/// A loop that repeats every `period` trips. A pipeline's stage, which counts round, needs more than 1.
struct steady_state {
  std::int64_t period = 1;
  std::vector<steady_value> values{};
  std::vector<slot> erratic{};  ///< registers that follow no such rule
  bool erratic_gaps = false;    ///< likewise some comparison's sides, so the path may change at any trip
  std::int64_t periods =
      most_trips;  ///< that can pass before a comparison changes its mind or a register wraps
  bool ends_by_wrapping = false;

  /// Whether the gaps, or else the registers, are what they should be after so many periods.
  [[nodiscard]] bool agrees(const wave_registers& w, std::int64_t after, lane_mask lanes,
                            bool of_gaps) const {
    return std::all_of(values.begin(), values.end(), [&](const steady_value& v) {
      return v.is_gap != of_gaps || v.agrees(w.slots[v.where], after, lanes);
    });
  }

  void set(wave_registers& w, std::int64_t after, lane_mask lanes) const {
    w.work += 2 * values.size();
    for (const steady_value& v : values) {
      lane_values& to = w.slots[v.where];
      to = v.start;
      to.uniform = v.stays_uniform;
      if (v.stays_uniform && v.start.guessed == 0) {
        to.of.fill(v.after(after, 0));
        continue;
      }
      const lane_mask known = (v.stays_uniform ? first_lanes(w.width) : lanes) & ~v.start.guessed;
      for (const std::size_t lane : lanes_in{known}) to.of[lane] = v.after(after, lane);
    }
    for (const slot s : erratic) w.slots[s].doubt(w.slots[s].uniform ? first_lanes(w.width) : lanes);
  }
};

/// A loop's registers at the start of its latest trips.
class loop_history {
 public:
  static constexpr std::int64_t longest_period = 16;

  void clear() { trips_.clear(); }
  [[nodiscard]] bool is_full() const { return trips_.size() > 2 * longest_period; }

  /// Starts again if other lanes or other words of the stack take part.
  void remember(const wave_registers& w, const loop_slots& loop, word entered_at, lane_mask lanes) {
    std::vector<slot> slots = loop.gaps;
    slots.insert(slots.end(), loop.carried.begin(), loop.carried.end());
    for (std::size_t i = 0; i < w.stored_at.size(); ++i) {
      if (w.stored_at[i] > entered_at) slots.push_back(w.slots.size() - w.stored_at.size() + i);
    }
    if (lanes != lanes_ || slots != slots_) clear();
    slots_ = std::move(slots);
    lanes_ = lanes;
    width_ = w.width;
    gaps_ = loop.gaps.size();
    if (is_full()) trips_.pop_back();
    trips_.emplace_front().reserve(slots_.size());
    for (const slot s : slots_) trips_.front().push_back(w.slots[s]);
  }

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] std::int64_t longest_testable() const {
    return (static_cast<std::int64_t>(trips_.size()) - 1) / 2;
  }

  /// Gives up once more than `tolerated` registers beyond the `excused` ones are erratic.
  [[nodiscard]] std::optional<steady_state> with_period(std::int64_t period, const std::vector<slot>& excused,
                                                        std::size_t tolerated = 0) const {
    const auto p = static_cast<std::size_t>(period);
    steady_state state{period};
    std::vector<std::size_t> steady;
    for (std::size_t i = slots_.size(); i-- > 0;) {
      const bool is_excused = std::find(excused.begin(), excused.end(), slots_[i]) != excused.end();
      if (!is_excused && gains_evenly(i, p, 0)) {
        steady.push_back(i);
      } else if (i < gaps_) {
        // One that has only just turned round may be about to turn a register round too.
        const bool lately = trips_.size() < 2 * p + 3 || gains_evenly(i, p, 1) || gains_evenly(i, p, 2);
        if (lately && !is_excused && tolerated == 0) return std::nullopt;
        state.erratic_gaps = true;
      } else {
        if (!is_excused && tolerated-- == 0) return std::nullopt;
        state.erratic.push_back(slots_[i]);
      }
    }
    for (const std::size_t i : steady) {
      steady_value& v = state.values.emplace_back(steady_value{slots_[i], trips_[0][i], {}, i < gaps_});
      v.stays_uniform = v.start.uniform;
      for (std::size_t lane = 0; lane < width_; ++lane) {
        v.gain[lane] = (v.start.of[lane] - trips_[p][i].of[lane]) & low_word;
        v.stays_uniform = v.stays_uniform && v.gain[lane] == v.gain[0];
      }
      for (std::size_t back = 0; back < (v.is_gap ? p : 1); ++back)
        limit(state, trips_[back][i], trips_[back + p][i], v.is_gap);
    }
    return state;
  }

 private:
  [[nodiscard]] bool gains_evenly(std::size_t i, std::size_t p, std::size_t back) const {
    const lane_values& now = trips_[back][i];
    const lane_values& before = trips_[back + p][i];
    const lane_values& first = trips_[back + 2 * p][i];
    if (((before.guessed | first.guessed) & ~now.guessed & lanes_) != 0) return false;
    for (const std::size_t lane : lanes_in{lanes_ & ~now.guessed}) {
      if (((now.of[lane] - 2 * before.of[lane] + first.of[lane]) & low_word) != 0) return false;
    }
    return true;
  }

  /// A gap must not reach 0, where its sides meet. A register must not pass it, and carry into another; but
  /// one that leaps as a hash does is no half of an address.
  void limit(steady_state& state, const lane_values& now, const lane_values& before, bool is_gap) const {
    constexpr std::int64_t leap = 1 << 28;
    for (const std::size_t lane : lanes_in{lanes_ & ~now.guessed & ~before.guessed}) {
      const std::int64_t gain = static_cast<std::int32_t>(now.of[lane] - before.of[lane]);
      if (gain == 0 || std::abs(gain) >= leap) continue;
      const auto value = static_cast<std::int64_t>(now.of[lane]);
      const std::int64_t room =
          is_gap && value == 0 ? 1 : (gain > 0 ? std::int64_t{low_word} + 1 - value : value);
      const std::int64_t periods = (room - 1) / std::abs(gain);
      if (periods >= state.periods) continue;
      state.periods = periods;
      state.ends_by_wrapping = !is_gap;
    }
  }

  std::vector<slot> slots_;  ///< the gaps first
  std::size_t gaps_ = 0;
  lane_mask lanes_ = 0;
  std::size_t width_ = 0;
  std::deque<std::vector<lane_values>> trips_;  ///< the latest first
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
