// The one way that rafter refuses input: a compile error in a constant expression, an exception otherwise.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

namespace rafter {

/// Bad input. The message names the field and what would be right.
class error : public std::exception {
 public:
  /// Joins pieces of text and numbers into the message.
  template <class... Pieces>
  explicit error(std::string_view first, const Pieces&... rest) {
    append(first);
    (append(rest), ...);
  }

  [[nodiscard]] const char* what() const noexcept override { return message_; }

 private:
  // A fixed buffer, because <string> would double the core's compile time.
  static constexpr std::size_t capacity = 4096;
  static constexpr std::size_t longest_piece = 3000;

  void append(std::string_view text) {
    length_ += text.substr(0, longest_piece).copy(message_ + length_, capacity - 1 - length_);
  }
  template <class Number>
  requires std::is_arithmetic_v<Number>
  void append(Number number) {
    char digits[32];
    const int length = std::snprintf(digits, sizeof digits, "%.12g", static_cast<double>(number));
    append(std::string_view(digits, static_cast<std::size_t>(length)));
  }

  char message_[capacity]{};
  std::size_t length_ = 0;
};

namespace detail {

/// Set by every file that is compiled with exceptions. `refuse` throws through it, so that it is the same
/// function in files with and without them, and it does not matter which copy the linker keeps.
inline void (*throw_error)(const error&) = nullptr;

#ifdef __cpp_exceptions
inline const bool errors_are_thrown = (throw_error = [](const error& e) { throw e; }) != nullptr;
#endif

[[noreturn]] inline void fail(const error& e) {
  if (throw_error != nullptr) throw_error(e);
  std::fprintf(stderr, "rafter: %s\n", e.what());
  std::abort();
}

}  // namespace detail

/// Not constexpr on purpose: reaching it stops the compiler, which quotes the line with the reason.
template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... pieces) {
  detail::fail(error(pieces...));
}

}  // namespace rafter
