// A CPU kernel's figures for so many bytes of its streams, so that loops with unlike trips compare.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <initializer_list>

#include <rafter/base/math.hpp>
#include <rafter/kernel/validate.hpp>
#include <rafter/model/prediction.hpp>

namespace rafter::detail {

/// Whether `k` was read from a CPU's loop. Release 0.1.0 left no sign of that but the names of its buffers.
constexpr bool is_read_loop(const kernel_view& k) {
  if (!k.origin.arch.empty()) return k.origin.from != describing::source::compiled;
  for (const memory_access& a : k.accesses) {
    const std::string_view role = a.buffer.substr(0, a.buffer.find(' '));
    const bool numbered =
        role.size() + 1 < a.buffer.size() && a.buffer.back() >= '0' && a.buffer.back() <= '9';
    if (!numbered || (role != "in" && role != "out" && role != "fixed" && role != "table")) return false;
  }
  return !k.accesses.empty() && k.items.x >= 1 << 20;
}

/// Bytes by which a kernel's buffers advance in an item.
struct advances {
  double fastest = 0;
  double written = 0;  ///< all that it writes together
  double all = 0;
};

/// A walk down a column advances only by what it touches.
constexpr advances advances_of(const kernel_view& k) {
  constexpr double line = 64;
  advances out;
  for (const memory_access& a : k.accesses) {
    const memory_access* first = k.accesses.begin();
    while (!same_buffer(*first, a)) ++first;
    if (first != &a || a.random != randomness::none) continue;
    double touched = 0;
    bool written = false;
    for (const memory_access& other : k.accesses) {
      touched += same_buffer(other, a) ? static_cast<double>(other.bytes) * other.count() : 0;
      written = written || (same_buffer(other, a) && other.writes());
    }
    const double stride = a.stride.given > 0 ? math::abs(static_cast<double>(a.stride.bytes[0]))
                                             : static_cast<double>(a.bytes) * a.count();
    const double bytes = stride > 4 * (touched + line) ? touched : stride;
    out = {math::max(out.fastest, bytes), out.written + (written ? bytes : 0), out.all + bytes};
  }
  return out;
}

/// The same loop going on for another number of items.
constexpr prediction scaled_to_items(prediction p, double items) {
  const double share = items / p.items;
  for (time_span* t : {&p.time, &p.duration, &p.floor, &p.tight_floor, &p.arithmetic_floor, &p.roofline})
    t->value *= share;
  for (time_span& t : p.busy.values) t.value *= share;
  for (traffic* t : {&p.requested, &p.l2, &p.l3, &p.dram}) *t = {share * t->read, share * t->written};
  p.flops *= share;
  p.items = items;
  return p;
}

/// With the uops and cycles of so many trips as one item. The cycles are rounded, so that the loop's single
/// exit, spread over all its trips, does not break an exact limit.
constexpr prediction per_trips(prediction p, double trips) {
  p.uops *= trips;
  p.cycles_per_item = math::floor(1e3 * p.cycles_per_item + 0.5) / 1e3 * trips;
  return p;
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
