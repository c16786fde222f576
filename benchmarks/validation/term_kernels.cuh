// Microbenchmarks that each isolate one term of the model whose constants belong to no device, so that no fit
// reads them.
#pragma once

#include "gpu/instructions.cuh"
#include "gpu/kernel.cuh"
#include "validation/gpu_shapes.hpp"

namespace rafter::bench::kernels {

/// No multiply-add shares a register with its neighbour, so each reads three from the banks.
RAFTER_KERNEL(three_operands) {
  float left[pipe_chains];
  float right[pipe_chains];
  float sums[pipe_chains] = {};
#pragma unroll
  for (unsigned k = 0; k < pipe_chains; ++k) {
    left[k] = input<float>(a)[threadIdx.x + k];
    right[k] = input<float>(a)[threadIdx.x + k + pipe_chains];
  }
#pragma unroll 8
  for (int trip = 0; trip < a.trips; ++trip) {
#pragma unroll
    for (unsigned k = 0; k < pipe_chains; ++k) sums[k] = fmaf(left[k], right[k], sums[k]);
  }
  float total = 0;
#pragma unroll
  for (const float sum : sums) total += sum;
  output<float>(a)[global_index()] = total;
}

RAFTER_KERNEL(barriers) {
  float x = input<float>(a)[threadIdx.x];
#pragma unroll 8
  for (int trip = 0; trip < a.trips; ++trip) {
    x += a.one;
    __syncthreads();
  }
  output<float>(a)[global_index()] = x;
}

#ifndef __HIPCC__  // these are sized for NVIDIA's caches
/// A loop whose body outgrows the instruction cache.
RAFTER_KERNEL(long_code) {
  float x = input<float>(a)[threadIdx.x];
  float y = 2 * x;
#pragma unroll 1
  for (int trip = 0; trip < a.trips; ++trip) {
#pragma unroll 5120
    for (int step = 0; step < long_code_steps / 2; ++step) {
      x = fmaf(x, a.one, a.one);
      y = fmaf(y, a.one, a.one);
    }
  }
  output<float>(a)[global_index()] = x + y;
}

__constant__ float
    zeros[constant_count];  // NOLINT(misc-definitions-in-headers): backend.cu alone includes it

/// A loop whose operands outgrow the constant cache.
RAFTER_KERNEL(many_constants) {
  const float own = input<float>(a)[threadIdx.x];  // or sm_120 would compute once for the whole warp
  float x[4] = {own, 2 * own, 3 * own, 4 * own};
#pragma unroll 1
  for (int trip = 0; trip < a.trips; ++trip) {
#pragma unroll
    for (int i = 0; i < constant_count; ++i) x[i % 4] = fmaf(x[i % 4], zeros[i], x[i % 4]);
  }
  output<float>(a)[global_index()] = x[0] + x[1] + x[2] + x[3];
}
#endif

/// An index that no compiler knows keeps the array in local memory, where spills go.
RAFTER_KERNEL(local_array) {
  float kept[local_floats];
  for (unsigned i = 0; i < local_floats; ++i) kept[i] = a.one * static_cast<float>(i);
  float sum = 0;
  for (unsigned trip = 0; trip < static_cast<unsigned>(a.trips); ++trip)
    sum += kept[trip * a.stride % local_floats];
  output<float>(a)[global_index()] = sum;
}

/// Reads runs of `count` floats, a power of two, and skips what lies between them.
RAFTER_KERNEL(short_runs) {
  const unsigned i = global_index();
  output<float>(a)[i] = input<float>(a)[(i & ~(a.count - 1)) * a.stride + (i & (a.count - 1))];
}

RAFTER_KERNEL(misaligned_copy) {
  output<float>(a)[global_index() + a.stride] = input<float>(a)[global_index()];
}

#ifndef __HIPCC__  // which has no asynchronous copies
/// Each thread keeps `Depth` copies in flight, so that with few threads their latency binds.
template <unsigned Depth>
__device__ inline void sum_through_copies(const kernel_arguments& a) {
  __shared__ float4 stages[Depth][copying_block];
  const float4* next = input<float4>(a) + global_index();
  const unsigned threads = gridDim.x * blockDim.x;
  for (unsigned stage = 0; stage < Depth; ++stage, next += threads)
    start_copy(&stages[stage][threadIdx.x], next);
  float sum = 0;
#pragma unroll 1
  for (unsigned trip = 0; trip < static_cast<unsigned>(a.trips); ++trip, next += threads) {
    await_copies<Depth - 1>();
    sum += stages[trip % Depth][threadIdx.x].x;
    start_copy(&stages[trip % Depth][threadIdx.x], next);
  }
  await_copies<0>();
  output<float>(a)[global_index()] = sum;
}

RAFTER_KERNEL(one_copy_in_flight) { sum_through_copies<1>(a); }
RAFTER_KERNEL(four_copies_in_flight) { sum_through_copies<4>(a); }
#endif

// The threads update `count` addresses in turn, a power of two.
RAFTER_KERNEL(contend_integers) { atomicAdd(output<unsigned>(a) + (global_index() & (a.count - 1)), 1U); }
RAFTER_KERNEL(contend_doubles) { atomicAdd(output<double>(a) + (global_index() & (a.count - 1)), 1.0); }

/// It compiles to a loop of compare-and-swap.
RAFTER_KERNEL(contend_shared_floats) {
  __shared__ float sums[256];
  sums[threadIdx.x] = 0;
  __syncthreads();
  for (int trip = 0; trip < a.trips; ++trip) atomicAdd(&sums[threadIdx.x & (a.count - 1)], a.one);
  __syncthreads();
  output<float>(a)[global_index()] = sums[threadIdx.x & (a.count - 1)];
}

}  // namespace rafter::bench::kernels
