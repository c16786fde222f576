// A GPU kernel's accesses, followed from the wave's request down to DRAM.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/gpu/l1.hpp>
#include <rafter/model/gpu/pipes.hpp>
#include <rafter/model/prediction.hpp>

namespace rafter::model {

inline constexpr double store_port_bytes = 32;  ///< leave a unit each cycle, in whole lines
inline constexpr double constant_bytes = 65536;

struct gpu_memory {
  traffic l2{};
  traffic l3{};
  traffic dram{};
  double l1_cycles = 0;  ///< unit-cycles over the whole launch, as are the next three
  double store_cycles = 0;
  double shared_cycles = 0;
  double issue_cycles = 0;
  double thread_accesses = 0;  ///< instructions of the longest thread
  double hottest_address = 0;  ///< atomic updates that it receives
  time_span longest_trip{};    ///< of a load from global memory
  time_span far_trip{};        ///< the part of a trip that is spent on DRAM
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
        l1_(buffers, t_, d, resident, k.launch.shared) {}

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
    out_.issue_cycles += issued * d_.arch.wave / issue_lanes;
    out_.thread_accesses += r.per_item * passes_of(*s.access, t_);
    if (s.uses == any_use) out_.assumed.add(describing::assumption::untested_atomics);
    return issued;
  }

  constexpr void add_on_chip(stream* const& one) {
    stream& s = *one;
    const memory_access& a = *s.access;
    const gpu_architecture& arch = d_.arch;
    const request r = request_of(s, waves_, arch);
    const double issued = issue(s, r);
    const window wave{math::min(s.threads, arch.wave), 1 / s.tiles, 0};
    if (a.space == memory_space::constant) {  // the constant cache serves one address at a time
      out_.l1_cycles +=
          issued * math::max(0.0, (a.per_trip > 0 ? r.passes : distinct_addresses(one, wave, t_)) - 1);
      return;
    }
    double passes = r.passes;
    if (a.kind == access_kind::atomic &&
        a.conflicts + a.per_trip == 0)  // updates of one word cannot share a pass
      passes *= math::max(1.0, r.lanes * a.lane_use / distinct_addresses(one, wave, t_));
    const double least = arch.vendor == vendor::nvidia ? 1.0 * arch.wave / arch.lanes.load_store : 1;
    out_.shared_cycles += issued * math::max(passes * bank_row_bytes / arch.shared_per_cycle, least);
    out_.bank_conflicts = math::max(out_.bank_conflicts, math::max(1.0, passes / r.ideal_passes));
    if (a.batch > 0 || !a.after.empty())
      s.latency = (arch.shared_latency + 2 * (passes - 1)) / d_.clock.value;
  }

  /// Returns the bytes that the stream asks for. Lowers `waited_for` to what its waits would ask for if each
  /// were for one packed load.
  constexpr double add_requests(stream* const& one, double& waited_for) {
    const stream& s = *one;
    const gpu_architecture& arch = d_.arch;
    const request r = request_of(s, waves_, arch);
    const double issued = issue(s, r);
    out_.l1_cycles += issued * math::max(math::max(r.passes * bank_row_bytes / arch.l1_per_cycle,
                                                   r.lines / arch.l1_tags_per_cycle),
                                         r.lanes / arch.lanes.load_store);
    out_.sectors_per_request = math::max(out_.sectors_per_request, r.sectors_per_32);
    if (s.uses != reading) out_.store_cycles += issued * r.lines * arch.line / store_port_bytes;
    const double bytes = r.sectors * arch.sector;
    const double together = s.access->batch > 0 ? math::min(s.access->batch, s.count()) : s.count();
    const double packed = math::clamp(r.lanes * s.bytes, arch.sector, bytes);
    if (s.uses != writing) waited_for = math::min(waited_for, issued * packed / math::max(1.0, together));
    return issued * bytes;
  }

  /// The atomic updates that the busiest address of `b` receives: from one stream, or from all that meet
  /// there.
  [[nodiscard]] constexpr double hottest_address(const buffer& b) const {
    const stream_selection chosen(b.all, [](const stream& s) { return s.uses == any_use; });
    const stream_view atomics = chosen.view();
    double hottest = 0;
    double bytes = 0;
    for (int i = 0; i < atomics.size; ++i) {
      const stream& s = *atomics.streams[i];
      const double updates = executions(*s.access, t_) * s.count();
      hottest = math::max(hottest, updates / distinct_addresses(atomics.streams[i], whole_launch, t_));
      bytes += updates * s.bytes;
    }
    if (atomics.size == 1) return hottest;
    return math::max(
        hottest, bytes / math::max(atomics.streams[0]->bytes, distinct_bytes(atomics, whole_launch, t_, 1)));
  }

  /// L1 serves only reads. Stores and atomics all reach L2.
  constexpr void add_cached(buffer& b) {
    double asked[any_use + 1]{};
    double waited_for = math::huge;
    double past_l1 = 0;  // tiles that are copied straight from L2
    for (int i = 0; i < b.all.size; ++i) {
      const stream& s = *b.all.streams[i];
      const bool bypasses = s.access->per_trip > 0 && s.access->non_temporal && s.uses == reading;
      (bypasses ? past_l1 : asked[s.uses]) += add_requests(b.all.streams[i], waited_for);
    }

    if (asked[any_use] > 0) out_.hottest_address = math::max(out_.hottest_address, hottest_address(b));

    misses written;
    if ((b.uses & writing) != 0) {
      written = caches_.missed(b, writing);
      pass_on(&traffic::written, asked[writing] + asked[any_use], b.written, written);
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
    const l1_misses near_misses = l1_.missed(b, asked[reading], waited_for);
    const double to_l2 = near_misses.bytes + past_l1 + asked[any_use];
    pass_on(&traffic::read, to_l2, b.read, read);
    set_latency(b, near_misses.share, read, math::min(to_l2, waited_for));
  }

  constexpr void pass_on(data_size traffic::*way, double to_l2, double unique, const misses& m) {
    const double most = math::max(to_l2, unique);
    (out_.l2.*way).value += to_l2;
    (out_.l3.*way).value += math::min(m.beyond[0], most);
    (out_.dram.*way).value += math::min(m.beyond[1], most);
  }

  /// A wait is as long as its slowest load, and waves that ask for a line together all wait for it.
  constexpr void set_latency(const buffer& b, double past_l1, const misses& read, double waited_for) {
    const gpu_timing& t = d_.timing;
    const double separate = math::max(1.0, math::min(waited_for, read.first));
    const double past_l2 = math::min(1.0, read.beyond[0] / separate);
    const double past_l3 = math::min(1.0, read.beyond[1] / separate);
    const double beyond_l1 = (1 - past_l2) * t.l2_latency.value + (past_l2 - past_l3) * t.l3_latency.value +
                             past_l3 * t.dram_latency.value;
    for (int i = 0; i < b.all.size; ++i) {
      stream& s = *b.all.streams[i];
      if (s.uses == writing || (s.uses == any_use && s.access->batch == 0))
        continue;  // nothing waits for those
      s.latency = s.uses == any_use ? beyond_l1 : (1 - past_l1) * t.l1_latency.value + past_l1 * beyond_l1;
      if (s.access->async) continue;
      out_.longest_trip.value = math::max(out_.longest_trip.value, s.latency);
      out_.far_trip.value = math::max(out_.far_trip.value, past_l3 * s.latency);
    }
  }

  const kernel_view& k_;
  const buffer_set& buffers_;
  cache_walk& caches_;
  const wave_tiling& waves_;
  const tiling& t_;
  const gpu& d_;
  l1_walk l1_;
  gpu_memory out_;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
