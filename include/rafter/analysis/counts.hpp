// What reading a compiled kernel adds to its prediction: a profiler's counts, and where it had to guess.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <tuple>
#include <vector>

#include <rafter/kernel/point.hpp>

namespace rafter::describing {

/// Over the whole launch. Instructions are counted once a wave, whatever its lanes do.
struct launch_counts {
  double instructions = 0;
  double global_load_sectors = 0;  ///< distinct 32 bytes in each request
  double global_store_sectors = 0;
  double global_atomic_sectors = 0;
  double shared_passes = 0;
  double constant_passes = 0;  ///< of loads whose address is computed
  double local_bytes = 0;
  double bulk_load_bytes = 0;  ///< of TMA, which has no sectors
  double bulk_store_bytes = 0;
  double fp64_instructions = 0;
  double matrix_multiply_adds = 0;
};

inline constexpr std::pair<const char*, double launch_counts::*> count_names[] = {
    {"instructions", &launch_counts::instructions},
    {"global_load_sectors", &launch_counts::global_load_sectors},
    {"global_store_sectors", &launch_counts::global_store_sectors},
    {"global_atomic_sectors", &launch_counts::global_atomic_sectors},
    {"shared_passes", &launch_counts::shared_passes},
    {"constant_passes", &launch_counts::constant_passes},
    {"local_bytes", &launch_counts::local_bytes},
    {"bulk_load_bytes", &launch_counts::bulk_load_bytes},
    {"bulk_store_bytes", &launch_counts::bulk_store_bytes},
    {"fp64_instructions", &launch_counts::fp64_instructions},
    {"matrix_multiply_adds", &launch_counts::matrix_multiply_adds}};

/// One instruction of a kernel's machine code.
struct counted_instruction {
  std::uint64_t offset = 0;  ///< bytes from the kernel's entry
  std::string text;
  source_line where{};
  double runs = 0;     ///< in a mean warp
  double sectors = 0;  ///< per request to global memory
  double passes = 0;   ///< per request to shared memory
};

struct compared_count {
  std::string_view kernel;
  std::string_view count;
  double predicted = 0;
  double measured = 0;
};

/// Adds to `rows` each count that a profiler also has, unless both are zero.
inline void compare_counts(std::string_view kernel, const launch_counts& own, const counted& theirs,
                           std::vector<compared_count>& rows) {
  for (const auto& [name, predicted, measured] :
       {std::tuple("instructions", own.instructions, theirs.instructions),
        std::tuple("global_load_sectors", own.global_load_sectors, theirs.global_load_sectors),
        std::tuple("global_store_sectors", own.global_store_sectors, theirs.global_store_sectors),
        std::tuple("global_atomic_sectors", own.global_atomic_sectors, theirs.global_atomic_sectors),
        std::tuple("shared_passes", own.shared_passes, theirs.shared_passes)}) {
    if (measured && predicted + *measured > 0) rows.push_back({kernel, name, predicted, *measured});
  }
}

/// One place that an assumption is about.
struct guess_place {
  assumption guessed = assumption::unknown_branches;
  std::string place;  ///< its file and line, and perhaps what happens there
};

}  // namespace rafter::describing
#include <rafter/base/restore_macros.inc>
