// A profiler's export of any kind, as `profile` and `reconcile` read it.
#pragma once

#include <rafter/io/profile/options.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

/// It says on standard error what the file has that was not used.
io::profile::launch_source launches_in(const std::string& path, const export_flags& flags);

}  // namespace rafter::cli
