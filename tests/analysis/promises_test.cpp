// What a finding promises, against the kernel as its author would fix it.
#include "support.hpp"

namespace {

template <class Before, class After>
void check_promise(std::string_view id, const Before& before, const After& after) {
  int fired = 0;
  devices::for_each_gpu([&](const gpu& d) {
    const finding_list found = findings(before, d);
    const finding* const f = find(found, id);
    const prediction fixed = predict(after, d);
    INFO(id << " for " << before.name << " on " << d.id);
    if (f == nullptr) {
      CHECK(fixed.time > 0.94 * predict(before, d).time);
      return;
    }
    ++fired;
    CHECK(f->after / fixed.time == near(1, 0.03));
    CHECK(f->after >= fixed.floor);
  });
  CHECK(fired > 0);
}

}  // namespace

TEST_CASE("coalescing promises the time of the other layout") {
  const auto out = writes<float>("out");
  const auto field = reads<float>("a").stride(12);
  const launch tiles{.block = {32, 8}};
  check_promise("uncoalesced",
                kernel("records", items(4096, 4096), field, field.offset(4), field.offset(8), out),
                kernel("planes", items(4096, 4096), reads<float>("a").times(3), out));
  check_promise("uncoalesced",
                kernel("rows", items(1024, 1024), reads<float>("a").stride(64).loop(64, 1).unmerged()),
                kernel("planes", items(1024, 1024), reads<float>("a").times(64)));
  check_promise("uncoalesced",
                kernel("transpose", items(8192, 8192), tiles, reads<float>("a"), out.stride(8192, 1)),
                kernel("copy", items(8192, 8192), tiles, reads<float>("a"), out));
  check_promise("uncoalesced", kernel("one field", items(1 << 24), reads<float>("a").stride(32), out),
                kernel("dense", items(1 << 24), reads<float>("a"), out));
}

TEST_CASE("the other fixes promise what they give") {
  const auto copy = [](const launch& l, auto... more) {
    return kernel("copy", items(1 << 24), l, reads<float>("in"), writes<float>("out"), more...);
  };
  const auto columns = [](int pitch) {
    return reads<float>("tile").shared().threads({{32, pitch}, {8, 1}}).loop(4, 8).loop(8, 0);
  };
  const launch staged{.shared = 4224_B};
  check_promise("bank_conflicts", copy(staged, columns(32)), copy(staged, columns(33)));
  check_promise("divergent", copy({}, ops<op::fma, float>(60).lane_use(0.05)),
                copy({}, ops<op::fma, float>(60)));
  check_promise("invariant_work", copy({}, ops<op::add>(900).invariant()), copy({}));
  check_promise("small_blocks", copy({.block = 32}), copy({}));
  check_promise("idle_blocks", copy({.grid = 1 << 22}), copy({}));
  const auto small = [](launch_mode mode) {
    return kernel("small", items(1000), launch{.mode = mode}, writes<float>("a"));
  };
  check_promise("launch_overhead", small(launch_mode::stream), small(launch_mode::graph));
}

TEST_CASE("a batch of launches shares no data, so it promises no less than the floor") {
  const auto product = [](std::int64_t copies) {
    return kernel("gemv", items(12448, copies), launch{.block = 64},
                  reads<float>("a").stride(1, 12448 * 672).loop(672, 12448).batch(16),
                  reads<float>("x").stride(0, 672).loop(672, 1), writes<float>("y"));
  };
  const gpu& d = devices::v100_pcie;
  const prediction one = predict(product(1), d);
  const finding_list found = findings(product(1), d);
  REQUIRE(find(found, "underfilled") != nullptr);
  const auto copies = static_cast<std::int64_t>(1 / one.waves);
  CHECK(find(found, "underfilled")->after * static_cast<double>(copies) / predict(product(copies), d).time ==
        near(1, 0.03));
  CHECK(find(found, "underfilled")->after >= one.floor);
}

TEST_CASE("a ledger has any number of rows at run time") {
  dynamic_kernel k{"k", 1 << 20};
  for (int row = 1; row <= 300; ++row) append(k, ops<op::add>(row).labelled(intern(std::to_string(row))));
  const auto rows = ledger(k, h100);
  CHECK((rows.size() == 300 && rows[0].label == "300" && rows[299].uops == 1));
}
