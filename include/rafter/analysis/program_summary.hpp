// Where a sequence's time goes, and what would shorten it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <vector>

#include <rafter/kernel/access.hpp>

namespace rafter::describing {

/// All the steps of one name, or of one range.
struct program_part {
  std::string_view name;
  double runs = 0;
  time_span duration{};               ///< of all the runs
  double share = 0;                   ///< of the whole time
  resource bound = resource::launch;  ///< of the step that takes most of it
  std::vector<std::string_view> findings{};
};

struct saving {
  std::string_view id;  ///< "graph", "fuse", "pageable_copies", or a finding's
  std::string subject;  ///< the kernels that it is about, if any
  std::string_view fix;
  time_span saved{};
  source_line where{};
};

/// Each list has the largest first.
struct program_summary {
  std::vector<program_part> kernels{};  ///< copies and opaque steps too
  std::vector<program_part> ranges{};
  std::vector<saving> savings{};  ///< each by itself: they do not add up
  bool once = false;
};

}  // namespace rafter::describing
#include <rafter/base/restore_macros.inc>
