// Kernels of the kinds that people ship, written plainly. `count` is the side of their arrays, which lie one
// after the other in the input.
#pragma once

#include "gpu/instructions.cuh"
#include "gpu/kernel.cuh"
#include "validation/gpu_shapes.hpp"

namespace rafter::bench::kernels {

RAFTER_KERNEL(gemm_naive) {
  const unsigned n = a.count;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  const float* const left = input<float>(a) + row * n;
  const float* const right = input<float>(a) + n * n + global_index();
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += left[k] * right[k * n];
  output<float>(a)[row * n + global_index()] = sum;
}

/// 16 by 16 threads, each with 4 by 4 sums in registers.
RAFTER_KERNEL(gemm_blocked) {
  constexpr unsigned depth = 16;
  __shared__ float left[depth][blocked_tile + 4];
  __shared__ float right[depth][blocked_tile];
  const unsigned n = a.count;
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const unsigned top = blockIdx.y * blocked_tile;
  const unsigned first = blockIdx.x * blocked_tile;
  float sums[4][4] = {};
  for (unsigned k0 = 0; k0 < n; k0 += depth) {
#pragma unroll
    for (unsigned part = 0; part < blocked_tile; part += 16) {
      left[x][part + y] = input<float>(a)[(top + part + y) * n + k0 + x];
      right[y][part + x] = input<float>(a)[(n + k0 + y) * n + first + part + x];
    }
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < depth; ++k) {
#pragma unroll
      for (unsigned i = 0; i < 16; ++i)
        sums[i / 4][i % 4] += left[k][4 * y + i / 4] * right[k][4 * x + i % 4];
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned i = 0; i < 4; ++i)
    output<float4>(a)[((top + 4 * y + i) * n + first) / 4 + x] =
        float4{sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
}

#ifndef __HIPCC__  // which has no interface to the matrix units that all cards share
/// Eight warps, each with 32 by 64 sums on the matrix units. The input is exact in half precision.
RAFTER_KERNEL(gemm_matrix) {
  using namespace nvcuda::wmma;
  constexpr unsigned left_pitch = 16 + 8;
  constexpr unsigned right_pitch = matrix_tile + 8;
  alignas(32) __shared__ half left[matrix_tile * left_pitch];
  alignas(32) __shared__ half right[16 * right_pitch];
  const unsigned n = a.count;
  const unsigned top = blockIdx.y * matrix_tile;
  const unsigned first = blockIdx.x * matrix_tile;
  const unsigned row = threadIdx.x / 64 * 32;
  const unsigned column = threadIdx.x / 32 % 2 * 64;
  fragment<accumulator, 16, 16, 16, float> sums[2][4];
#pragma unroll
  for (unsigned i = 0; i < 8; ++i) fill_fragment(sums[i / 4][i % 4], 0.0F);
  for (unsigned k0 = 0; k0 < n; k0 += 16) {
#pragma unroll
    for (unsigned part = 0; part < 16 * matrix_tile; part += 256) {
      const unsigned i = part + threadIdx.x;
      left[i / 16 * left_pitch + i % 16] = __float2half(input<float>(a)[(top + i / 16) * n + k0 + i % 16]);
      right[i / matrix_tile * right_pitch + i % matrix_tile] =
          __float2half(input<float>(a)[(n + k0 + i / matrix_tile) * n + first + i % matrix_tile]);
    }
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> rows[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> columns[4];
#pragma unroll
    for (unsigned i = 0; i < 2; ++i)
      load_matrix_sync(rows[i], &left[(row + 16 * i) * left_pitch], left_pitch);
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) load_matrix_sync(columns[i], &right[column + 16 * i], right_pitch);
#pragma unroll
    for (unsigned i = 0; i < 8; ++i)
      mma_sync(sums[i / 4][i % 4], rows[i / 4], columns[i % 4], sums[i / 4][i % 4]);
    __syncthreads();
  }
#pragma unroll
  for (unsigned i = 0; i < 8; ++i)
    store_matrix_sync(&output<float>(a)[(top + row + i / 4 * 16) * n + first + column + i % 4 * 16],
                      sums[i / 4][i % 4], n, mem_row_major);
}
#endif

/// The image has a border, and its first pixels serve as the filter.
RAFTER_KERNEL(convolve_direct) {
  const unsigned pitch = a.count + filter_side - 1;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* const corner = input<float>(a) + y * pitch + global_index();
  float sum = 0;
#pragma unroll
  for (unsigned i = 0; i < filter_side * filter_side; ++i)
    sum += input<float>(a)[i] * corner[i / filter_side * pitch + i % filter_side];
  output<float>(a)[y * a.count + global_index()] = sum;
}

/// The same through a tile of 32 by 32 pixels, with four rows a thread.
RAFTER_KERNEL(convolve_tiled) {
  constexpr unsigned edge = 32 + filter_side - 1;
  __shared__ float tile[edge][edge];
  __shared__ float filter[filter_side * filter_side];
  const unsigned pitch = a.count + filter_side - 1;
  const unsigned me = threadIdx.y * 32 + threadIdx.x;
  const float* const corner = input<float>(a) + blockIdx.y * 32 * pitch + blockIdx.x * 32;
  for (unsigned i = me; i < edge * edge; i += 256)
    tile[i / edge][i % edge] = corner[i / edge * pitch + i % edge];
  if (me < filter_side * filter_side) filter[me] = input<float>(a)[me];
  __syncthreads();
#pragma unroll
  for (unsigned row = 0; row < 4; ++row) {
    const unsigned y = 4 * threadIdx.y + row;
    float sum = 0;
#pragma unroll
    for (unsigned i = 0; i < filter_side * filter_side; ++i)
      sum += filter[i] * tile[y + i / filter_side][threadIdx.x + i % filter_side];
    output<float>(a)[(blockIdx.y * 32 + y) * a.count + global_index()] = sum;
  }
}

/// Five points, on a grid with a border of one, whose rows are therefore misaligned.
RAFTER_KERNEL(stencil_plane) {
  const unsigned pitch = a.count + 2;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* const above = input<float>(a) + y * pitch + global_index() + 1;
  output<float>(a)[y * a.count + global_index()] =
      (above[0] + above[pitch - 1] + above[pitch] + above[pitch + 1] + above[2 * pitch]) * 0.2F;
}

/// Seven points. A thread marches through `trips` planes, and keeps its own column in registers.
RAFTER_KERNEL(stencil_volume) {
  const unsigned pitch = a.count + 2;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* at = input<float>(a) + (y + 1) * pitch + global_index() + 1;
  float behind = *at;
  at += pitch * pitch;
  float here = *at;
  for (unsigned z = 0; z < static_cast<unsigned>(a.trips); ++z, at += pitch * pitch) {
    const float ahead = at[pitch * pitch];
    output<float>(a)[(z * a.count + y) * a.count + global_index()] =
        behind + here + ahead + *(at - pitch) + at[-1] + at[1] + at[pitch];
    behind = here;
    here = ahead;
  }
}

/// Of a block of 256 threads, in all of them.
template <class Combine>
__device__ inline float reduce_block_of(float x, Combine combine) {
  __shared__ float of_warp[8];
  for (int mask = 16; mask > 0; mask /= 2) x = combine(x, device_thread{}.shuffle_xor(x, mask));
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = x;
  __syncthreads();
  x = of_warp[0];
  for (unsigned warp = 1; warp < 8; ++warp) x = combine(x, of_warp[warp]);
  return x;
}

RAFTER_KERNEL(sum_rows) {
  float sum = 0;
  for (unsigned i = threadIdx.x; i < a.count; i += blockDim.x)
    sum += input<float>(a)[blockIdx.x * a.count + i];
  sum = reduce_block_of(sum, [](float x, float y) { return x + y; });
  if (threadIdx.x == 0) output<float>(a)[blockIdx.x] = sum;
}

RAFTER_KERNEL(softmax_rows) {
  const float* const row = input<float>(a) + blockIdx.x * a.count;
  float most = 0;
  for (unsigned i = threadIdx.x; i < a.count; i += blockDim.x) most = fmaxf(most, row[i]);
  most = reduce_block_of(most, [](float x, float y) { return fmaxf(x, y); });
  float sum = 0;
  for (unsigned i = threadIdx.x; i < a.count; i += blockDim.x) sum += expf(row[i] - most);
  const float scale = 1 / reduce_block_of(sum, [](float x, float y) { return x + y; });
  for (unsigned i = threadIdx.x; i < a.count; i += blockDim.x)
    output<float>(a)[blockIdx.x * a.count + i] = expf(row[i] - most) * scale;
}

/// A thread a query, with tiles of keys and values in shared memory and a running softmax. Each row of the
/// grid is a head, whose `count` queries, keys and values follow each other.
RAFTER_KERNEL(attention) {
  __shared__ float keys[attention_block * head_size];
  __shared__ float values[attention_block * head_size];
  const unsigned matrix = a.count * head_size;
  const float* const head = input<float>(a) + blockIdx.y * 3 * matrix;
  float query[head_size];
  float result[head_size] = {};
#pragma unroll
  for (unsigned d = 0; d < head_size; ++d) query[d] = head[global_index() * head_size + d] * attention_scale;
  float most = 0;
  float total = 0;
  for (unsigned first = 0; first < matrix; first += attention_block * head_size) {
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < attention_block * head_size; i += attention_block) {
      keys[i] = head[matrix + first + i];
      values[i] = head[2 * matrix + first + i];
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned key = 0; key < attention_block; ++key) {
      float score = 0;
#pragma unroll
      for (unsigned d = 0; d < head_size; ++d) score += query[d] * keys[key * head_size + d];
      const float kept = expf(most - fmaxf(most, score));
      most = fmaxf(most, score);
      const float weight = expf(score - most);
      total = total * kept + weight;
#pragma unroll
      for (unsigned d = 0; d < head_size; ++d)
        result[d] = result[d] * kept + weight * values[key * head_size + d];
    }
    __syncthreads();
  }
  const float scale = 1 / total;
#pragma unroll
  for (unsigned d = 0; d < head_size; ++d)
    output<float>(a)[blockIdx.y * matrix + global_index() * head_size + d] = result[d] * scale;
}

/// Each block of 256 counts `trips` keys a thread in shared memory, and then adds its bins to the output.
RAFTER_KERNEL(histogram) {
  __shared__ unsigned bins[histogram_bins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned trip = 0; trip < static_cast<unsigned>(a.trips); ++trip)
    atomicAdd(&bins[bin_of(trip * gridDim.x * blockDim.x + global_index(), histogram_bins)], 1U);
  __syncthreads();
  atomicAdd(&output<unsigned>(a)[threadIdx.x], bins[threadIdx.x]);
}

/// Adds each input to one of `count` sums.
RAFTER_KERNEL(scatter_add) {
  atomicAdd(&output<float>(a)[bin_of(global_index(), a.count)], input<float>(a)[global_index()]);
}

}  // namespace rafter::bench::kernels
