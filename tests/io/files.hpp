// Scratch files for the tests of readers.
#pragma once

#include <rafter/io/text_file.hpp>

class scratch_folder {
 public:
  scratch_folder() { std::filesystem::create_directories(path_); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::filesystem::path operator/(const char* name) const { return path_ / name; }
  [[nodiscard]] std::filesystem::path with(const std::string& bytes) const {
    std::ofstream(path_ / "file", std::ios::binary) << bytes;
    return path_ / "file";
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("rafter-" + std::to_string(std::random_device()()));
};

/// ASCII as PowerShell saves it.
inline std::string as_utf16(const std::string& text) {
  std::string out = "\xFF\xFE";
  for (const char c : text) out += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
  return out;
}
