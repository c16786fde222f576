// The little of a cubin that is needed before it is disassembled: its architecture, its compiler and its
// kernels.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <concepts>
#include <cstdint>
#include <map>

#include <rafter/io/compiled/binary.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::detail {

struct cubin_summary {
  std::string target;  ///< such as sm_86 or sm_90a
  bool linked = true;
  std::vector<kernel_symbol> kernels{};
  bool has_separate_functions = false;  ///< in sections of their own, which nvdisasm's -fun would leave out
  std::string compiler{};
};

/// As NVIDIA's tools sign a cubin or PTX; empty if they have not.
inline std::string compiler_in(std::string_view bytes) {
  const std::size_t at = bytes.find("Cuda compilation tools, release ");
  if (at == std::string_view::npos) return "";
  std::string_view line = string_at(bytes.substr(at, 64), 0);
  take_until(line, "V");
  return "CUDA " + std::string(take_line(line));
}

/// A record of `.nv.info` has a format, a name, and two bytes that are its value or the size of its value.
template <std::invocable<std::string_view, std::string_view> Use>
void for_each_attribute(std::string_view records, Use use) {
  constexpr char sized = 4;
  constexpr std::size_t header = 4;
  while (records.size() >= header) {
    const bool has_size = records[0] == sized;
    const std::string_view value =
        has_size ? records.substr(header, record_at<std::uint16_t>(records, 2)) : records.substr(2, 2);
    use(records.substr(1, 1), value);
    records.remove_prefix(header + (has_size ? value.size() : 0));
  }
}

/// A kernel's own sections end in its name, and its own attributes begin with its symbol's index. Variables
/// and separate functions are `common` to all. Indices change when a kernel is added, and with -rdc static
/// symbols change in every build, so only demangled names count.
inline void digest_kernels(std::vector<kernel_symbol>& kernels, const std::vector<elf_section>& sections,
                           const std::vector<std::string_view>& symbols, digest common) {
  std::map<std::string_view, digest> own;
  for (const kernel_symbol& k : kernels) own.try_emplace(k.name);
  const auto digest_for = [&](std::string_view name) -> digest& {
    return own.contains(name) ? own[name] : common;
  };
  const auto symbol_at = [&symbols](std::uint64_t i) { return i < symbols.size() ? symbols[i] : ""; };
  for (const elf_section& s : sections) {
    const bool is_info = s.name.starts_with(".nv.info");
    if (!is_info && !contains(s.name, ".text.") && !contains(s.name, ".nv.constant") &&
        !contains(s.name, ".nv.global") && !contains(s.name, ".nv.shared"))
      continue;
    const std::string_view last_word = s.name.substr(s.name.rfind('.') + 1);
    digest& d = digest_for(last_word);
    if (is_info) {
      for_each_attribute(s.contents, [&](std::string_view name, std::string_view value) {
        constexpr std::string_view parameter_bank = "\x0a";
        const bool of_symbol = value.size() >= 4 && (s.name == ".nv.info" || name == parameter_bank);
        digest& owner =
            of_symbol && s.name == ".nv.info" ? digest_for(symbol_at(record_at<std::uint32_t>(value, 0))) : d;
        owner.add(name).add(value.substr(of_symbol ? 4 : 0));
      });
    } else if (s.header.sh_type == SHT_REL || s.header.sh_type == SHT_RELA) {
      const std::size_t bytes = s.header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
      for (std::size_t at = 0; at + bytes <= s.contents.size(); at += bytes) {
        constexpr std::size_t before_symbol = 12;  // the offset and the type
        d.add(s.contents.substr(at, before_symbol))
            .add(demangle(symbol_at(ELF64_R_SYM(record_at<Elf64_Rel>(s.contents, at).r_info))));
        d.add(s.contents.substr(at + sizeof(Elf64_Rel), bytes - sizeof(Elf64_Rel)));
      }
    } else {
      d.add(demangle(last_word)).add(s.contents).add(std::to_string(s.header.sh_size));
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
  std::vector<std::string_view> symbols;
  for (const elf_section& table : sections) {
    if (table.name == ".nv_debug_info_reg_sass") summary.compiler += " with -G";
    if (table.header.sh_type != SHT_SYMTAB) continue;
    for (const auto& [symbol, name] : symbols_in(table, sections)) {
      const std::size_t i = symbols.size();
      symbols.push_back(name);
      if (symbol.st_shndx == SHN_UNDEF) continue;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
        const bool is_variable = !name.starts_with('.') && !name.starts_with('$') && symbol.st_size > 0;
        if (is_variable) common.add(demangle(name)).add(std::to_string(symbol.st_value));
      } else if ((symbol.st_other & is_entry) != 0) {
        const bool is_own = ELF64_ST_BIND(symbol.st_info) != STB_WEAK && symbol.st_shndx < sections.size();
        summary.kernels.push_back(
            {std::string(name), i, is_own ? digest().add(sections[symbol.st_shndx].contents).text() : ""});
      } else {
        summary.has_separate_functions = summary.has_separate_functions || symbol.st_value == 0;
      }
    }
  }
  digest_kernels(summary.kernels, sections, symbols, common);
  return summary;
}

/// A kernel's parameters and resources. Its `arch` is that of the PTX that it was made of, and its `shared`
/// includes the reserved bytes.
inline following::kernel_code resources_in(std::string_view bytes, const std::string& symbol) {
  enum attribute : char {
    most_threads = 0x05,
    stack = 0x12,
    parameter = 0x17,
    registers = 0x2f,
    large_parameter = 0x45
  };
  const cubin_summary summary = summarise_cubin(bytes);
  const auto kernel = std::find_if(summary.kernels.begin(), summary.kernels.end(),
                                   [&](const kernel_symbol& k) { return k.name == symbol; });
  if (kernel == summary.kernels.end()) refuse("has no kernel ", excerpt(symbol));
  following::kernel_code code{.entry = symbol, .arch = summary.target, .shared = 0};
  std::map<std::size_t, following::parameter> by_ordinal;
  const auto read_attribute = [&](std::string_view name, std::string_view value) {
    const auto half = [value](std::size_t at) -> std::size_t { return record_at<std::uint16_t>(value, at); };
    const auto whole = [value](std::size_t at) { return record_at<std::int32_t>(value, at); };
    if (name[0] == parameter || name[0] == large_parameter)
      by_ordinal[half(4)] = {half(6), name[0] == parameter ? half(10) >> 2 : half(8)};
    if (name[0] == most_threads) code.largest_block = extents(whole(0), whole(4), whole(8));
    if ((name[0] != registers && name[0] != stack) || static_cast<std::size_t>(whole(0)) != kernel->index)
      return;
    if (name[0] == registers) code.registers = whole(4);
    if (name[0] == stack) code.stack = std::max(0, whole(4));
  };
  for (const elf_section& s : sections_of(bytes)) {
    if (s.name == ".nv.info" || s.name == ".nv.info." + symbol)
      for_each_attribute(s.contents, read_attribute);
    if (s.name == ".nv.shared." + symbol) code.shared = static_cast<std::int64_t>(s.header.sh_size);
    if (s.name == ".note.nv.cuinfo")
      code.arch = "sm_" + std::to_string(record_at<std::uint16_t>(s.contents, 26));
  }
  code.parameters.emplace();
  for (const auto& entry : by_ordinal) code.parameters->push_back(entry.second);
  return code;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
