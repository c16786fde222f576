// A sequence's prediction beside a profiler's trace of the same program, kernel by kernel.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/json.hpp>
#include <rafter/io/profile/names.hpp>
#include <rafter/io/profile/options.hpp>

namespace rafter::io::detail {

struct kernel_total {
  double launches = 0;
  time_span duration{};
};

struct compared_kernel {
  std::string name;
  kernel_total predicted{};
  kernel_total measured{};

  [[nodiscard]] bool is_on_both_sides() const { return predicted.launches > 0 && measured.launches > 0; }
  /// Of a mean launch.
  [[nodiscard]] double error() const {
    return predicted.duration / predicted.launches / (measured.duration / measured.launches) - 1;
  }
};

/// From the first kernel's start to the last one's end.
struct kernel_span {
  time_span first{math::huge};
  time_span last{};
  time_span running{};  ///< the sum of the kernels' durations

  void cover(time_span start, time_span end) {
    first = math::min(first, start);
    last = math::max(last, end);
  }
  [[nodiscard]] bool is_known() const { return last > first; }
  [[nodiscard]] time_span length() const { return last - first; }
  [[nodiscard]] double gaps() const { return math::max(0.0, 1 - running / length()); }
};

struct trace_comparison {
  std::vector<compared_kernel> kernels{};  ///< the longest first
  kernel_span predicted{};
  kernel_span measured{};
  bool is_replayed = false;  ///< by a profiler that flushes the caches

  [[nodiscard]] bool has_same_launches() const {
    return std::all_of(kernels.begin(), kernels.end(), [](const compared_kernel& k) {
      return !k.is_on_both_sides() || k.predicted.launches == k.measured.launches;
    });
  }
};

/// A long name is cut in a recording, with "...", and by Nsight Systems, with an ellipsis.
inline compared_kernel* namesake_of(const std::string& name,
                                    std::map<std::string, compared_kernel>& kernels) {
  if (const auto own = kernels.find(name); own != kernels.end()) return &own->second;
  const auto is_cut_from = [](std::string_view cut, std::string_view whole) {
    return (cut.ends_with("...") || cut.ends_with("\xE2\x80\xA6")) &&
           whole.starts_with(cut.substr(0, cut.size() - 3));
  };
  compared_kernel* found = nullptr;
  for (auto& [other, k] : kernels) {
    if (found != nullptr && is_cut_from(name, other))
      refuse("the name '", excerpt(name, 200),
             "' is cut short, and fits more than one kernel; export the trace as CSV or SQLite, which have "
             "whole names");
    if (found == nullptr && (is_cut_from(other, name) || is_cut_from(name, other))) found = &k;
  }
  return found;
}

/// `e` explains `s`. Copies and fills are left out, as a trace of kernels has none.
inline trace_comparison compare_with_trace(const dynamic_sequence& s, const explanation& e,
                                           const profile::launch_source& trace) {
  trace_comparison c;
  std::map<std::string, compared_kernel> by_name;
  for (const explanation& step : e.steps) {
    if (!s.steps[step.index].computes()) continue;
    kernel_total& total = by_name
                              .try_emplace(profile::detail::comparable_name(step.kernel),
                                           compared_kernel{std::string(step.kernel)})
                              .first->second.predicted;
    total.launches += step.runs;
    total.duration += step.runs * e.costs[step.index].duration;
    c.predicted.running += step.runs * e.costs[step.index].duration;
  }
  model::scheduler(s, e.costs, model::least_unrolled, [&](const model::scheduled_step& run) {
    if (run.skipped == 0 && s.steps[run.index].computes()) c.predicted.cover(run.start, run.end);
  }).after_round();

  constexpr std::size_t most_strangers = 1000;
  std::map<std::string, compared_kernel> strangers;  // that only the trace has
  profile::detail::comparable_names names;
  bool has_every_start = true;
  trace([&](const profiled_launch& l) {
    if (!l.time) return;
    const std::string& name = names(l.kernel);
    compared_kernel* k = namesake_of(name, by_name);
    if (k == nullptr)
      k = &strangers[strangers.size() < most_strangers || strangers.contains(name) ? name : ""];
    if (k->name.empty()) k->name = strangers.contains(name) ? source_name(l.kernel) : "other kernels";
    const auto calls = static_cast<double>(l.calls.value_or(1));
    k->measured.launches += calls;
    k->measured.duration += calls * *l.time;
    c.measured.running += calls * *l.time;
    if (l.start) c.measured.cover(*l.start, *l.start + *l.time);
    c.is_replayed = c.is_replayed || l.timing == timed_as::replay;
    has_every_start = has_every_start && l.start;
  });
  by_name.merge(strangers);
  if (!has_every_start) c.measured = {.running = c.measured.running};
  for (const auto& entry : by_name) c.kernels.push_back(entry.second);
  const auto weight = [](const compared_kernel& k) {
    return math::max(k.predicted.duration, k.measured.duration);
  };
  std::stable_sort(c.kernels.begin(), c.kernels.end(),
                   [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  if (std::none_of(c.kernels.begin(), c.kernels.end(), std::mem_fn(&compared_kernel::is_on_both_sides)))
    refuse("the trace has no time for any of the sequence's kernels; is it of another program?");
  return c;
}

inline json to_json(const trace_comparison& c) {
  json j{{"kernels", json::array()}};
  for (const compared_kernel& k : c.kernels) {
    j["kernels"].push_back({{"name", k.name},
                            {"predicted_launches", tidy(k.predicted.launches)},
                            {"measured_launches", tidy(k.measured.launches)},
                            {"predicted_s", k.predicted.duration.value},
                            {"measured_s", k.measured.duration.value}});
    if (k.is_on_both_sides()) j["kernels"].back()["error"] = k.error();
  }
  for (const auto& [side, span] : {std::pair("predicted", c.predicted), {"measured", c.measured}}) {
    j[side] = {{"kernels_s", span.running.value}};
    if (span.is_known()) j[side].update({{"span_s", span.length().value}, {"gap_share", span.gaps()}});
  }
  return j;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
