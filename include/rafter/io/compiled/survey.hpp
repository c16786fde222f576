// Every kernel of some files, with no launch: its resources, its occupancy and its faults.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/assumed_launch.hpp>
#include <rafter/io/compiled/parallel.hpp>

namespace rafter::io::detail {

/// Those in a folder that may hold kernels. Of one kernel's files in Triton's cache, only the JSON counts.
inline std::vector<std::filesystem::path> kernel_files_in(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::set<fs::path> found;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path& file = entry.path();
    if (!entry.is_regular_file() || entry.is_symlink()) continue;
    const auto beside = [&file](const char* extension) {
      return fs::exists(fs::path(file).replace_extension(extension));
    };
    const bool of_triton = beside(".json") && (beside(".cubin") || beside(".hsaco")) &&
                           (beside(".ttir") || beside(".ttgir") || beside(".source"));
    std::string start(bundle_magic.size(), '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), bundle_magic.size());
    const bool compiled = start.starts_with(ELFMAG) || start.starts_with(archive_magic) ||
                          start == bundle_magic || start.starts_with(compressed_magic) ||
                          file.extension() == ".fatbin" || (file.extension() == ".ptx" && !beside(".cubin"));
    if (of_triton ? file.extension() == ".json" : compiled) found.insert(file);
  }
  return {found.begin(), found.end()};
}

class binary_survey {
 public:
  std::optional<extents> block;
  std::string function;  ///< only the kernels that it names, if it is not empty
  std::vector<std::string> flags;

  explicit binary_survey(const gpu& d) : d_(d) {}

  /// A file must have kernels for the device, and a folder some file that has.
  void add(const std::string& path) {
    if (!std::filesystem::is_directory(path)) return within(path, [&] { open(path).require_kernels(); });
    std::set<std::string> other_targets;
    bool any = false;
    for (const std::filesystem::path& file : kernel_files_in(path)) {
      const gpu_binary& binary = within(file.string(), [&]() -> const gpu_binary& { return open(file); });
      other_targets.insert(binary.other_targets.begin(), binary.other_targets.end());
      any = any || !binary.units.empty();
    }
    if (!any)
      refuse(path, ": the folder has no compiled kernel for ", d_.arch.known_as(),
             other_targets.empty() ? "" : fmt::format(", only for {}", fmt::join(other_targets, ", ")));
  }

  /// Worst first. `progress` is told the share that is done, by one thread at a time.
  template <std::invocable<double> Progress>
  std::vector<describing::surveyed_kernel> survey(Progress progress) {
    if (jobs_.empty()) refuse("no kernel is named '", excerpt(function), "'; a * stands for any text");
    double all = 0;
    for (const job& j : jobs_) all += static_cast<double>(j.symbols.size());
    std::mutex guard;
    double done = 0;
    in_parallel(jobs_.size(), [&](std::size_t i) {
      within(jobs_[i].path, [&] { run(jobs_[i]); });
      const std::scoped_lock lock(guard);
      progress((done += static_cast<double>(jobs_[i].symbols.size())) / all);
    });

    std::vector<describing::surveyed_kernel> kernels;
    for (job& j : jobs_) std::move(j.found.begin(), j.found.end(), std::back_inserter(kernels));
    std::stable_sort(kernels.begin(), kernels.end(), [](const auto& a, const auto& b) {
      return std::tuple(a.unknown_instructions.empty(), -a.badness, a.occupancy.share,
                        std::string_view(a.name)) < std::tuple(b.unknown_instructions.empty(), -b.badness,
                                                               b.occupancy.share, std::string_view(b.name));
    });
    return kernels;
  }

 private:
  struct job {
    std::string path;
    const gpu_binary* binary = nullptr;
    const code_unit* unit = nullptr;
    std::set<std::string> symbols{};
    std::vector<describing::surveyed_kernel> found{};
  };

  /// A kernel that several architectures have is read for the best.
  const gpu_binary& open(const std::filesystem::path& path) {
    gpu_binary& binary = *binaries_.emplace_back(binary_for(d_.arch));
    binary.add(path, gpu_binary::is_source(path) ? flags : std::vector<std::string>());
    const auto is_wanted = [this](const kernel_symbol& k) {
      return function.empty() || closeness(function, k.name) > 0;
    };
    if (std::none_of(binary.units.begin(), binary.units.end(), [&](const code_unit& unit) {
          return std::any_of(unit.kernels.begin(), unit.kernels.end(), is_wanted);
        }))
      binary.fall_back_on_ptx();
    for (const placed_kernel& k : binary.best_kernels()) {
      if (!is_wanted(*k.symbol)) continue;
      if (jobs_.empty() || jobs_.back().unit != k.unit) jobs_.push_back({path.string(), &binary, k.unit});
      jobs_.back().symbols.insert(k.symbol->name);
    }
    return binary;
  }

  void run(job& j) const {
    const following::kernel_decoder decoder = j.binary->decoder_of(*j.unit, j.symbols);
    for (const std::string& symbol : j.symbols) {
      j.found.push_back(within(excerpt(source_name(symbol)), [&] {
        return assumed_launch(decoder, symbol, j.unit->ptx, d_, block, j.binary->triton).surveyed;
      }));
      j.found.back().file = j.path;
    }
  }

  const gpu& d_;
  std::vector<std::unique_ptr<gpu_binary>> binaries_;
  std::vector<job> jobs_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
