// From a launch's profile to an ordinary description, small enough for a constant expression.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/pipes.hpp>
#include <rafter/program/waves/streams.hpp>

namespace rafter::model::following {

/// Of a buffer whose size nobody gave.
inline constexpr double assumed_buffer_bytes = 0x1p26;

inline launch launch_of(const kernel_code& code, const extents& block, std::int64_t shared) {
  return {.block = block,
          .grid = 1,
          .registers = code.registers,
          .shared = data_size(static_cast<double>(shared)),
          .scalar_registers = code.scalar_registers,
          .wave64 = code.wave64,
          .cu_mode = code.cu_mode};
}

inline launch launch_of(const launch_profile& p) {
  const kernel_code& code = p.kernel->code;
  std::int64_t reached = 0;
  for (const use_profile& u : p.uses) {
    if (u.buffer == shared_window) reached = std::max(reached, u.reach.high - code.shared_start);
  }
  const std::int64_t dynamic = p.launch->dynamic_shared;
  launch l =
      launch_of(code, p.launch->block, code.shared ? *code.shared + dynamic : std::max(reached, dynamic));
  l.grid = p.launch->grid;
  l.longest_block = std::min(p.longest_block, limits::count);
  return l;
}

class describer {
 public:
  /// `chosen` are the instructions to describe, in order.
  describer(const launch_profile& p, const std::vector<std::size_t>& chosen)
      : p_(p),
        chosen_(chosen),
        k_{"",
           {p.working.x * p.launch->block.x, p.working.y * p.launch->block.y,
            p.working.z * p.launch->block.z},
           launch_of(p)},
        tiles_(tiling_of(k_)),
        waves_(tiles_, p.lanes()) {}

  dynamic_kernel describe() {
    k_.origin = {describing::source::compiled, intern(p_.kernel->code.arch), p_.kernel->code.assumed};
    if (p_.estimated) k_.origin.guessed.add(describing::assumption::sampled_blocks);
    add_accesses();
    add_operations();
    add_phases();
    return k_;
  }

 private:
  /// A description counts passes of 128 bytes, however many banks there are.
  [[nodiscard]] double rows_in(double passes) const { return passes * p_.kernel->code.banks / banks; }

  /// Sets what terms share. Returns the count, which is an item's unless the term is once a block.
  double count_of(term& t, const tally& total) const {
    const double count = total.lanes / executions(t, tiles_);
    t.lane_use = std::clamp(count * waves_.issues(t) / total.times, 1e-6, 1.0);
    if (t.lane_use > 1 - 1e-9) t.lane_use = 1;
    return count;
  }

  void add_accesses() {
    using kind_key = std::tuple<std::size_t, access_kind, int, long>;
    std::map<kind_key, access_group> on_chip;
    stream_maker streams(p_);
    for (const use_profile& u : p_.uses) {
      const access_site& site = p_.site_of(u);
      if (u.total.times <= 0 || !std::binary_search(chosen_.begin(), chosen_.end(), site.instruction))
        continue;
      if (u.total.outside > 0) k_.origin.guessed.add(describing::assumption::outside_buffer);
      if (u.total.guessed > 0) k_.origin.guessed.add(describing::assumption::unknown_addresses);
      const memory_space space = served_from(site, p_.buffer_of(u));
      const bool conflicts = !site.scalar && u.total.passes > 1.05 * u.total.least_passes;
      if (space == memory_space::global) {
        streams.add(u);
      } else if (space == memory_space::local ||
                 (space == memory_space::shared ? k_.launch.shared.value > 0 : conflicts)) {
        // A shared access is as wide as the passes that it would take without conflicts.
        const auto least = static_cast<unsigned>(
            std::ceil(rows_in(u.total.least_passes) / u.total.times * least_lanes / p_.lanes() - 1e-9));
        const int bytes =
            space == memory_space::local ? site.bytes : bank_bytes * static_cast<int>(std::bit_ceil(least));
        const long degree = conflicts && space == memory_space::shared
                                ? 1 + std::lround(std::log2(u.total.passes / u.total.least_passes))
                                : long{conflicts};
        access_group& g = on_chip[{space == memory_space::constant ? first_bank : u.buffer, site.kind,
                                   space == memory_space::local ? 4 : bytes, degree}];
        g.one_line = g.first == nullptr ||
                     (g.one_line && p_.instruction_of(*g.first).where == p_.instruction_of(u).where);
        if (g.first == nullptr) g.first = &u;
        g.total.add(u.total, 1);
        g.reach.cover(u.reach);
      }
    }
    streams.for_each_stream([this](const memory_access& a, const tally& total, const access_group& g) {
      add_global(a, total, g);
    });
    for (const auto& [key, g] : on_chip) add_on_chip(g, std::get<2>(key), std::get<3>(key) > 0);
  }

  memory_access& start_access(memory_access a, const tally& total, const access_group& g) {
    a.buffer = p_.buffer_of(*g.first).name;
    a.space = p_.buffer_of(*g.first).space;
    a.kind = p_.site_of(*g.first).kind;
    a.type = p_.site_of(*g.first).type;
    a.bytes = std::max<std::int64_t>(1, std::llround(total.amount / total.lanes));
    if (g.one_line) a.where = p_.instruction_of(*g.first).where;
    described_issues_ += total.times;
    return k_.accesses.emplace_back(a);
  }

  void add_global(const memory_access& moving, const tally& total, const access_group& g) {
    using enum describing::assumption;
    const access_site& site = p_.site_of(*g.first);
    memory_access& a = start_access(moving, total, g);
    const auto size = static_cast<double>(p_.buffer_of(*g.first).bytes);
    a.footprint = data_size(size >= static_cast<double>(a.bytes) ? size : 0);
    a.async = site.async;
    a.non_temporal = site.past_l1 && a.kind == access_kind::read;
    if (site.is_copy()) a.per = once_per::block;
    const double count = count_of(a, total);
    const double requests = waves_.issues(a) * count / a.lane_use;
    if (!site.is_copy()) {
      const double of_32_lanes = requests * std::ceil(waves_.lanes / least_lanes);
      a.sectors = std::max(total.sectors, requests) / of_32_lanes;
      a.lines = std::max(total.lines, requests) / of_32_lanes;
    }
    if (g.pattern) {
      a.per_trip = count / a.trips();
      const double ways =
          total.passes / requests / std::ceil(waves_.lanes * static_cast<double>(a.bytes) / bank_row_bytes);
      if (!site.is_copy() && std::abs(ways - 1) > 1e-9) a.conflicts = std::clamp(ways, 1e-3, 64.0);
      if (!g.pattern->regular_blocks || !g.pattern->regular_inner_loops)
        k_.origin.guessed.add(irregular_addresses);
      return;
    }
    a.counts[0] = count;
    if (total.guessed == 0 || site.is_copy()) {
      k_.origin.guessed.add(irregular_addresses);
      return;
    }
    a.random = randomness::uniform;
    if (size == 0) a.window = data_size(assumed_buffer_bytes);
    if (size == 0) a.stride.push_back(0);
  }

  void add_on_chip(const access_group& g, int bytes, bool conflicts) {
    memory_access& a = start_access({}, g.total, g);
    const double count = count_of(a, g.total);
    const std::int64_t reach =
        g.reach.high > g.reach.low ? g.reach.high - g.reach.low : p_.kernel->code.stack;
    if (a.space == memory_space::local) {
      a.counts[0] = count;
      a.window = data_size(conflicts ? static_cast<double>(std::max(reach, a.bytes)) : 0);
      a.random = conflicts ? randomness::uniform : randomness::none;
      if (conflicts || count <= 1) return;
      const double words =
          std::clamp(std::floor(static_cast<double>(reach) / static_cast<double>(a.bytes)), 1.0, count);
      a.counts[0] = words;
      a.counts[1] = count / words;
      a.step = {{a.bytes, 0}, 2};
      return;
    }
    a.bytes = bytes;
    a.per_trip = count;
    a.thread_layout.push_back({1, 1});  // only the passes matter
    const double ideal =
        waves_.issues(a) * count / a.lane_use * std::ceil(waves_.lanes * bytes / bank_row_bytes);
    const double ways = std::clamp(rows_in(g.total.passes) / ideal, 1e-3, 64.0);
    if (std::abs(ways - 1) > 1e-9) a.conflicts = ways;
  }

  void add_operations() {
    using kind_key = std::tuple<op, element, element, int, bool>;
    std::map<kind_key, tally> kinds;
    double barriers = 0;
    // The model times the unit with the most working blocks, but idle blocks spread evenly over all.
    const double working_a_unit = p_.working.total() / p_.launch->units;
    const double evenness = working_a_unit / std::ceil(working_a_unit);
    for (const std::size_t at : chosen_) {
      const instruction& i = p_.kernel->code.instructions[at];
      const instruction_profile& seen = p_.instructions[at];
      k_.origin.guessed.add(seen.guessed);
      if (i.effect == control::barrier) barriers += seen.working_share * seen.total.times;
      if (seen.total.times <= 0) continue;
      const double share = seen.working_share + (1 - seen.working_share) * evenness;
      if (seen.kind == op::other || seen.kind == op::branch || seen.total.lanes <= 0) {
        kinds[{op::other, element::i32, element::f32, 1, false}].add(seen.total, share);
      } else {
        tally& total = kinds[{seen.kind, seen.type, i.accumulate, i.packed, i.synchronous}];
        total.add(seen.total, share);
        total.cycles += share * (seen.total.times * i.schedule.issue - seen.total.cycles);
      }
    }
    k_.launch.barriers = barriers / waves_.issues(term{});
    for (auto& [key, total] : kinds) {
      operation o;
      std::tie(o.kind, o.type, o.accumulate, o.lanes, o.synchronous) = key;
      if (o.kind == op::other) {  // the accesses have taken their own slots
        const tally all = std::exchange(total, {});
        total.add(all, std::max(0.0, 1 - described_issues_ / all.times));
      }
      if (total.lanes <= 0) continue;
      o.count = o.kind == op::matrix ? total.amount / executions(o, tiles_) : count_of(o, total);
      if (total.cycles > 1.01 * total.times) o.operands = operands_a_cycle * total.cycles / total.times;
      k_.ops.push_back(o);
    }
  }

  /// Work hides a wait only within the loop that has both, so each loop that waits is a phase.
  void add_phases() {
    const control_flow& flow = p_.kernel->flow;
    const auto real_loop = [&](std::size_t loop) {
      while (loop != none && !p_.repeated[loop]) loop = flow.loops[loop].parent;
      return loop;
    };
    std::map<std::size_t, describing::phase> phases{{none, {}}};
    for (const std::size_t at : chosen_) {
      const std::size_t loop = real_loop(flow.blocks[flow.block_of[at]].loop);
      if (p_.instructions[at].path.waits > 0 && phases.size() < limits::phases) phases.try_emplace(loop);
    }
    std::set<std::pair<std::size_t, word>> constant_lines;
    for (const std::size_t at : chosen_) {
      std::size_t loop = flow.blocks[flow.block_of[at]].loop;
      while (!phases.contains(loop)) loop = flow.loops[loop].parent;
      const instruction& i = p_.kernel->code.instructions[at];
      const tally& path = p_.instructions[at].path;
      describing::phase& phase = phases[loop];
      phase.issue_cycles += path.times;
      phase.chain_cycles += path.cycles;
      phase.waits += path.waits;
      if (path.times > 0) phase.code_bytes += i.bytes;
      if (path.times > 0 && i.constant_read != 0 &&
          constant_lines.emplace(loop, i.constant_read / constant_line_bytes).second)
        phase.constant_bytes += constant_line_bytes;
      const double stages =
          i.effect == control::wait_for_signal ? p_.stages : i.schedule.leaves_in_flight + 1;
      if (path.waits > 0 && loop != none && stages > 1) phase.in_flight = std::max(phase.in_flight, stages);
    }
    for (auto& [loop, phase] : phases) {
      if (loop != none)
        phase.trips = std::max(1.0, p_.instructions[flow.blocks[flow.loops[loop].header].first].path.times);
      for (double* figure : {&phase.issue_cycles, &phase.chain_cycles, &phase.waits}) *figure /= phase.trips;
      if (phase.in_flight > 1) k_.origin.guessed.add(describing::assumption::untested_pipeline);
      k_.phases.push_back(phase);
    }
  }

  const launch_profile& p_;
  const std::vector<std::size_t>& chosen_;
  dynamic_kernel k_;
  tiling tiles_;
  wave_tiling waves_;
  double described_issues_ = 0;
};

inline dynamic_kernel describe(const launch_profile& p) {
  std::vector<std::size_t> all(p.instructions.size());
  std::iota(all.begin(), all.end(), 0);
  return describer(p, all).describe();
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
