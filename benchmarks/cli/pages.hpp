// --html and --svg.
#pragma once

#include <functional>

#include <rafter/report/svg.hpp>

#include "cli/commands.hpp"
#include "cli/files.hpp"

namespace rafter::cli {

/// The files that the flags ask for. Only those are made.
std::vector<io::output_file> report_files(const chart_flags& flags, const std::function<std::string()>& page,
                                          const std::function<std::vector<report::chart>()>& charts = {});

}  // namespace rafter::cli
