// The launches of a table that cannot be passed on yet: more of their rows may follow, or the file has not
// shown its decimal mark. It holds a bounded number of them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <deque>

#include <rafter/io/profile/counters.hpp>
#include <rafter/io/profile/options.hpp>

namespace rafter::io::profile::detail {

/// A number stays in both readings until the file has told its decimal mark.
struct reading {
  field means;
  double unit;
  std::size_t counter = 0;  ///< the hash of its name, since several may mean the same
  by_mark<long double> value{};
  double rounding = 0;    ///< of a number in exponent form
  double last_digit = 0;  ///< its worth, in a number with a point
};

struct open_launch {
  std::string kernel;
  std::size_t line = 0;
  bool amd = false;
  timed_as timing = timed_as::duration;
  std::string key{};  ///< which its further rows have; empty if it has only one
  std::vector<std::int64_t> grid{};
  std::vector<std::int64_t> block{};
  std::vector<reading> readings{};
  bool is_ambiguous = false;

  [[nodiscard]] const reading* find(field f) const {
    const auto found =
        std::find_if(readings.begin(), readings.end(), [f](const reading& r) { return r.means == f; });
    return found != readings.end() ? &*found : nullptr;
  }
};

class launch_queue {
 public:
  unused left_over;
  std::optional<decimal_mark> usual_mark;  ///< for a file whose numbers do not tell
  const char* place = "line ";             ///< what errors call a row

  launch_queue(std::optional<decimal_mark> mark, launch_sink sink) : mark_(mark), sink_(std::move(sink)) {}

  open_launch* find(const std::string& key) {
    if (!open_.empty() && open_.back().key == key) return &open_.back();
    if (passed_.contains(std::hash<std::string>()(key)))
      refuse("the rows of one launch lie too far apart for a file of this size; sort them by launch");
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? found->second : nullptr;
  }

  open_launch& add(open_launch l) {
    open_launch& added = open_.emplace_back(std::move(l));
    held_bytes_ += bytes_of(added);
    if (!added.key.empty()) by_key_.emplace(added.key, &added);
    return added;
  }

  /// No more rows will come for the launches so far.
  void end_table() {
    for (const auto& entry : std::exchange(by_key_, {})) {
      held_bytes_ -= entry.second->key.size();
      entry.second->key.clear();
    }
    passed_.clear();
  }

  void pass_on_what_is_ready() {
    while (!open_.empty()) {
      const open_launch& first = open_.front();
      if (held_bytes_ <= limits::held_bytes && (!first.key.empty() || (first.is_ambiguous && !mark_))) return;
      pass_on_first();
    }
  }

  void finish() {
    while (!open_.empty()) pass_on_first();
  }

  /// A number that reads only one way settles the file's decimal mark.
  by_mark<std::optional<long double>> learn_mark(std::string_view text) {
    const auto with_point = parse_number(text, decimal_mark::point);
    const auto with_comma = parse_number(text, decimal_mark::comma);
    if (!mark_ && with_point.has_value() != with_comma.has_value())
      mark_ = with_point ? decimal_mark::point : decimal_mark::comma;
    return {{with_point, with_comma}};
  }
  [[nodiscard]] bool knows_mark() const { return mark_.has_value(); }

  /// `whole` says that the number has no fraction.
  void add_number(open_launch& l, reading r, std::string_view text, bool whole, std::size_t line) {
    const auto [with_point, with_comma] = learn_mark(text).values;
    if (!with_point && !with_comma) refuse("'", excerpt(text), "' is not a number");
    const field f = r.means;
    r.value = {{with_point.value_or(with_comma.value_or(0)), with_comma.value_or(with_point.value_or(0))}};
    auto& [a, b] = r.value.values;
    if (a < 0 || std::max(a, b) > 1e19L) refuse("'", excerpt(text), "' is out of range");
    if (mark_ && !(*mark_ == decimal_mark::point ? with_point : with_comma))
      refuse("'", excerpt(text), "' does not use the decimal ", name_of(*mark_),
             " of the rest of the file. If the rest was misread, give --decimal point or --decimal comma");
    if (whole && !mark_ && std::floor(std::min(a, b)) != std::min(a, b)) a = b = std::max(a, b);
    l.is_ambiguous = l.is_ambiguous || a != b;
    if (a != b && ambiguity_.empty()) ambiguity_ = place + std::to_string(line) + ": '" + excerpt(text) + "'";
    if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos)
      r.rounding =
          static_cast<double>(a) * std::pow(10.0, 2.0 - static_cast<double>(std::max<std::size_t>(e, 2)));
    if (const std::size_t point = text.find('.'); f == field::begin && point != std::string_view::npos)
      r.last_digit = std::pow(10.0, -static_cast<double>(text.size() - point - 1));

    const auto known = std::find_if(l.readings.begin(), l.readings.end(),
                                    [f](const reading& one) { return one.means == f; });
    if (known == l.readings.end()) return l.readings.push_back(r);
    if (!l.amd || known->counter != r.counter || dimension_of(f) == dimension::time) return;
    for (const decimal_mark m : every<decimal_mark>())
      known->value[m] += r.value[m];  // AMD has a row for each instance of a counter
  }

 private:
  static std::size_t bytes_of(const open_launch& l) {
    constexpr std::size_t figures_bytes = 1024;
    return figures_bytes + l.kernel.size() + l.key.size();
  }

  /// Keeps a sample, which is enough to notice a file whose rows come a counter at a time.
  void remember(const std::string& key) {
    constexpr std::size_t first_few = 4096;
    constexpr std::size_t most = 1 << 16;
    const std::size_t hash = std::hash<std::string>()(key);
    if (passed_.size() < first_few || (passed_.size() < most && hash % 256 == 0)) passed_.insert(hash);
  }

  void pass_on_first() {
    const open_launch& first = open_.front();
    if (first.is_ambiguous && !mark_ && !(mark_ = usual_mark))
      refuse(ambiguity_,
             " could have a decimal mark or a thousands separator, and nothing else in the file tells; give "
             "--decimal point or --decimal comma");
    profiled_launch resolved;
    try {
      resolved = resolve(first);
    } catch (const error& e) {
      refuse(place, first.line, ": ", e.what());
    }
    sink_(resolved);
    if (!first.key.empty()) remember(first.key);
    by_key_.erase(first.key);
    held_bytes_ -= bytes_of(first);
    open_.pop_front();
  }

  profiled_launch resolve(const open_launch& l) {
    const decimal_mark mark = mark_.value_or(decimal_mark::point);
    figures values;
    for (const reading& one : l.readings)
      values[index_of(one.means)] = static_cast<double>(one.value[mark]) * one.unit;
    std::optional<double>& duration = values[index_of(field::duration)];
    if (const reading* mean = l.find(field::duration);
        mean != nullptr && mean->rounding > 0 && values.of(field::calls)) {
      const reading* const total = l.find(field::total_time);
      if (total != nullptr && total->rounding == 0) duration.reset();  // the total has more digits
    }
    const reading* const begin = l.find(field::begin);
    if (const reading* end = l.find(field::end); begin != nullptr && end != nullptr && !duration) {
      const auto span = static_cast<double>(end->value[mark] - begin->value[mark]);
      if (end->rounding > 0.01 * span && end->rounding > 0)
        refuse(
            "a spreadsheet has rounded the timestamps to exponent form, which loses the duration; export the "
            "file again");
      if (span < 0) refuse("the launch ends before it starts");
      duration = span * end->unit;
    }
    profiled_launch launch = launch_from(values, l.amd, l.grid, l.block);
    launch.kernel = l.kernel;
    launch.timing = l.timing;
    if (begin != nullptr && begin->rounding == 0 &&
        begin->last_digit * begin->unit <= launch.time.value_or(time_span()).value)
      launch.start = time_span(static_cast<double>(begin->value[mark]) * begin->unit);
    note_what_gave_nothing(l, launch);
    return launch;
  }

  void note_what_gave_nothing(const open_launch& l, const profiled_launch& launch) {
    const auto has = [&l](std::initializer_list<field> some) {
      return std::any_of(some.begin(), some.end(), [&l](field f) { return l.find(f) != nullptr; });
    };
    if (!launch.time && has({field::cycles})) left_over.parts.insert("cycles, since the file has no clock");
    if (!launch.time && has({field::dram_rate, field::read_rate, field::write_rate}))
      left_over.parts.insert("DRAM's rates, since the file has no time");
    if ((!launch.counters.dram_read &&
         has({field::reads, field::reads_mi300, field::reads_32, field::reads_64})) ||
        (!launch.counters.dram_write && has({field::writes, field::writes_64})))
      left_over.parts.insert("requests from L2, since the file does not count them by size");
  }

  std::optional<decimal_mark> mark_;
  std::string ambiguity_;  ///< the first number that reads two ways
  launch_sink sink_;
  std::deque<open_launch> open_;
  std::unordered_map<std::string, open_launch*> by_key_;
  std::set<std::size_t> passed_;  ///< hashes of the keys of launches that had to go while their table went on
  std::size_t held_bytes_ = 0;
};

}  // namespace rafter::io::profile::detail
#include <rafter/base/restore_macros.inc>
