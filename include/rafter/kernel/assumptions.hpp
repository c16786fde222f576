// What a reader or a model had to guess, and the ways in which a description can contradict itself.
#pragma once

#include <rafter/base/enums.hpp>

namespace rafter {
namespace describing {

enum class assumption {
  merged_loads,
  cache_sets,
  untested_matrix,
  untested_division,
  untested_atomics,
  untested_space,
  untested_pipeline,
  unknown_addresses,
  irregular_addresses,
  sampled_blocks,
  shared_beyond_launch,
  constant_too_large,
  active_beyond_block,
  scatter_beyond_buffer,
  unknown_branches,
  unknown_trips,
  sampled_trips,
  polling,
  claimed_work,
  unread_calls,
  compiled_from_ptx,
  incomplete_binary,
  outside_buffer,
  library_estimate,
  pageable_copies,
  overlapping_streams,
  sampled_launches,
  reordered_launches,
  unmodelled_calls,
  unknown_results,
  incomplete_recording,
  guessed_costs,
  costs_by_class,
  assumed_sizes,
};

using assumption_set = detail::enum_set<assumption>;

template <assumption... Guessed>
inline constexpr assumption_set guesses = detail::set_of<Guessed...>;

/// These are no guesses: the description cannot be right as it stands.
inline constexpr assumption_set contradictions =
    guesses<assumption::shared_beyond_launch, assumption::constant_too_large, assumption::active_beyond_block,
            assumption::scatter_beyond_buffer, assumption::outside_buffer>;

constexpr const char* meaning_of(assumption a) {
  switch (a) {
    case assumption::merged_loads:
      return "the compiler is taken to merge an item's adjacent loads or stores into wide ones; mark them "
             "unmerged if it does not";
    case assumption::cache_sets:
      return "a stride with a large power of two in it uses only some of the caches' sets, and how many "
             "depends on where the pages lie";
    case assumption::untested_matrix: return "the matrix units' rate is assumed, not measured";
    case assumption::untested_division:
      return "the cost of a division or square root is assumed, not measured";
    case assumption::untested_atomics: return "the rate of atomic updates is assumed, not measured";
    case assumption::untested_space: return "the cost of constant and local memory is assumed, not measured";
    case assumption::untested_pipeline: return "copies in flight are taken to overlap the block's work fully";
    case assumption::unknown_addresses: return "addresses that depend on data are taken to be random";
    case assumption::irregular_addresses:
      return "no layout fits some addresses, so their sectors are as observed and their reuse is a guess";
    case assumption::sampled_blocks:
      return "blocks differ in their work, and the counts come from a sample of them";
    case assumption::shared_beyond_launch:
      return "the accesses reach further into shared memory than launch.shared holds, so the occupancy is "
             "wrong";
    case assumption::constant_too_large: return "the accesses reach beyond the 64 KiB of constant memory";
    case assumption::active_beyond_block: return "a term has more active threads than the block has";
    case assumption::scatter_beyond_buffer:
      return "a scatter visits each word once, but has more words than its buffer holds";
    case assumption::unknown_branches:
      return "a branch depends on data that was not given; code that it may skip is taken to run";
    case assumption::unknown_trips:
      return "a loop's end depends on data that was not given; it is taken to run to its other bound, or 4 "
             "times";
    case assumption::sampled_trips:
      return "a loop's trips differ in their work, and the counts come from a sample of them";
    case assumption::polling:
      return "a loop that waits for other threads is taken to succeed at once, and one that retries an "
             "update "
             "to compete only within its block";
    case assumption::claimed_work:
      return "work that blocks claim, from a counter or from each other, is taken to go to them in turn";
    case assumption::unread_calls:
      return "a function whose code is not in the binary is taken to cost nothing";
    case assumption::compiled_from_ptx:
      return "ptxas compiled the PTX, and a driver may compile it otherwise";
    case assumption::incomplete_binary:
      return "the code is not linked, or its listing has no resources, so registers and shared memory may be "
             "too low";
    case assumption::outside_buffer: return "an access lies outside its buffer";
    case assumption::library_estimate:
      return "a library's matrix product is estimated from its shape, as a well-tuned kernel would run it";
    case assumption::pageable_copies:
      return "a copy of host memory that is not pinned is taken to pass at 12 GB/s at most";
    case assumption::overlapping_streams:
      return "kernels of different streams overlap as far as each leaves the device unfilled, and copies in "
             "each direction overlap them fully";
    case assumption::sampled_launches:
      return "a kernel was launched in very many ways, and a sample of them stands for all";
    case assumption::reordered_launches:
      return "the launches had too little pattern to be kept in order, so what stays cached between them is "
             "a guess";
    case assumption::unmodelled_calls: return "some of the program's calls are taken to cost nothing";
    case assumption::unknown_results:
      return "the program read results that no kernel had computed, and may launch otherwise on real ones";
    case assumption::incomplete_recording:
      return "the program did not run to its end, so this is only a part of it";
    case assumption::guessed_costs: return "an instruction's cost on this core is a guess";
    case assumption::costs_by_class:
      return "no table has this core's instructions one by one, so most are priced by their class";
    case assumption::assumed_sizes:
      return "a loop's trips or strides are not known; sizes that --args does not give are taken to be alike";
  }
  return "";
}

}  // namespace describing

template <>
struct names<describing::assumption> {
  static constexpr const char* values[] = {"merged_loads",         "cache_sets",
                                           "untested_matrix",      "untested_division",
                                           "untested_atomics",     "untested_space",
                                           "untested_pipeline",    "unknown_addresses",
                                           "irregular_addresses",  "sampled_blocks",
                                           "shared_beyond_launch", "constant_too_large",
                                           "active_beyond_block",  "scatter_beyond_buffer",
                                           "unknown_branches",     "unknown_trips",
                                           "sampled_trips",        "polling",
                                           "claimed_work",         "unread_calls",
                                           "compiled_from_ptx",    "incomplete_binary",
                                           "outside_buffer",       "library_estimate",
                                           "pageable_copies",      "overlapping_streams",
                                           "sampled_launches",     "reordered_launches",
                                           "unmodelled_calls",     "unknown_results",
                                           "incomplete_recording", "guessed_costs",
                                           "costs_by_class",       "assumed_sizes"};
};

}  // namespace rafter
