// Finds the accesses of a kernel that belong together.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/kernel.hpp>

namespace rafter::detail {

/// Most names that differ do so in their length or at their end, which is far cheaper to evaluate than all.
constexpr bool same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || a.data()[a.size() - 1] == b.data()[b.size() - 1]) && a == b;
}

constexpr bool same_buffer(const memory_access& a, const memory_access& b) {
  return a.space == b.space && same_name(a.buffer, b.buffer);
}

/// The size that any access states for the buffer of `a`, or 0.
constexpr data_size stated_footprint(const kernel_view& k, const memory_access& a) {
  data_size stated = a.footprint;
  for (const memory_access& other : k.accesses) {
    if (other.footprint.value == 0 || !same_buffer(other, a)) continue;
    if (stated.value > 0 && stated.value != other.footprint.value) {
      refuse(a.buffer, ": a buffer has one footprint, not both ", stated.value, " and ",
             other.footprint.value);
    }
    stated = other.footprint;
  }
  return stated;
}

/// The access whose result access `index` needs: the nearest earlier one of that label, else the first later.
constexpr std::size_t predecessor(const kernel_view& k, std::size_t index) {
  const memory_access* const all = k.accesses.data();
  for (std::size_t tried = 1; tried < k.accesses.size(); ++tried) {
    const std::size_t other = tried <= index ? index - tried : tried;
    if (same_name(all[other].row(), all[index].after)) return other;
  }
  refuse(all[index].buffer, ": after must be the label of another access, or its buffer; none is '",
         all[index].after, "'");
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
