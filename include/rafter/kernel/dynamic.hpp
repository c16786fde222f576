// Kernels made at run time. Not part of the light core.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <rafter/kernel/sequence.hpp>

namespace rafter {

using dynamic_kernel = basic_kernel<std::vector<memory_access>, std::vector<operation>>;

using dynamic_sequence = basic_sequence<std::vector<sequence_step<dynamic_kernel>>>;

template <kernel_description Kernel>
dynamic_kernel to_dynamic(const Kernel& k) {
  return copy_as<dynamic_kernel>(k);
}

/// A copy of `text` that lasts as long as the program, as a literal does. Descriptions only view their names.
inline std::string_view intern(std::string_view text) {
  static std::mutex guard;
  static std::set<std::string, std::less<>> pool;
  const std::scoped_lock lock(guard);
  const auto found = pool.find(text);
  return found != pool.end() ? *found : *pool.emplace(text).first;
}

namespace detail {

/// The path may be from another system, so either slash ends a folder.
constexpr std::string_view without_folders(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

inline std::string file_and_line(const source_line& where) {
  return std::string(without_folders(where.file)) + ':' + std::to_string(where.line);
}

}  // namespace detail
}  // namespace rafter
#include <rafter/base/restore_macros.inc>
