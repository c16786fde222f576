// rafter validate
#include <rafter/io/point_sets.hpp>
#include <rafter/io/prediction_json.hpp>
#include <rafter/report/accuracy_text.hpp>

#include "cli/calibration.hpp"
#include "cli/charts.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "validation/cases.hpp"

namespace rafter::cli {
namespace {

/// Runs the validation kernels here. Without a device, it calibrates one first.
std::vector<point> run_kernels(const machine_flags& flags, std::optional<any_device>& d) {
  const gpu* card = d ? std::get_if<gpu>(&*d) : nullptr;
  std::string backend = flags.backend;
  if (backend.empty()) backend = card == nullptr ? "cpu" : bench::backend_for(card->arch.vendor);
  if (d && (backend == "cpu") != (card == nullptr))
    refuse("--backend ", backend, " cannot measure the device ", id_of(*d));
  if (backend == "cpu") {
    if (!d) d = calibrate_cpu(flags).fitted.device;
    return bench::run_validation(bench::choose_isa(flags.isa), time_allowed(flags, 24), show_progress);
  }
  const std::unique_ptr<bench::gpu_backend> opened = bench::open_backend(backend, flags.gpu);
  if (!d) d = calibrate_gpu(flags, *opened).fitted.device;
  return bench::run_gpu_validation(*opened, {}, show_progress);
}

}  // namespace

int run(const validate_options& o) {
  if (!o.out.empty() && !o.files.empty())
    refuse("--out saves what is measured here; with files of points there is nothing to save");
  if (!o.out.empty()) require_writable(o.out);
  std::optional<any_device> d = optional_device(o.device);
  compiled_kernels compiled(false);
  std::vector<io::stored_point> stored = io::read_point_files(o.files, compiled.for_points(d));
  if (o.files.empty()) {
    const std::vector<point> measured = run_kernels(o.machine, d);
    if (!o.out.empty()) io::replace_files({{o.out, io::to_json_lines(measured)}});
    for (const point& p : measured) stored.push_back({p, nullptr});
  }
  const std::vector<scored_point> scored = io::score_points(stored, d, warn);
  write_charts(o.charts, scored);
  if (o.json) {
    print(io::to_json(scored));
  } else {
    fmt::print("{}{}", o.files.empty() || o.every_point ? report::point_table(scored) + "\n" : "",
               report::error_table(scored));
  }
  return success;
}

}  // namespace rafter::cli
