#include "cli/charts.hpp"

#include <rafter/io/text_file.hpp>
#include <rafter/report/html.hpp>

namespace rafter::cli {
namespace {

void add_charts(std::vector<io::output_file>& files, const std::string& prefix, const explanation& e) {
  for (const report::chart& c : report::charts(e))
    files.push_back({fmt::format("{}-{}.svg", prefix, c.id), c.svg});
}

}  // namespace

void write_charts(const chart_flags& flags, const explanation& e) {
  std::vector<io::output_file> files;
  if (!flags.html.empty()) files.push_back({flags.html, report::html(e)});
  if (!flags.svg.empty()) add_charts(files, flags.svg, e);
  io::replace_files(files);
}

void write_charts(const chart_flags& flags, const explanation& before, const explanation& after,
                  double least_gain) {
  std::vector<io::output_file> files;
  if (!flags.html.empty()) files.push_back({flags.html, report::html(before, after, least_gain)});
  if (!flags.svg.empty()) {
    add_charts(files, flags.svg + "-before", before);
    add_charts(files, flags.svg + "-after", after);
  }
  io::replace_files(files);
}

void write_charts(const chart_flags& flags, const std::vector<scored_point>& points) {
  std::vector<io::output_file> files;
  if (!flags.html.empty()) files.push_back({flags.html, report::html(points)});
  if (!flags.svg.empty()) files.push_back({flags.svg + "-accuracy.svg", report::accuracy_chart(points).svg});
  io::replace_files(files);
}

}  // namespace rafter::cli
