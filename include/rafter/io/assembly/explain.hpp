// What a loop's own instructions add to the explanation of its kernel.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/assembly/described.hpp>

namespace rafter::io::assembly::detail {

/// `e` explains the loop's kernel, whose floor is by classes of instruction. The loop's own may be higher.
inline void add_what_the_loop_shows(explanation& e, const described_loop& loop) {
  constexpr double near_floor = 1.25;
  e.guesses = loop.guesses;
  if (e.predicted.cycles_per_item >= near_floor * loop.dedicated.cycles) return;
  std::erase_if(e.findings, [](const finding& f) { return f.id == model::rules::above_floor::text.id; });
  rafter::detail::conclude_again(e, loop.kernel.origin);
}

/// Bytes a trip of the fastest stream. The streams know a stride that is only a stand-in, and the kernel
/// knows that a walk down a column touches less than its stride.
inline double bytes_per_trip(const described_loop& loop) {
  const double bytes = std::min(loop.advance(), rafter::detail::advances_of(view(loop.kernel)).fastest);
  if (bytes == 0) refuse("--per-bytes needs a stream that advances by a known stride");
  return bytes;
}

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
