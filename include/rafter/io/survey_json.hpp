// What `rafter kernels` prints with --json and with --template.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <bit>

#include <rafter/analysis/surveyed.hpp>
#include <rafter/io/kernel_json.hpp>
#include <rafter/io/prediction_json.hpp>

namespace rafter::io {

inline json to_json(const describing::surveyed_kernel& k) {
  json j{
      {"name", k.name},
      {"entry", k.entry},
      {"arch", k.arch},
      {"file", k.file},
      {"registers", k.launched.registers},
      {"shared", tidy(k.launched.shared.value)},
      {"stack", k.stack},
      {"block", detail::to_json(k.launched.block)},
      {"occupancy",
       {{"blocks_per_unit", k.occupancy.blocks_per_unit},
        {"share", k.occupancy.share},
        {"limiter", name_of(k.occupancy.limited_by)}}},
      {"parameters", json::array()},
      {"accesses",
       {{"all", k.accesses}, {"data_dependent", k.data_dependent_accesses}, {"unread", k.unread_accesses}}},
      {"unknown_instructions", k.unknown_instructions},
      {"findings", json::array()}};
  for (const describing::surveyed_parameter& p : k.parameters) {
    j["parameters"].push_back({{"bytes", p.bytes}});
    if (!p.type.empty()) j["parameters"].back()["type"] = p.type;
  }
  for (const describing::surveyed_finding& f : k.findings) {
    json& one = j["findings"].emplace_back(json{{"id", f.found.id},
                                                {"evidence", evidence_of(f.found)},
                                                {"fix", f.found.fix},
                                                {"waste", tidy(f.waste)}});
    detail::put(one, "line", f.found.where);
    detail::put(one, "assumes", f.assumes);
  }
  return j;
}

namespace detail {

/// A launch of `k` in the form that `predict` reads, with sizes to fill in.
inline json launch_template(const describing::surveyed_kernel& k, bool name_is_unique,
                            const std::vector<std::string>& flags) {
  constexpr int some_bytes = 1 << 20;
  json j{{"name", k.name},
         {"binary", k.file},
         {"entry", name_is_unique ? k.name : k.entry},
         {"launch", {{"grid", to_json(k.launched.grid)}, {"block", to_json(k.launched.block)}}},
         {"arguments", json::array()}};
  if (!flags.empty()) j["flags"] = flags;
  for (const describing::surveyed_parameter& p : k.parameters) {
    json& argument = j["arguments"].emplace_back(p.is_real ? json(1.0) : json(1));
    if (p.bytes > 8 || !std::has_single_bit(p.bytes)) argument = {{"hex", std::string(2 * p.bytes, '0')}};
    if (p.is_pointer)
      argument = {{"buffer", fmt::format("buffer{}", j["arguments"].size())}, {"bytes", some_bytes}};
  }
  return j;
}

}  // namespace detail
}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
