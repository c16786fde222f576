// rafter devices
#include <rafter/io/device_header.hpp>
#include <rafter/report/device_text.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const devices_options& o) {
  if (!o.header.empty()) {
    write_outputs(
        {{o.header, std::visit([](const auto& d) { return io::device_header(d); }, load_device(o.device))}});
  } else if (!o.device.empty()) {
    std::visit(
        [&o](const auto& d) {
          o.json ? print(io::versioned(io::to_json(d))) : fmt::print("{}", report::text(d));
        },
        load_device(o.device));
  } else if (o.json) {
    io::json all;
    devices::for_each_device([&all](const auto& d) { all.push_back(io::to_json(d)); });
    print(all);
  } else {
    fmt::print("{}", report::catalogue_text());
  }
  return success;
}

}  // namespace rafter::cli
