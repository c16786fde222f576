// rafter compare
#include <rafter/io/prediction_json.hpp>
#include <rafter/report/text.hpp>

#include "cli/charts.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const compare_options& o) {
  if (o.files.size() == 1 && o.against.empty())
    refuse("compare needs a second kernel, or a second device with --against");
  const any_device d = load_device(o.device);
  const any_device other = o.against.empty() ? d : load_device(o.against);
  const explanation before = explain_file(o.files.front(), load_description(o.files.front(), d, o.code), d);
  const explanation after =
      explain_file(o.files.back(), load_description(o.files.back(), other, o.code), other);
  const comparison c = compare(before, after, o.least_gain);
  write_charts(o.charts, before, after, o.least_gain);
  o.json ? print(io::to_json(before, after, c)) : fmt::print("{}", report::text(before, after, c));
  return success;
}

}  // namespace rafter::cli
