// rafter calibrate
#include "cli/calibration.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const calibrate_options& o) {
  require_writable(o.out);
  for (const char* ending : {".json", ".hpp", ".points.jsonl", ".validation.jsonl"})
    claim_output(o.out + ending);
  const std::optional<any_device> start = optional_device(o.device);
  const gpu* const card = start ? std::get_if<gpu>(&*start) : nullptr;
  if (start && (card == nullptr || o.machine.backend != backend_of(*start)))
    refuse("calibrate ", o.machine.backend, " cannot start from ", id_of(*start),
           ": --device is for an NVIDIA card with cuda, or an AMD card with hip");
  calibration c = calibrate(o.machine, card);
  io::json result = save(c, o.out, saved::device_and_points, o.json);
  if (o.validate) {
    const validation v = validate(o.machine, c.fitted.device);
    const std::string file = o.out + ".validation.jsonl";
    write_outputs({{file, io::to_json_lines(v.points)}});
    if (!o.json) fmt::print("Wrote {}\n\n", file);
    std::vector<scored_point> scored;
    for (const point& p : v.points)
      std::visit([&](const auto& d) { scored.push_back(score(p, d)); }, c.fitted.device);
    result["validation"] = show(scored, v.counts, true, o.json);
  }
  if (o.json) print(result);
  return success;
}

}  // namespace rafter::cli
