#include "cli/compiled.hpp"

#include <rafter/io/checks/recorded_launches.hpp>
#include <rafter/io/checks/target_reader.hpp>
#include <rafter/io/compiled/survey.hpp>
#include <rafter/report/table.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

const gpu& card_of(const any_device* d) {
  if (d == nullptr) refuse("a compiled kernel is read for one device: give --device");
  return as_card(*d);
}

void warn_of_overruns(const io::detail::program_reader& reader) {
  std::set<std::pair<std::string_view, std::string_view>> places;
  for (const io::detail::launch_reading& r : reader.readings) {
    for (const std::string_view stray : r.overruns) {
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
  if (!is_quiet) warn_of_overruns(reader);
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
  if (!is_quiet) warn_of_overruns(reader);
  auto next = steps.begin();
  return io::detail::description_from_json(j,
                                           [&](const io::json& /*launch*/, std::vector<limit>* /*budget*/) {
                                             const io::detail::launch_reading& r = *next++->reading;
                                             if (r.explained) explanations.push_back(*r.explained);
                                             return r.kernel;
                                           });
}

record::kernel_answer compiled_kernels::answer(const record::kernel_question& q, const gpu& d) try {
  constexpr int largest_block = 1024;
  if (q.is_variable)
    return {.initial = binaries_->open(q.module, d.arch, {}, ".")
                           .initial_bytes_of(q.symbol)
                           .substr(0, record::largest_message / 2)};
  const model::following::kernel_code& code = binaries_->outline_of(q.module, q.symbol, d.arch);
  const auto resident = [&](std::int64_t threads, std::int64_t dynamic_shared) {
    const std::int64_t shared = code.shared.value_or(0) + dynamic_shared;
    if (threads < 1 || threads > largest_block || shared < 0 || shared > d.arch.shared_per_block) return 0;
    return static_cast<int>(occupancy(model::following::launch_of(code, threads, shared), d.arch).resident *
                            d.arch.units_per_group);
  };
  record::kernel_answer a{
      .registers = code.registers,
      .shared = static_cast<int>(code.shared.value_or(0)),
      .stack = static_cast<int>(code.stack),
      .most_threads = static_cast<int>(code.largest_block.value_or(largest_block).total()),
      .source_generation = model::following::sass::generation_of(code.arch)};
  while (a.most_threads > d.arch.wave && resident(a.most_threads, 0) == 0) a.most_threads -= d.arch.wave;
  if (q.threads <= a.most_threads) a.resident_blocks = resident(q.threads, q.dynamic_shared);
  for (const model::following::parameter& p :
       code.parameters.value_or(std::vector<model::following::parameter>()))
    a.parameter_bytes.push_back(static_cast<std::uint32_t>(p.bytes));
  return a;
} catch (const error& e) {
  return {fmt::format("{} cannot be launched: the program {}", io::excerpt(io::detail::source_name(q.symbol)),
                      io::excerpt(e.what(), 2000))};
}

io::json compiled_kernels::launches_of(const io::json& recording, const std::filesystem::path& file,
                                       const gpu& d) {
  io::detail::program_reader reader(file.parent_path(), d, *binaries_, false);
  return io::detail::guarded_launches(reader.read_steps(recording, slow_progress("reading the recording")));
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
