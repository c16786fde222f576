// rafter validate
#include <rafter/io/point_sets.hpp>
#include <rafter/report/html.hpp>

#include "cli/calibration.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "cli/pages.hpp"

namespace rafter::cli {
namespace {

/// Runs the validation kernels here. Without a device, it calibrates one first.
validation run_kernels(machine_flags flags, std::optional<any_device>& d) {
  if (flags.backend.empty()) flags.backend = d ? backend_of(*d) : "cpu";
  if (d && flags.backend != backend_of(*d))
    refuse("--backend ", flags.backend, " cannot measure the device ", id_of(*d));
  if (!d) d = calibrate(flags).fitted.device;
  return validate(flags, *d);
}

}  // namespace

int run(const validate_options& o) {
  if (!o.out.empty() && !o.files.empty())
    refuse("--out saves what is measured here; with files of points there is nothing to save");
  if (!o.out.empty()) require_writable(o.out);
  if (!o.out.empty()) claim_output(o.out);
  std::optional<any_device> d = optional_device(o.device);
  if (o.launch_once) {
    bench::launch_read_kernels(*bench::open_backend("cuda", o.machine.gpu),
                               {.card = d ? std::get_if<gpu>(&*d) : nullptr});
    return success;
  }
  compiled_kernels compiled(false);
  std::vector<io::stored_point> stored = io::read_point_files(o.files, compiled.for_points(d));
  const validation measured = o.files.empty() ? run_kernels(o.machine, d) : validation();
  if (!o.out.empty()) write_outputs({{o.out, io::to_json_lines(measured.points)}});
  for (const point& p : measured.points) stored.push_back({p, nullptr});
  const std::vector<scored_point> scored = io::score_points(stored, d, warn);
  write_outputs(report_files(
      o.charts, [&] { return report::html(scored); },
      [&] { return std::vector{report::accuracy_chart(scored)}; }));
  const io::json result = show(scored, measured.counts, o.files.empty() || o.every_point, o.json);
  if (o.json) print(result);
  return success;
}

}  // namespace rafter::cli
