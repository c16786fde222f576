#include "cli/inputs.hpp"

namespace rafter::cli {

any_device load_device(const std::string& given) {
  if (given.empty())
    refuse("--device is required: an id from `rafter devices`, or a file that `rafter calibrate` wrote");
  return io::load_device(given);
}

std::optional<any_device> optional_device(const std::string& given) {
  if (given.empty()) return std::nullopt;
  return load_device(given);
}

dynamic_kernel load_kernel(const std::string& path) {
  const io::stored_description d = io::read_description(path);
  if (!std::holds_alternative<dynamic_kernel>(d.work))
    refuse(path, ": this command takes one kernel, not a sequence");
  return std::get<dynamic_kernel>(d.work);
}

explanation explain_file(const std::string& path, const io::stored_description& what, const any_device& d) {
  return io::within(path, [&] { return explain(what.work, d); });
}

}  // namespace rafter::cli
