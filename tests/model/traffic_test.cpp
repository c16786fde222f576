// The closed forms against enumeration.
#include <set>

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

TEST_CASE("a read and a write share a line only if they reach it close together") {
  const auto bytes_read = [](item_extents count, auto... parts) {
    return predict(kernel("k", count, parts...), devices::zen3).dram.read.value;
  };
  const auto even_rows = reads<float>("a").stride(1, 2048);
  CHECK(bytes_read(items(1024, 65536), even_rows, writes<float>("a").stride(1, 2048).offset(1024)) ==
        near(0x1p29));
  CHECK(bytes_read(items(1024, 65536), even_rows, writes<float>("a").stride(1, 2048)) == near(0x1p28));
  CHECK(bytes_read(items(1 << 27), reads<float>("a").offset(1 << 26), writes<float>("a")) == near(0x1p30));
  CHECK(bytes_read(items(1 << 27), reads<float>("a").offset(1 << 10), writes<float>("a")) == near(0x1p29));
  const auto forwards = reads<float>("a").broadcast().loop(1 << 27, 1);
  CHECK(bytes_read(items(1), forwards,
                   writes<float>("a").broadcast().offset((1 << 27) - 1).loop(1 << 27, -1)) ==
        near(0x1p30, 0.1));

  const auto columns = writes<float>("a").stride(4096, 1);
  CHECK(predict(kernel("k", items(4096, 4096), reads<float>("a"), columns), devices::zen3).time >=
        predict(kernel("k", items(4096, 4096), columns), devices::zen3).time);
}

TEST_CASE("a field that only some items read costs no more than one that all do") {
  const auto fields = [](double share) {
    return kernel("k", items(1 << 24), reads<float>("p").stride(8).times(share),
                  reads<float>("p").stride(8).offset(1));
  };
  for (const double share : {0.99, 0.89, 0.5}) {
    CHECK(predict(fields(share), h100).dram.read.value == near(0x1p29));
    CHECK(predict(fields(share), devices::zen3).time / predict(fields(1), devices::zen3).time == near(1));
  }
}

TEST_CASE("the accesses of one branch share their lines, and those of two arms add up") {
  const auto half = reads<float, 32>("a").stride(1).times(0.5);
  const auto footprint = [](auto... parts) {
    return predict(kernel("k", items(1 << 20), parts...), devices::h100_sxm).footprint;
  };
  CHECK(footprint(half, half) == 128_MiB);
  CHECK(footprint(half.branch(1), half.branch(2)) == 128_MiB);
  CHECK(footprint(half.branch(1), half.branch(1)) == 64_MiB);
  CHECK(footprint(half.branch(1), half.branch(1), half.branch(1).phase(1)) == 64_MiB);
  const auto field = reads<float>("a").stride(3).branch(1);
  CHECK(
      predict(kernel("k", items(1 << 20), field, field.offset(1), field.offset(2)), devices::h100_sxm).time ==
      predict(kernel("k", items(1 << 20), field.loop(3, 1)), devices::h100_sxm).time);
  CHECK_THROWS_WITH(footprint(half.branch(-1)), mentions("branch must be 0 or more"));
}

TEST_CASE("two views of a buffer that fits the cache are fetched once") {
  const auto both = kernel("k", items(1024, 1024), launch{.block = {32, 8}}, cache_state::cold,
                           reads<float>("a"), reads<float>("a").stride(1024, 1));
  CHECK(predict(both, h100).dram.read.value == near(0x1p22));
}

TEST_CASE("loops of unequal length over the same rows share them") {
  const auto march = [](int offset, int rows) {
    return reads<double>("u").stride(1, 16 * 512, 512 * 512).offset(offset).loop(rows, 512);
  };
  const auto read = [&](auto... centre) {
    return predict(kernel("k", items(512, 32, 512), launch{.registers = 170}, march(-512 * 512, 16),
                          march(512 * 512, 16), march(-1, 16), march(1, 16), centre...),
                   devices::mi250x_gcd)
        .dram.read.value;
  };
  CHECK(read(march(-512, 18)) == near(read(march(-512, 16), march(0, 16), march(512, 16)), 0.03));
}

TEST_CASE("what an earlier phase wrote is read from the cache") {
  const auto scratch = [](int phase) {
    return predict(
        kernel("k", items(1 << 26), writes<float>("s").times(4), reads<float>("s").times(4).phase(phase)),
        h100);
  };
  CHECK(scratch(0).dram.read.value == near(0x1p30));
  CHECK(scratch(1).dram.read < 1_MiB);
  CHECK(scratch(1).floor < scratch(0).floor);
}
