#include "cli/pages.hpp"

namespace rafter::cli {

std::vector<io::output_file> report_files(const chart_flags& flags, const std::function<std::string()>& page,
                                          const std::function<std::vector<report::chart>()>& charts) {
  std::vector<io::output_file> files;
  if (!flags.html.empty()) files.push_back({flags.html, page()});
  if (flags.svg.empty()) return files;
  for (const report::chart& c : charts()) files.push_back({fmt::format("{}-{}.svg", flags.svg, c.id), c.svg});
  return files;
}

}  // namespace rafter::cli
