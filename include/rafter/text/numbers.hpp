// Numbers out of text, in any locale.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>

#include <rafter/base/error.hpp>
#include <rafter/base/kinds.hpp>
#include <rafter/base/units.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io {

/// All of `text` as a number, or nothing. `base` is for whole numbers.
template <class Number, class... Base>
std::optional<Number> parse(std::string_view text, Base... base) {
  Number value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Decimal or hexadecimal; a negative one in two's complement.
inline std::optional<std::uint64_t> number_in(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const auto value =
      text.starts_with("0x") ? parse<std::uint64_t>(text.substr(2), 16) : parse<std::uint64_t>(text);
  return value && negative ? 0 - *value : value;
}

enum class decimal_mark { point, comma };

}  // namespace rafter::io

template <>
struct rafter::names<rafter::io::decimal_mark> {
  static constexpr const char* values[] = {"point", "comma"};
};

namespace rafter::io {

template <class T>
using by_mark = enum_map<decimal_mark, T>;

/// `text` as a number, if `mark` is the decimal mark and thousands are grouped by the other, by spaces or by
/// apostrophes. Long double, because timestamps pass 2^53.
inline std::optional<long double> parse_number(std::string_view text, decimal_mark mark) {
  if (const auto plain = parse<std::uint64_t>(text)) return static_cast<long double>(*plain);
  const char decimal = mark == decimal_mark::point ? '.' : ',';
  const char grouping = mark == decimal_mark::point ? ',' : '.';
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string digits;
  int run = 0;
  bool grouped = false;
  while (!text.empty() && text[0] != decimal && text[0] != 'e' && text[0] != 'E') {
    std::size_t gap = text[0] == grouping || text[0] == ' ' || text[0] == '\'' || text[0] == '\xA0' ? 1 : 0;
    for (const std::string_view wide : {"\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99"})
      gap = text.starts_with(wide) ? wide.size() : gap;
    if (gap > 0 && (run < 1 || run > 3 || (grouped && run < 2) || digits[0] == '0')) return std::nullopt;
    if (gap == 0) digits += text[0];
    grouped = grouped || gap > 0;
    run = gap > 0 ? 0 : run + 1;
    text.remove_prefix(std::max<std::size_t>(gap, 1));
  }
  if (grouped && run != 3) return std::nullopt;
  if (const auto whole = parse<std::uint64_t>(digits); whole && text.empty())
    return static_cast<long double>(*whole);
  if (contains(text, std::string_view(&grouping, 1))) return std::nullopt;
  for (const char c : text) digits += c == decimal ? '.' : c;
  const auto value = parse<double>(digits);
  return value && std::isfinite(*value) ? std::optional<long double>(*value) : std::nullopt;
}

/// Such as "1048576", "1.5 MiB" or "2e3kb", from one byte to 64 TiB. `what` names it in an error.
inline data_size parse_size(std::string_view what, std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {{"", 1},         {"b", 1},       {"kb", 1e3},
                                                           {"mb", 1e6},     {"gb", 1e9},    {"kib", 0x1p10},
                                                           {"mib", 0x1p20}, {"gib", 0x1p30}};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789.e+"));
  const std::string unit = lower(trim(text.substr(digits.size())));
  for (const auto& [name, factor] : units) {
    const double bytes = parse<double>(digits).value_or(0) * factor;
    if (name == unit && bytes >= 1 && bytes <= 0x1p46) return data_size(bytes);
  }
  refuse(what, " must be a size such as 1048576, 64KiB or 2GB, not '", excerpt(text), "'");
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
