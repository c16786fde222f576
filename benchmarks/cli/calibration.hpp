// Measuring, fitting, saving and validating a device, as `calibrate`, `fit` and `validate` share them.
#pragma once

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/counts.hpp>
#include <rafter/io/device_json.hpp>

#include "cli/commands.hpp"
#include "cli/fitting.hpp"
#include "gpu/measure_gpu.hpp"

namespace rafter::cli {

struct calibration {
  fitted_device fitted;
  std::vector<point> points;
};

inline std::string backend_of(const any_device& d) {
  const gpu* const card = std::get_if<gpu>(&d);
  return card != nullptr ? bench::backend_for(card->arch.vendor) : "cpu";
}

/// What --seconds says, else `usual_seconds`.
time_span time_allowed(const machine_flags& flags, double usual_seconds);

/// Of this machine's CPU, or of a GPU, which is `start` unless that is null.
calibration calibrate(const machine_flags& flags, const gpu* start = nullptr);

enum class saved { device, device_and_points };

/// Writes the files whose names begin with `out`, and says how well the device fits its points: as JSON,
/// which it returns, or else in print.
io::json save(calibration& c, const std::string& out, saved what, bool json);

struct validation {
  std::vector<point> points;
  std::vector<describing::compared_count> counts{};  ///< empty without a profiler
};

/// Runs the validation kernels here.
validation validate(const machine_flags& flags, const any_device& d);

validation validate_gpu(const machine_flags& flags, const gpu& card);

/// As JSON, which it returns, or else in print.
io::json show(const std::vector<scored_point>& scored, const std::vector<describing::compared_count>& counts,
              bool every_point, bool json);

}  // namespace rafter::cli
