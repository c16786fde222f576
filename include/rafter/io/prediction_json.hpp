// What the commands print with --json.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/budget.hpp>
#include <rafter/analysis/compare.hpp>
#include <rafter/analysis/explanation.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/io/json.hpp>

namespace rafter::io {

inline json to_json(const prediction& p) {
  json j{{"time_s", p.time.value},         {"duration_s", p.duration.value},
         {"floor_s", p.floor.value},       {"tight_floor_s", p.tight_floor.value},
         {"roofline_s", p.roofline.value}, {"error_range_s", {p.low().value, p.high().value}},
         {"bound", name_of(p.bound)},      {"assumptions", assumptions_of(p)},
         {"pressure", json::object()}};
  for (const resource r : every<resource>()) {
    if (p.pressure(r) >= 5e-4) j["pressure"][std::string(name_of(r))] = p.pressure(r);
  }
  const auto put_traffic = [&j](const std::string& level, const traffic& bytes) {
    j[level + "_read_bytes"] = tidy(std::round(bytes.read.value));
    j[level + "_write_bytes"] = tidy(std::round(bytes.written.value));
  };
  put_traffic("dram", p.dram);
  put_traffic("l3", p.l3);
  put_traffic("l2", p.l2);
  put_traffic("requested", p.requested);
  j.update({{"footprint_bytes", tidy(std::round(p.footprint.value))},
            {"flops", tidy(p.flops)},
            {"intensity", p.intensity()},
            {"roof_share", p.roof_share()},
            {"items_per_s", p.item_rate().value},
            {"uops", tidy(p.uops)},
            {"invariant_uops", tidy(p.invariant_uops)}});
  if (p.cycles_per_item > 0) j["cycles_per_item"] = p.cycles_per_item;
  if (!p.on_gpu) return j;
  j["occupancy"] = {{"blocks_per_unit", p.occupancy.blocks_per_unit},
                    {"share", p.occupancy.share},
                    {"limiter", name_of(p.occupancy.limited_by)}};
  if (p.occupancy.compiler_waves > 0) j["occupancy"]["compiler_waves"] = p.occupancy.compiler_waves;
  if (p.waves > 0) j["waves"] = p.waves;
  j.update({{"sectors_per_request", tidy(p.sectors_per_request)},
            {"bank_conflicts", tidy(p.bank_conflicts)},
            {"lane_use", p.lane_use}});
  return j;
}

namespace detail {

inline json to_json(const std::vector<describing::program_part>& parts) {
  json list = json::array();
  for (const describing::program_part& p : parts)
    list.push_back({{"name", p.name},
                    {"runs", tidy(p.runs)},
                    {"duration_s", p.duration.value},
                    {"share", p.share},
                    {"bound", name_of(p.bound)}});
  return list;
}

inline json to_json(const std::vector<describing::compared_count>& counts) {
  json list = json::array();
  for (const describing::compared_count& c : counts)
    list.push_back({{"kernel", c.kernel},
                    {"count", c.count},
                    {"predicted", tidy(c.predicted)},
                    {"measured", tidy(c.measured)}});
  return list;
}

inline json to_json(const describing::program_summary& program) {
  json j{
      {"kernels", to_json(program.kernels)}, {"ranges", to_json(program.ranges)}, {"savings", json::array()}};
  for (const describing::saving& s : program.savings) {
    j["savings"].push_back({{"id", s.id}, {"of", s.subject}, {"fix", s.fix}, {"gain_s", s.saved.value}});
    if (s.where.line > 0) j["savings"].back().update({{"file", s.where.file}, {"line", s.where.line}});
  }
  return j;
}

}  // namespace detail

inline json to_json(const explanation& e) {
  json j{{"name", e.kernel}, {"device", e.device}};
  if (!e.borrowed_from.empty()) j["borrowed_from"] = e.borrowed_from;
  j.update(to_json(e.predicted));
  j["assumptions"] = assumptions_of(e);
  for (const auto& [name, count] : describing::count_names) {
    if (e.counts) j["counts"][name] = tidy(std::round(*e.counts.*count));
  }
  if (e.cliffs) {
    j["occupancy"].update({{"spare_registers", e.cliffs->spare_registers},
                           {"spare_shared", tidy(e.cliffs->spare_shared.value)},
                           {"registers_to_gain", e.cliffs->registers_to_gain},
                           {"shared_to_gain", tidy(e.cliffs->shared_to_gain.value)}});
  }
  j["ledger"] = j["findings"] = json::array();
  for (const ledger_row& row : e.ledger) {
    j["ledger"].push_back({{"label", row.label},
                           {"share", row.share},
                           {"uops", tidy(row.uops)},
                           {"invariant_uops", tidy(row.invariant_uops)},
                           {"flops", tidy(row.flops)},
                           {"read_bytes", tidy(row.read.value)},
                           {"write_bytes", tidy(row.written.value)}});
    if (row.where.line > 0) j["ledger"].back().update({{"file", row.where.file}, {"line", row.where.line}});
  }
  for (const finding& f : e.findings) {
    j["findings"].push_back({{"id", f.id},
                             {"evidence", evidence_of(f)},
                             {"fix", f.fix},
                             {"time_after_s", f.after.value},
                             {"gain_s", f.gain.value},
                             {"counters", {{"nvidia", f.nvidia_counters}, {"amd", f.amd_counters}}}});
    if (f.where.line > 0) j["findings"].back().update({{"file", f.where.file}, {"line", f.where.line}});
    if (f.id == "cache_resident") j["findings"].back()["cold_time_s"] = f.after.value;
  }
  if (e.runs != 1) j["runs"] = tidy(e.runs);
  if (e.steps.empty()) return j;
  j["host_s"] = e.host.value;
  j["device_idle"] = e.device_idle;
  if (e.program.once) j["set_up_s"] = e.set_up.value;
  if (e.predicted.assumptions.has(describing::assumption::incomplete_recording)) j["incomplete"] = true;
  if (!e.program.kernels.empty()) j.update(detail::to_json(e.program));
  for (const explanation& step : e.steps) j["steps"].push_back(to_json(step));
  return j;
}

inline json to_json(const verdict& v) {
  json j{{"on", name_of(v.tested.on)},
         {"holds", v.holds},
         {"predicted", v.predicted},
         {v.tested.at_most ? "at_most" : "at_least", v.tested.value},
         {"bound", name_of(v.bound)}};
  if (v.tested.on == metric::bound) j["wanted"] = name_of(v.tested.wanted);
  return j;
}

inline json to_json(const explanation& before, const explanation& after, const comparison& c) {
  json j{{"outcome", name_of(c.outcome)},
         {"gain", c.gain},
         {"margin", c.margin},
         {"resources", json::object()},
         {"ledger", json::array()}};
  for (const resource r : every<resource>()) {
    if (c.before.busy[r].value + c.after.busy[r].value > 0)
      j["resources"][std::string(name_of(r))] = {{"before_s", c.before.busy[r].value},
                                                 {"after_s", c.after.busy[r].value}};
  }
  for (const auto& [was, is] : paired_rows(before, after)) {
    j["ledger"].push_back({{"label", was.label},
                           {"uops", {was.uops, is.uops}},
                           {"read_bytes", {was.read.value, is.read.value}},
                           {"write_bytes", {was.written.value, is.written.value}}});
  }
  j["before"] = to_json(before);
  j["after"] = to_json(after);
  return j;
}

inline json to_json(const std::vector<scored_point>& points) {
  json j;
  for (const error_summary& row : summarise(points)) {
    j["sets"].push_back({{"set", row.set},
                         {"points", row.points},
                         {"median", row.median},
                         {"p90", row.p90},
                         {"roofline_median", row.roofline_median},
                         {"roofline_p90", row.roofline_p90},
                         {"under_floor", row.under_floor},
                         {"in_range", row.in_range}});
  }
  for (const scored_point& p : points) {
    j["points"].push_back({{"set", p.set},
                           {"kernel", p.kernel},
                           {"device", p.device},
                           {"measured_s", p.measured.value},
                           {"time_s", p.predicted.time.value},
                           {"roofline_s", p.predicted.roofline.value},
                           {"error", p.error()},
                           {"bound", name_of(p.predicted.bound)}});
  }
  return j;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
