// One round of a sequence in the Trace Event Format, which Perfetto and Chrome open.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/analysis/timeline.hpp>
#include <rafter/io/json.hpp>

namespace rafter::io {

/// `e` explains `s`.
inline std::string timeline_of(const dynamic_sequence& s, const explanation& e) {
  constexpr std::size_t most_steps = 50'000;  // that a viewer shows with ease
  const auto naming = [](const char* kind, int track, std::string_view name) {
    return dump({{"ph", "M"}, {"pid", 1}, {"tid", track}, {"name", kind}, {"args", {{"name", name}}}});
  };
  std::string events = naming("process_name", 0, fmt::format("{} on {}, predicted", e.kernel, e.device));
  std::set<int> named;
  for (const describing::slice& one : describing::slices_of(s, e, most_steps)) {
    if (named.insert(one.track).second)
      (events += ",\n") += naming("thread_name", one.track, one.track_name());
    // In microseconds, rounded to whole nanoseconds so that neighbours never seem to overlap.
    const double first = std::round(one.start.value * 1e9);
    (events += ",\n") += dump({{"ph", "X"},
                               {"pid", 1},
                               {"tid", one.track},
                               {"name", one.name},
                               {"ts", first / 1e3},
                               {"dur", (std::round(one.end.value * 1e9) - first) / 1e3},
                               {"args", one.bound ? json{{"bound", name_of(*one.bound)}} : json::object()}});
  }
  return "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n" + events + "\n]}\n";
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
