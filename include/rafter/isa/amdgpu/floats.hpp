// What the floating-point instructions compute, and the comparisons. Integer division goes through floats.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/integers.hpp>
#include <rafter/isa/reals.hpp>

namespace rafter::model::following::amdgpu::meaning {

using real_function = double (*)(double x, double y, double z);

// clang-format off
inline double real_same(double x, double, double) { return x; }
inline double real_plus(double x, double y, double) { return x + y; }
inline double real_minus(double x, double y, double) { return x - y; }
inline double real_minus_reversed(double x, double y, double) { return y - x; }
inline double real_times(double x, double y, double) { return x * y; }
inline double real_times_plus(double x, double y, double z) { return std::fma(x, y, z); }
inline double real_least(double x, double y, double) { return std::fmin(x, y); }
inline double real_most(double x, double y, double) { return std::fmax(x, y); }
template <real_function F, real_function G>
double real_then(double x, double y, double z) { return G(F(x, y, 0), z, 0); }
inline double real_middle(double x, double y, double z) { return std::fmax(std::fmin(x, y), std::fmin(std::fmax(x, y), z)); }
inline double quotient(double, double divisor, double dividend) { return dividend / divisor; }
inline double reciprocal(double x, double, double) { return 1 / x; }
inline double reciprocal_root(double x, double, double) { return 1 / std::sqrt(x); }
inline double root(double x, double, double) { return std::sqrt(x); }
inline double power_of_two(double x, double, double) { return std::exp2(x); }
inline double logarithm(double x, double, double) { return std::log2(x); }
inline double sine(double turns, double, double) { return std::sin(turn * turns); }
inline double cosine(double turns, double, double) { return std::cos(turn * turns); }
inline double truncated(double x, double, double) { return std::trunc(x); }
inline double rounded_down(double x, double, double) { return std::floor(x); }
inline double rounded_up(double x, double, double) { return std::ceil(x); }
inline double nearest(double x, double, double) { return std::nearbyint(x); }
inline double fraction(double x, double, double) { return x - std::floor(x); }
// clang-format on

inline double mantissa(double x, double /*y*/, double /*z*/) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

inline bool has_meaning(const number_type& t) { return t.kind == 'f' && t.bits >= 32; }

/// The signs of the sources, their width and the clamp, as a step's `k`.
inline word real_flags(const builder& b) {
  word k = (b.source.bits == 64 ? is_double : word{0}) | (b.has("clamp") ? saturates : word{0});
  for (std::size_t n = 0; n < std::min<std::size_t>(b.sources(), 3); ++n) {
    const operand& o = b.source_operand(n);
    const bool negated = o.negated || (b.packed && b.number_of(b.part == 0 ? "neg_lo" : "neg_hi", n) != 0);
    k |= (word{negated} | word{o.absolute} << 1) << 2 * n;
  }
  return k;
}

inline slot real_value(builder& b, std::size_t n) {
  return b.source.bits == 64 ? b.wide_value(n) : b.value(n);
}
inline void set_real(builder& b, slot x) { b.result.bits == 64 ? b.set_wide_result(x) : b.set_result(x); }

/// The result may also be scaled by 2 or 4, or halved.
template <real_function F>
void real(builder& b) {
  if (!has_meaning(b.source)) return opaque(b);
  const auto of_lane = [](word p, word q, word r, word k) {
    constexpr double scales[] = {1, 2, 4, 0.5};
    return as_bits(scales[k >> first_spare_bit] * F(as_real(p, k), as_real(q, k, 1), as_real(r, k, 2)), k);
  };
  const word scale = b.has("div:2") ? 3 : b.number_of("mul") / 2 % 3;
  set_real(b, b.compute(of_lane, real_value(b, 0), real_value(b, 1), real_value(b, 2),
                        real_flags(b) | scale << first_spare_bit));
}

/// Most mnemonics serve both kinds of number.
template <void (*Integer)(builder&), real_function Real>
void either(builder& b) {
  b.source.is_real() ? real<Real>(b) : Integer(b);
}

/// `v_fmac` adds to its result.
inline void accumulate(builder& b) {
  if (b.sources() < 3) b.operands.push_back(b.at(0));
  real<real_times_plus>(b);
}

/// A division's last instruction gets both operands again, and gives the quotient by itself. So the scaling
/// that comes first can be left out.
inline void scale_division(builder& b) {
  b.first_source = 2;
  b.set_mask(b.at(1), zero);
  real<real_same>(b);
}

inline void scale_by_power(builder& b) {
  if (!has_meaning(b.source)) return opaque(b);
  const auto scale = [](word x, word power, word, word k) {
    return as_bits(std::ldexp(as_real(x, k), static_cast<int>(as_signed(power))), k);
  };
  const slot x = real_value(b, 0);
  const word k = real_flags(b);
  b.source = {'i', 32};
  set_real(b, b.compute(scale, x, b.value(1), zero, k));
}

inline void exponent_of(builder& b) {
  if (!has_meaning(b.source)) return opaque(b);
  const auto find = [](word x, word, word, word k) {
    int exponent = 0;
    std::frexp(as_real(x, k), &exponent);
    return static_cast<word>(exponent) & low_word;
  };
  b.set_result(b.compute(find, real_value(b, 0), zero, zero, real_flags(b)));
}

inline void integer_to_real(builder& b) {
  const auto convert = [](word a, word signs, word, word k) {
    return as_bits(signs != 0 ? static_cast<double>(as_signed(a)) : static_cast<double>(a), k);
  };
  const std::string_view byte = io::between(b.mnemonic, "ubyte", "_");
  const slot x =
      byte.empty() ? b.value(0) : b.field(b.value(0), 8 * io::parse<word>(byte).value_or(0) % 32, 8);
  set_real(b, b.compute(convert, x, b.source.kind == 'i' ? one : zero, zero,
                        b.result.bits == 64 ? is_double : word{0}));
}

inline void real_to_integer(builder& b) {
  const auto convert = [](word a, word signs, word, word k) {
    const double x = (k >> first_rounding_bit & 3) == to_zero ? as_real(a, k) : std::floor(as_real(a, k));
    const double held =
        signs != 0 ? std::clamp<double>(x, INT32_MIN, INT32_MAX) : std::clamp<double>(x, 0, UINT32_MAX);
    return std::isnan(x) ? 0 : static_cast<word>(static_cast<std::int64_t>(held)) & low_word;
  };
  const word how = b.stem == "v_cvt" || b.is_scalar() ? to_zero : downwards;
  b.set_result(b.compute(convert, real_value(b, 0), b.result.kind == 'i' ? one : zero, zero,
                         real_flags(b) | how << first_rounding_bit));
}

/// Only those of doubles are slower than other instructions.
inline void convert(builder& b) {
  using enum precision_change;
  const bool doubles = b.source.bits == 64 || b.result.bits == 64;
  b.out.type = doubles ? element::f64 : element::f32;
  if (doubles) b.out.kind = op::convert;
  if (doubles)
    b.out.precision =
        b.source.bits == 64 ? from_double : (b.source.is_real() ? float_to_double : integer_to_double);
  if (has_meaning(b.source) && has_meaning(b.result)) {
    const auto change = [](word a, word, word, word k) { return as_bits(as_real(a, k), k ^ is_double); };
    set_real(b, b.compute(change, real_value(b, 0), zero, zero, real_flags(b)));
  } else if (has_meaning(b.result) && !b.source.is_real()) {
    integer_to_real(b);
  } else if (has_meaning(b.source) && !b.result.is_real()) {
    real_to_integer(b);
  } else {
    b.result.is_real() || b.source.is_real() ? opaque(b) : integer<same>(b);
  }
}

/// The outcomes that make a comparison true, a bit each: less, equal, greater, unordered.
inline word outcomes_of(std::string_view stem) {
  constexpr std::string_view conditions[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge", "o",
                                             "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"};
  const std::string_view condition = stem.substr(stem.rfind('_') + 1);
  return static_cast<word>(
      std::find(std::begin(conditions), std::end(conditions), condition == "ne" ? "lg" : condition) -
      std::begin(conditions));
}

/// The second operand has a bit for each class: two kinds of NaN, and then from -infinity up to +infinity.
inline slot class_test(builder& b) {
  const auto test = [](word a, word classes, word, word k) {
    const double x = as_real(a, k);
    const word from_zero = std::isinf(x) ? 3 : (x == 0 ? 0 : 2);
    return classes >> (std::isnan(x) ? 1 : (std::signbit(x) ? 5 - from_zero : 6 + from_zero)) & 1;
  };
  const slot x = real_value(b, 0);
  const word k = real_flags(b);
  b.source = {};
  return b.compute(test, x, b.value(1), zero, k, step_kind::range_check);
}

inline slot test_of(builder& b) {
  const word outcomes = outcomes_of(b.stem);
  if (!b.source.is_real()) {
    const auto test = [](word p, word q, word wanted, word k) {
      const integer_types t(k);
      const word bias = t.signs ? word{1} << 63 : 0;
      const word x = extended(p, t.source, t.signs) ^ bias;
      const word y = extended(q, t.source, t.signs) ^ bias;
      return wanted >> (x < y ? 0 : (x == y ? 1 : 2)) & 1;
    };
    return b.compute(test, real_value(b, 0), b.named("cmpk") ? short_literal(b) : real_value(b, 1),
                     b.literal(outcomes), types_of(b), step_kind::comparison);
  }
  if (!has_meaning(b.source))
    return b.compute([](word a, word, word, word) { return a & 1; }, b.unknown(b.value(0), b.value(1)));
  if (b.source.bits == 64) b.out.precision = precision_change::from_double;
  if (b.source.bits == 64) b.out.kind = op::minmax;
  if (b.stem.ends_with("class")) return class_test(b);
  return compare_reals(b, real_value(b, 0), real_value(b, 1), real_flags(b), outcomes,
                       b.source.bits == 64 ? step_kind::lanewise : step_kind::comparison);
}

/// `v_cmpx` also writes EXEC, and on RDNA nothing else.
inline void compare(builder& b) {
  const bool writes_exec = b.named("cmpx");
  b.first_source = b.is_scalar() || (writes_exec && b.context.generation.is_rdna()) ? 0 : 1;
  const slot holds = test_of(b);
  if (b.is_scalar()) return b.set_flag(holds);
  if (b.first_source == 1 && !b.at(0).is_exec()) b.set_mask(b.at(0), holds);
  if (writes_exec || b.at(0).is_exec()) b.set_mask(scalar_register(exec, 2), holds);
  b.out.change = mask_change::opens;
}

inline void test_bit(builder& b) {
  b.first_source = 0;
  const auto bit = [](word a, word n, word, word bits) { return right(a, n, 0, bits) & 1; };
  const slot x = b.compute(bit, b.wide_value(0), b.value(1), zero, b.source.bits == 64 ? 64 : 32);
  b.set_flag(b.compute([](word a, word wanted, word, word) { return static_cast<word>(a == wanted); }, x,
                       b.named("bitcmp1") ? one : zero, zero, 0, step_kind::comparison));
}

}  // namespace rafter::model::following::amdgpu::meaning
#include <rafter/base/restore_macros.inc>
