// The instructions that read a thread's place, or look across the lanes of its warp.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/integers.hpp>

namespace rafter::model::following::sass::meaning {

inline slot special_value(builder& b, std::string_view name) {
  constexpr std::pair<std::string_view, slot> given[] = {
      {"SR_TID.X", thread_x},    {"SR_TID.Y", thread_y},        {"SR_TID.Z", thread_z},
      {"SR_CTAID.X", block_x},   {"SR_CTAID.Y", block_y},       {"SR_CTAID.Z", block_z},
      {"SR_LANEID", lane_index}, {"SR_CgaCtaId", cluster_rank}, {"SRZ", zero},
      {"SR_CgaSize", zero}};  // it picks the launch's cluster shape among several
  for (const auto& [known, s] : given) {
    if (name == known) return s;
  }
  if (name == "SR_SWINHI") return b.literal(base_of(shared_window) >> 32);
  if (name == "SR_LWINHI") return b.literal(base_of(local_window) >> 32);
  constexpr std::string_view masks[] = {"",          "SR_LTMASK", "SR_EQMASK", "SR_LEMASK",
                                        "SR_GTMASK", "",          "SR_GEMASK"};
  const auto outcomes =
      static_cast<word>(std::find(std::begin(masks), std::end(masks), name) - std::begin(masks));
  if (outcomes == std::size(masks))
    return b.unknown(zero, zero, zero,
                     io::contains(name, "CLOCK") || io::contains(name, "TIMER") ? from_polling : 0);
  const auto of_lane = [](word lane, word, word, word k) {
    const word own = word{1} << lane;
    return ((k & 1) * (own - 1) | (k >> 1 & 1) * own | (k >> 2) * ~(2 * own - 1)) & low_word;
  };
  return b.compute(of_lane, lane_index, zero, zero, outcomes);
}

inline void read_special(builder& b) {
  const operand& to = b.take();
  b.set(to, special_value(b, b.take().text));
  if (b.opcode.starts_with("CS2") && !b.has("32")) b.set(to, zero, 1);
}

inline slot across(builder& b, step_kind kind, step_function f, slot x, slot y = zero, word k = 0) {
  return b.add({kind, f, none, x, y, zero, k});
}

/// Whether any of the active lanes, all of them, or else all or none, are in `votes`.
inline slot outcome_of_vote(builder& b, slot votes, std::size_t kind) {
  const auto decide = [](word yes, word active, word, word k) {
    return static_cast<word>(k == 0 ? yes != 0 : (yes == active || (k > 1 && yes == 0)));
  };
  return b.compute(decide, votes, ballot(b, one), zero, kind);
}

inline void vote(builder& b) {
  const operand mask = b.at_predicate() ? parse_operand("RZ") : b.take();
  const operand& result = b.take();
  const slot votes = ballot(b, b.take_truth());
  b.set(mask, votes);
  b.set(result, outcome_of_vote(b, votes, b.which({"ANY", "ALL"})));
}

/// As PTX's `shfl.sync` defines it. Bit 5 of the source lane says that it was in range.
inline void shuffle(builder& b) {
  const operand& in_range = b.take();
  const operand& to = b.take();
  const slot value = b.take_value();
  const slot distance = b.take_value();
  const auto source_of = [](word lane, word by, word limits, word mode) {
    const word segment = limits >> 8 & 31;
    const auto bound = static_cast<std::int64_t>((lane & segment) | (limits & 31 & ~segment));
    const word choices[] = {lane - (by & 31), lane + (by & 31), lane ^ (by & 31),
                            (lane & segment) | (by & 31 & ~segment)};
    const auto source = static_cast<std::int64_t>(choices[mode]);
    return (mode == 0 ? source >= bound : source <= bound) ? choices[mode] | 32 : lane;
  };
  const slot source =
      b.compute(source_of, lane_index, distance, b.take_value(), b.which({"UP", "DOWN", "BFLY"}));
  b.set(to, gathered(b, value, source));
  b.set(in_range, b.compute([](word a, word, word, word) { return a >> 5; }, source));
}

inline void match(builder& b) {
  const operand all_match = b.take_predicate();
  const operand& to = b.take();
  const auto equals = [](word* out, const step_inputs& in) {
    for (std::size_t lane = 0; lane < warp_lanes; ++lane) {
      out[lane] = 0;
      for (const std::size_t other : lanes_in{in.active})
        out[lane] |= static_cast<word>(in.a[other] == in.a[lane]) << other;
    }
  };
  const slot same = across(b, step_kind::across, equals, is_wide(b) ? b.pair(b.take()) : b.take_value());
  const slot all = outcome_of_vote(b, same, 1);
  b.set(to, b.has("ALL") ? chosen(b, all, same, zero) : same);
  b.set(all_match, all);
}

inline void reduce(builder& b) {
  if (b.has("F32")) return opaque(b);
  const operand& to = b.take();
  const auto fold = [](word* out, const step_inputs& in) {
    const word bias = in.k & ~word{7};
    *out = in.a[first_lane(in.active)];
    for (const std::size_t lane : lanes_in{in.active & (in.active - 1)}) {
      const word x = in.a[lane];
      const word results[] = {*out | x,
                              *out ^ x,
                              (*out + x) & low_word,
                              std::min(*out ^ bias, x ^ bias) ^ bias,
                              std::max(*out ^ bias, x ^ bias) ^ bias,
                              *out & x};
      *out = results[in.k & 7];
    }
  };
  b.set(to, across(b, step_kind::across_uniform, fold, b.take_value(), zero,
                   b.which({"OR", "XOR", "SUM", "MIN", "MAX"}) | (b.has("S32") ? word{1} << 31 : 0)));
}

/// Takes the first active lane's value. Its predicate marks the lanes that have another, and must come round
/// again.
inline void to_uniform(builder& b) {
  const operand differs = b.take_predicate();
  const operand& to = b.take();
  const slot own = b.take_value();
  const slot first = across(
      b, step_kind::across_uniform,
      [](word* out, const step_inputs& in) { *out = in.a[first_lane(in.active)]; }, own);
  b.set(to, first);
  if (differs.is_fixed()) return;
  b.set(differs,
        b.compute([](word x, word y, word before, word) { return static_cast<word>(x != y) | before; }, own,
                  first, b.has("OR") ? b.bits(differs) : zero));
}

inline void elect(builder& b) {
  const operand& is_leader = b.take();
  const operand& to = b.take();
  const slot leader =
      b.compute([](word lanes, word, word, word) { return static_cast<word>(std::countr_zero(lanes)); },
                ballot(b, b.take_truth()));
  b.set(to, leader);
  b.set(is_leader,
        b.compute([](word x, word y, word, word) { return static_cast<word>(x == y); }, leader, lane_index));
}

}  // namespace rafter::model::following::sass::meaning
#include <rafter/base/restore_macros.inc>
