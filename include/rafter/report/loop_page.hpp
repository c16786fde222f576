// A CPU loop's page, with its ports.
#pragma once

#include <rafter/report/html.hpp>
#include <rafter/report/loop_text.hpp>

namespace rafter::report {
namespace detail {

/// A line has its share of the chain if that binds, and otherwise of the uops or the busiest port.
inline std::string source_markup(const io::assembly::described_loop& l, explanation e) {
  using io::assembly::costed_line;
  const auto total = [&l](const auto& part) {
    double sum = 0;
    for (const costed_line& line : l.lines) sum += part(line);
    return sum;
  };
  std::string whole = e.predicted.bound == resource::chain ? "the chain from trip to trip" : "the uops";
  std::function<double(const costed_line&)> part =
      e.predicted.bound == resource::chain ? &costed_line::latency : &costed_line::uops;
  double busiest = 0;
  for (std::size_t n = 0;
       n < l.ports.size() && e.predicted.bound != resource::chain && e.predicted.bound != resource::dispatch;
       ++n) {
    const auto on_port = [n](const costed_line& line) { return line.ports[n]; };
    if (total(on_port) <= busiest) continue;
    busiest = total(on_port);
    part = on_port;
    whole = "the busiest port (" + l.ports[n] + ")";
  }
  const double all = total(part);
  std::vector<describing::counted_instruction> code;
  e.ledger.clear();
  for (const costed_line& line : l.lines) {
    e.ledger.push_back(
        {.label = {}, .uops = line.uops, .share = all > 0 ? part(line) / all : 0, .where = line.where});
    code.push_back({io::parse<std::uint64_t>(line.address, 16).value_or(code.size()), line.text, line.where});
  }
  e.code = std::make_shared<const std::vector<describing::counted_instruction>>(std::move(code));
  const source_view source(e, whole);
  return source.has_lines() ? source.markup()
                            : R"(<p class="soft">Compile with -g to see each line's cost.</p>)";
}

inline std::vector<card> cards_of(const io::assembly::described_loop& l, const explanation& e) {
  std::string ports =
      R"(<p class="soft">)" + escaped(port_title(l)) + "</p>" + markup_of(port_table(l), table_kind::code);
  for (const std::string_view remark : port_remarks(l)) ports += paragraph(remark);
  std::string streams;
  for (const io::assembly::loop_stream& s : l.streams)
    streams += paragraph(fmt::format("{} {}", s.buffer, report::text(s)));
  const std::string nest = R"(<p class="soft">)" + nest_title(l) + "</p>" +
                           markup_of(nest_table(l), table_kind::code) + paragraph(nest_remark(l));
  return {{"The loop's source", source_markup(l, e)},
          {"Ports", ports},
          {"The function's loops", l.choices.size() > 1 ? nest : ""},
          {"Streams", streams}};
}

}  // namespace detail

/// `e` explains the loop's kernel. `measured` is a row for what a run gave, if there was one.
inline std::string html(const io::assembly::described_loop& l, const explanation& e,
                        const std::string& measured = "") {
  return detail::page_of(e, detail::facts_of(l, e, measured), detail::cards_of(l, e));
}

}  // namespace rafter::report
