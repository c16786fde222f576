// The `rafter` command: its arguments, and its exit status.
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>

#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>
#include <rafter/version.hpp>

#include <rafter/report/format.hpp>

#include "cli/commands.hpp"
#include "cli/files.hpp"

namespace {

namespace cli = rafter::cli;

constexpr int many = 1 << 20;

void add_files(CLI::App& c, std::vector<std::string>& files, const std::string& meaning, int least,
               int most) {
  c.add_option("files", files, meaning)->expected(least, most)->required(least > 0);
}

CLI::Option& add_device(CLI::App& c, std::string& device) {
  return *c.add_option("-d,--device", device, "An id from `rafter devices`, a device file, or its JSON");
}

void add_page(CLI::App& c, std::string& file) {
  c.add_option("--html", file, "Also write the report to this file, as one page");
}

void add_flags(CLI::App& c, cli::chart_flags& o) {
  add_page(c, o.html);
  c.add_option("--svg", o.svg, "Also write each chart, as PREFIX-CHART.svg");
}

void add_compiler_flags(CLI::App& c, std::vector<std::string>& flags) {
  c.add_option("--flag", flags, "One flag for nvcc or hipcc, where the file is a source: --flag=-DTILE=32")
      ->allow_extra_args(false);
}

void add_flags(CLI::App& c, cli::launch_flags& o) {
  c.add_option("--function", o.function,
               "The kernel to read in GPU code, or in a CPU's assembly the function whose hot loop to take");
  c.add_option("--grid", o.grid, "The launch's blocks, as 4096 or 32,32");
  c.add_option("--block", o.block, "The threads of a block, as 256 or 32,8");
  c.add_option("--cluster", o.cluster, "The blocks of a cluster");
  c.add_option("--shared", o.shared, "Bytes of dynamic shared memory");
  c.add_option("--args", o.arguments,
               "Numbers and buffers, as 4096,0.5,a:64MiB; a buffer may end in =BYTE or =FILE, its contents. "
               "On a CPU a name will do");
  add_compiler_flags(c, o.compiler_flags);
  c.add_flag("--cold", o.cold, "Nothing is cached when the launch starts");
}

void add_flags(CLI::App& c, cli::loop_flags& o) {
  c.add_option("--loop", o.loop, "The loop's number or label, where there are several");
  c.add_option("--footprint", o.footprint,
               "Bytes that the loop sweeps, as 1048576 or 1MiB; by default it stays in L1");
  c.add_option("--mispredict", o.mispredict,
               "The share of the branches inside the loop that are mispredicted")
      ->check(CLI::Range(0.0, 1.0));
  c.add_option("--class", o.assigned, "MNEMONIC=OP[:TYPE] for an instruction that rafter does not know")
      ->allow_extra_args(false);
}

void add_flags(CLI::App& c, cli::machine_flags& o) {
  c.add_option("--isa", o.isa, "sse2, avx2, avx512, avx512-popcount or neon; by default the widest");
  c.add_option("--gpu", o.gpu, "The GPU's index")->check(CLI::Range(0, 1023));
  c.add_option("--seconds", o.seconds, "How long to calibrate, or to validate a CPU")
      ->check(CLI::Range(0.1, 3600.0));
}

void add_flags(CLI::App& c, cli::export_flags& o) {
  c.add_option("--kernel", o.kernel, "Only launches whose name contains this");
  c.add_option("--decimal", o.decimal, "The file's decimal mark, where its numbers are ambiguous")
      ->check(CLI::IsMember({"point", "comma"}));
}

void add_flags(CLI::App& c, cli::baseline_flags& o) {
  CLI::Option* file = c.add_option("--baseline", o.file, "Fail if a kernel is worse than this file records");
  c.add_flag("--update", o.update, "Write the baseline instead")->needs(file);
  c.add_option("--sarif", o.sarif, "Also write the result to this file, as SARIF");
  c.add_option("--hint", o.hint, "A line to print after a failure");
}

/// An empty value is mostly a variable that was not set, and would drop a limit in silence.
void refuse_empty(CLI::App& c, std::initializer_list<const char*> options) {
  for (const char* name : options)
    c.get_option(name)->check(
        [](const std::string& value) { return value.empty() ? "the value is empty" : ""; });
}

void add_flags(CLI::App& c, cli::predict_options& o) {
  add_files(c, o.files, "KERNEL.json, a recording, POINTS.jsonl, GPU code or a CPU's assembly", 1, 1);
  add_device(c, o.device);
  add_flags(c, o.charts);
  add_flags(c, o.code);
  add_flags(c, o.assembly);
  c.add_option("--emit", o.emit,
               "Also write the description that was read from code: JSON to a .json file, else C++");
  c.add_option("--timeline", o.timeline, "Also write a sequence's timeline to this file, for Perfetto");
  c.add_flag("--run", o.run, "Also run a CPU's loop on this machine, in L1, and print its measured cycles")
      ->excludes("--footprint", "--args");
}

void add_flags(CLI::App& c, cli::check_options& o) {
  add_files(
      c, o.files,
      "KERNEL.json files, GPU code or a CPU's assembly; with --binary, a list of launches or recordings", 0,
      many);
  c.add_option("-d,--device", o.devices,
               "An id from `rafter devices`, a device file, or its JSON; with --binary, one for each device")
      ->required()
      ->allow_extra_args(false);
  add_flags(c, o.code);
  add_flags(c, o.assembly);
  c.add_option("--budget", o.budget, R"(Further limits, as a file has them: '{"max_time_s": 3e-4}')");
  c.add_option("--max-uops", o.max_uops, "A limit on the uops per item");
  c.add_option("--max-cycles", o.max_cycles, "A limit on the cycles per item");
  c.add_option("--per-bytes", o.per_bytes,
               "Those limits are for so many bytes of the loop's fastest stream, not a trip")
      ->check(CLI::PositiveNumber);
  c.add_option("--min-vector-bits", o.min_vector_bits,
               "The width that the widest access or operation must reach");
  CLI::Option* binary =
      c.add_option("--binary", o.target.binaries,
                   "Guard the kernels of this program, library or object; one for each file")
          ->allow_extra_args(false);
  add_flags(c, o.baseline);
  c.add_option("--tolerance", o.target.tolerance,
               "The percent by which a count may be worse than the baseline's")
      ->check(CLI::Range(0.0, 1000.0))
      ->capture_default_str();
  c.add_option("--budgets", o.target.budgets, "A file that maps names or globs to budgets");
  c.add_option("--header", o.target.header, "Write the launches as constexpr descriptions");
  c.add_option("--cache", o.target.cache,
               "A file that keeps what was read, so that only changed kernels are read again");
  for (const char* name :
       {"--baseline", "--sarif", "--hint", "--tolerance", "--budgets", "--header", "--cache"})
    c.get_option(name)->needs(binary);
  for (const char* name : {"--function", "--grid", "--cluster", "--shared", "--args", "--cold", "--loop",
                           "--footprint", "--mispredict", "--class", "--budget", "--max-uops", "--max-cycles",
                           "--per-bytes", "--min-vector-bits"})
    binary->excludes(name);
  refuse_empty(c,
               {"--budget", "--max-uops", "--max-cycles", "--per-bytes", "--min-vector-bits", "--footprint",
                "--binary", "--baseline", "--sarif", "--tolerance", "--budgets", "--header", "--block"});
}

void add_flags(CLI::App& c, cli::compare_options& o) {
  add_files(c, o.files, "BEFORE and AFTER, or one with --against or --second-function", 1, 2);
  add_device(c, o.device).required();
  add_flags(c, o.code);
  add_flags(c, o.assembly);
  c.add_option("--second-function", o.second_function,
               "The function of the second variant, where it differs");
  c.add_option("--per-bytes", o.per_bytes,
               "Compare a CPU's kernels for so many bytes of their streams, as loops always are")
      ->check(CLI::PositiveNumber);
  c.add_option("--against", o.against, "The device of the second variant");
  c.add_option("--least-gain", o.least_gain, "The share of time that a change must save to be worth keeping")
      ->capture_default_str();
  add_flags(c, o.charts);
}

void add_flags(CLI::App& c, cli::record_options& o) {
  c.add_option("command", o.command, "The program and its arguments, after --")->required();
  c.positionals_at_end();
  add_device(c, o.device).required();
  c.add_option("-o,--out", o.out, "Writes NAME.json, and its code and uploads to the folder NAME.data")
      ->required();
  c.add_option("--keep", o.keep, "The room for what the program uploads; half of it is only for indices")
      ->capture_default_str();
  c.add_option("--memory", o.memory,
               "The memory that the program is told of, as 80GiB; by default the card's");
  c.add_option("--timeout", o.timeout,
               "Stop a program that makes no progress on the device for so many seconds; 0 for never")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();
  c.add_option("--host-launch", o.host_launch,
               "The seconds that the host spends on each launch, as 26e-6; by default the least that it can")
      ->check(CLI::Range(0.0, 1e3));
  c.add_flag("--nan", o.nan,
             "Arrays that the program reads back hold NaN, which gets past most checks of a tolerance");
  refuse_empty(c, {"--out", "--keep", "--memory"});
}

void add_flags(CLI::App& c, cli::rank_options& o) {
  add_files(c, o.files, "KERNEL.json files, VARIANTS.jsonl, or GPU code with a launch in flags", 1, many);
  add_device(c, o.device).required();
  c.add_option("-D,--define", o.defines,
               "Compile the source with each of these values: -D TILE=16,32. The launch's flags may then "
               "hold expressions")
      ->allow_extra_args(false);
  c.add_option("--where", o.conditions, "Only the combinations for which this holds: 'X * Y <= 1024'")
      ->allow_extra_args(false);
  add_flags(c, o.code);
  add_page(c, o.html);
  CLI::Option* cache =
      c.add_option("--cache", o.cache, "The folder that keeps what was read; by default ~/.cache/rafter");
  c.add_flag("--no-cache", o.no_cache, "Neither read nor write it")->excludes(cache);
  c.add_option("-j,--jobs", o.jobs, "Variants at a time; by default one for each core")
      ->check(CLI::Range(1, 1024));
}

void add_flags(CLI::App& c, cli::kernels_options& o) {
  add_files(
      c, o.files,
      "Libraries, objects, cubins, code objects, PTX, assembly or sources, or folders such as Triton's cache",
      1, many);
  add_device(c, o.device).required();
  c.add_option("--function", o.function, "Only the kernels of this name; * stands for any text");
  c.add_option("--block", o.block, "The threads of a block, as 256 or 16,16, where a kernel does not say");
  add_compiler_flags(c, o.compiler_flags);
  add_page(c, o.html);
  c.add_flag("--template", o.launches, "Print a launch of each kernel, to fill in");
}

void add_flags(CLI::App& c, cli::sweep_options& o) {
  add_files(c, o.files, "KERNEL.json, and perhaps a rival", 1, 2);
  add_device(c, o.device).required();
  c.add_option("--vary", o.vary, "items (the last axis), block, grid, registers, shared or threads")
      ->required();
  c.add_option("--from", o.from, "The first value")->required();
  c.add_option("--to", o.to, "The last value")->required();
  c.add_option("--factor", o.factor, "Between one value and the next")->capture_default_str();
  c.add_flag("--csv", o.csv, "Print CSV");
}

void add_flags(CLI::App& c, cli::devices_options& o) {
  CLI::Option* which = c.add_option("device", o.device);
  c.add_option("--header", o.header, "Write the device as a constexpr header, to pin it")->needs(which);
}

void add_flags(CLI::App& c, cli::calibrate_options& o) {
  c.add_option("backend", o.machine.backend)->required()->check(CLI::IsMember({"cpu", "cuda", "hip"}));
  c.add_option("-o,--out", o.out, "Writes NAME.json, NAME.hpp and NAME.points.jsonl")->required();
  c.add_option("-d,--device", o.device, "The GPU to start from, where rafter does not know it");
  c.add_flag("--validate", o.validate, "Then validate it, and write NAME.validation.jsonl");
  add_flags(c, o.machine);
}

void add_flags(CLI::App& c, cli::fit_options& o) {
  add_files(c, o.files, "POINTS.jsonl files, or folders of them", 1, many);
  add_device(c, o.device);
  c.add_option("-o,--out", o.out, "Writes NAME.json and NAME.hpp")->required();
  c.add_flag("--catalogue", o.catalogue,
             "Fit every card that the points name from its datasheet, and write only NAME.hpp");
}

void add_flags(CLI::App& c, cli::validate_options& o) {
  add_files(c, o.files, "POINTS.jsonl files, or folders of them", 0, many);
  add_device(c, o.device);
  add_flags(c, o.charts);
  add_flags(c, o.machine);
  c.add_option("--backend", o.machine.backend, "Where to run the kernels; by default the device's kind")
      ->check(CLI::IsMember({"cpu", "cuda", "hip"}));
  c.add_option("-o,--out", o.out, "Also write what was measured to this file of points");
  c.add_flag("--every-point", o.every_point, "List the points of files too, not only their summary");
  c.add_flag("--launch-once", o.launch_once)->group("");
}

void add_flags(CLI::App& c, cli::resources_options& o) {
  add_files(c, o.files, "Build logs, cuobjdump output or AMD assembly", 1, many);
  c.add_option("--arch", o.arch, "The architecture of reports that name none");
  c.add_option("--header", o.header, "Write the figures as a constexpr header");
  c.add_option("--allow", o.allowances,
               "'KERNEL: registers=64 shared=16384 spills=0 stack=0 blocks=4 block=256'; * is every kernel")
      ->allow_extra_args(false);
  add_flags(c, o.baseline);
  c.add_option("--compiler", o.compiler, "Its name and version, which the baseline keeps");
  c.add_flag("--quiet", o.quiet, "Print only failures and warnings");
  c.add_flag("--brief", o.brief, "Print those, and what was examined");
  refuse_empty(c, {"--baseline", "--sarif", "--header"});
}

void add_flags(CLI::App& c, cli::profile_options& o) {
  add_files(c, o.files,
            "From Nsight Compute or Systems, nvprof, rocprof, PyTorch, nvbench or Google Benchmark", 1, 1);
  add_device(c, o.device);
  add_flags(c, o.exports);
  c.add_flag("--csv", o.csv, "Print CSV");
}

void add_flags(CLI::App& c, cli::reconcile_options& o) {
  add_files(c, o.files, "KERNEL.json, code or a recording, then the export or POINTS.jsonl", 2, 2);
  add_device(c, o.device);
  add_flags(c, o.code);
  add_flags(c, o.assembly);
  add_flags(c, o.exports);
  add_flags(c, o.charts);
  c.add_option("--claim", o.claim, "The bound to test; by default the predicted one");
  c.add_option("--time-from", o.time_from, "An export of the same launch at normal clocks");
  c.add_option("--after", o.after, "An export from after a fix: says whether the blamed counter moved");
}

bool takes_integer(const CLI::Option* option) { return option->get_type_name().starts_with("INT"); }

/// A whole number may be written as in JSON: 1e6.
std::string as_plain_integer(const std::string& text) {
  const double value = rafter::io::parse<double>(text).value_or(0.5);
  const bool is_whole = value == std::floor(value) && std::abs(value) <= 0x1p53;
  return is_whole ? std::to_string(static_cast<std::int64_t>(value)) : text;
}

/// Before any work is done.
void keep_outputs_off_inputs(const CLI::App& c) {
  const auto for_each_value = [&c](std::initializer_list<const char*> options,
                                   void (*use)(const std::filesystem::path&)) {
    for (const char* name : options) {
      const CLI::Option* const option = c.get_option_no_throw(name);
      for (const std::string& value : option != nullptr ? option->results() : CLI::results_t()) {
        if (!value.empty()) use(value);
      }
    }
  };
  for_each_value({"files", "command", "device", "--device", "--against", "--binary", "--budgets",
                  "--time-from", "--after"},
                 cli::note_input);
  for_each_value({"--html", "--emit", "--timeline", "--header", "--sarif", "--baseline", "--cache"},
                 cli::claim_output);
  rafter::io::detail::on_opening = cli::note_input;
}

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", std::string("rafter ") + rafter::version);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0, 1 for a broken budget, 2 for bad input.");
    add<cli::predict_options>("predict",
                              "Explain a kernel, a sequence, a file of points, or a loop in assembly");
    add<cli::check_options>("check", "Hold each kernel to its budget, or a binary's kernels to a baseline");
    add<cli::compare_options>("compare", "Say what changes between two kernels, or between two devices");
    add<cli::record_options>("record",
                             "Run a CUDA or HIP program with no GPU, and write down what it launches");
    add<cli::rank_options>("rank", "Order the variants of a kernel, fastest first, without running them");
    add<cli::kernels_options>("kernels",
                              "List every kernel of compiled GPU code, worst first, with no launch");
    add<cli::sweep_options>("sweep", "Vary one parameter; with two kernels, find their crossover");
    add<cli::devices_options>("devices", "List the catalogue, or every figure of one device with its origin");
    add<cli::calibrate_options>("calibrate", "Measure this machine, and fit a device to it");
    add<cli::fit_options>("fit", "Refit a device to points");
    add<cli::validate_options>("validate",
                               "Predicted against measured: of points, or of real kernels run here");
    add<cli::resources_options>("resources",
                                "Read the registers, shared memory and spills that a compiler reported");
    add<cli::profile_options>("profile", "Read a profiler's export");
    add<cli::reconcile_options>("reconcile", "Hold a description against an export or a point");
  }

  int run(int argc, char** argv) {
    if (argc > 1 && argv[1][0] != '-' && !actions_.contains(argv[1])) {
      std::vector<std::string_view> known;
      known.reserve(actions_.size());
      for (const auto& entry : actions_) known.emplace_back(entry.first);
      rafter::io::refuse_unknown("command", argv[1], known);
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& e) {
      if (argc == 1) std::fputs(app_.help().c_str(), stderr);
      return app_.exit(e) == 0 ? cli::success : cli::bad_input;
    }
    const CLI::App& chosen = *app_.get_subcommands().front();
    keep_outputs_off_inputs(chosen);
    return actions_.at(chosen.get_name())();
  }

 private:
  template <class Options>
  void add(const std::string& name, const std::string& summary) {
    static Options options;  // CLI11 keeps pointers to its members
    CLI::App& c = *app_.add_subcommand(name, summary);
    c.add_flag("--json", options.json, "Print JSON, for programs");
    add_flags(c, options);
    for (CLI::Option* option : c.get_options(takes_integer)) option->transform(as_plain_integer);
    actions_[name] = [] { return cli::run(options); };
  }

  CLI::App app_{"Predicts what bounds a GPU or SIMD kernel, and how long it takes.", "rafter"};
  std::map<std::string, int (*)()> actions_;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    const int status = command_line().run(argc, argv);
    if (std::fflush(stdout) != 0) rafter::refuse("standard output cannot be written");
    return status;
  } catch (const std::exception& e) {
    std::fprintf(stderr, "rafter: %s\n", rafter::report::printable(e.what(), "\t\n").c_str());
    return cli::bad_input;
  }
}
