// The GPU validation kernels: described by tracing their bodies, checked, and timed.
#include <cmath>

#include <rafter/trace/trace.hpp>

#include "gpu/session.hpp"
#include "validation/gpu_bodies.hpp"

namespace rafter::bench {
namespace {

template <class Body>
gpu_benchmark traced_case(const gpu_session& session, const char* name, const char* compiled,
                          item_extents count, const launch& l, int side, expected_output expected) {
  const auto describe = [&](auto... shared) {
    const auto in = buffer<float>("in");
    const auto out = buffer<float>("out");
    return to_dynamic(session.card().arch.wave == 64
                          ? trace<64>(name, Body{}, count, l, in, out, side, shared...)
                          : trace(name, Body{}, count, l, in, out, side, shared...));
  };
  kernel_arguments arguments = session.buffers();
  arguments.trips = side;
  gpu_benchmark b{"validation", {}, compiled, arguments, std::move(expected), 1, true};
  if constexpr (requires { Body::shared_floats; }) {
    b.described = describe(shared_buffer<float>("shared", Body::shared_floats));
  } else {
    b.described = describe();
  }
  return b;
}

double iterated(std::size_t i, int trips) {
  return 2 * bias + (input_value(i) - 2 * bias) * std::pow(gain, trips);
}

}  // namespace

std::vector<point> run_gpu_validation(gpu_backend& backend, const gpu_settings& settings,
                                      const progress& report) {
  const int side = settings.side;
  const auto width = static_cast<std::size_t>(side);
  const std::size_t n = width * width;
  const int small = std::max(side / 4, 2 * gemm_tile);
  const auto rows = static_cast<std::size_t>(small);
  gpu_settings sized = settings;
  sized.least_buffer = 0;
  gpu_session session(backend, sized, 4.0 * static_cast<double>(n));

  const expected_output mapped{n, [](std::size_t i) { return iterated(i, 1); }};
  const expected_output transposed{n,
                                   [=](std::size_t i) { return input_value(i % width * width + i / width); }};
  const expected_output sums{n / reduce_block, [](std::size_t block) {
                               double sum = 0;
                               for (std::size_t i = 0; i < reduce_block; ++i)
                                 sum += input_value(block * reduce_block + i);
                               return sum;
                             }};
  const expected_output product{rows * rows, [=](std::size_t i) {
                                  double sum = 0;
                                  for (std::size_t k = 0; k < rows; ++k)
                                    sum += static_cast<double>(input_value(i / rows * rows + k)) *
                                           input_value((rows + k) * rows + i % rows);
                                  return sum;
                                }};
  const launch striding{.grid = std::max<std::size_t>(1, n / 4096)};
  const launch tiles{.block = {tile_side, tile_side}};
  const std::vector<gpu_benchmark> cases{
      traced_case<alpha>(session, "alpha", "run_alpha", items(n), striding, side, mapped),
      traced_case<beta>(session, "beta", "run_beta", items(n), striding, side, mapped),
      traced_case<gamma>(session, "gamma", "run_gamma", items(n), striding, side,
                         {n, [](std::size_t i) { return iterated(i, i % 32 == 0 ? 512 : 8); }}),
      traced_case<alpha>(session, "delta", "run_alpha", items(n), {.block = 64, .grid = side / 64}, side,
                         mapped),
      traced_case<transpose_naive>(session, "transpose_naive", "run_transpose_naive", items(side, side),
                                   tiles, side, transposed),
      traced_case<transpose_tiled<tile_layout::plain>>(session, "transpose_tiled", "run_transpose_tiled",
                                                       items(side, side), tiles, side, transposed),
      traced_case<transpose_tiled<tile_layout::padded>>(session, "transpose_padded", "run_transpose_padded",
                                                        items(side, side), tiles, side, transposed),
      traced_case<transpose_tiled<tile_layout::swizzled>>(session, "transpose_swizzled",
                                                          "run_transpose_swizzled", items(side, side), tiles,
                                                          side, transposed),
      traced_case<block_sum>(session, "block_sum", "run_block_sum", items(n), {.block = reduce_block}, side,
                             sums),
      traced_case<tiled_gemm>(session, "tiled_gemm", "run_tiled_gemm", items(small, small),
                              {.block = {gemm_tile, gemm_tile}}, small, product)};

  std::vector<point> points;
  for (const gpu_benchmark& b : cases) {
    points.push_back(session.measure(b));
    report("kernels", static_cast<double>(points.size()) / static_cast<double>(cases.size()));
  }
  return points;
}

}  // namespace rafter::bench
