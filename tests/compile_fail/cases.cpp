// Each case compiles as it stands, and must fail with BREAK set to its number. The first error must match
// the pattern in its comment.
#include <rafter/devices/nvidia.hpp>
#include <rafter/trace.hpp>

using namespace rafter;
using namespace rafter::literals;

#ifndef BREAK
#define BREAK 0
#endif

constexpr auto copy(std::int64_t n) {
  return kernel("copy", items(n), reads<float, 4>("x"), writes<float, 4>("y"));
}
constexpr prediction p = predict(copy(1 << 26), devices::h100_sxm);

// 1: budget_broken<.*metric::time>, .*predicted_us<[78][0-9][0-9]>, .*limit_us<200>, .*bound_is<.*dram>
RAFTER_BUDGET(p, bound_by(resource::dram), time_at_most(BREAK == 1 ? 200_us : 900_us));

// 2: wanted_bound<.*fp32>, .*predicted_percent<0>, .*limit_percent<90>, .*bound_is<.*dram>
constexpr bool in_a_function() {
  RAFTER_BUDGET(p, bound_by(BREAK == 2 ? resource::fp32 : resource::dram));
  return true;
}
static_assert(in_a_function());

// 3: predicted_kB<2147484>, .*limit_kB<2147400>
template <int Items>
struct in_a_template {
  RAFTER_BUDGET(predict(copy(Items), devices::h100_sxm), dram_bytes_at_most(BREAK == 3 ? 2147.4_MB : 3_GB));
};
template struct in_a_template<1 << 26>;

// 4: items must be at least 1
static_assert(predict(copy(BREAK == 4 ? -1 : 1), devices::h100_sxm).time > 0_s);

// 5: has no matrix unit for
static_assert(predict(kernel("k", items(1), ops<op::matrix, types::f8>()),
                      BREAK == 5 ? devices::t4 : devices::l4)
                  .time > 0_s);

// 6: a branch on a loaded value
// 8: mixed types
struct clip {
  template <class Thread, class Data>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, Data data) const {
    const auto x = t.local(data[t.global_x()]);
    if (BREAK == 6 && x < 0.0F) return;
    data[t.global_x()] = t.max(x, 0.0F);
#if BREAK == 8
    data[0] = x * 0.5;
#endif
  }
};
static_assert(trace("clip", clip{}, items(64), launch{.block = 32}, buffer<float>("data")).ops.size() == 1);

// 7: time_at_most|quantity<
#if BREAK == 7
RAFTER_BUDGET(p, time_at_most(1_MB));
#endif
