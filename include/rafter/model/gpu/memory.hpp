// A GPU kernel's accesses, followed from the wave's request down to DRAM.
#pragma once

#include <rafter/model/gpu/pipes.hpp>
#include <rafter/model/prediction.hpp>
#include <rafter/model/traffic/reuse.hpp>

namespace rafter::model {

inline constexpr double store_port_bytes = 32;  ///< leave a unit each cycle, in whole lines
inline constexpr double access_cycles = 8;      ///< of a thread's own time, to form an address and issue
inline constexpr double extra_load_wait =
    0.15;  ///< the slowest of many loads takes this much longer than one
inline constexpr double l1_edge = 8;

struct gpu_memory {
  traffic l2{};
  traffic l3{};
  traffic dram{};
  double l1_cycles = 0;  ///< unit-cycles over the whole launch, as are the next three
  double store_cycles = 0;
  double shared_cycles = 0;
  double issue_cycles = 0;
  double thread_cycles = 0;    ///< that one thread spends issuing its accesses
  double hottest_address = 0;  ///< atomic updates that it receives
  double trips = 0;            ///< round trips to global memory that one thread waits for in turn
  time_span waiting{};         ///< for them, and for dependent shared loads
  time_span far_trip{};        ///< the part of a trip that is spent on DRAM
  time_span longest_trip{};
  bool stores = false;
  double sectors_per_request = 0;
  double bank_conflicts = 0;
};

class gpu_memory_walk {
 public:
  constexpr gpu_memory_walk(const kernel_view& k, const stream_set& set, const gpu& d, double resident,
                            list_view<buffer_gap> gaps)
      : k_(k),
        set_(set),
        d_(d),
        on_unit_(math::clamp(set.launch.blocks / d.units.value, 1, math::max(1.0, resident))) {
    const gpu_timing& t = d.timing;
    const double taken = d.arch.vendor == vendor::nvidia ? resident * k.launch.shared.value : 0;
    l1_ = {d.arch.l1 - taken, l1_edge};
    caches_ = {{{t.l2_capacity.value, t.l2_edge.value},
                {d.llc.value > 0 ? t.l3_capacity.value : 0, t.l3_edge.value}},
               math::min(set.launch.blocks, d.units.value * resident),
               k.cache,
               gaps};
  }

  /// `waits` has room for one entry a stream.
  constexpr gpu_memory walk(stream_wait* waits) {
    for (int i = 0; i < set_.size; ++i) {
      const stream& s = set_.streams[i];
      const request r = request_of(s, set_.launch, d_.arch);
      const double issued = wave_issues(*s.access, set_.launch, d_.arch.wave) * r.per_item;
      out_.issue_cycles += issued * d_.arch.wave / issue_lanes;
      out_.thread_cycles += access_cycles * r.per_item * passes_of(*s.access, set_.launch);
      waits[i] = s.access->space == memory_space::shared ? shared(s, r, issued) : global(s, r, issued);
    }
    longest_wait(waits);
    return out_;
  }

 private:
  /// Groups of loads that a thread waits for one after another, in all its passes.
  [[nodiscard]] constexpr double trips_of(const stream& s) const {
    const memory_access& a = *s.access;
    const double per_pass =
        a.batch > 0 ? math::ceil(s.count / a.lane_use / a.batch) : math::min(1.0, s.count * d_.arch.wave);
    return a.kind == access_kind::write || a.async ? 0 : per_pass * passes_of(a, set_.launch);
  }

  constexpr stream_wait shared(const stream& s, const request& r, double issued) {
    const memory_access& a = *s.access;
    double passes = r.passes;
    if (a.kind == access_kind::atomic && a.conflicts == 0) {  // updates of one word cannot share a pass
      const double words =
          distinct_addresses(s, wave_box(set_.launch, threads_doing(a, set_.launch), d_.arch.wave)) /
          s.members;
      passes *= math::max(1.0, r.lanes * a.lane_use / words);
    }
    const double issue = d_.arch.vendor == vendor::nvidia ? 1.0 * d_.arch.wave / d_.arch.lanes.load_store : 1;
    out_.shared_cycles += issued * math::max(passes * bank_row_bytes / d_.arch.shared_per_cycle, issue);
    out_.bank_conflicts = math::max(out_.bank_conflicts, math::max(1.0, passes / r.ideal_passes));
    const bool dependent = a.batch > 0 || !a.after.empty();
    return {.time =
                dependent ? trips_of(s) * (d_.arch.shared_latency + 2 * (passes - 1)) / d_.clock.value : 0};
  }

  constexpr stream_wait global(const stream& s, const request& r, double issued) {
    const memory_access& a = *s.access;
    const gpu_architecture& arch = d_.arch;
    out_.l1_cycles += issued * math::max(math::max(r.passes * bank_row_bytes / arch.l1_per_cycle,
                                                   r.lines / arch.l1_tags_per_cycle),
                                         r.lanes / arch.lanes.load_store);
    out_.sectors_per_request = math::max(out_.sectors_per_request, r.sectors_per_32);

    const stream_traffic reuse = traffic_of(set_, s, caches_);
    const double asked = issued * r.bytes;
    const double to_l2 =
        a.kind == access_kind::read ? unshadowed(through_l1(s, reuse, asked), set_, s, l1_, on_unit_) : asked;
    const double to_l3 = math::min(reuse.beyond[0], math::max(to_l2, s.unique));
    const double to_dram = math::min(reuse.beyond[1], to_l3);
    if (a.reads()) {
      out_.l2.read.value += to_l2;
      out_.l3.read.value += to_l3;
      out_.dram.read.value += to_dram;
    }
    if (a.writes()) {
      out_.l2.written.value += to_l2;
      out_.l3.written.value += to_l3;
      out_.dram.written.value += to_dram;
      out_.store_cycles += issued * r.lines * arch.line / store_port_bytes;
      out_.stores = true;
    }
    if (a.kind == access_kind::atomic) {
      out_.hottest_address = math::max(out_.hottest_address,
                                       executions(a, set_.launch) * s.count * s.members /
                                           distinct_addresses(s, first_tiles(set_.launch, s.tile, s.tiles)));
      if (a.batch == 0) return {};  // nothing waits for its result
    }

    const double trips = trips_of(s);
    if (trips == 0) return {};
    // A trip is as slow as its slowest sector, so it leaves L1 if any of them does.
    const double sectors_a_trip =
        to_l2 / arch.sector / (wave_issues(a, set_.launch, arch.wave) * trips / passes_of(a, set_.launch));
    const double leaves_l1 = math::min(1.0, math::min(sectors_a_trip, to_l2 / math::min(asked, reuse.swept)));
    const double past_l2 = math::min(1.0, to_l3 / math::max(1.0, to_l2));
    const double past_l3 = math::min(1.0, to_dram / math::max(1.0, to_l2));
    const gpu_timing& t = d_.timing;
    const double far = (1 - past_l2) * t.l2_latency.value + (past_l2 - past_l3) * t.l3_latency.value +
                       past_l3 * t.dram_latency.value;
    const double trip = (1 - leaves_l1) * t.l1_latency.value + leaves_l1 * far;
    out_.longest_trip.value = math::max(out_.longest_trip.value, trip);
    out_.far_trip.value = math::max(out_.far_trip.value, past_l3 * trip);
    return {trips * trip, trips, math::max(1.0, sectors_a_trip * arch.sector / r.bytes) * leaves_l1};
  }

  /// The bytes of a read stream that L1 passes on to L2.
  constexpr double through_l1(const stream& s, const stream_traffic& reuse, double asked) {
    const double swept = math::min(asked, reuse.swept);
    const double per_block = math::min(swept, reuse.per_tile * s.tiles);
    const double first = math::min(per_block, s.unique * math::min(d_.units.value, set_.launch.blocks));
    double bytes = first;
    if (per_block > first) {  // between blocks on one unit
      bytes += (per_block - first) * (s.access->random == randomness::uniform ? uniform_miss(reuse.lap, l1_)
                                                                              : miss(reuse.lap, l1_));
    }
    if (swept > per_block)
      bytes += (swept - per_block) * miss(set_.held(on_unit_), l1_);                // between a block's laps
    if (asked > swept * 1.001) bytes += (asked - swept) * miss(live_bytes(), l1_);  // between neighbours
    return bytes;
  }

  /// The lines that a unit's blocks read in one trip of their loops.
  [[nodiscard]] constexpr double live_bytes() const {
    double bytes = 0;
    for (const stream& s : set_) {
      if (s.access->kind != access_kind::read || s.access->space == memory_space::shared) continue;
      box one_trip = s.tile;
      one_trip.loops = false;
      bytes += math::min(s.reach, on_unit_ * touched(s, one_trip, set_.line));
    }
    return bytes;
  }

  /// Different accesses overlap unless one needs another's result.
  constexpr void longest_wait(const stream_wait* waits) {
    double loads = 0;
    for (int i = 0; i < set_.size; ++i) {
      stream_wait path = waits[i];
      loads += path.loads;
      for (const memory_access* a = detail::predecessor(k_, *set_.streams[i].access); a != nullptr;
           a = detail::predecessor(k_, *a)) {
        for (int e = 0; e < set_.size; ++e) {
          if (!same_pattern(*set_.streams[e].access, *a)) continue;
          path.time += waits[e].time;
          path.trips += waits[e].trips;
        }
      }
      out_.waiting.value = math::max(out_.waiting.value, path.time);
      out_.trips = math::max(out_.trips, path.trips);
    }
    out_.waiting.value *= 1 + extra_load_wait * (1 - 1 / math::max(1.0, loads));
  }

  const kernel_view& k_;
  const stream_set& set_;
  const gpu& d_;
  double on_unit_;  ///< blocks that a unit holds
  cache l1_;
  hierarchy caches_;
  gpu_memory out_;
};

}  // namespace rafter::model
