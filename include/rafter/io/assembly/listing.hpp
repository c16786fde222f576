// One function's statements, out of a compiler's listing or a disassembler's.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <set>

#include <rafter/io/assembly/line_tracker.hpp>
#include <rafter/io/assembly/symbols.hpp>
#include <rafter/program/function.hpp>

namespace rafter::io::assembly {
namespace detail {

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

inline bool ends_function(std::string_view line) {
  return line.starts_with(".cfi_endproc") || line.starts_with(".size") || line.starts_with(".globl") ||
         (line.starts_with(".type") && contains(line, "function")) || !masm_name(line, "ENDP").empty();
}

/// False for directives, and for MASM's constants and segments.
inline bool is_instruction(std::string_view line) {
  return !line.empty() && line[0] != '.' && !line.starts_with("/*") && !contains(line, " = ") &&
         masm_name(line, "PROC").empty() && masm_name(line, "SEGMENT").empty() &&
         masm_name(line, "ENDS").empty();
}

/// Follows the comments that llvm-mca and OSACA take round a loop.
inline void note_marker(std::string_view line, bool& marked) {
  if (contains(line, "LLVM-MCA-") || contains(line, "OSACA-"))
    marked = contains(line, "-BEGIN") || (marked && !contains(line, "-END"));
}

/// Where no directive ends a function, the next begins at a name that no earlier code leads to.
class function_end {
 public:
  void pass(std::string_view statement) {
    const std::string mnemonic = lower(statement.substr(0, statement.find_first_of(" \t")));
    const std::string_view target = statement.substr(statement.find_last_of(" \t,") + 1);
    falls_through_ = !mnemonic.starts_with("ret") && !mnemonic.starts_with("jmp") &&
                     !is_among(mnemonic, " b ud2 int3 hlt brk udf ") && !statement.ends_with(" ret");
    calls_ = is_call(mnemonic);
    if (mnemonic.find_first_of("jbct") == 0 && !calls_) targets_.insert(target);
  }
  /// A jump that is still open, as to a loop's test, passes over `label`.
  [[nodiscard]] bool is_at(std::string_view label, std::string_view rest) const {
    if (is_local(label) || targets_.contains(label)) return false;
    if (falls_through_)  // a call may never return
      return calls_ && !contains(rest.substr(0, nearby), ' ' + std::string(label) + '\n') &&
             !contains(rest.substr(0, nearby), '\t' + std::string(label) + '\n');
    return std::none_of(targets_.begin(), targets_.end(), [&](std::string_view target) {
      return !seen_.contains(target) && !is_digit(target[0]) && target[0] != '%' &&
             contains(rest.substr(0, nearby), "\n" + std::string(target) + ":");
    });
  }
  void note(std::string_view label) { seen_.insert(label); }

 private:
  static constexpr std::size_t nearby = 1 << 14;  ///< bytes
  bool falls_through_ = true;
  bool calls_ = false;
  std::set<std::string_view> targets_;
  std::set<std::string_view> seen_;
};

inline void read_dump(std::string_view text, const symbol& start, int part, listing& found) {
  bool marked = false;
  line_tracker source(text);
  int number = start.line;
  text.remove_prefix(start.offset);
  for (take_line(text); !text.empty();) {
    std::string_view line = trim(take_line(text));
    ++number;
    note_marker(line, marked);
    if (!dumped_symbol(line).empty()) break;
    if (!line.empty() && !is_hex(line.substr(0, line.find(':')))) source.take_remark(line);
    const std::string_view label = take_label(line);
    if (label.starts_with('<')) found.labels.emplace(label, found.statements.size());  // llvm-objdump's <L1>
    line = is_hex(label) ? without_raw_bytes(line) : std::string_view();
    if (line.starts_with("R_") && !found.statements.empty())
      found.statements.back().refers_to = line.substr(line.find_last_of(" \t") + 1);
    const std::string_view code = without_comment(line);
    if (line.starts_with("R_") || !is_instruction(trim(code))) continue;
    found.labels.emplace(label, found.statements.size());
    found.statements.push_back({trim(code), number, label, marked,
                                contains(line, "rip") ? line.substr(code.size()) : "", part, source.current});
    source.pass_instruction();
  }
}

/// In AT&T's syntax a semicolon starts another statement, and in the others a comment.
inline bool take_next_statement(std::string_view& line) {
  const std::size_t end = without_comment(line).size();
  if (!line.substr(end).starts_with(';') || !contains(line.substr(0, end), "%")) return false;
  line = trim(line.substr(end + 1));
  return true;
}

inline void read_source(std::string_view text, const symbol& start, int part, listing& found) {
  const std::size_t first = found.statements.size();
  bool marked = false;
  function_end end;
  line_tracker source(text);
  std::string_view label;
  int number = start.line - 1;
  for (text.remove_prefix(start.offset); !text.empty();) {
    std::string_view line = trim(take_line(text));
    ++number;
    note_marker(line, marked);
    if (found.statements.size() > first && ends_function(line)) return;
    for (std::string_view next; !line.starts_with('#') && !(next = take_label(line)).empty();) {
      if (end.is_at(next, text)) return;
      end.note(next);
      found.labels.emplace(label = next, found.statements.size());
    }
    source.take_directive(line);
    if (line.starts_with(".rept") || line.starts_with(".irp"))
      refuse("line ", number, " repeats code with a macro of the assembler: give the object file");
    do {
      const std::string_view code = trim(without_comment(line));
      if (!is_instruction(code)) break;
      end.pass(code);
      found.statements.push_back({code, number, std::exchange(label, {}), marked, {}, part, source.current});
    } while (take_next_statement(line));
  }
}

/// gcc names the code of a parallel region after its function. clang may not, but writes it straight after.
inline void add_parallel_regions(std::string_view text, const std::vector<symbol>& symbols,
                                 const symbol& start, listing& found) {
  int part = 0;
  bool follows = false;
  for (const symbol& s : symbols) {
    const bool named =
        s.name.starts_with(start.name) && s.name.substr(start.name.size()).starts_with("._omp_fn");
    const bool demangled =
        start.name.ends_with(')') && s.name.starts_with(start.name) && contains(s.name, "._omp_fn");
    follows = follows && contains(s.name, "omp_outlined");
    if ((named || demangled || follows) && s.object == start.object)
      (s.dumped ? read_dump : read_source)(text, s, ++part, found);
    follows = follows || s.offset == start.offset;
  }
}

/// Inline functions are in every object file that uses them.
inline bool is_same_code(const listing& a, const listing& b) {
  const auto without_address = [](const statement& s) {
    return contains(s.text, "<") ? s.text.substr(0, s.text.find_first_of(" \t")) : s.text;
  };
  return std::equal(
      a.statements.begin(), a.statements.end(), b.statements.begin(), b.statements.end(),
      [&](const statement& x, const statement& y) { return without_address(x) == without_address(y); });
}

/// The function that holds the markers, or the only one.
inline symbol unnamed_choice(std::string_view text, const std::vector<symbol>& symbols) {
  const std::size_t marker = std::min(text.find("LLVM-MCA-BEGIN"), text.find("OSACA-BEGIN"));
  symbol found{"snippet", 0, 1, false};
  for (const symbol& s : symbols) found = s.offset < marker ? s : found;
  if (marker != std::string_view::npos || symbols.size() <= 1) return found;
  std::string names;
  for (const symbol& s : list_view(symbols.data(), std::min<std::size_t>(symbols.size(), 8)))
    names += (names.empty() ? "" : ", ") + excerpt(without_signature(readable_name(s.name)));
  refuse("name the function to read with --function; it has ", names, symbols.size() > 8 ? " and more" : "");
}

}  // namespace detail

inline listing read_function(std::string_view text, const detail::symbol& start) {
  listing found{.name = detail::readable_name(start.name), .dumped = start.dumped, .object = start.object};
  (start.dumped ? detail::read_dump : detail::read_source)(text, start, 0, found);
  return found;
}

/// `name` may be mangled, or written as in the source, with or without its namespaces and signature. A
/// listing of one function needs none, and a snippet without a function takes any.
inline listing find_function(std::string_view text, std::string_view name) {
  using namespace detail;
  const std::vector<symbol> symbols = symbols_in(text);
  if (symbols.empty() && contains(text, "file format") && contains(text, ">:"))
    refuse("this is objdump's text without its addresses: keep them, or give the object file");
  if (symbols.empty() && contains(text, "file format"))
    refuse(
        "has no function. Objects that were compiled for link-time optimisation have none until they are "
        "linked");
  const bool snippet = symbols.empty() || (text.find("LLVM-MCA-BEGIN") < symbols[0].offset &&
                                           (name.empty() || !contains(text, std::string(name) + ':')));
  const std::vector<symbol> namesakes =
      name.empty() || snippet ? std::vector{unnamed_choice(text, symbols)} : find_symbols(symbols, name);
  const auto whole = [&](const symbol& s) {
    listing code = read_function(text, s);
    add_parallel_regions(text, symbols, s, code);
    return code;
  };
  listing found = whole(namesakes[0]);
  for (const symbol& other : list_view(namesakes.data() + 1, namesakes.size() - 1)) {
    if (is_same_code(found, whole(other))) continue;
    const std::string_view one = namesakes[0].object;
    const auto alike = std::mismatch(one.begin(), one.end(), other.object.begin(), other.object.end()).first;
    const std::size_t shared_folders = std::string_view(one.begin(), alike).find_last_of('/') + 1;
    const auto file = [shared_folders](const symbol& s) {
      return s.object.empty() ? "line " + std::to_string(s.line)
                              : std::string(s.object.substr(shared_folders));
    };
    refuse("several different functions are named ", name, ", in ", file(namesakes[0]), " and ", file(other),
           other.object.ends_with(".o") ? "; give one as in " + file(other) + ":" + std::string(name)
                                        : "; give the file of one alone");
  }
  if (found.statements.empty() && snippet)
    refuse("has no function: give the text of `cc -S` or `objdump -d`");
  if (snippet && !name.empty()) found.name = name;
  if (snippet && found.labels.empty() && !contains(text, "-BEGIN")) {  // as llvm-mca takes it
    for (statement& s : found.statements) s.marked = true;
  }
  return found;
}

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
