// GPU architectures by the names that compilers give them.
#pragma once

#include <rafter/device/architectures.hpp>
#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io {

/// Null if the catalogue lacks it. `sm_90a` and `gfx90a:xnack-` name the same hardware as the plain forms.
inline const gpu_architecture* known_architecture(std::string_view name) {
  name = name.substr(0, name.find(':'));
  if (name.starts_with("sm_") && !is_digit(name.back())) name.remove_suffix(1);
  for (const gpu_architecture* arch : architectures::all) {
    if (arch->name == name) return arch;
  }
  return nullptr;
}

inline gpu_architecture find_architecture(std::string_view name) {
  if (const gpu_architecture* arch = known_architecture(name)) return *arch;
  std::vector<std::string_view> known;
  for (const gpu_architecture* arch : architectures::all) known.push_back(arch->name);
  refuse_unknown("architecture", name, known);
}

}  // namespace rafter::io
