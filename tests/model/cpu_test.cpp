#include "support.hpp"

namespace {

template <class... Parts>
prediction on_zen5(const Parts&... parts) {
  return predict(kernel("k", items(1 << 20), parts...), devices::zen5);
}

}  // namespace

TEST_CASE("the core model finds the binding resource") {
  CHECK(on_zen5(ops<op::other>(80)).cycles_per_item == near(10));
  CHECK(on_zen5(ops<op::other>(80), ops<op::add>(8).fused()).uops == 80);
  CHECK(on_zen5(ops<op::fma, float, 16>(8).chain(1)).cycles_per_item == near(4));
  CHECK(on_zen5(ops<op::fma, float, 16>(1).dependent(), ops<op::mul>(2).dependent()).cycles_per_item ==
        near(4 + 6));
  CHECK(on_zen5(ops<op::branch>().mispredicted(0.5)).bound == resource::mispredict);
  CHECK(on_zen5(reads<float, 16>("a").broadcast().loop(8, 0)).cycles_per_item == near(4));
  CHECK(on_zen5(reads<float, 16>("a").broadcast().loop(8, 0).in_bytes().offset(4)).cycles_per_item ==
        near(8));  // each splits a line
}

TEST_CASE("pipes that overlap are weighed together") {
  // Shuffles run on pipes 1 and 2, multiply-adds on 0 and 1: twelve of them on three pipes.
  const prediction p = on_zen5(ops<op::shuffle, int, 16>(6), ops<op::fma, float, 16>(6));
  CHECK(p.cycles_per_item == near(4));
  CHECK(p.pressure(resource::dispatch) == near(1.5 / 4));
}

TEST_CASE("a stream is bound by the level that holds it") {
  const auto bound = [](data_size size) {
    return predict(kernel("k", items(static_cast<int>(size.value / 64)), reads<float, 16>("a")),
                   devices::zen5)
        .bound;
  };
  CHECK(bound(16_KiB) == resource::load);
  CHECK(bound(400_KiB) == resource::l2);
  CHECK(bound(6_MiB) == resource::l3);
  CHECK(bound(1_GiB) == resource::dram);
}

TEST_CASE("a chase pays each level's latency") {
  CHECK(on_zen5(reads<std::int64_t>("a").chase(8_KiB)).cycles_per_item == near(4));
  CHECK(on_zen5(reads<std::int64_t>("a").chase(300_KiB)).cycles_per_item == near(14));
  CHECK(on_zen5(reads<std::int64_t>("a").chase(8_GiB)).time.value / (1 << 20) == near(100e-9));
}

TEST_CASE("threads scale arithmetic, and share DRAM") {
  const auto speedup = [](int threads, auto part) {
    return on_zen5(part).time / on_zen5(part, launch{.threads = threads}).time;
  };
  CHECK(speedup(8, ops<op::fma, float, 16>(20)) == near(8));
  CHECK(speedup(64, ops<op::fma, float, 16>(20)) == near(8));
  CHECK(speedup(8, reads<float, 16>("a").times(32)) == near(3, 0.1));
}

TEST_CASE("a store reads its line first unless it is non-temporal") {
  CHECK(on_zen5(writes<float, 16>("a").times(32)).dram.read.value == near(0x1p31));
  CHECK(on_zen5(writes<float, 16>("a").times(32).non_temporal()).dram.read == 0_B);
}

TEST_CASE("512-bit integer work takes the clock of 256-bit floating-point work") {
  cpu d = devices::skylake_sp;
  d.clock_share_256.value = 0.9;
  d.clock_share_512.value = 0.7;
  const auto share = [&d](op_term o) { return model::clock_share(view(kernel("k", items(1), o)), d); };
  CHECK(share(ops<op::add, int, 8>()) == 1);
  CHECK(share(ops<op::add, int, 16>()) == 0.9);
  CHECK(share(ops<op::fma, float, 16>()) == 0.7);
}

TEST_CASE("waiting for a core is not part of an item's cycles") {
  CHECK(on_zen5(ops<op::other>(80), launch{.threads = 1000}).cycles_per_item == near(10));
}
