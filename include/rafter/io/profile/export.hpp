// Reads a profiler's export as a stream, telling the formats apart by their content.
#pragma once

#include <rafter/io/json.hpp>
#include <rafter/io/profile/table.hpp>

namespace rafter::io::profile {
namespace detail {

/// The rest of a file's lines as a stream again, with the non-numbers that Google Benchmark writes made null.
class json_lines_buffer : public std::streambuf {
 public:
  json_lines_buffer(line_reader& lines, std::string_view first) : lines_(lines) { serve(first); }

 protected:
  int_type underflow() override {
    std::string_view line;
    if (!lines_.next(line)) return traits_type::eof();
    serve(line);
    return traits_type::to_int_type(text_[0]);
  }

 private:
  void serve(std::string_view line) {
    (text_ = line) += '\n';
    for (const std::string_view word : {": -Infinity", ": Infinity", ": -NaN", ": NaN"}) {
      for (std::size_t at = 0; (at = text_.find(word, at)) != std::string::npos; ++at) {
        if (at > 0 && text_[at - 1] == '"') text_.replace(at, word.size(), ": null");
      }
    }
    setg(text_.data(), text_.data(), text_.data() + text_.size());
  }

  line_reader& lines_;
  std::string text_;
};

inline profiled_launch benchmark_entry(const json& j) {
  if (!j.contains("name")) refuse("a benchmark has no name");
  profiled_launch l{.kernel = as_name(j["name"]), .timing = timed_as::period};
  if (!j.contains("real_time") || j["real_time"].is_null() ||
      j.value("aggregate_unit", json()) == "percentage" || j.value("error_occurred", json()) == true)
    return l;
  const std::string unit = j.contains("time_unit") ? as_text(j["time_unit"]) : "ns";
  const std::optional<double> seconds = seconds_in(unit);
  if (!seconds) refuse_unknown("time_unit", unit, std::array{"ns", "us", "ms", "s"});
  l.time = time_span(within("real_time", [&] { return as_number(j["real_time"]); }) * *seconds);
  if (l.time->value < 0) refuse("real_time must be 0 or more");
  return l;
}

inline std::vector<profiled_launch> read_google_benchmark(line_reader& lines, std::string_view first,
                                                          const options& how) {
  json_lines_buffer buffer(lines, first);
  std::istream in(&buffer);
  in.exceptions(std::ios::badbit);
  std::vector<profiled_launch> launches;
  bool in_list = false;
  bool has_list = false;
  std::size_t held = 0;
  const auto on_event = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > static_cast<int>(limits::json_depth))
      refuse("JSON nests deeper than the limit of ", limits::json_depth);
    if (event == json::parse_event_t::key && depth == 1)
      has_list = (in_list = value == "benchmarks") || has_list;
    if (event == json::parse_event_t::key && depth == 1) return in_list;
    if (in_list && ++held > 4 * limits::json_keys)
      refuse("a benchmark has more than the limit of ", limits::json_keys, " values");
    if (!in_list || depth != 2 || event != json::parse_event_t::object_end) return true;
    held = 0;
    if (profiled_launch l = benchmark_entry(value); contains(l.kernel, how.kernel))
      launches.push_back(std::move(l));
    return false;  // drops it from memory
  };
  within("line " + std::to_string(lines.number()) + " on", [&] {
    try {
      [[maybe_unused]] const json rest = json::parse(in, on_event, true, true);
    } catch (const json::exception& e) {
      refuse("not valid JSON: ", excerpt(e.what(), 300));
    }
  });
  if (!has_list) refuse("is JSON, but not Google Benchmark's: it has no \"benchmarks\"");
  return launches;
}

}  // namespace detail

/// The launches, in file order. Memory grows only with those that are returned.
inline std::vector<profiled_launch> read_export(std::istream& in, const options& how = {}) {
  constexpr std::size_t longest_preamble = std::size_t{4} << 20U;  // bytes of a program's output
  line_reader lines(in);
  table_reader table(how);
  std::size_t skipped = 0;
  std::string open_row;
  for (std::string_view line; lines.next(line);) {
    if (!table.has_header()) {
      const std::string_view text = trim(line);
      if (text == "{" ||
          (text.starts_with('{') && (contains(text, "\"context\"") || contains(text, "\"benchmarks\""))))
        return detail::read_google_benchmark(lines, line, how);
      if (!table.try_header(line) && (skipped += text.size() + 1) > longest_preamble) break;
      continue;
    }
    try {
      if (!open_row.empty()) line = (open_row += '\n') += line;
      if (line.size() > limits::line_bytes / 256 && !open_row.empty()) refuse("a quote is never closed");
      open_row = table.take_row(line, lines.number()) ? std::string() : std::string(line);
    } catch (const error& e) {
      refuse("line ", lines.number(), ": ", e.what());
    }
  }
  if (skipped == lines.number() && !table.has_header()) refuse("is empty");
  if (!table.has_header())
    refuse(
        "has no table of kernels. rafter reads the CSV of Nsight Compute, Nsight Systems, rocprof, rocprofv3 "
        "and rocprofiler-compute, and Google Benchmark's JSON");
  if (!open_row.empty()) refuse("line ", lines.number(), ": a quote is never closed; is the file cut short?");
  return table.finish();
}

inline std::vector<profiled_launch> read_export(const std::filesystem::path& path, const options& how = {}) {
  return within(path.string(), [&] {
    std::ifstream in = open_input(path);
    std::vector<profiled_launch> launches = read_export(in, how);
    if (launches.empty())
      refuse(how.kernel.empty() ? "has a header but no launch"
                                : "has no launch whose name contains '" + how.kernel + "'");
    return launches;
  });
}

}  // namespace rafter::io::profile
