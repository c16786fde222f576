// Leaps over the trips of a steady loop, and counts them from a sample.
//
// Once its registers gain evenly, any trip can be tried out of turn. The comparisons say how far that holds,
// and the last trip of the leap checks it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/sampled_sum.hpp>
#include <rafter/program/waves/steady.hpp>

namespace rafter::model::following {

/// Work is counted in steps, each of about 20 ns, so that a result does not depend on the host's speed.
struct effort {
  double on_blocks = 6e6;        ///< for the sample of blocks
  double on_layouts = 4e6;       ///< for finding how addresses move from block to block
  double on_a_loop = 2e4;        ///< for the sample of a loop's trips
  double before_guessing = 6e4;  ///< in one loop, before registers that are not steady are given up
  double most = 1e8;             ///< in one block; beyond it the kernel is refused
  double in_all = 1.2e7;         ///< on blocks, beyond which accuracy gives way; layouts get twice that
  bool every_trip = false;

  /// A step of code with masks takes about twice as long.
  [[nodiscard]] effort spent_on(const kernel_code& code) const {
    effort scaled = *this;
    for (double* limit : {&scaled.on_blocks, &scaled.on_layouts, &scaled.on_a_loop, &scaled.in_all})
      *limit *= code.has_masks ? 0.5 : 1;
    return scaled;
  }
};

/// What any wave has found out about a loop.
struct loop_habits {
  bool is_long = false;
  bool guesses_end = false;
  bool ends_on_data =
      false;  ///< on known data that it loads itself, of which a trip out of turn tells little
  bool ends_by_flag =
      false;  ///< which a branch on data sets, so that it has no end while guesses stay the same
  bool passes_values = false;  ///< through shared memory
  bool needs_every_register = false;
  std::vector<slot> erratic{};  ///< registers that a leap makes unknown
};

/// One wave's way through one loop.
struct loop_visit {
  std::int64_t trip = 0;
  std::int64_t next_look = 0;  ///< the trip from which on it is watched
  word entered_at = 0;
  bool has_known_end = false;
  bool known_end_is_far = false;  ///< so far that the end on data must be the real one
  loop_history history{};
  std::int64_t refuted_period = 0;  ///< the longest that its history suggested and a trial did not bear out
  std::optional<steady_state> line{};  ///< the steady state of the last leap, from the trip `line_from` on
  std::int64_t line_from = 0;
  std::vector<slot> broke_pattern{};  ///< the registers that did not keep to it

  void enter(word now, const loop_habits& habits) {
    constexpr std::int64_t short_loop = 8;
    trip = 0;
    next_look = habits.is_long ? 1 : short_loop;
    entered_at = now;
    has_known_end = known_end_is_far = false;
    forget_trips();
    line.reset();
    broke_pattern.clear();
  }

  void forget_trips() {
    history.clear();
    refuted_period = 0;
  }
};

struct tried_period {
  counts counted{};
  bool real = true;  ///< all its lanes came round, with the registers that were expected
  bool erratic_gaps = false;
  bool met_guessed_end = false;
  bool met_guessed_branch = false;
  std::int64_t barriers = 0;
};

struct leap {
  counts total{};
  std::int64_t barriers = 0;
  bool estimated = false;
};

/// `Try` runs the period that starts so many periods after a trip.
template <std::invocable<const steady_state&, std::int64_t, std::int64_t> Try>
class loop_leaper {
 public:
  loop_leaper(wave_registers& w, lane_mask lanes, loop_visit& visit, loop_habits& habits,
              const effort& allowed, counter& scratch, Try try_period)
      : w_(w),
        lanes_(lanes),
        visit_(visit),
        habits_(habits),
        effort_(allowed),
        scratch_(scratch),
        try_period_(try_period) {}

  /// At the start of a trip. After a leap, the wave is at the start of a later one.
  std::optional<leap> look(const loop_slots& slots) {
    constexpr std::int64_t trips_on_data = 1024;
    constexpr std::int64_t trips_passing_values = 128;
    if (visit_.trip <
        (habits_.ends_on_data ? trips_on_data : (habits_.passes_values ? trips_passing_values : 0)))
      return std::nullopt;
    visit_.history.remember(w_, slots, visit_.entered_at, lanes_);
    w_.work += 3 * visit_.history.size();
    if (static_cast<double>(w_.work - visit_.entered_at) > effort_.before_guessing &&
        !habits_.needs_every_register)
      give_up_erratic();
    for (std::int64_t period = visit_.refuted_period + 1; period <= visit_.history.longest_testable();
         ++period) {
      const std::optional<steady_state> state = visit_.history.with_period(period, habits_.erratic);
      if (!state) continue;
      w_.work += 4 * visit_.history.size();
      if (state->periods < shortest_leap) continue;
      std::optional<leap> made = leap_by(*state);
      visit_.refuted_period = period;
      if (made) visit_.forget_trips();
      return made;
    }
    if (visit_.history.is_full() && (habits_.needs_every_register || visit_.refuted_period > 0)) {
      visit_.next_look = 2 * visit_.trip;
      visit_.forget_trips();
    }
    return std::nullopt;
  }

 private:
  static constexpr std::int64_t shortest_leap = 6;  // periods

  static void add_once(std::vector<slot>& slots, slot s) {
    if (std::find(slots.begin(), slots.end(), s) == slots.end()) slots.push_back(s);
  }

  /// Registers that left the line of an earlier leap, and those that even the best period does not make
  /// steady.
  void give_up_erratic() {
    for (const slot s : visit_.broke_pattern) add_once(habits_.erratic, s);
    if (!visit_.history.is_full()) return;
    std::optional<steady_state> best;
    for (std::int64_t period = 1; period <= loop_history::longest_period; ++period) {
      std::optional<steady_state> state = visit_.history.with_period(period, habits_.erratic, none);
      if (!best || state->erratic.size() < best->erratic.size()) best = std::move(state);
      w_.work += 4 * visit_.history.size();
    }
    for (const slot s : best->erratic) add_once(habits_.erratic, s);
  }

  void note_line(const steady_state& state) {
    const std::optional<steady_state>& line = visit_.line;
    if (line && !line->ends_by_wrapping && (visit_.trip - visit_.line_from) % line->period == 0) {
      for (const steady_value& v : line->values) {
        if (!v.agrees(w_.slots[v.where], (visit_.trip - visit_.line_from) / line->period, lanes_))
          add_once(visit_.broke_pattern, v.where);
      }
    }
    visit_.line = state;
    visit_.line_from = visit_.trip;
  }

  counts follow(const steady_state& state, std::int64_t ahead) {
    tried_period tried = try_period_(state, visit_.line_from, ahead);
    if (tried.real) barriers_ = tried.barriers;
    if (!tried.real) first_failure_ = std::min(first_failure_, ahead);
    erratic_gaps_ = erratic_gaps_ || tried.erratic_gaps;
    met_guessed_end_ = met_guessed_end_ || tried.met_guessed_end;
    met_guessed_branch_ = met_guessed_branch_ || tried.met_guessed_branch;
    return std::move(tried.counted);
  }

  /// The most periods, up to `most`, whose last is a real one.
  template <class Sum>
  std::int64_t steady_periods(Sum& sum, std::int64_t most) {
    if (most > 0 && first_failure_ >= most) sum.at(most - 1);
    if (first_failure_ >= most) return most;
    for (std::int64_t good = 0; first_failure_ - good > 1;) {
      const std::int64_t tried = std::min(2 * good + 1, good + (first_failure_ - good) / 2);
      sum.at(tried);
      if (first_failure_ > tried) good = tried;
    }
    return first_failure_;
  }

  std::optional<leap> leap_by(const steady_state& state) {
    constexpr std::int64_t far_end = 1 << 24;  // trips
    note_line(state);
    std::vector<lane_values> erratic;
    erratic.reserve(state.erratic.size());
    for (const slot s : state.erratic) erratic.push_back(w_.slots[s]);

    sampled_sum sum([&](std::int64_t ahead) { return follow(state, ahead); }, scratch_);
    sum.at(0);
    const bool lost_end = met_guessed_end_ && !habits_.guesses_end;  // to what the leap made unknown
    if (met_guessed_end_ && !lost_end && state.periods > far_end) visit_.known_end_is_far = true;
    std::int64_t periods = lost_end || visit_.known_end_is_far ? 0 : state.periods;
    if (met_guessed_branch_ && !habits_.ends_by_flag && periods > far_end &&
        steady_periods(sum, periods) > far_end) {
      habits_.ends_by_flag = true;
      periods = 0;
    }
    leap made;
    while ((periods = steady_periods(sum, periods)) >= shortest_leap) {
      made.total = sum.over(periods, {effort_.on_a_loop, 0, state.erratic_gaps || erratic_gaps_});
      if (first_failure_ >= periods) break;
    }
    if (periods < shortest_leap) periods = 0;

    state.set(w_, periods, lanes_);
    visit_.trip = visit_.line_from + periods * state.period;
    if (periods == 0) {
      visit_.line.reset();
      for (std::size_t i = 0; i < erratic.size(); ++i) w_.slots[state.erratic[i]] = erratic[i];
      if (lost_end) habits_.erratic.clear();
      habits_.needs_every_register = habits_.needs_every_register || lost_end;
      return std::nullopt;
    }
    habits_.is_long = true;
    made.barriers = periods * barriers_;
    made.estimated = sum.estimated();
    return made;
  }

  wave_registers& w_;
  lane_mask lanes_;
  loop_visit& visit_;
  loop_habits& habits_;
  const effort& effort_;
  counter& scratch_;
  Try try_period_;
  std::int64_t first_failure_ = most_trips + 1;
  std::int64_t barriers_ = 0;  ///< in a period
  bool erratic_gaps_ = false;
  bool met_guessed_end_ = false;
  bool met_guessed_branch_ = false;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
