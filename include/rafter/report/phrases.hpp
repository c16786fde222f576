// What the text and the page both say of a prediction.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>

#include <rafter/analysis/explanation.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/report/format.hpp>
#include <rafter/text/vendor_words.hpp>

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

inline std::string headline(const prediction& p) {
  return fmt::format("{} ({} to {}), bound by {}", p.time, p.low(), p.high(), name_of(p.bound));
}

namespace detail {

/// A part of the predicted time; of a loop, in cycles a trip.
inline std::string span_of(const explanation& e, time_span part) {
  return e.of_loop ? digits(e.predicted.cycles_per_item * (part / e.predicted.time)) + " cycles"
                   : to_text(part);
}

inline std::vector<std::pair<std::string, std::string>> loop_facts(const prediction& p) {
  std::vector<std::pair<std::string, std::string>> rows;
  if (p.requested.total().value == 0) return {{"a trip", digits(p.uops) + " uops"}};
  rows.emplace_back("a trip",
                    fmt::format("{} uops; {} read and {} written, at {} FLOP/B requested", digits(p.uops),
                                p.requested.read / p.items, p.requested.written / p.items,
                                digits(rafter::detail::requested_intensity(p))));
  if (p.l2.total() < 0.01 * p.requested.total() || p.l2.total().value == 0) return rows;
  rows.emplace_back("a pass", fmt::format("{} for {:.0f} trips over {}", p.time, p.items, p.footprint));
  if (p.dram.total().value < 1) return rows;
  rows.emplace_back("DRAM", fmt::format("{} read, {} written, {}; {} a trip", p.dram.read, p.dram.written,
                                        p.dram.total() / p.time, p.dram.total() / p.items));
  return rows;
}

}  // namespace detail

inline std::string headline(const explanation& e) {
  if (const prediction& p = e.predicted; e.of_loop) {
    return fmt::format("{} on {}: {} cycles a trip ({} to {}), bound by {}", printable(e.kernel),
                       printable(e.device), digits(p.cycles_per_item),
                       digits(p.cycles_per_item * (p.low() / p.time)),
                       digits(p.cycles_per_item * (p.high() / p.time)), name_of(p.bound));
  }
  return fmt::format("{} on {}: {}{}", printable(e.kernel), printable(e.device), headline(e.predicted),
                     e.set_up > 0.1 * e.predicted.time ? fmt::format(" but for {} of set-up", e.set_up) : "");
}

/// What the reader should know about the device's figures; empty if they are its own.
inline std::string caveat(const explanation& e) {
  if (!e.borrowed_from.empty())
    return fmt::format("timing figures are borrowed from {}", printable(e.borrowed_from));
  return e.assumed_memory ? "clock and memory are assumed: `rafter calibrate cpu` measures them" : "";
}

/// The main figures, as pairs of a name and a phrase.
inline std::vector<std::pair<std::string, std::string>> facts(const prediction& p) {
  std::vector<std::pair<std::string, std::string>> rows;
  rows.emplace_back("roof", fmt::format("{} of the roofline, at {} FLOP/B", percent(p.roof_share()),
                                        digits(p.intensity())));
  std::string floor = fmt::format("{}, a loose limit that no run should beat", p.floor);
  if (p.tight_floor > 1.1 * p.floor)
    floor += fmt::format("; {} for these very accesses and instructions", p.tight_floor);
  rows.emplace_back("floor", floor);
  rows.emplace_back("DRAM", fmt::format("{} read, {} written, {}; footprint {}", p.dram.read, p.dram.written,
                                        p.dram.total() / p.time, p.footprint));
  if (p.cycles_per_item > 0 && p.items > 1) {
    rows.emplace_back("an item", fmt::format("{} cycles, {} uops; items pass at {}",
                                             digits(p.cycles_per_item), digits(p.uops), p.item_rate()));
  }
  if (p.waves == 0) return rows;  // a CPU, or a sequence
  rows.emplace_back("occupancy", fmt::format("{}: {} blocks a unit, limited by {}; {} waves of blocks",
                                             percent(p.occupancy.share), p.occupancy.blocks_per_unit,
                                             name_of(p.occupancy.limited_by), digits(p.waves)));
  std::string waves = fmt::format("{} sectors a request, {} of lanes in use", digits(p.sectors_per_request),
                                  digits(100 * p.lane_use) + "%");
  if (p.bank_conflicts > 1) waves += fmt::format(", {}-way bank conflicts", digits(p.bank_conflicts));
  rows.emplace_back("a wave", waves);
  return rows;
}

namespace detail {

/// Those that are not zero.
inline std::string count_phrases(const describing::launch_counts& counts) {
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

inline vendor maker_of(const explanation& e) {
  return e.architecture ? e.architecture->vendor : vendor::nvidia;
}

/// Those of the device's own profiler that would confirm a finding; empty on a CPU.
inline std::string counters_for(const finding& f, const explanation& e) {
  if (e.predicted.cycles_per_item != 0 || f.nvidia_counters.empty()) return "";
  return maker_of(e) == vendor::amd ? fmt::format("rocprof: {}", f.amd_counters)
                                    : fmt::format("Nsight: {}", f.nvidia_counters);
}

inline std::string with_line(std::string_view title, const source_line& where) {
  if (where.line == 0) return std::string(title);
  return fmt::format("{} ({}:{})", title, where.file.substr(where.file.find_last_of("/\\") + 1), where.line);
}

}  // namespace detail

inline std::vector<std::pair<std::string, std::string>> facts(const explanation& e) {
  auto rows = e.of_loop ? detail::loop_facts(e.predicted) : facts(e.predicted);
  for (auto& [title, fact] : rows) fact += e.program.once && title == "DRAM" ? " in the largest step" : "";
  if (e.cliffs && e.predicted.on_gpu) {
    const occupancy_cliffs& c = *e.cliffs;
    std::string room = fmt::format("room for {} more registers and {:.0f} more bytes of shared memory",
                                   c.spare_registers, c.spare_shared.value);
    if (c.registers_to_gain > 0)
      room += fmt::format("; {} fewer registers gain a block", c.registers_to_gain);
    if (c.shared_to_gain.value > 0)
      room += fmt::format("; {:.0f} fewer bytes gain a block", c.shared_to_gain.value);
    rows.emplace_back("cliffs", room);
  }
  if (e.counts) rows.emplace_back("counts", detail::count_phrases(*e.counts));
  for (auto& [name, phrase] : rows) {
    for (std::string* words : {&name, &phrase}) *words = io::detail::worded_for(detail::maker_of(e), *words);
  }
  if (!e.steps.empty())
    rows.emplace_back("host", fmt::format("{} for the whole sequence; the device idles {} of it", e.host,
                                          percent(e.device_idle)));
  if (e.set_up.value > 0)
    rows.emplace_back(
        "set-up",
        fmt::format("{} of copies before the first kernel and after the last, which the pressures leave out",
                    e.set_up));
  if (!caveat(e).empty()) rows.emplace_back("device", caveat(e));
  return rows;
}

inline std::string finding_ids(const explanation& e) {
  std::string ids;
  for (const finding& f : e.findings) (ids += ids.empty() ? "" : ", ") += f.id;
  return ids;
}

/// Its label, and its line of source if it has one.
inline std::string title_of(const ledger_row& row) { return detail::with_line(row.label, row.where); }
inline std::string title_of(const finding& f) { return detail::with_line(f.id, f.where); }

/// What a finding's second time means.
inline std::string outlook(const finding& f, const explanation& e = {}) {
  if (!f.note)
    return fmt::format("saves {}, leaving {}", detail::span_of(e, f.gain), detail::span_of(e, f.after));
  return f.after_is.empty() ? "" : fmt::format("{} {}", f.after_is, detail::span_of(e, f.after));
}

/// A step's name, and how often it runs.
inline std::string title_of(const explanation& step) {
  return step.runs == 1 ? std::string(step.kernel) : fmt::format("{} (x{:.0f})", step.kernel, step.runs);
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
