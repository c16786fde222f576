// rafter resources
#include <rafter/io/resource_budget.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/report/resource_text.hpp>

#include "cli/outputs.hpp"
#include "cli/verdicts.hpp"

namespace rafter::cli {
namespace {

void list_resources(const std::vector<compiled_resources>& kernels, bool as_json) {
  if (!as_json) return fmt::print("{}", report::resource_table(kernels).text(""));
  io::json list;
  for (const compiled_resources& r : kernels) list.push_back(io::to_json(r));
  print(list);
}

io::detail::check_report check_reports(const resources_options& o) {
  using io::detail::counted;
  std::set<std::string> warnings;
  const std::vector<compiled_resources> kernels = io::read_resource_reports(o.files, o.arch, warnings);
  std::vector<io::allowance> allowances;
  allowances.reserve(o.allowances.size());
  for (const std::string& text : o.allowances) allowances.push_back(io::parse_allowance(text));
  std::optional<io::detail::baseline> before = load_baseline(o.baseline);
  if (before &&
      (!before->launches.empty() || (!before->kernels.empty() && before->kernels[0].held.contains("code"))))
    refuse(o.baseline.file, ": is a baseline of `rafter check`; give this check a file of its own");
  if (o.baseline.update)
    io::detail::write_baseline(o.baseline.file, before.emplace(io::detail::baseline_of(kernels, o.compiler)));
  if (!o.header.empty())
    write_if_changed(
        {o.header, io::resources_header(kernels, std::filesystem::path(o.header).stem().string())});
  if (!o.quiet && !o.brief) list_resources(kernels, o.json);

  io::detail::check_report report;
  std::vector<std::string> limits;
  if (before) limits.emplace_back(o.baseline.update ? "a new baseline" : "the baseline");
  if (!allowances.empty()) limits.push_back(counted(allowances.size(), "allowance"));
  if (!limits.empty()) report = io::detail::check_resources(kernels, allowances, before ? &*before : nullptr);
  for (const std::string& warning : warnings)
    report.diagnostics.push_back({io::detail::severity::warning, "report", warning});
  if (before) report.note_compiler(before->compiler, o.compiler);
  if (!limits.empty() && !o.quiet)
    report.examined =
        fmt::format("examined {} in {}; held to {}: {}", counted(kernels.size(), "kernel"),
                    counted(o.files.size(), "report"), fmt::join(limits, " and "), report.verdict());
  return report;
}

}  // namespace

int run(const resources_options& o) {
  const std::string place = o.baseline.file.empty() ? o.files[0] : o.baseline.file;
  return conclude(run_and_write_sarif(o.baseline, place, [&] { return check_reports(o); }), o.baseline);
}

}  // namespace rafter::cli
