// The devices and kernels that flags name.
#pragma once

#include <rafter/io/assembly/described.hpp>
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

/// `given`, or else the one that the recording at `path` was made for.
any_device device_for(const std::string& given, const std::string& path);

/// Refuses a CPU.
const gpu& as_card(const any_device& d);

/// Nothing where none is given.
std::optional<any_device> optional_device(const std::string& given);
std::optional<extents> optional_block(const std::string& given);

struct loaded_description : io::stored_description {
  std::vector<explanation> compiled{};  ///< of its compiled kernels, in order
  io::detail::recording_notes notes{};
  std::optional<io::assembly::described_loop> loop{};  ///< whose kernel the work is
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

/// Adds a sequence's summary, whose savings each take scheduling it again.
explanation with_savings(explanation e, const loaded_description& what, const any_device& d);

}  // namespace rafter::cli
