// A launch's numbers and arguments as a command line gives them, turned into the JSON that a file would hold.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/json.hpp>

namespace rafter::io::detail {

/// A whole number stays one, since that decides its type where the binary does not.
inline json json_of_number(std::string_view text) {
  if (text.starts_with("0x") && parse<std::uint64_t>(text.substr(2), 16))
    return *parse<std::uint64_t>(text.substr(2), 16);
  if (const auto whole = parse<std::int64_t>(text)) return *whole;
  if (const auto large = parse<std::uint64_t>(text)) return *large;
  if (text == "true" || text == "false") return text == "true";
  const std::optional<double> real =
      parse<double>(text.ends_with('f') ? text.substr(0, text.size() - 1) : text);
  if (!real || !std::isfinite(*real)) refuse("'", excerpt(text), "' is no number");
  return *real;
}

/// `32,8` or `32x8`.
inline json json_of_numbers(std::string_view text) {
  json list = json::array();
  for (const std::string_view number : split(text, ",x")) list.push_back(json_of_number(number));
  return list;
}

/// Each is a number, or a buffer: `NAME:SIZE`, with `=BYTE` or `=FILE` after it for its contents.
inline json json_of_arguments(std::string_view text) {
  json list = json::array();
  for (std::string_view argument : split(text, ",")) {
    if (!contains(argument, ":")) {
      if (!is_digit(argument[0]) && !contains("-.tf", argument.substr(0, 1)))
        refuse("'", excerpt(argument), "' is neither a number nor a buffer with its size, such as a:64MiB");
      list.push_back(json_of_number(argument));
      continue;
    }
    json& buffer = list.emplace_back(json{{"buffer", trim(take_until(argument, ":"))}});
    buffer["bytes"] = tidy(std::round(parse_size("a buffer's size", take_until(argument, "=")).value));
    if (argument.empty()) continue;
    const std::optional<int> byte = parse<int>(argument);
    if (!byte && parse<double>(argument))
      refuse("a buffer's contents are one byte or a file, not ", excerpt(argument));
    buffer[byte ? "fill" : "data"] = byte ? json(*byte) : json(argument);
  }
  return list;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
