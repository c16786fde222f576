// Where in the source a traced body does something.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string_view>

// Clang before 16 cannot compile <source_location>, and has a builtin for each part of it.
#if defined(__clang__) && __clang_major__ < 16
#define RAFTER_CALLER ::rafter::tracing::location(__builtin_FILE(), __builtin_LINE(), __builtin_COLUMN())
#else
#include <source_location>
#define RAFTER_CALLER ::std::source_location::current()
#endif

namespace rafter::tracing {

#if defined(__clang__) && __clang_major__ < 16
class location {
 public:
  constexpr location() = default;
  constexpr location(const char* file, unsigned line, unsigned column)
      : file_(file), line_(line), column_(column) {}

  [[nodiscard]] constexpr const char* file_name() const { return file_; }
  [[nodiscard]] constexpr unsigned line() const { return line_; }
  [[nodiscard]] constexpr unsigned column() const { return column_; }

 private:
  const char* file_ = "";
  unsigned line_ = 0;
  unsigned column_ = 0;
};
#else
using location = std::source_location;
#endif

/// Every event compares its file's name, and the builtin does that in one step of constant evaluation.
constexpr bool same_file(const char* a, const char* b) {
  if (!std::is_constant_evaluated() && a == b) return true;
#if defined(__GNUC__) && !defined(RAFTER_NO_BUILTINS)
  return __builtin_strcmp(a, b) == 0;
#else
  return std::string_view(a) == b;
#endif
}

}  // namespace rafter::tracing
#include <rafter/base/restore_macros.inc>
