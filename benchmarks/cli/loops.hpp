// The hot loop of an assembly file, as `predict` and `check` take it.
#pragma once

#include <rafter/io/assembly/describe.hpp>

#include "cli/inputs.hpp"

namespace rafter::cli {

/// Nothing unless --function is given for a CPU. `wanted` says that another of the subcommand's flags needs a
/// loop.
std::optional<io::assembly::described_loop> load_loop(const launch_flags& code, const loop_flags& flags,
                                                      bool wanted, const std::string& path,
                                                      const any_device& d);

}  // namespace rafter::cli
