// What a baseline keeps of a profile, so that a later build can be told why it is worse. None of it depends
// on line numbers.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/traits.hpp>
#include <rafter/program/waves/fault.hpp>

namespace rafter::model::following {

/// Such as "uncoalesced: a store to out", each with how many times the least cost it takes.
inline std::map<std::string, double> keys_of(const fault& f) {
  std::map<std::string, double> keys;
  for (const auto& [subject, degree] : f.degrees)
    keys[fmt::format("{}{}{}", f.text.id, subject.empty() ? "" : ": ", subject)] = degree;
  return keys;
}

/// A buffer has its worst line's degree, however many lines access it. Arrays and lines of arithmetic add up.
inline std::map<std::string, double> degrees_of(const std::vector<fault>& faults) {
  std::map<std::string, double> all;
  for (const fault& f : faults) {
    const bool adds = f.text.id == "bank_conflicts" || f.text.id == "double_precision";
    for (const auto& [key, degree] : keys_of(f))
      all[key] = adds ? all[key] + degree : std::max(all[key], degree);
  }
  return all;
}

/// One share of a count, with the line that adds most to it.
class count_part {
 public:
  double amount = 0;
  std::size_t instruction = 0;

  void add(const launch_profile& p, std::size_t at, double more) {
    amount += more;
    const double of_line = by_line_[line_of(p.kernel->code.instructions[at])] += more;
    if (of_line > most_) instruction = at;
    most_ = std::max(most_, of_line);
  }

 private:
  std::map<line_key, double> by_line_;
  double most_ = 0;
};

using count_parts = std::map<std::string, count_part>;

inline std::string class_of(const launch_profile& p, std::size_t at) {
  constexpr const char* accesses[] = {"loads", "stores", "atomics"};
  const instruction& i = p.kernel->code.instructions[at];
  const instruction_profile& ran = p.instructions[at];
  if (i.accesses_memory()) {
    const access_site& site = p.kernel->code.sites[i.first_site];
    if (site.scalar && site.kind == access_kind::read) return "scalar loads";
    return fmt::format("{} {}", name_of(site.space.value_or(memory_space::global)),
                       accesses[index_of(site.kind)]);
  }
  if (i.effect == control::barrier) return "barriers";
  switch (ran.kind) {
    case op::special:
    case op::convert: return "divisions, special functions and conversions";
    case op::logic: return "selects, moves and logic";
    case op::shuffle: return "shuffles";
    case op::matrix: return "matrix instructions";
    case op::branch: return "branches";
    case op::other: return "other instructions";
    default:
      return ran.type == element::i32 ? "integer arithmetic"
                                      : fmt::format("{} arithmetic", name_of(ran.type));
  }
}

inline count_parts instruction_mix(const launch_profile& p) {
  count_parts parts;
  for (std::size_t at = 0; at < p.instructions.size(); ++at) {
    if (p.instructions[at].total.times > 0) parts[class_of(p, at)].add(p, at, p.instructions[at].total.times);
  }
  return parts;
}

/// The words that a kernel moves and the real arithmetic that it does, and then its other instructions, which
/// are mostly there to find addresses.
inline std::array<count_part, 2> work_and_overhead(const launch_profile& p) {
  std::array<count_part, 2> parts;
  for (std::size_t at = 0; at < p.instructions.size(); ++at) {
    const instruction& i = p.kernel->code.instructions[at];
    const bool accesses = i.accesses_memory() && !p.kernel->code.sites[i.first_site].scalar;
    const bool computes =
        i.kind == op::matrix || (i.type != element::i32 && rafter::detail::arithmetic_ops.has(i.kind));
    const int words = accesses ? std::max(1, p.kernel->code.sites[i.first_site].bytes / 4) : 1;
    parts[accesses || computes ? 0 : 1].add(p, at, words * p.instructions[at].total.times);
  }
  return parts;
}

inline count_parts sectors_by_buffer(const launch_profile& p) {
  constexpr const char* verbs[] = {"loaded from", "stored to", "updated in"};
  count_parts parts;
  for (const use_profile& u : p.uses) {
    if (u.total.sectors > 0 && !p.site_of(u).scalar)
      parts[fmt::format("sectors {} {}", verbs[index_of(p.site_of(u).kind)], p.buffer_of(u).name)].add(
          p, p.site_of(u).instruction, u.total.sectors);
  }
  return parts;
}

/// Each with the first instruction that shows it.
inline std::map<rafter::detail::trait, std::size_t> traits_of(const launch_profile& p) {
  using enum rafter::detail::trait;
  const kernel_code& code = p.kernel->code;
  std::map<rafter::detail::trait, std::size_t> found;
  for (const access_site& site : code.sites) {
    const bool global = site.space.value_or(memory_space::global) == memory_space::global;
    if (global && !site.scalar && (site.bytes >= 16 || site.is_copy()) && site.kind != access_kind::atomic)
      found.emplace(site.kind == access_kind::read ? wide_loads : wide_stores, site.instruction);
    if (site.async) found.emplace(async_copies, site.instruction);
    if (site.space == memory_space::local) found.emplace(local_memory, site.instruction);
  }
  for (std::size_t at = 0; at < p.instructions.size(); ++at) {
    const instruction& i = code.instructions[at];
    if (i.kind == op::matrix) found.emplace(matrix_units, at);
    if (i.type == element::f64 && p.instructions[at].total.times > 0) found.emplace(doubles, at);
  }
  for (const use_profile& u : p.uses) {
    const access_site& site = p.site_of(u);
    if (site.kind != access_kind::atomic || site.is_copy() || p.buffer_of(u).space != memory_space::global ||
        u.total.lanes <= least_lanes / 2.0 * u.total.times)
      continue;
    found.emplace(many_atomics, site.instruction);
    if (u.total.guessed == 0 && u.reach.high - u.reach.low <= site.bytes)
      found.emplace(crowded_atomics, site.instruction);
  }
  return found;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
