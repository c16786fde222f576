// What the catalogue's cores do that no table of costs shows. Sources: Intel's, AMD's and Arm's optimisation
// guides, Agner Fog's "The microarchitecture of Intel, AMD and VIA CPUs", and Dougall Johnson's study of the
// M1.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string_view>

namespace rafter::detail {

struct core_rules {
  std::string_view core{};
  bool splits_indexed_loads = false;  ///< one that a three-operand instruction folds takes its own slot
  bool indexed_stores_take_load_pipes = false;  ///< the third address unit takes no index
  double accumulator_lead = 0;  ///< cycles by which a multiply-add's accumulator may come after its factors
  double forwarding = 1;        ///< cycles that a store adds to the load that reads it
  // When vector accesses of one kind come back to back: the cycles for which each further store blocks the
  // load pipes, and each further load the address units.
  double store_holds_loads = 0;
  double load_holds_addresses = 0;
  // As in `cpu`, where calibration measures all but the last.
  double scheduler = 96;
  double gather_blocking = 0.5;
  double store_holds_fma = 0;
  double stray = 0;
  double vector_stray = 0;
  double learnt_trips = 32;
  double l1_way = 4096;
};

inline constexpr core_rules known_cores[] = {
    // These were measured on a Zen 3, and its successors borrow some. With the queue before it, its scheduler
    // of 64 entries acts as 93, and Zen 5's 114 are scaled alike.
    {.core = "zen3",
     .forwarding = 2,
     .store_holds_loads = 0.67,
     .load_holds_addresses = 0.5,
     .scheduler = 93,
     .gather_blocking = 0.8,
     .store_holds_fma = 0.75,
     .stray = 1,
     .vector_stray = 0.85,
     .learnt_trips = 100},
    {.core = "zen4", .forwarding = 2, .scheduler = 93, .gather_blocking = 0.8},
    {.core = "zen5", .scheduler = 165, .gather_blocking = 0.8},
    {.core = "skylake-sp",
     .splits_indexed_loads = true,
     .indexed_stores_take_load_pipes = true,
     .forwarding = 0,
     .scheduler = 97},
    {.core = "ice-lake-sp", .splits_indexed_loads = true, .scheduler = 80},
    {.core = "sapphire-rapids", .splits_indexed_loads = true, .scheduler = 97},
    {.core = "neoverse-v1", .accumulator_lead = 2, .l1_way = 16384},
    {.core = "neoverse-v2", .accumulator_lead = 2, .l1_way = 16384},
    {.core = "apple-m1", .scheduler = 144, .l1_way = 16384},
};

/// Any other core gets the defaults.
constexpr core_rules rules_of(std::string_view core) {
  for (const core_rules& rules : known_cores) {
    if (rules.core == core) return rules;
  }
  return {};
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
