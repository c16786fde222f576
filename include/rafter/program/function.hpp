// A function's statements as they were written, and as instructions.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>
#include <vector>

#include <rafter/kernel/access.hpp>
#include <rafter/program/instruction.hpp>
#include <rafter/program/instruction_set.hpp>

namespace rafter::io::assembly {

/// It views the text that it was read from.
struct statement {
  std::string_view text;  ///< mnemonic and operands
  int line = 0;
  std::string_view label{};      ///< the last label in front of it, or its address in a dump
  bool marked = false;           ///< between LLVM-MCA-BEGIN and LLVM-MCA-END
  std::string_view refers_to{};  ///< in a dump: its relocation's symbol, or the address in its comment
  int part = 0;                  ///< above 0 in the code that OpenMP moved out of the function
  source_line where{};
};

struct listing {
  std::string name;
  bool dumped = false;  ///< by objdump: its labels are addresses
  std::vector<statement> statements{};
  std::multimap<std::string_view, std::size_t> labels{};  ///< numeric labels may repeat
  std::string_view object{};                              ///< the file that a dump has it from
};

inline bool is_call(std::string_view mnemonic) { return mnemonic.starts_with("call") || mnemonic == "bl"; }

/// The function that a call names, without "@plt" or an offset.
inline std::string_view callee_of(const statement& s) {
  std::string_view name = s.refers_to.empty() ? s.text : s.refers_to;
  name.remove_prefix(name.find_last_of(" \t<*[") + 1);
  return take_until(name, "@+->(");
}

struct function {
  listing source;
  bool arm = false;                             ///< how release 0.1.0 said AArch64; ask `set()`
  std::vector<instruction> code{};              ///< one a statement
  std::optional<instruction_set> decoded_as{};  ///< nothing in a function that was put together by hand

  [[nodiscard]] instruction_set set() const {
    return decoded_as.value_or(arm ? instruction_set::aarch64 : instruction_set::x86_64);
  }
};

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
