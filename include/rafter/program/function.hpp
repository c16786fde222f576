// A function's statements as they were written, and as instructions.
#pragma once

#include <map>
#include <vector>

#include <rafter/program/instruction.hpp>

namespace rafter::io::assembly {

/// It views the text that it was read from.
struct statement {
  std::string_view text;  ///< mnemonic and operands
  int line = 0;
  std::string_view label{};      ///< the last label in front of it, or its address in a dump
  bool marked = false;           ///< between LLVM-MCA-BEGIN and LLVM-MCA-END
  std::string_view refers_to{};  ///< in a dump: its relocation's symbol, or the address in its comment
};

struct listing {
  std::string name;
  bool dumped = false;  ///< by objdump: its labels are addresses
  std::vector<statement> statements{};
  std::multimap<std::string_view, std::size_t> labels{};  ///< numeric labels may repeat
};

/// The function that a call names, without "@plt" or an offset.
inline std::string_view callee_of(const statement& s) {
  std::string_view name = s.refers_to.empty() ? s.text : s.refers_to;
  name.remove_prefix(name.find_last_of(" \t<*[") + 1);
  return take_until(name, "@+->(");
}

struct function {
  listing source;
  bool arm = false;
  std::vector<instruction> code{};  ///< one a statement
};

}  // namespace rafter::io::assembly
