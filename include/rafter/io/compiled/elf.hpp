// The records and sections of an ELF file.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <elf.h>

#include <cstdint>
#include <cstring>

#include <rafter/base/error.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io::detail {

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Record))
    refuse("is cut short, or is no whole ELF file");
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

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
