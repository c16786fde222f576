// Text files as users save them: with a byte-order mark, in UTF-16, with CRLF.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>

#include <rafter/base/error.hpp>
#include <rafter/base/limits.hpp>

namespace rafter::io {

namespace detail {

[[noreturn]] inline void throw_within(std::string_view where, const error& e) {
  throw error(where, ": ", e.what());
}

/// A program may set this to learn of each file that is read.
inline void (*on_opening)(const std::filesystem::path&) = nullptr;

}  // namespace detail

/// Runs `work`, and puts `where` (a file, a line, a key) in front of any error.
template <class Work>
decltype(auto) within(std::string_view where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const error& e) {
    detail::throw_within(where, e);
  }
}

/// Yields a stream's text as UTF-8, a piece at a time.
class text_decoder {
 public:
  explicit text_decoder(std::istream& in) : in_(in) {}

  /// Appends the next piece to `out`; false at the end.
  bool read(std::string& out) {
    raw_.resize(piece_bytes);
    in_.read(raw_.data(), piece_bytes);
    if (in_.bad()) refuse("cannot be read: ", std::strerror(errno));
    std::string_view piece(raw_.data(), static_cast<std::size_t>(in_.gcount()));
    if (piece.empty()) return false;
    if (std::exchange(at_start_, false)) detect(piece);
    if (encoding_ != encoding::utf8) {
      append_utf16(piece, out);
      return true;
    }
    // Only at the end of a line is NUL no sign of a binary file: `clang -g -S` ends comments with it.
    for (std::size_t at = 0; (at = piece.find('\0')) != std::string_view::npos; piece.remove_prefix(at + 1)) {
      if (at + 1 < piece.size() && piece[at + 1] != '\n' && piece[at + 1] != '\r')
        refuse("is not text: it has NUL bytes");
      out += piece.substr(0, at);
    }
    out += piece;
    return true;
  }

 private:
  enum class encoding { utf8, utf16_little, utf16_big };
  static constexpr std::size_t piece_bytes = 1 << 16;

  void detect(std::string_view& piece) {
    if (piece.starts_with("\xEF\xBB\xBF")) {
      piece.remove_prefix(3);
    } else if (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF")) {
      encoding_ = piece[0] == '\xFF' ? encoding::utf16_little : encoding::utf16_big;
      piece.remove_prefix(2);
    } else if (piece.size() >= 4 && (piece[0] == 0) != (piece[1] == 0) &&
               (piece[0] == 0) == (piece[2] == 0) && (piece[1] == 0) == (piece[3] == 0)) {
      encoding_ = piece[1] == 0 ? encoding::utf16_little : encoding::utf16_big;
    }
  }

  void append_utf16(std::string_view piece, std::string& out) {
    constexpr char16_t replacement = u'\uFFFD';
    const auto begins_pair = [](char16_t unit) { return (unit & 0xFC00U) == 0xD800U; };
    const auto ends_pair = [](char16_t unit) { return (unit & 0xFC00U) == 0xDC00U; };
    const auto byte = [piece](std::size_t i) { return static_cast<unsigned char>(piece[i]); };
    const std::size_t low = encoding_ == encoding::utf16_little ? 0 : 1;

    std::u16string units = std::exchange(half_pair_, {});
    for (std::size_t i = 0; i + 1 < piece.size(); i += 2) {
      const auto unit = static_cast<char16_t>(byte(i + low) + 256 * byte(i + 1 - low));
      if (unit == 0) refuse("is not text: it has NUL characters");
      // The library throws on half a pair, which must not cost the user the whole file.
      const bool open = !units.empty() && begins_pair(units.back());
      if (open && !ends_pair(unit)) units.back() = replacement;
      units += ends_pair(unit) && !open ? replacement : unit;
    }
    if (!units.empty() && begins_pair(units.back())) {
      half_pair_ = units.back();
      units.pop_back();
    }
    // A path is the one standard transcoder that is not deprecated, and iconv would need linking on some
    // systems.
    const std::u8string utf8 = std::filesystem::path(units).u8string();
    out.append(reinterpret_cast<const char*>(utf8.data()), utf8.size());
  }

  std::istream& in_;
  std::string raw_;
  encoding encoding_ = encoding::utf8;
  bool at_start_ = true;
  std::u16string half_pair_;  ///< with which the last piece ended
};

/// Lines that end in LF, CRLF or CR, in memory that does not grow with the file.
class line_reader {
 public:
  explicit line_reader(std::istream& in) : decoder_(in) {}

  /// The view lasts until the next call.
  bool next(std::string_view& line) {
    for (;;) {
      if (after_cr_ && start_ < buffer_.size() && std::exchange(after_cr_, false) && buffer_[start_] == '\n')
        ++start_;
      std::size_t end = std::max(start_, scanned_);
      while (end < buffer_.size() && buffer_[end] != '\n' && buffer_[end] != '\r') ++end;
      if (end == buffer_.size()) {
        buffer_.erase(0, std::exchange(start_, 0));
        end = scanned_ = buffer_.size();
        if (end > limits::line_bytes) refuse("line ", number_ + 1, " is longer than the limit of 16 MiB");
        if (decoder_.read(buffer_)) continue;
        if (end == 0) return false;
        buffer_ += '\n';
      }
      line = std::string_view(buffer_).substr(start_, end - start_);
      after_cr_ = buffer_[end] == '\r';
      start_ = end + 1;
      scanned_ = 0;
      ++number_;
      return true;
    }
  }

  /// Some KiB of what comes next, unless the file ends sooner. It is not consumed.
  std::string_view ahead() {
    constexpr std::size_t least_bytes = 4096;
    if (buffer_.size() - start_ < least_bytes) {
      buffer_.erase(0, std::exchange(start_, 0));
      decoder_.read(buffer_);
    }
    return std::string_view(buffer_).substr(start_);
  }

  /// Consumes that, for a reader that has no use for lines. Empty at the end.
  std::string_view next_piece() {
    const std::string_view piece = ahead();
    start_ = buffer_.size();
    return piece;
  }

  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  text_decoder decoder_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t scanned_ = 0;
  std::size_t number_ = 0;
  bool after_cr_ = false;
};

inline std::ifstream open_input(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) refuse("is a folder, not a file");
  std::ifstream in(path, std::ios::binary);
  if (!in) refuse("cannot be opened: ", std::strerror(errno));
  if (detail::on_opening != nullptr) detail::on_opening(path);
  return in;
}

/// A whole file as UTF-8. Errors do not name it: call this `within` its name.
inline std::string read_text(const std::filesystem::path& path, std::size_t limit = limits::file_bytes) {
  std::ifstream in = open_input(path);
  std::error_code unknown;
  const bool too_large = std::filesystem::file_size(path, unknown) > limit && !unknown;
  text_decoder decoder(in);
  std::string text;
  while (!too_large && text.size() <= limit && decoder.read(text)) {
  }
  if (too_large || text.size() > limit) refuse("is larger than the limit of ", limit >> 20U, " MiB");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) refuse("is empty");
  return text;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
