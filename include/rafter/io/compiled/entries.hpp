// Finds a kernel by the name that its author would use, and its parameters' types by its symbol or its PTX.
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

enum class parameter_kind { unknown, integer, real, half, bfloat, pointer };

struct parameter_type {
  parameter_kind kind = parameter_kind::unknown;
  std::string name{};
  std::size_t bytes = 0;  ///< 0 if the name does not tell
};

inline parameter_type type_named(std::string_view name) {
  using enum parameter_kind;
  const std::string spelt(name);
  if (name.ends_with('*') || name.ends_with("restrict") || contains(name, "(*)")) return {pointer, spelt, 8};
  if (name.starts_with("unsigned ") || name.starts_with("signed ")) name.remove_prefix(name.find(' ') + 1);
  constexpr std::tuple<std::string_view, parameter_kind, std::size_t> plain[] = {
      {"float", real, 4},           {"double", real, 8},   {"__half", half, 2},
      {"__nv_bfloat16", bfloat, 2}, {"_Float16", half, 2}, {"__hip_bfloat16", bfloat, 2},
      {"hip_bfloat16", bfloat, 2},  {"bool", integer, 1},  {"char", integer, 1},
      {"short", integer, 2},        {"int", integer, 4},   {"long", integer, 8},
      {"long long", integer, 8}};
  for (const auto& [known, kind, bytes] : plain) {
    if (name == known) return {kind, spelt, bytes};
  }
  return {unknown, spelt};
}

/// Nothing where the symbol is not mangled and there is no PTX.
inline std::optional<std::vector<parameter_type>> parameter_types(const std::string& symbol,
                                                                  std::string_view ptx) {
  std::vector<parameter_type> types;
  const std::string demangled = demangle(symbol);
  if (const std::string_view name = without_signature(demangled);
      name.size() < demangled.size() && demangled.ends_with(')')) {
    const std::string_view list(name.data() + name.size() + 1, &demangled.back());
    for (const std::string_view type : split_outside_brackets(list, ",")) {
      if (!type.empty()) types.push_back(type_named(type));
    }
    return types;
  }
  const std::size_t start = ptx.find(".entry " + symbol + "(");
  if (start == std::string_view::npos) return std::nullopt;
  std::string_view list = ptx.substr(start + symbol.size());
  take_until(list, "(");
  for (const std::string_view p : split(take_until(list, ")"), ",")) {
    using enum parameter_kind;
    const bool is_real = contains(p, ".f32") || contains(p, ".f64");
    const parameter_kind kind = contains(p, "[") || contains(p, ".b")
                                    ? unknown
                                    : (contains(p, ".ptr") ? pointer : (is_real ? real : integer));
    types.push_back({kind, contains(p, "[") ? "struct"
                                            : std::string(split(p, " \t").at(
                                                  std::min<std::size_t>(1, split(p, " \t").size() - 1)))});
  }
  return types;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
