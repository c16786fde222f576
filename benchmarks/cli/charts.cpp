#include "cli/charts.hpp"

#include <rafter/io/text_file.hpp>
#include <rafter/report/html.hpp>

namespace rafter::cli {

void write_charts(const options& o, const std::vector<explanation>& variants) {
  std::vector<io::output_file> files;
  const bool pair = variants.size() == 2;
  if (!o.html.empty())
    files.push_back(
        {o.html, pair ? report::html(variants[0], variants[1], o.least_gain) : report::html(variants[0])});
  for (std::size_t i = 0; i < variants.size() && !o.svg.empty(); ++i) {
    const char* const side = i == 0 ? "before-" : "after-";
    for (const report::chart& c : report::charts(variants[i]))
      files.push_back({fmt::format("{}-{}{}.svg", o.svg, pair ? side : "", c.id), c.svg});
  }
  io::replace_files(files);
}

void write_charts(const options& o, const std::vector<scored_point>& points) {
  std::vector<io::output_file> files;
  if (!o.html.empty()) files.push_back({o.html, report::html(points)});
  if (!o.svg.empty()) files.push_back({o.svg + "-accuracy.svg", report::accuracy_chart(points).svg});
  io::replace_files(files);
}

}  // namespace rafter::cli
