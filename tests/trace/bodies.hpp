// Bodies beyond the validation kernels.
#pragma once

#include <rafter/trace/device_thread.hpp>

struct stencil_7 {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In u, Out f, int n) const {
    const int x = t.global_x();
    const int y = t.global_y();
    const int z = t.global_z();
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    const int i = x + n * (y + n * z);
    f[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6.0F * u[i];
  }
};

/// A warp a row.
struct row_softmax {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, int columns) const {
    const int row = t.global_y() * columns;
    auto most = t.local(-1e30F);
    for (int c = t.thread_x(); c < columns; c += 32) most = t.max(most, t.local(in[row + c]));
    for (int mask = 16; mask > 0; mask /= 2) most = t.max(most, t.shuffle_xor(most, mask));
    auto sum = t.local(0.0F);
    for (int c = t.thread_x(); c < columns; c += 32) sum += t.exp(in[row + c] - most);
    for (int mask = 16; mask > 0; mask /= 2) sum += t.shuffle_xor(sum, mask);
    for (int c = t.thread_x(); c < columns; c += 32) out[row + c] = t.exp(in[row + c] - most) / sum;
  }
};

struct csr_spmv {
  template <class Thread, class Starts, class Columns, class Values, class X, class Y>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, Starts starts, Columns columns, Values values, X x,
                                               Y y, int rows) const {
    const int row = t.global_x();
    if (row >= rows) return;
    auto sum = t.local(0.0F);
    const auto end = starts[row + 1];
    for (auto k = starts[row]; k < end; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
};
