// Which target each of AMD's resource remarks is about. They never say.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <set>
#include <string>
#include <vector>

#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io {

/// Clang compiles a file for its targets in alphabetical order, so a kernel that comes again is for the next
/// one. Only a target with matrix units counts AGPRs, which also tells them apart.
class remark_targets {
 public:
  void expect(const std::set<std::string>& targets) {
    targets_.assign(targets.begin(), targets.end());
    pass_ = 0;
    seen_.clear();
  }

  /// Commands with no remarks between them may be running side by side.
  void note_command(std::set<std::string> targets) {
    const std::set<std::string> earlier(targets_.begin(), targets_.end());
    mixed_ = awaiting_ && (mixed_ || targets != earlier);
    if (mixed_) targets.insert(earlier.begin(), earlier.end());
    expect(targets);
    awaiting_ = true;
  }

  /// Without features such as xnack; empty where the log does not settle it.
  std::string_view of(const std::string& symbol, bool counts_agprs) {
    awaiting_ = false;
    any_agprs_ = any_agprs_ || counts_agprs;
    if (targets_.size() <= 1) return targets_.empty() ? "" : plain(0);
    std::set<std::string_view> possible;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (has_agprs(plain(i)) == counts_agprs || (!any_agprs_ && !mixed_)) possible.insert(plain(i));
    }
    if (mixed_ || possible.empty()) return possible.size() == 1 ? *possible.begin() : "";
    while (seen_.contains(symbol) || !possible.contains(plain(pass_))) {
      pass_ = (pass_ + 1) % targets_.size();
      seen_.clear();
    }
    seen_.insert(symbol);
    return plain(pass_);
  }

 private:
  static bool has_agprs(std::string_view target) {
    return target == "gfx908" || target == "gfx90a" || target.starts_with("gfx94") ||
           target.starts_with("gfx95");
  }
  [[nodiscard]] std::string_view plain(std::size_t i) const {
    return std::string_view(targets_[i]).substr(0, targets_[i].find(':'));
  }

  std::vector<std::string> targets_;
  std::set<std::string> seen_;  ///< in this pass
  std::size_t pass_ = 0;
  bool awaiting_ = false;  ///< a command has had no remark yet
  bool mixed_ = false;
  bool any_agprs_ = false;  ///< this compiler is known to count them
};

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
