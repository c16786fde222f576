// Generated index expressions, worked out on the host and in a kernel. The host writes its values to a file,
// and the kernel stores to `wrong` wherever its own differ. expressions.sh generates expressions.inc.
#ifndef __HIP__
#include <cstdio>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define ANYWHERE __host__ __device__ __forceinline__
#else
#define ANYWHERE inline
#endif

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

template <int Bytes>
struct unsigned_of {
  using type = u32;
};
template <>
struct unsigned_of<8> {
  using type = u64;
};

/// Each is defined for any operands: sums wrap, and divisors and shifts are brought into range.
template <class T>
struct on {
  using wrapping = typename unsigned_of<sizeof(T)>::type;
  static constexpr unsigned last_bit = 8 * sizeof(T) - 1;

  static ANYWHERE T add(T x, T y) { return T(wrapping(x) + wrapping(y)); }
  static ANYWHERE T subtract(T x, T y) { return T(wrapping(x) - wrapping(y)); }
  static ANYWHERE T multiply(T x, T y) { return T(wrapping(x) * wrapping(y)); }
  static ANYWHERE T divide(T x, T y) { return y == 0 || y == T(-1) ? x : T(x / y); }
  static ANYWHERE T remainder(T x, T y) { return y == 0 || y == T(-1) ? x : T(x % y); }
  static ANYWHERE T left(T x, T y) { return T(wrapping(x) << (y & last_bit)); }
  static ANYWHERE T right(T x, T y) { return T(x >> (y & last_bit)); }
  static ANYWHERE T rotate(T x, T y) { return T(left(x, y) | right(x, subtract(0, y))); }
  static ANYWHERE T scale(T x, T y) { return add(left(x, 3), y); }
  static ANYWHERE T unscale(T x, T y) { return subtract(y, left(x, 2)); }
  static ANYWHERE T both(T x, T y) { return x & y; }
  static ANYWHERE T either(T x, T y) { return x | T(~y); }
  static ANYWHERE T differ(T x, T y) { return x ^ y; }
  static ANYWHERE T least(T x, T y) { return x < y ? x : y; }
  static ANYWHERE T most(T x, T y) { return x < y ? y : x; }
  static ANYWHERE T distance(T x, T y) { return x < y ? subtract(y, x) : subtract(x, y); }
  static ANYWHERE T choose(T x, T y) { return (x >= 9 && y != 5) || (x & 4) != 0 ? add(x, 1) : y; }
  static ANYWHERE T high(T x, T y) { return T((i64(i32(x)) * i64(i32(y)) + i64(x)) >> 32); }
  static ANYWHERE T ratio(T x, T y) { return T(i32(float(i16(x)) / float(u8(y) + 1))); }
  static ANYWHERE T root(T x, T y) { return T(u32(__builtin_sqrt(double(u32(x)) + u8(y)))); }
  static ANYWHERE T bits(T x, T y) {
#ifdef __CUDA_ARCH__
    return T(__popcll(u64(x)) + __clz(i32(y) | 1) + __ffs(i32(x)));
#else
    return T(__builtin_popcountll(u64(x)) + __builtin_clz(u32(y) | 1) + __builtin_ffs(i32(x)));
#endif
  }
};

constexpr u32 threads = 64;
constexpr u32 blocks = 3;

#if defined(__CUDACC__) || defined(__HIP__)
extern "C" __global__ void expressions(const u64* expected, int* wrong, i32 a, u32 b, i64 c) {
  const u32 t = threadIdx.x;
  const u32 g = blockIdx.x;
  expected += g * threads + t;
#define EXPRESSION(n, value) \
  if (u64(value) != expected[(n)*threads * blocks]) wrong[n] = 1;
#include "expressions.inc"
}
#else
int main() {
  constexpr i32 a = -12345;
  constexpr u32 b = 77;
  constexpr i64 c = 98765432123;
#define EXPRESSION(n, value)                          \
  for (u32 g = 0; g < blocks; ++g) {                  \
    for (u32 t = 0; t < threads; ++t) {               \
      const u64 result = u64(value);                  \
      std::fwrite(&result, sizeof result, 1, stdout); \
    }                                                 \
  }
#include "expressions.inc"
}
#endif
