// What must hold for any kernel on any device of the catalogue.
#include "support.hpp"

namespace {

constexpr double rounding = 1 + 1e-9;

template <class Check>
void for_random_kernels(unsigned seed, Check check) {
  dice d(seed);
  devices::for_each_device([&](const auto& device) {
    for (int round = 0; round < 60; ++round) {
      INFO(device.id << ", round " << round);
      check(d.kernel(), device, d);
    }
  });
}

/// Every rate doubled and every latency halved.
template <class Owner>
void speed_up(Owner& owner) {
  for_each_figure(owner, []<class Q>(const char*, figure<Q>& f) {
    if constexpr (std::is_same_v<Q, bandwidth> || std::is_same_v<Q, event_rate> ||
                  std::is_same_v<Q, frequency>)
      f.value *= 2;
    if constexpr (std::is_same_v<Q, time_span>) f.value /= 2;
  });
}

gpu with_faster_memory(gpu d) {
  datasheet sheet = datasheet_of(d);
  sheet.dram = 1.5 * sheet.dram;
  return make_gpu(sheet, d);
}
cpu with_faster_memory(cpu d) {
  speed_up(d.levels[cpu_memory::dram]);
  return d;
}

}  // namespace

TEST_CASE("time is finite and never under the floor") {
  for_random_kernels(5, [](const dynamic_kernel& k, const auto& device, dice&) {
    const prediction p = predict(k, device);
    REQUIRE(math::within(p.time.value, 1e-12, 1e12));
    REQUIRE(p.duration >= p.floor);
    REQUIRE(p.time >= p.duration);
    REQUIRE(p.pressure(p.bound) == 1);
    for (const resource r : every<resource>()) REQUIRE(math::within(p.pressure(r), 0, 1));
    for (const finding& f : findings(k, device)) REQUIRE(math::within(f.after.value, 1e-15, 1e12));
  });
}

TEST_CASE("more bytes or operations never cost less") {
  for_random_kernels(6, [](const dynamic_kernel& k, const auto& device, dice& d) {
    const double before = predict(k, device).time.value;
    dynamic_kernel more = k;
    append(more, d.access("another"));
    CHECK(predict(more, device).time.value * rounding >= before);
    more = k;
    for (operation& o : more.ops) o.count *= 1.5;
    append(more, ops<op::add, float>(d.between(1, 50)));
    CHECK(predict(more, device).time.value * rounding >= before);
  });
}

TEST_CASE("a faster device is never slower") {
  for_random_kernels(7, [](const dynamic_kernel& k, const auto& device, dice&) {
    const double before = predict(k, device).time.value * rounding;
    CHECK(predict(k, at_clock(device, 1.3 * device.clock)).time.value <= before);
    CHECK(predict(k, with_faster_memory(device)).time.value <= before);
  });
}

TEST_CASE("compile time and run time agree") {
  constexpr auto varied = [](int i) {
    return kernel("k", items(300 << i, 1 + 37 * i), stencil<float>("u", 300 << i),
                  reads<int>("table").random(1_MiB * (1 + 9 * i)).after("u"),
                  writes<double>("v").stride(1 + i), ops<op::fma, float>(3 * i).dependent());
  };
  const auto compare_on = [&]<const auto & Device>() {
    constexpr prediction constant[] = {predict(varied(0), Device), predict(varied(3), Device),
                                       predict(varied(7), Device)};
    std::size_t next = 0;
    for (const int i : {0, 3, 7})
      CHECK(predict(to_dynamic(varied(i)), Device).time / constant[next++].time == near(1, 1e-9));
  };
  compare_on.template operator()<devices::h100_sxm>();
  compare_on.template operator()<devices::mi300x>();
  compare_on.template operator()<devices::zen5>();
}
