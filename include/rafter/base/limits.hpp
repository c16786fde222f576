// The largest input that rafter takes. Anything beyond is refused by name.
#pragma once

#include <cstddef>

namespace rafter::limits {

inline constexpr double items = 0x1p50;          ///< of a kernel, over all axes
inline constexpr double count = 1e15;            ///< accesses or operations an item
inline constexpr double extent = 0x1p60;         ///< bytes between a pattern's first and last address
inline constexpr double access_bytes = 0x1p30;   ///< width of one access
inline constexpr std::size_t accesses = 256;     ///< entries of a kernel
inline constexpr std::size_t operations = 4096;  ///< entries of a kernel
inline constexpr std::size_t steps = 4096;       ///< of a sequence
inline constexpr std::size_t explained_terms =
    20'000;                              ///< of a sequence whose steps get ledgers and findings
inline constexpr int loop_depth = 4;     ///< nested loops of one access
inline constexpr int layout_modes = 6;   ///< of one access, for its threads and again for its blocks
inline constexpr int phases = 8;         ///< of a kernel
inline constexpr int nesting = 4;        ///< of sequences that repeat, one inside the other
inline constexpr int streams = 1024;     ///< of a sequence
inline constexpr int threads = 1 << 16;  ///< on a CPU

inline constexpr std::size_t file_bytes = std::size_t{256} << 20;  ///< of a file that is read whole
inline constexpr std::size_t json_bytes = std::size_t{16} << 20;   ///< of one JSON document or line
inline constexpr std::size_t line_bytes = std::size_t{16} << 20;
inline constexpr std::size_t held_bytes = std::size_t{64}
                                          << 20;  ///< of an export's launches that await more rows
inline constexpr std::size_t json_depth = 32;
inline constexpr std::size_t json_keys = 1024;  ///< of one object
inline constexpr std::size_t json_values = 1'000'000;

}  // namespace rafter::limits
