// Element types, and the C++ types that name them, CUDA's and HIP's own among them.
#pragma once

#include <rafter/base/enums.hpp>

// Declared here so that rafter needs neither vendor's headers.
// NOLINTBEGIN(readability-identifier-naming)
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __hip_bfloat16;
struct __hip_bfloat162;
struct hip_bfloat16;
// NOLINTEND(readability-identifier-naming)

namespace rafter {

enum class element { f64, f32, tf32, f16, bf16, f8, i64, i32, i16, i8 };
template <>
struct names<element> {
  static constexpr const char* values[] = {"f64", "f32", "tf32", "f16", "bf16",
                                           "f8",  "i64", "i32",  "i16", "i8"};
};

namespace detail {
inline constexpr auto floating_elements =
    set_of<element::f64, element::f32, element::tf32, element::f16, element::bf16, element::f8>;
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

namespace detail {

template <class T, class... Others>
concept one_of = (std::is_same_v<std::remove_cv_t<T>, Others> || ...);

template <class T>
concept vendor_f16 = one_of<T, ::__half, ::__half2>;
template <class T>
concept vendor_bf16 =
    one_of<T, ::__nv_bfloat16, ::__nv_bfloat162, ::__hip_bfloat16, ::__hip_bfloat162, ::hip_bfloat16>;
template <class T>
concept vendor_f8 = one_of<T, ::__nv_fp8_e4m3, ::__nv_fp8_e5m2>;
template <class T>
concept vendor_float = vendor_f16<T> || vendor_bf16<T> || vendor_f8<T>;

/// float2 to float4, and the same of other numbers.
template <class T>
concept short_vector = std::is_class_v<T> && !vendor_float<T> && requires(T v) {
  requires std::is_arithmetic_v<decltype(+v.x)>;
  v.y;
};

template <short_vector T>
struct component {
  using type = decltype(T::x);
};
template <short_vector T>
requires requires { typename T::value_type; }  // HIP's members may be proxies
struct component<T> {
  using type = typename T::value_type;
};

}  // namespace detail

template <class T>
concept element_type = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || detail::vendor_float<T> ||
                       detail::short_vector<T> || requires {
  static_cast<element>(T::kind);
};

namespace detail {
template <class T>
constexpr element element_in() {
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) >= 8 ? element::f64 : element::f32;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr element by_half_size[] = {element::i8, element::i16, element::i32, element::i32, element::i64};
    return by_half_size[sizeof(T) / 2];
  } else if constexpr (vendor_float<T>) {
    return vendor_f16<T> ? element::f16 : (vendor_bf16<T> ? element::bf16 : element::f8);
  } else if constexpr (short_vector<T>) {
    return element_in<typename component<T>::type>();
  } else {
    return T::kind;
  }
}
}  // namespace detail

/// Of a vector type, that of its components.
template <element_type T>
inline constexpr element element_of = detail::element_in<T>();

namespace detail {
/// 2 for half2, 4 for float4.
template <element_type T>
inline constexpr int lanes_of = vendor_float<T> || short_vector<T>
                                    ? static_cast<int>(sizeof(T)) / bytes_in(element_of<T>)
                                    : 1;
}  // namespace detail

}  // namespace rafter
