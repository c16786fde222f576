// Findings about instructions.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/rules/rule.hpp>

namespace rafter::model::rules {

struct divergent {
  static constexpr finding_text text{
      "divergent"sv, "{0:.3g}% of the lanes that issue do work"sv,
      "bucket the items by their trip count or branch"sv,
      "smsp__thread_inst_executed_per_inst_executed.ratio, "
      "smsp__sass_average_branch_targets_threads_uniform.pct (branch efficiency)"sv,
      "VALUUtilization"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    return {s.with([](term& t) { t.lane_use = 1; }), {100 * s.p.lane_use}};
  }
};

struct invariant_work {
  static constexpr finding_text text{
      "invariant_work"sv, "{0:.5g} of {1:.5g} uops ({2:.0f}%) compute what the loop does not change"sv,
      "hoist them out of the loop"sv, "smsp__inst_executed.sum"sv, "SQ_INSTS_VALU"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.invariant_uops <= 0) return {};
    const time_span after = s.with([]<class Term>(Term& t) {
      if (!t.invariant) return;
      t.chain = 0;
      if constexpr (std::is_same_v<Term, operation>) {
        t.count = 0;
      } else {
        t.counts[0] = 0;
      }
    });
    return {after, {s.p.invariant_uops, s.p.uops, 100 * s.p.invariant_uops / s.p.uops}};
  }
};

struct long_chain {
  static constexpr finding_text text{
      "long_chain"sv, "dependent arithmetic keeps the pipes waiting for {0:.0f}% of the time"sv,
      "split the chain over independent accumulators"sv,
      "smsp__average_warps_issue_stalled_wait_per_issue_active.ratio"sv, "VALUBusy"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.bound != resource::chain) return {};
    const time_span after = s.with([](operation& o) {
      if (o.takes != resource::load && o.takes != resource::store) o.chain = 0;
    });
    return {after, {100 * (1 - after / s.p.time)}};
  }
};

struct mispredictions {
  static constexpr finding_text text{"mispredictions"sv, "mispredicted branches take {0:.0f}% of the time"sv,
                                     "select instead of branching, or sort the data"sv};
  template <class S>
  static constexpr observation look(const S& s) {
    if (s.p.on_gpu) return {};
    return {s.with([](operation& o) { o.mispredict = 0; }),
            {100 * (s.p.busy[resource::mispredict] / s.p.time)}};
  }
};

struct above_floor {
  static constexpr finding_text text{
      .id = "above_floor"sv,
      .evidence = "it takes {0:.3g} times as long as its busiest kind of instruction alone"sv,
      .fix = "trim the other work, such as addressing and moves, until only that kind is left to wait for"sv,
      .nvidia_counters = "sm__inst_executed_pipe_*.sum"sv,
      .amd_counters = "VALUBusy"sv,
      .after_is = "at best"sv,
      .note = true};
  template <class S>
  static constexpr observation look(const S& s) {
    const bool computes = is_pipe(s.p.bound) || s.p.bound == resource::dispatch;
    // A GPU's pipe holds one kind of instruction, so when it binds there is nothing around it to trim.
    const time_span best = s.p.on_gpu && is_pipe(s.p.bound) ? s.p.busy[s.p.bound] : s.p.floor;
    if (!computes || s.p.arithmetic_floor.value == 0 || s.p.time < 1.1 * best) return {};
    return {math::max(best, s.p.floor),
            {s.p.time / (s.p.on_gpu && is_pipe(s.p.bound) ? best : s.p.arithmetic_floor)}};
  }
};

}  // namespace rafter::model::rules
#include <rafter/base/restore_macros.inc>
