// The variants that lists of a compiler's -D values make.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/io/compiled/entries.hpp>
#include <rafter/text/expression.hpp>

namespace rafter::io::detail {

struct definitions {
  named_values values{};
  std::string name{};  ///< such as "TILE=16 UNROLL=4": those that vary, in the order that was given
};

/// Each of `lists` is `NAME=1,2,4`, or only a name. Returns every combination for which all `conditions`
/// hold.
inline std::vector<definitions> combinations_of(const std::vector<std::string>& lists,
                                                const std::vector<std::string>& conditions) {
  constexpr std::size_t most = 1 << 18;
  std::vector<definitions> all(1);
  for (std::string_view list : lists) {
    const bool has_values = contains(list, "=");
    const std::string name(trim(take_until(list, "=")));
    const std::vector<std::string_view> values = split_outside_brackets(has_values ? list : "1", ",");
    if (name.empty() || std::find(values.begin(), values.end(), "") != values.end())
      refuse("-D ", name, ": a name or a value is missing; write -D TILE=16,32");
    if (all[0].values.contains(name)) refuse("-D ", name, " is given twice; list its values with commas");
    if (all.size() * values.size() > most)
      refuse("the lists of -D make more than the limit of ", most, " combinations");
    for (const definitions& shorter : std::exchange(all, {})) {
      for (const std::string_view value : values) {
        definitions& d = all.emplace_back(shorter);
        d.values[name] = value;
        if (values.size() > 1) d.name += fmt::format("{}{}={}", d.name.empty() ? "" : " ", name, value);
      }
    }
  }
  for (const std::string& condition : conditions)
    std::erase_if(all, [&condition](const definitions& d) { return evaluate(condition, d.values) == 0; });
  if (all.empty()) refuse("no combination meets --where");
  return all;
}

/// A launch's flag, such as `4096/X,Y` or `a:N*4,0.5`, with each expression replaced by its value.
inline std::string with_expressions_evaluated(std::string_view text, const named_values& values) {
  std::vector<std::string> entries;
  for (std::string_view entry : split(text, ",")) {
    const std::string_view buffer =
        entry.substr(0, entry.find(':') < entry.find('?') ? entry.find(':') + 1 : 0);
    entry.remove_prefix(buffer.size());
    const std::string_view number = trim(buffer.empty() ? entry : entry.substr(0, entry.find('=')));
    const bool is_real =
        parse<double>(number.substr(0, number.size() - (number.ends_with('f') ? 1 : 0))).has_value();
    const bool is_plain = is_real || number == "true" || number == "false" ||
                          (!number.empty() && is_digit(number[0]) &&
                           number.find_first_of("()+-*/%<>&|^?") == std::string_view::npos);
    const auto named = values.find(number);
    std::string value(named != values.end() ? named->second : number);
    if (const std::optional<std::int64_t> whole = c_integer(value)) {
      value = std::to_string(*whole);
    } else if (named == values.end() && !is_plain) {
      value = std::to_string(evaluate(number, values));
    } else if (is_digit(value[0])) {
      value.erase(value.find_last_not_of("uUlL") + 1);  // of a number beyond 63 bits
    }
    entries.push_back(
        fmt::format("{}{}{}", buffer, value,
                    buffer.empty() ? "" : entry.substr(std::min(entry.find('='), entry.size()))));
  }
  return fmt::to_string(fmt::join(entries, ","));
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
