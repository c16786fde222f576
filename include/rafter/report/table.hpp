// Rows of cells, as aligned text or as CSV.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <string>
#include <vector>

#include <rafter/report/format.hpp>
#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::report {

class table {
 public:
  /// `alignment` has an 'l' or an 'r' for each column.
  explicit table(std::string alignment) : alignment_(std::move(alignment)) {}

  template <class... Cells>
  table& row(const Cells&... cells) {
    add_formatted(fmt::make_format_args(cells...), sizeof...(cells));
    return *this;
  }
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  [[nodiscard]] const std::vector<std::vector<std::string>>& rows() const { return rows_; }
  [[nodiscard]] bool aligns_right(std::size_t column) const { return alignment_.at(column) == 'r'; }

  /// A column is empty if it has nothing but its heading.
  [[nodiscard]] table without_empty_columns() const {
    table kept("");
    kept.rows_.resize(rows_.size());
    for (std::size_t i = 0; i < alignment_.size(); ++i) {
      if (std::all_of(rows_.begin() + 1, rows_.end(), [i](const auto& cells) { return cells.at(i).empty(); }))
        continue;
      kept.alignment_ += alignment_[i];
      for (std::size_t row = 0; row < rows_.size(); ++row) kept.rows_[row].push_back(rows_[row][i]);
    }
    return kept;
  }

  [[nodiscard]] std::string text(std::string_view indent = "  ") const {
    constexpr std::size_t widest_aligned = 64;  // one long name must not push every row aside
    std::vector<std::size_t> widths(alignment_.size());
    for (const auto& cells : rows_) {
      for (std::size_t i = 0; i < cells.size(); ++i)
        widths.at(i) = std::max(widths.at(i), std::min(cells[i].size(), widest_aligned));
    }
    std::string out;
    for (const auto& cells : rows_) {
      std::string line(indent);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        line += alignment_[i] == 'l' ? fmt::format("{:<{}}  ", printable(cells[i]), widths[i])
                                     : fmt::format("{:>{}}  ", printable(cells[i]), widths[i]);
      }
      out += line.erase(line.find_last_not_of(' ') + 1) + '\n';
    }
    return out;
  }

  /// A cell that a spreadsheet would run as a formula gets an apostrophe in front.
  [[nodiscard]] std::string csv() const {
    std::string out;
    for (const auto& cells : rows_) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        std::string cell = printable(cells[i], "\t\r\n");
        const std::string_view start = io::trim(cell).substr(0, 1);
        if (!start.empty() && io::contains("=+-@", start) && !io::parse<double>(cell))
          cell.insert(0, 1, '\'');
        const bool quoted = cell.find_first_of(",;\t\"\r\n") != std::string::npos;
        out += quoted ? "\"" : "";
        for (const char c : cell) out.append(c == '"' ? 2 : 1, c);
        out += quoted ? "\"" : "";
        out += i + 1 < cells.size() ? ',' : '\n';
      }
    }
    return out;
  }

 private:
  void add_formatted(fmt::format_args cells, int count) {
    std::vector<std::string>& texts = rows_.emplace_back();
    texts.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) {
      const auto cell = cells.get(i);
      texts.push_back(fmt::vformat("{}", fmt::format_args(&cell, 1)));
    }
  }

  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
