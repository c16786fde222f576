// The parts of an instruction in the syntax of LLVM's AMDGPU assembler.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/instruction.hpp>
#include <rafter/program/waves/memory.hpp>

namespace rafter::model::following::amdgpu {

enum class register_file { vector, accumulation, scalar, constant, other };

/// Among the scalar registers. The others' numbers are those of their encodings.
enum special_register : std::size_t { vcc = 106, first_ttmp = 108, m0 = 124, null_register, exec, scc = 128 };
inline constexpr std::size_t file_registers = 256;

struct operand {
  register_file file = register_file::other;
  std::string_view text{};
  std::size_t index = 0;
  std::size_t count = 1;
  bool negated = false;
  bool absolute = false;
  bool extends = false;        ///< its part is taken with its sign
  std::optional<word> half{};  ///< of `v1.l` or `v1.h`

  [[nodiscard]] bool is_scalar() const { return file == register_file::scalar; }
  [[nodiscard]] bool is_vector() const {
    return file == register_file::vector || file == register_file::accumulation;
  }
  [[nodiscard]] bool is_exec() const { return is_scalar() && index / 2 == exec / 2; }
};

inline operand scalar_register(std::size_t index, std::size_t count = 1) {
  return {register_file::scalar, "", index, count};
}

/// `v7`, `s[4:5]` or `v1.h`, after its letters.
inline void read_registers(operand& o, std::string_view text, std::size_t first) {
  if (text.ends_with(".l") || text.ends_with(".h")) o.half = text.ends_with('h') ? 1 : 0;
  text = text.starts_with('[') ? io::between(text, "[", "]") : io::take_until(text, ".");
  const std::optional<std::size_t> low = io::parse<std::size_t>(io::take_until(text, ":"));
  const std::optional<std::size_t> high = text.empty() ? low : io::parse<std::size_t>(text);
  if (!low || !high || *high < *low || *high - *low >= 32 ||
      *high >= (o.is_scalar() ? m0 - first : file_registers))
    refuse("there is no register ", io::excerpt(o.text));
  o.index = first + *low;
  o.count = *high - *low + 1;
}

inline operand parse_operand(std::string_view text) {
  operand o;
  const auto unwrap = [&text](std::string_view open, std::string_view close) {
    const bool wrapped =
        text.size() > open.size() + close.size() && text.starts_with(open) && text.ends_with(close);
    if (wrapped) text = text.substr(open.size(), text.size() - open.size() - close.size());
    return wrapped;
  };
  o.negated = unwrap("neg(", ")") || (text.size() > 1 && !io::is_digit(text[1]) && unwrap("-", ""));
  o.absolute = unwrap("|", "|") || unwrap("abs(", ")");
  o.extends = unwrap("sext(", ")");
  unwrap("lit(", ")");
  o.text = text;
  if (text.empty()) return o;
  if (io::is_digit(text[0]) || text[0] == '-' || text.ends_with("_base")) o.file = register_file::constant;
  const std::string_view letters = text.substr(0, text.find_first_of("[0123456789"));
  if (letters.size() < text.size() &&
      (letters == "v" || letters == "a" || letters == "s" || letters == "ttmp")) {
    o.file = letters == "v" ? register_file::vector
                            : (letters == "a" ? register_file::accumulation : register_file::scalar);
    read_registers(o, text.substr(letters.size()), letters == "ttmp" ? first_ttmp : std::size_t{0});
    return o;
  }
  constexpr std::tuple<std::string_view, std::size_t, std::size_t> named[] = {
      {"vcc", vcc, 2},     {"exec", exec, 2},        {"m0", m0, 1},         {"null", null_register, 1},
      {"src_scc", scc, 1}, {"flat_scratch", 102, 2}, {"xnack_mask", 104, 2}};
  for (const auto& [name, index, count] : named) {
    if (!text.starts_with(name)) continue;
    o.file = register_file::scalar;
    o.index = index + (text.ends_with("_hi") ? 1 : 0);
    o.count = text == name ? count : 1;
  }
  return o;
}

struct number_type {
  char kind = 'b';  ///< b, u, i or f, or h for the floats that have no meaning here, such as bf16
  int bits = 32;

  [[nodiscard]] bool is_real() const { return kind == 'f' || kind == 'h'; }
};

/// Such as `u32`, `bf16`, `ubyte` or `dwordx4`.
inline std::optional<number_type> type_in(std::string_view word) {
  const std::string_view letters = word.substr(0, word.find_first_of("0123456789"));
  const std::optional<std::uint16_t> size = io::parse<std::uint16_t>(word.substr(letters.size()));
  constexpr std::pair<std::string_view, number_type> spelt[] = {
      {"byte", {'b', 8}},    {"ubyte", {'u', 8}},   {"sbyte", {'i', 8}}, {"short", {'b', 16}},
      {"ushort", {'u', 16}}, {"sshort", {'i', 16}}, {"dword", {'b', 32}}};
  for (const auto& [name, type] : spelt) {
    if (letters == name) return type;
  }
  if (!size || *size == 0 || *size > 512) return std::nullopt;
  if (letters == "dwordx" || letters == "x") return number_type{'b', 32 * std::min<int>(*size, 16)};
  if (letters.size() == 1 && io::contains("buif", letters)) return number_type{letters[0], *size};
  if (letters == "bf" || letters == "fp") return number_type{'h', *size};
  return letters == "iu" ? std::optional(number_type{'i', *size}) : std::nullopt;
}

/// One instruction, or one half of a dual one.
struct parsed_statement {
  std::string_view mnemonic;
  std::string
      stem;  ///< the mnemonic without its types, its encoding and its packing: `v_add` of `v_pk_add_f32`
  number_type result{};  ///< the first type in the mnemonic
  number_type source{};  ///< the last
  bool packed = false;
  std::vector<operand> operands{};
  std::vector<std::string_view> modifiers{};

  explicit parsed_statement(std::string_view text) : mnemonic(io::take_until(text, " \t")) {
    read_mnemonic();
    for (std::string_view written : io::assembly::split_operands(text)) {
      const std::vector<std::string_view> words = io::split(written, " ");
      operands.push_back(parse_operand(words.empty() ? written : words[0]));
      modifiers.insert(modifiers.end(), words.begin(), words.end());
    }
  }

  [[nodiscard]] bool is_scalar() const { return mnemonic.starts_with("s_"); }
  [[nodiscard]] bool named(std::string_view part) const { return io::contains(mnemonic, part); }
  [[nodiscard]] bool has(std::string_view modifier) const {
    return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
  }

  /// What follows `name:` or `name(`; empty if no modifier has that name.
  [[nodiscard]] std::string_view value_of(std::string_view name) const {
    for (const std::string_view m : modifiers) {
      if (m.size() > name.size() && m.starts_with(name) && (m[name.size()] == ':' || m[name.size()] == '('))
        return m.substr(name.size() + 1);
    }
    return {};
  }

  /// The `nth` of a list such as `op_sel:[0,1]`, or the number itself.
  [[nodiscard]] word number_of(std::string_view name, std::size_t nth = 0, word otherwise = 0) const {
    const std::vector<std::string_view> numbers = io::split(value_of(name), "[],)");
    return nth < numbers.size() ? io::number_in(numbers[nth]).value_or(otherwise) : otherwise;
  }

 private:
  void read_mnemonic() {
    constexpr std::string_view forms[] = {"e32", "e64", "dpp", "sdwa", "dual", "d16"};
    bool typed = false;
    for (const std::string_view part : io::split(mnemonic, "_")) {
      if (const std::optional<number_type> type = type_in(part)) {
        if (!std::exchange(typed, true)) result = *type;
        source = *type;
      } else if (part == "pk" && stem == "v") {
        packed = true;
      } else if (std::find(std::begin(forms), std::end(forms), part) == std::end(forms) &&
                 (part != "hi" || !named("d16"))) {
        (stem += stem.empty() ? "" : "_") += part;
      }
    }
  }
};

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
