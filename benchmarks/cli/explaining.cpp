#include "cli/explaining.hpp"

#include <rafter/analysis/savings.hpp>

namespace rafter::cli {

explanation explain(const std::variant<dynamic_kernel, dynamic_sequence>& work,
                    const std::variant<gpu, cpu>& d) {
  return std::visit([](const auto& described, const auto& on) { return rafter::explain(described, on); },
                    work, d);
}

describing::program_summary summary_of(const dynamic_sequence& s, const explanation& e, const gpu& d) {
  return describing::summary_of(s, e, d);
}

}  // namespace rafter::cli
