// --html and --svg.
#pragma once

#include <rafter/analysis/accuracy.hpp>
#include <rafter/analysis/explanation.hpp>

#include "cli/commands.hpp"

namespace rafter::cli {

/// Of one variant, or of a before and an after.
void write_charts(const options& o, const std::vector<explanation>& variants);

void write_charts(const options& o, const std::vector<scored_point>& points);

}  // namespace rafter::cli
