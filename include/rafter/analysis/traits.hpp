// What a compiled kernel is like whatever its launch. None is a fault by itself, but a change in one may be.
#pragma once

#include <rafter/base/enums.hpp>

namespace rafter {
namespace detail {

enum class trait {
  wide_loads,
  wide_stores,
  async_copies,
  matrix_units,
  doubles,
  local_memory,
  many_atomics,
  crowded_atomics
};

/// It is worse to gain one of these, and worse to lose any other.
inline constexpr auto costly_traits =
    set_of<trait::doubles, trait::local_memory, trait::many_atomics, trait::crowded_atomics>;

}  // namespace detail

template <>
struct names<detail::trait> {
  static constexpr const char* values[] = {"16-byte loads",
                                           "16-byte stores",
                                           "asynchronous copies",
                                           "matrix instructions",
                                           "double precision",
                                           "local memory",
                                           "global atomics in most lanes",
                                           "atomics of many lanes on one address"};
};

}  // namespace rafter
