// What following a launch has found, instruction by instruction: what a profiler would show.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/counts.hpp>
#include <rafter/analysis/vendor_words.hpp>
#include <rafter/model/gpu/atomics.hpp>
#include <rafter/program/waves/decided.hpp>
#include <rafter/program/waves/sweeps.hpp>

namespace rafter::model::following {

struct use_profile : buffer_use {
  tally total{};
  std::size_t index = 0;                           ///< among the uses as they were counted
  std::shared_ptr<const sweep_pattern> pattern{};  ///< none where its addresses were not known
  std::shared_ptr<const request_sample> shared_requests{};
  bool packed = false;  ///< as if its buffer were laid out so that each request is contiguous
};

struct instruction_profile {
  tally total{};
  tally path{};  ///< in the longest wave of a mean block
  op kind = op::other;
  element type = element::i32;
  describing::assumption_set guessed{};
  double working_share = 1;  ///< of `total`; the rest is issued by blocks that touch no memory
};

struct launch_profile {
  const sliced_kernel* kernel = nullptr;
  const launch_setup* launch = nullptr;
  extents working = 1;  ///< the blocks that touch memory
  std::vector<instruction_profile> instructions{};
  std::vector<use_profile> uses{};
  std::vector<bool> repeated{};  ///< of each loop
  double stages = 0;             ///< of its pipeline of bulk copies
  double longest_block = 1;      ///< its work, over the mean block's
  bool estimated = false;
  bool is_exhaustive = false;  ///< every block and trip was followed, with no guess

  [[nodiscard]] std::string worded(std::string_view phrase) const {
    return rafter::detail::worded_for(kernel->code.maker, phrase);
  }
  [[nodiscard]] double lanes() const { return static_cast<double>(kernel->code.lanes); }
  [[nodiscard]] const access_site& site_of(const buffer_use& u) const { return kernel->code.sites[u.site]; }
  [[nodiscard]] const memory_buffer& buffer_of(const buffer_use& u) const {
    return launch->memory.buffers[u.buffer];
  }
  [[nodiscard]] const instruction& instruction_of(const buffer_use& u) const {
    return kernel->code.instructions[site_of(u).instruction];
  }
};

/// Spreads each basic block's tally over its instructions.
inline launch_profile spread_counts(const sliced_kernel& kernel, const launch_setup& launch,
                                    const request_counter& requests, const counts& all) {
  launch_profile p{&kernel, &launch, launch.grid};
  for (const instruction& i : kernel.code.instructions)
    p.instructions.push_back({.kind = i.kind, .type = i.type});
  for (const auto& [key, t] : all.entries) {
    if (key >= requests.key_of_use(0)) {
      const std::size_t index = key - requests.key_of_use(0);
      p.uses.push_back({requests.uses[index], t, index});
    } else if (key >= requests.key_of_instruction(0)) {
      p.instructions[key - requests.key_of_instruction(0)].total.add(t, 1);
    } else {
      for (std::size_t at = kernel.flow.blocks[key].first; at < kernel.flow.blocks[key].end; ++at) {
        const bool own_lanes = kernel.counts_lanes[at] || kernel.code.instructions[at].products != none;
        p.instructions[at].total.add(
            {.times = t.times, .lanes = own_lanes ? 0 : t.lanes, .guessed = t.guessed}, 1);
      }
    }
  }
  return p;
}

/// A loop round a compare-and-swap was followed once, and goes round until every lane has had its turn. Only
/// the waves of one block are taken to compete.
inline void add_retries(launch_profile& p) {
  const control_flow& flow = p.kernel->flow;
  const auto loop_of = [&flow](std::size_t at) { return flow.blocks[flow.block_of[at]].loop; };
  std::map<std::size_t, double> tries;
  for (const use_profile& u : p.uses) {
    const access_site& site = p.site_of(u);
    const std::size_t loop = loop_of(site.instruction);
    if (!site.swaps || loop == none || p.repeated[loop] || u.total.times <= 0) continue;
    std::map<std::int64_t, double> lanes_at;
    double most = 1;
    for (const std::size_t lane : lanes_in{u.first.lanes})
      most = std::max(most, ++lanes_at[u.first.offsets[lane]]);
    const auto reach =
        static_cast<double>(u.total.guessed > 0 ? farthest_offset : u.reach.high - u.reach.low);
    const double waves = std::min(u.total.times / p.working.total(), p.launch->block.total() / p.lanes());
    const double sharing = std::min(1.0, static_cast<double>(lanes_at.size()) * site.bytes / reach);
    tries[loop] = swap_tries(most, std::max(1.0, waves * sharing));
  }
  const auto repeat = [&](tally& t, std::size_t at) {
    if (const auto found = tries.find(loop_of(at)); found != tries.end()) t.scale(found->second);
  };
  for (std::size_t at = 0; at < p.instructions.size() && !tries.empty(); ++at) {
    repeat(p.instructions[at].total, at);
    repeat(p.instructions[at].path, at);
  }
  for (use_profile& u : p.uses) repeat(u.total, p.site_of(u).instruction);
}

class launch_profiler {
 public:
  launch_profiler(const sliced_kernel& kernel, const launch_setup& launch, const effort& allowed = {})
      : kernel_(kernel),
        launch_(launch),
        allowed_(allowed.spent_on(kernel.code)),
        follower_(kernel, launch, allowed_),
        grid_(follower_, launch, allowed_),
        sweeps_(follower_, launch, allowed_) {}

  launch_profile profile() {
    counts all = grid_.count();
    for (auto& entry : all.entries) entry.second.round();
    launch_profile p = spread_counts(kernel_, launch_, follower_.requests, all);
    record_blocks(p);
    p.working = sweeps_.fit_blocks(grid_.busy);
    p.repeated = follower_.repeated;
    p.estimated = grid_.estimated;
    for (const auto& entry : follower_.stages)
      p.stages = std::max(p.stages, static_cast<double>(entry.second.size()));
    for (const auto& [at, type] : follower_.product_types) p.instructions[at].type = type;
    for (std::size_t at = 0; at < p.instructions.size(); ++at) {
      if (p.instructions[at].total.times > 0) p.instructions[at].guessed = follower_.guessed[at];
    }
    attach_patterns(p);
    set_idle_blocks_apart(p);
    add_path(p);
    add_retries(p);
    if (p.estimated) add_overruns_of_last_block(p);
    excuse_guessed_overruns(p);
    p.is_exhaustive = grid_.followed_all && follower_.shortened.empty() &&
                      std::ranges::all_of(follower_.guessed, &describing::assumption_set::empty);
    return p;
  }

 private:
  /// An inner block, and then those in which the largest uses that it shows too little of do the most, and
  /// the longest.
  void record_blocks(const launch_profile& p) {
    constexpr int most_blocks = 4;
    std::set<block_place> recorded;
    std::optional<block_place> next = grid_counter::inner_block(grid_.busy);
    for (int n = 0; n < most_blocks && next && (n == 0 || !grid_.is_overspent()); ++n) {
      recorded.insert(*next);
      keep_longest(sweeps_.record(*next));
      next.reset();
      double most_missing = 0;
      for (const auto& [use, heaviest] : grid_.heaviest) {
        const auto found = sweeps_.patterns.find(use);
        const double missing =
            heaviest.amount - 1.2 * (found != sweeps_.patterns.end() ? found->second.block_bytes : 0);
        const bool global = p.buffer_of(follower_.requests.uses[use]).space == memory_space::global;
        if (missing <= most_missing || recorded.contains(heaviest.place) ||
            (!global && sweeps_.shared_requests.contains(use)))
          continue;
        most_missing = missing;
        next = heaviest.place;
      }
    }
    if (!recorded.contains(grid_.longest.place) && grid_.longest.amount > 1.5 * timed_visits_)
      keep_longest(sweeps_.record(grid_.longest.place));
  }

  [[nodiscard]] double instructions_in(const counts& c) const {
    double issued = 0;
    for (const auto& [key, t] : c.entries) {
      if (key < kernel_.flow.blocks.size())
        issued +=
            t.times * static_cast<double>(kernel_.flow.blocks[key].end - kernel_.flow.blocks[key].first);
    }
    return issued;
  }

  void keep_longest(const std::vector<counts>& waves) {
    double issued = 0;
    for (const counts& c : waves) issued += instructions_in(c);
    if (issued <= 1.5 * timed_instructions_) return;
    timed_instructions_ = issued;
    timed_visits_ = 0;
    for (const counts& c : waves) timed_visits_ += grid_.visits_in(c);
    double longest = -1;
    for (const counts& c : waves) {
      double cycles = 0;
      for (const auto& entry : c.entries)
        cycles += entry.second.cycles + usual_trip_cycles * entry.second.waits;
      if (cycles > longest) longest_wave_ = c;
      longest = std::max(longest, cycles);
    }
  }

  /// A sample may leave it out, and it is the likeliest to overrun a buffer.
  void add_overruns_of_last_block(launch_profile& p) {
    counter all;
    for (const counts& wave : follower_.follow({grid_.busy.x - 1, grid_.busy.y - 1, grid_.busy.z - 1}))
      all.add(wave, 1);
    for (const use_profile& last : spread_counts(kernel_, launch_, follower_.requests, all.take()).uses) {
      for (use_profile& u : p.uses) {
        if (last.total.outside == 0 || u.site != last.site || u.buffer != last.buffer) continue;
        u.total.outside = last.total.outside;
        u.outside_offset = last.outside_offset;
      }
    }
  }

  /// An access outside its buffer proves nothing if a guess led to it, since real data may not lead there.
  void excuse_guessed_overruns(launch_profile& p) const {
    using enum describing::assumption;
    if (std::none_of(p.uses.begin(), p.uses.end(), [](const use_profile& u) { return u.total.outside > 0; }))
      return;
    std::vector<bool> guesses;
    guesses.reserve(follower_.guessed.size());
    for (const describing::assumption_set& at : follower_.guessed)
      guesses.push_back(at.has(unknown_branches) || at.has(unknown_trips) || at.has(polling));
    const std::vector<bool> is_doubtful = decided_by(kernel_, guesses);
    for (use_profile& u : p.uses) {
      if (is_doubtful[p.site_of(u).instruction]) u.total.outside = 0;
    }
  }

  void attach_patterns(launch_profile& p) {
    for (use_profile& u : p.uses) {
      if (sweeps_.patterns.contains(u.index))
        u.pattern = std::make_shared<const sweep_pattern>(std::move(sweeps_.patterns[u.index]));
      if (sweeps_.shared_requests.contains(u.index))
        u.shared_requests =
            std::make_shared<const request_sample>(std::move(sweeps_.shared_requests[u.index]));
    }
    std::sort(p.uses.begin(), p.uses.end(), [](const use_profile& a, const use_profile& b) {
      return std::tie(a.site, a.buffer) < std::tie(b.site, b.buffer);
    });
  }

  /// What they issue lengthens no working block. The last block along each axis stands for those beyond that
  /// edge.
  void set_idle_blocks_apart(launch_profile& p) {
    if (p.working.total() == launch_.grid.total()) return;
    counter idle;
    double inside = launch_.grid.total();
    for (int axis = 0; axis < 3; ++axis) {
      if (p.working[axis] == launch_.grid[axis]) continue;
      const double beyond =
          inside * (1 - static_cast<double>(p.working[axis]) / static_cast<double>(launch_.grid[axis]));
      inside -= beyond;
      block_place last{};
      last[static_cast<std::size_t>(axis)] = launch_.grid[axis] - 1;
      for (const counts& wave : follower_.follow(last)) idle.add(wave, beyond);
    }
    const launch_profile theirs = spread_counts(kernel_, launch_, follower_.requests, idle.take());
    for (std::size_t at = 0; at < p.instructions.size(); ++at) {
      instruction_profile& i = p.instructions[at];
      if (i.total.times > 0)
        i.working_share =
            std::max(1 - theirs.instructions[at].total.times / i.total.times, inside / launch_.grid.total());
    }
  }

  /// The timed block's path, scaled to the work of the mean block.
  void add_path(launch_profile& p) const {
    double issued = 0;
    for (const instruction_profile& i : p.instructions) issued += i.working_share * i.total.times;
    const double scale = issued / p.working.total() / timed_instructions_;
    p.longest_block = scale > 0 && scale < 0.95 ? 1 / scale : 1;
    const launch_profile wave = spread_counts(kernel_, launch_, follower_.requests, longest_wave_);
    const bool copies =
        std::any_of(p.uses.begin(), p.uses.end(), [&p](const use_profile& u) { return p.site_of(u).async; });
    for (std::size_t at = 0; at < p.instructions.size(); ++at) {
      p.instructions[at].path.add(wave.instructions[at].total, scale);
      if (!copies && kernel_.code.instructions[at].effect == control::wait_for_signal)
        p.instructions[at].path.waits = 0;
    }
  }

  const sliced_kernel& kernel_;
  const launch_setup& launch_;
  effort allowed_;
  block_follower follower_;
  grid_counter grid_;
  sweep_finder sweeps_;
  counts longest_wave_;
  double timed_instructions_ = 0;
  double timed_visits_ = 0;
};

inline describing::launch_counts counts_of(const launch_profile& p) {
  describing::launch_counts c;
  for (const instruction_profile& i : p.instructions) {
    c.instructions += i.total.times;
    c.matrix_multiply_adds += i.total.amount;
    if (i.type == element::f64 && i.kind != op::matrix && i.kind != op::convert && i.kind != op::special)
      c.fp64_instructions += i.total.times;
  }
  for (const use_profile& u : p.uses) {
    const access_site& site = p.site_of(u);
    const memory_space space = p.buffer_of(u).space;
    if (space == memory_space::shared) c.shared_passes += u.total.passes;
    if (space == memory_space::local) c.local_bytes += u.total.amount;
    if (space == memory_space::constant && site.indexed) c.constant_passes += u.total.passes;
    if (space != memory_space::global || site.scalar) continue;
    if (site.is_copy()) {
      (site.kind == access_kind::read ? c.bulk_load_bytes : c.bulk_store_bytes) += u.total.amount;
    } else if (site.kind == access_kind::atomic) {
      c.global_atomic_sectors += u.total.sectors;
    } else {
      (site.kind == access_kind::read ? c.global_load_sectors : c.global_store_sectors) += u.total.sectors;
    }
  }
  return c;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
