// rafter resources
#include <rafter/io/resource_budget.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/report/resource_text.hpp>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

std::optional<std::vector<compiled_resources>> load_baseline(const resources_options& o) {
  if (o.baseline.empty()) return std::nullopt;
  if (!std::filesystem::exists(o.baseline))
    refuse(o.baseline, ": there is no baseline yet. ", o.hint.empty() ? "--update writes it." : o.hint);
  return io::within(o.baseline, [&] { return io::baseline_from_json(io::read_json(o.baseline)); });
}

}  // namespace

int run(const resources_options& o) {
  const std::vector<compiled_resources> kernels = io::read_resource_reports(o.files, o.arch);
  std::vector<io::allowance> allowances;
  for (const std::string& text : o.allowances) allowances.push_back(io::parse_allowance(text));
  if (o.update) io::replace_if_changed({o.baseline, io::baseline_text(kernels)});
  const std::optional<std::vector<compiled_resources>> baseline = load_baseline(o);
  if (!o.header.empty())
    io::replace_if_changed(
        {o.header, io::resources_header(kernels, std::filesystem::path(o.header).stem().string())});

  if (!o.quiet && o.json) {
    io::json list;
    for (const compiled_resources& r : kernels) list.push_back(io::to_json(r));
    print(list);
  } else if (!o.quiet) {
    fmt::print("{}", report::resource_table(kernels).text(""));
  }

  const std::vector<std::string> failures = io::resource_check(allowances, baseline)(kernels);
  for (const std::string& failure : failures)
    fmt::print(stderr, "rafter: error: {}\n", report::printable(failure));
  if (!failures.empty() && baseline)
    fmt::print(
        stderr, "{}\n",
        o.hint.empty() ? "To accept a change from the baseline, run this again with --update." : o.hint);
  return failures.empty() ? success : broken_budget;
}

}  // namespace rafter::cli
