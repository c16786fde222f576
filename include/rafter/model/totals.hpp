// What every prediction starts and ends with, whatever the device.
#pragma once

#include <rafter/kernel/tiling.hpp>
#include <rafter/model/prediction.hpp>

namespace rafter::model {

/// Over the whole launch.
constexpr double requested_bytes(const memory_access& a, const tiling& t) {
  return static_cast<double>(a.bytes) * a.count() * executions(a, t);
}

/// The totals that follow from the description alone.
constexpr prediction totals_of(const kernel_view& k, const tiling& t) {
  prediction p;
  p.items = k.items.total();
  p.assumptions = k.origin.guessed;
  for (const operation& o : k.ops) p.flops += o.flops() * executions(o, t);
  for (const memory_access& a : k.accesses) {
    if (a.space == memory_space::shared || a.space == memory_space::constant) continue;
    const double bytes = requested_bytes(a, t);
    if (a.kind != access_kind::write) p.requested.read.value += bytes;
    if (a.kind != access_kind::read) p.requested.written.value += bytes;
    if (a.random == randomness::once && a.footprint.value > 0 && bytes > 1.001 * a.footprint.value)
      p.assumptions.add(describing::assumption::scatter_beyond_buffer);
  }
  return p;
}

/// Added in quadrature to the device's error for each assumption. A rule of thumb, which no point tests.
inline constexpr double assumption_error = 0.15;

constexpr resource busiest(const prediction& p) {
  std::size_t most = 0;
  for (std::size_t r = 1; r < count_of<resource>; ++r) {
    if (p.busy.values[r].value > p.busy.values[most].value) most = r;
  }
  return static_cast<resource>(most);
}

/// Names the resource that binds, and sets the error range.
constexpr void conclude(prediction& p, double device_error) {
  p.bound = busiest(p);
  p.error = device_error;
  for (auto left = p.assumptions.bits; left != 0; left &= left - 1)
    p.error = math::sqrt(p.error * p.error + assumption_error * assumption_error);
}

}  // namespace rafter::model
