// It has a fault from the start: neighbouring threads store a row apart.
__global__ void columns(const float* in, const float* bias, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const float value = in[y * n + x];
  const float shift = bias[y * n + x];
  out[x * n + y] = value / 3.0f + shift;
}
