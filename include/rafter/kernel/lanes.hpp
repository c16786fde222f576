// What the addresses of one wave's lanes cost: sectors of global memory, passes through the banks.
#pragma once

#include <cstdint>

namespace rafter {

inline constexpr int banks = 32;
inline constexpr int bank_bytes = 4;
inline constexpr double bank_row_bytes = banks * bank_bytes;

/// The most words that the lanes ask of one bank. Lanes that want the same word share it, unless they are
/// `serial`, as atomics are.
template <int Banks = banks>
constexpr int passes_through_banks(const std::int64_t* addresses, int lanes, std::int64_t width,
                                   bool serial = false) {
  int words_in[Banks]{};
  int most = 0;
  std::int64_t highest = INT64_MIN;
  for (int lane = 0; lane < lanes; ++lane) {
    for (std::int64_t word = addresses[lane] >> 2; word <= (addresses[lane] + width - 1) >> 2; ++word) {
      bool seen = false;
      if (word > highest) {
        highest = word;
      } else if (!serial && words_in[word & (Banks - 1)] > 0) {
        for (int e = lane - 1; e >= 0 && !seen; --e)
          seen = addresses[e] >> 2 <= word && word <= (addresses[e] + width - 1) >> 2;
      }
      if (!seen && ++words_in[word & (Banks - 1)] > most) ++most;
    }
  }
  return most;
}

/// The distinct sectors in which the lanes' accesses start. `bytes` is a power of two.
constexpr int distinct_sectors(const std::int64_t* addresses, int lanes, std::int64_t bytes = 32) {
  int found = 0;
  std::int64_t highest = INT64_MIN;
  for (int lane = 0; lane < lanes; ++lane) {
    const std::int64_t sector = addresses[lane] & -bytes;
    int earlier = sector > highest ? -1 : lane - 1;
    while (earlier >= 0 && (addresses[earlier] & -bytes) != sector) --earlier;
    if (earlier < 0) ++found;
    if (sector > highest) highest = sector;
  }
  return found;
}

}  // namespace rafter
