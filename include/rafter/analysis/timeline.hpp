// One round of a sequence, as slices of time on tracks.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <rafter/analysis/explanation.hpp>

namespace rafter::describing {

struct slice {
  enum track_kind : int { host = 1, ranges, skipped_runs, first_stream };

  int track = host;
  std::string_view name;
  time_span start{};
  time_span end{};
  std::optional<resource> bound{};  ///< of a step on a stream

  [[nodiscard]] std::string track_name() const {
    if (track >= first_stream) return "stream " + std::to_string(track - first_stream);
    return track == host ? "host" : (track == ranges ? "ranges" : "runs left out");
  }
};

/// As many runs of what repeats as keep the timeline within `most_steps`.
inline double runs_within(const dynamic_sequence& s, const model::step_costs& costs, std::size_t most_steps) {
  double runs = model::least_unrolled;
  for (bool skips = true; skips; runs *= 2) {
    std::size_t steps = 0;
    skips = false;
    model::scheduler(s, costs, 2 * runs, [&](const model::scheduled_step& run) {
      ++steps;
      skips = skips || run.skipped > 0;
    }).after_round();
    if (steps > most_steps) break;
  }
  return runs;
}

/// `e` explains `s`.
inline std::vector<slice> slices_of(const dynamic_sequence& s, const explanation& e, std::size_t most_steps) {
  std::map<std::size_t, resource> bounds;
  for (const explanation& step : e.steps) bounds[step.index] = step.predicted.bound;
  std::vector<slice> all;
  slice range{slice::ranges, {}};
  const auto close_range = [&] {
    if (!range.name.empty()) all.push_back(range);
  };
  model::scheduler(s, e.costs, runs_within(s, e.costs, most_steps), [&](const model::scheduled_step& run) {
    if (run.skipped > 0) {
      const std::string runs = std::to_string(static_cast<std::uint64_t>(run.skipped));
      return all.push_back({slice::skipped_runs, intern(runs + " more runs"), run.start, run.end});
    }
    const sequence_step<dynamic_kernel>& step = s.steps[run.index];
    if (run.call_end > run.call_start)
      all.push_back({slice::host, step.kernel.name, run.call_start, run.call_end});
    all.push_back({slice::first_stream + step.submitted.stream, step.kernel.name, run.start, run.end,
                   bounds.at(run.index)});
    if (step.submitted.range != range.name) {
      close_range();
      range.name = step.submitted.range;
      range.start = math::max(range.end, run.start);
    }
    range.end = math::max(range.end, run.end);
  }).after_round();
  close_range();
  return all;
}

}  // namespace rafter::describing
#include <rafter/base/restore_macros.inc>
