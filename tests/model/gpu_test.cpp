#include "support.hpp"

#ifdef RAFTER_HAS_CUDA_OCCUPANCY
#include <cuda_occupancy.h>

TEST_CASE("occupancy agrees with the installed cuda_occupancy.h") {
  dice d(4);
  for (const gpu_architecture* arch : architectures::all) {
    if (arch->vendor != vendor::nvidia) continue;
    const int capability = std::stoi(std::string(arch->name.substr(3)));
    cudaOccDeviceProp p;
    p.computeMajor = capability / 10;
    p.computeMinor = capability % 10;
    p.maxThreadsPerBlock = 1024;
    p.maxThreadsPerMultiprocessor = arch->waves_per_simd * 128;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.warpSize = 32;
    p.numSms = 1;
    p.sharedMemPerBlock = 49152;
    p.sharedMemPerMultiprocessor = static_cast<std::size_t>(arch->shared_per_unit);
    p.sharedMemPerBlockOptin = static_cast<std::size_t>(arch->shared_per_block);
    p.reservedSharedMemPerBlock = static_cast<std::size_t>(arch->shared_reserved);
    for (int round = 0; round < 2000; ++round) {
      const launch l{.block = d.between(1, 1024),
                     .registers = d.between(1, 255),
                     .shared = data_size(d.between(0, 240'000) >> d.between(0, 6))};
      cudaOccFuncAttributes f;
      f.maxThreadsPerBlock = 1024;
      f.numRegs = l.registers;
      f.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      f.maxDynamicSharedSizeBytes = p.sharedMemPerBlockOptin;
      f.numBlockBarriers = 1;
      const cudaOccDeviceState state;
      cudaOccResult r;
      REQUIRE(cudaOccMaxActiveBlocksPerMultiprocessor(&r, &p, &f, &state, static_cast<int>(l.block.x),
                                                      static_cast<std::size_t>(l.shared.value)) ==
              CUDA_OCC_SUCCESS);
      REQUIRE(occupancy(l, *arch).blocks_per_unit == r.activeBlocksPerMultiprocessor);
    }
  }
}
#endif

TEST_CASE("cliffs give the room left and the cut that gains a block") {
  constexpr occupancy_cliffs full = cliffs({.registers = 40, .shared = 16_KiB}, architectures::sm_75);
  STATIC_REQUIRE((full.spare_shared == 0_B && full.spare_registers == 24));
  STATIC_REQUIRE(cliffs({.shared = 16_KiB + 48_B}, architectures::sm_75).shared_to_gain == 48_B);
  STATIC_REQUIRE(cliffs({.registers = 65}, architectures::sm_80).registers_to_gain == 1);
  STATIC_REQUIRE(occupancy({.registers = 65}, architectures::sm_80).limited_by == limiter::registers);
  STATIC_REQUIRE(launch_bounds_for({.registers = 64}, architectures::sm_80).min_blocks == 4);
  STATIC_REQUIRE(launch_bounds_for({.block = 512, .registers = 128}, architectures::gfx90a).min_waves == 4);
}

TEST_CASE("each resource binds the kernel that is made for it") {
  const auto bound = [](auto... parts) {
    return std::string(name_of(predict(kernel("k", items(1 << 26), parts...), h100).bound));
  };
  CHECK(bound(reads<float, 4>("a"), writes<float, 4>("b")) == "dram");
  CHECK(bound(reads<float, 4>("a").times(4).footprint(8_MiB)) == "l2");
  CHECK(bound(writes<float>("a").stride(32).footprint(1_MiB)) == "l1");
  CHECK(bound(reads<float>("t").shared().stride(32).loop(20, 1)) == "shared");
  CHECK(bound(atomics<float>("sum").broadcast()) == "atomics");
  CHECK(bound(launch{.block = 64, .grid = 64}, reads<float>("a")) == "latency");
  CHECK(bound(launch{.block = 32, .grid = 8}, ops<op::fma, float>(500).dependent()) == "chain");
  CHECK(bound(launch{.block = 32}, writes<float>("a")) == "launch");
  CHECK(bound(ops<op::fma, float>(500)) == "fp32");
  CHECK(bound(ops<op::fma, double>(500)) == "fp64");
  CHECK(bound(ops<op::mul>(500)) == "integer");
  CHECK(bound(ops<op::special, float>(100)) == "special");
  CHECK(bound(ops<op::matrix, types::bf16>(50'000)) == "matrix");
  CHECK(bound(ops<op::fma, float>(300), ops<op::add>(100), ops<op::other>(100)) == "dispatch");
}

TEST_CASE("the floor is the datasheet's") {
  CHECK(2.0 * (1 << 26) * 500 /
            predict(kernel("k", items(1 << 26), ops<op::fma, float>(500)), h100).floor.value ==
        near(66.9e12));
  CHECK(2.0 * (1 << 26) * 1e4 /
            predict(kernel("k", items(1 << 26), ops<op::matrix, types::f16>(1e4)), h100).floor.value ==
        near(989.4e12));
  CHECK(predict(saxpy(1 << 28), h100).floor.value == near((3.0 * 0x1p30 - 2 * 50 * 0x1p20) / 3352e9));
}

TEST_CASE("adjacent narrow loads cost what the wide load costs") {
  const auto l1 = [](const gpu& d, auto... parts) {
    return predict(kernel("k", items(1 << 24), parts...), d).busy[resource::l1];
  };
  const auto narrow = reads<float>("a").stride(4);
  CHECK(l1(h100, narrow.loop(4, 1)) == l1(h100, reads<float, 4>("a")));
  CHECK(l1(h100, narrow, narrow.offset(1), narrow.offset(2), narrow.offset(3)) ==
        l1(h100, reads<float, 4>("a")));
  CHECK(l1(h100, narrow.loop(4, 1).offset(1)) >
        3 * l1(h100, reads<float, 4>("a")));  // NVIDIA needs alignment
}

TEST_CASE("dependence, tail waves and graphs change the time as they should") {
  const auto time = [](std::int64_t n, auto... parts) {
    return predict(kernel("k", items(n), parts...), h100).time;
  };
  const auto table = reads<float>("table").random(4_GiB);
  CHECK(time(256, reads<int>("index").cold(), table.after("index")) >
        time(256, reads<int>("index").cold(), table) + 250_ns);
  CHECK(time(256, table.times(100).batch(1).async()) < time(256, table.times(100).batch(1)) / 5);
  const auto waves = [&](int blocks) {
    return time(std::int64_t{32} * blocks, launch{.block = 32, .max_resident = 1},
                ops<op::fma, float>(1e5).dependent());
  };
  CHECK(waves(133) / waves(132) == near(2, 0.05));
  CHECK(time(1000, launch{.mode = launch_mode::graph}, reads<float>("a")) < time(1000, reads<float>("a")));
}

TEST_CASE("the search leaves a starved launch") {
  constexpr auto starved =
      kernel("k", items(1 << 24), launch{.block = 32, .grid = 16}, reads<float>("a"), writes<float>("b"));
  constexpr launch best = best_launch(starved, h100);
  auto tuned = starved;
  tuned.launch = best;
  CHECK(predict(tuned, h100).time < predict(starved, h100).time / 50);
}

TEST_CASE("atomics contend for addresses, not sectors") {
  const auto contended = [](int floats) {
    return predict(kernel("k", items(1 << 20), atomics<float>("a").footprint(size_of<float>(floats))), h100)
        .busy[resource::atomics];
  };
  CHECK(contended(1) / contended(4) == near(4));
}

TEST_CASE("no fit has slowed a catalogue card's pipe to absorb other errors") {
  devices::for_each_gpu([](const gpu& d) {
    INFO(d.id);
    if (d.timing.fp64_share.from != origin::published) CHECK(d.timing.fp64_share.value > 0.7);
    if (d.timing.matrix_share.from != origin::published) CHECK(d.timing.matrix_share.value > 0.7);
    CHECK(d.timing.fp32_share.value > (d.borrowed_from.empty() ? 0.4 : 0.6));  // the L40 throttles
  });
}

TEST_CASE("an AMD SIMD does its kinds of arithmetic in turn, and NVIDIA's side by side") {
  const auto slowdown = [](const gpu& d) {
    const auto floats = kernel("floats", items(1 << 24), ops<op::fma, float>(1024));
    const auto both = kernel("both", items(1 << 24), ops<op::fma, float>(1024), ops<op::add, int>(256));
    return predict(both, d).busy[resource::fp32] / predict(floats, d).busy[resource::fp32];
  };
  CHECK(slowdown(devices::mi100) > 1.2);
  CHECK(slowdown(devices::t4) == near(1));
}

TEST_CASE("a launch states AMD's scalar registers and RDNA's modes") {
  CHECK(occupancy(launch{.block = 256}, architectures::gfx90a).resident == 8);
  CHECK(occupancy(launch{.block = 256, .scalar_registers = 104}, architectures::gfx90a).resident == 7);
  const launch plain{.block = 256, .registers = 128};
  const launch wide{.block = 256, .registers = 128, .wave64 = true};
  CHECK(occupancy(wide, architectures::gfx1030).waves_per_block == 4);
  CHECK(occupancy(plain, architectures::gfx1102).resident <
        occupancy(plain, architectures::gfx1200).resident);

  const auto lds_time = [](bool cu_mode) {
    const auto k = kernel("k", items(1 << 24), launch{.block = 256, .shared = 1_KiB, .cu_mode = cu_mode},
                          reads<float>("tile").shared().loop(20, 1));
    return predict(k, devices::rx_7900_xtx).busy[resource::shared];
  };
  CHECK(lds_time(true) / lds_time(false) == near(0.75));
}
