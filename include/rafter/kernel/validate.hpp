// Refuses a description that makes no sense, before a model can turn it into a NaN.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/math.hpp>
#include <rafter/kernel/lookup.hpp>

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
  if (l.scalar_registers < 0) refuse("launch.scalar_registers must be 0 or more, not ", l.scalar_registers);
  if (l.max_resident < 0) refuse("launch.max_resident must be 1 or more, not ", l.max_resident);
  if (!math::within(l.longest_block, 1, limits::count)) refuse("launch.longest_block must be 1 to 1e15");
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

constexpr void validate_layouts(const memory_access& a, const kernel_view& k) {
  const describing::layout* const both[] = {&a.thread_layout, &a.block_layout};
  for (const describing::layout* layout : both) {
    for (int i = 0; i < layout->given; ++i) {
      if (layout->modes[i].extent < 1) refuse(a.buffer, ": each extent of a layout must be 1 or more");
    }
  }
  if (a.thread_layout.given > 0 && a.stride.given > 0) refuse(a.buffer, ": give threads or stride, not both");
  if (a.block_layout.given > 0 && a.block_stride.given > 0)
    refuse(a.buffer, ": give blocks or block_stride, not both");
  const double threads = a.active > 0 ? math::min(k.launch.block.total(), a.active) : k.launch.block.total();
  if (a.thread_layout.given > 0 && a.per_trip == 0 && a.thread_layout.size() < threads) {
    refuse(a.buffer, ": the extents of threads must multiply to the block's ", threads, " threads, not ",
           a.thread_layout.size());
  }
  double blocks = 1;
  for (int axis = 0; axis < 3; ++axis)
    blocks *= static_cast<double>(math::ceil_div(k.items[axis], k.launch.block[axis]));
  if (a.block_layout.given > 0 && a.per == once_per::item && a.block_layout.size() < blocks) {
    refuse(a.buffer, ": the extents of blocks must multiply to the ", blocks,
           " blocks that cover the items, not ", a.block_layout.size());
  }
}

constexpr void validate_space(const memory_access& a) {
  if (a.space == memory_space::constant && a.writes()) refuse(a.buffer, ": constant memory can only be read");
  if (a.space == memory_space::local &&
      a.stride.given + a.block_stride.given + a.thread_layout.given + a.block_layout.given > 0)
    refuse(a.buffer, ": local memory is a thread's own, so it has steps and an offset, but no stride");
  if (a.sectors + a.lines != 0)
    refuse(a.buffer, ": sectors belongs to global memory; a shared access has conflicts");
}

constexpr void validate_tile(const memory_access& a) {
  if (!math::within(a.per_trip, 1e-30, limits::count)) refuse(a.buffer, ": per_trip must be above 0");
  if (a.thread_layout.given == 0 || a.thread_layout.modes[0].stride < 1 || a.random != randomness::none)
    refuse(a.buffer, ": per_trip needs threads, the tile, with a first stride above 0, and no random");
}

constexpr void validate_refinements(const memory_access& a) {
  if (!math::within(a.footprint.value, 0, limits::extent))
    refuse(a.buffer, ": footprint must be 1 to 2^60 bytes");
  if (a.footprint.value > 0 && a.footprint.value < static_cast<double>(a.bytes)) {
    refuse(a.buffer, ": footprint must hold at least one access of ", a.bytes, " bytes");
  }
  if (!math::within(a.window.value, 0, limits::extent)) refuse(a.buffer, ": window must be 1 to 2^60 bytes");
  if (a.window.value > 0 && a.random == randomness::none) refuse(a.buffer, ": window needs random");
  if (a.batch != 0 && !math::within(a.batch, 1, limits::count)) refuse(a.buffer, ": batch must be 1 or more");
  if (a.per_trip != 0) validate_tile(a);
  // In a tile, lanes that share wide addresses may take fewer passes than their bytes suggest.
  if (a.conflicts != 0 && !math::within(a.conflicts, a.per_trip > 0 ? 1e-3 : 1, 64))
    refuse(a.buffer, ": conflicts must be 1 to 64 ways");
  if (a.space != memory_space::global) validate_space(a);
  if (a.sectors != 0 && !math::within(a.sectors, 0.5, 1024))
    refuse(a.buffer, ": sectors must be 0.5 to 1024");
  if (a.lines != 0 && !math::within(a.lines, 0.5, 1024)) refuse(a.buffer, ": lines must be 0.5 to 1024");
  if (a.run.value != 0 && (a.random != randomness::once || !math::within(a.run.value, 1, limits::extent)))
    refuse(a.buffer, ": run must be 1 or more bytes, and belongs to a scatter that visits each word once");
  if (a.in_flight != 0 && !math::within(a.in_flight, 1, limits::count))
    refuse(a.buffer, ": in_flight must be 1 or more");
  if (a.in_flight != 0 && a.batch == 0)
    refuse(a.buffer, ": in_flight needs batch, the loads in one stage of the pipeline");
  if (a.branch < 0) refuse(a.buffer, ": branch must be 0 or more, not ", a.branch);
  if (a.phase < 0 || a.phase >= limits::phases) refuse(a.buffer, ": phase must be 0 to 7, not ", a.phase);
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
    if (trips > 1 && loop >= a.step.given && a.random == randomness::none && a.states_addresses()) {
      refuse(a.buffer, ": step is required for each count above 1 once a stride or step is given");
    }
  }
  validate_term(a, a.count());
  if (a.footprint.value != 0 || a.window.value != 0 || a.batch != 0 || a.conflicts != 0 || a.sectors != 0 ||
      a.lines != 0 || a.run.value != 0 || a.in_flight != 0 || a.phase != 0 || a.branch != 0 ||
      a.per_trip != 0 || a.space != memory_space::global)
    validate_refinements(a);
}

constexpr void validate_phase(const describing::phase& p) {
  const double figures[] = {p.trips,     p.issue_cycles, p.chain_cycles,  p.waits,
                            p.in_flight, p.code_bytes,   p.constant_bytes};
  for (const double figure : figures) {
    if (!math::within(figure, 0, limits::count))
      refuse("each figure of a phase must be 0 to 1e15, not ", figure);
  }
}

constexpr void validate_operation(const operation& o) {
  validate_term(o, o.count);
  if (o.lanes < 1 || o.lanes > 256) refuse(o.row(), ": lanes must be 1 to 256, not ", o.lanes);
  if (!math::within(o.mispredict, 0, 1)) refuse(o.row(), ": mispredict must be a share from 0 to 1");
  if (o.mispredict > 0 && o.kind != op::branch) refuse(o.row(), ": mispredict belongs to a branch");
  if (!math::within(o.operands, 0, 6))
    refuse(o.row(), ": operands must be 0 to 6 registers, not ", o.operands);
  if (o.ports < 0 || (o.takes == resource::dispatch ? o.ports != 0 : o.kind != op::other))
    refuse(o.row(), ": ports are bits that go with takes, which belongs to op other");
  if (o.synchronous && o.kind != op::matrix) refuse(o.row(), ": synchronous belongs to a matrix product");
}

constexpr void validate_order(const kernel_view& k) {
  std::size_t reached_from[limits::accesses]{};  // the access whose chain came here first, counting from 1
  for (std::size_t start = 0; start < k.accesses.size(); ++start) {
    std::size_t at = start;
    for (; reached_from[at] == 0 && !k.accesses[at].after.empty(); at = predecessor(k, at))
      reached_from[at] = start + 1;
    if (reached_from[at] == start + 1)
      refuse(k.accesses[at].buffer, ": after leads in a circle; use batch for a chain");
  }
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
  for (const describing::phase& p : k.phases) detail::validate_phase(p);
  bool ordered = false;
  for (const memory_access& a : k.accesses) {
    detail::validate_access(a);
    if (a.thread_layout.given + a.block_layout.given > 0) detail::validate_layouts(a, k);
    const bool needs_size =
        a.random != randomness::none && a.random != randomness::once && a.window.value == 0;
    if ((needs_size || a.footprint.value > 0) && detail::stated_footprint(k, a).value == 0)
      refuse(a.buffer, ": random needs a footprint or a window");
    ordered = ordered || !a.after.empty();
  }
  if (ordered) detail::validate_order(k);
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
