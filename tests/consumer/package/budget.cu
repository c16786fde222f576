#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>

constexpr auto described = rafter::kernel("fill", rafter::items(1 << 26), rafter::launch{.registers = 32},
                                          rafter::writes<float, 4>("out"));
RAFTER_BUDGET(rafter::predict(described, rafter::devices::a40), rafter::occupancy_at_least(1));
constexpr rafter::launch_bounds bounds =
    rafter::launch_bounds_for(described.launch, rafter::architectures::sm_75);

__global__ void __launch_bounds__(bounds.max_threads, bounds.min_blocks) kernel(float4* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = float4{1, 2, 3, 4};
}
