// A core's widths, latencies and shared pipes, from loops of one or two classes of instruction.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <rafter/kernel/point.hpp>
#include <rafter/model/predict.hpp>

namespace rafter::fitting {

/// The sets of points that are read directly rather than by least squares.
inline bool is_core_set(std::string_view set) {
  return set == "dispatch" || set == "loop" || set == "throughput" || set == "latency" || set == "mix" ||
         set == "tangle";
}

class core_fit {
 public:
  core_fit(cpu& d, const std::vector<point>& points) : d_(d), points_(points) {}

  void solve() {
    for (const point& p : points_) read_directly(p);
    for (std::size_t uops = cpu::short_loop; uops > 0; --uops) {  // a longer loop is never faster
      if (d_.loop_cycles[uops] > 0)
        d_.loop_cycles[uops - 1] = std::min(d_.loop_cycles[uops - 1], d_.loop_cycles[uops]);
    }
    assign_pipes();
  }

 private:
  struct use {
    instruction_cost* cost;
    double count;
  };
  struct unknown {
    instruction_cost* cost;
    int pipes;
    bool placed = false;
    std::vector<const point*> mixes{};
  };

  /// The classes in a loop, but for its own closing branch.
  std::vector<use> uses_in(const point& p) {
    std::vector<use> uses;
    for (const memory_access& a : p.kernel.accesses) {
      const model::instruction i = model::instruction_for(a, a.bytes);
      uses.push_back({&d_.costs[i.kind][i.width], a.count()});
    }
    for (const operation& o : p.kernel.ops) {
      if (o.kind == op::other || o.label == "loop") continue;
      const model::instruction i = model::instruction_for(o);
      uses.push_back({&d_.costs[i.kind][i.width], o.count});
    }
    return uses;
  }

  [[nodiscard]] double cycles_of(const point& p) const {
    return p.time.value * d_.clock.value * model::clock_share(view(p.kernel), d_) / p.kernel.items.total();
  }

  /// Hardware counts in whole cycles and slots, so a reading within 4% of a whole number is that number.
  static double snapped(double reading) {
    const double whole = std::round(reading);
    return std::abs(reading - whole) <= 0.04 * whole ? whole : reading;
  }

  void read_directly(const point& p) {
    if (!is_core_set(p.set) || p.set == "mix" || p.set == "tangle") return;
    const double cycles = cycles_of(p);
    if (p.set == "dispatch" || p.set == "loop") {
      double uops = 0;
      for (const operation& o : p.kernel.ops) uops += o.count;
      if (p.set == "dispatch") d_.dispatch_width = {snapped(uops / cycles), origin::fitted};
      if (p.set == "loop" && uops <= cpu::short_loop)
        d_.loop_cycles[static_cast<std::size_t>(uops)] = snapped(cycles);
      return;
    }
    const std::vector<use> uses = uses_in(p);
    if (uses.size() != 1 || uses[0].count <= 0)
      refuse(p.kernel.name, ": a point of set ", p.set, " must time one class of instruction");
    instruction_cost& cost = *uses[0].cost;
    if (p.set == "latency") {
      cost.latency = snapped(cycles / uses[0].count);
      return;
    }
    const double rate = uses[0].count / cycles;
    const int pipes = static_cast<int>(std::clamp(std::ceil(rate - 0.2), 1.0, 12.0));
    cost.hold = snapped(pipes / rate);
    cost.also = 0;
    cost.from = origin::fitted;
    std::erase_if(unknowns_, [&cost](const unknown& u) { return u.cost == &cost; });
    unknowns_.push_back({&cost, pipes});
  }

  /// Each class starts on pipes of its own. Then, most pipes first, it moves to the set that explains best
  /// how it ran beside the others.
  void assign_pipes() {
    std::stable_sort(unknowns_.begin(), unknowns_.end(),
                     [](const unknown& a, const unknown& b) { return a.pipes > b.pipes; });
    for (unknown& u : unknowns_) u.cost->pipes = 1;
    for (const point& p : points_) {
      if (p.set != "mix") continue;
      for (const use& part : uses_in(p)) {
        if (unknown* u = find(part.cost)) u->mixes.push_back(&p);
      }
    }

    if (unknowns_.empty()) return;
    d_.stray.value = d_.vector_stray.value = 0;
    for (int sweep = 0; sweep < 3; ++sweep) {
      for (unknown& u : unknowns_) place(u);
    }
    fit_stray(d_.stray);
    fit_stray(d_.vector_stray);
  }

  void fit_stray(figure<factor>& stray) {
    std::pair<double, double> best{math::huge, 0};
    for (int twentieths = 0; twentieths <= 20; ++twentieths) {
      stray.value = twentieths / 20.0;
      double error = 0;
      for (const point& p : points_)
        error += p.set == "tangle" ? std::pow(std::log(core_cycles(p) / cycles_of(p)), 2) : 0;
      best = std::min(best, {error, stray.value});
    }
    stray = {best.second, origin::fitted};
  }

  unknown* find(const instruction_cost* cost) {
    const auto found =
        std::find_if(unknowns_.begin(), unknowns_.end(), [cost](const unknown& u) { return u.cost == cost; });
    return found == unknowns_.end() ? nullptr : &*found;
  }

  void place(unknown& u) {
    pipe_set taken = 0;
    pipe_set partners = 0;
    for (const unknown& other : unknowns_) taken |= other.placed && &other != &u ? other.cost->pipes : 0;
    std::vector<std::pair<const point*, double>> evidence;
    for (const point* p : u.mixes) {
      const std::vector<use> uses = uses_in(*p);
      const unknown* partner = find(uses[uses[0].cost == u.cost ? uses.size() - 1 : 0].cost);
      if (partner == nullptr || !partner->placed) continue;
      partners |= partner->cost->pipes;
      evidence.emplace_back(p, cycles_of(*p));
    }

    constexpr double tie_break = 1e-4;  // sharing must earn its place
    double least = math::huge;
    pipe_set best = 0;
    const auto consider = [&](pipe_set shared) {
      pipe_set pipes = shared;
      for (unsigned bit = 0; bit < 64 && pipes_in(pipes) < u.pipes; ++bit)
        pipes |= (pipe_set{1} << bit) & ~taken;
      u.cost->pipes = pipes == 0 ? pipe_set{1} << 63U : pipes;
      double error = tie_break * pipes_in(shared);
      for (const auto& [p, cycles] : evidence) {
        if (error < least) error += std::abs(std::log(core_cycles(*p) / cycles));
      }
      if (error < least) best = u.cost->pipes;
      least = std::min(least, error);
    };
    for_each_subset(partners, u.pipes, 0, consider);
    u.cost->pipes = best;
    u.placed = true;
  }

  template <class Visit>
  static void for_each_subset(pipe_set rest, int most, pipe_set chosen, const Visit& visit) {
    visit(chosen);
    while (most > 0 && rest != 0) {
      const pipe_set lowest = rest & (0 - rest);
      rest ^= lowest;
      for_each_subset(rest, most - 1, chosen | lowest, visit);
    }
  }

  [[nodiscard]] double core_cycles(const point& p) const {
    const kernel_view k = view(p.kernel);
    return model::core_cycles(model::cpu_core_walk(k, d_).walk(), d_);
  }

  cpu& d_;
  const std::vector<point>& points_;
  std::vector<unknown> unknowns_;
};

}  // namespace rafter::fitting
