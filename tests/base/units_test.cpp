#include "support.hpp"

template <class A, class B>
concept addable = requires(A a, B b) {
  a + b;
};

static_assert(addable<data_size, data_size> && !addable<data_size, time_span> && !addable<data_size, double>);
static_assert(std::is_same_v<decltype(1_GB / 1_s), bandwidth> &&
              std::is_same_v<decltype(1_cycles / 1_GHz), time_span>);
static_assert(1_MB != 1_MiB && 1_MiB / 1_KiB == 1024 && size_of<float>(8) == 32_B);

TEST_CASE("constant evaluation agrees with the maths library") {
  constexpr double roots[] = {math::sqrt(2), math::sqrt(1e-40), math::sqrt(7e30)};
  constexpr double powers[] = {math::exp(-20.5), math::exp(3), math::log(1e-9), math::log(1.999)};
  CHECK(roots[0] == near(std::sqrt(2), 1e-14));
  CHECK(roots[1] / 1e-20 == near(1, 1e-14));
  CHECK(roots[2] == near(std::sqrt(7e30), 1e-14));
  CHECK(powers[0] == near(std::exp(-20.5), 1e-13));
  CHECK(powers[1] == near(std::exp(3), 1e-13));
  CHECK(powers[2] == near(std::log(1e-9), 1e-13));
  CHECK(powers[3] == near(std::log(1.999), 1e-13));
}

TEST_CASE("quantities print with three digits and their unit") {
  CHECK(fmt::format("{} {} {} {}", 269.4_us, 999.7_ns, 1_MiB, 3352_GBps) == "269 us 1 us 1.05 MB 3352 GB/s");
}
