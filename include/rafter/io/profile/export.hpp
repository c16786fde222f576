// Reads a profiler's export as a stream, telling the formats apart by their content.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/profile/json_exports.hpp>
#include <rafter/io/profile/table.hpp>

namespace rafter::io::profile {
namespace detail {

/// A program may print JSON of its own before a profiler's table.
inline bool begins_json_export(std::string_view ahead) {
  ahead = ahead.substr(0, 4096);
  ahead.remove_prefix(std::min(ahead.find_first_not_of(" \t\n"), ahead.size()));
  const bool is_list = ahead.starts_with('[');
  if (!is_list && !ahead.starts_with('{')) return false;
  if (!contains(is_list ? "{" : "\"}", trim(ahead.substr(1)).substr(0, 1))) return false;
  const std::string_view line = trim(take_line(ahead));
  const bool is_whole = line.ends_with(is_list ? ']' : '}') && std::count(line.begin(), line.end(), '{') ==
                                                                   std::count(line.begin(), line.end(), '}');
  return !is_whole || trim(ahead).empty() || contains(line, "\"benchmarks\"") ||
         contains(line, "\"traceEvents\"");
}

/// The profilers' own reports, which only they can open.
inline void refuse_reports(const std::filesystem::path& path) {
  if (is_among(path.extension().string(), " .ncu-rep .nsight-cuprof-report "))
    refuse("only Nsight Compute opens its reports; export this with `ncu --import FILE --csv --page raw`");
  if (is_among(path.extension().string(), " .nsys-rep .qdrep "))
    refuse("only Nsight Systems opens its reports; export this with `nsys export --type sqlite FILE`");
}

/// Runs `read(sink)` with the file's name in any error, and refuses a file that gives no launch.
template <std::invocable<const launch_sink&> Read>
unused read_launches_of(const std::filesystem::path& path, const options& how, const launch_sink& sink,
                        Read read) {
  return within(path.string(), [&] {
    refuse_reports(path);
    bool any = false;
    unused left_over = read([&](const profiled_launch& l) {
      any = true;
      sink(l);
    });
    if (!any)
      refuse(how.kernel.empty() ? "has a header but no launch of a kernel"
                                : "has no launch whose name contains '" + how.kernel + "'");
    return left_over;
  });
}

}  // namespace detail

/// Passes each launch to `sink`, in memory that does not grow with the file.
inline unused stream_export(std::istream& in, const options& how, const launch_sink& sink) {
  constexpr std::size_t longest_preamble = std::size_t{4} << 20U;  // bytes of a program's output
  constexpr std::size_t longest_open_row = 1 << 16;
  line_reader lines(in);
  table_reader table(how, sink);
  bool has_text = false;
  std::string plain;
  std::string_view line;
  for (std::size_t skipped = 0; !table.has_header();) {
    if (detail::begins_json_export(lines.ahead())) return detail::json_export(how, sink).read(lines);
    if (skipped > longest_preamble || !lines.next(line))
      refuse(!has_text ? "is empty"
                       : "has no table of kernels. rafter reads the text and CSV of Nsight Compute, Nsight "
                         "Systems, nvprof and "
                         "rocprofv3, the CSV of rocprof and rocprofiler-compute, and the JSON of Google "
                         "Benchmark, nvbench and PyTorch");
    has_text = has_text || !trim(line).empty();
    if (!line.starts_with("==") && !table.try_header(as_plain_text(line, plain))) skipped += line.size() + 1;
  }
  std::string open_row;
  while (lines.next(line)) {
    line = open_row.empty() ? as_plain_text(line, plain) : (open_row += '\n') += line;
    if (open_row.size() > longest_open_row) refuse("line ", lines.number(), ": a quote is never closed");
    open_row = table.take_row(line, lines.number()) ? std::string() : std::string(line);
  }
  if (!open_row.empty()) refuse("line ", lines.number(), ": a quote is never closed; is the file cut short?");
  table.finish();
  return table.left_over();
}

inline unused stream_export(const std::filesystem::path& path, const options& how, const launch_sink& sink) {
  return detail::read_launches_of(path, how, sink, [&](const launch_sink& counting) {
    std::ifstream in = open_input(path);
    return stream_export(in, how, counting);
  });
}

/// All the launches, in the file's order.
inline std::vector<profiled_launch> read_export(std::istream& in, const options& how = {}) {
  std::vector<profiled_launch> launches;
  stream_export(in, how, detail::keeping_in(launches));
  return launches;
}

inline std::vector<profiled_launch> read_export(const std::filesystem::path& path, const options& how = {}) {
  std::vector<profiled_launch> launches;
  stream_export(path, how, detail::keeping_in(launches));
  return launches;
}

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
