// What only a compiled loop can be held to: the width of its vectors, and limits for so many bytes.
#pragma once

#include <rafter/base/error.hpp>

namespace rafter::detail {

struct width_verdict {
  int widest_bits;  ///< of any access or operation
  int least_bits;

  [[nodiscard]] constexpr bool holds() const { return widest_bits >= least_bits; }
};

/// The share of a budget for `per_bytes` that a trip gets, if its fastest stream moves `advance` bytes. A
/// loop that is no longer vectorised has short trips, and so gets a short budget.
constexpr double budget_share_of_trip(double advance, double per_bytes) {
  if (advance == 0) refuse("--per-bytes needs a stream that advances by a known stride");
  return advance / per_bytes;
}

}  // namespace rafter::detail
