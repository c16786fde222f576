// A profiler's launches, and descriptions held against them, as JSON.
#pragma once

#include <rafter/analysis/reconcile.hpp>
#include <rafter/io/prediction_json.hpp>

namespace rafter::io {

namespace detail {

template <class T>
json or_null(const std::optional<T>& figure) {
  if constexpr (std::is_arithmetic_v<T>) {
    return figure ? tidy(static_cast<double>(*figure)) : json();
  } else {
    return figure ? tidy(figure->value) : json();
  }
}

}  // namespace detail

/// With a `roof`, also the share of it that the launch reached.
inline json to_json(const profiled_launch& l, std::optional<bandwidth> roof) {
  using detail::or_null;
  const auto axes = [](const std::vector<std::int64_t>& extents) {
    return extents.empty() ? json() : json(extents);
  };
  json j{{"kernel", l.kernel},
         {"time_s", or_null(l.time)},
         {"grid", axes(l.grid)},
         {"block", axes(l.block)},
         {"registers", or_null(l.registers)},
         {"dram_read_bytes", or_null(l.counters.dram_read)},
         {"dram_write_bytes", or_null(l.counters.dram_write)}};
  if (const auto bytes = rafter::detail::bytes_both_ways(l.counters)) j["dram_bytes"] = or_null(bytes);
  if (l.accumulation_registers) j["accumulation_registers"] = *l.accumulation_registers;
  if (l.calls) j["calls"] = *l.calls;
  if (roof) j["roof_share"] = or_null(rafter::detail::roof_share_of(l, roof));
  return j;
}

inline json to_json(const reconciliation& r) {
  using detail::or_null;
  json j{{"predicted", to_json(r.predicted)},
         {"predicted_time_s", r.predicted_time.value},
         {"measured_time_s", or_null(r.measured)},
         {"counted_read_bytes", or_null(r.counters.dram_read)},
         {"counted_write_bytes", or_null(r.counters.dram_write)},
         {"counted_bytes", or_null(rafter::detail::bytes_both_ways(r.counters))},
         {"mixed_clocks", r.mixed_clocks},
         {"claim", name_of(r.claim)},
         {"status", name_of(r.status)},
         {"warnings", r.warnings}};
  if (!r.measured) return j;
  j["dram_bytes_per_s"] = {r.rate.low.value, r.rate.high.value};
  j["roof_share"] = {r.roof_share.low, r.roof_share.high};
  j["claim_share"] = {r.claim_share.low, r.claim_share.high};
  return j;
}

inline json to_json(const counter_change& c) {
  return {{"finding", c.finding},
          {"counter", c.counter},
          {"before", detail::or_null(c.before)},
          {"after", detail::or_null(c.after)},
          {"moved", c.moved}};
}

}  // namespace rafter::io
