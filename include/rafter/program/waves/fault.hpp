// Something that a line of a compiled kernel does badly, and how the kernel's profile would look without it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/findings.hpp>
#include <rafter/program/waves/profile.hpp>

namespace rafter::model::following {

struct fault {
  finding_text text;  ///< only its id and its counters
  std::size_t instruction = 0;
  std::string evidence{};
  std::string fix{};
  double waste = 0;  ///< the share of one of the kernel's counts that mending it saves
  word origins = 0;  ///< the parameters that its addresses depend on
  std::function<void(launch_profile&)> mend{};
  bool only_if_slow = false;  ///< it is usual, and not worth a word unless it costs time
  /// How many times the least cost each of its subjects takes, such as "a store to out".
  std::map<std::string, double> degrees{{"", 1}};
};

/// Multiplies how often an instruction is issued, in the launch and on the critical path.
inline void scale_instruction(launch_profile& p, std::size_t at, double factor) {
  for (tally* t : {&p.instructions[at].total, &p.instructions[at].path}) t->scale(factor);
}

inline void scale_use(launch_profile& p, std::size_t use, double factor) {
  p.uses[use].total.scale(factor);
  scale_instruction(p, p.site_of(p.uses[use]).instruction, factor);
}

inline double total_of(const launch_profile& p, memory_space space, double tally::*count) {
  double total = 0;
  for (const use_profile& u : p.uses) total += p.buffer_of(u).space == space ? u.total.*count : 0;
  return total;
}

inline double instructions_of(const launch_profile& p) { return counts_of(p).instructions; }

/// Things that share a line of source. Without line information, all are on one.
using line_key = std::pair<std::string_view, int>;
inline line_key line_of(const instruction& i) { return {i.where.file, i.where.line}; }

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
