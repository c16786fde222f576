#include "cli/loops.hpp"

namespace rafter::cli {

std::optional<io::assembly::described_loop> load_loop(const launch_flags& code, const loop_flags& flags,
                                                      bool wanted, const std::string& path,
                                                      const any_device& d) {
  const bool on_gpu = is_gpu_code(path, code, d);
  if (code.function.empty() || on_gpu) {
    if (wanted || !flags.loop.empty() || !flags.footprint.empty() || !flags.assigned.empty() ||
        flags.mispredict > 0)
      refuse(
          "--loop, --footprint, --class, --mispredict and --per-bytes need --function, and a CPU's assembly");
    if (!on_gpu && (path.ends_with(".s") || path.ends_with(".S") || path.ends_with(".asm")))
      refuse(path, ": name the function to read with --function");
    return std::nullopt;
  }
  const cpu* const core = std::get_if<cpu>(&d);
  if (core == nullptr) refuse("--function reads CPU assembly, but the device ", id_of(d), " is a GPU");
  io::assembly::loop_options how{.loop = flags.loop, .mispredict = flags.mispredict};
  if (!flags.footprint.empty()) how.footprint = io::parse_size("--footprint", flags.footprint);
  for (const std::string& assignment : flags.assigned) io::assembly::assign_class(how.assigned, assignment);
  return io::within(
      path, [&] { return io::assembly::describe_loop(io::read_text(path), code.function, *core, how); });
}

}  // namespace rafter::cli
