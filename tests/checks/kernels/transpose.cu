constexpr int tile_side = 32;
constexpr int block_rows = 8;

__global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float tile[tile_side][tile_side + 1];
  const int x = blockIdx.x * tile_side + threadIdx.x;
  const int y = blockIdx.y * tile_side + threadIdx.y;
  for (int j = 0; j < tile_side; j += block_rows) {
    tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  }
  __syncthreads();
  const int column = blockIdx.y * tile_side + threadIdx.x;
  const int row = blockIdx.x * tile_side + threadIdx.y;
  for (int j = 0; j < tile_side; j += block_rows) {
    out[(row + j) * n + column] = tile[threadIdx.x][threadIdx.y + j];
  }
}
