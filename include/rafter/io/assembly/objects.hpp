// Object files, libraries and programs, as the text of objdump.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/elf.hpp>
#include <rafter/io/compiled/tools.hpp>

namespace rafter::io::assembly::detail {

inline bool is_machine_code(const std::filesystem::path& path) {
  std::string magic(8, ' ');
  open_input(path).read(magic.data(), static_cast<std::streamsize>(magic.size()));
  constexpr std::string_view magics[] = {ELFMAG,       "!<arch>",          "!<thin>",
                                         "BC\xC0\xDE", "\xCF\xFA\xED\xFE", "\x64\x86"};
  return std::any_of(std::begin(magics), std::end(magics),
                     [&magic](std::string_view m) { return magic.starts_with(m); });
}

/// RAFTER_OBJDUMP, or else binutils' for that instruction set, or else LLVM's, which reads any.
inline std::filesystem::path find_objdump(std::string_view isa) {
  const auto folders = io::detail::program_folders("RAFTER_LLVM_TOOLS");
  if (const std::string_view chosen = io::detail::environment("RAFTER_OBJDUMP"); !chosen.empty())
    return io::detail::program_in(folders, chosen).value_or(chosen);
  const char* const for_isa = isa == "aarch64" ? "aarch64-linux-gnu-objdump" : "x86_64-linux-gnu-objdump";
  for (const char* name : {for_isa, "llvm-objdump", "objdump"}) {
    if (const auto found = io::detail::program_in(folders, name)) return *found;
  }
  refuse("needs objdump, which is not on the PATH; install binutils, or give the text of `cc -S`");
}

inline void require_machine(std::string_view file, std::string_view isa) {
  if (file.starts_with("!<arch>"))
    file.remove_prefix(std::min(file.find(ELFMAG), file.size()));  // its first member
  if (!file.starts_with(ELFMAG)) return;
  const int machine = io::detail::machine_of(file);
  if (machine != EM_X86_64 && machine != EM_AARCH64) refuse("is code for neither x86-64 nor AArch64");
  const bool arm = machine == EM_AARCH64;
  if (arm != (isa == "aarch64"))
    refuse("the code is ", arm ? "aarch64" : "x86-64", ", but the device is ", isa);
}

inline std::string disassembled(const std::vector<std::string>& paths, std::string_view isa) {
  std::vector<std::string> arguments{"-dr", "--no-show-raw-insn"};
  constexpr std::size_t most_with_lines = std::size_t{4} << 20U;  // bytes; objdump looks lines up slowly
  std::size_t bytes_with_lines = 0;
  bool intermediate = false;
  for (const std::string& path : paths) {
    const io::detail::mapped_file file(path);
    require_machine(file.bytes(), isa);
    bytes_with_lines += contains(file.bytes(), ".debug_line") ? file.bytes().size() : 0;
    const bool only_intermediate = file.bytes().starts_with("BC\xC0\xDE");
    intermediate = intermediate || only_intermediate || contains(file.bytes(), "__gnu_lto_slim");
    if (!only_intermediate) arguments.push_back(path[0] == '-' ? "./" + path : path);
  }
  std::string text;
  if (arguments.size() > 2) {
    const std::filesystem::path objdump = find_objdump(isa);
    if (bytes_with_lines > 0 && bytes_with_lines <= most_with_lines) {
      arguments.insert(arguments.begin(), "-l");
      if (objdump.string().ends_with("-gnu-objdump")) arguments.insert(arguments.begin(), "--inlines");
    }
    text = io::detail::run_tool(objdump, arguments);
  }
  if (intermediate && !contains(text, ">:\n"))
    refuse(
        "has no machine code, since it was compiled for link-time optimisation: give the linked program, or "
        "compile with -fno-lto or -ffat-lto-objects");
  return text;
}

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
