// calibrate, fit and validate.
#include <rafter/fit/cpu.hpp>
#include <rafter/fit/gpu.hpp>
#include <rafter/io/device_header.hpp>
#include <rafter/report/accuracy_text.hpp>
#include <rafter/report/device_text.hpp>

#include "cli/charts.hpp"
#include "cli/inputs.hpp"
#include "gpu/measure_gpu.hpp"
#include "validation/cases.hpp"

namespace rafter::cli {
namespace {

/// Finds out that `path` cannot be written before a minute of measuring, not after.
void require_writable(const std::string& path) {
  if (std::filesystem::path(path).filename().empty()) refuse("--out needs a name, not only a folder: ", path);
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (access(folder.c_str(), W_OK) != 0) refuse(path, ": cannot be written: ", std::strerror(errno));
}

template <device Device>
int save(const options& o, fit_result<Device> fitted, const std::vector<point>& points, bool with_points) {
  Device& d = fitted.device;
  d.id = intern(std::filesystem::path(o.out).filename().string());
  const io::json stored = io::versioned(io::to_json(d));
  std::vector<io::output_file> files{{o.out + ".json", io::dump(stored, 2) + "\n"},
                                     {o.out + ".hpp", io::device_header(d)}};
  if (with_points) files.push_back({o.out + ".points.jsonl", io::to_json_lines(points)});
  io::replace_files(files);

  std::vector<scored_point> scored;
  scored.reserve(points.size());
  for (const point& p : points) scored.push_back(score(p, d));
  const error_summary residual = summarise(scored).back();
  if (o.json) {
    print({{"device", stored},
           {"undecided", fitted.unsure.undecided},
           {"loose", fitted.unsure.loose},
           {"points", points.size()},
           {"median", residual.median},
           {"p90", residual.p90}});
    return success;
  }
  fmt::print("{}\nIt fits its own {} points to {} (median) and {} (90th percentile).\n", report::summary(d),
             points.size(), report::percent(residual.median), report::percent(residual.p90));
  if (!fitted.unsure.loose.empty())
    fmt::print("The points moved these, but do not settle them: {}.\n", fmt::join(fitted.unsure.loose, ", "));
  if (!fitted.unsure.undecided.empty())
    fmt::print("The points could not decide: {}.\n", fmt::join(fitted.unsure.undecided, ", "));
  for (const io::output_file& file : files) fmt::print("Wrote {}\n", file.path.string());
  fmt::print("In C++ it is rafter::calibrated::{}.\n", io::cpp_identifier(d.id, "device"));
  return success;
}

void show_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "rafter: warning: {}\n", warning);
}

time_span budget_of(const options& o, double usual_seconds) {
  return time_span(o.seconds > 0 ? o.seconds : usual_seconds);
}

std::pair<fit_result<cpu>, std::vector<point>> calibrated_cpu(const options& o) {
  bench::cpu_measurements m = bench::measure_cpu(bench::choose_isa(o.isa), budget_of(o, 36), show_progress);
  show_warnings(m.warnings);
  return {rafter::fit(m.host, m.points), std::move(m.points)};
}

std::pair<fit_result<gpu>, std::vector<point>> calibrated_gpu(const options& o, bench::gpu_backend& card) {
  bench::gpu_measurements m = bench::measure_gpu(card, {.budget = budget_of(o, 40)}, show_progress);
  show_warnings(m.warnings);
  return {rafter::fit(m.card, m.points), std::move(m.points)};
}

int fit_catalogue(const options& o, const std::vector<io::stored_point>& stored) {
  std::map<std::string_view, measured_gpu> by_id;
  for (const io::stored_point& p : stored) {
    const gpu* card = std::get_if<gpu>(p.device.get());
    if (card == nullptr || card->id == "custom")
      refuse("with --catalogue, every point must name a GPU by its id");
    by_id.try_emplace(card->id, measured_gpu{*card, {}}).first->second.points.push_back(p.measured);
  }
  std::vector<measured_gpu> measured;
  measured.reserve(by_id.size());
  for (auto& entry : by_id) measured.push_back(std::move(entry.second));
  io::replace_files({{o.out + ".hpp", io::fitted_header(rafter::fit_catalogue(measured))}});
  fmt::print("Wrote {}.hpp, with {} cards\n", o.out, measured.size());
  return success;
}

/// Runs the validation kernels here. Without a device, it calibrates one first.
std::vector<point> run_kernels(const options& o, std::optional<any_device>& d) {
  const gpu* card = d ? std::get_if<gpu>(&*d) : nullptr;
  std::string backend = o.backend;
  if (backend.empty())
    backend = card == nullptr ? "cpu" : (card->arch.vendor == vendor::nvidia ? "cuda" : "hip");
  if (d && (backend == "cpu") != (card == nullptr))
    refuse("--backend ", backend, " cannot measure the device ", id_of(*d));
  if (backend == "cpu") {
    if (!d) d = calibrated_cpu(o).first.device;
    return bench::run_validation(bench::choose_isa(o.isa), budget_of(o, 24), show_progress);
  }
  const std::unique_ptr<bench::gpu_backend> opened = bench::open_backend(backend, o.gpu);
  if (!d) d = calibrated_gpu(o, *opened).first.device;
  return bench::run_gpu_validation(*opened, {}, show_progress);
}

}  // namespace

int calibrate(const options& o) {
  require_writable(o.out);
  if (o.backend == "cpu") {
    const auto [fitted, points] = calibrated_cpu(o);
    return save(o, fitted, points, true);
  }
  const auto [fitted, points] = calibrated_gpu(o, *bench::open_backend(o.backend, o.gpu));
  return save(o, fitted, points, true);
}

int fit(const options& o) {
  require_writable(o.out);
  const std::vector<io::stored_point> stored = load_points(o.files);
  if (o.catalogue) return fit_catalogue(o, stored);

  const any_device start = load_device(o.device);
  std::vector<point> own;
  std::vector<point> all;
  std::set<std::string_view> named;
  for (const io::stored_point& p : stored) {
    if (p.device && p.device->index() != start.index())
      refuse("the points are of ", id_of(*p.device), ", and ", id_of(start), " is another kind of device");
    if (p.device) named.insert(id_of(*p.device));
    if (!p.device || id_of(*p.device) == id_of(start)) own.push_back(p.measured);
    all.push_back(p.measured);
  }
  if (own.empty() && named.size() > 1)
    refuse("the points are of several devices, and none is ", id_of(start));
  if (!own.empty() && own.size() < all.size())
    show_warnings({fmt::format("{} points of other devices are left out", all.size() - own.size())});
  if (own.empty())
    show_warnings({fmt::format("the points are of {}, not of {}", *named.begin(), id_of(start))});
  const std::vector<point>& points = own.empty() ? all : own;
  return std::visit([&](const auto& d) { return save(o, rafter::fit(d, points), points, false); }, start);
}

int validate(const options& o) {
  if (!o.out.empty() && !o.files.empty())
    refuse("--out saves what is measured here; with files of points there is nothing to save");
  if (!o.out.empty()) require_writable(o.out);
  std::optional<any_device> d = optional_device(o);
  std::vector<io::stored_point> stored = load_points(o.files);
  if (o.files.empty()) {
    const std::vector<point> measured = run_kernels(o, d);
    if (!o.out.empty()) io::replace_files({{o.out, io::to_json_lines(measured)}});
    for (const point& p : measured) stored.push_back({p, nullptr});
  }
  // After a fit, the points still name the device that it started from.
  std::set<std::string_view> named;
  for (const io::stored_point& p : stored) {
    if (p.device) named.insert(id_of(*p.device));
  }
  const bool replaces = d && named.size() == 1;
  if (d && !named.empty() && !(replaces && named.contains(id_of(*d))))
    show_warnings({replaces
                       ? fmt::format("the points name {}, and are held against {}", *named.begin(), id_of(*d))
                       : "the points name several devices, so --device serves only those that name none"});
  std::vector<scored_point> scored;
  for (const io::stored_point& p : stored) {
    io::within(p.measured.kernel.name, [&] {
      std::visit([&](const auto& on) { scored.push_back(score(p.measured, on)); },
                 replaces ? *d : device_for(p, d));
    });
  }
  write_charts(o, scored);
  if (o.json) {
    print(io::to_json(scored));
  } else {
    fmt::print("{}{}", o.files.empty() || o.every_point ? report::point_table(scored) + "\n" : "",
               report::error_table(scored));
  }
  return success;
}

}  // namespace rafter::cli
