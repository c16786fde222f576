// The subcommands of `rafter`. Each `run` is in the file of its name, and prints its result and returns the
// exit status, or throws on bad input. main.cpp says which flag sets which member.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rafter::cli {

inline constexpr int success = 0;
inline constexpr int broken_budget = 1;
inline constexpr int bad_input = 2;

// Flags that several subcommands take.

struct chart_flags {
  std::string html;
  std::string svg;
};

struct launch_flags {
  std::string function;  ///< of a CPU's assembly too
  std::string grid;
  std::string block;
  std::string cluster;
  std::string shared;
  std::string arguments;
  std::vector<std::string> compiler_flags;
  bool cold = false;

  [[nodiscard]] bool gives_launch() const {
    return !(grid + block + cluster + shared + arguments).empty() || !compiler_flags.empty() || cold;
  }
};

struct loop_flags {
  std::string loop;
  std::string footprint;
  double mispredict = 0;
  std::vector<std::string> assigned;
};

struct machine_flags {
  std::string backend;
  std::string isa;
  int gpu = 0;
  double seconds = 0;
};

struct export_flags {
  std::string kernel;
  std::string decimal;
};

struct baseline_flags {
  std::string file;
  std::string sarif;
  std::string hint;
  bool update = false;
};

// The subcommands.

struct predict_options {
  std::vector<std::string> files;
  std::string device;
  chart_flags charts;
  launch_flags code;
  loop_flags assembly;
  std::string emit;
  std::string timeline;
  bool run = false;
  bool json = false;
};
int run(const predict_options& o);

struct target_flags {
  std::vector<std::string> binaries;
  std::string budgets;
  std::string header;
  std::string cache;
  double tolerance = 2;  ///< percent
};

struct check_options {
  std::vector<std::string> files;
  std::vector<std::string> devices;
  target_flags target;
  baseline_flags baseline;
  launch_flags code;
  loop_flags assembly;
  std::string budget;
  std::optional<double> max_uops;
  std::optional<double> max_cycles;
  std::optional<double> per_bytes;
  std::optional<int> min_vector_bits;
  bool json = false;
};
int run(const check_options& o);
int check_binary(const check_options& o);

struct compare_options {
  std::vector<std::string> files;
  std::string device;
  launch_flags code;
  loop_flags assembly;
  std::string second_function;
  std::optional<double> per_bytes;
  std::string against;
  double least_gain = 0.03;
  chart_flags charts;
  bool json = false;
};
int run(const compare_options& o);

struct record_options {
  std::vector<std::string> command;
  std::string device;
  std::string out;
  std::string keep = "1GiB";
  std::string memory;
  double timeout = 60;                ///< seconds
  std::optional<double> host_launch;  ///< seconds
  bool nan = false;
  bool json = false;
};
int run(const record_options& o);

struct rank_options {
  std::vector<std::string> files;
  std::string device;
  launch_flags code;
  std::vector<std::string> defines;
  std::vector<std::string> conditions;
  std::string cache;
  std::string html;
  bool no_cache = false;
  int jobs = 0;
  bool json = false;
};
int run(const rank_options& o);

struct kernels_options {
  std::vector<std::string> files;
  std::string device;
  std::string function;
  std::string block;
  std::vector<std::string> compiler_flags;
  std::string html;
  bool launches = false;
  bool json = false;
};
int run(const kernels_options& o);

struct sweep_options {
  std::vector<std::string> files;
  std::string device;
  std::string vary;
  std::int64_t from = 0;
  std::int64_t to = 0;
  double factor = 2;
  bool csv = false;
  bool json = false;
};
int run(const sweep_options& o);

struct devices_options {
  std::string device;
  std::string header;
  bool json = false;
};
int run(const devices_options& o);

struct calibrate_options {
  machine_flags machine;
  std::string device;
  std::string out;
  bool validate = false;
  bool json = false;
};
int run(const calibrate_options& o);

struct fit_options {
  std::vector<std::string> files;
  std::string device;
  std::string out;
  bool catalogue = false;
  bool json = false;
};
int run(const fit_options& o);

struct validate_options {
  std::vector<std::string> files;
  std::string device;
  chart_flags charts;
  machine_flags machine;
  std::string out;
  bool every_point = false;
  bool launch_once = false;  ///< for the profiler that validation starts
  bool json = false;
};
int run(const validate_options& o);

struct resources_options {
  std::vector<std::string> files;
  std::string arch;
  std::string header;
  std::vector<std::string> allowances;
  baseline_flags baseline;
  std::string compiler;
  bool quiet = false;
  bool brief = false;
  bool json = false;
};
int run(const resources_options& o);

struct profile_options {
  std::vector<std::string> files;
  std::string device;
  export_flags exports;
  bool csv = false;
  bool json = false;
};
int run(const profile_options& o);

struct reconcile_options {
  std::vector<std::string> files;
  std::string device;
  launch_flags code;
  loop_flags assembly;
  export_flags exports;
  chart_flags charts;
  std::string claim;
  std::string time_from;
  std::string after;
  bool json = false;
};
int run(const reconcile_options& o);

}  // namespace rafter::cli
