#include "cli/loops.hpp"

#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/assembly/objects.hpp>
#include <rafter/report/format.hpp>

#include "cli/outputs.hpp"
#include "cpu/host.hpp"
#include "cpu/run_loop.hpp"

namespace rafter::cli {

bool are_objects(const std::vector<std::string>& paths, const any_device& d) {
  return std::holds_alternative<cpu>(d) &&
         std::all_of(paths.begin(), paths.end(), [](const std::string& path) {
           return std::filesystem::is_regular_file(path) &&
                  io::within(path, [&] { return io::assembly::detail::is_machine_code(path); });
         });
}

loaded_description load_input(const std::vector<std::string>& paths, const any_device& d,
                              const launch_flags& code, const loop_flags& flags) {
  const std::string& path = paths[0];
  const cpu* const core = std::get_if<cpu>(&d);
  const bool objects = are_objects(paths, d);
  const bool is_assembly = path.ends_with(".s") || path.ends_with(".S") || path.ends_with(".asm");
  launch_flags but_arguments = code;
  if (core != nullptr) but_arguments.arguments.clear();
  if (is_gpu_code(path, but_arguments, d) ||
      ((code.function.empty() || path.ends_with(".json")) && !objects && !is_assembly)) {
    if (!flags.loop.empty() || !flags.footprint.empty() || !flags.assigned.empty() || flags.mispredict > 0)
      refuse("--loop, --footprint, --class and --mispredict need --function, and a CPU's assembly");
    return load_description(path, d, code);
  }
  if (core == nullptr)
    refuse(path, ": this reads CPU assembly, but the device ", id_of(d),
           " is a GPU; a GPU's code needs its launch");
  io::assembly::loop_options how{
      .loop = flags.loop, .mispredict = flags.mispredict, .arguments = code.arguments};
  if (!flags.footprint.empty()) how.footprint = io::parse_size("--footprint", flags.footprint);
  for (const std::string& assignment : flags.assigned) io::assembly::assign_class(how.assigned, assignment);
  loaded_description what;
  what.loop = io::within(title_of(paths), [&] {
    const std::string text =
        objects ? io::assembly::detail::disassembled(paths, core->isa) : io::read_text(path);
    return io::assembly::describe_loop(text, code.function, *core, how);
  });
  what.work = what.loop->kernel;
  return what;
}

loop_run run_here(const io::assembly::described_loop& loop, const explanation& e, const any_device& d) {
  constexpr time_span budget(0.3);
  constexpr double least_quiet_share = 0.1;
  constexpr double most_spread = 0.03;
  const cpu host = bench::describe_host();
  const cpu& predicted_for = std::get<cpu>(d);
  if (predicted_for.isa != host.isa)
    refuse("--run needs a host of the loop's own instruction set, and this one is ", host.isa);
  const bench::loop_timing t = bench::run_loop(loop, host.l1, budget);
  const bool quiet = t.quiet_share >= least_quiet_share && t.spread <= most_spread;
  if (!quiet) warn("the machine was busy while the loop ran, so it may be faster than was measured");
  if (predicted_for.name != host.name && (host.core.empty() || predicted_for.core != host.core))
    warn(fmt::format("the loop ran on {}, which is not the core that it was predicted for", host.name));
  const double error = e.predicted.cycles_per_item / t.cycles - 1;
  return {fmt::format("{} cycles on this host, with a spread of {}; the prediction is {} {}",
                      report::digits(t.cycles), report::percent(t.spread), report::percent(std::abs(error)),
                      error < 0 ? "lower" : "higher"),
          {{"cycles", t.cycles}, {"spread", t.spread}, {"quiet", quiet}, {"host", host.name}}};
}

}  // namespace rafter::cli
