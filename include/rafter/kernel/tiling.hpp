// How a launch covers the items with tiles, and how often a term is carried out.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::model {

/// A tile is the items that one block does in one pass. Tiles run in order, x first.
struct tiling {
  double tile[3] = {1, 1, 1};  ///< items a tile
  double grid[3] = {1, 1, 1};  ///< tiles an axis; a partial last tile counts as a fraction
  extents block = 1;
  double threads = 1;      ///< of a block
  double items = 1;        ///< of a tile
  double tiles = 1;        ///< the product of `grid`
  double whole_tiles = 1;  ///< partial ones counted whole
  double blocks = 1;       ///< launched
  double working = 1;      ///< blocks that have items, partial ones as fractions
  double passes = 1;       ///< of the grid-stride loop, on average
};

/// `blocks` is the size of the launched grid, or 0 for one block a tile.
constexpr tiling tile_items(const extents& items, const extents& block, double blocks) {
  tiling t{.block = block, .threads = block.total()};
  for (int axis = 0; axis < (items.z > 1 ? 3 : (items.y > 1 ? 2 : 1)); ++axis) {
    const auto extent = static_cast<double>(items[axis]);
    t.tile[axis] = math::min(extent, static_cast<double>(block[axis]));
    t.grid[axis] = extent / t.tile[axis];
    t.items *= t.tile[axis];
    t.tiles *= t.grid[axis];
    t.whole_tiles *= math::ceil(t.grid[axis]);
  }
  t.blocks = blocks > 0 ? blocks : t.whole_tiles;
  t.working = math::min(t.blocks, t.tiles);
  t.passes = math::max(1.0, t.whole_tiles / t.blocks);
  return t;
}

/// On a GPU.
template <kernel_description Kernel>
constexpr tiling tiling_of(const Kernel& k) {
  return tile_items(k.items, k.launch.block, k.launch.grid.total());
}

/// The threads of a block that carry out a term.
constexpr double threads_doing(const term& t, const tiling& launch) {
  if (t.active > 0) return math::min(launch.threads, t.active);
  return t.per == once_per::block ? 1 : launch.threads;
}

/// How many of a block's first `threads` have an item.
constexpr double items_among(double threads, const tiling& t) {
  if (threads == t.threads) return t.items;
  if (threads <= t.tile[0]) return threads;
  const auto row = static_cast<double>(t.block.x);
  const double plane = row * static_cast<double>(t.block.y);
  return math::min(t.tile[0], threads) * math::clamp(threads / row, 1, t.tile[1]) *
         math::clamp(threads / plane, 1, t.tile[2]);
}

/// The tiles in which a term is carried out.
constexpr double tiles_doing(const term& t, const tiling& launch) {
  return t.per == once_per::item ? launch.tiles : launch.working;
}

/// The mean item's count over the longest's.
constexpr double mean_share(const term& t) { return t.triangular ? 0.5 : 1; }

/// How often a term of count 1 is carried out in the whole launch.
constexpr double executions(const term& t, const tiling& launch) {
  if (t.active == 0 && t.per == once_per::item && !t.triangular) return launch.items * launch.tiles;
  return items_among(threads_doing(t, launch), launch) * tiles_doing(t, launch) * mean_share(t);
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
