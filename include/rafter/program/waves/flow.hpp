// The basic blocks of a kernel, and its loops.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>

#include <rafter/program/waves/code.hpp>

namespace rafter::model::following {

struct basic_block {
  std::size_t first = 0;  ///< instruction
  std::size_t end = 0;
  std::vector<std::size_t> next{};  ///< within its function: a call leads to where it returns
  std::vector<std::size_t> previous{};
  std::size_t loop = none;   ///< the innermost
  std::size_t found = none;  ///< when a depth-first search came to it
  std::size_t done = none;   ///< and when it left; a block's successors are done first, unless they loop back
  bool called = false;       ///< it belongs to a function that the kernel calls
};

struct natural_loop {
  std::size_t header = 0;
  std::size_t parent = none;
};

class control_flow {
 public:
  std::vector<basic_block> blocks;
  std::vector<natural_loop> loops;    ///< inner ones first
  std::vector<std::size_t> block_of;  ///< each instruction

  explicit control_flow(const std::vector<instruction>& code) {
    split(code);
    link(code);
    search(0, false);
    for (const instruction& i : code) {
      if (i.effect != control::call) continue;
      for (const std::size_t callee : targets_of(i)) search(block_of[callee], true);
    }
    std::sort(headers_.begin(), headers_.end(),
              [this](std::size_t a, std::size_t b) { return blocks[a].found > blocks[b].found; });
    headers_.erase(std::unique(headers_.begin(), headers_.end()), headers_.end());
    for (const std::size_t header : headers_) gather_loop(header);
  }

  static std::vector<std::size_t> targets_of(const instruction& i) {
    return i.target != none ? std::vector{i.target} : i.targets;
  }

  [[nodiscard]] bool contains(std::size_t loop, std::size_t block) const {
    std::size_t around = blocks[block].loop;
    while (around < loop) around = loops[around].parent;
    return around == loop;
  }

  [[nodiscard]] std::size_t outermost_loop(std::size_t block) const {
    std::size_t loop = blocks[block].loop;
    while (loop != none && loops[loop].parent != none) loop = loops[loop].parent;
    return loop;
  }

  [[nodiscard]] int depth(std::size_t block) const {
    int around = 0;
    for (std::size_t loop = blocks[block].loop; loop != none; loop = loops[loop].parent) ++around;
    return around;
  }

 private:
  void split(const std::vector<instruction>& code) {
    std::vector<bool> leads(code.size() + 1);
    leads[0] = true;
    for (std::size_t at = 0; at < code.size(); ++at) {
      const control effect = code[at].effect;
      for (const std::size_t target : targets_of(code[at])) leads[target] = true;
      if (effect == control::reconverge || effect == control::barrier) leads[at] = true;
      if (effect != control::next && effect != control::begin_divergence &&
          effect != control::leave_divergence && effect != control::reconverge)
        leads[at + 1] = true;
    }
    for (std::size_t at = 0; at < code.size(); ++at) {
      if (leads[at]) blocks.push_back({at});
      blocks.back().end = at + 1;
      block_of.push_back(blocks.size() - 1);
    }
  }

  void link(const std::vector<instruction>& code) {
    using enum control;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      const instruction& last = code[blocks[b].end - 1];
      const bool leaves = rafter::detail::set_of<branch, jump, ret, exit, trap>.has(last.effect);
      const bool always =
          last.guard == one && !last.guard_negated && (last.effect == jump || last.condition == one);
      if ((!leaves || !always) && b + 1 < blocks.size()) blocks[b].next.push_back(b + 1);
      if (last.effect != branch && last.effect != jump) continue;
      for (const std::size_t target : targets_of(last)) blocks[b].next.push_back(block_of[target]);
    }
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      for (const std::size_t to : blocks[b].next) blocks[to].previous.push_back(b);
    }
  }

  /// An edge to a block that the search has not yet left closes a loop.
  void search(std::size_t root, bool called) {
    if (blocks[root].found != none) return;
    std::vector<std::pair<std::size_t, std::size_t>> path{{root, 0}};
    blocks[root].found = clock_++;
    while (!path.empty()) {
      basic_block& b = blocks[path.back().first];
      b.called = called;
      if (path.back().second == b.next.size()) {
        b.done = clock_++;
        path.pop_back();
        continue;
      }
      const std::size_t to = b.next[b.next.size() - ++path.back().second];
      if (blocks[to].found == none) {
        blocks[to].found = clock_++;
        path.emplace_back(to, 0);
      } else if (blocks[to].done == none) {
        headers_.push_back(to);
      }
    }
  }

  /// Walks back from the edges into `header`, among the blocks that the search reached through it.
  void gather_loop(std::size_t header) {
    const std::size_t loop = loops.size();
    loops.push_back({header});
    blocks[header].loop = loop;
    std::vector<std::size_t> open = blocks[header].previous;
    while (!open.empty()) {
      std::size_t b = open.back();
      open.pop_back();
      if (blocks[b].found < blocks[header].found || blocks[b].done > blocks[header].done) continue;
      const std::size_t inner = outermost_loop(b);
      if (inner == loop) continue;
      if (inner == none) {
        blocks[b].loop = loop;
      } else {
        loops[inner].parent = loop;
        b = loops[inner].header;
      }
      open.insert(open.end(), blocks[b].previous.begin(), blocks[b].previous.end());
    }
  }

  std::vector<std::size_t> headers_;
  std::size_t clock_ = 0;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
