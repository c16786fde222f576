#include "cli/outputs.hpp"

#include <unistd.h>

#include <chrono>

#include <rafter/io/compiled/tools.hpp>
#include <rafter/report/colour.hpp>

namespace rafter::cli {

void print(const io::json& j) { fmt::print("{}\n", io::dump(j)); }

void print_text(std::string_view text, std::FILE* stream) {
  using io::detail::environment;
  const bool colours =
      isatty(fileno(stream)) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  if (stream != stdout) std::fflush(stdout);
  fmt::print(stream, "{}", colours ? report::detail::coloured(text) : text);
}

void warn(const std::string& warning) { print_text("rafter: warning: " + warning + "\n", stderr); }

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

}  // namespace rafter::cli
