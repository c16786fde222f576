// The instructions that access memory, copy it in bulk, or multiply matrices.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/integers.hpp>

namespace rafter::model::following::sass::meaning {

/// Bytes a lane.
inline int width_of(const builder& b) {
  constexpr int widths[] = {1, 1, 2, 2, 8, 8, 8, 8, 8, 8, 16, 16, 16, 32, 4};
  return widths[b.which({"U8", "S8", "U16", "S16", "64", "U64", "S64", "F64", "F32x2", "F16x4", "128",
                         "F32x4", "F16x8", "256"})];
}

inline std::optional<memory_space> space_of(std::string_view opcode) {
  if (opcode == "LD" || opcode == "ST" || opcode == "ATOM" || opcode == "RED" || opcode == "QSPC")
    return std::nullopt;
  if (opcode.ends_with('S') || opcode.ends_with("SM")) return memory_space::shared;
  return opcode.ends_with('L') ? memory_space::local : memory_space::global;
}

/// `[R.64+UR+offset]` and its like. In global memory a register with no suffix is a pair too.
inline slot address_of(builder& b, const operand& o, std::optional<memory_space> space) {
  if (o.kind != operand_kind::address) refuse("an address must stand in brackets");
  const bool windowed = space == memory_space::shared || space == memory_space::local;
  std::string_view inside = between(o.text.substr(o.text.rfind('[')), "[", "]");
  std::array<slot, 3> terms{zero, zero,
                            zero};  // a register's low word or all of it, its high word, a uniform one
  word offset = 0;
  while (!inside.empty()) {
    const std::string_view text =
        inside.starts_with('`') ? std::exchange(inside, {}) : io::take_until(inside, "+");
    const operand term = parse_operand(text);
    const bool is_pair = !windowed && !io::contains(term.suffix, "32");
    if (term.kind == operand_kind::vector) {
      const word scale = io::parse<word>(between(term.suffix, ".X", ".")).value_or(1);
      terms[0] = scale == 1 ? b.bits(term)
                            : b.compute([](word a, word, word, word k) { return a * k; }, b.bits(term), zero,
                                        zero, scale);
      terms[1] = is_pair ? b.bits(term, 1) : zero;
    } else if (term.kind == operand_kind::uniform) {
      terms[2] = is_pair ? b.pair_bits(term) : b.bits(term);
    } else {
      offset += b.context.value_of(text).value_or(0);
    }
  }
  if (!windowed) return flat_address(b, terms[0], terms[1], terms[2], offset);
  return in_window(b, space == memory_space::shared ? shared_window : local_window, terms[0], terms[2],
                   offset);
}

inline access_site& take_site(builder& b, access_kind kind) {
  const operand& o = b.take();
  const std::optional<memory_space> space = space_of(b.opcode);
  access_site& site = add_site(b, kind, space, address_of(b, o, space), width_of(b));
  site.indexed = !o.text.starts_with("[R1]") && !o.text.starts_with("[R1+");
  site.reloads_spill = b.has("LU") || io::contains(b.source.text, "SpillRefill");
  site.past_l1 = b.has("STRONG") && !b.has("SM") && !b.has("CTA");
  site.polls = site.past_l1 || b.has("MMIO");
  return site;
}

inline slot loaded(builder& b, slot address, std::size_t nth_word) {
  const slot bits = load_word(b, address, nth_word);
  if (!b.has("S8") && !b.has("S16")) return bits;
  return b.compute([](word a, word, word, word sign) { return ((a ^ sign) - sign) & low_word; }, bits, zero,
                   zero, b.has("S8") ? 0x80 : 0x8000);
}

/// 32 bytes fill two sets of four registers, of which the higher is written first.
inline void load(builder& b) {
  b.take_predicate();
  const operand& last = b.take();
  const operand& first = b.peek().is_register() ? b.take() : last;
  access_site& site = take_site(b, access_kind::read);
  site.enabled = b.at_predicate() ? b.copy(b.take_truth()) : one;
  for (std::size_t n = 0; n < words_in(site.bytes); ++n)
    b.set(n < 4 ? first : last, loaded(b, site.address, n), n % 4);
}

inline void store(builder& b) {
  const access_site& site = take_site(b, access_kind::write);
  const operand& from = b.take();
  for (std::size_t n = 0; n < std::min<std::size_t>(words_in(site.bytes), 4); ++n)
    store_word(b, site.address, b.bits(from, n), n);
}

inline void load_constant(builder& b) {
  const operand& to = b.take();
  const auto [fixed, index] = b.constant_address(b.take());
  const int bytes = width_of(b);
  if (index == zero && bytes >= 4) {
    b.out.constant_read = fixed;
    for (std::size_t n = 0; n < words_in(bytes); ++n)
      b.set(to, b.context.constant_slot({fixed + 4 * n, 4}), n);
    return;
  }
  const slot address =
      b.compute([](word a, word, word, word k) { return k + static_cast<word>(as_signed(a)); }, index, zero,
                zero, fixed);
  add_site(b, access_kind::read, memory_space::constant, address, bytes).indexed = index != zero;
  for (std::size_t n = 0; n < words_in(bytes); ++n) b.set(to, loaded(b, address, n), n);
}

inline void update(builder& b) {
  const operand succeeded = b.take_predicate();
  const operand to = b.peek().is_register() ? b.take() : parse_operand("RZ");
  access_site& site = take_site(b, access_kind::atomic);
  site.polls = false;
  site.merges = b.has("POPC") || b.has("SPIN");  // which lets one lane of an address try
  const bool counts = (b.has("ADD") || b.has("INC")) && !io::contains(b.modifiers, "F");
  constexpr element types[] = {element::f64, element::f32, element::f32,  element::f32, element::f16,
                               element::f16, element::f16, element::bf16, element::i32};
  site.type = types[b.which({"F64", "F32", "F32x2", "F32x4", "F16x2", "F16x4", "F16x8", "BF16x2"})];
  site.swaps = b.has("CAS") || b.has("CAST");
  const bool retries = site.swaps || b.has("EXCH");
  const slot old =
      old_value(b, site, retries, counts && !to.is_fixed() ? (b.has("INC") ? one : b.take_value()) : none);
  b.set(succeeded, retries ? b.compute([](word, word, word, word) { return word{1}; }, zero, zero, zero,
                                       from_polling, step_kind::unknown)
                           : one);
  for (std::size_t n = 0; n < words_in(site.bytes); ++n) b.set(to, n == 0 ? old : zero, n);
}

inline void query_space(builder& b) {
  const operand is_there = b.take_predicate();
  const operand& to = b.take();
  const auto lies_in = [](word address, word, word, word k) {
    const std::size_t buffer = buffer_at(address);
    return static_cast<word>(k == (buffer == shared_window ? 0 : (buffer == local_window ? 1 : 2)));
  };
  const std::size_t space = b.has("D") ? 0 : b.which({"S", "L", "G"});
  const slot result = b.compute(lies_in, address_of(b, b.take(), std::nullopt), zero, zero, space);
  b.set(is_there, result);
  b.set(to, result);
}

inline void set_unknown(builder& b, const operand& to, std::size_t registers) {
  const slot value = b.unknown(lane_index);
  for (std::size_t n = 0; n < registers; ++n) b.set(to, value, n);
}

/// Eight lanes give the 16-byte rows of each of one, two or four matrices.
inline void move_matrices(builder& b) {
  const bool loads = b.opcode == "LDSM";
  const std::size_t matrices = b.has("4") ? 4 : (b.has("2") ? 2 : 1);
  if (loads) set_unknown(b, b.take(), matrices);
  access_site& site = take_site(b, loads ? access_kind::read : access_kind::write);
  site.shape = access_shape::matrix_rows;
  site.bytes = 16;
  site.enabled = b.compute([](word lane, word, word, word k) { return static_cast<word>(lane < k); },
                           lane_index, zero, zero, 8 * matrices);
}

/// `cp.async`. A false last operand writes zeros and reads nothing; `.ZFILL` hides a shortfall in the low
/// bits.
inline void copy_to_shared(builder& b) {
  const int bytes = width_of(b);
  const slot to = address_of(b, b.take(), memory_space::shared);
  const slot from =
      b.compute([](word a, word, word, word k) { return a & ~(k - 1); },
                address_of(b, b.take(), memory_space::global), zero, zero, static_cast<word>(bytes));
  access_site& read = add_site(b, access_kind::read, memory_space::global, from, bytes);
  read.enabled = b.take_truth();
  read.async = true;
  read.past_l1 = b.has("BYPASS");
  add_site(b, access_kind::write, memory_space::shared, to, bytes).async = true;
}

inline operand registers_in(const operand& o) { return parse_operand(between(o.text, "[", "]")); }

inline access_site& add_copy(builder& b, access_kind kind, access_shape shape, const operand& address) {
  access_site& site = add_site(b, kind, memory_space::global, b.copy(b.pair_bits(registers_in(address))), 16);
  site.shape = shape;
  site.async = site.past_l1 = true;
  return site;
}

/// The first operand's registers hold the shared address, a load's barrier, and then the coordinates.
inline void copy_box(builder& b) {
  const bool loads = b.opcode == "UTMALDG";
  const operand held = registers_in(b.take());
  access_site& site =
      add_copy(b, loads ? access_kind::read : access_kind::write, access_shape::box, b.take());
  if (loads) site.signals = b.bits(held, 1);
  const std::size_t dimensions = b.which({"", "1D", "2D", "3D", "4D", "5D"}) % 6;
  for (std::size_t d = 0; d < dimensions; ++d) site.operands.push_back(b.bits(held, d + (loads ? 2 : 1)));
}

/// The modifiers name the destination's space and then the source's. The size counts 16 bytes.
inline void copy_run(builder& b) {
  const operand& to = b.take();
  const operand& from = b.take();
  if (!b.has("G")) return;
  const bool loads = b.modifiers.starts_with('S');
  access_site& site =
      add_copy(b, loads ? access_kind::read : access_kind::write, access_shape::run, loads ? from : to);
  if (loads) site.signals = b.bits(registers_in(to), 1);
  site.operands = {b.compute([](word a, word, word, word) { return (a & 0xffff) * 16; }, b.take_value())};
}

/// A block that asks for another's work is refused, so every block does its own.
inline void steal_work(builder& b) {
  b.context.code.steals_work = true;
  b.context.code.assumed.add(describing::assumption::claimed_work);
}

inline void access_image(builder& b) {
  const bool writes = b.opcode == "SUST" || b.opcode == "SURED";
  b.take_predicate();
  for (int n = 0; n < (b.opcode.starts_with("SU") ? 1 : 2) && !writes; ++n)
    set_unknown(b, b.take(), b.opcode.starts_with("SU") ? words_in(width_of(b)) : 1);
  add_site(b, writes ? access_kind::write : access_kind::read, memory_space::global, texel_address(b), 4);
}

inline void set_product_types(builder& b) {
  constexpr element types[] = {element::bf16, element::tf32};
  if (const std::size_t found = b.which({"BF16", "TF32"}); found < 2) b.out.type = types[found];
  b.out.accumulate =
      is_floating(b.out.type) ? (b.out.type == element::f64 ? element::f64 : element::f32) : element::i32;
  if (b.has("F16") && !b.has("F32")) b.out.accumulate = element::f16;
}

/// `mma` and `wgmma`. The shape is written 16816 or 64x256x16, and the four warps of a `wgmma` share one
/// product.
inline void multiply_matrices(builder& b) {
  set_product_types(b);
  std::vector<word> shape;
  for (const std::string_view part : io::split(b.modifiers, ".")) {
    if (!shape.empty() || !io::is_digit(part[0])) continue;
    const std::size_t m = part[0] == '1' ? 2 : 1;
    std::vector<std::string_view> sizes = io::split(part, "x");
    if (sizes.size() == 1 && part.size() > m + 1)
      sizes = {part.substr(0, m), part.substr(m, 1), part.substr(m + 1)};
    for (const std::string_view size : sizes)
      shape.push_back(std::min<word>(io::parse<word>(size).value_or(0), 512));
  }
  if (shape.size() != 3) refuse("its shape is missing");
  const word results = shape[0] * shape[1] / (b.opcode.ends_with("GMMA") ? 4 : 1);
  b.out.products = b.literal(results * shape[2] / (b.has("SP") ? 2 : 1));
  set_unknown(b, b.take(), results * static_cast<word>(bytes_in(b.out.accumulate)) / (4 * warp_lanes));
  b.out.synchronous = !b.opcode.ends_with("GMMA");
  if (b.out.synchronous) return;
  // B, and A unless it is in registers, come from shared memory. Nsight Compute counts their bytes as passes.
  const word rows = shape[1] + (b.peek().is_register() ? 0 : shape[0]);
  const auto bytes =
      static_cast<int>(rows * shape[2] * static_cast<word>(bytes_in(b.out.type)) / (4 * warp_lanes));
  add_site(b, access_kind::read, memory_space::shared, b.literal(base_of(shared_window)), std::max(bytes, 1))
      .shape = access_shape::operands;
}

/// `tcgen05.mma`. Its descriptor has N / 8 from bit 17, M / 16 from bit 24, and A's type from bit 7; K is 32
/// bytes.
inline void multiply_in_tensor_memory(builder& b) {
  set_product_types(b);
  const auto found = std::find_if(b.operands.begin(), b.operands.end(),
                                  [](const operand& o) { return o.text.starts_with("idesc"); });
  if (found == b.operands.end()) refuse("its descriptor is missing");
  const slot descriptor = b.bits(registers_in(*found));
  const auto products = [](word d, word, word, word k) {
    return (d >> 17 & 63) * 8 * (d >> 24 & 31) * 16 * (k == 16 && (d >> 7 & 7) == 2 ? 8 : k);
  };
  b.out.products = b.compute(products, descriptor, zero, zero,
                             b.opcode == "UTCHMMA" ? 16 : (b.opcode == "UTCOMMA" ? 64 : 32));
  const auto type = [](word d, word, word, word) {
    constexpr element types[] = {element::f16, element::bf16, element::tf32, element::f16};
    return static_cast<word>(types[d >> 7 & 3]);
  };
  if (b.opcode == "UTCHMMA") b.out.product_type = b.compute(type, descriptor);
}

inline void load_tensor_memory(builder& b) {
  const std::size_t repeats =
      std::min<std::size_t>(io::parse<std::size_t>(between(b.modifiers, "x", ".")).value_or(1), 128);
  set_unknown(
      b, b.take(),
      repeats * (io::contains(b.modifiers, "256bit") ? 4 : (io::contains(b.modifiers, "128bit") ? 2 : 1)));
}

}  // namespace rafter::model::following::sass::meaning
#include <rafter/base/restore_macros.inc>
