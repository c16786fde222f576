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

namespace rafter::fitting {

/// A figure of the device being fitted.
struct parameter {
  std::string name;
  double* value = nullptr;
  origin* from = nullptr;
  double low = 0;
  double high = math::huge;
};

inline constexpr double loss_scale = 0.05;  ///< Cauchy loss: errors beyond this count less and less
inline constexpr double pull = 0.015;       ///< toward the starting value, for each e-fold moved
inline constexpr double decided_within =
    0.25;  ///< relative uncertainty up to which the points decide a figure

/// The figures that the points say too little about, by name.
struct doubts {
  std::vector<std::string> undecided{};  ///< left as they were
  std::vector<std::string> loose{};      ///< moved because the points demand it, but not settled by them
};

/// Levenberg-Marquardt on log time over log figures. The parameters point into `d`, which it changes.
template <device Device>
class least_squares {
 public:
  least_squares(Device& d, std::vector<parameter> parameters, std::vector<const point*> points)
      : device_(d),
        parameters_(std::move(parameters)),
        points_(std::move(points)),
        start_(size()),
        weights_(count()) {
    for (Eigen::Index i = 0; i < size(); ++i) start_[i] = std::log(std::max(*at(i).value, 1e-30));
    // A short sweep must not drown in a long one.
    std::map<std::pair<std::string, std::string_view>, double> alike;
    for (const point* p : points_) ++alike[{p->set, p->kernel.name}];
    Eigen::Index row = 0;
    for (const point* p : points_)
      weights_[row++] = std::pow(20 / std::max(4.0, alike[{p->set, p->kernel.name}]), 0.25);
  }

  /// Fits from the starting values and from `restarts` seeded points round them, and keeps the best.
  doubts solve(int restarts) {
    Eigen::VectorXd best = descend(start_);
    scale_ = 1;  // from a poor start every point looks like an outlier, so also come in on a plain loss
    const Eigen::VectorXd rough = descend(start_);
    scale_ = loss_scale;
    if (const Eigen::VectorXd found = descend(rough); cost(found) < cost(best)) best = found;
    std::mt19937 random(1);  // a fit must repeat
    for (int attempt = 0; attempt < restarts; ++attempt) {
      Eigen::VectorXd from = attempt % 2 == 0 ? start_ : best;
      for (Eigen::Index i = 0; i < size(); ++i)
        from[i] += 0.6 * (static_cast<double>(random()) / 0x1p32 - 0.5);
      const Eigen::VectorXd found = descend(from);
      if (cost(found) < cost(best) * 0.999) best = found;
    }

    const Eigen::MatrixXd slopes = jacobian(best, errors(best));
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(size(), size());
    const Eigen::MatrixXd covariance =
        Eigen::MatrixXd(slopes.transpose() * slopes + 1e-6 * identity).ldlt().solve(identity);
    doubts unsure;
    std::multimap<double, Eigen::Index> by_effect;  // of twins, the one that matters most is left free
    for (Eigen::Index i = 0; i < size(); ++i) by_effect.emplace(slopes.col(i).norm(), i);
    for (const auto& [effect, i] : by_effect) {
      if (loss_scale / 2 * std::sqrt(covariance(i, i)) <= decided_within) {
        *at(i).from = origin::fitted;
        continue;
      }
      if (put_back(i, best)) {
        unsure.undecided.push_back(at(i).name);
      } else {
        unsure.loose.push_back(at(i).name);
        *at(i).from = origin::fitted;
      }
    }
    apply(best);
    return unsure;
  }

 private:
  /// Pins a figure at its start, unless the others cannot then make up for it: the points may bound a figure
  /// from one side, or decide it once its twins are pinned.
  bool put_back(Eigen::Index i, Eigen::VectorXd& best) {
    const double allowed = 1.01 * misfit(best) + 0.02 * loss_scale * loss_scale;
    const parameter free = at(i);
    at(i).low = at(i).high = std::exp(start_[i]);
    Eigen::VectorXd pinned = clamped(best);
    if (misfit(pinned) > allowed) pinned = descend(pinned);
    const bool as_good = misfit(pinned) <= allowed;
    if (as_good) best = pinned;
    if (!as_good) at(i) = free;
    return as_good;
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
      e[row++] = std::log(detail::as_measured(predict(p->kernel, device_), *p) / p->time);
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
  Eigen::VectorXd start_;
  Eigen::VectorXd weights_;
  double scale_ = loss_scale;
};

}  // namespace rafter::fitting

namespace rafter {

template <device Device>
struct fit_result {
  Device device;
  fitting::doubts unsure;
};

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
