// The GPU validation kernels. Each body is both compiled into a kernel and traced into its description.
#pragma once

#include <rafter/trace/device_thread.hpp>

namespace rafter::bench {

inline constexpr float gain = 0.5F;
inline constexpr float bias = 1.0F;
inline constexpr int tile_side = 32;
inline constexpr int gemm_tile = 16;
inline constexpr int reduce_block = 256;

/// One multiply-add, coalesced, in a grid-stride loop.
struct alpha {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side) const {
    for (int i = t.global_x(); i < side * side; i += t.global_size_x()) out[i] = in[i] * gain + bias;
  }
};

/// The same, with neighbouring threads a row apart.
struct beta {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side) const {
    for (int i = t.global_x(); i < side * side; i += t.global_size_x()) {
      const int at = (i % side) * side + i / side;
      out[at] = in[at] * gain + bias;
    }
  }
};

/// A long dependent loop in one item of 32.
struct gamma {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side) const {
    for (int i = t.global_x(); i < side * side; i += t.global_size_x()) {
      auto x = in[i];
      for (int trips = i % 32 == 0 ? 512 : 8; trips > 0; --trips) x = x * gain + bias;
      out[i] = x;
    }
  }
};

struct transpose_naive {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side) const {
    out[t.global_x() * side + t.global_y()] = in[t.global_y() * side + t.global_x()];
  }
};

enum class tile_layout { plain, padded, swizzled };

template <tile_layout Layout>
struct transpose_tiled {
  static constexpr int pitch = tile_side + (Layout == tile_layout::padded ? 1 : 0);
  static constexpr int shared_floats = tile_side * pitch;

  RAFTER_HOST_DEVICE static constexpr int slot(int row, int column) {
    return row * pitch + (Layout == tile_layout::swizzled ? column ^ row : column);
  }

  template <class Thread, class In, class Out, class Tile>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side, Tile tile) const {
    const int x = t.thread_x();
    const int y = t.thread_y();
    tile[slot(y, x)] = in[t.global_y() * side + t.global_x()];
    t.sync();
    out[(t.block_x() * tile_side + y) * side + t.block_y() * tile_side + x] = tile[slot(x, y)];
  }
};

/// One sum a block.
struct block_sum {
  static constexpr int shared_floats = reduce_block;

  template <class Thread, class In, class Out, class Partial>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int /*side*/,
                                               Partial partial) const {
    const int me = t.thread_x();
    partial[me] = in[t.global_x()];
    t.sync();
    for (int half = reduce_block / 2; half > 0; half /= 2) {
      if (me < half) partial[me] += partial[me + half];
      t.sync();
    }
    if (me == 0) out[t.block_x()] = partial[0];
  }
};

/// The product of two square matrices, which lie one after the other in `in`.
struct tiled_gemm {
  static constexpr int shared_floats = 2 * gemm_tile * gemm_tile;

  template <class Thread, class In, class Out, class Tiles>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int side, Tiles tiles) const {
    const int x = t.thread_x();
    const int y = t.thread_y();
    const auto right = tiles + gemm_tile * gemm_tile;
    auto sum = t.local(0.0F);
    for (int k0 = 0; k0 < side; k0 += gemm_tile) {
      tiles[y * gemm_tile + x] = in[t.global_y() * side + k0 + x];
      right[y * gemm_tile + x] = in[(side + k0 + y) * side + t.global_x()];
      t.sync();
      for (int k = 0; k < gemm_tile; ++k) {
        const auto a = tiles[y * gemm_tile + k];
        sum += a * right[k * gemm_tile + x];
      }
      t.sync();
    }
    out[t.global_y() * side + t.global_x()] = sum;
  }
};

}  // namespace rafter::bench
