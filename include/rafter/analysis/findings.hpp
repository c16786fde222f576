// What to fix, and what it would gain. A finding is a rule in rules/ and a line in `all_rules`.
#pragma once

#include <rafter/analysis/rules/launch.hpp>
#include <rafter/analysis/rules/memory.hpp>
#include <rafter/analysis/rules/work.hpp>
#include <rafter/model/sequence.hpp>

namespace rafter {

namespace model::rules {

template <class... Rules>
struct rule_list {};
using all_rules =
    rule_list<uncoalesced, divergent, underfilled, dependent_loads, bank_conflicts, occupancy_cliff,
              small_blocks, empty_lanes, block_shape, idle_blocks, launch_overhead, invariant_work, rereads,
              long_chain, mispredictions, contended_atomics, above_floor, cache_resident, near_cache_edge,
              overlapping_writes>;

/// A rule sees nothing on a kind of device that it is not written for.
template <class Rule, class Subject>
constexpr observation look_with(const Subject& s) {
  if constexpr (requires { Rule::look(s); }) return Rule::look(s);
  return {};
}

/// Said only when no rule has a fix.
inline constexpr finding_text at_roof{
    .id = "at_roof"sv,
    .evidence = "it reaches {0:.0f}% of the roofline at {1:.3g} FLOP/B"sv,
    .fix = "no fault costs time: beyond tuning, only less work helps, such as fusion with a neighbour"sv,
    .nvidia_counters =
        "dram__throughput.avg.pct_of_peak_sustained_elapsed, "
        "sm__throughput.avg.pct_of_peak_sustained_elapsed"sv,
    .amd_counters = "FETCH_SIZE, WRITE_SIZE, VALUBusy"sv,
    .note = true};
inline constexpr double least_roof_share = 0.6;  ///< tuned kernels reach 60 to 95% of a datasheet's figure

/// Some memories deliver far less than their datasheets say. One that is busy with each byte once is a roof
/// too.
constexpr bool is_at_roof(const prediction& p) {
  constexpr double least_busy_share = 0.75;
  const bool streams = p.on_gpu && p.l3.total() <= 1.05 * p.footprint;
  return p.roof_share() >= least_roof_share ||
         (streams && p.busy[resource::dram] + p.busy[resource::l3] >= least_busy_share * p.time);
}

/// It states no intensity where there are no FLOPs, or for a CPU's loop, whose report has its own.
constexpr finding roof_finding(const prediction& p, const describing::origin& origin) {
  finding f{at_roof, {100 * p.roof_share(), p.intensity()}, p.time};
  if (p.flops == 0 || (!p.on_gpu && !origin.arch.empty()))
    f.evidence = "it reaches {0:.0f}% of the roofline"sv;
  return f;
}

/// Largest gain first. A kernel is at the roof only if nothing is left to fix.
template <class Findings>
constexpr void conclude(Findings& found, const prediction& p, const describing::origin& origin) {
  bool has_fix = false;
  for (const finding& f : found) has_fix = has_fix || !f.note || f.id == above_floor::text.id;
  if (!has_fix && is_at_roof(p)) found.push_back(roof_finding(p, origin));
  if (found.size() > 1)
    detail::stable_sort(&found[0], found.size(), [](const finding& a, const finding& b) {
      return a.gain > b.gain || a.id == at_roof.id;
    });
}

}  // namespace model::rules

using finding_list = small_list<finding, 24>;

constexpr const finding* find(const finding_list& findings, std::string_view id) {
  for (const finding& f : findings) {
    if (f.id == id) return &f;
  }
  return nullptr;
}

/// The fixes, largest gain first, then the notes.
template <owning_kernel Kernel, device Device>
constexpr finding_list findings(const Kernel& k, const Device& d) {
  using namespace model::rules;
  const subject<Kernel, Device> s{k, d, predict(k, d)};
  finding_list found;
  const auto enter = [&](const finding_text& text, const observation& seen) {
    const time_span gain = text.note ? time_span() : s.p.time - seen.after;
    if (seen.after.value == 0 || (!text.note && gain < least_gain * s.p.time)) return;
    found.push_back(
        {text, {seen.numbers[0], seen.numbers[1], seen.numbers[2], seen.numbers[3]}, seen.after, gain});
  };
  [&]<class... Rules>(rule_list<Rules...>) { (enter(Rules::text, look_with<Rules>(s)), ...); }(all_rules{});
  conclude(found, s.p, k.origin);
  return found;
}

namespace model::rules {
template <class Steps, device Device>
constexpr finding_list host_findings(const basic_sequence<Steps>& s, const Device& d,
                                     const sequence_prediction& p) {
  finding_list found;
  const time_span after = rafter::predict(as_graph(s), d).time;
  if (p.time - after >= least_gain * p.time) {
    found.push_back({launch_overhead::text,
                     {(p.time - p.duration).value * 1e6, p.time.value * 1e6},
                     after,
                     p.time - after});
  }
  return found;
}
}  // namespace model::rules

/// What the host costs a sequence. Its kernels have findings of their own.
template <class Steps, device Device>
constexpr finding_list findings(const basic_sequence<Steps>& s, const Device& d) {
  return model::rules::host_findings(s, d, predict(s, d));
}

}  // namespace rafter
