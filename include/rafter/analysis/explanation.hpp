// All that there is to say about one kernel on one device, gathered for a report.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>
#include <optional>
#include <vector>

#include <rafter/analysis/counts.hpp>
#include <rafter/analysis/findings.hpp>
#include <rafter/analysis/ledger.hpp>
#include <rafter/analysis/per_bytes.hpp>
#include <rafter/analysis/program_summary.hpp>
#include <rafter/analysis/roofs.hpp>
#include <rafter/analysis/vendor_words.hpp>
#include <rafter/kernel/dynamic.hpp>

namespace rafter {

struct explanation {
  std::string_view kernel;
  std::string_view device;
  std::string_view borrowed_from{};  ///< the sibling that lent the device's timing
  bool assumed_memory = false;       ///< a CPU that was not calibrated
  prediction predicted{};
  std::vector<ledger_row> ledger{};
  std::vector<finding> findings{};
  roof_set roofs{};
  std::vector<time_span> measured{};  ///< times to plot beside the prediction

  // On a GPU.
  launch launched{};
  std::optional<gpu_architecture> architecture{};
  std::optional<occupancy_cliffs> cliffs{};

  // Of a sequence.
  std::vector<explanation> steps{};
  time_span host{};
  double device_idle = 0;
  double runs = 1;  ///< of a step, in one round of its sequence

  // Of a kernel that was read from compiled code.
  std::optional<describing::launch_counts> counts{};
  std::vector<describing::guess_place> guesses{};

  // Of a sequence again.
  model::step_costs costs{};  ///< by the steps' indices
  time_span set_up{};
  std::size_t index = 0;  ///< of a step, in its sequence
  describing::program_summary program{};

  bool of_loop = false;           ///< read from a CPU's loop, whose trips matter more than their number
  vendor maker = vendor::nvidia;  ///< whose words a report uses
  std::shared_ptr<const std::vector<describing::counted_instruction>> code{};  ///< of a compiled GPU kernel

  /// So that a budget can be held against it.
  operator const prediction&() const { return predicted; }
};

namespace detail {

inline explanation headed(std::string_view name, const gpu& d) {
  return {.kernel = name, .device = d.id, .borrowed_from = d.borrowed_from, .maker = d.arch.vendor};
}
inline explanation headed(std::string_view name, const cpu& d) {
  return {name, d.id, {}, d.levels[cpu_memory::dram].read.from == origin::assumed};
}

inline void add_finding(explanation& e, finding f) {
  for (std::string_view* phrase : {&f.evidence, &f.fix}) *phrase = intern(worded_for(e.maker, *phrase));
  e.findings.push_back(f);
}

/// After a reader, which knows more than the description holds, has changed the findings.
inline void conclude_again(explanation& e, const describing::origin& origin) {
  std::erase_if(e.findings, [](const finding& f) { return f.id == model::rules::at_roof.id; });
  model::rules::conclude(e.findings, e.predicted, origin);
}

}  // namespace detail

template <kernel_description Kernel, device Device>
explanation explain(const Kernel& described, const Device& d) {
  const dynamic_kernel k = to_dynamic(described);
  explanation e = detail::headed(k.name, d);
  e.predicted = predict(k, d);
  e.ledger = ledger<std::vector<ledger_row>>(k, d);
  for (const finding& f : findings(k, d)) detail::add_finding(e, f);
  e.roofs = roofs_for(e.predicted, d, k.launch.threads);
  e.launched = k.launch;
  if constexpr (std::is_same_v<Device, gpu>) {
    e.architecture = d.arch;
    e.cliffs = cliffs(k.launch, d.arch);
  } else {
    e.of_loop = detail::is_read_loop(view(k));
  }
  return e;
}

template <class Steps, device Device>
explanation explain(const basic_sequence<Steps>& s, const Device& d) {
  struct step_runs {
    prediction usual;
    double most = 0;
    double all = 0;
  };
  std::vector<step_runs> seen(s.steps.size());
  explanation e = detail::headed(s.name, d);
  const sequence_prediction whole = model::predict_steps(
      s, d,
      [&seen](std::size_t i, const prediction& p, double runs) {
        seen[i] = {runs >= seen[i].most ? p : seen[i].usual, math::max(runs, seen[i].most),
                   seen[i].all + runs};
      },
      e.costs);
  e.predicted = static_cast<const prediction&>(whole);
  e.host = whole.host;
  e.set_up = whole.set_up;
  e.device_idle = whole.device_idle;
  for (const finding& f : model::rules::host_findings(s, d, whole)) detail::add_finding(e, f);

  std::size_t terms = 0;
  for (const auto& step : s.steps) terms += step.kernel.accesses.size() + step.kernel.ops.size();
  e.steps.reserve(s.steps.size());
  for (std::size_t i = 0; i < s.steps.size(); ++i) {
    const auto& step = s.steps[i];
    if (step.kind() == describing::step_kind::group || step.kind() == describing::step_kind::wait) continue;
    const bool in_full = step.kind() == describing::step_kind::kernel && terms <= limits::explained_terms;
    explanation& one =
        e.steps.emplace_back(in_full ? explain(step.kernel, d) : detail::headed(step.kernel.name, d));
    one.predicted = seen[i].usual;
    one.runs = seen[i].all;
    one.index = i;
  }
  return e;
}

namespace detail {

/// Gives a sequence's steps what reading their code has found. `read` is in the order of those steps.
inline void explain_compiled_steps(explanation& e, const std::vector<explanation>& read) {
  std::set<std::pair<describing::assumption, std::string_view>> listed;
  auto next = read.begin();
  for (explanation& step : e.steps) {
    if (next == read.end() || step.kernel != next->kernel || step.predicted.uops != next->predicted.uops)
      continue;
    step.ledger = next->ledger;
    step.findings = next->findings;
    step.counts = next->counts;
    step.code = next->code;
    step.guesses = next->guesses;
    for (const describing::guess_place& g : next->guesses) {
      if (listed.emplace(g.guessed, g.place).second) e.guesses.push_back(g);
    }
    ++next;
  }
}

}  // namespace detail

/// The ledgers of two variants side by side. A row that one lacks is zero there, and the lines of one label
/// add up.
inline std::vector<std::pair<ledger_row, ledger_row>> paired_rows(const explanation& before,
                                                                  const explanation& after) {
  std::vector<std::pair<ledger_row, ledger_row>> pairs;
  for (const auto side :
       {&std::pair<ledger_row, ledger_row>::first, &std::pair<ledger_row, ledger_row>::second}) {
    for (const ledger_row& row :
         (side == &std::pair<ledger_row, ledger_row>::first ? before : after).ledger) {
      std::size_t i = 0;
      while (i < pairs.size() && pairs[i].first.label != row.label) ++i;
      if (i == pairs.size()) pairs.emplace_back(ledger_row{row.label}, ledger_row{row.label});
      pairs[i].*side = detail::sum_of(pairs[i].*side, row);
    }
  }
  return pairs;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
