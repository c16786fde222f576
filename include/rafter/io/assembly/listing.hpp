// One function's statements, out of a compiler's -S output or objdump's.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>
#include <vector>

#include <rafter/kernel/compiled.hpp>
#include <rafter/program/function.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::assembly {

namespace detail {

inline bool is_hex(std::string_view word) {
  return !word.empty() &&
         std::all_of(word.begin(), word.end(), [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
}

inline std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char next = i + 1 < line.size() ? line[i + 1] : ' ';
    const bool immediate =
        is_digit(next) || next == '-' || next == ':' || next == '(' || next == '.';  // AArch64's #8
    if ((line[i] == '#' && (!immediate || trim(line.substr(0, i)).empty())) || line[i] == ';' ||
        (line[i] == '/' && next == '/'))
      return line.substr(0, i);
  }
  return line;
}

/// The name in objdump's "0000000000001130 <name>:".
inline std::string_view dumped_symbol(std::string_view line) {
  if (!line.ends_with(">:")) return {};
  const std::size_t open = line.find(" <");
  return open != std::string_view::npos && is_hex(line.substr(0, open))
             ? line.substr(open + 2, line.size() - open - 4)
             : std::string_view();
}

/// Removes a leading "name:" and returns the name.
inline std::string_view take_label(std::string_view& line) {
  const std::size_t end =
      line.starts_with('"') ? std::min(line.find('"', 1), line.size()) + 1 : line.find_first_of(": \t");
  if (end >= line.size() || line[end] != ':' || end == 0) return {};
  const std::string_view label = line[0] == '"' ? line.substr(1, end - 2) : line.substr(0, end);
  line = trim(line.substr(end + 1));
  return label;
}

/// What follows the address and the raw bytes on a line of a dump.
inline std::string_view without_raw_bytes(std::string_view text) {
  for (;;) {
    const std::string_view first = text.substr(0, text.find_first_of(" \t"));
    const bool arrow = !first.empty() &&
                       first.find_first_not_of("|/\\->+X,'") == std::string_view::npos;  // --visualize-jumps
    if (!arrow && ((first.size() != 2 && first.size() != 8) || !is_hex(first))) return text;
    text = trim(text.substr(first.size()));
  }
}

struct symbol {
  std::string_view name;
  std::size_t offset;  ///< of its line
  int line;
  bool dumped;
};

inline std::vector<symbol> symbols_in(std::string_view text) {
  std::vector<symbol> symbols;
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t offset = text.size() - rest.size();
    std::string_view line = take_line(rest);
    ++number;
    if (!contains(line, ":")) continue;
    line = trim(line);
    if (const std::string_view name = dumped_symbol(line); !name.empty()) {
      symbols.push_back({name, offset, number, true});
    } else if (const std::string_view label = take_label(line);
               !label.empty() && label[0] != '.' && label[0] != '#' && !is_digit(label[0])) {
      if ((symbols.empty() || !symbols.back().dumped) && !contains(line, "file format"))
        symbols.push_back({label, offset, number, false});
    }
  }
  return symbols;
}

/// Rust's newer mangling, which the C++ demangler cannot read, has each name behind its length.
inline bool is_rust_name(std::string_view wanted, std::string_view symbol) {
  const std::string_view last = wanted.substr(wanted.find_last_of(':') + 1);
  return symbol.starts_with("_R") && contains(symbol, std::to_string(last.size()) + std::string(last));
}

inline symbol find_symbol(const std::vector<symbol>& symbols, std::string_view wanted) {
  const std::string_view bare = without_signature(wanted).substr(0, without_signature(wanted).find('<'));
  const std::string_view stem = bare.substr(bare.find_last_of(':') + 1);
  std::map<std::string, symbol> matches;
  std::map<std::string, symbol> clones;
  for (const symbol& s : symbols) {
    if (s.name == wanted) return s;
    if (!contains(s.name, stem) || s.name.ends_with("@plt") || contains(s.name, ".cold")) continue;
    const std::string name = demangle(s.name.substr(0, s.name.find('@')));
    if (names_function(wanted, name) || name == "_" + std::string(wanted) || is_rust_name(wanted, s.name))
      (contains(name, "[clone") ? clones : matches).emplace(name, s);
    if (name.starts_with(std::string(wanted) + ".")) clones.emplace(name, s);
  }
  if (matches.empty()) matches = clones;
  if (matches.size() == 1) return matches.begin()->second;
  std::vector<std::string> known;
  if (matches.empty()) {
    for (std::size_t i = 0; i < symbols.size() && i < 20'000; ++i)
      known.emplace_back(without_signature(demangle(symbols[i].name)));
    refuse_unknown("function", wanted, known);
  }
  std::string choices;
  for (const auto& match : matches) choices += "\n  " + excerpt(match.first, 200);
  refuse("several functions are named ", wanted, "; give one in full:", choices);
}

inline bool ends_function(std::string_view line) {
  return line.starts_with(".cfi_endproc") || line.starts_with(".size") || line.starts_with(".globl") ||
         (line.starts_with(".type") && contains(line, "function"));
}

}  // namespace detail

inline listing read_function(std::string_view text, const detail::symbol& start) {
  using namespace detail;
  listing found{demangle(start.name), start.dumped};
  bool marked = false;
  std::string_view label;
  int number = start.line - 1;
  for (std::string_view rest = text.substr(start.offset); !rest.empty();) {
    std::string_view line = trim(take_line(rest));
    const bool first = ++number == start.line;
    if (contains(line, "LLVM-MCA-")) marked = contains(line, "LLVM-MCA-BEGIN");
    if (start.dumped) {
      if (!first && !dumped_symbol(line).empty()) break;
      label = take_label(line);
      line = is_hex(label) ? without_raw_bytes(line) : std::string_view();
      if (line.starts_with("R_") && !found.statements.empty())
        found.statements.back().refers_to = line.substr(line.find_last_of(" \t") + 1);
      if (line.empty() || line.starts_with("R_")) continue;
      found.labels.emplace(label, found.statements.size());
    } else {
      if (!found.statements.empty() && ends_function(line)) break;
      for (std::string_view next; !line.starts_with('#') && !(next = take_label(line)).empty();)
        found.labels.emplace(label = next, found.statements.size());
    }
    const std::string_view comment = start.dumped && contains(line, "rip")
                                         ? line.substr(without_comment(line).size())
                                         : std::string_view();
    line = trim(without_comment(line));
    if (line.empty() || line[0] == '.' || line.starts_with("/*")) continue;
    found.statements.push_back({line, number, std::exchange(label, {}), marked, comment});
  }
  return found;
}

/// `name` may be mangled, or written as in the source, with or without its namespaces and signature.
inline listing find_function(std::string_view text, std::string_view name) {
  const std::vector<detail::symbol> symbols = detail::symbols_in(text);
  if (symbols.empty()) refuse("has no function: give the text of `cc -S` or `objdump -d`");
  return read_function(text, detail::find_symbol(symbols, name));
}

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
