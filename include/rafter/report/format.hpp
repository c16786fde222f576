// Quantities and names for people: three digits and the unit that suits them. With fmt: "{}" prints "269 us".
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>
#include <initializer_list>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/base/units.hpp>

namespace rafter::report {

/// Three significant digits, never in exponent form where a plain number is short.
inline std::string digits(double value) {
  const double size = std::abs(value);
  return size >= 999.5 && size < 1e9 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

/// `units` are each a thousand times the last; `value` counts the first.
inline std::string scaled(double value, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return digits(value) + *unit;
}

inline std::string to_text(time_span t) {
  return t.value == 0 ? "0 s" : scaled(t.value * 1e9, {" ns", " us", " ms", " s"});
}
inline std::string to_text(data_size s) { return scaled(s.value, {" B", " KB", " MB", " GB", " TB"}); }
inline std::string to_text(bandwidth b) { return digits(b.value / 1e9) + " GB/s"; }
inline std::string to_text(frequency f) { return digits(f.value / 1e6) + " MHz"; }
inline std::string to_text(cycle_count c) { return digits(c.value) + " cycles"; }
inline std::string to_text(event_rate r) { return scaled(r.value, {" /s", " k/s", " M/s", " G/s", " T/s"}); }

inline std::string percent(double share) {
  return std::abs(share) < 0.0995 && share != 0 ? fmt::format("{:.1f}%", 100 * share)
                                                : fmt::format("{:.0f}%", 100 * share);
}

/// Users' text with the characters that would command a terminal replaced.
inline std::string printable(std::string_view text, std::string_view kept = "") {
  std::string out(text);
  for (char& c : out) {
    if ((static_cast<unsigned char>(c) < ' ' || c == 127) && kept.find(c) == std::string_view::npos) c = '?';
  }
  return out;
}

}  // namespace rafter::report

template <int Bytes, int Seconds, int Cycles>
struct fmt::formatter<rafter::quantity<Bytes, Seconds, Cycles>> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(rafter::quantity<Bytes, Seconds, Cycles> q, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(rafter::report::to_text(q), context);
  }
};
#include <rafter/base/restore_macros.inc>
