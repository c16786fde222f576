// Every public header of release 0.1.0, beside a program's own names. A new name directly in namespace rafter
// would make one of these ambiguous.
#pragma once

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/budget.hpp>
#include <rafter/analysis/compare.hpp>
#include <rafter/analysis/drift.hpp>
#include <rafter/analysis/explanation.hpp>
#include <rafter/analysis/reconcile.hpp>
#include <rafter/analysis/roofs.hpp>
#include <rafter/analysis/static_budget.hpp>
#include <rafter/base/error.hpp>
#include <rafter/base/kinds.hpp>
#include <rafter/base/limits.hpp>
#include <rafter/base/math.hpp>
#include <rafter/base/quantile.hpp>
#include <rafter/base/small_list.hpp>
#include <rafter/base/units.hpp>
#include <rafter/catch2.hpp>
#include <rafter/device/architectures.hpp>
#include <rafter/device/core_sheet.hpp>
#include <rafter/device/cpu.hpp>
#include <rafter/device/datasheet.hpp>
#include <rafter/device/device.hpp>
#include <rafter/device/figure.hpp>
#include <rafter/device/gpu.hpp>
#include <rafter/devices/amd.hpp>
#include <rafter/devices/catalogue.hpp>
#include <rafter/devices/cpus.hpp>
#include <rafter/devices/fitted.hpp>
#include <rafter/devices/nvidia.hpp>
#include <rafter/fit/cpu.hpp>
#include <rafter/fit/cpu_core.hpp>
#include <rafter/fit/gpu.hpp>
#include <rafter/fit/least_squares.hpp>
#include <rafter/io/architecture_names.hpp>
#include <rafter/io/assembly/aarch64.hpp>
#include <rafter/io/assembly/aarch64_table.hpp>
#include <rafter/io/assembly/dataflow.hpp>
#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/assembly/instruction.hpp>
#include <rafter/io/assembly/listing.hpp>
#include <rafter/io/assembly/loops.hpp>
#include <rafter/io/assembly/x86.hpp>
#include <rafter/io/assembly/x86_operands.hpp>
#include <rafter/io/assembly/x86_table.hpp>
#include <rafter/io/cpp_text.hpp>
#include <rafter/io/csv.hpp>
#include <rafter/io/demangle.hpp>
#include <rafter/io/device_header.hpp>
#include <rafter/io/device_json.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/io/figure_format.hpp>
#include <rafter/io/json.hpp>
#include <rafter/io/kernel_cpp.hpp>
#include <rafter/io/kernel_json.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/prediction_json.hpp>
#include <rafter/io/profile/counters.hpp>
#include <rafter/io/profile/export.hpp>
#include <rafter/io/profile/fields.hpp>
#include <rafter/io/profile/table.hpp>
#include <rafter/io/remark_targets.hpp>
#include <rafter/io/resource_budget.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/io/text_file.hpp>
#include <rafter/io/words.hpp>
#include <rafter/kernel/compiled.hpp>
#include <rafter/kernel/describe.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/kernel/kernel.hpp>
#include <rafter/kernel/lanes.hpp>
#include <rafter/kernel/point.hpp>
#include <rafter/kernel/sequence.hpp>
#include <rafter/kernel/terms.hpp>
#include <rafter/kernel/validate.hpp>
#include <rafter/measure/probes.hpp>
#include <rafter/measure/timing.hpp>
#include <rafter/model/findings.hpp>
#include <rafter/model/ledger.hpp>
#include <rafter/model/occupancy.hpp>
#include <rafter/model/predict.hpp>
#include <rafter/model/prediction.hpp>
#include <rafter/model/sequence.hpp>
#include <rafter/model/tune.hpp>
#include <rafter/rafter.hpp>
#include <rafter/report/accuracy_text.hpp>
#include <rafter/report/charts.hpp>
#include <rafter/report/device_text.hpp>
#include <rafter/report/format.hpp>
#include <rafter/report/html.hpp>
#include <rafter/report/loop_text.hpp>
#include <rafter/report/reconcile_text.hpp>
#include <rafter/report/svg.hpp>
#include <rafter/report/table.hpp>
#include <rafter/report/text.hpp>
#include <rafter/trace.hpp>
#include <rafter/trace/device_thread.hpp>
#include <rafter/trace/lower.hpp>
#include <rafter/trace/pointers.hpp>
#include <rafter/trace/trace.hpp>
#include <rafter/version.hpp>

using namespace rafter;
using namespace rafter::literals;

// Each is declared as a type and then named without a qualifier, which finds a namespace, type or function
// too.
#define OWN(name) \
  struct name {}; \
  static_assert(sizeof(name) == 1);

// clang-format off
OWN(phase) OWN(phases) OWN(layout) OWN(layouts) OWN(mode) OWN(modes)
OWN(steps) OWN(text) OWN(program) OWN(isa) OWN(observe) OWN(assumption)
OWN(assumptions) OWN(repeat) OWN(site) OWN(sites) OWN(axis) OWN(tile)
OWN(tiles) OWN(wave) OWN(event) OWN(sink) OWN(stream) OWN(opaque)
OWN(nest) OWN(guess) OWN(decoder) OWN(instruction_set) OWN(spills) OWN(measurement)
OWN(baseline) OWN(options) OWN(triangular) OWN(half) OWN(half2) OWN(bfloat16)
OWN(float4) OWN(dim3)
    // clang-format on

    /// Compiled but never called: fitting takes long without optimising, and the matchers need Catch2's main.
    inline bool fit_and_match(const std::vector<point>& points) {
  const fit_result<gpu> card = fit(devices::a40, points);
  const fit_result<cpu> host = fit(devices::zen3, points);
  const std::vector<gpu> cards = fit_catalogue({measured_gpu{card.device, points}});
  const budget_matcher matcher = keeps(bound_by(resource::dram), time_at_most(300_us));
  return host.unsure.loose.empty() && card.unsure.undecided.empty() &&
         matcher.match(predict(points[0].kernel, cards[0]));
}
