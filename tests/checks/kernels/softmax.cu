// A warp takes a row of 256 values.
template <int PerLane>
__global__ void softmax(const float* in, float* out, int width) {
  const int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  float values[PerLane];
  float largest = -1e30f;
  for (int k = 0; k < PerLane; ++k) {
    values[k] = in[row * width + k * 32 + lane];
    largest = fmaxf(largest, values[k]);
  }
  for (int m = 16; m > 0; m /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, m));
  float sum = 0;
  for (int k = 0; k < PerLane; ++k) sum += values[k] = __expf(values[k] - largest);
  for (int m = 16; m > 0; m /= 2) sum += __shfl_xor_sync(~0U, sum, m);
  const float scale = __fdividef(1, sum);
  for (int k = 0; k < PerLane; ++k) {
    out[row * width + k * 32 + lane] = values[k] * scale;
  }
}

template __global__ void softmax<8>(const float*, float*, int);
