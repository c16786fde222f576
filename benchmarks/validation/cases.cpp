// What each kernel of kernels.cpp does in one trip, as a user would declare it, and what it must compute.
#include "validation/cases.hpp"

#include <bit>
#include <cstring>

namespace rafter::bench {
namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using check_function = std::function<bool(kernel_function, operands)>;

template <class T>
T element_at(const void* array, std::size_t i) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(array) + i * sizeof(T), sizeof(T));
  return value;
}
double real_at(const void* array, std::size_t i) { return element_at<float>(array, i); }
bool close(double a, double b) { return std::abs(a - b) <= 1e-3 * std::abs(b); }

/// `out[i]` must be `expected(operands, i)` for each of `count` elements.
template <class T, class Expected>
check_function outputs(std::size_t count, Expected expected) {
  return [=](kernel_function run, operands o) {
    std::vector<T> wanted(count);
    for (std::size_t i = 0; i < count; ++i) wanted[i] = static_cast<T>(expected(o, i));
    run(o);
    for (std::size_t i = 0; i < count; ++i) {
      const T got = element_at<T>(o.out, i);
      if (std::is_integral_v<T> ? got != wanted[i]
                                : !close(static_cast<double>(got), static_cast<double>(wanted[i])))
        return false;
    }
    return true;
  };
}

/// The result must be `step` folded over `count` elements.
template <class T, class Step>
check_function folds(std::size_t count, T start, Step step) {
  return [=](kernel_function run, operands o) {
    T value = start;
    for (std::size_t i = 0; i < count; ++i) value = step(value, o, i);
    if constexpr (std::is_integral_v<T>) {
      return run(o) == static_cast<double>(value >> 16U);
    } else {
      return close(run(o), value);
    }
  };
}

bool filters(kernel_function run, operands o) {
  const double kept = run(o);
  std::size_t next = 0;
  for (std::size_t i = 0; i < o.trips; ++i) {
    const u32 key = element_at<u32>(o.a, i);
    if (key * (static_cast<u32>(o.state) | 1U) >> 31U != 0 && element_at<u32>(o.out, next++) != key)
      return false;
  }
  return static_cast<double>(next) == kept;
}

/// `V` is the floats in a vector.
template <int V>
class case_list {
 public:
  case_list(isa set, validation_data& data, const compiled_kernel* kernels)
      : set_(set), data_(data), kernels_(kernels) {}

  std::vector<validation_case> all() {
    streams();
    reductions();
    stencils();
    arithmetic();
    irregular();
    hashes_and_filters();
    hamming();
    return std::move(cases_);
  }

 private:
  static constexpr std::size_t lanes = V;
  static constexpr std::size_t vector = 4 * lanes;
  static constexpr int words = V / 2;  ///< 64-bit words in a vector

  /// x86 folds a load into the instruction that uses it; SSE2 only if it is known to be aligned.
  [[nodiscard]] access_term folded(access_term load) const {
    return set_ == isa::neon || (set_ == isa::sse2 && load.lowered.bytes > 8) ? load : load.fused();
  }

  [[nodiscard]] term_group<0, 2> multiply_adds(double count, double chain = 0) const {
    if (set_ == isa::sse2)
      return group("fma", ops<op::mul, float, V>(count), ops<op::add, float, V>(count).chain(chain));
    return group("fma", ops<op::fma, float, V>(count).chain(chain), ops<op::other>(0));
  }

  [[nodiscard]] std::size_t trips(std::size_t bytes_a_trip) const { return data_.footprint / bytes_a_trip; }

  /// `a` has `a_bytes`, and `b` follows it. Each array starts a page, as large allocations do.
  template <class Kernel>
  operands& add(const Kernel& k, const arena& out, std::size_t a_bytes, check_function check) {
    const compiled_kernel* entry = kernels_;
    while (entry->name != nullptr && entry->name != k.name) ++entry;
    if (entry->name == nullptr) refuse("no compiled kernel is named ", k.name);
    const std::byte* const a = data_.in.data() + margin / 2;
    const operands o{out.data(), a, a + (a_bytes + 4095) / 4096 * 4096, static_cast<std::size_t>(k.items.x),
                     static_cast<std::size_t>(k.items.y)};
    return cases_.emplace_back(validation_case{to_dynamic(k), entry->run, o, std::move(check)}).arguments;
  }

  template <class Expected, class... Parts>
  void add_map(std::string_view name, std::size_t arrays, Expected expected, const Parts&... parts) {
    const std::size_t n = trips(arrays * vector);
    add(kernel(name, items(n), parts..., writes<float, V>("out"), loop_overhead()), data_.float_out,
        n * vector, outputs<float>(n * lanes, expected));
  }

  void streams() {
    const auto a = reads<float, V>("a");
    add_map("fill", 1, [](auto&, auto) { return factor_a; });
    add_map(
        "copy", 2, [](auto& o, auto i) { return real_at(o.a, i); }, a);
    add_map(
        "scale", 2, [](auto& o, auto i) { return factor_a * real_at(o.a, i); }, folded(a),
        ops<op::mul, float, V>());
    add_map(
        "triad", 3, [](auto& o, auto i) { return real_at(o.a, i) + factor_a * real_at(o.b, i); }, folded(a),
        reads<float, V>("b"), multiply_adds(1));
    add_map(
        "saxpy", 2, [](auto& o, auto i) { return real_at(o.out, i) + factor_a * real_at(o.a, i); }, a,
        folded(reads<float, V>("out")), multiply_adds(1));
  }

  void reductions() {
    const auto plus = [](double sum, auto& o, auto i) { return sum + real_at(o.a, i); };
    std::size_t n = trips(vector);
    add(kernel("sum_1", items(n), folded(reads<float, V>("a")), ops<op::add, float, V>().dependent(),
               loop_overhead()),
        data_.float_out, 0, folds(n * lanes, 0.0, plus));
    n = trips(8 * vector);
    add(kernel("sum_8", items(n), folded(reads<float, V>("a").stride(8).loop(8, 1)),
               ops<op::add, float, V>(8).chain(1), loop_overhead()),
        data_.float_out, 0, folds(8 * n * lanes, 0.0, plus));
    add(kernel("dot_4", items(n), reads<float, V>("a").stride(4).loop(4, 1),
               folded(reads<float, V>("b").stride(4).loop(4, 1)), multiply_adds(4, 1), loop_overhead()),
        data_.float_out, 4 * n * vector, folds(4 * n * lanes, 0.0, [](double sum, auto& o, auto i) {
          return sum + real_at(o.a, i) * real_at(o.b, i);
        }));
    n = trips(8);
    add(kernel("prefix_sum", items(n), folded(reads<float>("a")), ops<op::add, float>().dependent(),
               writes<float>("out"), loop_overhead()),
        data_.float_out, 0, folds(n, 0.0, plus));
    n = trips(8 * record_words);
    add(kernel("field_sum", items(n), folded(reads<u64>("a").stride(record_words)),
               ops<op::add, u64>().dependent(), loop_overhead()),
        data_.integer_out, 0, folds(n, u64{0}, [](u64 sum, auto& o, auto i) {
          return sum + element_at<u64>(o.a, i * record_words);
        }));
  }

  template <class Star>
  [[nodiscard]] Star all_but_one_folded(Star star) const {
    for (std::size_t i = 1; i < star.accesses.size(); ++i)
      star.accesses[i] = folded({{star.accesses[i]}}).lowered;
    return star;
  }

  void stencils() {
    const auto near = [](const operands& o, std::size_t i, std::size_t apart) {
      return real_at(static_cast<const float*>(o.a) - apart, i) + real_at(o.a, i + apart);
    };
    add_map(
        "stencil_3", 2, [=](auto& o, auto i) { return near(o, i, 1) * factor_a + real_at(o.a, i); },
        all_but_one_folded(stencil<float, V>("a")), ops<op::add, float, V>(), multiply_adds(1));

    const std::size_t pitch = data_.footprint < 100'000 ? 336 : 2000;
    const std::size_t rows = std::max<std::size_t>(2, trips(8 * pitch) - 1);
    add(kernel("stencil_5", items(pitch / lanes, rows), all_but_one_folded(stencil<float, V>("a", pitch)),
               ops<op::add, float, V>(3), multiply_adds(1), writes<float, V>("out"), loop_overhead()),
        data_.float_out, 0,
        outputs<float>(pitch * rows,
                       [=](auto& o, auto i) {
                         return (near(o, i, 1) + near(o, i, pitch)) * factor_a + real_at(o.a, i);
                       }))
        .pitch = pitch;
  }

  void arithmetic() {
    constexpr std::size_t columns = gemm_vectors * lanes;
    const std::size_t depth = trips(4 * (gemm_rows + columns));
    add(kernel("gemm_tile", items(depth), reads<float>("a").stride(gemm_rows).loop(gemm_rows, 1),
               reads<float, V>("b").stride(gemm_vectors).loop(gemm_vectors, 1),
               multiply_adds(gemm_rows * gemm_vectors, 1), loop_overhead(2)),
        data_.float_out, 4 * gemm_rows * depth,
        outputs<float>(gemm_rows * columns, [=](auto& o, std::size_t i) {
          double sum = 0;
          for (std::size_t k = 0; k < depth; ++k)
            sum += real_at(o.a, k * gemm_rows + i / columns) * real_at(o.b, k * columns + i % columns);
          return sum;
        }));
    add_map(
        "polynomial", 2,
        [](auto& o, auto i) {
          return factor_a * (std::pow(real_at(o.a, i), polynomial_degree + 1) - 1) / (real_at(o.a, i) - 1);
        },
        reads<float, V>("a"), multiply_adds(polynomial_degree));
    add_map(
        "normalise", 3,
        [](auto& o, auto i) { return real_at(o.a, i) / std::hypot(real_at(o.a, i), real_at(o.b, i)); },
        reads<float, V>("a"), reads<float, V>("b"), ops<op::mul, float, V>(), multiply_adds(1),
        ops<op::sqrt, float, V>(), ops<op::div, float, V>());
    add_map(
        "dequantise", 2,
        [](auto& o, auto i) { return static_cast<float>(element_at<u32>(o.a, i) >> 8U & 0xffU) * factor_a; },
        reads<int, V>("a"), ops<op::shift, int, V>(), ops<op::logic, int, V>(), ops<op::convert, float, V>(),
        ops<op::mul, float, V>());
  }

  void add_transpose(std::size_t side) {
    add(kernel("transpose", items(side, side), reads<float>("a").stride(side, 1), writes<float>("out"),
               loop_overhead(2)),
        data_.float_out, 0, outputs<float>(side * side, [=](auto& o, std::size_t i) {
          return real_at(o.a, i % side * side + i / side);
        }));
  }

  void irregular() {
    const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(trips(8))));
    add_transpose(std::bit_floor(side));
    add_transpose(side | 1U);
    cases_.back().described.name = "transpose_odd";

    std::size_t n = data_.indices.size();
    operands& gather =
        add(kernel("gather", items(n), reads<u32>("index"),
                   reads<u32>("table").random(size_of<char>(data_.footprint / 2)).after("index"),
                   writes<u32>("out"), loop_overhead()),
            data_.integer_out, 0,
            outputs<u32>(n, [](auto& o, auto i) { return element_at<u32>(o.b, element_at<u32>(o.a, i)); }));
    gather.a = data_.indices.data();

    n = trips(4);
    const data_size bins = size_of<u32>(cpu_histogram_bins);
    add(kernel("histogram", items(n), reads<u32>("keys"), ops<op::logic>(), reads<u32>("bins").random(bins),
               ops<op::add>(), writes<u32>("bins").random(bins), loop_overhead()),
        data_.integer_out, 0, [](kernel_function run, operands o) {
          std::vector<u32> expected(cpu_histogram_bins);
          std::memcpy(expected.data(), o.out, 4 * expected.size());
          for (std::size_t i = 0; i < o.trips; ++i) ++expected[element_at<u32>(o.a, i) % cpu_histogram_bins];
          run(o);
          return std::memcmp(expected.data(), o.out, 4 * expected.size()) == 0;
        });

    n = std::min<std::size_t>(trips(64), 100'000);
    add(kernel("pointer_chase", items(n), reads<u64>("links").chase(size_of<char>(data_.footprint)),
               loop_overhead(0)),
        data_.integer_out, 0,
        [](kernel_function run, operands o) {
          const void* node = o.a;
          for (std::size_t i = 0; i < o.trips; ++i) node = element_at<const void*>(node, 0);
          return run(o) == static_cast<double>(static_cast<const std::byte*>(node) -
                                               static_cast<const std::byte*>(o.a));
        })
        .a = data_.links.data();
  }

  void hashes_and_filters() {
    std::size_t n = trips(8);
    add(kernel("hash_fnv", items(n), folded(reads<u64>("a")), ops<op::logic, u64>().dependent(),
               ops<op::mul, u64>().dependent(), loop_overhead()),
        data_.integer_out, 0, folds(n, u64{0xcbf29ce484222325}, [](u64 hash, auto& o, auto i) {
          return (hash ^ element_at<u64>(o.a, i)) * 0x100000001b3;
        }));
    n = trips(16);
    const bool arm = set_ == isa::neon;  // its logic shifts an operand for free; x86 copies, then shifts
    add(kernel("hash_mix", items(n), reads<u64>("a"), ops<op::other>(arm ? 0 : 3),
               ops<op::shift, u64>(arm ? 0 : 3), ops<op::logic, u64>(3), ops<op::mul, u64>(2),
               writes<u64>("out"), loop_overhead()),
        data_.integer_out, 0, outputs<u64>(n, [](auto& o, auto i) {
          u64 x = element_at<u64>(o.a, i);
          for (const u64 odd : {0xff51afd7ed558ccdU, 0xc4ceb9fe1a85ec53U}) x = (x ^ x >> 33U) * odd;
          return x ^ x >> 33U;
        }));
    n = trips(6);
    add(kernel("branchy_filter", items(n), reads<u32>("a"), ops<op::other>(), ops<op::mul>(),
               ops<op::branch>().mispredicted(0.5), writes<u32>("out").times(0.5), ops<op::add>(0.5),
               loop_overhead()),
        data_.integer_out, 0, filters);
    // Every key is stored, but the output advances by half a key on average.
    const access_term kept = writes<u32>("out").in_bytes().stride(2);
    add(kernel("branchless_filter", items(n), reads<u32>("a"), kept, ops<op::mul>(), ops<op::shift>(),
               ops<op::add>().dependent(), loop_overhead()),
        data_.integer_out, 0, filters);
  }

  void hamming() {
    const std::size_t n = trips(8 * document_words + vector);
    const check_function distances = outputs<u64>(n * words, [](auto& o, std::size_t i) {
      int bits = 0;
      for (std::size_t w = 0; w < document_words; ++w) {
        bits += std::popcount(element_at<u64>(o.a, i / words * document_words + w) ^
                              element_at<u64>(o.b, i % words * document_words + w));
      }
      return bits;
    });
    const int native = set_ == isa::avx512_popcount ? 1 : 0;
    const int emulated = 1 - native;
    const auto maths =
        group("maths", reads<double>("documents").stride(document_words).loop(document_words, 1),
              ops<op::logic, u64, words>(4 + 19 * emulated), ops<op::shift, u64, words>(15 * emulated),
              ops<op::add, u64, words>(3 + 15 * emulated), writes<u64, words>("out"));
    const auto add_version = [&](std::string_view name) {
      add(kernel(name, items(n), maths, loop_overhead(2)), data_.integer_out, 8 * document_words * n,
          distances);
      if (native == 1) append(cases_.back().described, ops<op::popcount, u64, words>(4));
    };
    add_version("hamming_planar");
    add_version("hamming_gather");
    if (V > 4) {
      append(cases_.back().described,
             group("queries", ops<op::gather, u64, words>(4).invariant(), ops<op::add, u64>(4).invariant()));
    } else {
      append(cases_.back().described,
             group("queries", reads<double>("queries").broadcast().loop(8, 1).invariant(),
                   ops<op::shuffle, u64, words>(4).invariant()));
    }
  }

  isa set_;
  validation_data& data_;
  const compiled_kernel* kernels_;
  std::vector<validation_case> cases_;
};

}  // namespace

std::vector<validation_case> validation_cases(isa set, validation_data& data,
                                              const compiled_kernel* kernels) {
  if (vector_bytes(set) == 64) return case_list<16>(set, data, kernels).all();
  if (vector_bytes(set) == 32) return case_list<8>(set, data, kernels).all();
  return case_list<4>(set, data, kernels).all();
}

}  // namespace rafter::bench
