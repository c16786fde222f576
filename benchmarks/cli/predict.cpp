// rafter predict
#include <rafter/io/kernel_cpp.hpp>
#include <rafter/io/loop_json.hpp>
#include <rafter/io/point_sets.hpp>
#include <rafter/io/prediction_json.hpp>
#include <rafter/io/timeline.hpp>
#include <rafter/report/loop_page.hpp>

#include "cli/loops.hpp"
#include "cli/outputs.hpp"
#include "cli/pages.hpp"

namespace rafter::cli {
namespace {

/// One line of output for each line of input, refused or not.
int predict_points(const predict_options& o) {
  if (!o.timeline.empty()) refuse("--timeline takes a sequence or a recording, not points");
  if (!o.charts.html.empty() || !o.charts.svg.empty())
    refuse("--html and --svg take one kernel; `rafter validate` plots points");
  const std::optional<any_device> fallback = optional_device(o.device);
  compiled_kernels compiled(true);
  io::point_parser parse_point(false, compiled.for_points(fallback), o.files[0]);
  int status = success;
  io::for_each_line(o.files[0], [&](std::string_view line, std::size_t number) {
    try {
      compiled.explanations.clear();
      const io::stored_point p = parse_point(io::parse_json(line));
      const explanation e = compiled.explanations.empty()
                                ? explain(p.measured.kernel, io::device_for(p, fallback))
                                : compiled.explanations[0];
      o.json ? print(io::to_json(e)) : print_text(report::headline(e) + "\n");
    } catch (const error& e) {
      status = bad_input;
      if (o.json) print({{"error", fmt::format("line {}: {}", number, e.what())}});
      fmt::print(stderr, "rafter: {}: line {}: {}\n", o.files[0], number, e.what());
    }
  });
  return status;
}

io::output_file emitted(const std::string& path, const dynamic_kernel& k) {
  return {path, path.ends_with(".json") ? io::dump(io::versioned(io::to_json(k)), 2) + "\n"
                                        : io::kernel_header(view(k))};
}

}  // namespace

int run(const predict_options& o) {
  const std::string& path = o.files[0];
  if (o.code.function.empty() && io::has_json_lines(path)) return predict_points(o);
  const any_device d = device_for(o.device, path);
  const loaded_description what = load_input(o.files, d, o.code, o.assembly);
  const auto& loop = what.loop;
  if (o.run && !loop) refuse("--run needs --function, and a CPU's assembly");
  if (!o.emit.empty() && !loop && what.compiled.empty())
    refuse("--emit needs code: a compiled kernel, or a CPU's assembly with --function");
  const auto* const steps = std::get_if<dynamic_sequence>(&what.work);
  if (!o.timeline.empty() && steps == nullptr)
    refuse("--timeline takes a sequence or a recording, not one kernel");
  const explanation e = with_savings(explain_file(path, what, d), what, d);
  const loop_run measured = o.run ? io::within(path, [&] { return run_here(*loop, e, d); }) : loop_run();
  std::vector<io::output_file> files = report_files(
      o.charts,
      [&] {
        return loop ? report::html(*loop, e, measured.text)
                    : (steps != nullptr ? report::html(*steps, e) : report::html(e));
      },
      [&] { return steps != nullptr ? report::charts(*steps, e) : report::detail::every_chart(e); });
  if (!o.emit.empty()) files.push_back(emitted(o.emit, kernel_in(path, what)));
  if (!o.timeline.empty()) files.push_back({o.timeline, io::timeline_of(*steps, e)});
  write_outputs(files);
  if (o.json) {
    io::json j = io::to_json(e);
    if (loop) j["loop"] = io::to_json(*loop);
    if (o.run) j["measured"] = measured.figures;
    print(j);
  } else {
    print_text(loop ? report::text(*loop, e, measured.text) : report::text(e));
  }
  return success;
}

}  // namespace rafter::cli
