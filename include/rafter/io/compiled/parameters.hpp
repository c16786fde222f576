// The types of a kernel's parameters, from its symbol or its PTX.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/io/compiled/entries.hpp>
#include <rafter/program/waves/code.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io::detail {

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

inline std::string parameter_list(const std::vector<parameter_type>& types) {
  std::vector<std::string> shown;
  shown.reserve(types.size());
  for (const parameter_type& t : types)
    shown.push_back(t.name.empty() ? fmt::format("{} bytes", t.bytes)
                                   : excerpt(t.name, 60) + (t.kind == parameter_kind::unknown && t.bytes > 0
                                                                ? fmt::format(" of {} bytes", t.bytes)
                                                                : ""));
  return fmt::format("({})", fmt::join(shown, ", "));
}

/// Their sizes as the binary has them, and their types as its symbol or PTX does. Nothing if neither tells.
inline std::optional<std::vector<parameter_type>> parameters_of(const model::following::kernel_code& code,
                                                                std::string_view ptx) {
  std::optional<std::vector<parameter_type>> types = parameter_types(code.entry, ptx);
  if (!code.parameters) return types;
  if (!types || types->size() != code.parameters->size()) types.emplace(code.parameters->size());
  for (std::size_t i = 0; i < types->size(); ++i) (*types)[i].bytes = (*code.parameters)[i].bytes;
  return types;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
