// Symbols as their authors wrote them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

#include <rafter/text/numbers.hpp>

namespace rafter::io {

/// C++ and Rust's legacy scheme; anything else comes back as it is.
inline std::string demangle(std::string_view symbol) {
  constexpr std::size_t longest = 4096;  // the demangler's output can grow exponentially
  constexpr std::string_view nvcc_static =
      "__nv_static_";  // with -rdc; then a length, and a hash of the path
  if (symbol.starts_with(nvcc_static)) {
    std::string_view rest = symbol.substr(nvcc_static.size());
    const std::size_t length = parse<unsigned>(take_until(rest, "_")).value_or(0);
    if (length + 1 < rest.size()) symbol = rest.substr(length + 1);
  }
  if (symbol.starts_with("__Z")) symbol.remove_prefix(1);
  std::string name(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > longest) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!plain) return name;
  name = plain.get();
  constexpr std::size_t rust_hash = 19;  // "::h" and 16 digits
  if (name.size() > rust_hash && name.compare(name.size() - rust_hash, 3, "::h") == 0 &&
      parse<std::uint64_t>(std::string_view(name).substr(name.size() - 16), 16)) {
    name.resize(name.size() - rust_hash);
  }
  return name;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
