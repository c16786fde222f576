#include "cli/verdicts.hpp"

#include <rafter/report/check_text.hpp>

#include "cli/outputs.hpp"

namespace rafter::cli {

std::optional<io::detail::baseline> load_baseline(const baseline_flags& flags) {
  if (flags.file.empty()) return std::nullopt;
  if (flags.update) return io::detail::read_for_update(flags.file, warn);
  return io::detail::read_baseline(flags.file, flags.hint.empty() ? "--update writes it." : flags.hint);
}

io::detail::check_report run_and_write_sarif(const baseline_flags& flags, const std::string& place,
                                             const std::function<io::detail::check_report()>& check) {
  const auto write = [&](const io::detail::check_report& report) {
    if (!flags.sarif.empty())
      write_if_changed({flags.sarif, io::dump(io::detail::sarif_of(report, place), 1) + "\n"});
  };
  io::detail::check_report report;
  try {
    report = check();
  } catch (const error& e) {
    write({{{io::detail::severity::error, "input", e.what()}}});
    throw;
  }
  write(report);
  return report;
}

int conclude(const io::detail::check_report& report, const baseline_flags& flags) {
  // --update accepts neither a broken budget nor a kernel that cannot launch.
  const bool can_accept =
      !flags.update && std::any_of(report.diagnostics.begin(), report.diagnostics.end(), [](const auto& d) {
        return d.level == io::detail::severity::error && d.rule != "budget" && d.rule != "launch";
      });
  std::string hint = flags.hint;
  if (hint.empty() && !flags.file.empty())
    hint = "To accept a change from the baseline, run this again with --update.";
  const auto assumes_block = [](const io::detail::diagnostic& d) {
    return d.level == io::detail::severity::error &&
           (io::contains(d.text, "assuming blocks") || io::contains(d.text, "assuming workgroups"));
  };
  if (std::ranges::any_of(report.diagnostics, assumes_block))
    hint.insert(0, std::string("If the real block is another, give --block, or BLOCK in CMake.") +
                       (hint.empty() ? "" : "\n"));
  print_text(report::detail::text(report, can_accept ? hint : ""), stderr);
  return report.passes() ? success : broken_budget;
}

}  // namespace rafter::cli
