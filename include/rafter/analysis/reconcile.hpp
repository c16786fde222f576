// A description held against a measurement: its bytes, its time, and whether its bound survives.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/as_measured.hpp>
#include <rafter/analysis/findings.hpp>

namespace rafter {

enum class claim_status { survives, undecided, fails };
template <>
struct names<claim_status> {
  static constexpr const char* values[] = {"survives", "undecided", "fails"};
};

/// A resource that is busy for less of the time than this is not what the kernel waits for.
inline constexpr double least_binding_share = 0.5;

template <class T>
struct range {
  T low{};
  T high{};
};

struct reconciliation {
  prediction predicted{};
  time_span predicted_time{};  ///< of the kind that was measured
  std::optional<time_span> measured{};
  counted counters{};
  std::optional<data_size> counted_bytes{};

  bool mixed_clocks = false;  ///< bytes and time come from different runs, so the rates are ranges
  range<bandwidth> rate{};    ///< of DRAM: from the counted bytes, else from the predicted
  range<double> roof_share{};

  resource claim = resource::dram;
  range<double> claim_share{};  ///< of the measured time that the claimed resource is busy
  claim_status status = claim_status::undecided;
  std::vector<std::string_view> warnings{};
  bool claim_is_counted = false;  ///< else `claim_share` is predicted work over the measured time

  /// How far the low end lies above the share at which the claim would fail.
  [[nodiscard]] double margin() const { return claim_share.low / least_binding_share - 1; }
};

inline bandwidth dram_roof(const gpu& d) { return d.dram; }
inline bandwidth dram_roof(const cpu& d) { return d.dram_peak; }

namespace detail {
inline std::optional<data_size> bytes_both_ways(const counted& c) {
  return c.dram_read && c.dram_write ? *c.dram_read + *c.dram_write : c.dram_total;
}
}  // namespace detail

inline std::optional<data_size> total_bytes(const counted& c) {
  if (const std::optional<data_size> both = detail::bytes_both_ways(c)) return both;
  return c.dram_read ? c.dram_read : c.dram_write;
}

namespace detail {

/// Of the DRAM roof; nothing without bytes, a time and a roof.
inline std::optional<double> roof_share_of(const profiled_launch& l, std::optional<bandwidth> roof) {
  const std::optional<data_size> bytes = total_bytes(l.counters);
  if (!roof || !bytes || !l.time || l.time->value <= 0) return std::nullopt;
  return *bytes / *l.time / *roof;
}

template <device Device>
std::string_view why_above_the_roof(const reconciliation& r, const Device& d) {
  if (r.mixed_clocks && r.rate.low <= dram_roof(d))
    return "the rate's high end is above the roof: the counted run moved more bytes than the timed one";
  if constexpr (std::is_same_v<Device, gpu>) {
    if (r.counted_bytes && d.llc.value > 0)
      return "the rate is above the roof: these counters see all that leaves L2, so Infinity Cache hits "
             "count too";
  }
  if (!r.counted_bytes)
    return "the rate is above the roof: caches served more than the description allows, or it declares too "
           "much";
  return "the rate is above the roof: the device is not the one that ran it, its memory is overclocked, or "
         "the time misses part of the work";
}

}  // namespace detail

/// Holds the kernel of `measured` against its time and counters. `claim` defaults to the predicted bound.
template <device Device>
reconciliation reconcile(const point& measured, const Device& d, std::optional<resource> claim = {}) {
  reconciliation r{detail::predict_point(measured, d)};
  r.predicted_time = detail::as_measured(r.predicted, measured);
  r.counters = measured.counters;
  if (const time_span t = r.counters.time.value_or(measured.time);
      r.counters.dram_share && !total_bytes(r.counters) && t.value > 0)
    r.counters.dram_total = *r.counters.dram_share * dram_roof(d) * t;
  r.counted_bytes = total_bytes(r.counters);
  r.claim = claim.value_or(r.predicted.bound);
  if (measured.timing == timed_as::replay)
    r.warnings.emplace_back(
        "Nsight Compute flushes caches, replays and locks clocks by default, so this is the cold prediction; "
        "a timeline may show far less");
  const bool partial =
      r.counters.dram_read.has_value() != r.counters.dram_write.has_value() && !r.counters.dram_total;
  if (partial) r.warnings.emplace_back("only one direction was counted, so the rate is a lower bound");

  const time_span own = measured.time.value > 0 ? measured.time : r.counters.time.value_or(time_span());
  if (own.value <= 0) {
    r.warnings.emplace_back("the measurement has no time, so only its bytes can be compared");
    return r;
  }
  r.measured = own;
  const time_span other = r.counters.time.value_or(own);
  const bool modes_differ = !r.counters.clock_mode.empty() && !measured.clock_mode.empty() &&
                            r.counters.clock_mode != measured.clock_mode;
  r.mixed_clocks = r.counted_bytes && (modes_differ || other != own);
  if (r.mixed_clocks) {
    r.warnings.emplace_back(
        other != own ? "bytes and time come from different runs or clock modes, so the rate is a range"
                     : "bytes and time come from different clock modes, and the counted run has no time: the "
                       "rate may be lower");
  }
  const range<time_span> times{r.mixed_clocks ? math::min(own, other) : own,
                               r.mixed_clocks ? math::max(own, other) : own};
  const data_size bytes = r.counted_bytes.value_or(r.predicted.dram.total());
  r.rate = {bytes / times.high, bytes / times.low};
  r.roof_share = {r.rate.low / dram_roof(d), r.rate.high / dram_roof(d)};
  if (r.roof_share.high > 1) r.warnings.push_back(detail::why_above_the_roof(r, d));

  const time_span busy = r.predicted.busy[r.claim];
  // A few of a CPU's cores cannot reach the roof of its memory, so the model says how busy they keep it.
  const bool by_roof =
      r.claim == resource::dram && (std::is_same_v<Device, gpu> || r.roof_share.low > busy / own);
  r.claim_share = by_roof ? r.roof_share : range<double>{busy / own, busy / own};
  r.claim_is_counted = by_roof && r.counted_bytes;
  const data_size uncounted = r.counters.dram_read ? r.predicted.dram.written : r.predicted.dram.read;
  const double unseen_share = partial && r.claim == resource::dram ? uncounted / times.low / dram_roof(d) : 0;
  if (r.claim_share.high + unseen_share < least_binding_share) r.status = claim_status::fails;
  if (r.claim_share.low >= least_binding_share && r.claim_share.low <= 1 + (by_roof ? 0 : r.predicted.error))
    r.status = claim_status::survives;
  return r;
}

/// Whether the counter that a finding blames moved the way that its fix should move it.
struct counter_change {
  std::string_view finding;
  std::string_view counter;
  std::optional<double> before{};  ///< nothing if it was not counted
  std::optional<double> after{};
  bool moved = false;
};

/// One entry for each fix among `blamed` that a counter in rafter's reach can confirm.
inline std::vector<counter_change> blamed_counters(list_view<finding> blamed, const counted& before,
                                                   const counted& after) {
  constexpr double least_move = 1.1;
  const auto bytes = [](const counted& c) {
    return c.dram_read ? std::optional(c.dram_read->value) : std::nullopt;
  };
  std::vector<counter_change> changes;
  for (const finding& f : blamed) {
    const auto enter = [&](std::string_view counter, std::optional<double> was, std::optional<double> is,
                           bool should_fall) {
      changes.push_back({f.id, counter, was, is,
                         was && is && (should_fall ? *was > least_move * *is : *is > least_move * *was)});
    };
    if (f.id == "uncoalesced")
      enter("sectors a request", before.sectors_per_request, after.sectors_per_request, true);
    if (f.id == "bank_conflicts") enter("bank conflicts", before.bank_conflicts, after.bank_conflicts, true);
    if (f.id == "divergent") enter("lane use", before.lane_use, after.lane_use, false);
    if (f.id == "rereads") enter("DRAM bytes read", bytes(before), bytes(after), true);
    if (f.id == "underfilled" || f.id == "occupancy_cliff" || f.id == "small_blocks")
      enter("achieved occupancy", before.occupancy, after.occupancy, false);
  }
  return changes;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
