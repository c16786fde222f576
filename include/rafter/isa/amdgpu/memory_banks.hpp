// How LDS and the vector L1 serve a wavefront's request.
//
// The groups of lanes are those that AMD's authors of Composable Kernel and IREE describe. L1's rules
// follow the strided loads that gpu-benches timed on an MI210 and an RX 6900 XT.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/family.hpp>
#include <rafter/program/waves/requests.hpp>

namespace rafter::model::following::amdgpu {

/// As many lanes go together as fill the banks. Reads of 16 bytes may take their quads in another order.
template <int Banks, bool Interleaved>
pass_count passes_through_lds(const lane_request& r, const access_site& site) {
  constexpr lane_mask of_eight[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
  const std::size_t together =
      Banks * bank_bytes / std::bit_ceil(static_cast<std::size_t>(std::clamp(site.bytes, bank_bytes, 16)));
  pass_count passes;
  for (std::size_t first = 0; first < most_lanes; first += together) {
    lane_mask group = first_lanes(together) << first;
    if (Interleaved && site.bytes > 8 && site.kind == access_kind::read) {
      const std::size_t nth = first % 32 / together;
      group = (Banks == 32 ? of_eight[nth] : of_eight[nth] | of_eight[3 - nth]) << first / 32 * 32;
    }
    add_passes<Banks>(passes, r, group, site);
  }
  return passes;
}

/// The offsets of the active lanes among four.
struct quad {
  std::int64_t offsets[4]{};
  int lanes = 0;

  quad(const lane_request& r, std::size_t first) {
    for (std::size_t lane = first; lane < first + 4; ++lane) {
      if (has_lane(r.lanes, lane)) offsets[lanes++] = r.offsets[lane];
    }
  }

  [[nodiscard]] std::int64_t lowest() const { return *std::min_element(offsets, offsets + lanes); }
  [[nodiscard]] std::int64_t highest() const { return *std::max_element(offsets, offsets + lanes); }

  /// Through four banks of `width` bytes. Several lines take a second cycle.
  [[nodiscard]] int cycles(int width) const {
    std::int64_t words[4]{};
    for (int i = 0; i < lanes; ++i) words[i] = offsets[i] / (width / bank_bytes);
    return std::max(passes_through_banks<4>(words, lanes, 1), (distinct_sectors(offsets, lanes, 64) + 1) / 2);
  }
};

/// CDNA's L1 takes a quad of lanes a cycle. Of words and less it takes four, while they lie side by side.
inline pass_count cycles_in_cdna_l1(const lane_request& r, const access_site& site) {
  const bool narrow = site.bytes <= bank_bytes;
  pass_count cycles;
  for (std::size_t row = 0; row < most_lanes; row += 16) {
    std::optional<std::int64_t> last;  // of a run that further quads may join
    int quads = 0;
    for (std::size_t first = row; first < row + 16; first += 4) {
      const quad q(r, first);
      if (q.lanes == 0) continue;
      const bool packed = narrow && q.highest() - q.lowest() < 4 * site.bytes;
      const bool joins = packed && last && std::abs(q.lowest() - *last) <= 4 * site.bytes;
      cycles.taken += packed ? (joins ? 0 : 1) : q.cycles(narrow ? bank_bytes : 16);
      last = packed ? std::optional(q.highest()) : std::nullopt;
      ++quads;
    }
    cycles.least += narrow ? std::min(quads, 1) : quads;
  }
  return cycles;
}

/// CDNA's LDS serves such a request a lane at a time.
inline bool is_misaligned(const lane_request& r, const access_site& site) {
  const auto alignment = static_cast<std::int64_t>(std::bit_ceil(static_cast<unsigned>(site.bytes)));
  return std::any_of(r.offsets.begin(), r.offsets.end(),
                     [alignment](std::int64_t at) { return at % alignment != 0; });
}

/// A pass through L1 moves 128 bytes, and CDNA's first two generations take two cycles for that.
template <int L1Bytes, int Banks>
pass_count passes_on_cdna(const lane_request& r, const access_site& site, memory_space space) {
  if (space == memory_space::shared) {
    const pass_count passes = passes_through_lds<Banks, true>(r, site);
    return {is_misaligned(r, site) ? std::max<double>(passes.taken, std::popcount(r.lanes)) : passes.taken,
            passes.least};
  }
  const pass_count cycles = cycles_in_cdna_l1(r, site);
  return {cycles.taken * L1Bytes / bank_row_bytes, cycles.least * L1Bytes / bank_row_bytes};
}

/// RDNA's first cache has banks as LDS has, but takes only eight lanes a cycle of anything wider than a word.
template <bool Interleaved>
pass_count passes_on_rdna(const lane_request& r, const access_site& site, memory_space space) {
  if (space == memory_space::shared) return passes_through_lds<banks, Interleaved>(r, site);
  const std::size_t together = site.bytes <= bank_bytes ? 32 : 8;
  pass_count passes;
  for (std::size_t first = 0; first < most_lanes; first += together)
    add_passes(passes, r, first_lanes(together) << first, site);
  return passes;
}

inline bank_rule bank_rule_of(const family& f) {
  if (f.is_rdna()) return f.interleaves_wide_reads ? passes_on_rdna<true> : passes_on_rdna<false>;
  if (f.banks == 64) return passes_on_cdna<128, 64>;
  return f.hardware_scratch ? passes_on_cdna<128, banks> : passes_on_cdna<64, banks>;
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
