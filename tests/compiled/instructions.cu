// Kernels that make the compiler use its rarer instructions. They are only compiled and read.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cassert>
#include <cstdio>

extern "C" __global__ void maths(float* f, double* d, long long* n) {
  const unsigned i = threadIdx.x;
  f[i] = sinf(f[i]) + powf(f[i + 32], 1.5F) + erff(f[i + 64]) / sqrtf(f[i + 96]) + rintf(tanhf(f[i + 128]));
  d[i] = cos(d[i]) + exp(d[i + 32]) + log(d[i + 64]) / sqrt(d[i + 96]) + floor(fmax(d[i + 128], 1.0));
  n[i] = n[i] / n[i + 32] + static_cast<long long>(d[i]) + min(n[i + 64], n[i + 96]) + llabs(n[i + 128]);
}

extern "C" __global__ void halves(__half2* h, __nv_bfloat162* b, float* f) {
  const unsigned i = threadIdx.x;
  h[i] = __hmax2(__hfma2(h[i], h[i + 32], h2exp(h[i + 64])), __hgt2(h[i + 96], h[i + 128]));
  b[i] = __floats2bfloat162_rn(f[i], f[i + 32]) * b[i];
  if (__hbgt2(h[i + 160], h[i + 192]))
    f[i] = __half2float(h[i].x) + static_cast<float>(__half2int_rz(h[i].y));
}

extern "C" __global__ void bits(unsigned* u, int* s) {
  const unsigned i = threadIdx.x;
  const unsigned a = u[i];
  const unsigned b = u[i + 32];
  u[i] = __vabsdiffu4(a, b) + __vadd2(a, b) + __vmaxs2(a, b) + __vsadu4(a, b) + __usad(a, b, i) +
         __fns(a, i, 1) + __dp2a_lo(a, b, i) + __vimax3_u32(a, b, i) + __viaddmin_u32(a, b, i) +
         __umul24(a, b) + __vaddss4(a, b);
  s[i] = __match_any_sync(~0U, a) + __syncthreads_count(a > b) + __syncthreads_or(a == b) + __activemask() +
         __ballot_sync(~0U, a < 7) + static_cast<int>(clock64()) +
         static_cast<short>(min(max(s[i], -32768), 32767));
  __nanosleep(a);
  __threadfence_system();
}

extern "C" __global__ void updates(float* f, double* d, __half2* h, unsigned long long* n, int* i) {
  __shared__ float sum[32];
  __shared__ int most;
  sum[threadIdx.x % 32] = 0;
  atomicAdd(sum + threadIdx.x % 7, f[threadIdx.x]);
  atomicMax(&most, i[threadIdx.x]);
  atomicAdd(f, sum[0]);
  atomicAdd(d + threadIdx.x, 1.0);
  atomicAdd(h + threadIdx.x, h[64]);
  i[threadIdx.x] = static_cast<int>(atomicCAS(n, 0, 1)) + atomicExch(i + 64, most);
  asm volatile("prefetch.global.L2 [%0];" ::"l"(f + 64));
}

extern "C" __global__ void images(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float* out) {
  const int x = static_cast<int>(threadIdx.x);
  out[x] = tex2D<float>(texture, static_cast<float>(x), 1) + tex1Dfetch<float>(texture, x) +
           tex2Dgather<float4>(texture, 1, 2).y + surf2Dread<float>(surface, 4 * x, 0);
  surf2Dwrite(out[x], surface, 4 * x, 1);
}

template <class Input, class Sum, int M, int N, int K, class Stored = Input>
__device__ void multiply(const void* a, void* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, M, N, K, Input, row_major> left;
  fragment<matrix_b, M, N, K, Input, col_major> right;
  fragment<accumulator, M, N, K, Sum> sum;
  fill_fragment(sum, Sum{});
  load_matrix_sync(left, static_cast<const Stored*>(a), 32);
  load_matrix_sync(right, static_cast<const Stored*>(a) + 1024, 32);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(static_cast<Sum*>(c), sum, 32, mem_row_major);
}

extern "C" __global__ void products(const char* a, char* c) {
  multiply<half, float, 16, 16, 16>(a, c);
  multiply<signed char, int, 16, 16, 16>(a, c + 4096);
#if __CUDA_ARCH__ >= 800
  multiply<nvcuda::wmma::precision::tf32, float, 16, 16, 8, float>(a, c + 8192);
  multiply<double, double, 8, 8, 4>(a, c + 12288);
#endif
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int twice(int n) { return 2 * n; }
__device__ __noinline__ int thrice(int n) { return 3 * n; }
__device__ int (*const scalings[])(int) = {twice, thrice};

extern "C" __global__ void calls(int* out, int n) {
  assert(n > 0);
  out[scalings[n % 2](static_cast<int>(threadIdx.x))] = fibonacci(n);
  if (n == 77) printf("%d\n", n);
}

extern "C" __global__ void whole_grid(int* out) {
  out[threadIdx.x] = 1;
  cooperative_groups::this_grid().sync();
#if __CUDA_ARCH__ >= 900
  __shared__ int mine[32];
  const auto cluster = cooperative_groups::this_cluster();
  mine[threadIdx.x % 32] = out[threadIdx.x];
  cluster.sync();
  out[32] = cluster.map_shared_rank(mine, 0)[threadIdx.x % 32];
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// sm_75 adds a uniform base to a 64-bit offset.
extern "C" __global__ void copy_rows(const float* in, float* out, int pitch) {
  const size_t i = static_cast<size_t>(blockIdx.x) * pitch + threadIdx.x;
  out[i] = in[i];
}
