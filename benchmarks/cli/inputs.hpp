// The devices and kernels that flags name.
#pragma once

#include <rafter/io/description_json.hpp>
#include <rafter/io/device_json.hpp>
#include <rafter/io/recording_json.hpp>

#include "cli/commands.hpp"
#include "cli/compiled.hpp"
#include "cli/explaining.hpp"

namespace rafter::cli {

any_device load_device(const std::string& given);

/// The id of the device that a recording was made for; empty for any other file.
std::string recorded_device(const std::string& path);

/// Nothing where none is given.
std::optional<any_device> optional_device(const std::string& given);
std::optional<extents> optional_block(const std::string& given);

struct loaded_description : io::stored_description {
  std::vector<explanation> compiled{};  ///< of its compiled kernels, in order
  io::detail::recording_notes notes{};
};

/// Whether `path` is GPU code, to be launched as the flags say.
bool is_gpu_code(const std::string& path, const launch_flags& flags, const any_device& d);

/// GPU code with a launch in flags, as a file would have it.
io::json launch_in(const std::string& path, const launch_flags& flags);

/// A kernel or a sequence in JSON, or GPU code with a launch in flags.
loaded_description load_description(const std::string& path, const any_device& d,
                                    const launch_flags& flags = {});

/// Refuses a sequence.
const dynamic_kernel& kernel_in(const std::string& path, const loaded_description& what);

/// With the file's name in any error.
explanation explain_file(const std::string& path, const loaded_description& what, const any_device& d);

/// The same without a sequence's summary, whose savings each take scheduling it again.
explanation explain_work(const std::string& path, const loaded_description& what, const any_device& d);

}  // namespace rafter::cli
