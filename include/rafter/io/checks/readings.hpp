// What reading a target's kernels yields, and the file that keeps it from one build to the next.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/checks/baseline.hpp>

namespace rafter::io::detail {

/// Of one launch on one device, or of a kernel with no launch on one architecture. It holds no line
/// numbers, so it stays true when the kernel moves in its file.
struct kernel_reading {
  std::string key;  ///< a digest of all that it was made of
  baseline_entry entry{};
  json description{};                     ///< of a launch
  std::set<std::string> slight_faults{};  ///< that waste too little to fail a check by themselves
  std::vector<std::string> warnings{};
  std::array<int, 2> accesses{};  ///< without a launch: all, and those that could be judged

  [[nodiscard]] bool is_launch() const { return !description.is_null(); }
};

struct target_reading {
  std::string key{};  ///< a digest of all the inputs
  std::string compiler{};
  std::vector<kernel_reading> all{};
  std::vector<std::string> warnings{};
  std::size_t left_out = 0;  ///< kernels that have no launch, and were not asked for
  std::size_t fresh = 0;     ///< readings that the cache lacked

  [[nodiscard]] bool is_debug_build() const { return contains(compiler, "-G") || contains(compiler, "-O0"); }
};

inline baseline baseline_of(const target_reading& read) {
  baseline b{read.compiler};
  for (const kernel_reading& r : read.all) (r.is_launch() ? b.launches : b.kernels).push_back(r.entry);
  return b;
}

/// Where in the source something of a reading comes from. It is only looked up after a failure.
struct cause {
  source_line where{};
  std::string evidence{};
  std::string fix{};
  time_span time_without{};  ///< the time without it; 0 if that is not known
  double waste = 0;          ///< a fault's share of its count
  std::string id{};          ///< of a finding that is no fault in the code
};

struct diagnosis {
  source_line start{};                         ///< of the kernel
  std::multimap<std::string, cause> causes{};  ///< by the key of a fault, a part or a trait; the worst first
  cause costliest{};                           ///< the finding that would save most, or else the busiest line
  std::optional<dynamic_kernel> description{};  ///< on an assumed launch, where none was given
};

/// JSON, after a line with its digest.
inline std::string cache_text(const target_reading& t) {
  json j{{"key", t.key},
         {"compiler", t.compiler},
         {"warnings", t.warnings},
         {"left_out", t.left_out},
         {"all", json::array()}};
  for (const kernel_reading& r : t.all)
    j["all"].push_back(json::array({r.key, r.entry.name, r.entry.target, r.entry.held, r.description,
                                    r.slight_faults, r.warnings, r.accesses}));
  const std::string text = dump(j);
  return digest().add(text).text() + "\n" + text;
}

/// Empty if the text is damaged or another release's, since all that it holds can be read again.
inline target_reading from_cache(std::string_view text) {
  if (const std::string_view sum = take_line(text); sum != digest().add(text).text()) return {};
  try {
    json j = json::parse(text);
    target_reading t{j.at("key"), j.at("compiler"), {}, j.at("warnings"), j.at("left_out")};
    for (json& r : j.at("all"))
      t.all.push_back(
          {r.at(0), {r.at(1), r.at(2), std::move(r.at(3))}, std::move(r.at(4)), r.at(5), r.at(6), r.at(7)});
    return t;
  } catch (const json::exception&) {
    return {};
  }
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
