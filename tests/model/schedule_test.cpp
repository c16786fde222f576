#include <rafter/analysis/savings.hpp>

#include "support.hpp"

namespace {

using describing::direction;
using any_step = sequence_step<dynamic_kernel>;

any_step lasting(time_span time, int stream = 0, direction way = direction::unstated) {
  return {.kernel = {"work", 1}, .time = time, .submitted = {.stream = stream, .direction = way}};
}

any_step waiting(int stream, int waits_for) {
  return {.kernel = {"wait", 1}, .submitted = {stream, waits_for}};
}

sequence_prediction as_program(std::vector<any_step> steps, double repeat = 1, time_span host = {}) {
  return predict(dynamic_sequence{"program", host, std::move(steps), repeat, /*once=*/true}, h100);
}

}  // namespace

TEST_CASE("a host that waits pays for its launch and for the kernel, and one that does not for the longer") {
  CHECK(as_program({lasting(10_us)}, 1000, 4_us).time.value == near(10'004e-6, 1e-9));
  CHECK(as_program({lasting(3_us)}, 1000, 4_us).time.value == near(4003e-6, 1e-9));
  const sequence_prediction waited =
      as_program({lasting(10_us), waiting(describing::the_host, 0)}, 1000, 4_us);
  CHECK(waited.time.value == near(14e-3, 1e-9));
  CHECK(waited.device_idle == near(4.0 / 14, 1e-9));
}

TEST_CASE("a pipeline goes at the pace of its slowest engine") {
  const auto on = [](int stream) {
    return std::vector{lasting(30_us, stream, direction::to_device), lasting(20_us, stream),
                       lasting(10_us, stream, direction::to_host)};
  };
  std::vector<any_step> two = on(1);
  for (const any_step& step : on(2)) two.push_back(step);
  CHECK(as_program(on(1), 1000).time.value == near(60e-3, 1e-9));
  CHECK(as_program(two, 500).time.value == near(30e-3 + 30e-6, 1e-9));
}

TEST_CASE("kernels of two streams overlap only as far as they leave the device unfilled") {
  const auto speed_up = [](const dynamic_kernel& k) {
    return as_program({{k}, {k}}).time / as_program({{k}, {.kernel = k, .submitted = {.stream = 1}}}).time;
  };
  CHECK(speed_up(to_dynamic(saxpy(1 << 26))) == near(1));
  CHECK(speed_up(to_dynamic(kernel("small", items(256), ops<op::fma, float>(1e5).dependent()))) == near(2));
}

TEST_CASE("a step that stands for many launches brings in the bytes of each") {
  const auto reading = [](std::string_view buffer) {
    return any_step{to_dynamic(kernel(buffer, items(1 << 18), reads<float>(buffer)))};
  };
  const auto tiles = [&](double repeat, double varied, double launches, int number = 0) {
    any_step step = reading(number == 0 ? "tiles" : "other tiles");
    step.repeat = repeat;
    step.submitted.sample = {number, launches, varied};
    return step;
  };
  const auto mebibytes = [](std::vector<any_step> steps) {
    return as_program(std::move(steps)).dram.read / 1_MiB;
  };
  const any_step table = reading("table");
  const any_step ten_turns{.kernel = {"loop", 1}, .members = 2, .repeat = 10};

  CHECK(mebibytes({table, tiles(4, 1, 4), table}) == near(1 + 4));
  CHECK(mebibytes({table, tiles(400, 1, 400), table}) == near(1 + 400 + 1));
  CHECK(mebibytes({ten_turns, tiles(4, 1, 4), table}) == near(4 + 1));
  CHECK(mebibytes({ten_turns, tiles(4, 1, 40), table}) == near(40 + 1));
  CHECK(mebibytes({ten_turns, tiles(4, 9.0 / 39, 10), table}) == near(10 + 1));
  CHECK(mebibytes({ten_turns, tiles(1, 1, 20), tiles(1, 1, 20)}) == near(20));
  CHECK(mebibytes({ten_turns, tiles(400, 1, 400), tiles(400, 1, 400, 1)}) == near(10 * 800));
  any_step impostor = table;
  impostor.submitted = tiles(4, 1, 4).submitted;
  CHECK_THROWS_WITH(mebibytes({tiles(4, 1, 4), impostor}), mentions("another step has the sample number 0"));
  CHECK_THROWS_WITH(mebibytes({tiles(4, 1, 0)}), mentions("launches must be 1 to"));
}

TEST_CASE("the order in which streams are given their work does not matter") {
  const dynamic_kernel small = to_dynamic(kernel("small", items(256), ops<op::fma, float>(1e5).dependent()));
  std::vector<any_step> by_stream;
  std::vector<any_step> in_turn;
  for (int i = 0; i < 32; ++i) {
    by_stream.push_back({.kernel = small, .submitted = {.stream = i / 4}});
    in_turn.push_back({.kernel = small, .submitted = {.stream = i % 8}});
  }
  CHECK(as_program(by_stream).time / as_program(in_turn).time == near(1, 0.2));

  const any_step upload = lasting(5_ms, 1, direction::to_device);
  CHECK(as_program({upload, lasting(5_ms, 1), lasting(5_ms, 2)}).time.value == near(10e-3));
  CHECK(as_program({lasting(5_ms, 2), upload, lasting(5_ms, 1)}).time.value == near(10e-3));
  CHECK(as_program(
            {upload, waiting(2, 1), lasting(5_ms, 1), lasting(5_ms, 1), lasting(5_ms, 2), lasting(5_ms, 2)})
            .time.value == near(25e-3));
}

TEST_CASE("a loop that outlasts another stream's kernel keeps the device busy") {
  any_step copies = lasting(200_us, 1, direction::to_host);
  copies.repeat = 200;
  CHECK(as_program({lasting(1_ms), copies}).device_idle < 1e-6);
  const any_step loop{.kernel = {"loop", 1}, .members = 2, .repeat = 200};
  CHECK(as_program({lasting(1_ms), loop, lasting(200_us, 1, direction::to_host), lasting(1_us)}).device_idle <
        1e-6);
}

TEST_CASE("skipping the runs of a loop gives the time of going through all of them") {
  dice roll(5);
  double worst = 0;
  for (int trial = 0; trial < 500; ++trial) {
    dynamic_sequence s{"s", time_span(roll.between(0, 8) * 1e-6), {}, 1.0 * roll.between(50, 300), true};
    model::step_costs costs;
    for (int i = roll.between(2, 8); i > 0; --i) {
      const time_span time(roll.between(1, 40) * 1e-6);
      s.steps.push_back(
          i > 1 && roll.one_in(4)
              ? waiting(roll.between(-1, 2), roll.between(0, 2))
              : lasting(time, roll.between(0, 2), roll.among({direction::unstated, direction::to_host})));
      costs.push_back({time, time, roll.among({1.0, 0.1}) * time});
    }
    const time_span all = model::scheduler(s, costs, 1000, [](const model::scheduled_step&) {}).totals().time;
    worst = std::max(worst, std::abs(model::totals_of_round(s, costs).time / all - 1));
  }
  CHECK(worst < 0.02);
}

TEST_CASE("a program starts with empty caches, and its set-up is not its bound") {
  const dynamic_kernel small = to_dynamic(saxpy(1 << 20));
  CHECK(predict(dynamic_sequence{"again", {}, {{small}}}, h100).dram.read < 1_KB);
  CHECK(as_program({{small}}).dram.read.value == near(8 << 20));

  const any_step upload{
      .kernel = {"upload", 1}, .copied = 1_GB, .submitted = {.direction = direction::to_device}};
  const any_step large{to_dynamic(saxpy(1 << 26))};
  const sequence_prediction once = as_program({upload, large});
  CHECK(once.bound == resource::dram);
  CHECK(once.set_up / once.time > 0.9);
  CHECK(as_program({upload, large}, 5).bound == resource::host_link);
}

TEST_CASE("a fix saves a program only what the device is waited for") {
  const auto saved_by_fix = [](time_span host) {
    const auto strided = kernel("strided", items(1 << 22), reads<float>("a").stride(16));
    const dynamic_sequence s{"s", host, {{to_dynamic(strided)}}, 100, true};
    for (const describing::saving& one : describing::summary_of(s, explain(s, h100), h100).savings) {
      if (one.id == "uncoalesced") return one.saved / predict(s, h100).time;
    }
    return 0.0;
  };
  CHECK(saved_by_fix({}) > 0.8);
  CHECK(saved_by_fix(1_ms) == 0);
}

TEST_CASE("fusing saves no more reading than the first kernel has written") {
  const auto saved_by_fusing = [](std::int64_t written) {
    const auto first = kernel("first", items(written), writes<float>("a"));
    const auto second = kernel("second", items(1 << 26), reads<float>("a"), writes<float>("b"));
    const dynamic_sequence s{"s", {}, {{to_dynamic(first)}, {to_dynamic(second)}}, 1, true};
    for (const describing::saving& one : describing::summary_of(s, explain(s, h100), h100).savings) {
      if (one.id == "fuse") return one.saved / predict(second, h100).time;
    }
    return 0.0;
  };
  CHECK(saved_by_fusing(1 << 26) > 0.4);
  CHECK(saved_by_fusing(1 << 10) < 0.05);
}
