// How often each loop of a function runs. Compilers write one loop of the source several times over.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/sizes.hpp>

namespace rafter::io::assembly::detail {

enum class loop_role {
  main,
  remainder,    ///< finishes what a wider loop leaves
  alternative,  ///< runs in place of a hotter one, as when arrays overlap
};

struct loop_weight {
  loop_role role = loop_role::main;
  double trips = 1;      ///< each time that it is entered
  bool assumed = false;  ///< `trips` is a guess
  double runs = 0;       ///< trips in one call of the function
};

/// Compilers also clamp one integer with vector instructions, after moving it over. Those do not count.
inline int widest_bytes(const function& f, const loop& l) {
  std::array<bool, register_count> has_one_integer{};
  const auto is_one_integer = [&](int r) {
    return r >= 0 && has_one_integer.at(static_cast<std::size_t>(r));
  };
  int widest = 8;
  for (const bool counting : {false, true}) {  // the move may come later in the trip
    for (const loop_member& m : l.body) {
      const instruction& i = f.code[m.at];
      const bool moves_over = is_among(i.mnemonic, " movd vmovd ") && !i.memory;
      const bool is_scalar =
          moves_over || (i.kind != op::shuffle && i.widest == 16 &&
                         !(i.memory && i.memory->base != no_register && i.memory->symbol.empty()) &&
                         std::any_of(i.reads.begin(), i.reads.end(), is_one_integer));
      for (const int r : i.writes) {
        if (is_vector(r)) has_one_integer.at(static_cast<std::size_t>(r)) = is_scalar;
      }
      if (counting && !is_scalar) widest = std::max(widest, i.vector_bytes());
    }
  }
  return widest;
}

class loop_weigher {
 public:
  loop_weigher(const function& f, const control_flow& flow, const std::vector<loop>& loops,
               const sized_nest& sizes)
      : f_(f), loops_(loops), sizes_(sizes), heat_(loops.size()), widest_(loops.size()) {
    for (std::size_t n = 0; n < loops.size(); ++n) {
      if (loops.size() <= most_weighed_loops) {
        const std::vector<bool> after = flow.after(loops[n].body[0].at);
        std::vector<bool>& leads = leads_to_.emplace_back();
        for (const loop& other : loops) leads.push_back(after[other.body[0].at]);
      }
      for (std::optional<std::size_t> at = n; at; at = loops[*at].parent) {
        heat_[*at] = std::max(heat_[*at], loops[n].heat);
        widest_[*at] = std::max(widest_[*at], widest_bytes(f, loops[n]));
      }
    }
  }

  [[nodiscard]] std::vector<loop_weight> weigh() const {
    std::vector<loop_weight> weights(loops_.size());
    for (std::size_t n = 0; n < loops_.size(); ++n) weights[n] = trips_of(n);
    for (std::size_t n = 0; n < loops_.size(); ++n) {
      for (std::size_t other = 0; other < leads_to_.size() && weights[n].role == loop_role::main; ++other) {
        const bool hotter = std::pair(heat_[other], n) > std::pair(heat_[n], other);
        if (hotter && are_siblings(n, other) && !leads_to_[n][other] && !leads_to_[other][n] &&
            weights[other].role != loop_role::remainder)
          weights[n].role = loop_role::alternative;
        // Such a loop only skips the rows of a nest whose rows are empty.
        const bool skips = sizes_.may_be_left_at_once(n) && !loops_[n].has_inner_loops();
        if (hotter && skips && are_siblings(n, other)) weights[n].role = loop_role::alternative;
      }
    }
    for (std::size_t n = 0; n < loops_.size(); ++n) {
      weights[n].runs = 1;
      for (std::optional<std::size_t> at = n; at; at = loops_[*at].parent) {
        // Compilers guard a counted loop against no trips at all, so the way round it means nothing.
        const double entered = sizes_.is_counted(*at) ? 1 : loops_[*at].entered;
        weights[n].runs *= weights[*at].role == loop_role::alternative ? 0 : entered * weights[*at].trips;
      }
    }
    return weights;
  }

 private:
  [[nodiscard]] bool are_siblings(std::size_t a, std::size_t b) const {
    const auto part = [this](std::size_t n) { return f_.source.statements[loops_[n].body[0].at].part; };
    return a != b && loops_[a].parent == loops_[b].parent && part(a) == part(b);
  }

  /// Where the code does not tell, these are rules of thumb.
  [[nodiscard]] loop_weight trips_of(std::size_t n) const {
    constexpr double longest_remainder = 64;
    constexpr double sparse_row = 16;
    constexpr double search = 4;
    const std::optional<double> known = sizes_.trips(n);
    const bool doubtful = sizes_.is_doubtful(n);
    for (std::size_t other = 0; other < leads_to_.size() && (doubtful || known < longest_remainder);
         ++other) {
      const bool larger =
          widest_[other] > widest_[n] || (heat_[other] > heat_[n] && (known == 1 || widest_[n] > 8));
      // Neither a loop that its data ends, nor a long one after a table of fixed size, finishes another's
      // work.
      const bool is_own_work =
          doubtful && (sizes_.has_fixed_trips(other) || (!sizes_.is_counted(n) && sizes_.is_counted(other)));
      if (are_siblings(n, other) && larger && !is_own_work && (leads_to_[other][n] || known == 1))
        return {loop_role::remainder, doubtful ? 1 : *known, true};
    }
    if (known) return {loop_role::main, *known, sizes_.has_assumed_trips(n)};
    if (!loops_[n].parent) return {loop_role::main, sizes_.size * 8 / widest_[n], true};
    const bool beside_vectors =
        widest_bytes(f_, loops_[*loops_[n].parent]) > widest_[n];  // it handles rare finds
    return {loop_role::main, beside_vectors ? 1 : (sizes_.is_counted(n) ? sparse_row : search), true};
  }

  const function& f_;
  const std::vector<loop>& loops_;
  const sized_nest& sizes_;
  std::vector<double> heat_;  ///< these two are of a loop with those inside it
  std::vector<int> widest_;
  std::vector<std::vector<bool>> leads_to_;
};

}  // namespace rafter::io::assembly::detail

template <>
struct rafter::names<rafter::io::assembly::detail::loop_role> {
  static constexpr const char* values[] = {"main", "remainder", "alternative"};
};
#include <rafter/base/restore_macros.inc>
