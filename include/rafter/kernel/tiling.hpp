// How a launch covers the items with tiles, and boxes of items cut from that.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::model {

/// A tile is the items that one block does in one pass. Tiles run in order, x first.
struct tiling {
  double tile[3] = {1, 1, 1};  ///< items a tile
  double grid[3] = {1, 1, 1};  ///< tiles an axis; a partial last tile counts as a fraction
  extents block = 1;
  double tiles = 1;        ///< the product of `grid`
  double whole_tiles = 1;  ///< partial ones counted whole
  double blocks = 1;       ///< launched
  double passes = 1;       ///< of the grid-stride loop, on average
};

/// `blocks` is the size of the launched grid, or 0 for one block a tile.
constexpr tiling tile_items(const extents& items, const extents& block, double blocks) {
  tiling t{.block = block};
  for (int axis = 0; axis < 3; ++axis) {
    const auto extent = static_cast<double>(items[axis]);
    t.tile[axis] = math::min(extent, static_cast<double>(block[axis]));
    t.grid[axis] = extent / t.tile[axis];
    t.tiles *= t.grid[axis];
    t.whole_tiles *= math::ceil(t.grid[axis]);
  }
  t.blocks = blocks > 0 ? blocks : t.whole_tiles;
  t.passes = math::max(1.0, t.whole_tiles / t.blocks);
  return t;
}

/// Extents of a set of items: threads within a tile along x, y and z, then tiles along x, y and z.
struct box {
  double extent[6] = {1, 1, 1, 1, 1, 1};
  bool loops = true;  ///< every trip of the accesses' own loops, or a single one

  [[nodiscard]] constexpr double threads() const { return extent[0] * extent[1] * extent[2]; }
  [[nodiscard]] constexpr double tiles() const { return extent[3] * extent[4] * extent[5]; }
};

/// The items of one tile that the first `threads` threads of its block do.
constexpr box first_threads(const tiling& t, double threads) {
  const auto row = static_cast<double>(t.block.x);
  const double plane = row * static_cast<double>(t.block.y);
  return {{math::min(t.tile[0], threads), math::clamp(threads / row, 1, t.tile[1]),
           math::clamp(threads / plane, 1, t.tile[2]), 1, 1, 1}};
}

/// `b` over the first `tiles` tiles.
constexpr box first_tiles(const tiling& t, box b, double tiles) {
  for (int axis = 0; axis < 3 && tiles > 1; ++axis) {
    b.extent[3 + axis] = tiles < t.grid[axis] ? tiles : t.grid[axis];
    tiles /= t.grid[axis];
  }
  return b;
}

/// The threads of a block that carry out a term.
constexpr double threads_doing(const term& t, const tiling& launch) {
  const double all = launch.block.total();
  if (t.active > 0) return math::min(all, static_cast<double>(t.active));
  return t.per == once_per::block ? 1 : all;
}

/// The tiles in which a term is carried out.
constexpr double tiles_doing(const term& t, const tiling& launch) {
  return t.per == once_per::item ? launch.tiles : math::min(launch.tiles, launch.blocks);
}

/// How often a term of count 1 is carried out in the whole launch.
constexpr double executions(const term& t, const tiling& launch) {
  if (t.active == 0 && t.per == once_per::item)
    return launch.tile[0] * launch.tile[1] * launch.tile[2] * launch.tiles;
  return first_threads(launch, threads_doing(t, launch)).threads() * tiles_doing(t, launch);
}

}  // namespace rafter::model
