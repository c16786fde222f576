// The instructions that a branch or a guard decides on: they may run or not, as it goes.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/slice.hpp>

namespace rafter::model::following {

/// The blocks that follow the branch at the end of `first`, before its ways meet again.
inline std::set<std::size_t> blocks_before_meeting(const sliced_kernel& kernel, std::size_t first) {
  std::set<std::size_t> passed;
  std::map<std::size_t, std::size_t, std::greater<>> ahead;  // the earliest block first
  bool some_end = false;
  for (std::size_t block = first;; passed.insert(block)) {
    const control effect = kernel.last_of(block).effect;
    some_end = some_end || effect == control::exit || effect == control::ret;
    for (const std::size_t to : kernel.flow.blocks[block].next) {
      if (!passed.contains(to)) ahead[kernel.flow.blocks[to].done] = to;
    }
    if (ahead.size() <= (some_end ? 0 : 1)) return passed;
    block = ahead.extract(ahead.begin()).mapped();
  }
}

/// The blocks that follow the mask at the end of `first`, before its lanes are all enabled again.
inline std::set<std::size_t> blocks_under_mask(const sliced_kernel& kernel, std::size_t first) {
  std::set<std::size_t> passed;
  for (std::vector<std::pair<std::size_t, int>> open{{first, 1}}; !open.empty();) {
    const auto [block, masks] = open.back();
    open.pop_back();
    for (const std::size_t to : kernel.flow.blocks[block].next) {
      const instruction& last = kernel.last_of(to);
      const auto does = [&last](mask_change c) {
        return last.effect == control::write_exec && last.change == c;
      };
      const int left = masks + (does(mask_change::opens) ? 1 : 0) - (does(mask_change::closes) ? 1 : 0);
      if (passed.insert(to).second && left > 0) open.emplace_back(to, left);
    }
  }
  return passed;
}

/// Of each instruction, whether one of the `deciding` branches, masks and guarded accesses decides on it.
inline std::vector<bool> decided_by(const sliced_kernel& kernel, const std::vector<bool>& deciding) {
  const control_flow& flow = kernel.flow;
  std::vector<bool> reached(deciding.size());
  std::set<std::size_t> blocks;
  for (std::size_t at = 0; at < deciding.size(); ++at) {
    if (!deciding[at]) continue;
    const instruction& i = kernel.code.instructions[at];
    reached[at] = true;
    if (i.accesses_memory()) continue;  // a guard decides only on its own access
    blocks.merge((i.effect == control::write_exec ? blocks_under_mask : blocks_before_meeting)(
        kernel, flow.block_of[at]));
  }
  const bool calls = std::any_of(blocks.begin(), blocks.end(), [&kernel](std::size_t block) {
    return kernel.last_of(block).effect == control::call;
  });
  for (std::size_t at = 0; at < reached.size(); ++at) {
    if (blocks.contains(flow.block_of[at]) || (calls && flow.blocks[flow.block_of[at]].called))
      reached[at] = true;
  }
  return reached;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
