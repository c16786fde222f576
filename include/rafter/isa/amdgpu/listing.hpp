// What a code object holds, and its instructions as llvm-objdump and llvm-symbolizer print them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>
#include <memory>

#include <rafter/isa/source_lines.hpp>
#include <rafter/program/waves/code.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::model::following::amdgpu {

/// The 64 bytes that the hardware starts a kernel from.
struct kernel_descriptor {
  std::uint32_t shared_bytes;
  std::uint32_t scratch_bytes;  ///< a thread
  std::uint32_t argument_bytes;
  std::uint32_t reserved;
  std::int64_t entry_offset;  ///< from the descriptor
  std::uint32_t more_reserved[5];
  std::uint32_t resources3;
  std::uint32_t resources1;
  std::uint32_t resources2;
  std::uint16_t properties;
  std::uint16_t preload;
  std::uint32_t last_reserved;
};

struct kernel_facts {
  kernel_descriptor descriptor{};
  word entry = 0;
  std::vector<parameter> parameters{};
  std::map<std::string, std::size_t, std::less<>>
      hidden{};  ///< the offsets of what the runtime adds, by kind
  int vector_registers = 0;
  int scalar_registers = 0;
  bool spills = false;
  int largest_block = 0;
  std::optional<extents> required_block{};
};

/// A function, a variable or a section of data.
struct named_range {
  std::string name;
  word address = 0;
  word size = 0;
  std::string_view contents{};  ///< empty where the program fills it
  bool is_section = false;

  [[nodiscard]] bool holds(word at) const { return at - address < size; }
};

/// A linked one. It views the bytes that it keeps.
struct code_object {
  std::shared_ptr<const std::string> bytes{};
  std::string target{};    ///< without features such as xnack
  std::string features{};  ///< the whole name of its target
  std::string compiler{};
  std::map<std::string, kernel_facts, std::less<>> kernels{};
  std::vector<named_range> functions{};  ///< the kernels too
  std::vector<named_range> variables{};  ///< and then the sections, for what has no name
  std::vector<named_range> labels{};     ///< every symbol in the code
  std::map<word, word> pointers{};       ///< that the loader writes, by their own addresses
};

/// It views the text that it was read from.
struct statement {
  word address = 0;
  std::string_view text{};
  int bytes = 4;
  word encoding = 0;         ///< its first word
  std::string_view words{};  ///< all of them, as they are printed
  source_line where{};
};

/// By their addresses. Each line is `text // address: words`, and may end in a branch's `<target>`.
inline std::vector<statement> statements_in(std::string_view dump) {
  std::vector<statement> all;
  while (!dump.empty()) {
    const std::string_view line = io::take_line(dump);
    const std::size_t comment = line.find("// ");
    if (comment == std::string_view::npos) continue;
    std::string_view rest = line.substr(comment + 3);
    const std::optional<word> address = io::parse<word>(io::take_until(rest, ":"), 16);
    const std::string_view encoding = io::trim(io::take_until(rest, "<;"));
    const std::vector<std::string_view> words = io::split(encoding, " ");
    if (address && !words.empty())
      all.push_back({*address, io::trim(line.substr(0, comment)),
                     4 * static_cast<int>(std::min<std::size_t>(words.size(), 5)),
                     io::parse<word>(words[0], 16).value_or(0), encoding});
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const statement& a, const statement& b) { return a.address < b.address; });
  return all;
}

/// Of each statement in turn, `positions` has a paragraph with a `file:line:column` for each function that is
/// inlined there, innermost first. The first that is the user's own counts, or else the statement before.
inline void add_lines(std::vector<statement>& statements, std::string_view positions) {
  source_line where;
  for (statement& s : statements) {
    bool found = false;
    for (std::string_view line = io::take_line(positions); !line.empty(); line = io::take_line(positions)) {
      line = line.substr(0, line.rfind(':'));
      const std::string_view file = line.substr(0, line.rfind(':'));
      const int number = io::parse<int>(line.substr(line.rfind(':') + 1)).value_or(0);
      if (found || (is_system_file(file) && where.line != 0)) continue;
      found = !is_system_file(file);
      if (number > 0) where = {file == where.file ? where.file : intern(file), number};
    }
    s.where = where;
  }
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
