// The pages of a library's kernels and of a ranking: a table that sorts, and what it has no room for.
#pragma once

#include <rafter/report/html.hpp>
#include <rafter/report/ranking.hpp>
#include <rafter/report/survey_text.hpp>

namespace rafter::report::detail {

inline std::string survey_page(const survey& kernels, std::string_view device) {
  constexpr std::size_t most_unfolded = 5;
  std::string findings;
  std::size_t faulty = 0;
  for (const describing::surveyed_kernel& k : kernels) {
    std::string own;
    for (const advice& a : advice_of(k)) own += markup_of(a);
    if (!own.empty()) findings += folded(k.name, own, ++faulty <= most_unfolded);
  }
  return page("kernels",
              fmt::format("{} of {} {} findings on {}", faulty, io::detail::counted(kernels.size(), "kernel"),
                          faulty == 1 ? "has" : "have", device),
              coverage_of(kernels) + ".",
              {{"Kernels, worst first", markup_of(survey_table(kernels, room::page), table_kind::sortable)},
               {"Findings", findings}});
}

inline std::string ranking_page(const std::vector<ranked_variant>& all, std::string_view device,
                                vendor maker) {
  std::string refused;
  for (const std::string& line : refusals(all)) refused += paragraph(line);
  return page("ranking", fmt::format("{} leads on {}, at {}", all.at(0).name, device, all[0].predicted.time),
              conclusion_of(all),
              {{"Variants, fastest first", markup_of(ranking_table(all, maker), table_kind::sortable)},
               {"Not ranked", refused}});
}

}  // namespace rafter::report::detail
