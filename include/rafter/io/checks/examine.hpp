// From one kernel's listing to its reading, and after a failure to the lines and costs behind that.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/checks/readings.hpp>
#include <rafter/io/compiled/assumed_launch.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/program/waves/outline.hpp>

namespace rafter::io::detail {

inline json as_group(const std::map<std::string, double>& figures) {
  json group = json::object();
  for (const auto& [key, figure] : figures) group[key] = tidy(std::round(100 * figure) / 100);
  return group;
}

inline json as_group(const following::count_parts& parts) {
  std::map<std::string, double> figures;
  for (const auto& [key, part] : parts) figures[key] = std::round(part.amount);
  return as_group(figures);
}

inline void put_resources(json& held, const launch& l, std::int64_t stack, const occupancy_report& resident) {
  held["registers"] = l.registers;
  held["shared"] = tidy(l.shared.value);
  held["stack"] = stack;
  held["block"] = tidy(l.block.total());
  held["resident_blocks"] = resident.blocks_per_unit;
  held["occupancy"] = tidy(std::round(1000 * resident.share) / 1000);
  held["limited_by"] = name_of(resident.limited_by);
}

/// Those that only a launch shows come last.
inline std::vector<following::fault> faults_in_launch(const following::launch_profile& p) {
  std::vector<following::fault> faults = following::faults_in_code(p);
  following::find_divergence(p, faults);
  following::find_dependent_loads(p, faults);
  return faults;
}

/// The keys of those that waste too little to fail a check by themselves.
inline std::set<std::string> slight_among(const std::vector<following::fault>& faults) {
  std::map<std::string, double> waste;
  for (const following::fault& f : faults) {
    for (const auto& entry : following::keys_of(f)) waste[entry.first] += f.waste;
  }
  std::set<std::string> slight;
  for (const auto& [key, share] : waste) {
    if (share < least_waste) slight.insert(key);
  }
  return slight;
}

inline kernel_reading read_launch(const compiled_launch& launch, const gpu& d) {
  using describing::assumption;
  const following::launch_profile p = launch.profile();
  kernel_reading r;
  r.description = kernel_json(view(launch.describe(p)));
  const dynamic_kernel k = kernel_from_json(r.description);  // as the cache will give it back
  const prediction predicted = predict(k, d);
  json& held = r.entry.held;
  put_resources(held, k.launch, p.kernel->code.stack, predicted.occupancy);
  const describing::launch_counts counts = following::counts_of(p);
  for (const auto& [name, count] : describing::count_names)
    held["counts"][name] = tidy(std::round(counts.*count));
  held["dram_bytes"] = tidy(std::round(predicted.dram.total().value));
  held["footprint"] = tidy(std::round(predicted.footprint.value));
  held["time_s"] = tidy(std::stod(fmt::format("{:.4g}", predicted.time.value)));
  const std::vector<following::fault> faults = faults_in_launch(p);
  held["faults"] = as_group(following::degrees_of(faults));
  r.slight_faults = slight_among(faults);
  held["instruction_mix"] = as_group(following::instruction_mix(p));
  held["sectors"] = as_group(following::sectors_by_buffer(p));
  std::vector<std::string_view> guessed;
  for (const assumption a : {assumption::unknown_addresses, assumption::unknown_branches,
                             assumption::unknown_trips, assumption::unread_calls}) {
    if (predicted.assumptions.has(a)) guessed.push_back(name_of(a));
  }
  held["guessed"] = fmt::to_string(fmt::join(guessed, ", "));
  held["code"] = p.kernel->code.digest;
  for (const std::string& stray : following::accesses_out_of_bounds(p))
    r.warnings.push_back("reaches outside its buffer, " + stray);
  return r;
}

inline kernel_reading read_unlaunched(const assumed_launch& launch) {
  kernel_reading r;
  const describing::surveyed_kernel& k = launch.surveyed;
  put_resources(r.entry.held, k.launched, k.stack, k.occupancy);
  std::map<std::string, double> degrees = following::degrees_of(launch.faults);
  r.slight_faults = slight_among(launch.faults);
  for (const std::string& opcode : k.unknown_instructions) {
    degrees["unknown_instruction: " + opcode] = 1;
    r.warnings.push_back("only its resources are checked, since rafter does not know the instruction " +
                         excerpt(opcode));
  }
  r.entry.held["faults"] = as_group(degrees);
  if (launch.profile) {
    std::vector<std::string_view> traits;
    for (const auto& entry : following::traits_of(*launch.profile)) traits.push_back(name_of(entry.first));
    r.entry.held["uses"] = fmt::to_string(fmt::join(traits, ", "));
    const auto [work, overhead] = following::work_and_overhead(*launch.profile);
    r.entry.held["work"] = tidy(std::round(work.amount));
    r.entry.held["overhead"] = tidy(std::round(overhead.amount));
  }
  r.entry.held["file"] = std::filesystem::path(launch.code().instructions[0].where.file).filename().string();
  r.entry.held["code"] = launch.code().digest;
  r.accesses = {k.accesses, k.accesses - k.data_dependent_accesses - k.unread_accesses};
  return r;
}

inline void add_causes(diagnosis& found, std::vector<following::fault> faults,
                       const following::kernel_code& code,
                       const std::function<cause(const following::fault&)>& as_cause) {
  constexpr std::size_t most_of_a_key = 4;
  found.start = code.instructions[0].where;
  std::stable_sort(faults.begin(), faults.end(),
                   [](const auto& a, const auto& b) { return a.waste > b.waste; });
  for (const following::fault& f : faults) {
    for (const auto& entry : following::keys_of(f)) {
      if (found.causes.count(entry.first) < most_of_a_key) found.causes.emplace(entry.first, as_cause(f));
    }
  }
}

inline diagnosis diagnose(const compiled_launch& launch, const gpu& d) {
  const following::launch_profile p = launch.profile();
  const following::kernel_code& code = p.kernel->code;
  const dynamic_kernel k = launch.describe(p);
  diagnosis found;
  add_causes(found, faults_in_launch(p), code, [&](const following::fault& f) {
    return cause{code.instructions[f.instruction].where, f.evidence, f.fix,
                 following::time_without(f, p, k, d), f.waste};
  });
  for (const following::count_parts& parts :
       {following::instruction_mix(p), following::sectors_by_buffer(p)}) {
    for (const auto& [key, part] : parts)
      found.causes.emplace(key, cause{code.instructions[part.instruction].where});
  }
  const explanation e = launch.explain(p, k);
  if (!e.ledger.empty()) found.costliest = {e.ledger[0].where, "this is its busiest line"};
  if (!e.findings.empty() && !e.findings[0].note) {
    const finding& f = e.findings[0];
    found.costliest = {f.where.line != 0 ? f.where : found.start,
                       evidence_of(f),
                       std::string(f.fix),
                       f.after,
                       0,
                       std::string(f.id)};
  }
  return found;
}

/// Costs come from a launch that is made up to fill the device, so only their ratios mean anything.
inline diagnosis diagnose(const assumed_launch& launch, const gpu& d) {
  diagnosis found;
  const following::kernel_code& code = launch.code();
  std::optional<following::launch_setup> filling;
  std::optional<following::launch_profile> p;
  std::vector<following::fault> priced;
  try {
    if (launch.profile) {
      p = launch.profile_filling(filling);
      found.description = following::describe(*p);
      found.description->cache = cache_state::cold;
      priced = following::faults_in_code(*p);
    }
  } catch (const error&) {  // the made-up arguments may fail an assertion, or never end a loop
    found.description.reset();
  }
  add_causes(found, launch.faults, code, [&](const following::fault& f) {
    const std::string assumes = launch.assumed_for(f);
    cause c{code.instructions[f.instruction].where,
            assumes.empty() ? f.evidence : f.evidence + ", assuming " + assumes, f.fix};
    for (const following::fault& same : priced) {
      if (same.text.id == f.text.id && code.instructions[same.instruction].where == c.where)
        c.time_without = following::time_without(same, *p, *found.description, d);
    }
    return c;
  });
  for (const auto& [opcode, at] : code.unknown)
    found.causes.emplace("unknown_instruction: " + opcode,
                         cause{code.instructions[at].where,
                               "rafter does not know this instruction, so it cannot read the kernel"});
  if (launch.profile) {
    for (const auto& [t, at] : following::traits_of(*launch.profile))
      found.causes.emplace(name_of(t), cause{code.instructions[at].where});
    found.causes.emplace(
        "overhead",
        cause{code.instructions[following::work_and_overhead(*launch.profile)[1].instruction].where});
    for (const auto& [key, part] : following::instruction_mix(*launch.profile))
      found.causes.emplace(key, cause{code.instructions[part.instruction].where});
  }
  return found;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
