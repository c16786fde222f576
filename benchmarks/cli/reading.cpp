// resources, profile and reconcile.
#include <rafter/io/measurements.hpp>
#include <rafter/io/resource_budget.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/report/reconcile_text.hpp>

#include "cli/charts.hpp"
#include "cli/inputs.hpp"

namespace rafter::cli {
namespace {

std::vector<compiled_resources> read_reports(const options& o) {
  std::vector<compiled_resources> kernels;
  for (const std::string& path : o.files) {
    io::within(path, [&] {
      std::ifstream in = io::open_input(path);
      if (in.peek() == EOF) refuse("is empty");
      for (const compiled_resources& r : io::resource_reader(o.arch).read(in)) {
        // A template that two files instantiate is one kernel.
        const auto twin = o.files.size() == 1
                              ? kernels.end()
                              : std::find_if(kernels.begin(), kernels.end(), [&r](const auto& k) {
                                  return k.kernel == r.kernel && k.arch == r.arch;
                                });
        twin == kernels.end() ? kernels.push_back(r) : static_cast<void>(*twin = io::worse_of(*twin, r));
      }
    });
  }
  if (kernels.empty())
    refuse(o.files[0],
           ": no kernel's resources were found. Compile with -Xptxas -v or "
           "-Rpass-analysis=kernel-resource-usage, and keep standard error");
  return kernels;
}

/// An unchanged file keeps its time, so that what includes it is not built again.
void write_if_changed(const std::string& path, const std::string& text) {
  std::ostringstream old;
  old << std::ifstream(path, std::ios::binary).rdbuf();
  if (old.str() != text) io::replace_files({{path, text}});
}

io::profile::options reading_options(const options& o) {
  io::profile::options how{o.kernel};
  if (!o.decimal.empty()) how.decimal = io::parse_name<io::decimal_mark>("decimal mark", o.decimal);
  return how;
}

template <class T>
io::json or_null(const std::optional<T>& figure) {
  if constexpr (std::is_arithmetic_v<T>) {
    return figure ? io::tidy(static_cast<double>(*figure)) : io::json();
  } else {
    return figure ? io::tidy(figure->value) : io::json();
  }
}

/// Of the DRAM roof; nothing without bytes, a time or a device.
std::optional<double> roof_share(const profiled_launch& l, const std::optional<any_device>& d) {
  const std::optional<data_size> bytes = total_bytes(l.counters);
  if (!d || !bytes || !l.time || l.time->value <= 0) return std::nullopt;
  return *bytes / *l.time / std::visit([](const auto& one) { return dram_roof(one); }, *d);
}

point measurement_of(const options& o, const dynamic_kernel& k, const std::string& path) {
  const detail::launch_match match = io::read_measurement_of(k, path, reading_options(o));
  if (const std::string doubt = report::doubt_about(match); !doubt.empty())
    fmt::print(stderr, "rafter: warning: {}\n", doubt);
  return match.measured;
}

io::json to_json(const reconciliation& r) {
  io::json j{{"predicted", io::to_json(r.predicted)},
             {"predicted_time_s", r.predicted_time.value},
             {"measured_time_s", or_null(r.measured)},
             {"counted_read_bytes", or_null(r.counters.dram_read)},
             {"counted_write_bytes", or_null(r.counters.dram_write)},
             {"mixed_clocks", r.mixed_clocks},
             {"claim", name_of(r.claim)},
             {"status", name_of(r.status)},
             {"warnings", r.warnings}};
  if (!r.measured) return j;
  j["dram_bytes_per_s"] = {r.rate.low.value, r.rate.high.value};
  j["roof_share"] = {r.roof_share.low, r.roof_share.high};
  j["claim_share"] = {r.claim_share.low, r.claim_share.high};
  return j;
}

}  // namespace

int resources(const options& o) {
  const std::vector<compiled_resources> kernels = read_reports(o);
  std::vector<io::allowance> allowances;
  for (const std::string& text : o.allowances) allowances.push_back(io::parse_allowance(text));
  if (o.update) write_if_changed(o.baseline, io::baseline_text(kernels));
  std::optional<std::vector<compiled_resources>> baseline;
  if (!o.baseline.empty()) {
    if (!std::filesystem::exists(o.baseline))
      refuse(o.baseline, ": there is no baseline yet. ", o.hint.empty() ? "--update writes it." : o.hint);
    baseline = io::within(o.baseline, [&] { return io::baseline_from_json(io::read_json(o.baseline)); });
  }
  if (!o.header.empty())
    write_if_changed(o.header,
                     io::resources_header(kernels, std::filesystem::path(o.header).stem().string()));

  io::json list;
  report::table t("lrrrl");
  t.row("arch", "registers", "shared", "spill bytes", "kernel");
  for (const compiled_resources& r : kernels) {
    list.push_back(io::to_json(r));
    t.row(r.arch.empty() ? "?" : r.arch, r.registers, r.shared.value,
          (r.own_spills() ? std::to_string(r.spill_bytes) : "?") +
              (r.callee_spill_bytes > 0 ? fmt::format(" + {} in callees", r.callee_spill_bytes) : ""),
          r.kernel);
  }
  if (!o.quiet) o.json ? print(list) : fmt::print("{}", t.text(""));

  const std::vector<std::string> failures = io::resource_check(allowances, baseline)(kernels);
  for (const std::string& failure : failures)
    fmt::print(stderr, "rafter: error: {}\n", report::printable(failure));
  if (!failures.empty() && baseline)
    fmt::print(
        stderr, "{}\n",
        o.hint.empty() ? "To accept a change from the baseline, run this again with --update." : o.hint);
  return failures.empty() ? success : broken_budget;
}

int profile(const options& o) {
  const std::optional<any_device> d = optional_device(o);
  const std::vector<profiled_launch> launches = io::profile::read_export(o.files[0], reading_options(o));
  const auto axes = [](const std::vector<std::int64_t>& extents) {
    return extents.empty() ? io::json() : io::json(extents);
  };
  const auto cell = [&o](const auto& figure) {
    return figure ? (o.csv ? fmt::format("{:.12g}", figure->value) : report::to_text(*figure)) : "";
  };
  report::table t("rllrrrrl");
  t.row(o.csv ? "time_s" : "time", "grid", "block", "registers", o.csv ? "dram_read_bytes" : "DRAM read",
        o.csv ? "dram_write_bytes" : "written", d ? "roof_share" : "", "kernel");
  for (const profiled_launch& l : launches) {
    const std::optional<double> share = roof_share(l, d);
    if (!o.json) {
      t.row(cell(l.time), fmt::to_string(fmt::join(l.grid, "x")), fmt::to_string(fmt::join(l.block, "x")),
            l.registers ? std::to_string(*l.registers) : "", cell(l.counters.dram_read),
            cell(l.counters.dram_write),
            share ? report::percent(*share) + (*share > 1 ? " (above the roof)" : "") : "",
            o.csv ? std::string(l.kernel) : io::excerpt(l.kernel));
      continue;
    }
    io::json j{{"kernel", l.kernel},
               {"time_s", or_null(l.time)},
               {"grid", axes(l.grid)},
               {"block", axes(l.block)},
               {"registers", or_null(l.registers)},
               {"dram_read_bytes", or_null(l.counters.dram_read)},
               {"dram_write_bytes", or_null(l.counters.dram_write)}};
    if (l.calls) j["calls"] = *l.calls;
    if (d) j["roof_share"] = or_null(share);
    fmt::print("{}{}", &l == launches.data() ? "[" : ",\n ",
               io::dump(j));  // one at a time, to hold no second copy
  }
  fmt::print("{}", o.json ? "]\n" : (o.csv ? t.csv() : t.text("")));
  return success;
}

int reconcile(const options& o) {
  const any_device d = load_device(o.device);
  const dynamic_kernel k = load_kernel(o.files[0]);
  point measured = measurement_of(o, k, o.files[1]);
  if (!o.time_from.empty()) {
    const point timed = measurement_of(o, k, o.time_from);
    if (timed.time.value <= 0) refuse(o.time_from, ": has no time");
    measured = detail::with_time_of(measured, timed);
  }
  const std::optional<resource> claim =
      o.claim.empty() ? std::nullopt : std::optional(io::parse_name<resource>("bound", o.claim));
  const reconciliation r =
      std::visit([&](const auto& on) { return rafter::reconcile(measured, on, claim); }, d);
  explanation e = explain({k, {}}, d);
  if (r.measured) e.measured.push_back(*r.measured);

  io::json j = to_json(r);
  std::string text =
      fmt::format("{} on {}\n{}", report::printable(k.name), report::printable(id_of(d)), report::text(r));
  if (!o.after.empty()) {
    const point fixed = measurement_of(o, k, o.after);
    j["after"] = {{"time_s", fixed.time.value}, {"counters", io::json::array()}};
    if (r.measured && fixed.time.value > 0)
      text += fmt::format("after the fix: {} to {}, {}\n", *r.measured, fixed.time,
                          name_of(rafter::compare(*r.measured, fixed.time).outcome));
    const std::vector<counter_change> changes =
        blamed_counters(e.findings, measured.counters, fixed.counters);
    if (changes.empty()) text += "no finding blames a counter\n";
    for (const counter_change& c : changes) {
      text += report::text(c) + "\n";
      j["after"]["counters"].push_back({{"finding", c.finding},
                                        {"counter", c.counter},
                                        {"before", or_null(c.before)},
                                        {"after", or_null(c.after)},
                                        {"moved", c.moved}});
    }
  }
  write_charts(o, {e});
  o.json ? print(j) : fmt::print("{}", text);
  return success;
}

}  // namespace rafter::cli
