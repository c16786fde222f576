// What runtimes and libraries launch themselves, as kernels: fills, copies on the device and matrix products.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/describe.hpp>

namespace rafter::describing {

struct buffer_place {
  std::string_view buffer;
  std::int64_t offset = 0;  ///< bytes
};

/// C = A B, where A is m by k and B is k by n.
struct matrix_product {
  double m = 1;
  double n = 1;
  double k = 1;
  double batch = 1;
  element type = element::f32;
  element result = element::f32;
  bool reads_result = false;
  buffer_place a{"A"};
  buffer_place b{"B"};
  buffer_place c{"C"};
};

}  // namespace rafter::describing

namespace rafter::detail {

inline constexpr double widest_access = 16;  ///< bytes

/// So many threads pass over so many bytes once.
constexpr access_term sweep_of(access_term a, const describing::buffer_place& at, double bytes,
                               double threads) {
  a.lowered.buffer = at.buffer;
  a.lowered.offset = at.offset;
  return a.times(bytes / widest_access / threads);
}

/// With no source, it is a fill.
constexpr auto device_copy(const describing::buffer_place& to, const describing::buffer_place& from,
                           double bytes) {
  const double threads = math::ceil(bytes / widest_access);
  auto k = kernel(from.buffer.empty() ? "fill on the device" : "copy on the device",
                  items(static_cast<std::int64_t>(threads)),
                  sweep_of(writes<float, 4>(""), to, threads * widest_access, threads),
                  sweep_of(reads<float, 4>(""), from, threads * widest_access, threads));
  const memory_access written = k.accesses[0];
  if (from.buffer.empty()) {
    k.accesses.clear();
    k.accesses.push_back(written);
  }
  return k;
}

/// A tuned kernel moves each matrix once, and works on whole tiles. It takes smaller tiles, and then splits
/// k, until every unit has work. Without matrix units, a seventh of its instructions are not the product's
/// own.
constexpr auto tuned_product(const describing::matrix_product& p, double units, bool has_matrix_units) {
  constexpr double block = 256;
  constexpr double least_depth = 128;
  constexpr double other_instructions = 1.0 / 6;
  double side = 128;
  const auto tiles_along = [&side](double extent) { return math::ceil(extent / side); };
  const auto tiles = [&] { return p.batch * tiles_along(p.m) * tiles_along(p.n); };
  const auto padded = [&](double extent) { return extent < side ? extent : side * tiles_along(extent); };
  while (side > 32 && tiles() < 2 * units) side /= 2;
  const double splits = math::clamp(math::floor(8 * units / tiles()), 1.0, math::ceil(p.k / least_depth));
  const double threads = block * tiles() * splits;
  const double products = p.batch * padded(p.m) * padded(p.n) * p.k / threads;
  const auto bytes = [&p](double rows, double columns, element type) {
    return p.batch * rows * columns * static_cast<double>(bytes_in(type));
  };
  const double result = bytes(p.m, p.n, p.result);

  op_term work = ops<op::matrix, float>(products);
  work.lowered.type = p.type;
  if (!has_matrix_units) {
    work.lowered.kind = op::fma;
    work.lowered.type = p.type == element::f64 ? element::f64 : element::f32;
  }
  auto k = kernel("product", items(static_cast<std::int64_t>(threads)),
                  sweep_of(reads<float, 4>(""), p.a, bytes(p.m, p.k, p.type), threads),
                  sweep_of(reads<float, 4>(""), p.b, bytes(p.k, p.n, p.type), threads),
                  sweep_of(reads<float, 4>(""), p.c, p.reads_result ? result : 0, threads),
                  sweep_of(writes<float, 4>(""), p.c, result, threads), work,
                  ops<op::other, int>(has_matrix_units ? 0 : other_instructions * products));
  k.origin.guessed.add(describing::assumption::library_estimate);
  return k;
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
