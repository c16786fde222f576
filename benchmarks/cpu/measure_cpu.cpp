// Times the microbenchmarks into points, and says when the machine was too noisy to trust them.
#include <fmt/format.h>

#include <rafter/model/cpu_instructions.hpp>

#include "cpu/microbenchmarks.hpp"

namespace rafter::bench {
namespace {

measure::timing time_threaded(const std::vector<double>& seconds) {
  const double typical = quantile(seconds, 0.25);
  return {.time = time_span(typical), .spread = quantile(seconds, 0.5) / typical - 1, .quiet_share = 1};
}

/// The median clock beside the loops whose widest floating-point work is `width`; 0 if there are none.
frequency clock_beside(vector_width width, const std::vector<microbenchmark>& core,
                       const std::vector<measure::timing>& timings) {
  std::vector<double> clocks;
  for (std::size_t i = 0; i < core.size(); ++i) {
    const bool wanted =
        width == vector_width::scalar
            ? core[i].set == "loop"
            : core[i].set != "latency" && model::floating_width(view(core[i].described)) == width;
    if (wanted) clocks.push_back(timings[i].clock.value);
  }
  return frequency(clocks.empty() ? 0 : quantile(clocks, 0.5));
}

/// The clock is the median over the long memory stage; what wide vectors cost it shows in the core stage.
void set_clocks(cpu& host, const std::vector<microbenchmark>& core,
                const std::vector<measure::timing>& timings, const std::vector<measure::timing>& memory) {
  std::vector<double> clocks;
  clocks.reserve(memory.size());
  for (const measure::timing& t : memory) {
    if (t.clock.value > 0) clocks.push_back(t.clock.value);
  }
  host.clock = {frequency(quantile(clocks, 0.5)), origin::measured};
  host.clock_mode = "automatic";
  const auto share = [&](vector_width width) {
    constexpr double noise = 0.03;
    const double measured =
        clock_beside(width, core, timings) / clock_beside(vector_width::scalar, core, timings);
    return figure<factor>(measured > 0 && measured < 1 - noise ? measured : 1,
                          measured > 0 ? origin::measured : origin::assumed);
  };
  host.clock_share_256 = share(vector_width::v256);
  host.clock_share_512 = share(vector_width::v512);
}

void warn_if_noisy(std::string_view stage, const std::vector<measure::timing>& timings,
                   double tolerated_spread, std::vector<std::string>& warnings) {
  std::vector<double> spreads;
  std::vector<double> quiet;
  for (const measure::timing& t : timings) {
    spreads.push_back(t.spread);
    quiet.push_back(t.quiet_share);
  }
  const double spread = quantile(spreads, 0.75);
  const double quiet_share = quantile(quiet, 0.5);
  if (spread <= tolerated_spread && quiet_share >= 0.08) return;
  warnings.push_back(
      fmt::format("the machine was too noisy for the {} figures: samples spread by {:.0f}%, and {:.0f}% of "
                  "them had the core to "
                  "themselves. Close other programs and calibrate again.",
                  stage, 100 * spread, 100 * quiet_share));
}

}  // namespace

std::vector<measure::timing> time_benchmarks(const std::vector<microbenchmark>& benchmarks,
                                             const measure::schedule& plan) {
  std::vector<measure::task> tasks;
  std::vector<std::vector<double>> threaded(benchmarks.size());
  for (const microbenchmark& b : benchmarks) {
    if (b.described.launch.threads == 1) tasks.push_back(b.timed);
  }
  // Threads take their turn between rounds, so that their samples spread over the same time.
  measure::schedule with_threads = plan;
  with_threads.after_round = [&] {
    constexpr double sample_seconds = 4e-3;  // long beside starting the threads
    for (std::size_t i = 0; i < benchmarks.size(); ++i) {
      const int threads = benchmarks[i].described.launch.threads;
      if (threads == 1) continue;
      const long calls =
          threaded[i].empty() ? 1 : std::lround(std::ceil(sample_seconds / quantile(threaded[i], 0)));
      threaded[i].push_back(time_on_threads(threads, calls, benchmarks[i].on_thread).value);
    }
  };
  const std::vector<measure::timing> single = measure::time_all(tasks, with_threads);
  std::vector<measure::timing> timings;
  std::size_t next = 0;
  for (std::size_t i = 0; i < benchmarks.size(); ++i)
    timings.push_back(threaded[i].empty() ? single[next++] : time_threaded(threaded[i]));
  return timings;
}

cpu_measurements measure_cpu(isa set, time_span budget, const progress& report) {
  cpu_measurements m{describe_host(), {}, {}};
  const auto plan = [&](std::string_view stage, double share, time_span settle) {
    return measure::schedule{.budget = share * budget,
                             .sample = time_span(15e-6) + settle / 4,
                             .settle = settle,
                             .progress = [&report, stage](double done) { report(stage, done); }};
  };
  const auto record = [&m](const microbenchmark& b, time_span time, const char* clock_mode) {
    m.points.push_back({b.described, time, b.set, std::string(m.host.name), "", clock_mode});
  };

  const arena scratch(std::size_t{1} << 20U);
  const std::vector<microbenchmark> core = core_benchmarks(set, scratch);
  const std::vector<measure::timing> core_timings = time_benchmarks(core, plan("core", 0.25, {}));
  warn_if_noisy("core", core_timings, 0.03, m.warnings);

  const arena data(memory_benchmark_bytes(m.host));
  const arena links(data.size());
  const std::vector<microbenchmark> memory = memory_benchmarks(set, m.host, data, links);
  const std::vector<measure::timing> memory_timings =
      time_benchmarks(memory, plan("memory", 0.75, cache_settling));
  warn_if_noisy("memory", memory_timings, 0.15, m.warnings);
  set_clocks(m.host, core, core_timings, memory_timings);
  for (std::size_t i = 0; i < core.size(); ++i) {
    const frequency clock = m.host.clock * model::clock_share(view(core[i].described), m.host);
    record(core[i], core_timings[i].cycles / clock, "cycles, at the median clock");
  }
  bandwidth best;
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (memory[i].set.empty()) continue;
    record(memory[i], memory_timings[i].time, "automatic");
    double bytes = 0;
    for (const memory_access& a : memory[i].described.accesses)
      bytes += static_cast<double>(a.bytes) * a.count() * memory[i].described.items.total();
    if (memory[i].set.starts_with("dram")) best = std::max(best, data_size(bytes) / memory_timings[i].time);
  }
  constexpr double headroom = 1.25;  // no datasheet is at hand, and a quieter moment may do better
  m.host.dram_peak = {headroom * best, origin::measured};
  m.host.source = intern(fmt::format("rafter calibrate cpu, with {}", name_of(set)));
  return m;
}

}  // namespace rafter::bench
