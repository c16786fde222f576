// Devices as text: the catalogue, one device's figures with their origins, and a calibration's summary.
#pragma once

#include <rafter/devices/catalogue.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {
namespace detail {

template <class Owner>
void figure_rows(table& t, std::string_view prefix, const Owner& owner) {
  for_each_figure(owner, [&]<class Quantity>(const char* name, const figure<Quantity>& f) {
    if constexpr (std::is_same_v<Quantity, factor>) {
      t.row(fmt::format("{}{}", prefix, name), digits(f.value), name_of(f.from));
    } else {
      t.row(fmt::format("{}{}", prefix, name), Quantity(f), name_of(f.from));
    }
  });
}

}  // namespace detail

inline std::string summary(const gpu& d) {
  const gpu_timing& t = d.timing;
  table levels("lrrr");
  levels.row("", "latency", "read", "write")
      .row("l2", to_text(t.l2_latency), to_text(t.l2_read), to_text(t.l2_write));
  if (d.llc.value > 0) levels.row("l3", to_text(t.l3_latency), to_text(t.l3_read), to_text(t.l3_write));
  levels.row("dram", to_text(t.dram_latency), to_text(t.dram_read), to_text(t.dram_write));
  return fmt::format("{}: {}, {} units at {}\n{}", printable(d.name), d.arch.name, d.units.value,
                     to_text(d.clock), levels.text());
}

inline std::string summary(const cpu& d) {
  const instruction_cost& fma = d.costs[instruction_class::fma][d.widest()];
  const instruction_cost& peak = fma.exists() ? fma : d.costs[instruction_class::fp_mul][d.widest()];
  const double flops =
      peak.exists() ? (fma.exists() ? 2 : 1) * bytes_in(d.widest()) / 4.0 / peak.cycles() : 0;
  table levels("lrrrrrr");
  levels.row("", "holds", "latency", "read", "write", "update", "read, all threads");
  for (const cpu_memory name : every<cpu_memory>()) {
    const cpu_level& l = d.levels[name];
    if (name != cpu_memory::dram && l.size.value == 0) continue;
    levels.row(name_of(name), name == cpu_memory::dram ? "" : to_text(l.capacity), to_text(l.latency),
               to_text(l.read), to_text(l.write), to_text(l.update), to_text(l.all_read));
  }
  return fmt::format("{}: {} threads at {}, {} uops per cycle, {}-bit vectors, {} f32 FLOP per cycle\n{}",
                     printable(d.name), d.cores.value, to_text(d.clock), digits(d.dispatch_width),
                     8 * bytes_in(d.widest()), digits(flops), levels.text());
}

inline std::string text(const gpu& d) {
  table t("lrl");
  detail::figure_rows(t, "", d);
  for_each_peak(d.matrix, [&](const char* type, event_rate peak) {
    if (peak.value > 0)
      t.row(fmt::format("matrix.{}", type), peak,
            name_of(type == std::string_view("i8") && d.matrix.from == origin::datasheet ? origin::assumed
                                                                                         : d.matrix.from));
  });
  detail::figure_rows(t, "timing.", d.timing);
  std::string out = fmt::format("{}\n{}\nsource: {}\narchitecture: {}\n", summary(d), t.text(),
                                printable(d.source), d.arch.source);
  if (!d.arch.unverified.empty()) out += fmt::format("unverified: {}\n", d.arch.unverified);
  if (!d.borrowed_from.empty()) out += fmt::format("timing borrowed from: {}\n", printable(d.borrowed_from));
  return out;
}

inline std::string text(const cpu& d) {
  table figures("lrl");
  detail::figure_rows(figures, "", d);
  for (const cpu_memory name : every<cpu_memory>())
    detail::figure_rows(figures, fmt::format("{}.", name_of(name)), d.levels[name]);
  table costs("llrrll");
  costs.row("class", "width", "cycles", "latency", "origin", "pipes");
  for (const instruction_class kind : every<instruction_class>()) {
    for (const vector_width width : every<vector_width>()) {
      const instruction_cost& c = d.costs[kind][width];
      std::string pipes;
      for (unsigned pipe = 0; pipe < 64; ++pipe)
        pipes += (c.pipes >> pipe & 1U) != 0 ? fmt::format("{} ", pipe) : "";
      if (c.exists())
        costs.row(name_of(kind), name_of(width), digits(c.cycles()), digits(c.latency), name_of(c.from),
                  pipes);
    }
  }
  return fmt::format("{}\n{}\n{}\nsource: {}\n", summary(d), figures.text(), costs.text(),
                     printable(d.source));
}

inline std::string catalogue_text() {
  table gpus("lllrrrl");
  gpus.row("id", "name", "arch", "units", "clock", "DRAM", "limits and peaks; timing");
  devices::for_each_gpu([&gpus](const gpu& d) {
    gpus.row(d.id, d.name, d.arch.name, d.units.value, to_text(d.clock), to_text(d.dram),
             d.borrowed_from.empty() ? "datasheet; fitted"
                                     : fmt::format("datasheet; borrowed from {}", d.borrowed_from));
  });
  table cpus("lllrrl");
  cpus.row("id", "name", "isa", "wide", "vectors", "core; clock and memory");
  for (const cpu* d : devices::cpus)
    cpus.row(d->id, d->name, d->isa, d->dispatch_width.value, 8 * bytes_in(d->widest()),
             "published; assumed");
  return gpus.text("") + "\n" + cpus.text("") + "\n`rafter devices ID` gives each figure with its origin.\n";
}

}  // namespace rafter::report
