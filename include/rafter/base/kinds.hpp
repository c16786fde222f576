// The vocabulary: operations, element types and resources, with the names that files and reports use.
#pragma once

#include <rafter/base/enums.hpp>

namespace rafter {

enum class op {
  add,     ///< also subtract, compare, min and max
  minmax,  ///< those last three, where it matters that a CPU runs them apart from floating-point adds
  mul,
  fma,
  div,
  sqrt,
  special,  ///< one instruction of a GPU's special function unit: exp2, log2, sin, rcp, rsqrt
  logic,
  shift,
  popcount,
  shuffle,  ///< within 128 bits; on a GPU, across the wave
  permute,
  convert,  ///< typed by its wider side
  gather,   ///< its loads from L1 included
  matrix,   ///< counted in multiply-adds
  branch,
  other,  ///< takes a dispatch slot only
};
template <>
struct names<op> {
  static constexpr const char* values[] = {"add",     "minmax", "mul",    "fma",      "div",     "sqrt",
                                           "special", "logic",  "shift",  "popcount", "shuffle", "permute",
                                           "convert", "gather", "matrix", "branch",   "other"};
};

enum class element { f64, f32, tf32, f16, bf16, f8, i64, i32, i16, i8 };
template <>
struct names<element> {
  static constexpr const char* values[] = {"f64", "f32", "tf32", "f16", "bf16",
                                           "f8",  "i64", "i32",  "i16", "i8"};
};

namespace detail {
inline constexpr auto floating_elements =
    set_of<element::f64, element::f32, element::tf32, element::f16, element::bf16, element::f8>;
/// One floating-point operation for each element, or two for a multiply-add.
inline constexpr auto arithmetic_ops =
    set_of<op::add, op::minmax, op::mul, op::fma, op::div, op::sqrt, op::special>;
}  // namespace detail

constexpr bool is_floating(element e) { return detail::floating_elements.has(e); }

constexpr int bytes_in(element e) {
  switch (e) {
    case element::f64:
    case element::i64: return 8;
    case element::f16:
    case element::bf16:
    case element::i16: return 2;
    case element::f8:
    case element::i8: return 1;
    default: return 4;
  }
}

/// Stand-ins for the element types that C++20 lacks: `ops<op::matrix, types::bf16>(n)`.
namespace types {
template <element E>
struct stand_in {
  static constexpr element kind = E;
  char storage[bytes_in(E)];
};
using tf32 = stand_in<element::tf32>;
using f16 = stand_in<element::f16>;
using bf16 = stand_in<element::bf16>;
using f8 = stand_in<element::f8>;
}  // namespace types

template <class T>
concept element_type = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || requires {
  static_cast<element>(T::kind);
};

template <element_type T>
inline constexpr element element_of = [] {
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 8 ? element::f64 : element::f32;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr element by_half_size[] = {element::i8, element::i16, element::i32, element::i32, element::i64};
    return by_half_size[sizeof(T) / 2];
  } else {
    return T::kind;
  }
}();

/// What a kernel can wait for.
enum class resource {
  dram,
  l3,
  l2,
  l1,
  shared,
  atomics,
  latency,   ///< waiting for memory with too few requests in flight
  chain,     ///< waiting for dependent arithmetic
  dispatch,  ///< uops or instructions a cycle
  mispredict,
  launch,  ///< the host, or starting blocks
  fp64,
  fp32,
  fp16,
  integer,
  special,
  matrix,
  shuffle,
  vector,  ///< a CPU's vector integer pipes
  popcount,
  divide,
  load,
  store,
  gather,
  branch,
};
template <>
struct names<resource> {
  static constexpr const char* values[] = {
      "dram",       "l3",       "l2",     "l1",   "shared", "atomics", "latency", "chain",  "dispatch",
      "mispredict", "launch",   "fp64",   "fp32", "fp16",   "integer", "special", "matrix", "shuffle",
      "vector",     "popcount", "divide", "load", "store",  "gather",  "branch"};
};

namespace detail {
inline constexpr auto execution_pipes =
    set_of<resource::fp64, resource::fp32, resource::fp16, resource::integer, resource::special,
           resource::matrix, resource::shuffle, resource::vector, resource::popcount, resource::divide,
           resource::load, resource::store, resource::gather, resource::branch>;
}  // namespace detail

constexpr bool is_pipe(resource r) { return detail::execution_pipes.has(r); }

}  // namespace rafter
