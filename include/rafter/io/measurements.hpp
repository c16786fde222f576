// Measurements from whichever file a user has: points, one point, or a profiler's export.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/analysis/matching.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/export.hpp>

namespace rafter::io {

/// Those whose kernel's name contains `how.kernel`; a file of one point always gives it.
inline std::vector<point> read_measurements(const std::string& path, const profile::options& how,
                                            const compiled_point_reader& read_compiled = {}) {
  constexpr std::size_t largest_point = 1'000'000;  // bytes; Google Benchmark's JSON may be far larger
  std::vector<point> found;
  if (path.ends_with(".jsonl")) {
    for (const stored_point& p : read_points(path, read_compiled)) {
      if (contains(p.measured.kernel.name, how.kernel)) found.push_back(p.measured);
    }
  } else if (path.ends_with(".json") && std::filesystem::exists(path) &&
             std::filesystem::file_size(path) < largest_point &&
             contains(within(path, [&] { return read_text(path); }), "\"time_s\"")) {
    found.push_back(
        within(path, [&] { return point_parser(true, read_compiled, path)(read_json(path)).measured; }));
  } else {
    for (const profiled_launch& l : profile::read_export(path, how))
      found.push_back(rafter::detail::point_of(l));
  }
  return found;
}

/// The measurement in a file that `k` describes. Refuses if that is unclear.
inline rafter::detail::launch_match read_measurement_of(const dynamic_kernel& k, const std::string& path,
                                                        const profile::options& how,
                                                        const compiled_point_reader& read_compiled = {}) {
  std::vector<point> found = read_measurements(path, how, read_compiled);
  std::set<std::string> in_file;
  for (const point& p : found) in_file.insert(excerpt(p.kernel.name));
  if (auto match = rafter::detail::match_launch(k, std::move(found), how.kernel)) return std::move(*match);
  refuse(path, ": which launch does '", k.name,
         "' describe? Choose with --kernel among: ", excerpt(fmt::to_string(fmt::join(in_file, "; ")), 1000));
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
