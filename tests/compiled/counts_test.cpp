// The counts of compiled kernels: against arithmetic, and against following every block and trip.
#include "compiled/support.hpp"
#include "io/files.hpp"

using describing::assumption;

TEST_CASE("a tiled product of 4096 cubed has the counts that arithmetic gives") {
  constexpr double n = 4096;
  const explanation e =
      test_launch("multiply", {256, 256}, 256, {buffer_of("a"), buffer_of("b"), buffer_of("c"), 4096})
          .explained();
  CHECK(e.counts->global_load_sectors == 2 * n * n * n / 16 / 8);
  CHECK(e.counts->global_store_sectors == n * n / 8);
  CHECK(e.predicted.flops == near(2 * n * n * n, 1e-9));
  CHECK(e.predicted.footprint.value == near(3 * 4 * n * n, 1e-6));
  CHECK(e.predicted.assumptions.empty());
}

TEST_CASE("shared passes follow the banks") {
  const auto passes = [](const char* entry) {
    return test_launch(entry, {4, 4}, {32, 8}, {buffer_of("in"), buffer_of("out"), 128})
        .counts()
        .shared_passes;
  };
  CHECK(passes("transpose<0>") == 16 * 32 * (1 + 32));
  CHECK(passes("transpose<1>") == 16 * 32 * (1 + 1));
}

TEST_CASE("sampling agrees with following every block and every trip") {
  dice d(11);
  constexpr int rounds = RAFTER_SANITIZED ? 1 : 4;  // under ASan each takes half a minute
  for (int round = 0; round < rounds; ++round) {
    const int n = d.between(130, 230);
    const int width = d.between(50, 700);
    const int height = d.between(100, 300);
    const int blocks = (width * height + 127) / 128;
    const std::vector<test_launch> launches{
        {"alpha",
         d.between(3, 300),
         32 * d.between(1, 4),
         {buffer_of("in"), buffer_of("out"), d.between(1, 400'000)}},
        {"alpha", blocks + d.between(0, 900), 96, {buffer_of("in"), buffer_of("out"), width * height}},
        {"gamma_", d.between(1, 9), 64, {buffer_of("in"), buffer_of("out"), d.between(1, 9000)}},
        {"multiply",
         {(n + 15) / 16, (n + 15) / 16},
         256,
         {buffer_of("a"), buffer_of("b"), buffer_of("c"), n}},
        {"triangle", {(n + 31) / 32, n}, 32, {buffer_of("a"), buffer_of("out"), n}},
        {"stencil", blocks, 128, {buffer_of("in"), buffer_of("out"), width, height}},
        {"nested",
         2,
         32,
         {buffer_of("in"), buffer_of("out"), n, d.between(40, 150), d.among({1, 3, 5, 16, 37})}},
        {"count_up", 1, 64, {buffer_of("out"), 3 * d.between(2000, 9000), 3}}};
    for (const test_launch& l : launches) {
      INFO(io::dump(l.file));
      const describing::launch_counts sampled = l.counts();
      const describing::launch_counts all = l.counts(exhaustively);
      CHECK(sampled.instructions == near(all.instructions, 0.02));
      CHECK(sampled.global_load_sectors == near(all.global_load_sectors, 0.02));
      CHECK(sampled.global_store_sectors == near(all.global_store_sectors, 0.02));
      CHECK(sampled.shared_passes == near(all.shared_passes, 0.02));
    }
  }
}

TEST_CASE("work that few blocks do is counted, and the longest block is waited for") {
  CHECK(test_launch("now_and_then", 65536, 32, {buffer_of("out"), 64, 100}).counts({}).global_store_sectors ==
        near(4 * (65536 + 1024 * 99), 0.01));
  const auto time_on = [](int blocks) {
    return test_launch("now_and_then", blocks, 32, {buffer_of("out"), 1000, 100'000})
        .explained()
        .predicted.time.value;
  };
  CHECK(time_on(200) == near(time_on(6), 0.1));
}

TEST_CASE("a launch whose blocks are too dear for the usual sample is still counted, and says so") {
  const test_launch l("triangle", {7, 200}, 32, {buffer_of("a"), buffer_of("out"), 200});
  const io::detail::compiled_launch launch(l.file, kernels_folder, h100, test_launch::binaries());
  const following::launch_profile hurried = launch.profile({.on_blocks = 2e5, .in_all = 2e5});
  CHECK(following::counts_of(hurried).instructions == near(l.counts(exhaustively).instructions, 0.1));
  CHECK(hurried.estimated);
}

TEST_CASE("a grid that is far larger than its problem is counted from the corner that works") {
  constexpr int after_300_trips = 896;
  const test_launch l("in_corner", {4000, 300}, 32, {buffer_of("out"), 1000, 7, after_300_trips});
  CHECK(l.counts({.on_blocks = 2e5}).global_store_sectors == near(1000 * 7 * 300 * 4));
}

TEST_CASE("idle blocks do not lengthen the few that work") {
  const auto time = [](int blocks, int items) {
    return test_launch("alpha", blocks, 256, {buffer_of("in"), buffer_of("out"), items})
        .explained()
        .predicted.time;
  };
  CHECK(time(65536, 256) > time(1, 256));
  CHECK(time(65536, 256) <= time(65536, 65536 * 256));
}

TEST_CASE("unknown data takes the fast path of a sine, and the lanes of a count merge") {
  test_launch sine("sine", 64, 256, {buffer_of("x")});
  const explanation unknown = sine.explained();
  sine.file["arguments"][0]["fill"] = 0;
  CHECK(unknown.counts->instructions == sine.counts().instructions);
  CHECK(unknown.predicted.assumptions.empty());
  CHECK(
      test_launch("count_keys", 1, 32, {{{"buffer", "keys"}, {"bytes", 128}, {"fill", 0}}, buffer_of("out")})
          .counts()
          .shared_passes == 2);
}

TEST_CASE("a grid-stride loop whose last trip is partial keeps its footprint") {
  CHECK(test_launch("alpha", 1000, 256, {buffer_of("in"), buffer_of("out"), 540'000})
            .explained()
            .predicted.footprint.value == near(2 * 4 * 540'000, 0.02));
}

TEST_CASE("planes that wrap round keep their footprint") {
  CHECK(test_launch("shift_planes", {2, 1024}, 512, {buffer_of("in"), buffer_of("out"), 1024})
            .explained()
            .predicted.footprint.value == near(2 * 9 * 4 << 20, 0.02));
}

TEST_CASE("the cost of reading does not grow with a loop's trips") {
  constexpr following::effort little{.on_blocks = 1e4, .on_layouts = 1e4, .most = 1e5};
  CHECK(test_launch("sum_in_double", 1, 32, {buffer_of("x", 1LL << 33), buffer_of("sums"), 2'000'000'000})
            .counts(little)
            .global_load_sectors == 250'000'000);
}

TEST_CASE("values pass through shuffles, shared and local memory, calls and jump tables") {
  const explanation relayed = test_launch("relay", 1, 64, {buffer_of("out"), 2, 3}).explained();
  CHECK(relayed.counts->global_store_sectors == 64 * 2 / 8.0);
  CHECK(relayed.counts->local_bytes == 64 * (32 + 4 + 4));
  CHECK_FALSE(relayed.predicted.assumptions.has(assumption::unknown_addresses));

  std::vector<double> sectors(8);
  for (std::size_t mode = 0; mode < sectors.size(); ++mode)
    sectors[mode] = test_launch("by_mode", 1, 32, {buffer_of("out"), mode}).counts().global_store_sectors;
  CHECK(sectors == std::vector<double>{4, 8, 0, 16, 2, 32, 4, 0});
}

TEST_CASE("the contents of buffers, symbols and structs are followed where they are given") {
  test_launch gather("gather", 64, 256, {buffer_of("index"), buffer_of("table"), buffer_of("out")});
  CHECK(guesses_at_its_line(gather.explained(), assumption::unknown_addresses));
  CHECK(gather.counts().global_load_sectors == near(512 * (4 + 32), 0.02));
  gather.file["arguments"][0]["fill"] = 0;
  CHECK(gather.counts().global_load_sectors == 512 * (4 + 1));
  CHECK(gather.explained().predicted.assumptions.empty());

  std::vector<std::int32_t> starts(33);
  for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = static_cast<std::int32_t>(1000 * i);
  const scratch_folder folder;
  test_launch rows("sparse_rows", 1, 32, {buffer_of("starts"), buffer_of("values"), buffer_of("out")});
  CHECK(guesses_at_its_line(rows.explained(), assumption::unknown_trips));
  const std::string raw(reinterpret_cast<const char*>(starts.data()), 4 * starts.size());
  for (const std::string& bytes : {raw, std::string("\x93NUMPY\x01\x00\x06\x00{'<i4'", 16) + raw}) {
    rows.file["arguments"][0]["data"] = folder.with(bytes).string();
    CHECK(rows.counts().global_load_sectors == 4 + 5 + 32 * 1000);
  }

  test_launch symbols("by_symbols", 1, 32, {buffer_of("out")});
  CHECK(symbols.explained().predicted.assumptions.has(assumption::unknown_addresses));
  symbols.file["symbols"] = {{"pitch", 4}, {"offsets", {{"hex", std::string(256, '0')}}}};
  CHECK(symbols.counts().global_store_sectors == 16);

  const io::json view{{"fields", {20, buffer_of("data", 160), {{"i64", 2}}}}};
  CHECK(test_launch("fill", 1, 32, {view, 1}).counts().global_store_sectors == 5);
}

TEST_CASE("a row whose index is not known is still read whole") {
  CHECK(test_launch("embed", 100, 128, {buffer_of("rows"), buffer_of("table"), buffer_of("out")})
            .counts()
            .global_load_sectors == 400 * (1 + 4));
}

TEST_CASE("counters, polling and stray accesses are listed with their lines") {
  const explanation claimed =
      test_launch("persistent", 10, 64, {buffer_of("next", 4), buffer_of("out"), 1234}).explained();
  CHECK(claimed.counts->global_store_sectors == 1234 * 8);
  CHECK(guesses_at_its_line(claimed, assumption::claimed_work));

  const explanation waited =
      test_launch("wait_for", 1, 32, {{{"buffer", "flag"}, {"bytes", 4}, {"fill", 0}}, buffer_of("out")})
          .explained();
  CHECK(waited.counts->global_load_sectors == 1);
  CHECK(guesses_at_its_line(waited, assumption::polling));
  CHECK(waited.predicted.error > h100.error);

  const io::json view{{"fields", {21, buffer_of("data", 160), {{"i64", 2}}}}};
  CHECK(guesses_at_its_line(test_launch("fill", 1, 32, {view, 1}).explained(), assumption::outside_buffer));
}

TEST_CASE("a loop that never ends is refused at its line") {
  const std::string place = "kernels.cu:" + std::to_string(line_that_finds("never ends"));
  CHECK_THROWS_WITH(test_launch("count_up", 1, 32, {buffer_of("out"), 7, 0}).counts(),
                    mentions(place) && mentions("never ends"));
  CHECK_THROWS_WITH(test_launch("count_up", 1, 32, {buffer_of("out"), 7, 64}).counts(),
                    mentions(place) && mentions("never ends"));
}

TEST_CASE("asynchronous copies, tensor maps, clusters and matrix products are counted") {
  const test_launch staged("pipelined", 50, 32, {buffer_of("a"), buffer_of("c"), 100});
  CHECK(staged.counts().matrix_multiply_adds == 50 * 100 * 16 * 16 * 16);
  CHECK(staged.counts().global_load_sectors == 50 * 100 * 16);
  CHECK(staged.explained().predicted.assumptions.has(assumption::untested_pipeline));

  // The tensor ends half way through the last boxes along both axes.
  io::json map = buffer_of("map", 128);
  test_launch boxes("boxes", 8, 128, {map, buffer_of("out"), 40});
  CHECK_THROWS_WITH(boxes.counts(), mentions("needs a tensor map of 2 dimensions"));
  boxes.file["arguments"][0]["tensor_map"] = {
      {"buffer", "a"}, {"bytes", 2528 * 224 * 2}, {"type", "f16"}, {"dims", {2528, 224}}, {"box", {64, 64}}};
  const explanation e = boxes.explained();
  CHECK(e.counts->bulk_load_bytes == 2 * 2528 * 224 * 2);
  CHECK(e.counts->matrix_multiply_adds == 8 * 40 * 64 * 8 * 16);
  CHECK(e.predicted.dram.read.value == near(2528 * 224 * 2, 0.03));
}
