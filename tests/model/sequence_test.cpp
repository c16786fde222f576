#include "support.hpp"

namespace {

constexpr auto sweep_of(std::string_view buffer, std::int64_t floats) {
  return kernel(buffer, items(floats), reads<float>(buffer));
}

}  // namespace

TEST_CASE("touching a few bytes of a buffer does not cache the rest") {
  const auto poke = kernel("poke", items(1), writes<float>("table"));
  const prediction without =
      predict(sequence("s", {}, sweep_of("other", 1 << 25), sweep_of("table", 1 << 24)), devices::l40);
  const prediction with =
      predict(sequence("s", {}, sweep_of("other", 1 << 25), poke, sweep_of("table", 1 << 24)), devices::l40);
  CHECK(with.time > without.time);
  CHECK(with.dram.read / without.dram.read == near(1, 1e-3));
}

TEST_CASE("steps over the same bytes do not push each other out") {
  dynamic_sequence s{"s"};
  for (int i = 0; i < 500; ++i) {
    s.steps.push_back({to_dynamic(kernel("k", items(256, 256), stencil<float>(i % 2 == 0 ? "a" : "b", 256),
                                         writes<float>(i % 2 == 0 ? "b" : "a")))});
  }
  s.steps.push_back({to_dynamic(sweep_of("reference", 65536))});
  CHECK(predict(s, devices::t4).dram.total() < 1_KB);
}

TEST_CASE("steps repeat, nest and can be opaque") {
  constexpr auto small = sweep_of("small", 1 << 20);
  constexpr auto large = sweep_of("large", 1 << 26);
  constexpr auto solver =
      sequence("s", host_launch{1_us}, large, describing::repeat(100, small, describing::repeat(3, small)));
  constexpr sequence_prediction p = predict(solver, h100);
  CHECK(p.requested.read == 256_MiB + 400 * 4_MiB);
  CHECK(p.dram.read.value == near(260 * 0x1p20));  // only the first of the 400 misses
  CHECK(p.host / 401_us == near(1));
  CHECK(predict_step(solver, 2, h100).dram.read == 0_B);
  CHECK_THROWS_WITH(predict_step(solver, 1, h100), mentions("no launch, copy or opaque step"));
  CHECK_THAT(report::text(explain(solver, h100)), mentions("small (x100)") && mentions("small (x300)"));
  STATIC_REQUIRE(predict(as_graph(solver), h100).host == 1_us);
  CHECK(predict(describing::repeat(10, large), h100).time / predict(large, h100).time == near(10));

  const prediction with_fft = predict(sequence("s", {}, small, describing::opaque{"fft", 200_us}), h100);
  CHECK(with_fft.dram.read == 4_MiB);
  CHECK((with_fft.time - 200_us) /
            predict(kernel("k", items(1 << 20), reads<float>("a").cold()), h100).time ==
        near(1));
  CHECK_THROWS_WITH(predict(describing::repeat(0, small), h100), mentions("repeat must be"));
  CHECK_THROWS_WITH(sequence("s", {}, describing::opaque{"fft"}), mentions("needs a time"));
}

TEST_CASE("a table that is read at random stays cached beside another step") {
  const auto check = [](auto access, const auto& d) {
    const auto lookup = kernel("lookup", items(1), access.times(4096));
    const prediction both = predict(sequence("s", {}, lookup, sweep_of("other", 16)), d);
    CHECK(both.dram.total() < 1_KB);
    CHECK(both.time / (predict(lookup, d).time + predict(sweep_of("other", 16), d).time) == near(1, 0.03));
  };
  check(reads<int>("table").chase(4_MiB), h100);
  check(reads<int>("table").random(4_MiB), h100);
  check(reads<int>("table").random(4_MiB), devices::zen4);
}

TEST_CASE("a repeated copy pushes as much through the cache as its copies do one by one") {
  dynamic_sequence unrolled{"s"};
  for (int i = 0; i < 100; ++i) unrolled.steps.push_back({.copied = 1_MiB});
  dynamic_sequence repeated{"s"};
  repeated.steps.push_back({.copied = 1_MiB, .repeat = 100});
  for (dynamic_sequence* s : {&unrolled, &repeated}) {
    s->steps.push_back({to_dynamic(sweep_of("a", 1 << 22))});
    CHECK(predict(*s, devices::a100_sxm4_40gb).dram.read / 16_MiB == near(1, 0.01));
  }
}
