// Validation on this machine's GPU: the kernels' times, and rafter's counts beside Nsight Compute's.
#include <rafter/io/compiled/tools.hpp>
#include <rafter/io/profile/export.hpp>

#include "cli/calibration.hpp"
#include "cli/compiled.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

io::json compiled_kernel_of(const std::filesystem::path& module, const bench::launch_request& request,
                            std::size_t bytes) {
  const bench::kernel_arguments& a = request.arguments;
  const io::json fields{{{"buffer", "in"}, {"bytes", bytes}},
                        {{"buffer", "out"}, {"bytes", bytes}},
                        {{"u32", a.count}},
                        {{"u32", a.stride}},
                        {{"i32", a.trips}},
                        {{"f32", a.one}}};
  return {{"binary", module.filename()},
          {"entry", request.kernel},
          {"launch", {{"grid", request.grid}, {"block", request.block}}},
          {"arguments", io::json::array({{{"fields", fields}}})}};
}

/// The reason that `find` fails for one of `tools`; empty if it finds them all.
template <std::invocable<const char*> Find>
std::string missing_tool(Find find, std::initializer_list<const char*> tools) {
  try {
    for (const char* tool : tools) find(tool);
  } catch (const error& e) {
    return e.what();
  }
  return {};
}

/// Runs this program again under Nsight Compute, which is told to leave the card's clocks alone.
std::vector<profiled_launch> profile_read_kernels(const machine_flags& flags, const gpu& card) {
  const io::detail::scratch_folder folder;
  io::replace_files({{folder.path() / "card.json", io::dump(io::versioned(io::to_json(card)))}});
  std::istringstream table(io::detail::run_cuda_tool(
      "ncu",
      {"--csv", "--print-units", "base", "--clock-control", "none", "--metrics", io::profile::counted_metrics,
       std::filesystem::read_symlink("/proc/self/exe"), "validate", "--launch-once", "--device", "card.json",
       "--gpu", std::to_string(flags.gpu)},
      folder.path()));
  std::vector<profiled_launch> launches = io::profile::read_export(table);
  std::erase_if(launches, [](const profiled_launch& l) { return l.kernel.starts_with("fill_input"); });
  return launches;
}

}  // namespace

validation validate_gpu(const machine_flags& flags, const gpu& card) {
  compiled_kernels compiled(true);
  std::vector<std::string> entries;
  std::vector<std::size_t> were_read;  // of the entries
  const any_device device = card;
  const std::filesystem::path module = bench::backend_module(flags.backend);
  bench::launch_reader read = [&](const bench::launch_request& request, std::size_t bytes) {
    entries.push_back(request.kernel);
    dynamic_kernel k = compiled.read(compiled_kernel_of(module, request, bytes), module, &device);
    were_read.push_back(entries.size() - 1);
    return k;
  };
  const bool cuda = flags.backend == "cuda";
  const std::string unread = cuda ? missing_tool(io::detail::find_cuda_tool, {"cuobjdump", "nvdisasm"})
                                  : missing_tool(io::detail::find_llvm_tool, {"llvm-objdump"});
  if (!unread.empty()) read = nullptr;
  bench::gpu_measurements m = bench::run_gpu_validation(*bench::open_backend(flags.backend, flags.gpu),
                                                        {.card = &card}, show_progress, read);
  for (const std::string& warning : m.warnings) warn(warning);
  validation v{std::move(m.points)};
  if (!unread.empty()) {
    warn("only the traced kernels were run. To describe the others, rafter " + unread);
    return v;
  }
  if (!cuda) return v;
  if (!missing_tool(io::detail::find_cuda_tool, {"ncu"}).empty()) {
    warn("Nsight Compute's ncu is not on the PATH, so the card's own counts are left out");
    return v;
  }
  try {
    const std::vector<profiled_launch> launches = profile_read_kernels(flags, card);
    const auto same = [](const profiled_launch& l, const std::string& entry) {
      return l.kernel.starts_with(entry);
    };
    if (!std::equal(launches.begin(), launches.end(), entries.begin(), entries.end(), same))
      refuse("ncu reported ", launches.size(), " launches, which are not the ", entries.size(),
             " that were made");
    for (std::size_t i = 0; i < were_read.size(); ++i) {
      point& p = v.points[v.points.size() - were_read.size() + i];
      p.counters = launches[were_read[i]].counters;
      describing::compare_counts(p.kernel.name, compiled.explanations[i].counts.value(), p.counters,
                                 v.counts);
    }
  } catch (const error& e) {
    warn(std::string("the card's own counts are left out: ") + e.what());
  }
  return v;
}

}  // namespace rafter::cli
