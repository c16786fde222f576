// Which variables the addresses in a kernel's code stand for.
//
// A compiler folds offsets into an address, so `table[n - 1]` or an array's end seems to name a neighbour.
// Variables that might be confused so become one buffer, in which they lie as they do in the code object.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/ranges.h>

#include <rafter/isa/amdgpu/listing.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::model::following::amdgpu {

inline constexpr word folded_reach = 1024;  ///< bytes

/// Those that hold one of the addresses, or that follow closely on one which starts no variable.
inline std::vector<const named_range*> variables_near(const code_object& object,
                                                      const std::set<word>& addresses) {
  std::set<word> inner = addresses;
  for (const named_range& v : object.variables) {
    if (!v.is_section) inner.erase(v.address);
  }
  std::vector<const named_range*> near;
  for (const named_range& v : object.variables) {
    const auto first = inner.lower_bound(v.address - std::min(v.address, folded_reach));
    if (!v.is_section &&
        (addresses.contains(v.address) || (first != inner.end() && *first < v.address + v.size)))
      near.push_back(&v);
  }
  std::ranges::sort(near, {}, &named_range::address);
  return near;
}

/// The ranges that must each be one buffer. They are named after the variables whose starts the code names,
/// if any.
inline std::vector<named_range> joined_variables(const code_object& object, const std::set<word>& addresses) {
  const std::vector<const named_range*> near = variables_near(object, addresses);
  std::vector<named_range> joined;
  for (const named_range& section : object.variables) {
    for (std::size_t i = 0; section.is_section && i < near.size();) {
      const named_range& first = *near[i++];
      if (!section.holds(first.address)) continue;
      std::vector<const named_range*> run{&first};
      word end = first.address + first.size;
      for (; i < near.size() && section.holds(near[i]->address) && near[i]->address < end + folded_reach; ++i)
        end = std::max(end, run.emplace_back(near[i])->address + near[i]->size);
      if (run.size() == 1) continue;
      const auto is_named = [&](const named_range* v) { return addresses.contains(v->address); };
      if (std::ranges::any_of(run, is_named)) std::erase_if(run, std::not_fn(is_named));
      constexpr std::size_t most_names = 3;
      std::vector<std::string> names;
      for (std::size_t n = 0; n < std::min(run.size(), most_names); ++n)
        names.push_back(io::demangle(run[n]->name));
      const word offset = std::min<word>(first.address - section.address, section.contents.size());
      joined.push_back({fmt::to_string(fmt::join(names, "+")), first.address, end - first.address,
                        section.contents.substr(offset, end - first.address)});
    }
  }
  return joined;
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
