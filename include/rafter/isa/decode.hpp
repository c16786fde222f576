// Tells which instruction set a listing is in, and decodes it.
#pragma once

#include <rafter/isa/aarch64/decoder.hpp>
#include <rafter/isa/x86/decoder.hpp>
#include <rafter/program/function.hpp>

namespace rafter::io::assembly {

inline bool is_aarch64(const listing& source) {
  int votes = 0;
  for (std::size_t i = 0; i < source.statements.size() && i < 50; ++i) {
    std::string_view operands = source.statements[i].text;
    take_until(operands, " \t");
    for (const std::string_view word : split(operands, ",[]{} ")) {
      const bool lettered =
          word[0] == 'x' || word[0] == 'w' || word[0] == 'v' || word[0] == 'q' || word[0] == 's';
      votes += x86::parse_register(word).reg != no_register && word != "sp"
                   ? -1
                   : (lettered && aarch64::parse_register(word).bytes > 0 ? 1 : 0);
    }
  }
  return votes > 0;
}

/// In a dump, a global's address is 0, or differs at each use.
inline void name_global(instruction& i, const statement& s) {
  if (i.mnemonic == "adrp") i.immediate = address_of(s.refers_to.empty() ? s.label : s.refers_to);
  if (s.refers_to.empty()) return;
  if (i.memory && contains(s.text, "rip")) i.memory = address{};
  if (i.memory) i.memory->symbol = s.refers_to;
  if (i.has(no_memory)) i.linear.reset();
  if (i.linear && i.has(moves) && !i.memory) i.linear->constant = address_of(s.refers_to);
}

inline function decode(listing source, const assignments& assigned = {}) {
  const bool arm = is_aarch64(source);
  function f{std::move(source), arm};
  f.code.reserve(f.source.statements.size());
  for (const statement& s : f.source.statements) {
    instruction& i =
        f.code.emplace_back(arm ? aarch64::decode(s.text, assigned) : x86::decode(s.text, assigned));
    if (f.source.dumped && i.kind != op::branch) name_global(i, s);
  }
  return f;
}

}  // namespace rafter::io::assembly
