// The CPU microbenchmarks: loops with their descriptions, ready to be timed into points.
#pragma once

#include <rafter/kernel/point.hpp>
#include <rafter/measure/timing.hpp>

#include "cpu/host.hpp"

namespace rafter::bench {

inline constexpr time_span cache_settling(600e-6);

struct microbenchmark {
  std::string set;  ///< empty for one that only prepares the next
  dynamic_kernel described;
  measure::task timed;                   ///< on one thread
  std::function<void(int)> on_thread{};  ///< instead, where `described` has several threads
};

/// Dispatch, and each class of instruction alone, in a chain and beside others. They work in `scratch`,
/// which must have 1 MiB.
std::vector<microbenchmark> core_benchmarks(isa set, const arena& scratch);

/// Sweeps, random reads and pointer chases at each level of `host`. `data` and `links` must each have
/// `memory_benchmark_bytes`.
std::vector<microbenchmark> memory_benchmarks(isa set, const cpu& host, const arena& data,
                                              const arena& links);
std::size_t memory_benchmark_bytes(const cpu& host);

struct cpu_measurements {
  cpu host;  ///< with its clocks and peak bandwidth, ready for the fit
  std::vector<point> points;
  std::vector<std::string> warnings;
};

/// Runs them all in about `budget`.
cpu_measurements measure_cpu(isa set, time_span budget, const progress& report);

/// Times benchmarks of one thread round-robin, then those of several.
std::vector<measure::timing> time_benchmarks(const std::vector<microbenchmark>& benchmarks,
                                             const measure::schedule& plan);

}  // namespace rafter::bench
