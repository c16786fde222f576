// libFuzzer's entry for the readers. RAFTER_FUZZ names the one to feed. A refusal is fine; anything else is a
// fault.
#include <sstream>

#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/export.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/model/predict.hpp>

namespace {

using namespace rafter;

void require_sane(const prediction& p) {
  if (!math::within(p.time.value, p.floor.value, math::huge) || !(p.dram.total().value >= 0)) std::abort();
}

void feed(std::string_view reader, const std::string& text) {
  std::istringstream in(text);
  if (reader == "profile") {
    io::profile::read_export(in);
  } else if (reader == "resources") {
    io::resource_reader().read(in);
  } else if (reader == "assembly") {
    const cpu& d = text.size() % 2 == 0 ? devices::zen5 : devices::neoverse_v2;
    require_sane(predict(io::assembly::describe_loop(text, "f", d).kernel, d));
  } else {
    const io::stored_point p = io::point_parser()(io::parse_json(text));
    std::visit([&p](const auto& d) { require_sane(predict(p.measured.kernel, d)); },
               p.device ? *p.device : any_device(devices::mi300x));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const reader = std::getenv("RAFTER_FUZZ");
  try {
    feed(reader != nullptr ? reader : "json", std::string(data, data + size));
  } catch (const error&) {
    return 0;
  }
  return 0;
}
