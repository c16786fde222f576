#include <rafter/device/architectures.hpp>
#include <rafter/model/occupancy.hpp>

#include "kernels_resources.hpp"

using namespace rafter;

constexpr compiled_resources decode = resources_of(compiled::kernels_resources, "decode");
static_assert(decode.registers > 0 && decode.shared.value == 16384);
static_assert(occupancy(decode.applied_to({.block = 256}), architectures::sm_75).blocks_per_unit == 4);
