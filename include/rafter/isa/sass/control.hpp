// The instructions that branch, call, gather a warp's lanes again, or wait.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/lanes.hpp>

namespace rafter::model::following::sass::meaning {

/// A label, or an address within the function. It stays an address until every function has been decoded.
inline std::optional<word> address_in_code(builder& b, const operand& o) {
  const std::optional<word> value = b.context.value_of(o.text);
  return value && o.kind == operand_kind::number ? *value + b.context.function_address : value;
}

/// `.DIV` and `.CONV` ask whether lanes have parted, and they are taken to be together.
inline void branch(builder& b) {
  if (b.has("DIV")) return;
  b.out.effect = control::branch;
  b.out.unanimous = b.has("ANY");
  if (b.at_predicate()) b.out.condition = b.take_truth();
  while (b.left() > 1) b.take();
  const std::optional<word> target = address_in_code(b, b.take());
  if (!target) refuse("its target is missing; was the listing cut?");
  b.out.target = *target;
}

/// The register holds an entry of a table, which is added to the offset and to the next instruction's
/// address.
inline void jump(builder& b) {
  b.out.effect = control::jump;
  const slot entry = b.bits(b.take());
  const word offset = b.at_end() ? 0 : b.context.value_of(b.take().text).value_or(0);
  b.out.condition = b.compute([](word a, word, word, word k) { return static_cast<word>(as_signed(a)) + k; },
                              entry, zero, zero, offset + b.out.address + instruction_bytes);
}

inline void call(builder& b) {
  b.out.effect = control::call;
  if (b.peek().is_register()) {
    b.out.condition =
        sum(b, b.pair_bits(b.take()), b.has("REL") ? b.literal(b.context.function_address) : zero, zero);
    return;
  }
  const operand& named = b.take();
  const std::optional<word> target =
      b.has("ABS") && named.kind == operand_kind::number ? std::nullopt : address_in_code(b, named);
  b.out.condition = b.literal(target.value_or(0));
  if (target) b.out.target = *target;
}

inline void back(builder& b) { b.out.effect = control::ret; }

inline void leave(builder& b) {
  b.out.effect = control::exit;
  if (b.at_predicate()) b.out.condition = b.take_truth();
}

inline void trap(builder& b) { b.out.effect = control::trap; }

/// BSSY, BREAK and BSYNC name one of the warp's convergence barriers.
template <control Effect>
void converge(builder& b) {
  b.out.effect = Effect;
  if (b.at_predicate()) b.out.condition = b.take_truth();
  b.out.meeting = io::parse<std::size_t>(b.take().text.substr(1)).value_or(0) % meetings;
}

inline void gather_lanes(builder& b) {
  b.out.effect = control::reconverge;
  b.out.condition =
      b.at_end() || b.peek().kind == operand_kind::other ? b.literal(all_lanes) : b.bits(b.take());
}

inline slot vote_of_block(builder& b) {
  return b.context.register_slot(operand_kind::uniform_predicate, true_predicate + 1);
}

/// Where the block votes, the warp's own vote stands in for it.
inline void barrier(builder& b) {
  if (!b.has("ARV")) b.out.effect = control::barrier;
  if (!b.has("RED") || b.operands.empty()) return;
  const slot votes = ballot(b, b.truth(b.operands.back()));
  const slot own =
      b.has("POPC")
          ? b.compute([](word a, word, word, word) { return static_cast<word>(std::popcount(a)); }, votes)
          : outcome_of_vote(b, votes, b.has("AND") ? 1 : 0);
  b.set_slot(vote_of_block(b),
             b.compute([](word a, word, word, word) { return a; }, own, zero, zero, 0, step_kind::unknown));
}

inline void read_vote(builder& b) {
  b.set(b.take(), vote_of_block(b));
  b.set(b.take_predicate(),
        b.compute([](word a, word, word, word) { return static_cast<word>(a != 0); }, vote_of_block(b)));
}

/// Whatever it asks or waits for is granted at once.
inline void succeed(builder& b) {
  if (!b.at_predicate()) return;
  b.set(b.take(), one);
  if (!b.at_end() && b.peek().is_register()) b.set(b.take(), zero);
}

inline void use_transaction_barrier(builder& b) {
  if (b.has("PHASECHK")) b.out.effect = control::wait_for_signal;
  if (!b.at_end() && b.peek().is_register()) b.set(b.take(), b.unknown(zero, zero, zero, from_polling));
  succeed(b);
}

/// Scoreboard 0 counts the groups of asynchronous copies.
inline void wait_for_copies(builder& b) {
  if (b.left() == 2 && b.take().text == "SB0")
    b.out.schedule.leaves_in_flight = static_cast<int>(number_in(b.take().text).value_or(0) % 64);
}

/// Saves one of the convergence barriers or reads the program counter, for a call, which needs neither here.
inline void save_state(builder& b) {
  if (b.peek().is_register()) b.set(b.take(), zero);
}

}  // namespace rafter::model::following::sass::meaning
#include <rafter/base/restore_macros.inc>
