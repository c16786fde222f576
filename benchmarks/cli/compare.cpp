// rafter compare
#include <rafter/io/prediction_json.hpp>
#include <rafter/report/loop_page.hpp>

#include "cli/loops.hpp"
#include "cli/outputs.hpp"
#include "cli/pages.hpp"

namespace rafter::cli {
namespace {

struct variant {
  loaded_description what;
  explanation explained;
};

variant load_variant(const compare_options& o, const launch_flags& code, const std::string& path,
                     const any_device& d) {
  const loaded_description what = load_input({path}, d, code, o.assembly);
  return {what, with_savings(explain_file(path, what, d), what, d)};
}

std::vector<report::detail::card> own_cards(const variant& v) {
  if (const auto* const steps = std::get_if<dynamic_sequence>(&v.what.work))
    return report::detail::timeline_cards(*steps, v.explained);
  return v.what.loop ? report::detail::cards_of(*v.what.loop, v.explained)
                     : std::vector<report::detail::card>();
}

std::vector<report::chart> charts_of(const variant& first, const variant& second) {
  std::vector<report::chart> all;
  for (const auto& [side, v] : {std::pair("before-", &first), {"after-", &second}}) {
    for (const report::chart& c : report::detail::every_chart(v->explained))
      all.push_back({side + c.id, c.title, c.svg});
  }
  return all;
}

/// All 0 unless the variant is to be compared by the byte.
detail::advances advances_to_compare(const compare_options& o, const std::string& path,
                                     const loaded_description& what, const any_device& d) {
  const auto* const k = std::get_if<dynamic_kernel>(&what.work);
  const bool by_bytes =
      k != nullptr && std::holds_alternative<cpu>(d) && (o.per_bytes || detail::is_read_loop(view(*k)));
  const detail::advances advance = by_bytes ? detail::advances_of(view(*k)) : detail::advances{};
  if (o.per_bytes && advance.all == 0)
    refuse(path, ": --per-bytes needs one kernel on a CPU, with a stream that advances");
  return advance;
}

}  // namespace

int run(const compare_options& o) {
  if (o.files.size() == 1 && o.against.empty() && o.second_function.empty())
    refuse("compare needs a second kernel, or a second device with --against");
  const any_device d = load_device(o.device);
  const any_device other = o.against.empty() ? d : load_device(o.against);
  launch_flags second_code = o.code;
  if (!o.second_function.empty()) second_code.function = o.second_function;
  const variant first = load_variant(o, o.code, o.files.front(), d);
  const variant second = load_variant(o, second_code, o.files.back(), other);
  explanation before = first.explained;
  explanation after = second.explained;

  const detail::advances was = advances_to_compare(o, o.files.front(), first.what, d);
  const detail::advances is = advances_to_compare(o, o.files.back(), second.what, other);
  const bool by_output = was.written > 0 && is.written > 0;  // to read more for the same result is no gain
  const double advances[] = {by_output ? was.written : was.all, by_output ? is.written : is.all};
  const bool by_bytes = advances[0] > 0 && advances[1] > 0;
  const double bytes = o.per_bytes.value_or(64);
  if (by_bytes) {
    before.predicted = detail::scaled_to_items(before.predicted, bytes / advances[0]);
    after.predicted = detail::scaled_to_items(after.predicted, bytes / advances[1]);
  }
  const comparison c = compare(before, after, o.least_gain);
  io::json j = io::to_json(before, after, c);
  std::string per_bytes;
  if (by_bytes) {
    const double cycles[] = {c.before.cycles_per_item * bytes / advances[0],
                             c.after.cycles_per_item * bytes / advances[1]};
    j["per_bytes"] = {{"bytes", bytes}, {"before_cycles", cycles[0]}, {"after_cycles", cycles[1]}};
    const double speedup = c.before.time / c.after.time;
    per_bytes = fmt::format("For {} B {}: {} cycles to {}, {} times {} per byte\n", bytes,
                            by_output ? "written" : "of all streams", report::digits(cycles[0]),
                            report::digits(cycles[1]), report::digits(std::max(speedup, 1 / speedup)),
                            speedup < 1 ? "slower" : "faster");
  }
  const auto page = [&] {
    return report::detail::comparison_page(first.explained, second.explained, c, io::trim(per_bytes),
                                           own_cards(first), own_cards(second),
                                           {o.files.front(), o.files.back()});
  };
  write_outputs(report_files(o.charts, page, [&] { return charts_of(first, second); }));
  o.json ? print(j) : print_text(per_bytes + report::text(before, after, c));
  return success;
}

}  // namespace rafter::cli
