// Each thread keeps 4 by 4 sums of a 64 by 64 tile.
__global__ void __launch_bounds__(256) gemm(const float* a, const float* b, float* c, int n, float alpha) {
  __shared__ float as[64][17];
  __shared__ float bs[16][64];
  const int tx = threadIdx.x % 16;
  const int ty = threadIdx.x / 16;
  const int top = blockIdx.y * 64;
  const int left = blockIdx.x * 64;
  float sums[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      as[ty + 16 * i][tx] = a[(top + ty + 16 * i) * n + k0 + tx];
      bs[threadIdx.x / 64 + 4 * i][threadIdx.x % 64] =
          b[(k0 + threadIdx.x / 64 + 4 * i) * n + left + threadIdx.x % 64];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k) {
#pragma unroll  // rows
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i][j] += as[ty + 16 * i][k] * bs[k][tx + 16 * j];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    c[(top + ty + i / 4 * 16) * n + left + tx + i % 4 * 16] = alpha * sums[i / 4][i % 4];
  }
}
