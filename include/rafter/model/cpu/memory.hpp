// A CPU thread's traffic beyond L1: each line at the rate of the level that holds it, and of its pattern.
#pragma once

#include <rafter/device/cpu.hpp>
#include <rafter/model/prediction.hpp>
#include <rafter/model/traffic/reuse.hpp>

namespace rafter::model {

inline constexpr double cpu_l1_edge = 12;  ///< nearly true LRU, so a sweep falls off a cliff
inline constexpr double l1_way_bytes = 4096;
inline constexpr double l2_way_bytes = 65536;

/// What one level supplies to one thread in a pass.
struct level_demand {
  double reading = 0;  ///< seconds
  double writing = 0;
  double longest = 0;    ///< bytes of the largest sequential stream that is read
  double scattered = 0;  ///< seconds for strided and random lines
  double read_bytes = 0;
  double written_bytes = 0;
};

struct cpu_memory_demand {
  enum_map<cpu_memory, level_demand> levels{};
  double dependent = 0;  ///< seconds in chains of dependent loads
  double exposed = 0;    ///< seconds of latency in independent random misses, if each were waited for
  double misses = 0;     ///< how many those are
};

class cpu_memory_walk {
 public:
  constexpr cpu_memory_walk(const kernel_view& k, const stream_set& set, const cpu& d, double threads,
                            list_view<buffer_gap> gaps)
      : set_(set), d_(d), caches_{{{d.l1.value, cpu_l1_edge}}, 1, k.cache, gaps} {
    for (const cpu_memory name : every<cpu_memory>()) {
      if (name == cpu_memory::dram) continue;
      const cpu_level& level = d.levels[name];
      caches_.levels[1 + index_of(name)] = {
          level.size.value > 0 ? level.capacity.value : 0, level.edge.value,
          math::clamp(threads * level.cores.value / d.cores.value, 1, threads)};
    }
  }

  constexpr cpu_memory_demand walk() {
    for (const stream& s : set_) add(s);
    return out_;
  }

 private:
  /// Bytes that the stream's address moves for each line that it touches, over a line: 1 when dense.
  [[nodiscard]] constexpr double sparseness(const stream& s, const stream_traffic& reuse,
                                            double pitch) const {
    if (pitch <= set_.line) return 1;
    const bool along_loop =
        s.access->step.given > 0 && (s.thread_stride[0] == 0 || s.tiles == 1 || s.count > prefetch_streams);
    const double per_move =
        along_loop ? math::max(set_.line, s.width) * s.members : reuse.per_tile / s.tile.threads();
    return math::max(1.0, pitch / per_move);
  }

  /// The distance between addresses that follow each other in time.
  [[nodiscard]] static constexpr double pitch_of(const stream& s) {
    const memory_access& a = *s.access;
    const bool along_loop =
        a.step.given > 0 && a.counts[0] > 1 && (s.thread_stride[0] == 0 || s.count > prefetch_streams);
    return math::abs(along_loop ? static_cast<double>(a.step.bytes[0]) : s.thread_stride[0]);
  }

  /// A stride with a large power of two in it uses only some sets of the private caches.
  [[nodiscard]] constexpr hierarchy crowded(const stream& s, double pitch) const {
    hierarchy caches = caches_;
    if (pitch < 2 * set_.line) return caches;
    const auto period =
        static_cast<double>(math::lowest_bit(static_cast<std::int64_t>(math::min(pitch, limits::extent))));
    const double inner = s.access->step.given > 0 && s.count <= prefetch_streams ? s.count : 1;
    const double used = math::max(set_.line, s.width * s.members * inner);
    caches.levels[0].capacity /= math::max(1.0, math::min(period, l1_way_bytes) / used);
    caches.levels[1].capacity /= math::max(1.0, math::min(period, l2_way_bytes) / used);
    return caches;
  }

  /// Whether a stream of the other kind goes over the same lines, making the two an update in place.
  [[nodiscard]] constexpr bool has_twin(const stream& s) const {
    for (const stream& other : set_) {
      if (other.buffer != s.buffer || other.access->kind == s.access->kind || other.access->non_temporal ||
          s.access->non_temporal)
        continue;
      const bool overlaps = other.low < s.high && s.low < other.high;
      if (overlaps && other.access->random == s.access->random &&
          math::within(other.unique / s.unique, 0.5, 2))
        return true;
    }
    return false;
  }

  constexpr void add(const stream& s) {
    const memory_access& a = *s.access;
    const bool twin = has_twin(s);
    if (twin && a.kind == access_kind::write) return;  // its read carries both
    const bool updates = twin || a.kind == access_kind::atomic;
    const double pitch = a.random == randomness::none ? pitch_of(s) : 0;
    const stream_traffic reuse = traffic_of(set_, s, crowded(s, pitch));

    if (a.non_temporal && a.kind == access_kind::write) {
      level_demand& dram = out_.levels[cpu_memory::dram];
      const double bytes =
          math::max(s.unique, draws(s, s.tile) * s.tiles * static_cast<double>(a.bytes)) / set_.parts;
      dram.writing += bytes / d_.non_temporal.value;
      dram.written_bytes += bytes;
      return;
    }

    const double sparse = sparseness(s, reuse, pitch);
    const double loads = draws(s, s.tile) * s.tiles / set_.parts;
    const bool dependent = a.batch > 0 && a.reads();
    const instruction_class loader = a.bytes > 8 ? instruction_class::vec_load : instruction_class::load;
    const double l1_latency =
        d_.costs[loader][a.bytes > 8 ? vector_width::v128 : vector_width::scalar].latency / d_.clock.value;
    double extra_latency = 0;  // over all loads, beyond L1's
    for (const cpu_memory name : every<cpu_memory>()) {
      const std::size_t i = index_of(name);
      const double bytes = reuse.beyond[i] - (name == cpu_memory::dram ? 0 : reuse.beyond[i + 1]);
      if (bytes <= 0) continue;
      const cpu_level& level = d_.levels[name];
      level_demand& demand = out_.levels[name];
      demand.read_bytes += bytes;  // a store reads its line first
      if (updates || a.writes()) demand.written_bytes += bytes;

      const double sequential =
          bytes / (updates ? level.update : (a.writes() ? level.write : level.read)).value;
      const double dirty = updates || a.writes() ? math::max(1.0, level.read.value / level.update.value) : 1;
      if (a.random != randomness::none) {
        const double misses = bytes / math::max(set_.line, static_cast<double>(a.bytes));
        demand.scattered += math::max(sequential, dirty * misses * set_.line / level.random.value);
        extra_latency += misses * math::max(0.0, level.latency.value - l1_latency);
        if (!dependent && a.reads()) {
          out_.misses += misses;
          out_.exposed += misses * level.latency.value;
        }
      } else if (sparse > 1.25) {  // prefetchers fetch the lines in between, up to a point
        demand.scattered += math::max(
            sequential, math::min(sparse * sequential,
                                  dirty * bytes / (pitch < page_bytes ? level.strided : level.random).value));
      } else {
        (updates || a.writes() ? demand.writing : demand.reading) += sequential;
        const double fronts = math::max(1.0, math::min(bytes * set_.parts / s.unique, s.members) *
                                                 (a.step.given == 0 ? math::max(1.0, s.count) : 1));
        if (a.reads()) demand.longest = math::max(demand.longest, bytes / fronts);
      }
    }
    if (dependent) {
      const double in_turn = math::ceil(s.count / a.batch) / (s.count * s.members);
      out_.dependent = math::max(out_.dependent, in_turn * (loads * l1_latency + extra_latency));
    }
  }

  static constexpr double page_bytes = 4096;      ///< prefetchers stop at its end
  static constexpr double prefetch_streams = 16;  ///< rows that a prefetcher follows side by side

  const stream_set& set_;
  const cpu& d_;
  hierarchy caches_;
  cpu_memory_demand out_;
};

}  // namespace rafter::model
