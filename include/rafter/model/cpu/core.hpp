// One CPU core with all data in L1: dispatch width, port pressure, dependency chains and mispredictions.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/tiling.hpp>
#include <rafter/model/cpu/instructions.hpp>
#include <rafter/model/cpu/ports.hpp>

namespace rafter::model {

/// Cycles an item.
struct cpu_core {
  enum_map<resource, double> cycles{};
  double uops = 0;
  double invariant_uops = 0;
  double nominal = 0;  ///< the busiest class of operation, at its best width
  double clock_share = 1;
};

/// The busiest resource binds, but a gather in microcode holds the others up, and nothing useful issues while
/// the pipeline refills.
constexpr double core_cycles(const cpu_core& core, const cpu& d) {
  const double gathers = core.cycles[resource::gather];
  double others = 0;
  for (std::size_t r = 0; r < count_of<resource>; ++r) {
    if (core.cycles.values[r] > others && r != index_of(resource::gather) &&
        r != index_of(resource::mispredict))
      others = core.cycles.values[r];
  }
  return math::max(others, gathers) + d.gather_blocking.value * math::min(others, gathers) +
         core.cycles[resource::mispredict];
}

/// How often a term of count 1 is carried out, an item.
constexpr double share_of_items(const term& t, const kernel_view& k) {
  return mean_share(t) * (t.per == once_per::item ? 1 : math::min(1.0, k.launch.threads / k.items.total()));
}

constexpr const instruction_cost& cost_of(instruction i, const cpu& d, std::string_view row) {
  const instruction_cost& cost = d.costs[i.kind][i.width];
  if (cost.exists()) return cost;
  if (i.width > d.widest())
    refuse(row, ": lanes must fit the ", bytes_in(d.widest()) * 8, "-bit vectors of ", d.id);
  refuse(row, ": ", d.id, " has no ", name_of(i.kind), " instruction (width ", name_of(i.width),
         "); describe what replaces it");
}

/// Share of the accesses that straddle two lines.
constexpr double split_share(const memory_access& a, std::int64_t width, std::int64_t line) {
  if (a.random != randomness::none) return 0;
  std::int64_t moves = line | (a.stride.given + a.thread_layout.given == 0 ? a.bytes : 0);
  for (int i = 0; i < a.stride.given; ++i) moves |= a.stride.bytes[i];
  for (int i = 0; i < a.thread_layout.given; ++i) moves |= a.thread_layout.modes[i].stride;
  constexpr std::int64_t most_places = 64;
  const std::int64_t alignment = math::min(math::lowest_bit(moves), most_places);
  std::int64_t steps = a.offset | (width < a.bytes ? width : 0);
  for (int i = 0; i < a.step.given; ++i) steps |= a.step.bytes[i];
  if (((steps | moves) & (width - 1)) == 0 && (width & (width - 1)) == 0) return 0;

  double starts[most_places]{};  // the share of the accesses at each place, once the loops have moved them
  starts[a.offset & (alignment - 1)] = 1;
  const auto spread = [&](std::int64_t step, double trips) {
    if (trips < 2 || (step & (alignment - 1)) == 0) return;
    const auto count = static_cast<std::int64_t>(math::min(trips, most_places));
    double moved[most_places]{};
    for (std::int64_t from = 0; from < alignment; ++from) {
      for (std::int64_t trip = 0; trip < count && starts[from] > 0; ++trip)
        moved[(from + trip * (step & (alignment - 1))) & (alignment - 1)] +=
            starts[from] / static_cast<double>(count);
    }
    for (std::int64_t place = 0; place < alignment; ++place) starts[place] = moved[place];
  };
  spread(width, static_cast<double>(math::ceil_div(a.bytes, width)));
  for (int i = 0; i < a.step.given; ++i) spread(a.step.bytes[i], a.counts[i]);
  double share = 0;
  for (std::int64_t place = 0; place < alignment; ++place)
    share += starts[place] * static_cast<double>((math::ceil_div(place + width, alignment) - 1) * alignment);
  return math::min(1.0, share / static_cast<double>(line));
}

class cpu_core_walk {
 public:
  constexpr cpu_core_walk(const kernel_view& k, const cpu& d) : k_(k), d_(d) {}

  constexpr cpu_core walk() {
    for (const operation& o : k_.ops) add(o);
    for (const memory_access& a : k_.accesses) add(a);
    ports_.report(out_.cycles);
    out_.cycles[resource::dispatch] = math::max(out_.uops / d_.dispatch_width.value, front_end());
    out_.cycles[resource::mispredict] += loop_exits();
    out_.clock_share = clock_share(k_, d_);
    return out_;
  }

 private:
  constexpr void dispatch(const term& t, double count) {
    if (t.fused) return;
    out_.uops += count;
    if (t.invariant) out_.invariant_uops += count;
  }

  constexpr void issue(const instruction_cost& cost, double count, resource name) {
    ports_.add(cost.pipes, count * cost.hold, name);
    ports_.add(cost.also, count, name);
  }

  constexpr void add(const operation& o) {
    const double share = share_of_items(o, k_);
    const double count = o.count * share;
    dispatch(o, count);
    if (o.kind == op::other) return;

    const instruction i = instruction_for(o);
    const instruction_cost& cost = cost_of(i, d_, o.row());
    issue(cost, count, pipe_name(i.kind, o.type));
    out_.cycles[resource::chain] += o.chain * share * cost.latency;
    out_.cycles[resource::mispredict] += count * o.mispredict * d_.mispredict.value;
    loops_ = loops_ || o.kind == op::branch;

    roof_[i.kind] += count * best_cycles(i, o);
    out_.nominal = math::max(out_.nominal, roof_[i.kind]);
  }

  /// The least that the elements of one instruction could cost, at any width.
  [[nodiscard]] constexpr double best_cycles(instruction i, const operation& o) const {
    double best = d_.costs[i.kind][i.width].cycles();
    for (const vector_width w : every<vector_width>()) {
      const instruction_cost& cost = d_.costs[i.kind][w];
      if (w > i.width && cost.exists())
        best = math::min(best, cost.cycles() * bytes_in(o.type) * o.lanes / bytes_in(w));
    }
    return best;
  }

  constexpr void add(const memory_access& a) {
    if (a.space == memory_space::shared)
      refuse(a.buffer, ": a CPU has no shared memory; leave space at global");
    const double share = share_of_items(a, k_);
    const std::int64_t width = math::min(a.bytes, bytes_in(widest_));
    const double count = a.count() * share * static_cast<double>(math::ceil_div(a.bytes, width));
    dispatch(a, count);

    const instruction i = instruction_for(a, width);
    const instruction_cost& cost = cost_of(i, d_, a.buffer);
    const double split = split_share(a, width, static_cast<std::int64_t>(d_.line.value));
    const double slots =
        1 + split * ((a.kind == access_kind::read ? d_.split_load.value : d_.split_store.value) - 1);
    issue(cost, count * slots, pipe_name(i.kind, a.type));
    out_.cycles[resource::chain] +=
        a.chain * share * (a.kind == access_kind::write ? d_.forwarding.value : cost.latency);
  }

  /// A loop's taken branch ends a fetch, so short loops do not reach the dispatch width.
  [[nodiscard]] constexpr double front_end() const {
    if (!loops_) return 0;
    if (out_.uops > cpu::short_loop) return math::max(1.0, d_.loop_cycles[cpu::short_loop]);
    return math::max(math::min(1.0, out_.uops), d_.loop_cycles[static_cast<int>(out_.uops)]);
  }

  /// The end of each row along x is mispredicted, unless rows are short enough to be learnt.
  [[nodiscard]] constexpr double loop_exits() const {
    constexpr double learnt_trips = 32;
    const double trips =
        static_cast<double>(k_.items.x) / (k_.items.y * k_.items.z == 1 ? k_.launch.threads : 1);
    return loops_ && trips > learnt_trips ? d_.loop_exit.value / trips : 0;
  }

  const kernel_view& k_;
  const cpu& d_;
  vector_width widest_ = d_.widest();
  port_pressure ports_{d_.stray.value, d_.vector_stray.value};
  enum_map<instruction_class, double> roof_{};
  bool loops_ = false;
  cpu_core out_;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
