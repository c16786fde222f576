// Whole-number expressions as C writes them, over named values.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <map>

#include <rafter/base/limits.hpp>
#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io::detail {

using named_values = std::map<std::string, std::string, std::less<>>;

/// Decimal, octal or hexadecimal, with any suffix. Nothing beyond 63 bits.
inline std::optional<std::int64_t> c_integer(std::string_view text) {
  const std::string digits(text.substr(0, text.find_last_not_of("uUlL") + 1));
  char* end = nullptr;
  errno = 0;
  const std::int64_t value = std::strtoll(digits.c_str(), &end, 0);
  return !digits.empty() && errno == 0 && *end == '\0' ? std::optional(value) : std::nullopt;
}

class expression_reader {
 public:
  expression_reader(std::string_view text, const named_values& values) : rest_(text), values_(values) {}

  std::int64_t read() {
    const double value = choice();
    if (!trim(rest_).empty()) refuse("'", excerpt(trim(rest_)), "' cannot be read");
    if (std::isnan(value)) refuse("it divides by zero");
    return static_cast<std::int64_t>(value);
  }

 private:
  /// The loosest first.
  static constexpr std::string_view operators[] = {"||",    "&&",        "|",     "^",   "&",
                                                   "== !=", "<= >= < >", "<< >>", "+ -", "* / %"};

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    const bool is_doubled =
        token.size() == 1 && contains("<>&|", token) && rest_.size() > 1 && rest_[1] == token[0];
    if (!rest_.starts_with(token) || is_doubled) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// A division by zero gives NaN, which only the operand that || or && does not need may be.
  static double apply(std::string_view sign, double a, double b) {
    if ((sign == "||" && std::abs(a) > 0) || (sign == "&&" && a == 0)) return sign == "||" ? 1 : 0;
    if (std::isnan(a + b) || (b == 0 && (sign == "/" || sign == "%"))) return NAN;
    if (sign == "+" || sign == "-") return sign == "+" ? a + b : a - b;
    if (sign == "*" || sign == "<<") return a * (sign == "*" ? b : std::exp2(b));
    if (sign == "/" || sign == ">>") return sign == "/" ? std::trunc(a / b) : std::floor(a / std::exp2(b));
    if (sign == "&") return static_cast<double>(std::llround(a) & std::llround(b));
    if (sign == "|") return static_cast<double>(std::llround(a) | std::llround(b));
    if (sign == "^") return static_cast<double>(std::llround(a) ^ std::llround(b));
    if (sign == "%") return std::fmod(a, b);
    if (sign == "||" || sign == "&&") return b != 0 ? 1 : 0;
    const bool holds =
        a == b ? sign.ends_with('=') && sign != "!=" : sign == "!=" || sign.starts_with(a < b ? '<' : '>');
    return holds ? 1 : 0;
  }

  double choice() {
    const double condition = operation(0);
    if (!take("?")) return condition;
    const double if_true = choice();
    if (!take(":")) refuse("a ? has no :");
    const double if_false = choice();
    return std::isnan(condition) ? condition : (condition != 0 ? if_true : if_false);
  }

  double operation(std::size_t level) {
    if (level == std::size(operators)) return operand();
    const std::vector<std::string_view> signs = split(operators[level], " ");
    for (double value = operation(level + 1);;) {
      if (std::abs(value) > 0x1p53) refuse("it overflows");
      const auto sign =
          std::find_if(signs.begin(), signs.end(), [this](std::string_view s) { return take(s); });
      if (sign == signs.end()) return value;
      value = apply(*sign, value, operation(level + 1));
    }
  }

  double operand() {
    if (++operands_ > limits::json_keys)
      refuse("it has more than the limit of ", limits::json_keys, " terms");
    if (take("-")) return -operand();
    if (take("~")) return -operand() - 1;
    if (take("!")) return apply("==", operand(), 0);
    if (take("(")) {
      const double value = choice();
      if (!take(")")) refuse("a bracket is not closed");
      return value;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" ()+-*/%<>=!&|^~?:"));
    rest_.remove_prefix(word.size());
    if (word.empty()) refuse("a number is missing");
    const auto named = values_.find(word);
    if (named == values_.end() && !is_digit(word[0])) refuse("no -D defines '", excerpt(word), "'");
    const std::string_view text = named != values_.end() ? named->second : word;
    if (text == "true" || text == "false") return text == "true" ? 1 : 0;
    const std::optional<std::int64_t> value = c_integer(text);
    if (!value) refuse("'", excerpt(text), "' is no whole number");
    return static_cast<double>(*value);
  }

  std::string_view rest_;
  const named_values& values_;
  std::size_t operands_ = 0;
};

inline std::int64_t evaluate(std::string_view text, const named_values& values) {
  try {
    return expression_reader(text, values).read();
  } catch (const error& e) {
    refuse("in '", excerpt(text), "', ", e.what());
  }
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
