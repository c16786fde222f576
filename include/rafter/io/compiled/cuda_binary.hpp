// Files with CUDA kernels in them, of any kind, as the listings of those that a device can run.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>

#include <fmt/ranges.h>

#include <rafter/device/gpu.hpp>
#include <rafter/io/compiled/cubin.hpp>
#include <rafter/io/compiled/tools.hpp>
#include <rafter/io/json.hpp>
#include <rafter/isa/sass/driver.hpp>
#include <rafter/isa/sass/listing.hpp>

namespace rafter::io::detail {

namespace sass = model::following::sass;

/// Listings, with the text that they view.
struct held_listings {
  std::string text;
  std::vector<sass::listing> all;

  explicit held_listings(std::string printed)
      : text(std::move(printed)), all(sass::listing_reader().read(text)) {}
};

/// One cubin, one module of PTX, or one listing.
struct code_unit {
  std::string target;
  bool linked = true;
  std::vector<kernel_symbol> kernels{};
  std::filesystem::path file{};  ///< of a cubin or of PTX
  bool is_ptx = false;
  std::string ptx{};  ///< its own, or that of which it was made: it has the parameters' types
  std::shared_ptr<const sass::listing> listed{};
  std::string compiler{};

  /// Of several that have one kernel, a driver takes the highest.
  [[nodiscard]] std::tuple<bool, bool, int, bool> rank() const {
    return {!is_ptx, linked, sass::generation_of(target), target.ends_with('a')};
  }
};

struct placed_kernel {
  const code_unit* unit = nullptr;
  const kernel_symbol* symbol = nullptr;
};

/// What Triton's cache says of a kernel's launch.
struct triton_launch {
  std::int64_t threads = 0;
  std::int64_t shared = 0;
  std::int64_t cluster = 1;
  std::size_t hidden_arguments = 0;  ///< pointers to scratch memory, after the kernel's own
};

class cuda_binary {
 public:
  std::vector<code_unit> units;  ///< the best for the device first
  std::optional<triton_launch> triton;
  std::set<std::string> other_targets;  ///< that the file has, and the device cannot run

  explicit cuda_binary(const gpu_architecture& arch)
      : arch_(arch.known_as()),
        generation_(sass::generation_of(arch.known_as())),
        on_nvidia_(arch.vendor == vendor::nvidia) {}

  /// `flags` are nvcc's, for a source file, and are relative to `folder`.
  void add(const std::filesystem::path& path, const std::vector<std::string>& flags = {},
           const std::filesystem::path& folder = ".") {
    path_ = std::filesystem::absolute(path);
    std::string start(64, '\0');
    start.resize(static_cast<std::size_t>(open_input(path).read(start.data(), 64).gcount()));
    if (!on_nvidia_ || path.extension() == ".hip" || machine_of(start) == EM_AMDGPU)
      refuse("rafter reads compiled kernels only for NVIDIA's GPUs",
             on_nvidia_ ? "" : ", and the device is " + arch_);
    if (!flags.empty() && !is_source(path))
      refuse("flags are for a .cu source, and this is compiled already");
    constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
    if (is_source(path)) {
      compile(flags, folder);
    } else if (machine_of(start) == EM_CUDA) {
      add_cubin(path_);
    } else if (machine_of(start) != 0 || start.starts_with("!<arch>") || start.starts_with(fatbin_magic)) {
      extract();
    } else if (path.extension() == ".json") {
      open_triton_kernel();
    } else {
      add_text(read_text(path_));
    }
    sort_units();
  }

  static bool is_source(const std::filesystem::path& path) {
    const std::string extension = lower(path.extension().string());
    return extension == ".cu" || extension == ".cuh";
  }

  void require_kernels() const {
    if (std::any_of(units.begin(), units.end(), [](const code_unit& u) { return !u.kernels.empty(); }))
      return;
    if (other_targets.empty())
      refuse("holds no CUDA kernel",
             is_source(path_) ? "; a template must be instantiated in it"
                              : (fat_files_.empty() ? "" : "; with -dlto, only the linked program has them"));
    refuse("has no code for ", arch_, ", only for ", fmt::to_string(fmt::join(other_targets, ", ")),
           "; compile it with -arch=", arch_);
  }

  /// Adds the PTX that a library holds beside its machine code. Returns whether there is more to look at.
  bool fall_back_on_ptx() {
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

  /// Each in its best architecture. Several units may have a kernel of one name.
  [[nodiscard]] std::vector<placed_kernel> best_kernels() const {
    std::vector<placed_kernel> best;
    std::map<std::string_view, const code_unit*> taken;
    for (const code_unit& unit : units) {
      for (const kernel_symbol& k : unit.kernels) {
        if (taken.try_emplace(k.name, &unit).first->second->rank() == unit.rank())
          best.push_back({&unit, &k});
      }
    }
    return best;
  }

  /// Links the kernels that -rdc has left unlinked, as a program with all these files would.
  void link() {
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

  /// The symbols of those that have only code that the device cannot run.
  std::vector<std::string> kernels_of_other_targets() {
    std::set<std::string> symbols = other_kernels_;
    for (const auto& [fat, names] : other_cubins_) {
      for (const std::filesystem::path& file : extracted(fat, "-xelf", names)) {
        for (const kernel_symbol& k : summarise_cubin(read_bytes(file)).kernels) symbols.insert(k.name);
      }
    }
    for (const placed_kernel& k : best_kernels()) symbols.erase(k.symbol->name);
    return {symbols.begin(), symbols.end()};
  }

  /// The objects, alone or in an archive, that have only NVVM's code for link-time optimisation.
  [[nodiscard]] std::vector<std::string> objects_without_code() const {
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

  /// Of at least these kernels, and what they call. Several threads may ask at once.
  [[nodiscard]] std::shared_ptr<const sass::listing> listing_of(const code_unit& unit,
                                                                const std::set<std::string>& entries) const {
    if (unit.listed) return unit.listed;
    const scratch_folder own;
    const std::filesystem::path cubin = unit.is_ptx ? own.path() / "kernels.cubin" : unit.file;
    if (unit.is_ptx) {
      const std::string target = sass::generation_of(unit.target) == generation_ ? unit.target : arch_;
      std::vector<std::string> arguments{"-arch=" + target, "-lineinfo", "-o", cubin.string(),
                                         unit.file.string()};
      if (entries.size() == 1) arguments.push_back("--entry=" + *entries.begin());
      run_cuda_tool("ptxas", arguments);
    }
    std::vector<std::string> arguments{"-gi", "-hex", "-ndf", cubin.string()};
    const cubin_summary summary = summarise_cubin(read_bytes(cubin));
    std::vector<std::size_t> indices;
    for (const kernel_symbol& k : summary.kernels) {
      if (entries.contains(k.name)) indices.push_back(k.index);
    }
    if (indices.size() < summary.kernels.size() && !summary.has_separate_functions)
      arguments.insert(arguments.end(), {"-fun", fmt::to_string(fmt::join(indices, ","))});
    const auto held = std::make_shared<const held_listings>(run_cuda_tool("nvdisasm", arguments));
    return {held, held->all.data()};
  }

 private:
  std::filesystem::path new_folder() {
    std::filesystem::path folder = scratch_.path() / std::to_string(folders_++);
    std::filesystem::create_directory(folder);
    return folder;
  }

  void sort_units() {
    std::stable_sort(units.begin(), units.end(),
                     [](const code_unit& a, const code_unit& b) { return a.rank() > b.rank(); });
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
    code_unit unit{std::string(target_of(text)), true, {}, file, true, std::move(text)};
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
    const auto held = std::make_shared<const held_listings>(std::move(text));
    digest whole = digest().add(held->text);
    for (const sass::listing& l : held->all) {
      if (!runs(l.arch)) continue;
      code_unit& unit =
          units.emplace_back(code_unit{.target = l.arch, .linked = l.linked, .listed = {held, &l}});
      for (const std::string_view name : l.kernels)
        unit.kernels.push_back({.name = std::string(name), .digest = whole.add(name).text()});
    }
  }

  /// nvcc hands its arguments on through a shell. So the file's name goes into an #include instead, and a
  /// flag must hold nothing that a shell would expand.
  void compile(const std::vector<std::string>& flags, const std::filesystem::path& folder) {
    if (path_.string().find_first_of("\"\n") != std::string::npos)
      refuse("nvcc cannot compile a file with a quote or a line break in its path");
    const std::filesystem::path kept = new_folder();
    const std::filesystem::path source = kept / "kernels.cu";
    const std::filesystem::path cubin = kept / "kernels.cubin";
    replace_files({{source, fmt::format("#include \"{}\"\n", path_.string())}});
    std::vector<std::string> arguments{"-cubin",        "-lineinfo", "-o",        cubin.string(),
                                       source.string(), "-keep",     "-keep-dir", kept.string()};
    bool names_target = false;
    for (const std::string& flag : flags) {
      const bool quoted = flag.starts_with("-D") || flag.starts_with("-I");  // by nvcc
      if (const std::size_t at = flag.find_first_of(quoted ? "$`\"\\;|&\n" : "$`\"\\;|&\n<>()*?~'#{}");
          at != std::string::npos)
        refuse("nvcc would give the flag '", excerpt(flag), "' to a shell; leave out its ",
               excerpt(flag.substr(at, 1)));
      names_target = names_target || flag.starts_with("-arch") || contains(flag, "-gencode") ||
                     flag.starts_with("--gpu-architecture") || flag.starts_with("--generate-code");
      arguments.push_back(flag);
    }
    if (!names_target) arguments.push_back("-arch=" + arch_ + (generation_ >= 90 ? "a" : ""));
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
    if (!contains(whole, "\x50\xed\x55\xba")) return;  // cuobjdump takes that for an error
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

  void open_triton_kernel() {
    const json j = read_json(path_);
    const std::filesystem::path cubin = std::filesystem::path(path_).replace_extension(".cubin");
    if (!j.is_object() || !j.contains("num_warps"))
      refuse("is no kernel of Triton's cache: it has no num_warps");
    const auto figure = [&j](const char* key, int otherwise) {
      return j.contains(key) ? within(key, [&] { return as_int(j[key]); }) : otherwise;
    };
    triton = {std::int64_t{figure("num_warps", 0)} * 32, figure("shared", 0),
              std::max(1, figure("num_ctas", 1)),
              j.count("global_scratch_size") + j.count("profile_scratch_size")};
    within(cubin.filename().string(), [&] { add_cubin(cubin); });
    keep_types(std::filesystem::path(path_).replace_extension(".ptx"));
  }

  std::filesystem::path path_;  ///< the last that was added
  std::string arch_;
  int generation_;
  bool on_nvidia_;
  scratch_folder scratch_;
  int folders_ = 0;
  std::vector<std::filesystem::path> fat_files_;  ///< which may hold several targets, and PTX
  std::vector<std::pair<std::filesystem::path, std::string>> other_cubins_;  ///< the ends of their names
  std::set<std::string> other_kernels_;  ///< that have been seen in code for other devices
  bool has_ptx_ = false;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
