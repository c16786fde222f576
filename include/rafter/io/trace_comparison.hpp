// A sequence's prediction beside a profiler's trace of the same program, kernel by kernel.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/compiled/entries.hpp>
#include <rafter/io/json.hpp>
#include <rafter/text/kernel_names.hpp>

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
};

/// Profilers spell template arguments differently: Nsight has `(int)3` and `(bool)1` for `3` and `true`.
inline std::string comparable_name(std::string_view name) {
  if (name.ends_with(" [clone .kd]")) name.remove_suffix(std::string_view(" [clone .kd]").size());
  if (name.ends_with(".kd")) name.remove_suffix(3);
  std::string text = family_of(source_name(name));
  for (const auto& [spelt, plain] : {std::pair<std::string_view, const char*>("(anonymous namespace)::", ""),
                                     {"<unnamed>::", ""},
                                     {"true", "1"},
                                     {"false", "0"}}) {
    for (std::size_t at = 0; (at = text.find(spelt)) != std::string::npos;)
      text.replace(at, spelt.size(), plain);
  }
  for (std::size_t open = 0; (open = text.find('(')) != std::string::npos;)
    text.erase(open, text.find(')', open) - open + 1);
  return plain_name(text);
}

/// `e` explains `s`. Copies and fills are left out, as a trace of kernels has none.
inline trace_comparison compare_with_trace(const dynamic_sequence& s, const explanation& e,
                                           const std::vector<profiled_launch>& trace) {
  trace_comparison c;
  std::map<std::string, compared_kernel> by_name;
  for (const explanation& step : e.steps) {
    if (!s.steps[step.index].computes()) continue;
    kernel_total& total =
        by_name.try_emplace(comparable_name(step.kernel), compared_kernel{std::string(step.kernel)})
            .first->second.predicted;
    total.launches += step.runs;
    total.duration += step.runs * e.costs[step.index].duration;
    c.predicted.running += step.runs * e.costs[step.index].duration;
  }
  model::scheduler(s, e.costs, model::least_unrolled, [&](const model::scheduled_step& run) {
    if (run.skipped == 0 && s.steps[run.index].computes()) c.predicted.cover(run.start, run.end);
  }).after_round();

  std::map<std::string_view, compared_kernel*> found;
  bool has_every_start = true;
  for (const profiled_launch& l : trace) {
    if (!l.time) continue;
    compared_kernel*& k = found[l.kernel];
    if (k == nullptr) {
      const std::string name = comparable_name(l.kernel);
      auto own = by_name.find(name);
      for (auto other = by_name.begin(); own == by_name.end() && other != by_name.end();
           ++other) {  // a long name is cut
        if (other->first.ends_with("...") &&
            name.starts_with(other->first.substr(0, other->first.size() - 3)))
          own = other;
      }
      k = &(own != by_name.end() ? own : by_name.emplace(name, compared_kernel{source_name(l.kernel)}).first)
               ->second;
    }
    const auto calls = static_cast<double>(l.calls.value_or(1));
    k->measured.launches += calls;
    k->measured.duration += calls * *l.time;
    c.measured.running += calls * *l.time;
    if (l.start) c.measured.cover(*l.start, *l.start + *l.time);
    has_every_start = has_every_start && l.start;
  }
  if (!has_every_start) c.measured = {.running = c.measured.running};
  for (const auto& entry : by_name) c.kernels.push_back(entry.second);
  const auto weight = [](const compared_kernel& k) {
    return math::max(k.predicted.duration, k.measured.duration);
  };
  std::stable_sort(c.kernels.begin(), c.kernels.end(),
                   [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  if (std::none_of(c.kernels.begin(), c.kernels.end(), std::mem_fn(&compared_kernel::is_on_both_sides)))
    refuse("has no time for any of the sequence's kernels; is it a trace of another program?");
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
