// The hot loop of a CPU's assembly or machine code, as `predict`, `check` and `compare` take it.
#pragma once

#include <rafter/io/assembly/described.hpp>

#include "cli/inputs.hpp"

namespace rafter::cli {

/// Whether these are object files, which are searched together for a CPU's function.
bool are_objects(const std::vector<std::string>& paths, const any_device& d);

/// A CPU's loop if `paths` are a CPU's code, and else the description in the first.
loaded_description load_input(const std::vector<std::string>& paths, const any_device& d,
                              const launch_flags& code, const loop_flags& flags);

/// The one path, or the first and how many more.
inline std::string title_of(const std::vector<std::string>& paths) {
  return paths.size() == 1 ? paths[0] : fmt::format("{} and {} more", paths[0], paths.size() - 1);
}

struct loop_run {
  std::string text;
  io::json figures;
};

/// Runs it on this processor, and holds that against `e`.
loop_run run_here(const io::assembly::described_loop& loop, const explanation& e, const any_device& d);

}  // namespace rafter::cli
