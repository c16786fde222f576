// Reads launches of the kernels in kernels.cu, through their listing.
#pragma once

#include <rafter/io/compiled/survey.hpp>

#include "../support.hpp"

namespace following = model::following;

inline const std::string kernels_folder = RAFTER_TEST_KERNELS;

/// The line of kernels.cu whose comment says that it finds this.
inline int line_that_finds(const std::string& what) {
  const std::string source = io::read_text(kernels_folder + "/kernels.cu");
  const std::size_t at = source.find("// finds " + what);
  REQUIRE(at != std::string::npos);
  return 1 +
         static_cast<int>(std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(at), '\n'));
}

inline io::json buffer_of(const char* name, std::int64_t bytes = 1 << 26) {
  return {{"buffer", name}, {"bytes", bytes}};
}

/// A tenth of the usual effort, so that even small launches are sampled.
inline constexpr following::effort quickly{.on_blocks = 6e5, .on_layouts = 2e5};
inline constexpr following::effort exhaustively{
    .on_blocks = 1e15, .on_layouts = 0, .most = 1e15, .in_all = 1e15, .every_trip = true};

struct test_launch {
  io::json file;

  test_launch(const char* entry, const io::json& grid, const io::json& block,
              const std::vector<io::json>& arguments)
      : file{{"binary", "kernels.sass"},
             {"entry", entry},
             {"launch", {{"grid", grid}, {"block", block}}},
             {"arguments", arguments},
             {"cache", "cold"}} {}

  [[nodiscard]] describing::launch_counts counts(const following::effort& allowed = quickly) const {
    return following::counts_of(
        io::detail::compiled_launch(file, kernels_folder, h100, binaries()).profile(allowed));
  }

  [[nodiscard]] explanation explained(const gpu& d = h100) const {
    const io::detail::compiled_launch launch(file, kernels_folder, d, binaries());
    const following::launch_profile profile = launch.profile(quickly);
    return launch.explain(profile, launch.describe(profile));
  }

  static io::detail::binary_cache& binaries() {
    static io::detail::binary_cache cache;
    return cache;
  }
};

/// It must be there.
inline const finding& finding_in(const explanation& e, std::string_view id) {
  const auto found =
      std::find_if(e.findings.begin(), e.findings.end(), [id](const finding& f) { return f.id == id; });
  INFO(id);
  REQUIRE(found != e.findings.end());
  return *found;
}

inline std::string fixes_in(const explanation& e) {
  std::string ids;
  for (const finding& f : e.findings) ids += f.note ? "" : std::string(f.id) + " ";
  return ids;
}

inline bool guesses_at_its_line(const explanation& e, describing::assumption a) {
  const std::string place = "kernels.cu:" + std::to_string(line_that_finds(std::string(name_of(a))));
  return e.predicted.assumptions.has(a) &&
         std::any_of(e.guesses.begin(), e.guesses.end(), [&](const describing::guess_place& g) {
           return g.guessed == a && g.place.starts_with(place);
         });
}
