// A search for the launch that the model likes best.
#pragma once

#include <rafter/model/predict.hpp>

namespace rafter {

/// Tiles, shared memory and leaders tie a kernel to its block.
constexpr bool block_is_free(const kernel_view& k) {
  for (const memory_access& a : k.accesses) {
    if (a.space == memory_space::shared ||
        a.block_stride.given + a.thread_layout.given + a.block_layout.given > 0 || a.active > 0 ||
        a.per == once_per::block)
      return false;
  }
  return k.phases.empty();
}

/// The grid, and the block if it is free, with the least predicted time.
/// Ties within 1% go to the launch that `k` already has, then to the smaller block.
template <kernel_description Kernel>
constexpr launch best_launch(const Kernel& k, const gpu& d) {
  constexpr double worth_changing = 0.99;
  if (k.origin.from == describing::source::compiled)
    refuse("best_launch: the counts of ", k.name, " belong to the launch that it was read with");
  kernel_view trial = view(k);
  launch best = k.launch;
  double least = occupancy(k.launch, d.arch).blocks_per_unit > 0 ? predict(trial, d).time.value : math::huge;
  const auto consider = [&](extents block, extents grid) {
    trial.launch.block = block;
    trial.launch.grid = grid;
    const double time = predict(trial, d).time.value;
    if (time >= worth_changing * least) return;
    least = time;
    best = trial.launch;
  };

  const auto try_grids = [&](extents block) {
    launch l = k.launch;
    l.block = block;
    const double resident = occupancy(l, d.arch).resident * d.units.value;
    if (resident == 0) return;
    consider(block, 0);
    if (resident * block.total() < k.items.total()) consider(block, static_cast<std::int64_t>(resident));
  };
  try_grids(k.launch.block);
  for (std::int64_t threads = 64; block_is_free(trial) && threads <= 1024; threads *= 2) {
    try_grids(threads);
    for (std::int64_t x = 8; k.items.y > 1 && x <= 32; x *= 2) try_grids({x, threads / x});
  }
  if (least == math::huge) refuse("best_launch: no block fits launch.registers and launch.shared");
  return best;
}

}  // namespace rafter
