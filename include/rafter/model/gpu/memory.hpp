// A GPU kernel's accesses, followed from the wave's request down to DRAM.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/atomics.hpp>
#include <rafter/model/gpu/latency.hpp>
#include <rafter/model/gpu/pipes.hpp>
#include <rafter/model/prediction.hpp>

namespace rafter::model {

inline constexpr double store_port_bytes = 32;  ///< leave a unit each cycle, in whole lines
inline constexpr double constant_bytes = 65536;
inline constexpr double l2_fetch_bytes = 64;  ///< NVIDIA's default granularity

struct gpu_memory {
  traffic l2{};
  traffic l3{};
  traffic dram{};
  double l1_cycles = 0;  ///< unit-cycles over the whole launch, as are the next three
  double store_cycles = 0;
  double shared_cycles = 0;
  double issue_cycles = 0;
  double thread_accesses = 0;   ///< instructions of the longest thread
  double swap_cycles = 0;       ///< that it spends in loops of compare-and-swap
  double atomic_intervals = 0;  ///< of the busiest address, or slice of L2
  double overfetched = 0;       ///< bytes that come from DRAM beside those that were asked for
  time_span mean_latency{};     ///< of the waits that the kernel's phases state
  time_span mean_copying{};     ///< what they last beyond it, while L2 delivers their copies
  time_span longest_latency{};  ///< of a load from global memory
  time_span far_trip{};         ///< the part of a trip that is spent on DRAM
  bool stores = false;
  double sectors_per_request = 0;
  double bank_conflicts = 0;
  describing::assumption_set assumed{};
};

/// Also sets the latency of each stream.
class gpu_memory_walk {
 public:
  constexpr gpu_memory_walk(const kernel_view& k, const buffer_set& buffers, cache_walk& caches,
                            const wave_tiling& waves, const gpu& d, double resident)
      : k_(k),
        buffers_(buffers),
        caches_(caches),
        waves_(waves),
        t_(waves.launch),
        d_(d),
        l1_(buffers, t_, d, resident, k.launch.shared),
        stated_waits_(k, t_, d) {}

  constexpr gpu_memory walk() {
    using enum describing::assumption;
    double shared = 0;
    double constant = 0;
    for (buffer& b : buffers_) {
      const memory_space space = b.access->space;
      if (b.cached) {
        add_cached(b);
      } else {
        for (int i = 0; i < b.all.size; ++i) add_on_chip(b.all.streams[i]);
        (space == memory_space::shared ? shared : constant) += reach_of(b);
      }
      if (space == memory_space::constant || space == memory_space::local) out_.assumed.add(untested_space);
    }
    out_.mean_latency.value = stated_waits_.mean_latency();
    out_.mean_copying.value = stated_waits_.mean_copying();
    if (shared > k_.launch.shared.value) out_.assumed.add(shared_beyond_launch);
    if (constant > constant_bytes) out_.assumed.add(constant_too_large);
    return out_;
  }

 private:
  /// From its start to the last byte that the accesses are stated to touch. `times` states no addresses.
  [[nodiscard]] constexpr double reach_of(const buffer& b) const {
    double low = 0;
    double high = -math::huge;
    for (int i = 0; i < b.all.size; ++i) {
      const stream& s = *b.all.streams[i];
      region r{};
      lay_out(r, s, {math::huge, 1, s.access->states_addresses() ? 1.0 : 0.0}, 1, s.width);
      measure(r);
      low = math::min(low, r.low);
      high = math::max(high, r.low + r.span);
    }
    return b.all.buffer_size > 0 ? math::min(high - low, b.all.buffer_size) : high - low;
  }

  /// Returns the stream's instructions in the whole launch.
  constexpr double issue(const stream& s, const request& r) {
    const double issued = waves_.issues(*s.access) * r.per_item;
    out_.issue_cycles += issued * waves_.wave / issue_lanes;
    out_.thread_accesses += r.per_item * passes_of(*s.access, t_);
    if (s.uses == any_use && d_.arch.vendor == vendor::amd)
      out_.assumed.add(describing::assumption::untested_atomics);
    return issued;
  }

  /// Bytes a cycle. Unless a block stays on one of RDNA's two CUs, each asks either half of their LDS, and
  /// one time in two they want the same.
  [[nodiscard]] constexpr double shared_rate() const {
    return d_.arch.shared_per_cycle * (d_.arch.units_per_group > 1 && !k_.launch.cu_mode ? 0.75 : 1);
  }

  /// Those that it takes to bring the addresses, and on AMD a store's words, to the banks.
  [[nodiscard]] constexpr double least_shared_cycles(const stream& s) const {
    if (d_.arch.vendor == vendor::nvidia) return waves_.wave / d_.arch.lanes.load_store;
    return waves_.wave / 32 * (s.uses == reading ? 1 : 1 + math::min(s.bytes, widest_load) / bank_bytes);
  }

  constexpr void add_on_chip(stream* const& one) {
    stream& s = *one;
    const memory_access& a = *s.access;
    const gpu_architecture& arch = d_.arch;
    const request r = request_of(s, waves_, arch);
    const double issued = issue(s, r);
    if (a.space == memory_space::constant) {  // the constant cache serves one address at a time
      const window wave{math::min(s.threads, waves_.wave), 1 / s.tiles, 0};
      out_.l1_cycles +=
          issued * math::max(0.0, (a.per_trip > 0 ? r.passes : distinct_addresses(one, wave, t_)) - 1);
      return;
    }
    const atomic_request update =
        s.uses == any_use ? atomic_request_of(one, r, waves_, arch) : atomic_request{r.passes};
    const double passes = update.passes;

    const double accesses = update.tries > 0 ? swap_accesses * update.tries : 1;
    out_.shared_cycles +=
        issued * accesses * math::max(passes * bank_row_bytes / shared_rate(), least_shared_cycles(s));
    out_.swap_cycles += r.per_item * passes_of(a, t_) * update.tries * swap_loop_cycles;
    out_.bank_conflicts = math::max(out_.bank_conflicts, math::max(1.0, passes / r.ideal_passes));
    if (a.batch > 0 || !a.after.empty())
      s.latency = (arch.shared_latency + 2 * (passes - 1)) / d_.clock.value;
  }

  /// What the streams of one buffer ask for.
  struct demand {
    double bytes[any_use + 1]{};
    double past_l1 = 0;              ///< bytes of tiles that are copied straight from L2
    double waited_for = math::huge;  ///< what a stream's waits would ask for if each were for one packed load
    double slice_intervals = 0;
    bool partial_lines = false;
  };

  constexpr void add_requests(stream* const& one, demand& asked) {
    const stream& s = *one;
    const gpu_architecture& arch = d_.arch;
    const request r = request_of(s, waves_, arch);
    const double issued = issue(s, r);
    const double passes = s.uses == any_use ? atomic_request_of(one, r, waves_, arch).passes : r.passes;
    if (s.uses == any_use) asked.slice_intervals += issued * slice_time(s, r, passes, arch);
    out_.l1_cycles += issued * math::max(math::max(passes * bank_row_bytes / arch.l1_per_cycle,
                                                   r.lines / arch.l1_tags_per_cycle),
                                         r.lanes / arch.lanes.load_store);
    out_.sectors_per_request = math::max(out_.sectors_per_request, r.sectors_per_32);
    if (s.uses != reading) out_.store_cycles += issued * r.lines * arch.line / store_port_bytes;
    const double bytes = r.sectors * arch.sector;
    const double together = s.access->batch > 0 ? math::min(s.access->batch, s.count()) : s.count();
    const double packed = math::clamp(r.lanes * s.bytes, arch.sector, bytes);
    if (s.uses != writing && k_.phases.empty())
      asked.waited_for = math::min(asked.waited_for, issued * packed / math::max(1.0, together));
    const bool bypasses = s.access->per_trip > 0 && s.access->non_temporal && s.uses == reading;
    (bypasses ? asked.past_l1 : asked.bytes[s.uses]) += issued * bytes;
    asked.partial_lines = asked.partial_lines || r.lines * arch.line > 1.01 * r.lanes * s.bytes;
  }

  [[nodiscard]] constexpr window one_block() const { return {t_.threads, 1 / t_.tiles, 1}; }

  /// The `whole`s that the streams touch in a window, over the `granule`s that they touch, in bytes.
  [[nodiscard]] constexpr double spread(const stream_view& v, const window& w, double whole,
                                        double granule) const {
    return distinct_bytes(v, w, t_, whole) / math::max(granule, distinct_bytes(v, w, t_, granule));
  }

  /// Neighbouring blocks go to different dies, so each moves the lines at its edges for itself. That at
  /// most doubles a run of a line or more, and no measurement tells of shorter ones.
  [[nodiscard]] constexpr double die_spread(const buffer& b, int uses, const demand& asked) const {
    if (!d_.arch.l2_by_die || !asked.partial_lines) return 1;
    const stream_view v = b.only(uses);
    const gpu_architecture& arch = d_.arch;
    if (b.random) return spread(v, one_block(), arch.line, arch.sector);
    return math::clamp(spread(v, one_block(), arch.line, 1) / spread(v, whole_launch, arch.sector, 1), 1.0,
                       2.0);
  }

  /// A miss also fetches the neighbouring sector. That is waste if nothing wants it while it is cached.
  [[nodiscard]] constexpr double overfetched(const buffer& b, double from_dram) const {
    if (!b.random)
      return from_dram * (distinct_bytes(b.only(reading), whole_launch, t_, l2_fetch_bytes) / b.read - 1);
    double run = 0;
    for (int i = 0; i < b.all.size; ++i)
      run = math::max(run, math::max(b.all.streams[i]->access->run.value, b.all.streams[i]->bytes));
    const double both_wanted = b.read * b.read / math::max(b.read, b.all.buffer_size);
    return run <= d_.arch.sector ? math::max(0.0, from_dram - both_wanted) : 0;
  }

  /// L1 serves only reads. Stores and atomics all reach L2.
  constexpr void add_cached(buffer& b) {
    demand asked;
    for (int i = 0; i < b.all.size; ++i) add_requests(b.all.streams[i], asked);
    if (asked.bytes[any_use] > 0) {
      const double busiest =
          math::max(hottest_address(b, t_), asked.slice_intervals / slices_used(b, t_, d_));
      out_.atomic_intervals = math::max(out_.atomic_intervals, busiest);
    }

    misses written;
    if ((b.uses & writing) != 0) {
      written = caches_.missed(b, writing);
      pass_on(&traffic::written, asked.bytes[writing] + asked.bytes[any_use], b.written, written,
              die_spread(b, writing, asked));
      out_.stores = true;
    }
    if ((b.uses & reading) == 0) return;
    misses read = b.in_place && !b.has_history ? written : caches_.missed(b, reading);
    if (b.fresh > 0) {
      const misses all = caches_.missed(b, any_use);
      for (int level = 0; level < cache_levels; ++level)
        read.beyond[level] = math::clamp(all.beyond[level] - caches_.missed(b, writing, false).beyond[level],
                                         (1 - b.fresh) * read.beyond[level], read.beyond[level]);
    }
    const l1_misses near_misses = l1_.missed(b, asked.bytes[reading], asked.waited_for);
    const double to_l2 = near_misses.bytes + asked.past_l1 + asked.bytes[any_use];
    const double from_dram = pass_on(&traffic::read, to_l2, b.read, read, die_spread(b, reading, asked));
    if (asked.partial_lines && from_dram > 0 && d_.arch.sector < l2_fetch_bytes)
      out_.overfetched += overfetched(b, from_dram);
    const miss_latency trip = miss_latency_of(read, math::min(to_l2, asked.waited_for), d_.timing);
    set_latency(b, near_misses.share, trip);
    if (stated_waits_.any()) stated_waits_.add(b, near_misses, trip.time);
  }

  /// Returns the bytes that reach DRAM.
  constexpr double pass_on(data_size traffic::*way, double to_l2, double unique, const misses& m,
                           double by_die) {
    const double most = math::max(to_l2, unique);
    (out_.l2.*way).value += to_l2;
    (out_.l3.*way).value += math::min(m.beyond[0], most) * by_die;
    (out_.dram.*way).value += math::min(m.beyond[1], most);
    return math::min(m.beyond[1], most);
  }

  constexpr void set_latency(const buffer& b, double past_l1, const miss_latency& trip) {
    for (int i = 0; i < b.all.size; ++i) {
      stream& s = *b.all.streams[i];
      if (s.uses == writing || (s.uses == any_use && s.access->batch == 0))
        continue;  // nothing waits for those
      s.latency =
          s.uses == any_use ? trip.time : (1 - past_l1) * d_.timing.l1_latency.value + past_l1 * trip.time;
      if (s.access->async) continue;
      out_.longest_latency.value = math::max(out_.longest_latency.value, s.latency);
      out_.far_trip.value = math::max(out_.far_trip.value, trip.from_dram * s.latency);
    }
  }

  const kernel_view& k_;
  const buffer_set& buffers_;
  cache_walk& caches_;
  const wave_tiling& waves_;
  const tiling& t_;
  const gpu& d_;
  l1_walk l1_;
  stated_waits stated_waits_;
  gpu_memory out_;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
