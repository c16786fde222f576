// Floats and doubles as the bits that a GPU's registers hold, with their signs and their rounding.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>
#include <concepts>
#include <limits>

#include <rafter/isa/steps.hpp>

namespace rafter::model::following {

inline constexpr double turn = 6.283185307179586;  ///< in radians

/// The bits of a step's `k`. Each operand has two for its signs, from bit 0 on.
enum real_flag : word {
  saturates = 1 << 6,
  is_double = 1 << 7,
  first_rounding_bit = 8,
  first_spare_bit = 10
};
enum rounding : word { to_nearest, downwards, upwards, to_zero };

/// A stand-in is a small whole number. As a float it counts as a fraction, so that it takes the usual paths.
inline double as_real(word bits, word k, int operand = 0) {
  double x = (k & is_double) != 0 ? std::bit_cast<double>(bits)
                                  : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (bits < stand_in_limit) x = static_cast<double>(bits) / stand_in_limit;
  if ((k >> 2 * operand & 2) != 0) x = std::abs(x);
  return (k >> 2 * operand & 1) != 0 ? -x : x;
}

template <class Real, class Exact>
Real rounded(Exact exact, word k) {
  const word how = k >> first_rounding_bit & 3;
  const Real infinity = std::numeric_limits<Real>::infinity();
  const bool overflows = std::abs(exact) > std::numeric_limits<Real>::max();
  const Real nearest = overflows ? (exact < 0 ? -infinity : infinity) : static_cast<Real>(exact);
  if (how == to_nearest) return nearest;
  if (nearest > exact && (how == downwards || (how == to_zero && exact > 0)))
    return std::nextafter(nearest, -infinity);
  if (nearest < exact && (how == upwards || (how == to_zero && exact < 0)))
    return std::nextafter(nearest, infinity);
  return nearest;
}

template <std::floating_point Exact>
word as_any_bits(Exact exact, word k) {
  if ((k & saturates) != 0) exact = exact > 0 ? std::min<Exact>(exact, 1) : 0;
  return (k & is_double) != 0 ? std::bit_cast<word>(rounded<double>(exact, k))
                              : std::bit_cast<std::uint32_t>(rounded<float>(exact, k));
}

/// Nearly every result is a float that is rounded to the nearest.
template <std::floating_point Exact>
inline word as_bits(Exact exact, word k) {
  const bool plain = (k & (saturates | is_double | 3 << first_rounding_bit)) == 0 &&
                     std::abs(exact) <= std::numeric_limits<float>::max();
  return plain ? std::bit_cast<std::uint32_t>(static_cast<float>(exact)) : as_any_bits(exact, k);
}

inline double whole_part(double x, word k) {
  const word how = k >> first_rounding_bit & 3;
  return how == to_nearest
             ? std::nearbyint(x)
             : (how == downwards ? std::floor(x) : (how == upwards ? std::ceil(x) : std::trunc(x)));
}

/// `outcomes` are those that make it true, a bit each: less, equal, greater, unordered.
inline slot compare_reals(step_builder& b, slot first, slot second, word flags, word outcomes,
                          step_kind kind) {
  const auto test = [](word p, word q, word, word k) {
    const double x = as_real(p, k);
    const double y = as_real(q, k, 1);
    return k >> first_spare_bit >> (x < y ? 0 : (x == y ? 1 : (x > y ? 2 : 3))) & 1;
  };
  return b.compute(test, first, second, zero, flags | outcomes << first_spare_bit, kind);
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
