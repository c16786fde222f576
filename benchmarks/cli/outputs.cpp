#include "cli/outputs.hpp"

#include <unistd.h>

#include <chrono>

#include <fmt/format.h>

namespace rafter::cli {

void print(const io::json& j) { fmt::print("{}\n", io::dump(j)); }

void warn(const std::string& warning) { fmt::print(stderr, "rafter: warning: {}\n", warning); }

void show_progress(std::string_view stage, double done) {
  show_activity(fmt::format("measuring {}", stage), done);
}

void show_activity(std::string_view activity, double done) {
  static std::string last;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const double step = terminal ? 1 : 25;  // a log gets a few lines, a terminal one that changes
  const std::string line = fmt::format("{}: {:.0f}%", activity, std::floor(100 * done / step) * step);
  if (line != std::exchange(last, line)) fmt::print(stderr, "{}{}", line, terminal && done < 1 ? '\r' : '\n');
}

std::function<void(double)> slow_progress(std::string_view activity) {
  return [activity, start = std::chrono::steady_clock::now()](double done) {
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(2)) show_activity(activity, done);
  };
}

void require_writable(const std::string& path) {
  if (std::filesystem::path(path).filename().empty()) refuse("--out needs a name, not only a folder: ", path);
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (access(folder.c_str(), W_OK) != 0) refuse(path, ": cannot be written: ", std::strerror(errno));
}

}  // namespace rafter::cli
