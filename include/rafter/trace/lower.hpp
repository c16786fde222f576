// From what the probes saw to an ordinary description.
#pragma once

#include <rafter/trace/prober.hpp>

namespace rafter {

using traced_kernel = static_kernel<48, 48>;

namespace tracing {

class lowering {
 public:
  constexpr lowering(const recorder& log, const probe_totals& seen, traced_kernel& k)
      : log_(log), seen_(seen), k_(k) {}

  constexpr void lower() {
    double issued = 0;
    for (int i = 0; i < log_.site_count; ++i) {
      if (log_.sites[i].buffer < 0) issued += seen_.sites[i].slots / seen_.items;
    }
    bool stores = false;
    for (int i = 0; i < log_.site_count; ++i) {
      const site& s = log_.sites[i];
      if (seen_.sites[i].events <= 0) continue;
      if (s.buffer < 0) {
        add_operation(s, seen_.sites[i], math::min(1.0, seen_.depth / issued));
      } else if (!repeats_a_load(i)) {
        add_access(i);
        stores =
            stores || (s.access != access_kind::read && log_.buffers[s.buffer].space == memory_space::global);
      }
    }
    if (!stores)
      refuse(
          "the probed threads stored nothing: check the items against the body's guard, and store as "
          "buffer[i] = x");
  }

 private:
  /// Fills what terms share, and returns the count.
  constexpr double describe(term& t, const site& s, const evidence& e) const {
    t.where = {s.file, s.line};
    t.per = e.per_thread ? once_per::thread : once_per::item;
    const bool leaders =
        e.least == e.most && e.first_idle == e.last_thread + 1 && e.first_idle < k_.launch.block.total();
    if (leaders && math::abs(e.events / seen_.items * k_.launch.block.total() -
                             static_cast<double>(e.most * e.first_idle)) < 1e-6) {
      t.active = e.first_idle;
      return static_cast<double>(e.most);
    }
    t.lane_use = math::min(1.0, e.events / e.slots);
    return e.events / seen_.items;
  }

  /// The longest chain is shared out over the operations in proportion to their counts.
  constexpr void add_operation(const site& s, const evidence& e, double chained) {
    operation o;
    o.kind = s.operation;
    o.type = s.type;
    o.count = describe(o, s, e);
    o.chain = chained * o.count;
    k_.ops.push_back(o);
  }

  /// Within one trip of a loop, a compiler merges two loads of one address with no store or barrier between.
  [[nodiscard]] constexpr bool repeats_a_load(int index) const {
    const site& s = log_.sites[index];
    for (int i = 0; i < index && s.access == access_kind::read && !s.unknown; ++i) {
      const bool same_trip = seen_.sites[index].most == 1 || s.ticks[0] < log_.sites[i].ticks[1];
      const bool same_place = same_trip && log_.sites[i].key == s.key && log_.sites[i].moment == s.moment;
      if (same_place && seen_.sites[i].hash == seen_.sites[index].hash &&
          seen_.sites[i].events == seen_.sites[index].events)
        return true;
    }
    return false;
  }

  constexpr void add_access(int index) {
    const site& s = log_.sites[index];
    const evidence& e = seen_.sites[index];
    const buffer_info& b = log_.buffers[s.buffer];
    memory_access a;
    a.buffer = b.name;
    a.kind = s.access;
    a.space = b.space;
    a.type = b.type;
    a.bytes = b.bytes;
    a.counts[0] = describe(a, s, e);
    note_dependence(a, index);

    if (s.unknown) {
      a.random = randomness::uniform;
      a.footprint = data_size(b.footprint);
    } else if (b.space == memory_space::shared) {
      a.conflicts = math::clamp(e.passes / e.ideal_passes, 1, 64);
    } else if (s.indirect || e.wraps || !e.affine_in_block() || !add_affine(a, e)) {
      describe_irregular(a, s, e);
    } else {
      return;
    }
    k_.accesses.push_back(a);
  }

  constexpr void note_dependence(memory_access& a, int index) const {
    const site& s = log_.sites[index];
    const evidence& e = seen_.sites[index];
    if (s.needs >= index && a.reads()) {
      a.batch = 1;  // on itself, or round a loop on a later load
    } else if (a.kind == access_kind::read && a.space == memory_space::global && e.epochs > 1) {
      a.batch = math::max(1.0, static_cast<double>(e.most) / e.epochs);  // barriers keep the groups apart
    }
    if (s.needs >= 0 && s.needs < index && seen_.sites[s.needs].events > 0)
      a.after = log_.buffers[log_.sites[s.needs].buffer].name;
  }

  constexpr bool add_affine(memory_access a, const evidence& e) {
    const stride_solver& p = e.pattern;
    const loop_nest nest = find_nest(p.own);
    if (!nest.found) return false;

    bool tiled = false;
    const int axes = k_.items.z > 1 ? 3 : (k_.items.y > 1 ? 2 : 1);
    for (int axis = 0; axis < axes; ++axis) {
      const std::int64_t block = k_.launch.block[axis];
      const std::int64_t stride = block == 1 ? p.stride[3 + axis] : p.stride[axis];
      a.stride.push_back(stride);
      a.block_stride.push_back(p.solved(3 + axis) ? p.stride[3 + axis] : stride * block);
      tiled = tiled || a.block_stride.bytes[axis] != stride * block;
    }
    if (!tiled) a.block_stride = {};
    if (a.lane_use < 0.9) a.sectors = math::max(1.0, e.sectors / e.requests);

    const double share =
        a.counts[0] / static_cast<double>(p.own.size);  // of the first thread's count, on average
    const int outermost = math::max(0, nest.steps.given - 1);
    for (int loop = 0; loop < limits::loop_depth; ++loop) a.counts[loop] = nest.trips[loop];
    a.step = nest.steps;
    if (a.kind == access_kind::read && a.step.given > 0 && a.step.bytes[0] == 0 && a.counts[0] <= 4 &&
        e.epochs == 1) {
      a.counts[0] = 1;  // `in[i] * in[i]`: one load
    }
    a.counts[outermost] *= share;
    if (a.counts[0] > 1 && a.step.given == 0) a.step.push_back(0);
    for (std::int64_t member = 0; member < nest.period; ++member) {
      a.offset = p.origin(p.own.at[member]);
      k_.accesses.push_back(a);
    }
    return true;
  }

  /// The sectors are as measured. For the caches it is a dense sweep if each wave stays within about the
  /// bytes that it asks for, else random: within the waves' range if that is narrow, else over all.
  constexpr void describe_irregular(memory_access& a, const site& s, const evidence& e) const {
    const auto bytes = static_cast<double>(a.bytes);
    const double whole = footprint_of(s.buffer);
    const double span = static_cast<double>(e.wave_span) / e.waves;
    a.sectors = math::clamp(e.sectors / e.requests, 1, 1024);
    a.footprint = data_size(whole);
    if (e.wave_span <= 2 * e.wave_events * a.bytes) return;
    a.random = randomness::uniform;
    if (span > whole / 4) return;
    a.window = data_size(span);
    a.stride.push_back(static_cast<std::int64_t>(math::max(bytes, math::round(whole / k_.items.total()))));
  }

  /// As stated, or as far as the probes reached.
  [[nodiscard]] constexpr double footprint_of(int buffer) const {
    const buffer_info& b = log_.buffers[buffer];
    if (b.footprint > 0) return b.footprint;
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    for (int i = 0; i < log_.site_count; ++i) {
      if (log_.sites[i].buffer != buffer) continue;
      low = math::min(low, seen_.sites[i].low);
      high = math::max(high, seen_.sites[i].high);
    }
    return static_cast<double>(high - low + b.bytes);
  }

  const recorder& log_;
  const probe_totals& seen_;
  traced_kernel& k_;
};

}  // namespace tracing
}  // namespace rafter
