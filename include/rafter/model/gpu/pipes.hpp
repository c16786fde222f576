// The arithmetic of a GPU kernel: the cycles that each pipe is busy, and one thread's dependency chain.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/requests.hpp>

namespace rafter::model {

inline constexpr resource gpu_pipes[] = {resource::fp64,    resource::fp32,    resource::fp16,
                                         resource::integer, resource::special, resource::matrix,
                                         resource::shuffle};

/// Where an operation runs and how fast. Rates are instructions (lanes of a wave) a cycle and unit.
struct gpu_cost {
  resource pipe = resource::dispatch;
  double rate = math::huge;
  double peak = math::huge;  ///< with every packing and dual issue that the hardware offers
  double instructions = 1;   ///< that one operation expands to
};

inline constexpr double float_divide_instructions = 8;  ///< a reciprocal estimate and its refinement
inline constexpr double integer_divide_instructions = 16;
inline constexpr double issue_lanes = 128;           ///< threads' instructions a cycle and unit
inline constexpr double matrix_tile_products = 128;  ///< a thread's multiply-adds in one 16x16x16 instruction

constexpr event_rate matrix_peak(const operation& o, const gpu& d) {
  const matrix_peaks& m = d.matrix;
  switch (o.type) {
    case element::f64: return m.f64;
    case element::f32: return m.f32;
    case element::tf32: return m.tf32;
    case element::f16: return o.accumulate == element::f16 ? math::max(m.f16, m.f16_to_f16) : m.f16;
    case element::bf16: return m.bf16;
    case element::f8: return m.f8;
    case element::i8: return m.i8;
    default: return {};
  }
}

constexpr gpu_cost matrix_cost(const operation& o, const gpu& d) {
  if (is_floating(o.type) && !is_floating(o.accumulate))
    refuse(o.row(), ": accumulate must be a floating-point type for ", name_of(o.type));
  const double products = matrix_peak(o, d).value / 2 / (d.units.value * d.clock.value);
  if (products <= 0)
    refuse(d.id, " has no matrix unit for ", name_of(o.type), "; use op fma, or another type");
  return {resource::matrix, products / matrix_tile_products * d.timing.matrix_share.value,
          products / matrix_tile_products, 1 / matrix_tile_products};
}

constexpr gpu_cost floating_cost(const operation& o, const gpu& d) {
  const auto& lanes = d.arch.lanes;
  const double packed = o.lanes;
  switch (o.type) {
    case element::f64:
      return {resource::fp64, lanes.fp64 * d.timing.fp64_share.value / packed, lanes.fp64 / packed};
    case element::f32: {
      const double plain = lanes.fp32 * d.timing.fp32_share.value;
      const double rate =
          math::min(lanes.fp32_peak > lanes.fp32 ? plain : plain / packed, lanes.fp32_peak / packed);
      return {resource::fp32, rate, lanes.fp32_peak / packed};
    }
    case element::f16:
    case element::bf16: return {resource::fp16, lanes.fp16 / math::max(packed, 2), lanes.fp16_peak / packed};
    default:
      refuse(name_of(o.type), " exists only for op matrix and op convert; use f32 or f16 for ",
             name_of(o.kind));
  }
}

constexpr gpu_cost cost_of(const operation& o, const gpu& d) {
  const auto& lanes = d.arch.lanes;
  const auto on = [](resource pipe, double rate, double instructions = 1) {
    return gpu_cost{pipe, rate, rate, instructions};
  };
  const double words = math::ceil(bytes_in(o.type) * o.lanes / 4.0);
  switch (o.kind) {
    case op::branch:
    case op::other: return {};
    case op::gather: refuse("a GPU has no gather instruction: describe it as a read with random addresses");
    case op::matrix: return matrix_cost(o, d);
    case op::shuffle:
    case op::permute: return on(resource::shuffle, lanes.shuffle, words);
    case op::popcount:
      return d.arch.vendor == vendor::amd ? on(resource::integer, lanes.integer, words)
                                          : on(resource::special, lanes.special, words);
    case op::special:
    case op::convert:
      return on(resource::special,
                o.type == element::f64 ? math::min(lanes.special, lanes.fp64) : lanes.special);
    case op::logic:
    case op::shift: return on(resource::integer, lanes.integer, words);
    default: break;
  }
  const bool divides = o.kind == op::div || o.kind == op::sqrt;
  if (!is_floating(o.type)) {
    return on(resource::integer,
              o.kind == op::add || o.kind == op::minmax ? lanes.integer : lanes.integer_mul,
              words * (divides ? integer_divide_instructions : 1));
  }
  gpu_cost cost = floating_cost(o, d);
  if (divides) cost.instructions = float_divide_instructions;
  return cost;
}

struct gpu_arithmetic {
  enum_map<resource, double> cycles{};  ///< unit-cycles over the whole launch
  double nominal_cycles = 0;            ///< of the busiest pipe, with full waves at peak rates
  double chain = 0;                     ///< cycles of one thread, over all its passes
  double lane_use = 1;
  describing::assumption_set assumed{};
};

constexpr double passes_of(const term& t, const tiling& launch) {
  return t.per == once_per::item ? launch.passes : 1;
}

constexpr gpu_arithmetic arithmetic_of(const kernel_view& k, const wave_tiling& waves, const gpu& d) {
  const tiling& t = waves.launch;
  const double wave = d.arch.wave;
  gpu_arithmetic a;
  enum_map<resource, double> nominal;
  double useful = 0;
  double issued = 0;
  for (const operation& o : k.ops) {
    const gpu_cost cost = cost_of(o, d);
    const double slots = waves.issues(o) * wave * o.count / o.lane_use * cost.instructions;
    a.cycles[cost.pipe] += slots / cost.rate;
    a.cycles[resource::dispatch] +=
        slots / math::max(issue_lanes, cost.pipe == resource::fp32 ? cost.rate : 0);
    const double work = executions(o, t) * o.count;
    nominal[cost.pipe] += work * math::min(1.0, cost.instructions) / cost.peak;
    a.nominal_cycles = math::max(a.nominal_cycles, nominal[cost.pipe]);
    a.chain += passes_of(o, t) * o.chain / o.lane_use * cost.instructions *
               math::max(wave / cost.rate, d.arch.arithmetic_latency);
    if (o.kind == op::matrix && work > 0) a.assumed.add(describing::assumption::untested_matrix);
    if ((o.kind == op::div || o.kind == op::sqrt) && work > 0)
      a.assumed.add(describing::assumption::untested_division);
    useful += work;
    issued += work / o.lane_use;
  }
  if (issued > 0) a.lane_use = useful / issued;
  return a;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
