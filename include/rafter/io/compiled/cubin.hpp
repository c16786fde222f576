// The little of a cubin that is needed before it is disassembled: its architecture and its kernels' symbols.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <elf.h>

#include <cstdint>
#include <cstring>

#include <rafter/base/error.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io::detail {

struct kernel_symbol {
  std::string name;  ///< mangled
  std::size_t index = 0;
  std::uint64_t bytes = 0;  ///< of its code, or 0 if that is not known
};

struct cubin_summary {
  std::string target;  ///< such as sm_86 or sm_90a
  bool linked = true;
  std::vector<kernel_symbol> kernels{};
  bool has_separate_functions = false;  ///< in sections of their own, which nvdisasm's -fun would leave out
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

inline cubin_summary summarise_cubin(std::string_view bytes) {
  constexpr unsigned char is_entry = 0x10;  // in a symbol's `other`
  constexpr int first_shifted_abi = 8;  // from which on the flags have the architecture in their second byte
  constexpr unsigned for_one_alone = 0x800;  // in the flags before that
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  const auto section = [&](std::uint64_t index) {
    return record_at<Elf64_Shdr>(bytes, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const bool shifted = header.e_ident[EI_ABIVERSION] >= first_shifted_abi;
  cubin_summary summary{"sm_" + std::to_string(header.e_flags >> (shifted ? 8 : 0) & 0xff),
                        header.e_type != ET_REL};
  // Newer cubins say that they are for one architecture alone in a note of ptxas's arguments.
  if (shifted ? contains(bytes, "-arch " + summary.target + "a") : (header.e_flags & for_one_alone) != 0)
    summary.target += 'a';
  for (std::uint64_t s = 0; s < (header.e_shnum != 0 ? header.e_shnum : section(0).sh_size); ++s) {
    const Elf64_Shdr table = section(s);
    for (std::size_t i = 0; table.sh_type == SHT_SYMTAB && i < table.sh_size / sizeof(Elf64_Sym); ++i) {
      const auto symbol = record_at<Elf64_Sym>(bytes, table.sh_offset + i * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      if ((symbol.st_other & is_entry) == 0) {
        summary.has_separate_functions = summary.has_separate_functions || symbol.st_value == 0;
        continue;
      }
      std::string_view name = bytes.substr(
          std::min<std::uint64_t>(section(table.sh_link).sh_offset + symbol.st_name, bytes.size()));
      summary.kernels.push_back({std::string(name.substr(0, name.find('\0'))), i, symbol.st_size});
    }
  }
  return summary;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
