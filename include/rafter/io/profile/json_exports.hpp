// The JSON of Google Benchmark, nvbench and PyTorch's profiler. Each is a long list, read an entry at a time.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <rafter/io/json.hpp>
#include <rafter/io/profile/counters.hpp>
#include <rafter/io/profile/options.hpp>

namespace rafter::io::profile::detail {

using io::detail::member;

/// The rest of a file as a stream again. NaN and Infinity, which these programs write though JSON has
/// neither, become 0.
class json_source : public std::streambuf {
 public:
  explicit json_source(line_reader& lines) : lines_(lines) {}

 protected:
  int_type underflow() override {
    const std::string_view piece = lines_.next_piece();
    if (piece.empty()) return traits_type::eof();
    text_ = piece;
    for (char& c : text_) mend(c);
    if (since_quote_ > limits::json_bytes) refuse("has a value larger than the limit of 16 MiB");
    setg(text_.data(), text_.data(), text_.data() + text_.size());
    return traits_type::to_int_type(text_[0]);
  }

 private:
  void mend(char& c) {
    ++since_quote_;
    if (in_text_) {
      in_text_ = escapes_ || c != '"';
      escapes_ = !escapes_ && c == '\\';
    } else if (in_word_ && ((c >= 'a' && c <= 'z') || c == 'N')) {
      c = ' ';
    } else {
      in_text_ = c == '"';
      in_word_ = c == 'N' || c == 'I';
      if (in_word_) c = '0';
      if (in_text_) since_quote_ = 0;
    }
  }

  line_reader& lines_;
  std::string text_;
  std::size_t since_quote_ = 0;
  bool in_text_ = false;
  bool escapes_ = false;
  bool in_word_ = false;
};

/// nvbench puts its numbers in quotes.
inline std::optional<double> amount_in(const json& j, const char* key) {
  const json& value = member(j, key);
  if (value.is_null()) return std::nullopt;
  const std::optional<double> number = value.is_string() ? parse<double>(as_text(value)) : std::nullopt;
  const double amount = number ? *number : within(key, [&] { return as_number(value); });
  if (!(amount >= 0 && amount <= 1e19)) refuse(key, " must be 0 or more, not ", excerpt(dump(value)));
  return amount;
}

inline const std::string& name_in(const json& j) {
  if (!member(j, "name").is_string()) refuse("an entry has no name");
  return as_text(member(j, "name"));
}

class json_export {
 public:
  json_export(const options& how, const launch_sink& sink) : wanted_(how.kernel), sink_(sink) {}

  unused read(line_reader& lines) {
    json_source source(lines);
    std::istream in(&source);
    in.exceptions(std::ios::badbit);
    try {
      [[maybe_unused]] const json rest = json::parse(
          in,
          [this](int depth, json::parse_event_t event, const json& value) {
            return keeps(depth, event, value);
          },
          true, true);
    } catch (const json::exception& e) {
      refuse("not valid JSON: ", excerpt(e.what(), 300));
    }
    if (!has_list_)
      refuse(
          R"(is JSON, but not Google Benchmark's, nvbench's or PyTorch's: it has no "benchmarks" or "traceEvents")");
    if (is_trace_ && !has_kernels_)
      refuse(
          R"(is a trace with no event of the category "kernel". PyTorch writes those with ProfilerActivity.CUDA)");
    return std::move(left_over_);
  }

 private:
  using parse_event = json::parse_event_t;

  /// Only the entry that is being read stays in memory.
  bool keeps(int depth, parse_event event, const json& value) {
    if (depth > static_cast<int>(limits::json_depth))
      refuse("JSON nests deeper than the limit of ", limits::json_depth);
    if (depth == 0 && event == parse_event::array_start) {  // a trace may be only its list
      in_list_ = has_list_ = is_trace_ = true;
      entry_depth_ = 1;
    }
    if (depth == 1 && event == parse_event::key) {
      in_list_ = value == "benchmarks" || value == "traceEvents";
      if (in_list_) is_trace_ = value == "traceEvents";
      has_list_ = has_list_ || in_list_;
      return in_list_;
    }
    if (in_list_) count(static_cast<std::size_t>(depth), event);
    if (!in_list_ || depth != entry_depth_ || event != parse_event::object_end) return true;
    values_ = 0;
    if (is_trace_) {
      read_event(value);
    } else if (value.contains("states")) {
      read_nvbench(value);
    } else {
      read_google_benchmark(value);
    }
    return false;
  }

  void count(std::size_t depth, parse_event event) {
    constexpr std::size_t most_keys = 4 * limits::json_keys;
    if (++values_ > limits::json_values)
      refuse("an entry has more than the limit of ", limits::json_values, " values");
    if (event == parse_event::object_start) keys_[depth + 1] = 0;
    if (event == parse_event::key && ++keys_[depth] > most_keys)
      refuse("an object has more than the limit of ", most_keys, " keys");
  }

  void pass_on(const profiled_launch& l) const {
    if (contains(l.kernel, wanted_)) sink_(l);
  }

  /// An aggregate of repeated runs is kept in two cases: the wanted name picks out the mean or the median, or
  /// the file has left out the runs, for which the median then stands.
  bool stands_for_a_run(const json& j) {
    const std::string& name = name_in(j);
    const std::string run = name.substr(0, name.rfind('_'));
    if (member(j, "run_type") != "aggregate") {
      last_run_ = name;
      return true;
    }
    const bool runs_are_wanted = contains(run, wanted_);
    if (!runs_are_wanted && (name.ends_with("_median") || name.ends_with("_mean"))) return true;
    if (name.ends_with("_median") && run != last_run_) return true;
    left_over_.parts.insert("the aggregates of repeated runs");
    return false;
  }

  void read_google_benchmark(const json& j) {
    if (!stands_for_a_run(j)) return;
    profiled_launch l{.kernel = name_in(j), .timing = timed_as::period};
    const std::string unit = j.contains("time_unit") ? as_text(j["time_unit"]) : "ns";
    const std::optional<double> seconds = seconds_in(unit);
    if (!seconds) refuse_unknown("time_unit", unit, std::array{"ns", "us", "ms", "s"});
    const double real_time = amount_in(j, "real_time").value_or(0) * *seconds;
    if (real_time > 0 && member(j, "aggregate_unit") != "percentage" && member(j, "error_occurred") != true)
      l.time = time_span(real_time);
    const bool by_real_time = contains(l.kernel, "/real_time") || contains(l.kernel, "/manual_time");
    const json& rate = member(j, "items_per_second");
    const double items = (rate.is_number() ? rate.get<double>() : 0) *
                         (by_real_time ? real_time : amount_in(j, "cpu_time").value_or(0) * *seconds);
    if (items >= 1.5) l.items = std::round(items);  // many benchmarks count each iteration as one item
    pass_on(l);
  }

  /// A summary by its tag, or before 2022, by its title.
  static std::optional<double> summary_in(const json& state, const char* tag, const char* title) {
    const json& summaries = member(state, "summaries");
    if (summaries.is_object()) return amount_in(member(member(summaries, title), "value"), "value");
    for (const json& summary : summaries) {
      if (member(summary, "tag") != tag) continue;
      for (const json& datum : member(summary, "data")) {
        if (member(datum, "name") == "value") return amount_in(datum, "value");
      }
    }
    return std::nullopt;
  }

  /// A batch is launches back to back. A cold run follows a flush of L2.
  void read_nvbench(const json& j) {
    for (const auto& entry : j["states"].items()) {
      const json& state = entry.value();
      const auto batch = summary_in(state, "nv/batch/time/gpu/mean", "Average GPU Time (Batch)");
      const auto cold = summary_in(state, "nv/cold/time/gpu/mean", "Average GPU Time (Cold)");
      if (batch && cold) left_over_.parts.insert("the times of cold runs, where there is one of a batch");
      if (!batch && !cold) left_over_.parts.insert("states that were skipped, or have no GPU time");
      const std::string name = name_in(j) + " " + (state.contains("name") ? name_in(state) : entry.key());
      if (batch || cold)
        pass_on({.kernel = name,
                 .time = time_span(batch.value_or(cold.value_or(0))),
                 .timing = batch ? timed_as::period : timed_as::replay});
    }
  }

  static std::vector<std::int64_t> axes_in(const json& arguments, const char* key) {
    std::vector<std::int64_t> axes;
    if (!member(arguments, key).is_array()) return axes;
    within(key, [&] {
      for (const json& extent : as_short_list(member(arguments, key), 3)) axes.push_back(as_whole(extent));
    });
    return axes;
  }

  /// Times are in microseconds. On ROCm, the call that launched a kernel tells whether its grid counts
  /// threads.
  void read_event(const json& j) {
    constexpr std::size_t most_calls = 1'000'000;
    const json& category = member(j, "cat");
    const json& arguments = member(j, "args");
    if (category == "cuda_runtime" && arguments.contains("grid")) {
      if (counts_threads_.size() == most_calls) counts_threads_.erase(std::prev(counts_threads_.end()));
      counts_threads_[amount_in(arguments, "correlation").value_or(0)] =
          contains(name_in(j), "ExtModuleLaunch");
    }
    if (category == "gpu_memcpy" || category == "gpu_memset") left_over_.parts.insert("copies and fills");
    if (category != "kernel" && category != "Kernel") return;
    has_kernels_ = true;
    const auto call = counts_threads_.extract(amount_in(arguments, "correlation").value_or(0));
    const bool has_grid = call || member(arguments, "kind") != "Dispatch Kernel";
    figures values;
    values[index_of(field::registers)] = amount_in(arguments, "registers per thread");
    profiled_launch l =
        launch_from(values, call && call.mapped(), axes_in(has_grid ? arguments : json(), "grid"),
                    axes_in(arguments, "block"));
    l.kernel = name_in(j);
    if (const auto duration = amount_in(j, "dur")) l.time = time_span(*duration / 1e6);
    if (const auto start = amount_in(j, "ts")) l.start = time_span(*start / 1e6);
    pass_on(l);
  }

  std::string wanted_;
  const launch_sink& sink_;
  unused left_over_;
  bool in_list_ = false;
  bool has_list_ = false;
  bool is_trace_ = false;
  bool has_kernels_ = false;
  int entry_depth_ = 2;
  std::size_t values_ = 0;                                  ///< of the entry so far
  std::array<std::size_t, limits::json_depth + 2> keys_{};  ///< of the open object at each depth
  std::string last_run_;
  std::map<double, bool> counts_threads_;  ///< by the call's number
};

}  // namespace rafter::io::profile::detail
#include <rafter/base/restore_macros.inc>
