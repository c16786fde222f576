// Which entry of a baseline each kernel or launch of this build continues. It takes linear time.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <unordered_map>
#include <unordered_set>

#include <rafter/io/checks/baseline.hpp>

namespace rafter::io::detail {

/// Entries with the same key are taken for the same. An empty key says nothing.
struct pairing_rule {
  std::string (*key)(const baseline_entry&);
  enum {
    alike,     ///< those that share the key are interchangeable
    in_order,  ///< they pair in the order of their names, if there are as many as before
    alone,     ///< only one pairs with one
  } pairs;
};

namespace identity {

inline std::string with_code(std::string name, const baseline_entry& e) {
  const std::string_view code = e.text("code");
  return code.empty() ? "" : std::move(name.append(code));
}
inline std::string name_and_code(const baseline_entry& e) { return with_code(e.name, e); }
inline std::string family_and_code(const baseline_entry& e) { return with_code(family_of(e.name), e); }
inline std::string code(const baseline_entry& e) { return with_code("", e); }
inline std::string name(const baseline_entry& e) { return has_lambda(e.name) ? "" : e.name; }
inline std::string name_and_file(const baseline_entry& e) {
  return e.text("file").empty() || has_lambda(e.name) ? "" : e.name + std::string(e.text("file"));
}
inline std::string family(const baseline_entry& e) { return family_of(e.name); }
inline std::string without_parameters(const baseline_entry& e) {
  return family_of(without_signature(e.name));
}
inline std::string function(const baseline_entry& e) {
  const std::string_view scoped = template_of(e.name);
  return std::string(scoped.substr(scoped.find_last_of(':') + 1));
}
inline std::string parameters(const baseline_entry& e) {
  return e.name.substr(std::min(e.name.rfind('('), e.name.size()));
}
inline std::string launched_kernel(const baseline_entry& e) { return std::string(e.text("kernel")); }
inline std::string launch(const baseline_entry& e) { return std::string(e.text("launch")); }
inline std::string figures(const baseline_entry& e) {
  json held = e.held;
  for (const char* key : {"code", "file", "kernel"}) held.erase(key);
  return held.empty() ? "" : parameters(e) + dump(held);
}
inline std::string anything(const baseline_entry& /*e*/) { return "*"; }

/// What survives a new release of a library, another build folder and a new lambda.
inline constexpr pairing_rule same_name[] = {{name_and_code, pairing_rule::alike},
                                             {family_and_code, pairing_rule::alike},
                                             {name_and_file, pairing_rule::alone},
                                             {name, pairing_rule::in_order},
                                             {family, pairing_rule::in_order}};

inline constexpr pairing_rule renamed[] = {
    {code, pairing_rule::alike},        {launched_kernel, pairing_rule::in_order},
    {launch, pairing_rule::alone},      {without_parameters, pairing_rule::in_order},
    {function, pairing_rule::in_order}, {figures, pairing_rule::alike},
    {parameters, pairing_rule::alone},  {anything, pairing_rule::alone}};

}  // namespace identity

class pairing {
 public:
  using entries = std::vector<const baseline_entry*>;

  /// Those that share a name, but for versions and numbers, and that nothing tells apart.
  struct namesakes {
    entries before{};
    entries now{};
  };

  entries vanished;
  entries added;
  std::vector<namesakes> confused;

  pairing(const std::vector<baseline_entry>& before, const std::vector<baseline_entry>& now)
      : vanished(sorted(before)), added(sorted(now)) {
    for (const pairing_rule& rule : identity::same_name)
      confused = apply(rule);  // the last rule's doubts stand
    for (const namesakes& group : confused) {
      taken_.insert(group.before.begin(), group.before.end());
      taken_.insert(group.now.begin(), group.now.end());
    }
    drop_taken();
  }

  void follow_renames() {
    for (const pairing_rule& rule : identity::renamed) apply(rule);
  }

  /// Null if it has none.
  [[nodiscard]] const baseline_entry* earlier(const baseline_entry& now) const {
    const auto found = earlier_.find(&now);
    return found != earlier_.end() ? found->second : nullptr;
  }

  /// Of the added names that sort beside it, so that many renames take no quadratic time.
  [[nodiscard]] std::string nearest_added(const baseline_entry& old) const {
    constexpr std::ptrdiff_t reach = 100;
    const auto at = std::lower_bound(added.begin(), added.end(), &old, by_name);
    std::vector<std::string_view> near;
    for (auto e = at - std::min(reach, at - added.begin()); e != at + std::min(reach, added.end() - at); ++e)
      near.push_back(without_signature((*e)->name));
    return io::nearest_word(without_signature(old.name), near);
  }

 private:
  static bool by_name(const baseline_entry* a, const baseline_entry* b) { return a->name < b->name; }

  static entries sorted(const std::vector<baseline_entry>& list) {
    entries all;
    all.reserve(list.size());
    for (const baseline_entry& e : list) all.push_back(&e);
    std::stable_sort(all.begin(), all.end(), by_name);
    return all;
  }

  /// Those that are left, by key and target, where both sides have some.
  [[nodiscard]] std::vector<namesakes> groups(std::string (*key)(const baseline_entry&)) const {
    std::vector<namesakes> all;
    std::unordered_map<std::string, std::size_t> place(vanished.size());
    for (std::size_t i = 0; i < vanished.size() && !added.empty(); ++i) {
      std::string own = key(*vanished[i]);
      if (own.empty()) continue;
      const auto [at, is_new] = place.try_emplace(std::move(own) + '\n' + vanished[i]->target, all.size());
      (is_new ? all.emplace_back() : all[at->second]).before.push_back(vanished[i]);
    }
    for (std::size_t i = 0; i < added.size() && !all.empty(); ++i) {
      const auto found = place.find(key(*added[i]) + '\n' + added[i]->target);
      if (found != place.end()) all[found->second].now.push_back(added[i]);
    }
    std::erase_if(all, [](const namesakes& group) { return group.now.empty(); });
    return all;
  }

  /// Returns the groups that it could not decide.
  std::vector<namesakes> apply(const pairing_rule& rule) {
    std::vector<namesakes> undecided;
    for (const auto& [before, now] : groups(rule.key)) {
      // Two kernels of one name have no order. A report without code lists them in its own.
      const bool ordered = now.size() == 1 || now[0]->name != now[1]->name || now[0]->text("code").empty();
      const bool decided =
          before.size() == now.size() && (rule.pairs == pairing_rule::in_order ? ordered : now.size() == 1);
      if (rule.pairs != pairing_rule::alike && !decided) {
        undecided.push_back({before, now});
        continue;
      }
      for (std::size_t i = 0; i < std::min(before.size(), now.size()); ++i) {
        earlier_[now[i]] = before[i];
        taken_.insert({before[i], now[i]});
      }
    }
    drop_taken();
    return undecided;
  }

  void drop_taken() {
    if (taken_.empty()) return;
    for (entries* side : {&vanished, &added})
      std::erase_if(*side, [this](const baseline_entry* e) { return taken_.contains(e); });
    taken_.clear();
  }

  std::unordered_map<const baseline_entry*, const baseline_entry*> earlier_;
  std::unordered_set<const baseline_entry*> taken_;
};

inline std::string confusion_text(const pairing::namesakes& group) {
  return fmt::format(
      "{}: cannot be told apart from its namesakes: {} changed kernels of this name were compiled, and the "
      "baseline has {}{}",
      group.now[0]->title(), group.now.size(), group.before.size(),
      has_lambda(group.now[0]->name) ? "; their lambdas may have been renumbered" : "");
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
