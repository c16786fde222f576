// All that there is to say about one kernel on one device, gathered for a report.
#pragma once

#include <optional>
#include <vector>

#include <rafter/analysis/findings.hpp>
#include <rafter/analysis/ledger.hpp>
#include <rafter/analysis/roofs.hpp>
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

  /// So that a budget can be held against it.
  operator const prediction&() const { return predicted; }
};

namespace detail {

inline explanation headed(std::string_view name, const gpu& d) { return {name, d.id, d.borrowed_from}; }
inline explanation headed(std::string_view name, const cpu& d) {
  return {name, d.id, {}, d.levels[cpu_memory::dram].read.from == origin::assumed};
}

}  // namespace detail

template <kernel_description Kernel, device Device>
explanation explain(const Kernel& described, const Device& d) {
  const dynamic_kernel k = to_dynamic(described);
  explanation e = detail::headed(k.name, d);
  e.predicted = predict(k, d);
  e.ledger = ledger<std::vector<ledger_row>>(k, d);
  const finding_list found = findings(k, d);
  e.findings.assign(found.begin(), found.end());
  e.roofs = roofs_for(e.predicted, d, k.launch.threads);
  e.launched = k.launch;
  if constexpr (std::is_same_v<Device, gpu>) {
    e.architecture = d.arch;
    e.cliffs = cliffs(k.launch, d.arch);
  }
  return e;
}

template <class Steps, device Device>
explanation explain(const basic_sequence<Steps>& s, const Device& d) {
  const sequence_prediction whole = predict(s, d);
  explanation e = detail::headed(s.name, d);
  e.predicted = static_cast<const prediction&>(whole);
  e.host = whole.host;
  e.device_idle = whole.device_idle;
  const finding_list found = findings(s, d);
  e.findings.assign(found.begin(), found.end());
  for (std::size_t i = 0; i < s.steps.size(); ++i) {
    const auto& step = s.steps[i];
    explanation& one = e.steps.emplace_back(step.copied.value > 0 ? detail::headed(step.kernel.name, d)
                                                                  : explain(step.kernel, d));
    one.predicted = predict_step(s, i, d);
  }
  return e;
}

/// The ledgers of two variants side by side. A row that one lacks is zero there.
inline std::vector<std::pair<ledger_row, ledger_row>> paired_rows(const explanation& before,
                                                                  const explanation& after) {
  std::vector<std::pair<ledger_row, ledger_row>> pairs;
  pairs.reserve(before.ledger.size());
  for (const ledger_row& row : before.ledger) pairs.emplace_back(row, ledger_row{row.label});
  for (const ledger_row& row : after.ledger) {
    std::size_t i = 0;
    while (i < pairs.size() && pairs[i].first.label != row.label) ++i;
    if (i == pairs.size()) pairs.emplace_back(ledger_row{row.label}, row);
    pairs[i].second = row;
  }
  return pairs;
}

}  // namespace rafter
