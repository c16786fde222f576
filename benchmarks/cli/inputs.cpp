#include "cli/inputs.hpp"

#include <rafter/io/architecture_names.hpp>
#include <rafter/io/assembly/explain.hpp>
#include <rafter/io/compiled/entries.hpp>
#include <rafter/io/launch_flags.hpp>
#include <rafter/report/format.hpp>

#include "cli/outputs.hpp"

namespace rafter::cli {

any_device load_device(const std::string& given) {
  if (given.empty())
    refuse("--device is required: an id from `rafter devices`, or a file that `rafter calibrate` wrote");
  if (io::known_architecture(given) != nullptr && !std::filesystem::exists(given))
    refuse("unknown device '", given,
           "', which is an architecture; `rafter devices` lists the cards of each");
  return io::load_device(given);
}

std::string recorded_device(const std::string& path) {
  if (!io::lower(path).ends_with(".json")) return "";
  return io::within(path, [&] { return io::detail::notes_of(io::read_json(path)).device; });
}

any_device device_for(const std::string& given, const std::string& path) {
  return load_device(given.empty() ? recorded_device(path) : given);
}

const gpu& as_card(const any_device& d) {
  if (!std::holds_alternative<gpu>(d)) refuse("compiled kernels run on a GPU, and ", id_of(d), " is a CPU");
  return std::get<gpu>(d);
}

std::optional<any_device> optional_device(const std::string& given) {
  if (given.empty()) return std::nullopt;
  return load_device(given);
}

std::optional<extents> optional_block(const std::string& given) {
  if (given.empty()) return std::nullopt;
  const extents block =
      io::within("--block", [&] { return io::detail::as_extents(io::detail::json_of_numbers(given)); });
  if (block.total() > 1024) refuse("--block must have at most 1024 threads, not ", block.total());
  return block;
}

bool is_gpu_code(const std::string& path, const launch_flags& flags, const any_device& d) {
  const auto is_one_of = [&path](std::string_view extensions) {
    return io::is_among(std::filesystem::path(path).extension().string(), extensions);
  };
  if (flags.gives_launch()) return true;
  return std::holds_alternative<gpu>(d) &&
         (is_one_of(" .cu .cuh .hip .ptx .cubin .fatbin .sass .co .hsaco .hipfb .o .a .so ") ||
          (!flags.function.empty() && !is_one_of(" .s .S .asm .json ")));
}

io::json launch_in(const std::string& path, const launch_flags& flags) {
  if (flags.grid.empty() && path.ends_with(".json"))
    refuse(
        path,
        R"(: a JSON file states its own launch, "arguments", "flags" and "cache", so leave those flags out)");
  if (flags.grid.empty())
    refuse(path,
           ": this is code, so it needs its launch: --grid, --block and --args. `rafter kernels` needs none");
  io::json j{{"binary", path},
             {"entry", flags.function},
             {"flags", flags.compiler_flags},
             {"cache", flags.cold ? "cold" : "warm"}};
  for (const auto& [key, text] :
       {std::pair("grid", flags.grid), {"block", flags.block}, {"cluster", flags.cluster}}) {
    const std::string& numbers = text;
    if (!text.empty())
      j["launch"][key] =
          io::within(std::string("--") + key, [&] { return io::detail::json_of_numbers(numbers); });
  }
  if (!flags.shared.empty())
    j["launch"]["dynamic_shared"] = flags.shared == "0" ? 0 : io::parse_size("--shared", flags.shared).value;
  j["arguments"] = io::within("--args", [&] { return io::detail::json_of_arguments(flags.arguments); });
  return j;
}

namespace {

/// Leaves of a sequence the longest step that `name` fits, as a kernel by itself.
void keep_step(loaded_description& what, const std::string& name, const any_device& d) {
  const auto* const sequence = std::get_if<dynamic_sequence>(&what.work);
  if (sequence == nullptr) refuse("has one kernel, so leave --function out");
  explanation e = explain(what.work, d);
  detail::explain_compiled_steps(e, what.compiled);
  const auto fits = [&name](const explanation& step) {
    return io::detail::matches_pattern("*" + name + "*", std::string(step.kernel));
  };
  const auto rank = [&](const explanation& step) {
    return std::tuple(fits(step), io::detail::template_of(step.kernel) == name,
                      step.runs * step.predicted.duration);
  };
  const auto longest = std::ranges::max_element(e.steps, {}, rank);
  if (longest == e.steps.end() || !fits(*longest)) refuse("has no step whose name contains '", name, "'");
  const dynamic_kernel k = sequence->steps[longest->index].kernel;
  std::erase_if(what.compiled,
                [&](const explanation& read) { return !longest->code || read.code != longest->code; });
  what.work = k;
  what.budget.clear();
}

}  // namespace

loaded_description load_description(const std::string& path, const any_device& d, const launch_flags& flags) {
  compiled_kernels reader(true);
  loaded_description what;
  if (is_gpu_code(path, flags, d)) {
    what.work = reader.read(launch_in(path, flags), "", &d);
  } else {
    io::within(path, [&] {
      const io::json j = io::detail::description_in(path);
      what = {reader.read_description(j, path, d), {}, io::detail::notes_of(j)};
    });
  }
  const auto warn_of_file = [&path](const std::string& text) { warn(report::printable(path + ": " + text)); };
  for (const std::string& caution : what.notes.cautions) warn_of_file(caution);
  if (!what.notes.incomplete.empty()) warn_of_file("the recording is incomplete: " + what.notes.incomplete);
  if (!what.notes.device.empty() && what.notes.device != id_of(d))
    warn_of_file(fmt::format("it was recorded for {}, and the program might launch otherwise on {}",
                             what.notes.device, id_of(d)));
  what.compiled = std::move(reader.explanations);
  if (!flags.function.empty() && !flags.gives_launch())
    io::within(path, [&] { keep_step(what, flags.function, d); });
  return what;
}

const dynamic_kernel& kernel_in(const std::string& path, const loaded_description& what) {
  if (!std::holds_alternative<dynamic_kernel>(what.work))
    refuse(path, ": this command takes one kernel, not a sequence");
  return std::get<dynamic_kernel>(what.work);
}

explanation explain_file(const std::string& path, const loaded_description& what, const any_device& d) {
  if (std::holds_alternative<dynamic_kernel>(what.work) && !what.compiled.empty()) return what.compiled[0];
  explanation e = io::within(path, [&] { return explain(what.work, d); });
  detail::explain_compiled_steps(e, what.compiled);
  if (what.loop) io::assembly::detail::add_what_the_loop_shows(e, *what.loop);
  e.guesses.insert(e.guesses.end(), what.notes.guesses.begin(), what.notes.guesses.end());
  return e;
}

explanation with_savings(explanation e, const loaded_description& what, const any_device& d) {
  if (std::holds_alternative<dynamic_sequence>(what.work) && std::holds_alternative<gpu>(d))
    e.program = cli::summary_of(std::get<dynamic_sequence>(what.work), e, std::get<gpu>(d));
  return e;
}

}  // namespace rafter::cli
