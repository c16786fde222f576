// rafter fit
#include <rafter/io/device_header.hpp>
#include <rafter/io/point_sets.hpp>

#include "cli/calibration.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const fit_options& o) {
  require_writable(o.out);
  const std::optional<any_device> given = optional_device(o.device);
  compiled_kernels compiled(false);
  const std::vector<io::stored_point> stored = io::read_point_files(o.files, compiled.for_points(given));
  if (o.catalogue) {
    const std::vector<gpu> cards = fit_cards(io::points_by_card(stored));
    write_outputs({{o.out + ".hpp", io::fitted_header(cards)}});
    fmt::print("Wrote {}.hpp, with {} cards\n", o.out, cards.size());
    return success;
  }
  const any_device start = load_device(o.device);
  const std::vector<point> points = io::points_to_fit(stored, start, warn);
  calibration c{std::visit([&points](const auto& d) { return fit_device(d, points); }, start), points};
  const io::json result = save(c, o.out, saved::device, o.json);
  if (o.json) print(result);
  return success;
}

}  // namespace rafter::cli
