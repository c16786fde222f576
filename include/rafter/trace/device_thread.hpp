// What a `__global__` function passes to a body as its thread. Every call is the plain intrinsic, so the
// kernel compiles as if written by hand. This header needs only C++17.
#pragma once
#include <rafter/base/hide_macros.inc>

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define RAFTER_HOST_DEVICE __host__ __device__
#else
#define RAFTER_HOST_DEVICE
#endif

// Define RAFTER_EMULATED_DEVICE where the intrinsics are supplied on the host.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(RAFTER_EMULATED_DEVICE)
#define RAFTER_INTRINSIC(type, ...) \
  { return static_cast<type>(__VA_ARGS__); }
#else
#define RAFTER_INTRINSIC(type, ...) ;  // never defined: the host cannot run it
#endif

#if defined(__CUDACC__) && !defined(__HIPCC__)
#define RAFTER_SHUFFLE(kind, value, by) __shfl_##kind##_sync(0xffffffffU, value, by)
#else
#define RAFTER_SHUFFLE(kind, value, by) __shfl_##kind(value, by)
#endif

namespace rafter {

struct device_thread {
  // clang-format off
#define RAFTER_AXIS(a)                                                                      \
  RAFTER_HOST_DEVICE int thread_##a() const RAFTER_INTRINSIC(int, threadIdx.a)              \
  RAFTER_HOST_DEVICE int block_##a() const RAFTER_INTRINSIC(int, blockIdx.a)                \
  RAFTER_HOST_DEVICE int block_size_##a() const RAFTER_INTRINSIC(int, blockDim.a)           \
  RAFTER_HOST_DEVICE int grid_size_##a() const RAFTER_INTRINSIC(int, gridDim.a)             \
  RAFTER_HOST_DEVICE int global_##a() const RAFTER_INTRINSIC(int, blockIdx.a * blockDim.a + threadIdx.a) \
  RAFTER_HOST_DEVICE int global_size_##a() const RAFTER_INTRINSIC(int, gridDim.a * blockDim.a)
  RAFTER_AXIS(x)
  RAFTER_AXIS(y)
  RAFTER_AXIS(z)
#undef RAFTER_AXIS

#define RAFTER_FUNCTION(name)                                                                       \
  RAFTER_HOST_DEVICE float name([[maybe_unused]] float x) const RAFTER_INTRINSIC(float, ::name##f(x)) \
  RAFTER_HOST_DEVICE double name([[maybe_unused]] double x) const RAFTER_INTRINSIC(double, ::name(x))
  RAFTER_FUNCTION(sqrt)
  RAFTER_FUNCTION(rsqrt)
  RAFTER_FUNCTION(exp)
  RAFTER_FUNCTION(log)
  RAFTER_FUNCTION(sin)
  RAFTER_FUNCTION(cos)
  RAFTER_FUNCTION(tanh)
  RAFTER_FUNCTION(fabs)
#undef RAFTER_FUNCTION

  RAFTER_HOST_DEVICE void sync() const RAFTER_INTRINSIC(void, __syncthreads())
  template <class T> RAFTER_HOST_DEVICE T min(T a, T b) const RAFTER_INTRINSIC(T, ::min(a, b))
  template <class T> RAFTER_HOST_DEVICE T max(T a, T b) const RAFTER_INTRINSIC(T, ::max(a, b))
  template <class T> RAFTER_HOST_DEVICE T fma(T a, T b, T c) const RAFTER_INTRINSIC(T, ::fma(a, b, c))
  template <class T> RAFTER_HOST_DEVICE int popcount(T x) const RAFTER_INTRINSIC(int, sizeof(T) == 8 ? __popcll(x) : __popc(static_cast<unsigned>(x)))
  template <class T> RAFTER_HOST_DEVICE T shuffle_xor(T x, int mask) const RAFTER_INTRINSIC(T, RAFTER_SHUFFLE(xor, x, mask))
  template <class T> RAFTER_HOST_DEVICE T shuffle_down(T x, int by) const RAFTER_INTRINSIC(T, RAFTER_SHUFFLE(down, x, static_cast<unsigned>(by)))
  template <class T> RAFTER_HOST_DEVICE T shuffle_up(T x, int by) const RAFTER_INTRINSIC(T, RAFTER_SHUFFLE(up, x, static_cast<unsigned>(by)))
  template <class T, class U> RAFTER_HOST_DEVICE T atomic_add(T* address, U x) const RAFTER_INTRINSIC(T, atomicAdd(address, static_cast<T>(x)))
  template <class T, class U> RAFTER_HOST_DEVICE T atomic_max(T* address, U x) const RAFTER_INTRINSIC(T, atomicMax(address, static_cast<T>(x)))

  /// A variable that will hold loaded or computed values: `auto sum = t.local(0.0f)`.
  template <class T> RAFTER_HOST_DEVICE constexpr T local(T x) const { return x; }
  template <class To, class T> RAFTER_HOST_DEVICE constexpr To convert(T x) const { return static_cast<To>(x); }
  /// `reinterpret_cast<To*>(p)`, as for a wide load.
  template <class To, class T> RAFTER_HOST_DEVICE To* pointer_cast(T* p) const { return reinterpret_cast<To*>(p); }
  template <class To, class T> RAFTER_HOST_DEVICE const To* pointer_cast(const T* p) const { return reinterpret_cast<const To*>(p); }
  /// `condition ? a : b` without a branch.
  template <class T> RAFTER_HOST_DEVICE constexpr T select(bool condition, T a, T b) const { return condition ? a : b; }
  // clang-format on
};

}  // namespace rafter

#undef RAFTER_INTRINSIC
#undef RAFTER_SHUFFLE
#include <rafter/base/restore_macros.inc>
