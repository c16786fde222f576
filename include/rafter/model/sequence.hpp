// The time of a sequence: its launches, the host that issues them, and what stays cached in between.
#pragma once

#include <rafter/kernel/sequence.hpp>
#include <rafter/model/predict.hpp>

namespace rafter {

/// Times, pressures and bytes are those of one whole step. What belongs to an item or a launch is the worst
/// launch's, and `waves` is 0.
struct sequence_prediction : prediction {
  time_span host{};  ///< spent issuing it
  double device_idle = 0;
};

namespace model {

constexpr prediction predict_copy(data_size bytes, const gpu& d) {
  prediction p;
  p.duration = bytes / d.timing.host_link;
  p.time = p.busy[resource::launch] = d.timing.copy_overhead + p.duration;
  return p;
}

constexpr prediction predict_copy(data_size bytes, const cpu& d) {
  if (bytes.value > 0)
    refuse("a host copy needs a GPU; on ", d.id, " describe it as a kernel that reads and writes");
  return {};
}

struct byte_range {
  double low;
  double high;
};

constexpr byte_range range_of(const kernel_view& k, const memory_access& a) {
  const auto offset = static_cast<double>(a.offset);
  stream s{.access = &a, .offsets = &offset, .members = 1, .directions = {}, .count = a.count(), .tile = {}};
  resolve(s, k, tile_items(k.items, k.launch.block, 0), 1);
  return s.wrap_period != 0 ? byte_range{-math::huge, math::huge} : byte_range{s.low, s.high};
}

/// Whether `earlier` goes over much of what the access `a` of `k` does, rather than another slice.
constexpr bool shares(const kernel_view& earlier, const kernel_view& k, const memory_access& a) {
  for (const memory_access& other : earlier.accesses) {
    if (other.space != memory_space::global || !same_buffer(other, a)) continue;
    if (other.offset == a.offset) return true;
    const byte_range theirs = range_of(earlier, other);
    const byte_range own = range_of(k, a);
    if (math::min(theirs.high, own.high) - math::max(theirs.low, own.low) >= own.high / 2 - own.low / 2)
      return true;
  }
  return false;
}

/// Takes the figures of `launch` where they are worse.
constexpr void keep_worst(prediction& all, const prediction& launch) {
  if (launch.on_gpu && (!all.on_gpu || launch.occupancy.share < all.occupancy.share)) {
    const int blocks = all.on_gpu ? all.occupancy.blocks_per_unit : launch.occupancy.blocks_per_unit;
    all.occupancy = launch.occupancy;
    all.occupancy.blocks_per_unit = blocks;
  }
  if (launch.on_gpu)
    all.occupancy.blocks_per_unit =
        math::min(all.occupancy.blocks_per_unit, launch.occupancy.blocks_per_unit);
  all.on_gpu = all.on_gpu || launch.on_gpu;
  all.lane_use = math::min(all.lane_use, launch.lane_use);
  all.footprint = math::max(all.footprint, launch.footprint);
  for (const auto figure : {&prediction::uops, &prediction::cycles_per_item, &prediction::sectors_per_request,
                            &prediction::bank_conflicts})
    all.*figure = math::max(all.*figure, launch.*figure);
}

}  // namespace model

/// The step at `index`, with the caches as the steps before it leave them.
template <class Steps, device Device>
constexpr prediction predict_step(const basic_sequence<Steps>& s, std::size_t index, const Device& d) {
  const auto& step = s.steps[index];
  if (step.copied.value > 0) return model::predict_copy(step.copied, d);
  const double own = predict(step.kernel, d).footprint.value;

  // Walk back round the sequence. A buffer's gap grows until a kernel that uses it is reached.
  small_list<model::buffer_gap, limits::accesses> gaps;
  bool reached[limits::accesses]{};
  for (const memory_access& a : step.kernel.accesses) gaps.push_back({&a});
  std::size_t open = gaps.size();
  for (std::size_t back = 1; back < s.steps.size() && open > 0; ++back) {
    const auto& earlier = s.steps[(index + s.steps.size() - back) % s.steps.size()];
    const double bytes =
        earlier.copied.value > 0 ? earlier.copied.value : predict(earlier.kernel, d).footprint.value;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      if (reached[i]) continue;
      reached[i] = model::shares(view(earlier.kernel), view(step.kernel), step.kernel.accesses[i]);
      gaps[i].bytes += reached[i] ? math::max(0.0, bytes - own) : bytes;
      if (reached[i]) --open;
    }
  }
  return model::predict(view(step.kernel), d, gaps);
}

template <class Steps, device Device>
constexpr sequence_prediction predict(const basic_sequence<Steps>& s, const Device& d) {
  if (s.steps.empty()) refuse("a sequence needs at least one step");
  if (s.steps.size() > limits::steps) refuse("a sequence has at most 1024 steps");
  if (!math::within(s.host_launch.value, 0, 1e3)) refuse("host_launch must be 0 to 1000 seconds");
  sequence_prediction sum;
  bool in_graph = false;
  for (std::size_t i = 0; i < s.steps.size(); ++i) {
    const prediction p = predict_step(s, i, d);
    const bool graph = s.steps[i].kernel.launch.mode == launch_mode::graph;
    if (!graph || !in_graph) sum.host += s.host_launch;  // a graph is one launch
    in_graph = graph;

    sum.time += p.time;
    sum.duration += p.duration;
    sum.floor += p.floor;
    sum.roofline += p.roofline;
    for (const resource r : every<resource>()) sum.busy[r] += p.busy[r];
    traffic prediction::*const levels[] = {&prediction::requested, &prediction::l2, &prediction::l3,
                                           &prediction::dram};
    for (const auto level : levels) {
      (sum.*level).read += (p.*level).read;
      (sum.*level).written += (p.*level).written;
    }
    sum.flops += p.flops;
    model::keep_worst(sum, p);
  }
  const bool host_binds = sum.host > sum.time;
  sum.time = math::max(sum.time, sum.host);
  if (host_binds) sum.busy[resource::launch] = sum.host;
  sum.bound = model::busiest(sum.busy);
  sum.device_idle = math::max(0.0, 1 - sum.duration / sum.time);
  sum.items = 1;
  sum.error = d.error;
  return sum;
}

}  // namespace rafter
