// Bytes, seconds and cycles as types, so that they cannot be mixed up.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <compare>

namespace rafter {

/// A number of bytes^Bytes * seconds^Seconds * cycles^Cycles. Divide by a unit to read it: `time / 1_us`.
template <int Bytes, int Seconds, int Cycles>
struct quantity {
  double value = 0;

  constexpr quantity() = default;
  constexpr explicit quantity(double in_base_units) : value(in_base_units) {}

  friend constexpr bool operator==(quantity a, quantity b) { return a.value == b.value; }
  friend constexpr bool operator<(quantity a, quantity b) { return a.value < b.value; }
  friend constexpr bool operator>(quantity a, quantity b) { return a.value > b.value; }
  friend constexpr bool operator<=(quantity a, quantity b) { return a.value <= b.value; }
  friend constexpr bool operator>=(quantity a, quantity b) { return a.value >= b.value; }
  friend constexpr quantity operator+(quantity a, quantity b) { return quantity(a.value + b.value); }
  friend constexpr quantity operator-(quantity a, quantity b) { return quantity(a.value - b.value); }
  friend constexpr quantity operator-(quantity a) { return quantity(-a.value); }
  friend constexpr quantity operator*(quantity a, double factor) { return quantity(a.value * factor); }
  friend constexpr quantity operator*(double factor, quantity a) { return quantity(a.value * factor); }
  friend constexpr quantity operator/(quantity a, double divisor) { return quantity(a.value / divisor); }
  constexpr quantity& operator+=(quantity other) {
    value += other.value;
    return *this;
  }
};

using data_size = quantity<1, 0, 0>;
using time_span = quantity<0, 1, 0>;
using cycle_count = quantity<0, 0, 1>;
using frequency = quantity<0, -1, 1>;
using bandwidth = quantity<1, -1, 0>;
using event_rate = quantity<0, -1, 0>;  ///< operations, items or blocks a second

namespace detail {
template <int Bytes, int Seconds, int Cycles>
constexpr auto with_dimension(double value) {
  if constexpr (Bytes == 0 && Seconds == 0 && Cycles == 0) {
    return value;
  } else {
    return quantity<Bytes, Seconds, Cycles>(value);
  }
}
}  // namespace detail

template <int B1, int S1, int C1, int B2, int S2, int C2>
constexpr auto operator*(quantity<B1, S1, C1> a, quantity<B2, S2, C2> b) {
  return detail::with_dimension<B1 + B2, S1 + S2, C1 + C2>(a.value * b.value);
}

template <int B1, int S1, int C1, int B2, int S2, int C2>
constexpr auto operator/(quantity<B1, S1, C1> a, quantity<B2, S2, C2> b) {
  return detail::with_dimension<B1 - B2, S1 - S2, C1 - C2>(a.value / b.value);
}

template <int B, int S, int C>
constexpr quantity<-B, -S, -C> operator/(double count, quantity<B, S, C> q) {
  return quantity<-B, -S, -C>(count / q.value);
}

/// The size of `count` objects of type T: `size_of<float>(32 * 33)`.
template <class T, class Count = int>
requires requires(Count count) { static_cast<double>(count); }
constexpr data_size size_of(Count count = 1) {
  return data_size(static_cast<double>(sizeof(T)) * static_cast<double>(count));
}

namespace literals {

// The language wants one operator for whole numbers and one for fractions.
#define RAFTER_LITERAL(suffix, type, scale)                                                                  \
  constexpr type operator""##suffix(unsigned long long n) { return type(static_cast<double>(n) * (scale)); } \
  constexpr type operator""##suffix(long double n) { return type(static_cast<double>(n) * (scale)); }

RAFTER_LITERAL(_B, data_size, 1)
RAFTER_LITERAL(_KB, data_size, 1e3)
RAFTER_LITERAL(_MB, data_size, 1e6)
RAFTER_LITERAL(_GB, data_size, 1e9)
RAFTER_LITERAL(_KiB, data_size, 0x1p10)
RAFTER_LITERAL(_MiB, data_size, 0x1p20)
RAFTER_LITERAL(_GiB, data_size, 0x1p30)
RAFTER_LITERAL(_ns, time_span, 1e-9)
RAFTER_LITERAL(_us, time_span, 1e-6)
RAFTER_LITERAL(_ms, time_span, 1e-3)
RAFTER_LITERAL(_s, time_span, 1)
RAFTER_LITERAL(_cycles, cycle_count, 1)
RAFTER_LITERAL(_MHz, frequency, 1e6)
RAFTER_LITERAL(_GHz, frequency, 1e9)
RAFTER_LITERAL(_GBps, bandwidth, 1e9)
RAFTER_LITERAL(_per_ns, event_rate, 1e9)
RAFTER_LITERAL(_TFLOPS, event_rate, 1e12)

#undef RAFTER_LITERAL

}  // namespace literals

namespace detail {
using namespace literals;  // for the library's own use, without forcing them on `using namespace rafter`
}  // namespace detail

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
