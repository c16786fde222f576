// What reading a loop takes, and what it gives.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/counts.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/program/dataflow.hpp>
#include <rafter/program/weighing.hpp>

namespace rafter::io::assembly {

struct loop_options {
  std::string loop{};     ///< a label, or a number from 1; empty for the hottest
  data_size footprint{};  ///< 0 keeps the loop in L1
  double mispredict = 0;  ///< share, for the branches inside the loop
  assignments assigned{};
  std::string arguments{};  ///< of the function, with a name for each pointer: "out,in,512,0.5"
};

struct costed_line {
  int line = 0;
  std::string text{};
  std::string classes{};
  double uops = 0;
  double cycles = 0;   ///< of its slowest part, at full throughput
  double latency = 0;  ///< that it adds to the loop-carried chain
  bool invariant = false;
  std::vector<double> ports{};  ///< cycles a trip on each of the loop's ports
  bool guessed = false;
  std::string address{};  ///< in a dump
  source_line where{};
};

struct loop_stream {
  std::string_view buffer;
  assembly::motion motion;
  std::int64_t stride;  ///< bytes a trip

  /// Bytes that it passes in a trip. One of unknown stride takes a new line each time.
  [[nodiscard]] double advance(double line) const {
    return motion == assembly::motion::unknown ? line : std::abs(static_cast<double>(stride));
  }
};

struct loop_choice {
  std::string label;
  int line;
  std::size_t instructions;  ///< but for those of inner loops
  int widest_bits;
  std::optional<std::size_t> parent{};
  bool has_inner_loops = false;
  detail::loop_weight weight{};
  std::optional<double> cycles{};  ///< a trip in L1, without inner loops; nothing if it cannot be costed
  double share = 0;                ///< of the function's time
  source_line where{};             ///< of the branch that closes it
};

/// The kind of instruction that the loop is there for.
struct dedicated_work {
  std::string mnemonic{};  ///< empty in a loop that only moves data
  double cycles = 0;       ///< a trip, if nothing else ran
};

struct described_loop {
  dynamic_kernel kernel{};
  std::vector<costed_line> lines{};
  std::vector<loop_stream> streams{};
  std::vector<loop_choice> choices{};  ///< the innermost loops, and then those round them
  std::size_t chosen = 0;
  bool forks = false;                ///< it has inner branches
  std::vector<std::string> ports{};  ///< the names of those that it uses
  dedicated_work dedicated{};
  std::vector<describing::guess_place> guesses{};
  std::string object{};  ///< the file that the function is in, among several

  /// The furthest that any stream advances in a trip.
  [[nodiscard]] double advance() const {
    double bytes = 0;
    for (const loop_stream& s : streams) bytes = std::max(bytes, std::abs(static_cast<double>(s.stride)));
    return bytes;
  }
};

namespace detail {

struct width_verdict {
  int widest_bits;  ///< of any access or operation
  int least_bits;

  [[nodiscard]] constexpr bool holds() const { return widest_bits >= least_bits; }
};

}  // namespace detail
}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
