// The lines of source that a listing names, where it was made with -g.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <rafter/isa/source_lines.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/text/lines.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io::assembly::detail {

/// Follows a listing line by line. Code from a system header, such as an intrinsic, stays with the last line
/// of the user's own.
class line_tracker {
 public:
  source_line current{};

  /// `text` is the whole listing.
  explicit line_tracker(std::string_view text) : text_(text) {}

  /// ".loc 1 12 5"
  void take_directive(std::string_view line) {
    if (!line.starts_with(".loc")) return;
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.size() < 3) return;
    read_file_names();
    if (const auto file = files_.find(words[1]); file != files_.end()) move_to(file->second, words[2]);
  }

  /// objdump's "/src/dot.cpp:12", and under it an "inlined by /src/dot.cpp:20 (f)" for each caller.
  void take_remark(std::string_view line) {
    constexpr std::string_view caller = "inlined by ";
    const bool is_caller = line.starts_with(caller);
    if (is_caller && is_users_) return;
    if (is_caller) line.remove_prefix(caller.size());
    if (line.starts_with("; ")) line.remove_prefix(2);
    line = line.substr(0, line.find(" ("));
    const std::size_t colon = line.rfind(':');
    if (colon != std::string_view::npos && contains(line, "/"))
      move_to(line.substr(0, colon), line.substr(colon + 1));
    if (!is_caller) innermost_is_users_ = is_users_;
  }

  /// objdump repeats the callers for each instruction, but the innermost line only where that changes.
  void pass_instruction() { is_users_ = innermost_is_users_; }

 private:
  void move_to(std::string_view file, std::string_view number) {
    const int line = parse<int>(number).value_or(0);
    is_users_ = !model::following::is_system_file(file);
    if (is_users_ && line > 0) current = {file == current.file ? current.file : intern(file), line};
  }

  /// `.file 1 "dot.cpp"`, or with a folder before the name.
  void read_file_names() {
    while (!text_.empty()) {
      std::string_view line = trim(take_line(text_));
      if (!line.starts_with(".file")) continue;
      const std::string_view number = trim(take_until(line, "\"").substr(std::string_view(".file").size()));
      std::string path(take_until(line, "\""));
      if (const std::string_view name = between(line, "\"", "\""); !name.empty())
        path = (std::filesystem::path(path) / name).string();
      files_[number] = path;
    }
  }

  std::string_view text_;  ///< what has not been searched for names yet
  std::map<std::string_view, std::string> files_;
  bool is_users_ = false;
  bool innermost_is_users_ = false;
};

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
