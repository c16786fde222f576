// Real kernels, never used for fitting. Compiled with the vectoriser and unroller off, so that one trip of a
// loop here is one item of its description in cases.cpp.
#include "validation/kernels.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

namespace rafter::bench {
namespace {

#if defined(__AVX512F__)
constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX2__)
constexpr std::size_t vector_bytes = 32;
#else
constexpr std::size_t vector_bytes = 16;
#endif
constexpr std::size_t lanes = vector_bytes / 4;
constexpr std::size_t word_lanes = vector_bytes / 8;

using floats [[gnu::vector_size(vector_bytes), gnu::aligned(4), gnu::may_alias]] = float;
using ints [[gnu::vector_size(vector_bytes), gnu::aligned(4), gnu::may_alias]] = std::int32_t;
using words [[gnu::vector_size(vector_bytes), gnu::aligned(8), gnu::may_alias]] = std::uint64_t;
using key [[gnu::may_alias]] = std::uint32_t;
using word [[gnu::may_alias]] = std::uint64_t;

#define RAFTER_KERNEL(name, Out, In)                                                                       \
  [[gnu::always_inline]] inline double name##_body(Out* __restrict, const In* __restrict,                  \
                                                   const In* __restrict, std::size_t, operands&);          \
  double name(operands& o) {                                                                               \
    return name##_body(static_cast<Out*>(o.out), static_cast<const In*>(o.a), static_cast<const In*>(o.b), \
                       o.trips, o);                                                                        \
  }                                                                                                        \
  inline double name##_body([[maybe_unused]] Out* __restrict out, [[maybe_unused]] const In* __restrict a, \
                            [[maybe_unused]] const In* __restrict b, std::size_t n,                        \
                            [[maybe_unused]] operands& o)

#define RAFTER_UNROLLED _Pragma("GCC unroll 16")

floats at(const float* address) { return *reinterpret_cast<const floats*>(address); }

double total(floats v) {
  double sum = 0;
  RAFTER_UNROLLED for (std::size_t lane = 0; lane < lanes; ++lane) sum += v[lane];
  return sum;
}

floats square_root(floats v) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xffff, v);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(v);
#elif defined(__SSE2__)
  return _mm_sqrt_ps(v);
#else
  return vsqrtq_f32(v);
#endif
}

words gathered(const word* base, words index) {
#if defined(__AVX512F__)
  words fresh{};
  asm volatile(""
               : "+v"(fresh));  // a gather merges into its destination, and GCC would chain them through one
  return words(_mm512_mask_i64gather_epi64(__m512i(fresh), 0xff, __m512i(index), base, 8));
#elif defined(__AVX2__)
  words fresh{};
  words all = ~fresh;
  asm volatile(""
               : "+x"(fresh),
                 "+x"(all));  // a gather merges into its destination, and GCC would chain them through one
  return words(_mm256_mask_i64gather_epi64(__m256i(fresh), reinterpret_cast<const long long*>(base),
                                           __m256i(index), __m256i(all), 8));
#else
  return words{base[index[0]], base[index[1]]};
#endif
}

/// Without the instruction: the bits of each byte, summed in parallel.
words bit_counts(words x) {
#ifdef __AVX512VPOPCNTDQ__
  return words(_mm512_popcnt_epi64(__m512i(x)));
#else
  x -= x >> 1 & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
#endif
}

words summed_counts(words x) {
#ifdef __AVX512VPOPCNTDQ__
  return x;
#else
  x = (x & 0x00ff00ff00ff00ff) + (x >> 8 & 0x00ff00ff00ff00ff);
  x += x >> 16;
  return (x + (x >> 32)) & 0xffff;
#endif
}

RAFTER_KERNEL(fill, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] = floats{} + factor_a;
  return 0;
}

RAFTER_KERNEL(copy, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] = a[i];
  return 0;
}

RAFTER_KERNEL(scale, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] = factor_a * a[i];
  return 0;
}

RAFTER_KERNEL(triad, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] = a[i] + factor_a * b[i];
  return 0;
}

RAFTER_KERNEL(saxpy, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] += factor_a * a[i];
  return 0;
}

RAFTER_KERNEL(sum_1, floats, floats) {
  floats sum{};
  for (std::size_t i = 0; i < n; ++i) sum += a[i];

  return total(sum);
}

RAFTER_KERNEL(sum_8, floats, floats) {
  floats sums[8]{};
  for (std::size_t i = 0; i < 8 * n; i += 8) {
    RAFTER_UNROLLED for (std::size_t k = 0; k < 8; ++k) sums[k] += a[i + k];
  }
  return total(((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7])));
}

RAFTER_KERNEL(dot_4, floats, floats) {
  floats sums[4]{};
  for (std::size_t i = 0; i < 4 * n; i += 4) {
    RAFTER_UNROLLED for (std::size_t k = 0; k < 4; ++k) sums[k] += a[i + k] * b[i + k];
  }
  return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

RAFTER_KERNEL(prefix_sum, float, float) {
  float sum = 0;
  for (std::size_t i = 0; i < n; ++i) out[i] = sum += a[i];
  return sum;
}

RAFTER_KERNEL(field_sum, word, word) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += a[i * record_words];
  return static_cast<double>(sum >> 16U);
}

RAFTER_KERNEL(stencil_3, floats, float) {
  for (std::size_t i = 0; i < n; ++i)
    out[i] = (at(a + i * lanes - 1) + at(a + i * lanes + 1)) * factor_a + at(a + i * lanes);
  return 0;
}

RAFTER_KERNEL(stencil_5, floats, float) {
  const std::size_t pitch = o.pitch;
  for (std::size_t row = o.rows; row != 0; --row, a += pitch, out += n) {
    for (std::size_t i = 0; i < n; ++i) {
      const float* const centre = a + i * lanes;
      out[i] = ((at(centre - 1) + at(centre + 1)) + (at(centre - pitch) + at(centre + pitch))) * factor_a +
               at(centre);
    }
  }
  return 0;
}

RAFTER_KERNEL(gemm_tile, floats, float) {
  floats tile[gemm_rows][gemm_vectors]{};
  for (std::size_t k = 0; k < n; ++k, a += gemm_rows, b += gemm_vectors * lanes) {
    RAFTER_UNROLLED for (std::size_t row = 0; row < gemm_rows; ++row) {
      RAFTER_UNROLLED for (std::size_t v = 0; v < gemm_vectors; ++v) tile[row][v] +=
          a[row] * at(b + v * lanes);
    }
  }
  RAFTER_UNROLLED for (std::size_t i = 0; i < gemm_rows * gemm_vectors; ++i) out[i] =
      tile[i / gemm_vectors][i % gemm_vectors];
  return 0;
}

RAFTER_KERNEL(polynomial, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) {
    floats y = floats{} + factor_a;
    RAFTER_UNROLLED for (int term = 0; term < polynomial_degree; ++term) y = y * a[i] + factor_a;
    out[i] = y;
  }
  return 0;
}

RAFTER_KERNEL(normalise, floats, floats) {
  for (std::size_t i = 0; i < n; ++i) out[i] = a[i] / square_root(a[i] * a[i] + b[i] * b[i]);
  return 0;
}

RAFTER_KERNEL(dequantise, floats, ints) {
  for (std::size_t i = 0; i < n; ++i) out[i] = __builtin_convertvector(a[i] >> 8 & 0xff, floats) * factor_a;
  return 0;
}

RAFTER_KERNEL(transpose, float, float) {
  const std::size_t rows = o.rows;
  for (std::size_t row = 0; row < rows; ++row, out += n) {
    for (std::size_t i = 0; i < n; ++i) out[i] = a[i * rows + row];
  }
  return 0;
}

RAFTER_KERNEL(gather, key, key) {
  for (std::size_t i = 0; i < n; ++i) out[i] = b[a[i]];
  return 0;
}

RAFTER_KERNEL(histogram, key, key) {
  for (std::size_t i = 0; i < n; ++i) ++out[a[i] % cpu_histogram_bins];
  return 0;
}

RAFTER_KERNEL(hash_fnv, word, word) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t i = 0; i < n; ++i) hash = (hash ^ a[i]) * 0x100000001b3;
  return static_cast<double>(hash >> 16U);
}

RAFTER_KERNEL(hash_mix, word, word) {
  for (std::size_t i = 0; i < n; ++i) {
    std::uint64_t x = a[i];
    x = (x ^ x >> 33U) * 0xff51afd7ed558ccd;
    x = (x ^ x >> 33U) * 0xc4ceb9fe1a85ec53;
    out[i] = x ^ x >> 33U;
  }
  return 0;
}

using link = void*;

RAFTER_KERNEL(pointer_chase, word, link) {
  const auto* node = o.state == 1 ? a : a + o.state / 8;
  for (; n != 0; --n) node = static_cast<void* const*>(*node);
  o.state = 8 * static_cast<std::uint64_t>(node - a);
  return static_cast<double>(o.state);
}

/// The salt changes from call to call, so that no predictor learns the data.
std::uint32_t next_salt(operands& o) {
  return static_cast<std::uint32_t>(o.state = o.state * 0x2c9277b5 % 0x100000000 + 0x3c6ef372) | 1U;
}

RAFTER_KERNEL(branchy_filter, key, key) {
  const std::uint32_t salt = next_salt(o);
  const key* const first = out;
  for (std::size_t i = 0; i < n; ++i) {
    if (static_cast<std::int32_t>(a[i] * salt) < 0) *out++ = a[i];
  }
  return static_cast<double>(out - first);
}

RAFTER_KERNEL(branchless_filter, key, key) {
  const std::uint32_t salt = next_salt(o);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < n; ++i) {
    out[kept] = a[i];
    kept += a[i] * salt >> 31U;
  }
  return static_cast<double>(kept);
}

/// One document against a vector of queries, which are gathered again for every document.
RAFTER_KERNEL(hamming_gather, words, word) {
  words index{};
  RAFTER_UNROLLED for (std::size_t lane = 0; lane < word_lanes; ++lane) index[lane] = lane * document_words;
  for (std::size_t i = 0; i < n; ++i, a += document_words) {
    const word* queries = b;
    asm volatile("" : "+r"(queries));  // as if the store might have changed them
    words counts{};
    RAFTER_UNROLLED for (std::size_t w = 0; w < document_words; ++w) counts +=
        bit_counts(gathered(queries + w, index) ^ a[w]);
    out[i] = summed_counts(counts);
  }
  return 0;
}

/// The same with the queries hoisted into planes, one a word.
RAFTER_KERNEL(hamming_planar, words, word) {
  words planes[document_words];
  RAFTER_UNROLLED for (std::size_t w = 0; w < document_words; ++w) {
    RAFTER_UNROLLED for (std::size_t lane = 0; lane < word_lanes; ++lane) planes[w][lane] =
        b[lane * document_words + w];
  }
  for (std::size_t i = 0; i < n; ++i, a += document_words) {
    words counts{};
    RAFTER_UNROLLED for (std::size_t w = 0; w < document_words; ++w) counts += bit_counts(planes[w] ^ a[w]);
    out[i] = summed_counts(counts);
  }
  return 0;
}

}  // namespace

#define RAFTER_ENTRY(name) \
  { #name, name }
extern "C" const compiled_kernel RAFTER_KERNEL_TABLE[] = {
    RAFTER_ENTRY(fill),           RAFTER_ENTRY(copy),           RAFTER_ENTRY(scale),
    RAFTER_ENTRY(triad),          RAFTER_ENTRY(saxpy),          RAFTER_ENTRY(sum_1),
    RAFTER_ENTRY(sum_8),          RAFTER_ENTRY(dot_4),          RAFTER_ENTRY(prefix_sum),
    RAFTER_ENTRY(field_sum),      RAFTER_ENTRY(stencil_3),      RAFTER_ENTRY(stencil_5),
    RAFTER_ENTRY(gemm_tile),      RAFTER_ENTRY(polynomial),     RAFTER_ENTRY(normalise),
    RAFTER_ENTRY(dequantise),     RAFTER_ENTRY(transpose),      RAFTER_ENTRY(gather),
    RAFTER_ENTRY(histogram),      RAFTER_ENTRY(hash_fnv),       RAFTER_ENTRY(hash_mix),
    RAFTER_ENTRY(pointer_chase),  RAFTER_ENTRY(branchy_filter), RAFTER_ENTRY(branchless_filter),
    RAFTER_ENTRY(hamming_gather), RAFTER_ENTRY(hamming_planar), {nullptr, nullptr}};

}  // namespace rafter::bench
