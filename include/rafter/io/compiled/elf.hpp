// The records and sections of an ELF file.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <elf.h>

#include <cstdint>
#include <cstring>

#include <rafter/base/error.hpp>
#include <rafter/text/numbers.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io::detail {

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset, std::string_view kind = "ELF file") {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Record))
    refuse("is cut short, or is no whole ", kind);
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

inline constexpr std::string_view archive_magic = "!<arch>\n";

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

struct elf_symbol {
  Elf64_Sym entry;
  std::string_view name;
};

inline std::vector<elf_symbol> symbols_in(const elf_section& table,
                                          const std::vector<elf_section>& sections) {
  std::vector<elf_symbol> all;
  for (std::size_t i = 0; i < table.header.sh_size / sizeof(Elf64_Sym); ++i) {
    const auto entry = record_at<Elf64_Sym>(table.contents, i * sizeof(Elf64_Sym));
    all.push_back({entry, table.header.sh_link < sections.size()
                              ? string_at(sections[table.header.sh_link].contents, entry.st_name)
                              : ""});
  }
  return all;
}

/// The symbol's section must be one of `sections`.
inline std::string_view contents_of(const Elf64_Sym& s, const std::vector<elf_section>& sections) {
  const elf_section& home = sections[s.st_shndx];
  return home.contents.substr(std::min<std::uint64_t>(s.st_value - home.header.sh_addr, home.contents.size()),
                              s.st_size);
}

/// Empty if the file has no such symbol, or stores nothing for it.
inline std::string_view contents_of_symbol(std::string_view bytes, std::string_view name) {
  const std::vector<elf_section> sections = sections_of(bytes);
  for (const elf_section& table : sections) {
    if (table.header.sh_type != SHT_SYMTAB) continue;
    for (const auto& [entry, own_name] : symbols_in(table, sections)) {
      if (own_name == name && entry.st_shndx < sections.size()) return contents_of(entry, sections);
    }
  }
  return {};
}

/// The name and the bytes of each file in an archive. Long names stand in a member of their own.
inline std::vector<std::pair<std::string_view, std::string_view>> members_of(std::string_view archive) {
  constexpr std::size_t header = 60;
  std::vector<std::pair<std::string_view, std::string_view>> members;
  std::string_view long_names;
  for (std::size_t at = archive_magic.size(); at < archive.size();) {
    const std::optional<std::size_t> size =
        at + header <= archive.size() ? parse<std::size_t>(trim(archive.substr(at + 48, 10))) : std::nullopt;
    if (!size || *size > archive.size() - at - header) refuse("is cut short, or is no whole archive");
    std::string_view name = trim(archive.substr(at, 16));
    if (name == "//") long_names = archive.substr(at + header, *size);
    if (const auto listed = parse<std::size_t>(name.substr(name.empty() ? 0 : 1));
        listed && *listed < long_names.size())
      name = long_names.substr(*listed);
    members.emplace_back(take_until(name, "/"), archive.substr(at + header, *size));
    at += header + *size + *size % 2;
  }
  return members;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
