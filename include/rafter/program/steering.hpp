// What a loop is taken to do where its data decides: which way a branch goes, what a conditional move picks,
// and which assignments are rare resets. The listing does not say, so these are rules of thumb.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <array>
#include <bit>

#include <rafter/program/loops.hpp>

namespace rafter::io::assembly::detail {

inline bool lists(const std::vector<int>& registers, int r) {
  return std::find(registers.begin(), registers.end(), r) != registers.end();
}

inline bool is_written(const function& f, const loop& l, int r) {
  return std::any_of(l.body.begin(), l.body.end(),
                     [&](const loop_member& m) { return lists(f.code[m.at].writes, r); });
}

/// Whether member `m`, in a branch's arm, puts a fixed value in a register for later, as when an index wraps
/// round. That is rare in truth, so the value is left as it was.
inline bool only_resets(const function& f, const loop& l, std::size_t m) {
  const instruction& i = f.code[l.body[m].at];
  const double weight = l.body[m].weight;
  if (weight >= 1 || !i.linear || i.memory || i.writes.empty() || i.linear->b != no_register ||
      is_written(f, l, i.linear->a))
    return false;
  for (std::size_t later = m; l.body[later].next.size() == 1;) {
    later = l.body[later].next[0];
    if (later == 0 || l.body[later].weight > weight) return true;
    const instruction& user = f.code[l.body[later].at];
    if (lists(user.reads, i.writes[0]) ||
        (user.memory && (user.memory->base == i.writes[0] || user.memory->index == i.writes[0])))
      return false;
  }
  return true;
}

/// The same turned round: the fixed value comes first, and an arm copies the usual one over it.
inline bool overrides_a_reset(const function& f, const loop& l, std::size_t m) {
  constexpr std::size_t nearby = 6;
  const instruction& copy = f.code[l.body[m].at];
  if (m == 0 || !copy.has(moves) || !copy.linear || copy.writes.empty() || copy.memory ||
      !is_written(f, l, copy.linear->a))
    return false;
  for (std::size_t earlier = m; earlier-- > m - std::min(m, nearby);) {
    const instruction& i = f.code[l.body[earlier].at];
    if (lists(i.writes, copy.writes[0]))
      return l.body[earlier].weight > l.body[m].weight && i.linear && i.reads.empty() && !i.memory;
  }
  return false;
}

/// Takes each of `ways` equally often over its visits, and at times one twice running.
inline std::size_t way_taken(std::size_t visit, std::size_t ways) {
  return (visit + static_cast<std::size_t>(std::popcount(visit / ways))) % ways;
}

/// The two values that a conditional move chooses from, or first the one to which a flag is added.
using alternatives = std::array<std::uint64_t, 2>;

/// What an instruction gives when its inputs change from visit to visit; `hashed` if the data does not steer
/// it. A choice between a fixed value and a changing one is a reset or a limit, and goes to the changing one.
inline std::uint64_t steered_result(const instruction& i, std::size_t visit, std::uint64_t hashed,
                                    const alternatives& now, const alternatives& before) {
  constexpr std::uint64_t most_bits = 16;
  const std::size_t side = way_taken(visit, 2);
  if (i.has(yields_flag)) return (i.linear ? now[0] : 0) + side;
  if (i.has(counts_bits)) return (hashed >> 12U) % (most_bits + 1);
  if (!i.has(selects) || i.reads.size() < 3) return hashed;
  return now[now[side] == before[side] ? 1 - side : side];
}

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
