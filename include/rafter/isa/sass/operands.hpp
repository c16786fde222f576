// A SASS statement's parts: its guard, its opcode with the modifiers, and its operands.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/listing.hpp>

namespace rafter::model::following::sass {

enum class operand_kind { vector, uniform, predicate, uniform_predicate, number, constant, address, other };

/// The highest register of each kind reads as zero, or as true.
inline constexpr std::size_t zero_register = 255;
inline constexpr std::size_t true_predicate = 7;

struct operand {
  operand_kind kind = operand_kind::other;
  std::string_view text{};    ///< without its signs
  std::string_view suffix{};  ///< of a register, such as ".64" or ".H0_H0"
  std::size_t index = 0;      ///< of a register
  bool negated = false;
  bool inverted = false;  ///< by ~ or !
  bool absolute = false;

  [[nodiscard]] bool is_predicate() const {
    return kind == operand_kind::predicate || kind == operand_kind::uniform_predicate;
  }
  [[nodiscard]] bool is_register() const {
    return kind == operand_kind::vector || kind == operand_kind::uniform;
  }
  [[nodiscard]] bool is_fixed() const { return index == (is_predicate() ? true_predicate : zero_register); }
};

inline operand parse_operand(std::string_view text) {
  operand o;
  text = io::trim(text);
  const std::string_view unsigned_text = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (!unsigned_text.empty() &&
      (io::is_digit(unsigned_text[0]) || unsigned_text == "INF" || unsigned_text.ends_with("NAN")))
    return {operand_kind::number, text};
  for (; !text.empty() && io::contains("-~!|", text.substr(0, 1)); text.remove_prefix(1))
    (text[0] == '-' ? o.negated : (text[0] == '|' ? o.absolute : o.inverted)) = true;
  o.text = text;
  if (text.starts_with("c[")) o.kind = operand_kind::constant;
  if (text.starts_with('[') || (text.starts_with("desc[") && io::contains(text, "][")))
    o.kind = operand_kind::address;

  const bool uniform = text.starts_with('U');
  if (uniform) text.remove_prefix(1);
  if (!text.starts_with('R') && !text.starts_with('P')) return o;
  const bool predicate = text[0] == 'P';
  const std::size_t end = std::min(text.find_first_of(".|"), text.size());
  const std::string_view digits = text.substr(1, end - 1);
  const std::size_t fixed = predicate ? true_predicate : zero_register;
  const std::optional<std::size_t> index =
      digits == (predicate ? "T" : "Z") ? fixed : io::parse<std::size_t>(digits);
  if (!index || *index > fixed) return o;
  o.kind = predicate ? (uniform ? operand_kind::uniform_predicate : operand_kind::predicate)
                     : (uniform ? operand_kind::uniform : operand_kind::vector);
  o.index = *index;
  o.suffix = text.substr(end);
  return o;
}

struct parsed_statement {
  std::optional<operand> guard{};
  std::string_view opcode{};
  std::string_view modifiers{};  ///< each after a dot
  std::vector<operand> operands{};

  [[nodiscard]] bool has(std::string_view modifier) const {
    for (std::string_view rest = modifiers; !rest.empty();) {
      if (io::take_until(rest, ".") == modifier) return true;
    }
    return false;
  }

  /// The place of the first of `choices` that it has, or their number.
  [[nodiscard]] std::size_t which(std::initializer_list<std::string_view> choices) const {
    return static_cast<std::size_t>(
        std::find_if(choices.begin(), choices.end(), [this](std::string_view c) { return has(c); }) -
        choices.begin());
  }
};

inline parsed_statement parse_statement(std::string_view text) {
  parsed_statement s;
  text = io::trim(text.substr(0, text.find("(*\"")));  // nvdisasm's remarks
  if (text.starts_with('@')) {
    s.guard = parse_operand(io::take_until(text, " \t").substr(1));
    text = io::trim(text);
  }
  s.modifiers = io::take_until(text, " \t");
  s.opcode = io::take_until(s.modifiers, ".");
  // A jump, a call and a return have only a space between their register and their address.
  const bool spaced =
      s.opcode.starts_with("BRX") || s.opcode.starts_with("JMX") || s.opcode == "CALL" || s.opcode == "RET";
  for (const std::string_view piece : io::split(text, spaced ? ", " : ","))
    s.operands.push_back(parse_operand(piece));
  return s;
}

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
