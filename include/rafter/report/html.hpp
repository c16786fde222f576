// The report as one page: of a kernel, a program, two variants, or a validation.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/report/accuracy_text.hpp>
#include <rafter/report/charts.hpp>
#include <rafter/report/source_view.hpp>

namespace rafter::report {
namespace detail {

/// What a kernel that is bound by `r` waits for.
inline std::string awaited(resource r) {
  switch (r) {
    case resource::dram: return "the bandwidth of DRAM";
    case resource::l3: return "the bandwidth of the last cache";
    case resource::l2: return "the bandwidth of the L2 cache";
    case resource::l1: return "the L1 cache to serve its loads and stores";
    case resource::shared: return "shared memory to serve its loads and stores";
    case resource::atomics: return "atomic updates, which take turns";
    case resource::latency: return "memory, with too few requests in flight to use its bandwidth";
    case resource::chain: return "arithmetic that depends on earlier arithmetic";
    case resource::dispatch: return "its instructions to start, of which only a few can per cycle";
    case resource::mispredict: return "the core to recover from mispredicted branches";
    case resource::launch: return "launches, or for blocks to start";
    case resource::host_link: return "copies between the host and the device";
    case resource::scheduler: return "room in the core's scheduler, which long chains fill";
    case resource::tlb: return "walks of the page table";
    default: return fmt::format("the units that execute its {} instructions", name_of(r));
  }
}

inline std::string remark_on(const explanation& e) {
  return fmt::format(
      "It mostly waits for {}. The time is predicted, not measured; its likely range is in brackets.",
      worded_for(e.maker, awaited(e.predicted.bound)));
}

inline std::string markup_of(const advice& a) {
  return fmt::format("<div class=\"advice{}\"><h3>{}</h3>{}{}{}</div>\n", a.is_note ? " note" : "",
                     escaped(a.title), paragraph(a.evidence), paragraph(a.remedy),
                     a.aside.empty() ? "" : "<p><small>" + escaped(a.aside) + "</small></p>");
}

inline card findings_card(const explanation& e) {
  std::string out;
  for (const advice& a : advice_of(e)) out += markup_of(a);
  if (out.empty())
    out = fmt::format(
        R"(<p class="soft">None of rafter's fixes would save time. To go faster, it must ask less of {}.</p>)",
        name_for(e, e.predicted.bound));
  return {e.program.once ? "Savings, which do not add up" : "Findings, largest gain first", out};
}

inline card assumptions_card(const explanation& e) {
  std::string out;
  for (const std::string& line : io::assumptions_of(e)) out += paragraph(line);
  return {"Assumptions", out};
}

inline card facts_card(const fact_list& figures) {
  std::string rows;
  for (const auto& [name, phrase] : figures)
    rows += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(phrase));
  return {"Figures", "<dl>" + rows + "</dl>", false};
}

inline void add_step_tables(std::vector<card>& cards, const explanation& e) {
  for (const auto& [title, parts] :
       {std::pair("Kernels", &e.program.kernels), {"Ranges", &e.program.ranges}}) {
    if (e.program.once && !parts->empty())
      cards.push_back({title, markup_of(part_table(e, *parts, room::page), table_kind::sortable)});
  }
  if (!e.program.once && !e.steps.empty())
    cards.push_back({"Steps", markup_of(step_table(e), table_kind::sortable)});
}

/// `own` are what only this kind of page has, and stand with the source.
inline std::vector<card> cards_of(const explanation& e, const fact_list& figures,
                                  const std::vector<card>& own = {}) {
  const source_view source(e);
  std::vector<card> cards{findings_card(e), assumptions_card(e), {"Source", source.markup()}};
  cards.insert(cards.end(), own.begin(), own.end());
  add_step_tables(cards, e);
  for (const chart& c : every_chart(e)) {
    const bool in_source = c.id == "ledger" && (source.has_lines() || e.of_loop);
    if (!in_source) cards.push_back({c.title, c.svg, false});
    if (c.id == "pressure") cards.push_back(facts_card(figures));
  }
  return cards;
}

/// The longest step of each of the kernels that take most time.
inline card kernels_in_full(const explanation& e) {
  constexpr std::size_t most_kernels = 10;
  const auto total = [](const explanation& step) { return step.runs * step.predicted.duration.value; };
  std::multimap<double, const explanation*, std::greater<>> by_time;
  for (const explanation& step : e.steps) {
    if (!step.ledger.empty()) by_time.emplace(total(step), &step);
  }
  std::set<std::string_view> shown;
  std::string out;
  for (const auto& [time, step] : by_time) {
    if (shown.size() < most_kernels && shown.insert(step->kernel).second)
      out += folded(headline(*step), markup_of(cards_of(*step, facts(*step))));
  }
  return {"The kernels that take longest", out};
}

inline std::vector<card> timeline_cards(const dynamic_sequence& s, const explanation& e) {
  std::vector<card> cards;
  for (const chart& c : timeline_charts(s, e)) cards.push_back({c.title, c.svg});
  return cards;
}

/// `first` stand before the findings.
inline std::string page_of(const explanation& e, const fact_list& figures, const std::vector<card>& own = {},
                           std::vector<card> first = {}) {
  std::vector<card> cards = std::move(first);
  std::ranges::move(cards_of(e, figures, own), std::back_inserter(cards));
  cards.push_back(kernels_in_full(e));
  return page(e.kernel, headline(e), remark_on(e), cards);
}

/// Cards of the same title stand beside each other.
inline void add_side_by_side(std::vector<card>& out, const std::vector<card>& before,
                             std::vector<card> after) {
  const auto add = [&out](const std::string& title, const std::string& left, const std::string& right) {
    const bool is_wide = title == "Ports";  // half a page would hide its columns
    if (left.empty() && right.empty()) return;
    for (const auto& [side, markup] : {std::pair("Before", &left), {"After", &right}})
      out.push_back({fmt::format("{}: {}", side, title),
                     markup->empty() ? R"(<p class="soft">None.</p>)" : *markup, is_wide});
  };
  for (const card& c : before) {
    const auto twin =
        std::find_if(after.begin(), after.end(), [&c](const card& other) { return other.title == c.title; });
    add(c.title, c.markup, twin != after.end() ? std::exchange(twin->markup, {}) : "");
  }
  for (const card& c : after) add(c.title, "", c.markup);
}

inline std::string comparison_page(const explanation& before, const explanation& after, const comparison& c,
                                   std::string_view remark = "", const std::vector<card>& own_before = {},
                                   const std::vector<card>& own_after = {},
                                   const std::array<std::string, 2>& files = {}) {
  const auto side = [&files](const std::string& title, std::size_t n) {
    return files[0] == files[1] ? title : title + ": " + files[n];
  };
  std::vector<card> cards{{side("Before", 0), paragraph(headline(before)), false},
                          {side("After", 1), paragraph(headline(after)), false}};
  add_side_by_side(cards, cards_of(before, facts(before), own_before),
                   cards_of(after, facts(after), own_after));
  constexpr std::ptrdiff_t verdicts_and_findings = 4;
  cards.insert(
      cards.begin() + verdicts_and_findings,
      {{"The time that each resource would take alone", markup_of(resource_table(before, c)), false},
       {fmt::format("Ledger, per {}", item_of(before)), markup_of(paired_table(before, after)), false}});
  return page(before.kernel, headline(c), remark, cards);
}

}  // namespace detail

/// It shows the source that the kernel's lines name, where those files can be read.
inline std::string html(const explanation& e) { return detail::page_of(e, facts(e)); }

/// With a timeline. `e` explains `s`.
inline std::string html(const dynamic_sequence& s, const explanation& e) {
  return detail::page_of(e, facts(e), detail::timeline_cards(s, e));
}

/// The two side by side.
inline std::string html(const explanation& before, const explanation& after,
                        double least_gain = default_least_gain) {
  return detail::comparison_page(before, after, compare(before, after, least_gain));
}

inline std::string html(const std::vector<scored_point>& points) {
  const error_summary all = summarise(points).back();
  const chart plot = accuracy_chart(points);
  return detail::page(
      "validation",
      fmt::format("Half of {} points are predicted within {}, and nine in ten within {}", points.size(),
                  percent(all.median), percent(all.p90)),
      "",
      {{plot.title, plot.svg, false},
       {"Absolute error in %, median / 90th percentile", detail::markup_of(detail::errors_by_set(points)),
        false},
       {"Points", detail::markup_of(detail::errors_by_point(points), detail::table_kind::sortable)}});
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
