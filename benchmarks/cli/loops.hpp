// The hot loop of an assembly file, as `predict` and `check` take it.
#pragma once

#include "cli/inputs.hpp"

namespace rafter::cli {

struct loop_input {
  dynamic_kernel kernel;
  std::string listing;
  io::json json;
  double advance = 0;  ///< bytes that the fastest stream moves in a trip
  int widest_bits = 0;
};

/// Nothing unless --function is given. Writes the file that --emit names.
std::optional<loop_input> load_loop(const options& o, const std::string& path, const any_device& d);

}  // namespace rafter::cli
