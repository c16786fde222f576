// Profilers' CSV, wide or long. One reader serves all, by the names of their columns and metrics.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <deque>

#include <rafter/io/csv.hpp>
#include <rafter/io/profile/counters.hpp>
#include <rafter/io/text_file.hpp>

namespace rafter::io::profile {

struct options {
  std::string kernel{};  ///< keeps only names that contain this
  std::optional<decimal_mark> decimal{};
};

class table_reader {
 public:
  explicit table_reader(options how) : how_(std::move(how)), mark_(how_.decimal) {}

  [[nodiscard]] bool has_header() const { return !columns_.empty(); }

  /// Takes `line` as the header if it is one.
  bool try_header(std::string_view line) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      if (split_cells(line, delimiter, cells_) && cells_.size() > 1 && read_header()) {
        delimiter_ = delimiter;
        if (!mark_ && delimiter == ',' && !nsight_compute_)
          usual_mark_ = decimal_mark::point;  // only Nsight Compute follows the locale
        return true;
      }
    }
    return false;
  }

  /// False if a quoted cell goes on in the next line.
  bool take_row(std::string_view line, std::size_t number) {
    line_ = number;
    if (line.starts_with("==") || is_comment(line)) return true;
    if (!split_cells(line, delimiter_, cells_)) return false;
    const auto filled =
        std::count_if(cells_.begin(),
                      cells_.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(cells_.size(), 24)),
                      [](std::string_view c) { return !c.empty(); });
    if (filled == 0 && !awaits_units_) return true;
    if (filled == 1 && !cells_[0].empty() && !is_digit(cells_[0][0]) &&
        column_of_[index_of(field::kernel)] != 0)
      return true;  // a title, or a program's output
    if (contains(cell(field::kernel), "ame") ||
        cells_.size() != width_) {  // perhaps the header again, or another report's
      if (try_header(line)) return true;
      split_cells(line, delimiter_, cells_);
    }
    if (std::exchange(awaits_units_, false) && cell(field::kernel).empty()) {
      read_units();
    } else {
      read_row();
    }
    return true;
  }

  std::vector<profiled_launch> finish() {
    if (!mark_) mark_ = usual_mark_;
    if (!mark_ && !ambiguity_.empty())
      refuse(ambiguity_,
             " could have a decimal mark or a thousands separator, and nothing else in the file tells; give "
             "--decimal point or --decimal comma");
    std::vector<profiled_launch> launches;
    launches.reserve(records_.size());
    for (; !records_.empty(); records_.pop_front()) {
      const record& r = records_.front();
      try {
        launches.push_back(resolve(r));
      } catch (const error& e) {
        refuse("line ", r.line, ": ", e.what());
      }
    }
    return launches;
  }

 private:
  struct column {
    std::size_t at;
    field means;
    double unit;
  };
  /// A number stays in both readings until the whole file has told its decimal mark.
  struct reading {
    field means;
    double unit;
    by_mark<long double> value;
    double rounding;  ///< of a number in exponent form
  };
  struct record {
    std::string_view kernel;
    std::size_t line;
    bool amd;
    timed_as timing;
    std::vector<std::int64_t> grid{};
    std::vector<std::int64_t> block{};
    std::vector<reading> readings{};
  };
  static constexpr std::size_t absent = std::string_view::npos;

  /// A spreadsheet's #N/A, #DIV/0! or #### starts a row, not a comment.
  static bool is_comment(std::string_view line) {
    const std::string_view first = take_until(line, ",;\t");
    const bool error_cell =
        !line.empty() && !contains(first, " ") &&
        (first == "#N/A" || first.ends_with('!') || first.ends_with('?') || first.ends_with("##"));
    return first.starts_with('#') && !error_cell;
  }

  bool read_header() {
    std::vector<column> columns;
    std::array<std::size_t, field_count> column_of{};
    column_of.fill(absent);
    bool amd = false;
    bool metrics = false;
    for (std::size_t at = 0; at < cells_.size(); ++at) {
      std::string_view unit = cells_[at];
      normalise(take_until(unit, "(["), name_);
      unit = trim(take_until(unit, ")]"));
      const alias* const a = find_alias(name_);
      metrics = metrics || contains(cells_[at], "__");
      if (a == nullptr || column_of[index_of(a->means)] != absent || (!unit.empty() && is_digit(unit[0])))
        continue;  // not a channel's
      column_of[index_of(a->means)] = at;
      amd = amd || name_.starts_with("workgroup") || name_ == "wgr";
      columns.push_back({at, a->means, unit.empty() ? a->unit : scale_of(a->means, unit).value_or(0)});
    }
    const auto has = [&column_of](field f) { return column_of[index_of(f)] != absent; };
    const bool is_long = has(field::metric_name) && (has(field::metric_value) || has(field::average_value));
    if (!has(field::kernel) || !(is_long || amd || metrics || has(field::duration) || has(field::end) ||
                                 (has(field::average_value) && has(field::calls))))
      return false;

    if (!is_long) {
      for (column& c : columns)
        c = c.means == field::average_value ? column{c.at, field::duration, c.unit == 1 ? 1e-9 : c.unit} : c;
    }
    columns_ = std::move(columns);
    column_of_ = column_of;
    width_ = cells_.size();
    amd_ = amd;
    long_ = is_long;
    nsight_compute_ = !amd && (is_long || metrics);
    awaits_units_ = nsight_compute_ && !is_long;
    keys_.clear();
    last_key_.clear();
    return true;
  }

  [[nodiscard]] std::string_view cell(field f) const {
    return column_of_[index_of(f)] < cells_.size() ? cells_[column_of_[index_of(f)]] : std::string_view();
  }

  static bool is_blank(std::string_view text) {
    return text.empty() || text == "None" || text == "n/a" || text == "N/A" || text == "nan" || text == "-";
  }

  void read_units() {
    for (column& c : columns_) {
      if (c.at < cells_.size() && !cells_[c.at].empty()) c.unit = scale_of(c.means, cells_[c.at]).value_or(0);
    }
  }

  void read_row() {
    const field value_field =
        column_of_[index_of(field::metric_value)] != absent ? field::metric_value : field::average_value;
    std::size_t needed = 0;
    for (const column& c : columns_) needed = std::max(needed, c.at + 1);
    if (long_ && cells_.size() > column_of_[index_of(field::metric_name)] && cell(field::metric_name).empty())
      return;  // a rule's advice
    if (cells_.size() < needed)
      refuse("has ", cells_.size(), " cells where the header has ", width_, "; is the file cut short?");
    if (std::any_of(cells_.begin() + static_cast<std::ptrdiff_t>(std::min(width_, cells_.size())),
                    cells_.end(), [](std::string_view c) { return !c.empty(); })) {
      refuse("has ", cells_.size(), " cells where the header has ", width_, "; does a cell with '",
             std::string(1, delimiter_), "' in it lack its quotes?");
    }
    const std::string_view kernel = cell(field::kernel);
    if (kernel.empty()) refuse("has no kernel name");
    if (long_ && !mark_) learn_mark(cell(value_field));
    const bool is_copy = column_of_[index_of(field::grid_x)] != absent && is_blank(cell(field::grid_x));
    if (is_copy || (!how_.kernel.empty() && !contains(kernel, how_.kernel))) return;

    record& r = record_for(kernel);
    if (!long_) return;
    normalise(cell(field::metric_name), name_);
    const alias* const a = find_alias(name_);
    if (a == nullptr || a->means < field::grid) return;
    const std::string_view unit = cell(field::metric_unit);
    if (a->means == field::dram_rate && unit == "%") return;  // the name is used twice
    take(r, a->means, cell(value_field), unit.empty() ? a->unit : scale_of(a->means, unit).value_or(0),
         value_field == field::metric_value);
  }

  /// A long table repeats a launch's columns on each of its rows.
  record& record_for(std::string_view kernel) {
    if (long_) {
      key_.clear();
      for (const field f : {field::process, field::agent, field::id}) (key_ += cell(f)) += '\n';
      if (cell(field::id).empty()) ((key_ += kernel) += cell(field::grid)) += cell(field::block);
      if (key_ != last_key_) last_ = keys_.try_emplace(last_key_ = key_, records_.size()).first->second;
      if (last_ < records_.size()) return records_[last_];
    }
    if (kernel != last_name_) last_interned_ = intern(unquoted(last_name_ = kernel));
    record& r = records_.emplace_back(
        record{last_interned_, line_, amd_, nsight_compute_ ? timed_as::replay : timed_as::duration});
    for (const column& c : columns_) {
      if (c.means >= field::grid)
        take(r, c.means, cells_[c.at], c.unit, c.means != field::duration || nsight_compute_);
    }
    return r;
  }

  void take(record& r, field f, std::string_view text, double unit, bool whole_in_base_units) {
    if (is_blank(text)) return;
    if (unit == 0) refuse("the unit of '", excerpt(text), "' is not one that rafter knows");
    if ((f == field::grid || f == field::block) && text.starts_with('(')) {
      std::vector<std::int64_t>& axes = f == field::grid ? r.grid : r.block;
      axes.clear();
      for (const std::string_view axis : split(text, "(),;"))
        axes.push_back(parse<std::int64_t>(axis).value_or(0));
      if (axes.empty() || axes.size() > 3 || *std::min_element(axes.begin(), axes.end()) < 1)
        refuse("'", excerpt(text), "' is not a size such as (256, 1, 1)");
      return;
    }
    const bool fractional = f == field::dram_rate ||
                            (f >= field::bank_conflicts && f <= field::occupancy_percent) ||
                            (unit != 1 && unit != 1e-9);
    const reading number = read_number(f, text, unit, whole_in_base_units && !fractional);
    const auto known = std::find_if(r.readings.begin(), r.readings.end(),
                                    [f](const reading& other) { return other.means == f; });
    if (known == r.readings.end()) {
      r.readings.push_back(number);
    } else if (r.amd && f >= field::read_bytes) {  // a row for each instance of the counter
      for (const decimal_mark m : every<decimal_mark>()) known->value[m] += number.value[m];
    }
  }

  /// A number that reads only one way settles the file's decimal mark.
  by_mark<std::optional<long double>> learn_mark(std::string_view text) {
    const auto with_point = parse_number(text, decimal_mark::point);
    const auto with_comma = parse_number(text, decimal_mark::comma);
    if (!mark_ && with_point.has_value() != with_comma.has_value())
      mark_ = with_point ? decimal_mark::point : decimal_mark::comma;
    return {{with_point, with_comma}};
  }

  reading read_number(field f, std::string_view text, double unit, bool whole) {
    const auto [with_point, with_comma] = learn_mark(text).values;
    if (!with_point && !with_comma) refuse("'", excerpt(text), "' is not a number");
    reading r{f,
              unit,
              {{with_point.value_or(with_comma.value_or(0)), with_comma.value_or(with_point.value_or(0))}},
              0};
    auto& [a, b] = r.value.values;
    if (a < 0 || std::max(a, b) > 1e19L) refuse("'", excerpt(text), "' is out of range");
    if (mark_ && !(*mark_ == decimal_mark::point ? with_point : with_comma))
      refuse("'", excerpt(text), "' does not use the decimal ", name_of(*mark_), " of the rest of the file");
    if (whole && !mark_ && std::floor(std::min(a, b)) != std::min(a, b))
      a = b = std::max(a, b);  // bytes and nanoseconds come whole
    if (a != b && ambiguity_.empty())
      ambiguity_ = "line " + std::to_string(line_) + ": '" + excerpt(text) + "'";
    if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos)
      r.rounding =
          static_cast<double>(a) * std::pow(10.0, 2.0 - static_cast<double>(std::max<std::size_t>(e, 2)));
    return r;
  }

  [[nodiscard]] profiled_launch resolve(const record& r) const {
    std::array<const reading*, field_count> found{};
    for (const reading& one : r.readings) found[index_of(one.means)] = &one;
    const decimal_mark mark = mark_.value_or(decimal_mark::point);
    figures values;
    for (const reading& one : r.readings)
      values[index_of(one.means)] = static_cast<double>(one.value[mark]) * one.unit;

    const reading* const begin = found[index_of(field::begin)];
    const reading* const end = found[index_of(field::end)];
    if (begin != nullptr && end != nullptr && !values[index_of(field::duration)]) {
      const auto span = static_cast<double>(end->value[mark] - begin->value[mark]);
      if (end->rounding > 0.01 * span && end->rounding > 0)
        refuse(
            "a spreadsheet has rounded the timestamps to exponent form, which loses the duration; export the "
            "file again");
      if (span < 0) refuse("the launch ends before it starts");
      values[index_of(field::duration)] = span * end->unit;
    }
    profiled_launch launch = launch_from(values, r.amd, r.grid, r.block);
    launch.kernel = r.kernel;
    launch.timing = r.timing;
    if (begin != nullptr && begin->rounding == 0)
      launch.start = time_span(static_cast<double>(begin->value[mark]) * begin->unit);
    return launch;
  }

  options how_;
  char delimiter_ = ',';
  std::vector<column> columns_;
  std::array<std::size_t, field_count> column_of_{};
  std::size_t width_ = 0;
  bool amd_ = false;
  bool long_ = false;
  bool nsight_compute_ = false;
  bool awaits_units_ = false;

  std::optional<decimal_mark> mark_;
  std::optional<decimal_mark> usual_mark_;
  std::string ambiguity_;  ///< the first number that reads two ways

  std::deque<record> records_;
  std::unordered_map<std::string, std::size_t> keys_;
  std::size_t last_ = 0;
  std::size_t line_ = 0;
  // Storage that is used again for every row.
  std::vector<std::string_view> cells_;
  std::string name_, key_, last_key_, last_name_;
  std::string_view last_interned_;
};

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
