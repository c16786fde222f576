// The few instructions that each vendor spells its own way. The emulator supplies its own.
#pragma once

#ifndef RAFTER_EMULATED_DEVICE
namespace rafter::bench::kernels {

#ifdef __HIPCC__

using half_pair = _Float16 __attribute__((ext_vector_type(2)));
using half_quad = _Float16 __attribute__((ext_vector_type(4)));
using float_quad = float __attribute__((ext_vector_type(4)));

__device__ inline float rough_rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }

__device__ inline unsigned packed_half_fma(unsigned a, unsigned b, unsigned c) {
  return __builtin_bit_cast(unsigned, __builtin_bit_cast(half_pair, a) * __builtin_bit_cast(half_pair, b) +
                                          __builtin_bit_cast(half_pair, c));
}

/// One 16x16x16 product a wave, on CDNA. The host does not launch it elsewhere.
__device__ inline float4 matrix_step([[maybe_unused]] unsigned halves, float4 sums) {
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__)
  const auto tile = __builtin_bit_cast(half_quad, halves * 0x100000001ULL);
  const float_quad result =
      __builtin_amdgcn_mfma_f32_16x16x16f16(tile, tile, float_quad{sums.x, sums.y, sums.z, sums.w}, 0, 0, 0);
  sums = float4{result[0], result[1], result[2], result[3]};
#endif
  return sums;
}

/// Plain atomicAdd on floats is a compare-and-swap loop here, even where the instruction exists.
__device__ inline void hardware_atomic_add(float* address, float x) {
#if defined(__gfx90a__) || defined(__gfx942__)
  unsafeAtomicAdd(address, x);
#else
  atomicAdd(address, x);
#endif
}

#else

__device__ inline float rough_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline unsigned packed_half_fma(unsigned a, unsigned b, unsigned c) {
  asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

/// One 16x8x16 product a warp, from sm_80. The host does not launch it elsewhere.
__device__ inline float4 matrix_step([[maybe_unused]] unsigned halves, float4 sums) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(halves));
#endif
  return sums;
}

__device__ inline void hardware_atomic_add(float* address, float x) { atomicAdd(address, x); }

#endif

}  // namespace rafter::bench::kernels
#endif
