// rafter profile
#include <rafter/io/reconcile_json.hpp>
#include <rafter/report/profile_text.hpp>

#include "cli/exports.hpp"
#include "cli/inputs.hpp"

namespace rafter::cli {

int run(const profile_options& o) {
  std::optional<bandwidth> roof;
  if (!o.device.empty()) roof = std::visit([](const auto& d) { return dram_roof(d); }, load_device(o.device));
  const std::vector<profiled_launch> launches = io::profile::read_export(o.files[0], options_from(o.exports));
  if (o.json) {
    for (const profiled_launch& l : launches)  // one at a time, to hold no second copy
      fmt::print("{}{}", &l == launches.data() ? "[" : ",\n ", io::dump(io::to_json(l, roof)));
    fmt::print("]\n");
  } else {
    const report::table rows = report::launch_table(launches, roof, o.csv);
    fmt::print("{}", o.csv ? rows.csv() : rows.text(""));
  }
  return success;
}

}  // namespace rafter::cli
