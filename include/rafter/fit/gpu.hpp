// Points to a GPU's timing figures.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>

#include <rafter/device/datasheet.hpp>
#include <rafter/fit/least_squares.hpp>

namespace rafter {
namespace fitting {

/// Where a fit starts when nothing but the datasheet is known.
inline gpu_timing starting_timing(const gpu& d) {
  using namespace literals;
  const bool amd = d.arch.vendor == vendor::amd;
  const double unit_cycles = d.units.value * d.clock.value;  // a second
  const bandwidth l3 = d.dram < 1000_GBps ? 4 * d.dram : 1.2 * d.dram;
  // MI300's L2 is a private 4 MiB a die; a large NVIDIA L2 keeps a copy in each of its halves.
  const data_size l2 = amd ? math::min<data_size>(d.l2, 5_MiB) : 0.75 * d.l2;
  return {.block_start = 190_ns,
          .wave_start = 8_ns,
          .store_drain = amd ? 100_ns : 10_ns,
          .l1_latency = amd ? 50_ns : 15_ns,
          .l2_latency = 130_ns,
          .l3_latency = 200_ns,
          .dram_latency = 350_ns,
          .l2_read = bandwidth(30 * unit_cycles),
          .l2_write = bandwidth(16 * unit_cycles),
          .l3_read = l3,
          .l3_write = l3,
          .dram_read = 0.9 * d.dram,
          .dram_write = 0.9 * d.dram,
          .l2_capacity = l2,
          .l3_capacity = math::max<data_size>(d.llc, 1_MiB),
          .l2_edge = factor(8),
          .l3_edge = factor(8),
          .softness = factor(0.01),
          .mix_cost = factor(0.06),
          .mix_stall = factor(0.25),
          .fp32_share = factor(0.95),
          .fp64_share = factor(0.95),
          .matrix_share = factor(0.85),
          .overlap_loss = factor(0.25),
          .atomic_interval = 3.13_cycles / d.clock,
          .block_rate = event_rate(amd ? unit_cycles / 50 : d.clock.value),
          .wave_rate = event_rate(unit_cycles / (amd ? 40 : 1)),
          .stream_interval = 2.5_us,
          .stream_overhead = 2.1_us,
          .graph_interval = 1.3_us,
          .graph_overhead = 1_us,
          .ramp = 2_us,
          .host_link = 24_GBps,
          .copy_overhead = 8_us};
}

/// A maximum is flat from the wrong side, so its terms start at the least that the points allow.
inline void start_at_observed_limits(gpu& d, const std::vector<point>& points) {
  constexpr time_span short_launch(20e-6);
  gpu_timing& t = d.timing;
  for (const launch_mode mode : every<launch_mode>()) {
    time_span least = short_launch;
    for (const point& p : points) {
      if (p.kernel.launch.mode == mode) least = math::min(least, p.time);
    }
    if (least == short_launch) continue;
    (mode == launch_mode::graph ? t.graph_interval : t.stream_interval).value = least.value;
    (mode == launch_mode::graph ? t.graph_overhead : t.stream_overhead).value =
        std::max(least.value - 0.6e-6, least.value / 2);
  }
  double blocks = 0;
  bool small_blocks = false;  // at full occupancy, where nothing else holds their starts back
  for (const point& p : points) {
    const launch& l = p.kernel.launch;
    blocks = std::max(blocks, model::tiling_of(p.kernel).blocks / p.time.value);
    small_blocks =
        small_blocks || (l.block.total() <= 64 && l.max_resident == 0 && p.kernel.items.total() > 1e6);
  }
  t.block_rate.value = small_blocks ? blocks : std::max(blocks, t.block_rate.value);
}

inline std::vector<parameter> parameters_of(gpu& d) {
  gpu_timing& t = d.timing;
  const std::map<const double*, std::pair<double, double>> bounds{
      {&t.dram_read.value, {0, d.dram.value}},
      {&t.dram_write.value, {0, d.dram.value}},
      {&t.l2_capacity.value, {0, d.l2.value}},
      {&t.l3_capacity.value, {0, 1.25 * d.llc.value}},  // it may hold what L2 does not
      {&t.l2_edge.value, {2, 30}},
      {&t.l3_edge.value, {2, 30}},
      {&t.overlap_loss.value, {0, 0.9}},
      {&t.softness.value, {0, 1}},
      {&t.mix_cost.value, {0, 0.24}},
      {&t.fp32_share.value, {0, 1.0 * d.arch.lanes.fp32_peak / d.arch.lanes.fp32}},
      {&t.fp64_share.value, {0, 1}},
      {&t.fp16_share.value, {0, 1.0 * d.arch.lanes.fp16_peak / d.arch.lanes.fp16}},
      {&t.integer_share.value, {0, 1}},
      {&t.special_share.value, {0, 1}},
      {&t.shuffle_share.value, {0, 1}},
      {&t.matrix_share.value, {0, 1}}};
  std::vector<parameter> parameters;
  for_each_figure(t, [&](const char* name, auto& f) {
    const std::string_view key = name;
    if (key == "ramp" || key == "host_link" || key == "copy_overhead")
      return;                         // no kernel's time depends on them
    if (key == "held_clock") return;  // the shares are its twins
    if (key.starts_with("l3") && d.llc.value == 0) return;
    parameter& p = parameters.emplace_back(parameter{name, &f.value, &f.from});
    if (const auto found = bounds.find(&f.value); found != bounds.end())
      std::tie(p.low, p.high) = found->second;
  });
  return parameters;
}

/// A pipe that no point keeps busy must not be fitted: slowed tenfold, it would stand in for other errors.
/// Nor do `mma.sync`'s products tell what the matrix units can do, on a card where they fall short of that.
inline void pin_idle_pipes(gpu& d, const std::vector<point>& points, std::vector<parameter>& parameters) {
  using enum resource;
  constexpr double busy_enough = 0.25;
  const gpu_timing& t = d.timing;
  std::map<const double*, resource> idle{{&t.fp32_share.value, fp32},       {&t.fp64_share.value, fp64},
                                         {&t.fp16_share.value, fp16},       {&t.integer_share.value, integer},
                                         {&t.special_share.value, special}, {&t.shuffle_share.value, shuffle},
                                         {&t.matrix_share.value, matrix}};
  for (const point& p : points) {
    prediction predicted = detail::predict_point(p, d);
    const auto synchronous = [](const operation& o) { return o.synchronous; };
    if (d.arch.synchronous_matrix < 1 && std::any_of(p.kernel.ops.begin(), p.kernel.ops.end(), synchronous))
      predicted.busy[matrix] = {};
    std::erase_if(idle,
                  [&](const auto& pipe) { return predicted.busy[pipe.second] >= busy_enough * p.time; });
  }
  for (parameter& p : parameters) {
    if (idle.contains(p.value)) p.low = p.high = *p.value;
  }
}

inline void guess_from_observed_limits(gpu guessed, const std::vector<point>& points,
                                       std::vector<parameter>& parameters) {
  start_at_observed_limits(guessed, points);
  const std::vector<parameter> theirs = parameters_of(guessed);
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].guess = *theirs[i].value;
}

}  // namespace fitting

/// Refits the timing of `start` to the points.
inline fit_result<gpu> fit(const gpu& start, const std::vector<point>& points, int restarts = 2) {
  if (points.empty()) refuse("a fit needs at least one point");
  fit_result<gpu> result{start, {}};
  gpu& d = result.device;
  std::vector<fitting::parameter> parameters = fitting::parameters_of(d);
  fitting::guess_from_observed_limits(d, points, parameters);
  fitting::pin_idle_pipes(d, points, parameters);
  result.unsure = fitting::fit_figures(
      d, parameters, points, [](const point&) { return true; }, restarts);
  const bool own = d.timing.dram_read.from == origin::fitted && d.timing.dram_latency.from == origin::fitted;
  if (own) d.borrowed_from = {};
  d.error = std::max(own ? 0 : start.error, fitting::error_after_fit(d, points, typical_error::fitted_gpu));
  return result;
}

struct measured_gpu {
  gpu card;
  std::vector<point> points;
};

/// Fits each card from its datasheet alone. What its points leave open is then borrowed from a card of its
/// architecture whose points decide it.
inline std::vector<gpu> fit_catalogue(const std::vector<measured_gpu>& measured) {
  constexpr int restarts = 6;
  std::vector<fit_result<gpu>> first;
  for (const measured_gpu& m : measured) {
    gpu start = m.card;
    start.timing = fitting::starting_timing(start);
    first.push_back(fit(start, m.points, restarts));
  }
  const auto is_open = [](const fitting::parameter& p, const fitting::doubts& unsure) {
    return *p.from == origin::assumed || std::count(unsure.loose.begin(), unsure.loose.end(), p.name) > 0;
  };
  std::vector<gpu> cards;
  for (std::size_t i = 0; i < measured.size(); ++i) {
    gpu start = first[i].device;
    const std::vector<fitting::parameter> own = fitting::parameters_of(start);
    for (const auto& [sibling, unsure] : first) {
      if (sibling.id == start.id || sibling.arch.name != start.arch.name) continue;
      gpu lent = make_gpu(datasheet_of(start), sibling);
      const std::vector<fitting::parameter> theirs = fitting::parameters_of(lent);
      for (std::size_t k = 0; k < own.size(); ++k) {
        if (!is_open(own[k], first[i].unsure) || is_open(theirs[k], unsure)) continue;
        *own[k].value = *theirs[k].value;
        *own[k].from = origin::borrowed;
      }
    }
    cards.push_back(fit(start, measured[i].points, 0).device);
  }
  return cards;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
