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
  double peak = math::huge;    ///< with every packing and dual issue that the hardware offers
  double instructions = 1;     ///< that one operation expands to
  bool beside_floats = false;  ///< it runs on the fp32 pipe's multipliers, and leaves the integer pipe free
};

inline constexpr double float_divide_instructions = 8;  ///< a reciprocal estimate and its refinement
inline constexpr double integer_divide_instructions = 16;
inline constexpr double operands_a_cycle = 2;  ///< that the register banks give a scheduler
inline constexpr int constant_line_bytes = 64;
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
  const bool slower = o.synchronous && o.type != element::f64;
  const double share = math::min(d.timing.matrix_share.value, slower ? d.arch.synchronous_matrix : 1);
  return {resource::matrix, products / matrix_tile_products * share, products / matrix_tile_products,
          1 / matrix_tile_products};
}

constexpr gpu_cost floating_cost(const operation& o, const gpu& d) {
  const auto& lanes = d.arch.lanes;
  const double packed = o.lanes;
  const double plain = lanes.fp32 * d.timing.fp32_share.value;
  const double halves = (o.type == element::bf16 ? lanes.bf16 : lanes.fp16) * d.timing.fp16_share.value;
  switch (o.type) {
    case element::f64:
      return {resource::fp64, lanes.fp64 * d.timing.fp64_share.value / packed, lanes.fp64 / packed};
    case element::f32:
      return {resource::fp32,
              math::min(lanes.fp32_peak > lanes.fp32 ? plain : plain / packed, lanes.fp32_peak / packed),
              lanes.fp32_peak / packed};
    case element::f16:
    case element::bf16:
      if (halves == 0) return {resource::fp32, plain, lanes.fp16_peak / packed, packed};
      return {resource::fp16, halves / math::max(packed, 2), lanes.fp16_peak / packed};
    default:
      refuse(name_of(o.type), " exists only for op matrix and op convert; use f32 or f16 for ",
             name_of(o.kind));
  }
}

constexpr gpu_cost cost_of(const operation& o, const gpu& d) {
  const auto& lanes = d.arch.lanes;
  const gpu_timing& t = d.timing;
  const auto on = [](resource pipe, double peak, double share, double instructions = 1) {
    return gpu_cost{pipe, peak * share, peak, instructions};
  };
  const double words = math::ceil(bytes_in(o.type) * o.lanes / 4.0);
  switch (o.kind) {
    case op::branch:
    case op::other: return {};
    case op::gather: refuse("a GPU has no gather instruction: describe it as a read with random addresses");
    case op::matrix: return matrix_cost(o, d);
    case op::shuffle:
    case op::permute: return on(resource::shuffle, lanes.shuffle, t.shuffle_share, words);
    case op::popcount:
      return d.arch.vendor == vendor::amd ? on(resource::integer, lanes.integer, t.integer_share, words)
                                          : on(resource::special, lanes.special, t.special_share, words);
    case op::special:
    case op::convert:
      return o.type == element::f64 && lanes.fp64 < lanes.special
                 ? on(resource::fp64, lanes.fp64, 1)
                 : on(resource::special, lanes.special, t.special_share);
    case op::logic:
    case op::shift: return on(resource::integer, lanes.integer, t.integer_share, words);
    default: break;
  }
  const bool divides = o.kind == op::div || o.kind == op::sqrt;
  if (!is_floating(o.type)) {
    const bool multiplies = o.kind != op::add && o.kind != op::minmax;
    gpu_cost cost = on(resource::integer, multiplies ? lanes.integer_mul : lanes.integer, t.integer_share,
                       words * (divides ? integer_divide_instructions : 1));
    cost.beside_floats = multiplies && !divides && d.arch.vendor == vendor::nvidia;
    return cost;
  }
  gpu_cost cost = floating_cost(o, d);
  if (divides) cost.instructions *= float_divide_instructions;
  return cost;
}

/// Plays the compiler where they are not stated. A wave that waits for its own result loses its turn, and
/// with it the operands that were kept, so a chain on two loaded values reads all three each time.
constexpr double operands_of(const operation& o, const kernel_view& k, const gpu& d) {
  if (o.operands > 0 || o.kind != op::fma || o.chain == 0 || o.type != element::f32 ||
      k.origin.from == describing::source::compiled || d.arch.vendor != vendor::nvidia)
    return o.operands;
  double loaded = 0;
  for (const memory_access& a : k.accesses)
    loaded += a.reads() && a.space != memory_space::constant ? a.count() : 0;
  return loaded >= 2 ? 3 : 2;
}

struct gpu_arithmetic {
  enum_map<resource, double> cycles{};  ///< unit-cycles over the whole launch
  double nominal_cycles = 0;            ///< of the busiest pipe, with full waves at peak rates
  double chain = 0;                     ///< cycles of one thread, over all its passes
  double busiest_pipe = 0;              ///< its cycles
  double issue_cycles = 0;              ///< with no wait for the register banks
  double lane_use = 1;
  describing::assumption_set assumed{};
};

constexpr double passes_of(const term& t, const tiling& launch) {
  return t.per == once_per::item ? launch.passes : 1;
}

/// An AMD SIMD has one pipe for all its vector arithmetic, but for CDNA's matrices and RDNA's special
/// functions. The kind that takes most of its time gets it all.
constexpr void share_one_pipe(gpu_arithmetic& a, const gpu_architecture& arch) {
  resource most = resource::fp32;
  double all = 0;
  for (const resource r : gpu_pipes) {
    const bool apart =
        r == resource::shuffle || (arch.wave == 64 ? r == resource::matrix : r == resource::special);
    if (apart) continue;
    all += a.cycles[r];
    if (a.cycles[r] > a.cycles[most]) most = r;
  }
  a.cycles[most] = all;
}

constexpr gpu_arithmetic arithmetic_of(const kernel_view& k, const wave_tiling& waves, const gpu& d) {
  const tiling& t = waves.launch;
  const double wave = waves.wave;
  gpu_arithmetic a;
  enum_map<resource, double> nominal;
  double useful = 0;
  double issued = 0;
  double multiplying = 0;
  double nominal_multiplying = 0;
  for (const operation& o : k.ops) {
    const gpu_cost cost = cost_of(o, d);
    const double slots = waves.issues(o) * wave * o.count / o.lane_use * cost.instructions;
    const double reading = math::max(1.0, operands_of(o, k, d) / operands_a_cycle);
    const double issuing = reading / math::max(issue_lanes, cost.pipe == resource::fp32 ? cost.rate : 0);
    a.cycles[resource::dispatch] += slots * issuing;
    a.issue_cycles += slots * issuing / reading;
    if (cost.beside_floats) {
      multiplying += slots / cost.rate;
      a.cycles[resource::fp32] += slots / d.arch.lanes.fp32;
    } else {
      const bool waits_for_banks = cost.pipe == resource::fp32 && reading > 1;
      a.cycles[cost.pipe] +=
          slots / cost.rate * (waits_for_banks ? math::max(1.0, issuing * d.arch.lanes.fp32) : 1);
    }
    const double work = executions(o, t) * o.count;
    double& at_peak = cost.beside_floats ? nominal_multiplying : nominal[cost.pipe];
    at_peak += work * math::min(1.0, cost.instructions) / cost.peak;
    a.nominal_cycles = math::max(a.nominal_cycles, at_peak);
    a.chain += passes_of(o, t) * o.chain / o.lane_use * cost.instructions *
               math::max(wave / cost.rate, d.arch.arithmetic_latency);
    if (o.kind == op::matrix && work > 0 && d.timing.matrix_share.from == origin::assumed)
      a.assumed.add(describing::assumption::untested_matrix);
    if ((o.kind == op::div || o.kind == op::sqrt) && work > 0)
      a.assumed.add(describing::assumption::untested_division);
    useful += work;
    issued += work / o.lane_use;
  }
  a.cycles[resource::integer] = math::max(a.cycles[resource::integer], multiplying);
  if (d.arch.vendor == vendor::amd) share_one_pipe(a, d.arch);
  for (const resource r : gpu_pipes)
    a.busiest_pipe = math::max(a.busiest_pipe, a.cycles.values[static_cast<std::size_t>(r)]);
  if (issued > 0) a.lane_use = useful / issued;
  return a;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
