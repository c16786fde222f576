// predict, check, compare, sweep and devices.
#include <rafter/io/device_header.hpp>
#include <rafter/io/loop_json.hpp>
#include <rafter/report/device_text.hpp>
#include <rafter/report/loop_text.hpp>
#include <rafter/report/text.hpp>

#include "cli/charts.hpp"
#include "cli/inputs.hpp"
#include "cli/loops.hpp"

namespace rafter::cli {
namespace {

/// One line of output for each line of input, refused or not.
int predict_points(const options& o) {
  if (!o.html.empty() || !o.svg.empty())
    refuse("--html and --svg take one kernel; `rafter validate` plots points");
  const std::optional<any_device> fallback = optional_device(o);
  io::point_parser parse_point(false);
  int status = success;
  io::for_each_line(o.files[0], [&](std::string_view line, std::size_t number) {
    try {
      const io::stored_point p = parse_point(io::parse_json(line));
      const explanation e = explain({p.measured.kernel, {}}, device_for(p, fallback));
      o.json ? print(io::to_json(e)) : fmt::print("{}\n", report::headline(e));
    } catch (const error& e) {
      status = bad_input;
      if (o.json) print({{"error", fmt::format("line {}: {}", number, e.what())}});
      fmt::print(stderr, "rafter: {}: line {}: {}\n", o.files[0], number, e.what());
    }
  });
  return status;
}

explanation explain_file(const std::string& path, const description& what, const any_device& d) {
  return io::within(path, [&] { return explain(what, d); });
}

void set_parameter(dynamic_kernel& k, const std::string& name, std::int64_t value) {
  const int small = static_cast<int>(std::min<std::int64_t>(value, 1 << 30));
  if (name == "items") {
    (k.items.z > 1 ? k.items.z : (k.items.y > 1 ? k.items.y : k.items.x)) = value;
  } else if (name == "block") {
    k.launch.block.x = value;
  } else if (name == "grid") {
    k.launch.grid = value;
  } else if (name == "registers") {
    k.launch.registers = small;
  } else if (name == "shared") {
    k.launch.shared = size_of<char>(value);
  } else if (name == "threads") {
    k.launch.threads = small;
  } else {
    io::refuse_unknown("parameter", name,
                       std::array{"items", "block", "grid", "registers", "shared", "threads"});
  }
}

}  // namespace

int predict(const options& o) {
  const std::string& path = o.files[0];
  if (o.function.empty() && (path.ends_with(".jsonl") || path.ends_with(".ndjson"))) return predict_points(o);
  const any_device d = load_device(o.device);
  const std::optional<loop_input> loop = load_loop(o, path, d);
  const explanation e = explain_file(path, loop ? description{loop->kernel, {}} : load_description(path), d);
  write_charts(o, {e});
  if (o.json) {
    io::json j = io::to_json(e);
    if (loop) j["loop"] = loop->json;
    print(j);
  } else {
    fmt::print("{}{}", loop ? loop->listing + "\n" : "", report::text(e));
  }
  return success;
}

int check(const options& o) {
  const any_device d = load_device(o.device);
  io::json results = io::json::array();
  bool all_hold = true;
  for (const std::string& path : o.files) {
    const std::optional<loop_input> loop = load_loop(o, path, d);
    description what = loop ? description{loop->kernel, {}} : load_description(path);
    double scale = 1;
    if (o.per_bytes && loop) {
      scale = io::within(path, [&] { return detail::budget_share_of_trip(loop->advance, *o.per_bytes); });
      if (!o.json)
        fmt::print("{}: a trip advances {} bytes, so it gets {} of the budget\n", path, loop->advance,
                   report::percent(scale));
    }
    if (o.max_uops) what.budget.push_back(uops_at_most(*o.max_uops * scale));
    if (o.max_cycles) what.budget.push_back(cycles_at_most(cycle_count(*o.max_cycles * scale)));
    if (what.budget.empty() && !o.min_vector_bits)
      refuse(path, ": there is no budget to check; ",
             loop ? "give --max-cycles, --max-uops or --min-vector-bits"
                  : R"(add one, such as "budget": {"max_time_s": 3e-4})");

    const explanation e = explain_file(path, what, d);
    io::json result{{"file", path}, {"name", e.kernel}, {"holds", true}, {"verdicts", io::json::array()}};
    const auto enter = [&](bool holds, const io::json& j, const std::string& line) {
      result["verdicts"].push_back(j);
      if (!holds) result["holds"] = all_hold = false;
      if (!o.json) fmt::print("{}: {}: {}\n", path, report::printable(e.kernel), line);
    };
    for (const limit& l : what.budget) {
      const verdict v = io::within(path, [&] { return hold(e, l); });
      enter(v.holds, io::to_json(v), report::text(v));
    }
    if (o.min_vector_bits) {
      if (!loop) refuse("--min-vector-bits needs --function");
      const detail::width_verdict v{loop->widest_bits, *o.min_vector_bits};
      enter(v.holds(), io::to_json(v), report::text(v));
    }
    if (!o.json && result["holds"] == false)
      fmt::print("\n{}{}\n", loop ? loop->listing + "\n" : "", report::text(e));
    results.push_back(result);
  }
  if (o.json) print(results);
  return all_hold ? success : broken_budget;
}

int compare(const options& o) {
  if (o.files.size() == 1 && o.after.empty())
    refuse("compare needs a second kernel, or a second device with --against");
  const any_device d = load_device(o.device);
  const any_device other = o.after.empty() ? d : load_device(o.after);
  const explanation before = explain_file(o.files.front(), load_description(o.files.front()), d);
  const explanation after = explain_file(o.files.back(), load_description(o.files.back()), other);
  const comparison c = rafter::compare(before, after, o.least_gain);
  write_charts(o, {before, after});
  o.json ? print(io::to_json(before, after, c)) : fmt::print("{}", report::text(before, after, c));
  return success;
}

int sweep(const options& o) {
  const any_device d = load_device(o.device);
  const auto family = [&](const std::string& path) {
    return [&o, &d, k = load_kernel(path)](std::int64_t value) {
      dynamic_kernel varied = k;
      set_parameter(varied, o.vary, value);
      return io::within(fmt::format("at {} {}", o.vary, value), [&] {
        return std::visit([&](const auto& on) { return rafter::predict(varied, on); }, d);
      });
    };
  };
  std::vector<report::swept> variants;
  io::json j{{"parameter", o.vary}};
  for (const std::string& path : o.files) {
    variants.push_back({load_kernel(path).name,
                        rafter::sweep<std::vector<sweep_row>>(o.from, o.to, family(path), o.factor)});
    io::json rows;
    for (const sweep_row& row : variants.back().rows) {
      rows.push_back({{"value", row.value}});
      rows.back().update(io::to_json(row.predicted));
    }
    j["variants"].push_back({{"name", variants.back().name}, {"rows", rows}});
  }
  std::string conclusion;
  if (o.files.size() == 2) {
    const crossing c = crossover(o.from, o.to, family(o.files[0]), family(o.files[1]));
    j["crossover"] = c.found ? io::json(c.at) : io::json();
    conclusion = report::text(c, o.vary, variants[0].name, variants[1].name) + "\n";
  }
  const report::table rows = report::sweep_table(o.vary, variants, o.csv);
  o.json ? print(j) : fmt::print("{}", o.csv ? rows.csv() : rows.text() + conclusion);
  return success;
}

int devices(const options& o) {
  if (!o.header.empty()) {
    io::replace_files(
        {{o.header, std::visit([](const auto& d) { return io::device_header(d); }, load_device(o.device))}});
    return success;
  }
  if (!o.device.empty()) {
    std::visit(
        [&o](const auto& d) {
          o.json ? print(io::versioned(io::to_json(d))) : fmt::print("{}", report::text(d));
        },
        load_device(o.device));
    return success;
  }
  io::json all;
  rafter::devices::for_each_device([&all](const auto& d) { all.push_back(io::to_json(d)); });
  o.json ? print(all) : fmt::print("{}", report::catalogue_text());
  return success;
}

}  // namespace rafter::cli
