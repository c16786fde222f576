// From a kernel that can be followed to its description.
#pragma once

#include <rafter/kernel/validate.hpp>
#include <rafter/observe/grid_loop.hpp>
#include <rafter/observe/guard.hpp>
#include <rafter/observe/lower.hpp>

namespace rafter::model::observing {

/// The block, and the grid that covers the items.
constexpr place covering(const extents& items, const launch& l) {
  validate({"", items, l});
  if (l.block.total() > 1024) refuse("launch.block must have at most 1024 threads, not ", l.block.total());
  place sizes;
  for (int axis = 0; axis < 3; ++axis) {
    if (math::round_up(items[axis], l.block[axis]) > 1 << 30)
      refuse("a traced body indexes with int: items must stay within 2^30 an axis");
    sizes.at[axis] = static_cast<int>(l.block[axis]);
    sizes.at[3 + axis] = static_cast<int>(math::ceil_div(items[axis], l.block[axis]));
  }
  return sizes;
}

/// Where every nested access of a flat launch starts a new row after the same number of blocks, as `i / n`
/// and `i % n` do, the items are those rows, and plain strides describe them.
template <owning_kernel Kernel>
constexpr void fold_into_rows(Kernel& k) {
  const std::int64_t block = k.launch.block.x;
  std::int64_t row = 0;
  for (const memory_access& a : k.accesses) {
    if (a.block_layout.given == 0) continue;
    if (a.block_layout.given != 2 || (row != 0 && row != a.block_layout.modes[0].extent)) return;
    row = a.block_layout.modes[0].extent;
  }
  if (row == 0 || k.items != extents(k.items.x) || k.launch.block != extents(block) ||
      k.items.x % (row * block) != 0)
    return;
  k.items = {row * block, k.items.x / (row * block)};
  for (memory_access& a : k.accesses) {
    if (a.block_layout.given == 0) continue;
    const describing::layout modes = a.block_layout;
    a.block_layout = {};
    if (a.stride.given > 0) a.stride.push_back(modes.modes[1].stride);
    if (a.stride.given == 0 || a.stride.bytes[0] * block != modes.modes[0].stride)
      a.block_stride = {{modes.modes[0].stride, modes.modes[1].stride}, 2};
  }
}

/// Fills in the terms of `k`, which has its items and its launch. Lanes are grouped in waves of `wave`.
template <owning_kernel Kernel>
constexpr void observe(wave_source& source, Kernel& k, int wave) {
  // A grid-stride loop is followed on a grid that covers the items, so that a thread makes one pass.
  // Any other kernel runs on its real grid, and its items are its threads.
  place sizes = covering(k.items, k.launch);
  const extents& block = k.launch.block;
  const extents grid = k.launch.grid;
  const double tiles = 1.0 * sizes.at[3] * sizes.at[4] * sizes.at[5];
  grid_loop loop;
  if (grid != extents(0) && grid.total() != tiles) {
    grid_loop_finder(source, sizes).find(grid, loop);
    if (!loop.found && (grid.total() < tiles || loop.asked_grid))
      k.items = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
    sizes = covering(k.items, k.launch);
  }
  const double passes = loop.found && grid.total() < tiles ? tiles / grid.total() : 1;

  probe_set probes(source, sizes);
  if (const extents working = guarded_items(probes, k.items); working != k.items) {
    if (grid == extents(0)) k.launch.grid = {sizes.at[3], sizes.at[4], sizes.at[5]};
    k.items = working;
  }
  tally counts(source, sizes, wave);
  sampler samples(probes, counts, k.items, wave);
  if (samples.count()) k.origin.guessed.add(describing::assumption::sampled_blocks);
  for (std::size_t i = 0; i < counts.sites.size() && passes > 1; ++i)
    counts.sites[i].per_thread = i < loop.outside.size() && loop.outside[i];
  k.launch.barriers = counts.barriers / counts.items - loop.barriers_outside * (1 - 1 / passes);
  lowering(source, probes, counts, samples.sizes(), k).lower();
  fold_into_rows(k);
}

}  // namespace rafter::model::observing
