// The headers that release 0.1.0 generated still compile, and hold what they held.
#include "../written/card.hpp"
#include "../written/host.hpp"
#include "../written/mi300x.hpp"
#include "../written/mixed.hpp"
#include "../written/resources.hpp"
#include "../written/saxpy.hpp"

using namespace rafter;
using namespace rafter::literals;

constexpr auto copy = kernel("copy", items(1 << 28), reads<float>("in"), writes<float>("out"));

static_assert(calibrated::card.id == "card" && calibrated::card.units.value == 84);
static_assert(calibrated::card.timing.dram_read.from == origin::fitted);
static_assert(predict(copy, calibrated::card).occupancy.blocks_per_unit == 6);
static_assert(predict(copy, calibrated::mi300x).bound == resource::dram &&
              calibrated::mi300x.llc.value == 0x1p28);
static_assert(calibrated::host.isa == "x86-64" && predict(copy, calibrated::host).footprint == 2_GiB);

constexpr prediction streamed = predict(described::saxpy_kernel, calibrated::host);
static_assert(streamed.uops == 5 && streamed.flops == 16 * streamed.items);
static_assert(predict(described::mixed_kernel, calibrated::host).invariant_uops == 1);
static_assert(described::mixed_kernel.accesses[2].random == randomness::cycle);

constexpr compiled_resources tile = resources_of(compiled::resources, "tile");
static_assert(tile.registers == 40 && tile.shared == 16_KiB && tile.spill_bytes == 8 &&
              tile.callee_spill_bytes == 12);
static_assert(occupancy(tile.applied_to({.block = 256}), architectures::sm_80).blocks_per_unit == 6);
static_assert(resources_of(compiled::resources, "linked").spill_bytes == -1);
static_assert(resources_of(compiled::resources, "blur", "gfx90a").applied_to({}).registers == 48);
