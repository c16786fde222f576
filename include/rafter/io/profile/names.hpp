// A kernel's name in a form that all profilers' spellings of it share.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <rafter/io/compiled/entries.hpp>
#include <rafter/text/kernel_names.hpp>

namespace rafter::io::profile::detail {

/// Profilers spell template arguments differently: Nsight has `(int)3` and `(bool)1` for `3` and `true`.
inline std::string comparable_name(std::string_view name) {
  if (name.ends_with(" [clone .kd]")) name.remove_suffix(std::string_view(" [clone .kd]").size());
  if (name.ends_with(".kd")) name.remove_suffix(3);
  if (name.starts_with("void ")) name.remove_prefix(5);        // also of a name that is cut short
  if (name.starts_with("unnamed>::")) name.remove_prefix(10);  // as Nsight Compute leaves it
  std::string text = io::detail::family_of(io::detail::source_name(name));
  for (const auto& [spelt, plain] : {std::pair<std::string_view, const char*>("(anonymous namespace)::", ""),
                                     {"<unnamed>::", ""},
                                     {"true", "1"},
                                     {"false", "0"}}) {
    for (std::size_t at = 0; (at = text.find(spelt)) != std::string::npos;)
      text.replace(at, spelt.size(), plain);
  }
  for (std::size_t open = 0; (open = text.find('(')) != std::string::npos;)
    text.erase(open, text.find(')', open) - open + 1);
  return io::detail::plain_name(text);
}

/// Remembers the names that it has met lately, since a trace repeats a few.
class comparable_names {
 public:
  /// The result lasts until the next call.
  const std::string& operator()(std::string_view name) {
    constexpr std::size_t most_bytes = std::size_t{4} << 20U;
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
    if ((bytes_ += name.size() + sizeof(std::string)) > most_bytes) *this = {};
    return known_[std::string(name)] = comparable_name(name);
  }

 private:
  std::map<std::string, std::string, std::less<>> known_;
  std::size_t bytes_ = 0;
};

}  // namespace rafter::io::profile::detail
#include <rafter/base/restore_macros.inc>
