// rafter calibrate
#include "cli/calibration.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const calibrate_options& o) {
  require_writable(o.out);
  const machine_flags& m = o.machine;
  calibration c =
      m.backend == "cpu" ? calibrate_cpu(m) : calibrate_gpu(m, *bench::open_backend(m.backend, m.gpu));
  save(std::move(c), o.out, saved::device_and_points, o.json);
  return success;
}

}  // namespace rafter::cli
