// Rows of cells to launches, by the names of their columns and metrics. A wide table has a row for each
// launch, and a long one a row for each metric. One reader serves all profilers, whatever the cells were cut
// from.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/csv.hpp>
#include <rafter/io/profile/launch_queue.hpp>

namespace rafter::io::profile::detail {

using cell_list = std::vector<std::string_view>;

inline bool is_blank(std::string_view cell) {
  return cell.empty() ||
         (!is_digit(cell[0]) && (cell.starts_with("(!)") || is_among(cell, " None n/a N/A nan - ")));
}

inline bool has_a_number(const cell_list& cells) {
  return std::any_of(cells.begin(), cells.end(), [](std::string_view c) {
    if (c.starts_with('.')) c.remove_prefix(1);
    return !c.empty() && is_digit(c[0]);
  });
}

/// What a header says of its table.
struct table_shape {
  struct column {
    std::size_t at;
    field means;
    double unit;  ///< 0 if it is not known
  };

  std::vector<column> columns{};
  std::array<std::optional<std::size_t>, field_count> place_of{};
  std::size_t width = 0;
  cell_list other_counters{};  ///< views of the header
  bool amd = false;
  bool has_nvidia_metrics = false;
  bool of_host_calls = false;

  explicit table_shape(const cell_list& header = {}) : width(header.size()) {
    std::string name;
    for (std::size_t at = 0; at < header.size(); ++at) {
      std::string_view unit = header[at];
      normalise(take_until(unit, "(["), name);
      unit = trim(take_until(unit, ")]"));
      const alias* const a = find_alias(name);
      has_nvidia_metrics = has_nvidia_metrics || contains(header[at], "__");
      // Nsight Systems counts a kernel's "Instances". Before 2021, it counted the host's "Calls".
      of_host_calls = of_host_calls || is_among(name, " numcalls tpri ") ||
                      (name == "minimum" && std::count(header.begin(), header.end(), "Calls") > 0 &&
                       has(field::total_time));
      if (!unit.empty() && is_digit(unit[0])) continue;  // one channel's share of a counter
      if (a == nullptr && is_counter(header[at])) other_counters.push_back(header[at]);
      if (a == nullptr || has(a->means)) continue;
      place_of[index_of(a->means)] = at;
      amd = amd || name.starts_with("workgroup") || name == "wgr";
      columns.push_back({at, a->means, unit.empty() ? a->unit : scale_of(a->means, unit).value_or(0)});
    }
    settle_times();
  }

  [[nodiscard]] bool has(field f) const { return place_of[index_of(f)].has_value(); }
  [[nodiscard]] bool is_long() const {
    return has(field::metric_name) && (has(field::metric_value) || has(field::average_value));
  }
  [[nodiscard]] bool is_of_nsight_compute() const { return !amd && (is_long() || has_nvidia_metrics); }
  [[nodiscard]] bool lists_launches() const {
    return has(field::kernel) && (is_long() || amd || has_nvidia_metrics || has(field::duration) ||
                                  has(field::end) || has(field::average_value) || has(field::read_bytes));
  }

 private:
  /// NVIDIA's have two underscores, and AMD's begin with a block in capitals.
  static bool is_counter(std::string_view name) {
    const std::string_view block = name.substr(0, name.find('_'));
    return contains(name, "__") ||
           (block.size() < name.size() && block.size() > 1 && !is_among(block, " LDS VGPR SGPR GPU STD ") &&
            std::none_of(block.begin(), block.end(), [](char c) { return c >= 'a'; }));
  }

  /// Beside an average, a duration is that of all the calls. An average with no unit has that of the total.
  void settle_times() {
    if (is_long() || has(field::end)) {
      std::erase_if(columns, [](const column& c) { return c.means == field::average_value; });
      return;
    }
    if (!has(field::average_value)) return;
    double unit_of_total = 0;
    for (column& c : columns) {
      if (c.means == field::duration) c.means = field::total_time;
      if (c.means == field::total_time) unit_of_total = c.unit;
    }
    for (column& c : columns) {
      if (c.means == field::average_value) c = {c.at, field::duration, c.unit != 0 ? c.unit : unit_of_total};
    }
  }
};

class column_reader {
 public:
  launch_queue launches;

  column_reader(const options& how, const launch_sink& sink)
      : launches(how.decimal, sink),
        wanted_(how.kernel),
        sink_(sink),
        host_calls_(how.decimal, keeping_in(only_calls_)) {}

  [[nodiscard]] const table_shape& shape() const { return shape_; }

  void begin_table(table_shape shape) {
    launches.end_table();
    shape_ = std::move(shape);
    for (const std::string_view name : std::exchange(shape_.other_counters, {}))
      launches.left_over.add_counter(name);
    may_have_units_ = !shape_.is_long();
  }

  [[nodiscard]] std::string_view cell(const cell_list& cells, field f) const {
    const std::size_t at = shape_.place_of[index_of(f)].value_or(cells.size());
    return at < cells.size() ? cells[at] : std::string_view();
  }

  [[nodiscard]] std::string_view time_cell(const cell_list& cells) const {
    return cell(cells, shape_.has(field::average_value) ? field::average_value : field::duration);
  }

  /// Whether `cells` are a launch that has no time, and not the header of some other table.
  [[nodiscard]] bool has_blank_time(const cell_list& cells) const {
    return cells.size() == shape_.width && is_blank(time_cell(cells));
  }

  /// The first row may have the columns' units. Says whether it has.
  bool take_units(const cell_list& cells) {
    if (!std::exchange(may_have_units_, false) || !cell(cells, field::kernel).empty() || has_a_number(cells))
      return false;
    for (table_shape::column& c : shape_.columns) {
      if (c.at < cells.size() && !cells[c.at].empty()) c.unit = scale_of(c.means, cells[c.at]).value_or(0);
    }
    return true;
  }

  void take_row(const cell_list& cells, std::size_t line) {
    line_ = line;
    try {
      read_row(cells);
    } catch (const error& e) {
      refuse(launches.place, line, ": ", e.what());
    }
    launches.pass_on_what_is_ready();
  }

  /// A file with nothing but a summary of the host's calls gives those.
  unused finish() {
    launches.finish();
    if (!summarises_) {
      host_calls_.usual_mark = launches.usual_mark;
      host_calls_.finish();
      for (const profiled_launch& l : only_calls_) sink_(l);
      if (!only_calls_.empty()) launches.left_over.parts.erase(other_rows);
    }
    return std::move(launches.left_over);
  }

 private:
  static constexpr std::string_view other_rows =
      "rows that are not kernels, such as copies and the host's calls";
  static constexpr std::size_t most_summary_rows = 10'000;

  void read_row(const cell_list& cells) {
    if (shape_.is_long() && cells.size() > shape_.place_of[index_of(field::metric_name)] &&
        cell(cells, field::metric_name).empty())
      return;  // a rule's advice
    if (cells.size() <= shape_.columns.back().at ||
        (shape_.is_long() && cells.size() <= shape_.place_of[index_of(value_field())]))
      refuse("has ", cells.size(), " cells where the header has ", shape_.width, "; is the file cut short?");
    const std::string_view kernel = without_launch_number(cell(cells, field::kernel));
    if (kernel.empty()) refuse("has no kernel name");
    if (shape_.is_long() && !launches.knows_mark()) launches.learn_mark(cell(cells, value_field()));
    if (!is_kernel(cells, kernel)) {
      launches.left_over.parts.insert(other_rows);
      if (shape_.of_host_calls && shape_.has(field::calls) && contains(kernel, wanted_) &&
          ++host_rows_ < most_summary_rows)
        open(host_calls_, cells, kernel, "");
      return;
    }
    if (repeats_another_table(cells, kernel) || !contains(kernel, wanted_)) return;
    if (!shape_.is_long()) return static_cast<void>(open(launches, cells, kernel, ""));

    key_.clear();
    for (const field f : {field::process, field::agent, field::id}) (key_ += cell(cells, f)) += '\n';
    if (cell(cells, field::id).empty())
      ((key_ += kernel) += cell(cells, field::grid)) += cell(cells, field::block);
    open_launch* const known = launches.find(key_);
    take_metric(known != nullptr ? *known : open(launches, cells, kernel, key_), cells);
  }

  [[nodiscard]] field value_field() const {
    return shape_.has(field::metric_value) ? field::metric_value : field::average_value;
  }

  /// nvprof's trace ends a name in " [119]".
  static std::string_view without_launch_number(std::string_view name) {
    if (!name.ends_with(']')) return name;
    const std::size_t open = name.rfind(" [");
    return open != std::string_view::npos && is_digit(name[open + 2]) ? name.substr(0, open) : name;
  }

  /// nvprof states a category only on its first row.
  bool is_kernel(const cell_list& cells, std::string_view name) {
    if (const std::string category = lower(cell(cells, field::category));
        !category.empty() || !shape_.has(field::category)) {
      const auto others = {
          "api calls", "memory_", "scratch_", "marker", "range:", "nvtx", "osrt", "openacc", "openmp"};
      in_kernels_ = !contains(category, "_api") &&
                    std::none_of(others.begin(), others.end(),
                                 [&](const char* start) { return category.starts_with(start); });
    }
    const bool is_a_total = name == "Total" || name == "TOTAL" || name == "Grand Total";  // a spreadsheet's
    return in_kernels_ && !is_a_total && !shape_.of_host_calls && !name.starts_with("[CUDA ") &&
           !name.starts_with("[Unified ") &&
           !(shape_.has(field::grid_x) && is_blank(cell(cells, field::grid_x)));
  }

  /// One run may be printed as a trace and as a summary, and rocprofv3 prints its summary twice.
  bool repeats_another_table(const cell_list& cells, std::string_view kernel) {
    const bool is_summary = shape_.has(field::calls);
    if (!summarises_) summarises_ = is_summary;
    if (*summarises_ != is_summary && !shape_.is_long()) {
      launches.left_over.parts.insert(is_summary ? "a summary, which follows a trace"
                                                 : "a trace, which follows a summary");
      return true;
    }
    if (is_summary && !shape_.is_long()) {
      if (summary_width_ == 0) summary_width_ = shape_.width;
      if (shape_.width != summary_width_) {
        launches.left_over.parts.insert("a second kind of summary");
        return true;
      }
    }
    if (!is_summary || !shape_.has(field::category) || summaries_.size() > most_summary_rows) return false;
    std::string row(kernel);
    for (const field f : {field::calls, field::duration, field::average_value})
      (row += '\n') += cell(cells, f);
    return !summaries_.insert(std::hash<std::string>()(row)).second;
  }

  open_launch& open(launch_queue& queue, const cell_list& cells, std::string_view kernel,
                    const std::string& key) {
    const bool replayed = shape_.is_of_nsight_compute();
    open_launch& l = queue.add(
        {unquoted(kernel), line_, shape_.amd, replayed ? timed_as::replay : timed_as::duration, key});
    for (const table_shape::column& c : shape_.columns) {
      if (dimension_of(c.means) != dimension::text)
        take(queue, l, cells[c.at], {c.means, c.unit}, c.means == field::duration && !replayed);
    }
    return l;
  }

  void take_metric(open_launch& l, const cell_list& cells) {
    const std::string_view metric = cell(cells, field::metric_name);
    const std::string_view unit = cell(cells, field::metric_unit);
    normalise(metric, name_);
    const alias* const a = find_alias(name_);
    if (a == nullptr || dimension_of(a->means) == dimension::text)
      return launches.left_over.add_counter(metric);
    if (a->means == field::dram_rate && unit == "%") return;              // the name is used twice
    const double usual = metric == "achieved_occupancy" ? 100 : a->unit;  // nvprof's is a share
    const bool counts_sectors = usual == sector_bytes;                    // whatever the unit calls them
    take(launches, l, cell(cells, value_field()),
         {a->means, unit.empty() || counts_sectors ? usual : scale_of(a->means, unit).value_or(0),
          std::hash<std::string_view>()(metric)},
         value_field() == field::average_value);
  }

  void take(launch_queue& queue, open_launch& l, std::string_view text, reading r, bool may_be_a_mean) const {
    if (is_blank(text)) return;
    const field f = r.means;
    const dimension measured = dimension_of(f);
    if (text.ends_with('%')) text.remove_suffix(1);
    if (measured == dimension::time && text.ends_with('s') && is_digit(text[0])) {  // nvprof's 9.0880us
      const std::size_t end = text.find_last_of("0123456789") + 1;
      r.unit = seconds_in(trim(text.substr(end))).value_or(0);
      text = text.substr(0, end);
    }
    if (r.unit == 0)
      refuse("the unit of '", excerpt(text),
             "' is not one that rafter knows; a column may state one, as in \"Average (us)\"");
    if ((f == field::grid || f == field::block) && text.starts_with('(')) {
      (f == field::grid ? l.grid : l.block) = axes_in(text);
      return;
    }
    // Profilers count whole things, bytes, sectors and nanoseconds, so "1,234" of those has no fraction.
    const bool is_counted = measured == dimension::time
                                ? r.unit == 1e-9
                                : (measured == dimension::count || measured == dimension::size) &&
                                      (r.unit == 1 || r.unit == sector_bytes);
    queue.add_number(l, r, text, is_counted && !may_be_a_mean, line_);
  }

  static std::vector<std::int64_t> axes_in(std::string_view text) {
    std::vector<std::int64_t> axes;
    for (const std::string_view axis : split(text, "(),; "))
      axes.push_back(parse<std::int64_t>(axis).value_or(0));
    if (axes.empty() || axes.size() > 3 || *std::min_element(axes.begin(), axes.end()) < 1)
      refuse("'", excerpt(text), "' is not a size such as (256, 1, 1)");
    return axes;
  }

  std::string wanted_;
  launch_sink sink_;
  table_shape shape_;
  bool may_have_units_ = false;
  bool in_kernels_ = true;
  std::optional<bool> summarises_;   ///< of the first table with a kernel
  std::set<std::size_t> summaries_;  ///< hashes of their rows
  std::size_t summary_width_ = 0;    ///< of the first
  std::vector<profiled_launch> only_calls_;
  launch_queue host_calls_;
  std::size_t host_rows_ = 0;
  std::size_t line_ = 0;
  std::string name_, key_;  ///< storage that is used again for every row
};

}  // namespace rafter::io::profile::detail
#include <rafter/base/restore_macros.inc>
