// Explains a compiled kernel's prediction line by line. The time itself comes from its description, as any
// does.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/ranges.h>

#include <rafter/analysis/explanation.hpp>
#include <rafter/program/waves/describe.hpp>
#include <rafter/program/waves/memory_faults.hpp>
#include <rafter/program/waves/work_faults.hpp>

namespace rafter::model::following {

/// Those that need no launch to be seen.
inline std::vector<fault> faults_in_code(const launch_profile& p) {
  std::vector<fault> found;
  const std::vector<std::vector<std::size_t>> vectors = find_split_vectors(p);
  find_uncoalesced(p, vectors, found);
  find_lost_vectors(p, vectors, found);
  find_bank_conflicts(p, found);
  find_divergent_constants(p, found);
  find_local_memory(p, found);
  find_double_precision(p, found);
  return found;
}

/// A finding's evidence is a format string, so the braces in users' names are doubled.
inline finding as_finding(const fault& f, const kernel_code& code) {
  const instruction& i = code.instructions[f.instruction];
  std::string evidence;
  for (const char c : i.where.line == 0 ? place_of(i) + ", " + f.evidence : f.evidence)
    evidence.append(c == '{' || c == '}' ? 2 : 1, c);
  finding stated{f.text};
  stated.evidence = intern(evidence);
  stated.fix = intern(rafter::detail::worded_for(code.maker, f.fix));
  stated.where = i.where;
  return stated;
}

/// The first access of each line that lies outside its buffer; without lines, the first to each buffer.
inline std::vector<std::string> accesses_out_of_bounds(const launch_profile& p) {
  const kernel_code& code = p.kernel->code;
  std::set<std::string> places;
  std::vector<std::string> found;
  for (const use_profile& u : p.uses) {
    const std::string place = u.total.outside > 0 ? place_of(p.instruction_of(u)) : "";
    if (place.empty()) continue;
    if (!places.emplace(p.instruction_of(u).where.line != 0 ? place : p.buffer_of(u).name).second) continue;
    if (u.buffer == unknown_buffer) {
      found.push_back(
          fmt::format("{} (address {:#x}, in no buffer)", place, static_cast<word>(u.outside_offset)));
    } else if (u.buffer == shared_window) {
      found.push_back(fmt::format("{} (byte {} of {}, which has {} static bytes and {} dynamic ones)", place,
                                  u.outside_offset - code.shared_start, p.worded("shared memory"),
                                  code.shared.value_or(0), p.launch->dynamic_shared));
    } else {
      found.push_back(fmt::format("{} (byte {} of {}, which has {})", place, u.outside_offset,
                                  p.buffer_of(u).name, p.buffer_of(u).bytes));
    }
  }
  return found;
}

/// `other` with the caches and the mode of launching of `k`.
inline dynamic_kernel launched_like(const dynamic_kernel& k, dynamic_kernel other) {
  other.cache = k.cache;
  other.launch.mode = k.launch.mode;
  return other;
}

/// `k` is the description of `p`.
inline time_span time_without(const fault& f, launch_profile p, const dynamic_kernel& k, const gpu& d) {
  f.mend(p);
  return predict(launched_like(k, describe(p)), d).time;
}

class compiled_explainer {
 public:
  /// `k` is the description of `p`, with its name and the state of its caches.
  compiled_explainer(const launch_profile& p, const dynamic_kernel& k, const gpu& d)
      : p_(p), k_(k), d_(d), code_(p.kernel->code) {}

  explanation explain() {
    e_ = rafter::explain(k_, d_);
    e_.counts = counts_of(p_);
    list_instructions();
    list_guesses();
    write_ledger();
    replace_findings();
    return e_;
  }

 private:
  void list_instructions() {
    const double warps = p_.launch->grid.total() * std::ceil(p_.launch->block.total() / p_.lanes());
    std::vector<describing::counted_instruction> listed;
    listed.reserve(code_.instructions.size());
    for (const instruction& i : code_.instructions) {
      const word entry = code_.instructions[0].address;
      listed.push_back({i.address >= entry ? i.address - entry : i.address & low_word, i.text, i.where,
                        p_.instructions[listed.size()].total.times / warps});
    }
    for (const use_profile& u : p_.uses) {
      const std::size_t at = p_.site_of(u).instruction;
      const double requests = std::max(1.0, p_.instructions[at].total.times);
      if (u.buffer == shared_window) {
        listed[at].passes += u.total.passes / requests;
      } else {
        listed[at].sectors += u.total.sectors / requests;
      }
    }
    e_.code = std::make_shared<const std::vector<describing::counted_instruction>>(std::move(listed));
  }

  void list_guesses() {
    std::set<std::pair<describing::assumption, std::string>> listed;
    const auto list = [&](describing::assumption a, const std::string& place) {
      if (listed.emplace(a, place).second) e_.guesses.push_back({a, place});
    };
    for (std::size_t at = 0; at < p_.instructions.size(); ++at) {
      for (const auto a : every<describing::assumption>()) {
        if (p_.instructions[at].guessed.has(a)) list(a, place_of(code_.instructions[at]));
      }
    }
    for (const use_profile& u : p_.uses) {
      if (u.total.guessed > 0)
        list(describing::assumption::unknown_addresses, place_of(p_.instruction_of(u)));
    }
    for (const std::string& stray : accesses_out_of_bounds(p_))
      list(describing::assumption::outside_buffer, stray);
  }

  /// The global buffers that the instructions access, else the other memory, else their commonest operation.
  [[nodiscard]] static std::string_view label_of(const dynamic_kernel& part) {
    std::set<std::string_view> buffers;
    for (const bool global : {true, false}) {
      for (const memory_access& a : part.accesses) {
        if ((a.space == memory_space::global) == global) buffers.insert(a.buffer);
      }
      if (!buffers.empty()) return intern(fmt::to_string(fmt::join(buffers, ", ")));
    }
    const auto weight = [](const operation& o) { return o.kind == op::other ? 0 : o.count; };
    const auto most =
        std::max_element(part.ops.begin(), part.ops.end(),
                         [&](const operation& a, const operation& b) { return weight(a) < weight(b); });
    return most != part.ops.end() ? most->row() : "other";
  }

  /// A row for each line of source, or without lines, for each buffer and each kind of operation.
  void write_ledger() {
    std::vector<std::size_t> buffer_of(p_.instructions.size(), none);
    for (const use_profile& u : p_.uses) buffer_of[p_.site_of(u).instruction] = u.buffer;
    std::map<std::tuple<line_key, std::size_t, op>, std::vector<std::size_t>> rows;
    for (std::size_t at = 0; at < p_.instructions.size(); ++at) {
      const instruction& i = code_.instructions[at];
      if (p_.instructions[at].total.times <= 0) continue;
      const bool by_line = i.where.line != 0;
      rows[{line_of(i), by_line ? none : buffer_of[at], by_line || i.kind == op::branch ? op::other : i.kind}]
          .push_back(at);
    }
    e_.ledger.clear();
    double total = 0;
    for (const auto& entry : rows) total += e_.ledger.emplace_back(row_of(entry.second)).share;
    for (ledger_row& row : e_.ledger) row.share = total > 0 ? row.share / total : 0;
    std::stable_sort(e_.ledger.begin(), e_.ledger.end(), [](const ledger_row& a, const ledger_row& b) {
      return std::tuple(a.share, (a.read + a.written).value, a.uops) >
             std::tuple(b.share, (b.read + b.written).value, b.uops);
    });
  }

  [[nodiscard]] ledger_row row_of(const std::vector<std::size_t>& instructions) const {
    const dynamic_kernel part = launched_like(k_, describer(p_, instructions).describe());
    const prediction alone = predict(part, d_);
    double weight = row_weight(alone, e_.predicted);
    if (e_.predicted.bound == resource::latency || e_.predicted.bound == resource::chain) {
      weight = 0;
      for (const std::size_t at : instructions)
        weight += p_.instructions[at].path.cycles + usual_trip_cycles * p_.instructions[at].path.waits;
    }
    return {label_of(part),
            alone.uops,
            0,
            alone.flops / alone.items,
            alone.requested.read / alone.items,
            alone.requested.written / alone.items,
            weight,
            code_.instructions[instructions[0]].where};
  }

  /// Any kernel that loops gains a little at its tail from fewer waits, even where memory is saturated.
  [[nodiscard]] double least_gain_of(const fault& f) const {
    constexpr double clear_gain = 0.1;
    const bool saturated = e_.predicted.bound == resource::dram || e_.predicted.bound == resource::l3;
    return saturated && f.text.id == rules::dependent_loads::text.id ? clear_gain : rules::least_gain;
  }

  /// The rules that only see the description give way to those that know the line.
  void replace_findings() {
    constexpr std::size_t most_priced = 12;
    constexpr double worth_a_note = 0.25;
    std::erase_if(e_.findings, [](const finding& f) {
      return f.id == rules::uncoalesced::text.id || f.id == rules::bank_conflicts::text.id ||
             f.id == rules::divergent::text.id || f.id == rules::dependent_loads::text.id;
    });
    std::vector<fault> faults = faults_in_code(p_);
    std::stable_sort(faults.begin(), faults.end(),
                     [](const fault& a, const fault& b) { return a.waste > b.waste; });
    faults.resize(std::min(faults.size(), most_priced));
    find_divergence(p_, faults);
    find_dependent_loads(p_, faults);
    const time_span now = e_.predicted.time;
    for (const fault& f : faults) {
      finding priced = as_finding(f, code_);
      priced.after = std::min(now, time_without(f, p_, k_, d_));
      priced.gain = now - priced.after;
      priced.note = priced.gain < least_gain_of(f) * now;
      if (priced.note) priced.after_is = "other work hides it, so at best";
      if (!priced.note || (!f.only_if_slow && f.waste >= worth_a_note)) e_.findings.push_back(priced);
    }
    for (finding& f : e_.findings) {
      if (f.id == rules::contended_atomics::text.id && !e_.ledger.empty()) f.where = e_.ledger[0].where;
    }
  }

  const launch_profile& p_;
  const dynamic_kernel& k_;
  const gpu& d_;
  const kernel_code& code_;
  explanation e_;
};

/// A grid that leaves most of the device idle. `relaunched` describes the kernel on another grid; where that
/// does the same work, the kernel strides over its grid.
template <std::invocable<const extents&> Relaunched>
void add_underfilled(explanation& e, const dynamic_kernel& k, const gpu& d, Relaunched relaunched) {
  const prediction& p = e.predicted;
  if (p.waves >= 0.5) return;
  extents grid = k.launch.grid;
  grid.x *= static_cast<std::int64_t>(1 / p.waves);
  time_span after;
  if (const std::optional<dynamic_kernel> wider = relaunched(grid)) {
    const prediction other = predict(*wider, d);
    if (std::abs((other.requested.total() - p.requested.total()).value) <= 0.02 * p.requested.total().value &&
        other.flops <= 1.5 * p.flops)
      after = other.time;
  }
  if (after.value == 0 || after > (1 - rules::least_gain) * p.time)
    after = rules::underfilled::share_of_batch(rules::subject<dynamic_kernel, gpu>{k, d, p});
  const double blocks = k.launch.grid.total();
  if (p.time - after >= rules::least_gain * p.time)
    rafter::detail::add_finding(e,
                                {rules::underfilled::text,
                                 {blocks * k.launch.block.total(), blocks, 100 * p.waves * p.occupancy.share},
                                 after,
                                 p.time - after});
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
