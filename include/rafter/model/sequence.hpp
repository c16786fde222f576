// The time of a sequence: its launches, the host that issues them, and what stays cached in between.
#pragma once

#include <rafter/kernel/sequence.hpp>
#include <rafter/model/predict.hpp>

namespace rafter {

/// Times, pressures and bytes are those of one whole step.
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

template <kernel_description Kernel>
constexpr bool uses(const Kernel& k, std::string_view buffer) {
  for (const memory_access& a : k.accesses) {
    if (a.space == memory_space::global && a.buffer == buffer) return true;
  }
  return false;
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
  for (const memory_access& a : step.kernel.accesses) gaps.push_back({a.buffer});
  std::size_t open = gaps.size();
  for (std::size_t back = 1; back < s.steps.size() && open > 0; ++back) {
    const auto& earlier = s.steps[(index + s.steps.size() - back) % s.steps.size()];
    const double bytes =
        earlier.copied.value > 0 ? earlier.copied.value : predict(earlier.kernel, d).footprint.value;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      if (reached[i]) continue;
      reached[i] = model::uses(earlier.kernel, gaps[i].buffer);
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
    sum.footprint = math::max(sum.footprint, p.footprint);
    sum.sectors_per_request = math::max(sum.sectors_per_request, p.sectors_per_request);
    sum.bank_conflicts = math::max(sum.bank_conflicts, p.bank_conflicts);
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
