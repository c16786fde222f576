// The measurement that a description is about, from whichever file a user has: points, one point, or a
// profiler's export.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/analysis/matching.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/names.hpp>
#include <rafter/io/profile/options.hpp>

namespace rafter::io::detail {

inline bool is_one_point(const std::string& path) {
  constexpr std::size_t largest_point = 1'000'000;  // bytes; an export may be far larger
  return path.ends_with(".json") && std::filesystem::is_regular_file(path) &&
         std::filesystem::file_size(path) < largest_point &&
         contains(within(path, [&] { return read_text(path); }), "\"time_s\"");
}

/// Long names are shown from near where they begin to differ.
inline std::string told_apart(const std::set<std::string>& names) {
  constexpr std::ptrdiff_t context = 40;
  if (names.empty()) return "";
  const std::string& first = *names.begin();
  const std::ptrdiff_t shared = std::ranges::mismatch(first, *names.rbegin()).in1 - first.begin();
  const auto from = static_cast<std::size_t>(shared > context ? shared - context : 0);
  std::vector<std::string> shown;
  shown.reserve(names.size());
  for (const std::string& name : names)
    shown.push_back((from > 0 ? "..." : "") + excerpt(name.substr(from), 100));
  return excerpt(fmt::to_string(fmt::join(shown, "; ")), 1000);
}

/// Refuses if it is unclear which measurement `k` describes. `chosen` is a part of its name, and `exported`
/// reads the file if it has no points.
inline rafter::detail::launch_match read_measurement_of(const dynamic_kernel& k, const std::string& path,
                                                        const std::string& chosen,
                                                        const profile::launch_source& exported,
                                                        const compiled_point_reader& read_compiled = {}) {
  rafter::detail::launch_matcher matcher(k, chosen);
  if (has_json_lines(path)) {
    for (const stored_point& p : read_points(path, read_compiled)) {
      if (contains(p.measured.kernel.name, chosen)) matcher.add(p.measured);
    }
  } else if (is_one_point(path)) {
    matcher.add(
        within(path, [&] { return point_parser(true, read_compiled, path)(read_json(path)).measured; }));
  } else {
    const std::string own = profile::detail::comparable_name(k.name);
    profile::detail::comparable_names names;
    exported([&](const profiled_launch& l) {
      matcher.add(rafter::detail::point_of(l), names(l.kernel) == own, l.items,
                  static_cast<double>(l.calls.value_or(1)));
    });
  }
  if (auto match = matcher.match()) return std::move(*match);
  refuse(path, ": which launch does '", k.name,
         "' describe? Choose with --kernel among: ", told_apart(matcher.names()));
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
