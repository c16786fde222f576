// Chooses the blocks and waves to count. Its cost does not grow with the items.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/observe/probes.hpp>
#include <rafter/observe/tally.hpp>

namespace rafter::model::observing {

/// A thread that is clear of the boundaries that kernels guard, wrap round or clamp at.
constexpr place inner_thread(const extents& items, const place& sizes) {
  constexpr double shares[] = {0.53, 0.41, 0.47};
  constexpr int threads[] = {5, 1, 1};
  place p;
  for (int axis = 0; axis < 3; ++axis) {
    const auto within = static_cast<int>(math::min<std::int64_t>(items[axis], sizes.at[axis]));
    p.at[axis] = math::min(threads[axis], (within - 1) / 2);
    const std::int64_t whole_blocks = items[axis] / sizes.at[axis];
    p.at[3 + axis] = static_cast<int>(shares[axis] * static_cast<double>(whole_blocks));
  }
  return p;
}

/// Places along an axis at which to see whether what holds at one holds everywhere. The ends are left out.
inline constexpr int checks_an_axis = 4;
constexpr int check_along(std::int64_t extent, int n) {
  constexpr double shares[checks_an_axis] = {0.143, 0.875, 0.337, 0.66};
  const auto at = static_cast<std::int64_t>(shares[n] * static_cast<double>(extent)) ^ (n & 1);
  return static_cast<int>(extent <= 3 ? n % extent : math::max<std::int64_t>(1, math::min(at, extent - 2)));
}

class sampler {
 public:
  constexpr sampler(probe_set& probes, tally& counts, const extents& items, int wave)
      : probes_(probes), counts_(counts), items_(items), wave_(wave), sizes_(probes.sizes()) {
    for (int axis = 0; axis < 3; ++axis)
      sizes_.at[3 + axis] = static_cast<int>(math::ceil_div(items[axis], sizes_.at[axis]));
    home_ = inner_thread(items, sizes_);
  }

  /// The block, and the blocks that have items.
  [[nodiscard]] constexpr const place& sizes() const { return sizes_; }

  /// Small grids are counted whole, and large ones sampled as far as the spare events go. Returns whether
  /// blocks that were not counted may differ from those that were.
  constexpr bool count() {
    constexpr double most_blocks = 512;
    constexpr double enough_blocks = 128;
    count_block(home_);
    const double blocks = 1.0 * sizes_.at[3] * sizes_.at[4] * sizes_.at[5];
    const double affordable = math::min(spare_events() / math::max(1.0, counts_.spent), most_blocks);
    if (blocks <= math::max(1.0, affordable)) {
      for (int id = 0; id < blocks; ++id) {
        if (id != index_in(home_, sizes_, 3)) count_block(with_index({}, id, sizes_, 3));
      }
      return false;
    }
    const bool alike = blocks_are_alike();
    if (!std::is_constant_evaluated() && affordable >= 2) {  // the first block is no part of an even sample
      for (site_tally& t : counts_.sites) t = site_tally{.seen_at = t.seen_at};
      counts_.items = counts_.barriers = 0;
      for (int n = 0; n < affordable; ++n) count_block(spread(n, sizes_));
    }
    if (!alike && (affordable < enough_blocks || std::is_constant_evaluated())) weigh_by_threads();
    return !alike;
  }

 private:
  /// Events that may be spent on running more than the few waves and blocks that are needed.
  static constexpr double spare_events() { return std::is_constant_evaluated() ? 1200 : 2e7; }

  /// Fibonacci numbers, which spread best.
  static constexpr int sampled_threads() { return std::is_constant_evaluated() ? 34 : 233; }

  [[nodiscard]] constexpr int threads() const { return sizes_.at[0] * sizes_.at[1] * sizes_.at[2]; }

  [[nodiscard]] constexpr bool has_item(const place& p) const {
    return std::int64_t{p.at[3]} * sizes_.at[0] + p.at[0] < items_.x &&
           std::int64_t{p.at[4]} * sizes_.at[1] + p.at[1] < items_.y &&
           std::int64_t{p.at[5]} * sizes_.at[2] + p.at[2] < items_.z;
  }

  constexpr bool blocks_are_alike() {
    const std::uint64_t usual = probes_.at(home_).signature;
    for (int axis = 3; axis < 6; ++axis) {
      for (int n = 0; n <= checks_an_axis && sizes_.at[axis] > 1; ++n) {
        place other = home_;
        other.at[axis] =
            n < checks_an_axis ? check_along(sizes_.at[axis], n) : (home_.at[axis] + 1) % sizes_.at[axis];
        if (has_item(other) && probes_.at(other).signature != usual) return false;
      }
    }
    return true;
  }

  /// Where blocks differ and few can be counted, single threads tell how often each site runs.
  constexpr void weigh_by_threads() {
    constexpr int most_extra_blocks = 4;
    struct sums {
      double events = 0;
      double threads = 0;
      bool varies = false;
    };
    detail::growing_list<sums> seen;
    double with_items = 0;
    int extra_blocks = 0;
    for (int n = 1; n <= sampled_threads(); ++n) {
      const place p = spread(n, sizes_);
      if (!has_item(p)) continue;
      ++with_items;
      const probe usual = probes_.at(with_index(home_, index_in(p, sizes_), sizes_));
      const probe here = probes_.at(p);
      seen.resize(math::max(seen.size(), static_cast<std::size_t>(math::max(here.sites, usual.sites))));
      bool new_work = false;
      for (std::size_t i = 0; i < seen.size(); ++i) {
        const std::int64_t times = probes_.of(here, static_cast<int>(i)).times;
        const std::int64_t usually = probes_.of(usual, static_cast<int>(i)).times;
        seen[i] = {seen[i].events + static_cast<double>(times), seen[i].threads + (times > 0 ? 1 : 0),
                   seen[i].varies || times != usually};
        const bool uncounted = i >= counts_.sites.size() || counts_.sites[i].events == 0;
        new_work = new_work || (times > 0 && (uncounted || (usually == 0 && extra_blocks == 0)));
      }
      if (new_work && extra_blocks++ < most_extra_blocks) count_block(p);
    }
    for (std::size_t i = 0; i < seen.size() && i < counts_.sites.size(); ++i) {
      site_tally& t = counts_.sites[i];
      if (!seen[i].varies || t.events == 0) continue;
      const double events = math::max(0.5, seen[i].events) / with_items * counts_.items;
      t.slots *= events / t.events;
      t.events = events;
      t.threads = math::max(0.5, seen[i].threads) / with_items * counts_.items;
    }
  }

  /// Counts every wave, unless that is dear: then one stands for all whose first lanes act alike.
  constexpr void count_block(const place& block) {
    const int waves = (threads() + wave_ - 1) / wave_;
    const auto signature = [&](int wave, int lane) {
      return probes_.at(with_index(block, wave * wave_ + lane, sizes_)).signature;
    };
    const bool by_kind =
        waves > 2 && threads() % wave_ == 0 && has_item(with_index(block, threads() - 1, sizes_)) &&
        math::max(probes_.at(home_).events, probes_.at(with_index(home_, 0, sizes_)).events) * threads() >
            spare_events();
    bool counted[32]{};
    int barriers = 0;
    for (int w = 0; w < waves; ++w) {
      if (counted[w]) continue;
      counted_wave one{with_index(block, w * wave_, sizes_), math::min(wave_, threads() - w * wave_), 0, 1,
                       w * wave_};
      int last = w;
      for (int other = waves - 1; by_kind && other > w && last == w; --other)
        last = !counted[other] && signature(other, 0) == signature(w, 0) ? other : w;
      if (last > w && signature(last, wave_ - 1) == signature(w, wave_ - 1)) {
        // Where even a thread of each wave is too dear, the next and the middle one speak for the rest.
        const bool all_alike = probes_.at(one.first).events * waves > 4 * spare_events() &&
                               signature(w + 1, 0) == signature(w, 0) &&
                               signature((w + last) / 2, 0) == signature(w, 0);
        for (int other = w + 1; other <= last; ++other) {
          if (counted[other] || (!all_alike && signature(other, 0) != signature(w, 0))) continue;
          counted[other] = true;
          ++one.weight;
        }
        one.last_like_it = last * wave_;
      }
      for (int lane = 0; lane < one.lanes; ++lane) {
        if (by_kind || has_item(with_index(block, w * wave_ + lane, sizes_)))
          one.with_items |= std::uint64_t{1} << lane;
      }
      const int passed = counts_.count(one);
      if (w > 0 && passed != barriers)
        refuse("threads of one block pass unequal numbers of barriers: ", barriers, " and ", passed);
      barriers = passed;
    }
  }

  probe_set& probes_;
  tally& counts_;
  extents items_;
  int wave_;
  place sizes_;
  place home_;
};

}  // namespace rafter::model::observing
#include <rafter/base/restore_macros.inc>
