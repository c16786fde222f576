// Seeded kernels of the shapes that people write, which every device of the catalogue can run.
#pragma once

#include "support.hpp"

namespace shapes {

inline std::int64_t side(dice& d, int least, int most) {
  return (std::int64_t{1} << d.between(least, most)) * d.among({4, 4, 5, 6, 7}) / 4;
}

inline launch flat(dice& d) { return {.block = d.among({64, 128, 256, 512})}; }
inline launch tiled(dice& d) {
  return {.block = d.among<extents>({{32, 8}, {16, 16}, {32, 32}, {128, 1}, {64, 4}})};
}

inline dynamic_kernel map(dice& d) {
  dynamic_kernel k{"map", side(d, 10, 27), flat(d)};
  const auto in = d.among({reads<float>("a"), reads<double>("a"), reads<float, 4>("a")});
  append(k, in);
  if (d.one_in(2)) append(k, reads<float>("b").times(d.among({1, 3, 9})));
  append(k, d.one_in(3) ? writes<float>("c") : writes<float, 4>("c"));
  if (d.one_in(3)) k.launch.grid = d.among({256, 1024, 4096});
  return k;
}

inline dynamic_kernel records(dice& d) {
  dynamic_kernel k{"records", side(d, 12, 24), flat(d)};
  const int words = d.among({3, 4, 8, 12, 16, 32});
  append(k, reads<float>("a").stride(words).loop(d.between(2, words), 1));
  if (d.one_in(2))
    append(k, reads<short>("a").stride(2 * words).offset(2 * words - 1).times(d.among({1.0, 0.5})));
  append(k, d.one_in(2) ? writes<float>("a").stride(words) : writes<float>("c"));
  return k;
}

inline dynamic_kernel star(dice& d) {
  const bool cube = d.one_in(2);
  const std::int64_t nx = cube ? side(d, 6, 9) : side(d, 8, 13);
  const std::int64_t ny = cube ? side(d, 6, 8) : side(d, 8, 12);
  dynamic_kernel k{"stencil", {nx, ny, cube ? side(d, 5, 8) : 1}, tiled(d)};
  if (cube) {
    append(k, stencil<double>("a", nx, nx * ny));
  } else if (d.one_in(2)) {
    append(k, stencil<float, 1, 2>("a", nx));
  } else {
    const int width = d.among({3, 4, 5});
    append(k, reads<float>("a").stride(1, nx).loop(width, 1).loop(width, nx));
  }
  append(k, writes<float>("c"));
  return k;
}

inline dynamic_kernel transposed(dice& d) {
  const std::int64_t n = side(d, 8, 13);
  const auto column = d.one_in(2) ? reads<float>("a").stride(n, 1) : writes<float>("a").stride(n, 1);
  return to_dynamic(kernel(
      "transpose", items(n, n), tiled(d), column,
      column.lowered.reads() ? writes<float>(d.among({"a", "c"})) : reads<float>(d.among({"a", "c"}))));
}

inline dynamic_kernel product(dice& d) {
  const std::int64_t n = side(d, 7, 11);
  const std::int64_t depth = side(d, 4, 10);
  return to_dynamic(
      kernel("product", items(n, side(d, 6, 11)), tiled(d), reads<float>("a").stride(0, depth).loop(depth, 1),
             reads<float>("b").stride(1, 0).loop(depth, n), writes<float>("c"), ops<op::fma, float>(depth)));
}

inline dynamic_kernel rows(dice& d) {
  const std::int64_t count = side(d, 10, 16);
  const std::int64_t length = side(d, 4, 11);
  const auto matrix = d.one_in(2) ? reads<float>("a").stride(length).loop(length, 1)
                                  : reads<float>("a").stride(1).loop(length, count);
  return to_dynamic(kernel("rows", items(count), flat(d), matrix,
                           reads<float>("b").broadcast().loop(length, 1), writes<float>("c"),
                           ops<op::fma, float>(length)));
}

inline dynamic_kernel gather(dice& d) {
  const data_size table = size_of<float>(side(d, 8, 28));
  return to_dynamic(kernel("gather", items(side(d, 12, 25)), flat(d), reads<int>("a"),
                           d.one_in(3) ? atomics<int>("b").random(table) : reads<float>("b").random(table),
                           writes<float>("c")));
}

inline dynamic_kernel shifted(dice& d) {
  const std::int64_t n = side(d, 14, 26);
  return to_dynamic(kernel("shift", items(n), flat(d), reads<float>("a"),
                           reads<float>("a").offset(n >> d.between(1, 12)),
                           writes<float>(d.among({"a", "c"}))));
}

inline dynamic_kernel any(dice& d) {
  dynamic_kernel k = d.among({map, records, star, transposed, product, rows, gather, shifted})(d);
  k.cache = d.one_in(4) ? cache_state::cold : cache_state::warm;
  k.launch.registers = d.among({0, 32, 64});
  k.launch.threads = d.among({1, 1, 4});
  append(k, ops<op::add, float>(d.between(1, 20)).chain(d.between(0, 1)));
  return k;
}

}  // namespace shapes
