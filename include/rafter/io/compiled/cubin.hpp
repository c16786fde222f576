// The little of a cubin that is needed before it is disassembled: its architecture, its compiler and its
// kernels.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>

#include <rafter/base/error.hpp>
#include <rafter/text/digest.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io::detail {

struct kernel_symbol {
  std::string name;  ///< mangled
  std::size_t index = 0;
  std::uint64_t bytes = 0;  ///< of its code, or 0 if that is not known
  std::string digest{};     ///< of all in its file that it may depend on, but for its lines
};

struct cubin_summary {
  std::string target;  ///< such as sm_86 or sm_90a
  bool linked = true;
  std::vector<kernel_symbol> kernels{};
  bool has_separate_functions = false;  ///< in sections of their own, which nvdisasm's -fun would leave out
  std::string compiler{};
};

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Record))
    refuse("is cut short, or is no whole cubin");
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

/// Of an ELF file, from its first bytes; 0 for anything else.
inline int machine_of(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) ? record_at<Elf64_Half>(bytes, offsetof(Elf64_Ehdr, e_machine)) : 0;
}

inline std::string_view string_at(std::string_view bytes, std::uint64_t offset) {
  bytes.remove_prefix(std::min<std::uint64_t>(offset, bytes.size()));
  return take_until(bytes, std::string_view("\0", 1));
}

/// As NVIDIA's tools sign a cubin or PTX; empty if they have not.
inline std::string compiler_in(std::string_view bytes) {
  const std::size_t at = bytes.find("Cuda compilation tools, release ");
  if (at == std::string_view::npos) return "";
  std::string_view line = string_at(bytes.substr(at, 64), 0);
  take_until(line, "V");
  return "CUDA " + std::string(take_line(line));
}

struct elf_section {
  Elf64_Shdr header;
  std::string_view name;
  std::string_view contents;
};

inline std::vector<elf_section> sections_of(std::string_view bytes) {
  const auto file = record_at<Elf64_Ehdr>(bytes, 0);
  const auto header = [&](std::uint64_t index) {
    return record_at<Elf64_Shdr>(bytes, file.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const Elf64_Shdr names = header(file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : header(0).sh_link);
  std::vector<elf_section> all;
  for (std::uint64_t s = 0; s < (file.e_shnum != 0 ? file.e_shnum : header(0).sh_size); ++s) {
    const Elf64_Shdr h = header(s);
    const std::string_view name = string_at(bytes, names.sh_offset + h.sh_name);
    const bool stored = h.sh_type != SHT_NOBITS && !name.starts_with(".nv.shared") && name != ".nv.global";
    all.push_back(
        {h, name, stored ? bytes.substr(std::min<std::uint64_t>(h.sh_offset, bytes.size()), h.sh_size) : ""});
  }
  return all;
}

/// A kernel's own sections end in its name, and its own attributes begin with its symbol's index. Variables
/// and separate functions are `common` to all.
inline void digest_kernels(std::vector<kernel_symbol>& kernels, const std::vector<elf_section>& sections,
                           digest common) {
  struct attribute {
    std::uint8_t format, name;
    std::uint16_t bytes;
    std::uint32_t symbol;
  };
  constexpr std::uint8_t sized = 4;  // the other formats have only a header
  std::map<std::string_view, digest> own;
  std::map<std::size_t, digest*> by_index;
  for (const kernel_symbol& k : kernels) by_index[k.index] = &own[k.name];
  for (const elf_section& s : sections) {
    const bool bears_on_code = contains(s.name, ".text.") || contains(s.name, ".nv.constant") ||
                               contains(s.name, ".nv.global") || contains(s.name, ".nv.shared") ||
                               contains(s.name, ".nv.info.");
    const auto owner = own.find(s.name.substr(s.name.rfind('.') + 1));
    if (bears_on_code)
      (owner != own.end() ? owner->second : common).add(s.contents).add(std::to_string(s.header.sh_size));
    for (std::string_view rest = s.name == ".nv.info" ? s.contents : ""; rest.size() >= sizeof(attribute);) {
      const auto a = record_at<attribute>(rest, 0);
      const std::string_view whole =
          rest.substr(0, offsetof(attribute, symbol) + (a.format == sized ? a.bytes : 0U));
      if (whole.size() >= sizeof a && by_index.contains(a.symbol))
        by_index[a.symbol]->add(whole.substr(1, 1)).add(whole.substr(sizeof a));
      rest.remove_prefix(whole.size());
    }
  }
  for (kernel_symbol& k : kernels) k.digest = own[k.name].add(common.text()).text();
}

inline cubin_summary summarise_cubin(std::string_view bytes) {
  constexpr unsigned char is_entry = 0x10;  // in a symbol's `other`
  constexpr int first_shifted_abi = 8;  // from which on the flags have the architecture in their second byte
  constexpr unsigned for_one_alone = 0x800;  // in the flags before that
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  const bool shifted = header.e_ident[EI_ABIVERSION] >= first_shifted_abi;
  cubin_summary summary{"sm_" + std::to_string(header.e_flags >> (shifted ? 8 : 0) & 0xff),
                        header.e_type != ET_REL};
  // Newer cubins say that they are for one architecture alone in a note of ptxas's arguments.
  if (shifted ? contains(bytes, "-arch " + summary.target + "a") : (header.e_flags & for_one_alone) != 0)
    summary.target += 'a';
  summary.compiler = compiler_in(bytes);
  if (summary.compiler.empty() && !shifted)  // older ones have the toolkit's release for their version
    summary.compiler =
        "CUDA " + std::to_string(header.e_version / 10) + "." + std::to_string(header.e_version % 10);
  const std::vector<elf_section> sections = sections_of(bytes);
  digest common = digest().add(summary.target);
  for (const elf_section& table : sections) {
    if (table.name == ".nv_debug_info_reg_sass") summary.compiler += " with -G";
    for (std::size_t i = 0;
         table.header.sh_type == SHT_SYMTAB && i < table.header.sh_size / sizeof(Elf64_Sym); ++i) {
      const auto symbol = record_at<Elf64_Sym>(table.contents, i * sizeof(Elf64_Sym));
      if (symbol.st_shndx == SHN_UNDEF || table.header.sh_link >= sections.size()) continue;
      const std::string_view name = string_at(sections[table.header.sh_link].contents, symbol.st_name);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
        const bool is_variable = !name.starts_with('.') && !name.starts_with('$') && symbol.st_size > 0;
        if (is_variable) common.add(name).add(std::to_string(symbol.st_value));
      } else if ((symbol.st_other & is_entry) != 0) {
        summary.kernels.push_back({std::string(name), i, symbol.st_size});
      } else {
        summary.has_separate_functions = summary.has_separate_functions || symbol.st_value == 0;
      }
    }
  }
  digest_kernels(summary.kernels, sections, common);
  return summary;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
