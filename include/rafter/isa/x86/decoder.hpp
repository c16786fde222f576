// What an x86-64 instruction reads and writes, and its class.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>

#include <rafter/isa/x86/form.hpp>
#include <rafter/isa/x86/forms.hpp>
#include <rafter/isa/x86/table.hpp>

namespace rafter::io::assembly::x86 {

class decoder {
 public:
  decoder(std::string_view text, const assignments& assigned) {
    read_mnemonic(text);
    const bool direct =
        (out_.mnemonic.starts_with('j') || out_.mnemonic.starts_with("call") || out_.mnemonic == "loop") &&
        is_label(text);
    const bool att = contains(text, "%") || (text.starts_with('$') && !contains(text, "["));
    for (const std::string_view one : split_operands(direct ? "" : text)) {
      if (one[0] != '{') operands_.push_back(parse_operand(one, att));  // not a rounding mode
    }
    if (att) std::reverse(operands_.begin(), operands_.end());  // the destination comes first from here on
    for (const operand& o : operands_) out_.widest = std::max(out_.widest, is_vector(o.reg) ? o.bytes : 0);
    if (out_.mnemonic.starts_with("xchg") && operands_.size() == 2 && operands_[0].bytes == 2 &&
        operands_[0].reg != no_register && operands_[0].reg == operands_[1].reg) {  // objdump's two-byte nop
      out_.mnemonic = "nop";
      operands_.clear();
    }
    look_up(assigned);
    if (row_ == nullptr || !row_->names.empty()) find_form();
    if (row_ == nullptr) return;

    out_.known = true;
    out_.traits = row_->traits | (repeated_ ? leaves : 0U);
    out_.kind = row_->kind;
    out_.extra = row_->extra;
    if (row_->kind == op::branch) out_.target = branch_target(trim(text));
    set_type();
    set_registers();
    set_flags();
    set_implicit_registers();
    set_memory();
    set_linear();
    set_scaling();
  }

  instruction result() && { return std::move(out_); }

 private:
  /// What stands in angle brackets is only objdump's name for the address before it.
  static bool is_label(std::string_view target) {
    target = trim(take_until(target, "<"));
    return !target.starts_with('*') && !contains(target, "[") && parse_register(target).reg == no_register;
  }

  void read_mnemonic(std::string_view& text) {
    constexpr std::string_view prefixes =
        " lock rep repz repe repnz repne notrack bnd data16 addr32 cs ds es ss fs gs rex64 rex.w {vex} "
        "{evex} ";
    do {
      out_.atomic = out_.atomic || out_.mnemonic == "lock";
      repeated_ = repeated_ || out_.mnemonic.starts_with("rep");
      out_.mnemonic = lower(take_until(text, " \t"));
      text = trim(text);
    } while (!text.empty() && is_among(out_.mnemonic, prefixes));
    if (out_.mnemonic.starts_with("ret") || out_.mnemonic.starts_with("bs") ||
        out_.mnemonic.starts_with("nop"))
      repeated_ = false;  // padding, and tzcnt's old spelling
  }

  void look_up(const assignments& assigned) {
    static const instruction_table table(x86_rows);
    const auto find = [&](const std::string& name) {
      const auto own = assigned.find(name);
      return row_ = own != assigned.end() ? &own->second : table.find(name);
    };
    name_ = out_.mnemonic;
    if (name_.empty()) return;
    encoded_vex_ = name_[0] == 'v';
    const bool general = out_.widest == 0 && !encoded_vex_;
    if (find(name_) != nullptr && !(general && (row_->traits & packed) != 0 && !row_->names.empty()))
      return;  // movq and popcntq are both kinds
    if (encoded_vex_ && find(name_.erase(0, 1)) != nullptr) return;
    const std::size_t suffix =
        name_.empty() ? std::string_view::npos : std::string_view("bwlqxyz").find(name_.back());
    row_ = nullptr;
    if (suffix == std::string_view::npos) return;
    name_.pop_back();
    suffix_bytes_ = suffix < 4 ? 1 << suffix : 16 << (suffix - 4);
    find(name_);
  }

  /// The form's roles stand in for a class where the table of classes has none.
  void find_form() {
    out_.form = form_of(out_.mnemonic, operands_);
    profile_ = forms.find(out_.form);
    if (profile_ == nullptr && suffix_bytes_ > 0) {
      out_.form = form_of(out_.mnemonic.substr(0, out_.mnemonic.size() - 1), operands_, suffix_bytes_);
      profile_ = forms.find(out_.form);
    } else if (row_ == nullptr) {
      suffix_bytes_ = 0;
    }
    if (profile_ == nullptr || row_ != nullptr) return;
    const bool writes = profile_->has(role::writes_first) || profile_->has(role::stores);
    by_roles_ = {"?", op::logic,
                 (out_.widest > 0 ? packed : 0U) | (writes ? overwrites : compares) |
                     (profile_->has(role::sets_flags) ? sets_flags : 0U) |
                     (profile_->has(role::uses_flags) ? uses_flags : 0U) | (operands_.empty() ? leaves : 0U)};
    row_ = &by_roles_;
    out_.classed = false;
  }

  [[nodiscard]] element vector_element() const {
    const std::string_view source =
        std::string_view(name_).substr(0, name_.starts_with("cvts") && name_[4] != 'i' ? 5 : name_.size());
    if (name_[0] != 'p' || name_.starts_with("perm")) {
      if (source.ends_with("ps") || source.ends_with("ss")) return element::f32;
      if (source.ends_with("pd") || source.ends_with("sd")) return element::f64;
    }
    if (name_.ends_with('q') && !name_.ends_with("2dq")) return element::i64;
    return name_.ends_with('b') ? element::i8 : (name_.ends_with('w') ? element::i16 : element::i32);
  }

  void set_type() {
    out_.type = row_->type.value_or(element::i64);
    if (row_->kind == op::div && out_.widest == 0 && !row_->type && !operands_.empty() &&
        (operands_[0].bytes > 0 ? operands_[0].bytes : suffix_bytes_) % 8 != 0)
      out_.type = element::i32;
    if (!out_.has(packed) || out_.widest == 0) return;
    out_.type = row_->type.value_or(vector_element());
    scalar_ = is_floating(out_.type) && rafter::detail::arithmetic_ops.has(row_->kind) &&
              row_->kind != op::special && (name_.ends_with("ss") || name_.ends_with("sd"));
    out_.lanes = scalar_ ? 1 : out_.widest / bytes_in(out_.type);
    if (out_.kind == op::permute && out_.widest == 16) out_.kind = op::shuffle;  // it has no lanes to cross
  }

  void set_registers() {
    const bool same = operands_.size() >= 2 && operands_.back().reg != no_register &&
                      operands_.back().reg == operands_[operands_.size() - 2].reg;
    out_.idiom = out_.has(zeroes) && same;
    if (out_.idiom && !name_.starts_with("pcmpeq")) out_.kind = op::other;  // done in renaming
    out_.copies_register = out_.kind == op::other && out_.has(moves) && operands_.size() == 2 &&
                           operands_[0].bytes >= 4 && operands_[0].mask == no_register &&
                           operands_[0].reg != no_register && operands_[1].reg != no_register;

    const bool three_operands = encoded_vex_ || (name_ == "imul" && operands_.size() == 3);
    const bool loads_scalar =
        out_.has(moves) && out_.has(one_element) && operands_.size() == 2 && operands_[1].memory;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const operand& o = operands_[i];
      const bool written = (i == 0 || (i == 1 && name_ == "mulx")) && !out_.has(compares) &&
                           name_ != "push" && !implicit_result();
      const bool merges = o.mask != no_register && !o.zeroing && is_vector(o.reg);
      const bool partial = o.reg != no_register && o.bytes < 4;  // the rest of the register stays
      const bool tied = profile_ != nullptr && o.reg != no_register && i == 0
                            ? profile_->has(role::reads_first) && out_.form.find("{k}") == std::string::npos
                            : !(out_.has(overwrites) || three_operands || loads_scalar);
      const bool read = !written || merges || partial || out_.has(accumulates) || tied;
      if (written && o.reg != no_register) out_.in_place = read;
      if (o.immediate) out_.immediate = *o.immediate;
      if (o.mask != no_register) out_.reads.push_back(o.mask);
      if (o.memory) {
        out_.memory = o.memory;
        out_.loads = read && !out_.has(no_memory);
        out_.stores = written && !out_.has(no_memory);
        if (out_.has(moves) && written) out_.loads = false;
      }
      if (o.reg == no_register) continue;
      if (read && (!out_.idiom || partial)) out_.reads.push_back(o.reg);
      if (written || name_ == "xchg") out_.writes.push_back(o.reg);
    }
  }

  void set_flags() {
    const std::size_t stem = name_.starts_with("cmov") ? 4 : (name_.starts_with("set") ? 3 : 1);
    const std::string condition = out_.has(uses_flags) ? name_.substr(std::min(stem, name_.size())) : "";
    const bool by_carry = is_among(condition, " b c nae ae nb nc ");
    if (out_.has(uses_flags) && !by_carry) out_.reads.push_back(flags_register);
    if (out_.has(uses_carry) || by_carry || is_among(condition, " be na a nbe "))
      out_.reads.push_back(carry_flag);
    if (out_.has(sets_flags) && !out_.has(only_carry)) out_.writes.push_back(flags_register);
    if (out_.has(sets_flags) && !out_.has(keeps_carry)) out_.writes.push_back(carry_flag);
  }

  [[nodiscard]] bool implicit_result() const {
    return out_.widest == 0 && operands_.size() == 1 && (name_.ends_with("mul") || name_.ends_with("div")) &&
           name_[0] != 'f';
  }

  void set_implicit_registers() {
    const auto touch = [this](std::initializer_list<int> read, std::initializer_list<int> written) {
      out_.reads.insert(out_.reads.end(), read);
      out_.writes.insert(out_.writes.begin(), written);
    };
    if (implicit_result()) name_.ends_with("div") ? touch({rax, rdx}, {rax, rdx}) : touch({rax}, {rax, rdx});
    if (name_ == "mulx") touch({rdx}, {});
    if (row_->kind == op::fma && operands_.size() == 3)
      out_.accumulator = operands_[contains(name_, "132") ? 1 : (contains(name_, "213") ? 2 : 0)].reg;
    if (contains(name_, "blendv") && operands_.size() == 4) out_.accumulator = operands_[3].reg;
    if (row_->kind == op::gather && !operands_.empty()) clear_gather_mask();
    if (!encoded_vex_ && operands_.size() == 2 && contains(name_, "blendv")) touch({first_vector}, {});
    if (operands_.empty() && row_->kind == op::logic && out_.classed)
      touch({rax}, {is_among(name_, " cwd cdq cqo cwtd cltd cqto ") ? rdx : rax});
    if (name_[0] == 'f' && row_->type && !row_->names.empty()) {
      touch({x87_stack}, {x87_stack});
      out_.stores = out_.memory && contains(name_, "st");
      out_.loads = out_.memory && !out_.stores;
    }
    if (name_ == "push" || name_ == "pop") {
      out_.memory = address{rsp, no_register, 1, -8};
      out_.loads = name_ == "pop";
      out_.stores = name_ == "push";
    }
  }

  void clear_gather_mask() {
    const int mask = operands_[0].mask != no_register ? operands_[0].mask : operands_.back().reg;
    if (mask != no_register) out_.writes.push_back(mask);
    out_.accumulator = operands_[0].reg;
    out_.stores = operands_[0].memory.has_value();  // a scatter
    out_.loads = out_.loads && !out_.stores;
  }

  [[nodiscard]] int memory_bytes() const {
    int general = 0;
    for (const operand& o : operands_) {
      if (o.memory && o.broadcast) return bytes_in(out_.type);
      if (o.memory && o.bytes > 0) return o.bytes;
      if (o.reg != no_register && !is_vector(o.reg)) general = o.bytes;
    }
    if (out_.widest == 0) {
      const bool extends = name_.size() == 6 && (name_.starts_with("movz") || name_.starts_with("movs"));
      if (extends) return name_[4] == 'b' ? 1 : (name_[4] == 'w' ? 2 : 4);
      if (name_.starts_with("set")) return 1;
      return suffix_bytes_ > 0 ? suffix_bytes_ : (general > 0 ? general : 8);
    }
    if (suffix_bytes_ > 0) return suffix_bytes_;
    if (scalar_ || out_.has(one_element)) return bytes_in(out_.type);
    if (name_ == "movddup" && out_.widest == 16) return 8;
    if (name_.starts_with("pmov") &&
        (contains(name_, "bd") || contains(name_, "wq") || contains(name_, "db") || contains(name_, "qw")))
      return out_.widest / 4;
    if (name_.starts_with("pmov") && (contains(name_, "bq") || contains(name_, "qb"))) return out_.widest / 8;
    return out_.has(half_width) ? out_.widest / 2 : out_.widest;
  }

  void set_memory() {
    if (!out_.loads && !out_.stores) return;
    out_.memory_bytes = memory_bytes();
    out_.vector_memory = out_.widest > 0;
    out_.non_temporal = out_.stores && name_.starts_with("movnt");
    out_.atomic = out_.stores && (out_.atomic || name_ == "xchg");
    if (out_.has(moves) || out_.atomic) out_.kind.reset();
    if (out_.has(one_element)) out_.extra = {};  // that was the move between register files
    if (out_.kind == op::permute && out_.has(half_width) && out_.loads)  // the load crosses the lanes
      out_.kind = name_.starts_with("insert") ? op::logic : op::shuffle;
  }

  void set_linear() {
    if (out_.writes.empty() || (out_.writes[0] >= first_vector && !out_.stores) || out_.widest > 0) return;
    const int to = out_.stores ? loaded_value : out_.writes[0];  // unoptimised code counts in memory
    const operand from = operands_.size() > 1 ? operands_.back() : operand{};
    const int sign = name_ == "sub" || name_ == "dec" ? -1 : 1;
    if (name_ == "lea" && out_.memory && out_.memory->symbol.empty()) {
      out_.linear = {out_.memory->base, out_.memory->index, out_.memory->scale, out_.memory->displacement};
    } else if (out_.memory && !(out_.stores && out_.loads && out_.kind == op::add)) {
      if ((name_ == "add" || name_ == "sub") && out_.loads) out_.linear = {to, loaded_value, sign};
    } else if (name_ == "neg" || name_ == "not") {
      out_.linear = {no_register, to, -1, name_ == "not" ? -1 : 0};
    } else if (out_.idiom) {
      out_.linear = linear_step{};
    } else if (out_.has(moves) || name_ == "cltq" || name_ == "cdqe") {
      out_.linear = {operands_.empty() ? rax : from.reg, no_register, 1, out_.immediate};
    } else if (name_ == "add" || name_ == "sub" || name_ == "inc" || name_ == "dec") {
      out_.linear = {to, from.reg, sign, wrapping_sum(0, operands_.size() == 1 ? 1 : out_.immediate, sign)};
    } else if (name_ == "or" && from.immediate > 0 && from.immediate < 4096) {  // onto low bits known to be 0
      out_.linear = {to, no_register, 1, out_.immediate};
    } else if (name_ == "adc" && from.immediate) {
      out_.linear = {to, no_register, 1, out_.immediate};
      out_.traits |= yields_flag;
    } else if ((name_ == "shl" || name_ == "sal") && from.reg == no_register) {
      out_.linear = {no_register, to, std::int64_t{1} << (operands_.size() == 1 ? 1 : out_.immediate & 31)};
    } else if (name_ == "imul" && from.immediate) {
      out_.linear = {no_register, operands_[operands_.size() - 2].reg, out_.immediate};
    }
  }

  /// In unoptimised code a counter may be in memory.
  [[nodiscard]] int source(std::size_t i) const {
    return operands_[i].memory ? loaded_value : operands_[i].reg;
  }

  void set_scaling() {
    if (out_.widest > 0 || operands_.empty() || out_.linear) return;
    const int first = source(0);
    const int last = source(operands_.size() - 1);
    if (name_ == "cmp") out_.compared = {first, last, -1, wrapping_sum(0, out_.immediate, -1)};
    if (name_ == "test" && first == last) out_.compared = linear_step{first};
    if (name_ == "imul" && operands_.size() == 2) out_.scaling = {first, last};
    if (name_.ends_with("div") && implicit_result()) out_.scaling = scaling_step{rax};  // as among one thread
    if ((name_ == "shr" || name_ == "sar") && (last == no_register || operands_.size() == 1))
      out_.scaling = {first, no_register,
                      std::ldexp(1, operands_.size() == 1 ? -1 : -static_cast<int>(out_.immediate & 63))};
    if (name_ == "shr" && out_.immediate == 8 * operands_[0].bytes - 1) out_.traits |= yields_flag;
    if (name_ == "and") out_.masking = {first, last, 1, out_.immediate};
  }

  instruction out_;
  std::vector<operand> operands_;
  const table_row* row_ = nullptr;
  const form_profile* profile_ = nullptr;
  table_row by_roles_{};
  std::string name_;  ///< as the table spells it
  int suffix_bytes_ = 0;
  bool encoded_vex_ = false;
  bool repeated_ = false;
  bool scalar_ = false;
};

/// "sp" is also AArch64's.
inline bool is_own_register(std::string_view word) {
  return word != "sp" && parse_register(word).reg != no_register;
}

inline instruction decode(std::string_view text, const assignments& assigned = {}) {
  return decoder(text, assigned).result();
}

}  // namespace rafter::io::assembly::x86
#include <rafter/base/restore_macros.inc>
