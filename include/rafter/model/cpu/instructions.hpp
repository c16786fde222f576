// Which class of CPU instruction carries out an operation.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/device/cpu.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::model {

struct instruction {
  instruction_class kind = instruction_class::alu;
  vector_width width = vector_width::scalar;
};

constexpr vector_width width_for(std::int64_t bytes) {
  if (bytes <= 8) return vector_width::scalar;
  return bytes <= 16 ? vector_width::v128 : (bytes <= 32 ? vector_width::v256 : vector_width::v512);
}

constexpr instruction_class scalar_integer_class(op kind, element type) {
  using enum instruction_class;
  switch (kind) {
    case op::mul:
    case op::fma: return mul;
    case op::div: return type == element::i64 ? div : div_32;
    case op::shift:
    case op::shuffle: return shift;
    case op::popcount: return popcount;
    default: return alu;
  }
}

constexpr instruction_class vector_class(op kind, element type) {
  using enum instruction_class;
  const bool floating = is_floating(type);
  const bool wide = bytes_in(type) == 8;
  const instruction_class integer_product = bytes_in(type) <= 2 ? vec_mul_16 : vec_mul;
  switch (kind) {
    case op::add: return floating ? fp_add : vec_alu;
    case op::minmax: return floating ? fp_minmax : vec_alu;
    case op::mul: return floating ? fp_mul : integer_product;
    case op::fma: return floating ? fma : integer_product;
    case op::div: return wide ? div_f64 : div_f32;
    case op::sqrt: return wide ? sqrt_f64 : sqrt_f32;
    case op::special: return fp_mul;  // the reciprocal estimates
    case op::shift: return vec_shift;
    case op::popcount: return vec_popcount;
    case op::shuffle: return shuffle;
    case op::permute: return permute;
    case op::convert: return convert;
    case op::gather: return wide ? gather_64 : gather_32;
    default: return vec_alu;
  }
}

/// The instruction that carries out `o`, which is not op::other.
constexpr instruction instruction_for(const operation& o) {
  if (o.kind == op::branch) return {instruction_class::branch};
  if (o.kind == op::matrix)
    refuse(o.row(), ": rafter models no CPU matrix unit; describe it with op fma and lanes");
  const bool floating = is_floating(o.type);
  if (floating && o.type != element::f64 && o.type != element::f32 && detail::arithmetic_ops.has(o.kind)) {
    refuse(o.row(), ": a CPU has no ", name_of(o.type), " arithmetic; convert, then use f32");
  }
  if (o.kind == op::special && o.type != element::f32)
    refuse(o.row(),
           ": op special on a CPU is the f32 reciprocal estimate; describe other functions by their fma and "
           "mul");
  if (!floating && (o.kind == op::sqrt || (o.kind == op::div && o.lanes > 1))) {
    refuse(o.row(), ": a CPU has no integer square root or vector integer division; use f32 or f64");
  }
  const int bytes = bytes_in(o.type) * o.lanes;
  if (bytes > 64) refuse(o.row(), ": lanes must fit 512 bits, not ", bytes * 8);
  if (!floating && o.lanes == 1 && o.kind != op::gather) return {scalar_integer_class(o.kind, o.type)};
  const instruction_class kind = vector_class(o.kind, o.type);
  return {kind, detail::floating_classes.has(kind) && o.lanes == 1 ? vector_width::scalar
                                                                   : width_for(math::max(bytes, 16))};
}

/// The instruction that moves `width` bytes of `a`.
constexpr instruction instruction_for(const memory_access& a, std::int64_t width) {
  using enum instruction_class;
  if (a.kind == access_kind::atomic) return {atomic};
  if (width > 8 || is_floating(a.type))
    return {a.kind == access_kind::read ? vec_load : vec_store, width_for(width)};
  return {a.kind == access_kind::read ? load : store};
}

/// The widest floating-point arithmetic of a kernel.
constexpr vector_width floating_width(const kernel_view& k) {
  vector_width widest = vector_width::scalar;
  for (const operation& o : k.ops) {
    if (o.flops() > 0) widest = math::max(widest, width_for(std::int64_t{bytes_in(o.type)} * o.lanes));
  }
  return widest;
}

/// The width whose clock a kernel runs at. As in Intel's licences, any 512-bit instruction counts as 256-bit
/// floating-point work does.
constexpr vector_width clock_width(const kernel_view& k) {
  bool any_512 = false;
  for (const operation& o : k.ops) any_512 = any_512 || bytes_in(o.type) * o.lanes > 32;
  for (const memory_access& a : k.accesses) any_512 = any_512 || a.bytes > 32;
  return math::max(floating_width(k), any_512 ? vector_width::v256 : vector_width::v128);
}

/// Some cores lower their clock for wide work.
constexpr double clock_share(const kernel_view& k, const cpu& d) {
  const vector_width widest = clock_width(k);
  if (widest < vector_width::v256) return 1;
  return widest == vector_width::v256 ? d.clock_share_256.value
                                      : math::min(d.clock_share_256.value, d.clock_share_512.value);
}

constexpr resource pipe_name(instruction_class kind, element type) {
  using enum instruction_class;
  switch (kind) {
    case alu:
    case shift:
    case mul: return resource::integer;
    case popcount:
    case vec_popcount: return resource::popcount;
    case branch: return resource::branch;
    case atomic: return resource::atomics;
    case load:
    case vec_load: return resource::load;
    case store:
    case vec_store: return resource::store;
    case vec_alu:
    case vec_shift:
    case vec_mul:
    case vec_mul_16:
    case convert: return resource::vector;
    case shuffle:
    case permute: return resource::shuffle;
    case fp_add:
    case fp_minmax:
    case fp_mul:
    case fma: return type == element::f64 ? resource::fp64 : resource::fp32;
    case gather_32:
    case gather_64: return resource::gather;
    default: return resource::divide;
  }
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
