// Points as JSON Lines.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>

#include <rafter/io/device_json.hpp>
#include <rafter/kernel/point.hpp>

namespace rafter::io {

struct stored_point {
  point measured;
  std::shared_ptr<const any_device> device;  ///< null where the line names none
};

inline constexpr std::pair<const char*, std::optional<double> counted::*> diagnostic_counters[] = {
    {"sectors_per_request", &counted::sectors_per_request},
    {"bank_conflicts", &counted::bank_conflicts},
    {"lane_use", &counted::lane_use},
    {"occupancy", &counted::occupancy},
    {"dram_share", &counted::dram_share},
    {"instructions", &counted::instructions},
    {"global_load_sectors", &counted::global_load_sectors},
    {"global_store_sectors", &counted::global_store_sectors},
    {"global_atomic_sectors", &counted::global_atomic_sectors},
    {"shared_passes", &counted::shared_passes}};

/// Reads a point's compiled kernel. It gets the file that holds the point, and the device if the point names
/// one.
using compiled_point_reader =
    std::function<dynamic_kernel(const json& kernel, const std::filesystem::path& file, const any_device* d)>;

/// Reads lines, and resolves each device that they name only once.
class point_parser {
 public:
  explicit point_parser(bool needs_time = true, compiled_point_reader read_compiled = {},
                        std::filesystem::path file = {})
      : needs_time_(needs_time), read_compiled_(std::move(read_compiled)), file_(std::move(file)) {}

  stored_point operator()(const json& j) {
    stored_point stored;
    point& p = stored.measured;
    object_reader in(j);
    in.format();
    in.with("device", [&](const json& name) {
      stored.device = resolve(name);
      if (sets_clock(name))
        p.clock = std::visit([](const auto& d) -> frequency { return d.clock; }, *stored.device);
    });
    in.optional("clock_mhz", p.clock, [](const json& mhz) {
      if (!math::within(as_number(mhz), 10, 1e5)) refuse("must be 10 to 100000 MHz, not ", dump(mhz));
      return frequency(1e6 * as_number(mhz));
    });
    const compiled_kernel_reader read_compiled = [&](const json& k, std::vector<limit>* /*budget*/) {
      return read_compiled_(k, file_, stored.device.get());
    };
    in.required("kernel", p.kernel, [&](const json& k) {
      return kernel_from_json(k, nullptr, read_compiled_ ? read_compiled : nullptr);
    });
    in.with("measured", [&p](const json& what) {
      if (what != "period" && what != "duration")
        refuse(R"(must be "period" or "duration", not )", excerpt(dump(what)));
      p.timing = what == "period" ? timed_as::period : timed_as::duration;
    });
    if (needs_time_) {
      in.required("time_s", p.time, as_positive_quantity<time_span>);
    } else {
      in.allow("time_s");
    }
    in.optional("set", p.set, as_text);
    in.optional("source", p.source, as_text);
    in.optional("note", p.note, as_text);
    in.optional("clock_mode", p.clock_mode, as_text);
    in.optional("counters", p.counters, as_counters);
    in.finish();
    return stored;
  }

 private:
  /// A whole device's clock is part of what it is. One beside an id, or a fixed one, was set for the
  /// measurement.
  static bool sets_clock(const json& device) {
    if (!device.contains("clock_mhz")) return false;
    return device.value("clock_mode", "") == "fixed" || (!device.contains("arch") && !device.contains("isa"));
  }

  static counted as_counters(const json& j) {
    const auto as_bytes = [](const json& bytes) {
      if (as_number(bytes) < 0) refuse("must be 0 or more, not ", dump(bytes));
      return as_quantity<data_size>(bytes);
    };
    counted c;
    object_reader in(j);
    in.optional("dram_read_bytes", c.dram_read, as_bytes);
    in.optional("dram_write_bytes", c.dram_write, as_bytes);
    in.optional("time_s", c.time, as_positive_quantity<time_span>);
    in.optional("clock_mode", c.clock_mode, as_text);
    for (const auto& [key, member] : diagnostic_counters) in.optional(key, c.*member, as_number);
    in.finish();
    return c;
  }

  std::shared_ptr<const any_device> resolve(const json& name) {
    std::shared_ptr<const any_device>& known = devices_[dump(name)];
    if (!known) known = std::make_shared<const any_device>(device_from_json(name));
    return known;
  }

  bool needs_time_;
  compiled_point_reader read_compiled_;
  std::filesystem::path file_;
  std::map<std::string, std::shared_ptr<const any_device>> devices_;
};

inline bool has_json_lines(const std::filesystem::path& path) {
  return is_among(path.extension().string(), " .jsonl .ndjson ");
}

namespace detail {
/// What is left after the comments at its start. One in /* */ may go on from the line before.
inline std::string_view after_comments(std::string_view line, bool& in_comment) {
  for (line = trim(line); in_comment || line.starts_with("/*"); line = trim(line)) {
    const std::size_t end = line.find("*/", in_comment ? 0 : 2);
    if ((in_comment = end == std::string_view::npos)) return {};
    line.remove_prefix(end + 2);
  }
  return line.starts_with("//") ? "" : line;
}
}  // namespace detail

/// Calls `use(text, number)` for each line of a file that is neither blank nor a comment.
template <class Use>
void for_each_line(const std::filesystem::path& path, Use use) {
  within(path.string(), [&] {
    std::ifstream in = open_input(path);
    std::error_code unknown;
    if (std::filesystem::file_size(path, unknown) > limits::file_bytes && !unknown)
      refuse("is larger than the limit of 256 MiB");
    line_reader lines(in);
    bool any = false;
    bool in_comment = false;
    for (std::string_view line; lines.next(line);) {
      if ((line = detail::after_comments(line, in_comment)).empty()) continue;
      any = true;
      within("line " + std::to_string(lines.number()), [&] { use(line, lines.number()); });
    }
    if (in_comment) refuse("a comment is never closed");
    if (!any) refuse("is empty");
  });
}

inline std::vector<stored_point> read_points(const std::filesystem::path& path,
                                             const compiled_point_reader& read_compiled = {}) {
  std::vector<stored_point> points;
  point_parser parse_point(true, read_compiled, path);
  for_each_line(path, [&](std::string_view line, std::size_t /*number*/) {
    points.push_back(parse_point(parse_json(line)));
  });
  return points;
}

/// `device` is written unless it is null.
inline std::string to_json_lines(const std::vector<point>& points, const json& device = {}) {
  std::string lines;
  for (const point& p : points) {
    json j{{"format", format_version}};
    if (!device.is_null()) j["device"] = device;
    detail::put(j, "set", p.set);
    j["time_s"] = tidy(p.time.value);
    if (p.timing != timed_as::period) j["measured"] = "duration";
    j["kernel"] = to_json(p.kernel);
    detail::put(j, "source", p.source);
    detail::put(j, "note", p.note);
    detail::put(j, "clock_mode", p.clock_mode);
    if (p.clock.value > 0) j["clock_mhz"] = tidy(p.clock.value / 1e6);
    json counters;
    if (p.counters.dram_read) counters["dram_read_bytes"] = tidy(p.counters.dram_read->value);
    if (p.counters.dram_write) counters["dram_write_bytes"] = tidy(p.counters.dram_write->value);
    if (p.counters.time) counters["time_s"] = tidy(p.counters.time->value);
    for (const auto& [key, member] : diagnostic_counters) {
      if (const auto& value = p.counters.*member) counters[key] = tidy(*value);
    }
    detail::put(counters, "clock_mode", p.counters.clock_mode);
    if (!counters.is_null()) j["counters"] = counters;
    (lines += dump(j)) += '\n';
  }
  return lines;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
