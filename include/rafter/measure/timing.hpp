// Timing callables on a noisy host: round-robin, keeping the quiet samples, and taking their lower quartile.
#pragma once
#include <rafter/base/hide_macros.inc>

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
class sampler {
 public:
  sampler(std::vector<task> tasks, schedule plan)
      : tasks_(std::move(tasks)),
        plan_(std::move(plan)),
        samples_(tasks_.size()),
        fastest_(tasks_.size(), plan_.sample.value) {}

  /// Goes on until `share` of the budget is spent. Other work may come between two calls.
  void run_until(double share) {
    while (!tasks_.empty() && (rounds_ < share * plan_.least_rounds || spent_ < share * plan_.budget)) {
      spent_ += elapsed([this] { run_round(); });
      if (plan_.progress) plan_.progress(std::min(1.0, spent_ / plan_.budget));
    }
  }

  [[nodiscard]] std::vector<timing> timings() const {
    constexpr double quiet_margin = 1.08;
    if (probes_.empty()) return {};
    const double quiet_probe = quiet_margin * quantile(probes_, 0.02);
    std::vector<timing> all;
    all.reserve(tasks_.size());
    for (const std::vector<detail::sample>& own : samples_)
      all.push_back(detail::summarise(own, quiet_probe));
    return all;
  }

 private:
  void run_round() {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const detail::sample s = detail::take_sample(
          tasks_[i], std::lround(std::ceil(plan_.sample.value / fastest_[i])), plan_.settle);
      fastest_[i] = std::clamp(s.seconds, 1e-9, fastest_[i]);
      samples_[i].push_back(s);
      probes_.push_back(s.probe_cycles);
    }
    if (plan_.after_round) plan_.after_round();
    ++rounds_;
  }

  std::vector<task> tasks_;
  schedule plan_;
  std::vector<std::vector<detail::sample>> samples_;
  std::vector<double> fastest_;
  std::vector<double> probes_;
  time_span spent_;
  int rounds_ = 0;
};

inline std::vector<timing> time_all(const std::vector<task>& tasks, const schedule& plan = {}) {
  sampler all(tasks, plan);
  all.run_until(1);
  return all.timings();
}

template <class Work>
requires std::is_invocable_v<Work>  // with no arguments
    timing time_of(Work work, const schedule& plan = {}) {
  return time_all({{std::move(work)}}, plan).front();
}

}  // namespace rafter::measure
#include <rafter/base/restore_macros.inc>
