// A set of bytes as a few boxes, each a run that is repeated in rows.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/requests.hpp>

namespace rafter::model::following {

/// Sorts the ranges, and joins those with no whole sector between them.
inline void join_ranges(std::vector<byte_range>& ranges) {
  if (!std::is_sorted(ranges.begin(), ranges.end())) std::sort(ranges.begin(), ranges.end());
  std::size_t kept = 0;
  for (const byte_range& next : ranges) {
    if (kept > 0 && next.low < ranges[kept - 1].high + sector_bytes) {
      ranges[kept - 1].high = std::max(ranges[kept - 1].high, next.high);
    } else {
      ranges[kept++] = next;
    }
  }
  ranges.resize(kept);
}

struct byte_box {
  std::int64_t offset = 0;
  std::vector<std::pair<std::int64_t, std::int64_t>> modes{};  ///< extent and stride; the first is the run

  [[nodiscard]] double bytes() const {
    double product = 1;
    for (const auto& mode : modes) product *= static_cast<double>(mode.first);
    return product;
  }
};

/// Makes one box of each series of equal boxes that are evenly spaced.
inline void roll_up(std::vector<byte_box>& boxes) {
  std::sort(boxes.begin(), boxes.end(), [](const byte_box& a, const byte_box& b) {
    return std::tie(a.modes, a.offset) < std::tie(b.modes, b.offset);
  });
  std::vector<byte_box> rolled;
  for (std::size_t first = 0, end = 0; first < boxes.size(); first = end) {
    const std::int64_t stride = first + 1 < boxes.size() ? boxes[first + 1].offset - boxes[first].offset : 0;
    end = first + 1;
    while (end < boxes.size() && boxes[end].modes == boxes[first].modes &&
           boxes[end].offset - boxes[end - 1].offset == stride)
      ++end;
    rolled.push_back(boxes[first]);
    if (end - first > 1) rolled.back().modes.emplace_back(end - first, stride);
  }
  boxes = std::move(rolled);
}

/// As many runs of the mean length, at the usual distance if that covers about the same span. Crumbs, such as
/// the end of a row that wraps round, only lengthen the others.
inline byte_box likeness_of(std::vector<byte_range> ranges) {
  std::int64_t bytes = 0;
  for (const byte_range& r : ranges) bytes += r.high - r.low;
  const std::int64_t crumb = bytes / static_cast<std::int64_t>(8 * ranges.size());
  std::erase_if(ranges, [crumb](const byte_range& r) { return r.high - r.low < crumb; });
  const auto runs = static_cast<std::int64_t>(ranges.size());
  if (runs == 1) return {ranges[0].low, {{bytes, 1}}};
  std::vector<std::int64_t> distances;
  for (std::size_t i = 1; i < ranges.size(); ++i) distances.push_back(ranges[i].low - ranges[i - 1].low);
  std::sort(distances.begin(), distances.end());
  const std::int64_t usual = distances[distances.size() / 2];
  const std::int64_t mean =
      math::round_up((ranges.back().low - ranges.front().low) / (runs - 1), sector_bytes);
  return {ranges[0].low,
          {{math::ceil_div(bytes, runs), 1}, {runs, 4 * std::abs(usual - mean) < mean ? usual : mean}}};
}

/// Of joined ranges. Where `most` boxes cannot hold them exactly, one box is like them.
inline std::vector<byte_box> boxes_of(const std::vector<byte_range>& ranges, std::size_t most) {
  constexpr int most_rows = 3;
  std::vector<byte_box> boxes;
  boxes.reserve(ranges.size());
  for (const byte_range& r : ranges) boxes.push_back({r.low, {{r.high - r.low, 1}}});
  for (int row = 0; row < most_rows && boxes.size() > 1; ++row) roll_up(boxes);
  if (boxes.size() > most) return {likeness_of(ranges)};
  return boxes;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
