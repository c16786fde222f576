// Reads one of AMD's code objects, all but its instructions: its metadata, its symbols and its data.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/binary.hpp>
#include <rafter/isa/amdgpu/listing.hpp>
#include <rafter/kernel/compiled.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::detail {

namespace amdgpu = model::following::amdgpu;

class code_object_reader {
 public:
  explicit code_object_reader(std::string bytes)
      : object_{std::make_shared<const std::string>(std::move(bytes))} {}

  amdgpu::code_object read() {
    constexpr int first_abi = 2;  // which is code object 4
    const auto header = record_at<Elf64_Ehdr>(*object_.bytes, 0);
    if (header.e_ident[EI_ABIVERSION] < first_abi)
      refuse("is a code object of version 3 or older; compile it with -mcode-object-version=4 or later");
    sections_ = sections_of(*object_.bytes);
    for (const elf_section& s : sections_) {
      if (s.header.sh_type == SHT_SYMTAB || s.header.sh_type == SHT_DYNSYM) read_symbols(s);
      if (s.name == ".comment") object_.compiler = compiler_in(s.contents);
    }
    list_ranges();
    for (const elf_section& s : sections_) {
      if (s.header.sh_type == SHT_NOTE) read_notes(s.contents);
      if (s.header.sh_type == SHT_RELA && s.header.sh_link < sections_.size()) read_pointers(s);
    }
    if (object_.target.empty())
      refuse("has no metadata, without which no kernel can be launched; assembly needs its .amdgpu_metadata");
    if (symbols_.contains("__ockl_get_local_id") || symbols_.contains("__ockl_get_group_id"))
      object_.compiler += " with -O0";
    return std::move(object_);
  }

 private:
  static std::string compiler_in(std::string_view comment) {
    const std::string_view version = between(comment, "clang version ", " ");
    return version.empty() ? "" : "clang " + excerpt(string_at(version, 0), 20);
  }

  /// For metadata that was written by hand. The numbers are LLVM's EF_AMDGPU_MACH.
  [[nodiscard]] std::string_view target_in_header() const {
    constexpr std::pair<Elf64_Word, std::string_view> machines[] = {
        {0x2f, "gfx906"},  {0x30, "gfx908"},  {0x3f, "gfx90a"},  {0x4c, "gfx942"},  {0x4f, "gfx950"},
        {0x36, "gfx1030"}, {0x37, "gfx1031"}, {0x38, "gfx1032"}, {0x41, "gfx1100"}, {0x46, "gfx1101"},
        {0x47, "gfx1102"}, {0x43, "gfx1150"}, {0x4a, "gfx1151"}, {0x48, "gfx1200"}, {0x4e, "gfx1201"}};
    for (const auto& [number, name] : machines) {
      if (number == (record_at<Elf64_Ehdr>(*object_.bytes, 0).e_flags & 0xff)) return name;
    }
    return "an unknown GPU of AMD's";
  }

  void read_symbols(const elf_section& table) {
    for (const elf_symbol& s : symbols_in(table, sections_)) {
      if (s.entry.st_shndx != SHN_UNDEF && s.entry.st_shndx < sections_.size() && !s.name.empty()) {
        symbols_.emplace(s.name, s.entry);
        if ((sections_[s.entry.st_shndx].header.sh_flags & SHF_EXECINSTR) != 0)
          object_.labels.push_back({std::string(s.name), s.entry.st_value});
      }
    }
  }

  /// A function in assembly that was written by hand may have no size, and then lasts until the next.
  void list_ranges() {
    constexpr std::uint64_t largest_variable = std::uint64_t{1} << 38;
    std::set<std::uint64_t> starts;
    const auto is_function = [this](std::string_view name, const Elf64_Sym& s) {
      return ELF64_ST_TYPE(s.st_info) == STT_FUNC || symbols_.contains(std::string(name) + ".kd");
    };
    for (const auto& [name, s] : symbols_) {
      if (is_function(name, s)) starts.insert(s.st_value);
    }
    for (auto& [name, s] : symbols_) {
      const Elf64_Shdr& home = sections_[s.st_shndx].header;
      const auto next = starts.upper_bound(s.st_value);
      if (is_function(name, s) && s.st_size == 0)
        s.st_size = (next != starts.end() ? *next : home.sh_addr + home.sh_size) - s.st_value;
      const amdgpu::named_range range{std::string(name), s.st_value, std::min(s.st_size, largest_variable),
                                      contents_of(s, sections_)};
      if ((home.sh_flags & SHF_EXECINSTR) != 0) {
        if (is_function(name, s)) object_.functions.push_back(range);
      } else if (s.st_size > 0 && !name.ends_with(".kd") && !name.starts_with("__hip_cuid") &&
                 !contains(name, "__HIP_Coordinates")) {
        object_.variables.push_back(range);
      }
    }
    for (const elf_section& s : sections_) {
      if (s.name.starts_with(".rodata") || s.name.starts_with(".data") || s.name == ".bss" ||
          s.name == ".got")
        object_.variables.push_back({std::string(s.name), s.header.sh_addr,
                                     std::min(s.header.sh_size, largest_variable), s.contents,
                                     /*is_section=*/true});
    }
  }

  /// A loader only adds its base or a symbol's address to a number.
  void read_pointers(const elf_section& relocations) {
    const std::vector<elf_symbol> symbols = symbols_in(sections_[relocations.header.sh_link], sections_);
    for (std::size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.contents.size();
         at += sizeof(Elf64_Rela)) {
      const auto r = record_at<Elf64_Rela>(relocations.contents, at);
      const std::size_t symbol = ELF64_R_SYM(r.r_info);
      object_.pointers[r.r_offset] = (symbol < symbols.size() ? symbols[symbol].entry.st_value : 0) +
                                     static_cast<std::uint64_t>(r.r_addend);
    }
  }

  void read_notes(std::string_view notes) {
    constexpr Elf64_Word metadata = 32;
    const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
    for (std::size_t at = 0; at < notes.size();) {
      const auto note = record_at<Elf64_Nhdr>(notes, at);
      at += sizeof note + padded(note.n_namesz);
      if (note.n_type == metadata && at <= notes.size())
        within("its metadata", [&] { read_metadata(notes.substr(at, note.n_descsz)); });
      at += padded(note.n_descsz);
    }
  }

  void read_metadata(std::string_view packed) {
    try {
      const json all = parse_msgpack(packed);
      object_.target = all.contains("amdhsa.target") ? between(as_text(all["amdhsa.target"]), "--", ":")
                                                     : target_in_header();
      object_.features = all.value("amdhsa.target", "");
      for (const json& kernel : all.at("amdhsa.kernels")) read_kernel(kernel);
    } catch (const json::exception& e) {
      refuse("is damaged: ", excerpt(e.what(), 200));
    }
  }

  void read_kernel(const json& j) {
    constexpr std::size_t most_argument_bytes = 1 << 16;
    const std::string& name = as_text(j.at(".symbol"));
    const auto found = symbols_.find(name);
    if (found == symbols_.end() || !name.ends_with(".kd"))
      refuse("names the kernel ", excerpt(name), ", which has no descriptor");
    amdgpu::kernel_facts k{record_at<amdgpu::kernel_descriptor>(contents_of(found->second, sections_), 0)};
    const auto figure = [&j](const char* key) { return j.contains(key) ? as_int(j[key]) : 0; };
    k.entry = found->second.st_value + static_cast<std::uint64_t>(k.descriptor.entry_offset);
    k.vector_registers = figure(".vgpr_count");
    k.scalar_registers = figure(".sgpr_count");
    k.spills = figure(".vgpr_spill_count") > 0;
    k.largest_block = figure(".max_flat_workgroup_size");
    if (const json sizes = j.value(".reqd_workgroup_size", json()); sizes.size() == 3)
      k.required_block = extents(as_int(sizes.at(0)), as_int(sizes.at(1)), as_int(sizes.at(2)));
    for (const json& argument : j.value(".args", json::array())) {
      const following::parameter p{static_cast<std::size_t>(as_int(argument.at(".offset"))),
                                   static_cast<std::size_t>(as_int(argument.at(".size")))};
      const std::string& kind = as_text(argument.at(".value_kind"));
      if (p.offset + p.bytes > most_argument_bytes) refuse("has an argument beyond the first 64 KiB");
      if (kind.starts_with("hidden")) {
        k.hidden[kind] = p.offset;
      } else {
        k.parameters.push_back(p);
      }
    }
    object_.kernels[name.substr(0, name.size() - 3)] = std::move(k);
  }

  amdgpu::code_object object_;
  std::vector<elf_section> sections_;
  std::map<std::string_view, Elf64_Sym, std::less<>> symbols_;
};

/// A kernel depends on its own code and figures, and may on any variable and any function that is no kernel.
inline std::vector<kernel_symbol> kernels_of(const amdgpu::code_object& object) {
  digest common = digest().add(object.target);
  for (const amdgpu::named_range& f : object.functions) {
    if (!object.kernels.contains(f.name)) common.add(f.contents);
  }
  for (const amdgpu::named_range& v : object.variables)
    common.add(demangle(v.name)).add(v.contents).add(std::to_string(v.address));
  std::vector<kernel_symbol> all;
  for (const amdgpu::named_range& f : object.functions) {
    const auto found = object.kernels.find(f.name);
    if (found == object.kernels.end()) continue;
    const amdgpu::kernel_facts& k = found->second;
    digest own = digest(common)
                     .add(f.contents)
                     .add(fmt::format("{} {} {} {}", k.entry, k.vector_registers, k.largest_block, k.spills));
    own.add({reinterpret_cast<const char*>(&k.descriptor), sizeof k.descriptor});
    for (const following::parameter& p : k.parameters) own.add(std::to_string(p.offset + p.bytes));
    const bool is_template = without_signature(demangle(f.name)).ends_with('>');
    all.push_back({f.name, all.size(), is_template ? "" : digest().add(f.contents).text(), own.text()});
  }
  return all;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
