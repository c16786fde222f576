// A file's bytes, read or mapped, and a stamp that tells when they change.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include <fmt/format.h>

#include <rafter/text/lines.hpp>

namespace rafter::io::detail {

inline std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream in = open_input(path);
  std::string bytes(std::filesystem::file_size(path), '\0');
  if (!in.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    refuse("cannot be read: ", std::strerror(errno));
  return bytes;
}

/// Changes whenever the file is written.
inline std::string stamp_of(const std::filesystem::path& path) {
  struct stat s {};
  stat(path.c_str(), &s);
  return fmt::format("{} {} {} {}.{}", path.string(), s.st_ino, s.st_size, s.st_ctim.tv_sec,
                     s.st_ctim.tv_nsec);
}

/// A file's bytes, which take memory only where they are read.
struct mapped_file {
  std::shared_ptr<char> data;
  std::size_t size;

  explicit mapped_file(const std::filesystem::path& path) {
    open_input(path);
    size = std::filesystem::file_size(path);
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* const first = mmap(nullptr, size + 1, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    if (first == MAP_FAILED) refuse("cannot be read: ", std::strerror(errno));
    data = {static_cast<char*>(first), [length = size + 1](char* start) { munmap(start, length); }};
  }

  [[nodiscard]] std::string_view bytes() const { return {data.get(), size}; }
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
