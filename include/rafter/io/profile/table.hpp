// Finds a profiler's tables among the lines of a file, as CSV or as they are printed, and cuts them into
// cells.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/profile/printed.hpp>
#include <rafter/io/text_file.hpp>

namespace rafter::io::profile {

class table_reader {
 public:
  /// Without a sink, `finish` returns the launches.
  explicit table_reader(const options& how, const launch_sink& sink = {})
      : rows_(how, sink ? sink : detail::keeping_in(kept_)) {}

  [[nodiscard]] bool has_header() const { return has_header_; }

  /// Takes `line` as the header if it is one.
  bool try_header(std::string_view line) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      if (!contains(line, {&delimiter, 1}) || !split_cells(line, delimiter, cells_)) continue;
      if (detail::table_shape shape(cells_); shape.lists_launches()) {
        delimiter_ = delimiter;
        // Only Nsight Compute follows the locale.
        const bool has_points = (delimiter == ',' || delimiter == '|') && !shape.is_of_nsight_compute();
        rows_.begin_table(std::move(shape));
        return begin(delimiter == '|' ? layout::boxed : layout::delimited, has_points);
      }
    }
    if (sections_.take_heading(line)) {
      rows_.begin_table(detail::table_shape());
      return begin(layout::sections, sections_.is_of_nvprof());
    }
    if (contains(line, "\xE2\x94\x82")) return false;  // a box of drawn lines, in which names wrap
    std::vector<std::size_t> ends = detail::ends_of_pieces(line, "  ");
    detail::cut_cells(line, ends, cells_);
    detail::table_shape shape(cells_);
    if (!shape.lists_launches() ||
        !(shape.has(field::calls) || shape.has(field::grid) || shape.has(field::grid_x)))
      return false;
    ends_ = std::move(ends);
    rows_.begin_table(std::move(shape));
    return begin(layout::aligned, true);
  }

  /// False if a quoted cell goes on in the next line.
  bool take_row(std::string_view line, std::size_t number) {
    if (line.starts_with("==") || is_comment(line)) return true;
    switch (layout_) {
      case layout::delimited: return take_delimited(line, number);
      case layout::boxed: return take_boxed(line, number);
      case layout::aligned: take_aligned(line, number); break;
      case layout::sections:
        if (!sections_.take_line(line, number, rows_)) try_header(line);
        break;
      case layout::between_tables: try_header(line); break;
    }
    return true;
  }

  std::vector<profiled_launch> finish() {
    if (layout_ == layout::sections && sections_.ends_in_a_number())
      refuse("its last number ends before its column does; is the file cut short?");
    left_over_ = rows_.finish();
    return std::move(kept_);
  }

  /// After `finish`.
  [[nodiscard]] const unused& left_over() const { return left_over_; }

 private:
  enum class layout { between_tables, delimited, boxed, aligned, sections };

  static constexpr std::string_view stray_lines = "lines in a table that are not its rows";

  bool begin(layout kind, bool has_points) {
    layout_ = kind;
    if (has_points) rows_.launches.usual_mark = decimal_mark::point;
    return has_header_ = true;
  }

  bool end_table(std::string_view next_line) {
    layout_ = layout::between_tables;
    try_header(next_line);
    return true;
  }

  /// A spreadsheet's #N/A, #DIV/0! or #### starts a row, not a comment.
  static bool is_comment(std::string_view line) {
    if (!line.starts_with('#')) return false;
    const std::string_view first = take_until(line, ",;\t");
    return line.empty() || contains(first, " ") ||
           !(first == "#N/A" || first.ends_with('!') || first.ends_with('?') || first.ends_with("##"));
  }

  bool take_delimited(std::string_view line, std::size_t number) {
    if (!split_cells(line, delimiter_, cells_)) return false;
    const detail::table_shape& shape = rows_.shape();
    const auto filled =
        std::count_if(cells_.begin(), cells_.end(), [](std::string_view c) { return !c.empty(); });
    const bool is_title =
        filled == 1 && !cells_[0].empty() && !is_digit(cells_[0][0]) &&
        (shape.place_of[index_of(field::kernel)] != 0 || after_blank_);  // or a program's output
    const bool follows_blank = std::exchange(after_blank_, filled == 0 || (after_blank_ && is_title));
    if (is_title && cells_.size() > 1) rows_.launches.left_over.parts.insert(stray_lines);
    if (filled == 0 || is_title || rows_.take_units(cells_)) return true;
    if (!detail::has_a_number(cells_)) {  // the header again, or another report's
      if (try_header(line)) return true;
      split_cells(line, delimiter_, cells_);
      if (follows_blank && !rows_.has_blank_time(cells_)) {
        rows_.launches.left_over.parts.insert("a table that is not of kernels");
        return end_table("");
      }
    }
    if (std::any_of(cells_.begin() + static_cast<std::ptrdiff_t>(std::min(shape.width, cells_.size())),
                    cells_.end(), [](std::string_view c) { return !c.empty(); })) {
      refuse("line ", number, ": has ", cells_.size(), " cells where the header has ", shape.width,
             "; does a cell with '", std::string(1, delimiter_), "' in it lack its quotes?");
    }
    rows_.take_row(cells_, number);
    return true;
  }

  bool take_boxed(std::string_view line, std::size_t number) {
    if (detail::is_rule(line)) return true;
    return contains(line, "|") ? take_delimited(line, number) : end_table(line);
  }

  /// A rule under the header tells the columns better than a centred header does.
  void take_aligned(std::string_view line, std::size_t number) {
    if (detail::is_rule(line)) {
      if (auto ends = detail::ends_of_pieces(line, " "); ends.size() == ends_.size()) ends_ = std::move(ends);
      return;
    }
    detail::cut_cells(line, ends_, cells_);
    if (detail::has_a_number({rows_.time_cell(cells_)})) return rows_.take_row(cells_, number);
    if (trim(line).empty()) {
      end_table(line);
    } else if (!try_header(line)) {
      rows_.launches.left_over.parts.insert(stray_lines);
    }
  }

  std::vector<profiled_launch> kept_;
  detail::column_reader rows_;
  detail::metric_sections sections_;
  unused left_over_;
  layout layout_ = layout::between_tables;
  bool has_header_ = false;
  bool after_blank_ = false;
  char delimiter_ = ',';
  std::vector<std::size_t> ends_;  ///< of aligned columns
  detail::cell_list cells_;
};

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
