// Predicted against measured, as text.
#pragma once

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/counts.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

namespace detail {

inline table errors_by_point(const std::vector<scored_point>& points) {
  table t("llrrrlr");
  t.row("set", "kernel", "measured", "predicted", "error", "bound", "roofline's");
  for (const scored_point& p : points) {
    t.row(p.set, p.kernel, p.measured, p.predicted.time, fmt::format("{:+.0f}%", 100 * p.error()),
          name_of(p.predicted.bound), fmt::format("{:+.0f}%", 100 * p.roofline_error()));
  }
  return t;
}

inline table errors_by_set(const std::vector<scored_point>& points) {
  table t("lrrrrr");
  t.row("set", "points", "rafter", "roofline", "under the floor", "in range");
  const auto pair = [](double median, double p90) {
    return fmt::format("{:.1f} / {:4.1f}", 100 * median, 100 * p90);
  };
  for (const error_summary& row : summarise(points))
    t.row(row.set, row.points, pair(row.median, row.p90), pair(row.roofline_median, row.roofline_p90),
          row.under_floor, row.in_range);
  return t;
}

}  // namespace detail

inline std::string point_table(const std::vector<scored_point>& points) {
  return detail::errors_by_point(points).text();
}

inline std::string error_table(const std::vector<scored_point>& points) {
  return "absolute error in %, median / 90th percentile\n" + detail::errors_by_set(points).text();
}

inline std::string count_table(const std::vector<describing::compared_count>& counts) {
  table t("llrrr");
  t.row("kernel", "count", "rafter", "the card", "difference");
  for (const describing::compared_count& c : counts) {
    t.row(c.kernel, c.count, fmt::format("{:.0f}", c.predicted), fmt::format("{:.0f}", c.measured),
          c.measured > 0 ? fmt::format("{:+.1f}%", 100 * (c.predicted / c.measured - 1)) : "");
  }
  return t.text();
}

/// How well a device fits its own points, and the figures that they leave open.
inline std::string fit_quality(const error_summary& residual, const std::vector<std::string>& loose,
                               const std::vector<std::string>& undecided,
                               const std::vector<std::string>& at_limit = {}) {
  std::string out = fmt::format("Its error on its own {} points is {} (median) and {} (90th percentile).\n",
                                residual.points, percent(residual.median), percent(residual.p90));
  if (!loose.empty())
    out += fmt::format("The points moved these, but do not settle them: {}.\n", fmt::join(loose, ", "));
  if (!at_limit.empty())
    out += fmt::format("The points press these against their limits: {}.\n", fmt::join(at_limit, ", "));
  if (!undecided.empty())
    out += fmt::format("The points could not decide: {}.\n", fmt::join(undecided, ", "));
  return out;
}

/// Names the first few of the points whose indices are `doubted`.
template <device Device>
std::string doubted_points(const std::vector<point>& points, const std::vector<std::size_t>& doubted,
                           const Device& d, std::string_view why) {
  constexpr std::size_t named = 10;
  std::string out = fmt::format("{} of {} points are {}:", doubted.size(), points.size(), why);
  for (std::size_t i = 0; i < doubted.size() && i < named; ++i) {
    const scored_point p = score(points[doubted[i]], d);
    out += fmt::format("\n  point {} ({}) took {}; the prediction is {}, and the floor {}", doubted[i] + 1,
                       p.kernel, p.measured, p.predicted.time, p.predicted.floor);
  }
  return doubted.size() > named ? out + fmt::format("\n  and {} more", doubted.size() - named) : out;
}

}  // namespace rafter::report
