// Predictions held against points that the fit never saw.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

#include <rafter/analysis/as_measured.hpp>
#include <rafter/base/quantile.hpp>
#include <rafter/device/datasheet.hpp>
#include <rafter/kernel/point.hpp>

namespace rafter {

struct scored_point {
  std::string set;
  std::string_view kernel;
  std::string_view device;
  time_span measured;
  prediction predicted;

  /// Signed, as a share of the measured time.
  [[nodiscard]] double error() const { return predicted.time / measured - 1; }
  [[nodiscard]] bool in_range() const { return predicted.low() <= measured && measured <= predicted.high(); }
  [[nodiscard]] double roofline_error() const { return predicted.roofline / measured - 1; }
};

template <device Device>
scored_point score(const point& p, const Device& d) {
  prediction predicted = detail::predict_point(p, d);
  predicted.time = detail::as_measured(predicted, p);
  return {p.set.empty() ? "points" : p.set, p.kernel.name, d.id, p.time, predicted};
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
  std::size_t in_range = 0;     ///< points within their prediction's range
};

namespace detail {

/// The indices of each set's points. Sets are in order of appearance.
inline std::vector<std::vector<std::size_t>> indices_by_set(const std::vector<scored_point>& points) {
  std::vector<std::vector<std::size_t>> sets;
  std::unordered_map<std::string_view, std::size_t> place_of;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [known, is_new] = place_of.try_emplace(points[i].set, sets.size());
    if (is_new) sets.emplace_back();
    sets[known->second].push_back(i);
  }
  return sets;
}

inline error_summary summary_of(const std::string& set, const std::vector<scored_point>& points,
                                const std::vector<std::size_t>& members) {
  std::vector<double> model;
  std::vector<double> roofline;
  std::size_t under_floor = 0;
  std::size_t in_range = 0;
  for (const std::size_t i : members) {
    model.push_back(std::abs(points[i].error()));
    roofline.push_back(std::abs(points[i].roofline_error()));
    under_floor += points[i].measured < points[i].predicted.floor ? 1U : 0U;
    in_range += points[i].in_range() ? 1U : 0U;
  }
  return {set,
          members.size(),
          quantile(model, 0.5),
          quantile(model, 0.9),
          quantile(roofline, 0.5),
          quantile(roofline, 0.9),
          under_floor,
          in_range};
}

inline error_summary summary_of_all(const std::vector<scored_point>& points) {
  std::vector<std::size_t> everyone(points.size());
  std::iota(everyone.begin(), everyone.end(), std::size_t{0});
  return summary_of("all", points, everyone);
}

template <device Device>
error_summary error_over(const std::vector<point>& points, const Device& d) {
  std::vector<scored_point> scored;
  scored.reserve(points.size());
  for (const point& p : points) scored.push_back(score(p, d));
  return summary_of_all(scored);
}

}  // namespace detail

/// One row a set, in order of appearance, then one named "all".
inline std::vector<error_summary> summarise(const std::vector<scored_point>& points) {
  std::vector<error_summary> rows;
  for (const std::vector<std::size_t>& members : detail::indices_by_set(points))
    rows.push_back(detail::summary_of(points[members[0]].set, points, members));
  rows.push_back(detail::summary_of_all(points));
  return rows;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
