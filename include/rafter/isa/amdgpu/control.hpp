// The instructions that branch, call, wait, or read the state of the hardware.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/builder.hpp>

namespace rafter::model::following::amdgpu::meaning {

/// The counters of what a wavefront has under way. Before gfx12 the two for LDS and scalar loads are one, and
/// before gfx10 stores count with loads.
enum wait_counter : std::size_t { vector_loads, shared_accesses, scalar_loads, vector_stores };

inline std::size_t counter_for(const builder& b, wait_counter wanted) {
  const int version = b.context.generation.version;
  if (wanted == scalar_loads && version < 12) return shared_accesses;
  return wanted == vector_stores && version < 10 ? vector_loads : wanted;
}

inline void wait(builder& b) {
  const auto wait_for = [&b](wait_counter c, word spared) {
    b.out.schedule.waits_for |= 1U << c;
    b.out.schedule.may_stay_pending[c] = static_cast<std::uint8_t>(spared & 63);
  };
  const word number = b.operands.empty() ? 0 : io::number_in(b.operands.back().text).value_or(0);
  const bool with_shared = b.named("_dscnt");
  if (!b.value_of("vmcnt").empty()) wait_for(vector_loads, b.number_of("vmcnt"));
  if (!b.value_of("lgkmcnt").empty()) wait_for(shared_accesses, b.number_of("lgkmcnt"));
  if (b.named("_vmcnt") || b.named("_loadcnt")) wait_for(vector_loads, number >> (with_shared ? 8 : 0));
  if (b.named("_vscnt") || b.named("_storecnt")) wait_for(vector_stores, number >> (with_shared ? 8 : 0));
  if (b.named("_lgkmcnt") || with_shared) wait_for(shared_accesses, number);
  if (b.named("_kmcnt")) wait_for(scalar_loads, number);
}

inline word next_address(const builder& b) { return b.written.address + static_cast<word>(b.written.bytes); }

/// The target is in the encoding, in words. It stays an address until every function has been decoded.
inline void branch(builder& b) {
  b.out.effect = control::branch;
  b.out.target = base_of(code_window) + next_address(b) +
                 4 * static_cast<word>(static_cast<std::int16_t>(b.written.encoding));
  if (b.stem == "s_branch") return;
  const bool if_zero = !b.stem.ends_with("nz") && !b.stem.ends_with('1');
  const operand tested = scalar_register(b.named("exec") ? exec : (b.named("vcc") ? vcc : scc),
                                         b.named("scc") ? 1 : b.mask_words());
  const auto holds = [](word low, word high, word meant, word k) {
    return static_cast<word>(((low | high) & meant) != 0) ^ k;
  };
  b.out.condition = b.compute(holds, b.bits(tested), b.bits(tested, 1),
                              b.literal(b.named("scc") ? 1 : low_word), word{if_zero}, step_kind::choice);
  if (tested.is_exec()) b.out.test = if_zero ? mask_test::taken_if_empty : mask_test::taken_unless_empty;
}

inline void read_program_counter(builder& b) {
  b.set_wide_result(b.literal(base_of(code_window) + next_address(b)));
  b.note_origin(b.at(0), {scalar_origin::program_counter, b.context.program_counter = next_address(b)});
}

/// To an address that was just worked out, it is a long branch or a tail call. Any other is a return.
/// Code that was written by hand may go on with a second way from the same program counter.
inline void jump(builder& b) {
  const scalar_origin to = b.origin_of(b.at(0));
  b.out.effect = to.is == scalar_origin::address ? control::branch : control::ret;
  if (to.is == scalar_origin::address) b.out.target = to.value;
  b.note_origin(b.at(0), to.is == scalar_origin::address
                             ? scalar_origin{scalar_origin::program_counter, b.context.program_counter}
                             : scalar_origin{});
}

/// The decoder keeps the target only where no other function could be meant.
inline void call(builder& b) {
  b.out.effect = control::call;
  b.out.condition = b.copy(b.pair(b.at(1)));
  if (b.origin_of(b.at(1)).is == scalar_origin::address) b.out.target = b.origin_of(b.at(1)).value;
  b.set_wide_result(zero);
}

inline void leave(builder& b) { b.out.effect = control::exit; }
inline void barrier(builder& b) { b.out.effect = control::barrier; }

/// The other blocks are taken to be there already.
inline void wait_for_grid(builder& b) { b.code().assumed.add(describing::assumption::polling); }

/// Trap 3 is a debugger's breakpoint.
inline void trap(builder& b) {
  if (b.operands.empty() || b.at(0).text != "3") b.out.effect = control::trap;
}

/// A clock, a message's answer, or a register of the hardware.
inline void read_state(builder& b) {
  const bool clock = b.named("time") || b.named("sendmsg") || io::contains(b.written.text, "CYCLES");
  b.set(b.at(0), b.unknown(zero, zero, zero, clock ? from_polling : 0));
  b.set(b.at(0), zero, 1);
  if (io::contains(b.written.text, "MEM_BASES"))
    b.note_origin(b.at(0),
                  {scalar_origin::aperture,
                   base_of(io::contains(b.written.text, "BASES, 16") ? shared_window : local_window)});
}

}  // namespace rafter::model::following::amdgpu::meaning
#include <rafter/base/restore_macros.inc>
