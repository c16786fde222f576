// What the checks against a baseline share: finding it, and ending with a report.
#pragma once

#include <functional>

#include <rafter/io/checks/baseline.hpp>
#include <rafter/io/checks/diagnostics.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

/// Nothing where none is given. For an update, it is the one to be replaced.
std::optional<io::detail::baseline> load_baseline(const baseline_flags& flags);

/// Runs `check` and writes its SARIF, even after bad input. Results that have no file are put in `place`.
io::detail::check_report run_and_write_sarif(const baseline_flags& flags, const std::string& place,
                                             const std::function<io::detail::check_report()>& check);

/// Prints the report on standard error, and returns the exit status.
int conclude(const io::detail::check_report& report, const baseline_flags& flags);

}  // namespace rafter::cli
