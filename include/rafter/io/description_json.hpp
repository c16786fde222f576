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

inline stored_description read_description(const std::string& path) {
  for (const char* code : {".ptx", ".cubin", ".cu", ".hip", ".c", ".cc", ".cpp", ".hpp", ".o"}) {
    if (path.ends_with(code))
      refuse(path, ": this takes a kernel's description in JSON, or CPU assembly with --function, not code");
  }
  return within(path, [&] {
    const json j = read_json(path);
    stored_description d;
    if (is_sequence(j)) {
      d.work = sequence_from_json(j, &d.budget);
    } else {
      d.work = kernel_from_json(j, &d.budget);
    }
    return d;
  });
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
