#include "cli/inputs.hpp"

#include <unistd.h>

namespace rafter::cli {

description load_description(const std::string& path) {
  for (const char* code : {".ptx", ".cubin", ".cu", ".hip", ".c", ".cc", ".cpp", ".hpp", ".o"}) {
    if (path.ends_with(code))
      refuse(path, ": this takes a kernel's description in JSON, or CPU assembly with --function, not code");
  }
  return io::within(path, [&] {
    const io::json j = io::read_json(path);
    description d;
    if (io::is_sequence(j)) {
      d.work = io::sequence_from_json(j, &d.budget);
    } else {
      d.work = io::kernel_from_json(j, &d.budget);
    }
    return d;
  });
}

dynamic_kernel load_kernel(const std::string& path) {
  const description d = load_description(path);
  if (!std::holds_alternative<dynamic_kernel>(d.work))
    refuse(path, ": this command takes one kernel, not a sequence");
  return std::get<dynamic_kernel>(d.work);
}

any_device load_device(const std::string& given) {
  if (given.empty())
    refuse("--device is required: an id from `rafter devices`, or a file that `rafter calibrate` wrote");
  return io::load_device(given);
}

std::optional<any_device> optional_device(const options& o) {
  return o.device.empty() ? std::nullopt : std::optional(load_device(o.device));
}

std::vector<io::stored_point> load_points(const std::vector<std::string>& paths) {
  std::vector<io::stored_point> points;
  for (const std::string& path : paths) {
    std::set<std::filesystem::path> files{path};
    if (std::filesystem::is_directory(path)) {
      files.clear();
      for (const auto& entry : std::filesystem::directory_iterator(path)) {
        if (entry.path().extension() == ".jsonl") files.insert(entry.path());
      }
      if (files.empty()) refuse(path, ": the folder has no .jsonl file");
    }
    for (const auto& file : files) {
      for (io::stored_point& p : io::read_points(file)) points.push_back(std::move(p));
    }
  }
  return points;
}

const any_device& device_for(const io::stored_point& p, const std::optional<any_device>& fallback) {
  if (p.device) return *p.device;
  if (!fallback) refuse("the point '", p.measured.kernel.name, "' names no device: give --device");
  return *fallback;
}

explanation explain(const description& what, const any_device& d) {
  return std::visit([](const auto& work, const auto& on) { return rafter::explain(work, on); }, what.work, d);
}

void print(const io::json& j) { fmt::print("{}\n", io::dump(j)); }

void show_progress(std::string_view stage, double done) {
  static std::string last;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const double step = terminal ? 1 : 25;  // a log gets a few lines, a terminal one that changes
  const std::string line = fmt::format("measuring {}: {:.0f}%", stage, std::floor(100 * done / step) * step);
  if (line != std::exchange(last, line)) fmt::print(stderr, "{}{}", line, terminal && done < 1 ? '\r' : '\n');
}

}  // namespace rafter::cli
