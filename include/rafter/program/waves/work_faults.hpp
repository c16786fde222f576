// Faults in what a compiled kernel's instructions compute, and in how they wait.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/fault.hpp>

namespace rafter::model::following {

/// The instructions that ran and that pass a test, by line.
template <std::predicate<std::size_t> Wanted>
std::map<line_key, std::vector<std::size_t>> lines_of(const launch_profile& p, Wanted wanted) {
  std::map<line_key, std::vector<std::size_t>> lines;
  for (std::size_t at = 0; at < p.instructions.size(); ++at) {
    if (p.instructions[at].total.times > 0 && wanted(at))
      lines[line_of(p.kernel->code.instructions[at])].push_back(at);
  }
  return lines;
}

/// What some instructions do with doubles.
struct double_traffic {
  std::array<double, 4> most{};  ///< times that one of them ran, by its precision_change
  double times = 0;
  std::size_t arithmetic = none;

  void add(const launch_profile& p, std::size_t at) {
    const instruction& i = p.kernel->code.instructions[at];
    double& runs = most[static_cast<std::size_t>(i.precision)];
    runs = std::max(runs, p.instructions[at].total.times);
    times += p.instructions[at].total.times;
    if (i.kind != op::convert) arithmetic = std::min(arithmetic, at);
  }
  [[nodiscard]] double of(precision_change c) const { return most[static_cast<std::size_t>(c)]; }
};

/// Doubles are accidental where the basic block of a line's arithmetic makes them of narrower values, and
/// narrows them again. Those made of integers may be meant, as in a mean or a sine, unless that is all that
/// there is.
inline void find_double_precision(const launch_profile& p, std::vector<fault>& found) {
  using enum precision_change;
  static constexpr finding_text text{"double_precision", "", "", "sm__inst_executed_pipe_fp64.sum",
                                     "SQ_INSTS_VALU_FMA_F64"};
  const auto lines = lines_of(p, [&p](std::size_t at) {
    return p.instructions[at].type == element::f64 && p.instructions[at].kind != op::matrix;
  });
  const std::vector<std::size_t>& block_of = p.kernel->flow.block_of;
  std::map<std::size_t, double_traffic> of_block;
  double_traffic all;
  std::size_t first = none;
  for (const auto& entry : lines) {
    for (const std::size_t at : entry.second) {
      of_block[block_of[at]].add(p, at);
      all.add(p, at);
      first = std::min(first, at);
    }
  }
  for (const auto& entry : lines) {
    const std::vector<std::size_t>& own = entry.second;
    double_traffic line;
    for (const std::size_t at : own) line.add(p, at);
    if (line.arithmetic == none) continue;
    const double_traffic& near = of_block[block_of[line.arithmetic]];
    const auto either = [&](precision_change c) { return std::max(line.of(c), near.of(c)); };
    const bool only_integers =
        all.of(float_to_double) == 0 && p.kernel->code.instructions[first].precision == integer_to_double;
    const double widened = either(only_integers ? integer_to_double : float_to_double);
    const bool converts_itself =
        line.of(float_to_double) + line.of(integer_to_double) + line.of(from_double) > 0;
    if (widened == 0 || either(from_double) < widened / 2 || !converts_itself) continue;
    const auto mend = [own](launch_profile& mended) {
      for (const std::size_t at : own) {
        mended.instructions[at].type = element::f32;
        if (mended.instructions[at].kind == op::convert) scale_instruction(mended, at, 0);
        mended.instructions[at].path.cycles = mended.instructions[at].path.times;
      }
    };
    found.push_back(
        {text, line.arithmetic,
         fmt::format("values are widened to double and narrowed again, in {} instructions", own.size()),
         "write literals and variables as floats (0.3f), and call the float functions (sinf)",
         line.times / all.times, 0, mend});
  }
}

/// Its commonest operation, of floats if it has any, since the rest mostly counts trips.
inline tally work_of_line(const launch_profile& p, const line_key& line) {
  std::map<std::pair<int, op>, tally> kinds;
  for (std::size_t at = 0; at < p.instructions.size(); ++at) {
    const instruction_profile& i = p.instructions[at];
    const bool computes = i.kind != op::other && i.kind != op::branch;
    const bool on_floats = is_floating(i.type) && rafter::detail::arithmetic_ops.has(i.kind);
    if (i.total.times > 0 && line_of(p.kernel->code.instructions[at]) == line)
      kinds[{on_floats ? 2 : (computes ? 1 : 0), i.kind}].add(i.total, 1);
  }
  return std::max_element(kinds.begin(), kinds.end(),
                          [](const auto& a, const auto& b) {
                            return std::pair(a.first.first, a.second.times) <
                                   std::pair(b.first.first, b.second.times);
                          })
      ->second;
}

/// One finding, at the line that idles most lanes. Mending it fills the waves of every line that does.
inline void find_divergence(const launch_profile& p, std::vector<fault>& found) {
  constexpr double full_enough = 0.7;
  const double lanes =
      static_cast<double>(p.launch->threads()) / static_cast<double>(p.launch->waves(p.kernel->code.lanes));
  const auto use_of = [&p, lanes](std::size_t at) {
    return p.instructions[at].total.lanes / (lanes * p.instructions[at].total.times);
  };
  const auto lines = lines_of(p, [&](std::size_t at) {
    return p.instructions[at].total.guessed == 0 && p.instructions[at].total.lanes > 0 &&
           use_of(at) < full_enough;
  });
  std::vector<std::pair<std::size_t, double>> factors;
  double all_idle = 0;
  double most_idle = 0;
  const std::vector<std::size_t>* worst = nullptr;
  for (const auto& entry : lines) {
    double idle = 0;
    for (const std::size_t at : entry.second) {
      if (!p.kernel->code.instructions[at].accesses_memory()) factors.emplace_back(at, use_of(at));
      idle += p.instructions[at].total.times * (1 - use_of(at));
    }
    all_idle += idle;
    if (idle > most_idle) worst = &entry.second;
    most_idle = std::max(most_idle, idle);
  }
  if (worst == nullptr) return;
  tally line = work_of_line(p, line_of(p.kernel->code.instructions[worst->front()]));
  if (line.lanes >= full_enough * lanes * line.times)
    line = p.instructions[worst->front()].total;  // it has other statements
  const auto mend = [factors](launch_profile& mended) {
    for (const auto& [at, factor] : factors) {
      const double working = mended.instructions[at].total.lanes;
      scale_instruction(mended, at, factor);
      mended.instructions[at].total.lanes = working;
    }
  };
  found.push_back(
      {rules::divergent::text,
       worst->front(),
       fmt::format("{:.3g}% of the lanes that issue do work", 100 * line.lanes / (lanes * line.times)),
       std::string(rules::divergent::text.fix),
       all_idle / instructions_of(p),
       0,
       mend,
       true,
       {{"", 1 / (1 - all_idle / instructions_of(p))}}});
}

/// In a loop, four trips' loads could go out together. Elsewhere, a load could go out with the one before it.
inline void find_dependent_loads(const launch_profile& p, std::vector<fault>& found) {
  constexpr double unrolled = 4;
  const auto lines = lines_of(p, [&p](std::size_t at) {
    const instruction& i = p.kernel->code.instructions[at];
    return p.instructions[at].path.waits > 0 && i.accesses_memory();
  });
  std::vector<std::size_t> all;
  double waits = 0;
  double most = 0;
  std::size_t worst = none;
  for (const auto& entry : lines) {
    double own = 0;
    for (const std::size_t at : entry.second)
      own += p.longest_block * p.instructions[all.emplace_back(at)].path.waits;
    waits += own;
    if (own >= 0.9 * most) worst = entry.second.back();
    most = std::max(most, own);
  }
  if (waits < 1.5) return;
  const bool retries = p.kernel->code.sites[p.kernel->code.instructions[worst].first_site].swaps;
  const char* const remedy =
      p.kernel->code.maker == vendor::amd
          ? "update an integer, or for a sum of floats compile with -munsafe-fp-atomics"
          : "use a type that the hardware can update";
  const auto mend = [all, left = std::max(1.0, waits / unrolled) / waits](launch_profile& mended) {
    for (const std::size_t at : all) mended.instructions[at].path.waits *= left;
  };
  found.push_back(
      {rules::dependent_loads::text,
       worst,
       fmt::format("a thread{} waits for {:.0f} trips to memory in turn, {:.0f} of them here",
                   p.worded(p.longest_block > 1 ? " of the longest block" : ""), waits, std::max(1.0, most)),
       retries ? fmt::format("this atomic update is a loop round a compare-and-swap; {}", remedy)
               : "issue independent loads together: unroll, prefetch, or mark the pointers __restrict__",
       1 - 1 / waits,
       0,
       mend,
       true,
       {{"", waits}}});
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
