// Enough of CUDA to run benchmarks/gpu/backend.cu on the host, for its results only. Each thread is a fibre.
// NOLINTBEGIN(readability-identifier-naming): CUDA's own names
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "gpu/emulator_state.hpp"

#define RAFTER_EMULATED_DEVICE
#define __global__
#define __device__
#define __shared__ static

struct dim3 {
  unsigned x, y, z;
};
struct float2 {
  float x, y;
};
struct float4 {
  float x, y, z, w;
};

namespace emulator {

/// Lets the block's other threads run up to the same point.
void yield();
float exchange(float value, unsigned mask);

}  // namespace emulator

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

inline void __syncthreads() { emulator::yield(); }
inline float __shfl_xor(float x, int mask) { return emulator::exchange(x, static_cast<unsigned>(mask)); }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
using std::max;
using std::min;
inline long long clock64() {
  static long long cycles = 0;
  return cycles += 1000;
}

namespace rafter::bench::kernels {

inline float rough_rsqrt(float x) { return rsqrtf(x); }
inline void hardware_atomic_add(float* address, float x) { *address += x; }
inline float4 matrix_step(unsigned halves, float4 sums) {
  const float product = halves == 0x3c003c00U ? 16 : 0;
  return {sums.x + product, sums.y + product, sums.z + product, sums.w + product};
}

/// For positive normal numbers, equal in both halves.
inline unsigned packed_half_fma(unsigned a, unsigned b, unsigned c) {
  const auto decoded = [](unsigned half) {
    return std::ldexp(1024 + (half & 1023U), static_cast<int>(half >> 10U & 31U) - 25);
  };
  int exponent = 0;
  const double fraction = std::frexp(decoded(a) * decoded(b) + decoded(c), &exponent);
  return 0x10001U *
         (static_cast<unsigned>(exponent + 13) * 1024 + static_cast<unsigned>(std::lround(fraction * 2048)));
}

}  // namespace rafter::bench::kernels

using cudaError_t = int;
using cudaGraph_t = std::vector<std::function<void()>>*;
using cudaGraphExec_t = cudaGraph_t;
using cudaStream_t = int*;
using cudaEvent_t = double*;
enum {
  cudaSuccess,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaStreamCaptureModeGlobal,
  cudaDevAttrClockRate,
  cudaDevAttrMemoryClockRate,
  cudaFuncAttributeMaxDynamicSharedMemorySize
};

struct cudaDeviceProp {
  const char* name;
  int major, minor, multiProcessorCount, memoryBusWidth, l2CacheSize;
  std::size_t totalGlobalMem;
};
struct cudaFuncAttributes {
  int numRegs;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int index);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int index);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemset(void* memory, int value, std::size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, int direction);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function);
cudaError_t cudaFuncSetAttribute(const void* function, int attribute, int value);
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, cudaStream_t stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, int flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
// NOLINTEND(readability-identifier-naming)
