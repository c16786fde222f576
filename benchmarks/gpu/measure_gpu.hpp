// Calibration and validation on a GPU, through any backend.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include <rafter/device/gpu.hpp>
#include <rafter/kernel/point.hpp>

#include "cpu/host.hpp"
#include "gpu/backend.hpp"

namespace rafter::bench {

/// The backend that runs on a vendor's cards.
constexpr const char* backend_for(vendor maker) { return maker == vendor::nvidia ? "cuda" : "hip"; }

/// Where the module `name`, such as the backend "cuda", lies beside this program.
std::filesystem::path backend_module(const std::string& name);

/// Refuses if that backend was not built, or finds no GPU.
std::unique_ptr<gpu_backend> open_backend(const std::string& name, int index);

struct gpu_settings {
  time_span budget{40};    ///< past it, each benchmark is timed only once
  time_span sample{4e-3};  ///< launches are repeated for this long
  int trips = 512;         ///< of the compute loops
  int side = 4096;         ///< of the validation kernels' matrices, on most cards; a power of two from 64
  double least_buffer = 0x1p29;
  time_span warm_up{0.5};     ///< under load before the first timing, for an idle card to raise its clocks
  const gpu* card = nullptr;  ///< what the user says that it is; null leaves that to the runtime
};

struct gpu_measurements {
  gpu card;  ///< as its properties describe it, ready for the fit
  std::vector<point> points;
  std::vector<std::string> warnings;
};

gpu_measurements measure_gpu(gpu_backend& backend, const gpu_settings& settings, const progress& report);

/// Describes a launch from its machine code. Each of its two buffers has `bytes`. A launch that it refuses is
/// left out.
using launch_reader = std::function<dynamic_kernel(const launch_request& request, std::size_t bytes)>;

/// The kernels that are traced, and then those that `read` describes, unless it is empty.
gpu_measurements run_gpu_validation(gpu_backend& backend, const gpu_settings& settings,
                                    const progress& report, const launch_reader& read = {});

/// Launches each of the kernels that are read once, in the same order, for a profiler to count.
void launch_read_kernels(gpu_backend& backend, const gpu_settings& settings);

}  // namespace rafter::bench
