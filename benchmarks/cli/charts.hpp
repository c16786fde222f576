// --html and --svg.
#pragma once

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/explanation.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

void write_charts(const chart_flags& flags, const explanation& e);

void write_charts(const chart_flags& flags, const explanation& before, const explanation& after,
                  double least_gain);

void write_charts(const chart_flags& flags, const std::vector<scored_point>& points);

}  // namespace rafter::cli
