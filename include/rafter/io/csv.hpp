// Cells of a CSV line. No CSV library fits: exports have program output above the header, a
// delimiter and decimal mark that must be worked out, and thousands of columns.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <vector>

#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io {

/// Views of the cells, trimmed and without their quotes; a doubled quote stays doubled. False if a quote is
/// still open at the end of the line.
inline bool split_cells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= line.size();) {
    while (at < line.size() && line[at] == ' ') ++at;
    std::size_t end = at;
    const bool quoted = at < line.size() && line[at] == '"';
    if (quoted) {
      end = line.find('"', ++at);
      while (end != std::string_view::npos && end + 1 < line.size() && line[end + 1] == '"')
        end = line.find('"', end + 2);
      if (end == std::string_view::npos) return false;
      cells.push_back(trim(line.substr(at, end - at)));
    }
    while (end < line.size() && line[end] != delimiter) ++end;
    if (!quoted) cells.push_back(trim(line.substr(at, end - at)));
    at = end + 1;
  }
  return true;
}

inline std::string unquoted(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2U : 1U) text += cell[i];
  return text;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
