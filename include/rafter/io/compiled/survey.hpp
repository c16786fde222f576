// Every kernel of some files, with no launch: its resources, its occupancy and its faults.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <atomic>
#include <future>
#include <thread>

#include <rafter/analysis/surveyed.hpp>
#include <rafter/io/compiled/launch.hpp>
#include <rafter/program/waves/survey.hpp>

namespace rafter::io::detail {

inline constexpr int assumed_integer = 1024;

/// The stated one, else one of the largest size that the kernel allows, in as many dimensions as it looks at.
inline extents block_for(const following::kernel_code& code, const std::optional<extents>& wanted) {
  constexpr double usual_threads = 256;
  if (code.required_block) return *code.required_block;
  const double most = code.largest_block.value_or(1024).total();
  if (wanted && wanted->y * wanted->z > 1 && wanted->total() <= most) return *wanted;
  const auto threads = static_cast<std::int64_t>(
      std::min(most, wanted ? wanted->total() : (code.largest_block ? most : usual_threads)));
  bool has_rows = false;
  for (const following::instruction& i : code.instructions) {
    for (const following::step& s : i.steps) has_rows = has_rows || s.a == following::thread_y;
  }
  return has_rows && threads % 32 == 0 ? extents(32, threads / 32) : extents(threads);
}

/// Where the binary has no types, 8 bytes mostly are.
inline bool may_be_pointer(const parameter_type& t) {
  return t.kind == parameter_kind::pointer || t.name == ".u64" || t.name == ".b64" ||
         (t.name.empty() && t.bytes == 8);
}

/// The parameters that were given each number, a bit each.
using assumed_numbers = std::map<int, following::word>;

/// Each pointer gets a buffer of no stated size.
inline assumed_numbers assume_arguments(const following::kernel_code& code,
                                        const std::vector<parameter_type>& types,
                                        following::address_space& memory) {
  using namespace model::following;
  assumed_numbers numbers;
  std::size_t end = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const parameter_type& t = types[i];
    if (t.bytes == 0)
      return {{assumed_integer,
               (word{1} << traced_parameters) - 1}};  // a listing that does not say where the rest lie
    const std::size_t offset =
        code.parameters ? (*code.parameters)[i].offset : (end + t.bytes - 1) / t.bytes * t.bytes;
    end = offset + t.bytes;
    const bool points = may_be_pointer(t);
    const int number = t.bytes == 1 || t.kind == parameter_kind::real ? 1 : assumed_integer;
    laid_out value = laid_out::of<std::int64_t>(number, std::min<std::size_t>(t.bytes, 8));
    if (points) value = laid_out::of(memory.add({intern(fmt::format("argument {}", i + 1))}));
    if (t.kind == parameter_kind::real) value = t.bytes == 8 ? laid_out::of(1.0) : laid_out::of(1.0F);
    memory.write(code.parameter_address + offset, value.bytes);
    for (std::size_t at = 4; t.kind == parameter_kind::unknown && !points && at + 4 <= t.bytes; at += 4)
      memory.write(code.parameter_address + offset + at, laid_out::of(assumed_integer).bytes);
    if (!points) numbers[number] |= word{1} << std::min(i, traced_parameters - 1);
  }
  return numbers;
}

inline std::string assumed_for(const following::fault& f, const assumed_numbers& numbers,
                               const extents& block, bool block_is_known) {
  std::vector<std::string> parts;
  const bool by_lanes =
      f.text.id == "uncoalesced" || f.text.id == "bank_conflicts" || f.text.id == "lost_vector";
  if (by_lanes && !block_is_known)
    parts.push_back(block.y > 1 ? fmt::format("blocks of {} by {}", block.x, block.y)
                                : fmt::format("blocks of {}", block.x));
  for (const auto& [number, parameters] : numbers) {
    std::vector<std::size_t> arguments;
    for (std::size_t i = 0; i < following::traced_parameters; ++i) {
      if (((f.origins & parameters) >> i & 1) != 0) arguments.push_back(i + 1);
    }
    if (!arguments.empty())
      parts.push_back(fmt::format("{} for argument{} {}", number, arguments.size() > 1 ? "s" : "",
                                  fmt::join(arguments, ", ")));
  }
  if ((f.origins & following::from_grid) != 0) parts.push_back(fmt::format("a grid of {}", assumed_integer));
  if ((f.origins & following::from_forced_code) != 0) parts.emplace_back("that the branch to it is taken");
  return fmt::to_string(fmt::join(parts, ", and "));
}

inline void look_at_code(describing::surveyed_kernel& k, const following::sliced_kernel& kernel,
                         const following::launch_setup& launch, const assumed_numbers& numbers,
                         bool block_is_known) {
  using namespace model::following;
  constexpr double least_waste = 0.02;
  constexpr double doubt_of_arguments = 0.25;
  const launch_profile p = surveyor(kernel, launch).profile();
  std::set<std::size_t> read;
  std::set<std::size_t> by_data;
  for (const use_profile& u : p.uses) (u.total.guessed > 0 ? by_data : read).insert(u.site);
  for (std::size_t s = 0; s < kernel.code.sites.size(); ++s) {
    const access_site& site = kernel.code.sites[s];
    const instruction& i = kernel.code.instructions[site.instruction];
    if (site.space == memory_space::constant || site.space == memory_space::local || site.is_copy() ||
        site.shape == access_shape::operands || site.enabled == zero || (i.guard == one && i.guard_negated))
      continue;
    ++k.accesses;
    if (!read.contains(s)) ++(by_data.contains(s) ? k.data_dependent_accesses : k.unread_accesses);
  }
  for (const fault& f : faults_in_code(p)) {
    if (f.waste < least_waste) continue;
    k.findings.push_back(
        {as_finding(f, kernel.code), f.waste, assumed_for(f, numbers, launch.block, block_is_known)});
    word doubtful = from_forced_code | from_grid;
    for (const auto& entry : numbers) doubtful |= entry.second;
    k.badness = std::max(k.badness, f.waste * ((f.origins & doubtful) != 0 ? doubt_of_arguments : 1));
  }
  std::stable_sort(k.findings.begin(), k.findings.end(),
                   [](const auto& a, const auto& b) { return a.waste > b.waste; });
}

inline describing::surveyed_kernel survey_kernel(const sass::listing& listed, const std::string& symbol,
                                                 std::string_view ptx, const gpu& d,
                                                 const std::optional<extents>& block,
                                                 const std::optional<triton_launch>& triton) {
  using namespace model::following;
  sass::decoded_kernel decoded = sass::decoder(listed, symbol).decode();
  const kernel_code& code = decoded.code;
  describing::surveyed_kernel k{source_name(symbol), symbol, code.arch};
  k.launched = {
      .block = triton ? extents(triton->threads) : block_for(code, block),
      .grid = code.required_cluster.value_or(1),
      .registers = code.registers,
      .shared = data_size(static_cast<double>(code.shared.value_or(0) + (triton ? triton->shared : 0)))};
  k.stack = code.stack;
  k.occupancy = occupancy(k.launched, d.arch);
  const std::vector<parameter_type> types = parameters_of(code, ptx).value_or(std::vector<parameter_type>());
  for (std::size_t i = 0; i + (triton ? triton->hidden_arguments : 0) < types.size(); ++i)
    k.parameters.push_back(
        {types[i].name, types[i].bytes, may_be_pointer(types[i]), types[i].kind == parameter_kind::real});
  for (const auto& entry : code.unknown) k.unknown_instructions.push_back(entry.first);
  if (!code.unknown.empty()) return k;

  launch_setup launch{assumed_integer, k.launched.block, code.required_cluster.value_or(1), 0,
                      std::move(decoded.memory)};
  sass::write_driver_constants(code, launch, static_cast<int>(d.units.value));
  const assumed_numbers numbers = assume_arguments(code, types, launch.memory);
  const bool block_is_known = triton || code.required_block || block == k.launched.block;
  look_at_code(k, sliced_kernel(std::move(decoded.code)), launch, numbers, block_is_known);
  return k;
}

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
    const bool of_triton =
        beside(".json") && beside(".cubin") && (beside(".ttir") || beside(".ttgir") || beside(".source"));
    std::string start(8, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), 8);
    const bool compiled = start.starts_with(ELFMAG) || start.starts_with("!<arch>") ||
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
      const cuda_binary& binary = within(file.string(), [&]() -> const cuda_binary& { return open(file); });
      other_targets.insert(binary.other_targets.begin(), binary.other_targets.end());
      any = any || !binary.units.empty();
    }
    if (!any)
      refuse(path, ": the folder has no compiled kernel for ", d_.arch.name,
             other_targets.empty() ? "" : fmt::format(", only for {}", fmt::join(other_targets, ", ")));
  }

  /// Worst first. `progress` is told the share that is done, by one thread at a time.
  template <std::invocable<double> Progress>
  std::vector<describing::surveyed_kernel> survey(Progress progress) {
    if (jobs_.empty()) refuse("no kernel is named '", excerpt(function), "'; a * stands for any text");
    double all = 0;
    for (const job& j : jobs_) all += static_cast<double>(j.symbols.size());
    std::atomic<std::size_t> next = 0;
    std::mutex guard;
    double done = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < jobs_.size(); i = next++) {
        try {
          within(jobs_[i].path, [&] { run(jobs_[i]); });
        } catch (const error&) {
          next = jobs_.size();  // so that the others stop
          throw;
        }
        const std::scoped_lock lock(guard);
        progress((done += static_cast<double>(jobs_[i].symbols.size())) / all);
      }
    };
    std::vector<std::future<void>> workers(
        std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, most_workers));
    for (std::future<void>& w : workers) w = std::async(std::launch::async, work);
    for (std::future<void>& w : workers) w.get();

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
  static constexpr std::size_t most_workers = 4;  // each may hold a listing of 200 MB

  struct job {
    std::string path;
    const cuda_binary* binary = nullptr;
    const code_unit* unit = nullptr;
    std::vector<std::string> symbols{};
    std::vector<describing::surveyed_kernel> found{};
  };

  /// A kernel that several architectures have is read for the best.
  const cuda_binary& open(const std::filesystem::path& path) {
    cuda_binary& binary = binaries_.emplace_back(
        path, d_.arch, cuda_binary::is_source(path) ? flags : std::vector<std::string>());
    const auto is_wanted = [this](const kernel_symbol& k) {
      return function.empty() || closeness(function, k.name) > 0;
    };
    if (std::none_of(binary.units.begin(), binary.units.end(), [&](const code_unit& unit) {
          return std::any_of(unit.kernels.begin(), unit.kernels.end(), is_wanted);
        }))
      binary.fall_back_on_ptx();
    std::map<std::string_view, const code_unit*> taken;
    for (const code_unit& unit : binary.units) {
      job j{path.string(), &binary, &unit};
      for (const kernel_symbol& k : unit.kernels) {
        if (taken.try_emplace(k.name, &unit).first->second->rank() == unit.rank() && is_wanted(k))
          j.symbols.push_back(k.name);
      }
      if (!j.symbols.empty()) jobs_.push_back(std::move(j));
    }
    return binary;
  }

  void run(job& j) const {
    const auto listed = j.binary->listing_of(*j.unit, j.symbols.size() == 1 ? j.symbols[0] : "");
    for (const std::string& symbol : j.symbols) {
      j.found.push_back(within(excerpt(source_name(symbol)), [&] {
        return survey_kernel(*listed, symbol, j.unit->ptx, d_, block, j.binary->triton);
      }));
      j.found.back().file = j.path;
    }
  }

  const gpu& d_;
  std::deque<cuda_binary> binaries_;
  std::vector<job> jobs_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
