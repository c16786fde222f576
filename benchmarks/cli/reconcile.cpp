// rafter reconcile
#include <rafter/io/measurements.hpp>
#include <rafter/io/profile/fields.hpp>
#include <rafter/io/reconcile_json.hpp>
#include <rafter/report/html.hpp>
#include <rafter/report/reconcile_text.hpp>
#include <rafter/report/trace_text.hpp>

#include "cli/exports.hpp"
#include "cli/loops.hpp"
#include "cli/outputs.hpp"
#include "cli/pages.hpp"

namespace rafter::cli {
namespace {

int reconcile_sequence(const reconcile_options& o, const loaded_description& what, const any_device& d) {
  if (!(o.claim + o.time_from + o.after + o.exports.kernel).empty())
    refuse(
        "--claim, --time-from, --after and --kernel take one kernel, not a sequence; choose one with "
        "--function");
  const explanation e = explain_file(o.files[0], what, d);
  const auto& steps = std::get<dynamic_sequence>(what.work);
  const io::detail::trace_comparison c =
      io::detail::compare_with_trace(steps, e, launches_in(o.files[1], o.exports));
  const auto page = [&] {
    const std::vector<report::detail::card> first{
        {"Beside the trace", report::detail::markup_of(report::detail::total_table(c)) +
                                 report::detail::markup_of(report::detail::kernel_table(c),
                                                           report::detail::table_kind::sortable)}};
    const explanation full = with_savings(e, what, d);
    return report::detail::page_of(full, report::facts(full), report::detail::timeline_cards(steps, full),
                                   first);
  };
  write_outputs(report_files(o.charts, page, [&] { return report::charts(steps, e); }));
  o.json ? print(io::detail::to_json(c))
         : print_text(fmt::format("{} on {}\n{}", report::printable(e.kernel), report::printable(e.device),
                                  report::detail::text(c)));
  return success;
}

/// What to ask the profiler for, if it has none of a compiled kernel's counts.
std::string hint_on_counts(const explanation& e) {
  return fmt::format("To compare the counts too, profile with {}\n",
                     e.maker == vendor::amd ? "rocprofv3 --pmc SQ_INSTS SQ_LDS_IDX_ACTIVE"
                                            : std::string("ncu --metrics ") + io::profile::counted_metrics);
}

}  // namespace

int run(const reconcile_options& o) {
  const any_device d = device_for(o.device, o.files[0]);
  const loaded_description what = load_input({o.files[0]}, d, o.code, o.assembly);
  if (std::holds_alternative<dynamic_sequence>(what.work)) return reconcile_sequence(o, what, d);
  const dynamic_kernel& k = kernel_in(o.files[0], what);
  explanation e = explain_file(o.files[0], what, d);
  compiled_kernels compiled(false);
  const std::optional<any_device> fallback = d;
  const auto measured_in = [&](const std::string& path) {
    const detail::launch_match match = io::detail::read_measurement_of(
        k, path, o.exports.kernel, launches_in(path, o.exports), compiled.for_points(fallback));
    io::within(path, [&] { detail::require_same_work(match, e.predicted); });
    if (const std::string doubt = report::doubt_about(match, !o.exports.kernel.empty()); !doubt.empty())
      warn(doubt);
    return match.measured;
  };
  point measured = measured_in(o.files[1]);
  if (!o.time_from.empty()) {
    const point timed = measured_in(o.time_from);
    if (timed.time.value <= 0) refuse(o.time_from, ": has no time");
    measured = detail::with_time_of(measured, timed);
  }
  std::optional<resource> claim;
  if (!o.claim.empty())
    claim = io::lower(o.claim) == "lds" ? resource::shared : io::parse_name<resource>("bound", o.claim);
  const reconciliation r = std::visit([&](const auto& on) { return reconcile(measured, on, claim); }, d);
  if (r.measured) e.measured.push_back(*r.measured);

  std::vector<describing::compared_count> counts;
  if (e.counts) describing::compare_counts(k.name, *e.counts, measured.counters, counts);

  io::json j = io::to_json(r);
  if (e.counts) j["counts"] = io::detail::to_json(counts);
  const report::table beside = report::detail::measured_table(r, counts);
  std::string text =
      report::detail::conclusions(r, e.maker) + (e.counts && counts.empty() ? hint_on_counts(e) : "");
  if (!o.after.empty()) {
    const point fixed = measured_in(o.after);
    const std::vector<counter_change> changes =
        blamed_counters(e.findings, measured.counters, fixed.counters);
    text += report::after_fix_text(r.measured, fixed.time, changes);
    j["after"] = {{"time_s", fixed.time.value}, {"counters", io::json::array()}};
    for (const counter_change& c : changes) j["after"]["counters"].push_back(io::to_json(c));
  }
  const auto page = [&] {
    std::string markup = report::detail::markup_of(beside);
    for (const std::string_view line : io::split(text, "\n")) markup += report::detail::paragraph(line);
    return report::detail::page_of(e, report::facts(e), {}, {{"Beside the measurement", markup}});
  };
  write_outputs(report_files(o.charts, page, [&] { return report::detail::every_chart(e); }));
  o.json ? print(j)
         : print_text(fmt::format("{} on {}\n{}{}", report::printable(k.name), report::printable(id_of(d)),
                                  beside.text(), text));
  return success;
}

}  // namespace rafter::cli
