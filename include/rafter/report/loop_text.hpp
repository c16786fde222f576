// A loop in assembly, line by line with its class and cost.
#pragma once

#include <rafter/analysis/loop_budget.hpp>
#include <rafter/io/assembly/describe.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

inline std::string text(const io::assembly::loop_stream& s) {
  using io::assembly::motion;
  if (s.motion == motion::steady) return fmt::format("advances {} B a trip", s.stride);
  if (s.motion == motion::unknown) return "advances by a register; taken as a line a trip";
  return s.motion == motion::fixed ? "stays in place" : "has addresses that depend on data; taken as random";
}

inline std::string text(const io::assembly::described_loop& l) {
  std::string out;
  if (l.choices.size() > 1) {
    table choices("lrlrrr");
    choices.row("", "--loop", "label", "line", "instructions", "widest");
    for (std::size_t i = 0; i < l.choices.size(); ++i) {
      const io::assembly::loop_choice& c = l.choices[i];
      choices.row(i == l.chosen ? "*" : "", i + 1, c.label, c.line, c.instructions,
                  fmt::format("{} bits", c.widest_bits));
    }
    out += fmt::format("{} innermost loops\n{}\n", l.choices.size(), choices.text());
  }
  table lines("rllrrrl");
  lines.row("line", "", "class", "uops", "cycles", "chain");
  for (const io::assembly::costed_line& line : l.lines) {
    const auto figure = [](double value) { return value > 0 ? digits(value) : ""; };
    lines.row(line.line, io::excerpt(line.text, 56), line.classes, figure(line.uops), figure(line.cycles),
              figure(line.latency), line.invariant ? "invariant" : "");
  }
  out += fmt::format("loop {}\n{}", printable(l.choices[l.chosen].label), lines.text());
  table streams("ll");
  for (const io::assembly::loop_stream& s : l.streams) streams.row(s.buffer, text(s));
  if (!l.streams.empty()) out += "\nstreams\n" + streams.text();
  out += fmt::format(
      "\nAn item is one trip. The time and FLOP/B are for {:.0f} trips, over the footprint many times.\n",
      l.kernel.items.total());
  if (l.forks)
    out +=
        "Branches inside the loop take each way equally often, and are predicted unless --mispredict says "
        "otherwise.\n";
  return out;
}

inline std::string text(const rafter::detail::width_verdict& v) {
  return fmt::format("{}: vectors of at least {} bits; the widest has {}", v.holds() ? "holds" : "BROKEN",
                     v.least_bits, v.widest_bits);
}

}  // namespace rafter::report
