#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/reconcile.hpp>
#include <rafter/model/compiled_kernel.hpp>

#include "support.hpp"

namespace {

constexpr prediction large_saxpy = predict(saxpy(1 << 26), h100);
RAFTER_BUDGET(large_saxpy, bound_by(resource::dram), time_at_most(300_us), floor_at_most(250_us),
              dram_bytes_at_most(1_GB), uops_at_most(4), intensity_at_least(0.16), roof_share_at_least(0.8));

template <int Items>
struct budgeted {
  RAFTER_BUDGET(predict(saxpy(Items), h100), occupancy_at_least(1), resident_blocks_at_least(8),
                sectors_at_most(4), lane_use_at_least(1));
  static constexpr bool also_in_a_constexpr_function() {
    constexpr prediction p = predict(saxpy(Items), h100);
    RAFTER_BUDGET(p, waves_at_least(1), bank_conflicts_at_most(1));
    return true;
  }
};
static_assert(budgeted<1 << 24>::also_in_a_constexpr_function());

template <class Kernel, class Device>
std::string ids_of(const Kernel& k, const Device& d) {
  return report::finding_ids(explain(k, d));
}

}  // namespace

TEST_CASE("a verdict names the first limit that breaks") {
  const verdict v = hold(large_saxpy, uops_at_most(9), time_at_most(200_us), sectors_at_most(1));
  CHECK_FALSE(v.holds);
  CHECK(v.tested.on == metric::time);
  CHECK(v.predicted == large_saxpy.time.value);
  CHECK_THROWS_WITH(hold(large_saxpy, occupancy_at_least(50)), mentions("not percent"));
  CHECK_THROWS_WITH(hold(predict(saxpy(99), devices::zen5), occupancy_at_least(0.5)),
                    mentions("needs a GPU"));
}

TEST_CASE("a bound's budget tolerates a near tie") {
  constexpr prediction p =
      predict(kernel("k", items(1 << 20), ops<op::fma, float, 16>(20), ops<op::other>(56)), devices::zen5);
  STATIC_REQUIRE((p.bound == resource::fp32 && hold(p, bound_by(resource::dispatch)).holds &&
                  !hold(p, bound_by(resource::dispatch, 0.01)).holds));
}

TEST_CASE("a failing matcher explains itself") {
  CHECK_THAT(large_saxpy, keeps(bound_by(resource::dram), time_at_most(300_us)));
  CHECK_THAT(explain(saxpy(1 << 26), h100), !keeps(time_at_most(1_us)));
  const budget_matcher tight = keeps(time_at_most(200_us));
  CHECK_FALSE(tight.match(large_saxpy));
  CHECK_THAT(tight.describe(), mentions("BROKEN: time at most 200 us; predicted"));
  CHECK_THAT(Catch::StringMaker<explanation>::convert(explain(saxpy(1 << 26), h100)),
             mentions("pressure") && mentions("ledger"));
}

TEST_CASE("the ledger ranks by the binding resource") {
  constexpr auto rows =
      ledger(kernel("k", items(1 << 26), reads<float>("small"),
                    group("large", reads<float, 4>("a"), writes<float, 4>("b")), ops<op::add>(9).invariant()),
             h100);
  STATIC_REQUIRE((rows[0].label == "large" && rows[1].label == "small" && rows[2].invariant_uops == 9));
  CHECK(rows[0].share == near(32.0 / 36));
}

TEST_CASE("a finding fires where its cause costs time, and only there") {
  const auto on_h100 = [](auto... parts) {
    return ids_of(kernel("k", items(1 << 26), reads<float, 4>("in"), writes<float, 4>("out"), parts...),
                  h100);
  };
  const auto conflicted = reads<float>("tile").shared().stride(32);
  CHECK(on_h100() == "at_roof");
  CHECK(on_h100(ops<op::fma, float>(2).lane_use(0.5), ops<op::add>().invariant(),
                reads<float>("tile").shared().stride(2)) == "at_roof");
  CHECK_THAT(on_h100(conflicted.loop(32, 1)), mentions("bank_conflicts"));
  CHECK_THAT(on_h100(ops<op::add>(900).invariant()), mentions("invariant_work"));
  CHECK_THAT(on_h100(launch{.block = 128, .registers = 176}), mentions("occupancy_cliff"));
  CHECK_THAT(on_h100(launch{.block = 32}), mentions("small_blocks"));
  CHECK_THAT(on_h100(atomics<float>("sum").broadcast()), mentions("contended_atomics"));
  CHECK_THAT(on_h100(reads<float>("again").times(8).random(1_GiB)), mentions("rereads"));
  CHECK_THAT(ids_of(kernel("k", items(1 << 16), reads<float>("a").times(99).batch(1)), h100),
             mentions("dependent_loads"));
  CHECK_THAT(ids_of(saxpy(1000), h100), mentions("launch_overhead"));
  CHECK_THAT(ids_of(kernel("k", items(1 << 20), reads<float, 4>("a")), h100), mentions("cache_resident"));
  CHECK_THAT(
      ids_of(kernel("k", items(1 << 24), reads<float, 4>("a").footprint(h100.timing.l2_capacity)), h100),
      mentions("near_cache_edge"));
  CHECK_THAT(ids_of(kernel("k", items(1 << 20), ops<op::add, float>(4).dependent()), devices::zen5),
             mentions("long_chain"));
  CHECK_THAT(ids_of(kernel("k", items(1 << 20), ops<op::branch>().mispredicted(0.3)), devices::zen5),
             mentions("mispredictions"));
}

TEST_CASE("findings are ranked by gain") {
  constexpr auto k =
      kernel("k", items(1 << 24), writes<float>("a").stride(2), ops<op::fma, float>(60).lane_use(0.05),
             ops<op::fma, float>(20).invariant().lane_use(0.05));
  constexpr finding_list found = findings(k, h100);
  STATIC_REQUIRE(
      (found[0].id == "divergent" && found[1].id == "invariant_work" && found[0].gain > found[1].gain));
}

TEST_CASE("a sequence's other kernels push a buffer out of the cache") {
  const auto small = kernel("small", items(1 << 20), reads<float>("a"));
  const auto large = kernel("large", items(1 << 28), reads<float>("b"));
  CHECK(predict_step(sequence("s", {}, small, small), 0, h100).dram.read == 0_B);
  CHECK(predict_step(sequence("s", {}, small, large), 0, h100).dram.read == 4_MiB);
  constexpr auto copied = sequence("s", host_launch{1_us}, saxpy(1000), host_copy{240_MB});
  STATIC_REQUIRE(math::within(predict(copied, h100).time / (240_MB / 55_GBps), 1.0, 1.01));
  CHECK_THROWS_WITH(predict(copied, devices::zen5), mentions("needs a GPU"));
}

TEST_CASE("fusing drops the intermediate, and can lose by its shared memory") {
  const auto gain = [](data_size shared) {
    const launch l{.block = 64, .shared = shared};
    const auto first = kernel("first", items(1 << 26), l, reads<float, 4>("in").times(8).batch(1),
                              writes<float, 4>("between").times(1));
    const auto second =
        kernel("second", items(1 << 26), l, reads<float, 4>("between"), writes<float, 4>("out"));
    CHECK(predict(fuse(first, second, "between"), h100).dram.total().value == near(9 * 0x1p30));
    return compare(predict(sequence("both", {}, first, second), h100),
                   predict(fuse(first, second, "between"), h100))
        .gain;
  };
  CHECK(gain(0_B) > 0.1);
  CHECK(gain(50_KiB) < -0.1);
}

TEST_CASE("variants are compared, swept and crossed at compile time") {
  constexpr auto moving = [](std::int64_t n) {
    return predict(kernel("moving", items(1 << 26), reads<float>("a").times(n)), h100);
  };
  constexpr auto computing = [](std::int64_t) {
    return predict(kernel("computing", items(1 << 26), ops<op::fma, float>(400)), h100);
  };
  STATIC_REQUIRE(compare(moving(16), moving(8)).keep());
  STATIC_REQUIRE(compare(moving(100), moving(99)).outcome == outcome::too_close);
  STATIC_REQUIRE(compare(moving(8), moving(16)).outcome == outcome::worse);
  STATIC_REQUIRE(compare(moving(10), moving(8), 0.5).outcome == outcome::not_worth_it);
  STATIC_REQUIRE(sweep(1, 8, moving).size() == 4);
  constexpr crossing c = crossover(1, 64, moving, computing);
  STATIC_REQUIRE((c.found && c.first_wins_below && moving(c.at).time > computing(0).time &&
                  moving(c.at - 1).time <= computing(0).time));
  STATIC_REQUIRE(!crossover(1, 2, moving, computing).found);
}

TEST_CASE("reconciling tests the claim, and flags a rate above the roof") {
  const auto held = [](time_span measured) {
    return reconcile({.kernel = to_dynamic(saxpy(1 << 26)), .time = measured}, h100);
  };
  CHECK(held(280_us).status == claim_status::survives);
  CHECK(held(900_us).status == claim_status::fails);
  CHECK(held(100_us).status == claim_status::undecided);
  CHECK_THAT(std::string(held(100_us).warnings.at(0)), mentions("above the roof"));

  const finding_list blamed = findings(kernel("k", items(1 << 24), writes<float>("a").stride(64)), h100);
  CHECK(blamed_counters(blamed, {.sectors_per_request = 32}, {.sectors_per_request = 4}).at(0).moved);
  CHECK_FALSE(blamed_counters(blamed, {.sectors_per_request = 32}, {.sectors_per_request = 32}).at(0).moved);
}

TEST_CASE("DRAM's share of its peak stands for its bytes") {
  const reconciliation r = reconcile(
      {.kernel = to_dynamic(saxpy(1 << 26)), .time = 300_us, .counters = {.dram_share = 0.4}}, h100);
  CHECK((r.roof_share.low == near(0.4) && r.claim_is_counted && r.status == claim_status::fails));
}

TEST_CASE("one core is bound by DRAM far below the roof of its memory") {
  const dynamic_kernel k = to_dynamic(saxpy(1 << 26));
  const reconciliation r = reconcile({.kernel = k, .time = predict(k, devices::zen4).time}, devices::zen4);
  CHECK((r.claim == resource::dram && r.roof_share.high < 0.5 && r.status == claim_status::survives));
}

TEST_CASE("a block that leaves part of a wave empty is noted") {
  const auto noted = [](const gpu& d) {
    return io::contains(ids_of(kernel("k", items(1 << 24), launch{.block = 32}, reads<float>("in")), d),
                        "empty_lanes");
  };
  CHECK((noted(devices::mi300x) && !noted(h100)));
}

TEST_CASE("a launch of the wrong shape is found") {
  const auto first = [](item_extents count, const launch& l) {
    return findings(kernel("k", count, l, reads<float>("in"), writes<float>("out")), h100)[0].id;
  };
  CHECK(first(items(8192, 8192), {.block = {1, 256}}) == "block_shape");
  CHECK(first(items(16, 1 << 22), {}) == "block_shape");
  CHECK(first(items(1024), {.grid = 1 << 20}) == "idle_blocks");
  CHECK(ids_of(kernel("k", items(1 << 24), ops<op::fma, float>(999)), h100) == "at_roof");
  CHECK(ids_of(kernel("k", items(1)), h100) == "launch_overhead");
}

TEST_CASE("a sequence is held to its worst launch, and slices of a buffer do not share a cache") {
  const auto slice = [](std::int64_t i) {
    return kernel("slice", items(1 << 22), reads<float>("a").offset(i << 22));
  };
  const auto slices = [&](std::int64_t apart) {
    return predict(sequence("s", {}, slice(0), slice(apart), slice(2 * apart), slice(3 * apart),
                            slice(4 * apart), slice(5 * apart), slice(6 * apart)),
                   h100);
  };
  CHECK(slices(0).dram.read < 8_MiB);
  CHECK(slices(1).dram.read.value == near(7 * 0x1p24, 0.05));

  const auto scattered = kernel("k", items(1 << 20), launch{.registers = 128}, writes<float>("b").stride(32));
  const prediction both = predict(sequence("s", {}, saxpy(1 << 20), scattered), h100);
  for (const limit& l :
       {uops_at_most(3), sectors_at_most(4), occupancy_at_least(0.5), resident_blocks_at_least(3)})
    CHECK_FALSE(hold(both, l).holds);
  CHECK_THROWS_WITH(hold(both, waves_at_most(9)), mentions("not a sequence"));
}

TEST_CASE("reads alone cannot refute a claim that rests on writes too") {
  const auto copy = kernel("copy", items(1 << 24), reads<float, 4>("in"), writes<float, 4>("out"));
  const point reads_only{
      .kernel = to_dynamic(copy), .time = predict(copy, h100).time, .counters = {.dram_read = 256_MiB}};
  CHECK(reconcile(reads_only, h100).status == claim_status::undecided);
}

TEST_CASE("reconciling and scoring predict a point alike") {
  const dynamic_kernel k =
      to_dynamic(kernel("k", items(1 << 20), reads<float>("x"), ops<op::fma, float>(100)));
  for (const point& p : {point{.kernel = k, .time = 9_us, .clock = frequency(1e9)},
                         point{.kernel = k, .time = 9_us, .timing = timed_as::replay}}) {
    CHECK(reconcile(p, h100).predicted_time == score(p, h100).predicted.time);
    CHECK(score(p, h100).predicted.time > predict(k, h100).duration);
  }
}

TEST_CASE("a compiled kernel serves a device whose architecture is like its own") {
  dynamic_kernel k = to_dynamic(kernel("k", items(1 << 20), reads<float>("x")));
  k.origin.arch = "sm_90";
  const kernel_view each[] = {view(k)};
  gpu next = h100;
  next.arch.like = next.arch.name;
  next.arch.name = "sm_190";
  CHECK(&describing::compiled_kernel(each).on(next) == each);
}
