// The bytes that a launch may write, and of which later launches therefore know nothing.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/survey.hpp>

namespace rafter::model::following {

inline constexpr byte_range whole_buffer{0, farthest_offset};

struct written_range {
  std::string_view buffer;
  byte_range bytes;
};

inline bool writes_named_buffer(const launch_profile& p, const buffer_use& u) {
  return p.site_of(u).kind != access_kind::read && u.buffer >= first_named_buffer;
}

inline bool has_known_reach(const use_profile& u) {
  return u.total.guessed == 0 && u.reach.low < u.reach.high;
}

/// The global stores that no followed block made.
inline std::set<std::size_t> unseen_stores(const launch_profile& p) {
  std::set<std::size_t> unseen;
  for (std::size_t s = 0; s < p.kernel->code.sites.size(); ++s) {
    const access_site& site = p.kernel->code.sites[s];
    if (site.kind != access_kind::read && site.space.value_or(memory_space::global) == memory_space::global)
      unseen.insert(s);
  }
  for (const use_profile& u : p.uses) unseen.erase(u.site);
  return unseen;
}

/// A block or a trip that was not followed may make a store that the others did not, as in a search. Where
/// its buffer has other stores, only a fixed address is taken to add to theirs.
inline std::vector<written_range> written_by(const launch_profile& p) {
  std::vector<written_range> written;
  std::set<std::size_t> seen_written;
  const auto add = [&](const use_profile& u) {
    written.push_back({p.buffer_of(u).name, has_known_reach(u) ? u.reach : whole_buffer});
  };
  for (const use_profile& u : p.uses) {
    if (!writes_named_buffer(p, u)) continue;
    add(u);
    seen_written.insert(u.buffer);
  }
  const std::set<std::size_t> unseen = unseen_stores(p);
  if (p.is_exhaustive || unseen.empty()) return written;
  for (const use_profile& u : surveyor(*p.kernel, *p.launch, survey_of::any_thread).profile().uses) {
    if (unseen.contains(u.site) && writes_named_buffer(p, u) &&
        (has_known_reach(u) || !seen_written.contains(u.buffer)))
      add(u);
  }
  return written;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
