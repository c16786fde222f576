// resources, profile and reconcile.
#include <rafter/io/profile/export.hpp>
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

std::vector<profiled_launch> read_launches(const options& o, const std::string& path) {
  io::profile::options how{o.kernel};
  if (!o.decimal.empty()) how.decimal = io::parse_name<io::decimal_mark>("decimal mark", o.decimal);
  return io::profile::read_export(path, how);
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

/// 0 where the export gives none.
std::int64_t total_of(const std::vector<std::int64_t>& axes) {
  double total = axes.empty() ? 0 : 1;
  for (const std::int64_t extent : axes) total *= static_cast<double>(extent);
  return static_cast<std::int64_t>(std::min(total, limits::items));
}

/// The point, or the launch of median time, that `k` describes.
point measurement_of(const options& o, const dynamic_kernel& k, const std::string& path) {
  std::vector<point> found;
  if (path.ends_with(".jsonl")) {
    for (const io::stored_point& p : io::read_points(path)) {
      if (io::contains(p.measured.kernel.name, o.kernel)) found.push_back(p.measured);
    }
  } else if (path.ends_with(".json") && std::filesystem::exists(path) &&
             std::filesystem::file_size(path) < 1'000'000 &&
             io::contains(io::within(path, [&] { return io::read_text(path); }), "\"time_s\"")) {
    found.push_back(io::within(path, [&] { return io::point_parser()(io::read_json(path)).measured; }));
  } else {
    for (const profiled_launch& l : read_launches(o, path))
      found.push_back({.kernel = {l.kernel, 1, {.block = total_of(l.block), .grid = total_of(l.grid)}},
                       .time = l.time.value_or(time_span()),
                       .counters = l.counters,
                       .timing = l.timing});
  }
  const auto names = [&found] {
    std::set<std::string> all;
    for (const point& p : found) all.insert(io::excerpt(p.kernel.name));
    return all;
  };
  const std::set<std::string> in_file = names();
  const auto narrow_to = [&found](const auto& wanted) {
    if (std::any_of(found.begin(), found.end(), wanted)) std::erase_if(found, std::not_fn(wanted));
  };
  narrow_to([&o](const point& p) { return p.kernel.name == o.kernel; });
  narrow_to([&k](const point& p) { return io::contains(p.kernel.name, k.name); });
  narrow_to([&k](const point& p) { return p.kernel.name == k.name; });
  if (names().size() != 1)
    refuse(path, ": which launch does '", k.name, "' describe? Choose with --kernel among: ",
           io::excerpt(fmt::format("{}", fmt::join(in_file, "; ")), 1000));
  const double blocks = model::tile_items(k.items, k.launch.block, k.launch.grid.total()).blocks;
  narrow_to([blocks](const point& p) { return p.kernel.launch.grid.total() == blocks; });
  std::stable_sort(found.begin(), found.end(),
                   [](const point& a, const point& b) { return a.time < b.time; });
  point chosen = found[found.size() / 2];
  const double measured_blocks = chosen.kernel.launch.grid.total();
  const bool same_grid = measured_blocks == 0 || measured_blocks == blocks;
  if (!same_grid || !io::contains(chosen.kernel.name, k.name)) {
    fmt::print(
        stderr, "rafter: warning: '{}' is held against '{}'{}\n", report::printable(k.name),
        report::printable(io::excerpt(chosen.kernel.name)),
        same_grid ? "" : fmt::format(", which ran {:.0f} blocks, not {:.0f}", measured_blocks, blocks));
  }
  chosen.kernel = k;
  return chosen;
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
  const std::vector<profiled_launch> launches = read_launches(o, o.files[0]);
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
    if (measured.time.value > 0) measured.counters.time = measured.time;
    measured.counters.clock_mode = "counting";
    measured.clock_mode = "timing";
    measured.time = timed.time;
    measured.timing = timed.timing;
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
