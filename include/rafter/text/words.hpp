// Small tools for text: trimming, splitting and shortening.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace rafter::io {

inline std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// `words` have a space before and after each.
inline bool is_among(std::string_view word, std::string_view words) {
  return contains(words, ' ' + std::string(word) + ' ');
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return out;
}

/// Removes and returns what comes before the first of `separators`, which is removed too.
inline std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::size_t end = std::min(
      separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators), text.size());
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return taken;
}

/// Without a terminal's colours, and with a space for each no-break space of a copy from a web page. A
/// changed text is kept in `storage`.
inline std::string_view as_plain_text(std::string_view text, std::string& storage) {
  constexpr std::string_view colour = "\x1b[";
  constexpr std::string_view no_break = "\xC2\xA0";
  if (!contains(text, colour) && !contains(text, no_break)) return text;
  storage.clear();
  while (!text.empty()) {
    if (text.starts_with(colour)) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;:", colour.size()), text.size() - 1) +
                         1);
    } else {
      storage += text.starts_with(no_break) ? ' ' : text[0];
      text.remove_prefix(text.starts_with(no_break) ? no_break.size() : 1);
    }
  }
  return storage;
}

/// What stands between the first `open` and the next `close`; empty if nothing does.
inline std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

/// Removes and returns the first line, which ends in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

/// The pieces between separators, trimmed, without the empty ones.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    if (const std::string_view piece = trim(take_until(text, separators)); !piece.empty())
      pieces.push_back(piece);
  }
  return pieces;
}

/// Users' text cut to a length that fits a message.
inline std::string excerpt(std::string_view text, std::size_t longest = 80) {
  return text.size() <= longest ? std::string(text) : std::string(text.substr(0, longest)) + "...";
}

namespace detail {
/// "1 loop", "2 loops", "2 launches".
inline std::string counted(std::size_t n, std::string_view noun) {
  return std::to_string(n) + ' ' + std::string(noun) +
         (n == 1 ? "" : (noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s"));
}
}  // namespace detail

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
