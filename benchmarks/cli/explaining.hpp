// `explain`, compiled once and with more optimisation than the subcommands get.
#pragma once

#include <variant>

#include <rafter/analysis/explanation.hpp>

namespace rafter::cli {

explanation explain(const std::variant<dynamic_kernel, dynamic_sequence>& work,
                    const std::variant<gpu, cpu>& d);

describing::program_summary summary_of(const dynamic_sequence& s, const explanation& e, const gpu& d);

}  // namespace rafter::cli
