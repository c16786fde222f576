// Counts a whole launch from a sample of its blocks. A small one is followed whole.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/follower.hpp>

namespace rafter::model::following {

/// The block, among those that were followed, that did the most of something.
struct heaviest_block {
  block_place place{};
  double amount = 0;
};

class grid_counter {
 public:
  std::map<std::size_t, heaviest_block> heaviest;  ///< in bytes, by use
  heaviest_block longest;                          ///< in visits to basic blocks
  bool estimated = false;                          ///< blocks with different paths were left to a sample

  grid_counter(block_follower& follower, const launch_setup& launch, const effort& allowed)
      : follower_(follower),
        launch_(launch),
        allowed_(allowed.on_blocks),
        most_(allowed.in_all),
        clusters_{launch.grid.x / launch.cluster.x, launch.grid.y / launch.cluster.y,
                  launch.grid.z / launch.cluster.z} {}

  counts count() {
    const double each = std::max(sort_waves(inner_block(launch_.grid)), of_block({}).work);
    if (each * launch_.grid.total() <= allowed_) {
      if (std::optional<counts> all = of_every_cluster()) return *all;
    }
    const counts by_axes = along(2, {}, allowed_);
    return gave_up_ ? of_scattered_clusters() : by_axes;
  }

  [[nodiscard]] bool is_overspent() const { return spent_ > most_; }

  /// One that is clear of the edges that kernels guard, wrap round or clamp at.
  static block_place inner_block(const extents& grid) {
    return {grid.x * 53 / 100, grid.y * 41 / 100, grid.z * 47 / 100};
  }

  [[nodiscard]] double visits_in(const counts& c) const {
    double visits = 0;
    for (const auto& [key, t] : c.entries)
      visits += key < follower_.requests.key_of_instruction(0) ? t.times : 0;
    return visits;
  }

 private:
  /// Finds the waves that act alike, if it is worth following fewer. Returns the work that a block takes.
  double sort_waves(const block_place& place) {
    constexpr double dear_block = 3e4;
    const std::vector<counts> waves = follower_.follow(place);
    double work = 0;
    for (const counts& c : waves) work += c.work;
    const bool few = work < dear_block || work * launch_.grid.total() <= allowed_;
    if (few || !follower_.waves_are_independent()) return work;
    for (std::size_t i = 0; i < waves.size(); ++i) {
      const auto like = std::find_if(alike_.begin(), alike_.end(), [&](const std::vector<std::size_t>& kind) {
        return same(waves[kind[0]], waves[i]);
      });
      (like != alike_.end() ? *like : alike_.emplace_back()).push_back(i);
    }
    return work;
  }

  static bool same(const counts& a, const counts& b) {
    return same_fingerprint(a.path, b.path) && same_fingerprint(a.cost, b.cost);
  }

  /// The first and last wave of each kind stand for those between them, if they agree.
  counts of_block(const block_place& place) {
    std::uint64_t ends = alike_.empty() ? ~std::uint64_t{0} : 0;
    for (const auto& kind : alike_)
      ends |= std::uint64_t{1} << kind.front() | std::uint64_t{1} << kind.back();
    std::vector<counts> waves = follower_.follow(place, ends);
    std::uint64_t others = 0;
    for (const auto& kind : alike_) {
      for (std::size_t i = 1; i + 1 < kind.size(); ++i) {
        if (same(waves[kind.front()], waves[kind.back()])) {
          in_block_.add(waves[kind.front()], 1);
        } else {
          others |= std::uint64_t{1} << kind[i];
        }
      }
    }
    if (others != 0) {
      for (counts& c : follower_.follow(place, others)) waves.push_back(std::move(c));
    }
    double work = 0;
    for (const counts& c : waves) {
      in_block_.add(c, 1);
      work += c.work;
    }
    spent_ += work;
    counts block = in_block_.take(work);
    const std::size_t first_use = follower_.requests.key_of_use(0);
    for (const auto& [key, t] : block.entries) {
      if (key >= first_use && t.guessed == 0 && t.amount > heaviest[key - first_use].amount)
        heaviest[key - first_use] = {place, t.amount};
    }
    if (const double visits = visits_in(block); visits > longest.amount) longest = {place, visits};
    return block;
  }

  counts of_cluster(const block_place& cluster) {
    const extents& shape = launch_.cluster;
    if (shape.total() == 1) return of_block(cluster);
    double work = 0;
    for (std::int64_t i = 0; i < shape.x * shape.y * shape.z; ++i) {
      const counts block =
          of_block({cluster[0] * shape.x + i % shape.x, cluster[1] * shape.y + i / shape.x % shape.y,
                    cluster[2] * shape.z + i / shape.x / shape.y});
      in_cluster_.add(block, 1);
      work += block.work;
    }
    return in_cluster_.take(work);
  }

  /// Nothing if the blocks turn out to be far dearer than the first ones.
  std::optional<counts> of_every_cluster() {
    counter all;
    double work = 0;
    for (std::int64_t i = 0; i < clusters_[0] * clusters_[1] * clusters_[2]; ++i) {
      const counts cluster =
          of_cluster({i % clusters_[0], i / clusters_[0] % clusters_[1], i / clusters_[0] / clusters_[1]});
      all.add(cluster, 1);
      work += cluster.work;
      if (work > 2 * allowed_) return std::nullopt;
    }
    return all.take(work);
  }

  /// Where blocks are too dear to go axis by axis: as many as can be afforded, at the places of Roberts's R3
  /// sequence, of which any number spread evenly.
  counts of_scattered_clusters() {
    constexpr std::array<double, 3> steps{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    const double clusters = launch_.grid.total() / launch_.cluster.total();
    counter sum;
    std::set<block_place> seen;
    for (int n = 0; static_cast<double>(seen.size()) < clusters && (n < 2 || spent_ < 2 * most_); ++n) {
      block_place place{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        place[axis] = static_cast<std::int64_t>(std::fmod(0.5 + n * steps[axis], 1) *
                                                static_cast<double>(clusters_[axis]));
      if (seen.insert(place).second) sum.add(of_cluster(place), 1);
    }
    estimated = static_cast<double>(seen.size()) < clusters;
    const counts sample = sum.take();
    sum.add(sample, clusters / static_cast<double>(seen.size()));
    return sum.take();
  }

  /// The sum over `axis` and those before it, with the later ones as in `place`.
  counts along(std::size_t axis, block_place place, double work) {
    constexpr double usual_samples = 12;
    const auto size = static_cast<double>(clusters_[axis]);
    const std::function<counts(std::int64_t)> follow = [&](std::int64_t index) {
      place[axis] = index;
      gave_up_ = gave_up_ || is_overspent();
      if (gave_up_) return counts{};
      return axis == 0 ? of_cluster(place) : along(axis - 1, place, work / std::min(size, usual_samples));
    };
    sampled_sum sum(follow, of_axis_[axis]);
    counts total = sum.over(clusters_[axis], {work, 64});
    estimated = estimated || sum.estimated();
    return total;
  }

  block_follower& follower_;
  const launch_setup& launch_;
  double allowed_;
  double most_;
  double spent_ = 0;
  bool gave_up_ = false;
  block_place clusters_;
  std::vector<std::vector<std::size_t>> alike_;  ///< waves, by kind; empty if all are followed
  counter in_block_;
  counter in_cluster_;
  std::array<counter, 3> of_axis_;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
