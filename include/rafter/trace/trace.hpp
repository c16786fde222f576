// `trace`: runs a kernel's body with recording stand-ins, at compile time or at run time.
#pragma once

#include <rafter/kernel/describe.hpp>
#include <rafter/kernel/validate.hpp>
#include <rafter/trace/grid_loop.hpp>
#include <rafter/trace/lower.hpp>

namespace rafter {
namespace tracing {

template <class Argument>
constexpr Argument stand_in(recorder& /*log*/, const Argument& plain) {
  return plain;
}

template <class T>
constexpr pointer<T> stand_in(recorder& log, const buffer_argument<T>& b) {
  if (log.buffer_count == most_buffers) refuse("a traced body takes at most 16 buffers");
  log.buffers[log.buffer_count] = b.info;
  return {&log, log.buffer_count++, b.data, static_cast<std::int64_t>(b.info.footprint) / b.info.bytes};
}

constexpr void check_geometry(const extents& items, const launch& l) {
  validate({"", items, l});
  if (l.block.total() > 1024) refuse("launch.block must have at most 1024 threads, not ", l.block.total());
  for (int axis = 0; axis < 3; ++axis) {
    if (math::round_up(items[axis], l.block[axis]) > 1 << 30)
      refuse("a traced body indexes with int: items must stay within 2^30 an axis");
  }
}

template <class Run>
constexpr void trace_into(traced_kernel& k, recorder& log, int wave, Run run) {
  check_geometry(k.items, k.launch);
  const extents block = k.launch.block;
  double tiles = 1;
  for (int axis = 0; axis < 3; ++axis)
    tiles *= static_cast<double>(math::ceil_div(k.items[axis], block[axis]));

  // A grid-stride loop is traced with a grid that covers the items, so that a thread makes one pass.
  // Any other body runs on the real grid, and its items are its threads.
  const extents grid = k.launch.grid;
  grid_loop loop;
  if (grid != extents(0) && grid.total() != tiles) {
    loop = grid_loop_finder(log, run, k.items, block).find(grid);
    if (!loop.found && (grid.total() < tiles || log.asked_grid))
      k.items = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
    check_geometry(k.items, k.launch);
  }
  const bool strides = loop.found && grid.total() < tiles;

  const extents items = k.items;
  for (int fold = 0;;) {
    probe_totals seen;
    prober probes(log, seen, run, items, block, wave, fold);
    probes.probe();
    if (fold == 0 && (fold = probes.find_fold()) > 0) continue;
    for (int i = 0; i < log.site_count; ++i) seen.sites[i].per_thread = strides && loop.outside[i];
    if (fold > 0) k.items = {fold * block.x, items.x / (fold * block.x)};
    const double passes = strides ? tiles / grid.total() : 1;
    k.launch.barriers = seen.barriers / seen.items - loop.barriers_outside * (1 - 1 / passes);
    lowering(log, seen, k).lower();
    return;
  }
}

}  // namespace tracing

/// Describes the kernel whose `__global__` function calls `body(device_thread{}, arguments...)`. Each
/// `buffer` or `shared_buffer` stands for a pointer, and any other argument is passed as it is. Lanes are
/// grouped in waves of `Wave`.
template <int Wave = 32, class Body, class... Arguments>
requires(Wave == 32 || Wave == 64) && std::is_class_v<Body>  // a functor
    constexpr traced_kernel trace(std::string_view name, const Body& body, item_extents count,
                                  const launch& l, const Arguments&... arguments) {
  tracing::recorder log;
  traced_kernel k{name, count.value, l};
  const auto trace_with = [&](const auto... stand_ins) {
    for (int i = 0; i < log.buffer_count; ++i) {
      if (log.buffers[i].space == memory_space::shared) k.launch.shared.value += log.buffers[i].footprint;
    }
    tracing::trace_into(k, log, Wave, [&](tracing::thread t) { body(t, stand_ins...); });
  };
  trace_with(tracing::stand_in(log, arguments)...);
  return k;
}

}  // namespace rafter
