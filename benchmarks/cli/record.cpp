// rafter record
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "gpu/measure_gpu.hpp"
#include "record/host/device_facts.hpp"
#include "record/host/recording.hpp"

#include <rafter/io/compiled/elf.hpp>
#include <rafter/report/format.hpp>

namespace rafter::cli {
namespace {

using record::step_kind;

std::filesystem::path stand_in_for(const gpu& d) {
  const bool nvidia = d.arch.vendor == vendor::nvidia;
  std::filesystem::path file = bench::backend_module(nvidia ? "record_cuda" : "record_hip");
  if (!std::filesystem::exists(file))
    refuse(file.string(), " is missing: rafter builds it only where it finds ", nvidia ? "CUDA's" : "HIP's",
           " headers. Install them and build rafter again; or, if you moved the command, move its lib folder "
           "too");
  return file;
}

std::filesystem::path path_of_program(const std::string& name) {
  return io::contains(name, "/")
             ? std::filesystem::path(name)
             : io::detail::program_in(io::detail::program_folders(""), name).value_or(name);
}

std::string unmodelled_calls(record::recorded_program& program) {
  std::vector<std::string> calls;
  for (const auto& [call, times] : program.notes[step_kind::unmodelled])
    calls.push_back(fmt::format("{} (x{})", call, times));
  return fmt::to_string(fmt::join(calls, ", "));
}

std::string likely_cause(const record_options& o, const gpu& d, const record::supervisor& run,
                         const std::string& failure, const std::string& unmodelled) {
  constexpr std::string_view remedy = "Link that file with `-cudart shared`, or in CMake with rafter::record";
  const bool nvidia = d.arch.vendor == vendor::nvidia;
  const io::detail::mapped_file program(path_of_program(o.command[0]));
  std::map<std::string_view, std::string_view> sections;
  if (io::detail::machine_of(program.bytes()) != 0) {
    for (const io::detail::elf_section& s : io::detail::sections_of(program.bytes()))
      sections[s.name] = s.contents;
  }
  if (sections.contains(nvidia ? ".hip_fatbin" : ".nv_fatbin"))
    return fmt::format("it is a {} program, and {} is {} GPU", nvidia ? "HIP" : "CUDA", d.id,
                       nvidia ? "an NVIDIA" : "an AMD");
  if (sections.contains(".nv_fatbin") && !io::contains(sections[".dynstr"], "libcudart.so"))
    return fmt::format("it has a static CUDA runtime, which nothing can stand in for. {}", remedy);
  if (io::contains(failure, record::static_runtime_symptom)) return fmt::format("{}. {}", failure, remedy);
  if (!failure.empty()) return failure;
  if (!run.early_end.empty()) return run.early_end;
  if (!unmodelled.empty()) return "it launched nothing, and these calls are not modelled: " + unmodelled;
  if (!run.processes.empty())
    return "it called the runtime, but launched nothing; do its arguments give it any work?";
  return fmt::format("it never called {} runtime. It may have no work with these arguments, or {}",
                     nvidia ? "CUDA's" : "HIP's", nvidia ? "a static runtime" : "be for another vendor");
}

io::json notes_json(const record_options& o, const gpu& d, record::recorded_program& program) {
  io::json j{{"command", o.command}, {"device", d.id}, {"allocations", io::json::array()}};
  for (const record::journal& own : program.journals) {
    for (std::int64_t n = 1;
         n <= std::ssize(own.all(record::entry_kind::buffer)) && j["allocations"].size() < limits::steps; ++n)
      j["allocations"].push_back(record::buffer_json(own, n));
  }
  for (const auto& [call, times] : program.notes[step_kind::unmodelled]) j["unmodelled"][call] = times;
  for (const auto& caution : program.notes[step_kind::caution]) j["cautions"].push_back(caution.first);
  return j;
}

void summarise(const record_options& o, record::recorded_program& program, const io::json& head,
               std::size_t steps) {
  using io::detail::counted;
  const std::size_t transfers = program.count(step_kind::copy) + program.count(step_kind::fill);
  if (const std::string calls = unmodelled_calls(program); !calls.empty())
    warn(report::printable("these are not modelled, so they cost nothing and give no results: " + calls));
  if (program.may_be_steered && !head.contains("incomplete"))
    warn(
        "the program may have read small results that no kernel computed; if they end a loop, it has not run "
        "as often as it would");
  if (head.contains("incomplete"))
    warn(report::printable("the recording is incomplete: " + io::as_text(head["incomplete"])));
  const std::size_t products = program.count(step_kind::product);
  fmt::print(stderr, "rafter: recorded {}{} and {} {} as {}, in {}\n",
             counted(program.count(step_kind::launch), "launch"),
             products > 0 ? ", " + counted(products, "product") : "", transfers,
             transfers == 1 ? "copy or fill" : "copies or fills", counted(steps, "step"), o.out);
  if (o.json)
    print({{"file", o.out},
           {"launches", program.count(step_kind::launch)},
           {"products", products},
           {"transfers", transfers},
           {"steps", steps},
           {"incomplete", head.contains("incomplete")}});
}

}  // namespace

int run(const record_options& o) {
  const any_device device = load_device(o.device);
  const gpu& d = as_card(device);
  require_writable(o.out);
  if (!o.out.ends_with(".json")) refuse("--out must end in .json: ", o.out);
  claim_output(o.out);
  const std::filesystem::path data = std::filesystem::path(o.out).replace_extension(".data");
  if (std::filesystem::is_directory(o.out)) refuse(o.out, ": cannot be written: it is a folder");
  if (std::filesystem::exists(data) &&
      (!std::filesystem::is_directory(data) || access(data.c_str(), W_OK) != 0))
    refuse(data.string(), ": is in the way of the recording's folder; choose another --out");
  const data_size memory = o.memory.empty() ? record::memory_of(d) : io::parse_size("--memory", o.memory);
  const auto room = static_cast<std::int64_t>(o.keep == "0" ? 0 : io::parse_size("--keep", o.keep).value);

  compiled_kernels kernels(false);
  record::supervisor run({o.command,
                          stand_in_for(d),
                          RAFTER_TOOLKIT_LIBRARIES,
                          {"", record::facts_of(d, memory), room, o.nan},
                          o.timeout,
                          [&](const record::kernel_question& q) { return kernels.answer(q, d); }});
  run.run();

  record::recorded_program program(run.processes);
  for (const auto& caution : program.notes[step_kind::caution]) warn(report::printable(caution.first));
  const std::string failure =
      program.notes[step_kind::failure].empty() ? "" : program.notes[step_kind::failure].begin()->first;
  const std::size_t computing = program.count(step_kind::launch) + program.count(step_kind::product);
  if (computing == 0 &&
      (!failure.empty() || program.count(step_kind::copy) + program.count(step_kind::fill) == 0)) {
    fmt::print(stderr, "rafter: nothing was recorded of {}: {}\n", o.command[0],
               report::printable(likely_cause(o, d, run, failure, unmodelled_calls(program))));
    return run.status != 0 ? run.status : bad_input;
  }

  io::json head{{"format", io::format_version},
                {"name", std::filesystem::path(o.command[0]).filename().string()},
                {"once", true},
                {"host_launch_s", io::tidy(o.host_launch.value_or(d.timing.stream_interval.value))}};
  if (!failure.empty() || !run.early_end.empty())
    head["incomplete"] = failure.empty() ? run.early_end : failure;
  head["recorded"] = notes_json(o, d, program);
  record::recording_writer writer(program, o.out);
  write_outputs({{o.out, writer.text(head)}});
  if (run.status > 0 && run.status < record::supervisor::timed_out && !o.nan && failure.empty())
    warn(
        "if it stopped because its results were wrong, try --nan (NAN in CMake), or let it skip its check "
        "when RAFTER_RECORDING is set");
  summarise(o, program, head, writer.steps());
  return run.status;
}

}  // namespace rafter::cli
