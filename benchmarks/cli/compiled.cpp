#include "cli/compiled.hpp"

#include <rafter/io/checks/target_reader.hpp>
#include <rafter/io/compiled/survey.hpp>
#include <rafter/report/table.hpp>

#include "cli/outputs.hpp"

namespace rafter::cli {

compiled_kernels::compiled_kernels(bool explains)
    : explains_(explains), binaries_(std::make_unique<io::detail::binary_cache>()) {}

compiled_kernels::~compiled_kernels() = default;

dynamic_kernel compiled_kernels::read(const io::json& j, const std::filesystem::path& file,
                                      const any_device* d, std::vector<limit>* budget) {
  if (d == nullptr) refuse("a compiled kernel is read for one device: give --device");
  const gpu* const card = std::get_if<gpu>(d);
  if (card == nullptr) refuse("a compiled kernel runs on a GPU, and ", id_of(*d), " is a CPU");
  const io::detail::compiled_launch launch(j, file.parent_path(), *card, *binaries_);
  const model::following::launch_profile profile = launch.profile();
  dynamic_kernel k = launch.describe(profile);
  if (explains_) explanations.push_back(launch.explain(profile, k));
  for (const std::string& stray : model::following::stray_accesses(profile))
    fmt::print(stderr, "rafter: warning: {} reaches outside its buffer, {}\n", report::printable(k.name),
               report::printable(stray));
  if (budget != nullptr) *budget = launch.budget;
  return k;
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
