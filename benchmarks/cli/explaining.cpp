#include "cli/explaining.hpp"

namespace rafter::cli {

explanation explain(const std::variant<dynamic_kernel, dynamic_sequence>& work,
                    const std::variant<gpu, cpu>& d) {
  return std::visit([](const auto& described, const auto& on) { return rafter::explain(described, on); },
                    work, d);
}

}  // namespace rafter::cli
