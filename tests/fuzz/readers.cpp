// libFuzzer's entry for the readers. RAFTER_FUZZ names the one to feed. A refusal is fine; anything else is a
// fault.
#include <sstream>

#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/compiled/survey.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/export.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/model/predict.hpp>

namespace {

using namespace rafter;

void require_sane(const prediction& p) {
  if (!math::within(p.time.value, p.floor.value, math::huge) || !(p.dram.total().value >= 0)) std::abort();
}

/// Surveys a listing's first kernel, and follows a small launch of it.
void follow_listing(const std::string& text) {
  using namespace model::following;
  const gpu& d = devices::h100_sxm;
  const sass::listing listed = std::move(sass::listing_reader().read(text).front());
  if (listed.kernels.empty()) return;
  const std::string entry(listed.kernels.front());
  if (!io::detail::assumed_launch(listed, entry, "", d, std::nullopt, std::nullopt)
           .surveyed.unknown_instructions.empty())
    return;
  decoded_kernel decoded = sass::decoder(listed, entry).decode();
  launch_setup launch{{40, 3}, 48, 1, 4096, std::move(decoded.memory)};
  sass::write_driver_constants(decoded.code, launch, 132);
  decoded.code.parameters.reset();
  io::detail::assume_arguments(
      decoded.code,
      {io::detail::type_named("float*"), io::detail::type_named("float*"), io::detail::type_named("int")},
      launch.memory);
  decoded.code.arch = d.arch.name;
  const sliced_kernel kernel(std::move(decoded.code));
  const launch_profile profile = launch_profiler(kernel, launch, {1e3, 1e3, 5e2, 2e3, 2e4}).profile();
  require_sane(compiled_explainer(profile, describe(profile), d).explain().predicted);
}

/// A list of arguments, or else a cubin.
void read_launch_part(const std::string& text) {
  if (!text.starts_with('[')) return static_cast<void>(io::detail::summarise_cubin(text));
  model::following::address_space memory;
  io::detail::argument_reader values(memory, "/nowhere");
  if (!io::contains(text, "data"))
    values.write(model::following::base_of(model::following::first_bank),
                 values.lay_out(io::parse_json(text), {}));
}

void feed(std::string_view reader, const std::string& text) {
  std::istringstream in(text);
  if (reader == "profile") {
    io::profile::read_export(in);
  } else if (reader == "resources") {
    io::resource_reader().read(in);
  } else if (reader == "sass") {
    follow_listing(text);
  } else if (reader == "launch") {
    read_launch_part(text);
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
