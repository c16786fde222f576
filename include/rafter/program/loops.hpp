// A function's innermost loops, found in its control flow.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/function.hpp>

namespace rafter::io::assembly {

struct loop_member {
  std::size_t at;     ///< into the function's code
  double weight = 1;  ///< how often it runs in a trip, taking each way of an inner branch equally often
  std::vector<std::size_t> next{};  ///< members that may follow it; 0 begins the next trip

  [[nodiscard]] bool forks() const { return next.size() > 1; }
};

struct loop {
  std::string label;
  std::vector<loop_member> body{};     ///< in an order in which they can run
  std::vector<std::size_t> prelude{};  ///< the straight code that leads into it
  int depth = 0;                       ///< of loops round it
  double heat = 0;
};

class loop_finder {
 public:
  explicit loop_finder(const function& f)
      : f_(f), next_(f.code.size()), previous_(f.code.size()), order_(f.code.size(), unseen) {
    for (std::size_t i = 0; i < f.code.size(); ++i) {
      if (!f.code[i].has(jumps) && i + 1 < f.code.size()) next_[i].push_back(i + 1);
      if (const std::size_t to = target_of(i); to < f.code.size() && !f.code[i].has(leaves))
        next_[i].push_back(to);
      if (only_sets_errno(i)) next_[i].clear();
      for (const std::size_t to : next_[i]) previous_[to].push_back(i);
    }
    link_jump_tables();
    for (std::size_t root = 0; root < f.code.size(); ++root) search(root);
  }

  /// In the order of the listing. A region between llvm-mca's markers is the only choice.
  std::vector<loop> innermost() {
    loop marked{"LLVM-MCA"};
    for (std::size_t i = 0; i < f_.code.size(); ++i) {
      if (f_.source.statements[i].marked) marked.body.push_back({i, 1, {marked.body.size() + 1}});
    }
    if (!marked.body.empty()) {
      marked.body.back().next = {0};
      return {marked};
    }

    if (latches_.size() * f_.code.size() > 200'000'000)
      refuse("the function has too many loops to search; mark one with LLVM-MCA-BEGIN and LLVM-MCA-END");
    std::vector<loop> loops;
    std::vector<int> depth(f_.code.size());
    for (const auto& [header, latches] : latches_) {
      const std::vector<std::size_t> members = members_of(header, latches);
      for (const std::size_t i : members) ++depth[i];
      if (std::none_of(members.begin() + 1, members.end(),
                       [this](std::size_t i) { return latches_.contains(i); }))
        loops.push_back(weighed(members));
    }
    for (loop& l : loops) {
      l.depth = depth[l.body[0].at] - 1;
      l.heat *= 1 + l.depth;
    }
    return loops;
  }

 private:
  static constexpr std::size_t unseen = std::string_view::npos;
  static constexpr std::size_t on_path = unseen - 1;

  [[nodiscard]] std::size_t target_of(std::size_t from) const {
    std::string_view name = f_.code[from].target;
    if (name.empty()) return unseen;
    const auto& labels = f_.source.labels;
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
    const bool backward = name.ends_with('b');  // "1b" and "1f"
    if (!is_digit(name[0]) || (!backward && !name.ends_with('f')) || f_.source.dumped) return unseen;
    name.remove_suffix(1);
    std::size_t best = unseen;
    for (auto [at, end] = labels.equal_range(name); at != end; ++at) {
      if (backward ? at->second <= from : at->second > from && best == unseen) best = at->second;
    }
    return best;
  }

  /// `functions` are separated by spaces, and may each end in "f".
  [[nodiscard]] bool calls_one_of(std::size_t i, std::string_view functions) const {
    if (!f_.code[i].has(leaves)) return false;
    const std::string_view callee = callee_of(f_.source.statements[i]);
    const std::vector<std::string_view> names = split(functions, " ");
    return std::any_of(names.begin(), names.end(), [callee](std::string_view name) {
      return callee.starts_with(name) && (callee == name || callee.substr(name.size()) == "f");
    });
  }

  /// Beside a square root instruction, compilers call the library only for a negative number.
  [[nodiscard]] bool only_sets_errno(std::size_t i) const {
    return calls_one_of(i, "sqrt") && std::any_of(f_.code.begin(), f_.code.end(), [](const instruction& one) {
             return one.kind == op::sqrt;
           });
  }

  /// A jump through a table leads to the code that nothing else leads to.
  void link_jump_tables() {
    constexpr std::size_t most_tables = 64;
    std::vector<std::size_t> cases;
    std::vector<std::size_t> tables;
    bool unreached = false;
    for (std::size_t i = 1; i < f_.code.size(); ++i) {
      unreached = previous_[i].empty() || (unreached && previous_[i].size() == 1 && is_padding(i - 1));
      if (unreached && !is_padding(i)) cases.push_back(i);
      if (f_.code[i].jumps_indirectly() && tables.size() < most_tables) tables.push_back(i);
    }
    for (const std::size_t from : tables) {
      next_[from] = cases;
      for (const std::size_t to : cases) previous_[to].push_back(from);
    }
  }

  [[nodiscard]] bool is_padding(std::size_t i) const {
    return f_.code[i].mnemonic.starts_with("nop") ||
           (f_.code[i].mnemonic == "xchg" && f_.code[i].reads.size() == 2 &&
            f_.code[i].reads[0] == f_.code[i].reads[1]);
  }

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

  /// What reaches a latch without passing the header, header first.
  [[nodiscard]] std::vector<std::size_t> members_of(std::size_t header, std::vector<std::size_t> open) const {
    std::vector<std::size_t> members{header};
    std::vector<bool> inside(f_.code.size());
    inside[header] = true;
    while (!open.empty()) {
      const std::size_t node = open.back();
      open.pop_back();
      if (inside[node] || order_[node] > order_[header]) continue;
      inside[node] = true;
      members.push_back(node);
      open.insert(open.end(), previous_[node].begin(), previous_[node].end());
    }
    std::sort(members.begin(), members.end(),
              [this](std::size_t a, std::size_t b) { return order_[a] > order_[b]; });
    return members;
  }

  /// The hot loop is taken to be the deepest one that does the most, and the widest, work a trip. One that
  /// calls anything but a maths function more likely prints or allocates.
  [[nodiscard]] loop weighed(const std::vector<std::size_t>& members) const {
    const statement& first = f_.source.statements[members[0]];
    loop l{first.label.empty() ? "line " + std::to_string(first.line) : std::string(first.label)};
    l.prelude = prelude_of(members[0]);
    std::map<std::size_t, std::size_t> place;
    for (const std::size_t i : members) {
      place[i] = l.body.size();
      l.body.push_back({i, l.body.empty() ? 1.0 : 0.0});
    }
    bool calls = false;
    for (loop_member& m : l.body) {
      for (const std::size_t to : next_[m.at]) {
        if (place.contains(to) && (place[to] == 0 || place[to] > place[m.at])) m.next.push_back(place[to]);
      }
      for (const std::size_t to : m.next)
        l.body[to].weight += to == 0 ? 0 : m.weight / static_cast<double>(m.next.size());
      const instruction& one = f_.code[m.at];
      const bool maths = calls_one_of(
          m.at, "exp exp2 expm1 log log2 log10 log1p pow sin cos sincos tan tanh atan atan2 erf sqrt");
      calls = calls || (one.has(leaves) && !maths);
      const bool slow = maths || one.kind == op::div || one.kind == op::sqrt;
      l.heat += m.weight * (slow ? 8 : 1) * std::max(1.0, one.vector_bytes() * one.memory_count / 4.0);
    }
    if (calls) l.heat /= 100;
    return l;
  }

  const function& f_;
  std::vector<std::vector<std::size_t>> next_;
  std::vector<std::vector<std::size_t>> previous_;
  std::vector<std::size_t> order_;
  std::size_t finished_ = 0;
  std::map<std::size_t, std::vector<std::size_t>> latches_;
};

/// The index of the loop that `wanted` names by label or by number from 1; of the hottest if it is empty.
inline std::size_t choose_loop(const function& f, const std::vector<loop>& loops, std::string_view wanted) {
  if (loops.empty())
    refuse(excerpt(f.source.name),
           " has no loop; mark a stretch with LLVM-MCA-BEGIN and LLVM-MCA-END to treat it as one");
  std::size_t hottest = 0;
  std::vector<std::string_view> labels;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (loops[i].label == wanted) return i;
    if (loops[i].heat > loops[hottest].heat) hottest = i;
    labels.emplace_back(loops[i].label);
  }
  if (wanted.empty()) return hottest;
  const std::size_t number = parse<std::size_t>(wanted).value_or(0);
  if (number < 1 || number > loops.size()) refuse_unknown("loop", wanted, labels);
  return number - 1;
}

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
