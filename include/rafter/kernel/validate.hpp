// Refuses a description that makes no sense, before a model can turn it into a NaN.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter {
namespace detail {

constexpr bool positive(const extents& e) { return e.x > 0 && e.y > 0 && e.z > 0; }

constexpr void validate_launch(const launch& l) {
  if (!positive(l.block)) refuse("launch.block must be at least 1 along each axis");
  if (l.block.total() > limits::items) refuse("launch.block overflows: a GPU takes at most 1024 threads");
  if (l.grid != extents(0) && !positive(l.grid)) refuse("launch.grid must be at least 1 along each axis");
  if (l.grid.total() > limits::items) refuse("launch.grid overflows: the limit is 2^50 blocks");
  if (l.registers < 0) refuse("launch.registers must be 0 or more, not ", l.registers);
  if (!math::within(l.shared.value, 0, limits::extent)) refuse("launch.shared must be 0 to 2^60 bytes");
  if (l.max_resident < 0) refuse("launch.max_resident must be 1 or more, not ", l.max_resident);
  if (!math::within(l.barriers, 0, limits::count)) refuse("launch.barriers must be 0 to 1e15");
  if (l.threads < 1 || l.threads > limits::threads)
    refuse("launch.threads must be 1 to 65536, not ", l.threads);
}

template <class Term>
constexpr void validate_term(const Term& t, double count) {
  if (!math::within(count, 0, limits::count)) refuse(t.row(), ": count must be 0 to 1e15, not ", count);
  if (!math::within(t.chain, 0, count * (1 + 1e-9)))
    refuse(t.row(), ": chain must be 0 to its count, ", count);
  if (!math::within(t.lane_use, 1e-9, 1)) refuse(t.row(), ": lane_use must be above 0 and at most 1");
  if (t.active < 0) refuse(t.row(), ": active must be 1 or more threads, not ", t.active);
}

constexpr void validate_access(const memory_access& a) {
  if (a.buffer.empty()) refuse("an access needs the name of its buffer");
  if (a.bytes < 1 || static_cast<double>(a.bytes) > limits::access_bytes) {
    refuse(a.buffer, ": bytes must be 1 to 2^30, not ", a.bytes);
  }
  for (int loop = 0; loop < limits::loop_depth; ++loop) {
    const double trips = a.counts[loop];
    if (trips == 1) continue;
    if (!math::within(trips, 0, limits::count)) refuse(a.buffer, ": count must be 0 to 1e15, not ", trips);
    if (trips > 1 && loop >= a.step.given && a.random == randomness::none &&
        (a.stride.given > 0 || a.step.given > 0)) {
      refuse(a.buffer, ": step is required for each count above 1 once a stride or step is given");
    }
  }
  validate_term(a, a.count());
  if (!math::within(a.footprint.value, 0, limits::extent))
    refuse(a.buffer, ": footprint must be 1 to 2^60 bytes");
  if (a.footprint.value > 0 && a.footprint.value < static_cast<double>(a.bytes)) {
    refuse(a.buffer, ": footprint must hold at least one access of ", a.bytes, " bytes");
  }
  if (!math::within(a.window.value, 0, limits::extent)) refuse(a.buffer, ": window must be 1 to 2^60 bytes");
  if (a.window.value > 0 && a.random == randomness::none) refuse(a.buffer, ": window needs random");
  if (a.batch != 0 && !math::within(a.batch, 1, limits::count)) refuse(a.buffer, ": batch must be 1 or more");
  if (a.conflicts != 0 && !math::within(a.conflicts, 1, 64))
    refuse(a.buffer, ": conflicts must be 1 to 64 ways");
  if (a.sectors != 0 && a.space == memory_space::shared)
    refuse(a.buffer, ": sectors belongs to global memory; a shared access has conflicts");
  if (a.sectors != 0 && !math::within(a.sectors, 1, 1024)) refuse(a.buffer, ": sectors must be 1 to 1024");
}

constexpr void validate_operation(const operation& o) {
  validate_term(o, o.count);
  if (o.lanes < 1 || o.lanes > 256) refuse(o.row(), ": lanes must be 1 to 256, not ", o.lanes);
  if (!math::within(o.mispredict, 0, 1)) refuse(o.row(), ": mispredict must be a share from 0 to 1");
  if (o.mispredict > 0 && o.kind != op::branch) refuse(o.row(), ": mispredict belongs to a branch");
}

/// The size that any access states for the buffer of `a`, or 0.
constexpr data_size stated_footprint(const kernel_view& k, const memory_access& a) {
  data_size stated = a.footprint;
  for (const memory_access& other : k.accesses) {
    if (other.footprint.value == 0 || other.space != a.space || other.buffer != a.buffer) continue;
    if (stated.value > 0 && stated.value != other.footprint.value) {
      refuse(a.buffer, ": a buffer has one footprint, not both ", stated.value, " and ",
             other.footprint.value);
    }
    stated = other.footprint;
  }
  return stated;
}

/// The access whose result `a` needs: the nearest earlier one of that label, else the first later one.
constexpr const memory_access* predecessor(const kernel_view& k, const memory_access& a) {
  if (a.after.empty()) return nullptr;
  const memory_access* found = nullptr;
  for (const memory_access& other : k.accesses) {
    if (&other != &a && other.row() == a.after && (found == nullptr || &other < &a)) found = &other;
  }
  if (found == nullptr)
    refuse(a.buffer, ": after must be the label of another access; none is '", a.after, "'");
  return found;
}

}  // namespace detail

/// Refuses the first field that is out of range, by name. `predict` calls it.
constexpr void validate(const kernel_view& k) {
  if (!detail::positive(k.items)) refuse("items must be at least 1 along each axis");
  if (k.items.total() > limits::items)
    refuse("items overflows: the limit is 2^50 in all, not ", k.items.total());
  if (k.accesses.size() > limits::accesses)
    refuse("a kernel has at most 256 accesses; merge some with count and step");
  if (k.ops.size() > limits::operations) refuse("a kernel has at most 4096 ops; merge some with count");
  detail::validate_launch(k.launch);
  for (const operation& o : k.ops) detail::validate_operation(o);
  for (const memory_access& a : k.accesses) {
    detail::validate_access(a);
    if (a.random != randomness::none && a.window.value == 0 && detail::stated_footprint(k, a).value == 0) {
      refuse(a.buffer, ": random needs a footprint or a window");
    }
    if (a.after.empty()) continue;
    std::size_t links = 0;
    for (const memory_access* at = &a; at != nullptr; at = detail::predecessor(k, *at)) {
      if (++links > k.accesses.size()) refuse(a.buffer, ": after leads in a circle; use batch for a chain");
    }
  }
}

}  // namespace rafter
