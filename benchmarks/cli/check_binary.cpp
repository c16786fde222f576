// rafter check --binary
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
  io::detail::check_inputs in{{o.target.binaries.begin(), o.target.binaries.end()}, o.code.nvcc_flags};
  for (const std::string& device : o.devices) in.add_device(load_device(device));
  in.block = optional_block(o.code.block);
  if (!o.files.empty()) in.read_launches(o.files[0]);
  if (!o.target.budgets.empty()) in.read_budgets(o.target.budgets);
  in.every_kernel = in.launches.empty() || !o.baseline.file.empty();
  if (!in.every_kernel && in.budgets.empty() && o.target.header.empty())
    refuse(o.files[0], ": there is nothing to check; give --baseline, --budgets, or a launch a \"budget\"");
  if (in.launches.empty() && !o.target.header.empty()) refuse("--header needs a file of launches");
  return in;
}

void write_header(const std::filesystem::path& path, const io::detail::target_reading& read) {
  std::map<std::string, std::vector<dynamic_kernel>> launches;
  for (const io::detail::kernel_reading& r : read.all) {
    if (r.is_launch()) launches[r.entry.name].push_back(io::kernel_from_json(r.description));
  }
  io::replace_if_changed({path, io::detail::launches_header(path.stem().string(), launches)});
}

/// Keeps what the old one has for other devices.
void update_baseline(const std::string& path, const io::detail::check_inputs& in,
                     const io::detail::target_reading& read) {
  io::detail::baseline whole;
  try {
    io::detail::baseline old = io::detail::read_baseline(path, "");
    whole = report::detail::take_other_targets(old, in.devices);
  } catch (const error&) {  // there is none yet, or it is being replaced because it is damaged
  }
  const io::detail::baseline now = report::detail::baseline_of(read);
  whole.compiler = now.compiler;
  whole.kernels.insert(whole.kernels.end(), now.kernels.begin(), now.kernels.end());
  whole.launches.insert(whole.launches.end(), now.launches.begin(), now.launches.end());
  io::detail::write_baseline(path, whole);
}

io::detail::check_report check_target(const check_options& o) {
  const io::detail::check_inputs in = inputs_of(o);
  std::optional<io::detail::baseline> before;
  if (!o.baseline.update) before = load_baseline(o.baseline);
  compiled_target target(in);
  const io::detail::target_reading read = target.read(o.target.cache);
  const auto diagnose = [&target](const std::set<std::string>& keys) { return target.diagnose(keys); };
  if (!o.target.header.empty()) write_header(o.target.header, read);

  report::detail::kernel_check check(in, read);
  check.tolerance = o.target.tolerance / 100;
  if (o.baseline.update) {
    io::detail::check_report report = check.finish(diagnose, "the baseline is");
    if (report.passes()) update_baseline(o.baseline.file, in, read);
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
  const std::string place = !o.baseline.file.empty() ? o.baseline.file : o.target.binaries[0];
  const io::detail::check_report report = reported(o.baseline, place, [&] { return check_target(o); });
  if (o.json) print(io::detail::to_json(report));
  return conclude(report, o.baseline);
}

}  // namespace rafter::cli
