// What the meaning of an instruction is written with: its operands as slots, and steps between them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/operands.hpp>
#include <rafter/isa/steps.hpp>

namespace rafter::model::following::sass {

/// What the instructions of one kernel share.
class decoding_context : public code_in_making {
 public:
  explicit decoding_context(kernel_code started) : code_in_making(std::move(started)) { slots_.fill(none); }
  virtual ~decoding_context() = default;

  /// The value of a symbol, a number or a sum of them; nothing if it is not defined.
  virtual std::optional<word> value_of(std::string_view expression) = 0;

  /// Registers get slots as they turn up, so that a small kernel has few.
  slot register_slot(operand_kind kind, std::size_t index) {
    slot& s = slots_[static_cast<std::size_t>(kind) * (zero_register + 1) + index];
    if (s == none) s = code.slots++;
    if (kind == operand_kind::vector) highest_register = std::max(highest_register, static_cast<int>(index));
    return s;
  }

  word function_address = 0;  ///< of the function that is being decoded
  int highest_register = 0;

 private:
  std::array<slot, 4 * (zero_register + 1)> slots_{};
};

/// Builds one instruction. Operands are taken in the order in which they are written.
class builder : public parsed_statement, public step_builder {
 public:
  decoding_context& context;
  const statement& source;

  builder(parsed_statement parsed, const statement& written, instruction& i, decoding_context& c)
      : parsed_statement(std::move(parsed)), step_builder(i, c), context(c), source(written) {}

  [[nodiscard]] bool at_end() const { return next_ == operands.size(); }
  [[nodiscard]] std::size_t left() const { return operands.size() - next_; }
  [[nodiscard]] const operand& peek() const {
    if (at_end()) refuse("it has too few operands");
    return operands[next_];
  }
  const operand& take() {
    const operand& o = peek();
    ++next_;
    return o;
  }
  [[nodiscard]] bool at_predicate() const { return !at_end() && peek().is_predicate(); }
  /// PT, which reads as true and takes no result, where the next operand is no predicate.
  operand take_predicate() {
    return at_predicate() ? take() : operand{operand_kind::predicate, "PT", "", true_predicate};
  }

  /// The bits of an operand, or of the register or word `after` it, without its signs.
  slot bits(const operand& o, std::size_t after = 0) {
    if (o.is_register())
      return o.index + after >= zero_register ? zero : context.register_slot(o.kind, o.index + after);
    if (o.is_predicate()) return o.is_fixed() ? one : context.register_slot(o.kind, o.index);
    if (o.kind == operand_kind::constant) {
      out.constant_read = fixed_constant_address(o);
      return context.constant_slot({out.constant_read + 4 * after, 4});
    }
    std::string_view text = o.text;
    const bool high = text.starts_with("32@hi");
    if (high || text.starts_with("32@lo")) text.remove_prefix(5);
    const std::optional<word> value = context.value_of(text);
    return value ? literal((high || after > 0 ? *value >> 32 : *value) & low_word) : unknown();
  }

  /// 32 bits. A negated one keeps its carry in bit 32 if `with_carry`.
  slot value(const operand& o, bool with_carry = false) {
    const slot x = bits(o);
    if (o.absolute)
      return compute([](word a, word, word, word) { return static_cast<word>(std::abs(as_signed(a))); }, x);
    if (!o.negated && !o.inverted) return x;
    return compute([](word a, word plus, word, word mask) { return ((~a & low_word) + plus) & mask; }, x,
                   o.negated ? one : zero, zero, with_carry ? ~word{0} : low_word);
  }
  slot take_value() { return value(take()); }

  /// 64 bits, without its signs.
  slot pair_bits(const operand& o) { return join(bits(o), bits(o, 1)); }
  slot pair(const operand& o) {
    if (!o.negated && !o.inverted) return pair_bits(o);
    return compute([](word a, word plus, word, word) { return ~a + plus; }, pair_bits(o),
                   o.negated ? one : zero);
  }

  /// 0 or 1. A register stands for its sign.
  slot truth(const operand& o) {
    const slot x =
        o.is_predicate() ? bits(o) : compute([](word a, word, word, word) { return a >> 31; }, bits(o));
    if (!o.inverted) return x;
    return x == one ? zero : compute([](word a, word, word, word) { return a ^ 1; }, x);
  }
  slot take_truth(slot otherwise = one) { return at_end() ? otherwise : truth(take()); }

  /// Writes a register, or the one `after` it. The step that made the value writes it directly where it can.
  void set(const operand& o, slot result, std::size_t after = 0) {
    if (!o.is_register() && !o.is_predicate()) refuse("its result must go to a register");
    if (o.is_fixed() || o.index + after >= zero_register) return;
    set_slot(context.register_slot(o.kind, o.index + after), result,
             o.kind == operand_kind::uniform || o.kind == operand_kind::uniform_predicate);
  }
  void set_pair(const operand& o, slot result) {
    set(o, low_half(result));
    set(o, high_half(result), 1);
  }
  /// The address of a constant that no register indexes.
  word fixed_constant_address(const operand& o) {
    const auto [address, index] = constant_address(o);
    if (index != zero) refuse("only a load can index a constant");
    return address;
  }

  /// `c[bank][register + offset]`, or `c[symbol]` in code that is not linked.
  std::pair<word, slot> constant_address(const operand& o) {
    const std::string_view first = between(o.text, "[", "]");
    const std::optional<word> bank = number_in(first);
    std::string_view inside = between(o.text.substr(std::min(o.text.size(), first.size() + 3)), "[", "]");
    word address = base_of(bank && *bank < first_named_buffer - first_bank ? first_bank + *bank
                                                                           : first_named_buffer - 1);
    if (!bank) address += constant_symbol(first, address);
    slot index = zero;
    while (!inside.empty()) {
      const std::string_view term =
          inside.starts_with('`') ? std::exchange(inside, {}) : io::take_until(inside, "+");
      if (const operand part = parse_operand(term); part.is_register()) {
        index = bits(part);
      } else {
        address += context.value_of(term).value_or(0) & (bank ? ~word{0} : 0xffff);
      }
    }
    return {address, index};
  }

 private:
  word constant_symbol(std::string_view expression, word otherwise) {
    return context.value_of(expression).value_or(otherwise) - otherwise;
  }

  std::size_t next_ = 0;
};

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
