// Launches 100 different kernels a million times in all: many_launches once|loop|counter|random
#include <cstdlib>
#include <string>
#include <utility>

constexpr int kernels = 100;

template <int Power>
__global__ void raise(float* x, float factor, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float value = x[i];
  for (int p = 0; p < Power; ++p) value = value * value + factor;
  x[i] = value;
}

template <int... Power>
auto kernel_at(int index, std::integer_sequence<int, Power...> /*powers*/) {
  static constexpr void (*all[])(float*, float, int) = {raise<Power + 1>...};
  return all[index];
}

int main(int /*count*/, char** arguments) {
  constexpr int count = 1 << 20;
  const std::string order = arguments[1];
  float* x = nullptr;
  cudaMalloc(&x, count * sizeof(float));
  for (int i = 0; i < (order == "once" ? kernels : 1'000'000); ++i) {
    const auto kernel = kernel_at((order == "random" ? std::rand() : i) % kernels,
                                  std::make_integer_sequence<int, kernels>());
    kernel<<<count / 256, 256>>>(x, order == "counter" ? static_cast<float>(i) : 1, count);
  }
}
