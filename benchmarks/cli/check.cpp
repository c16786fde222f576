// rafter check
#include <rafter/io/assembly/explain.hpp>
#include <rafter/io/loop_json.hpp>
#include <rafter/io/prediction_json.hpp>
#include <rafter/report/loop_text.hpp>
#include <rafter/report/text.hpp>

#include "cli/loops.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

/// The trips that --max-uops and --max-cycles are for.
double trips_of_limits(const check_options& o, const std::string& path,
                       const io::assembly::described_loop& loop) {
  if (!o.json && loop.choices.size() > 1)
    fmt::print("{}: {} {}\n", path, report::printable(loop.kernel.name), report::other_loops(loop));
  if (!o.per_bytes) return 1;
  const double advance = io::within(path, [&] { return io::assembly::detail::bytes_per_trip(loop); });
  const double trips = *o.per_bytes / advance;  // so a loop that is no longer vectorised gets no more time
  if (!o.json)
    fmt::print("{}: a trip advances {} bytes, so the limits are for {} trip{}\n", path, advance,
               report::digits(trips), trips == 1 ? "" : "s");
  return trips;
}

/// Without --json, it also prints each verdict as it is reached.
io::json check_file(const check_options& o, const std::vector<std::string>& parts, const any_device& d) {
  loaded_description what = load_input(parts, d, o.code, o.assembly);
  const auto& loop = what.loop;
  const std::string path = loop && parts.size() > 1 && !loop->object.empty() ? loop->object : title_of(parts);
  if ((o.per_bytes || o.min_vector_bits) && !loop)
    refuse("--per-bytes and --min-vector-bits need --function, and a CPU's assembly");
  if (!o.budget.empty()) {
    for (const limit& l :
         io::within("--budget", [&] { return io::detail::as_budget(io::parse_json(o.budget)); }))
      what.budget.push_back(l);
  }
  io::within(path, [&] { io::detail::require_values(what.budget); });
  const double trips = loop ? trips_of_limits(o, path, *loop) : 1;
  std::vector<limit> of_trips;
  if (o.max_uops) of_trips.push_back(uops_at_most(*o.max_uops));
  if (o.max_cycles) of_trips.push_back(cycles_at_most(cycle_count(*o.max_cycles)));
  if (what.budget.empty() && of_trips.empty() && !o.min_vector_bits)
    refuse(path, ": there is no budget to check; ",
           loop ? "give --max-cycles, --max-uops or --min-vector-bits"
                : R"(add one, such as "budget": {"max_time_s": 3e-4}, or give it with --budget)");

  const explanation e = explain_file(path, what, d);
  io::json result{{"file", path}, {"name", e.kernel}, {"holds", true}, {"verdicts", io::json::array()}};
  result["assumptions"] = io::assumptions_of(e);
  const auto enter = [&](bool holds, const auto& v) {
    result["verdicts"].push_back(io::to_json(v));
    if (!holds) result["holds"] = false;
    if (!o.json) print_text(fmt::format("{}: {}: {}\n", path, report::printable(e.kernel), report::text(v)));
  };
  for (const limit& l : what.budget) {
    const verdict v = io::within(path, [&] { return hold(e, l); });
    enter(v.holds, v);
  }
  for (const limit& l : of_trips) {
    const verdict v = io::within(path, [&] { return hold(detail::per_trips(e, trips), l); });
    enter(v.holds, v);
  }
  if (loop)
    result["loop"] = {{"number", loop->chosen + 1},
                      {"label", loop->choices[loop->chosen].label},
                      {"of", loop->choices.size()},
                      {"share", loop->choices[loop->chosen].share}};
  if (loop && o.min_vector_bits) {
    const io::assembly::detail::width_verdict v{loop->choices[loop->chosen].widest_bits, *o.min_vector_bits};
    enter(v.holds(), v);
  }
  if (!o.json && result["holds"] == false)
    print_text("\n" + (loop ? report::text(*loop, e) : report::text(with_savings(e, what, d))) + "\n");
  return result;
}

}  // namespace

int run(const check_options& o) {
  if (!o.target.binaries.empty()) return check_binary(o);
  if (o.files.empty()) refuse("give the files to check, or --binary");
  if (o.devices.size() > 1) refuse("several devices need --binary");
  const any_device d = load_device(o.devices[0]);
  std::size_t limits = 0;
  io::json results = io::json::array();
  bool all_hold = true;
  const bool together = are_objects(o.files, d);
  for (std::size_t n = 0; n < (together ? 1 : o.files.size()); ++n) {
    results.push_back(check_file(o, together ? o.files : std::vector{o.files[n]}, d));
    all_hold = all_hold && results.back()["holds"] == true;
    limits += results.back()["verdicts"].size();
  }
  if (o.json) print(results);
  print_text(fmt::format("rafter: examined {} on {}; held to {}: {}\n",
                         io::detail::counted(o.files.size(), "file"), report::printable(id_of(d)),
                         io::detail::counted(limits, "limit"), all_hold ? "passed" : "failed"),
             stderr);
  return all_hold ? success : broken_budget;
}

}  // namespace rafter::cli
