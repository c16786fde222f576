// Timing callables on a noisy host: round-robin, keeping the quiet samples, and taking their lower quartile.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include <rafter/base/quantile.hpp>
#include <rafter/measure/probes.hpp>

namespace rafter::measure {

struct task {
  std::function<void()> run;
  int warm_ups = 1;                 ///< calls before each sample, which bring its data back into the caches
  std::function<void()> prepare{};  ///< untimed, before those
};

struct timing {
  time_span time{};  ///< of one call
  cycle_count cycles{};
  frequency clock{};
  double spread = 0;       ///< how far the median lies above the lower quartile, as a share
  double quiet_share = 0;  ///< of the samples, those with the core to themselves
};

struct schedule {
  time_span budget{1};      ///< rounds go on until this has passed
  time_span sample{40e-6};  ///< a short task is called again and again for this long
  time_span settle{};  ///< warm-ups go on for at least this long: prefetchers and replacement adapt slowly
  int least_rounds = 3;
  std::function<void(double)> progress{};  ///< called after each round with the share done
  std::function<void()> after_round{};     ///< counts toward the budget
};

namespace detail {

struct sample {
  double seconds;
  double clock;
  double probe_cycles;  ///< the slower of the dispatch probes round it
};

inline sample take_sample(const task& t, long calls, time_span settle) {
  if (t.prepare) t.prepare();
  time_span warmed;
  for (int i = 0; i < t.warm_ups || (i > 0 && warmed < settle); ++i) warmed += elapsed(t.run);
  const frequency clock_before = probe_clock();
  const time_span before = probe_dispatch();
  const time_span time = elapsed([&] {
    for (long i = 0; i < calls; ++i) t.run();
  });
  const time_span after = probe_dispatch();
  const frequency clock = std::max(clock_before, probe_clock());  // an interruption only ever slows a probe
  return {time.value / static_cast<double>(calls), clock.value, (std::max(before, after) * clock).value};
}

inline timing summarise(std::vector<sample> samples, double quiet_probe) {
  constexpr std::size_t least_kept = 4;
  std::sort(samples.begin(), samples.end(),
            [](const sample& a, const sample& b) { return a.probe_cycles < b.probe_cycles; });
  const auto quiet = static_cast<std::size_t>(std::count_if(
      samples.begin(), samples.end(), [&](const sample& s) { return s.probe_cycles <= quiet_probe; }));
  const double quiet_share = static_cast<double>(quiet) / static_cast<double>(samples.size());
  samples.resize(std::min(samples.size(), std::max(quiet, least_kept)));
  std::vector<double> seconds;
  std::vector<double> cycles;
  std::vector<double> clocks;
  for (const sample& s : samples) {
    seconds.push_back(s.seconds);
    cycles.push_back(s.seconds * s.clock);
    clocks.push_back(s.clock);
  }
  const double typical = quantile(cycles, 0.25);
  return {time_span(quantile(seconds, 0.25)), cycle_count(typical), frequency(quantile(clocks, 0.5)),
          quantile(cycles, 0.5) / typical - 1, quiet_share};
}

}  // namespace detail

/// Times every task in turn, round after round, so that a noisy spell hits all alike.
inline std::vector<timing> time_all(const std::vector<task>& tasks, const schedule& plan = {}) {
  if (tasks.empty()) return {};
  std::vector<std::vector<detail::sample>> samples(tasks.size());
  std::vector<double> fastest(tasks.size(), plan.sample.value);
  std::vector<double> probes;
  time_span spent;
  for (int round = 0; round < plan.least_rounds || spent < plan.budget; ++round) {
    spent += elapsed([&] {
      for (std::size_t i = 0; i < tasks.size(); ++i) {
        const detail::sample s = detail::take_sample(
            tasks[i], std::lround(std::ceil(plan.sample.value / fastest[i])), plan.settle);
        fastest[i] = std::clamp(s.seconds, 1e-9, fastest[i]);
        samples[i].push_back(s);
        probes.push_back(s.probe_cycles);
      }
      if (plan.after_round) plan.after_round();
    });
    if (plan.progress) plan.progress(std::min(1.0, spent / plan.budget));
  }
  constexpr double quiet_margin = 1.08;
  const double quiet_probe = quiet_margin * quantile(probes, 0.03);
  std::vector<timing> timings;
  timings.reserve(tasks.size());
  for (std::vector<detail::sample>& own : samples)
    timings.push_back(detail::summarise(std::move(own), quiet_probe));
  return timings;
}

template <class Work>
requires std::is_invocable_v<Work>  // with no arguments
    timing time_of(Work work, const schedule& plan = {}) {
  return time_all({{std::move(work)}}, plan).front();
}

}  // namespace rafter::measure
