// Keeps only the steps that an address or a branch needs, and finds what each loop carries from trip to trip.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <bitset>

#include <rafter/program/waves/flow.hpp>
#include <rafter/program/waves/masks.hpp>

namespace rafter::model::following {

using slot_set = std::bitset<most_slots>;

/// The slots that are needed at some point of a basic block. Some are needed only in the lanes that a guard
/// lets through, and a write under that guard is then all that they need.
class needed_slots {
 public:
  using guard = std::pair<slot, bool>;  ///< a predicate, and whether it is negated
  static constexpr guard always{one, false};

  slot_set any;

  explicit needed_slots(const slot_set& at_end) : any(at_end) {}

  void need(slot s, const guard& under = always) {
    if (s >= first_constant) return;
    if (!any[s] && under != always) only_under_[s] = under;
    if (any[s] && guard_of(s) != under) only_under_.erase(s);
    any.set(s);
  }

  /// Returns whether the value from before the write is needed no more.
  bool write(slot s, const guard& under) {
    const bool replaces = under == always || under == guard_of(s);
    if (replaces) {
      any.reset(s);
      only_under_.erase(s);
    } else {
      only_under_.try_emplace(s, under.first, !under.second);
    }
    return replaces;
  }

  /// Before a predicate is written, it guards other lanes.
  void forget_guard(slot predicate) {
    std::erase_if(only_under_, [predicate](const auto& entry) { return entry.second.first == predicate; });
  }

 private:
  [[nodiscard]] guard guard_of(slot s) const {
    const auto found = only_under_.find(s);
    return found != only_under_.end() ? found->second : always;
  }

  std::map<slot, guard> only_under_;
};

struct loop_slots {
  std::vector<slot> carried;  ///< what one trip changes and a later one needs
  std::vector<slot> gaps;     ///< of its own comparisons
};

/// A kernel that is ready to be followed.
class sliced_kernel {
 public:
  kernel_code code;
  control_flow flow;
  std::vector<loop_slots> of_loop;
  std::vector<std::vector<std::size_t>> busy;  ///< of each block, the instructions that cannot be skipped
  std::vector<bool> counts_lanes;              ///< of each instruction: its guard is followed for its count
  std::vector<bool> uses_constant;             ///< of each: an address or a branch may depend on it
  enum_map<memory_space, bool> reads_back;     ///< whether values that are loaded from there matter

  explicit sliced_kernel(kernel_code decoded)
      : code(with_resumptions(std::move(decoded))), flow(code.instructions), live_in_(flow.blocks.size()) {
    choose_counted_guards();
    for (const basic_block& b : flow.blocks) {
      if (b.called) written_by_calls_ |= written_in(b);
    }
    while (propagate()) {
    }
    for (std::size_t b = 0; b < flow.blocks.size(); ++b) {
      needed_slots live(live_out(b));
      for (std::size_t at = flow.blocks[b].end; at-- > flow.blocks[b].first;) pass_back(at, live, true);
    }
    list_busy();
    list_carried();
    list_constants();
  }

  [[nodiscard]] const instruction& last_of(std::size_t block) const {
    return code.instructions[flow.blocks[block].end - 1];
  }

 private:
  /// Arithmetic under a guard does fewer operations, but to follow guards that test floats would mean
  /// following all of it.
  void choose_counted_guards() {
    slot_set from_integers;
    for (const instruction& i : code.instructions) {
      counts_lanes.push_back(
          i.guard != one &&
          (i.products != none || (is_floating(i.type) && i.guard < most_slots && from_integers[i.guard])));
      for (const step& s : i.steps) {
        if (s.to != none) from_integers[s.to] = !is_floating(i.type);
      }
    }
  }

  [[nodiscard]] slot_set written_in(const basic_block& b) const {
    slot_set written;
    for (std::size_t at = b.first; at < b.end; ++at) {
      for (const step& s : code.instructions[at].steps) {
        if (s.to != none) written.set(s.to);
      }
    }
    return written;
  }

  bool propagate() {
    changed_ = false;
    for (std::size_t b = flow.blocks.size(); b-- > 0;) {
      needed_slots live(live_out(b));
      for (std::size_t at = flow.blocks[b].end; at-- > flow.blocks[b].first;) pass_back(at, live, false);
      changed_ = changed_ || live.any != live_in_[b];
      live_in_[b] = live.any;
      if (b > 0 && last_of(b - 1).effect == control::call) returned_ |= live.any & written_by_calls_;
    }
    return changed_;
  }

  [[nodiscard]] slot_set live_out(std::size_t b) const {
    slot_set live = last_of(b).effect == control::ret ? returned_ : slot_set();
    for (const std::size_t to : flow.blocks[b].next) live |= live_in_[to];
    for (const std::size_t at : last_of(b).resumes) live |= live_in_[flow.block_of[at]];
    if (last_of(b).effect != control::call) return live;
    for (const std::size_t callee : control_flow::targets_of(last_of(b)))
      live |= live_in_[flow.block_of[callee]];
    return live;
  }

  [[nodiscard]] bool stored_value_matters(const access_site& site) const {
    const bool shared = reads_back[memory_space::shared];
    const bool local = reads_back[memory_space::local];
    return site.space ? (site.space == memory_space::shared && shared) ||
                            (site.space == memory_space::local && local)
                      : shared || local;
  }

  void note_load(const access_site& site) {
    for (const memory_space space : every<memory_space>()) {
      if (site.space.value_or(space) == space && !std::exchange(reads_back[space], true)) changed_ = true;
    }
  }

  /// Turns what is needed after an instruction into what is needed before it.
  void pass_back(std::size_t at, needed_slots& live, bool prune) {
    instruction& i = code.instructions[at];
    const needed_slots::guard guard(i.guard, i.guard_negated);
    for (const slot s : {i.condition, i.products, i.product_type, slot{enabled_low}, slot{enabled_high}})
      live.need(s);
    for (std::size_t s = i.first_site; s < i.end_site; ++s) {
      for (const slot used : {code.sites[s].address, code.sites[s].enabled, code.sites[s].signals})
        live.need(used, guard);
      for (const slot used : code.sites[s].operands) live.need(used);
    }
    bool runs = i.effect != control::next || i.accesses_memory() || counts_lanes[at];
    for (std::size_t n = i.steps.size(); n-- > 0;) {
      step& s = i.steps[n];
      if (s.kind == step_kind::store ? !stored_value_matters(code.sites[i.first_site]) : !live.any[s.to]) {
        if (prune) i.steps.erase(i.steps.begin() + static_cast<std::ptrdiff_t>(n));
        continue;
      }
      runs = true;
      if (s.to != none) {
        s.replaces = live.write(s.to, is_temporary(s.to) ? needed_slots::always : guard);
        live.forget_guard(s.to);
      }
      const bool own_lanes =
          s.kind != step_kind::across && s.kind != step_kind::across_uniform && s.kind != step_kind::gather;
      for (const slot used : {s.a, s.b, s.c}) live.need(used, own_lanes ? guard : needed_slots::always);
      if (s.kind == step_kind::load) note_load(code.sites[i.first_site]);
    }
    if (runs) live.need(i.guard);
  }

  void list_busy() {
    for (const basic_block& b : flow.blocks) {
      std::vector<std::size_t>& list = busy.emplace_back();
      for (std::size_t at = b.first; at < b.end; ++at) {
        const instruction& i = code.instructions[at];
        if (!i.steps.empty() || i.accesses_memory() || i.effect != control::next || i.products != none ||
            counts_lanes[at])
          list.push_back(at);
      }
    }
  }

  void list_carried() {
    of_loop.resize(flow.loops.size());
    std::vector<slot_set> written(flow.loops.size());
    const std::size_t registers = code.slots;
    for (std::size_t b = 0; b < flow.blocks.size(); ++b) {
      const basic_block& block = flow.blocks[b];
      if (block.loop == none) continue;
      written[block.loop] |= written_in(block);
      if (last_of(b).effect == control::call) written[block.loop] |= written_by_calls_;
      for (const std::size_t at : busy[b]) {
        for (step& s : code.instructions[at].steps) {
          if (s.kind == step_kind::comparison) of_loop[block.loop].gaps.push_back(s.gap = code.slots++);
        }
      }
    }
    for (std::size_t loop = 0; loop < flow.loops.size(); ++loop) {
      if (flow.loops[loop].parent != none) written[flow.loops[loop].parent] |= written[loop];
      const slot_set carried = written[loop] & live_in_[flow.loops[loop].header];
      for (slot s = 0; s < registers; ++s) {
        if (carried[s]) of_loop[loop].carried.push_back(s);
      }
    }
  }

  void list_constants() {
    uses_constant.resize(code.constants.size());
    const auto use = [this](std::initializer_list<slot> slots) {
      for (const slot s : slots) {
        if (s - first_constant < uses_constant.size()) uses_constant[s - first_constant] = true;
      }
    };
    const auto use_all_of = [&use](const instruction& i) {
      use({i.guard, i.condition, i.products, i.product_type});
      for (const step& s : i.steps) use({s.a, s.b, s.c});
    };
    use_all_of(code.prologue);
    for (const instruction& i : code.instructions) use_all_of(i);
    for (const access_site& site : code.sites) {
      use({site.address, site.enabled, site.signals});
      for (const slot s : site.operands) use({s});
    }
  }

  std::vector<slot_set> live_in_;
  slot_set written_by_calls_;
  slot_set returned_;  ///< what a caller needs of the registers that functions write
  bool changed_ = false;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
