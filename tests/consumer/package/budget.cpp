#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>

using namespace rafter;
using namespace rafter::literals;

constexpr auto fill = kernel("fill", items(1 << 26), writes<float, 4>("out"));
RAFTER_BUDGET(predict(fill, devices::a40), bound_by(resource::dram), time_at_most(2_ms));

int main() { return predict(fill, devices::t4).time > predict(fill, devices::a40).time ? 0 : 1; }
