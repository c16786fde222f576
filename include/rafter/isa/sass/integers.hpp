// What the integer and predicate instructions compute. Their uniform twins mean the same.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/builder.hpp>

namespace rafter::model::following::sass::meaning {

/// Every result is unknown, but differs where the operands do.
inline void opaque(builder& b) {
  std::vector<operand> results{b.take()};
  while (b.at_predicate() && b.left() > 1) results.push_back(b.take());
  std::array<slot, 3> inputs{zero, zero, zero};
  for (slot& input : inputs) {
    if (b.at_end()) break;
    if (const operand& o = b.take(); o.is_register()) input = b.bits(o);
  }
  const slot result = b.unknown(inputs[0], inputs[1], inputs[2]);
  for (const operand& o : results) {
    b.set(o, o.is_predicate() ? b.compute([](word a, word, word, word) { return a & 1; }, result) : result);
    if (o.is_register() && b.opcode.ends_with('2') && b.out.type == element::f32) b.set(o, result, 1);
  }
}

inline void nothing(builder& /*b*/) {}

inline bool is_wide(const builder& b) { return b.has("64") || b.has("U64") || b.has("S64"); }
inline bool is_unsigned(const builder& b) { return b.has("U32") || b.has("U64"); }
inline bool is_packed(const builder& b) {
  return io::contains(b.modifiers, "16x2") || io::contains(b.modifiers, "8x4");
}

inline void move(builder& b) {
  const operand& to = b.take();
  const operand& from = b.take();
  b.set(to, b.bits(from));
  if (b.has("64")) b.set(to, b.bits(from, 1), 1);
}

/// The program counter's register also serves to keep a value for a moment.
inline void move_through_counter(builder& b) {
  const slot kept = b.context.register_slot(operand_kind::predicate,
                                            true_predicate + (io::contains(b.source.text, "HI") ? 2 : 1));
  const operand& first = b.take();
  first.is_register() ? b.set(first, kept) : b.set_slot(kept, b.bits(b.take()));
}

/// Adds the carries that the last operands bring in.
inline slot with_carries(builder& b, slot x) {
  const slot first = b.take_truth(zero);
  const slot second = b.take_truth(zero);
  return first == zero && second == zero ? x : sum(b, x, first, second);
}

inline void set_with_carries(builder& b, const operand& to, const operand& first, const operand& second,
                             slot x, slot y, slot z) {
  if (first.is_fixed() && second.is_fixed()) return b.set(to, sum(b, x, y, z, low_word));
  const slot total = sum(b, x, y, z);
  const auto carries = [](word a, word, word, word k) { return static_cast<word>(a >> 32 >= k); };
  b.set(to, b.low_half(total));
  b.set(first, b.compute(carries, total, zero, zero, 1));
  b.set(second, b.compute(carries, total, zero, zero, first.is_fixed() ? 1 : 2));
}

/// `Function` of each pair of halves or bytes, which it gets with their signs if the modifiers say so.
template <class Function>
slot each_field(builder& b, Function /*of_field*/, slot x, slot y, slot z = zero) {
  const auto of_lane = [](word p, word q, word r, word k) {
    const word bits = k & ~word{1};
    const word mask = (word{1} << bits) - 1;
    const auto field = [&](word v, word at) {
      return static_cast<std::int64_t>(extended(v >> at, bits, (k & 1) != 0));
    };
    word result = 0;
    for (word at = 0; at < 32; at += bits)
      result |= (static_cast<word>(Function{}(field(p, at), field(q, at), r)) & mask) << at;
    return result;
  };
  return b.compute(
      of_lane, x, y, z,
      (io::contains(b.modifiers, "16x2") ? 16U : 8U) | (b.has("S16x2") || b.has("S8x4") ? 1U : 0U));
}

inline slot sum_of_fields(builder& b, slot x, slot y) {
  return each_field(
      b, [](std::int64_t p, std::int64_t q, word) { return p + q; }, x, y);
}

/// Of two or three operands. `-R` is `~R + 1`, with its carry.
inline void add(builder& b) {
  if (is_packed(b) && (io::contains(b.source.text, "-") || io::contains(b.modifiers, "SAT")))
    return opaque(b);
  const operand& to = b.take();
  const operand first = b.take_predicate();
  const operand second = b.take_predicate();
  std::array<slot, 3> terms{zero, zero, zero};
  for (slot& term : terms) {
    if (!b.at_end() && !b.at_predicate()) term = is_wide(b) ? b.pair(b.take()) : b.value(b.take(), true);
  }
  if (is_packed(b)) return b.set(to, sum_of_fields(b, terms[0], terms[1]));
  terms[2] = with_carries(b, terms[2]);
  if (!is_wide(b)) return set_with_carries(b, to, first, second, terms[0], terms[1], terms[2]);
  const slot total = sum(b, terms[0], terms[1], terms[2]);
  b.set_pair(to, total);
  b.set(first,
        b.compute([](word a, word x, word, word) { return static_cast<word>(a < x); }, total, terms[0]));
}

/// `.WIDE` and `.HI` add a 64-bit pair to the whole product.
inline void multiply_add(builder& b) {
  if (b.has("MOV") || b.has("SHL") || b.has("IADD"))
    b.out.kind = op::other;  // the compiler's way round a busy pipe
  const operand& to = b.take();
  const operand carry = b.take_predicate();
  const slot x = b.take_value();
  const slot y = b.take_value();
  const bool whole = b.has("WIDE") || b.has("HI");
  const slot addend = b.at_end() ? zero : (whole ? b.pair(b.take()) : b.value(b.take(), true));
  const slot z = with_carries(b, addend);
  if (!whole && carry.is_fixed())
    return b.set(to, b.compute([](word p, word q, word r, word) { return (p * q + r) & low_word; }, x, y, z));
  if (!whole) {
    const slot product = b.compute([](word p, word q, word, word) { return p * q & low_word; }, x, y);
    return set_with_carries(b, to, carry, b.take_predicate(), product, z, zero);
  }
  const slot total =
      is_unsigned(b)
          ? b.compute([](word p, word q, word r, word) { return (p & low_word) * (q & low_word) + r; }, x, y,
                      z)
          : b.compute([](word p, word q, word r,
                         word) { return static_cast<word>(as_signed(p) * as_signed(q)) + r; },
                      x, y, z);
  b.has("WIDE") ? b.set_pair(to, total) : b.set(to, b.high_half(total));
  b.set(carry, b.compute([](word t, word a, word r, word) { return static_cast<word>(t < r || r < a); },
                         total, addend, z));
}

/// Adds a shifted value; `.HI` takes the top word of a shifted pair. Signs apply after the shift.
inline void shift_add(builder& b) {
  const operand& to = b.take();
  const operand carry = b.take_predicate();
  const operand& low = b.take();
  const slot addend = b.value(b.take(), true);
  slot whole = b.bits(low);
  if (b.has("SX32"))
    whole = b.compute([](word a, word, word, word) { return static_cast<word>(as_signed(a)); }, whole);
  if (b.has("HI") && !b.has("SX32")) whole = b.join(whole, b.bits(b.take()));
  const word shift = number_in(b.take().text).value_or(0) & 31;
  slot shifted =
      b.has("HI")
          ? b.compute([](word a, word, word, word k) { return a << k >> 32; }, whole, zero, zero, shift)
          : b.compute([](word a, word, word, word k) { return a << k & low_word; }, whole, zero, zero, shift);
  if (low.negated || low.inverted)
    shifted = b.compute([](word a, word plus, word, word) { return (~a & low_word) + plus; }, shifted,
                        low.negated ? one : zero);
  const slot carried = with_carries(b, zero);
  set_with_carries(b, to, carry, b.take_predicate(), shifted, addend, carried);
}

/// Shifts a pair, and takes one of its words.
inline void funnel_shift(builder& b) {
  enum : word { leftwards = 1, signs = 2, wraps = 4, wide = 8, top = 16 };
  const operand& to = b.take();
  const slot low = b.take_value();
  const slot amount = b.take_value();
  const word how = (b.has("L") ? leftwards : word{0}) | (b.has("S32") || b.has("S64") ? signs : word{0}) |
                   (b.has("W") ? wraps : word{0}) | (is_wide(b) ? wide : word{0}) |
                   (b.has("HI") ? top : word{0});
  const auto shift = [](word lo, word by, word hi, word k) {
    const word bits = (k & wide) != 0 ? 64 : 32;
    by = (k & wraps) != 0 ? by & (bits - 1) : std::min(by, bits);
    word v = lo | hi << 32;
    for (const word part : {by / 2, by - by / 2}) {  // a shift by 64 is undefined in C++
      if ((k & leftwards) != 0) {
        v <<= part;
      } else {
        v = (k & signs) != 0 ? static_cast<word>(static_cast<std::int64_t>(v) >> part) : v >> part;
      }
    }
    return (k & top) != 0 ? v >> 32 : v & low_word;
  };
  b.set(to, b.compute(shift, low, amount, b.take_value(), how));
}

/// `x` AND, OR or XOR `y`, as the instruction's modifier says.
inline slot combined(builder& b, slot x, slot y, bool negate_x = false) {
  const word first = negate_x ? x_bit ^ 0xff : x_bit;
  const word tables[] = {first & y_bit, first | y_bit, first ^ y_bit, first & y_bit};
  const word table = tables[b.which({"AND", "OR", "XOR"})];
  return y == one && table == (x_bit & y_bit) ? x : by_table(b, x, y, zero, table, 1);
}

inline void bitwise(builder& b) {
  const operand is_set = b.take_predicate();
  const operand& to = b.take();
  const slot x = b.take_value();
  const slot y = b.take_value();
  const slot z = b.take_value();
  const slot result = by_table(b, x, y, z, number_in(b.take().text).value_or(0), low_word);
  b.set(to, result);
  if (is_set.is_fixed()) return;
  const slot any = b.compute([](word a, word, word, word) { return static_cast<word>(a != 0); }, result, zero,
                             zero, 0, step_kind::comparison);
  const slot also = b.take_truth(zero);
  b.set(is_set, also == zero && !b.has("PAND")
                    ? any
                    : by_table(b, any, also, zero, b.has("PAND") ? x_bit & y_bit : x_bit | y_bit, 1));
}

inline void predicate_logic(builder& b) {
  const std::array<operand, 2> results{b.take(), b.take()};
  const slot x = b.take_truth();
  const slot y = b.take_truth();
  const slot z = b.take_truth();
  for (const operand& to : results)
    b.set(to, by_table(b, x, y, z, b.at_end() ? 0 : number_in(b.take().text).value_or(0), 1));
}

/// The outcomes that make a comparison true, a bit each: less, equal, greater, unordered.
inline word outcomes_of(const builder& b) {
  const std::size_t found = b.which(
      {"F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU"});
  return found;  // a name's place is its mask of outcomes; T, which is not listed, gives 15
}

/// Added to both sides, it makes an unsigned comparison of a signed one.
inline word sign_bias(const builder& b) { return is_unsigned(b) ? 0 : word{1} << (is_wide(b) ? 63 : 31); }

inline void set_tests(builder& b, const operand& first, const operand& second, slot result, slot other) {
  b.set(first, combined(b, result, other));
  if (!second.is_fixed()) b.set(second, combined(b, result, other, true));
}

/// `.EX` takes the low words' result where the high words are equal.
inline void compare(builder& b) {
  const operand& first = b.take();
  const operand& second = b.take();
  const slot x = is_wide(b) ? b.pair(b.take()) : b.take_value();
  const slot y = is_wide(b) ? b.pair(b.take()) : b.take_value();
  const slot other = b.take_truth();
  const word outcomes = outcomes_of(b);
  const auto test = [](word p, word q, word if_equal, word k) {
    const word bias = k & ~word{15};
    return p == q ? if_equal : ((p ^ bias) < (q ^ bias) ? k : k >> 2) & 1;
  };
  const slot if_equal = b.has("EX") ? b.take_truth() : ((outcomes & 2) != 0 ? one : zero);
  set_tests(b, first, second, b.compute(test, x, y, if_equal, outcomes | sign_bias(b), step_kind::comparison),
            other);
}

inline void select(builder& b) {
  const operand& to = b.take();
  const operand& x = b.take();
  const operand& y = b.take();
  const slot condition = b.take_truth();
  b.set(to, chosen(b, condition, b.value(x), b.value(y)));
  if (b.has("64")) b.set(to, chosen(b, condition, b.bits(x, 1), b.bits(y, 1)), 1);
}

/// Of two or three operands, or of a sum and an operand. The predicate asks for the least.
inline void extreme(builder& b) {
  std::vector<operand> tests;
  while (b.at_predicate()) tests.push_back(b.take());
  const operand& to = b.take();
  while (b.at_predicate()) tests.push_back(b.take());
  std::array<slot, 3> values{zero, zero, zero};
  std::size_t count = 0;
  while (count < values.size() && !b.at_predicate())
    values[count++] = is_wide(b) ? b.pair(b.take()) : b.take_value();
  if (io::contains(b.opcode, "ADD")) {
    values = {
        is_packed(b) ? sum_of_fields(b, values[0], values[1]) : sum(b, values[0], values[1], zero, low_word),
        values[2]};
    count = 2;
  }
  const slot least = b.take_truth();
  const auto pick = [&b](slot x, slot y, slot wants_least) {
    if (is_packed(b))
      return each_field(
          b, [](std::int64_t p, std::int64_t q, word lower) { return (p < q) == (lower != 0) ? p : q; }, x, y,
          wants_least);
    return b.compute([](word p, word q, word lower,
                        word bias) { return ((p ^ bias) < (q ^ bias)) == (lower != 0) ? p : q; },
                     x, y, wants_least, sign_bias(b), step_kind::comparison);
  };
  slot result = values[0];
  for (std::size_t i = 1; i < count; ++i) result = pick(result, values[i], least);
  if (b.has("RELU")) result = pick(result, zero, zero);
  is_wide(b) ? b.set_pair(to, result) : b.set(to, result);
  for (const operand& test : tests)
    b.set(test,
          b.compute([](word, word, word, word) { return word{0}; }, zero, zero, zero, 0, step_kind::unknown));
}

/// An instruction with one result of up to three plain operands.
template <class Function>
void plainly(builder& b, Function f, word k = 0, step_kind kind = step_kind::lanewise) {
  const operand& to = b.take();
  b.take_predicate();
  std::array<slot, 3> inputs{zero, zero, zero};
  for (slot& input : inputs) input = b.at_end() ? zero : b.take_value();
  b.set(to, b.compute(f, inputs[0], inputs[1], inputs[2], k, kind));
}

inline void absolute(builder& b) {
  plainly(b, [](word a, word, word, word) { return static_cast<word>(std::abs(as_signed(a))); });
}

inline void absolute_difference(builder& b) {
  plainly(
      b,
      [](word p, word q, word r, word bias) {
        return (std::max(p ^ bias, q ^ bias) - std::min(p ^ bias, q ^ bias) + r) & low_word;
      },
      sign_bias(b));
}

inline void count_ones(builder& b) {
  plainly(b, [](word a, word, word, word) { return static_cast<word>(std::popcount(a)); });
}

inline void reverse_bits(builder& b) {
  plainly(b, [](word a, word, word, word) { return reversed_bits(a, 32); });
}

/// The place of the highest bit that is not the sign, or with `.SH` its distance from the top.
inline void leading_one(builder& b) {
  const auto find = [](word a, word, word, word k) {
    const auto bits = static_cast<std::uint32_t>((k & a & word{1} << 31) != 0 ? ~a : a);
    const auto zeros = static_cast<word>(std::countl_zero(bits));
    return bits == 0 ? low_word : ((k & 1) != 0 ? zeros : 31 - zeros);
  };
  plainly(b, find, sign_bias(b) | (b.has("SH") ? 1U : 0U));
}

inline void extend_bits(builder& b) {
  const auto extend = [](word a, word bits, word, word signs) {
    return bits >= 32 ? a : extended(a, bits, signs != 0) & low_word;
  };
  plainly(b, extend, is_unsigned(b) ? 0 : 1);
}

inline void bit_mask(builder& b) {
  const auto mask = [](word place, word width, word, word kept) {
    return ((word{1} << std::min<word>(width & kept, 32)) - 1) << std::min<word>(place & kept, 32) & low_word;
  };
  plainly(b, mask, b.has("W") ? 31 : low_word);
}

/// Each digit of the selector picks a byte of the pair, or with 8 added, that byte's sign.
inline void permute_bytes(builder& b) {
  if (!b.modifiers.empty()) return opaque(b);
  const auto permute = [](word low, word selector, word high, word) {
    word result = 0;
    for (word i = 0; i < 4; ++i) {
      const word digit = selector >> 4 * i;
      const word byte = (low | high << 32) >> 8 * (digit & 7) & 0xff;
      result |= ((digit & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
  };
  plainly(b, permute, 0,
          b.operands.size() > 2 && b.operands[2].kind == operand_kind::number ? step_kind::choice
                                                                              : step_kind::lanewise);
}

/// Of four bytes and four, or of two halves and two bytes.
inline void dot_product(builder& b) {
  enum : word { first_signed = 1, second_signed = 2, halves = 4, top_bytes = 8 };
  const std::string_view types =
      b.modifiers.substr(std::min(b.modifiers.size(), b.modifiers.find_first_of("SU")));
  const word how = (types.starts_with('S') ? first_signed : word{0}) |
                   (types.ends_with(".S8") ? second_signed : word{0}) | (b.has("2A") ? halves : word{0}) |
                   (b.has("HI") ? top_bytes : word{0});
  const auto dot = [](word p, word q, word r, word k) {
    const auto field = [](word x, word i, word bits, bool signs) {
      return extended(x >> i * bits, bits, signs);
    };
    const word bits = (k & halves) != 0 ? 16 : 8;
    for (word i = 0; i < 32 / bits; ++i)
      r += field(p, i, bits, (k & first_signed) != 0) *
           field(q, i + ((k & top_bytes) != 0 ? 2 : 0), 8, (k & second_signed) != 0);
    return r & low_word;
  };
  plainly(b, dot, how);
}

inline operand nth_predicate(const operand& all, std::size_t n) {
  return {all.text.starts_with('U') ? operand_kind::uniform_predicate : operand_kind::predicate, "", "", n};
}

/// Packs the predicates that a mask names into one byte of a register.
inline void pack_predicates(builder& b) {
  const operand& to = b.take();
  const operand& all = b.take();
  slot packed = b.take_value();
  const word mask = number_in(b.take().text).value_or(0);
  const word first_bit = 8 * (b.which({"B0", "B1", "B2", "B3"}) % 4);
  for (std::size_t n = 0; n < true_predicate; ++n) {
    if ((mask >> n & 1) == 0) continue;
    packed = b.compute([](word a, word p, word, word k) { return (a & ~(word{1} << k)) | (p & 1) << k; },
                       packed, b.bits(nth_predicate(all, n)), zero, first_bit + n, step_kind::choice);
  }
  b.set(to, packed);
}

inline void unpack_predicates(builder& b) {
  const operand& all = b.take();
  const operand& from = b.take();
  const word mask = b.at_end() ? 0xff : number_in(b.take().text).value_or(0);
  const word first_bit = 8 * (io::parse<word>(between(from.suffix, ".B", ".")).value_or(0) % 4);
  for (std::size_t n = 0; n < true_predicate; ++n) {
    if ((mask >> n & 1) != 0)
      b.set(nth_predicate(all, n), b.compute([](word a, word, word, word k) { return a >> k & 1; },
                                             b.bits(from), zero, zero, first_bit + n, step_kind::choice));
  }
}

}  // namespace rafter::model::following::sass::meaning
#include <rafter/base/restore_macros.inc>
