// A GPU architecture from and to JSON: a name, or the limits in which it differs from a known one.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <bit>

#include <rafter/io/architecture_names.hpp>
#include <rafter/io/json.hpp>

namespace rafter::io::detail {

template <class Architecture, class Visit>
void for_each_limit(Architecture& a, Visit visit) {
  visit("wave", a.wave);
  visit("simds", a.simds);
  visit("waves_per_simd", a.waves_per_simd);
  visit("max_blocks", a.max_blocks);
  visit("named_barriers", a.named_barriers);
  visit("units_per_group", a.units_per_group);
  visit("registers_per_lane", a.registers_per_lane);
  visit("register_granule", a.register_granule);
  visit("max_registers", a.max_registers);
  visit("shared_per_unit", a.shared_per_unit);
  visit("shared_per_block", a.shared_per_block);
  visit("shared_granule", a.shared_granule);
  visit("shared_reserved", a.shared_reserved);
  visit("shared_per_cycle", a.shared_per_cycle);
  visit("shared_latency", a.shared_latency);
  visit("l1", a.l1);
  visit("l1_per_cycle", a.l1_per_cycle);
  visit("l1_tags_per_cycle", a.l1_tags_per_cycle);
  visit("sector", a.sector);
  visit("line", a.line);
  visit("arithmetic_latency", a.arithmetic_latency);
  visit("instruction_cache", a.instruction_cache);
  visit("constant_cache", a.constant_cache);
  visit("lanes.fp32", a.lanes.fp32);
  visit("lanes.fp32_peak", a.lanes.fp32_peak);
  visit("lanes.fp64", a.lanes.fp64);
  visit("lanes.fp16", a.lanes.fp16);
  visit("lanes.fp16_peak", a.lanes.fp16_peak);
  visit("lanes.bf16", a.lanes.bf16);
  visit("lanes.integer", a.lanes.integer);
  visit("lanes.integer_mul", a.lanes.integer_mul);
  visit("lanes.special", a.lanes.special);
  visit("lanes.load_store", a.lanes.load_store);
  visit("lanes.shuffle", a.lanes.shuffle);
}

inline int as_limit(const json& j, std::string_view name) {
  constexpr std::string_view optional[] = {"named_barriers", "shared_reserved", "lanes.bf16"};
  constexpr std::pair<std::string_view, int> counts[] = {
      {"simds", 16}, {"waves_per_simd", 32}, {"units_per_group", 16}, {"shared_reserved", 1 << 14}};
  const auto* const found = std::ranges::find(counts, name, &std::pair<std::string_view, int>::first);
  const int most = found != std::end(counts) ? found->second : 1 << 24;
  const int least = std::ranges::count(optional, name) > 0 ? 0 : 1;
  const int value = as_int(j);
  if (value < least || value > most) refuse("must be ", least, " to ", most, ", not ", value);
  if (name == "wave" && value != 32 && value != 64) refuse("must be 32 or 64, not ", value);
  if ((name == "sector" || name == "line") && !std::has_single_bit(static_cast<unsigned>(value)))
    refuse("must be a power of two, not ", value);
  return value;
}

inline void read_carveouts(const json& list, gpu_architecture& arch) {
  std::vector<int> sizes;
  for (const json& kib : as_short_list(list, std::size(arch.carveouts_kib))) sizes.push_back(as_int(kib));
  if (!std::ranges::is_sorted(sizes)) refuse("must ascend");
  if (!sizes.empty() && sizes.back() > arch.l1 / 1024) refuse("must fit in l1, which is ", arch.l1, " bytes");
  sizes.resize(std::size(arch.carveouts_kib));
  std::ranges::copy(sizes, arch.carveouts_kib);
}

inline gpu_architecture as_architecture(const json& j) {
  const auto named = [](const json& name) { return find_architecture(as_text(name)); };
  if (!j.is_object()) return named(j);
  gpu_architecture arch;
  object_reader in(j);
  in.required("like", arch, named);
  const std::string_view like = arch.name;
  in.optional("name", arch.name, as_name);
  if (arch.name != like) arch.like = like;
  for_each_limit(arch, [&in](const char* name, int& limit) {
    in.with(name, [&](const json& value) { limit = as_limit(value, name); });
  });
  in.with("carveouts_kib", [&arch](const json& list) { read_carveouts(list, arch); });
  in.optional("synchronous_matrix", arch.synchronous_matrix, as_positive);
  in.optional("l2_by_die", arch.l2_by_die, as_flag);
  in.optional("l2_favours_reads", arch.l2_favours_reads, as_flag);
  in.finish();
  if (arch.synchronous_matrix > 1) refuse("synchronous_matrix is a share, and must be at most 1");
  if (arch.vendor == vendor::nvidia && arch.l1 < arch.shared_per_unit)
    refuse("l1 includes the shared memory, and must be at least shared_per_unit");
  if (arch.sector > arch.line) refuse("sector must be no larger than line");
  if (arch.shared_per_block > arch.shared_per_unit * arch.units_per_group)
    refuse("shared_per_block must be no larger than shared_per_unit");
  if (arch.lanes.fp32 > arch.lanes.fp32_peak || arch.lanes.fp16 > arch.lanes.fp16_peak)
    refuse("lanes.fp32 and lanes.fp16 must be no larger than their peaks");
  const int largest = *std::ranges::max_element(arch.carveouts_kib) * 1024;
  if (largest > 0 && largest != arch.shared_per_unit)
    refuse("carveouts_kib must end at shared_per_unit, which is ", arch.shared_per_unit / 1024, " KiB");
  arch.source = "the user's figures";
  return arch;
}

inline json limits_of(const gpu_architecture& arch) {
  json j{{"name", arch.name}};
  for_each_limit(arch, [&j](const char* name, int limit) { j[name] = limit; });
  j["carveouts_kib"] =
      std::vector(std::begin(arch.carveouts_kib), std::ranges::max_element(arch.carveouts_kib) + 1);
  j["synchronous_matrix"] = arch.synchronous_matrix;
  j["l2_by_die"] = arch.l2_by_die;
  j["l2_favours_reads"] = arch.l2_favours_reads;
  return j;
}

/// Its name if rafter knows it as it is; else the architecture that it is like, and what differs from that.
inline json architecture_to_json(const gpu_architecture& arch) {
  const json own = limits_of(arch);
  const gpu_architecture* const known = known_architecture(arch.known_as());
  const gpu_architecture like =
      known != nullptr && known->kin == arch.kin ? *known : find_architecture(arch.kin);
  const json usual = limits_of(like);
  if (usual == own) return arch.name;
  json j{{"like", like.name}};
  for (const auto& [key, value] : own.items()) {
    if (value != usual[key]) j[key] = value;
  }
  return j;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
