// RAFTER_BUDGET: a verdict as a compile error that shows the numbers.
//
// Template arguments are the only place where GCC, Clang, nvcc and hipcc all print a number, and only whole
// numbers are safe there. So the verdict is packed into one, and a broken one names an undefined type.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/budget.hpp>

namespace rafter {

// These exist only to be read in an error message.
template <class What, class Predicted, class Limit, class Bound>
struct budget_broken;
template <metric>
struct on;
template <resource>
struct wanted_bound;
template <resource>
struct bound_is;

namespace shown {

enum unit { plain, thousandths, millionths, percent, ppm, ps, ns, us, ms, s, bytes, kB, MB, GB, TB };
inline constexpr double size_of_unit[] = {1,    1e-3, 1e-6, 1e-2, 1e-6, 1e-12, 1e-9, 1e-6,
                                          1e-3, 1,    1,    1e3,  1e6,  1e9,   1e12};

template <unit>
struct in;

#define RAFTER_SHOWN_UNIT(name, suffix)             \
  template <int>                                    \
  struct predicted##suffix;                         \
  template <int>                                    \
  struct limit##suffix;                             \
  template <>                                       \
  struct in<name> {                                 \
    template <int Number>                           \
    using predicted_is = predicted##suffix<Number>; \
    template <int Number>                           \
    using limit_is = limit##suffix<Number>;         \
  };

RAFTER_SHOWN_UNIT(plain, _count)
RAFTER_SHOWN_UNIT(thousandths, _thousandths)
RAFTER_SHOWN_UNIT(millionths, _millionths)
RAFTER_SHOWN_UNIT(percent, _percent)
RAFTER_SHOWN_UNIT(ppm, _ppm)
RAFTER_SHOWN_UNIT(ps, _ps)
RAFTER_SHOWN_UNIT(ns, _ns)
RAFTER_SHOWN_UNIT(us, _us)
RAFTER_SHOWN_UNIT(ms, _ms)
RAFTER_SHOWN_UNIT(s, _s)
RAFTER_SHOWN_UNIT(bytes, _bytes)
RAFTER_SHOWN_UNIT(kB, _kB)
RAFTER_SHOWN_UNIT(MB, _MB)
RAFTER_SHOWN_UNIT(GB, _GB)
RAFTER_SHOWN_UNIT(TB, _TB)

#undef RAFTER_SHOWN_UNIT

inline constexpr int number_bits = 22;
inline constexpr double largest_number = (1 << number_bits) - 1;

/// The coarsest unit in which both numbers keep their digits and differ.
constexpr unit unit_for(const verdict& v) {
  const metric m = v.tested.on;
  small_list<unit, 5> ladder;
  const auto offer = [&ladder](auto... units) { (ladder.push_back(units), ...); };
  if (m == metric::time || m == metric::floor) {
    offer(s, ms, us, ns, ps);
  } else if (m == metric::dram_bytes || m == metric::requested_bytes) {
    offer(TB, GB, MB, kB, bytes);
  } else if (is_share(m)) {
    offer(percent, ppm);
  } else {
    offer(plain, thousandths, millionths);
  }
  unit chosen = ladder[0];
  for (const unit u : ladder) {
    const double a = v.predicted / size_of_unit[u];
    const double b = v.tested.value / size_of_unit[u];
    if (math::max(a, b) > largest_number) break;
    chosen = u;
    const auto legible = [u](double x) {
      return x >= 10 || u == percent || (u == plain && math::abs(x - math::round(x)) < 1e-6) || x == 0;
    };
    if (legible(a) && legible(b) && math::round(a) != math::round(b)) break;
  }
  return chosen;
}

inline constexpr std::size_t first_wanted = 128;  ///< subjects below it are metrics, the others wanted bounds

/// 0 if it holds. Else, from the low bits: 1, subject (8), unit (4), bound (6), two numbers.
constexpr std::uint64_t pack(const verdict& v) {
  if (v.holds) return 0;
  const unit u = unit_for(v);
  const auto whole = [u](double x) {
    return static_cast<std::uint64_t>(math::min(largest_number, math::round(x / size_of_unit[u])));
  };
  const std::size_t subject =
      v.tested.on == metric::bound ? first_wanted + index_of(v.tested.wanted) : index_of(v.tested.on);
  return 1 | subject << 1 | index_of(u) << 9 | index_of(v.bound) << 13 | whole(v.predicted) << 19 |
         whole(v.tested.value) << (19 + number_bits);
}
static_assert(count_of<metric> <= first_wanted && count_of<resource> <= 64, "pack has no more bits");

// Not std::conditional_t, which nvcc would print unresolved.
template <std::size_t Subject, bool IsBound = (Subject >= first_wanted)>
struct subject {
  using type = on<static_cast<metric>(Subject)>;
};
template <std::size_t Subject>
struct subject<Subject, true> {
  using type = wanted_bound<static_cast<resource>(Subject - first_wanted)>;
};

template <std::uint64_t Packed>
struct unpack {
  using units = in<static_cast<unit>(Packed >> 9 & 15)>;
  using type = budget_broken<
      typename subject<(Packed >> 1 & 255)>::type,
      typename units::template predicted_is<static_cast<int>(Packed >> 19 & ((1 << number_bits) - 1))>,
      typename units::template limit_is<static_cast<int>(Packed >> (19 + number_bits))>,
      bound_is<static_cast<resource>(Packed >> 13 & 63)>>;
};
template <>
struct unpack<0> {
  using type = char;
};

}  // namespace shown
}  // namespace rafter

/// Fails the build unless the prediction keeps every limit: `RAFTER_BUDGET(p, time_at_most(300_us))`.
/// It stands wherever a static_assert can.
#define RAFTER_BUDGET(...)                                                                                  \
  static_assert(                                                                                            \
      sizeof(typename ::rafter::shown::unpack<::rafter::shown::pack(::rafter::hold(__VA_ARGS__))>::type) == \
      1)
#include <rafter/base/restore_macros.inc>
