// Cells of the tables that profilers print for people, in columns aligned with spaces.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/profile/columns.hpp>

namespace rafter::io::profile::detail {

/// A line such as "-----  ---" or "|---|---|".
inline bool is_rule(std::string_view line) {
  return line.find_first_not_of("-+|: ") == std::string_view::npos && contains(line, "---");
}

/// Where each piece of `line` ends, if `gap` stands between the pieces.
inline std::vector<std::size_t> ends_of_pieces(std::string_view line, std::string_view gap) {
  std::vector<std::size_t> ends;
  for (std::size_t at = 0; (at = line.find_first_not_of(' ', at)) != std::string_view::npos;)
    ends.push_back(at = std::min(line.find(gap, at), line.size()));
  return ends;
}

/// The last cell takes the rest of the line. A cell that is too wide moves the later ones along.
inline void cut_cells(std::string_view line, const std::vector<std::size_t>& ends, cell_list& cells) {
  cells.clear();
  std::size_t at = 0;
  std::size_t column = 0;  // in letters, of which some take several bytes
  for (const std::size_t end : ends) {
    const std::size_t start = at;
    for (; at < line.size() && column < end; ++at)
      column += (static_cast<unsigned char>(line[at]) & 0xC0U) != 0x80 ? 1U : 0U;
    if (at > start && line[at - 1] != ' ') at = std::min(line.find(' ', at), line.size());
    cells.push_back(trim(line.substr(start, end == ends.back() ? line.size() : at - start)));
  }
}

/// Nsight Compute and nvprof print a kernel's name, and under it tables of its metrics.
class metric_sections {
 public:
  /// Says whether `line` names a kernel, or heads nvprof's metrics.
  bool take_heading(std::string_view line) {
    const std::string_view text = trim(line);
    if (text.starts_with("Invocations ") && contains(text, " Avg") &&
        (contains(text, " Metric Name ") || contains(text, " Event Name "))) {
      has_totals_ = text.ends_with(" Total");
      ends_ = ends_of_pieces(line, "  ");
      return of_nvprof_ = true;
    }
    if (of_nvprof_ && text.starts_with("Kernel: "))
      return begin_launch(text.substr(text.find(' ') + 1), true);
    const std::string_view calls = text.ends_with(" invocations")
                                       ? between(text.substr(text.rfind(',') + 1), " ", " ")
                                       : between(text, ", Invocations ", ",");
    if (calls.empty() && !(contains(text, ", Context ") && contains(text, ", Stream "))) return false;
    of_nvprof_ = false;
    ends_.clear();
    if (!calls.empty() && text == heading_) return true;  // an old summary repeats it for each section
    heading_ = text;
    calls_ = calls;
    return begin_launch(name_and_sizes_in(text), !calls.empty());
  }

  /// False if `line` stands outside the tables.
  bool take_line(std::string_view line, std::size_t number, column_reader& reader) {
    const std::string_view text = trim(line);
    is_short_ = false;
    if (take_heading(line)) return true;
    if (text.starts_with("Device ") || text.starts_with('[')) heading_.clear();  // another GPU's or process's
    if (is_rule(line)) ends_ = ends_of_pieces(line, " ");
    if (text.empty() || text.starts_with("Section:") ||
        is_among(text.substr(0, text.find(' ')), " OPT INF WRN ERR "))
      ends_.clear();
    if (ends_.size() < 3 || kernel_.empty()) return false;
    cut_cells(line, ends_, cells_);
    if (of_nvprof_ && has_totals_) cells_.pop_back();
    if (cells_.back().empty() || !(is_digit(cells_.back()[0]) || contains(cells_.back(), "n/a"))) return true;
    is_short_ = line.size() < ends_.back();
    if (!reader.shape().is_long() || reader.shape().has(field::average_value) != has_means_)
      reader.begin_table(table_shape({"ID", "Kernel", "Grid Size", "Block Size", "Invocations", "Metric Name",
                                      "Metric Unit", has_means_ ? "Average" : "Metric Value"}));
    reader.take_row(of_nvprof_
                        ? cell_list{id_, kernel_, "", "", cells_[0], cells_[1], "", cells_.back()}
                        : cell_list{id_, kernel_, grid_, block_, calls_, cells_[0], cells_[1], cells_.back()},
                    number);
    return true;
  }

  /// Whether the last line stopped inside a number that is aligned to the right.
  [[nodiscard]] bool ends_in_a_number() const { return is_short_; }
  [[nodiscard]] bool is_of_nvprof() const { return of_nvprof_; }

 private:
  bool begin_launch(std::string_view kernel, bool has_means) {
    kernel_ = kernel;
    has_means_ = has_means;
    id_ = std::to_string(++launches_);
    return true;
  }

  /// What follows the name is "(4, 1, 1)x(256, 1, 1)", or "Block Size 256, Grid Size 4", or else a date.
  std::string_view name_and_sizes_in(std::string_view text) {
    grid_ = between(text, ", Grid Size ", ",");
    block_ = between(text, ", Block Size ", ",");
    if (const std::size_t cross = text.rfind(")x("); cross != std::string_view::npos) {
      const std::size_t open = std::min(text.rfind('(', cross), cross);
      grid_ = text.substr(open, cross + 1 - open);
      block_ = text.substr(cross + 2, text.find(')', cross + 1) - cross - 1);
      return trim(text.substr(0, open));
    }
    if (!block_.empty()) return text.substr(0, text.find(", Block Size "));
    const std::string_view dated = text.substr(0, text.rfind(", Context "));
    return dated.substr(0, dated.rfind(", "));
  }

  std::string heading_, id_, kernel_, grid_, block_, calls_;
  std::size_t launches_ = 0;
  bool of_nvprof_ = false;
  bool has_means_ = false;
  bool has_totals_ = false;  ///< in a last column, as nvprof's events do
  bool is_short_ = false;
  std::vector<std::size_t> ends_;
  cell_list cells_;
};

}  // namespace rafter::io::profile::detail
#include <rafter/base/restore_macros.inc>
