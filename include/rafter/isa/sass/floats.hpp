// What the floating-point instructions compute. Integer division goes through them, and so do some branches.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>
#include <concepts>
#include <span>

#include <rafter/isa/reals.hpp>
#include <rafter/isa/sass/integers.hpp>

namespace rafter::model::following::sass::meaning {

inline double real_in(std::string_view text) {
  return io::parse<double>(text.substr(text.starts_with('+') ? 1 : 0)).value_or(NAN);
}

/// Up to three operands of one type, with their signs and the instruction's rounding in `k`.
struct real_operands {
  std::array<slot, 3> of{zero, zero, zero};
  word k = 0;

  real_operands(builder& b, std::size_t count, bool doubles) {
    const std::size_t how =
        std::min(b.which({"RN", "RM", "RP", "RZ"}), b.which({"ROUND", "FLOOR", "CEIL", "TRUNC"})) % 4;
    k = (doubles ? is_double : word{0}) | (b.has("SAT") ? saturates : word{0}) | how << first_rounding_bit;
    for (std::size_t i = 0; i < count && !b.at_predicate(); ++i) {
      const operand& o = b.take();
      of[i] = o.kind == operand_kind::number ? b.literal(immediate(b, o.text))
                                             : (doubles ? b.pair_bits(o) : b.bits(o));
      k |= (word{o.negated} | word{o.absolute} << 1) << 2 * i;
    }
  }

  /// The text of a NaN loses its bits, which the encoding has.
  [[nodiscard]] word immediate(const builder& b, std::string_view text) const {
    if (b.source.encoding) return *b.source.encoding >> 32 << ((k & is_double) != 0 ? 32 : 0);
    return as_bits(real_in(text), k & is_double);
  }
};

template <class Function>
void real_arithmetic(builder& b, std::size_t operands, Function /*exact*/, word spare = 0) {
  const operand& to = b.take();
  const bool doubles = b.out.type == element::f64;
  const real_operands in(b, operands, doubles);
  const auto of_lane = [](word p, word q, word r, word k) {
    return as_bits(Function{}(as_real(p, k), as_real(q, k, 1), as_real(r, k, 2), k), k);
  };
  const slot result = b.compute(of_lane, in.of[0], in.of[1], in.of[2], in.k | spare << first_spare_bit);
  doubles ? b.set_pair(to, result) : b.set(to, result);
}

inline void real_add(builder& b) {
  real_arithmetic(b, 2, [](double x, double y, double, word) { return x + y; });
}

/// It may also scale by 2, 4 or 8, or divide by them.
inline void real_multiply(builder& b) {
  const auto scaled = [](double x, double y, double, word k) {
    constexpr double scales[] = {0.125, 0.25, 0.5, 2, 4, 8, 1};
    return x * y * scales[k >> first_spare_bit];
  };
  real_arithmetic(b, 2, scaled, b.which({"D8", "D4", "D2", "M2", "M4", "M8"}));
}

inline void real_multiply_add(builder& b) {
  real_arithmetic(b, 3, [](double x, double y, double z, word k) {
    return (k & is_double) != 0 ? std::fma(x, y, z) : x * y + z;
  });
}

inline void real_extreme(builder& b) {
  const operand& to = b.take();
  const std::size_t count = b.left() - 1;
  const real_operands in(b, std::min<std::size_t>(count, 3), false);
  const auto pick = [](word p, word q, word r, word k) {
    const double third = (k >> first_spare_bit & 2) != 0 ? as_real(r, k, 2) : NAN;
    const bool least = (k >> first_spare_bit & 1) != 0;
    return as_bits(least ? std::fmin(std::fmin(as_real(p, k), as_real(q, k, 1)), third)
                         : std::fmax(std::fmax(as_real(p, k), as_real(q, k, 1)), third),
                   k);
  };
  const word k = in.k | (count > 2 ? word{2} : 0) << first_spare_bit;
  b.set(to, chosen(b, b.take_truth(),
                   b.compute(pick, in.of[0], in.of[1], in.of[2], k | word{1} << first_spare_bit),
                   b.compute(pick, in.of[0], in.of[1], in.of[2], k)));
}

/// It also moves integers and halves of doubles, so it only touches the sign bits.
inline void real_select(builder& b) {
  const operand& to = b.take();
  const real_operands in(b, 2, false);
  const auto pick = [](word p, word x, word y, word k) {
    const word signs = (p & 1) != 0 ? k : k >> 2;
    return (((p & 1) != 0 ? x : y) & ~((signs & 2) << 30)) ^ (signs & 1) << 31;
  };
  b.set(to, b.compute(pick, b.take_truth(), in.of[0], in.of[1], in.k, step_kind::choice));
}

/// The maths functions leave their fast paths for infinities, and for angles beyond 105,615.
inline bool is_range_check(const builder& b) {
  constexpr double huge = 1e5;
  const std::span<const operand> last = std::span(b.operands).last(b.left());
  return last.size() > 1 && last[0].absolute && last[1].kind == operand_kind::number &&
         real_in(last[1].text) >= huge;
}

inline slot real_test(builder& b) {
  const step_kind kind = is_range_check(b)
                             ? step_kind::range_check
                             : (b.out.type == element::f64 ? step_kind::lanewise : step_kind::comparison);
  const real_operands in(b, 2, b.out.type == element::f64);
  const word outcomes = b.has("MIN") ? 1 : (b.has("MAX") ? 4 : outcomes_of(b));
  return compare_reals(b, in.of[0], in.of[1], in.k, outcomes, kind);
}

inline void real_compare(builder& b) {
  const operand& first = b.take();
  const operand& second = b.take();
  const slot result = real_test(b);
  if (b.out.type == element::f64) b.out.precision = precision_change::from_double;
  if (!b.has("MIN") && !b.has("MAX")) return set_tests(b, first, second, result, b.take_truth());
  b.set(first, result);
  b.set(second, zero);  // that both are NaN
}

inline void real_compare_to_register(builder& b) {
  const operand& to = b.take();
  const slot result = real_test(b);
  b.set(to, chosen(b, combined(b, result, b.take_truth()),
                   b.literal(b.has("BF") ? std::bit_cast<std::uint32_t>(1.0F) : low_word), zero));
}

/// Ordinary operands of a division need no slow path.
inline void check_division(builder& b) { b.set(b.take(), zero); }

/// The `64H` forms work on a double's top word. Sines take their argument in turns.
inline void special_function(builder& b) {
  const std::size_t function =
      b.which({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH", "RCP64H", "RSQ64H"});
  if (function > 9 || io::contains(b.modifiers, "F16")) return opaque(b);
  const operand& to = b.take();
  const real_operands in(b, 1, false);
  const auto of_lane = [](word a, word, word, word k) {
    const word which = k >> first_spare_bit;
    const bool top_word = which > 7;
    if (top_word) k |= is_double;
    const double x = as_real(top_word && a >= stand_in_limit ? a << 32 : a, k);
    constexpr double (*functions[])(double) = {[](double v) { return 1 / v; },
                                               [](double v) { return 1 / std::sqrt(v); },
                                               [](double v) { return std::sqrt(v); },
                                               [](double v) { return std::exp2(v); },
                                               [](double v) { return std::log2(v); },
                                               [](double v) { return std::sin(turn * v); },
                                               [](double v) { return std::cos(turn * v); },
                                               [](double v) { return std::tanh(v); }};
    return as_bits(functions[which % 8](x), k) >> (top_word ? 32 : 0);
  };
  b.set(to, b.compute(of_lane, in.of[0], zero, zero, in.k | function << first_spare_bit));
}

/// The width of the integer in a conversion, with 1 added if it has a sign.
inline word integer_format(const builder& b) {
  constexpr word formats[] = {8, 9, 16, 17, 32, 64, 65, 33};
  return formats[b.which({"U8", "S8", "U16", "S16", "U32", "U64", "S64"})];
}

inline bool has_halves(const builder& b) { return io::contains(b.modifiers, "F16"); }

inline void integer_to_real(builder& b) {
  const bool doubles = b.has("F64");
  if (doubles) b.out.type = element::f64;
  if (doubles) b.out.precision = precision_change::integer_to_double;
  if (has_halves(b)) return opaque(b);
  const operand& to = b.take();
  const operand& from = b.take();
  const word format = integer_format(b);
  const word first_bit =
      8 *
      io::parse<word>(between(from.suffix, ".B", ".")).value_or(io::contains(from.suffix, ".H1") ? 2 : 0) %
      32;
  const auto convert = [](word a, word shift, word, word k) {
    const word bits = k >> first_spare_bit & ~word{1};
    const word top = a >> shift << (64 - bits);
    const bool signs = (k >> first_spare_bit & 1) != 0;
    return as_bits(signs ? static_cast<long double>(static_cast<std::int64_t>(top) >> (64 - bits))
                         : static_cast<long double>(top >> (64 - bits)),
                   k);
  };
  const slot result = b.compute(convert, format >= 64 ? b.pair(from) : b.value(from), b.literal(first_bit),
                                zero, real_operands(b, 0, doubles).k | format << first_spare_bit);
  doubles ? b.set_pair(to, result) : b.set(to, result);
}

inline void real_to_integer(builder& b) {
  if (b.has("F64")) b.out.type = element::f64;
  if (b.has("F64")) b.out.precision = precision_change::from_double;
  if (has_halves(b)) return opaque(b);
  const operand& to = b.take();
  const real_operands in(b, 1, b.has("F64"));
  const word format = integer_format(b);
  const auto convert = [](word a, word, word, word k) {
    const word signs = k >> first_spare_bit & 1;
    const word most = ~word{0} >> (64 - (k >> first_spare_bit & ~word{1}) + signs);
    const double x = whole_part(as_real(a, k), k);
    if (x >= static_cast<double>(most)) return most;
    if (x > 0) return static_cast<word>(x);
    if (signs == 0 || std::isnan(x)) return word{0};
    return -x > static_cast<double>(most) || -x >= 0x1p63 ? ~most : 0 - static_cast<word>(-x);
  };
  const slot result = b.compute(convert, in.of[0], zero, zero, in.k | format << first_spare_bit);
  format >= 64 ? b.set_pair(to, result) : b.set(to, b.low_half(result));
}

inline void round_to_whole(builder& b) {
  if (has_halves(b)) return opaque(b);
  if (b.has("F64")) b.out.type = element::f64;
  real_arithmetic(b, 1, [](double x, double, double, word k) { return whole_part(x, k); });
}

/// The modifiers name the result's type first.
inline void change_precision(builder& b) {
  const bool widens = b.modifiers.find("F64") < std::min(b.modifiers.find("F32"), b.modifiers.find("F16"));
  if (b.has("F64")) b.out.type = element::f64;
  if (b.has("F64"))
    b.out.precision = widens ? precision_change::float_to_double : precision_change::from_double;
  if (has_halves(b) || !b.has("F64")) {
    if (widens) b.set(b.peek(), zero, 1);
    return opaque(b);
  }
  const operand& to = b.take();
  const real_operands in(b, 1, !widens);
  const slot result =
      b.compute([](word a, word, word, word k) { return as_bits(as_real(a, k), k ^ is_double); }, in.of[0],
                zero, zero, in.k);
  widens ? b.set_pair(to, result) : b.set(to, result);
}

/// `-RZ * RZ + constants` is how the compiler moves any 32 bits through this pipe.
inline void half_multiply_add(builder& b) {
  const bool moves = b.operands.size() == 5 && b.operands[1].is_fixed() && b.operands[2].is_fixed() &&
                     b.operands[3].kind == operand_kind::number;
  if (!moves || !b.source.encoding) return opaque(b);
  b.out.kind = op::other;
  b.out.type = element::i32;
  b.set(b.take(), b.literal(*b.source.encoding >> 32));
}

/// With `.F32` it only widens a half.
inline void half_add(builder& b) {
  if (b.has("F32")) b.out.kind = op::logic;
  if (b.has("F32")) b.out.packed = 1;
  opaque(b);
}

}  // namespace rafter::model::following::sass::meaning
#include <rafter/base/restore_macros.inc>
