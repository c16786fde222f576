__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0U, value, offset);
  return value;
}

__global__ void dot(const float* a, const float* b, float* total, int n) {
  float sum = 0;
  const int first = blockIdx.x * blockDim.x * 16 + threadIdx.x;
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    const int i = first + k * blockDim.x;
    sum += a[i] * b[i];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
