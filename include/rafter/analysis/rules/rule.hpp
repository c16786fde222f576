// What a finding says, and what its rule gets to look at.
//
// A rule changes the description as its fix would and predicts that, so a cause that costs no time is silent.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/predict.hpp>

namespace rafter {

struct finding_text {
  std::string_view id;
  std::string_view evidence;  ///< a format string over the finding's numbers
  std::string_view fix;
  std::string_view nvidia_counters{};
  std::string_view amd_counters{};
  std::string_view after_is{};  ///< how a note names its `after`; empty if that says nothing
  bool note = false;            ///< worth knowing, but nothing to fix: `after` is the time to compare with
};

struct finding : finding_text {
  double numbers[4]{};
  time_span after{};
  time_span gain{};
  source_line where{};  ///< of a compiled kernel with line information
};

namespace model::rules {

using namespace std::string_view_literals;  // a plain literal is measured letter by letter at compile time

inline constexpr double least_gain = 0.03;

/// The kernel that the rules examine.
template <owning_kernel Kernel, device Device>
struct subject {
  const Kernel& k;
  const Device& d;
  prediction p;

  /// The time once `change` has been applied to each access and operation that it takes; 0 if it changes
  /// none.
  template <class Change>
  [[nodiscard]] constexpr time_span with(Change change) const {
    Kernel fixed = k;
    bool changed = false;
    const auto apply = [&](auto& terms, const auto& before) {
      if constexpr (std::is_invocable_v<Change, decltype(terms[0])>) {
        for (std::size_t i = 0; i < terms.size(); ++i) {
          change(terms[i]);
          changed = changed || terms[i] != before[i];
        }
      }
    };
    apply(fixed.accesses, k.accesses);
    apply(fixed.ops, k.ops);
    return changed ? rafter::predict(fixed, d).time : time_span();
  }

  [[nodiscard]] constexpr time_span launched(const launch& l) const {
    kernel_view changed = view(k);
    changed.launch = l;
    return rafter::predict(changed, d).time;
  }

  /// A compiled kernel's counts belong to its grid and block.
  [[nodiscard]] constexpr bool can_be_relaunched() const {
    return k.origin.from != describing::source::compiled;
  }
};

/// Bytes from the first address that the accesses to the buffer of `a` touch to the last.
template <kernel_description Kernel>
constexpr double span_of_buffer(const Kernel& k, const memory_access& a) {
  const tiling t = tiling_of(k);
  double low = math::huge;
  double high = -math::huge;
  for (const memory_access& other : k.accesses) {
    if (!detail::same_buffer(a, other)) continue;
    stream s{};
    resolve(s, other, k.items, t, other.footprint.value, 1);
    finish(s, t, limits::extent);
    low = math::min(low, s.offset);
    high = math::max(high, s.offset + span_of(s));
  }
  return high - low;
}

/// `after` stays zero where a rule does not apply.
struct observation {
  time_span after{};
  double numbers[4]{};
};

}  // namespace model::rules
}  // namespace rafter
#include <rafter/base/restore_macros.inc>
