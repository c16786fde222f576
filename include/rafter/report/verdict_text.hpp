// A limit and its verdict, as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/budget.hpp>
#include <rafter/report/format.hpp>

namespace rafter::report {

/// A limit's figure in its own unit.
inline std::string in_unit(metric m, double value) {
  if (m == metric::time || m == metric::floor) return to_text(time_span(value));
  if (m == metric::dram_bytes || m == metric::requested_bytes) return to_text(data_size(value));
  return is_share(m) ? digits(100 * value) + "%" : digits(value);
}

inline std::string text(const limit& l) {
  if (l.on == metric::bound) return fmt::format("bound by {}", name_of(l.wanted));
  return fmt::format("{} at {} {}", name_of(l.on), l.at_most ? "most" : "least", in_unit(l.on, l.value));
}

inline std::string text(const verdict& v) {
  const limit& l = v.tested;
  std::string predicted = in_unit(l.on, v.predicted);
  if (!v.holds && predicted == in_unit(l.on, l.value))
    predicted += fmt::format(" ({:.9g} against {:.9g})", v.predicted, l.value);
  if (l.on == metric::bound) predicted = fmt::format("{} pressure on it", predicted);
  return fmt::format("{}: {}; predicted {}, bound by {}", v.holds ? "holds" : "BROKEN", text(l), predicted,
                     name_of(v.bound));
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
