// A report's text in a terminal's colours. They only stress words, so the plain text says as much.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/color.h>

#include <rafter/text/words.hpp>

namespace rafter::report::detail {

/// A phrase that begins with `first`, and goes on up to any of `ends`. With none, it is only `first`.
struct stress {
  std::string_view first;
  std::string_view ends;
  fmt::terminal_color colour;
};

inline constexpr stress stresses[] = {
    {"BROKEN", "", fmt::terminal_color::red},      {"error:", "", fmt::terminal_color::red},
    {": failed", "", fmt::terminal_color::red},    {"holds:", "", fmt::terminal_color::green},
    {": passed", "", fmt::terminal_color::green},  {"saves ", ",", fmt::terminal_color::green},
    {"warning:", "", fmt::terminal_color::yellow}, {"bound by ", ",;\"", fmt::terminal_color::cyan},
    {" #", " ", fmt::terminal_color::cyan}};

inline std::string coloured_line(std::string_view line, fmt::text_style plain) {
  const stress* next = nullptr;
  std::size_t at = line.size();
  for (const stress& s : stresses) {
    if (const std::size_t found = line.find(s.first); found < at) std::tie(next, at) = std::pair(&s, found);
  }
  std::string before = at == 0 ? "" : fmt::format(plain, "{}", line.substr(0, at));
  if (next == nullptr) return before;
  const std::size_t after = at + next->first.size();
  const std::size_t end =
      next->ends.empty() ? after : std::min(line.find_first_of(next->ends, after), line.size());
  return before + fmt::format(plain | fmt::fg(next->colour), "{}", line.substr(at, end - at)) +
         coloured_line(line.substr(end), plain);
}

/// A line that heads indented ones is bold.
inline std::string coloured(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const bool ends = io::contains(text, "\n");
    const std::string_view line = io::take_until(text, "\n");
    const bool heads =
        !line.starts_with(' ') && (text.starts_with(' ') || (out.empty() && text.starts_with('\n')));
    out += coloured_line(line, heads ? fmt::emphasis::bold : fmt::text_style()) + (ends ? "\n" : "");
  }
  return out;
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
