// Files with CUDA kernels in them, of any kind, as the listings of those that a device can run.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>

#include <fmt/ranges.h>

#include <rafter/io/compiled/cubin.hpp>
#include <rafter/isa/sass/decoder.hpp>

namespace rafter::io::detail {

namespace sass = model::following::sass;

/// Listings, with the text that they view.
struct held_listings {
  std::string text;
  std::vector<sass::listing> all;

  explicit held_listings(std::string printed)
      : text(std::move(printed)), all(sass::listing_reader().read(text)) {}
};

inline following::kernel_decoder decoder_in(const std::shared_ptr<const sass::listing>& listed) {
  return [listed](const std::string& entry) { return sass::decoder(*listed, entry).decode(); };
}

class cuda_binary final : public gpu_binary {
 public:
  explicit cuda_binary(const gpu_architecture& arch)
      : gpu_binary(arch), generation_(sass::generation_of(arch.known_as())) {}

  /// Adds the PTX that a library holds beside its machine code. Returns whether there is more to look at.
  bool fall_back_on_ptx() override {
    if (std::exchange(has_ptx_, true)) return false;
    const std::size_t before = units.size();
    for (const std::filesystem::path& fat : fat_files_) {
      if (!contains(run_cuda_tool("cuobjdump", {"-lptx", fat.string()}), "PTX file")) continue;
      for (const std::filesystem::path& file : extracted(fat, "-xptx", "all"))
        add_ptx(read_bytes(file), file);
    }
    sort_units();
    return units.size() > before;
  }

  /// Links the kernels that -rdc has left unlinked, as a program with all these files would.
  void link() override {
    std::set<std::string, std::less<>> unlinked;
    std::string target;
    for (const placed_kernel& k : best_kernels()) {
      if (k.unit->linked || k.unit->file.empty()) continue;
      unlinked.insert(k.symbol->name);
      if (target.empty()) target = k.unit->target;
    }
    if (unlinked.empty()) return;
    const std::filesystem::path cubin = new_folder() / "linked.cubin";
    std::vector<std::string> arguments{"-arch=" + target, "-o", cubin.string()};
    for (const code_unit& unit : units) {
      if (!unit.linked && unit.target == target) arguments.push_back(unit.file.string());
    }
    run_cuda_tool("nvlink", arguments);
    add_cubin(cubin);
    std::erase_if(units.back().kernels, [&](const kernel_symbol& k) { return !unlinked.contains(k.name); });
    sort_units();
  }

  std::vector<std::string> kernels_of_other_targets() override {
    for (const auto& [fat, names] : other_cubins_) {
      for (const std::filesystem::path& file : extracted(fat, "-xelf", names)) {
        for (const kernel_symbol& k : summarise_cubin(read_bytes(file)).kernels)
          other_kernels_.insert(k.name);
      }
    }
    return gpu_binary::kernels_of_other_targets();
  }

  /// The objects, alone or in an archive, that have only NVVM's code for link-time optimisation.
  [[nodiscard]] std::vector<std::string> objects_without_code() const override {
    std::vector<std::string> names;
    for (const std::filesystem::path& fat : fat_files_) {
      const std::string headers = run_cuda_tool("cuobjdump", {fat.string()});
      for (std::string_view rest = headers; !rest.empty();) {
        const std::string_view one = rest.substr(0, rest.find("\nmember ", 1));
        const std::string_view member = between(one, "member ", ":\n");
        if (contains(one, "Fatbin nvvm") && !contains(one, "Fatbin elf") && !contains(one, "Fatbin ptx"))
          names.push_back(member.empty() ? fat.string() : std::string(member));
        rest.remove_prefix(one.size());
      }
    }
    return names;
  }

  [[nodiscard]] following::kernel_decoder decoder_of(const code_unit& unit,
                                                     const std::set<std::string>& entries) const override {
    if (unit.decoder) return unit.decoder;
    const scratch_folder own;
    const std::filesystem::path cubin = cubin_of(unit, entries, own);
    std::vector<std::string> arguments{"-gi", "-hex", "-ndf", cubin.string()};
    const cubin_summary summary = summarise_cubin(read_bytes(cubin));
    std::vector<std::size_t> indices;
    for (const kernel_symbol& k : summary.kernels) {
      if (entries.contains(k.name)) indices.push_back(k.index);
    }
    if (indices.size() < summary.kernels.size() && !summary.has_separate_functions)
      arguments.insert(arguments.end(), {"-fun", fmt::to_string(fmt::join(indices, ","))});
    const auto held = std::make_shared<const held_listings>(run_cuda_tool("nvdisasm", arguments));
    return decoder_in({held, held->all.data()});
  }

  [[nodiscard]] following::kernel_code outline_of(const placed_kernel& k) const override {
    const scratch_folder own;
    following::kernel_code code =
        resources_in(read_bytes(cubin_of(*k.unit, {k.symbol->name}, own)), k.symbol->name);
    if (k.unit->is_ptx) code.arch = k.unit->target;
    code.shared =
        std::max<std::int64_t>(0, *code.shared - sass::driver_constants_of(arch_name_).reserved_shared);
    return code;
  }

 private:
  /// PTX is compiled into `folder`.
  [[nodiscard]] std::filesystem::path cubin_of(const code_unit& unit, const std::set<std::string>& entries,
                                               const scratch_folder& folder) const {
    if (!unit.is_ptx) return unit.file;
    std::filesystem::path cubin = folder.path() / "kernels.cubin";
    const std::string target = sass::generation_of(unit.target) == generation_ ? unit.target : arch_name_;
    std::vector<std::string> arguments{"-arch=" + target, "-lineinfo", "-o", cubin.string(),
                                       unit.file.string()};
    if (entries.size() == 1) arguments.push_back("--entry=" + *entries.begin());
    run_cuda_tool("ptxas", arguments);
    return cubin;
  }

  void read(const std::string& start) override {
    if (machine_of(start) == EM_CUDA) return add_cubin(path_);
    if (machine_of(start) == EM_AMDGPU || start.starts_with(bundle_magic) ||
        start.starts_with(compressed_magic))
      return static_cast<void>(other_targets.insert("AMD's GPUs"));
    if (machine_of(start) != 0 || start.starts_with(archive_magic) || start.starts_with(fatbin_magic))
      return extract();
    add_text(read_text(path_));
  }

  [[nodiscard]] std::string why_no_kernels() const override {
    return fat_files_.empty() ? "holds no CUDA kernel"
                              : "holds no CUDA kernel; with -dlto, only the linked program has them";
  }
  [[nodiscard]] std::string target_flag() const override { return "-arch=" + arch_name_; }

  static int fit_of(std::string_view target) {
    return 2 * sass::generation_of(target) + (target.ends_with('a') ? 1 : 0);
  }

  /// Machine code runs on later devices of its family, unless it is for one alone (`sm_90a`).
  bool runs(std::string_view target, bool is_ptx = false) {
    const int generation = sass::generation_of(target);
    const bool same_family = generation / 10 == generation_ / 10;
    const bool fits = target.ends_with('a')
                          ? generation == generation_
                          : generation <= generation_ && (same_family || (is_ptx && !target.ends_with('f')));
    if (!fits) other_targets.emplace(target);
    return fits;
  }

  void add_cubin(const std::filesystem::path& file) {
    cubin_summary s = summarise_cubin(read_bytes(file));
    if (!runs(s.target)) {
      for (const kernel_symbol& k : s.kernels) other_kernels_.insert(k.name);
      return;
    }
    units.push_back({.target = s.target,
                     .fit = fit_of(s.target),
                     .linked = s.linked,
                     .kernels = std::move(s.kernels),
                     .file = file,
                     .compiler = s.compiler});
  }

  /// Empty if the text is no PTX, in which .version comes first.
  static std::string_view target_of(std::string_view ptx) {
    for (bool has_version = false; !ptx.empty();) {
      std::string_view line = trim(take_line(ptx));
      const std::string_view directive = take_until(line, " \t");
      line = trim(line);
      if (directive == ".target") return has_version ? take_until(line, ", \t") : "";
      has_version = has_version || directive == ".version";
    }
    return {};
  }

  void add_ptx(std::string text, const std::filesystem::path& file) {
    code_unit unit{
        std::string(target_of(text)), fit_of(target_of(text)), true, {}, file, true, std::move(text)};
    unit.compiler = compiler_in(unit.ptx);
    const std::string whole = digest().add(unit.ptx).text();
    for (std::string_view rest = unit.ptx; !rest.empty();) {
      const std::string_view line = trim(take_line(rest));
      const std::string_view name = trim(between(line, ".entry ", "("));
      if (!name.empty() && line.starts_with('.'))
        unit.kernels.push_back({.name = std::string(name), .digest = whole});
    }
    if (runs(unit.target, true)) return units.push_back(std::move(unit));
    for (const kernel_symbol& k : unit.kernels) other_kernels_.insert(k.name);
  }

  void add_text(std::string text) {
    if (!target_of(text).empty()) {
      const std::filesystem::path clean = new_folder() / "kernels.ptx";  // as UTF-8, whatever it was saved as
      replace_files({{clean, text}});
      return add_ptx(std::move(text), clean);
    }
    if (contains(text, ".amdgcn_target")) return static_cast<void>(other_targets.insert("AMD's GPUs"));
    const auto held = std::make_shared<const held_listings>(std::move(text));
    digest whole = digest().add(held->text);
    for (const sass::listing& l : held->all) {
      if (!runs(l.arch)) continue;
      code_unit& unit = units.emplace_back(code_unit{
          .target = l.arch, .fit = fit_of(l.arch), .linked = l.linked, .decoder = decoder_in({held, &l})});
      for (const std::string_view name : l.kernels)
        unit.kernels.push_back({.name = std::string(name), .digest = whole.add(name).text()});
    }
  }

  void compile(const std::vector<std::string>& flags, const std::filesystem::path& folder) override {
    if (path_.extension() == ".hip") refuse("is a HIP source, and the device is NVIDIA's ", arch_name_);
    const std::filesystem::path source = including_source("nvcc", "kernels.cu", flags);
    const std::filesystem::path kept = source.parent_path();
    const std::filesystem::path cubin = kept / "kernels.cubin";
    std::vector<std::string> arguments{"-cubin",        "-lineinfo", "-o",        cubin.string(),
                                       source.string(), "-keep",     "-keep-dir", kept.string()};
    bool names_target = false;
    for (const std::string& flag : flags) {
      names_target = names_target || flag.starts_with("-arch") || contains(flag, "-gencode") ||
                     flag.starts_with("--gpu-architecture") || flag.starts_with("--generate-code");
      arguments.push_back(flag);
    }
    if (!names_target) arguments.push_back("-arch=" + arch_name_ + (generation_ >= 90 ? "a" : ""));
    run_cuda_tool("nvcc", arguments, folder);
    add_cubin(cubin);
    keep_types(kept / "kernels.ptx");
  }

  void keep_types(const std::filesystem::path& ptx) {
    if (!units.empty() && std::filesystem::exists(ptx)) units.back().ptx = read_bytes(ptx);
  }

  std::set<std::filesystem::path> extracted(const std::filesystem::path& fat, const std::string& option,
                                            const std::string& names) {
    const std::filesystem::path folder = new_folder();
    run_cuda_tool("cuobjdump", {option, names, fat.string()}, folder);
    std::set<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) files.insert(entry.path());
    return files;
  }

  /// cuobjdump names each cubin NAME.NUMBER.TARGET.cubin.
  void extract() {
    const std::string whole = read_bytes(path_);
    if (contains(whole, hip_section)) other_targets.insert("AMD's GPUs");
    if (!contains(whole, fatbin_magic)) return;  // cuobjdump takes that for an error
    fat_files_.push_back(path_);
    const auto target_in = [](const std::filesystem::path& name) {
      return name.stem().extension().string().erase(0, 1);
    };
    const std::string listed = run_cuda_tool("cuobjdump", {"-lelf", path_.string()});
    std::set<std::string> wanted;
    std::set<std::string> others;
    for (const std::string_view line : split(listed, "\n")) {
      if (line.starts_with("ELF file"))
        (runs(target_in(line)) ? wanted : others).insert("." + target_in(line) + ".cubin");
    }
    if (!others.empty()) other_cubins_.emplace_back(path_, fmt::to_string(fmt::join(others, ",")));
    if (wanted.empty()) return;
    for (const std::filesystem::path& file :
         extracted(path_, "-xelf", fmt::to_string(fmt::join(wanted, ",")))) {
      if (runs(target_in(file))) add_cubin(file);
    }
  }

  void open_triton_code() override {
    const std::filesystem::path cubin = std::filesystem::path(path_).replace_extension(".cubin");
    within(cubin.filename().string(), [&] { add_cubin(cubin); });
    keep_types(std::filesystem::path(path_).replace_extension(".ptx"));
  }

  int generation_;
  std::vector<std::filesystem::path> fat_files_;  ///< which may hold several targets, and PTX
  std::vector<std::pair<std::filesystem::path, std::string>> other_cubins_;  ///< the ends of their names
  bool has_ptx_ = false;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
