// Follows the waves of one block through the code, and counts what they do.
//
// Lanes that part at a branch form groups. The group at the lowest address runs first, groups at one address
// join, and one at a meeting waits for the lanes that it expects. In code with masks the wave stays one
// group, and only switches lanes off. A steady loop is sampled instead of run.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <set>

#include <rafter/program/waves/guesses.hpp>
#include <rafter/program/waves/leaps.hpp>
#include <rafter/program/waves/requests.hpp>
#include <rafter/program/waves/wave_clock.hpp>

namespace rafter::model::following {

inline constexpr std::int64_t guessed_trips = 4;

/// A loop that a wave is in, and the trip that it is on.
struct loop_place {
  std::size_t loop = 0;
  std::int64_t trip = 0;

  friend bool operator==(const loop_place&, const loop_place&) = default;
  /// Orders the trips of one loop.
  friend bool operator<(const loop_place& a, const loop_place& b) { return a.trip < b.trip; }
};

class block_follower {
 public:
  step_machine machine;
  request_counter requests;
  std::vector<describing::assumption_set> guessed;  ///< at each instruction
  std::map<std::size_t, element> product_types;     ///< of the matrix instructions that a register types
  std::map<word, std::set<word>>
      stages;                  ///< the barriers that are signalled by the copies of each tensor map or site
  std::vector<bool> repeated;  ///< of each loop: it has gone round
  std::set<std::size_t> shortened;  ///< loops whose trips were not all run
  bool timed = false;
  /// Called before a trip is tried, and again with whether it was a real one.
  std::function<void(std::optional<bool>)> on_trial;

  block_follower(const sliced_kernel& kernel, const launch_setup& launch, const effort& allowed)
      : machine(kernel, launch),
        requests(kernel, launch, machine),
        guessed(kernel.code.instructions.size()),
        repeated(kernel.flow.loops.size()),
        kernel_(kernel),
        code_(kernel.code.instructions),
        flow_(kernel.flow),
        effort_(allowed),
        guesser_(kernel),
        waves_(launch.waves(kernel.code.lanes)),
        habits_(flow_.loops.size()) {}

  /// Whether a wave can be followed without the others of its block.
  [[nodiscard]] bool waves_are_independent() const { return !shares_values_; }

  /// The counts of each of the `chosen` waves, a bit each. Those of the others are empty.
  std::vector<counts> follow(const block_place& place, std::uint64_t chosen = ~std::uint64_t{0}) {
    machine.start_block(place);
    std::vector<wave*> running;
    for (std::size_t i = 0; i < waves_.size(); ++i) {
      if ((chosen >> i & 1U) != 0) running.push_back(&start(waves_[i], i));
    }
    spent_ = 0;
    has_guessed_ = false;
    std::vector<counts> result(waves_.size());
    while (!running.empty()) {
      const auto next = std::min_element(running.begin(), running.end(),
                                         [](const wave* a, const wave* b) { return a->passed < b->passed; });
      wave_ = *next;
      out_ = &wave_->own;
      const word before = wave_->work;
      run(nullptr);
      spent_ += wave_->work - before;
      if (static_cast<double>(spent_) > patience_) {
        for (wave* w : running) w->own.take();
        return {};
      }
      if (!wave_->groups.empty()) continue;
      result[wave_->index] = wave_->own.take(static_cast<double>(wave_->work + start_work));
      running.erase(next);
    }
    return result;
  }

  /// Whether the block is over within so much work. It is followed no further.
  bool ends_within(const block_place& place, double work) {
    patience_ = work;
    const bool ended = !follow(place).empty();
    patience_ = math::huge;
    return ended;
  }

  [[nodiscard]] std::size_t current_wave() const { return wave_->index; }

  /// The loops round the instruction that is running, innermost first.
  [[nodiscard]] std::vector<loop_place> current_loops() const {
    std::vector<loop_place> places;
    std::size_t block = current_.block;
    for (std::size_t c = current_.call;; block = calls_[c].from, c = calls_[c].caller) {
      for (std::size_t loop = flow_.blocks[block].loop; loop != none; loop = flow_.loops[loop].parent)
        places.push_back({loop, wave_->loops[loop].trip});
      if (c == 0) return places;
    }
  }

 private:
  static constexpr word start_work = 40;
  static constexpr int deepest_calls = 64;

  struct group {
    std::size_t block = 0;
    lane_mask lanes = 0;
    std::size_t call = 0;
    bool by_guess = false;  ///< a guess parted it from other lanes
  };
  struct active_call {
    std::size_t caller = 0;
    std::size_t from = 0;  ///< block
    int depth = 0;
  };
  struct wave : wave_registers {
    std::vector<group> groups;
    std::array<lane_mask, meetings> expected{};
    lane_mask masked_by_guess = 0;  ///< those that a guess has parted, until all are enabled again
    std::vector<loop_visit> loops;
    std::pair<std::int64_t, std::int64_t> passed;  ///< barriers, and other waits
    wave_clock clock;
    counter own;
  };
  /// A trip that is tried out of turn.
  struct trial {
    std::size_t loop = 0;
    std::size_t call = 0;
    lane_mask came_round = 0;
    bool left = false;
    bool met_guessed_end = false;
    bool met_guessed_branch = false;
  };

  wave& start(wave& w, std::size_t index) {
    machine.start_wave(w, index);
    w.groups = {{0, w.alive}};
    w.expected = {};
    w.masked_by_guess = 0;
    w.loops.resize(flow_.loops.size());
    w.passed = {};
    w.clock = {};
    if (flow_.blocks[0].loop != none)
      w.loops[flow_.blocks[0].loop].enter(w.work, habits_[flow_.blocks[0].loop]);
    return w;
  }

  void note(std::size_t at, describing::assumption a) {
    guessed[at].add(a);
    has_guessed_ = has_guessed_ || a != describing::assumption::unread_calls;
  }

  // Choosing and running groups.

  /// Until the wave ends, or must let the others catch up. In a trial, until its lanes come round or leave.
  void run(trial* t) {
    wave& w = *wave_;
    const word start = w.work;
    while (!w.groups.empty() && (t == nullptr || !t->left)) {
      if (t == nullptr && static_cast<double>(spent_ + w.work - start) > patience_) return;
      const group g = current_ = take_group(w);
      const instruction& last = kernel_.last_of(g.block);
      if (static_cast<double>(spent_ + w.work - start) > effort_.most) refuse_endless(g.block);
      const lane_mask enabled = w.enabled();
      const lane_test guard = run_block(g);
      if (last.effect == control::write_exec) settle_mask(g.block, enabled, t);
      transfer(g, guard, t);
      w.passed.first += last.effect == control::barrier ? 1 : 0;
      w.passed.second += last.effect == control::wait_for_signal ? 1 : 0;
      const bool waits = last.effect == control::barrier || last.effect == control::wait_for_signal;
      if (waits && t == nullptr && kernel_.reads_back[memory_space::shared]) return;
    }
  }

  [[noreturn]] void refuse_endless(std::size_t block) const {
    std::size_t longest = flow_.blocks[block].loop;
    for (std::size_t loop = longest; loop != none; loop = flow_.loops[loop].parent)
      longest = wave_->loops[loop].trip >= wave_->loops[longest].trip ? loop : longest;
    if (longest != none) block = flow_.blocks[flow_.loops[longest].header].previous.back();
    refuse(place_of(kernel_.last_of(block)),
           ": this loop never ends with these arguments, or is too long and too irregular to follow");
  }

  [[nodiscard]] bool is_held(const wave& w, const group& g) const {
    const instruction& first = code_[flow_.blocks[g.block].first];
    if (first.effect != control::reconverge && first.effect != control::barrier) return false;
    lane_mask awaited = all_lanes;
    if (first.meeting != none) awaited = w.expected[first.meeting];
    if (first.effect == control::reconverge && first.meeting == none)
      awaited = static_cast<lane_mask>(machine.at(w, first.condition).of[first_lane(g.lanes)]);
    return std::any_of(w.groups.begin(), w.groups.end(),
                       [&](const group& other) { return &other != &g && (other.lanes & awaited) != 0; });
  }

  group take_group(wave& w) const {
    const auto order = [&](const group& g) {
      return std::tuple(is_held(w, g), -calls_[g.call].depth, g.block);
    };
    const auto next = std::min_element(w.groups.begin(), w.groups.end(),
                                       [&](const group& a, const group& b) { return order(a) < order(b); });
    group g = *next;
    g.by_guess = g.by_guess && g.lanes != w.alive;
    w.groups.erase(next);
    return g;
  }

  /// Returns the lanes that the guard of its last instruction lets through.
  lane_test run_block(const group& g) {
    wave& w = *wave_;
    tally& t = (*out_)[g.block];
    ++t.times;
    t.lanes += std::popcount(g.lanes & w.enabled());
    t.guessed += g.by_guess || w.masked_by_guess != 0 ? 1 : 0;
    w.work += 2;
    lane_test last{g.lanes};
    std::size_t clocked = flow_.blocks[g.block].first;
    for (const std::size_t at : kernel_.busy[g.block]) {
      if (timed) clock_until(at, clocked);
      last = run_instruction(at, g.lanes);
      clocked = at + 1;
    }
    if (timed) clock_until(flow_.blocks[g.block].end, clocked);
    return last;
  }

  void clock_until(std::size_t end, std::size_t first) {
    for (std::size_t at = first; at < end; ++at)
      wave_->clock.issue(code_[at], requests.key_of_instruction(at), false, false, *out_);
  }

  lane_test run_instruction(std::size_t at, lane_mask present) {
    wave& w = *wave_;
    const instruction& i = code_[at];
    const lane_test guard = machine.guard_of(i, w, present);
    lane_mask lanes = guard.holds;
    if (guard.guessed != 0 && i.accesses_memory()) {
      lanes |= guard.guessed;
      note(at, describing::assumption::unknown_branches);
    }
    if ((lanes | guard.guessed) != 0 || i.masked) machine.execute(i, w, lanes, guard.guessed);
    bool loads_far = false;
    bool starts_copy = false;
    if (lanes != 0) {
      for (std::size_t s = i.first_site; s < i.end_site; ++s) {
        const access_site& site = kernel_.code.sites[s];
        const bool global = requests.count(s, w, lanes, *out_) == memory_space::global;
        loads_far = loads_far || (global && site.kind != access_kind::write && !site.async);
        starts_copy = starts_copy || site.async;
        if (site.signals != zero)
          stages[site.shape == access_shape::box ? machine.at(w, site.address).of[0] : s].insert(
              machine.at(w, site.signals).of[0] & step_machine::shared_offset_mask);
      }
    }
    if ((lanes | guard.guessed) != 0) note_effects(at, lanes | guard.guessed);
    if (timed) w.clock.issue(i, requests.key_of_instruction(at), loads_far, starts_copy, *out_);
    return guard;
  }

  void note_effects(std::size_t at, lane_mask lanes) {
    wave& w = *wave_;
    const instruction& i = code_[at];
    if (kernel_.counts_lanes[at] || i.products != none) {
      tally& t = (*out_)[requests.key_of_instruction(at)];
      t.lanes += std::popcount(lanes);
      if (i.products != none) t.amount += static_cast<double>(machine.at(w, i.products).of[0]);
      if (i.product_type != none)
        product_types[at] = static_cast<element>(machine.at(w, i.product_type).of[0]);
    }
    if (i.effect == control::begin_divergence) w.expected[i.meeting] = lanes;
    if (i.effect == control::leave_divergence)
      w.expected[i.meeting] &= ~machine.at(w, i.condition).where_true(lanes);
    if (std::exchange(machine.took_ticket, false)) note(at, describing::assumption::claimed_work);
    if (!std::exchange(machine.stored_known, false)) return;
    shares_values_ = true;
    for (const loop_place& around : current_loops()) habits_[around.loop].passes_values = true;
  }

  // Going from block to block.

  void transfer(const group& g, const lane_test& guard, trial* t) {
    const std::size_t at = flow_.blocks[g.block].end - 1;
    const instruction& i = code_[at];
    lane_mask going = 0;
    bool by_guess = g.by_guess;
    if (rafter::detail::set_of<control::branch, control::exit, control::trap>.has(i.effect)) {
      going = lanes_that_branch(g, guard, by_guess, t);
    } else if (rafter::detail::set_of<control::jump, control::call, control::ret>.has(i.effect)) {
      going = guard.holds;
    }
    if (going != g.lanes) arrive({g.block + 1, g.lanes & ~going, g.call, by_guess}, g.block, t);
    if (going == 0) return;
    if (i.effect == control::branch) {
      arrive({flow_.block_of[i.target], going, g.call, by_guess}, g.block, t);
    } else if (i.effect == control::ret && g.call != 0) {
      arrive({calls_[g.call].from + 1, going, calls_[g.call].caller, by_guess}, calls_[g.call].from, t);
    } else if (i.effect == control::jump || i.effect == control::call) {
      go_by_address({g.block, going, g.call, by_guess}, t);
    } else if (i.effect == control::ret && kernel_.code.has_masks) {
      refuse(place_of(i), ": rafter cannot tell where this jump leads");
    } else {
      end_lanes(at, going, i.effect == control::trap, t);
    }
  }

  void end_lanes(std::size_t at, lane_mask lanes, bool trapped, trial* t) {
    if (t != nullptr) {
      t->left = true;
      return;
    }
    if (trapped && !has_guessed_)
      refuse(place_of(code_[at]), ": the kernel traps, or fails an assertion, with these arguments");
    wave_->alive &= ~lanes;
  }

  void go_by_address(const group& g, trial* t) {
    const std::size_t at = flow_.blocks[g.block].end - 1;
    const instruction& i = code_[at];
    const lane_values addresses = machine.at(*wave_, i.condition);
    const bool by_guess = (addresses.guessed & g.lanes) != 0;
    if (by_guess) note(at, describing::assumption::unknown_branches);
    for (lane_mask left = g.lanes; left != 0;) {
      const word address = addresses.of[first_lane(left)];
      group part{none, 0, g.call, g.by_guess || by_guess};
      for (std::size_t lane = 0; lane < kernel_.code.lanes; ++lane)
        part.lanes |= static_cast<lane_mask>(has_lane(left, lane) && addresses.of[lane] == address) << lane;
      left &= ~part.lanes;
      std::size_t target = i.target;
      if (const auto found = kernel_.code.at_address.find(address);
          target == none && found != kernel_.code.at_address.end())
        target = found->second;
      if (target == none && by_guess && !i.targets.empty()) target = i.targets[address % i.targets.size()];
      if (target != none && flow_.blocks[flow_.block_of[target]].first == target) {
        part.block = flow_.block_of[target];
        if (i.effect == control::call) part.call = call_from(g);
        arrive(part, i.effect == control::call ? none : g.block, t);
      } else if (i.effect == control::jump) {
        refuse(
            place_of(i),
            ": the table of this jump is missing; give the cubin, or the output of `cuobjdump -sass -elf`");
      } else if (std::count(kernel_.code.aborting.begin(), kernel_.code.aborting.end(), address) > 0) {
        end_lanes(at, part.lanes, true, t);
      } else {
        note(at, describing::assumption::unread_calls);
        part.block = g.block + 1;
        arrive(part, g.block, t);
      }
    }
  }

  std::size_t call_from(const group& g) {
    const auto [found, is_new] = call_index_.try_emplace({g.call, g.block}, calls_.size());
    if (is_new) calls_.push_back({g.call, g.block, calls_[g.call].depth + 1});
    if (calls_[found->second].depth > deepest_calls || calls_.size() > 1'000'000)
      refuse(place_of(kernel_.last_of(g.block)), ": calls nest deeper than ", deepest_calls,
             ", or never end");
    return found->second;
  }

  lane_mask lanes_that_branch(const group& g, const lane_test& guard, bool& by_guess, trial* t) {
    const instruction& i = kernel_.last_of(g.block);
    const lane_values& condition = machine.at(*wave_, i.condition);
    const lane_mask holds = condition.where_true(g.lanes);
    if (i.test != mask_test::untested) return holds;
    const lane_test going{guard.holds & holds,
                          (guard.guessed & (holds | condition.guessed)) | (guard.holds & condition.guessed)};
    const decision d = decide(g.block, going, machine.at(*wave_, i.guard), condition, t);
    by_guess = by_guess || (d.sent != 0 && d.sent != g.lanes);
    return i.unanimous && d.going != 0 ? g.lanes : d.going;
  }

  /// To be switched off is a lane's way of branching. Where lanes come back, any that may do.
  void settle_mask(std::size_t block, lane_mask before, trial* t) {
    wave& w = *wave_;
    const instruction& i = kernel_.last_of(block);
    lane_mask enabled = w.enabled() | w.perhaps_enabled();
    if (i.change == mask_change::opens || i.change == mask_change::tightens) {
      const lane_test going{before & ~w.enabled(), before & w.perhaps_enabled()};
      const decision d = decide(block, going, w.slots[enabled_low], w.slots[enabled_high], t);
      enabled = (w.enabled() | going.guessed) & ~d.going;
      if (d.sent != 0 && d.sent != before) w.masked_by_guess |= before;
    }
    if ((w.masked_by_guess & ~enabled) == 0) w.masked_by_guess = 0;
    w.enable(enabled);
  }

  struct decision {
    lane_mask going = 0;
    lane_mask sent = 0;  ///< by a guess, at a branch that ends no loop
  };

  /// Settles the guessed lanes of `going`, which depend on the values `x` and `y`.
  decision decide(std::size_t block, const lane_test& going, const lane_values& x, const lane_values& y,
                  trial* t) {
    const std::size_t at = flow_.blocks[block].end - 1;
    const instruction& i = code_[at];
    const std::size_t loop = flow_.blocks[block].loop;
    const bool target_leaves =
        loop != none && (i.target == none || !flow_.contains(loop, flow_.block_of[i.target]));
    const bool next_leaves =
        loop != none && (block + 1 == flow_.blocks.size() || !flow_.contains(loop, block + 1));
    const bool always = i.effect != control::write_exec && i.guard == one && i.condition == one;
    const bool ends_loop = target_leaves != next_leaves && i.effect != control::trap && !always;
    const lane_mask known = going.holds & ~going.guessed;
    const bool polls = ((x.origins | y.origins) & from_polling) != 0;
    if (going.guessed == 0) {
      if (ends_loop && !guesser_.is_rare(target_leaves ? i.target : at + 1))
        wave_->loops[loop].has_known_end = true;
      if (ends_loop && !polls && std::max(x.loaded_at, y.loaded_at) > wave_->loops[loop].entered_at)
        habits_[loop].ends_on_data = true;
      return {known};
    }
    if (!ends_loop) {
      const bool uniform = i.effect != control::write_exec && x.uniform && y.uniform;
      lane_mask sent = guess_branch(at, going.holds & going.guessed, going.guessed, uniform);
      if (tries_other_way(at, loop, polls)) sent ^= going.guessed;
      if (t != nullptr) t->met_guessed_branch = true;
      return {known | sent, sent};
    }
    if (t != nullptr && t->loop == loop) t->met_guessed_end = true;
    const bool leaves = !guesser_.is_rare(target_leaves ? i.target : at + 1) && guess_end(at, loop, polls, t);
    return {leaves == target_leaves ? known | going.guessed : known};
  }

  bool guess_end(std::size_t at, std::size_t loop, bool polls, const trial* t) {
    const loop_visit& visit = wave_->loops[loop];
    if (t == nullptr || t->loop != loop) {
      note(at, polls ? describing::assumption::polling : describing::assumption::unknown_trips);
      habits_[loop].guesses_end = true;
    }
    return polls || ((!visit.has_known_end || visit.known_end_is_far) && visit.trip + 1 >= guessed_trips);
  }

  [[nodiscard]] bool seeks_flag(std::size_t loop) const {
    constexpr std::int64_t most_tries = 2048;
    return habits_[loop].ends_by_flag && wave_->loops[loop].trip < most_tries;
  }

  /// A loop that ends by a flag reverses all its guesses on its last trip, and then others until it does end.
  bool tries_other_way(std::size_t at, std::size_t loop, bool polls) {
    while (loop != none && !seeks_flag(loop)) loop = flow_.loops[loop].parent;
    if (loop == none || guesser_.is_certain(at)) return false;
    note(at, polls ? describing::assumption::polling : describing::assumption::unknown_trips);
    const std::int64_t tries = wave_->loops[loop].trip + 1 - (polls ? 1 : guessed_trips);
    return tries == 0 || (tries > 0 && stand_in(at << 8 | static_cast<word>(tries)) % 2 == 0);
  }

  /// Which of the `doubtful` lanes take the branch.
  lane_mask guess_branch(std::size_t at, lane_mask as_computed, lane_mask doubtful, bool uniform) {
    const branch_guess guess = guesser_.at(at);
    if (guess == branch_guess::rare_target) return 0;
    if (guess == branch_guess::rare_next) return doubtful;
    note(at, describing::assumption::unknown_branches);
    if (guess == branch_guess::as_computed) return as_computed;
    if (guess == branch_guess::enter || uniform) return 0;
    lane_mask every_other = 0;
    for (lane_mask left = doubtful & (doubtful - 1); left != 0; left &= left - 1, left &= left - 1)
      every_other |= left & ~(left - 1);
    return every_other;
  }

  /// `from` is the block that it comes from in the same function.
  void arrive(group g, std::size_t from, trial* t) {
    wave& w = *wave_;
    if (g.block >= flow_.blocks.size()) refuse("the code runs past its end; was the listing cut?");
    if (t != nullptr && g.call == t->call && !flow_.contains(t->loop, g.block)) {
      t->left = true;
      return;
    }
    const std::size_t loop = flow_.blocks[g.block].loop;
    if (loop != none && flow_.loops[loop].header == g.block) {
      if (from == none || !flow_.contains(loop, from)) {
        w.loops[loop].enter(w.work, habits_[loop]);
      } else if (t != nullptr && t->loop == loop && t->call == g.call) {
        t->came_round |= g.lanes;
        return;
      } else {
        repeated[loop] = true;
        if (++w.loops[loop].trip >= w.loops[loop].next_look && !effort_.every_trip && !seeks_flag(loop))
          look_at_loop(loop, g);
      }
    }
    for (group& other : w.groups) {
      if (other.block != g.block || other.call != g.call) continue;
      other.lanes |= g.lanes;
      other.by_guess = other.by_guess || g.by_guess;
      return;
    }
    w.groups.push_back(g);
  }

  // Trying a loop's trips out of turn.

  void look_at_loop(std::size_t loop, const group& g) {
    loop_visit& visit = wave_->loops[loop];
    const bool was_trying = std::exchange(machine.trying, true);
    const bool was_blind = std::exchange(machine.blind, machine.blind || habits_[loop].passes_values);
    const std::optional<leap> made =
        loop_leaper(*wave_, g.lanes, visit, habits_[loop], effort_, borrow_counter(),
                    [&](const steady_state& state, std::int64_t from, std::int64_t ahead) {
                      return try_period(loop, g, state, from, ahead);
                    })
            .look(kernel_.of_loop[loop]);
    --borrowed_;
    machine.trying = was_trying;
    machine.blind = was_blind;
    if (visit.trip >= most_trips) refuse_endless(g.block);
    if (!made) return;
    out_->add(made->total, 1);
    wave_->passed.first += made->barriers;
    if (made->estimated) note(flow_.blocks[g.block].first, describing::assumption::sampled_trips);
    shortened.insert(loop);
  }

  /// Runs the period that starts `ahead` periods after the trip `from`, and puts the wave's groups back.
  tried_period try_period(std::size_t loop, const group& g, const steady_state& state, std::int64_t from,
                          std::int64_t ahead) {
    wave& w = *wave_;
    const word before = w.work;
    const auto passed = w.passed;
    const auto expected = w.expected;
    std::vector<group> parked = std::move(w.groups);
    counter* const outer = std::exchange(out_, &borrow_counter());
    if (on_trial) on_trial(std::nullopt);
    state.set(w, ahead, g.lanes);
    tried_period tried;
    for (std::int64_t n = 0; n < state.period && tried.real; ++n) {
      trial t{loop, g.call};
      w.loops[loop].trip = from + ahead * state.period + n;
      w.groups = {g};
      run(&t);
      tried.real = !t.left && t.came_round == g.lanes;
      tried.met_guessed_end = tried.met_guessed_end || t.met_guessed_end;
      tried.met_guessed_branch = tried.met_guessed_branch || t.met_guessed_branch;
    }
    tried.real = tried.real && state.agrees(w, ahead + 1, g.lanes, false);
    tried.erratic_gaps = tried.real && !state.agrees(w, ahead + 1, g.lanes, true);
    tried.barriers = w.passed.first - passed.first;
    tried.counted = out_->take(static_cast<double>(w.work - before));
    if (on_trial) on_trial(tried.real);
    --borrowed_;
    out_ = outer;
    w.groups = std::move(parked);
    w.expected = expected;
    w.passed = passed;
    return tried;
  }

  counter& borrow_counter() {
    if (borrowed_ == counters_.size()) counters_.emplace_back();
    return counters_[borrowed_++];
  }

  const sliced_kernel& kernel_;
  const std::vector<instruction>& code_;
  const control_flow& flow_;
  effort effort_;
  branch_guesser guesser_;
  std::vector<wave> waves_;
  std::vector<loop_habits> habits_;
  std::vector<active_call> calls_{{}};
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> call_index_;
  std::deque<counter> counters_;
  std::size_t borrowed_ = 0;
  wave* wave_ = nullptr;
  counter* out_ = nullptr;
  group current_;
  word spent_ = 0;                ///< on the block, but for the wave that is running
  double patience_ = math::huge;  ///< work after which a block is given up
  bool has_guessed_ = false;
  bool shares_values_ = false;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
