// Enumerations with names, and maps and sets of them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace rafter {

/// Specialised with `values`, the spelling of each enumerator in order.
template <class Enum>
struct names;

template <class Enum>
concept named_enum = requires {
  names<Enum>::values;
};

template <named_enum Enum>
inline constexpr std::size_t count_of = std::extent_v<decltype(names<Enum>::values)>;

template <class Enum>
requires std::is_enum_v<Enum>
constexpr std::size_t index_of(Enum e) { return static_cast<std::size_t>(e); }

template <named_enum Enum>
constexpr std::string_view name_of(Enum e) {
  return names<Enum>::values[index_of(e)];
}

/// An array with one T for each enumerator.
template <named_enum Enum, class T>
struct enum_map {
  T values[count_of<Enum>]{};

  constexpr T& operator[](Enum e) { return values[static_cast<std::size_t>(e)]; }
  constexpr const T& operator[](Enum e) const { return values[static_cast<std::size_t>(e)]; }
};

/// For a T with a constructor: GCC 12 cannot read the entries that `{}` leaves unwritten in a constant.
template <named_enum Enum, class T>
constexpr enum_map<Enum, T> filled(T value) {
  enum_map<Enum, T> map;
  for (T& entry : map.values) entry = value;
  return map;
}

namespace detail {
template <named_enum Enum>
struct enumerators {
  Enum values[count_of<Enum>]{};

  constexpr enumerators() {
    for (std::size_t i = 0; i < count_of<Enum>; ++i) values[i] = static_cast<Enum>(i);
  }
};
template <named_enum Enum>
inline constexpr enumerators<Enum> all_enumerators{};

/// Some of an enumeration's values, a bit each. A trait is such a set, so nothing depends on their order.
template <class Enum>
struct enum_set {
  unsigned long long bits = 0;

  [[nodiscard]] constexpr bool has(Enum e) const { return (bits >> static_cast<unsigned>(e) & 1U) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits == 0; }
  constexpr void add(Enum e) { bits |= 1ULL << static_cast<unsigned>(e); }
  constexpr void add(enum_set others) { bits |= others.bits; }
  friend constexpr bool operator==(enum_set a, enum_set b) { return a.bits == b.bits; }
};

template <auto First, decltype(First)... More>
inline constexpr enum_set<decltype(First)> set_of{
    ((1ULL << static_cast<unsigned>(First)) | ... | (1ULL << static_cast<unsigned>(More)))};
}  // namespace detail

/// Every enumerator, for a range-based loop: `for (auto r : every<resource>())`.
template <named_enum Enum>
constexpr const auto& every() {
  return detail::all_enumerators<Enum>.values;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
