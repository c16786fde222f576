// The interface of the validation kernels, which are compiled once for each instruction set.
// It includes nothing with inline functions, so that no wide instruction can leak into the rest of a program.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rafter::bench {

struct operands {
  void* out = nullptr;
  const void* a = nullptr;
  const void* b = nullptr;
  std::size_t trips = 0;    ///< of the hot loop
  std::size_t rows = 1;     ///< of an outer loop round it
  std::size_t pitch = 0;    ///< elements from one row to the next
  std::uint64_t state = 1;  ///< carried from one call to the next
};

using kernel_function = double (*)(operands&);

struct compiled_kernel {
  const char* name;
  kernel_function run;
};

inline constexpr float factor_a = 0.75F;
inline constexpr int polynomial_degree = 12;
inline constexpr std::uint32_t cpu_histogram_bins = 512;
inline constexpr std::size_t gemm_rows = 4;     ///< of the register tile
inline constexpr std::size_t gemm_vectors = 3;  ///< across it
inline constexpr std::size_t record_words = 32;
inline constexpr std::size_t document_words = 4;

/// Each ends with a null entry.
extern "C" const compiled_kernel rafter_kernels_sse2[], rafter_kernels_avx2[], rafter_kernels_avx512[],
    rafter_kernels_avx512_popcount[], rafter_kernels_neon[];

}  // namespace rafter::bench
