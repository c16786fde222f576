// The cycles that instructions take to read their registers (Huerta et al., MICRO 2025).
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <array>

#include <rafter/isa/sass/operands.hpp>
#include <rafter/program/waves/code.hpp>

namespace rafter::model::following::sass {

/// Even and odd registers lie in two banks, each of which gives one operand a cycle. An operand marked
/// `.reuse` is kept for the next instruction that has it in the same place.
class register_banks {
 public:
  /// Of a function's instructions in turn. Returns the cycles for which this one holds up the scheduler.
  int issue(const parsed_statement& s, const instruction& i) {
    for (int& reads : unread_) reads = std::max(0, reads - 1);
    if (reads_at_issue(i)) read_sources(s);
    if (i.schedule.stall > 2) kept_ = {};  // other waves have their turn
    const int held = std::max(0, std::max(unread_[0], unread_[1]) - window);
    for (int& reads : unread_) reads = std::max(0, reads - held);
    return 1 + held;
  }

 private:
  static constexpr int window = 3;  ///< cycles within which an instruction must have its operands
  static constexpr std::size_t places = 3;

  /// The others collect their operands when the banks are free.
  static bool reads_at_issue(const instruction& i) {
    using enum op;
    return rafter::detail::set_of<add, mul, fma, logic, shift, minmax>.has(i.kind) && i.type != element::f64;
  }

  void read_sources(const parsed_statement& s) {
    std::array<std::size_t, places> read{};  // like `kept_`, counting from 1
    std::size_t place = 0;
    for (std::size_t n = 1; n < s.operands.size() && place < places; ++n) {
      const operand& o = s.operands[n];
      if (o.is_predicate()) continue;
      if (o.kind == operand_kind::vector && !o.is_fixed()) {
        std::size_t& kept = kept_[o.index % 2][place];
        if (kept != o.index + 1 && std::count(read.begin(), read.end(), o.index + 1) == 0)
          ++unread_[o.index % 2];
        read[place] = o.index + 1;
        kept = io::contains(o.suffix, ".reuse") ? o.index + 1 : 0;
      }
      ++place;
    }
  }

  std::array<int, 2> unread_{};
  std::array<std::array<std::size_t, places>, 2> kept_{};  ///< registers, counting from 1
};

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
