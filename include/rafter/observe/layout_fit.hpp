// The layout that a site's first addresses follow over the threads of a block and over the blocks.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/observe/sampler.hpp>

namespace rafter::model::observing {

/// A stride for each axis, or else modes of the linear index.
struct index_fit {
  std::int64_t strides[3]{};
  bool solved[3]{};
  describing::layout nested{};
};

struct address_fit {
  bool found = false;
  bool exact = true;  ///< no thread fell out of line, as those that clamp or wrap at an edge do
  index_fit threads{};
  index_fit blocks{};
  std::int64_t shift = 0;  ///< from the first thread of the launch to the one that it was fitted at
};

class layout_finder {
 public:
  /// `at` is a thread that comes to the site, in a launch whose working part has these `sizes`.
  constexpr layout_finder(probe_set& probes, int site, const place& at, const place& sizes)
      : probes_(probes), site_(site), at_(at), sizes_(sizes), own_(probes.at(at, site)) {}

  constexpr address_fit find(bool over_blocks) {
    if (own_.times == 0 || !fit_index(fit_.threads, 0) || (over_blocks && !fit_index(fit_.blocks, 3)))
      return {};
    fit_.shift = distance_of(at_);
    int misfits = 0;
    for (int n = 1; n <= checks_an_axis; ++n) {
      const place p = spread(n, sizes_);
      misfits += agrees(p, distance_of(p) - fit_.shift) ? 0 : 1;
    }
    fit_.found = misfits <= 1;
    return fit_;
  }

 private:
  [[nodiscard]] constexpr std::int64_t distance_of(const place& p) const {
    return distance_of(fit_.threads, p, 0) + distance_of(fit_.blocks, p, 3);
  }

  [[nodiscard]] constexpr std::int64_t distance_of(const index_fit& f, const place& p, int first) const {
    std::int64_t distance = 0;
    std::int64_t index = index_in(p, sizes_, first);
    for (int i = 0; i < f.nested.given; index /= f.nested.modes[i++].extent)
      distance += index % f.nested.modes[i].extent * f.nested.modes[i].stride;
    for (int axis = 0; axis < 3 && f.nested.given == 0; ++axis)
      distance += p.at[first + axis] * f.strides[axis];
    return distance;
  }

  /// A thread that does not come to the site contradicts nothing.
  constexpr bool agrees(const place& p, std::int64_t distance) {
    const sample s = probes_.at(p, site_);
    const bool fits = s.times == 0 || (s.first - own_.first == distance &&
                                       (s.times != own_.times || s.last - own_.last == distance));
    fit_.exact = fit_.exact && fits;
    return fits;
  }

  /// `first` is 0 for threads and 3 for blocks.
  constexpr bool fit_index(index_fit& f, int first) {
    const bool was_exact = fit_.exact;
    if (fit_axis(f, first, 0) && fit_axis(f, first, 1) && fit_axis(f, first, 2)) return true;
    fit_.exact = was_exact;
    if (!fit_modes(f.nested, first)) return false;
    int misfits = 0;
    for (int n = 0; n < checks_an_axis; ++n) {
      const place p = with_index(at_, check_along(count(first), n), sizes_, first);
      misfits += agrees(p, distance_of(f, p, first) - distance_of(f, at_, first)) ? 0 : 1;
    }
    return misfits == 0;
  }

  /// Takes the stride from `p`, if that comes to the site. Returns false if no whole stride leads there.
  constexpr bool solve_from(index_fit& f, int first, int axis, const place& p) {
    const sample s = probes_.at(p, site_);
    if (s.times == 0) return true;
    const int moved = p.at[first + axis] - at_.at[first + axis];
    if ((s.first - own_.first) % moved != 0) return false;
    f.strides[axis] = (s.first - own_.first) / moved;
    f.solved[axis] = true;
    return true;
  }

  constexpr bool fit_axis(index_fit& f, int first, int axis) {
    const int i = first + axis;
    const int extent = sizes_.at[i];
    place p = at_;
    for (int moved = 1; moved < extent && -moved < extent && !f.solved[axis];
         moved = moved > 0 ? -moved : -2 * moved) {
      p.at[i] = at_.at[i] + moved;
      if (p.at[i] >= 0 && p.at[i] < extent && !solve_from(f, first, axis, p)) return false;
    }
    if (first > 0 && !f.solved[axis]) fit_lone_block(f, axis);
    int misfits = 0;
    for (int n = 0; n < checks_an_axis && f.solved[axis] && extent > 2; ++n) {
      p.at[i] = check_along(extent, n);
      misfits += agrees(p, (p.at[i] - at_.at[i]) * f.strides[axis]) ? 0 : 1;
    }
    // Among few, one that falls out of line is a mode of its own.
    return misfits == 0 || (misfits == 1 && extent > 8);
  }

  /// A block whose neighbours do not come to the site may lie on an edge that has a twin, or on the diagonal.
  constexpr void fit_lone_block(index_fit& f, int axis) {
    const int i = 3 + axis;
    place others[3]{at_, at_, at_};
    others[0].at[i] = sizes_.at[i] - 1 - at_.at[i];
    for (int along = 3; along <= i && axis == 1 && !f.solved[0]; ++along) {
      others[1].at[along] = math::min(at_.at[along] + 1, sizes_.at[along] - 1);
      others[2].at[along] = math::max(at_.at[along] - 1, 0);
    }
    for (const place& p : others) {
      if (p.at[i] != at_.at[i] && !f.solved[axis]) solve_from(f, 3, axis, p);
    }
  }

  [[nodiscard]] constexpr std::int64_t count(int first) const {
    return std::int64_t{sizes_.at[first]} * sizes_.at[first + 1] * sizes_.at[first + 2];
  }

  /// Each mode runs from index 0 for as long as its addresses stay evenly spaced, which bisection finds.
  constexpr bool fit_modes(describing::layout& modes, int first) {
    const auto at_index = [&](std::int64_t index) {
      return probes_.at(with_index(at_, index, sizes_, first), site_);
    };
    const sample origin = at_index(0);
    for (std::int64_t unit = 1; unit < count(first); unit *= modes.modes[modes.given - 1].extent) {
      if (origin.times == 0 || modes.given == limits::layout_modes) return false;
      const std::int64_t steps = math::ceil_div(count(first), unit);
      const sample next = at_index(unit);
      const std::int64_t stride = next.times > 0 ? next.first - origin.first : 0;
      const auto continues = [&](std::int64_t step) {  // a run of idle threads counts as standing still
        const sample s = at_index(step * unit);
        return next.times == 0 ? s.times == 0 : s.times > 0 && s.first == origin.first + step * stride;
      };
      std::int64_t end = 2;
      while (end < steps && continues(end)) end *= 2;
      std::int64_t straight = end / 2;
      end = math::min(end, steps);
      if (end - straight > 1 && continues(end - 1)) straight = end - 1;
      while (end - straight > 1) {
        const std::int64_t middle = straight + (end - straight) / 2;
        (continues(middle) ? straight : end) = middle;
      }
      modes.push_back({end, stride});
    }
    return true;
  }

  probe_set& probes_;
  int site_;
  place at_;
  place sizes_;
  sample own_;
  address_fit fit_;
};

}  // namespace rafter::model::observing
#include <rafter/base/restore_macros.inc>
