// Port pressure: a set of pipes is busy for the work that only it can run, over its size.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/small_list.hpp>
#include <rafter/device/cpu.hpp>

namespace rafter::model {

class port_pressure {
 public:
  /// A scheduler picks a pipe before it knows which will be free. A stray share of the work that has a choice
  /// is placed blindly, and so also lands on pipes that other work needs.
  constexpr port_pressure(double stray, double vector_stray) : stray_(stray), vector_stray_(vector_stray) {}

  constexpr void add(pipe_set pipes, double cycles, resource name) {
    if (pipes == 0 || cycles == 0) return;
    for (demand& d : demands_) {
      if (d.pipes != pipes || d.name != name) continue;
      d.cycles += cycles;
      return;
    }
    demands_.push_back({pipes, cycles, name});
  }

  /// Raises `cycles` to each set's time. Only unions of sets that share a pipe can be the busiest.
  constexpr void report(enum_map<resource, double>& cycles) const {
    small_list<pipe_set, most_sets> sets;
    const auto note = [&sets](pipe_set set) {
      for (const pipe_set known : sets) {
        if (known == set) return;
      }
      if (sets.size() < most_sets) sets.push_back(set);
    };
    for (const demand& d : demands_) note(d.pipes);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      weigh(sets[i], cycles);
      for (const demand& d : demands_) {
        if ((d.pipes & sets[i]) != 0 && (d.pipes & ~sets[i]) != 0) note(d.pipes | sets[i]);
      }
    }
  }

 private:
  struct demand {
    pipe_set pipes = 0;
    double cycles = 0;
    resource name = resource::integer;
  };
  static constexpr std::size_t most_sets = 96;

  /// Work that lands on `set` though it could go elsewhere. The more the set stands out, the less does.
  [[nodiscard]] constexpr double strayed(pipe_set set, double confined) const {
    double total = 0;
    for (const demand& d : demands_) {
      if ((d.pipes & set) == 0 || (d.pipes & ~set) == 0 || d.name == resource::load ||
          d.name == resource::store)
        continue;
      const double stray = d.name == resource::integer || d.name == resource::branch ? stray_ : vector_stray_;
      const double evenness = (d.cycles + confined) / pipes_in(d.pipes | set) / (confined / pipes_in(set));
      total += stray * math::min(1.0, evenness) * d.cycles * pipes_in(d.pipes & set) / pipes_in(d.pipes);
    }
    return total;
  }

  /// A set goes by the name of the largest demand for exactly its pipes, else of the largest inside it.
  constexpr void weigh(pipe_set set, enum_map<resource, double>& cycles) const {
    double confined = 0;
    const demand* owner = nullptr;
    for (const demand& d : demands_) {
      if ((d.pipes & ~set) != 0) continue;
      confined += d.cycles;
      cycles[d.name] = math::max(cycles[d.name], d.cycles / pipes_in(d.pipes));
      const bool as_exact = owner != nullptr && (d.pipes == set) == (owner->pipes == set);
      if (owner == nullptr || (as_exact ? d.cycles > owner->cycles : d.pipes == set)) owner = &d;
    }
    if (owner != nullptr)
      cycles[owner->name] =
          math::max(cycles[owner->name], (confined + strayed(set, confined)) / pipes_in(set));
  }

  double stray_;
  double vector_stray_;
  small_list<demand, 64> demands_;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
