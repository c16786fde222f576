// What an AArch64 instruction reads and writes, and its class.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>

#include <rafter/isa/aarch64/form.hpp>
#include <rafter/isa/aarch64/forms.hpp>
#include <rafter/isa/aarch64/table.hpp>
#include <rafter/kernel/dynamic.hpp>

namespace rafter::io::assembly::aarch64 {

inline constexpr int shortest_scalable = 16;  ///< bytes

/// Apple writes "fmla.4s v0, v1, v2[1]" for "fmla v0.4s, v1.4s, v2.s[1]".
inline std::string_view in_arms_syntax(std::string_view text) {
  std::string_view operands = text;
  std::string_view arrangement = take_until(operands, " \t");
  std::string out(take_until(arrangement, "."));
  if (arrangement.empty() || out == "b" || out == "B" || out == "bc" || !contains(operands, "v")) return text;
  out += ' ';
  for (std::size_t i = 0; i < operands.size();) {
    const bool names_vector = operands[i] == 'v' && i + 1 < operands.size() && is_digit(operands[i + 1]) &&
                              contains(" \t,{", out.substr(out.size() - 1));
    const std::size_t end =
        names_vector ? std::min(operands.find_first_not_of("0123456789", i + 1), operands.size()) : i + 1;
    out += operands.substr(i, end - i);
    if (names_vector)
      (out += '.') +=
          operands.substr(end).starts_with('[') ? arrangement.substr(arrangement.size() - 1) : arrangement;
    i = end;
  }
  return intern(out);
}

class decoder {
 public:
  /// `scalable_bytes` is the length of SVE's vectors.
  decoder(std::string_view text, const assignments& assigned, int scalable_bytes = shortest_scalable)
      : scalable_bytes_(scalable_bytes) {
    static const instruction_table table(aarch64_rows);
    text = in_arms_syntax(text);
    out_.mnemonic = lower(take_until(text, " \t"));
    const auto own = assigned.find(out_.mnemonic);
    const table_row* row = own != assigned.end() ? &own->second : table.find(out_.mnemonic);
    std::vector<std::string_view> operands = split_operands(text);
    const bool branches = row != nullptr && row->kind == op::branch;
    if (branches && !operands.empty()) out_.target = branch_target(operands.back());
    if (out_.mnemonic.starts_with("adr") && operands.size() == 2 && !contains(operands[1], "["))
      out_.immediate = address_of(operands.back());
    if (!out_.target.empty() || out_.immediate != 0) operands.pop_back();
    const std::string lowered = lower(text);
    for (std::string_view& one : operands)
      one = std::string_view(lowered).substr(static_cast<std::size_t>(one.data() - text.data()), one.size());

    if (own == assigned.end()) out_.form = form_of(out_.mnemonic, operands);
    profile_ = forms.find(out_.form);
    const table_row by_roles{"?", op::logic};
    out_.classed = row != nullptr;
    if (row == nullptr && profile_ != nullptr && !operands.empty() && !contains(text, "[x")) row = &by_roles;
    if (row == nullptr) return;
    out_.known = true;
    out_.traits = row->traits;
    if (profile_ != nullptr && !branches)
      out_.traits |= (profile_->has(role::sets_flags) ? sets_flags : 0U) |
                     (profile_->has(role::uses_flags) ? uses_flags : 0U) |
                     (profile_->has(role::writes_first) ? 0U : compares);
    out_.kind = row->kind;
    for (const std::string_view one : operands) take(one);
    out_.has(moves) ? transfer() : compute(row->type);
    if (out_.memory && !out_.memory->symbol.empty())  // it must outlive the lowered copy
      out_.memory->symbol = text.substr(static_cast<std::size_t>(out_.memory->symbol.data() - lowered.data()),
                                        out_.memory->symbol.size());
    if (out_.has(uses_flags)) out_.reads.push_back(flags_register);
    if (out_.has(sets_flags)) out_.writes.push_back(flags_register);
  }

  instruction result() && { return std::move(out_); }

 private:
  void take(std::string_view operand) {
    if (operand[0] == '[') {
      take_address(operand);
    } else if (out_.memory) {  // post-indexed
      out_.write_back = {out_.memory->base, parse_register(operand).id, 1,
                         parse_immediate(operand).value_or(0)};
    } else if (operand[0] == '{') {
      for (const named_register& r : parse_list(operand)) registers_.push_back(sized(r));
    } else if (const named_register r = parse_register(operand); r.bytes > 0) {
      registers_.push_back(sized(r));
      merges_ = merges_ || (operand.ends_with("/m") && registers_.size() == 2);
    } else if (const auto number = parse_immediate(operand)) {
      out_.immediate = *number;
      first_immediate_ = first_immediate_.value_or(*number);
    } else if (operand.starts_with("mul ")) {
      scale_ = parse_immediate(trim(operand.substr(4))).value_or(1) & 31;
    } else if (contains(operand, " ")) {
      scale_ = scale_of(operand);
    }
  }

  [[nodiscard]] named_register sized(named_register r) const {
    if (r.scalable && is_vector(r.id)) r.bytes = scalable_bytes_;
    return r;
  }

  /// Of "lsl 2" or "sxtw #3".
  static std::int64_t scale_of(std::string_view modifier) {
    const bool left = modifier.starts_with("lsl") || contains(modifier, "xt");
    take_until(modifier, " ");
    return left ? std::int64_t{1} << (parse_immediate(trim(modifier)).value_or(0) & 31) : 0;
  }

  void take_address(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, "[],!");
    address& a = out_.memory.emplace();
    if (!parts.empty()) a.base = parse_register(parts[0]).id;
    if (parts.size() > 1) {
      a.index = parse_register(parts[1]).id;
      a.displacement = parse_immediate(parts[1]).value_or(0);
      if (contains(parts[1], ":")) a.symbol = parts[1];
    }
    counts_vectors_ = parts.size() > 2 && parts[2].starts_with("mul");
    if (parts.size() > 2 && !counts_vectors_) a.scale = scale_of(parts[2]);
    if (text.ends_with('!')) out_.write_back = {a.base, no_register, 1, a.displacement};
  }

  void transfer() {
    const std::string& name = out_.mnemonic;
    if (!out_.memory) out_.memory.emplace();  // a literal, relative to the program counter
    out_.kind.reset();
    out_.stores = name.starts_with("st");
    out_.loads = !out_.stores;
    out_.atomic = contains(name, "xr") ? out_.stores
                                       : name.starts_with("swp") || name.starts_with("cas") ||
                                             (out_.loads && registers_.size() == 2 && !contains(name, "p") &&
                                              !is_digit(name[2]));
    out_.non_temporal = name.starts_with("stn");
    const named_register first = registers_.empty() ? named_register{no_register, 1} : registers_[0];
    if (first.scalable) return transfer_scalable();
    out_.vector_memory = is_vector(first.id);
    out_.widest = out_.vector_memory ? first.bytes : 0;
    out_.memory_count = out_.atomic ? 1 : std::max(1, static_cast<int>(registers_.size()));
    out_.memory_bytes =
        first.one_lane || (name.size() == 4 && is_digit(name[2])) ? first.element_bytes : first.bytes;
    if (name.ends_with('b') || name.ends_with('h') || name.ends_with("sw"))
      out_.memory_bytes = name.back() == 'w' ? 4 : bytes_of(name.back());
    if (name.size() == 3 && name[2] >= '2' && name[2] <= '4') {  // interleaving takes a shuffle
      out_.kind = op::shuffle;
      out_.lanes = 2;
    }
    for (const named_register& r : registers_) {
      if (r.id == no_register) continue;
      if (out_.stores || r.one_lane) out_.reads.push_back(r.id);
      if (out_.loads) out_.writes.push_back(r.id);
    }
  }

  /// As in ld1sb {z0.s}, p0/z, [x0, #1, mul vl], whose last letter is the size of an element in memory.
  void transfer_scalable() {
    const std::string& name = out_.mnemonic;
    const named_register first = registers_[0];
    const int lanes = first.bytes / first.element_bytes;
    const int element = name.back() == 'w' ? 4 : bytes_of(name.back());
    out_.atomic = false;
    out_.vector_memory = true;
    out_.widest = is_vector(first.id) ? first.bytes : 0;
    out_.memory_bytes = element == 0 ? first.bytes : element * lanes;
    if (name.starts_with("ld1r")) out_.memory_bytes = contains(name, "q") ? 16 : element;
    if (counts_vectors_) out_.memory->displacement = (out_.memory->displacement % 4096) * out_.memory_bytes;
    out_.memory_count = 0;
    for (const named_register& r : registers_) {
      const bool data = is_vector(r.id) || &r == registers_.data();
      (data && out_.loads ? out_.writes : out_.reads).push_back(r.id);
      out_.memory_count += data ? 1 : 0;
    }
    out_.type = first.element_bytes >= 8 ? element::i64 : element::i32;
    if (out_.memory_count > 1) out_.kind = op::shuffle;
    if (is_vector(out_.memory->base) || is_vector(out_.memory->index)) out_.kind = op::gather;
    if (out_.kind) out_.lanes = scalable_bytes_ / bytes_in(out_.type);
  }

  void compute(std::optional<element> stated) {
    int element_bytes = 0;
    out_.in_place =
        out_.has(accumulates) || merges_ || (profile_ != nullptr && profile_->has(role::reads_first));
    for (std::size_t i = 0; i < registers_.size(); ++i) {
      const named_register& r = registers_[i];
      if (is_vector(r.id)) {
        out_.widest = std::max(out_.widest, r.bytes);
        element_bytes = std::max(element_bytes, r.element_bytes);
      }
      const bool written = i == 0 && !out_.has(compares);
      if (r.id != no_register && written) out_.writes.push_back(r.id);
      if (r.id != no_register && (!written || out_.in_place || r.one_lane)) out_.reads.push_back(r.id);
    }
    out_.idiom = out_.mnemonic == "movi";
    if (!registers_.empty()) out_.accumulator = (out_.in_place ? registers_[0] : registers_.back()).id;
    out_.copies_register = (out_.mnemonic == "movprfx" && registers_.size() == 2) || out_.form == "mov x,x" ||
                           out_.form == "mov w,w" || out_.form == "mov 16b,16b" || out_.form == "fmov d,d" ||
                           out_.form == "fmov s,s";
    if (out_.widest == 0) {
      if (out_.kind == op::div && !registers_.empty() && registers_[0].bytes == 4) out_.type = element::i32;
      set_linear();
      set_scaling();
      return;
    }
    const bool floating = out_.mnemonic[0] == 'f' || out_.mnemonic.ends_with("cvtf");
    out_.type = stated.value_or(floating ? (element_bytes >= 8 ? element::f64 : element::f32)
                                         : (element_bytes >= 8 ? element::i64 : element::i32));
    out_.lanes =
        floating && out_.widest == element_bytes ? 1 : std::max(16, out_.widest) / bytes_in(out_.type);
    if (!floating && out_.kind == op::div)
      out_.type = element_bytes >= 8 ? element::f64 : element::f32;  // same unit
    if (out_.mnemonic == "mov" &&
        std::any_of(registers_.begin(), registers_.end(), [](const named_register& r) { return r.one_lane; }))
      out_.kind = op::shuffle;
    if (out_.mnemonic == "fmov" && std::all_of(registers_.begin(), registers_.end(),
                                               [](const named_register& r) { return is_vector(r.id); }))
      out_.kind = op::other;
  }

  [[nodiscard]] int source(std::size_t i) const {
    return i < registers_.size() ? registers_[i].id : no_register;
  }

  void set_scaling() {
    const std::string& name = out_.mnemonic;
    const double shifted = std::ldexp(1, -static_cast<int>(first_immediate_.value_or(0) & 63));
    if (name == "cmp" && scale_ != 0)
      out_.compared = {source(0), source(1), -scale_,
                       wrapping_sum(0, (out_.immediate % (1 << 24)) * scale_, -1)};
    if (name.starts_with("while")) out_.compared = {source(1), source(2), -1};
    if (name.starts_with("cb")) out_.compared = linear_step{source(0)};
    if (out_.kind == op::mul && contains(name, "mul") && !name.ends_with('h'))
      out_.scaling = {source(1), source(2)};
    if (out_.kind == op::fma)
      out_.scaling = {source(1), source(2), contains(name, "sub") ? -1.0 : 1.0, source(3)};
    if (out_.kind == op::div) out_.scaling = scaling_step{source(1)};  // as among one thread
    if ((name == "lsr" || name == "asr") && first_immediate_)
      out_.scaling = {source(1), no_register, shifted};
    if (name == "lsr" && !registers_.empty() && first_immediate_ == 8 * registers_[0].bytes - 1)
      out_.traits |= yields_flag;
    if (name.starts_with("and") && scale_ == 1) out_.masking = {source(1), source(2), 1, out_.immediate};
  }

  void set_linear() {
    const std::string& name = out_.mnemonic;
    const int sign = name.starts_with("sub") ? -1 : 1;
    if (name == "mov" || name == "sxtw" || name == "uxtw")
      out_.linear = {source(1), no_register, 1, out_.immediate};
    if (name == "neg" || name == "mvn")
      out_.linear = {no_register, source(1), -scale_, name == "mvn" ? -1 : 0};
    if ((name == "sbfiz" || name == "ubfiz") && first_immediate_)
      out_.linear = {no_register, source(1), std::int64_t{1} << (*first_immediate_ & 31)};
    if (name == "orr" && first_immediate_ > 0 && first_immediate_ < 4096)  // onto low bits known to be 0
      out_.linear = {source(1), no_register, 1, out_.immediate};
    if (name == "cinc") out_.linear = {source(1)};
    if (name == "addvl") out_.linear = {source(1), no_register, 1, (out_.immediate % 64) * scalable_bytes_};
    if (name.size() == 4 && is_among(name.substr(0, 3), " inc dec cnt ") && name[3] != 'p') {
      const std::int64_t count =
          scale_ * scalable_bytes_ / (name[3] == 'w' ? 4 : std::max(1, bytes_of(name[3])));
      out_.linear = {name[0] == 'c' ? no_register : source(0), no_register, 1,
                     name[0] == 'd' ? -count : count};
    }
    if (name == "lsl" && registers_.size() == 2)
      out_.linear = {no_register, source(1), std::int64_t{1} << (out_.immediate & 31)};
    if ((name == "add" || name == "adds" || name == "sub" || name == "subs") && scale_ != 0) {
      out_.linear = {source(1), source(2), sign * scale_,
                     wrapping_sum(0, (out_.immediate % (1 << 24)) * scale_, sign)};
    }
  }

  int scalable_bytes_;
  instruction out_;
  const form_profile* profile_ = nullptr;
  bool merges_ = false;          ///< lanes that its predicate switches off keep their value
  bool counts_vectors_ = false;  ///< its displacement counts vectors, not bytes
  std::vector<named_register> registers_;
  std::optional<std::int64_t> first_immediate_;
  std::int64_t scale_ = 1;  ///< of the last operand; 0 if its shift is not to the left
};

/// Names such as "b8" and "d0" may also be addresses in a dump.
inline bool is_own_register(std::string_view word) {
  return word.find_first_of("xwvqszXWVQSZ") == 0 && parse_register(lower(word)).bytes > 0;
}

inline instruction decode(std::string_view text, const assignments& assigned = {}) {
  return decoder(text, assigned).result();
}

}  // namespace rafter::io::assembly::aarch64
#include <rafter/base/restore_macros.inc>
