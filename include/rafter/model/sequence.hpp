// The time of a sequence: its launches, the host that issues them, and what stays cached in between.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/sequence.hpp>
#include <rafter/model/predict.hpp>
#include <rafter/model/schedule.hpp>
#include <rafter/model/traffic/history.hpp>

namespace rafter {

/// Times, pressures and bytes are those of one whole round. What belongs to an item or a launch is the worst
/// launch's, and `waves` is 0.
struct sequence_prediction : prediction {
  time_span host{};  ///< spent issuing it
  double device_idle = 0;
  /// Of a whole program: its copies and fills before the first kernel and after the last. `time` has them,
  /// and `busy` has not, so that the bound does not depend on how long a run was recorded.
  time_span set_up{};
};

namespace model {

/// The host first copies memory that is not pinned into memory that is. Assumed, of one core.
inline constexpr bandwidth staging_rate{12e9};

template <device Device>
constexpr prediction predict_copy(data_size bytes, const Device& d, const describing::submission& how = {}) {
  prediction p;
  if constexpr (std::is_same_v<Device, gpu>) {
    const bandwidth link = d.timing.host_link;
    p.duration = bytes / (how.pageable ? math::min(link, staging_rate) : link);
    p.time = d.timing.copy_overhead + p.duration;
    if (how.direction != describing::direction::unstated) p.busy[resource::host_link] = p.duration;
    p.busy[resource::launch] = p.time - p.busy[resource::host_link];
    p.bound = busiest(p);
    if (how.pageable && p.bound == resource::host_link)
      p.assumptions.add(describing::assumption::pageable_copies);
  } else {
    refuse("a host copy needs a GPU; on ", d.id, " describe it as a kernel that reads and writes");
  }
  return p;
}

/// Adds `times` runs of `one` to the times and bytes of `sum`, and takes its other figures where they are
/// worse.
template <exactly<prediction> Prediction>
constexpr void accumulate(prediction& sum, const Prediction& one, double times) {
  time_span prediction::*const spans[] = {&prediction::time, &prediction::duration, &prediction::floor,
                                          &prediction::tight_floor, &prediction::roofline};
  for (const auto span : spans) sum.*span += times * one.*span;
  for (const resource r : every<resource>()) sum.busy[r] += times * one.busy[r];
  traffic prediction::*const levels[] = {&prediction::requested, &prediction::l2, &prediction::l3,
                                         &prediction::dram};
  for (const auto level : levels) {
    (sum.*level).read += times * (one.*level).read;
    (sum.*level).written += times * (one.*level).written;
  }
  sum.flops += times * one.flops;
  sum.assumptions.add(one.assumptions);

  if (one.on_gpu) {
    const int blocks = sum.on_gpu ? math::min(sum.occupancy.blocks_per_unit, one.occupancy.blocks_per_unit)
                                  : one.occupancy.blocks_per_unit;
    if (!sum.on_gpu || one.occupancy.share < sum.occupancy.share) sum.occupancy = one.occupancy;
    sum.occupancy.blocks_per_unit = blocks;
    sum.on_gpu = true;
  }
  sum.lane_use = math::min(sum.lane_use, one.lane_use);
  sum.footprint = math::max(sum.footprint, one.footprint);
  double prediction::*const worst[] = {&prediction::uops, &prediction::cycles_per_item,
                                       &prediction::sectors_per_request, &prediction::bank_conflicts};
  for (const auto figure : worst) sum.*figure = math::max(sum.*figure, one.*figure);
}

/// How long a step would take if it had to share the device: it needs its part of the block slots, of the
/// units' pipes and of the memory.
constexpr time_span exclusive_time(const prediction& p) {
  using enum resource;
  if (!p.on_gpu) return p.duration;
  const double units_used = math::min(1.0, p.waves * p.occupancy.resident);
  time_span most = math::min(1.0, p.waves) * p.duration;
  for (const resource r : every<resource>()) {
    if (r == dram || r == l3 || r == l2) most = math::max(most, p.busy[r]);
    if (is_pipe(r) || r == l1 || r == shared || r == dispatch) most = math::max(most, units_used * p.busy[r]);
  }
  return math::min(most, p.duration);
}

/// Goes round a sequence twice: once to fill the caches, unless it runs only once, and once to predict. What
/// repeats is predicted for its first run and for its second, which stands for all the rest. Calls
/// `visit(index, prediction, runs)`.
template <class Steps, device Device, class Visit>
class sequence_walk {
 public:
  constexpr sequence_walk(const basic_sequence<Steps>& s, const Device& d, Visit visit)
      : s_(s), d_(d), visit_(visit) {}

  constexpr void walk() {
    if (s_.steps.empty()) refuse("a sequence needs at least one step");
    if (s_.steps.size() > limits::steps) refuse("a sequence has at most ", limits::steps, " steps");
    require_time(s_.host_launch);
    const double first = s_.once ? 1 : 0;
    run(0, s_.steps.size(), first, 0);
    if (checked(s_.repeat) > first) run(0, s_.steps.size(), s_.repeat - first, 0);
  }

 private:
  struct sample_runs {
    std::size_t step = 0;
    double launches_run = 0;
    prediction first;        ///< of its very first run
    prediction after_pause;  ///< of its first run since its loop last began
  };

  static constexpr double checked(double repeat) {
    if (!math::within(repeat, 1, limits::count) || repeat != math::floor(repeat))
      refuse("repeat must be a whole number from 1 to 1e15, not ", repeat);
    return repeat;
  }

  static constexpr void require_time(time_span each_launch) {
    if (!math::within(each_launch.value, 0, 1e3)) refuse("host_launch must be 0 to 1000 seconds");
  }

  static constexpr void require_streams(const describing::submission& how) {
    using namespace describing;
    if (!math::within(how.stream, how.waits_for == no_stream ? 0 : the_host, limits::streams - 1) ||
        !math::within(how.waits_for, no_stream, limits::streams - 1))
      refuse("a stream's number must be 0 to ", limits::streams - 1);
  }

  static constexpr void require_sample(const describing::sample& s) {
    if (!math::within(s.number, 0, limits::steps - 1))
      refuse("a sample's number must be 0 to ", limits::steps - 1);
    if (!math::within(s.launches, 1, limits::count)) refuse("a sample's launches must be 1 to 1e15");
    if (!math::within(s.varied, 0, 1)) refuse("a sample's varied must be 0 to 1");
  }

  /// The steps from `first` to `end`, which stand for so many `runs`; none while the caches are being filled.
  constexpr void run(std::size_t first, std::size_t end, double runs, int depth, bool in_repeat = false) {
    for (std::size_t i = first; i < end; i += 1 + s_.steps[i].members) {
      const auto& step = s_.steps[i];
      if (step.members >= end - i)
        refuse(step.kernel.name, ": a group has more members than there are steps after it");
      require_time(step.host_launch);
      require_streams(step.submitted);
      require_sample(step.submitted.sample);
      const int inner = depth + (checked(step.repeat) > 1 ? 1 : 0);
      if (inner > limits::nesting) refuse("repeats nest at most 4 deep");
      const auto go_through = [&](bool again, double share) {
        const bool is_repeat = step.repeat > 1 ? again : in_repeat;
        if (step.kind() == describing::step_kind::group) {
          run(i + 1, i + 1 + step.members, share, inner, is_repeat);
        } else if (step.kind() != describing::step_kind::wait) {
          run_step(i, again, share, is_repeat);
        }
      };
      go_through(false, runs);
      if (runs == 0 || step.repeat == 1) continue;
      const double brought_before = brought_;
      const double passed_before = passed_;
      go_through(true, runs * (step.repeat - 1));
      const double unpassed = (brought_ - brought_before) / runs - (passed_ - passed_before);
      if (unpassed < 1) continue;
      history_.pass(unpassed);
      passed_ += unpassed;
      go_through(true, 0);  // the loop's last run leaves the newest bytes
    }
  }

  constexpr void run_step(std::size_t index, bool again, double runs, bool is_repeat) {
    const auto& step = s_.steps[index];
    prediction p;
    if (step.kind() == describing::step_kind::copy) {
      p = predict_copy(step.copied, d_, step.submitted);
      history_.pass(step.copied.value * (again ? 0 : step.repeat));
    } else if (step.kind() == describing::step_kind::opaque) {
      if (step.time.value > 1e6) refuse(step.kernel.name, ": time_s must be at most 1e6 seconds");
      p.time = p.duration = p.busy[resource::launch] = step.time;
      history_.pass(limits::items);
    } else {
      with_placement(view(step.kernel), d_, [&](const auto& placed) {
        history_.run(placed.buffers, placed.caches);
        if (runs > 0) p = placed.predicted();
      });
    }
    if (runs > 0 && step.submitted.sample.varied > 0) runs -= visit_varied(index, p, runs, is_repeat);
    if (runs > 0) visit_(index, p, runs);
  }

  /// A run that stands for a new launch finds the caches as the sample's first run did. One that comes back
  /// to an earlier launch finds them as its loop's first run did. Returns how many of `runs` those are.
  constexpr double visit_varied(std::size_t index, const prediction& p, double runs, bool is_repeat) {
    const describing::sample& stands_for = s_.steps[index].submitted.sample;
    const auto number = static_cast<std::size_t>(stands_for.number);
    if (number >= samples_.size()) samples_.resize(number + 1);
    sample_runs& own = samples_[number];
    if (!is_repeat) own.after_pause = p;
    if (own.launches_run == 0) {
      own = {index, 1, p, p};
      return 0;
    }
    const auto& step = s_.steps[index];
    if (step.kernel.name != s_.steps[own.step].kernel.name || step.copied != s_.steps[own.step].copied)
      refuse(step.kernel.name, ": another step has the sample number ", stands_for.number);
    const double varied = stands_for.varied * runs;
    const double fresh = math::min(varied, stands_for.launches - own.launches_run);
    own.launches_run += fresh;
    visit_others(index, own.first, fresh);
    visit_others(index, own.after_pause, varied - fresh);
    return varied;
  }

  constexpr void visit_others(std::size_t index, const prediction& p, double runs) {
    if (runs <= 0) return;
    brought_ += runs * math::min(p.dram.total(), p.footprint).value;
    visit_(index, p, runs);
  }

  const basic_sequence<Steps>& s_;
  const Device& d_;
  Visit visit_;
  cache_history history_;
  double brought_ = 0;  ///< bytes, into the caches, by all the runs that stand for other launches
  double passed_ = 0;   ///< bytes that `history_` has been told of in their place
  detail::growing_list<sample_runs> samples_;
};

template <class Steps>
constexpr bool has_several_streams(const basic_sequence<Steps>& s) {
  int first = describing::no_stream;
  for (const auto& step : s.steps) {
    if (step.kind() == describing::step_kind::group || step.kind() == describing::step_kind::wait) continue;
    if (first != describing::no_stream && first != step.submitted.stream) return true;
    first = step.submitted.stream;
  }
  return false;
}

struct step_range {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The steps from the first that computes to the last, with the groups round them; all, if none does.
template <class Steps>
constexpr step_range computing_steps(const basic_sequence<Steps>& s) {
  step_range found;
  std::size_t outer = 0;
  for (std::size_t i = 0; i < s.steps.size(); ++i) {
    if (i > outer + s.steps[outer].members) outer = i;
    if (s.steps[i].computes() || s.steps[i].kind() == describing::step_kind::opaque)
      found = {found.end > 0 ? found.first : outer, outer + s.steps[outer].members + 1};
  }
  return found.end > 0 && s.repeat == 1 ? found : step_range{0, s.steps.size()};
}

/// Predicts a sequence, and calls `visit(index, prediction, runs)` for its steps on the way. `costs` gets
/// what the schedule was made of.
template <class Steps, device Device, class Visit>
constexpr sequence_prediction predict_steps(const basic_sequence<Steps>& s, const Device& d, Visit visit,
                                            step_costs& costs) {
  constexpr double rounding = 1e-9;
  sequence_prediction sum;
  time_span doubtful{};
  detail::growing_list<double> seen;
  seen.resize(s.steps.size());
  costs.resize(s.steps.size());
  const step_range body = s.once ? computing_steps(s) : step_range{0, s.steps.size()};
  time_span set_up_idle{};
  const auto add = [&](std::size_t index, const prediction& one, double runs) {
    prediction counted = one;
    if (index < body.first || index >= body.end) {
      counted.busy = detail::no_time;
      sum.set_up += runs * one.time;
      set_up_idle += runs * (one.time - one.duration);
    }
    accumulate(sum, counted, runs);
    doubtful += runs * one.time * (one.error > 0 ? one.error : d.error);
    const double weight = runs / (seen[index] += runs);
    step_cost& mean = costs[index];
    mean.time += weight * (one.time - mean.time);
    mean.duration += weight * (one.duration - mean.duration);
    mean.exclusive += weight * (exclusive_time(one) - mean.exclusive);
    visit(index, one, runs);
  };
  sequence_walk<Steps, Device, decltype(add)>(s, d, add).walk();
  if (sum.time.value == 0) refuse("a sequence needs a step that is no wait");
  sum.error = doubtful / sum.time;
  sum.assumptions.add(s.guessed);

  const schedule_totals round = totals_of_round(s, costs);
  const time_span idle = round.time - round.working - set_up_idle;
  sum.host = round.issuing;
  if (round.time > (1 + rounding) * sum.time) {  // the host holds the device up
    sum.busy[resource::launch] = math::max(sum.busy[resource::launch], math::max(sum.host, idle));
    sum.time = round.time;
  }
  if (has_several_streams(s)) {
    sum.assumptions.add(describing::assumption::overlapping_streams);
    sum.time = round.time;
    sum.duration = round.working;
    time_span prediction::*const floors[] = {&prediction::floor, &prediction::tight_floor};
    for (const auto floor : floors) sum.*floor = math::min(sum.*floor, sum.duration);
  }
  sum.device_idle = math::max(0.0, 1 - sum.duration / sum.time);
  sum.items = 1;
  sum.bound = busiest(sum);
  return sum;
}

template <class Steps, device Device, class Visit>
constexpr sequence_prediction predict_steps(const basic_sequence<Steps>& s, const Device& d, Visit visit) {
  step_costs costs;
  return predict_steps(s, d, visit, costs);
}

}  // namespace model

template <class Steps, device Device>
constexpr sequence_prediction predict(const basic_sequence<Steps>& s, const Device& d) {
  return model::predict_steps(s, d, [](std::size_t, const prediction&, double) {});
}

/// One run of the step at `index`, with the caches as the steps before it leave them. Of a step that repeats,
/// the kind of run that is most common.
template <class Steps, device Device>
constexpr prediction predict_step(const basic_sequence<Steps>& s, std::size_t index, const Device& d) {
  prediction usual;
  double most = 0;
  model::predict_steps(s, d, [&](std::size_t at, const prediction& one, double runs) {
    if (at != index || runs < most) return;
    usual = one;
    most = runs;
  });
  if (most == 0) refuse("the sequence has no launch, copy or opaque step at index ", index);
  return usual;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
