// rafter check --binary
#include <future>

#include <rafter/io/compiled/tools.hpp>
#include <rafter/io/kernel_cpp.hpp>
#include <rafter/report/kernel_check.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "cli/verdicts.hpp"

namespace rafter::cli {
namespace {

/// Finding them takes reading the whole program, so the file `cache` keeps them, unless its name is empty.
io::json recorded_launches(const io::json& recording, const std::string& path, const gpu& d,
                           const std::string& cache) {
  const std::string key =
      fmt::format("{} {} {}\n", io::detail::stamp_of("/proc/self/exe"), io::detail::stamp_of(path), d.id);
  if (const std::string kept = std::filesystem::is_regular_file(cache) ? io::detail::read_bytes(cache) : "";
      kept.starts_with(key))
    return io::parse_json(std::string_view(kept).substr(key.size()));
  io::json launches = compiled_kernels(false).launches_of(recording, path, d);
  if (launches.empty()) refuse("the program launched no kernel of its own");
  if (!cache.empty()) io::replace_files({{cache, key + io::dump(launches)}});
  return launches;
}

/// One recording serves every device. Of several, each serves its own.
void add_launches(io::detail::check_inputs& in, const check_options& o, const std::string& path) {
  const io::json j = io::read_json(path);
  in.is_recorded = io::is_sequence(j);
  if (!in.is_recorded) return in.add_launches(j, path);
  const io::detail::recording_notes notes = io::detail::notes_of(j);
  if (!notes.incomplete.empty())
    refuse("nothing can be checked, since the recording is incomplete: ", notes.incomplete);
  for (const std::string& caution : notes.cautions)
    warn(report::printable(fmt::format("{}: {}", path, caution)));
  const auto own =
      std::find_if(in.devices.begin(), in.devices.end(), [&](const gpu& d) { return d.id == notes.device; });
  if (own == in.devices.end() && o.files.size() > 1)
    refuse("was recorded for '", notes.device, "', which no --device names");
  const gpu& d = own != in.devices.end() ? *own : in.devices[0];
  const std::string cache =
      o.target.cache.empty() ? "" : o.target.cache + "." + io::detail::digest().add(d.id).text();
  if (std::any_of(in.launches.begin(), in.launches.end(),
                  [&d](const io::detail::named_launch& l) { return l.runs_on(d); }))
    refuse("is the second recording for ", d.id);
  in.add_launches(recorded_launches(j, path, d, cache), path, o.files.size() > 1 ? notes.device : "");
}

io::detail::check_inputs inputs_of(const check_options& o) {
  if (o.files.size() > 1 && !std::all_of(o.files.begin(), o.files.end(), [](const std::string& path) {
        return !recorded_device(path).empty();
      }))
    refuse("--binary takes one file of launches, not ", o.files.size(),
           "; give each binary its own --binary");
  io::detail::check_inputs in{{o.target.binaries.begin(), o.target.binaries.end()}, o.code.compiler_flags};
  for (const std::string& device : o.devices) in.add_device(as_card(load_device(device)));
  in.block = optional_block(o.code.block);
  for (const std::string& path : o.files) io::within(path, [&] { add_launches(in, o, path); });
  if (!o.target.budgets.empty()) in.read_budgets(o.target.budgets);
  in.every_kernel = in.launches.empty() || !o.baseline.file.empty();
  if (!in.every_kernel && !in.is_recorded && in.budgets.empty() && o.target.header.empty())
    refuse(o.files[0], ": there is nothing to check; give --baseline, --budgets, or a launch a \"budget\"");
  if (in.launches.empty() && !o.target.header.empty()) refuse("--header needs a file of launches");
  if (std::isnan(o.target.tolerance)) refuse("--tolerance must be a number");
  return in;
}

void write_header(const std::filesystem::path& path, const io::detail::target_reading& read) {
  std::map<std::string, std::vector<dynamic_kernel>> launches;
  for (const io::detail::kernel_reading& r : read.all) {
    if (r.is_launch()) launches[r.entry.name].push_back(io::kernel_from_json(r.description));
  }
  write_if_changed({path, io::detail::launches_header(path.stem().string(), launches)});
}

/// Keeps what `old` has for other devices.
void update_baseline(const std::string& path, io::detail::baseline old, const io::detail::check_inputs& in,
                     const io::detail::target_reading& read) {
  const io::detail::baseline others =
      old.take_if([&in](const io::detail::baseline_entry& e) { return !in.has_target(e.target); });
  io::detail::baseline now = io::detail::baseline_of(read);
  now.kernels.insert(now.kernels.end(), others.kernels.begin(), others.kernels.end());
  now.launches.insert(now.launches.end(), others.launches.begin(), others.launches.end());
  io::detail::write_baseline(path, now);
}

io::detail::check_report check_target(const check_options& o) {
  const io::detail::check_inputs in = inputs_of(o);
  auto loading = std::async(std::launch::async, load_baseline, o.baseline);
  compiled_target target(in);
  const io::detail::target_reading read = target.read(o.target.cache);
  std::optional<io::detail::baseline> before = loading.get();
  if (before && before->is_of_reports())
    refuse(o.baseline.file, ": is a baseline of `rafter resources`; give this check a file of its own");
  const auto diagnose = [&target](const std::set<std::string>& keys) { return target.diagnose(keys); };
  if (!o.target.header.empty()) write_header(o.target.header, read);

  report::detail::kernel_check check(in, read);
  check.tolerance = o.target.tolerance / 100;
  if (read.is_debug_build() && o.baseline.update)
    refuse("code that was built with -G or -O0 is not optimised, so it makes no baseline");
  if (read.is_debug_build())
    return {{{io::detail::severity::warning, "unread",
              "code that was built with -G or -O0 is not optimised, so nothing is checked"}}};
  if (o.baseline.update) {
    io::detail::check_report report = check.finish(diagnose, "the baseline is");
    if (report.passes()) update_baseline(o.baseline.file, std::move(*before), in, read);
    report.examined += report.passes() ? " written" : " left as it was";
    return report;
  }
  if (before) {
    check.hold_to(std::move(*before), o.baseline.file);
  } else if (in.launches.empty() || (in.is_recorded && in.budgets.empty())) {
    check.require_no_faults();
  }
  check.hold_budgets();
  return check.finish(diagnose);
}

}  // namespace

int check_binary(const check_options& o) {
  const std::string place = !o.baseline.file.empty() ? o.baseline.file : o.target.binaries[0];
  const io::detail::check_report report =
      run_and_write_sarif(o.baseline, place, [&] { return check_target(o); });
  if (o.json) print(io::detail::to_json(report));
  return conclude(report, o.baseline);
}

}  // namespace rafter::cli
