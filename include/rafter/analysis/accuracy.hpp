// Predictions held against points that the fit never saw.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <rafter/base/quantile.hpp>
#include <rafter/kernel/point.hpp>
#include <rafter/model/predict.hpp>

namespace rafter {

struct scored_point {
  std::string set;
  std::string_view kernel;
  std::string_view device;
  time_span measured;
  prediction predicted;

  /// Signed, as a share of the measured time.
  [[nodiscard]] double error() const { return predicted.time / measured - 1; }
  [[nodiscard]] double roofline_error() const { return predicted.roofline / measured - 1; }
};

template <device Device>
scored_point score(const point& p, const Device& d) {
  return {p.set.empty() ? "points" : p.set, p.kernel.name, d.id, p.time, predict(p.kernel, d)};
}

/// Of the absolute error, as shares.
struct error_summary {
  std::string set;
  std::size_t points = 0;
  double median = 0;
  double p90 = 0;
  double roofline_median = 0;
  double roofline_p90 = 0;
  std::size_t under_floor = 0;  ///< points that ran faster than the floor
};

/// One row a set, in order of appearance, then one named "all".
inline std::vector<error_summary> summarise(const std::vector<scored_point>& points) {
  std::vector<error_summary> rows;
  for (const scored_point& p : points) {
    if (std::none_of(rows.begin(), rows.end(), [&p](const error_summary& row) { return row.set == p.set; }))
      rows.push_back({p.set});
  }
  rows.push_back({"all"});
  for (error_summary& row : rows) {
    std::vector<double> model;
    std::vector<double> roofline;
    for (const scored_point& p : points) {
      if (p.set != row.set && &row != &rows.back()) continue;
      model.push_back(std::abs(p.error()));
      roofline.push_back(std::abs(p.roofline_error()));
      row.under_floor += p.measured < p.predicted.floor ? 1U : 0U;
    }
    row = {row.set,
           model.size(),
           quantile(model, 0.5),
           quantile(model, 0.9),
           quantile(roofline, 0.5),
           quantile(roofline, 0.9),
           row.under_floor};
  }
  return rows;
}

}  // namespace rafter
