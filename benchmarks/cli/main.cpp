// The `rafter` command: its arguments, and its exit status.
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>

#include <rafter/text/names.hpp>
#include <rafter/version.hpp>

#include "cli/commands.hpp"

namespace {

namespace cli = rafter::cli;

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", std::string("rafter ") + rafter::version);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0, 1 for a broken budget, 2 for bad input.");
    add_predicting();
    add_measuring();
    add_reading();
  }

  int run(int argc, char** argv) {
    if (argc > 1 && argv[1][0] != '-' && !actions_.contains(argv[1])) {
      std::vector<std::string_view> known;
      for (const auto& entry : actions_) known.emplace_back(entry.first);
      rafter::io::refuse_unknown("command", argv[1], known);
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& e) {
      if (argc == 1) std::fputs(app_.help().c_str(), stderr);
      return app_.exit(e) == 0 ? cli::success : cli::bad_input;
    }
    return actions_.at(app_.get_subcommands().front()->get_name())(o_);
  }

 private:
  CLI::App& command(const std::string& name, int (*action)(const cli::options&), const std::string& summary) {
    actions_[name] = action;
    CLI::App& c = *app_.add_subcommand(name, summary);
    c.add_flag("--json", o_.json, "Print JSON, for programs");
    return c;
  }

  CLI::Option& files(CLI::App& c, const std::string& meaning, int least, int most) {
    return *c.add_option("files", o_.files, meaning)->expected(least, most)->required(least > 0);
  }

  CLI::Option& device(CLI::App& c) {
    return *c.add_option("-d,--device", o_.device, "An id from `rafter devices`, a device file, or its JSON");
  }

  void charts(CLI::App& c) {
    c.add_option("--html", o_.html, "Also write the report to this file");
    c.add_option("--svg", o_.svg, "Also write each chart, as PREFIX-CHART.svg");
  }

  void loop(CLI::App& c) {
    c.add_option("--function", o_.function, "Read the file as assembly, and take this function's hot loop");
    c.add_option("--loop", o_.loop, "The loop's number or label, where there are several");
    c.add_option("--footprint", o_.footprint,
                 "Bytes that the loop sweeps, as 1048576 or 1MiB; by default it stays in L1");
    c.add_option("--mispredict", o_.mispredict,
                 "The share of the branches inside the loop that are mispredicted")
        ->check(CLI::Range(0.0, 1.0));
    c.add_option("--class", o_.assigned, "MNEMONIC=OP[:TYPE] for an instruction that rafter does not know")
        ->allow_extra_args(false);
  }

  void add_predicting() {
    CLI::App& predict = command("predict", cli::predict,
                                "Explain a kernel, a sequence, a file of points, or a loop in assembly");
    files(predict, "KERNEL.json, POINTS.jsonl or assembly", 1, 1);
    device(predict);
    charts(predict);
    loop(predict);
    predict.add_option("--emit", o_.emit,
                       "Also write the loop's description: JSON to a .json file, else C++");

    CLI::App& check = command("check", cli::check, "Hold each kernel to its budget");
    files(check, "KERNEL.json files, or assembly", 1, many);
    device(check).required();
    loop(check);
    check.add_option("--max-uops", o_.max_uops, "A limit on the uops an item");
    check.add_option("--max-cycles", o_.max_cycles, "A limit on the cycles an item");
    check
        .add_option("--per-bytes", o_.per_bytes,
                    "Those limits are for so many bytes of the loop's fastest stream, not a trip")
        ->check(CLI::PositiveNumber);
    check.add_option("--min-vector-bits", o_.min_vector_bits,
                     "The width that the widest access or operation must reach");

    CLI::App& compare =
        command("compare", cli::compare, "Say what changes between two kernels, or between two devices");
    files(compare, "BEFORE.json and AFTER.json, or one with --against", 1, 2);
    device(compare).required();
    compare.add_option("--against", o_.after, "The device of the second variant");
    compare
        .add_option("--least-gain", o_.least_gain,
                    "The share of time that a change must save to be worth keeping")
        ->capture_default_str();
    charts(compare);

    CLI::App& sweep =
        command("sweep", cli::sweep, "Vary one parameter; with two kernels, find their crossover");
    files(sweep, "KERNEL.json, and perhaps a rival", 1, 2);
    device(sweep).required();
    sweep.add_option("--vary", o_.vary, "items (the last axis), block, grid, registers, shared or threads")
        ->required();
    sweep.add_option("--from", o_.from)->required();
    sweep.add_option("--to", o_.to)->required();
    sweep.add_option("--factor", o_.factor, "Between one value and the next")->capture_default_str();
    sweep.add_flag("--csv", o_.csv, "Print CSV");

    CLI::App& devices =
        command("devices", cli::devices, "List the catalogue, or every figure of one device with its origin");
    CLI::Option* which = devices.add_option("device", o_.device);
    devices.add_option("--header", o_.header, "Write the device as a constexpr header, to pin it")
        ->needs(which);
  }

  void measuring(CLI::App& c) {
    c.add_option("--isa", o_.isa, "sse2, avx2, avx512, avx512-popcount or neon; by default the widest");
    c.add_option("--gpu", o_.gpu, "The GPU's index")->check(CLI::NonNegativeNumber);
    c.add_option("--seconds", o_.seconds, "How long to measure a CPU")->check(CLI::Range(0.1, 3600.0));
  }

  void add_measuring() {
    CLI::App& calibrate =
        command("calibrate", cli::calibrate, "Measure this machine, and fit a device to it");
    calibrate.add_option("backend", o_.backend)->required()->check(CLI::IsMember({"cpu", "cuda", "hip"}));
    calibrate.add_option("-o,--out", o_.out, "Writes NAME.json, NAME.hpp and NAME.points.jsonl")->required();
    measuring(calibrate);

    CLI::App& fit = command("fit", cli::fit, "Refit a device to points");
    files(fit, "POINTS.jsonl files, or folders of them", 1, many);
    device(fit);
    fit.add_option("-o,--out", o_.out, "Writes NAME.json and NAME.hpp")->required();
    fit.add_flag("--catalogue", o_.catalogue,
                 "Fit every card that the points name from its datasheet, and write only NAME.hpp");

    CLI::App& validate = command("validate", cli::validate,
                                 "Predicted against measured: of points, or of real kernels run here");
    files(validate, "POINTS.jsonl files, or folders of them", 0, many);
    device(validate);
    charts(validate);
    measuring(validate);
    validate.add_option("--backend", o_.backend, "Where to run the kernels; by default the device's kind")
        ->check(CLI::IsMember({"cpu", "cuda", "hip"}));
    validate.add_option("-o,--out", o_.out, "Also write what was measured to this file of points");
    validate.add_flag("--every-point", o_.every_point,
                      "List the points of files too, not only their summary");
  }

  void exports(CLI::App& c) {
    c.add_option("--kernel", o_.kernel, "Only launches whose name contains this");
    c.add_option("--decimal", o_.decimal, "The file's decimal mark, where its numbers are ambiguous")
        ->check(CLI::IsMember({"point", "comma"}));
  }

  void add_reading() {
    CLI::App& resources = command("resources", cli::resources,
                                  "Read the registers, shared memory and spills that a compiler reported");
    files(resources, "Build logs, cuobjdump output or AMD assembly", 1, many);
    resources.add_option("--arch", o_.arch, "The architecture of reports that name none");
    resources.add_option("--header", o_.header, "Write the figures as a constexpr header");
    resources
        .add_option("--allow", o_.allowances,
                    "'KERNEL: registers=64 shared=16384 spills=0 blocks=4 block=256'; * is every kernel")
        ->allow_extra_args(false);
    resources.add_option("--hint", o_.hint, "A line to print after a failure");
    resources.add_flag("--quiet", o_.quiet, "Print only failures");
    CLI::Option* baseline =
        resources.add_option("--baseline", o_.baseline, "Fail if a kernel needs more than this file records");
    resources.add_flag("--update", o_.update, "Write the baseline instead")->needs(baseline);

    CLI::App& profile = command("profile", cli::profile, "Read a profiler's export");
    files(profile, "From Nsight Compute or Systems, rocprof or Google Benchmark", 1, 1);
    device(profile);
    exports(profile);
    profile.add_flag("--csv", o_.csv, "Print CSV");

    CLI::App& reconcile =
        command("reconcile", cli::reconcile, "Hold a description against an export or a point");
    files(reconcile, "KERNEL.json, then the export or POINTS.jsonl", 2, 2);
    device(reconcile).required();
    exports(reconcile);
    charts(reconcile);
    reconcile.add_option("--claim", o_.claim, "The bound to test; by default the predicted one");
    reconcile.add_option("--time-from", o_.time_from, "An export of the same launch at normal clocks");
    reconcile.add_option("--after", o_.after,
                         "An export from after a fix: says whether the blamed counter moved");
  }

  static constexpr int many = 1 << 20;
  CLI::App app_{"Predicts what bounds a GPU or SIMD kernel, and how long it takes.", "rafter"};
  cli::options o_;
  std::map<std::string, int (*)(const cli::options&)> actions_;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    const int status = command_line().run(argc, argv);
    if (std::fflush(stdout) != 0) rafter::refuse("standard output cannot be written");
    return status;
  } catch (const std::exception& e) {
    std::fprintf(stderr, "rafter: %s\n", e.what());
    return cli::bad_input;
  }
}
