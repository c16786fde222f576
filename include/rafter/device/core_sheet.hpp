// A CPU from its published figures, with plausible values where nothing is published.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/small_list.hpp>
#include <rafter/device/core_rules.hpp>
#include <rafter/device/cpu.hpp>

namespace rafter {

struct core_sheet {
  std::string_view id{};
  std::string_view name{};
  std::string_view isa{};
  int dispatch_width = 4;
  int window = 200;
  cycle_count mispredict{16};
  frequency clock{3e9};
  int cores = 1;  ///< that share L3
  data_size line{64};
  data_size l1{};
  data_size l2{};
  int l2_cores = 1;
  cycle_count l2_latency{};       ///< 0 where unknown
  double l2_bytes_per_cycle = 0;  ///< the path's nominal width; 0 where unknown
  data_size l3{};
  cycle_count l3_latency{60};
  std::string_view source{};
};

/// An instruction takes one of `ports`, named and separated by spaces, for `hold` cycles.
struct port_row {
  instruction_class kind{};
  vector_width width{};
  std::string_view ports{};
  double hold = 1;
  double latency = 1;
  std::string_view also{};
};

namespace detail {

/// Numbers ports in the order in which their names first appear.
class port_names {
 public:
  constexpr pipe_set operator()(std::string_view list) {
    pipe_set pipes = 0;
    while (!list.empty()) {
      const std::string_view name = list.substr(0, list.find(' '));
      std::size_t bit = 0;
      while (bit < known_.size() && known_[bit] != name) ++bit;
      if (bit == known_.size()) known_.push_back(name);
      pipes |= pipe_set{1} << bit;
      list.remove_prefix(math::min(list.size(), name.size() + 1));
    }
    return pipes;
  }

  /// None if no port has that name.
  [[nodiscard]] constexpr pipe_set find(std::string_view name) const {
    for (std::size_t bit = 0; bit < known_.size(); ++bit) {
      if (known_[bit] == name) return pipe_set{1} << bit;
    }
    return 0;
  }
  [[nodiscard]] constexpr list_view<std::string_view> all() const { return known_; }

 private:
  small_list<std::string_view, 64> known_;
};

/// Fills what the published tables leave out from the nearest class that they have.
constexpr void borrow_missing_costs(cpu& d, port_names& ports) {
  using enum instruction_class;
  const auto borrow = [&d](instruction_class kind, vector_width w, instruction_cost like, double hold = 1,
                           double latency = 1) {
    if (d.costs[kind][w].exists() || !like.exists()) return;
    d.costs[kind][w] = {like.pipes, like.hold * hold, like.latency * latency, like.also, origin::borrowed};
  };
  constexpr vector_width scalar = vector_width::scalar;
  for (const instruction_class kind : every<instruction_class>()) {
    if (detail::general_classes.has(kind)) continue;
    borrow(kind, vector_width::v128, d.costs[kind][vector_width::v256],
           kind == gather_32 || kind == gather_64 ? 0.6 : 1);
    if (kind == vec_load || kind == vec_store || detail::floating_classes.has(kind))
      borrow(kind, scalar, d.costs[kind][vector_width::v128]);
  }
  for (const vector_width w : every<vector_width>()) {
    borrow(sqrt_f32, w, d.costs[div_f32][w], 1.4, 1.4);
    borrow(sqrt_f64, w, d.costs[div_f64][w], 1.5, 1.5);
    borrow(fp_minmax, w, d.costs[fp_add][w]);
    if (w == scalar) continue;
    borrow(vec_shift, w, d.costs[fp_mul][w], 1, 0.5);
    borrow(vec_mul, w, d.costs[fp_mul][w]);
    borrow(vec_mul_16, w, d.costs[fp_mul][w]);
    borrow(convert, w, d.costs[fp_add][w]);
  }
  borrow(shift, scalar, d.costs[branch][scalar]);
  borrow(popcount, scalar, d.costs[vec_popcount][vector_width::v128], 2, 4);  // Arm goes through NEON
  if (!d.costs[div][scalar].exists()) d.costs[div][scalar] = {ports("integer_divider"), 8, 16};
  if (!d.costs[div_32][scalar].exists()) d.costs[div_32][scalar] = {ports("integer_divider"), 6, 12};
  if (!d.costs[atomic][scalar].exists()) d.costs[atomic][scalar] = {ports("lock"), 18, 18};
}

/// Gives `d` these costs in place of its own, and returns the names of their ports.
constexpr port_names set_costs(cpu& d, list_view<port_row> rows) {
  port_names ports;
  d.costs = decltype(d.costs){};
  for (const port_row& row : rows) {
    d.costs[row.kind][row.width] = {ports(row.ports), row.hold, row.latency, ports(row.also),
                                    origin::published};
  }
  borrow_missing_costs(d, ports);
  return ports;
}

/// Starts `d` from what is known of that core.
constexpr void take_rules(cpu& d, std::string_view core) {
  const core_rules rules = rules_of(core);
  d.core = rules.core;
  d.forwarding = cycle_count(rules.forwarding);
  d.gather_blocking = factor(rules.gather_blocking);
  d.l1_way = data_size(rules.l1_way);
  d.learnt_trips = factor(rules.learnt_trips);
  d.store_holds_fma = cycle_count(rules.store_holds_fma);
  d.scheduler = {rules.scheduler,
                 rules.scheduler == core_rules().scheduler ? origin::assumed : origin::published};
  d.stray = factor(rules.stray);
  d.vector_stray = factor(rules.vector_stray);
}

constexpr cpu_level assumed_level(bandwidth read, time_span latency, int cores, bandwidth all) {
  constexpr double misses_in_flight = 12;
  constexpr double misses_to_a_set = 2;
  const bandwidth random = math::min(read, data_size(64 * misses_in_flight) / latency);
  cpu_level level;
  level.latency = latency;
  level.read = level.lone_read = read;
  level.write = level.update = 0.7 * read;
  level.strided = level.random = random;
  level.aliased = data_size(64 * misses_to_a_set) / latency;
  level.all_read = math::min(all, read * cores);
  level.all_write = 0.6 * level.all_read;
  return level;
}

}  // namespace detail

/// The caches and memory of `sheet`, with no instruction costs yet.
constexpr cpu make_cpu(const core_sheet& sheet) {
  using namespace literals;
  cpu d{.id = sheet.id, .name = sheet.name, .isa = sheet.isa, .source = sheet.source};
  d.cores = {sheet.cores, origin::datasheet};
  d.clock = sheet.clock;
  d.dispatch_width = {sheet.dispatch_width, origin::published};
  d.window = {sheet.window, origin::published};
  d.mispredict = d.loop_exit = sheet.mispredict;
  detail::take_rules(d, "");
  d.line = {sheet.line, origin::datasheet};
  d.l1 = {sheet.l1, origin::datasheet};
  d.page_walk = 4_ns;  // as on a Zen 3 in a virtual machine
  d.non_temporal = 20_GBps;
  d.dram_peak = 600_GBps;  // above any socket's, since the memory is unknown

  constexpr double sustained = 0.7;  // of a path's nominal width
  const auto per_cycle = [&sheet](double bytes) { return bandwidth(bytes * sheet.clock.value); };
  const bool l2_known = sheet.l2_latency.value > 0;
  cpu_level& l2 = d.levels[cpu_memory::l2];
  l2 = detail::assumed_level(per_cycle(sustained * math::max(32.0, sheet.l2_bytes_per_cycle)),
                             (l2_known ? sheet.l2_latency : 12_cycles) / sheet.clock, sheet.cores, 1e6_GBps);
  if (l2_known) l2.latency.from = origin::published;
  l2.size = {sheet.l2, origin::datasheet};
  l2.capacity = sheet.l2;
  l2.crowding = factor(8);
  l2.cores = {sheet.l2_cores, origin::datasheet};

  cpu_level& l3 = d.levels[cpu_memory::l3];
  l3 = detail::assumed_level(per_cycle(900 / sheet.l3_latency.value), sheet.l3_latency / sheet.clock,
                             sheet.cores, 500_GBps);
  l3.size = {sheet.l3, origin::datasheet};
  l3.capacity = 0.8 * sheet.l3;
  l3.edge = factor(4);
  l3.cores = d.cores;

  d.levels[cpu_memory::dram] =
      detail::assumed_level(20_GBps, 100_ns, sheet.cores, math::max(60_GBps, 5_GBps * sheet.cores));
  d.levels[cpu_memory::dram].cores = d.cores;
  return d;
}

constexpr cpu make_cpu(const core_sheet& sheet, list_view<port_row> rows) {
  cpu d = make_cpu(sheet);
  detail::set_costs(d, rows);
  detail::take_rules(d, sheet.id);
  return d;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
