// What the commands share: reading their files, and printing. Compiled once, since JSON is slow to compile.
#pragma once

#include <rafter/io/point_json.hpp>
#include <rafter/io/prediction_json.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

/// A kernel or a sequence from a file, with its budget.
struct description {
  std::variant<dynamic_kernel, dynamic_sequence> work;
  std::vector<limit> budget;
};

description load_description(const std::string& path);
dynamic_kernel load_kernel(const std::string& path);
any_device load_device(const std::string& given);

/// Of files, and of the .jsonl files in folders.
std::vector<io::stored_point> load_points(const std::vector<std::string>& paths);

/// The point's own device, else `fallback`.
const any_device& device_for(const io::stored_point& p, const std::optional<any_device>& fallback);

std::optional<any_device> optional_device(const options& o);

explanation explain(const description& what, const any_device& d);

void print(const io::json& j);

/// Shows on standard error how far a stage has come.
void show_progress(std::string_view stage, double done);

}  // namespace rafter::cli
