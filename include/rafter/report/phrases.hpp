// What the text and the page both say of a prediction.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

/// The resources that matter, busiest first.
inline std::vector<resource> by_pressure(const prediction& p) {
  std::vector<resource> shown;
  for (const resource r : every<resource>()) {
    if (p.pressure(r) >= 0.005) shown.push_back(r);
  }
  std::stable_sort(shown.begin(), shown.end(),
                   [&p](resource a, resource b) { return p.busy[a] > p.busy[b]; });
  return shown;
}

namespace detail {

using fact_list = std::vector<std::pair<std::string, std::string>>;
using rafter::detail::worded_for;

/// Where a table is shown. A terminal has no room for long names.
enum class room { terminal, page };

inline explanation unexplained(const prediction& p) { return {.kernel = {}, .device = {}, .predicted = p}; }

inline std::string name_for(const explanation& e, resource r) { return worded_for(e.maker, name_of(r)); }

/// What the ledger's rows are per.
inline const char* item_of(const explanation& e) {
  return e.of_loop ? "trip" : (e.counts ? "thread" : "item");
}

/// A part of the predicted time; of a loop, in cycles per trip.
inline std::string span_of(const explanation& e, time_span part) {
  return e.of_loop ? digits(e.predicted.cycles_per_item * (part / e.predicted.time)) + " cycles"
                   : to_text(part);
}

inline std::string estimate_of(const explanation& e) {
  const prediction& p = e.predicted;
  const auto cycles = [&p](time_span t) { return digits(p.cycles_per_item * (t / p.time)); };
  return (e.of_loop ? fmt::format("{} cycles per trip ({} to {})", cycles(p.time), cycles(p.low()),
                                  cycles(p.high()))
                    : fmt::format("{} ({} to {})", p.time, p.low(), p.high())) +
         ", bound by " + name_for(e, p.bound);
}

inline fact_list loop_facts(const prediction& p) {
  if (p.requested.total().value == 0) return {{"a trip", digits(p.uops) + " uops"}};
  fact_list rows{
      {"a trip", fmt::format("{} uops; {} read and {} written, at {} FLOP/B requested", digits(p.uops),
                             p.requested.read / p.items, p.requested.written / p.items,
                             digits(p.flops / p.requested.total().value))}};
  if (p.l2.total() < 0.01 * p.requested.total() || p.l2.total().value == 0) return rows;
  rows.emplace_back("a pass", fmt::format("{} for {:.0f} trips over {}", p.time, p.items, p.footprint));
  if (p.dram.total().value < 1) return rows;
  rows.emplace_back("DRAM", fmt::format("{} read, {} written, {}; {} per trip", p.dram.read, p.dram.written,
                                        p.dram.total() / p.time, p.dram.total() / p.items));
  return rows;
}

/// It counts the work as the roofline's chart does.
inline std::string roof_fact(const explanation& e) {
  const prediction& p = e.predicted;
  std::string reached = p.roofline > 1.05 * p.time
                            ? fmt::format("a cache lets it beat the roofline's {}", p.roofline)
                            : fmt::format("{} of the roofline's speed, at which it would take {}",
                                          percent(p.roof_share()), p.roofline);
  const double work = e.roofs.work > 0 ? e.roofs.work : p.flops;
  const double bytes = std::max(p.dram.total().value, p.footprint.value);
  if (work == 0 || bytes == 0) return reached;
  return fmt::format("{}; {} {}/B", reached, digits(work / bytes), e.roofs.work > 0 ? e.roofs.unit : "FLOP");
}

inline std::string floor_fact(const prediction& p) {
  return p.tight_floor > 1.1 * p.floor
             ? fmt::format("{}: no run of these accesses and instructions should beat it", p.tight_floor)
             : fmt::format("{}: no run should beat it", p.floor);
}

inline std::string cliff_fact(const occupancy_cliffs& c) {
  std::string room = fmt::format("room for {} more registers and {:.0f} more bytes of shared memory",
                                 c.spare_registers, c.spare_shared.value);
  if (c.registers_to_gain > 0) room += fmt::format("; {} fewer registers gain a block", c.registers_to_gain);
  if (c.shared_to_gain.value > 0)
    room += fmt::format("; {:.0f} fewer bytes gain a block", c.shared_to_gain.value);
  return room;
}

/// Those that are not zero.
inline std::string count_fact(const describing::launch_counts& counts) {
  std::vector<std::string> phrases;
  for (const auto& [name, count] : describing::count_names) {
    std::string words = name;
    std::replace(words.begin(), words.end(), '_', ' ');
    if (counts.*count > 0)
      phrases.push_back(scaled(counts.*count, {" ", "k ", "M ", "G ", "T "}) +
                        words.substr(words.starts_with("global ") ? 7 : 0));
  }
  return fmt::to_string(fmt::join(phrases, ", "));
}

inline fact_list launch_facts(const explanation& e) {
  const prediction& p = e.predicted;
  std::string requests =
      fmt::format("{} sectors per request{}, {}% of lanes in use", digits(p.sectors_per_request),
                  e.maker == vendor::amd ? " of 32 lanes" : "", digits(100 * p.lane_use));
  if (p.bank_conflicts > 1) requests += fmt::format(", {}-way bank conflicts", digits(p.bank_conflicts));
  fact_list rows{{"occupancy", fmt::format("{}: {} blocks per SM, limited by {}; {} waves of blocks",
                                           percent(p.occupancy.share), p.occupancy.blocks_per_unit,
                                           name_of(p.occupancy.limited_by), digits(p.waves))},
                 {"a warp", requests}};
  if (e.cliffs) rows.emplace_back("cliffs", cliff_fact(*e.cliffs));
  if (e.counts) rows.emplace_back("counts", count_fact(*e.counts));
  return rows;
}

inline fact_list kernel_facts(const explanation& e) {
  const prediction& p = e.predicted;
  fact_list rows{{"roof", roof_fact(e)},
                 {"floor", floor_fact(p)},
                 {"DRAM", fmt::format("{} read, {} written, {}; footprint {}{}", p.dram.read, p.dram.written,
                                      p.dram.total() / p.time, p.footprint,
                                      e.program.once ? " in the largest step" : "")}};
  if (p.cycles_per_item > 0 && p.items > 1)
    rows.emplace_back("an item", fmt::format("{} cycles, {} uops; items pass at {}",
                                             digits(p.cycles_per_item), digits(p.uops), p.item_rate()));
  for (const auto& [name, phrase] : p.waves > 0 ? launch_facts(e) : fact_list())
    rows.emplace_back(worded_for(e.maker, name), worded_for(e.maker, phrase));
  return rows;
}

/// Those of the device's own profiler that would confirm a finding; empty on a CPU.
inline std::string counters_for(const finding& f, const explanation& e) {
  if (e.predicted.cycles_per_item != 0 || f.nvidia_counters.empty()) return "";
  return e.maker == vendor::amd ? fmt::format("rocprof: {}", f.amd_counters)
                                : fmt::format("Nsight: {}", f.nvidia_counters);
}

inline std::string with_line(std::string_view title, const source_line& where) {
  return where.line == 0 ? std::string(title)
                         : fmt::format("{} ({})", title, rafter::detail::file_and_line(where));
}

/// Of a long name, the template's own tells more than its namespaces and arguments do.
inline std::string short_name(std::string_view name) {
  constexpr std::size_t longest = 48;
  const std::size_t scope = name.substr(0, name.find('<')).rfind("::");
  return io::excerpt(name.substr(name.size() > longest && scope != std::string_view::npos ? scope + 2 : 0),
                     longest);
}

}  // namespace detail

inline std::string headline(const prediction& p) { return detail::estimate_of(detail::unexplained(p)); }

inline std::string headline(const explanation& e) {
  return fmt::format(
      "{} on {}: {}{}", printable(e.kernel), printable(e.device), detail::estimate_of(e),
      e.set_up > 0.1 * e.predicted.time ? fmt::format(", apart from {} of set-up", e.set_up) : "");
}

/// What the reader should know about the device's figures; empty if they are its own.
inline std::string caveat(const explanation& e) {
  if (!e.borrowed_from.empty())
    return fmt::format("timing figures are borrowed from {}", printable(e.borrowed_from));
  return e.assumed_memory ? "clock and memory are assumed: `rafter calibrate cpu` measures them" : "";
}

/// The main figures, as pairs of a name and a phrase.
inline std::vector<std::pair<std::string, std::string>> facts(const explanation& e) {
  detail::fact_list rows = e.of_loop ? detail::loop_facts(e.predicted) : detail::kernel_facts(e);
  if (!e.steps.empty())
    rows.emplace_back(
        "host", fmt::format("{} to launch it all; the device idles for {} of the predicted time", e.host,
                            percent(e.device_idle)));
  if (e.set_up.value > 0)
    rows.emplace_back(
        "set-up",
        fmt::format("{} of copies before the first kernel and after the last, which the pressures leave out",
                    e.set_up));
  if (!caveat(e).empty()) rows.emplace_back("device", caveat(e));
  return rows;
}

inline std::vector<std::pair<std::string, std::string>> facts(const prediction& p) {
  return facts(detail::unexplained(p));
}

inline std::string finding_ids(const explanation& e) {
  std::string ids;
  for (const finding& f : e.findings) (ids += ids.empty() ? "" : ", ") += f.id;
  return ids;
}

/// Its label, and its line of source if it has one.
inline std::string title_of(const ledger_row& row) { return detail::with_line(row.label, row.where); }
inline std::string title_of(const finding& f) { return detail::with_line(f.id, f.where); }

/// A step's name, and how often it runs.
inline std::string title_of(const explanation& step) {
  return step.runs == 1 ? std::string(step.kernel) : fmt::format("{} (x{:.0f})", step.kernel, step.runs);
}

/// What a finding's second time means.
inline std::string outlook(const finding& f, const explanation& e = {}) {
  if (!f.note)
    return fmt::format("saves {}, leaving {}", detail::span_of(e, f.gain), detail::span_of(e, f.after));
  return f.after_is.empty() ? "" : fmt::format("{} {}", f.after_is, detail::span_of(e, f.after));
}

namespace detail {

/// A finding of a kernel, or a saving of a program.
struct advice {
  std::string title;
  std::string evidence;
  std::string remedy;   ///< with what it would save
  std::string aside{};  ///< the counters that would confirm it, or what it assumes
  bool is_note = false;
};

inline advice advice_of(const finding& f, const explanation& e) {
  const std::string after = outlook(f, e);
  return {title_of(f), io::evidence_of(f), fmt::format("{}{}{}", f.fix, after.empty() ? "" : "; ", after),
          counters_for(f, e), f.note};
}

/// Largest gain first.
inline std::vector<advice> advice_of(const explanation& e) {
  std::vector<advice> all;
  if (!e.program.once) {
    for (const finding& f : e.findings) all.push_back(advice_of(f, e));
    return all;
  }
  for (const describing::saving& s : e.program.savings)
    all.push_back({std::string(s.id), with_line(io::excerpt(s.subject, 120), s.where),
                   fmt::format("{}; saves {}, or {}", s.fix, s.saved, percent(s.saved / e.predicted.time))});
  return all;
}

inline table step_table(const explanation& e) {
  table t("lrll");
  t.row("step", "duration", "bound", "findings");
  for (const explanation& step : e.steps)
    t.row(title_of(step), step.predicted.duration, name_for(e, step.predicted.bound), finding_ids(step));
  return t;
}

/// Of a program's kernels or ranges.
inline table part_table(const explanation& e, list_view<describing::program_part> parts, room space) {
  table t("lrrrrll");
  t.row("name", "runs", "each", "all", "share", "bound", "findings");
  for (const describing::program_part& p : parts)
    t.row(space == room::terminal ? short_name(p.name) : std::string(p.name), fmt::format("{:.0f}", p.runs),
          p.duration / p.runs, p.duration, percent(p.share), name_for(e, p.bound),
          fmt::to_string(fmt::join(p.findings, ", ")));
  return t;
}

}  // namespace detail
}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
