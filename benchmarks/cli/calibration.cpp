#include "cli/calibration.hpp"

#include <rafter/io/device_header.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/prediction_json.hpp>
#include <rafter/report/accuracy_text.hpp>
#include <rafter/report/device_text.hpp>

#include "cli/outputs.hpp"
#include "validation/cases.hpp"

namespace rafter::cli {

time_span time_allowed(const machine_flags& flags, double usual_seconds) {
  return time_span(flags.seconds > 0 ? flags.seconds : usual_seconds);
}

calibration calibrate(const machine_flags& flags, const gpu* start) {
  const auto fitted = [](const auto& device, auto& measured) {
    for (const std::string& warning : measured.warnings) warn(warning);
    return calibration{fit_device(device, measured.points), std::move(measured.points)};
  };
  if (flags.backend == "cpu") {
    bench::cpu_measurements m =
        bench::measure_cpu(bench::choose_isa(flags.isa), time_allowed(flags, 36), show_progress);
    return fitted(m.host, m);
  }
  bench::gpu_measurements m =
      bench::measure_gpu(*bench::open_backend(flags.backend, flags.gpu),
                         {.budget = time_allowed(flags, 40), .card = start}, show_progress);
  return fitted(m.card, m);
}

validation validate(const machine_flags& flags, const any_device& d) {
  if (const gpu* card = std::get_if<gpu>(&d)) return validate_gpu(flags, *card);
  bench::cpu_validation measured =
      bench::run_validation(bench::choose_isa(flags.isa), time_allowed(flags, 24), show_progress);
  for (const std::string& warning : measured.warnings) warn(warning);
  return {std::move(measured.points)};
}

io::json show(const std::vector<scored_point>& scored, const std::vector<describing::compared_count>& counts,
              bool every_point, bool json) {
  if (!json) {
    fmt::print("{}{}{}", counts.empty() ? "" : report::count_table(counts) + "\n",
               every_point ? report::point_table(scored) + "\n" : "", report::error_table(scored));
    return {};
  }
  io::json j = io::to_json(scored);
  if (!counts.empty()) j["counts"] = io::detail::to_json(counts);
  return j;
}

io::json save(calibration& c, const std::string& out, saved what, bool json) {
  const std::string_view id = intern(std::filesystem::path(out).filename().string());
  io::json stored;
  std::vector<io::output_file> files;
  std::string summary;
  std::visit(
      [&](auto& d) {
        d.id = id;
        stored = io::versioned(io::to_json(d));
        files = {{out + ".json", io::dump(stored, 2) + "\n"}, {out + ".hpp", io::device_header(d)}};
        summary = report::summary(d);
      },
      c.fitted.device);
  if (what == saved::device_and_points) files.push_back({out + ".points.jsonl", io::to_json_lines(c.points)});
  write_outputs(files);

  const fitting::doubts& unsure = c.fitted.unsure;
  const auto warn_of = [&c](const std::vector<std::size_t>& doubted, std::string_view why) {
    if (doubted.empty()) return;
    warn(std::visit([&](const auto& d) { return report::doubted_points(c.points, doubted, d, why); },
                    c.fitted.device));
  };
  warn_of(unsure.outliers, "left out of the fit as outliers");
  warn_of(unsure.under_floor, "under the floor, which the device's stated clock and bandwidth do not allow");
  const error_summary residual =
      std::visit([&c](const auto& d) { return detail::error_over(c.points, d); }, c.fitted.device);
  if (residual.median > 0.25)
    warn("the device fits most of its points badly. Are they of this device, and is time_s in seconds?");
  if (json) {
    return {{"device", stored},
            {"undecided", unsure.undecided},
            {"loose", unsure.loose},
            {"at_limit", unsure.at_limit},
            {"outliers", unsure.outliers},
            {"under_floor", unsure.under_floor},
            {"points", c.points.size()},
            {"median", residual.median},
            {"p90", residual.p90}};
  }
  fmt::print("{}\n{}", summary,
             report::fit_quality(residual, unsure.loose, unsure.undecided, unsure.at_limit));
  for (const io::output_file& file : files) fmt::print("Wrote {}\n", file.path.string());
  fmt::print("In C++ it is rafter::calibrated::{}.\n", io::cpp_identifier(id, "device"));
  return {};
}

}  // namespace rafter::cli
