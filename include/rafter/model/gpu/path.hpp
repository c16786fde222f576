// The critical path of one block: how long it works, and how long it waits for memory.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/memory.hpp>
#include <rafter/model/occupancy.hpp>

namespace rafter::model {

inline constexpr double access_cycles = 8;          ///< of a thread's own time, to form an address and issue
inline constexpr double constant_miss_cycles = 79;  ///< Huerta et al.
inline constexpr double fetch_cycles_per_byte = 0.57 / 16;  ///< such code ran 1.57 times slower on a GB300
inline constexpr double straggling_share = 0.5;             ///< of a trip to DRAM

constexpr double barrier_cycles(double waves) { return 20 + 2 * waves; }

constexpr double held_clock(const gpu& d) { return d.clock.value * d.timing.held_clock.value; }

/// Seconds.
struct block_path {
  double working = 0;
  double waiting = 0;
  double straggling = 0;  ///< at barriers, for the slowest wave
  double copying = 0;     ///< the part of `waiting` that faster delivery would save
  double trip = 0;        ///< one of the waits
};

/// What is left of a wait when a pipeline keeps several stages under way, and the work on the others hides
/// it.
constexpr double exposed(double waiting, double working, double in_flight) {
  return in_flight <= 1 ? waiting : math::max(0.0, waiting - (in_flight - 1) * working) / in_flight;
}

/// Loads of one phase overlap unless one needs another's result, and the phases follow each other.
class wait_walk {
 public:
  constexpr wait_walk(const kernel_view& k, const buffer_set& buffers, const tiling& t, double wave,
                      double working)
      : k_(k), buffers_(buffers), t_(t), wave_(wave), working_(working) {}

  [[nodiscard]] constexpr double total() const {
    double longest[limits::phases]{};
    double sum = 0;
    for (std::size_t i = 0; i < k_.accesses.size(); ++i) {
      double& of_phase = longest[k_.accesses[i].phase];
      const double longer = wait_for(i) - of_phase;
      if (longer <= 0) continue;
      of_phase += longer;
      sum += longer;
    }
    return sum;
  }

 private:
  [[nodiscard]] constexpr double own_wait(std::size_t index) const {
    const memory_access& a = k_.accesses[index];
    const stream* const s = buffers_.state_of(index).served_by;
    if (s == nullptr || s->latency == 0 || a.kind == access_kind::write || (a.async && a.in_flight == 0))
      return 0;
    const double groups =
        a.batch > 0 ? math::ceil(a.count() / a.lane_use / a.batch) : math::min(1.0, a.count() * wave_);
    return exposed(groups * passes_of(a, t_) * s->latency, working_, a.in_flight);
  }

  /// Where several accesses have the label that one comes after, it waits for the slowest.
  [[nodiscard]] constexpr double wait_for(std::size_t index) const {
    const memory_access& a = k_.accesses[index];
    if (a.after.empty()) return own_wait(index);
    double& known = buffers_.state_of(index).wait;
    if (known > 0) return known;
    const std::size_t nearest = detail::predecessor(k_, index);
    double before = k_.accesses[nearest].phase < a.phase ? 0 : wait_for(nearest);
    for (std::size_t i = 0; i < k_.accesses.size(); ++i) {
      const memory_access& other = k_.accesses[i];
      if (other.after.empty() && other.phase == a.phase && detail::same_name(other.row(), a.after))
        before = math::max(before, own_wait(i));
    }
    return known = math::max(1e-30, before + own_wait(index));
  }

  const kernel_view& k_;
  const buffer_set& buffers_;
  const tiling& t_;
  double wave_;
  double working_;
};

/// The share of a phase's code or constants that a cache of `capacity` has lost by the next trip.
constexpr double lost(double bytes, int capacity) { return miss(bytes, {1.0 * capacity}); }

/// Issue cycles that each wave loses to fetching code that has outgrown the instruction cache.
constexpr double fetch_cycles(const kernel_view& k, const tiling& t, const gpu_architecture& arch) {
  double cycles = 0;
  for (const describing::phase& p : k.phases)
    cycles += t.passes * p.trips * p.code_bytes * fetch_cycles_per_byte *
              lost(p.code_bytes, arch.instruction_cache);
  return cycles;
}

constexpr block_path path_of_terms(const kernel_view& k, const buffer_set& buffers, const tiling& t,
                                   const gpu& d, const gpu_memory& memory, const gpu_arithmetic& arithmetic) {
  block_path path;
  const double per_access = k.origin.from == describing::source::compiled ? 1 : access_cycles;
  path.working =
      (per_access * memory.thread_accesses + arithmetic.chain + memory.swap_cycles) / held_clock(d);
  path.waiting = wait_walk(k, buffers, t, lanes_in_wave(k.launch, d.arch), path.working).total();
  path.trip = memory.longest_latency.value;
  return path;
}

/// A unit takes `served` seconds over a block's instructions, and a pipeline hides its waits behind those
/// too.
constexpr block_path path_of_phases(const kernel_view& k, const tiling& t, const gpu& d,
                                    const gpu_memory& memory, double served) {
  double issued = 0;
  for (const describing::phase& p : k.phases) issued += t.passes * p.trips * p.issue_cycles;
  block_path path{.trip = memory.mean_latency.value + memory.mean_copying.value};
  for (const describing::phase& p : k.phases) {
    const double constants = p.constant_bytes / constant_line_bytes * constant_miss_cycles *
                             lost(p.constant_bytes, d.arch.constant_cache);
    const double working = (math::max(p.issue_cycles, p.chain_cycles) + constants) / held_clock(d);
    const double hiding = math::max(working, served * p.issue_cycles / math::max(1.0, issued));
    path.working += t.passes * p.trips * working;
    const double waiting = exposed(p.waits * path.trip, hiding, p.in_flight);
    path.waiting += t.passes * p.trips * waiting;
    path.copying +=
        t.passes * p.trips * (waiting - exposed(p.waits * memory.mean_latency.value, hiding, p.in_flight));
  }
  path.working += k.launch.barriers * t.passes * barrier_cycles(t.threads / lanes_in_wave(k.launch, d.arch)) /
                  held_clock(d);
  return path;
}

/// From the kernel's phases if it has any, else from its terms. A barrier makes a block wait for its slowest
/// load from DRAM.
constexpr block_path path_of(const kernel_view& k, const buffer_set& buffers, const tiling& t, const gpu& d,
                             const gpu_memory& memory, const gpu_arithmetic& arithmetic, double served) {
  block_path path = k.phases.empty() ? path_of_terms(k, buffers, t, d, memory, arithmetic)
                                     : path_of_phases(k, t, d, memory, served);
  const double others = math::max(0.0, 1 - lanes_in_wave(k.launch, d.arch) / t.threads);
  path.straggling = straggling_share * others *
                    math::min(k.launch.barriers * t.passes * memory.far_trip.value, path.waiting);
  return path;
}

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
