// Measuring and fitting a device, and saving it, as `calibrate`, `fit` and `validate` share them.
#pragma once

#include "cli/commands.hpp"
#include "cli/fitting.hpp"
#include "gpu/measure_gpu.hpp"

namespace rafter::cli {

struct calibration {
  fitted_device fitted;
  std::vector<point> points;
};

/// What --seconds says, else `usual_seconds`.
time_span time_allowed(const machine_flags& flags, double usual_seconds);

calibration calibrate_cpu(const machine_flags& flags);
calibration calibrate_gpu(const machine_flags& flags, bench::gpu_backend& card);

enum class saved { device, device_and_points };

/// Writes the files whose names begin with `out`, and prints how well the device fits its points.
void save(calibration c, const std::string& out, saved what, bool json);

}  // namespace rafter::cli
