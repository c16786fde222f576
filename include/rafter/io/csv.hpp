// Cells of a CSV line, and numbers in any locale. No CSV library fits: exports have program output above the
// header, a delimiter and decimal mark that must be worked out, and thousands of columns.
#pragma once

#include <cmath>
#include <vector>

#include <rafter/io/words.hpp>

namespace rafter::io {

/// Views of the cells, trimmed and without their quotes; a doubled quote stays doubled. False if a quote is
/// still open at the end of the line.
inline bool split_cells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= line.size();) {
    while (at < line.size() && line[at] == ' ') ++at;
    std::size_t end = at;
    const bool quoted = at < line.size() && line[at] == '"';
    if (quoted) {
      end = line.find('"', ++at);
      while (end != std::string_view::npos && end + 1 < line.size() && line[end + 1] == '"')
        end = line.find('"', end + 2);
      if (end == std::string_view::npos) return false;
      cells.push_back(trim(line.substr(at, end - at)));
    }
    while (end < line.size() && line[end] != delimiter) ++end;
    if (!quoted) cells.push_back(trim(line.substr(at, end - at)));
    at = end + 1;
  }
  return true;
}

inline std::string unquoted(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2U : 1U) text += cell[i];
  return text;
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
