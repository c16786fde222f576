// A file that holds either a kernel or a sequence.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <variant>

#include <rafter/io/kernel_json.hpp>

namespace rafter::io {

struct stored_description {
  std::variant<dynamic_kernel, dynamic_sequence> work;
  std::vector<limit> budget{};
};

namespace detail {

/// The JSON of one kernel or one sequence.
inline json description_in(const std::string& path) {
  for (const char* code : {".ptx", ".cubin", ".cu", ".hip", ".c", ".cc", ".cpp", ".hpp", ".o"}) {
    if (path.ends_with(code))
      refuse(
          "this takes a kernel's description in JSON, GPU code with a launch and a GPU, or CPU assembly "
          "with --function");
  }
  json j = read_json(path);
  if (!j.is_array() || j.empty() || !is_compiled(j[0])) return j;
  // As `rafter kernels --template` prints them.
  if (j.size() > 1) refuse("lists ", j.size(), R"( launches: keep one, or write {"sequence": [...]})");
  return j[0];
}

inline stored_description description_from_json(const json& j, const compiled_kernel_reader& read_compiled) {
  stored_description d;
  if (is_sequence(j)) {
    d.work = sequence_from_json(j, &d.budget, read_compiled);
  } else {
    d.work = kernel_from_json(j, &d.budget, read_compiled);
  }
  return d;
}

}  // namespace detail

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
