// The commands of `rafter`. Each prints its result and returns the exit status, or throws on bad input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rafter::cli {

inline constexpr int success = 0;
inline constexpr int broken_budget = 1;
inline constexpr int bad_input = 2;

/// Every command's arguments; main.cpp says which takes which.
struct options {
  std::vector<std::string> files;
  std::string device;
  std::string out;
  std::string html;
  std::string svg;
  bool json = false;
  bool csv = false;

  // Loops in assembly.
  std::string function;
  std::string loop;
  std::string footprint;
  std::string emit;
  std::vector<std::string> assigned;
  std::optional<double> max_uops;
  std::optional<double> max_cycles;
  std::optional<double> per_bytes;
  std::optional<int> min_vector_bits;
  double mispredict = 0;

  // What-if.
  double least_gain = 0.03;
  std::string vary;
  std::int64_t from = 0;
  std::int64_t to = 0;
  double factor = 2;

  // Measuring and fitting.
  std::string backend;
  std::string isa;
  int gpu = 0;
  double seconds = 0;
  bool catalogue = false;
  bool every_point = false;

  // Compilers' and profilers' reports.
  std::string arch;
  std::string header;
  std::string baseline;
  std::string hint;
  bool update = false;
  bool quiet = false;
  std::vector<std::string> allowances;
  std::string kernel;
  std::string decimal;
  std::string claim;
  std::string after;
  std::string time_from;
};

int predict(const options& o);
int check(const options& o);
int compare(const options& o);
int sweep(const options& o);
int devices(const options& o);
int calibrate(const options& o);
int fit(const options& o);
int validate(const options& o);
int resources(const options& o);
int profile(const options& o);
int reconcile(const options& o);

}  // namespace rafter::cli
