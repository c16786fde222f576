#include "cli/compiled.hpp"

#include <rafter/io/compiled/program_reader.hpp>
#include <rafter/io/checks/target_reader.hpp>
#include <rafter/io/compiled/survey.hpp>
#include <rafter/report/table.hpp>

#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

const gpu& card_of(const any_device* d) {
  if (d == nullptr) refuse("a compiled kernel is read for one device: give --device");
  if (!std::holds_alternative<gpu>(*d))
    refuse("a compiled kernel runs on a GPU, and ", id_of(*d), " is a CPU");
  return std::get<gpu>(*d);
}

void warn_of_strays(const io::detail::program_reader& reader) {
  std::set<std::pair<std::string_view, std::string_view>> places;
  for (const io::detail::launch_reading& r : reader.readings) {
    if (io::detail::is_library_kernel(r.kernel.name))
      continue;  // whose guessed loops may run past their ends
    for (const std::string_view stray : r.strays) {
      if (places.emplace(r.kernel.name, stray.substr(0, stray.find(" ("))).second)
        warn(report::printable(fmt::format("{} reaches outside its buffer, {}", r.kernel.name, stray)));
    }
  }
}

}  // namespace

compiled_kernels::compiled_kernels(bool explains)
    : explains_(explains), binaries_(std::make_unique<io::detail::binary_cache>()) {}

compiled_kernels::~compiled_kernels() = default;

dynamic_kernel compiled_kernels::read(const io::json& j, const std::filesystem::path& file,
                                      const any_device* d, std::vector<limit>* budget) {
  io::detail::program_reader reader(file.parent_path(), card_of(d), *binaries_, explains_);
  const io::detail::launch_reading& r = reader.read(j);
  if (r.explained) explanations.push_back(*r.explained);
  if (!is_quiet) warn_of_strays(reader);
  if (budget != nullptr) *budget = r.budget;
  return r.kernel;
}

io::stored_description compiled_kernels::read_description(const io::json& j,
                                                          const std::filesystem::path& file,
                                                          const any_device& d) {
  if (!io::is_sequence(j) || !std::holds_alternative<gpu>(d))
    return io::detail::description_from_json(
        j, [&](const io::json& k, std::vector<limit>* budget) { return read(k, file, &d, budget); });
  io::detail::program_reader reader(file.parent_path(), std::get<gpu>(d), *binaries_, explains_);
  const auto steps = reader.read_steps(j, is_quiet ? nullptr : slow_progress("reading kernels"));
  if (!is_quiet) warn_of_strays(reader);
  auto next = steps.begin();
  return io::detail::description_from_json(j,
                                           [&](const io::json& /*launch*/, std::vector<limit>* /*budget*/) {
                                             const io::detail::launch_reading& r = *next++->reading;
                                             if (r.explained) explanations.push_back(*r.explained);
                                             return r.kernel;
                                           });
}

compiled_target::compiled_target(const io::detail::check_inputs& in)
    : reader_(std::make_unique<io::detail::target_reader>(in)) {}

compiled_target::~compiled_target() = default;

io::detail::target_reading compiled_target::read(const std::string& cache) {
  io::detail::target_reading cached;
  if (std::filesystem::is_regular_file(cache))
    cached = io::detail::from_cache(io::within(cache, [&] { return io::detail::read_bytes(cache); }));
  const std::string key = cached.key;
  io::detail::target_reading now = reader_->read(std::move(cached));
  if (!cache.empty() && (now.key != key || now.fresh > 0))
    io::replace_files({{cache, io::detail::cache_text(now)}});
  return now;
}

std::map<std::string, io::detail::diagnosis> compiled_target::diagnose(const std::set<std::string>& keys) {
  return reader_->diagnose(keys);
}

std::vector<describing::surveyed_kernel> survey(const kernels_options& o, const gpu& d,
                                                const std::optional<extents>& block) {
  io::detail::binary_survey all(d);
  all.block = block;
  all.function = o.function;
  all.flags = o.compiler_flags;
  for (const std::string& path : o.files) all.add(path);
  return all.survey(slow_progress("reading kernels"));
}

}  // namespace rafter::cli
