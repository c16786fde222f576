// The sectors, lines and passes of one warp's request.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>

#include <fmt/format.h>

#include <rafter/kernel/lanes.hpp>
#include <rafter/program/waves/counts.hpp>

namespace rafter::model::following {

inline constexpr std::int64_t sector_bytes = 32;
inline constexpr std::int64_t line_bytes = 128;

/// File and line, or the address where the code has no line information.
inline std::string place_of(const instruction& i) {
  if (i.where.line == 0) return fmt::format("at {:#x}", i.address & 0xffffff);
  return rafter::detail::file_and_line(i.where);
}

/// Distinct requests, and how often each was made.
using request_sample = std::vector<std::pair<lane_request, double>>;

inline void keep_request(request_sample& kept, const lane_request& r) {
  constexpr std::size_t most_requests = 64;
  const auto found = std::find_if(kept.begin(), kept.end(), [&r](const auto& k) { return k.first == r; });
  if (found != kept.end()) {
    ++found->second;
  } else if (kept.size() < most_requests) {
    kept.emplace_back(r, 1);
  }
}

/// A small buffer that is read by scalar loads stays in their cache, as constants do.
inline memory_space served_from(const access_site& site, const memory_buffer& buffer) {
  constexpr std::int64_t scalar_cache_bytes = 16 * 1024;
  return site.scalar && site.kind == access_kind::read && buffer.bytes > 0 &&
                 buffer.bytes <= scalar_cache_bytes
             ? memory_space::constant
             : buffer.space;
}

/// Of the lanes of `group`, which are served together.
template <int Banks = banks>
void add_passes(pass_count& passes, const lane_request& r, lane_mask group, const access_site& site) {
  std::int64_t packed[most_lanes];
  int count = 0;
  for (const std::size_t lane : lanes_in{r.lanes & group}) packed[count++] = r.offsets[lane];
  passes.taken += passes_through_banks<Banks>(packed, count, site.bytes,
                                              site.kind == access_kind::atomic && !site.merges);
  passes.least += count > 0 ? 1 : 0;
}

/// Of one request, which counts once.
inline tally cost_of(const lane_request& r, const access_site& site, memory_space space) {
  std::int64_t packed[2 * most_lanes];
  int count = 0;
  for (const std::size_t lane : lanes_in{r.lanes}) packed[count++] = r.offsets[lane];
  const pass_count passes = site.passes(r, site, space);
  tally t{.times = 1,
          .lanes = 1.0 * count,
          .amount = 1.0 * count * site.bytes,
          .passes = passes.taken,
          .least_passes = passes.least};
  if (!std::is_sorted(packed, packed + count))
    std::sort(packed, packed + count);  // which makes the rest quick
  const int distinct = distinct_sectors(packed, count, 1);
  if (space == memory_space::constant || space == memory_space::local) {  // each address takes a turn
    t.passes = distinct;
    t.least_passes = 1;
  } else if (space == memory_space::global) {
    for (int lane = count; lane-- > 0;) {  // one that is not aligned may end in the next sector
      if ((packed[lane] & (sector_bytes - 1)) + site.bytes > sector_bytes)
        packed[count++] = packed[lane] + site.bytes - 1;
    }
    t.sectors = distinct_sectors(packed, count, sector_bytes);
    t.lines = distinct_sectors(packed, count, line_bytes);
    if (t.sectors < distinct)
      t.skew = static_cast<double>(r.offsets[first_lane(r.lanes)] & (sector_bytes - 1));
    t.least_sectors = std::min(t.sectors, std::ceil(distinct * site.bytes / double{sector_bytes}));
  }
  return t;
}

struct byte_range {
  std::int64_t low = 0;
  std::int64_t high = 0;  ///< just past the last

  void cover(const byte_range& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }

  friend bool operator<(const byte_range& a, const byte_range& b) { return a.low < b.low; }
};

/// Offsets are kept within this, so that their differences cannot overflow.
inline constexpr std::int64_t farthest_offset = std::int64_t{1} << 60;
inline constexpr byte_range no_bytes{farthest_offset, -farthest_offset};

/// The part of a tensor or a buffer that one copy moves: a run of bytes, repeated in rows.
struct copied_box {
  std::size_t buffer = 0;
  std::int64_t corner = 0;  ///< before it is clipped to the tensor
  byte_range run{};
  std::vector<describing::mode> rows{};

  [[nodiscard]] double runs() const {
    double product = 1;
    for (const describing::mode& m : rows) product *= static_cast<double>(m.extent);
    return product;
  }
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
