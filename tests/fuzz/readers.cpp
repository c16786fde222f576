// libFuzzer's entry for the readers. RAFTER_FUZZ names the one to feed. A refusal is fine; anything else is a
// fault.
#include <sstream>

#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/checks/baseline.hpp>
#include <rafter/io/checks/inputs.hpp>
#include <rafter/io/compiled/survey.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/sqlite.hpp>
#include <rafter/io/recording_json.hpp>
#include <rafter/io/resource_report.hpp>
#include <rafter/model/sequence.hpp>

namespace {

using namespace rafter;

void require_sane(const prediction& p) {
  if (!math::within(p.time.value, p.floor.value, math::huge) || !(p.dram.total().value >= 0)) std::abort();
}

/// Surveys a kernel, and follows a small launch of it.
void follow(const model::following::kernel_decoder& decoder, const std::string& entry, const gpu& d) {
  using namespace model::following;
  if (!io::detail::assumed_launch(decoder, entry, "", d, std::nullopt, std::nullopt)
           .surveyed.unknown_instructions.empty())
    return;
  decoded_kernel decoded = decoder(entry);
  launch_setup launch{{40, 3}, 48, 1, 4096, std::move(decoded.memory), 132};
  decoded.drive(launch);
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

void follow_sass(const std::string& text) {
  namespace sass = model::following::sass;
  const auto listed =
      std::make_shared<const sass::listing>(std::move(sass::listing_reader().read(text).front()));
  if (!listed->kernels.empty())
    follow(io::detail::decoder_in(listed), std::string(listed->kernels.front()), devices::h100_sxm);
}

/// A device's id on the first line, and then what llvm-objdump prints of one kernel.
void follow_amd_code(std::string_view text) {
  namespace amdgpu = model::following::amdgpu;
  const std::string_view id = io::take_line(text);
  const gpu& d = id == "mi210" ? devices::mi210 : (id == "mi300x" ? devices::mi300x : devices::rx_9070_xt);
  std::vector<amdgpu::statement> statements = amdgpu::statements_in(text);
  if (statements.empty()) return;
  amdgpu::add_lines(statements, text);
  amdgpu::code_object object{.target = std::string(d.arch.name)};
  object.functions.push_back({"k", statements.front().address, 1 << 20});
  amdgpu::kernel_facts& k = object.kernels["k"];
  k.entry = statements.front().address;
  k.parameters = {{0, 8}, {8, 8}, {16, 4}};
  k.descriptor.shared_bytes = 8192;
  k.descriptor.resources2 = 2 << 1 | 3 << 7 | 1 << 11;  // two registers, and ids along x and y
  k.descriptor.properties = 1 << 3 | (d.arch.wave == 32 ? 1 << 10 : 0);  // which point to the arguments
  follow(
      [&](const std::string& entry) { return amdgpu::decoder(object, statements, entry, d.arch).decode(); },
      "k", d);
}

/// A code object, or bundles of them.
void read_amd_container(std::string_view bytes) {
  using namespace io::detail;
  if (machine_of(bytes) != 0)
    return static_cast<void>(kernels_of(code_object_reader(std::string(bytes)).read()));
  parts_of_assembly(bytes);
  for (const bundle& b : bundles_in(bytes)) {
    for (const bundle_entry& entry : b.entries) {
      if (!target_of_entry(entry.id).empty()) code_object_reader(std::string(entry.contents)).read();
    }
  }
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

void read_database(std::string bytes) {
  sqlite3* opened = nullptr;
  sqlite3_open(":memory:", &opened);
  const io::profile::detail::database db(opened, sqlite3_close);
  sqlite3_deserialize(opened, "main", reinterpret_cast<unsigned char*>(bytes.data()), std::ssize(bytes),
                      std::ssize(bytes), SQLITE_DESERIALIZE_READONLY);
  io::profile::detail::read_database(opened, bytes.size(), {}, [](const profiled_launch&) {});
}

/// A sequence, a baseline, or a file of launches.
void read_stored_file(const io::json& j) {
  if (io::is_sequence(j)) {
    io::detail::notes_of(j);
    require_sane(predict(io::sequence_from_json(j), devices::h100_sxm));
  } else if (j.is_array()) {
    io::detail::check_inputs().add_launches(j, "launches.json");
  } else {
    io::detail::text_of(io::detail::as_baseline(j));
  }
}

void feed(std::string_view reader, const std::string& text) {
  std::istringstream in(text);
  if (reader == "profile") {
    io::profile::read_export(in);
  } else if (reader == "sqlite") {
    read_database(text);
  } else if (reader == "stored") {
    read_stored_file(io::parse_json(text));
  } else if (reader == "resources") {
    io::resource_reader().read(in);
  } else if (reader == "sass") {
    follow_sass(text);
  } else if (reader == "amdgpu") {
    follow_amd_code(text);
  } else if (reader == "bundle") {
    read_amd_container(text);
  } else if (reader == "launch") {
    read_launch_part(text);
  } else if (reader == "assembly") {
    const cpu& x86 = text.size() % 4 == 0 ? devices::zen5 : devices::skylake_sp;
    const cpu& d = text.size() % 2 == 0 ? x86 : devices::neoverse_v2;
    io::assembly::loop_options options;
    if (text.size() % 3 == 1) options.arguments = "out,in,1000,700";
    if (text.size() % 5 == 1) options.footprint = data_size(1e9);
    require_sane(predict(io::assembly::describe_loop(text, "f", d, options).kernel, d));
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
