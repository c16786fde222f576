// Calibration and validation on a GPU, through any backend.
#pragma once

#include <memory>
#include <vector>

#include <rafter/device/gpu.hpp>
#include <rafter/kernel/point.hpp>

#include "cpu/host.hpp"
#include "gpu/backend.hpp"

namespace rafter::bench {

/// The backend that runs on a vendor's cards.
constexpr const char* backend_for(vendor maker) { return maker == vendor::nvidia ? "cuda" : "hip"; }

/// `name` is "cuda" or "hip". Refuses if that backend was not built, or finds no GPU.
std::unique_ptr<gpu_backend> open_backend(const std::string& name, int index);

struct gpu_settings {
  time_span budget{40};    ///< past it, each benchmark is timed only once
  time_span sample{4e-3};  ///< launches are repeated for this long
  int trips = 512;         ///< of the compute loops
  int side = 4096;         ///< of the validation kernels' matrices; a power of two from 64
  double least_buffer = 0x1p29;
};

struct gpu_measurements {
  gpu card;  ///< as its properties describe it, ready for the fit
  std::vector<point> points;
  std::vector<std::string> warnings;
};

gpu_measurements measure_gpu(gpu_backend& backend, const gpu_settings& settings, const progress& report);

std::vector<point> run_gpu_validation(gpu_backend& backend, const gpu_settings& settings,
                                      const progress& report);

}  // namespace rafter::bench
