// The constexpr interface as release 0.1.0 has it. Only what is promised to stay is asserted: counts,
// occupancy, the floor, and fields read back.
#include <rafter/devices/catalogue.hpp>
#include <rafter/trace.hpp>

using namespace rafter;
using namespace rafter::literals;

constexpr bool about(double value, double expected) { return math::abs(value / expected - 1) < 1e-6; }

// Units.
static_assert(1_MB != 1_MiB && size_of<float>(256) == 1_KiB && about(1_GB / 1_ms / 1_GBps, 1000));

// Builders, and what a prediction counts.
template <class T>
constexpr auto saxpy(std::int64_t n) {
  return kernel("saxpy", items(n), launch{.block = 256}, reads<T>("x"), reads<T>("y"), writes<T>("y"),
                ops<op::fma, T>(1));
}
constexpr const gpu& h100 = devices::h100_sxm;
constexpr prediction p = predict(saxpy<float>(1 << 26), h100);
static_assert(p.bound == resource::dram && p.pressure(resource::dram) == 1 && p.on_gpu);
static_assert(p.items == 0x1p26 && p.flops == 0x1p27 && p.uops == 4 && p.invariant_uops == 0);
static_assert(p.requested.read == 512_MiB && p.requested.written == 256_MiB && p.footprint == 512_MiB);
static_assert(p.occupancy.blocks_per_unit == 8 && p.occupancy.share == 1 &&
              about(p.waves, 0x1p18 / (8 * 132)));
static_assert(p.sectors_per_request == 4 && p.lane_use == 1);
static_assert(about(p.floor.value, 0.00020896443));
static_assert(p.floor <= p.low() && p.low() <= p.time && p.time <= p.high() && p.duration <= p.time);
static_assert(p.l2.total() > 0_B && p.dram.total() > 0_B && p.busy[resource::dram] > 0_us &&
              p.roofline > 0_us);
static_assert(p.intensity() > 0 && p.roof_share() > 0 && p.item_rate().value > 0);

constexpr prediction busy = predict(kernel("busy", items(1 << 24), ops<op::fma, float>(1000)), h100);
static_assert(busy.bound == resource::fp32 && about(busy.floor.value, 0.00050149985));

constexpr auto transpose = kernel("transpose", items(8192, 8192), launch{.block = {32, 32}, .registers = 16},
                                  reads<float>("in"), writes<float>("out").stride(8192, 1));
static_assert(predict(transpose, h100).sectors_per_request == 32);
static_assert(transpose.accesses[1].stride.bytes[0] == 32768 && transpose.accesses[1].stride.given == 2);
static_assert(ledger(transpose, h100)[0].label == "out" && ledger(transpose, h100)[0].written == 4_B);
static_assert(findings(transpose, h100)[0].id == "uncoalesced" && findings(transpose, h100)[0].gain > 0_us);

constexpr auto tiled = kernel(
    "tiled", items(1024, 1024), launch{.block = {32, 32}, .shared = 4_KiB, .barriers = 1}, reads<float>("in"),
    writes<float>("tile").shared().stride(1, 32), reads<float>("tile").shared().stride(32, 1),
    writes<float>("out").stride(1, 1024).block_stride(32 * 1024, 32));
static_assert(predict(tiled, h100).bank_conflicts == 32 && predict(tiled, h100).footprint == 8_MiB);

constexpr auto dot = kernel("dot", items(100'000), reads<float, 8>("a"), reads<float, 8>("b").fused(),
                            ops<op::fma, float, 8>(1).dependent(), loop_overhead());
static_assert(predict(dot, devices::zen4).flops == 1.6e6 &&
              predict(dot, devices::zen4).bound == resource::chain);
static_assert(predict(dot, devices::zen4).uops == 4);

constexpr auto refined = kernel(
    "refined", items(1 << 20), cache_state::cold, reads<int>("index").times(2).offset(1).labelled("indices"),
    reads<float>("table").random(1_GiB).after("indices").batch(1),
    reads<float>("rows").loop(16, 1).loop(8, 4096).broadcast().footprint(1_MiB).async(),
    reads<float>("list").chase(1_GiB).cold(), reads<float>("close").random_within(4_KiB).sectors(4),
    writes<float, 4>("out").in_bytes().stride(16).non_temporal(),
    atomics<float>("sum").broadcast().per_block(), reads<float>("tile").shared().conflicts(2).active(32),
    stencil<float>("u", 128, 128 * 128),
    group("maths", ops<op::add, float>(4).chain(2), ops<op::mul, double>().lane_use(0.25).per_thread()),
    ops<op::add>(3).invariant(), divergent<op::fma, float>(512, 32, 8),
    ops<op::matrix, types::f16>(16).accumulate(element::f16));
static_assert(refined.cache == cache_state::cold && refined.accesses[0].count() == 2 &&
              refined.accesses[0].offset == 4);
static_assert(refined.accesses[1].random == randomness::uniform && refined.accesses[1].after == "indices");
static_assert(refined.accesses[2].counts[1] == 8 && refined.accesses[2].step.bytes[1] == 16384 &&
              refined.accesses[2].async);
static_assert(refined.accesses[6].kind == access_kind::atomic && refined.accesses[6].per == once_per::block);
static_assert(refined.accesses[7].space == memory_space::shared && refined.ops[0].row() == "maths");
static_assert(predict(refined, h100).invariant_uops == 3);
static_assert(kernel("k", items(1), ops<op::branch>().mispredicted(0.5)).ops[0].mispredict == 0.5);

// Aggregates, by position and by name.
constexpr launch by_position{128, 4096, 40, 16_KiB, 3, launch_mode::graph, 2, 1};
constexpr launch by_name{.block = 128,
                         .grid = 4096,
                         .registers = 40,
                         .shared = 16_KiB,
                         .max_resident = 3,
                         .mode = launch_mode::graph,
                         .barriers = 2,
                         .threads = 1};
static_assert(by_position.grid == by_name.grid && by_position.registers == 40 &&
              by_position.shared == 16_KiB && by_position.max_resident == 3 &&
              by_position.mode == by_name.mode && by_position.barriers == 2);
constexpr memory_access word = [] {
  memory_access a;
  a.buffer = "a";
  a.bytes = 4;
  a.stride = {{8}, 1};
  return a;
}();
constexpr operation sum{{"sum"}, op::add, element::f32, element::f32, 3, 1, 0};
constexpr auto by_hand = [] {
  static_kernel<1, 1> k{"by hand", 1 << 20, by_position, cache_state::cold};
  k.accesses.push_back(word);
  k.ops.push_back(sum);
  return k;
}();
constexpr kernel_view viewed{"viewed",      by_hand.items,    by_hand.launch,
                             by_hand.cache, by_hand.accesses, by_hand.ops};
static_assert(predict(viewed, h100).flops == 3 << 20 &&
              predict(view(by_hand), h100).sectors_per_request == 8);
static_assert(copy_as<static_kernel<2, 2>>(viewed).ops[0].label == "sum");
constexpr traffic moved{1_KB, 2_KB};
static_assert(moved.total() == 3_KB);

// Devices and occupancy.
constexpr gpu mine = devices::from_datasheet(
    {.arch = architectures::sm_86, .units = 84, .clock = 1800_MHz, .dram = 768_GBps, .l2 = 6_MiB});
constexpr gpu locked = at_clock(h100, 1590_MHz);
static_assert(mine.dram.value == 768e9 && locked.clock.value == 1590e6 && h100.id == "h100-sxm");
static_assert(devices::mi300x.arch.vendor == vendor::amd && devices::neoverse_v2.isa == "aarch64");
constexpr launch tile{.block = 256, .registers = 40, .shared = 16_KiB};
static_assert(occupancy(tile, architectures::sm_75).blocks_per_unit == 4);
static_assert(occupancy(tile, architectures::sm_80).limited_by == limiter::registers);
static_assert(occupancy(tile, architectures::gfx90a, build_options{.scalar_registers = 32}).blocks_per_unit ==
              4);
static_assert(cliffs(tile, architectures::sm_75).spare_shared == 0_B);
static_assert(launch_bounds_for(tile, mine.arch).max_threads == 256);
static_assert(best_launch(transpose, locked).block.total() >= 32);

// Budgets.
RAFTER_BUDGET(p, bound_by(resource::dram), time_at_most(1_ms), floor_at_most(250_us),
              dram_bytes_at_most(1_GB), requested_bytes_at_most(768_MiB), uops_at_most(4),
              intensity_at_least(0.1), roof_share_at_least(0.5));
RAFTER_BUDGET(p, occupancy_at_least(1), resident_blocks_at_least(8), waves_at_least(1), waves_at_most(300),
              sectors_at_most(4), bank_conflicts_at_most(1), lane_use_at_least(1));
RAFTER_BUDGET(predict(dot, devices::zen4), cycles_at_most(20_cycles));
constexpr verdict broken = hold(p, uops_at_most(3));
static_assert(!broken.holds && broken.tested.on == metric::uops && broken.predicted == 4);

// Sequences and what-ifs.
constexpr auto first(std::int64_t n) {
  return kernel("first", items(n), reads<float>("in"), writes<float>("mid"));
}
constexpr auto second(std::int64_t n) {
  return kernel("second", items(n), reads<float>("mid"), writes<float>("out"));
}
constexpr auto apart = sequence("step", host_launch{5_us}, first(1 << 26), second(1 << 26), host_copy{4_KB});
constexpr auto together = sequence("step", host_launch{5_us}, fuse(first(1 << 26), second(1 << 26), "mid"),
                                   host_copy{4_KB, "download"});
static_assert(apart.steps.size() == 3 && apart.steps[2].copied == 4_KB &&
              apart.steps[1].kernel.name == "second");
static_assert(apart.host_launch == 5_us && as_graph(apart).steps[0].kernel.launch.mode == launch_mode::graph);
constexpr sequence_prediction whole = predict(apart, mine);
static_assert(whole.requested.total() == 1_GiB && whole.host > 0_us && whole.device_idle < 1);
static_assert(predict(together, mine).requested.total() == 512_MiB &&
              predict_step(apart, 1, mine).items == 0x1p26);
static_assert(compare(whole, predict(together, mine), 0.03).outcome == outcome::better);
static_assert(fuse(first(256), second(256), "mid", 1_KiB).launch.shared == 1_KiB);
constexpr auto copy_by_hand = [] {
  basic_sequence<small_list<sequence_step<static_kernel<2, 0>>, 2>> s{"by hand", 5_us};
  s.steps.push_back({first(1024)});
  s.steps.push_back({{"download", 1}, 1_GB});
  return s;
}();
static_assert(predict(copy_by_hand, mine).time > 1_ms);  // no link moves a gigabyte faster

constexpr auto on_card = [](std::int64_t n) { return predict(first(n), mine); };
constexpr auto on_host = [](std::int64_t n) { return predict(first(n), devices::zen4); };
static_assert(sweep(1024, 8192, on_card).size() == 4 && crossover(16, 1 << 20, on_host, on_card).found);
static_assert(amdahl_gain(0.4, 2) == 0.2);

// Tracing.
struct axpy {
  template <class Thread, class X, class Y>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, X x, Y y, float a, int n) const {
    for (int i = t.global_x(); i < n; i += t.global_size_x()) y[i] = a * x[i] + y[i];
  }
};
constexpr auto traced = trace("axpy", axpy{}, items(1 << 26), launch{.grid = 4096}, buffer<float>("x"),
                              buffer<float>("y"), 2.0f, 1 << 26);
constexpr auto declared = kernel("axpy", items(1 << 26), launch{.grid = 4096}, reads<float>("x"),
                                 reads<float>("y"), writes<float>("y"), ops<op::fma, float>());
static_assert(predict(traced, mine).requested.total() == 768_MiB &&
              differences(declared, traced, mine).empty());

struct staged {
  template <class Thread, class In, class Table, class Tile, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Table table, Tile stage, Out out) const {
    auto total = t.local(0.0f);
    total += table[in[t.global_x()]];
    stage[t.thread_x()] = t.sqrt(total);
    t.sync();
    t.atomic_add(&out[t.block_x()],
                 t.shuffle_xor(t.max(stage[t.block_size_x() - 1 - t.thread_x()], total), 1));
  }
};
constexpr auto gathered =
    trace<64>("staged", staged{}, items(1 << 16), launch{.block = 64}, buffer<int>("in"),
              buffer<float>("table", 1_GiB), shared_buffer<float>("stage", 64), buffer<float>("out"));
static_assert(gathered.launch.barriers == 1 && gathered.launch.shared == 256_B &&
              gathered.accesses.size() == 5);

int main(int argc, char**) {
  // The same calls at run time.
  const prediction now = predict(saxpy<float>(std::int64_t{argc} << 26), h100);
  if (now.floor != p.floor || now.uops != p.uops) return 1;
  try {
    (void)predict(saxpy<float>(-argc), h100);
  } catch (const error&) {
    return 0;
  }
  return 1;
}
