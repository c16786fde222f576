// Finds a kernel by the name that its author would use.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fnmatch.h>

#include <rafter/kernel/compiled.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::detail {

/// The parts of `text` between the separators that stand outside all brackets.
inline std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                            std::string_view separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += (contains("<({[", text.substr(i, 1)) ? 1 : 0) - (contains(">)}]", text.substr(i, 1)) ? 1 : 0);
    if (depth != 0 || !text.substr(i).starts_with(separator)) continue;
    parts.push_back(trim(text.substr(start, i - start)));
    start = i + separator.size();
  }
  parts.push_back(trim(text.substr(std::min(start, text.size()))));
  return parts;
}

/// As in the source, without its parameters.
inline std::string source_name(std::string_view symbol) {
  return std::string(without_signature(demangle(symbol)));
}

/// Without spaces, or the letters that give a number its type.
inline std::string plain_name(std::string_view name) {
  std::string plain;
  bool in_number = false;
  for (const char c : name) {
    const bool in_word = !plain.empty() &&
                         (std::isalnum(static_cast<unsigned char>(plain.back())) != 0 || plain.back() == '_');
    if (c == ' ' || (in_number && contains("ulUL", std::string_view(&c, 1)))) continue;
    in_number = is_digit(c) && (in_number || !in_word);
    plain += c;
  }
  return plain;
}

inline bool matches_pattern(const std::string& pattern, const std::string& text) {
  std::string escaped;
  for (const char c : pattern) (escaped += contains("[?\\", std::string_view(&c, 1)) ? "\\" : "") += c;
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

/// How closely `wanted` names a symbol: 0 not at all, and more the less it leaves out.
inline int closeness(std::string_view wanted, const std::string& symbol) {
  if (wanted == symbol) return 4;
  const std::string pattern = plain_name(wanted);
  const std::string name = plain_name(source_name(symbol));
  const std::string signature = plain_name(demangle(symbol));
  if (pattern == name || plain_name(demangle(wanted)) == signature) return 3;
  const std::string parameters =
      signature.substr(std::min(signature.find(name), signature.size())).erase(0, name.size());
  const std::string open = pattern.ends_with('>') ? pattern.substr(0, pattern.size() - 1) : pattern;
  bool loosely = matches_pattern(pattern, symbol);
  for (const std::string_view part : split_outside_brackets(name, "::")) {
    const std::string tail(part.data(), name.data() + name.size());
    if (pattern == tail || pattern == tail + parameters) return 2;
    for (const std::string& longer : {pattern, pattern + "<*>", open + ",*>", open + ">"})
      loosely = loosely || matches_pattern(longer, tail);
  }
  return loosely ? 1 : 0;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
