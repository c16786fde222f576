// Each is given an `out` that is too small for all its threads. Only the last four must overrun it.
extern "C" {

__global__ void below_count(const int* in, int* out, int* /*other*/) {
  if (static_cast<int>(threadIdx.x) < *in) out[threadIdx.x] = 1;
}

__global__ void until_zero(const int* in, int* out, int* /*other*/) {
#pragma unroll 1
  for (int i = 0; in[i] != 0; ++i) out[32 * i] = 1;
}

__global__ void in_one_arm(const int* in, int* out, int* other) {
  if (in[threadIdx.x] > 0) {
    for (int i = 0; i < 8; ++i) atomicAdd(&other[i], 1);
  } else {
    for (int i = 0; i < 8; ++i) atomicAdd(&out[threadIdx.x], i + 1);
  }
}

__global__ void after_branch(const int* in, int* out, int* other) {
  if (in[threadIdx.x] > 0) {
    for (int i = 0; i < 8; ++i) atomicAdd(&other[i], 1);
  }
  if (threadIdx.x < 48) out[threadIdx.x] = 1;
}

__global__ void after_loop(const int* in, int* out, int* other) {
#pragma unroll 1
  for (int i = 0; in[i + threadIdx.x] != 0; ++i) other[i] = 1;
  out[threadIdx.x] = 1;
}

__global__ void many_stores(int* out) {
  for (int i = 0; i < 8; ++i) out[64 * i + threadIdx.x] = 1;
}

__global__ void before_exit(const int* in, int* out, int* other) {
  out[threadIdx.x] = 1;
  if (in[threadIdx.x] == 0) return;
  for (int i = 0; i < 8; ++i) atomicAdd(&other[i], 1);
}
}
