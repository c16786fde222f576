// rafter reconcile
#include <rafter/io/measurements.hpp>
#include <rafter/io/reconcile_json.hpp>
#include <rafter/report/html.hpp>
#include <rafter/report/reconcile_text.hpp>
#include <rafter/report/trace_text.hpp>

#include "cli/exports.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "cli/pages.hpp"

namespace rafter::cli {
namespace {

int reconcile_sequence(const reconcile_options& o, const loaded_description& what, const any_device& d) {
  if (!(o.claim + o.time_from + o.after + o.exports.kernel).empty())
    refuse("--claim, --time-from, --after and --kernel take one kernel, not a sequence");
  const explanation e = explain_file(o.files[0], what, d);
  const std::vector<profiled_launch> trace = io::profile::read_export(o.files[1], options_from(o.exports));
  const io::detail::trace_comparison c = io::within(o.files[1], [&] {
    return io::detail::compare_with_trace(std::get<dynamic_sequence>(what.work), e, trace);
  });
  write_outputs(report_files(
      o.charts, [&] { return report::html(e); }, [&] { return report::charts(e); }));
  o.json ? print(io::detail::to_json(c))
         : fmt::print("{} on {}\n{}", report::printable(e.kernel), report::printable(e.device),
                      report::detail::text(c));
  return success;
}

}  // namespace

int run(const reconcile_options& o) {
  const any_device d = load_device(o.device.empty() ? recorded_device(o.files[0]) : o.device);
  const loaded_description what = load_description(o.files[0], d, o.code);
  if (std::holds_alternative<dynamic_sequence>(what.work)) return reconcile_sequence(o, what, d);
  const dynamic_kernel& k = kernel_in(o.files[0], what);
  compiled_kernels compiled(false);
  const std::optional<any_device> fallback = d;
  const auto measured_in = [&](const std::string& path) {
    const detail::launch_match match =
        io::read_measurement_of(k, path, options_from(o.exports), compiled.for_points(fallback));
    if (const std::string doubt = report::doubt_about(match); !doubt.empty()) warn(doubt);
    return match.measured;
  };
  point measured = measured_in(o.files[1]);
  if (!o.time_from.empty()) {
    const point timed = measured_in(o.time_from);
    if (timed.time.value <= 0) refuse(o.time_from, ": has no time");
    measured = detail::with_time_of(measured, timed);
  }
  std::optional<resource> claim;
  if (!o.claim.empty()) claim = io::parse_name<resource>("bound", o.claim);
  const reconciliation r = std::visit([&](const auto& on) { return reconcile(measured, on, claim); }, d);
  explanation e = explain_file(o.files[0], what, d);
  if (r.measured) e.measured.push_back(*r.measured);

  io::json j = io::to_json(r);
  std::string text =
      fmt::format("{} on {}\n{}", report::printable(k.name), report::printable(id_of(d)), report::text(r));
  if (!o.after.empty()) {
    const point fixed = measured_in(o.after);
    const std::vector<counter_change> changes =
        blamed_counters(e.findings, measured.counters, fixed.counters);
    text += report::after_fix_text(r.measured, fixed.time, changes);
    j["after"] = {{"time_s", fixed.time.value}, {"counters", io::json::array()}};
    for (const counter_change& c : changes) j["after"]["counters"].push_back(io::to_json(c));
  }
  write_outputs(report_files(
      o.charts, [&] { return report::html(e); }, [&] { return report::charts(e); }));
  o.json ? print(j) : fmt::print("{}", text);
  return success;
}

}  // namespace rafter::cli
