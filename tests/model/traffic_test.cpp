// The closed forms against enumeration.
#include <list>
#include <set>
#include <unordered_map>

#include "support.hpp"

namespace {

/// Calls `visit` with every address of `k`, item by item.
template <class Visit>
void enumerate(const dynamic_kernel& k, Visit visit) {
  for (std::int64_t y = 0; y < k.items.y; ++y) {
    for (std::int64_t x = 0; x < k.items.x; ++x) {
      for (const memory_access& a : k.accesses) {
        for (std::int64_t i = 0; i < static_cast<std::int64_t>(a.counts[0]); ++i)
          visit(a.offset + a.stride.bytes[0] * x + a.stride.bytes[1] * y + a.step.bytes[0] * i);
      }
    }
  }
}

double enumerated_bytes(const dynamic_kernel& k, int shift) {
  std::set<std::int64_t> granules;
  enumerate(k, [&](std::int64_t address) { granules.insert(address >> shift); });
  return static_cast<double>(granules.size() << static_cast<unsigned>(shift));
}

/// Bytes that a fully associative LRU cache of `lines` misses in one pass, after a first.
double simulated_misses(const dynamic_kernel& k, std::size_t lines) {
  std::list<std::int64_t> recent;
  std::unordered_map<std::int64_t, std::list<std::int64_t>::iterator> held;
  double missed = 0;
  for (int pass = 0; pass < 2; ++pass) {
    missed = 0;
    enumerate(k, [&](std::int64_t address) {
      const auto found = held.find(address >> 6);
      found == held.end() ? static_cast<void>(missed += 64) : static_cast<void>(recent.erase(found->second));
      held[address >> 6] = recent.insert(recent.begin(), address >> 6);
      if (recent.size() <= lines) return;
      held.erase(recent.back());
      recent.pop_back();
    });
  }
  return missed;
}

}  // namespace

TEST_CASE("a footprint is what enumeration finds") {
  dice d(1);
  for (int round = 0; round < 300; ++round) {
    const int nx = 32 * d.between(1, 6);
    const int ny = 8 * d.between(1, 6);
    const int apart = d.among({1, 1, 2, 3, 8, 9, 40, -1, -5});
    const int pitch = std::abs(apart) * (nx + 8 * d.between(0, 9));
    access_term a = d.one_in(3) ? reads<float>("a").stride(ny + d.between(0, 30), 1)
                                : reads<float>("a").stride(apart, pitch);
    if (d.one_in(3)) a = a.loop(d.between(2, 5), d.among({0, 1, 10'000'000}));
    dynamic_kernel k =
        to_dynamic(kernel("k", items(nx, ny), launch{.block = {32, 8}}, a.offset(d.between(0, 40))));
    if (apart == 1 && a.lowered.stride.bytes[0] == 4 && d.one_in(2)) {
      for (const int neighbour : {-pitch, -1, 1, pitch})
        append(k, a.offset(k.accesses[0].offset / 4 + neighbour));
    }
    INFO("round " << round);
    CHECK(predict(k, h100).footprint.value == near(enumerated_bytes(k, 5), 0.05));
    CHECK(predict(k, devices::zen4).footprint.value == near(enumerated_bytes(k, 6), 0.07));
  }
}

TEST_CASE("a wave's sectors and bank passes are what enumeration finds") {
  dice d(2);
  for (int round = 0; round < 400; ++round) {
    const int bx = d.among({32, 32, 16, 8, 4});
    const access_term a = reads<float>("a").stride(d.between(0, 70), 8 * d.between(600, 700));
    const dynamic_kernel wave =
        to_dynamic(kernel("k", items(bx, 32 / bx), launch{.block = {bx, 32 / bx}}, a));
    std::set<std::int64_t> words[32];
    enumerate(wave, [&](std::int64_t address) { words[address / 4 % 32].insert(address); });
    std::size_t fullest = 0;
    for (const auto& bank : words) fullest = std::max(fullest, bank.size());
    INFO("round " << round);
    CHECK(predict(wave, h100).sectors_per_request == near(enumerated_bytes(wave, 5) / 32, 0.08));
    CHECK(predict(kernel("k", items(bx, 32 / bx), wave.launch, a.shared()), h100).bank_conflicts ==
          static_cast<double>(fullest));
  }
}

TEST_CASE("a block's distinct sectors are what reaches L2") {
  const auto tile = [](int rows) {
    return to_dynamic(kernel("k", items(32, rows), launch{.block = {32, 8}},
                             reads<float>("a").stride(1, 4096).loop(3, 4096)));
  };
  CHECK(predict(tile(8), h100).l2.read.value == enumerated_bytes(tile(8), 5));
  CHECK(predict(tile(32), h100).l2.read.value == 4 * enumerated_bytes(tile(8), 5));
}

TEST_CASE("traffic beyond a cache is what an LRU simulation finds, away from its edge") {
  dice d(3);
  cpu core = devices::zen4;
  core.l1 = 8_KiB;
  for (int round = 0; round < 24; ++round) {
    const int nx =
        d.among({64 + 16 * d.between(0, 2), 2000 + 16 * d.between(0, 60)});  // rows that fit, or do not
    const int ny = d.between(30, 40) * (nx < 200 ? 8 : 1);
    dynamic_kernel k{"k", {nx, ny}};
    if (round % 2 == 0) {
      for (const int neighbour : {-nx, -1, 0, 1, nx})
        append(k, reads<float>("a").stride(1, nx).offset(neighbour));
    } else {
      k.items.x = nx / 2;
      append(k, reads<float>("a").stride((ny + 15) / 32 * 32 + 16, 1));
    }
    INFO("round " << round);
    CHECK(predict(k, core).l2.read.value == near(simulated_misses(k, 128), 0.15));
  }
}

TEST_CASE("traffic is not footprint") {
  const prediction again =
      predict(kernel("k", items(1 << 20), reads<float>("a").times(1024).footprint(1_GiB)), h100);
  CHECK(again.footprint == 1_GiB);
  CHECK(again.dram.read.value == near(0x1p32));
  CHECK(predict(saxpy(1 << 19), h100).dram.total() == 0_B);
  CHECK(predict(kernel("k", items(1 << 20), cache_state::cold, reads<float>("a")), h100).dram.read == 4_MiB);
  // A small table stays cached beside a long stream.
  CHECK(predict(kernel("k", items(1 << 28), reads<float>("a"), reads<float>("table").random(64_KiB)), h100)
            .dram.read.value == near(0x1p30));
}

TEST_CASE("accesses that differ in more than their offset still share their lines") {
  const auto fields = kernel("k", items(1 << 24), reads<double>("a").stride(2),
                             reads<int>("a").stride(4).offset(2), reads<short>("a").stride(8).offset(6));
  CHECK(predict(fields, h100).dram.read.value == near(0x1p28));
  CHECK(predict(fields, devices::zen4).dram.read.value == near(0x1p28));
  const auto far_apart = kernel("k", items(1 << 28), reads<int>("a"), reads<float>("a").offset(1 << 27));
  CHECK(predict(far_apart, h100).dram.read.value == near(0x1p31));
}

TEST_CASE("a small random window stays cached beside a stream") {
  const auto band = kernel("k", items(1 << 23), reads<double>("values").times(32),
                           reads<float>("x").times(32).random_within(1_KiB));
  CHECK(predict(band, h100).dram.read.value == near(0x1p31 + 0x1p25, 0.02));
}

TEST_CASE("a stated number of sectors reaches DRAM, and a merged loop is one aligned load") {
  const auto rows = kernel("k", items(1 << 24), reads<float, 4>("table").random(64_GiB).sectors(16));
  CHECK(predict(rows, h100).dram.read.value == near(0x1p28));
  CHECK(predict(kernel("k", items(1 << 20), reads<float>("a").stride(4).loop(4, 1)), h100)
            .sectors_per_request == 16);
}

TEST_CASE("sharing lines saves only what a cache can keep between the two uses") {
  const auto passes = [](std::int64_t row) {
    const auto pass = reads<float>("a").stride(1).block_stride(row).loop(row / 256, 256);
    const auto k = kernel("k", items((1LL << 28) / row * 256), pass.labelled("first"), pass.after("first"));
    return predict(k, h100).dram.read.value;
  };
  CHECK(passes(1024) == near(0x1p30));
  CHECK(passes(1 << 18) == near(0x1p31));
  const auto arms = kernel("k", items(1 << 28), reads<float>("a").stride(1).times(0.4),
                           reads<float>("a").stride(1).times(0.6));
  CHECK(predict(arms, h100).dram.read.value == near(0x1p30));
  const auto table = kernel("k", items(1 << 24, 64), reads<float>("a").stride(1, 0).times(0.25));
  CHECK(predict(table, h100).footprint == 64_MiB);
}
