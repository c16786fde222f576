// Numbers out of text, in any locale.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>

#include <rafter/base/kinds.hpp>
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

}  // namespace rafter::io
