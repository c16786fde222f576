__constant__ float weights[32];

__device__ int clamped(int i, int n) { return min(max(i, 0), n - 1); }

__global__ void blur(const float* __restrict__ in, float* __restrict__ out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 9; ++i) {
    const float value = in[clamped(y + i / 3 - 1, n) * n + clamped(x + i % 3 - 1, n)];
    sum += weights[i] * value;
  }
  out[y * n + x] = 0.3f * sum;
}
