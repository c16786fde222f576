// What the meaning of an instruction is written with: its operands as slots, with their parts and lanes
// picked.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/family.hpp>
#include <rafter/isa/amdgpu/listing.hpp>
#include <rafter/isa/amdgpu/operands.hpp>
#include <rafter/isa/steps.hpp>

namespace rafter::model::following::amdgpu {

/// What the instructions before have left in a scalar register, in the order in which they are written.
struct scalar_origin {
  enum kind {
    other,
    literal,
    part_of_exec,
    aperture,
    program_counter,
    address,
    high_word,
    scratch_descriptor
  } is = other;
  word value = 0;
};

/// What the instructions of one kernel share.
class decoding_context : public code_in_making {
 public:
  const family& generation;
  const kernel_facts& facts;
  std::array<scalar_origin, file_registers> origins{};
  word program_counter = 0;        ///< as it was last read
  std::string_view indexed_moves;  ///< the operands that `s_set_gpr_idx_on` has made relative

  decoding_context(kernel_code started, const family& f, const kernel_facts& k)
      : code_in_making(std::move(started)), generation(f), facts(k) {
    slots_.fill(none);
    slots_[key_of(register_file::scalar, exec)] = enabled_low;
    slots_[key_of(register_file::scalar, exec + 1)] = enabled_high;
  }
  virtual ~decoding_context() = default;

  /// Where an address in the code object lies in a launch's memory.
  virtual word placed(word address) = 0;

  /// Registers get slots as they turn up, so that a small kernel has few.
  slot register_slot(register_file file, std::size_t index) {
    slot& s = slots_[key_of(file, index)];
    return s != none ? s : s = code.slots++;
  }
  [[nodiscard]] bool uses(register_file file, std::size_t index) const {
    return slots_[key_of(file, index)] != none;
  }

 private:
  static std::size_t key_of(register_file file, std::size_t index) {
    return static_cast<std::size_t>(file) * file_registers +
           std::min(index, file == register_file::scalar ? scc : file_registers - 1);
  }

  std::array<slot, 3 * file_registers> slots_{};
};

/// Builds one instruction. The first operand is its result, and its sources are counted from `first_source`.
class builder : public parsed_statement, public step_builder {
 public:
  decoding_context& context;
  const statement& written;
  std::size_t first_source = 1;
  std::size_t part = 0;    ///< of a packed instruction, which is built once for each
  slot permuted = none;    ///< stands for the first source, once it has come from another lane
  slot writes_lane = one;  ///< the others keep their old result

  builder(const statement& s, instruction& i, decoding_context& c)
      : parsed_statement(""), step_builder(i, c), context(c), written(s) {}

  /// The halves of a dual instruction share a builder, so that both read before either writes.
  void start(std::string_view text) {
    static_cast<parsed_statement&>(*this) = parsed_statement(text);
    first_source = 1;
  }

  [[nodiscard]] const operand& at(std::size_t n) const {
    if (n >= operands.size()) refuse("it has too few operands");
    return operands[n];
  }
  [[nodiscard]] std::size_t sources() const {
    return operands.size() - std::min(first_source, operands.size());
  }
  [[nodiscard]] const operand& source_operand(std::size_t n) const { return at(first_source + n); }
  [[nodiscard]] std::size_t mask_words() const { return code().lanes / 32; }
  [[nodiscard]] scalar_origin origin_of(const operand& o) const {
    return o.is_scalar() ? context.origins[o.index] : scalar_origin{};
  }
  void note_origin(const operand& o, const scalar_origin& origin, std::size_t nth = 0) {
    if (o.is_scalar()) context.origins[o.index + nth] = origin;
  }

  /// An operand's `nth` word, without its signs.
  slot bits(const operand& o, std::size_t nth = 0) {
    if (o.file == register_file::constant) return literal(nth < 2 ? number(o) >> 32 * nth & low_word : 0);
    if (o.file == register_file::other) return o.text == "off" ? zero : unknown();
    if (nth >= o.count || (o.is_scalar() && o.index == null_register)) return zero;
    return context.register_slot(o.file, o.index + nth);
  }
  slot pair(const operand& o) { return join(bits(o), bits(o, 1)); }

  /// So many bits from `first` on.
  slot field(slot x, word first, word width, bool signs = false) {
    const auto pick = [](word a, word from, word sign, word mask) {
      return (((a >> from & mask) ^ sign) - sign) & low_word;
    };
    return compute(pick, x, literal(first), literal(signs ? word{1} << (width - 1) : 0),
                   (word{1} << width) - 1, step_kind::choice);
  }
  slot with_field(slot old, slot x, word first, word width) {
    const auto put = [](word before, word a, word from, word mask) {
      return (before & ~(mask << from)) | (a & mask) << from;
    };
    return compute(put, old, x, literal(first), (word{1} << width) - 1, step_kind::choice);
  }

  /// The 32 bits of source `n` that `op_sel` or SDWA pick; 0 if there is no such source.
  slot value(std::size_t n) {
    if (n >= sources()) return zero;
    const operand& o = source_operand(n);
    if (packed) {
      const word picked = (part == 0 ? number_of("op_sel", n) : number_of("op_sel_hi", n, 1)) & 1;
      return source.bits == 32 ? bits(o, picked) : field(bits(o), 16 * picked, 16);
    }
    const slot x = n == 0 && permuted != none ? permuted : bits(o);
    if (!named("sdwa")) {
      const word half = o.half.value_or(number_of("op_sel", n));
      return half != 0 || (source.bits == 16 && keeps_other_half() && o.is_vector()) ? field(x, 16 * half, 16)
                                                                                     : x;
    }
    const auto [first, width] = selected(n == 0 ? "src0_sel" : (n == 1 ? "src1_sel" : ""));
    return width < 32 ? field(x, first, width, o.extends) : x;
  }
  slot wide_value(std::size_t n) { return n < sources() ? join(value(n), bits(source_operand(n), 1)) : zero; }

  /// Each lane's bit of a mask. On RDNA llvm-objdump names one register for a mask, even of 64 lanes.
  slot lane_bit(const operand& mask) { return bit_of(mask, lane_index); }
  slot bit_of(operand mask, slot lane) {
    mask.count = mask_words();
    return compute([](word low, word high, word n, word) { return (low | high << 32) >> (n & 63) & 1; },
                   bits(mask), mask.count > 1 ? bits(mask, 1) : zero, lane, 0, step_kind::choice);
  }

  void set(const operand& o, slot x, std::size_t nth = 0) {
    if (!o.is_scalar() && !o.is_vector()) refuse("its result must go to a register");
    if (nth >= o.count || (o.is_scalar() && o.index == null_register)) return;
    if (o.is_exec()) out.effect = control::write_exec;
    note_origin(o, {}, nth);
    set_slot(context.register_slot(o.file, o.index + nth), x, o.is_scalar());
  }
  void set_mask(operand o, slot holds) {
    o.count = mask_words();
    for (std::size_t n = 0; n < mask_words(); ++n) set(o, ballot(*this, holds, 32 * n), n);
  }
  void set_flag(slot holds) { set(scalar_register(scc), holds); }
  slot flag() { return bits(scalar_register(scc)); }

  /// Up to 32 bits, to the part of the first operand that the instruction picks.
  void set_result(slot x) {
    const operand& to = at(0);
    if (packed && result.bits == 32) return set(to, x, part);
    if (packed && part == 0) return static_cast<void>(low_part_ = x);
    if (packed) return set(to, with_field(low_part_, x, 16, 16));
    const auto [first, width] = selected("dst_sel");
    if (width < 32) {
      x = with_field(has("dst_unused:UNUSED_PRESERVE") ? bits(to) : zero, x, first, width);
      if (has("dst_unused:UNUSED_SEXT")) x = field(x, 0, first + width, true);
    } else if (const word half = to.half.value_or(result.bits == 16 ? number_of("op_sel", sources()) : 0);
               to.half || half != 0 || keeps_other_half()) {
      x = with_field(bits(to), x, 16 * half, 16);
    }
    set(to, writes_lane == one ? x : chosen(*this, writes_lane, x, bits(to)));
  }
  void set_wide_result(slot x) {
    set(at(0), low_half(x));
    set(at(0), high_half(x), 1);
  }

 private:
  /// Of a result of 16 bits. CDNA clears it instead.
  [[nodiscard]] bool keeps_other_half() const {
    return result.bits == 16 && context.generation.is_rdna() && stem.starts_with("v_") && !named("sdwa") &&
           !named("_pk") && !named("pack");
  }

  /// SDWA's `BYTE_n` or `WORD_n`, as its first bit and its width.
  [[nodiscard]] std::pair<word, word> selected(std::string_view name) const {
    const std::string_view picked = value_of(name);
    const word width = picked.starts_with("BYTE_") ? 8 : (picked.starts_with("WORD_") ? 16 : 32);
    return {width < 32 ? width * static_cast<word>(picked.back() - '0') % 32 : 0, width};
  }

  /// A constant with a point has the instruction's width. A double's literal is its top word.
  [[nodiscard]] word number(const operand& o) const {
    if (o.text.ends_with("_base"))
      return base_of(io::contains(o.text, "shared") ? shared_window : local_window);
    if (const std::optional<word> whole = io::number_in(o.text))
      return source.kind == 'f' && source.bits == 64 && o.text.starts_with("0x") && *whole <= low_word
                 ? *whole << 32
                 : *whole;
    const double real = std::clamp(io::parse<double>(o.text).value_or(0), -4.0, 4.0);
    return source.bits == 64 ? std::bit_cast<word>(real)
                             : std::bit_cast<std::uint32_t>(static_cast<float>(real));
  }

  slot low_part_ = zero;
};

namespace meaning {

inline void nothing(builder& /*b*/) {}

/// Every result is unknown, but differs where the operands do.
inline void opaque(builder& b) {
  if (b.part > 0) return;
  std::array<slot, 3> inputs{zero, zero, zero};
  for (std::size_t n = 0; n < std::min(inputs.size(), b.sources()); ++n)
    inputs[n] = b.bits(b.source_operand(n));
  const slot result = b.unknown(inputs[0], inputs[1], inputs[2]);
  for (std::size_t n = 0; n < b.at(0).count; ++n)
    b.set(b.at(0), n == 1 && b.result.bits == 64 ? zero : result, n);
}

}  // namespace meaning

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
