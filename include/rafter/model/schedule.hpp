// When each step of a sequence runs. The host issues steps in order, and a step starts once it has been
// issued, its stream is free, and the engine that it needs has room.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/growing_list.hpp>
#include <rafter/kernel/sequence.hpp>

namespace rafter::model {

/// Of a mean run.
struct step_cost {
  time_span time{};       ///< for which it holds its stream
  time_span duration{};   ///< the last part of that, in which the device works
  time_span exclusive{};  ///< for which it would need all of its engine, which other streams share
  bool issued = true;     ///< by a call of its own
};

using step_costs = detail::growing_list<step_cost>;

/// One run of a step, or else all the runs of a step or a group that were skipped.
struct scheduled_step {
  std::size_t index = 0;
  time_span start{};
  time_span end{};
  time_span call_start{};  ///< on the host
  time_span call_end{};
  double skipped = 0;
};

/// Of one round.
struct schedule_totals {
  time_span time{};
  time_span working{};  ///< in which the device runs anything
  time_span issuing{};
};

/// Runs the steps on simulated clocks. What repeats is run `unrolled` times, and then until every clock
/// advances evenly. The rest but the last run are skipped at that pace.
template <class Steps, class Visit>
class scheduler {
 public:
  constexpr scheduler(const basic_sequence<Steps>& s, const step_costs& costs, double unrolled, Visit visit)
      : s_(s), costs_(costs), unrolled_(unrolled), visit_(visit) {
    int highest = 0;
    for (const auto& step : s.steps)
      highest = math::max(highest, math::max(step.submitted.stream, step.submitted.waits_for));
    clocks_.resize(first_stream + static_cast<std::size_t>(highest) + 1);
    for (const auto& step : s.steps) lane_of_.push_back(lane_for(step.submitted));
  }

  /// A round that is not the only one overlaps the one before.
  constexpr schedule_totals totals() {
    const schedule_totals before = s_.once ? schedule_totals{} : after_round();
    const schedule_totals after = after_round();
    return {after.time - before.time, after.working - before.working, after.issuing - before.issuing};
  }

  /// Goes through one more, and returns the totals so far.
  constexpr schedule_totals after_round() {
    repeat(s_.steps.size(), s_.repeat, [this] {
      in_graph_ = false;
      run(0, s_.steps.size(), s_.host_launch);
    });
    return {now(), clocks_[working], clocks_[issuing]};
  }

 private:
  using clock_list = detail::growing_list<time_span>;
  enum clock : std::size_t {
    host,
    finished,
    working,
    issuing,
    first_engine,  ///< when each would have done its work, if nothing else held that up
    first_stream = first_engine + 3
  };

  /// The steps of one stream on one engine. Of its latest unbroken run of them, it keeps three clocks: the
  /// start, the start plus their exclusive times, and the end.
  struct lane {
    int stream = 0;
    std::size_t engine = 0;
    std::size_t since = 0;

    [[nodiscard]] constexpr std::size_t until() const { return since + 1; }
    [[nodiscard]] constexpr std::size_t end() const { return since + 2; }
  };

  constexpr lane lane_for(const describing::submission& how) {
    if (how.waits_for != describing::no_stream) return {};
    const std::size_t engine =
        first_engine + (how.direction == describing::direction::on_device ? 0 : index_of(how.direction));
    for (const lane& l : lanes_) {
      if (l.stream == how.stream && l.engine == engine) return l;
    }
    lanes_.push_back({how.stream, engine, clocks_.size()});
    clocks_.resize(lanes_.back().end() + 1);
    return lanes_.back();
  }

  [[nodiscard]] constexpr time_span now() const { return math::max(clocks_[host], clocks_[finished]); }

  constexpr time_span& clock_of(int stream) {
    if (stream >= 0) return clocks_[first_stream + static_cast<std::size_t>(stream)];
    return clocks_[stream == describing::the_host ? host : finished];
  }

  template <class Body>
  constexpr void repeat(std::size_t index, double times, Body body) {
    constexpr double longest_window = 32;
    const auto run_some = [&](double runs) {
      for (double left = math::min(runs, times); left > 0; left -= 1, times -= 1) body();
    };
    run_some(unrolled_);
    clock_list pace;
    for (double window = 1; times > window + 1; window *= 2) {
      const clock_list before = clocks_;
      run_some(window);
      if (!update_pace(pace, before, window) && window < longest_window) continue;
      const double skipped = math::min(times - 1, runs_hidden_by_other_streams(pace));
      const time_span start = now();
      for (std::size_t c = 0; c < clocks_.size(); ++c) clocks_[c] += skipped * pace[c];
      if (skipped > 0)
        visit_(scheduled_step{.index = index, .start = start, .end = now(), .skipped = skipped});
      times -= skipped;
      pace.clear();
      window = 0.5;
    }
    run_some(times);
  }

  /// While another stream's work lasts longer, a loop's steps add nothing to the time in which the device
  /// works. That changes after so many more runs.
  [[nodiscard]] constexpr double runs_hidden_by_other_streams(const clock_list& pace) const {
    double runs = math::huge;
    for (const lane& l : lanes_) {
      const time_span catching_up = pace[l.end()] - pace[finished];
      if (catching_up > 1e-6 * pace[l.end()])
        runs = math::min(runs, math::floor((clocks_[finished] - clocks_[l.end()]) / catching_up));
    }
    return math::max(0.0, runs);
  }

  /// Sets how far each clock has moved a run. Returns whether that is as it was.
  constexpr bool update_pace(clock_list& pace, const clock_list& before, double runs) const {
    const time_span rounding = 1e-12 * now();
    bool is_same = !pace.empty();
    pace.resize(clocks_.size());
    for (std::size_t c = 0; c < clocks_.size(); ++c) {
      const time_span latest = (clocks_[c] - before[c]) / runs;
      is_same = is_same && latest - pace[c] <= rounding && pace[c] - latest <= rounding;
      pace[c] = latest;
    }
    return is_same;
  }

  constexpr void run(std::size_t first, std::size_t end, time_span each_launch) {
    for (std::size_t i = first; i < end; i += 1 + s_.steps[i].members) {
      const auto& step = s_.steps[i];
      repeat(i, step.repeat, [&] {
        if (step.kind() == describing::step_kind::group)
          return run(i + 1, i + 1 + step.members,
                     step.host_launch.value != 0 ? step.host_launch : each_launch);
        step.kind() == describing::step_kind::wait ? wait(step.submitted) : start(i, each_launch);
      });
    }
  }

  constexpr void wait(const describing::submission& how) {
    clock_of(how.stream) = math::max(clock_of(how.stream), clock_of(how.waits_for));
    if (how.stream == describing::the_host) in_graph_ = false;
  }

  /// From `ready` on, the first time at which no other stream needs the engine for so long.
  [[nodiscard]] constexpr time_span first_gap(const lane& own, time_span ready, time_span length) const {
    for (bool moved = true; moved;) {
      moved = false;
      for (const lane& other : lanes_) {
        if (other.engine != own.engine || other.stream == own.stream || ready >= clocks_[other.until()] ||
            ready + length <= clocks_[other.since])
          continue;
        ready = clocks_[other.until()];
        moved = true;
      }
    }
    return ready;
  }

  constexpr void start(std::size_t index, time_span each_launch) {
    const describing::submission& how = s_.steps[index].submitted;
    const step_cost& cost = costs_[index];
    const bool graph = s_.steps[index].kernel.launch.mode == launch_mode::graph;
    const bool is_called = cost.issued && (!graph || !in_graph_ || how.opens_graph);  // a graph is one launch
    const time_span call = is_called ? each_launch : time_span();
    in_graph_ = graph;
    clocks_[host] += call;
    clocks_[issuing] += call;

    const lane& own = lane_of_[index];
    const time_span begin = first_gap(own, math::max(clocks_[host], clock_of(how.stream)), cost.exclusive);
    time_span& backlog = clocks_[own.engine];
    backlog = math::max(backlog, clocks_[host]) + cost.exclusive;
    const time_span end = clock_of(how.stream) = math::max(begin + cost.time, backlog);
    if (begin > clocks_[own.end()]) clocks_[own.since] = clocks_[own.until()] = begin;
    clocks_[own.until()] += cost.exclusive;
    clocks_[own.end()] = end;
    clocks_[working] += math::max(time_span(), math::min(cost.duration, end - clocks_[finished]));
    clocks_[finished] = math::max(clocks_[finished], end);
    visit_(scheduled_step{index, end - cost.duration, end, clocks_[host] - call, clocks_[host]});
  }

  const basic_sequence<Steps>& s_;
  const step_costs& costs_;
  double unrolled_;
  Visit visit_;
  clock_list clocks_;
  detail::growing_list<lane> lanes_;
  detail::growing_list<lane> lane_of_;  ///< each step
  bool in_graph_ = false;
};

/// The first run does not tell the pace, since it fills the pipeline.
inline constexpr double least_unrolled = 1;

template <class Steps>
constexpr schedule_totals totals_of_round(const basic_sequence<Steps>& s, const step_costs& costs) {
  return scheduler(s, costs, least_unrolled, [](const scheduled_step&) {}).totals();
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
