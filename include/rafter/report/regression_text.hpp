// A regression as errors that each name a line, its cause, both values and the cost in time.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/vendor_words.hpp>
#include <rafter/io/checks/diagnostics.hpp>
#include <rafter/io/checks/regressions.hpp>
#include <rafter/report/format.hpp>

namespace rafter::report::detail {

using io::detail::baseline_entry;
using io::detail::cause;
using io::detail::diagnosis;
using io::detail::diagnostic;
using io::detail::moved_figure;
using io::detail::severity;

inline std::string text(const moved_figure& f) {
  if (f.key == "time_s") return "it is slower, though no count has grown";
  if (f.key == "resident_blocks" && f.now >= f.before)
    return fmt::format("fewer threads are resident, though in {} blocks where there were {}", f.now,
                       f.before);
  return fmt::format("{} {} from {} to {}", f.key, f.now > f.before ? "rose" : "fell", f.before, f.now);
}

inline std::string text(const std::vector<moved_figure>& figures, const char* separator = ", ") {
  std::string out;
  for (const moved_figure& f : figures) out += (out.empty() ? "" : separator) + text(f);
  return out;
}

/// What a count is made of: the faults that can raise it, and its parts in a baseline.
struct count_sources {
  std::string_view count;
  std::string_view faults;
  const char* group;
  std::string_view part;  ///< how the names of its parts start
};

/// The more particular first, since they say more of the cause.
inline constexpr count_sources sources_of_counts[] = {
    {"local_bytes", "local_array spills", "instruction_mix", "local"},
    {"fp64_instructions", "double_precision", "instruction_mix", "f64"},
    {"constant_passes", "divergent_constants", "instruction_mix", "constant"},
    {"global_atomic_sectors", "uncoalesced", "sectors", "sectors updated"},
    {"global_load_sectors", "uncoalesced lost_vector", "sectors", "sectors loaded"},
    {"global_store_sectors", "uncoalesced lost_vector", "sectors", "sectors stored"},
    {"shared_passes", "bank_conflicts", "instruction_mix", "shared"},
    {"matrix_multiply_adds", "", "instruction_mix", "matrix"},
    {"instructions", "lost_vector divergent", "instruction_mix", ""},
    {"time_s", "dependent_loads divergent", "", ""}};

/// What usually lies behind a part or a trait whose name starts so.
inline std::string likely_source(std::string_view name) {
  constexpr std::pair<std::string_view, const char*> sources[] = {
      {"selects",
       "a small array with a computed index, which becomes a chain of selects, or a call of a precise maths "
       "function"},
      {"overhead",
       "a small array with a computed index, a division or a remainder, or a call of a precise maths "
       "function"},
      {"divisions", "a division, a remainder, a square root, or a call of a precise maths function"},
      {"branches",
       "a loop that is no longer unrolled, a new condition, or a call of a precise maths function"},
      {"local", "a call of printf or of a precise maths function, or an array with a computed index"},
      {"f64", "a variable, a literal or a maths function of type double"},
      {"double", "a variable, a literal or a maths function of type double"}};
  for (const auto& [start, source] : sources) {
    if (name.starts_with(start)) return std::string("look for ") + source;
  }
  return "";
}

class regression_writer {
 public:
  /// `title` says which kernel this is, and perhaps what it is held to.
  regression_writer(std::string title, const baseline_entry& old, const io::detail::kernel_reading& now,
                    const io::detail::entry_change& change, const diagnosis& found, const gpu& d)
      : title_(std::move(title)),
        old_(old),
        now_(now.entry),
        launched_(now.is_launch()),
        change_(change),
        found_(found),
        d_(d) {}

  std::vector<diagnostic> write() {
    if (!launched_) {
      write_kernel();
    } else if (old_.text("code") == now_.text("code") && old_.text("launch") != now_.text("launch") &&
               !change_.counts.empty()) {
      say("launch_changed", text(change_.counts), {found_.start, "the code is the same"}, cost_in_launch({}));
    } else if (change_.counts.empty()) {
      write_faults();
    } else {
      write_launch();
    }
    return std::move(said_);
  }

 private:
  [[nodiscard]] std::string worded(std::string_view phrase) const {
    return rafter::detail::worded_for(d_.arch.vendor, phrase);
  }

  /// The largest degree first. A lesser fault on the same line is mostly its consequence.
  [[nodiscard]] std::vector<moved_figure> worst_faults() const {
    std::vector<moved_figure> faults = change_.faults;
    std::stable_sort(faults.begin(), faults.end(),
                     [](const auto& a, const auto& b) { return a.now > b.now; });
    return faults;
  }

  void say(std::string_view rule, const std::string& figures, const cause& c, const std::string& cost) {
    const bool repeats_line =
        c.where.line != 0 &&
        std::any_of(said_.begin(), said_.end(), [&c](const diagnostic& d) { return d.where == c.where; });
    if (repeats_line && !c.evidence.empty())
      return said_.push_back({severity::note, std::string(rule), "also: " + c.evidence, c.where});
    said_.push_back(
        {severity::error, std::string(rule),
         fmt::format("{}: {}{}{}; {}", title_, figures, c.evidence.empty() ? "" : ": ", c.evidence, cost),
         c.where.line != 0 ? c.where : found_.start, c.fix});
  }

  [[nodiscard]] cause cause_of(const std::string& key) const {
    const auto [first, end] = found_.causes.equal_range(key);
    return first != end ? first->second : cause{};
  }

  /// The baseline has no lines, so of several with one fault any may be the new one.
  void note_other_lines(const std::string& key) {
    const auto [first, end] = found_.causes.equal_range(key);
    for (auto other = first; other != end; ++other) {
      if (other != first)
        said_.push_back({severity::note, std::string(io::detail::id_of_fault(key)),
                         "also here: " + other->second.evidence, other->second.where});
    }
  }

  [[nodiscard]] bool is_said(const cause& c) const {
    return !c.evidence.empty() && std::any_of(said_.begin(), said_.end(), [&c](const diagnostic& d) {
      return d.where == c.where && io::contains(d.text, c.evidence);
    });
  }

  [[nodiscard]] cause lost_blocks() const {
    std::vector<moved_figure> grown;
    for (const auto& [key, words] : {std::pair("registers", "registers"),
                                     {"shared", "bytes of shared memory"},
                                     {"block", "threads per block"}}) {
      if (old_.figure(key) && now_.figure(key) > old_.figure(key))
        grown.push_back({words, *old_.figure(key), *now_.figure(key)});
    }
    return {found_.start,
            worded(fmt::format("{}{}occupancy is {} with blocks of {}, limited by {}", text(grown),
                               grown.empty() ? "" : ", so ", percent(*now_.figure("occupancy")),
                               *now_.figure("block"), now_.text("limited_by")))};
  }

  // With a launch.

  [[nodiscard]] std::string cost_in_launch(const cause& c) const {
    const time_span time(*now_.figure("time_s"));
    const std::string launch = old_.text("launch").empty() || old_.text("launch") == now_.text("launch")
                                   ? ""
                                   : "its launch has changed; ";
    const bool compares = change_.same_model && !change_.launch_shrank;
    if (!compares && c.time_without.value > 0)
      return fmt::format("{}the predicted time is {}, and {} without this", launch, time,
                         std::min(time, c.time_without));
    if (!compares) return fmt::format("{}the predicted time is {}", launch, time);
    const time_span before(*old_.figure("time_s"));
    return fmt::format("{}the predicted time goes from {} to {}{}", launch, before, time,
                       time < (1 + model::rules::least_gain) * before ? ", since other work hides this" : "");
  }

  /// Those that grew most for their size, of those that add something to the count's growth.
  [[nodiscard]] cause grown_parts(const count_sources& sources) const {
    constexpr double least_share = 0.02;
    constexpr std::size_t most_named = 3;
    const auto before = old_.group(sources.group);
    std::vector<moved_figure> parts;
    double growth = 0;
    for (const auto& [key, amount] : now_.group(sources.group).value_or(std::map<std::string, double>())) {
      if (!key.starts_with(sources.part)) continue;
      parts.push_back({key, !before ? amount : (before->contains(key) ? before->at(key) : 0), amount});
      growth += std::max(0.0, amount - parts.back().before);
    }
    const auto rank = [growth](const moved_figure& f) {
      const bool counts = f.now - f.before > least_share * growth;
      return std::tuple(counts, !f.key.starts_with("other"), counts ? f.ratio() : 0, f.now);
    };
    std::stable_sort(parts.begin(), parts.end(),
                     [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
    if (parts.empty() ||
        (sources.count == "global_atomic_sectors" && found_.costliest.id == "contended_atomics"))
      return found_.costliest;
    cause c = cause_of(parts[0].key);
    c.evidence = fmt::format("the {} cost more each; most are on this line", parts[0].key);
    std::erase_if(parts, [&](const moved_figure& f) { return !std::get<0>(rank(f)); });
    parts.resize(std::min(parts.size(), most_named));
    if (parts.size() == 1) c.evidence = text(parts) + ", most of them on this line";
    if (parts.size() > 1)
      c.evidence = fmt::format("{} (this line has most of the {})", text(parts, "; "), parts[0].key);
    if (!parts.empty()) c.fix = likely_source(parts[0].key);
    return c;
  }

  /// Whether the fault can have raised that count, and by so much.
  [[nodiscard]] bool explains(const moved_figure& fault, const moved_figure& count,
                              const count_sources& sources) const {
    const std::string id(io::detail::id_of_fault(fault.key));
    const bool other_way = (io::contains(count.key, "load") && !io::contains(fault.key, "load from")) ||
                           (io::contains(count.key, "store") && !io::contains(fault.key, "store to"));
    const bool too_mild =
        (count.key.ends_with("sectors") && count.before > 0 && count.ratio() > 4 * fault.now) ||
        (id == "double_precision" && cause_of(fault.key).waste * fault.now < 0.1);
    return io::is_among(id, fmt::format(" {} ", sources.faults)) && !other_way && !too_mild;
  }

  /// The count that grew most is taken to be behind the others. Any work adds instructions, so they must grow
  /// twice as much.
  [[nodiscard]] const count_sources* leading_count() const {
    const count_sources* lead = nullptr;
    double most = 0;
    for (const count_sources& sources : sources_of_counts) {
      const moved_figure* const count = worse(sources.count);
      if (count == nullptr || count->ratio() <= most ||
          (count->key == "instructions" && count->ratio() < 2 * most - 1))
        continue;
      lead = &sources;
      most = count->ratio();
    }
    return lead;
  }

  [[nodiscard]] const moved_figure* worse(std::string_view count) const {
    const auto found = std::find_if(change_.counts.begin(), change_.counts.end(),
                                    [&](const moved_figure& f) { return f.key == count; });
    return found != change_.counts.end() ? &*found : nullptr;
  }

  void write_launch() {
    struct blamed {
      std::string rule;
      cause why;
      std::string fault{};
      std::vector<moved_figure> counts{};
    };
    std::vector<blamed> causes;
    std::vector<moved_figure> left = change_.counts;
    const auto take = [&](std::string_view count, blamed& by) {
      if (std::erase_if(left, [&](const moved_figure& f) { return f.key == count; }) > 0)
        by.counts.push_back(*worse(count));
    };
    for (const count_sources& sources : sources_of_counts) {
      const moved_figure* const count = worse(sources.count);
      for (const moved_figure& f : worst_faults()) {
        const std::string id(io::detail::id_of_fault(f.key));
        if (count == nullptr || !explains(f, *count, sources) ||
            (io::detail::is_usual_fault(id) && !causes.empty()))
          continue;
        const cause c = cause_of(f.key);
        const auto same = std::find_if(causes.begin(), causes.end(), [&](const blamed& b) {
          return b.why.where == c.where && b.rule == id;
        });
        take(sources.count, same != causes.end() ? *same : causes.emplace_back(blamed{id, c, f.key}));
      }
    }
    if (const count_sources* const lead = leading_count(); causes.empty() && lead != nullptr)
      take(lead->count, causes.emplace_back(blamed{std::string(lead->count), grown_parts(*lead)}));
    if (worse("resident_blocks") != nullptr && (causes.empty() || now_.text("limited_by") == "shared"))
      take("resident_blocks", causes.emplace_back(blamed{"resident_blocks", lost_blocks()}));
    if (causes.empty()) causes.push_back({left[0].key, found_.costliest});
    causes[0].counts.insert(causes[0].counts.end(), left.begin(), left.end());
    for (const blamed& b : causes) {
      say(b.why.id.empty() ? b.rule : b.why.id, text(b.counts.empty() ? causes[0].counts : b.counts), b.why,
          cost_in_launch(b.why));
      note_other_lines(b.fault);
    }
  }

  // With none.

  [[nodiscard]] std::string cost_on_assumed_launch(time_span without) const {
    if (!found_.description || without.value == 0) return "only a launch can show its cost in time";
    const double ratio = predict(*found_.description, d_).time / without;
    return ratio < 1 + model::rules::least_gain
               ? "on an assumed launch other work hides its cost, but a real one may show it"
               : fmt::format("on an assumed launch, it makes the kernel take {} more time",
                             percent(ratio - 1));
  }

  [[nodiscard]] time_span time_with_old_resources() const {
    if (!found_.description || old_.figure("block") != now_.figure("block")) return {};
    dynamic_kernel k = *found_.description;
    k.launch.registers =
        static_cast<int>(std::min(old_.figure("registers").value_or(0), 1.0 * k.launch.registers));
    k.launch.shared = std::min(k.launch.shared, data_size(old_.figure("shared").value_or(0)));
    return predict(k, d_).time;
  }

  static std::string degree_text(const moved_figure& f) {
    const std::string_view id = io::detail::id_of_fault(f.key);
    if (id == "unknown_instruction") return "it has " + std::string(f.key.substr(id.size() + 2));
    if (id == "double_precision") return text(moved_figure{"lines in double precision", f.before, f.now});
    if (id == "spills" || id == "local_array") return text(moved_figure{"bytes of stack", f.before, f.now});
    const char* const what =
        id == "uncoalesced"
            ? "sectors"
            : (id == "lost_vector" ? "requests"
                                   : (id == "bank_conflicts" ? "shared passes" : "constant passes"));
    return text(moved_figure{what, std::max(1.0, f.before), f.now}) + " times what its bytes need";
  }

  void write_faults() {
    for (const moved_figure& f : worst_faults()) {
      const cause c = cause_of(f.key);
      if (is_said(c)) continue;
      say(io::detail::id_of_fault(f.key), worded(degree_text(f)), c,
          launched_ ? cost_in_launch(c) : cost_on_assumed_launch(c.time_without));
      note_other_lines(f.key);
    }
  }

  void write_kernel() {
    write_faults();
    if (!said_.empty()) return;  // the rest most likely follows from the fault
    for (const auto t : change_.traits) {
      const bool gained = rafter::detail::costly_traits.has(t);
      const char* const nearest =
          t == rafter::detail::trait::wide_stores
              ? "global stores"
              : (t == rafter::detail::trait::matrix_units ? "f32 arithmetic" : "global loads");
      cause c = cause_of(std::string(gained ? name_of(t) : nearest));
      c.fix = gained ? likely_source(name_of(t)) : "";
      say(gained ? "gained_cost" : "lost_feature",
          fmt::format(
              fmt::runtime(gained ? "it now uses {}, and did not before" : "it used {}, and no longer does"),
              worded(name_of(t))),
          c, cost_on_assumed_launch({}));
    }
    if (said_.empty() && change_.overhead)
      say("overhead",
          fmt::format(
              "integer and control instructions rose from {} to {} per 100 of floating point and memory",
              digits(100 * change_.overhead->before), digits(100 * change_.overhead->now)),
          {cause_of("overhead").where, "most are on this line", likely_source("overhead")},
          cost_on_assumed_launch({}));
    if (said_.empty())
      say("resident_blocks", text(change_.counts), lost_blocks(),
          cost_on_assumed_launch(time_with_old_resources()));
  }

  std::string title_;
  const baseline_entry& old_;
  const baseline_entry& now_;
  bool launched_;
  const io::detail::entry_change& change_;
  const diagnosis& found_;
  const gpu& d_;
  std::vector<diagnostic> said_;
};

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
