// The launches of a recording that a check guards.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/program_reader.hpp>
#include <rafter/io/cpp_text.hpp>
#include <rafter/text/kernel_names.hpp>

namespace rafter::io::detail {

inline json without_buffer_names(json j) {
  if (j.is_object()) j.erase("buffer");
  if (!j.is_structured()) return j;
  for (json& inner : j) inner = without_buffer_names(inner);
  return j;
}

/// As a file of launches lists them, named `kernel`, `kernel #2` and so on. Those that were read as one count
/// once, and so do those that differ only in which buffers they are given.
inline json guarded_launches(const std::vector<program_reader::read_step>& steps) {
  json list = json::array();
  std::set<const launch_reading*> readings;
  std::set<std::string> shapes;
  std::set<std::string> identifiers;  // which a header would give them
  for (const auto& [launch, reading] : steps) {
    if (!launch.contains("entry") || !readings.insert(reading).second ||
        !shapes.insert(dump(without_buffer_names(launch))).second)
      continue;
    const std::string kernel = excerpt(without_signature(stored_name(as_text(launch["entry"]))), 200);
    std::string name = kernel;
    for (int number = 2; !identifiers.insert(cpp_identifier(name, "launch")).second; ++number)
      name = fmt::format("{} #{}", kernel, number);
    list.emplace_back(launch)["name"] = name;
  }
  return list;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
