// The GPU benchmarks and their host flow, on the emulator. Its times are the host's, and mean nothing.
#include "gpu/emulator_state.hpp"
#include "gpu/measure_gpu.hpp"
#include "support.hpp"

namespace {

constexpr bench::gpu_settings tiny{
    .budget = time_span(0), .sample = time_span(0), .trips = 8, .side = 64, .least_buffer = 1 << 18};

void no_progress(std::string_view /*stage*/, double /*done*/) {}

std::unique_ptr<bench::gpu_backend> emulated(const emulator::settings& how) {
  emulator::state = how;
  return std::unique_ptr<bench::gpu_backend>(bench::rafter_open_backend(0));
}

}  // namespace

TEST_CASE("every GPU microbenchmark computes its result, and yields a point that the model takes") {
  const bench::gpu_measurements m = bench::measure_gpu(*emulated({}), tiny, no_progress);
  std::set<std::string> sets;
  for (const point& p : m.points) {
    sets.insert(p.set);
    REQUIRE(predict(p.kernel, m.card).time > 0_s);
  }
  CHECK(sets == std::set<std::string>{"atomics", "banks", "cache", "chase", "divergence", "peak", "plateau",
                                      "ridge", "small", "stream", "stride"});
  CHECK((m.card.arch.name == "sm_80" && m.card.clock == 1_GHz));
}

TEST_CASE("the GPU validation kernels are right with their threads in either order") {
  for (const bool reversed : {false, true}) {
    const std::vector<point> points =
        bench::run_gpu_validation(*emulated({.reversed = reversed}), tiny, no_progress);
    REQUIRE(points.size() == 10);
    CHECK(predict(points[1].kernel, h100).sectors_per_request == 32);
  }
}

TEST_CASE("a failed call, a wrong result and a missing GPU are all reported") {
  for (int call = 0; call < 40; ++call)
    CHECK_THROWS_WITH(bench::run_gpu_validation(*emulated({.failing_call = call}), tiny, no_progress),
                      mentions("emulated failure"));
  CHECK_THROWS_WITH(bench::measure_gpu(*emulated({.corrupt = true}), tiny, no_progress),
                    mentions("computed a wrong result"));
  CHECK_THROWS_WITH(emulated({.devices = 0}), mentions("no GPU was found"));
}
