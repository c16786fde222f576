// C++17, with no word of rafter.
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

__global__ void decode(const char* in, char* out) {
  __shared__ char window[16384 + PADDING];
  for (unsigned i = threadIdx.x; i < sizeof window; i += blockDim.x) window[i] = in[i];
  __syncthreads();
  out[threadIdx.x] = window[in[threadIdx.x] * 129 % sizeof window];
}

template <int Sums>
__device__ void accumulate(const float* in, float* out, int n) {
  float sums[Sums] = {};
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
#pragma unroll
    for (int k = 0; k < Sums; ++k) sums[k] = sums[k] * in[i + threadIdx.x] + k;
  }
#pragma unroll
  for (int k = 0; k < Sums; ++k) out[k * n + threadIdx.x] = sums[k];
}

__global__ void NAME(const float* in, float* out, int n) { accumulate<SUMS>(in, out, n); }
