#include <rafter/devices/nvidia.hpp>

#include "images_kernels.hpp"
using namespace rafter;
using namespace rafter::literals;

constexpr auto& transpose = compiled::images_kernels::transpose;
RAFTER_BUDGET(predict(transpose, devices::h100_sxm), bound_by(resource::dram), time_at_most(60_us));
static_assert(predict(transpose, devices::a100_sxm4_80gb).bank_conflicts == 1);
