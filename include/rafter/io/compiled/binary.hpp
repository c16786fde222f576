// Files with GPU kernels in them, as the pieces of code that one device can run. Each vendor has its own
// kinds.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <memory>
#include <set>

#include <fmt/ranges.h>

#include <rafter/device/gpu.hpp>
#include <rafter/io/compiled/bundle.hpp>
#include <rafter/io/compiled/tools.hpp>
#include <rafter/io/json.hpp>
#include <rafter/isa/steps.hpp>

namespace rafter::io::detail {

/// The files that a launch names under `key`, at any depth.
inline std::vector<std::string> files_under(const char* key, const json& launch) {
  std::vector<std::string> names;
  for (std::vector<const json*> open{&launch}; !open.empty();) {
    const json& j = *open.back();
    open.pop_back();
    if (j.contains(key) && j[key].is_string()) names.push_back(j[key].get<std::string>());
    for (const json& inner : j) {
      if (inner.is_structured()) open.push_back(&inner);
    }
  }
  return names;
}

namespace following = model::following;

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
inline constexpr std::string_view hip_section = ".hip_fatbin";

struct kernel_symbol {
  std::string name;  ///< mangled
  std::size_t index = 0;
  std::string
      body{};  ///< a digest of its instructions; empty for a template, which is one kernel in all files
  std::string digest{};  ///< of all in its file that it may depend on, but for its lines
};

/// One cubin, module of PTX, listing or code object.
struct code_unit {
  std::string target;
  int fit = 0;  ///< higher for a target that is more nearly the device's own
  bool linked = true;
  std::vector<kernel_symbol> kernels{};
  std::filesystem::path file{};  ///< of a cubin or of PTX
  bool is_ptx = false;
  std::string ptx{};  ///< its own, or that of which it was made: it has the parameters' types
  following::kernel_decoder decoder{};  ///< of a listing, which needs no tool
  std::string compiler{};

  /// Of several that have one kernel, a driver takes the highest.
  [[nodiscard]] std::tuple<bool, bool, int> rank() const { return {!is_ptx, linked, fit}; }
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

class gpu_binary {
 public:
  std::vector<code_unit> units;  ///< the best for the device first
  std::optional<triton_launch> triton;
  std::set<std::string> other_targets;  ///< that the file has, and the device cannot run

  explicit gpu_binary(const gpu_architecture& arch) : arch_(arch), arch_name_(arch.known_as()) {}
  virtual ~gpu_binary() = default;

  /// `flags` are the compiler's, for a source file, and are relative to `folder`.
  void add(const std::filesystem::path& path, const std::vector<std::string>& flags = {},
           const std::filesystem::path& folder = ".") {
    path_ = std::filesystem::absolute(path);
    std::string start(64, '\0');
    start.resize(static_cast<std::size_t>(open_input(path).read(start.data(), 64).gcount()));
    if (!flags.empty() && !is_source(path))
      refuse("flags are for a .cu or .hip source, and this is compiled already");
    if (is_source(path)) {
      compile(flags, folder);
    } else if (path.extension() == ".json") {
      read_triton_launch();
      open_triton_code();
    } else {
      read(start);
    }
    sort_units();
  }

  static bool is_source(const std::filesystem::path& path) {
    return path.has_extension() &&
           contains(".cu .cuh .hip .cpp .cc .cxx ", lower(path.extension().string()) + " ");
  }

  void require_kernels() const {
    if (std::any_of(units.begin(), units.end(), [](const code_unit& u) { return !u.kernels.empty(); }))
      return;
    if (other_targets.empty())
      refuse(why_no_kernels(), is_source(path_) ? "; a template must be instantiated in it" : "");
    const bool same_vendor = !other_targets.begin()->ends_with("GPUs");
    refuse("has no code for ", arch_name_, ", only for ", fmt::to_string(fmt::join(other_targets, ", ")),
           same_vendor ? "; compile it with " + target_flag() : "; choose one of those with --device");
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

  /// What the source gives a variable; empty if that is nothing.
  [[nodiscard]] std::string initial_bytes_of(std::string_view variable) const {
    for (const code_unit& unit : units) {
      if (unit.is_ptx || unit.file.empty()) continue;
      const std::string bytes = read_bytes(unit.file);
      if (const std::string_view found = contents_of_symbol(bytes, variable); !found.empty())
        return std::string(found);
    }
    return {};
  }

  /// Of at least these kernels. Several threads may ask at once.
  [[nodiscard]] virtual following::kernel_decoder decoder_of(const code_unit& unit,
                                                             const std::set<std::string>& entries) const = 0;

  /// Only a kernel's parameters and resources, which take no disassembler.
  [[nodiscard]] virtual following::kernel_code outline_of(const placed_kernel& k) const = 0;

  /// Returns whether there is more to look at.
  virtual bool fall_back_on_ptx() { return false; }
  virtual void link() {}

  /// The symbols of those that have only code that the device cannot run.
  virtual std::vector<std::string> kernels_of_other_targets() {
    std::set<std::string> symbols = other_kernels_;
    for (const placed_kernel& k : best_kernels()) symbols.erase(k.symbol->name);
    return {symbols.begin(), symbols.end()};
  }

  /// The objects, alone or in an archive, that get their machine code only when they are linked.
  [[nodiscard]] virtual std::vector<std::string> objects_without_code() const = 0;

 protected:
  // These add the units of `path_`. `start` is its first bytes.
  virtual void read(const std::string& start) = 0;
  virtual void compile(const std::vector<std::string>& flags, const std::filesystem::path& folder) = 0;
  virtual void open_triton_code() = 0;

  [[nodiscard]] virtual std::string why_no_kernels() const = 0;
  [[nodiscard]] virtual std::string target_flag() const = 0;

  std::filesystem::path new_folder() {
    std::filesystem::path folder = scratch_.path() / std::to_string(folders_++);
    std::filesystem::create_directory(folder);
    return folder;
  }

  void sort_units() {
    std::stable_sort(units.begin(), units.end(),
                     [](const code_unit& a, const code_unit& b) { return a.rank() > b.rank(); });
  }

  /// nvcc and hipcc hand their arguments on through a shell. So the file's name goes into an #include
  /// instead, and a flag must hold nothing that a shell would expand. Returns the source with that #include.
  std::filesystem::path including_source(std::string_view compiler, std::string_view name,
                                         const std::vector<std::string>& flags) {
    if (path_.string().find_first_of("\"\n") != std::string::npos)
      refuse(compiler, " cannot compile a file with a quote or a line break in its path");
    for (const std::string& flag : flags) {
      const bool quoted = flag.starts_with("-D") || flag.starts_with("-I");  // by the compiler
      if (const std::size_t at = flag.find_first_of(quoted ? "$`\"\\;|&\n" : "$`\"\\;|&\n<>()*?~'#{}");
          at != std::string::npos)
        refuse(compiler, " would give the flag '", excerpt(flag), "' to a shell; leave out its ",
               excerpt(flag.substr(at, 1)));
    }
    std::filesystem::path source = new_folder() / name;
    replace_files({{source, fmt::format("#include \"{}\"\n", path_.string())}});
    return source;
  }

  std::filesystem::path path_;  ///< the last that was added
  gpu_architecture arch_;
  std::string arch_name_;
  std::set<std::string> other_kernels_;  ///< that have been seen in code for other devices

 private:
  void read_triton_launch() {
    const json j = read_json(path_);
    if (!j.is_object() || !j.contains("num_warps"))
      refuse("is no kernel of Triton's cache: it has no num_warps");
    const auto figure = [&j](const char* key, int otherwise) {
      return j.contains(key) ? within(key, [&] { return as_int(j[key]); }) : otherwise;
    };
    triton = {std::int64_t{figure("num_warps", 0)} * figure("warp_size", arch_.wave), figure("shared", 0),
              std::max(1, figure("num_ctas", 1)),
              j.count("global_scratch_size") + j.count("profile_scratch_size")};
  }

  scratch_folder scratch_;
  int folders_ = 0;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
