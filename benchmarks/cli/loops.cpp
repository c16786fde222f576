#include "cli/loops.hpp"

#include <rafter/io/kernel_cpp.hpp>
#include <rafter/io/loop_json.hpp>
#include <rafter/report/loop_text.hpp>

namespace rafter::cli {
std::optional<loop_input> load_loop(const options& o, const std::string& path, const any_device& d) {
  if (o.function.empty()) {
    if (!o.loop.empty() || !o.footprint.empty() || !o.emit.empty() || !o.assigned.empty() || o.per_bytes ||
        o.mispredict > 0) {
      refuse("--loop, --footprint, --emit, --class, --mispredict and --per-bytes need --function");
    }
    if (path.ends_with(".s") || path.ends_with(".S") || path.ends_with(".asm"))
      refuse(path, ": name the function to read with --function");
    return std::nullopt;
  }
  const cpu* const core = std::get_if<cpu>(&d);
  if (core == nullptr) refuse("--function reads CPU assembly, but the device ", id_of(d), " is a GPU");
  io::assembly::loop_options how{
      o.loop, o.footprint.empty() ? data_size() : io::parse_size("--footprint", o.footprint), o.mispredict};
  for (const std::string& assignment : o.assigned) io::assembly::assign_class(how.assigned, assignment);

  const io::assembly::described_loop l = io::within(
      path, [&] { return io::assembly::describe_loop(io::read_text(path), o.function, *core, how); });
  if (!o.emit.empty()) {
    io::replace_files(
        {{o.emit, o.emit.ends_with(".json") ? io::dump(io::versioned(io::to_json(l.kernel)), 2) + "\n"
                                            : io::kernel_header(view(l.kernel))}});
  }
  return loop_input{l.kernel, report::text(l), io::to_json(l), l.advance(), l.choices[l.chosen].widest_bits};
}

}  // namespace rafter::cli
