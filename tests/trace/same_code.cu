// Kernels written plainly and as bodies, which must compile alike. Tracing them must draw no warning.
#include <rafter/devices/nvidia.hpp>
#include <rafter/trace.hpp>

#include "validation/gpu_bodies.hpp"

using namespace rafter;
using transpose = bench::transpose_tiled<bench::tile_layout::padded>;

struct saxpy {
  template <class Thread, class X, class Y>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, X x, Y y, float a, int n) const {
    const int i = t.global_x();
    if (i < n) y[i] = a * x[i] + y[i];
  }
};

extern "C" __global__ void traced_saxpy(const float* x, float* y, float a, int n) {
  saxpy{}(device_thread{}, x, y, a, n);
}

extern "C" __global__ void plain_saxpy(const float* x, float* y, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

extern "C" __global__ void traced_transpose(const float* in, float* out, int side) {
  __shared__ float tile[32 * 33];
  transpose{}(device_thread{}, in, out, side, &tile[0]);
}

extern "C" __global__ void plain_transpose(const float* in, float* out, int side) {
  __shared__ float tile[32 * 33];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  tile[y * 33 + x] =
      in[int(blockIdx.y * blockDim.y + threadIdx.y) * side + int(blockIdx.x * blockDim.x + threadIdx.x)];
  __syncthreads();
  out[(int(blockIdx.x) * 32 + y) * side + int(blockIdx.y) * 32 + x] = tile[x * 33 + y];
}

constexpr auto in = buffer<float>("in");
constexpr auto out = buffer<float>("out");
RAFTER_BUDGET(predict(trace("saxpy", saxpy{}, items(1 << 26), launch{}, in, out, 2.0F, 1 << 26),
                      devices::h100_sxm),
              bound_by(resource::dram));
RAFTER_BUDGET(predict(trace("transpose", transpose{}, items(4096, 4096), launch{.block = {32, 32}}, in, out,
                            4096, shared_buffer<float>("tile", 32 * 33)),
                      devices::h100_sxm),
              bank_conflicts_at_most(1), sectors_at_most(4));
static_assert(predict(trace("gamma", bench::gamma{}, items(1 << 24), launch{.grid = 4096}, in, out, 4096),
                      devices::h100_sxm)
                  .lane_use < 0.05);
