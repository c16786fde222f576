// Writing files without loss.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <random>
#include <sstream>
#include <vector>

#include <rafter/text/lines.hpp>

namespace rafter::io {

struct output_file {
  std::filesystem::path path;
  std::string text;
};

namespace detail {

/// The file that `path` stands for, which need not exist yet.
inline std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // as Linux follows
  std::error_code absent;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, absent); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, absent);
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, absent), absent);
}

}  // namespace detail

/// Writes all beside their targets and then renames them, so that a failure leaves the old files whole. A
/// file keeps its permissions, and a link to it stays a link.
inline void replace_files(const std::vector<output_file>& files) {
  namespace fs = std::filesystem;
  const std::string suffix = ".tmp" + std::to_string(std::random_device()());
  const auto draft_of = [&suffix](const output_file& file) {
    return detail::behind_links(file.path) += suffix;
  };
  std::error_code failed;
  const auto give_up = [&](const output_file& file, const std::string& reason) {
    for (const output_file& other : files) fs::remove(draft_of(other), failed);
    refuse(file.path.string(), ": cannot be written: ", reason);
  };
  const auto is_device = [&failed](const output_file& file) {
    return fs::is_other(fs::status(file.path, failed));
  };
  for (const output_file& file : files) {
    if (fs::is_directory(file.path, failed)) give_up(file, "it is a folder");
    std::ofstream out(is_device(file) ? file.path : draft_of(file), std::ios::binary);
    out << file.text;
    out.close();
    if (!out) give_up(file, std::strerror(errno));
  }
  for (const output_file& file : files) {
    if (is_device(file)) continue;
    if (fs::exists(file.path, failed))
      fs::permissions(draft_of(file), fs::status(file.path).permissions(), failed);
    fs::rename(draft_of(file), detail::behind_links(file.path), failed);
    if (failed) give_up(file, failed.message());
  }
}

/// An unchanged file keeps its time, so that what includes it is not built again.
inline void replace_if_changed(const output_file& file) {
  std::ostringstream old;
  old << std::ifstream(file.path, std::ios::binary).rdbuf();
  if (old.str() != file.text) replace_files({file});
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
