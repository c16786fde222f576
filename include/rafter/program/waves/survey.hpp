// Looks at a kernel that has no launch. One wave goes through every instruction once, with assumed arguments.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/guesses.hpp>
#include <rafter/program/waves/profile.hpp>

namespace rafter::model::following {

enum class survey_of {
  any_launch,  ///< the arguments are assumed
  any_thread,  ///< they are real, and what they alone rule out is left out
};

/// Lanes go where their conditions send them. Code that none reaches is then entered by force, from the
/// registers as they were at the branch.
class surveyor {
 public:
  surveyor(const sliced_kernel& kernel, const launch_setup& launch, survey_of scope = survey_of::any_launch)
      : kernel_(kernel),
        flow_(kernel.flow),
        launch_(launch),
        machine_(kernel, launch),
        requests_(kernel, launch, machine_),
        guesser_(kernel),
        seen_(flow_.blocks.size()) {
    machine_.anywhere = scope == survey_of::any_thread;
  }

  /// Its counts are weights: a loop is taken to make 8 trips.
  launch_profile profile() {
    requests_.listener = [this](std::size_t use, const lane_request& r, const copied_box* /*box*/) {
      first_requests_.try_emplace(use, r);
      requests_.uses[use].origins |= parted_by_ | (forced_walk_ || forced_guard_ ? from_forced_code : 0);
    };
    machine_.arguments_assumed = true;
    machine_.start_block({});
    wave_registers w;
    machine_.start_wave(w, 0);
    skipped_.push_back({0, w.alive, w});
    while (!skipped_.empty()) {
      skipped_code next = std::move(skipped_.front());
      skipped_.pop_front();
      if (!seen_[next.block]) walk(next.registers, next.block, next.lanes, 0);
      forced_walk_ = true;
    }
    launch_profile p = spread_counts(kernel_, launch_, requests_, counted_.take());
    for (use_profile& u : p.uses) {
      if (const auto found = first_requests_.find(u.index); found != first_requests_.end())
        u.shared_requests = std::make_shared<const request_sample>(1, std::pair(found->second, 1.0));
    }
    follow_shared_loops(p);
    return p;
  }

 private:
  struct skipped_code {
    std::size_t block = 0;
    lane_mask lanes = 0;
    wave_registers registers;
  };
  using open_blocks = std::map<std::size_t, std::pair<std::size_t, lane_mask>, std::greater<>>;  // by `done`

  /// A loop may change its pattern in shared memory from trip to trip, as a scan does. So one wave is also
  /// followed in earnest, for as long as that is cheap.
  void follow_shared_loops(launch_profile& p) const {
    constexpr effort little{.on_a_loop = 2e3, .before_guessing = 1e4, .most = 3e4};
    const auto in_loop = [&](const use_profile& u) {
      return u.buffer == shared_window && u.total.guessed == 0 &&
             flow_.depth(flow_.block_of[p.site_of(u).instruction]) > 0;
    };
    if (std::none_of(p.uses.begin(), p.uses.end(), in_loop)) return;
    block_follower follower(kernel_, launch_, little);
    std::map<std::size_t, request_sample> by_site;
    follower.requests.listener = [&](std::size_t use, const lane_request& r, const copied_box* /*box*/) {
      const buffer_use& u = follower.requests.uses[use];
      if (u.buffer == shared_window) keep_request(by_site[u.site], r);
    };
    try {
      follower.follow({}, 1);
    } catch (const error&) {  // what it saw until then still counts
    }
    for (use_profile& u : p.uses) {
      if (!in_loop(u) || !by_site.contains(u.site)) continue;
      tally seen;
      for (const auto& [r, times] : by_site[u.site]) {
        seen.add(cost_of(r, p.site_of(u), memory_space::shared), times);
        for (const std::size_t lane : lanes_in{r.lanes})
          u.reach.cover({r.offsets[lane], r.offsets[lane] + p.site_of(u).bytes});
      }
      const double weight = std::exchange(u.total, {}).times;
      u.total.add(seen, weight / seen.times);
      u.shared_requests = std::make_shared<const request_sample>(std::move(by_site[u.site]));
    }
  }

  void walk(wave_registers& w, std::size_t first, lane_mask lanes, int depth) {
    open_blocks open{{flow_.blocks[first].done, {first, lanes}}};
    while (!open.empty()) {
      const auto [block, present] = open.extract(open.begin()).mapped();
      if (depth == 0 && seen_[block]) continue;
      const lane_mask enabled = w.enabled();
      const lane_test guard = run_block(w, block, present);
      const instruction& last = kernel_.last_of(block);
      if (last.effect == control::write_exec) settle_mask(w, block, enabled, depth == 0);
      constexpr int deepest = 3;
      if (last.effect == control::call && last.target != none && depth < deepest && guard.holds != 0 &&
          ++calls_ < most_calls)
        walk(w, flow_.block_of[last.target], guard.holds, depth + 1);
      go_on(w, block, present, guard, open, depth == 0);
    }
  }

  lane_test run_block(wave_registers& w, std::size_t block, lane_mask present) {
    constexpr double trips = 8;
    lane_test guard{present};
    tally& t = of_block_[block];
    t.times = 1;
    const lane_mask enabled = present & w.enabled();
    t.lanes = std::popcount(enabled);
    if (machine_.anywhere) stand_for_any_trip(w, block);
    for (const std::size_t at : kernel_.busy[block]) {
      const instruction& i = kernel_.code.instructions[at];
      guard = machine_.guard_of(i, w, present);
      const bool accesses = i.accesses_memory();
      const bool could_hold =
          guard.guessed != 0 || (!machine_.anywhere && machine_.at(w, i.guard).origins != 0);
      const bool harmless =
          std::all_of(i.steps.begin(), i.steps.end(), [](const step& s) { return s.replaces; });
      const lane_mask lanes =
          (accesses || harmless) && guard.holds == 0 && could_hold ? present : guard.holds;
      forced_guard_ = lanes != guard.holds && guard.guessed == 0;
      if ((lanes | guard.guessed) != 0 || i.masked) machine_.execute(i, w, lanes, guard.guessed);
      for (std::size_t s = i.first_site; s < i.end_site && lanes != 0; ++s) {
        if (!kernel_.code.sites[s].is_copy()) requests_.count(s, w, lanes, of_block_);
      }
    }
    counted_.add(of_block_.take(),
                 seen_[block] || enabled == 0 ? 0 : std::pow(trips, std::min(flow_.depth(block), 4)));
    seen_[block] = seen_[block] || enabled != 0;
    return guard;
  }

  void stand_for_any_trip(wave_registers& w, std::size_t block) const {
    const std::size_t loop = flow_.blocks[block].loop;
    if (loop == none || flow_.loops[loop].header != block) return;
    for (const slot s : kernel_.of_loop[loop].carried) {
      if (s != enabled_low && s != enabled_high) w.slots[s].doubt(w.alive);
    }
  }

  /// The first arm of an `if` overwrites what only the lanes of its `else` still need. Where a flip takes two
  /// steps, the code between them is for both.
  [[nodiscard]] wave_registers unspoilt(const wave_registers& w, std::size_t block) const {
    const auto found = before_if_.find(flow_.blocks[block].end - 1);
    if (found == before_if_.end()) return w;
    wave_registers kept = found->second;
    for (const std::size_t at : kernel_.busy[block]) {
      for (const step& s : kernel_.code.instructions[at].steps) {
        if (s.to != none && follows_flip(kernel_.code.instructions, flow_.blocks[block].first))
          kept.slots[s.to] = w.slots[s.to];
      }
    }
    return kept;
  }

  /// Code for which no lane is left is entered later, with the lanes from `before`.
  void settle_mask(wave_registers& w, std::size_t block, lane_mask before, bool force) {
    const std::size_t at = flow_.blocks[block].end - 1;
    const mask_change change = kernel_.last_of(block).change;
    const bool narrows = change == mask_change::opens || change == mask_change::tightens;
    const branch_guess guess = narrows && w.perhaps_enabled() != 0 ? guesser_.at(at) : branch_guess::enter;
    lane_mask enabled = w.enabled() | (guess == branch_guess::as_computed ? 0 : w.perhaps_enabled());
    if (guess == branch_guess::rare_next) enabled &= ~w.perhaps_enabled();
    if (narrows && enabled != 0 && enabled != before) parted_by_ |= w.slots[enabled_low].origins;
    const bool may_enter =
        machine_.anywhere ? !narrows || w.perhaps_enabled() != 0 : guesser_.at(at) != branch_guess::rare_next;
    if (force && enabled == 0 && before != 0 && block + 1 < seen_.size() && skipped_.size() < most_skipped &&
        may_enter) {
      skipped_.push_back({block + 1, w.alive, unspoilt(w, block)});
      skipped_.back().registers.enable(before);
    }
    if (const std::size_t target = kernel_.last_of(block).target;
        force && follows_flip(kernel_.code.instructions, target))
      before_if_[target - 1] = unspoilt(w, block);
    before_if_.erase(at);
    w.enable(enabled);
  }

  void go_on(const wave_registers& w, std::size_t block, lane_mask present, const lane_test& guard,
             open_blocks& open, bool force) {
    const basic_block& from = flow_.blocks[block];
    const instruction& last = kernel_.last_of(block);
    const bool decides =
        last.effect == control::branch || last.effect == control::exit || last.effect == control::trap;
    const lane_values& condition = machine_.at(w, last.condition);
    lane_mask leaving = decides ? condition.where_true(guard.holds) : 0;
    const bool is_guessed = decides && ((guard.guessed | condition.guessed) & present) != 0;
    if (is_guessed) {
      const branch_guess guess = guesser_.at(from.end - 1);
      if (guess != branch_guess::as_computed) leaving = guess == branch_guess::rare_next ? present : 0;
    }
    force = force && (machine_.anywhere ? is_guessed : !is_guessed || !guesser_.is_certain(from.end - 1));
    if (leaving != 0 && leaving != present)
      parted_by_ |= machine_.at(w, last.guard).origins | condition.origins;
    force = force && (machine_.at(w, last.guard).origins & from_range_check) == 0;
    force = force && w.enabled() != 0;
    const auto loops_back = [&](std::size_t to) { return flow_.blocks[to].done >= from.done; };
    const bool ends_trip = std::any_of(from.next.begin(), from.next.end(), loops_back);
    for (const std::size_t to : from.next) {
      if (loops_back(to)) continue;
      const bool is_target =
          last.target != none && last.effect == control::branch && to == flow_.block_of[last.target];
      lane_mask lanes = ends_trip ? present : (is_target ? leaving : present & ~leaving);
      if (last.effect == control::jump && to != from.next.front()) lanes = 0;
      if (lanes != 0) {
        open.try_emplace(flow_.blocks[to].done, to, 0).first->second.second |= lanes;
      } else if (force && !seen_[to] && (machine_.anywhere || !guesser_.is_rare(flow_.blocks[to].first)) &&
                 skipped_.size() < most_skipped) {
        skipped_.push_back({to, present, w});
      }
    }
  }

  static constexpr std::size_t most_skipped = 1000;
  static constexpr int most_calls = 10'000;

  const sliced_kernel& kernel_;
  const control_flow& flow_;
  const launch_setup& launch_;
  step_machine machine_;
  request_counter requests_;
  branch_guesser guesser_;
  std::vector<bool> seen_;
  std::deque<skipped_code> skipped_;
  std::map<std::size_t, wave_registers> before_if_;  ///< by the flip that starts its `else`
  std::map<std::size_t, lane_request> first_requests_;
  counter of_block_;
  counter counted_;
  int calls_ = 0;
  word parted_by_ = 0;  ///< the origins of the branches that have parted lanes
  bool forced_walk_ = false;
  bool forced_guard_ = false;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
