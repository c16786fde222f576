// A D2Q9 lattice Boltzmann solver for the flow round a cylinder: lattice_boltzmann WIDTH HEIGHT STEPS
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

struct lattice {
  int width;
  int height;
  float* f;  // nine planes
};

__device__ int along_x(int q) { return q % 3 - 1; }
__device__ int along_y(int q) { return q / 3 - 1; }

__global__ void bounce_back(lattice l, const int* cells, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int plane = l.width * l.height;
  l.f[(8 - i % 9) * plane + cells[i]] = l.f[i % 9 * plane + cells[i]];
}

__global__ void collide_and_stream(lattice from, float* to, float relaxation) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  if (x < 1 || x >= from.width - 1 || y < 1 || y >= from.height - 1) return;
  const int plane = from.width * from.height;
  float f[9];
  float density = 0;
  float u = 0;
  float v = 0;
  for (int q = 0; q < 9; ++q) {
    f[q] = from.f[q * plane + (y - along_y(q)) * from.width + x - along_x(q)];
    density += f[q];
    u += along_x(q) * f[q];
    v += along_y(q) * f[q];
  }
  u /= density;
  v /= density;
  for (int q = 0; q < 9; ++q) {
    const float weight = (along_x(q) == 0 ? 4 : 1) * (along_y(q) == 0 ? 4 : 1) / 36.0F;
    const float along = along_x(q) * u + along_y(q) * v;
    const float balanced = weight * density * (1 + 3 * along + 4.5F * along * along - 1.5F * (u * u + v * v));
    to[q * plane + y * from.width + x] = f[q] + relaxation * (balanced - f[q]);
  }
}

__global__ void sense(lattice l, const int* cells, int count, float* sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sums[i] += l.f[5 * l.width * l.height + cells[i]];
}

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* on_device = nullptr;
  cudaMalloc(&on_device, values.size() * sizeof(T));
  cudaMemcpy(on_device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return on_device;
}

const int* circle(int count, float radius, int width, int height) {
  std::vector<int> cells(count);
  for (int i = 0; i < count; ++i) {
    const float angle = 6.2832F * i / count;
    cells[i] = static_cast<int>(height / 2 + radius * std::sin(angle)) * width +
               static_cast<int>(width / 4 + radius * std::cos(angle));
  }
  return uploaded(cells);
}

int main(int count, char** arguments) {
  if (count != 4) return 1;
  const int width = std::atoi(arguments[1]);
  const int height = std::atoi(arguments[2]);
  const int steps = std::atoi(arguments[3]);
  std::vector<float> f(9 * width * height, 1 / 9.0F);
  lattice now{width, height, uploaded(f)};
  float* next = uploaded(f);
  const int* const wall = circle(288, 20, width, height);
  const int* const sensors = circle(305, 40, width, height);
  float* const sums = uploaded(std::vector<float>(305));

  for (int step = 0; step < steps; ++step) {
    bounce_back<<<2, 256>>>(now, wall, 288);
    collide_and_stream<<<dim3((width + 255) / 256, height), 256>>>(now, next, 1.8F);
    std::swap(now.f, next);
    sense<<<2, 256>>>(now, sensors, 305, sums);
  }
  cudaMemcpy(f.data(), now.f, f.size() * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%d steps of %d by %d cells\n", steps, width, height);
  return 0;
}
