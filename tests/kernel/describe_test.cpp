#include "support.hpp"

TEST_CASE("distances count elements") {
  constexpr memory_access a = reads<double>("a").stride(3, 100).loop(4, 2).loop(5, 7).offset(-1).lowered;
  STATIC_REQUIRE(a.stride == distances{{24, 800}, 2});
  STATIC_REQUIRE(a.step == distances{{16, 56}, 2});
  STATIC_REQUIRE((a.count() == 20 && a.offset == -8));
  STATIC_REQUIRE(stencil<float>("u", 64, 4096).accesses.size() == 7);
}

TEST_CASE("bad descriptions are refused by field") {
  const auto with = [](auto... parts) { return predict(kernel("k", items(1000), parts...), h100); };
  CHECK_THROWS_WITH(predict(saxpy(-4), h100), mentions("items must be at least 1"));
  CHECK_THROWS_WITH(predict(kernel("k", items(1LL << 40, 1LL << 40)), h100), mentions("items overflows"));
  CHECK_THROWS_WITH(with(reads<float>("a").times(-1)), mentions("a: count must be"));
  CHECK_THROWS_WITH(with(reads<float>("a").times(NAN)), mentions("a: count must be"));
  CHECK_THROWS_WITH(with(reads<float>("a").stride(2).times(3)), mentions("step is required"));
  CHECK_THROWS_WITH(with(reads<float>("a").stride(1LL << 57)), mentions("overflow"));
  CHECK_THROWS_WITH(with(reads<float>("a").random(0_B)), mentions("random needs a footprint"));
  CHECK_THROWS_WITH(with(reads<float>("a").footprint(1_KB), writes<float>("a").footprint(2_KB)),
                    mentions("one footprint"));
  CHECK_THROWS_WITH(with(reads<float>("a").after("b")), mentions("none is 'b'"));
  CHECK_THROWS_WITH(with(reads<float>("a").after("b"), reads<float>("b").after("a")), mentions("circle"));
  CHECK_THROWS_WITH(with(ops<op::add>(2).chain(3)), mentions("chain must be"));
  CHECK_THROWS_WITH(reads<float>("a").times(9).loop(4, 1), mentions("cannot join"));
  CHECK_THROWS_WITH(reads<float>("a").loop(4, 1).times(9), mentions("cannot join"));
  CHECK_THROWS_WITH(with(reads<float>("a").stride(12).in_bytes()), mentions("must come before"));
  CHECK_THROWS_WITH(reads<float>("a").active(0), mentions("active must be"));
  CHECK_THROWS_WITH(with(reads<float>("a").shared().sectors(8)), mentions("belongs to global"));
  CHECK_THROWS_WITH(with(launch{.grid = 1LL << 40}), mentions("under 2^31"));
  CHECK_THROWS_WITH(with(launch{.block = {1, 1, 128}}), mentions("along z"));
  CHECK_THROWS_WITH(with(launch{.block = 2048}), mentions("at most 1024"));
  CHECK_THROWS_WITH(with(launch{.shared = 1_MiB}), mentions("launch.shared does not fit"));
  CHECK_THROWS_WITH(with(launch{.block = 1024, .registers = 128}), mentions("launch.registers does not fit"));
}

TEST_CASE("an operation that the device lacks is refused by name") {
  const auto one = [](op_term o) { return kernel("k", items(8), o); };
  CHECK_THROWS_WITH(predict(one(ops<op::matrix, types::f8>(64)), devices::a100_sxm4_80gb),
                    mentions("no matrix unit for f8"));
  CHECK_THROWS_WITH(predict(one(ops<op::gather>()), h100), mentions("no gather"));
  CHECK_THROWS_WITH(predict(one(ops<op::popcount, std::int64_t, 4>()), devices::zen3),
                    mentions("no vec_popcount"));
  CHECK_THROWS_WITH(predict(one(ops<op::fma, float, 16>()), devices::zen3), mentions("256-bit"));
}
