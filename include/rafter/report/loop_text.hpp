// A function's loops, and one of them line by line with its ports and its chain.
#pragma once

#include <rafter/io/assembly/describe.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report {

inline std::string text(const io::assembly::loop_stream& s) {
  using io::assembly::motion;
  if (s.motion == motion::steady) return fmt::format("advances {} B per trip", s.stride);
  if (s.motion == motion::unknown) return "advances by a register; taken as a line per trip";
  return s.motion == motion::fixed ? "stays in place" : "has addresses that depend on data; taken as random";
}

namespace detail {

inline std::string hundredths(double value) {
  return value >= 0.005 ? digits(std::round(100 * value) / 100) : "";
}

inline void add_nest_rows(table& t, const io::assembly::described_loop& l, std::optional<std::size_t> parent,
                          std::size_t depth) {
  std::multimap<int, std::size_t> by_line;
  for (std::size_t n = 0; n < l.choices.size(); ++n) {
    if (l.choices[n].parent == parent) by_line.emplace(l.choices[n].line, n);
  }
  for (const auto& [line, n] : by_line) {
    const io::assembly::loop_choice& c = l.choices[n];
    const bool main = c.weight.role == io::assembly::detail::loop_role::main;
    t.row(n == l.chosen ? "*" : "", n + 1, std::string(2 * depth, ' ') + c.label,
          c.where.line != 0 ? rafter::detail::file_and_line(c.where)
                            : (l.lines[0].address.empty() ? std::to_string(c.line) : ""),
          c.instructions, fmt::format("{} bits", c.widest_bits), c.cycles ? digits(*c.cycles) : "?",
          (c.weight.assumed ? "~" : "") + digits(c.weight.trips), percent(c.share),
          main ? "" : name_of(c.weight.role));
    add_nest_rows(t, l, n, depth + 1);
  }
}

inline table nest_table(const io::assembly::described_loop& l) {
  table t("lrlrrrrrrl");
  t.row("", "--loop", "label", "line", "instructions", "widest", "cycles", "trips", "time", "");
  add_nest_rows(t, l, std::nullopt, 0);
  return t;
}

inline std::string nest_title(const io::assembly::described_loop& l) {
  const auto outer = static_cast<std::size_t>(
      std::count_if(l.choices.begin(), l.choices.end(), [](const auto& c) { return c.has_inner_loops; }));
  return io::detail::counted(l.choices.size() - outer, "innermost loop") +
         (outer == 0 ? "" : ", in " + io::detail::counted(outer, "outer loop"));
}

inline std::string_view nest_remark(const io::assembly::described_loop& l) {
  return std::any_of(l.choices.begin(), l.choices.end(), [](const auto& c) { return c.weight.assumed; })
             ? "~ marks trips that are assumed; --args gives the real sizes"
             : "";
}

/// Neighbouring ports that do the same share a column, such as "fp0-3". Returns each column's first port and
/// title.
inline std::vector<std::pair<std::size_t, std::string>> port_columns(const io::assembly::described_loop& l) {
  const auto stem = [&l](std::size_t n) {
    return l.ports[n].substr(0, l.ports[n].find_first_of("0123456789"));
  };
  const auto number = [&](std::size_t n) {
    return io::parse<int>(l.ports[n].substr(stem(n).size())).value_or(-2);
  };
  std::vector<std::pair<std::size_t, std::string>> columns;
  for (std::size_t n = 0; n < l.ports.size(); ++n) {
    const auto alike = [n](const io::assembly::costed_line& line) {
      return hundredths(line.ports[n]) == hundredths(line.ports[n - 1]);
    };
    if (n > 0 && stem(n) == stem(n - 1) && number(n) == number(n - 1) + 1 &&
        std::all_of(l.lines.begin(), l.lines.end(), alike)) {
      columns.back().second = fmt::format("{}-{}", l.ports[columns.back().first], number(n));
    } else {
      columns.emplace_back(n, l.ports[n]);
    }
  }
  return columns;
}

inline table port_table(const io::assembly::described_loop& l) {
  const auto columns = port_columns(l);
  table t("rl" + std::string(columns.size() + 2, 'r') + "l");
  std::vector<std::string> heading{l.lines[0].address.empty() ? "line" : "at", "", "uops"};
  for (const auto& column : columns) heading.push_back(column.second);
  heading.insert(heading.end(), {"chain", ""});
  t.add(heading);
  std::vector<double> totals(columns.size() + 2);
  for (const io::assembly::costed_line& line : l.lines) {
    std::vector<double> figures{line.uops};
    for (const auto& column : columns) figures.push_back(line.ports[column.first]);
    figures.push_back(line.latency);
    std::vector<std::string> cells{line.address.empty() ? std::to_string(line.line) : line.address,
                                   io::excerpt(line.text, 48)};
    std::transform(figures.begin(), figures.end(), std::back_inserter(cells), hundredths);
    std::transform(figures.begin(), figures.end(), totals.begin(), totals.begin(), std::plus());
    cells.push_back(fmt::format("{}{}{}", line.classes.ends_with("with the branch") ? "fused " : "",
                                line.invariant ? "invariant " : "", line.guessed ? "guessed" : ""));
    t.add(cells);
  }
  std::vector<std::string> last{"", "a trip"};
  std::transform(totals.begin(), totals.end(), std::back_inserter(last), hundredths);
  t.add(last);
  return t;
}

inline std::string port_title(const io::assembly::described_loop& l) {
  return fmt::format("loop {}, in cycles on each port and on the chain from trip to trip",
                     printable(l.choices[l.chosen].label));
}

inline std::vector<std::string_view> port_remarks(const io::assembly::described_loop& l) {
  std::vector<std::string_view> remarks;
  if (l.forks)
    remarks.emplace_back(
        "Inner branches take each way equally often, and are predicted unless --mispredict says otherwise.");
  if (l.choices[l.chosen].has_inner_loops) remarks.emplace_back("The loops inside it are left out.");
  return remarks;
}

/// `measured` is a row for what a run gave, if there was one.
inline fact_list facts_of(const io::assembly::described_loop& l, const explanation& e,
                          const std::string& measured) {
  fact_list rows = facts(e);
  double invariant = 0;
  for (const io::assembly::costed_line& line : l.lines) invariant += line.invariant ? line.uops : 0;
  if (invariant > 0)
    rows.emplace(rows.begin() + 1, "waste",
                 fmt::format("{} of those uops compute the same in every trip", digits(invariant)));
  if (!l.dedicated.mnemonic.empty())
    rows.emplace(rows.begin() + 1, "floor",
                 fmt::format("{} cycles for its {} alone; it takes {} times that", digits(l.dedicated.cycles),
                             l.dedicated.mnemonic, digits(e.predicted.cycles_per_item / l.dedicated.cycles)));
  const int bits = l.choices[l.chosen].widest_bits;
  rows[0].second += bits > 64 ? fmt::format("; vectors of {} bits", bits) : "; no vectors";
  if (!measured.empty()) rows.emplace(rows.begin(), "measured", measured);
  return rows;
}

inline table stream_table(const io::assembly::described_loop& l) {
  table t("ll");
  for (const io::assembly::loop_stream& s : l.streams) t.row(s.buffer, report::text(s));
  return t;
}

}  // namespace detail

inline std::string text(const io::assembly::described_loop& l) {
  const auto indented = [](std::string_view remark) {
    return remark.empty() ? "" : fmt::format("  {}\n", remark);
  };
  std::string out;
  if (l.choices.size() > 1)
    out = fmt::format("{}\n{}{}\n", detail::nest_title(l), detail::nest_table(l).text(),
                      indented(detail::nest_remark(l)));
  out += detail::port_title(l) + "\n" + detail::port_table(l).text();
  for (const std::string_view remark : detail::port_remarks(l)) out += indented(remark);
  return out + detail::titled("streams", detail::stream_table(l).text());
}

/// The loops that take a good part of the function's time beside the chosen one; empty if it has only that
/// one.
inline std::string other_loops(const io::assembly::described_loop& l) {
  constexpr double good_part = 0.1;
  if (l.choices.size() < 2) return "";
  const auto named = [&l](std::size_t n) {
    return fmt::format("loop {} (at {}, about {} of the time)", n + 1, printable(l.choices[n].label),
                       percent(l.choices[n].share));
  };
  std::string out = fmt::format("has {} loops, and this checks {}", l.choices.size(), named(l.chosen));
  for (std::size_t n = 0; n < l.choices.size(); ++n) {
    if (n != l.chosen && l.choices[n].share >= good_part)
      out += fmt::format("; warning: {} is not checked", named(n));
    if (n != l.chosen && l.choices[n].weight.role == io::assembly::detail::loop_role::alternative)
      out += fmt::format("; loop {} may run in its place, and is not checked", n + 1);
  }
  return out;
}

/// `measured` is a row for what a run gave, if there was one.
inline std::string text(const io::assembly::described_loop& l, const explanation& e,
                        const std::string& measured = "") {
  return fmt::format("{}\n{}\n{}{}{}", headline(e), detail::opening(e, detail::facts_of(l, e, measured)),
                     text(l), detail::pressure_bars(e), detail::assumption_lines(e));
}

inline std::string text(const io::assembly::detail::width_verdict& v) {
  return fmt::format("{}: vectors of at least {} bits; the widest has {}", v.holds() ? "holds" : "BROKEN",
                     v.least_bits, v.widest_bits);
}

}  // namespace rafter::report
