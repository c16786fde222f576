// A CPU loop's page, with its ports.
#pragma once

#include <rafter/report/html.hpp>
#include <rafter/report/loop_text.hpp>

namespace rafter::report {
namespace detail {

inline std::vector<card> cards_of(const io::assembly::described_loop& l) {
  std::string ports =
      R"(<p class="soft">)" + escaped(port_title(l)) + "</p>" + markup_of(port_table(l), table_kind::code);
  for (const std::string_view remark : port_remarks(l)) ports += paragraph(remark);
  std::string streams;
  for (const io::assembly::loop_stream& s : l.streams)
    streams += paragraph(fmt::format("{} {}", s.buffer, report::text(s)));
  const std::string nest = R"(<p class="soft">)" + nest_title(l) + "</p>" +
                           markup_of(nest_table(l), table_kind::code) + paragraph(nest_remark(l));
  return {{"Ports", ports}, {"The function's loops", l.choices.size() > 1 ? nest : ""}, {"Streams", streams}};
}

}  // namespace detail

/// `e` explains the loop's kernel. `measured` is a row for what a run gave, if there was one.
inline std::string html(const io::assembly::described_loop& l, const explanation& e,
                        const std::string& measured = "") {
  return detail::page_of(e, detail::facts_of(l, e, measured), detail::cards_of(l));
}

}  // namespace rafter::report
