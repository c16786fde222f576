// What the integer instructions compute. A scalar one and its vector twin mean the same, but for their flags.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/builder.hpp>

namespace rafter::model::following::amdgpu::meaning {

/// Its operands come extended to 64 bits, as their type has it. `bits` is their own width.
using integer_function = word (*)(word a, word b, word c, word bits);

constexpr std::int64_t whole(word x) { return static_cast<std::int64_t>(x); }
// clang-format off
constexpr word same(word a, word, word, word) { return a; }
constexpr word plus(word a, word b, word c, word) { return a + b + c; }
constexpr word minus(word a, word b, word c, word) { return a - b - c; }
constexpr word minus_reversed(word a, word b, word c, word) { return b - a - c; }
constexpr word times_plus(word a, word b, word c, word) { return a * b + c; }
constexpr word high_product(word a, word b, word, word) { return a * b >> 32; }
constexpr word left(word a, word by, word, word bits) { return a << (by & (bits - 1)); }
constexpr word right(word a, word by, word, word bits) { return a >> (by & (bits - 1)); }
constexpr word right_signed(word a, word by, word, word bits) { return static_cast<word>(whole(a) >> (by & (bits - 1))); }
template <integer_function F>
constexpr word reversed(word a, word b, word c, word bits) { return F(b, a, c, bits); }
constexpr word left_plus(word a, word by, word c, word) { return (a << (by & 31)) + c; }
constexpr word left_or(word a, word by, word c, word) { return a << (by & 31) | c; }
constexpr word plus_left(word a, word b, word by, word) { return (a + b) << (by & 31); }
constexpr word xor_plus(word a, word b, word c, word) { return (a ^ b) + c; }
constexpr word align_bits(word high, word low, word by, word) { return (high << 32 | low) >> (by & 31); }
constexpr word align_bytes(word high, word low, word by, word) { return (high << 32 | low) >> 8 * (by & 3); }
constexpr word least(word a, word b, word, word) { return whole(a) < whole(b) ? a : b; }
constexpr word most(word a, word b, word, word) { return whole(a) < whole(b) ? b : a; }
template <integer_function F, integer_function G>
constexpr word then(word a, word b, word c, word bits) { return G(F(a, b, 0, bits), c, 0, bits); }
constexpr word middle(word a, word b, word c, word) { return most(least(a, b, 0, 0), then<most, least>(a, b, c, 0), 0, 0); }
constexpr word distance_plus(word a, word b, word c, word) { return most(a, b, 0, 0) - least(a, b, 0, 0) + c; }
constexpr word count_ones(word a, word plus, word, word) { return static_cast<word>(std::popcount(a)) + plus; }
constexpr word count_zeros(word a, word, word, word bits) { return bits - static_cast<word>(std::popcount(a)); }
constexpr word lowest_one(word a, word, word, word) { return a == 0 ? low_word : static_cast<word>(std::countr_zero(a)); }
constexpr word lowest_zero(word a, word, word, word bits) { return lowest_one(~a & ones(bits), 0, 0, 0); }
constexpr word leading_zeros(word a, word, word, word bits) { return a == 0 ? low_word : bits - std::bit_width(a); }
constexpr word leading_signs(word a, word, word, word bits) { return leading_zeros(whole(a) < 0 ? ~a : a, 0, 0, bits); }
constexpr word bit_mask(word width, word first, word, word bits) { return left(ones(width & (bits - 1)), first, 0, bits); }
// clang-format on

constexpr word reverse_bits(word a, word /*b*/, word /*c*/, word bits) { return reversed_bits(a, bits); }

/// Selectors 0 to 7 pick a byte of the pair, 8 to 11 the sign of an odd one, and 12 and 13 are 0 and 255.
constexpr word permute_bytes(word high, word low, word selectors, word /*bits*/) {
  const word pair = high << 32 | low;
  word result = 0;
  for (word at = 0; at < 32; at += 8) {
    const word s = selectors >> at & 0xff;
    const word byte = s < 8 ? pair >> 8 * s : 0 - (s < 12 ? pair >> (16 * (s - 8) + 15) & 1 : word{s > 12});
    result |= (byte & 0xff) << at;
  }
  return result;
}

/// The widths of a step's sources and its result, and whether they have signs, in its `k`.
struct integer_types {
  word source;
  word result;
  bool signs;

  explicit constexpr integer_types(word k) : source(k & 0xff), result(k >> 8 & 0xff), signs(k >> 16 != 0) {}
  static word key(int source, int result, bool signs) {
    return static_cast<word>(std::min(source, 64) | std::min(result, 64) << 8) | word{signs} << 16;
  }

  template <integer_function F>
  [[nodiscard]] word exactly(word a, word b, word c) const {
    return F(extended(a, source, signs), extended(b, source, signs), extended(c, result, signs), source);
  }
};

template <integer_function F>
struct wrapped {
  word operator()(word a, word b, word c, word k) const {
    const integer_types t(k);
    return t.exactly<F>(a, b, c) & ones(t.result);
  }
};

/// Most instructions take unsigned words, and that takes far less work.
template <integer_function F>
void each_integer(word* out, const step_inputs& in) {
  const auto of_words = [](word a, word b, word c, word) { return F(a, b, c, 32) & low_word; };
  in.k == integer_types::key(32, 32, false) ? each_lane<decltype(of_words)>(out, in)
                                            : each_lane<wrapped<F>>(out, in);
}

inline word types_of(const builder& b) {
  return integer_types::key(b.source.bits, b.result.bits, b.source.kind == 'i');
}

inline void flag_unless_zero(builder& b, slot low, slot high = zero) {
  if (b.is_scalar())
    b.set_flag(b.compute([](word x, word y, word, word) { return static_cast<word>((x | y) != 0); }, low,
                         high, zero, 0, high == zero ? step_kind::comparison : step_kind::choice));
}

enum integer_trait : unsigned {
  sets_flag = 1,     ///< if it is scalar
  low_from_low = 2,  ///< the top words of a wide one may be undefined, where only the low word is wanted
  picks = 4,         ///< which operand it gives changes where they meet
};

inline void compute_integer(builder& b, step_function f, unsigned traits) {
  const auto step = [&](slot x, slot y, slot z, word k) {
    return b.add({(traits & picks) != 0 ? step_kind::comparison : step_kind::lanewise, f, none, x, y, z, k});
  };
  if (b.source.bits <= 32 && b.result.bits <= 32) {
    const slot x = step(b.value(0), b.value(1), b.value(2), types_of(b));
    b.set_result(x);
    if ((traits & sets_flag) != 0) flag_unless_zero(b, x);
    return;
  }
  const slot all = step(b.wide_value(0), b.wide_value(1), b.wide_value(2), types_of(b));
  const slot low = (traits & low_from_low) == 0 ? b.low_half(all)
                                                : step(b.value(0), b.value(1), b.value(2),
                                                       integer_types::key(b.source.bits, 32, false));
  b.set(b.at(0), low);
  b.set(b.at(0), b.high_half(all), 1);
  if ((traits & sets_flag) != 0) flag_unless_zero(b, all);
}

template <integer_function F, unsigned Traits = 0>
void integer(builder& b) {
  compute_integer(b, each_integer<F>, Traits);
}

/// A wide one also has a carry, which no compiler reads.
inline void multiply_add(builder& b) {
  if (b.result.bits == 64 && !b.is_scalar()) {
    b.first_source = 2;
    b.set_mask(b.at(1), b.unknown());
  }
  integer<times_plus, low_from_low>(b);
}

inline void sum_of_distances(builder& b) { b.source.bits == 32 ? integer<distance_plus>(b) : opaque(b); }

inline void leading_bit(builder& b) {
  b.source.kind == 'i' ? integer<leading_signs>(b) : integer<leading_zeros>(b);
}

/// The number that an operand is, or that a move or a sum of literals has just left in it.
inline std::optional<word> literal_in(const builder& b, const operand& o) {
  const scalar_origin origin = b.origin_of(o);
  return origin.is == scalar_origin::literal ? origin.value : io::number_in(o.text);
}

/// The address of a variable or a function is the program counter plus a literal, a word at a time.
inline bool adds_to_program_counter(builder& b, bool subtracts) {
  const scalar_origin from = b.origin_of(b.source_operand(0));
  const std::optional<word> offset = literal_in(b, b.source_operand(1));
  if (!offset || (from.is != scalar_origin::program_counter && from.is != scalar_origin::high_word))
    return false;
  const word address = from.is == scalar_origin::high_word
                           ? from.value
                           : b.context.placed(from.value + static_cast<word>(subtracts ? -as_signed(*offset)
                                                                                       : as_signed(*offset)));
  b.set(b.at(0), b.literal(address & low_word));
  if (from.is == scalar_origin::high_word) return true;
  b.note_origin(b.at(0), {scalar_origin::address, address});
  b.note_origin(b.at(0), {scalar_origin::high_word, address >> 32}, 1);
  return true;
}

/// A result that does not fit its type is a carry, a borrow or an overflow, or is clamped.
template <integer_function F>
void sum_of(builder& b, slot x, slot y, slot z, const operand& carry) {
  const auto overflows = [](word p, word q, word r, word k) {
    const integer_types t(k);
    const word exact = t.exactly<F>(p, q, r);
    return static_cast<word>(exact != extended(exact, t.result, t.signs));
  };
  const auto clamped = [](word p, word q, word r, word k) {
    const integer_types t(k);
    const word top = ones(t.result - (t.signs ? 1 : 0));
    return middle(t.exactly<F>(p, q, r), t.signs ? ~top : 0, top, 0) & ones(t.result);
  };
  const slot over = carry.is_scalar() ? b.compute(overflows, x, y, z, types_of(b)) : none;
  if (over != none) carry.index == scc ? b.set_flag(over) : b.set_mask(carry, over);
  b.set_result(b.has("clamp") ? b.compute(clamped, x, y, z, types_of(b))
                              : b.add({step_kind::lanewise, each_integer<F>, none, x, y, z,
                                       integer_types::key(b.source.bits, b.result.bits, false)}));
}

template <integer_function F>
void carrying(builder& b) {
  if (b.source.bits == 64) return integer<F, low_from_low>(b);
  if (!b.is_scalar()) {
    const bool carries = b.named("_co_");
    b.first_source = carries ? 2 : 1;
    const slot carried = b.sources() > 2 ? b.lane_bit(b.source_operand(2)) : zero;
    return sum_of<F>(b, b.value(0), b.value(1), carried, carries ? b.at(1) : operand{});
  }
  if ((F == plus || b.stem.starts_with("s_sub")) && adds_to_program_counter(b, F != plus)) return;
  const std::optional<word> x = literal_in(b, b.source_operand(0));
  const std::optional<word> y = literal_in(b, b.source_operand(1));
  const scalar_origin kept = b.origin_of(b.source_operand(0));
  const bool takes_carry = b.stem == "s_addc" || b.stem == "s_subb" || b.stem.ends_with("_ci");
  sum_of<F>(b, b.value(0), b.value(1), takes_carry ? b.flag() : zero, scalar_register(scc));
  if (kept.is == scalar_origin::scratch_descriptor && b.at(0).index == b.at(1).index)
    b.note_origin(b.at(0), kept);
  if (x && y && !takes_carry) b.note_origin(b.at(0), {scalar_origin::literal, F(*x, *y, 0, 32) & low_word});
}

inline void scalar_distance(builder& b) {
  const std::optional<word> x = b.sources() == 1 ? literal_in(b, b.source_operand(0)) : std::nullopt;
  integer<distance_plus, sets_flag>(b);
  if (x) b.note_origin(b.at(0), {scalar_origin::literal, static_cast<word>(std::abs(as_signed(*x)))});
}

/// `s_lshl2_add_u32` and its like.
inline void scale_and_add(builder& b) {
  const slot by = b.literal(static_cast<word>(b.stem[6] - '0'));
  b.set_result(
      b.add({step_kind::lanewise, each_integer<left_plus>, none, b.value(0), by, b.value(1), types_of(b)}));
  b.set_flag(b.unknown());
}

/// Before LLVM 16, the base of shared or scratch memory is read as its top 16 bits, and shifted.
inline void shift_left(builder& b) {
  const bool restores = b.origin_of(b.source_operand(0)).is == scalar_origin::aperture;
  restores ? b.set_result(b.literal(b.origin_of(b.source_operand(0)).value >> 32))
           : integer<left, sets_flag | low_from_low>(b);
}

/// The 16 bits of `s_movk_i32` and its like.
inline word short_number(const builder& b) {
  return extended(io::number_in(b.at(1).text).value_or(0), 16, b.source.kind == 'i') & low_word;
}
inline slot short_literal(builder& b) { return b.literal(short_number(b)); }

inline void with_short_literal(builder& b) {
  const slot k = short_literal(b);
  const slot old = b.bits(b.at(0));
  if (b.named("addk")) return sum_of<plus>(b, old, k, zero, scalar_register(scc));
  if (b.named("mulk"))
    return b.set_result(
        b.add({step_kind::lanewise, each_integer<times_plus>, none, old, k, zero, types_of(b)}));
  b.set_result(b.named("cmovk") ? chosen(b, b.flag(), k, old) : k);
  if (!b.named("cmovk")) b.note_origin(b.at(0), {scalar_origin::literal, short_number(b)});
}

/// A scalar one has the width in the top half of its second operand.
inline void extract_bits(builder& b) {
  const auto extract = [](word a, word first, word width, word k) {
    const integer_types t(k);
    const word shifted = t.signs ? right_signed(extended(a, t.source, true), first, 0, t.source)
                                 : right(a, first, 0, t.source);
    return extended(shifted, std::min(width, word{64}), t.signs) & ones(t.result);
  };
  const slot width = b.is_scalar() ? b.field(b.value(1), 16, 7) : b.field(b.value(2), 0, 5);
  const bool fixed = b.source_operand(1).file == register_file::constant && b.source.bits == 32;
  const slot x = b.compute(extract, b.source.bits == 64 ? b.wide_value(0) : b.value(0), b.value(1), width,
                           types_of(b), fixed ? step_kind::choice : step_kind::lanewise);
  b.source.bits == 64 ? b.set_wide_result(x) : b.set_result(x);
  flag_unless_zero(b, x);
}

inline void set_bit(builder& b) {
  const auto put = [](word a, word bit, word to, word bits) {
    return (a & ~left(1, bit, 0, bits)) | left(to, bit, 0, bits);
  };
  b.set_wide_result(b.compute(put, b.pair(b.at(0)), b.value(0), b.named("bitset1") ? one : zero,
                              b.source.bits == 64 ? 64 : 32));
}

/// `s_pack_lh_b32_b16` takes the low half of one and the high half of the other.
inline void pack_halves(builder& b) {
  const auto half = [&b](std::size_t n) {
    return b.field(b.value(n), b.is_scalar() && b.stem[7 + n] == 'h' ? 16 : 0, 16);
  };
  b.set(b.at(0), b.with_field(half(0), half(1), 16, 16));
}

inline void move(builder& b) {
  const operand& from = b.source_operand(0);
  const scalar_origin origin =
      from.file == register_file::constant
          ? scalar_origin{scalar_origin::literal, io::number_in(from.text).value_or(0)}
          : b.origin_of(from);
  if (b.packed)
    return b.set(b.at(0), b.bits(b.source_operand(b.part), b.number_of("op_sel", b.part) & 1), b.part);
  b.set_result(b.value(0));
  b.set(b.at(0), b.bits(from, 1), 1);
  b.note_origin(b.at(0), origin);
  if (origin.is == scalar_origin::part_of_exec) b.out.change = mask_change::opens;
}

inline void exchange(builder& b) {
  if (b.source.bits != 32) return opaque(b);
  b.set(b.at(0), b.bits(b.at(1)));
  b.set(b.at(1), b.bits(b.at(0)));
}

inline mask_change change_by(word table) {
  if (table == (x_bit | y_bit)) return mask_change::closes;
  return table == (x_bit & y_bit) || table == (x_bit & ~y_bit) ? mask_change::opens : mask_change::flips;
}

inline void bitwise_by(builder& b, word table) {
  const auto word_of = [&b](std::size_t n, std::size_t nth) {
    return nth == 0 || n >= b.sources() ? b.value(n) : b.bits(b.source_operand(n), 1);
  };
  std::array<slot, 2> words{zero, zero};
  for (std::size_t nth = 0; nth < (b.source.bits == 64 ? 2 : 1); ++nth) {
    words[nth] = by_table(b, word_of(0, nth), word_of(1, nth), word_of(2, nth), table,
                          b.source.bits == 16 ? 0xffff : low_word);
    nth == 0 ? b.set_result(words[0]) : b.set(b.at(0), words[1], 1);
  }
  flag_unless_zero(b, words[0], words[1]);
  const bool narrows_exec = table == (x_bit & y_bit) && (b.at(1).is_exec() || b.at(2).is_exec());
  if (narrows_exec) b.note_origin(b.at(0), {scalar_origin::part_of_exec});
  b.out.change = narrows_exec ? mask_change::tightens : change_by(table);
}

template <word Table>
void bitwise(builder& b) {
  bitwise_by(b, Table);
}
inline void bitwise_as_stated(builder& b) { bitwise_by(b, b.number_of("bitop3")); }

/// EXEC becomes a function of the source and itself. The result is the old EXEC, or with `wrexec` the new.
template <word Table>
void save_exec(builder& b) {
  const operand mask = scalar_register(exec, b.mask_words());
  std::array<slot, 2> words{zero, zero};
  for (std::size_t n = 0; n < mask.count; ++n) {
    words[n] = by_table(b, b.bits(b.at(1), n), b.bits(mask, n), zero, Table, low_word);
    b.set(b.at(0), b.named("wrexec") ? words[n] : b.copy(b.bits(mask, n)), n);
    b.set(mask, words[n], n);
  }
  flag_unless_zero(b, words[0], words[1]);
  b.out.change = Table == (x_bit & y_bit) ? mask_change::opens : mask_change::flips;
}

/// `s_cselect` and `s_cmov`.
inline void select_by_flag(builder& b) {
  for (std::size_t n = 0; n < b.at(0).count; ++n)
    b.set(b.at(0), chosen(b, b.flag(), b.bits(b.at(1), n), b.bits(b.at(b.sources() > 1 ? 2 : 0), n)), n);
}

/// It also selects floats, whose signs it may change. A dual one does not name VCC.
inline void select_by_lane(builder& b) {
  const auto with_signs = [&b](std::size_t n) {
    const operand& o = b.source_operand(n);
    const word sign = word{1} << (b.source.bits == 16 ? 15 : 31);
    if (!o.negated && !o.absolute) return b.value(n);
    return by_table(b, b.value(n), b.literal(o.absolute ? sign : 0), b.literal(o.negated ? sign : 0),
                    (x_bit & ~y_bit) ^ z_bit, low_word);
  };
  const slot condition = b.lane_bit(b.sources() > 2 ? b.source_operand(2) : scalar_register(vcc, 2));
  b.set_result(chosen(b, condition, with_signs(1), with_signs(0)));
}

/// Registers that an index picks. Arrays in registers have at most 32 words.
inline void move_indexed(builder& b, slot index, bool reads) {
  const auto pick = [](word at, word x, word otherwise, word n) { return at == n ? x : otherwise; };
  const operand& array = b.at(reads ? 1 : 0);
  if (!array.is_scalar() && !array.is_vector()) return move(b);
  slot found = zero;
  for (operand o = array;
       o.index < std::min(array.index + 32, array.is_scalar() ? std::size_t{vcc} : file_registers);
       ++o.index) {
    found = b.compute(pick, index, b.bits(reads ? o : b.at(1)), reads ? found : b.bits(o),
                      o.index - array.index, step_kind::choice);
    if (!reads) b.set(o, found);
  }
  if (reads) b.set(b.at(0), found);
}

inline void move_relative(builder& b) {
  b.source.bits == 32 ? move_indexed(b, b.bits(scalar_register(m0)), b.stem.ends_with('s')) : opaque(b);
}

/// On CDNA a mode makes the moves that follow relative, to the index in M0.
inline void set_index_mode(builder& b) {
  b.context.indexed_moves = b.stem.ends_with("on") ? b.at(1).text : "";
  if (b.stem.ends_with("on")) b.set(scalar_register(m0), b.bits(b.at(0)));
}

inline void vector_move(builder& b) {
  if (b.context.indexed_moves.empty()) return move(b);
  move_indexed(b, b.bits(scalar_register(m0)), io::contains(b.context.indexed_moves, "SRC0"));
}

}  // namespace rafter::model::following::amdgpu::meaning
#include <rafter/base/restore_macros.inc>
