// Files with HIP kernels in them, of any kind. LLVM's tools make a linked code object of each, and list its
// code.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/code_object.hpp>
#include <rafter/isa/amdgpu/decoder.hpp>

namespace rafter::io::detail {

class hip_binary final : public gpu_binary {
 public:
  explicit hip_binary(const gpu_architecture& arch)
      : gpu_binary(arch), family_(amdgpu::family_of(arch.known_as())) {}

  [[nodiscard]] following::kernel_decoder decoder_of(const code_unit& unit,
                                                     const std::set<std::string>& entries) const override {
    struct listed_code {
      std::shared_ptr<const amdgpu::code_object> object;
      std::string dump;
      std::vector<amdgpu::statement> statements = amdgpu::statements_in(dump);
    };
    const std::shared_ptr<const amdgpu::code_object>& object = objects_.at(unit.file);
    const std::string symbols = "--disassemble-symbols=" + labels_for(*object, entries);
    const std::shared_ptr<listed_code> listed(
        new listed_code{object, run_on(unit.file, "llvm-objdump", {"--mcpu=" + unit.target, "-z"}, symbols)});
    if (contains(*object->bytes, ".debug_line") && !listed->statements.empty()) {
      std::string addresses;
      for (const amdgpu::statement& s : listed->statements) addresses += fmt::format("{:#x}\n", s.address);
      amdgpu::add_lines(listed->statements, run_on(unit.file, "llvm-symbolizer",
                                                   {"--functions=none", "--inlines", "--obj"}, addresses));
    }
    return [listed, arch = arch_](const std::string& entry) {
      return amdgpu::decoder(*listed->object, listed->statements, entry, arch).decode();
    };
  }

  [[nodiscard]] following::kernel_code outline_of(const placed_kernel& k) const override {
    following::kernel_code code{k.symbol->name, k.unit->target};
    amdgpu::read_resources(objects_.at(k.unit->file)->kernels.at(k.symbol->name), family_, code);
    return code;
  }

  [[nodiscard]] std::vector<std::string> objects_without_code() const override { return unlinked_; }

 private:
  /// The kernels' labels, and those of all that they might call.
  static std::string labels_for(const amdgpu::code_object& object, const std::set<std::string>& entries) {
    std::map<std::uint64_t, std::uint64_t> unwanted;  // from their starts to their ends
    for (const amdgpu::named_range& f : object.functions) {
      if (object.kernels.contains(f.name) && !entries.contains(f.name))
        unwanted[f.address] = f.address + f.size;
    }
    for (const std::string& entry : entries) unwanted.erase(object.kernels.at(entry).entry);
    std::set<std::string_view> names;
    for (const amdgpu::named_range& label : object.labels) {
      const auto after = unwanted.upper_bound(label.address);
      if (after == unwanted.begin() || std::prev(after)->second <= label.address) names.insert(label.name);
    }
    return fmt::to_string(fmt::join(names, ","));
  }

  /// `more` are arguments too, and go through a file since they may be many.
  static std::string run_on(const std::filesystem::path& file, const std::string& tool,
                            std::vector<std::string> arguments, const std::string& more) {
    const scratch_folder own;
    replace_files({{own.path() / "arguments", more}});
    arguments.insert(arguments.end(), {file.string(), "@" + (own.path() / "arguments").string()});
    return run_llvm_tool(tool, std::move(arguments));
  }

  void read(const std::string& start) override {
    const bool is_binary = machine_of(start) != 0 || start.starts_with(archive_magic) ||
                           start.starts_with(bundle_magic) || start.starts_with(compressed_magic) ||
                           start.starts_with(fatbin_magic) || start.starts_with(bitcode_magic);
    if (is_binary) return add_bytes(read_bytes(path_), path_.string());
    const std::string text = read_text(path_);
    const std::vector<std::string_view> parts = parts_of_assembly(text);
    for (const std::string_view part : parts) add_assembly(part);
    if (contains(text, "sm_") && !contains(text, "amdgcn")) other_targets.insert("NVIDIA's GPUs");
    if (units.empty() && other_targets.empty())
      refuse(contains(text, "elf64-amdgpu")
                 ? "is a disassembly, which lacks the kernels' metadata; give the code object itself"
                 : "is no assembly for AMD's GPUs: it has no .amdgcn_target");
  }

  void add_bytes(std::string_view bytes, std::string_view name) {
    if (bytes.starts_with(archive_magic)) {
      for (const auto& member : members_of(bytes)) {
        if (machine_of(member.second) != 0)
          within(excerpt(member.first), [&] { add_bytes(member.second, member.first); });
      }
    } else if (machine_of(bytes) == EM_AMDGPU) {
      add_code_object(bytes);
    } else if (machine_of(bytes) == EM_CUDA || bytes.starts_with(fatbin_magic)) {
      other_targets.insert("NVIDIA's GPUs");
    } else if (machine_of(bytes) != 0) {
      add_host_file(bytes, name);
    } else if (bytes.starts_with(bitcode_magic)) {
      note_unlinked(name);
    } else {
      for (const bundle& b : bundles_in(bytes)) add_bundle(b, name);
    }
  }

  void add_host_file(std::string_view bytes, std::string_view name) {
    for (const elf_section& s : sections_of(bytes)) {
      if (s.name == hip_section) {
        for (const bundle& b : bundles_in(s.contents)) add_bundle(b, name);
      }
      if ((s.name.starts_with(bundle_magic) && contains(s.name, "amdgcn")) || s.name == ".llvm.offloading")
        note_unlinked(name);
      if (s.name == ".nv_fatbin") other_targets.insert("NVIDIA's GPUs");
    }
  }

  void note_unlinked(std::string_view name) {
    if (unlinked_.empty() || unlinked_.back() != name) unlinked_.emplace_back(name);
  }

  void add_bundle(const bundle& b, std::string_view name) {
    const auto add_entry = [&](std::string_view contents) {
      machine_of(contents) == EM_AMDGPU ? add_code_object(contents) : note_unlinked(name);
    };
    for (const bundle_entry& entry : b.entries) {
      if (!target_of_entry(entry.id).empty()) add_entry(entry.contents);
    }
    if (b.compressed.empty()) return;
    const std::filesystem::path packed = written("bundle", b.compressed);
    const std::string input = "--input=" + packed.string();
    const std::string ids = run_llvm_tool("clang-offload-bundler", {"--list", "--type=o", input});
    for (const std::string_view id : split(ids, "\n")) {
      if (target_of_entry(id).empty() || fit_of(target_of_entry(id)) == 0) continue;
      const std::filesystem::path output = packed.parent_path() / "entry";
      run_llvm_tool(
          "clang-offload-bundler",
          {"--unbundle", "--type=o", input, fmt::format("--targets={}", id), "--output=" + output.string()});
      add_entry(read_bytes(output));
    }
  }

  /// 0 if the device cannot run it.
  int fit_of(std::string_view target) {
    if (target == arch_.name) return 3;
    if (target == arch_name_) return 2;
    if (target == family_.generic && !target.empty()) return 1;
    other_targets.insert(excerpt(target));
    return 0;
  }

  std::filesystem::path written(std::string_view name, std::string_view bytes) {
    std::filesystem::path file = new_folder() / name;
    replace_files({{file, std::string(bytes)}});
    return file;
  }

  void add_code_object(std::string_view bytes) {
    if (record_at<Elf64_Ehdr>(bytes, 0).e_type == ET_REL) return link_object(written("kernels.o", bytes));
    const auto object =
        std::make_shared<const amdgpu::code_object>(code_object_reader(std::string(bytes)).read());
    const int fit = fit_of(object->target);
    if (fit == 0) {
      for (const auto& entry : object->kernels) other_kernels_.insert(entry.first);
      return;
    }
    // Cards mostly run with xnack off and sramecc on.
    const int unusual =
        (contains(object->features, "xnack+") ? 2 : 0) + (contains(object->features, "sramecc-") ? 1 : 0);
    units.push_back({.target = object->target,
                     .fit = 4 * fit - unusual,
                     .kernels = kernels_of(*object),
                     .file = written("kernels.co", bytes),
                     .compiler = object->compiler});
    objects_[units.back().file] = object;
  }

  void link_object(const std::filesystem::path& object) {
    const std::filesystem::path linked = object.parent_path() / "linked.co";
    run_llvm_tool("ld.lld", {"-shared", object.string(), "-o", linked.string()});
    add_code_object(read_bytes(linked));
  }

  /// Where it has no lines of a source, its own lines serve.
  void add_assembly(std::string_view text) {
    const std::string_view triple = between(between(text, ".amdgcn_target", "\n"), "\"", "\"");
    const std::string_view target = between(triple, "--", ":");
    if (target.empty() || fit_of(target) == 0) return;
    std::string name = path_.string();
    std::erase_if(name, [](char c) { return c == '"' || c == '\\' || c == '\n'; });
    const std::filesystem::path source = written("kernels.s", fmt::format("# 1 \"{}\"\n{}", name, text));
    const std::filesystem::path object = source.parent_path() / "kernels.o";
    std::vector<std::string> arguments{"-triple=amdgcn-amd-amdhsa",
                                       fmt::format("-mcpu={}", target),
                                       "-filetype=obj",
                                       "-I",
                                       path_.parent_path().string(),
                                       source.string(),
                                       "-o",
                                       object.string()};
    for (const std::string_view feature :
         split(triple.substr(std::min(triple.find(':'), triple.size())), ":"))
      arguments.push_back(fmt::format("-mattr={}{}", feature.back(), feature.substr(0, feature.size() - 1)));
    if (family_.is_rdna() && trim(between(text, ".amdhsa_wavefront_size32", "\n")) == "0")
      arguments.emplace_back("-mattr=+wavefrontsize64");
    if (!contains(text, ".loc\t") && !contains(text, ".loc ")) arguments.emplace_back("-g");
    try {
      run_llvm_tool("llvm-mc", arguments);
    } catch (const error& e) {
      refuse(e.what(), contains(text, "clang version")
                           ? "\nSet RAFTER_LLVM_TOOLS to the tools of the compiler that wrote it."
                           : "");
    }
    link_object(object);
  }

  /// HIPCXX names another compiler than hipcc, as it does for CMake.
  void compile(const std::vector<std::string>& flags, const std::filesystem::path& folder) override {
    const std::string compiler(environment("HIPCXX").empty() ? "hipcc" : environment("HIPCXX"));
    std::vector<std::filesystem::path> folders = program_folders("ROCM_PATH");
    folders.insert(folders.end(), {"/opt/rocm/bin", "."});
    const std::optional<std::filesystem::path> program = program_in(folders, compiler);
    if (!program)
      refuse("needs ", compiler, ", which is neither in ROCm nor on the PATH; or give the compiled file");
    const std::filesystem::path source = including_source("hipcc", "kernels.hip", flags);
    const std::filesystem::path output = source.parent_path() / "kernels.co";
    std::vector<std::string> arguments{
        "-O3", "-gline-tables-only", "--cuda-device-only", "-c", source.string(), "-o", output.string()};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    if (std::none_of(flags.begin(), flags.end(),
                     [](const std::string& flag) { return flag.starts_with("--offload-arch"); }))
      arguments.push_back(target_flag());
    try {
      run_tool(*program, arguments, folder);
    } catch (const error& e) {
      refuse(e.what(), contains(e.what(), "invalid target ID")
                           ? "\nSet HIPCXX to a compiler that knows this GPU."
                           : "");
    }
    add_bytes(read_bytes(output), path_.string());
  }

  void open_triton_code() override {
    const std::filesystem::path code = std::filesystem::path(path_).replace_extension(".hsaco");
    within(code.filename().string(), [&] { add_code_object(read_bytes(code)); });
  }

  [[nodiscard]] std::string why_no_kernels() const override {
    return unlinked_.empty() ? "holds no HIP kernel"
                             : "holds no HIP kernel; with -fgpu-rdc, only the linked program has them";
  }
  [[nodiscard]] std::string target_flag() const override { return "--offload-arch=" + arch_name_; }

  static constexpr std::string_view bitcode_magic = "BC\xc0\xde";

  const amdgpu::family& family_;
  std::map<std::filesystem::path, std::shared_ptr<const amdgpu::code_object>>
      objects_;  ///< by their units' files
  std::vector<std::string> unlinked_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
