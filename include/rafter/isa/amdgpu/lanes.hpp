// The instructions that look across the lanes of a wavefront, and the DPP modifiers with which any can.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/integers.hpp>

namespace rafter::model::following::amdgpu::meaning {

inline constexpr word no_lane = most_lanes;

/// The lane that another reads under each DPP control, in a row of 16 or across the wavefront.
struct lane_pattern {
  std::string_view name;
  word (*source)(word lane, word n);
  std::size_t listed = 0;  ///< lanes, where `n` has three bits for each
};

// clang-format off
inline constexpr lane_pattern lane_patterns[] = {
    {"quad_perm", [](word lane, word n) { return (lane & ~word{3}) | (n >> 3 * (lane & 3) & 3); }, 4},
    {"dpp8", [](word lane, word n) { return (lane & ~word{7}) | (n >> 3 * (lane & 7) & 7); }, 8},
    {"row_shl", [](word lane, word n) { return (lane & 15) + n < 16 ? lane + n : no_lane; }},
    {"row_shr", [](word lane, word n) { return (lane & 15) >= n ? lane - n : no_lane; }},
    {"row_ror", [](word lane, word n) { return (lane & 48) | ((lane - n) & 15); }},
    {"wave_shl", [](word lane, word) { return lane + 1; }},
    {"wave_shr", [](word lane, word) { return lane > 0 ? lane - 1 : no_lane; }},
    {"wave_rol", [](word lane, word) { return (lane + 1) & 63; }},
    {"wave_ror", [](word lane, word) { return (lane - 1) & 63; }},
    {"row_mirror", [](word lane, word) { return lane ^ 15; }},
    {"row_half_mirror", [](word lane, word) { return lane ^ 7; }},
    {"row_bcast", [](word lane, word n) { return lane > n ? (n == 15 ? (lane & 48) - 1 : 31) : no_lane; }},
    {"row_newbcast", [](word lane, word n) { return (lane & 48) | (n & 15); }},
    {"row_share", [](word lane, word n) { return (lane & 48) | (n & 15); }},
    {"row_xmask", [](word lane, word n) { return lane ^ (n & 15); }},
};
// clang-format on

inline slot is_enabled(builder& b, slot lane) { return b.bit_of(scalar_register(exec, 2), lane); }

/// A lane whose source is out of range or switched off keeps its old result, or with `bound_ctrl` reads 0.
inline void permute_first_source(builder& b, std::size_t first_source) {
  const auto* const pattern =
      std::find_if(std::begin(lane_patterns), std::end(lane_patterns),
                   [&b](const lane_pattern& p) { return b.has(p.name) || !b.value_of(p.name).empty(); });
  if (pattern == std::end(lane_patterns)) refuse("its DPP control is missing");
  word n = pattern->listed == 0 ? b.number_of(pattern->name) % 32 : 0;
  for (std::size_t i = 0; i < pattern->listed; ++i) n |= (b.number_of(pattern->name, i) & 7) << 3 * i;
  const slot source =
      b.compute([](word lane, word by, word, word k) { return lane_patterns[k].source(lane, by); },
                lane_index, b.literal(n), zero, static_cast<word>(pattern - lane_patterns));
  const slot valid =
      b.compute([](word lane, word enabled, word, word) { return lane < no_lane ? enabled : 0; }, source,
                b.has("fi:1") ? one : is_enabled(b, source));
  b.permuted = chosen(b, valid, gathered(b, b.bits(b.at(first_source)), source), zero);
  const auto writes = [](word lane, word reads, word banks, word rows) {
    return rows >> lane / 16 & banks >> lane / 4 % 4 & reads;
  };
  const bool reads_zero = !b.value_of("bound_ctrl").empty() || pattern->name == "dpp8";
  b.writes_lane = b.compute(writes, lane_index, reads_zero ? one : valid,
                            b.literal(b.number_of("bank_mask", 0, 15)), b.number_of("row_mask", 0, 15));
}

inline void read_lane(builder& b) {
  b.out.masked = false;
  const auto first = [](word low, word high, word, word) {
    return static_cast<word>(std::countr_zero(low | high << 32));
  };
  const slot lane = b.sources() > 1 ? b.value(1) : b.compute(first, enabled_low, enabled_high);
  b.set(b.at(0), gathered(b, b.value(0), lane));
}

/// Scalar registers spill this way.
inline void write_lane(builder& b) {
  b.out.masked = false;
  const auto is_named = [](word lane, word named, word, word lanes) {
    return static_cast<word>(lane == named % lanes);
  };
  b.set(b.at(0), chosen(b, b.compute(is_named, lane_index, b.value(1), zero, b.code().lanes), b.value(0),
                        b.bits(b.at(0))));
}

/// The bits of half a mask that belong to lower lanes, added to a count.
inline void count_lower_lanes(builder& b) {
  const auto count = [](word mask, word lane, word plus, word first) {
    return count_ones(mask & ones(lane) >> first, plus, 0, 0) & low_word;
  };
  b.set_result(b.compute(count, b.value(0), lane_index, b.value(1), b.stem.ends_with("hi") ? 32 : 0));
}

inline void read_from(builder& b, slot x, slot lane) {
  b.set(b.at(0), chosen(b, is_enabled(b, lane), gathered(b, x, lane), zero));
}

/// `ds_bpermute_b32` names its lane in bytes. On RDNA it stays within 32 lanes.
inline void pull(builder& b) {
  const auto lane_of = [](word address, word lane, word kept, word offset) {
    return (lane & kept) | ((address + offset) / 4 & 63 & ~kept);
  };
  const bool halves = b.context.generation.is_rdna() && b.context.generation.version < 12;
  read_from(b, b.value(1),
            b.compute(lane_of, b.value(0), lane_index, b.literal(halves || b.mask_words() == 1 ? 32 : 0),
                      b.number_of("offset")));
}

/// The offset either has a lane for each of a quad, or masks to AND, OR and XOR the lane with.
inline void swizzle(builder& b) {
  const word pattern = b.written.encoding & 0xffff;
  if (pattern >= 0xc000) return opaque(b);
  const auto lane_of = [](word lane, word, word, word k) {
    if (k >= 0x8000) return (lane & ~word{3}) | (k >> 2 * (lane & 3) & 3);
    return (lane & 32) | ((((lane & k) | k >> 5) ^ k >> 10) & 31);
  };
  read_from(b, b.value(0), b.compute(lane_of, lane_index, zero, zero, pattern));
}

/// Within a row of 16, in the neighbouring row, or in the other half of the wavefront.
inline void permute_rows(builder& b) {
  const auto lane_of = [](word lane, word low, word high, word k) {
    return k == 32 ? lane ^ k : ((lane & 48) ^ k) | ((low | high << 32) >> 4 * (lane & 15) & 15);
  };
  const word other = b.named("64") && b.sources() == 1 ? 32 : (b.named("x16") ? 16 : 0);
  const auto selector = [&b](std::size_t n) { return n < b.sources() ? b.bits(b.source_operand(n)) : zero; };
  b.set(b.at(0),
        gathered(b, b.bits(b.at(1)), b.compute(lane_of, lane_index, selector(1), selector(2), other)));
}

/// The first operand's odd rows, or its top half, change places with the second's even rows or low half.
inline void swap_rows(builder& b) {
  const word apart = b.named("permlane16") ? 16 : 32;
  const slot other =
      b.compute([](word lane, word, word, word k) { return lane ^ k; }, lane_index, zero, zero, apart);
  const slot upper = b.field(lane_index, static_cast<word>(std::countr_zero(apart)), 1);
  b.set(b.at(0), chosen(b, upper, gathered(b, b.bits(b.at(1)), other), b.bits(b.at(0))));
  b.set(b.at(1), chosen(b, upper, b.bits(b.at(1)), gathered(b, b.bits(b.at(0)), other)));
}

}  // namespace rafter::model::following::amdgpu::meaning
#include <rafter/base/restore_macros.inc>
