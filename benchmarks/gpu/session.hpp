// What calibration and validation share: the card, its buffers, and checking and timing one launch.
#pragma once

#include <functional>

#include "gpu/measure_gpu.hpp"

namespace rafter::bench {

/// The first `count` floats of the output must be `value(i)`; a sample of them is compared.
struct expected_output {
  std::size_t count = 0;
  std::function<double(std::size_t)> value;
};

struct gpu_benchmark {
  std::string set;
  dynamic_kernel described;  ///< its launch is the one that is made
  std::string kernel;
  kernel_arguments arguments;
  expected_output expected;
  float checked_one = 1;  ///< `arguments.one` in the checked run
  bool static_shared = false;
  unsigned lap_blocks = 0;  ///< after which the addresses come round; each lap is a row of the grid
};

class gpu_session {
 public:
  gpu_session(gpu_backend& backend, const gpu_settings& settings, double least_bytes);

  /// Runs it once and checks the result, then times it.
  point measure(gpu_benchmark b);

  void fill_input();

  [[nodiscard]] const gpu& card() const { return card_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }  ///< of each buffer
  [[nodiscard]] kernel_arguments buffers() const { return {in_, out_}; }
  [[nodiscard]] void* input() const { return in_; }
  [[nodiscard]] double worst_spread() const { return worst_spread_; }

 private:
  void check(const gpu_benchmark& b, launch_request request);
  /// The clock that the cores run at just now.
  std::string clock_note();

  gpu_backend& backend_;
  gpu_settings settings_;
  gpu card_;
  std::size_t bytes_;
  void* in_;
  void* out_;
  time_span spent_;
  double worst_spread_ = 0;
};

}  // namespace rafter::bench
