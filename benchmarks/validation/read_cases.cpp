#include "validation/read_cases.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "validation/gpu_shapes.hpp"

namespace rafter::bench {
namespace {

template <std::invocable<std::size_t> Term>
double sum_of(std::size_t count, Term term) {
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

double input_at(std::size_t i) { return input_value(i); }

expected_output constant(std::size_t count, double value, element type = element::f32) {
  return {count, [value](std::size_t) { return value; }, type};
}

expected_output matrix_product(std::size_t n) {
  return {n * n, [n](std::size_t i) {
            return sum_of(
                n, [=](std::size_t k) { return input_at(i / n * n + k) * input_at((n + k) * n + i % n); });
          }};
}

expected_output filtered(std::size_t n) {
  return {n * n, [n, pitch = n + filter_side - 1](std::size_t i) {
            return sum_of(std::size_t{filter_side} * filter_side, [=](std::size_t k) {
              return input_at(k) * input_at((i / n + k / filter_side) * pitch + i % n + k % filter_side);
            });
          }};
}

/// The sum of the point at `centre`, and of both its neighbours at each distance.
double star(std::size_t centre, std::initializer_list<std::size_t> distances) {
  double sum = input_at(centre);
  for (const std::size_t distance : distances)
    sum += input_at(centre - distance) + input_at(centre + distance);
  return sum;
}

expected_output attended(std::size_t heads, std::size_t length) {
  const std::size_t matrix = length * head_size;
  const auto weights = std::make_shared<std::pair<std::size_t, std::vector<double>>>(SIZE_MAX, length);
  return {heads * matrix, [=](std::size_t i) {
            const std::size_t head = i / matrix * 3 * matrix;
            const std::size_t query = head + i % matrix / head_size * head_size;
            auto& [of_query, weight] = *weights;
            for (std::size_t key = 0; key < length && of_query != query; ++key) {
              weight[key] =
                  std::exp(attention_scale * sum_of(head_size, [=](std::size_t d) {
                             return input_at(query + d) * input_at(head + matrix + key * head_size + d);
                           }));
            }
            of_query = query;
            double sum = 0;
            double total = 0;
            for (std::size_t key = 0; key < length; ++key) {
              sum += weight[key] * input_at(head + 2 * matrix + key * head_size + i % head_size);
              total += weight[key];
            }
            return sum / total;
          }};
}

template <std::invocable<std::size_t> Weight>
expected_output binned(unsigned keys, unsigned bins, element type, Weight weight) {
  std::vector<double> sums(bins);
  for (unsigned i = 0; i < keys; ++i) sums[bin_of(i, bins)] += weight(i);
  return {bins, [sums](std::size_t i) { return sums[i]; }, type};
}

class case_list {
 public:
  std::vector<read_case> cases;

  case_list(const gpu_session& session, const gpu_settings& settings, unsigned wide)
      : session_(session), side_(static_cast<unsigned>(settings.side)), wide_(wide), trips_(settings.trips) {
    products();
    neighbourhoods();
    rows();
    updates();
    on_chip_terms();
    memory_terms();
    if (is_nvidia()) copies();
  }

 private:
  using pair = std::array<unsigned, 2>;

  [[nodiscard]] bool is_nvidia() const { return session_.card().arch.vendor == vendor::nvidia; }

  /// `shape` holds the count, stride and trips.
  void add(const char* set, const char* kernel, pair grid, pair block, kernel_arguments shape,
           expected_output expected, const char* name = nullptr) {
    shape.in = session_.buffers().in;
    shape.out = session_.buffers().out;
    cases.push_back({set,
                     name != nullptr ? name : kernel,
                     {kernel, {grid[0], grid[1]}, {block[0], block[1]}, 0, shape},
                     std::move(expected)});
  }

  void products() {
    const unsigned few = std::max(side_ / 4, 32U);
    add("gemm", "gemm_naive", {few / 32, few / 8}, {32, 8}, {.count = few}, matrix_product(few));
    const unsigned n = std::max(side_ / 2, matrix_tile);
    add("gemm", "gemm_blocked", {n / blocked_tile, n / blocked_tile}, {16, 16}, {.count = n},
        matrix_product(n));
    if (is_nvidia() && session_.card().matrix.f16.value > 0)
      add("gemm", "gemm_matrix", {n / matrix_tile, n / matrix_tile}, {256, 1}, {.count = n},
          matrix_product(n));
    const unsigned length = std::max(side_ / 4, 2 * attention_block);
    const unsigned heads = std::max(side_ / 64, 2U);
    add("attention", "attention", {length / attention_block, heads}, {attention_block, 1}, {.count = length},
        attended(heads, length));
  }

  void neighbourhoods() {
    add("convolution", "convolve_direct", {side_ / 32, side_ / 8}, {32, 8}, {.count = side_},
        filtered(side_));
    add("convolution", "convolve_tiled", {side_ / 32, side_ / 32}, {32, 8}, {.count = side_},
        filtered(side_));
    const std::size_t n = wide_;
    add("stencil", "stencil_plane", {wide_ / 32, wide_ / 8}, {32, 8}, {.count = wide_},
        {n * n, [n](std::size_t i) {
           return star((i / n + 1) * (n + 2) + i % n + 1, {1, n + 2}) / 5;
         }});
    const unsigned edge = std::max(wide_ / 8, 32U);
    const unsigned planes = wide_ * wide_ / (edge * edge);
    add("stencil", "stencil_volume", {edge / 32, edge / 8}, {32, 8},
        {.count = edge, .trips = static_cast<int>(planes)},
        {n * n, [e = std::size_t{edge}, pitch = std::size_t{edge} + 2](std::size_t i) {
           return star(((i / e / e + 1) * pitch + i / e % e + 1) * pitch + i % e + 1,
                       {1, pitch, pitch * pitch});
         }});
  }

  void rows() {
    const std::size_t n = wide_;
    add("reduction", "sum_rows", {wide_, 1}, {256, 1}, {.count = wide_},
        {n,
         [n](std::size_t row) { return sum_of(n, [=](std::size_t i) { return input_at(row * n + i); }); }});
    add("reduction", "softmax_rows", {wide_, 1}, {256, 1}, {.count = wide_},
        {n * n, [n](std::size_t i) {
           return std::exp(input_at(i)) /
                  sum_of(n, [=](std::size_t k) { return std::exp(input_at(i / n * n + k)); });
         }});
  }

  void updates() {
    const unsigned keys = side_ * side_;
    add("atomics", "histogram", {keys / 256 / 16, 1}, {256, 1}, {.trips = 16},
        binned(keys, histogram_bins, element::i32, [](std::size_t) { return 1; }));
    add("atomics", "scatter_add", {keys / 256, 1}, {256, 1}, {.count = keys / 256},
        binned(keys, keys / 256, element::f32, input_at));

    const unsigned blocks = std::bit_floor(static_cast<unsigned>(session_.filling_threads())) / 256;
    const double each = blocks * 256 / 64.0;
    add("terms", "contend_integers", {blocks, 1}, {256, 1}, {.count = 64}, constant(64, each, element::i32));
    add("terms", "contend_doubles", {blocks, 1}, {256, 1}, {.count = 64}, constant(64, each, element::f64));
    const auto few_trips = trips_ / 8;
    add("terms", "contend_shared_floats", {blocks, 1}, {256, 1}, {.count = 64, .trips = few_trips},
        constant(std::size_t{blocks} * 256, 4 * few_trips));
  }

  void on_chip_terms() {
    const std::size_t n = session_.filling_threads();
    const auto blocks = static_cast<unsigned>(n / 256);
    const auto filling = [&](const char* kernel, int trips, expected_output expected) {
      add("terms", kernel, {blocks, 1}, {256, 1}, {.trips = trips}, std::move(expected));
    };
    const auto own_input = [n](double times, double plus) {
      return expected_output{n, [=](std::size_t i) { return times * input_at(i % 256) + plus; }};
    };
    filling("three_operands", 4 * trips_, {n, [trips = 4 * trips_](std::size_t i) {
                                             return trips * sum_of(pipe_chains, [=](std::size_t k) {
                                                      return input_at(i % 256 + k) *
                                                             input_at(i % 256 + k + pipe_chains);
                                                    });
                                           }});
    filling("barriers", 2 * trips_, own_input(1, 2 * trips_));
    if (is_nvidia()) {
      const int laps = std::max(1, trips_ / 128);
      filling("long_code", laps, own_input(3, laps * long_code_steps));
      filling("many_constants", 4 * laps, own_input(10, 0));
    }
    filling("local_array", trips_, constant(n, sum_of(static_cast<std::size_t>(trips_), [](std::size_t i) {
                                              return static_cast<double>(i % local_floats);
                                            })));

    // One unit has a block more than the others.
    const unsigned uneven = static_cast<unsigned>(session_.card().units.value) + 1;
    add("terms", "divergence", {uneven, 1}, {1024, 1}, {.trips = 32 * trips_},
        constant(std::size_t{uneven} * 1024, 1 + 32 * trips_), "tail_wave");
  }

  void memory_terms() {
    const unsigned floats = wide_ * wide_;
    for (const auto& [run, name] :
         {std::pair(16U, "runs_of_64_bytes"), std::pair(32U, "runs_of_128_bytes")}) {
      add("terms", "short_runs", {floats / 4 / 256, 1}, {256, 1}, {.count = run, .stride = 4},
          {floats / 4, [r = run](std::size_t i) { return input_at(i / r * r * 4 + i % r); }}, name);
    }
    add("terms", "misaligned_copy", {floats / 256, 1}, {256, 1}, {.stride = 3},
        {floats, [](std::size_t i) { return i < 3 ? 0 : input_at(i - 3); }});
  }

  void copies() {
    const auto blocks = static_cast<unsigned>(session_.card().units.value);
    const std::size_t threads = std::size_t{blocks} * copying_block;
    const std::size_t trips = wide_ * wide_ / 4 / threads;
    for (const char* kernel : {"one_copy_in_flight", "four_copies_in_flight"}) {
      add("terms", kernel, {blocks, 1}, {copying_block, 1}, {.trips = static_cast<int>(trips)},
          {threads, [=](std::size_t i) {
             return sum_of(trips, [=](std::size_t trip) { return input_at(4 * (trip * threads + i)); });
           }});
    }
  }

  const gpu_session& session_;
  unsigned side_;
  unsigned wide_;
  int trips_;
};

}  // namespace

std::vector<read_case> read_cases(const gpu_session& session, const gpu_settings& settings, int wide) {
  return case_list(session, settings, static_cast<unsigned>(wide)).cases;
}

}  // namespace rafter::bench
