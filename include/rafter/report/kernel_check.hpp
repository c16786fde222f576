// Holds what was read of a target to its baseline and its budgets, and says what is wrong.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/checks/inputs.hpp>
#include <rafter/io/checks/pairing.hpp>
#include <rafter/report/regression_text.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report::detail {

using io::detail::baseline;
using io::detail::counted;
using io::detail::kernel_reading;

/// The lines and costs behind the readings that have these keys.
using diagnoser = std::function<std::map<std::string, diagnosis>(const std::set<std::string>& keys)>;

class kernel_check {
 public:
  double tolerance = 0.02;

  kernel_check(const io::detail::check_inputs& in, const io::detail::target_reading& read)
      : in_(in), read_(read), now_(io::detail::baseline_of(read)) {
    for (const std::string& warning : read.warnings) say(severity::warning, "unread", warning);
    for (const io::detail::named_launch& l : in.launches) {
      if (std::none_of(in.devices.begin(), in.devices.end(), [&l](const gpu& d) { return l.runs_on(d); }))
        say(severity::warning, "unread", l.name + " is only for other devices, so it is not checked");
    }
    for (const kernel_reading& r : read.all) {
      for (const std::string& warning : r.warnings)
        say(severity::warning, "unread", title_of(r) + ": " + warning);
      if (r.entry.figure("resident_blocks") != 0.0) continue;
      say_once_diagnosed(r, [this, &r](const diagnosis& found) {
        say(severity::error, "launch", fmt::format("{}: {}, cannot launch", title_of(r), resources_of(r)),
            found.start);
      });
    }
  }

  void hold_to(baseline before, const std::filesystem::path& file) {
    file_ = {intern(file.string()), 1};
    before_ = std::move(before);
    const baseline others =
        before_.take_if([this](const baseline_entry& e) { return !in_.has_target(e.target); });
    held_to_.emplace_back("the baseline");
    if (const std::size_t n = others.kernels.size() + others.launches.size(); n > 0)
      say(severity::note, "unread",
          fmt::format("the baseline also has {} for other devices, which this run does not check",
                      counted(n, "record")));
    for (const gpu& d : in_.devices) {
      const auto is_own = [&d](const baseline_entry& e) {
        return e.target == d.id || e.target == d.arch.name;
      };
      if (std::none_of(before_.kernels.begin(), before_.kernels.end(), is_own) &&
          std::none_of(before_.launches.begin(), before_.launches.end(), is_own))
        say(severity::error, "new", fmt::format("the baseline has nothing for {}", d.id), file_);
    }
    if (!report_.passes()) return;
    forget_launched_kernels();
    hold_entries(before_.launches, now_.launches, true);
    hold_entries(before_.kernels, now_.kernels, false);
  }

  /// What stands in for a baseline where there are no launches.
  void require_no_faults() {
    held_to_.emplace_back("having no fault");
    for (const kernel_reading& r : read_.all) hold_new(r, title_of(r));
  }

  void hold_budgets() {
    std::size_t limits = 0;
    for (const io::detail::named_budget& b : in_.budgets) {
      bool applies = false;
      for (const kernel_reading& r : read_.all) {
        if (!applies_to(b, r)) continue;
        applies = true;
        const gpu& d = device_of(r);
        const auto is_meant = [&](const gpu& other) {
          return other.id == b.device && (r.is_launch() ? &other == &d : other.arch.name == d.arch.name);
        };
        if (!b.device.empty() && std::none_of(in_.devices.begin(), in_.devices.end(), is_meant)) continue;
        io::within(title_of(r) + ": the budget of " + io::excerpt(b.pattern), [&] { hold_budget(b, r, d); });
        limits += b.limits.size();
      }
      if (!applies && !b.of_launch)
        say(severity::error, "budget",
            fmt::format("'{}' has a budget, but names no {}: was it renamed?", b.pattern,
                        in_.launches.empty() ? "kernel" : "launch"));
      if (!b.device.empty() && !in_.has_device(b.device))
        say(severity::note, "unread",
            fmt::format("the budget of '{}' for {} is not held, since this run does not check that device",
                        b.pattern, b.device));
    }
    if (limits > 0) held_to_.push_back(counted(limits, "limit"));
  }

  /// `outcome` ends the last line, in place of the verdict.
  io::detail::check_report finish(const diagnoser& diagnose, std::string_view outcome = {}) {
    constexpr std::size_t most_diagnosed = 100;
    std::set<std::string> keys;
    for (std::size_t i = 0; i < pending_.size() && keys.size() < most_diagnosed; ++i)
      keys.insert(pending_[i].first);
    std::map<std::string, diagnosis> found = diagnose(keys);
    for (const auto& [key, write] : pending_) write(found[key]);
    summarise_notes();
    report_.note_compiler(before_.compiler, read_.compiler, file_);
    report_.examined = fmt::format(
        "{}; {}", examined(),
        !outcome.empty()   ? std::string(outcome)
        : held_to_.empty() ? "no baseline or budget holds them"
                           : fmt::format("held to {}: {}", fmt::join(held_to_, " and "), report_.verdict()));
    return std::move(report_);
  }

 private:
  void say(severity level, const char* rule, std::string text, const source_line& where = {},
           std::string fix = {}) {
    report_.diagnostics.push_back({level, rule, std::move(text), where, std::move(fix)});
  }

  /// Failures are put into words once all their kernels have been diagnosed together.
  void say_once_diagnosed(const kernel_reading& r, std::function<void(const diagnosis&)> write) {
    pending_.emplace_back(r.key, std::move(write));
  }

  static std::string title_of(const kernel_reading& r) {
    return fmt::format("{} on {}",
                       io::excerpt(r.is_launch() ? r.entry.name : without_signature(r.entry.name), 200),
                       r.entry.target);
  }

  [[nodiscard]] std::string resources_of(const kernel_reading& r) const {
    return io::detail::block_resources(device_of(r).arch.vendor, *r.entry.figure("block"),
                                       *r.entry.figure("registers"), *r.entry.figure("shared"));
  }

  [[nodiscard]] const gpu& device_of(const kernel_reading& r) const {
    return *std::find_if(in_.devices.begin(), in_.devices.end(), [&r](const gpu& d) {
      return (r.is_launch() ? d.id : d.arch.name) == r.entry.target;
    });
  }

  /// A kernel that has since been given a launch has not vanished.
  void forget_launched_kernels() {
    std::set<std::string> launched;
    for (const baseline_entry& e : now_.launches) launched.emplace(e.text("kernel"));
    std::set<std::string_view> unlaunched;
    for (const baseline_entry& e : now_.kernels) unlaunched.insert(e.name);
    std::erase_if(before_.kernels, [&](const baseline_entry& e) {
      return launched.contains(e.name) && !unlaunched.contains(e.name) && !io::detail::has_lambda(e.name);
    });
  }

  void hold_entries(const std::vector<baseline_entry>& before, const std::vector<baseline_entry>& now,
                    bool launches) {
    io::detail::pairing pairs(before, now);
    pairs.follow_renames();
    const std::set<const baseline_entry*> added(pairs.added.begin(), pairs.added.end());
    auto e = now.begin();
    for (const kernel_reading& r : read_.all) {
      if (r.is_launch() != launches) continue;
      const baseline_entry* const old = pairs.earlier(*e);
      if (old != nullptr) {
        const bool renamed =
            io::detail::identity::without_parameters(*old) != io::detail::identity::without_parameters(*e);
        if (renamed) renamed_.push_back(title_of(r));
        if (!launches || names_same_lambda(*old, *e))
          hold_entry(*old, r,
                     title_of(r) + (renamed ? fmt::format(" (in the place of {})",
                                                          io::excerpt(without_signature(old->name), 200))
                                            : ""));
      } else if (added.contains(&*e) && launches) {
        say(severity::error, "new",
            title_of(r) + " is not in the baseline with this launch; update the baseline", file_);
      } else if (added.contains(&*e)) {
        new_.push_back(title_of(r));
        hold_new(r, title_of(r) + " (not in the baseline)");
      }
      ++e;
    }
    for (const auto& group : pairs.confused)
      say(severity::error, "namesakes", io::detail::confusion_text(group), file_);
    for (const baseline_entry* gone : pairs.vanished)
      say(io::detail::is_library_kernel(gone->name) ? severity::note : severity::error, "vanished",
          fmt::format(
              "{} on {} is in the baseline, but {}",
              io::excerpt(launches ? gone->name : without_signature(gone->name), 200), gone->target,
              launches ? "no longer among the launches" : "was not compiled, and no kernel takes its place"),
          file_);
  }

  /// Reports an error if the lambdas were renumbered, so that the entry may name another.
  bool names_same_lambda(const baseline_entry& old, const baseline_entry& now) {
    if (!now.figure("lambdas") || old.text("code") == now.text("code")) return true;
    const auto has_old_code = [&](const baseline_entry& e) { return e.text("code") == old.text("code"); };
    const bool moved = std::any_of(now_.kernels.begin(), now_.kernels.end(), has_old_code) ||
                       std::any_of(now_.launches.begin(), now_.launches.end(), has_old_code);
    if (!moved && old.figure("lambdas").value_or(*now.figure("lambdas")) == now.figure("lambdas"))
      return true;
    say(severity::error, "namesakes",
        now.title() +
            ": its entry names a lambda by its number, and the lambdas seem to have been renumbered; see "
            "that it still names the right one",
        file_);
    return false;
  }

  void hold_new(const kernel_reading& r, const std::string& title) {
    if (!io::detail::is_library_kernel(r.entry.name)) hold_entry(faultless_, r, title);
  }

  void hold_entry(const baseline_entry& old, const kernel_reading& r, const std::string& title) {
    if (old.held == r.entry.held) return;
    io::detail::entry_comparison comparison(old, r, tolerance);
    const io::detail::entry_change change = io::within(file_.file, [&] {
      return r.is_launch() && &old == &faultless_ ? comparison.faults_alone() : comparison.compare();
    });
    if (!change.new_guesses.empty())
      say(severity::warning, "guessed",
          fmt::format("{}: its counts now rest on a guess ({}); `rafter predict` shows the line", title,
                      change.new_guesses));
    if (change.launch_shrank)
      say(severity::warning, "launch_changed",
          title + ": its launch now covers less data, so its counts cannot be compared; update the baseline");
    if (change.lacks_keys && &old != &faultless_) lacking_keys_.push_back(title);
    if (r.is_launch() && !change.same_model && &old != &faultless_) other_model_.push_back(title);
    if (change.fails) {
      return say_once_diagnosed(r, [this, &old, &r, title, change](const diagnosis& found) {
        for (diagnostic& d : regression_writer(title, old, r, change, found, device_of(r)).write())
          report_.diagnostics.push_back(std::move(d));
      });
    }
    if (change.better && &old != &faultless_) better_.push_back(title);
    if (change.counts.empty()) return;
    if (!r.is_launch())
      return say(severity::note, "resident_blocks",
                 fmt::format("{}: {}, which is let pass", title, text(change.counts)));
    const time_span before(old.figure("time_s").value_or(0));
    const time_span now(*r.entry.figure("time_s"));
    say(change.counts[0].key == "time_s" ? severity::warning : severity::note, "time",
        fmt::format("{}: {}, and the predicted time goes from {} to {}", title, text(change.counts), before,
                    now));
  }

  [[nodiscard]] bool applies_to(const io::detail::named_budget& b, const kernel_reading& r) const {
    if (r.is_launch() == in_.launches.empty()) return false;
    if (b.of_launch) return b.pattern == r.entry.name;
    if (in_.is_recorded && io::detail::closeness(b.pattern, std::string(r.entry.text("kernel"))) > 0)
      return true;
    return (r.is_launch() && io::detail::matches_pattern(b.pattern, r.entry.name)) ||
           (!r.is_launch() && io::detail::closeness(b.pattern, r.entry.name) > 0);
  }

  void hold_budget(const io::detail::named_budget& b, const kernel_reading& r, const gpu& d) {
    prediction p;
    if (r.is_launch()) {
      p = predict(io::kernel_from_json(r.description), d);
    } else {
      p.on_gpu = true;
      p.occupancy.blocks_per_unit = static_cast<int>(*r.entry.figure("resident_blocks"));
      p.occupancy.share = *r.entry.figure("occupancy");
    }
    for (const limit& l : b.limits) {
      const bool on_occupancy = l.on == metric::occupancy || l.on == metric::resident_blocks;
      if (!r.is_launch() && !on_occupancy)
        refuse("a limit on ", name_of(l.on), " needs a launch of the kernel");
      const verdict v = hold(p, l);
      if (v.holds) continue;
      say_once_diagnosed(r, [this, &r, v, on_occupancy, time = p.time](const diagnosis& found) {
        cause c = found.costliest;
        if (on_occupancy) c = {found.start, "it has " + resources_of(r)};
        const std::string cost =
            !r.is_launch()
                ? ""
                : fmt::format(
                      "; it takes {}, bound by {}{}", time, name_of(v.bound),
                      c.time_without.value > 0 ? fmt::format(", and {} without this", c.time_without) : "");
        say(severity::error, "budget",
            fmt::format("{}: its budget is {}, but the prediction is {}{}: {}{}", title_of(r),
                        report::text(v.tested), in_unit(v.tested.on, v.predicted),
                        v.tested.on == metric::bound ? " of the busiest resource's time" : "", c.evidence,
                        cost),
            c.where.line != 0 ? c.where : found.start, c.fix);
      });
    }
  }

  /// One line of each kind, however many kernels it is about.
  void summarise_notes() {
    const auto note = [this](severity level, const char* rule, const std::vector<std::string>& titles,
                             std::string_view what) {
      constexpr std::size_t most_named = 3;
      if (titles.empty()) return;
      const std::size_t named = std::min(titles.size(), most_named);
      say(level, rule,
          fmt::format("{}{}: {}", fmt::join(std::span(titles).first(named), ", "),
                      named < titles.size() ? fmt::format(" and {} more", titles.size() - named) : "", what));
    };
    note(severity::warning, "new", new_,
         "not in the baseline, so held at most to having no fault; update the baseline");
    note(severity::warning, "older", lacking_keys_,
         "the baseline lacks some figures, which are not held; update it");
    note(severity::note, "model", other_model_,
         "rafter or the device has changed since the baseline, so DRAM bytes are not held and no gain in "
         "time excuses a count; update it");
    note(severity::note, "renamed", renamed_, "renamed, and held to the baseline under the old name");
    note(severity::note, "better", better_,
         "better than the baseline, which can be tightened by updating it");
  }

  [[nodiscard]] std::string examined() const {
    std::vector<std::string_view> ids;
    ids.reserve(in_.devices.size());
    for (const gpu& d : in_.devices) ids.push_back(d.id);
    int accesses = 0;
    int judged = 0;
    for (const kernel_reading& r : read_.all) accesses += r.accesses[0], judged += r.accesses[1];
    std::vector<std::string> parts;
    if (!now_.launches.empty()) parts.push_back(counted(now_.launches.size(), "launch"));
    if (!now_.kernels.empty())
      parts.push_back(fmt::format("{} with no launch (whose code gives the addresses of {} of {})",
                                  counted(now_.kernels.size(), "kernel"), judged,
                                  counted(static_cast<std::size_t>(accesses), "access")));
    return fmt::format("examined {} on {}, {} of them not from the cache{}", fmt::join(parts, " and "),
                       fmt::join(ids, ", "), read_.fresh,
                       read_.left_out > 0
                           ? fmt::format(", and not the {} with no launch", counted(read_.left_out, "kernel"))
                           : "");
  }

  const io::detail::check_inputs& in_;
  const io::detail::target_reading& read_;
  const baseline now_;
  baseline before_;
  source_line file_;  ///< the baseline's
  const baseline_entry faultless_{"", "", {{"faults", io::json::object()}}};
  io::detail::check_report report_;
  std::vector<std::pair<std::string, std::function<void(const diagnosis&)>>> pending_;
  std::vector<std::string> held_to_;
  std::vector<std::string> new_;
  std::vector<std::string> lacking_keys_;
  std::vector<std::string> other_model_;
  std::vector<std::string> renamed_;
  std::vector<std::string> better_;
};

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
