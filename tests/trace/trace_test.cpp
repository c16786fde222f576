#include <map>

#include <rafter/trace.hpp>

#include "support.hpp"
#include "trace/bodies.hpp"
#include "validation/gpu_bodies.hpp"

namespace {

constexpr auto input = buffer<float>("in");
constexpr auto output = buffer<float>("out");
constexpr launch tile_launch{.block = {32, 32}};

template <class Body>
traced_kernel traced_map(Body body) {
  return trace("k", body, items(1 << 20), launch{}, input, output);
}

double count_of_op(const traced_kernel& k, op kind) {
  return detail::count_of_operation(view(k), {{}, kind, element::f32});
}

/// Loads and stores of each buffer in a whole launch.
using tally = std::map<std::string, double>;

tally described(const traced_kernel& k) {
  tally t;
  for (const memory_access& a : k.accesses)
    t[fmt::format("{} {}", a.buffer, name_of(a.kind))] +=
        a.count() * detail::runs_an_item(a, view(k)) * k.items.total();
  return t;
}

/// A pointer for the brute-force run, which shares nothing with the tracer.
template <class T>
struct counting {
  struct element {
    tally* seen;
    std::string name;
    T value;
    operator T() const { return value; }
    void operator=(T /*stored*/) && { --(*seen)[name + " read"], ++(*seen)[name + " write"]; }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it only counts
    void operator=(const element& other) && { std::move(*this) = other.value; }
    void operator+=(T /*added*/) && { ++(*seen)[name + " write"]; }
    void operator++() & { ++value; }
  };
  tally* seen;
  std::string name;
  const T* data = nullptr;

  element operator[](int i) const {
    return ++(*seen)[name + " read"], element{seen, name, data != nullptr ? data[i] : T{1}};
  }
  counting operator+(int /*elements*/) const { return *this; }
};

struct plain_thread {
  int at[6];
  int size[6];
  [[nodiscard]] int thread_x() const { return at[0]; }
  [[nodiscard]] int thread_y() const { return at[1]; }
  [[nodiscard]] int block_x() const { return at[3]; }
  [[nodiscard]] int block_y() const { return at[4]; }
  [[nodiscard]] int global_x() const { return at[3] * size[0] + at[0]; }
  [[nodiscard]] int global_y() const { return at[4] * size[1] + at[1]; }
  [[nodiscard]] int global_z() const { return at[5] * size[2] + at[2]; }
  [[nodiscard]] int global_size_x() const { return size[0] * size[3]; }
  [[nodiscard]] int global_size_y() const { return size[1] * size[4]; }
  static void sync() {}
  static float local(float x) { return x; }
  static float max(float a, float b) { return std::max(a, b); }
  static float exp(float x) { return x; }
  static float shuffle_xor(float x, int /*mask*/) { return x; }
};

template <class T>
T counted_argument(tally& /*seen*/, const T& plain) {
  return plain;
}
template <class T>
counting<T> counted_argument(tally& seen, const buffer_argument<T>& b) {
  return {&seen, std::string(b.info.name), b.data};
}

template <class Body, class... Arguments>
void check_against_every_thread(Body body, item_extents count, const launch& l,
                                const Arguments&... arguments) {
  tally seen;
  plain_thread t{};
  for (int axis = 0; axis < 3; ++axis) {
    t.size[axis] = static_cast<int>(l.block[axis]);
    t.size[3 + axis] =
        static_cast<int>(l.grid.x > 0 ? l.grid[axis] : math::ceil_div(count.value[axis], l.block[axis]));
  }
  for (int carry = 0; carry < 6;) {
    body(t, counted_argument(seen, arguments)...);
    for (carry = 0; carry < 6 && ++t.at[carry] == t.size[carry];) t.at[carry++] = 0;
  }
  std::erase_if(seen, [](const auto& entry) { return entry.second == 0; });
  const tally found = described(trace("k", body, count, l, arguments...));
  REQUIRE(found.size() == seen.size());
  for (const auto& [what, events] : seen) CHECK(found.at(what) == near(events, 1e-9));
}

struct sparse_matrix {
  std::vector<int> starts{0};
  std::vector<int> columns;

  sparse_matrix(int rows, int band) {
    dice d(8);
    for (int row = 0; row < rows; ++row) {
      for (int n = d.between(0, 12); n > 0; --n)
        columns.push_back(std::clamp(row + d.between(-band, band), 0, rows - 1));
      starts.push_back(static_cast<int>(columns.size()));
    }
  }
};

template <bench::tile_layout Layout>
constexpr traced_kernel traced_transpose() {
  using body = bench::transpose_tiled<Layout>;
  return trace("transpose", body{}, items(4096, 4096), tile_launch, input, output, 4096,
               shared_buffer<float>("tile", body::shared_floats));
}

}  // namespace

TEST_CASE("the traps of a naive proxy") {
  CHECK(described(traced_map([](auto t, auto in, auto out) { out[t.global_x()] = in[t.global_x()]; })) ==
        tally{{"in read", 1 << 20}, {"out write", 1 << 20}});
  const traced_kernel thrice = traced_map([](auto t, auto in, auto out) {
    auto x = in[t.global_x()];
    x = x * x + x;
    out[t.global_x()] = x;
  });
  CHECK(described(thrice) == tally{{"in read", 1 << 20}, {"out write", 1 << 20}});
  CHECK((thrice.ops.size() == 1 && count_of_op(thrice, op::fma) == 1));
  CHECK(described(traced_map([](auto t, auto in, auto out) {
          out[t.global_x()] = in[t.global_x()] + in[t.global_x() + 77];
        })).at("in read") == 2 << 20);
  CHECK(described(traced_map([](auto t, auto in, auto out) {
          out[t.global_x()] = in[t.global_x()] * in[t.global_x()];
        })).at("in read") == 1 << 20);
  CHECK(described(traced_map([](auto t, auto in, auto out) {
          out[t.global_x()] += in[t.global_x()];
        })).at("out read") == 1 << 20);
}

TEST_CASE("a product that is also used elsewhere is still computed") {
  const traced_kernel k = traced_map([](auto t, auto in, auto out) {
    const auto product = in[t.global_x()] * 3.0F;
    out[2 * t.global_x()] = product + 1.0F;
    out[2 * t.global_x() + 1] = product;
  });
  CHECK((count_of_op(k, op::mul) == 1 && count_of_op(k, op::fma) == 1 && count_of_op(k, op::add) == 0));
}

TEST_CASE("four kernels from their bodies, at compile time") {
  constexpr launch striding{.grid = 4096};
  constexpr traced_kernel alpha =
      trace("alpha", bench::alpha{}, items(1 << 24), striding, input, output, 4096);
  constexpr traced_kernel beta = trace("beta", bench::beta{}, items(1 << 24), striding, input, output, 4096);
  constexpr traced_kernel gamma =
      trace("gamma", bench::gamma{}, items(1 << 24), striding, input, output, 4096);
  constexpr traced_kernel delta =
      trace("delta", bench::alpha{}, items(1 << 24), {.block = 64, .grid = 64}, input, output, 4096);
  STATIC_REQUIRE(
      (predict(alpha, h100).sectors_per_request == 4 && predict(beta, h100).sectors_per_request == 32));
  STATIC_REQUIRE(beta.items == extents(4096, 4096));
  CHECK(predict(beta, h100).footprint == 128_MiB);
  CHECK(predict(gamma, h100).lane_use == near(760.0 / 16384, 1e-9));
  CHECK(predict(trace<64>("gamma", bench::gamma{}, items(1 << 24), striding, input, output, 4096),
                devices::mi210)
            .lane_use == near(760.0 / 16384, 1e-9));
  CHECK(findings(delta, h100)[0].id == "underfilled");
  CHECK(ledger(alpha, h100)[0].where.file.ends_with("gpu_bodies.hpp"));
  CHECK(ledger(beta, h100)[0].where.line > ledger(alpha, h100)[0].where.line);
}

TEST_CASE("bank conflicts of three transposes, at compile time") {
  STATIC_REQUIRE(predict(traced_transpose<bench::tile_layout::plain>(), h100).bank_conflicts == 32);
  STATIC_REQUIRE(predict(traced_transpose<bench::tile_layout::padded>(), h100).bank_conflicts == 1);
  STATIC_REQUIRE(predict(traced_transpose<bench::tile_layout::swizzled>(), h100).bank_conflicts == 1);
  const prediction p = predict(traced_transpose<bench::tile_layout::padded>(), h100);
  CHECK((p.sectors_per_request == 4 && p.footprint == 128_MiB));
}

TEST_CASE("a traced stencil and reduction are what one would declare") {
  constexpr launch cube{.block = {32, 4, 2}};
  constexpr traced_kernel star =
      trace("stencil", stencil_7{}, items(512, 512, 512), cube, input, output, 512);
  constexpr auto declared =
      kernel("stencil", items(512, 512, 512), cube, stencil<float>("in", 512, 512 * 512),
             writes<float>("out"), ops<op::add, float>(5), ops<op::fma, float>());
  STATIC_REQUIRE(differences(declared, star, h100).empty());
  CHECK(predict(star, h100).dram.read / predict(declared, h100).dram.read == near(1));

  constexpr traced_kernel sum = trace("sum", bench::block_sum{}, items(1 << 24), launch{}, input, output, 0,
                                      shared_buffer<float>("partial", 256));
  CHECK((sum.launch.barriers == 9 && sum.launch.shared == 1_KiB));
  CHECK(predict(sum, h100).lane_use == near(255.0 / (12 * 32)));
  CHECK(predict(sum, h100).requested.written == size_of<float>(1 << 16));
}

TEST_CASE("a stale description is caught by row") {
  const auto stale = kernel("beta", items(1 << 24), reads<float>("in"),
                            writes<float>("out").times(2).sectors(32), ops<op::mul, float>());
  std::string rows;
  for (const difference& d :
       differences(stale, trace("beta", bench::beta{}, items(1 << 24), launch{}, input, output, 4096), h100))
    rows += fmt::format("{}: {}; ", d.row, d.what);
  CHECK(rows == "in: sectors a request; out: bytes written; out: distinct bytes; mul: f32; fma: f32; ");
}

TEST_CASE("counts equal a run of every thread") {
  check_against_every_thread(bench::alpha{}, items(50 * 50), {.block = 64, .grid = 7}, input, output, 50);
  check_against_every_thread(bench::beta{}, items(64 * 64), {.block = 32, .grid = 8}, input, output, 64);
  check_against_every_thread(bench::transpose_naive{}, items(96, 96), tile_launch, input, output, 96);
  check_against_every_thread(bench::transpose_tiled<bench::tile_layout::swizzled>{}, items(64, 64),
                             tile_launch, input, output, 64, shared_buffer<float>("tile", 1024));
  check_against_every_thread(stencil_7{}, items(20, 20, 20), {.block = {16, 4, 2}}, input, output, 20);
  check_against_every_thread(bench::block_sum{}, items(1024), launch{}, input, output, 0,
                             shared_buffer<float>("partial", 256));
  check_against_every_thread(row_softmax{}, items(32, 12), {.block = {32, 4}}, input, output, 100);
  check_against_every_thread(bench::tiled_gemm{}, items(48, 48), {.block = {16, 16}}, input, output, 48,
                             shared_buffer<float>("tiles", 512));
  const sparse_matrix m(300, 300);
  check_against_every_thread(
      csr_spmv{}, items(300), {.block = 64}, buffer("starts", m.starts), buffer("columns", m.columns),
      buffer<float>("values", size_of<float>(m.columns.size())), buffer<float>("x", 1200_B), output, 300);
}

TEST_CASE("a tiled GEMM has its flops, and waits for each tile") {
  const traced_kernel k = trace("gemm", bench::tiled_gemm{}, items(256, 256), {.block = {16, 16}}, input,
                                output, 256, shared_buffer<float>("tiles", 512));
  CHECK(predict(k, h100).flops == 2.0 * 256 * 256 * 256);
  CHECK((k.launch.barriers == 32 && k.accesses[0].batch == 1));
  CHECK(predict(k, h100).footprint == size_of<float>(3 * 256 * 256));
}

TEST_CASE("real data decides sectors, lane use and conflicts") {
  const auto spmv = [](int band) {
    const sparse_matrix m(8192, band);
    return trace("spmv", csr_spmv{}, items(8192), launch{}, buffer("starts", m.starts),
                 buffer("columns", m.columns), buffer<float>("values", size_of<float>(m.columns.size())),
                 buffer<float>("x", 32_KiB), output, 8192);
  };
  const auto of_x = [](const traced_kernel& k) {
    return *std::find_if(k.accesses.begin(), k.accesses.end(),
                         [](const memory_access& a) { return a.buffer == "x"; });
  };
  CHECK(of_x(spmv(4)).sectors < of_x(spmv(4000)).sectors / 2);
  CHECK(of_x(spmv(4)).after == "columns");
  CHECK(predict(spmv(4), h100).lane_use == near(0.54, 0.1));

  const auto histogram = [](auto t, auto keys, auto bins, auto out) {
    t.atomic_add(bins + keys[t.global_x()], 1);
    t.sync();
    if (t.thread_x() < 64) t.atomic_add(out + t.thread_x(), bins[t.thread_x()]);
  };
  const std::vector<int> one_key(4096, 7);
  CHECK(predict(trace("h", histogram, items(4096), launch{}, buffer("keys", one_key),
                      shared_buffer<int>("bins", 64), buffer<int>("out")),
                h100)
            .bank_conflicts == 32);
}

TEST_CASE("loaded indices, chains, vectors and work outside a grid-stride loop") {
  const auto chase = [](auto t, auto next, auto out) {
    auto at = next[t.global_x()];
    for (int i = 0; i < 10; ++i) at = next[at];
    out[t.global_x()] = at;
  };
  const traced_kernel k =
      trace("chase", chase, items(1024), launch{}, buffer<int>("next", 1_GiB), buffer<int>("out"));
  CHECK((k.accesses[1].random == randomness::uniform && k.accesses[1].batch == 1 &&
         k.accesses[1].count() == 10));

  struct quad {
    float x, y, z, w;
  };
  const auto scale = [](auto t, auto data) {
    auto v = data[t.global_x()];
    v.x *= 2.0F;
    v.w = v.y + v.z;
    data[t.global_x()] = v;
  };
  const prediction wide = predict(trace("scale", scale, items(1024), launch{}, buffer<quad>("data")), h100);
  CHECK((wide.requested.total() == 32_KiB && wide.flops == 2048));

  const auto total = [](auto t, auto in, auto out) {
    auto sum = t.local(0.0F);
    for (int i = t.global_x(); i < 1 << 20; i += t.global_size_x()) sum += in[i];
    t.atomic_add(out, sum);
  };
  CHECK(described(trace("total", total, items(1 << 20), launch{.grid = 16}, input, output)) ==
        tally{{"in read", 1 << 20}, {"out atomic", 4096}});
}

TEST_CASE("an address that is not affine gets its measured sectors") {
  CHECK(predict(traced_map([](auto t, auto in, auto out) { out[t.global_x() ^ 5] = in[t.global_x()]; }), h100)
            .sectors_per_request == 4);
  const prediction scattered = predict(
      traced_map([](auto t, auto in, auto out) { out[t.global_x()] = in[t.global_x() % 7 * 1000]; }), h100);
  CHECK(scattered.sectors_per_request == 7);
}

TEST_CASE("what cannot be seen is refused by name") {
  CHECK_THROWS_WITH(traced_map([](auto t, auto in, auto out) {
                      if (in[t.global_x()] > 0.0F) out[0] = 1.0F;
                    }),
                    mentions("a branch on a loaded value"));
  CHECK_THROWS_WITH(traced_map([](auto t, auto in, auto out) { out[t.template convert<int>(in[0])] = 1.0F; }),
                    mentions("needs the buffer's size"));
  CHECK_THROWS_WITH(traced_map([](auto t, auto, auto out) {
                      t.thread_x() < 9 ? t.sync() : static_cast<void>(out[0] = 1.0F);
                    }),
                    mentions("unequal numbers of barriers"));
  CHECK_THROWS_WITH(traced_map([](auto t, auto, auto out) {
                      auto&& alias = out[t.global_x()];
                      alias = 1.0F;
                    }),
                    mentions("stored nothing"));
  CHECK_THROWS_WITH(trace("k", bench::alpha{}, items(1024), launch{}, buffer<float>("in", 1_KiB), output, 32),
                    mentions("outside a buffer: in["));
}

TEST_CASE("a launch with a grid is counted whatever kind of loop the body has") {
  constexpr int n = 1 << 16;
  const auto pairs = [](auto t, auto in, auto out) {
    for (int i = 2 * t.global_x(); i < n; i += 2 * t.global_size_x()) out[i] = in[i] + in[i + 1];
  };
  const auto chunks = [](auto t, auto in, auto out) {
    const int each = n / t.global_size_x();
    for (int i = t.global_x() * each; i < (t.global_x() + 1) * each; ++i) out[i] = in[i];
  };
  const auto rows = [](auto t, auto in, auto out) {
    for (int y = t.global_y(); y < 256; y += t.global_size_y())
      out[y * 256 + t.global_x()] = in[y * 256 + t.global_x()];
  };
  const auto nested = [](auto t, auto in, auto out) {
    for (int y = t.global_y(); y < 256; y += t.global_size_y()) {
      const auto scale = t.local(in[y]);
      for (int x = t.global_x(); x < 256; x += t.global_size_x()) out[y * 256 + x] = scale;
    }
  };
  const auto long_and_short = [](auto t, auto in, auto out) {
    for (int i = t.global_x(); i < n; i += t.global_size_x()) out[i] = in[i];
    for (int i = t.global_x(); i < n / 4; i += t.global_size_x()) out[n + i] = 0.0F;
  };
  const auto interior = [](auto t, auto in, auto out) {
    for (int i = t.global_x(); i < n; i += t.global_size_x()) {
      if (i >= 512 && i % 512 > 0) out[i] = in[i - 512];
    }
  };
  CHECK(trace("k", interior, items(n), {.grid = 8}, input, output).items == extents(n));
  check_against_every_thread(interior, items(n), {.grid = 8}, input, output);
  check_against_every_thread(nested, items(256, 256), {.block = {32, 8}, .grid = {2, 4}}, input, output);
  check_against_every_thread(long_and_short, items(n), {.grid = 8}, input, output);
  check_against_every_thread(pairs, items(n), {.grid = 8}, input, output);
  check_against_every_thread(chunks, items(n), {.grid = 8}, input, output);
  check_against_every_thread(rows, items(256, 256), {.block = {32, 8}, .grid = {8, 2}}, input, output);
  CHECK(predict(trace("k", chunks, items(n), {.grid = 8}, input, output), h100).sectors_per_request == 32);
}

TEST_CASE("blocks that differ are sampled evenly, and idle ones move no bytes") {
  constexpr auto lower = [](auto t, auto in, auto out) {
    const int i = t.global_y() * 16384 + t.global_x();
    if (t.global_x() <= t.global_y()) out[i] = in[i];
  };
  constexpr traced_kernel compiled =
      trace("k", lower, items(16384, 16384), {.block = {16, 16}}, input, output);
  const traced_kernel run =
      trace("k", lower, items(16384, 16384), {.block = {16, 16}}, buffer<float>(intern("in")), output);
  CHECK(predict(compiled, h100).requested.read.value == near(0x1p29, 0.1));
  CHECK(predict(run, h100).requested.read.value == near(0x1p29, 0.03));
  CHECK(predict(run, h100).dram.read.value == near(0x1p29, 0.05));
}

TEST_CASE("an element read on several lines of one trip is one load, and in two loops two") {
  const auto loads = [](auto body) { return described(traced_map(body)).at("in read") / (1 << 20); };
  CHECK(loads([](auto t, auto in, auto out) {
          auto sum = t.local(0.0F);
          for (int j = 0; j < 8; ++j) {
            sum += in[j];
            sum *= in[j];
          }
          out[t.global_x()] = sum;
        }) == 8);
  CHECK(loads([](auto t, auto in, auto out) {
          auto sum = t.local(0.0F);
          for (int j = 0; j < 8; ++j) sum += in[j];
          for (int j = 0; j < 8; ++j) sum *= in[j];
          out[t.global_x()] = sum;
        }) == 16);
}

TEST_CASE("the usual idioms of a kernel") {
  const auto body = [](auto t, auto in, auto out, auto counts) {
    const int i = t.global_x();
    t.atomic_add(&out[i], t.shuffle_up(i % 2 == 0 ? in[i] : 0.0F, 1));
    counts[i]++;
    counts[i + 1024] = 0;
  };
  CHECK(described(trace("k", body, items(1024), launch{}, input, output, buffer<int>("counts"))) ==
        tally{{"in read", 512}, {"out atomic", 1024}, {"counts read", 1024}, {"counts write", 2048}});
}

TEST_CASE("atomics, the launch and the footprint are compared too") {
  const auto first_row = [](auto... parts) {
    const difference d = differences(kernel("k", items(1 << 20), parts...),
                                     kernel("k", items(1 << 20), atomics<float>("a")), h100)[0];
    return fmt::format("{}: {}", d.row, d.what);
  };
  CHECK(first_row(reads<float>("a"), writes<float>("a")) == "a: atomics");
  CHECK(first_row(atomics<float>("a"), launch{.grid = 8}) == "launch: grid");
  CHECK(first_row(atomics<float>("a").footprint(4_KiB)) == "a: distinct bytes");
}

TEST_CASE("a line break changes nothing, and neither does tracing at compile time") {
  constexpr auto one_line = [](auto t, auto in, auto out) {
    const int x = t.global_x();
    const int y = t.global_y();
    out[y * 4096 + x] = in[y * 4096 + x] + in[x * 4096 + y];
  };
  constexpr launch tiles{.block = {32, 8}};
  constexpr traced_kernel constant = trace("k", one_line, items(4096, 4096), tiles, input, output);
  const auto declared =
      kernel("k", items(4096, 4096), tiles, reads<float>("in"), reads<float>("in").stride(4096, 1),
             writes<float>("out"), ops<op::add, float>().dependent());
  const traced_kernel run =
      trace("k", one_line, items(4096, 4096), tiles, buffer<float>(intern("in")), output);
  CHECK(predict(constant, h100).time / predict(declared, h100).time == near(1, 1e-6));
  CHECK(predict(run, h100).time / predict(declared, h100).time == near(1, 1e-6));
  CHECK(run.origin.guessed.empty());
}

namespace {
// clang-format off
#line 1 "first.hpp"
constexpr auto from_first(auto in, int i) { return in[i]; }
#line 1 "other.hpp"
constexpr auto from_other(auto in, int i) { return in[i]; }
#line 500 "trace_test.cpp"
// clang-format on
}  // namespace

TEST_CASE("loads at the same place in two files are two sites") {
  const traced_kernel k = traced_map([](auto t, auto in, auto out) {
    out[t.global_x()] = from_first(in, t.global_x()) + from_other(in, 3 * t.global_x());
  });
  CHECK((k.accesses.size() == 3 && k.origin.guessed.empty()));
}

TEST_CASE("blocks beyond a guard are idle, and the arms of a branch add up") {
  constexpr int n = 1 << 24;
  constexpr auto four_each = [](auto t, auto in, auto out) {
    for (int i = 4 * t.global_x(); i < n && i < 4 * t.global_x() + 4; ++i) out[i] = in[i];
  };
  constexpr traced_kernel guarded = trace("k", four_each, items(n), launch{}, input, output);
  CHECK((guarded.items == extents(n / 4) && guarded.launch.grid == extents(n / 256)));
  CHECK((predict(guarded, h100).footprint == 128_MiB && predict(guarded, h100).sectors_per_request == 16));

  constexpr auto butterfly = [](auto t, auto in, auto out) {
    const int i = t.global_x();
    if ((i & 1024) != 0) return;
    out[i] = in[i] + in[i ^ 1024];
    out[i ^ 1024] = in[i];
  };
  constexpr auto joined = [](auto t, auto in, auto out) {
    if (t.global_x() < n / 2) {
      out[t.global_x()] = in[t.global_x()];
    } else {
      out[t.global_x()] = in[t.global_x() + n];
    }
  };
  constexpr traced_kernel constant = trace("k", joined, items(n), launch{}, input, output);
  CHECK(predict(constant, h100).footprint == 128_MiB);
  CHECK(constant.origin.guessed.has(describing::assumption::sampled_blocks));
  CHECK(predict(trace("k", joined, items(n), launch{}, input, output), h100).footprint.value == near(0x1p27));
  CHECK(predict(trace("k", butterfly, items(n), launch{}, input, output), h100).dram.read.value ==
        near(0x1p26, 0.02));
}

TEST_CASE("tiles within a block are nested layouts, and passes over a row are phases") {
  const traced_kernel tile = traced_map([](auto t, auto in, auto out) {
    const int id = t.thread_x();
    out[t.global_x()] = in[(t.block_x() * 16 + id / 16) * 4096 + id % 16];
  });
  const auto read = std::find_if(tile.accesses.begin(), tile.accesses.end(),
                                 [](const memory_access& a) { return a.reads(); });
  CHECK(read->thread_layout == reads<float>("in").threads({{16, 1}, {16, 4096}}).lowered.thread_layout);

  const auto normalise = [](auto t, auto in, auto out, int columns) {
    const std::int64_t row = std::int64_t{t.global_x() / 32} * columns;
    auto sum = t.local(0.0F);
    for (int i = t.thread_x() % 32; i < columns; i += 32) sum += in[row + i];
    for (int i = t.thread_x() % 32; i < columns; i += 32) out[row + i] = in[row + i] / sum;
    if (t.thread_x() % 32 == 0) out[(1LL << 30) + t.global_x() / 32] = sum;
  };
  const auto passes = [&](int columns) {
    const traced_kernel k =
        trace("k", normalise, items(32 << 15), launch{.block = 64}, input, output, columns);
    CHECK(!k.origin.guessed.has(describing::assumption::irregular_addresses));
    return predict(k, devices::l4).dram.read / size_of<float>(std::int64_t{columns} << 15);
  };
  CHECK(passes(1024) == near(1, 0.03));
  CHECK(passes(20'001) == near(2, 0.03));
}

TEST_CASE("periodic neighbours and a leader's store are what they are") {
  const auto wrapped = [](auto t, auto in, auto out) {
    const int x = t.global_x() % 256;
    const int y = t.global_x() / 256;
    for (int q = 0; q < 3; ++q)
      out[(q << 24) + t.global_x()] = in[(q << 24) + (y + 65535 + q) % 65536 * 256 + (x + 255 + q) % 256];
  };
  CHECK(predict(trace("k", wrapped, items(1 << 24), launch{.block = 64}, input, output), h100)
            .dram.read.value == near(3 * 0x1p26));
  const traced_kernel leader = traced_map([](auto t, auto in, auto out) {
    const auto value = in[t.global_x()];
    if (t.global_x() % 4 == 0) out[t.global_x() / 4] = value;
  });
  CHECK(find(findings(leader, h100), "overlapping_writes") == nullptr);
  CHECK(predict(leader, h100).footprint.value == near(5 * 0x1p20));
}

TEST_CASE("at run time a trace has any number of terms") {
  const auto body = [](auto t, auto in, auto out) {
    auto sum = t.local(0.0F);
    for (int i = 0; i < 20; ++i) sum += in[i * i * 4096 + t.global_x()];
    for (int i = 0; i < 20; ++i) sum += in[(1000 + i * i) * 4096 + t.global_x()];
    for (int i = 0; i < 20; ++i) sum += in[(2000 + i * i) * 4096 + t.global_x()];
    out[t.global_x()] = sum;
  };
  const traced_kernel k = trace("k", body, items(4096), launch{}, input, output);
  CHECK(k.accesses.size() == 61);
  CHECK(predict(sequence("s", {}, k), h100).footprint == 61 * 16_KiB);
}
