// Looks for a padding and an XOR swizzle that spread an array's accesses over the banks of shared memory.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/profile.hpp>

namespace rafter::model::following {

/// Where an array's bytes go instead.
struct bank_layout {
  std::int64_t row = 0;  ///< bytes after each of which comes `padding`; 0 for a swizzle
  std::int64_t padding = 0;
  int bits = 0;  ///< as CuTe's Swizzle<bits, base, shift> has them, but counted in bytes
  int base = 0;
  int shift = 0;

  [[nodiscard]] std::int64_t mask() const { return ((std::int64_t{1} << bits) - 1) << base; }
  [[nodiscard]] std::int64_t operator()(std::int64_t offset) const {
    return row > 0 ? offset + offset / row * padding : offset ^ (offset >> shift & mask());
  }
};

struct bank_remedy {
  bank_layout layout{};
  std::map<std::size_t, double> passes{};  ///< of each of the array's uses afterwards
  double total = 0;
};

class bank_solver {
 public:
  /// The array is whatever overlaps the addresses of the use `worst`, or overlaps that in turn.
  bank_solver(const launch_profile& p, std::size_t worst)
      : p_(p), worst_(worst), array_(p.uses[worst].reach) {
    for (std::size_t before = none; before != uses_.size();) {
      before = uses_.size();
      uses_.clear();
      for (std::size_t i = 0; i < p.uses.size(); ++i) {
        const use_profile& u = p.uses[i];
        if (u.buffer != shared_window || u.reach.low >= array_.high || u.reach.high <= array_.low) continue;
        uses_.push_back(i);
        array_.cover(u.reach);
        widest_ = std::max(widest_, p.site_of(u).bytes);
      }
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& uses() const { return uses_; }

  /// Each keeps the widest access whole and aligned.
  [[nodiscard]] std::optional<bank_remedy> padding() const {
    std::int64_t pitch = line_bytes << 20;  // between the lanes' rows, which is tried before any other length
    const lane_request& r = p_.uses[worst_].first;
    for (const std::size_t lane : lanes_in{r.lanes}) {
      const std::int64_t apart = std::abs(r.offsets[lane] - r.offsets[first_lane(r.lanes)]);
      if (apart >= line_bytes / 2 && apart % widest_ == 0) pitch = std::min(pitch, apart);
    }
    const std::int64_t rows[] = {pitch, 2048, 1024, 512, 256, 128, 64, 32};
    std::vector<bank_layout> layouts;
    for (std::int64_t padding = widest_; padding <= line_bytes / 2; padding *= 2) {
      for (const std::int64_t row : rows) layouts.push_back({row, padding});
    }
    return best_of(layouts);
  }

  [[nodiscard]] std::optional<bank_remedy> swizzle() const {
    constexpr int bank_bits = 7;  // of an offset, which choose among the banks
    std::vector<bank_layout> layouts;
    for (int bits = 1; bits <= 5; ++bits) {
      for (int base = std::countr_zero(static_cast<unsigned>(widest_)); base + bits <= bank_bits; ++base) {
        for (int shift = std::max(bits, bank_bits - base); base + shift <= 13; ++shift)
          layouts.push_back({0, 0, bits, base, shift});
      }
    }
    return best_of(layouts);
  }

 private:
  /// Over at most so many of the requests that were recorded, evenly spaced.
  [[nodiscard]] double passes_of(std::size_t use, const bank_layout& layout,
                                 std::size_t most_requests) const {
    const use_profile& u = p_.uses[use];
    double passes = 0;
    double requests = 0;
    const std::size_t all = u.shared_requests->size();
    const std::size_t stride = (all - 1) / most_requests + 1;
    for (std::size_t n = stride / 2; n < all; n += stride) {
      auto [r, times] = (*u.shared_requests)[n];
      for (std::int64_t& offset : r.offsets) offset = layout(std::max<std::int64_t>(0, offset - array_.low));
      passes += times * cost_of(r, p_.site_of(u), memory_space::shared).passes;
      requests += times;
    }
    return passes / requests * u.total.times;
  }

  /// A few requests rank the layouts, and all of them check the best. It must remove half the conflicts or
  /// more.
  [[nodiscard]] std::optional<bank_remedy> best_of(const std::vector<bank_layout>& layouts) const {
    constexpr std::size_t ranking_uses = 12;
    constexpr std::size_t checked_layouts = 3;
    if (std::any_of(uses_.begin(), uses_.end(),
                    [this](std::size_t use) { return !p_.uses[use].shared_requests; }))
      return std::nullopt;
    const std::size_t stride = uses_.size() / ranking_uses + 1;
    std::vector<std::pair<double, std::size_t>> ranked;
    for (const bank_layout& layout : layouts) {
      double passes = passes_of(worst_, layout, 12);
      for (std::size_t i = 0; i < uses_.size(); i += stride) passes += passes_of(uses_[i], layout, 1);
      ranked.emplace_back(passes, ranked.size());
    }
    std::sort(ranked.begin(), ranked.end());
    double enough = 0;
    for (const std::size_t use : uses_)
      enough += (p_.uses[use].total.passes + p_.uses[use].total.least_passes) / 2;
    std::optional<bank_remedy> best;
    for (std::size_t n = 0; n < std::min(checked_layouts, ranked.size()); ++n) {
      bank_remedy remedy{layouts[ranked[n].second]};
      for (const std::size_t use : uses_)
        remedy.total += remedy.passes[use] = passes_of(use, remedy.layout, none);
      if (best ? remedy.total < best->total * (1 - 1e-9) : remedy.total <= enough * (1 + 1e-9))
        best = std::move(remedy);
    }
    return best;
  }

  const launch_profile& p_;
  std::size_t worst_;
  byte_range array_;
  std::vector<std::size_t> uses_;
  int widest_ = bank_bytes;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
