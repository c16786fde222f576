// What the tests share: either version of Catch2, seeded random kernels, and the optional reference data.
#pragma once

#include <rafter/catch2.hpp>
#if CATCH_VERSION_MAJOR >= 3
#include <catch2/catch_approx.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
using Catch::Approx;
#endif

#include <random>
#include <sstream>

#include <rafter/devices/catalogue.hpp>
#include <rafter/rafter.hpp>

using namespace rafter;
using namespace rafter::literals;

inline auto mentions(const std::string& text) {
#if CATCH_VERSION_MAJOR >= 3
  return Catch::Matchers::ContainsSubstring(text);
#else
  return Catch::Matchers::Contains(text);
#endif
}

inline Approx near(double value, double share = 0.01) { return Approx(value).epsilon(share); }

inline constexpr const gpu& h100 = devices::h100_sxm;

constexpr auto saxpy(std::int64_t n) {
  return kernel("saxpy", items(n), reads<float>("x"), reads<float>("y"), writes<float>("y"),
                ops<op::fma, float>());
}

class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  int between(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  /// One that every device of the catalogue can run.
  dynamic_kernel kernel() {
    dynamic_kernel k{"random",
                     {std::int64_t{between(1, 9)} << between(0, 20), one_in(3) ? between(1, 3000) : 1}};
    k.launch = {.block = {32 * between(1, 8), one_in(4) ? 2 : 1},
                .grid = one_in(4) ? between(1, 4000) : 0,
                .registers = between(0, 64),
                .shared = data_size(one_in(3) ? between(0, 30000) : 0),
                .barriers = one_in(4) ? 2.0 : 0.0,
                .threads = between(1, 4)};
    k.cache = among({cache_state::warm, cache_state::cold});
    for (int i = between(1, 5); i > 0; --i) append(k, access(intern("buffer " + std::to_string(i))));
    for (int i = between(0, 3); i > 0; --i) {
      const double count = between(1, 200);
      k.ops.push_back({{.lane_use = among({1.0, 0.25}), .chain = one_in(3) ? count : 0},
                       among({op::add, op::mul, op::fma, op::div}),
                       among({element::f32, element::f64, element::i32}),
                       element::f32,
                       count});
    }
    return k;
  }

  access_term access(std::string_view buffer) {
    access_term a = among({reads<float>(buffer), reads<double>(buffer), reads<float, 4>(buffer),
                           writes<float>(buffer), atomics<int>(buffer)});
    switch (between(0, 5)) {
      case 0: return a.stride(between(-40, 40)).offset(between(-9, 9));
      case 1: return a.stride(between(0, 3)).loop(between(1, 30), between(0, 500));
      case 2: return a.random(data_size(64 << between(0, 24))).batch(between(0, 1));
      case 3: return a.footprint(data_size(4096 << between(0, 16)));
      default: return a.times(among({0.5, 1.0, 3.0}));
    }
  }

 private:
  std::mt19937 engine_;
};
