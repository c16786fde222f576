// Which instruction of a function may follow which, and the edges that close loops.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/function.hpp>

namespace rafter::io::assembly::detail {

/// `functions` are separated by spaces, and may each end in "f".
inline bool calls_one_of(const function& f, std::size_t i, std::string_view functions) {
  if (!f.code[i].has(leaves)) return false;
  const std::string_view callee = callee_of(f.source.statements[i]);
  const std::vector<std::string_view> names = split(functions, " ");
  return std::any_of(names.begin(), names.end(), [callee](std::string_view name) {
    return callee.starts_with(name) && (callee == name || callee.substr(name.size()) == "f");
  });
}

inline bool calls_maths(const function& f, std::size_t i) {
  return calls_one_of(f, i,
                      "exp exp2 expm1 log log2 log10 log1p pow sin cos sincos tan tanh atan atan2 erf sqrt");
}

/// Whether it prints, reads or allocates, which a loop that matters seldom does.
inline bool calls_housekeeping(const function& f, std::size_t i) {
  const std::string_view callee = f.code[i].has(leaves) ? callee_of(f.source.statements[i]) : "";
  const std::vector<std::string_view> parts =
      split("print put write read scan alloc free rand stream _ZNSo _Zn", " ");
  return std::any_of(parts.begin(), parts.end(),
                     [callee](std::string_view part) { return contains(callee, part); });
}

class control_flow {
 public:
  explicit control_flow(const function& f)
      : f_(f), next_(f.code.size()), previous_(f.code.size()), order_(f.code.size(), unseen) {
    for (std::size_t i = 0; i < f.code.size(); ++i) {
      const bool last =
          i + 1 == f.code.size() || f.source.statements[i + 1].part != f.source.statements[i].part;
      if (!f.code[i].has(jumps) && !last) next_[i].push_back(i + 1);
      if (const std::size_t to = target_of(i); to < f.code.size() && !f.code[i].has(leaves))
        next_[i].push_back(to);
      if (handles_rare_numbers(i)) next_[i].clear();
      if (next_[i].size() == 2) drop_way_round_masked_store(i);
      for (const std::size_t to : next_[i]) previous_[to].push_back(i);
    }
    link_jump_tables();
    for (std::size_t root = 0; root < f.code.size(); ++root) search(root);
  }

  [[nodiscard]] const std::vector<std::size_t>& next(std::size_t i) const { return next_[i]; }
  /// Whether `a` comes before `b` in an order in which all can run.
  [[nodiscard]] bool precedes(std::size_t a, std::size_t b) const { return order_[a] > order_[b]; }
  /// By their loop's header, the instructions that lead back to it.
  [[nodiscard]] const std::map<std::size_t, std::vector<std::size_t>>& latches() const { return latches_; }

  /// What reaches a latch without passing the header, header first.
  [[nodiscard]] std::vector<std::size_t> members_of(std::size_t header) const {
    std::vector<std::size_t> members{header};
    std::vector<bool> inside(f_.code.size());
    inside[header] = true;
    for (std::vector<std::size_t> open = latches_.at(header); !open.empty();) {
      const std::size_t node = open.back();
      open.pop_back();
      if (inside[node] || precedes(node, header)) continue;
      inside[node] = true;
      members.push_back(node);
      open.insert(open.end(), previous_[node].begin(), previous_[node].end());
    }
    std::sort(members.begin(), members.end(),
              [this](std::size_t a, std::size_t b) { return precedes(a, b); });
    return members;
  }

  /// What can run after `from` without going round a loop that holds it.
  [[nodiscard]] std::vector<bool> after(std::size_t from) const {
    std::vector<bool> reached(f_.code.size());
    for (std::vector<std::size_t> open{from}; !open.empty();) {
      const std::size_t node = open.back();
      open.pop_back();
      if (reached[node] || precedes(node, from)) continue;
      reached[node] = true;
      open.insert(open.end(), next_[node].begin(), next_[node].end());
    }
    return reached;
  }

  /// The straight code that leads into the loop, back to a join, a call or another loop.
  [[nodiscard]] std::vector<std::size_t> prelude_of(std::size_t header) const {
    constexpr std::size_t longest = 200;
    std::vector<std::size_t> prelude;
    for (std::size_t at = header; prelude.size() < longest && (at == header || !latches_.contains(at));) {
      std::vector<std::size_t> ways = previous_[at];
      std::erase_if(ways, [&](std::size_t from) {
        return order_[from] <= order_[at] || (is_padding(from) && previous_[from].empty());
      });
      if (ways.size() != 1 || f_.code[ways[0]].has(leaves) || !f_.code[ways[0]].known) break;
      prelude.insert(prelude.begin(), at = ways[0]);
    }
    return prelude;
  }

 private:
  static constexpr std::size_t unseen = std::string_view::npos;
  static constexpr std::size_t on_path = unseen - 1;

  [[nodiscard]] std::size_t target_of(std::size_t from) const {
    std::string_view name = f_.code[from].target;
    if (name.empty() || !f_.source.statements[from].refers_to.empty()) return unseen;  // the linker aims it
    const auto& labels = f_.source.labels;
    for (auto [at, end] = labels.equal_range(name); at != end; ++at) {
      const bool at_end = at->second == f_.code.size();
      if (at_end || f_.source.statements[at->second].part == f_.source.statements[from].part)
        return at->second;
    }
    const bool backward = name.ends_with('b');  // "1b" and "1f"
    if (!is_digit(name[0]) || (!backward && !name.ends_with('f')) || f_.source.dumped) return unseen;
    name.remove_suffix(1);
    std::size_t best = unseen;
    for (auto [at, end] = labels.equal_range(name); at != end; ++at) {
      if (backward ? at->second <= from : at->second > from && best == unseen) best = at->second;
    }
    return best;
  }

  /// Beside the instructions for a root or a complex product, compilers call the library only for a NaN.
  [[nodiscard]] bool handles_rare_numbers(std::size_t i) const {
    const auto has = [this](op kind) {
      return std::any_of(f_.code.begin(), f_.code.end(), [kind](const instruction& one) {
        return one.kind == kind && is_floating(one.type);
      });
    };
    return (calls_one_of(f_, i, "sqrt") && has(op::sqrt)) ||
           (calls_one_of(f_, i, "__mulsc3 __muldc3") && has(op::mul));
  }

  /// Compilers skip a masked store if no lane at all is on, which is rare.
  void drop_way_round_masked_store(std::size_t branch) {
    constexpr std::size_t nearby = 12;
    const auto names = [this](std::size_t i, std::string_view part) {
      return contains(f_.code[i].mnemonic, part);
    };
    std::size_t test = branch;
    while (test > 0 && branch - test < nearby && !f_.code[test].has(sets_flags)) --test;
    if (!names(test, "ptest") && !names(test, "kortest") && !names(test, "vtestp")) return;
    const std::size_t any_on = next_[branch][names(branch, "jn") ? 1 : 0];
    for (std::size_t i = any_on;
         i < std::min(any_on + nearby, f_.code.size()) && f_.code[i].kind != op::branch; ++i) {
      if (f_.code[i].stores && (names(i, "maskmov") || f_.code[i].form.ends_with("{k}")))
        next_[branch] = {any_on};
    }
  }

  /// A jump through a table leads to the code that nothing else leads to.
  void link_jump_tables() {
    constexpr std::size_t most_tables = 64;
    std::vector<std::size_t> cases;
    std::vector<std::size_t> tables;
    bool unreached = false;
    for (std::size_t i = 1; i < f_.code.size(); ++i) {
      unreached = previous_[i].empty() || (unreached && previous_[i].size() == 1 && is_padding(i - 1));
      const bool entry = f_.source.statements[i].part != f_.source.statements[i - 1].part;
      if (unreached && !is_padding(i) && !entry) cases.push_back(i);
      if (f_.code[i].jumps_indirectly() && tables.size() < most_tables) tables.push_back(i);
    }
    for (const std::size_t from : tables) {
      next_[from] = cases;
      for (const std::size_t to : cases) previous_[to].push_back(from);
    }
  }

  [[nodiscard]] bool is_padding(std::size_t i) const { return f_.code[i].mnemonic.starts_with("nop"); }

  /// Depth first, numbering in post-order. An edge to a node on the path closes a loop.
  void search(std::size_t root) {
    if (order_[root] != unseen) return;
    std::vector<std::pair<std::size_t, std::size_t>> path{{root, 0}};
    order_[root] = on_path;
    while (!path.empty()) {
      const auto [node, edge] = path.back();
      if (edge == next_[node].size()) {
        order_[node] = finished_++;
        path.pop_back();
        continue;
      }
      ++path.back().second;
      const std::size_t to = next_[node][next_[node].size() - 1 - edge];
      if (order_[to] == on_path) latches_[to].push_back(node);
      if (order_[to] != unseen) continue;
      order_[to] = on_path;
      path.emplace_back(to, 0);
    }
  }

  const function& f_;
  std::vector<std::vector<std::size_t>> next_;
  std::vector<std::vector<std::size_t>> previous_;
  std::vector<std::size_t> order_;
  std::size_t finished_ = 0;
  std::map<std::size_t, std::vector<std::size_t>> latches_;
};

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
