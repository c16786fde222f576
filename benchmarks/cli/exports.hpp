// How to read a profiler's export, as `profile` and `reconcile` are told.
#pragma once

#include <rafter/io/profile/export.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

inline io::profile::options options_from(const export_flags& flags) {
  io::profile::options how{flags.kernel};
  if (!flags.decimal.empty()) how.decimal = io::parse_name<io::decimal_mark>("decimal mark", flags.decimal);
  return how;
}

}  // namespace rafter::cli
