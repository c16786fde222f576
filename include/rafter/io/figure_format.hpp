// How each kind of figure is spelt in files, headers and listings.
#pragma once

#include <rafter/device/device.hpp>

namespace rafter::io {

template <class Quantity>
struct figure_format {
  const char* suffix;  ///< of its JSON key
  double unit;         ///< in which that key counts
  const char* type;    ///< in C++
};

constexpr figure_format<factor> format_of(const factor& /*q*/) { return {"", 1, "factor"}; }
constexpr figure_format<time_span> format_of(const time_span& /*q*/) { return {"_s", 1, "time_span"}; }
constexpr figure_format<cycle_count> format_of(const cycle_count& /*q*/) {
  return {"_cycles", 1, "cycle_count"};
}
constexpr figure_format<frequency> format_of(const frequency& /*q*/) { return {"_mhz", 1e6, "frequency"}; }
constexpr figure_format<bandwidth> format_of(const bandwidth& /*q*/) { return {"_gbs", 1e9, "bandwidth"}; }
constexpr figure_format<event_rate> format_of(const event_rate& /*q*/) { return {"_per_s", 1, "event_rate"}; }
constexpr figure_format<data_size> format_of(const data_size& /*q*/) { return {"_bytes", 1, "data_size"}; }

}  // namespace rafter::io
