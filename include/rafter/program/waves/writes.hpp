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

/// Whether a block or a trip that was not followed may make a store that the others did not.
inline bool may_miss_store(const launch_profile& p) {
  std::set<const access_site*> seen;
  for (const use_profile& u : p.uses) seen.insert(&p.site_of(u));
  return !p.is_exhaustive && std::ranges::any_of(p.kernel->code.sites, [&seen](const access_site& site) {
    return site.kind != access_kind::read &&
           site.space.value_or(memory_space::global) == memory_space::global && !seen.contains(&site);
  });
}

/// A store that was never seen, such as that of a search, is entered by force to learn its buffer.
inline std::vector<written_range> written_by(const launch_profile& p) {
  std::vector<written_range> written;
  std::set<std::size_t> buffers;
  for (const use_profile& u : p.uses) {
    if (!writes_named_buffer(p, u)) continue;
    const bool is_known = u.total.guessed == 0 && u.reach.low < u.reach.high;
    written.push_back({p.buffer_of(u).name, is_known ? u.reach : whole_buffer});
    buffers.insert(u.buffer);
  }
  if (!may_miss_store(p)) return written;
  for (const use_profile& u : surveyor(*p.kernel, *p.launch).profile().uses) {
    if (writes_named_buffer(p, u) && buffers.insert(u.buffer).second)
      written.push_back({p.buffer_of(u).name, whole_buffer});
  }
  return written;
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
