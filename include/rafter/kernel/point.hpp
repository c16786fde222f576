// A measurement: a kernel, its time, and the conditions of measuring.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <optional>
#include <string>

#include <rafter/kernel/dynamic.hpp>

namespace rafter {

/// What a profiler counted, perhaps in a run of its own.
struct counted {
  std::optional<data_size> dram_read{};
  std::optional<data_size> dram_write{};
  std::optional<time_span> time{};
  std::string clock_mode{};
  std::optional<data_size> dram_total{};  ///< of both directions, where that or its rate was reported
  std::optional<double> sectors_per_request{};
  std::optional<double> bank_conflicts{};  ///< in the profiler's own unit
  std::optional<double> lane_use{};
  std::optional<double> occupancy{};
  // Of the whole launch.
  std::optional<double> instructions{};
  std::optional<double> global_load_sectors{};
  std::optional<double> global_store_sectors{};
  std::optional<double> global_atomic_sectors{};
  std::optional<double> shared_passes{};
  std::optional<double> dram_share{};  ///< of its peak rate
};

enum class timed_as {
  period,    ///< of launches back to back
  duration,  ///< on a timeline
  replay,    ///< by a profiler that flushes the caches first
};

/// One row of a profiler's export. What it lacks is empty.
struct profiled_launch {
  std::string_view kernel{};
  std::optional<time_span> time{};
  std::vector<std::int64_t> grid{};  ///< in blocks
  std::vector<std::int64_t> block{};
  std::optional<std::int64_t> registers{};
  std::optional<std::int64_t> calls{};  ///< of which `time` is the mean
  counted counters{};
  timed_as timing = timed_as::duration;
  std::optional<time_span> start{};                      ///< on a trace's own clock
  std::optional<std::int64_t> accumulation_registers{};  ///< AMD's AGPRs, beside `registers`
  std::optional<double> items{};                         ///< that a benchmark says it processes in that time
};

struct point {
  dynamic_kernel kernel{};
  time_span time{};   ///< of one launch among many back to back; of one pass on a CPU
  std::string set{};  ///< groups rows in an error table
  std::string source{};
  std::string note{};
  std::string clock_mode{};
  counted counters{};
  timed_as timing = timed_as::period;
  frequency clock{};  ///< at which the device was held for it; 0 for the device's own
};

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
