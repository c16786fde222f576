// How NVIDIA's shared memory and L1 serve a warp's request.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/operands.hpp>
#include <rafter/program/waves/requests.hpp>

namespace rafter::model::following::sass {

/// The banks serve 32, 16 or 8 lanes a pass, for 4, 8 or 16 bytes. The wide accesses serve twice as many
/// where the lanes share their addresses in pairs.
inline std::size_t lanes_a_pass(const lane_request& r, const access_site& site) {
  if (site.shape == access_shape::matrix_rows) return 8;
  if (site.bytes <= bank_bytes) return warp_lanes;
  const auto paired = [&r](std::size_t apart) {
    for (std::size_t lane = 0; lane < warp_lanes; ++lane) {
      if (has_lane(r.lanes, lane) && has_lane(r.lanes, lane ^ apart) &&
          r.offsets[lane] != r.offsets[lane ^ apart])
        return false;
    }
    return true;
  };
  const auto lanes = static_cast<std::size_t>(line_bytes / site.bytes);
  return site.kind == access_kind::read && (paired(1) || paired(2)) ? 2 * lanes : lanes;
}

inline pass_count passes_of(const lane_request& r, const access_site& site, memory_space /*space*/) {
  pass_count passes;
  const std::size_t together = lanes_a_pass(r, site);
  for (std::size_t first = 0; first < warp_lanes; first += together)
    add_passes(passes, r, first_lanes(together) << first, site);
  return passes;
}

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
