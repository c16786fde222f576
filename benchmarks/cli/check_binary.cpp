// rafter check --binary
#include <future>

#include <rafter/io/kernel_cpp.hpp>
#include <rafter/report/kernel_check.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "cli/verdicts.hpp"

namespace rafter::cli {
namespace {

io::detail::check_inputs inputs_of(const check_options& o) {
  if (o.files.size() > 1)
    refuse("--binary takes one file of launches, not ", o.files.size(),
           "; give each binary its own --binary");
  io::detail::check_inputs in{{o.target.binaries.begin(), o.target.binaries.end()}, o.code.compiler_flags};
  for (const std::string& device : o.devices) in.add_device(load_device(device));
  in.block = optional_block(o.code.block);
  if (!o.files.empty()) in.read_launches(o.files[0]);
  if (!o.target.budgets.empty()) in.read_budgets(o.target.budgets);
  in.every_kernel = in.launches.empty() || !o.baseline.file.empty();
  if (!in.every_kernel && in.budgets.empty() && o.target.header.empty())
    refuse(o.files[0], ": there is nothing to check; give --baseline, --budgets, or a launch a \"budget\"");
  if (in.launches.empty() && !o.target.header.empty()) refuse("--header needs a file of launches");
  if (std::isnan(o.target.tolerance)) refuse("--tolerance must be a number");
  return in;
}

void require_distinct_files(const check_options& o) {
  std::set<std::filesystem::path> used;
  for (const std::string& path : o.target.binaries)
    used.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
  for (const std::string& path : {o.files.empty() ? "" : o.files[0], o.target.budgets, o.baseline.file,
                                  o.baseline.sarif, o.target.header, o.target.cache}) {
    if (!path.empty() &&
        !used.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second)
      refuse(path, ": is given for two purposes");
  }
}

void write_header(const std::filesystem::path& path, const io::detail::target_reading& read) {
  std::map<std::string, std::vector<dynamic_kernel>> launches;
  for (const io::detail::kernel_reading& r : read.all) {
    if (r.is_launch()) launches[r.entry.name].push_back(io::kernel_from_json(r.description));
  }
  io::replace_if_changed({path, io::detail::launches_header(path.stem().string(), launches)});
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
  } else if (in.launches.empty()) {
    check.require_no_faults();
  }
  check.hold_budgets();
  return check.finish(diagnose);
}

}  // namespace

int check_binary(const check_options& o) {
  require_distinct_files(o);
  const std::string place = !o.baseline.file.empty() ? o.baseline.file : o.target.binaries[0];
  const io::detail::check_report report = reported(o.baseline, place, [&] { return check_target(o); });
  if (o.json) print(io::detail::to_json(report));
  return conclude(report, o.baseline);
}

}  // namespace rafter::cli
