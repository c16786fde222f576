// Robust least squares over a device's figures, through the `predict` that users call.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <Eigen/Cholesky>

#include <rafter/analysis/accuracy.hpp>
#include <rafter/fit/doubts.hpp>

namespace rafter::fitting {

/// A figure of the device being fitted.
struct parameter {
  std::string name;
  double* value = nullptr;
  origin* from = nullptr;
  double low = 0;
  double high = math::huge;
  double guess = 0;  ///< a second place to search from, where the value itself binds no point; 0 for none
};

inline constexpr double loss_scale = 0.05;  ///< Cauchy loss: errors beyond this count less and less
inline constexpr double pull = 0.015;       ///< toward the starting value, for each e-fold moved
inline constexpr double decided_within =
    0.25;  ///< relative uncertainty up to which the points decide a figure

inline constexpr double least_effect = 0.025;  ///< on some point's time, without which a figure is left alone
inline constexpr double outlier_factor = 2;    ///< off the fitted time, and
inline constexpr double outlier_quartiles = 6;  ///< so many times the upper quartile of all errors

/// Levenberg-Marquardt on log time over log figures. The parameters point into `d`, which it changes.
template <device Device>
class least_squares {
 public:
  least_squares(Device& d, std::vector<parameter> parameters, std::vector<const point*> points)
      : device_(d),
        parameters_(std::move(parameters)),
        points_(std::move(points)),
        initial_(size()),
        weights_(count()) {
    for (Eigen::Index i = 0; i < size(); ++i) initial_[i] = *at(i).value;
    start_ = initial_.cwiseMax(1e-30).array().log();
    // A short sweep must not drown in a long one.
    std::map<std::pair<std::string, std::string_view>, double> alike;
    for (const point* p : points_) ++alike[{p->set, p->kernel.name}];
    Eigen::Index row = 0;
    for (const point* p : points_)
      weights_[row++] = std::pow(20 / std::max(4.0, alike[{p->set, p->kernel.name}]), 0.25);
  }

  /// The outliers' indices are those of the points that it was given.
  doubts solve(int restarts) {
    doubts unsure;
    Eigen::VectorXd best = search(restarts);
    unsure.outliers = leave_out_outliers(best);
    if (!unsure.outliers.empty()) best = cheaper(descend(best), search(0));
    settle(best, unsure);
    for (Eigen::Index i = 0; i < size(); ++i) *at(i).value = value_at(i, best[i]);
    return unsure;
  }

 private:
  /// Fits from the starting values, from the guesses and from `restarts` seeded points, and keeps the best.
  Eigen::VectorXd search(int restarts) {
    Eigen::VectorXd guess = start_;
    for (Eigen::Index i = 0; i < size(); ++i) {
      if (at(i).guess > 0) guess[i] = std::log(at(i).guess);
    }
    Eigen::VectorXd best = descend(guess);
    if (guess != start_) best = cheaper(descend(start_), best);
    scale_ = 1;  // from a poor start every point looks like an outlier, so also come in on a plain loss
    const Eigen::VectorXd rough = descend(guess);
    scale_ = loss_scale;
    best = cheaper(best, descend(rough));
    std::mt19937 random(1);  // a fit must repeat
    for (int attempt = 0; attempt < restarts; ++attempt) {
      Eigen::VectorXd from = attempt % 2 == 0 ? guess : best;
      for (Eigen::Index i = 0; i < size(); ++i)
        from[i] += 0.6 * (static_cast<double>(random()) / 0x1p32 - 0.5);
      best = cheaper(best, descend(from));
    }
    return best;
  }

  Eigen::VectorXd cheaper(const Eigen::VectorXd& held, const Eigen::VectorXd& found) {
    return cost(found) < 0.999 * cost(held) ? found : held;
  }

  std::vector<std::size_t> leave_out_outliers(const Eigen::VectorXd& best) {
    const Eigen::VectorXd off = errors(best).cwiseAbs();
    const double usual = quantile(std::vector<double>(off.begin(), off.end()), 0.75);
    std::vector<std::size_t> outliers;
    for (Eigen::Index row = 0; row < count(); ++row) {
      if (off[row] <= std::max(std::log(outlier_factor), outlier_quartiles * usual)) continue;
      outliers.push_back(static_cast<std::size_t>(row));
      weights_[row] = 0;
    }
    return outliers;
  }

  /// Keeps the figures that the points decide, and puts the others back where it can.
  void settle(Eigen::VectorXd& best, doubts& unsure) {
    const Eigen::MatrixXd slopes = weights_.cwiseSign().asDiagonal() * jacobian(best, errors(best));
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(size(), size());
    const Eigen::MatrixXd covariance =
        Eigen::MatrixXd(slopes.transpose() * slopes + 1e-6 * identity).ldlt().solve(identity);
    std::multimap<double, Eigen::Index> by_effect;  // of twins, the one that matters most is left free
    for (Eigen::Index i = 0; i < size(); ++i) by_effect.emplace(slopes.col(i).norm(), i);
    std::vector<std::pair<Eigen::Index, bool>> kept;
    for (const auto& [effect, i] : by_effect) {
      const bool decided = effect > 0 && loss_scale / 2 * std::sqrt(covariance(i, i)) <= decided_within;
      if (!decided && put_back(i, best)) {
        unsure.undecided.push_back(at(i).name);
      } else {
        kept.emplace_back(i, decided);
      }
    }
    for (const auto& [i, decided] : kept) {
      if (presses_on_limit(i, best[i])) {
        unsure.at_limit.push_back(at(i).name);
        if (value_at(i, best[i]) != initial_[i]) *at(i).from = origin::assumed;
        continue;
      }
      if (!decided) unsure.loose.push_back(at(i).name);
      *at(i).from = origin::fitted;
    }
  }

  /// Pins a figure at its start, unless the others cannot then make up for it: the points may bound a figure
  /// from one side, or decide it once its twins are pinned.
  bool put_back(Eigen::Index i, Eigen::VectorXd& best) {
    const double allowed = 1.01 * misfit(best) + 0.02 * loss_scale * loss_scale;
    const Eigen::VectorXd before = errors(best);
    const parameter free = at(i);
    at(i).low = at(i).high = std::exp(start_[i]);
    Eigen::VectorXd pinned = clamped(best);
    if (misfit(pinned) > allowed) pinned = descend(pinned);
    const double effect = weights_.cwiseSign().cwiseProduct(errors(pinned) - before).cwiseAbs().maxCoeff();
    const bool as_good = misfit(pinned) <= allowed || effect < least_effect;
    if (as_good) best = pinned;
    if (!as_good) at(i) = free;
    return as_good;
  }

  bool presses_on_limit(Eigen::Index i, double x) {
    return std::exp(x) >= at(i).high * 0.9999 || std::exp(x) <= at(i).low * 1.0001;
  }

  /// A figure that has not moved is exactly what it was.
  [[nodiscard]] double value_at(Eigen::Index i, double x) const {
    return std::abs(x - start_[i]) < 1e-12 ? initial_[i] : std::exp(x);
  }

  [[nodiscard]] Eigen::Index size() const { return static_cast<Eigen::Index>(parameters_.size()); }
  [[nodiscard]] Eigen::Index count() const { return static_cast<Eigen::Index>(points_.size()); }
  parameter& at(Eigen::Index i) { return parameters_[static_cast<std::size_t>(i)]; }

  Eigen::VectorXd clamped(Eigen::VectorXd x) {
    for (Eigen::Index i = 0; i < size(); ++i)
      x[i] = std::log(math::clamp(std::exp(x[i]), std::max(at(i).low, 1e-30), at(i).high));
    return x;
  }

  void apply(const Eigen::VectorXd& x) {
    for (Eigen::Index i = 0; i < size(); ++i) *at(i).value = std::exp(x[i]);
  }

  Eigen::VectorXd errors(const Eigen::VectorXd& x) {
    apply(x);
    Eigen::VectorXd e(count());
    Eigen::Index row = 0;
    for (const point* p : points_)
      e[row++] = std::log(detail::as_measured(detail::predict_point(*p, device_), *p) / p->time);
    return e;
  }

  double cost(const Eigen::VectorXd& x) { return misfit(x) + pull * pull * (x - start_).squaredNorm(); }

  double misfit(const Eigen::VectorXd& x) {
    const Eigen::VectorXd e = errors(x);
    double total = 0;
    for (Eigen::Index row = 0; row < count(); ++row)
      total += std::pow(weights_[row] * scale_, 2) * std::log1p(std::pow(e[row] / scale_, 2));
    return total;
  }

  Eigen::MatrixXd jacobian(Eigen::VectorXd x, const Eigen::VectorXd& here) {
    constexpr double step = 2e-3;
    Eigen::MatrixXd slopes = Eigen::MatrixXd::Zero(count(), size());
    for (Eigen::Index i = 0; i < size(); ++i) {
      if (at(i).low == at(i).high) continue;
      x[i] -= step;
      slopes.col(i) = (here - errors(x)) / step;
      x[i] += step;
    }
    return slopes;
  }

  Eigen::VectorXd descend(const Eigen::VectorXd& from) {
    Eigen::VectorXd x = clamped(from);
    double least = cost(x);
    double damping = 0.1;
    for (int iteration = 0; iteration < 60; ++iteration) {
      const Eigen::VectorXd e = errors(x);
      Eigen::MatrixXd slopes = jacobian(x, e);
      Eigen::VectorXd weighted = e;
      for (Eigen::Index row = 0; row < count(); ++row) {  // reweighting turns the Cauchy loss into squares
        const double weight = weights_[row] / std::hypot(1, e[row] / scale_);
        slopes.row(row) *= weight;
        weighted[row] *= weight;
      }
      Eigen::VectorXd gradient = slopes.transpose() * weighted + pull * pull * (x - start_);
      for (Eigen::Index i = 0; i < size(); ++i) {  // a figure that presses on its bound stays there
        const double value = std::exp(x[i]);
        if ((gradient[i] < 0 && value >= at(i).high * 0.9999) ||
            (gradient[i] > 0 && value <= at(i).low * 1.0001)) {
          slopes.col(i).setZero();
          gradient[i] = 0;
        }
      }
      const Eigen::MatrixXd normal = slopes.transpose() * slopes;
      const double before = least;
      for (int attempt = 0; attempt < 10 && least == before; ++attempt) {
        const Eigen::MatrixXd damped =
            normal + (pull * pull + damping) * Eigen::MatrixXd::Identity(size(), size());
        const Eigen::VectorXd trial = clamped(x - damped.ldlt().solve(gradient));
        const double reached = cost(trial);
        damping *= reached < least ? 0.25 : 5;
        if (reached < least) x = trial;
        least = std::min(least, reached);
      }
      if (least > before * (1 - 1e-4)) break;
    }
    return x;
  }

  Device& device_;
  std::vector<parameter> parameters_;
  std::vector<const point*> points_;
  Eigen::VectorXd initial_;
  Eigen::VectorXd start_;  ///< its logarithm
  Eigen::VectorXd weights_;
  double scale_ = loss_scale;
};

/// Fits `d` to the points that `uses` accepts, and names the doubtful ones by their index in `points`.
template <device Device, std::predicate<const point&> Uses>
doubts fit_figures(Device& d, std::vector<parameter> parameters, const std::vector<point>& points, Uses uses,
                   int restarts) {
  std::vector<const point*> used;
  for (const point& p : points) {
    if (uses(p)) used.push_back(&p);
  }
  if (used.empty()) return {};
  doubts unsure = least_squares(d, std::move(parameters), used).solve(restarts);
  const auto index_of = [&points](const point* p) { return static_cast<std::size_t>(p - points.data()); };
  for (std::size_t& outlier : unsure.outliers) outlier = index_of(used[outlier]);
  for (const point* p : used) {
    if (p->time < (1 - least_effect) * detail::predict_point(*p, d).floor)
      unsure.under_floor.push_back(index_of(p));
  }
  return unsure;
}

/// The range of a fitted device: the model's own `error` on other kernels, and what the fit leaves of its
/// points.
template <device Device>
double error_after_fit(const Device& d, const std::vector<point>& points, double error) {
  return std::hypot(error, detail::error_over(points, d).p90);
}

}  // namespace rafter::fitting

namespace rafter {

template <device Device>
struct fit_result {
  Device device;
  fitting::doubts unsure;
};

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
