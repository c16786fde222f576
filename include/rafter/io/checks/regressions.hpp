// Whether a launch, or a kernel with no launch, is worse than its entry in the baseline.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/rules/rule.hpp>
#include <rafter/analysis/traits.hpp>
#include <rafter/io/checks/readings.hpp>

namespace rafter::io::detail {

struct moved_figure {
  std::string key;
  double before = 0;  ///< 0 for a fault that is new
  double now = 0;

  [[nodiscard]] double ratio() const { return before > 0 ? now / before : HUGE_VAL; }
};

struct entry_change {
  std::vector<moved_figure> counts{};  ///< all that are worse
  std::vector<moved_figure> faults{};
  std::vector<rafter::detail::trait> traits{};
  std::optional<moved_figure> overhead{};  ///< other instructions for each that moves a word or computes
  bool fails = false;
  bool better = false;
  bool lacks_keys = false;  ///< the entry is older than one of its keys
  bool same_model = false;  ///< so that times and DRAM bytes can be compared
  bool launch_shrank =
      false;  ///< its launch has changed to one over less data, so lower counts prove nothing
  std::string new_guesses{};
};

inline std::string_view id_of_fault(std::string_view key) { return key.substr(0, key.find(':')); }

/// Most kernels have some of these, so they matter only where the time shows it.
inline bool is_usual_fault(std::string_view key) { return key == "divergent" || key == "dependent_loads"; }

class entry_comparison {
 public:
  /// `tolerance` is a share.
  entry_comparison(const baseline_entry& old, const kernel_reading& now, double tolerance)
      : old_(old), reading_(now), now_(now.entry), tolerance_(tolerance) {}

  entry_change compare() {
    reading_.is_launch() ? compare_launches() : compare_kernels();
    return change_;
  }

  /// Of a launch that nothing earlier stands against.
  entry_change faults_alone() {
    find_worse_faults({});
    std::erase_if(change_.faults, [this](const moved_figure& f) {
      return is_usual_fault(f.key) || reading_.slight_faults.contains(f.key);
    });
    change_.fails = !change_.faults.empty();
    return change_;
  }

 private:
  using figures = std::map<std::string, double>;

  [[nodiscard]] bool exceeds(double value, double other) const { return value > other * (1 + tolerance_); }

  void hold(const std::string& key, std::optional<double> before, double now) {
    if (!before) return void(change_.lacks_keys = true);
    if (exceeds(now, *before)) change_.counts.push_back({key, *before, now});
    change_.better = change_.better || exceeds(*before, now);
  }

  /// By their threads, since the block may have changed.
  void hold_resident_blocks() {
    const std::optional<double> before = old_.figure("resident_blocks");
    if (!before) return void(change_.lacks_keys = true);
    const double now = *now_.figure("resident_blocks");
    const double block = *now_.figure("block");
    const double threads_before = *before * old_.figure("block").value_or(block);
    if (exceeds(threads_before, now * block)) change_.counts.push_back({"resident_blocks", *before, now});
    change_.better = change_.better || exceeds(now * block, threads_before);
  }

  void find_worse_faults(const figures& before) {
    constexpr double clearly = 1.25;
    for (const auto& [key, degree] : now_.group("faults").value_or(figures())) {
      const double was = before.contains(key) ? before.at(key) : 0;
      if (is_usual_fault(key) ? degree > clearly * std::max(1.0, was) : exceeds(degree, was))
        change_.faults.push_back({key, was, degree});
    }
  }

  void compare_launches() {
    constexpr double least_dram_bytes = 1e6;  // fewer are the remains of a fit in the caches
    const figures counts = old_.group("counts").value_or(figures());
    for (const auto& [key, count] : now_.group("counts").value_or(figures()))
      hold(key, counts.contains(key) ? std::optional(counts.at(key)) : std::nullopt, count);
    hold_resident_blocks();
    if (const auto faults = old_.group("faults")) find_worse_faults(*faults);
    for (const std::string_view guess : split(now_.text("guessed"), ",")) {
      if (old_.held.contains("guessed") && !contains(old_.text("guessed"), guess))
        (change_.new_guesses += change_.new_guesses.empty() ? "" : ", ") += guess;
    }

    const double time = *now_.figure("time_s");
    const double time_before = old_.figure("time_s").value_or(0);
    const bool same_kernel =
        old_.text("code") == now_.text("code") && old_.text("launch") == now_.text("launch");
    change_.same_model = time_before > 0 && old_.text("model") == now_.text("model");
    if (same_kernel && old_.held.contains("model") && old_.text("model") != now_.text("model"))
      change_ = {};  // only rafter differs
    change_.fails = !change_.counts.empty();
    change_.launch_shrank = old_.text("launch") != now_.text("launch") &&
                            *now_.figure("footprint") < 0.75 * old_.figure("footprint").value_or(0);
    if (change_.launch_shrank) {
      std::erase_if(change_.faults, [](const moved_figure& f) { return is_usual_fault(f.key); });
      change_.fails = change_.fails || !change_.faults.empty();
      change_.better = false;
      return;
    }
    if (!change_.same_model || (same_kernel && change_.counts.empty())) return;
    if (*now_.figure("dram_bytes") > least_dram_bytes)
      hold("dram_bytes", old_.figure("dram_bytes"), *now_.figure("dram_bytes"));
    weigh({"time_s", time_before, time});
  }

  /// Dependent loads and contended atomics raise no count, so a launch also fails if only its time grows: by
  /// 25%, or by 50% if some count improved.
  void weigh(const moved_figure& time) {
    constexpr double slower = 1.1;
    const double far_slower = change_.better ? 1.5 : 1.25;
    constexpr double gain = model::rules::least_gain;
    const bool only_blocks = change_.counts.size() == 1 && change_.counts[0].key == "resident_blocks";
    if (change_.counts.empty() && time.ratio() > slower) {
      change_.counts.push_back(time);
      change_.fails = time.ratio() > far_slower;
      change_.better = false;
    } else if (time.ratio() < 1 - gain && change_.new_guesses.empty()) {  // else the gain may be the guess
      change_.fails = false;
      change_.better = true;
    } else {
      const bool paid_for = only_blocks && change_.better && time.ratio() < 1 + gain;
      change_.fails = !change_.counts.empty() && !paid_for;
    }
  }

  static double sum_of(const figures& faults, std::string_view start) {
    double sum = 0;
    for (const auto& [key, degree] : faults) sum += key.starts_with(start) ? degree : 0;
    return sum;
  }

  /// With no time to weigh them by, one fault may give way to a milder one of its kind, and a tile may cure
  /// scattered accesses at the price of conflicts. Faults are summed by kind, so that reordering a kernel's
  /// arguments is no new fault.
  void compare_faults(const figures& before) {
    const figures now = now_.group("faults").value_or(figures());
    const auto eased = [&](std::string_view id) { return exceeds(sum_of(before, id), sum_of(now, id)); };
    find_worse_faults(before);
    std::erase_if(change_.faults, [&](const moved_figure& f) {
      const std::string kind = f.key.substr(0, f.key.find(" argument "));
      return reading_.slight_faults.contains(f.key) || !exceeds(sum_of(now, kind), sum_of(before, kind)) ||
             eased(id_of_fault(f.key)) || (id_of_fault(f.key) == "bank_conflicts" && eased("uncoalesced"));
    });
    for (const auto& entry : before) change_.better = change_.better || eased(id_of_fault(entry.first));
  }

  void compare_kernels() {
    const std::optional<figures> faults = old_.group("faults");
    change_.lacks_keys = !faults;
    if (faults) compare_faults(*faults);
    const bool mended = change_.better;
    for (const auto t : every<rafter::detail::trait>()) {
      const bool has = contains(now_.text("uses"), name_of(t));
      if (!old_.held.contains("uses") || !now_.held.contains("uses") ||
          contains(old_.text("uses"), name_of(t)) == has)
        continue;
      const bool costly = rafter::detail::costly_traits.has(t);
      if (has != costly) change_.better = true;
      if (has == costly && (costly || !mended)) change_.traits.push_back(t);
    }
    const bool buys_something = change_.better;
    hold_resident_blocks();
    const bool loses_blocks = !change_.counts.empty() && !buys_something && lost_blocks_matter();
    if (!buys_something) compare_overhead();
    change_.fails = !change_.faults.empty() || !change_.traits.empty() || change_.overhead || loses_blocks;
    // The same code is no worse than it was, though a later rafter may see more in it.
    const auto same = [this](const char* key) { return old_.held.value(key, json()) == now_.held[key]; };
    if (change_.fails && same("code") && same("resident_blocks") && same("block"))
      change_ = {.lacks_keys = true};
  }

  /// Loops are taken to make 8 trips, so unrolling moves these figures, and only a large rise means anything.
  void compare_overhead() {
    constexpr double clearly = 3;
    if (!old_.figure("overhead") || !old_.figure("work") || !now_.figure("overhead")) return;
    const auto per_work = [](const baseline_entry& e) {
      return *e.figure("overhead") / std::max(1.0, *e.figure("work"));
    };
    if (per_work(now_) > clearly * per_work(old_) &&
        *now_.figure("overhead") > clearly * *old_.figure("overhead"))
      change_.overhead = {"overhead", per_work(old_), per_work(now_)};
  }

  /// Registers come and go with any edit, and while over half of the warps are left, little is lost.
  [[nodiscard]] bool lost_blocks_matter() const {
    const bool by_shared =
        now_.text("limited_by") == "shared" && now_.figure("shared") > old_.figure("shared");
    return by_shared || *now_.figure("occupancy") <= 0.5;
  }

  const baseline_entry& old_;
  const kernel_reading& reading_;
  const baseline_entry& now_;
  double tolerance_;
  entry_change change_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
