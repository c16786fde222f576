// How far a GPU's prediction may be off. The manual's page of figures has the validation that these rest on.
#pragma once

#include <rafter/device/gpu.hpp>
#include <rafter/model/prediction.hpp>

namespace rafter::model {

inline constexpr double borrowed_error = 0.10;  ///< of each figure that comes from another card
inline constexpr double assumed_error = 0.15;   ///< of each that nothing supports

/// Of compiled code for AMD's cards, whose compilers differ more, and of which far less has been measured.
/// Its L1 is the least known.
constexpr double amd_code_error(resource bound) { return bound == resource::l1 ? 0.9 : 0.45; }

/// Over the device's error. What is counted errs least, and what depends on the caches' contents most.
constexpr double error_of_kind(resource bound) {
  switch (bound) {
    case resource::l2:
    case resource::l3: return 1.6;
    case resource::latency: return 1.2;
    case resource::dram:
    case resource::launch:
    case resource::atomics:
    case resource::l1:
    case resource::shared: return 1;
    default: return 0.8;
  }
}

constexpr double variance_of(origin from) {
  if (from == origin::borrowed) return borrowed_error * borrowed_error;
  return from == origin::assumed ? assumed_error * assumed_error : 0;
}

/// Of the figures that the binding resource's time rests on. The rest follow from the architecture and the
/// clock.
constexpr double variance_of_figures(resource bound, const gpu& d) {
  const gpu_timing& t = d.timing;
  const double clock =
      t.held_clock.value > 1 ? variance_of(origin::borrowed) : 0;  // each board boosts its own way
  switch (bound) {
    case resource::dram: return variance_of(t.dram_read.from);
    case resource::l3: return variance_of(t.l3_read.from) + variance_of(t.l3_capacity.from);
    case resource::l2: return variance_of(t.l2_read.from) + variance_of(t.l2_capacity.from);
    case resource::latency: return variance_of(t.dram_latency.from) + variance_of(t.block_start.from);
    case resource::launch: return variance_of(t.stream_interval.from);
    case resource::atomics: return variance_of(t.atomic_interval.from);
    case resource::fp64: return clock + variance_of(t.fp64_share.from);
    case resource::fp32: return clock + variance_of(t.fp32_share.from);
    case resource::fp16: return clock + variance_of(t.fp16_share.from);
    case resource::integer: return clock + variance_of(t.integer_share.from);
    case resource::special: return clock + variance_of(t.special_share.from);
    case resource::shuffle: return clock + variance_of(t.shuffle_share.from);
    case resource::matrix: return clock + variance_of(t.matrix_share.from) + variance_of(d.matrix.from);
    default: return clock;
  }
}

/// Before any assumption about the kernel.
constexpr double error_on(const gpu& d, resource bound, bool compiled) {
  const double of_kind = d.error * error_of_kind(bound);
  const double of_code = compiled && d.arch.vendor == vendor::amd ? amd_code_error(bound) : 0;
  return math::sqrt(of_kind * of_kind + of_code * of_code + variance_of_figures(bound, d));
}

}  // namespace rafter::model
