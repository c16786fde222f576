// What an AArch64 instruction reads, writes and costs.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/aarch64/table.hpp>
#include <rafter/program/instruction_set.hpp>

namespace rafter::io::assembly::aarch64 {

inline constexpr int stack_pointer = stack_pointer_of(instruction_set::aarch64);

struct named_register {
  int id = no_register;
  int bytes = 0;
  int element_bytes = 0;
  bool one_lane = false;  ///< as in v0.s[1]
};

inline int bytes_of(char letter) {
  const std::size_t at = std::string_view("bhsdq").find(letter);
  return at == std::string_view::npos ? 0 : 1 << at;
}

inline named_register parse_register(std::string_view text) {
  if (text == "sp" || text == "wsp") return {stack_pointer, 8, 8};
  if (text == "xzr" || text == "wzr") return {no_register, text[0] == 'x' ? 8 : 4};
  if (text.size() < 2) return {};
  const char file = text[0];
  text.remove_prefix(1);
  const unsigned n = parse<unsigned>(take_until(text, ".")).value_or(32);
  if (n > 31) return {};
  const auto id = static_cast<int>(n);
  if (file == 'x' || file == 'w') return {id, file == 'x' ? 8 : 4, 8};
  if (file != 'v')
    return bytes_of(file) > 0 ? named_register{first_vector + id, bytes_of(file), bytes_of(file)}
                              : named_register{};
  const std::string_view shape = take_until(text, "[");
  const int element = shape.empty() ? 4 : std::max(1, bytes_of(shape.back()));
  const int lanes =
      shape.empty() ? 4 : std::clamp(parse<int>(shape.substr(0, shape.size() - 1)).value_or(1), 1, 16);
  return {first_vector + id, std::min(16, lanes * element), element, !text.empty()};
}

class decoder {
 public:
  decoder(std::string_view text, const assignments& assigned) {
    static const instruction_table table(aarch64_rows);
    out_.mnemonic = lower(take_until(text, " \t"));
    const auto own = assigned.find(out_.mnemonic);
    const table_row* const row = own != assigned.end() ? &own->second : table.find(out_.mnemonic);
    const std::vector<std::string_view> operands = split_operands(text);
    const auto scalable = [](std::string_view o) {
      return o.size() > 2 && (o[0] == 'z' || o[0] == 'p' || o.starts_with("{z")) &&
             (is_digit(o[1]) || is_digit(o[2]));
    };
    if (row == nullptr ||
        (row->kind != op::branch && std::any_of(operands.begin(), operands.end(), scalable)))
      return;  // SVE is not modelled
    out_.known = true;
    out_.traits = row->traits;
    out_.kind = row->kind;
    if (row->kind == op::branch && !operands.empty()) out_.target = branch_target(operands.back());
    const bool has_target = row->kind == op::branch || out_.mnemonic.starts_with("adr");
    for (std::size_t i = 0; i + (has_target ? 1 : 0) < operands.size(); ++i) take(operands[i]);
    if (has_target && row->kind != op::branch && !operands.empty())
      out_.immediate = address_of(operands.back());
    out_.has(moves) ? transfer() : compute(row->type);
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
      take_list(operand);
    } else if (const named_register r = parse_register(operand); r.bytes > 0) {
      registers_.push_back(r);
    } else if (const auto number = parse_immediate(operand)) {
      out_.immediate = *number;
      first_immediate_ = first_immediate_.value_or(*number);
    } else if (contains(operand, " ")) {
      scale_ = scale_of(operand);
    }
  }

  /// Of "lsl 2" or "sxtw #3".
  static std::int64_t scale_of(std::string_view modifier) {
    const bool left = modifier.starts_with("lsl") || contains(modifier, "xt");
    take_until(modifier, " ");
    return left ? std::int64_t{1} << (parse_immediate(trim(modifier)).value_or(0) & 31) : 0;
  }

  void take_list(std::string_view list) {
    const bool one_lane = contains(list, "[");
    const bool range = contains(list, "-");
    const std::size_t first = registers_.size();
    for (const std::string_view name : split(list.substr(0, list.find('}')), "{,-")) {
      named_register r = parse_register(name);
      if (r.id == no_register) continue;
      r.one_lane = one_lane;
      for (int id = range && registers_.size() > first ? registers_.back().id + 1 : r.id; id < r.id; ++id)
        registers_.push_back({id, r.bytes, r.element_bytes, one_lane});
      registers_.push_back(r);
    }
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
    if (parts.size() > 2) a.scale = scale_of(parts[2]);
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
    out_.non_temporal = name == "stnp";
    const named_register first = registers_.empty() ? named_register{no_register, 1} : registers_[0];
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

  void compute(std::optional<element> stated) {
    int element_bytes = 0;
    for (std::size_t i = 0; i < registers_.size(); ++i) {
      const named_register& r = registers_[i];
      if (is_vector(r.id)) {
        out_.widest = std::max(out_.widest, r.bytes);
        element_bytes = std::max(element_bytes, r.element_bytes);
      }
      const bool written = i == 0 && !out_.has(compares);
      if (r.id != no_register && written) out_.writes.push_back(r.id);
      if (r.id != no_register && (!written || out_.has(accumulates) || r.one_lane))
        out_.reads.push_back(r.id);
    }
    out_.idiom = out_.mnemonic == "movi";
    out_.in_place = out_.has(accumulates);
    if (out_.widest == 0) {
      if (out_.kind == op::div && !registers_.empty() && registers_[0].bytes == 4) out_.type = element::i32;
      set_linear();
      return;
    }
    const bool floating = out_.mnemonic[0] == 'f' || out_.mnemonic.ends_with("cvtf");
    out_.type = stated.value_or(floating ? (element_bytes >= 8 ? element::f64 : element::f32)
                                         : (element_bytes >= 8 ? element::i64 : element::i32));
    out_.lanes = floating && out_.widest == element_bytes ? 1 : 16 / bytes_in(out_.type);
    if (out_.mnemonic == "mov" &&
        std::any_of(registers_.begin(), registers_.end(), [](const named_register& r) { return r.one_lane; }))
      out_.kind = op::shuffle;
    if (out_.mnemonic == "fmov" && std::all_of(registers_.begin(), registers_.end(),
                                               [](const named_register& r) { return is_vector(r.id); }))
      out_.kind = op::other;
  }

  void set_linear() {
    const std::string& name = out_.mnemonic;
    const auto source = [this](std::size_t i) {
      return i < registers_.size() ? registers_[i].id : no_register;
    };
    const int sign = name.starts_with("sub") ? -1 : 1;
    if (name == "mov" || name == "sxtw" || name == "uxtw")
      out_.linear = {source(1), no_register, 1, out_.immediate};
    if (name == "neg" || name == "mvn")
      out_.linear = {no_register, source(1), -scale_, name == "mvn" ? -1 : 0};
    if ((name == "sbfiz" || name == "ubfiz") && first_immediate_)
      out_.linear = {no_register, source(1), std::int64_t{1} << (*first_immediate_ & 31)};
    if (name == "cinc") out_.linear = {source(1)};
    if (name == "lsl" && registers_.size() == 2)
      out_.linear = {no_register, source(1), std::int64_t{1} << (out_.immediate & 31)};
    if ((name == "add" || name == "adds" || name == "sub" || name == "subs") && scale_ != 0) {
      out_.linear = {source(1), source(2), sign * scale_,
                     wrapping_sum(0, (out_.immediate % (1 << 24)) * scale_, sign)};
    }
  }

  instruction out_;
  std::vector<named_register> registers_;
  std::optional<std::int64_t> first_immediate_;
  std::int64_t scale_ = 1;  ///< of the last operand; 0 if its shift is not to the left
};

/// Names such as "b8" and "d0" may also be addresses in a dump.
inline bool is_own_register(std::string_view word) {
  return word.find_first_of("xwvqs") == 0 && parse_register(word).bytes > 0;
}

inline instruction decode(std::string_view text, const assignments& assigned = {}) {
  return decoder(text, assigned).result();
}

}  // namespace rafter::io::assembly::aarch64
#include <rafter/base/restore_macros.inc>
