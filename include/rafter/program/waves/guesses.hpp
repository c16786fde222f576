// Which way lanes go at a branch that depends on data, where the branch does not end a loop.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/slice.hpp>

namespace rafter::model::following {

enum class branch_guess {
  rare_target,  ///< it leads to a trap or to a library's slow path, and no lane goes there
  rare_next,    ///< the same of the code that it skips
  enter,        ///< it skips work, and every lane does that work
  split,        ///< two arms access memory, and the lanes share them
  as_computed,  ///< the stand-ins decide, as ordinary numbers would
};

class branch_guesser {
 public:
  explicit branch_guesser(const sliced_kernel& kernel) : kernel_(kernel), code_(kernel.code.instructions) {}

  branch_guess at(std::size_t branch) {
    const auto found = known_.find(branch);
    return found != known_.end() ? found->second : known_[branch] = judge(branch);
  }

  bool is_certain(std::size_t branch) {
    return at(branch) == branch_guess::rare_target || at(branch) == branch_guess::rare_next;
  }

  /// Whether the code from here on soon traps, or calls a function with little else, as a slow path or an
  /// assertion does.
  [[nodiscard]] bool is_rare(std::size_t first) const {
    constexpr std::size_t short_stretch = 24;
    for (std::size_t at = first; at < std::min(first + short_stretch, code_.size()); ++at) {
      const instruction& i = code_[at];
      if (i.effect == control::trap || i.effect == control::call) return i.guard == one;
      if (i.effect != control::next || accesses(i, memory_space::global) || accesses(i, memory_space::shared))
        break;
    }
    return false;
  }

 private:
  struct stretch {
    bool accesses = false;
    bool stores = false;
    bool fills_stack = false;
  };

  [[nodiscard]] bool accesses(const instruction& i, memory_space space) const {
    return i.accesses_memory() &&
           kernel_.code.sites[i.first_site].space.value_or(memory_space::global) == space;
  }

  [[nodiscard]] stretch between(std::size_t first, std::size_t end) const {
    stretch s;
    for (std::size_t at = first; at < end; ++at) {
      const instruction& i = code_[at];
      const bool visible = accesses(i, memory_space::global) || accesses(i, memory_space::shared);
      const bool writes = i.accesses_memory() && kernel_.code.sites[i.first_site].kind != access_kind::read;
      s.accesses = s.accesses || visible;
      s.stores = s.stores || (visible && writes);
      s.fills_stack = s.fills_stack || (writes && accesses(i, memory_space::local) &&
                                        kernel_.code.sites[i.first_site].indexed);
    }
    return s;
  }

  /// Whether the code that a mask leaves enabled accesses memory. Its blocks may lie anywhere.
  [[nodiscard]] bool accesses_under(std::size_t mask) const {
    constexpr std::size_t most_blocks = 256;
    const control_flow& flow = kernel_.flow;
    std::set<std::size_t> seen;
    if (code_[mask].target != none) seen.insert(flow.block_of[code_[mask].target]);
    for (std::vector<std::size_t> open = flow.blocks[flow.block_of[mask]].next;
         !open.empty() && seen.size() < most_blocks;) {
      const basic_block& b = flow.blocks[open.back()];
      const bool is_new = seen.insert(open.back()).second;
      open.pop_back();
      if (!is_new) continue;
      if (between(b.first, b.end).accesses || code_[b.end - 1].effect == control::call) return true;
      open.insert(open.end(), b.next.begin(), b.next.end());
    }
    return false;
  }

  /// An `else` flips the mask, in one step or two. A flip that a loop goes round on is none.
  [[nodiscard]] branch_guess judge_mask(std::size_t mask) const {
    if (leads_to_trap(code_, mask)) return branch_guess::rare_next;
    bool has_else = false;
    bool accesses = accesses_under(mask);
    std::size_t end = code_[mask].target;
    for (int step = 0; step < 2 && follows_flip(code_, end); ++step) {
      if (leads_to_trap(code_, end - 1)) return branch_guess::rare_target;
      has_else = code_[end].test != mask_test::taken_unless_empty || code_[end].target > end;
      accesses = accesses || accesses_under(end - 1);
      end = code_[end - 1].target;
    }
    if (!accesses) return branch_guess::as_computed;
    return has_else ? branch_guess::split : branch_guess::enter;
  }

  [[nodiscard]] branch_guess judge(std::size_t branch) const {
    constexpr std::size_t longest_slow_path = 160;  // a sine's reduction of a huge angle
    const std::size_t target = code_[branch].target;
    if (code_[branch].effect == control::write_exec) return judge_mask(branch);
    if (code_[branch].effect == control::trap) return branch_guess::rare_target;
    const bool skips_call = target != none && target > branch && is_rare(branch + 1) &&
                            kernel_.flow.blocks[kernel_.flow.block_of[branch + 1]].end <= target;
    if (skips_call || (target == none && is_rare(branch + 1))) return branch_guess::rare_next;
    if (target == none) return branch_guess::enter;
    if (target <= branch) return branch_guess::as_computed;

    const stretch skipped = between(branch + 1, target);
    if (skipped.fills_stack && !skipped.stores && target - branch < longest_slow_path)
      return branch_guess::rare_next;
    const instruction& last = code_[target - 1];
    const bool has_else =
        target - 1 > branch && last.guard == one && last.condition == one &&
        (last.effect == control::exit || (last.effect == control::branch && last.target > target));
    if (has_else && is_rare(target)) return branch_guess::rare_target;
    if (!has_else) return skipped.accesses ? branch_guess::enter : branch_guess::as_computed;
    const std::size_t end =
        last.effect == control::exit ? kernel_.flow.blocks[kernel_.flow.block_of[target]].end : last.target;
    return skipped.accesses || between(target, end).accesses ? branch_guess::split
                                                             : branch_guess::as_computed;
  }

  const sliced_kernel& kernel_;
  const std::vector<instruction>& code_;
  std::map<std::size_t, branch_guess> known_;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
