// One round of a sequence in the Trace Event Format, which Perfetto and Chrome open.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <fmt/format.h>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/json.hpp>

namespace rafter::io {
namespace detail {

class timeline_writer {
 public:
  timeline_writer(const dynamic_sequence& s, const explanation& e) : s_(s), e_(e) {
    for (const explanation& step : e.steps) bounds_[step.index] = step.predicted.bound;
  }

  std::string write() {
    name_track("process_name", 0, fmt::format("{} on {}, predicted", e_.kernel, e_.device));
    model::scheduler(s_, e_.costs, unrolled(), [this](const model::scheduled_step& step) {
      add(step);
    }).after_round();
    close_range();
    return "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n" + events_ + "\n]}\n";
  }

 private:
  enum track : int { host = 1, ranges, skipped_runs, first_stream };
  static constexpr std::size_t most_steps = 50'000;

  /// As many runs of what repeats as a viewer shows with ease.
  [[nodiscard]] double unrolled() const {
    double runs = model::least_unrolled;
    for (std::size_t steps = 0; runs < most_steps; runs *= 2, steps = 0) {
      model::scheduler(s_, e_.costs, 2 * runs, [&steps](const model::scheduled_step&) {
        ++steps;
      }).after_round();
      if (steps > most_steps) break;
    }
    return runs;
  }

  void add(const model::scheduled_step& run) {
    if (run.skipped > 0) {
      return slice(skipped_runs, "runs left out", fmt::format("{:.0f} more runs", run.skipped), run.start,
                   run.end);
    }
    const sequence_step<dynamic_kernel>& step = s_.steps[run.index];
    const int stream = step.submitted.stream;
    if (run.call_end > run.call_start) slice(host, "host", step.kernel.name, run.call_start, run.call_end);
    slice(first_stream + stream, fmt::format("stream {}", stream), step.kernel.name, run.start, run.end,
          {{"bound", name_of(bounds_.at(run.index))}});
    if (step.submitted.range != range_) {
      close_range();
      range_ = step.submitted.range;
      range_start_ = math::max(range_end_, run.start);
    }
    range_end_ = math::max(range_end_, run.end);
  }

  void close_range() {
    if (!range_.empty()) slice(ranges, "ranges", range_, range_start_, range_end_);
  }

  /// Times are in microseconds, and rounded to whole nanoseconds so that neighbours never seem to overlap.
  void slice(int on, std::string_view track_name, std::string_view name, time_span start, time_span end,
             const json& arguments = json::object()) {
    if (named_.insert(on).second) name_track("thread_name", on, track_name);
    const double first = std::round(start.value * 1e9);
    append({{"ph", "X"},
            {"pid", 1},
            {"tid", on},
            {"name", name},
            {"ts", first / 1e3},
            {"dur", (std::round(end.value * 1e9) - first) / 1e3},
            {"args", arguments}});
  }

  void name_track(const char* kind, int on, std::string_view name) {
    append({{"ph", "M"}, {"pid", 1}, {"tid", on}, {"name", kind}, {"args", {{"name", name}}}});
  }

  void append(const json& event) { (events_ += events_.empty() ? "" : ",\n") += dump(event); }

  const dynamic_sequence& s_;
  const explanation& e_;
  std::map<std::size_t, resource> bounds_;
  std::set<int> named_;
  std::string events_;
  std::string_view range_;
  time_span range_start_{};
  time_span range_end_{};
};

}  // namespace detail

/// `e` explains `s`.
inline std::string timeline_of(const dynamic_sequence& s, const explanation& e) {
  return detail::timeline_writer(s, e).write();
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
