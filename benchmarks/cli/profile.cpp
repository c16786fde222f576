// rafter profile
#include <deque>

#include <rafter/io/reconcile_json.hpp>
#include <rafter/report/profile_text.hpp>

#include "cli/exports.hpp"
#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const profile_options& o) {
  constexpr std::size_t batch_bytes = 1 << 20;  // of names. A short file that is refused prints nothing
  constexpr std::size_t batch_launches = 4096;
  std::optional<bandwidth> roof;
  if (!o.device.empty()) roof = std::visit([](const auto& d) { return dram_roof(d); }, load_device(o.device));

  std::vector<profiled_launch> batch;
  std::deque<std::string> names;
  std::size_t bytes = 0;
  bool is_first = true;
  const auto print_batch = [&] {
    if (o.json) {
      for (const profiled_launch& l : batch)
        fmt::print("{}{}", std::exchange(is_first, false) ? "[" : ",\n ", io::dump(io::to_json(l, roof)));
    } else {
      fmt::print("{}", o.csv ? report::detail::launch_csv(batch, roof, std::exchange(is_first, false))
                             : report::detail::launch_text(batch, roof));
    }
    batch.clear();
    names.clear();
    bytes = 0;
  };
  launches_in(o.files[0], o.exports)([&](const profiled_launch& l) {
    if (batch.size() == batch_launches || bytes > batch_bytes) print_batch();
    batch.emplace_back(l).kernel = names.emplace_back(l.kernel);
    bytes += l.kernel.size();
  });
  print_batch();
  if (o.json) fmt::print("]\n");
  return success;
}

}  // namespace rafter::cli
