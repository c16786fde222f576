// Compiled kernels held to allowances and to a baseline.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/architecture_names.hpp>
#include <rafter/io/checks/diagnostics.hpp>
#include <rafter/io/checks/pairing.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/io/resource_files.hpp>
#include <rafter/model/occupancy.hpp>

namespace rafter::io {

/// `tile: registers=64 blocks=4 block=128`. Where two allowances set one figure of a kernel, the later
/// counts.
struct allowance {
  std::string kernel;  ///< "*" for all
  std::string arch{};
  std::map<std::string, int, std::less<>> figures{};

  [[nodiscard]] bool covers(const compiled_resources& r) const {
    return (kernel == "*" || names_function(kernel, r.kernel)) && (arch.empty() || arch == r.arch);
  }
};

inline allowance parse_allowance(std::string_view text) {
  constexpr const char* keys[] = {"registers", "shared", "spills",         "stack", "scalar_registers",
                                  "blocks",    "block",  "dynamic_shared", "arch"};
  const std::size_t colon = text.substr(0, text.find('=')).rfind(':');
  if (colon == std::string_view::npos || !contains(text, "="))
    refuse("an allowance reads 'KERNEL: registers=64 spills=0', not '", excerpt(text), "'");
  allowance a{std::string(trim(text.substr(0, colon)))};
  for (std::string_view value : split(text.substr(colon + 1), " ,")) {
    const std::string_view key = take_until(value, "=");
    if (std::find(std::begin(keys), std::end(keys), key) == std::end(keys))
      refuse_unknown("allowance", key, keys);
    if (key == "arch") {
      if (value.empty()) refuse("the allowance arch has no value");
      a.arch = value;
      continue;
    }
    const int figure = parse<int>(value).value_or(-1);
    if (figure < 0)
      refuse("the allowance ", key, " must be a whole number, 0 or more, not '", excerpt(value), "'");
    a.figures[std::string(key)] = figure;
  }
  return a;
}

namespace detail {

struct limited_resource {
  const char* key;
  const char* what;
  std::optional<int> (*get)(const compiled_resources&);
  void (*set)(compiled_resources&, int);
};

inline constexpr limited_resource limited_resources[] = {
    {"registers", "registers",
     [](const compiled_resources& r) { return std::optional(r.applied_to({}).registers); },
     [](compiled_resources& r, int n) { r.registers = n, r.accumulation_registers = 0; }},
    {"shared", "bytes of shared memory",
     [](const compiled_resources& r) { return std::optional(static_cast<int>(r.shared.value)); },
     [](compiled_resources& r, int n) { r.shared = data_size(n); }},
    {"spills", "spilled bytes", [](const compiled_resources& r) { return r.spills_with_callees(); },
     [](compiled_resources& r, int n) { r.spill_bytes = n; }},
    {"stack", "bytes of stack",
     [](const compiled_resources& r) {
       return r.stack_bytes >= 0 ? std::optional(r.stack_bytes) : std::nullopt;
     },
     [](compiled_resources& r, int n) { r.stack_bytes = n; }},
    {"scalar_registers", "scalar registers",
     [](const compiled_resources& r) {
       return r.scalar_registers > 0 ? std::optional(r.scalar_registers) : std::nullopt;
     },
     [](compiled_resources& r, int n) { r.scalar_registers = n; }}};

/// One kernel, held to what its allowances and the baseline say.
class resource_limits {
 public:
  /// `old` is null where the baseline has no such kernel.
  resource_limits(const compiled_resources& r, const compiled_resources* old,
                  const std::vector<const allowance*>& own)
      : r_(r), old_(old) {
    for (const allowance* a : own) {
      for (const auto& [key, figure] : a->figures) allowed_[key] = figure;
      if (a->figures.contains("block") || a->figures.contains("dynamic_shared"))
        launch_is_own_ = a->kernel != "*";
    }
  }

  std::vector<diagnostic> check() {
    for (const limited_resource& limited : limited_resources) check_limit(limited);
    if (allowed_.contains("blocks")) {
      check_blocks();
    } else if (allowed_.contains("block") || allowed_.contains("dynamic_shared")) {
      check_launch();
    }
    const bool stack_is_held = allowed_.contains("stack") || (old_ != nullptr && old_->stack_bytes >= 0);
    if (!stack_is_held && r_.stack_bytes > r_.spills_with_callees().value_or(0))
      say(severity::warning, "stack",
          fmt::format("has {} bytes of stack, which lie in slow local memory and which no limit holds; {}",
                      r_.stack_bytes, old_ != nullptr ? "update the baseline" : "allow them with stack=N"));
    return std::move(said_);
  }

 private:
  void say(severity level, const char* rule, const std::string& text) {
    said_.push_back(
        {level, rule, baseline_entry{excerpt(r_.kernel, 400), std::string(r_.arch)}.title() + ": " + text});
  }

  [[nodiscard]] launch launch_of(const compiled_resources& r) const {
    launch l;
    if (allowed_.contains("block")) l.block = allowed_.at("block");
    if (allowed_.contains("dynamic_shared")) l.shared = data_size(allowed_.at("dynamic_shared"));
    return r.applied_to(l);
  }

  [[nodiscard]] occupancy_report occupancy_of(const compiled_resources& r,
                                              const gpu_architecture& arch) const {
    return occupancy(launch_of(r), arch, {.scalar_registers = r.scalar_registers});
  }

  [[nodiscard]] bool loses_blocks_to(const compiled_resources& other) const {
    const gpu_architecture* const arch = known_architecture(r_.arch);
    return arch != nullptr && occupancy_of(r_, *arch).resident < occupancy_of(other, *arch).resident;
  }

  [[nodiscard]] std::string occupancy_change(const compiled_resources& old) const {
    const gpu_architecture* const arch = known_architecture(r_.arch);
    if (arch == nullptr) return "";
    const std::int64_t block = launch_of(r_).block.x;
    const occupancy_report before = occupancy_of(old, *arch);
    const occupancy_report after = occupancy_of(r_, *arch);
    if (before.resident == after.resident)
      return fmt::format("; occupancy stays at {:.0f}% with blocks of {}", 100 * after.share, block);
    return fmt::format("; resident blocks of {} threads go from {} to {}, occupancy from {:.0f}% to {:.0f}%",
                       block, before.resident, after.resident, 100 * before.share, 100 * after.share);
  }

  void check_limit(const limited_resource& limited) {
    const std::string_view key = limited.key;
    const bool stated = allowed_.contains(key);
    const std::optional<int> now = limited.get(r_);
    const std::optional<int> before = old_ != nullptr ? limited.get(*old_) : std::nullopt;
    if (!stated && !before) return;
    if (!now)
      return say(stated ? severity::error : severity::warning, limited.key,
                 fmt::format("its report has no count of {}; use {}", limited.what,
                             key == "scalar_registers" ? "AMD's remarks" : "ptxas -v"));
    const int most = stated ? allowed_.find(key)->second : *before;
    if (*now <= most) return;
    compiled_resources as_limited = r_;  // to show the occupancy that was lost
    limited.set(as_limited, most);
    // Scalar registers come and go with any edit, and cost nothing until they cost a block.
    if (!stated && key == "scalar_registers" && !loses_blocks_to(as_limited)) return;
    if (!stated && key == "stack" && allowed_.contains("spills") && *now - most <= allowed_.at("spills"))
      return;
    const std::string was = stated && before ? fmt::format(", and were {}", *before) : "";
    say(severity::error, limited.key,
        fmt::format("{} rose to {} from the {} {}{}{}", limited.what, *now, stated ? "allowed" : "baseline's",
                    most, was, occupancy_change(old_ != nullptr ? *old_ : as_limited)));
  }

  /// A block that is given for all kernels may not be this one's.
  void check_launch() {
    const gpu_architecture* const arch = known_architecture(r_.arch);
    if (arch == nullptr && launch_is_own_)
      say(severity::warning, "launch",
          "whether it can launch is not checked, as its architecture is unknown");
    if (arch == nullptr || occupancy_of(r_, *arch).blocks_per_unit > 0) return;
    const launch l = launch_of(r_);
    say(launch_is_own_ ? severity::error : severity::warning, "launch",
        block_resources(arch->vendor, l.block.total(), l.registers, l.shared.value) + ", cannot launch");
  }

  void check_blocks() {
    if (r_.arch.empty())
      refuse(excerpt(r_.kernel), ": an allowance of blocks needs the architecture; give --arch");
    const gpu_architecture arch = find_architecture(r_.arch);
    const launch l = launch_of(r_);
    const occupancy_report now = occupancy_of(r_, arch);
    const int least = allowed_.at("blocks");
    if (now.blocks_per_unit >= least) return;
    const occupancy_cliffs c = cliffs(l, arch, {.scalar_registers = r_.scalar_registers});
    std::string text = fmt::format(
        "resident blocks of {} threads fell to {} from the required {}, occupancy to {:.0f}% from "
        "{:.0f}%, with {} registers{} and {:.0f} bytes of shared memory",
        l.block.x, now.blocks_per_unit, least, 100 * now.share,
        100.0 * least * now.waves_per_block / (arch.waves_per_simd * arch.simds), l.registers,
        r_.scalar_registers > 0 ? fmt::format(", {} scalar registers", r_.scalar_registers) : "",
        r_.shared.value);
    if (old_ != nullptr)
      text += fmt::format(" (the baseline has {} and {:.0f})", old_->applied_to({}).registers,
                          old_->shared.value);
    if (c.registers_to_gain > 0)
      text += fmt::format("; {} fewer registers regain a block", c.registers_to_gain);
    if (c.shared_to_gain.value > 0)
      text += fmt::format("; {:.0f} fewer bytes regain a block", c.shared_to_gain.value);
    say(severity::error, "blocks", text);
  }

  const compiled_resources& r_;
  const compiled_resources* old_;
  decltype(allowance::figures) allowed_;
  bool launch_is_own_ = false;
  std::vector<diagnostic> said_;
};

/// Nothing confirms that a lambda's number still means the one for which an allowance was written. That does
/// no harm if all its namesakes are named too, or keep the allowance.
inline void check_numbered(const allowance& a, const compiled_resources& named,
                           const std::vector<allowance>& all, const std::vector<compiled_resources>& kernels,
                           check_report& report) {
  const std::string family = family_of(named.kernel);
  for (const compiled_resources& r : kernels) {
    if (r.arch != named.arch || family_of(r.kernel) != family ||
        std::any_of(all.begin(), all.end(),
                    [&r](const allowance& other) { return has_lambda(other.kernel) && other.covers(r); }))
      continue;
    for (diagnostic d : resource_limits(r, nullptr, {&a}).check()) {
      if (d.level != severity::error) continue;
      d.text += fmt::format(
          ". That allowance is for {}, but lambdas are renumbered when one is added, so they cannot be told "
          "apart; give each an allowance, or keep a baseline",
          a.kernel);
      report.diagnostics.push_back(std::move(d));
    }
  }
}

inline void report_unpaired(const pairing& pairs, check_report& report) {
  constexpr std::size_t most_suggested = 20;
  for (const pairing::namesakes& group : pairs.confused)
    report.diagnostics.push_back({severity::error, "namesakes", confusion_text(group)});
  for (std::size_t i = 0; i < pairs.vanished.size(); ++i) {
    const std::string nearest = i < most_suggested ? pairs.nearest_added(*pairs.vanished[i]) : "";
    report.diagnostics.push_back({severity::error, "vanished",
                                  pairs.vanished[i]->title() +
                                      " is in the baseline, but was not compiled: was it renamed?" +
                                      (nearest.empty() ? "" : " The nearest is " + nearest)});
  }
  for (const baseline_entry* e : pairs.added)
    report.diagnostics.push_back({severity::error, "new", e->title() + " is not in the baseline"});
}

/// `before` is null where there is no baseline.
inline check_report check_resources(const std::vector<compiled_resources>& kernels,
                                    const std::vector<allowance>& allowances, const baseline* before) {
  check_report report;
  const baseline now = before != nullptr ? baseline_of(kernels) : baseline{};
  const pairing pairs((before != nullptr ? *before : now).kernels, now.kernels);
  std::set<const allowance*> used;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    std::vector<const allowance*> own;
    for (const allowance& a : allowances) {
      if (!a.covers(kernels[i])) continue;
      used.insert(own.emplace_back(&a));
      if (before == nullptr && has_lambda(a.kernel))
        check_numbered(a, kernels[i], allowances, kernels, report);
    }
    const baseline_entry* const earlier = before != nullptr ? pairs.earlier(now.kernels[i]) : nullptr;
    const compiled_resources old = earlier != nullptr ? resources_in(*earlier) : compiled_resources{};
    for (diagnostic& d : resource_limits(kernels[i], earlier != nullptr ? &old : nullptr, own).check())
      report.diagnostics.push_back(std::move(d));
  }
  for (const allowance& a : allowances) {
    if (used.contains(&a)) continue;
    std::vector<std::string_view> known;
    known.reserve(kernels.size());
    for (const compiled_resources& r : kernels) known.push_back(without_signature(r.kernel));
    report.diagnostics.push_back(
        {severity::error, "vanished",
         fmt::format("{} has an allowance, but was not compiled: was it renamed? The nearest is {}",
                     baseline_entry{a.kernel, a.arch}.title(),
                     io::nearest_word(without_signature(a.kernel), known))});
  }
  report_unpaired(pairs, report);
  return report;
}

}  // namespace detail

class resource_check {
 public:
  resource_check(std::vector<allowance> allowances, std::optional<std::vector<compiled_resources>> baseline)
      : allowances_(std::move(allowances)), baseline_(std::move(baseline)) {}

  /// A sentence for each thing that is wrong.
  std::vector<std::string> operator()(const std::vector<compiled_resources>& kernels) const {
    const detail::baseline before = baseline_ ? detail::baseline_of(*baseline_) : detail::baseline{};
    std::vector<std::string> failures;
    for (const detail::diagnostic& d :
         detail::check_resources(kernels, allowances_, baseline_ ? &before : nullptr).diagnostics) {
      if (d.level == detail::severity::error) failures.push_back(d.text);
    }
    return failures;
  }

 private:
  std::vector<allowance> allowances_;
  std::optional<std::vector<compiled_resources>> baseline_;
};

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
