// The little of <cmath> and <algorithm> that the models need, usable in constant expressions.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cstdint>
#include <type_traits>

// The builtins spare every file <bit> and <cmath>. Other compilers, and RAFTER_NO_BUILTINS, do without them.
#if defined(__GNUC__) && !defined(RAFTER_NO_BUILTINS)
#define RAFTER_BIT_CAST(type, value) __builtin_bit_cast(type, value)
#define RAFTER_AT_RUN_TIME(function, x) \
  if (!std::is_constant_evaluated()) return __builtin_##function(x)
#else
#include <bit>
#define RAFTER_BIT_CAST(type, value) std::bit_cast<type>(value)
#define RAFTER_AT_RUN_TIME(function, x) static_cast<void>(x)
#endif

namespace rafter::math {

inline constexpr double huge = 1e300;
inline constexpr double ln2 = 0.6931471805599453;

template <class T>
constexpr T min(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

constexpr double clamp(double x, double low, double high) { return x < low ? low : (x > high ? high : x); }
constexpr double abs(double x) { return x < 0 ? -x : x; }

/// False for NaN too.
constexpr bool within(double x, double low, double high) { return x >= low && x <= high; }

constexpr double floor(double x) {
  if (x >= 0x1p52 || x <= -0x1p52) return x;  // already whole
  const auto whole = static_cast<double>(static_cast<std::int64_t>(x));
  return whole > x ? whole - 1 : whole;
}
constexpr double ceil(double x) {
  if (x >= 0x1p52 || x <= -0x1p52) return x;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(x));
  return whole < x ? whole + 1 : whole;
}
constexpr double round(double x) { return floor(x + 0.5); }

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t step) { return ceil_div(a, step) * step; }

constexpr std::int64_t gcd(std::int64_t a, std::int64_t b) {
  while (b != 0) {
    const std::int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

/// The largest power of two that divides `x`; 0 for 0.
constexpr std::int64_t lowest_bit(std::int64_t x) { return x & -x; }

constexpr double sqrt(double x) {
  if (x <= 0) return 0;
  RAFTER_AT_RUN_TIME(sqrt, x);
  // Halving the exponent is right to 6%; each Newton step doubles the digits.
  double root = RAFTER_BIT_CAST(double, (RAFTER_BIT_CAST(std::uint64_t, x) + (1023ULL << 52)) / 2);
  for (int step = 0; step < 4; ++step) root = (root + x / root) / 2;
  return root;
}

constexpr double exp(double x) {
  if (x < -700) return 0;
  if (x > 690) return huge;
  RAFTER_AT_RUN_TIME(exp, x);
  const double twos = round(x / ln2);
  const double rest = x - twos * ln2;
  double series = 1;
  for (int n = 12; n > 0; --n) series = 1 + series * rest / n;
  return series * RAFTER_BIT_CAST(double, static_cast<std::uint64_t>(twos + 1023) << 52);
}

/// For x > 0.
constexpr double log(double x) {
  RAFTER_AT_RUN_TIME(log, x);
  const auto bits = RAFTER_BIT_CAST(std::uint64_t, x);
  const double twos = static_cast<double>(bits >> 52) - 1023;
  const auto mantissa = RAFTER_BIT_CAST(double, (bits & ((1ULL << 52) - 1)) | (1023ULL << 52));
  const double z = (mantissa - 1) / (mantissa + 1);  // log(m) = 2 atanh(z)
  double series = 0;
  for (int n = 29; n > 0; n -= 2) series = 1.0 / n + series * z * z;
  return twos * ln2 + 2 * z * series;
}

constexpr double pow(double base, double exponent) { return base > 0 ? exp(exponent * log(base)) : 0; }

/// A maximum with a rounded corner: max(a, b) at softness 0, a + b at softness 1.
constexpr double knee(double a, double b, double softness) {
  return (a + b + sqrt((a - b) * (a - b) + 4 * softness * a * b)) / 2;
}

}  // namespace rafter::math

#undef RAFTER_BIT_CAST
#undef RAFTER_AT_RUN_TIME
#include <rafter/base/restore_macros.inc>
