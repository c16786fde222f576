// Plain HIP kernels whose counts can be worked out by hand. A comment that starts with "finds" marks the line
// at which a test expects that finding.
#define KERNEL extern "C" __global__ void
#define EACH_ITEM(t, n) \
  for (int t = blockIdx.x * blockDim.x + threadIdx.x; t < (n); t += gridDim.x * blockDim.x)
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)

template <class T, int Size>
using vector = T __attribute__((ext_vector_type(Size)));
using float_4 = vector<float, 4>;
using int_4 = vector<int, 4>;

// Four kernels with four verdicts. The fourth is `alpha` on a small grid.

KERNEL alpha(const float* in, float* out, int n) { EACH_ITEM(t, n) out[t] = 2 * in[t] + 1; }

KERNEL beta(const float* in, float* out, int n) {
  EACH_ITEM(t, n) {
    const int i = t % 4096 * 4096 + t / 4096;
    out[i] = 2 * in[i] + 1;  // finds uncoalesced
  }
}

KERNEL gamma_(const float* in, float* out, int n) {
  EACH_ITEM(t, n) {
    float x = in[t];
    const int steps = t % 32 == 0 ? 512 : 8;
    for (int s = 0; s < steps; ++s) x = x * 0.999F + 0.001F;  // finds divergent
    out[t] = x;
  }
}

// LDS.

template <int Padding>
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + Padding];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) {
    const float value = tile[x][y];  // finds bank_conflicts
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = value;
  }
}
template __global__ void transpose<0>(const float*, float*, int);
template __global__ void transpose<1>(const float*, float*, int);

/// Lanes 16 to 23 swap their quads, and so meet lanes 0 to 7 in the banks unless each eight go together.
KERNEL wide_reads(float_4* out) {
  extern __shared__ float_4 rows[];
  const int lane = threadIdx.x;
  out[lane] = rows[lane % 32 / 8 == 2 ? lane ^ 4 : lane];
}

// Scratch.

KERNEL count_digits(const int* digits, int* out) {
  int counts[128] = {};
#pragma unroll 1
  for (int i = 0; i < 4; ++i) ++counts[digits[ITEM] >> 7 * i & 127];  // finds local_array
  out[ITEM] = counts[0] + counts[digits[0] & 127];
}

/// Its offsets are spilled, and must come back as they were.
__attribute__((amdgpu_num_vgpr(24), amdgpu_num_sgpr(32))) KERNEL crowded(const float* in, float* out,
                                                                         int rounds) {
  int offsets[72];
#pragma unroll
  for (int i = 0; i < 72; ++i) offsets[i] = (ITEM + 64 * i * rounds) % 4096;
  float sum = 0;
#pragma unroll 1
  for (int r = 0; r < rounds; ++r) {
#pragma unroll
    for (int& offset : offsets) sum += in[offset = (offset * 65 - 64 * ITEM + 64) & 4095];
  }
  out[ITEM] = sum;
}

// Ways of getting to an address.

KERNEL triangle(const float* a, float* out, int n) {
  const int column = ITEM;
  const int row = blockIdx.y;
  if (column > row) return;
  float sum = 0;
#pragma unroll 1
  for (int k = column; k <= row; ++k) sum += a[k * n + column];
  out[row * n + column] = sum;
}

KERNEL embed(const int* __restrict__ rows, const float* __restrict__ table, float* __restrict__ out) {
  out[ITEM] = table[rows[blockIdx.x] * 64 + threadIdx.x];
}

__constant__ int pitch;
__device__ __attribute__((noinline)) int scaled(int i, int by) { return i * by; }
__device__ __attribute__((noinline)) void put(float* to, int i) { to[scaled(i, pitch)] = 1; }
KERNEL calls(float* out) { put(out, ITEM); }

__device__ float buffer_load(int_4, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.f32");
/// Lanes beyond the descriptor's size load nothing.
KERNEL bounded(const float* in, float* out, int bytes) {
  const auto address = reinterpret_cast<unsigned long>(in);
  const int_4 descriptor{static_cast<int>(address), static_cast<int>(address >> 32 & 0xffff), bytes, 0x20000};
  out[ITEM] = buffer_load(descriptor, 4 * ITEM, 0, 0);
}

/// Each way of reading another lane, against its formula. It stores wherever they differ.
KERNEL lanes(int* wrong, int wave) {
  const int lane = __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
  const int found[] = {
      lane,
      __builtin_amdgcn_ds_bpermute(4 * (lane ^ 5), lane),
      __builtin_amdgcn_ds_swizzle(lane, 0x081f),
      __builtin_amdgcn_ds_swizzle(lane, 0x801b),
      __builtin_amdgcn_readlane(3 * lane, 9),
      __builtin_amdgcn_update_dpp(-1, lane, 0x0b1, 0xf, 0xf, false),
      __builtin_amdgcn_update_dpp(-1, lane, 0x113, 0xf, 0xf, false),
      __builtin_amdgcn_update_dpp(-1, lane, 0x102, 0xf, 0xf, true),
      __builtin_amdgcn_update_dpp(-1, lane, 0x121, 0x5, 0x3, false),
      lane + __builtin_amdgcn_update_dpp(0, lane, 0x140, 0xf, 0xf, true),
      lane > 6 ? __builtin_amdgcn_readfirstlane(lane) : 7,
  };
  const int expected[] = {
      static_cast<int>(threadIdx.x) % wave,
      lane ^ 5,
      lane ^ 2,
      lane ^ 3,
      27,
      lane ^ 1,
      lane % 16 >= 3 ? lane - 3 : -1,
      lane % 16 < 14 ? lane + 2 : 0,
      lane / 16 % 2 == 0 && lane % 16 < 8 ? lane / 16 * 16 + (lane + 15) % 16 : -1,
      lane + (lane ^ 15),
      7,
  };
#pragma unroll
  for (int i = 0; i < 11; ++i) {
    if (found[i] != expected[i]) wrong[i] = 1;
  }
}

// Data that decides.

KERNEL either(const float* in, float* positive, float* negative, float* all) {
  if (in[ITEM] > 0) {  // finds unknown_branches
    positive[ITEM] = in[ITEM + 64];
  } else {
    __builtin_nontemporal_store(2.0F, &negative[ITEM + 64]);
  }
  all[ITEM] = 1;
}

KERNEL search(const int* in, int* out) {
  int i = ITEM;
#pragma unroll 1
  while (in[i] != 0) i += 64;  // finds unknown_trips
  out[ITEM] = i;
}

/// The bound is the same for all lanes, so the scalar unit loads and tests it.
KERNEL ragged(const int* __restrict__ lengths, float* out) {
#pragma clang loop unroll(disable) vectorize(disable) interleave(disable)
  for (int k = 0; k < lengths[blockIdx.x]; ++k) out[64 * k + threadIdx.x] = 1;
}

// The compiler folds the `- 1` and the array's end into addresses that lie in the variable beside.
__constant__ int far_steps[8] = {32, 32, 32, 32, 32, 32, 32, 32};
__constant__ int near_steps[8] = {1, 1, 1, 1, 1, 1, 1, 1};
__device__ float first_table[1024];
__device__ float second_table[1024];

KERNEL neighbours(float* out, long n) {
  float sum = second_table[0];
  for (const float* p = first_table + threadIdx.x; p < first_table + 1024; p += 64 * n) sum += *p;
  out[threadIdx.x * near_steps[n - 1]] = sum;
}

KERNEL long_tail(const float* in, float* out) {
  out[ITEM] = in[ITEM];
  if (ITEM != 0) return;
  float sum = 0;
  for (int k = 0; k < 2000; ++k) sum += in[k];
  out[0] = sum;
}

// The barriers keep the compiler from merging the arms.
KERNEL concatenate(const float* first, const float* second, float* out, unsigned n) {
  if (ITEM < n) {
    out[ITEM] = first[ITEM];
    __syncthreads();
  } else {
    __syncthreads();
    out[ITEM] = second[ITEM - n];
  }
}

KERNEL overlap(const float* in, float* out, unsigned end, unsigned start) {
  float sum = blockIdx.x < end ? in[ITEM] : 0;
  __syncthreads();
  if (blockIdx.x >= start) sum += in[ITEM];
  out[ITEM] = sum;
}

KERNEL causal_rows(const float* in, float* out, unsigned width) {
  const unsigned row = blockIdx.x * width;
  float sum = 0;
  for (unsigned i = threadIdx.x; i <= blockIdx.x % width; i += 256) sum += in[row + i];
  __syncthreads();
  for (unsigned i = threadIdx.x; i <= blockIdx.x % width; i += 256) out[row + i] = in[row + i] * sum;
}

KERNEL window(const float* in, float* out, int width) {
  if (blockIdx.y - blockIdx.x >= static_cast<unsigned>(width)) return;
  const unsigned at = ((blockIdx.z * 128 + blockIdx.y) * 128 + blockIdx.x) * 256 + threadIdx.x;
  out[at] = in[at];
}

KERNEL swap_tiles(float* a, unsigned n) {
  if (blockIdx.x > blockIdx.y) return;
  const unsigned within = threadIdx.y * n + threadIdx.x;
  float* const below = a + 32 * (blockIdx.y * n + blockIdx.x) + within;
  float* const above = a + 32 * (blockIdx.x * n + blockIdx.y) + within;
  const float kept = *below;
  *below = *above;
  *above = kept;
}

KERNEL checked(const int* in, int* out) {
  if (in[ITEM] < 0) __builtin_trap();
  out[ITEM] = 1;
}

KERNEL total(const float* in, float* sum) {
  __hip_atomic_fetch_add(&sum[ITEM], in[ITEM], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/// A 16 by 16 by 16 product on each trip.
KERNEL products(const float_4* in, float* out, int trips) {
  const float_4 a = in[threadIdx.x];
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  const auto halves = __builtin_convertvector(a, vector<_Float16, 4>);
  float_4 sums = a;
  for (int i = 0; i < trips; ++i) sums = __builtin_amdgcn_mfma_f32_16x16x16f16(halves, halves, sums, 0, 0, 0);
  out[ITEM] = sums.x;
#elif defined(__gfx1100__) && __AMDGCN_WAVEFRONT_SIZE == 32
  const vector<_Float16, 16> halves = static_cast<_Float16>(a.x);
  vector<float, 8> sums = a.y;
  for (int i = 0; i < trips; ++i) sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(halves, halves, sums);
  out[ITEM] = sums.x;
#elif defined(__gfx1201__)
  const vector<_Float16, 8> halves = static_cast<_Float16>(a.x);
  vector<float, 8> sums = a.y;
  for (int i = 0; i < trips; ++i)
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(halves, halves, sums);
  out[ITEM] = sums.x;
#endif
}
