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

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
