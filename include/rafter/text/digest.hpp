// A short stand-in for some bytes, which tells whether they have changed.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace rafter::io::detail {

/// FNV-1a, which unlike std::hash is the same in every build, so that it can be stored.
class digest {
 public:
  digest& add(std::string_view bytes) {
    for (const char c : bytes) value_ = (value_ ^ static_cast<unsigned char>(c)) * prime;
    value_ = (value_ ^ bytes.size()) * prime;
    return *this;
  }

  [[nodiscard]] std::string text() const {
    char digits[16];
    return {digits, std::to_chars(digits, digits + sizeof digits, value_, 16).ptr};
  }

 private:
  static constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
