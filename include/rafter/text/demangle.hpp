// Symbols as their authors wrote them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <memory>
#include <string>

#include <rafter/text/digest.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io {
namespace detail {

/// nvcc's namespace for what is static. Its name holds a hash of the file's path.
inline bool is_path_namespace(std::string_view name) { return name.starts_with("_INTERNAL_"); }

/// Such as CUB_300001_SM_900, __4, __cxx11 or v1_2, which change with a library's release or its targets.
inline bool is_versioned_namespace(std::string_view name) {
  if (is_path_namespace(name) || name.starts_with("_GLOBAL__N")) return true;
  for (const std::string_view start : {"CUB_", "THRUST_", "lts_", "__cxx", "__", "_V_", "_v", "v", "V"}) {
    if (!name.starts_with(start) || name.size() == start.size() || !is_digit(name[start.size()])) continue;
    return name.find_first_not_of("0123456789_SMN", start.size()) == std::string_view::npos;
  }
  return false;
}

inline bool is_name_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

inline std::string without_namespaces(std::string_view name, bool (*unwanted)(std::string_view)) {
  std::string kept;
  for (std::size_t end = 0; (end = name.find("::")) != std::string_view::npos; name.remove_prefix(end + 2)) {
    std::size_t start = end;
    while (start > 0 && is_name_letter(name[start - 1])) --start;
    kept += name.substr(0, unwanted(name.substr(start, end - start)) ? start : end + 2);
  }
  return kept += name;
}

/// Empty if it is not mangled, or if libstdc++ finds it too long: over 1,024 characters.
inline std::string demangled_by_library(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : "";
}

/// A stretch of the Itanium ABI's codes, and the identifier after it, without its length.
struct symbol_piece {
  std::string_view codes;
  std::string_view identifier;
};

/// Where the code that starts at `at` ends. Those of substitutions, arrays, literals and constructors hold
/// numbers that are no identifier's length.
inline std::size_t end_of_code(std::string_view symbol, std::size_t at) {
  const auto after = [&](std::size_t skipped, std::string_view letters, char last) {
    const std::size_t end = symbol.find_first_not_of(letters, at + skipped);
    return end < symbol.size() && symbol[end] == last ? end + 1 : at + 1;
  };
  if (symbol[at] == 'S') return after(1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", '_');
  if (symbol[at] == 'T' || symbol[at] == 'A') return after(1, "0123456789", '_');
  const char next = at + 1 < symbol.size() ? symbol[at + 1] : '\0';
  if (symbol[at] == 'L' && next >= 'a') return after(2, "0123456789abcdefn", 'E');
  return (symbol[at] == 'C' || symbol[at] == 'D') && is_digit(next) ? at + 2 : at + 1;
}

inline std::vector<symbol_piece> pieces_of(std::string_view symbol) {
  std::vector<symbol_piece> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at < symbol.size();) {
    if (!is_digit(symbol[at])) {
      at = end_of_code(symbol, at);
      continue;
    }
    const std::size_t first = std::min(symbol.find_first_not_of("0123456789", at), symbol.size());
    const std::string_view name =
        symbol.substr(first, parse<unsigned>(symbol.substr(at, first - at)).value_or(0));
    // An enumerator's value ends in E, and a lambda's number in an underscore.
    const bool is_word = name.size() > 3 && name.substr(1, 3) == lower(name.substr(1, 3));
    const bool is_number =
        name.empty() || (name[0] == 'E' && !is_word) ||
        (name[0] == '_' && !is_word && !name.starts_with("__") && !is_versioned_namespace(name));
    if (!is_number) pieces.push_back({symbol.substr(start, at - start), name});
    at = is_number ? first : start = first + name.size();
  }
  pieces.push_back({symbol.substr(start), {}});
  return pieces;
}

/// Identifiers are most of a long symbol, so the library gets it with one byte above ASCII for each.
inline std::string demangled_in_short(const std::vector<symbol_piece>& pieces) {
  constexpr std::size_t first_mark = 128;
  std::vector<std::string_view> marked;
  std::string symbol;
  for (const auto& [codes, identifier] : pieces) {
    symbol += codes;
    if (identifier.empty()) continue;
    const auto index =
        static_cast<std::size_t>(std::find(marked.begin(), marked.end(), identifier) - marked.begin());
    if (index == marked.size()) marked.push_back(identifier);
    if (index == first_mark) return "";
    symbol += {'1', static_cast<char>(first_mark + index)};
  }
  std::string name;
  for (const char c : demangled_by_library(symbol)) {
    const std::size_t index = static_cast<unsigned char>(c) - first_mark;
    const std::string_view text = index < marked.size() ? marked[index] : std::string_view(&c, 1);
    name += text.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : text;
  }
  return name;
}

/// `ns::name<...#DIGEST>`, for a symbol that is too long even so.
inline std::string outline_of(const std::vector<symbol_piece>& pieces) {
  digest whole;
  std::string name;
  bool in_name = true;
  for (const auto& [codes, identifier] : pieces) {
    in_name = in_name && (codes.empty() || codes == "_Z" || codes == "_ZN");
    if (is_versioned_namespace(identifier) && codes.empty()) continue;
    whole.add(codes).add(is_versioned_namespace(identifier) ? "" : identifier);
    if (in_name && !is_versioned_namespace(identifier)) (name += name.empty() ? "" : "::") += identifier;
  }
  return name + "<...#" + whole.text() + ">";
}

}  // namespace detail

/// C++ and Rust's legacy scheme; anything else comes back as it is. Hashes of paths are left out.
inline std::string demangle(std::string_view symbol) {
  constexpr std::size_t longest = 1024;  // that libstdc++ takes
  constexpr std::string_view nvcc_static =
      "__nv_static_";  // with -rdc; then a length, and a hash of the path
  if (symbol.starts_with(nvcc_static)) {
    std::string_view rest = symbol.substr(nvcc_static.size());
    const std::size_t length = parse<unsigned>(take_until(rest, "_")).value_or(0);
    if (length + 1 < rest.size()) symbol = rest.substr(length + 1);
  }
  if (symbol.starts_with("__Z")) symbol.remove_prefix(1);
  std::string name;
  if (symbol.starts_with("_Z") && symbol.size() > longest) {
    const std::vector<detail::symbol_piece> pieces = detail::pieces_of(symbol);
    name = detail::demangled_in_short(pieces);
    if (name.empty()) return detail::outline_of(pieces);
  } else if (symbol.starts_with("_Z")) {
    name = detail::demangled_by_library(std::string(symbol));
  }
  constexpr std::size_t rust_hash = 19;  // "::h" and 16 digits
  if (name.size() > rust_hash && name.compare(name.size() - rust_hash, 3, "::h") == 0 &&
      parse<std::uint64_t>(std::string_view(name).substr(name.size() - 16), 16)) {
    name.resize(name.size() - rust_hash);
  }
  return detail::without_namespaces(name.empty() ? symbol : name, detail::is_path_namespace);
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
