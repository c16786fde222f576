// A D2Q9 lattice Boltzmann step that waits on its host, on a V100 SXM2: three launches from Python, 26 us
// each. What the two small kernels do, and the collision's arithmetic, are chosen here.
#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>
#include <rafter/report/reconcile_text.hpp>
#include <rafter/report/text.hpp>

using namespace rafter;
using namespace rafter::literals;

namespace {

constexpr const gpu& card = devices::v100_sxm2;

constexpr auto probe(std::string_view name, int links, int registers) {
  return kernel(name, items(links), launch{.registers = registers}, reads<int>("links"),
                reads<float>("cells").random(64_KiB).times(9).after("links"), writes<float>(name),
                ops<op::fma, float>(30).dependent());
}

constexpr auto collide(int nx, int ny) {
  return kernel("collide and stream", items(nx, ny), launch{.registers = 39}, reads<float>("from").times(9),
                ops<op::fma, float>(100).chain(20), writes<float>("to").times(9));
}

constexpr auto step(int nx, int ny) {
  return sequence("step", host_launch{26_us}, probe("curved boundary", 288, 31), collide(nx, ny),
                  probe("sensor", 305, 21));
}

}  // namespace

int main() {
  fmt::print("{}Measured durations: 4.0, 5.9 and 3.5 us, so the device idles 83%.\n\n",
             report::text(explain(step(384, 192), card)));

  constexpr auto large = collide(384, 192);
  constexpr prediction p = predict(large, card);
  fmt::print(
      "The large kernel moves {} in {:.1f} of a wave, with {} of its threads idle; {} of it reach DRAM.\n",
      p.requested.total(), p.waves, report::percent(1 - large.items.total() / (2 * 192 * 256)),
      report::percent(p.dram.total() / p.requested.total()));
  fmt::print("Under a profiler that flushes caches and replays:\n{}\n",
             report::text(reconcile(
                 {.kernel = to_dynamic(large), .time = 10.5_us, .timing = timed_as::replay}, card)));

  for (const auto& [nx, ny] : {std::pair(384, 192), std::pair(3000, 300), std::pair(6000, 600)}) {
    const sequence_prediction s = predict(step(nx, ny), card);
    const prediction alone = predict(collide(nx, ny), card);
    const auto one_launch =
        sequence("fused", host_launch{26_us}, fuse(probe("curved boundary", 288, 31), collide(nx, ny)));
    fmt::print("{} by {}: {} a step, bound by {}, idle {}; its {} take {}; fused into one launch {}\n", nx,
               ny, s.time, name_of(s.bound), report::percent(s.device_idle), alone.requested.total(),
               alone.duration, predict(one_launch, card).time);
  }
  fmt::print(
      "The author estimated 530 us for 3000 by 300, and called the card 83% busy where it is 83% idle.\n");
}
