// Code with masks has no branches for its lanes. This finds where those that are switched off go on.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <set>

#include <rafter/program/waves/code.hpp>

namespace rafter::model::following {

/// Where a wave goes after an instruction when no lane is enabled.
inline std::vector<std::size_t> next_when_empty(const instruction& i, std::size_t at) {
  using enum control;
  if (rafter::detail::set_of<jump, ret, exit, trap>.has(i.effect)) return {};
  if (i.effect != branch || i.test == mask_test::taken_unless_empty) return {at + 1};
  if (i.test == mask_test::taken_if_empty || i.condition == one) return {i.target};
  return {i.target, at + 1};
}

/// Goes the way of an empty wave, up to the change that undoes the one at `first`.
inline void find_resumption(std::vector<instruction>& code, std::size_t first) {
  using enum mask_change;
  constexpr std::size_t most_visits = 2000;
  std::vector<std::pair<std::size_t, int>> open{{first + 1, 0}};  // with the branches opened on the way
  std::set<std::size_t> seen;
  while (!open.empty() && seen.size() < most_visits) {
    auto [at, depth] = open.back();
    open.pop_back();
    if (at >= code.size() || !seen.insert(at).second) continue;
    const instruction& i = code[at];
    const bool changes = i.effect == control::write_exec;
    const bool brings_back = changes && (i.change == closes || i.change == flips) && at + 1 < code.size();
    if (brings_back) code[first].resumes.push_back(at + 1);
    const std::vector<std::size_t> next =
        brings_back && depth == 0 ? std::vector<std::size_t>() : next_when_empty(i, at);
    if (next.empty() && code[first].target == none) code[first].target = brings_back ? at + 1 : at;
    if (changes) depth += (i.change == opens ? 1 : 0) - (i.change == closes ? 1 : 0);
    for (const std::size_t to : next) open.emplace_back(to, depth);
  }
}

inline bool follows_flip(const std::vector<instruction>& code, std::size_t at) {
  return at != none && at > 0 && code[at - 1].effect == control::write_exec &&
         code[at - 1].change == mask_change::flips;
}

/// Whether the lanes that the mask at `first` leaves enabled run into a trap, as those of a failed assertion
/// do, even if they enter no branch on the way.
inline bool leads_to_trap(const std::vector<instruction>& code, std::size_t first) {
  constexpr int most_steps = 4000;
  bool entered = false;
  std::size_t at = first + 1;
  for (int step = 0; step < most_steps && at < code.size() && at != code[first].target; ++step) {
    const instruction& i = code[at];
    if (i.effect == control::trap) return true;
    const std::vector<std::size_t> next = next_when_empty(i, at);
    if (next.empty()) return false;
    const bool own_test = i.test != mask_test::untested && !entered;
    entered = entered || i.effect == control::write_exec;
    at = own_test ? (next[0] == at + 1 ? i.target : at + 1) : *std::max_element(next.begin(), next.end());
  }
  return false;
}

inline kernel_code with_resumptions(kernel_code code) {
  for (std::size_t at = 0; at < code.instructions.size(); ++at) {
    if (code.instructions[at].effect == control::write_exec &&
        code.instructions[at].change != mask_change::closes)
      find_resumption(code.instructions, at);
  }
  return code;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
