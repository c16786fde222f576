// The devices and kernels that flags name.
#pragma once

#include <rafter/io/description_json.hpp>
#include <rafter/io/device_json.hpp>

#include "cli/commands.hpp"
#include "cli/explaining.hpp"

namespace rafter::cli {

any_device load_device(const std::string& given);

/// Nothing where none is given.
std::optional<any_device> optional_device(const std::string& given);

/// Refuses a sequence.
dynamic_kernel load_kernel(const std::string& path);

/// With the file's name in any error.
explanation explain_file(const std::string& path, const io::stored_description& what, const any_device& d);

}  // namespace rafter::cli
