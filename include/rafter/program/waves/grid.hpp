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
  bool followed_all = false;
  extents busy;  ///< the corner of the grid beyond which blocks leave at once, if the others are dear

  grid_counter(block_follower& follower, const launch_setup& launch, const effort& allowed)
      : busy(launch.grid),
        follower_(follower),
        launch_(launch),
        allowed_(allowed.on_blocks),
        most_(allowed.in_all),
        clusters_{launch.grid.x / launch.cluster.x, launch.grid.y / launch.cluster.y,
                  launch.grid.z / launch.cluster.z} {}

  counts count() {
    constexpr double samples_to_bisect = 256;
    const double first = of_block({}).work;
    const bool dear = first * std::min(samples_to_bisect, launch_.grid.total()) > allowed_;
    const std::vector<block_place> idle = dear ? find_busy_corner(first) : std::vector<block_place>();
    counter all;
    for (const block_place& place : idle)
      all.add(of_block(place), (launch_.grid.total() - busy.total()) / static_cast<double>(idle.size()));
    if (idle.empty()) return of_busy_blocks(first);
    const counts outside = all.take();
    const counts inside = of_busy_blocks(first);
    if (sectors_in(outside) > 0.05 * sectors_in(inside)) busy = launch_.grid;  // they are cheap, but not idle
    all.add(outside, 1);
    all.add(inside, 1);
    return all.take();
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
  static double sectors_in(const counts& c) {
    double sectors = 0;
    for (const auto& entry : c.entries) sectors += entry.second.sectors;
    return sectors;
  }

  counts of_busy_blocks(double first) {
    const double each = std::max(sort_waves(inner_block(busy)), first);
    if (each * busy.total() <= allowed_) {
      std::optional<counts> all = of_every_cluster();
      followed_all = all && busy.total() == launch_.grid.total();
      if (all) return *all;
    }
    const counts by_axes = along(2, {}, allowed_);
    return gave_up_ ? of_scattered_clusters() : by_axes;
  }

  /// The `n`th place of Roberts's R3 sequence, of which any number spread evenly.
  static block_place scattered(int n, const block_place& sizes) {
    constexpr std::array<double, 3> steps{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    block_place place{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      place[axis] =
          static_cast<std::int64_t>(std::fmod(0.5 + n * steps[axis], 1) * static_cast<double>(sizes[axis]));
    return place;
  }

  /// A grid that is larger than its problem would waste the few samples that dear blocks allow. So this
  /// shrinks `busy`, and returns blocks that stand for the rest; none if the grid has no such corner.
  std::vector<block_place> find_busy_corner(double work_of_first) {
    constexpr int checks = 256;
    constexpr std::size_t samples = 16;
    if (launch_.cluster.total() > 1) return {};
    // The checks allow more than the search did, or a row that is on the borderline would fail them.
    const auto idles = [&](const block_place& place) {
      return follower_.ends_within(place, work_of_first / 40);
    };
    block_place corner = clusters_;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      block_place tried{};
      tried[axis] = corner[axis] - 1;
      if (tried[axis] == 0 || !idles(tried)) continue;
      corner[axis] = tried[axis];
      for (std::int64_t works = 0; corner[axis] - works > 1;) {
        tried[axis] = works + (corner[axis] - works) / 2;
        (idles(tried) ? corner[axis] : works) = tried[axis];
      }
    }
    std::vector<block_place> idle;
    for (int n = 0; n < checks; ++n) {
      const block_place place = scattered(n, clusters_);
      if (std::ranges::equal(place, corner, std::less())) continue;
      if (!follower_.ends_within(place, work_of_first / 20)) return {};
      if (idle.size() < samples) idle.push_back(place);
    }
    if (idle.size() < samples) return {};
    clusters_ = corner;
    busy = {corner[0], corner[1], corner[2]};
    return idle;
  }

  /// Finds the waves that act alike, if it is worth following fewer. Returns the work that a block takes.
  double sort_waves(const block_place& place) {
    constexpr double dear_block = 3e4;
    const std::vector<counts> waves = follower_.follow(place);
    double work = 0;
    for (const counts& c : waves) work += c.work;
    const bool few = work < dear_block || work * busy.total() <= allowed_;
    if (few || !follower_.waves_are_independent()) return work;
    for (std::size_t i = 0; i < waves.size(); ++i) {
      const auto like = std::find_if(alike_.begin(), alike_.end(), [&](const std::vector<std::size_t>& kind) {
        return same(waves[kind[0]], waves[i]);
      });
      usual_work_.push_back(waves[i].work);
      (like != alike_.end() ? *like : alike_.emplace_back()).push_back(i);
    }
    return work;
  }

  /// How far inside the grid a block lies. One in a corner may have no neighbour that acts as it does.
  [[nodiscard]] std::int64_t depth_of(const block_place& place) const {
    return std::min(place[0], busy.x - 1 - place[0]) + std::min(place[1], busy.y - 1 - place[1]) +
           std::min(place[2], busy.z - 1 - place[2]);
  }

  static bool same(const counts& a, const counts& b) {
    return same_fingerprint(a.path, b.path) && same_fingerprint(a.cost, b.cost);
  }

  /// The first and last wave of each kind stand for those between them, if they agree. Two that leave early
  /// may only lie beyond different edges.
  counts of_block(const block_place& place) {
    std::uint64_t ends = alike_.empty() ? ~std::uint64_t{0} : 0;
    for (const auto& kind : alike_)
      ends |= std::uint64_t{1} << kind.front() | std::uint64_t{1} << kind.back();
    std::vector<counts> waves = follower_.follow(place, ends);
    std::uint64_t others = 0;
    for (const auto& kind : alike_) {
      for (std::size_t i = 1; i + 1 < kind.size(); ++i) {
        if (same(waves[kind.front()], waves[kind.back()]) &&
            waves[kind.front()].work > usual_work_[kind.front()] / 4) {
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
      if (key < first_use || t.guessed > 0) continue;
      heaviest_block& most = heaviest[key - first_use];
      if (std::pair(t.amount, depth_of(place)) > std::pair(most.amount, depth_of(most.place)))
        most = {place, t.amount};
    }
    if (const double visits = visits_in(block); visits > longest.amount) longest = {place, visits};
    return block;
  }

  /// Those that take a good part of the effort are kept, since another way of sampling may ask again.
  counts of_cluster(const block_place& cluster) {
    if (const auto known = dear_clusters_.find(cluster); known != dear_clusters_.end()) return known->second;
    counts found = follow_cluster(cluster);
    if (found.work > most_ / 64) dear_clusters_[cluster] = found;
    return found;
  }

  counts follow_cluster(const block_place& cluster) {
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

  /// A box of clusters, and those of it that were followed.
  struct stratum {
    block_place first{};
    block_place sizes{};
    std::set<block_place> seen{};
    int tries = 0;
    counter sum{};

    [[nodiscard]] double size() const { return extents(sizes[0], sizes[1], sizes[2]).total(); }
  };

  /// The last slab of a short axis is often half empty, and weighs too much to be left to chance. So does any
  /// slab of a tiny one.
  [[nodiscard]] std::vector<stratum> strata() const {
    constexpr std::int64_t short_axis = 32;
    constexpr std::int64_t tiny_axis = 4;
    constexpr std::size_t most_strata = 8;
    std::array<std::size_t, 3> axes{0, 1, 2};
    std::ranges::stable_sort(axes, {}, [this](std::size_t axis) { return clusters_[axis]; });
    std::vector<stratum> all{{{}, clusters_}};
    for (const std::size_t axis : axes) {
      const std::int64_t slabs =
          clusters_[axis] <= tiny_axis ? clusters_[axis] - 1 : (clusters_[axis] <= short_axis ? 1 : 0);
      for (std::size_t i = 0, before = all.size(); i < before; ++i) {
        for (std::int64_t n = 0; n < slabs && all.size() < most_strata; ++n) {
          stratum last = all[i];
          last.first[axis] = --all[i].sizes[axis];
          last.sizes[axis] = 1;
          all.push_back(last);
        }
      }
    }
    return all;
  }

  /// Where blocks are too dear to go axis by axis: as many as can be afforded, or all if that is half.
  counts of_scattered_clusters() {
    std::vector<stratum> parts = strata();
    const double clusters = busy.total() / launch_.cluster.total();
    double followed = 0;
    for (int n = 0; followed < clusters && (n < 2 || spent_ < 2 * most_ || 2 * followed >= clusters); ++n) {
      for (stratum& s : parts) {
        if (s.tries > n * s.size() / parts.front().size()) continue;
        block_place place = scattered(s.tries++, s.sizes);
        std::ranges::transform(place, s.first, place.begin(), std::plus());
        if (!s.seen.insert(place).second) continue;
        s.sum.add(of_cluster(place), 1);
        ++followed;
      }
    }
    estimated = followed < clusters;
    counter all;
    for (stratum& s : parts) all.add(s.sum.take(), s.size() / static_cast<double>(s.seen.size()));
    return all.take();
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
    if (axis == 0 && clusters_[1] > 1) sum.at(place[1] * clusters_[0] / clusters_[1]);  // where a band lies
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
  std::vector<double> usual_work_;               ///< of each wave, in an inner block
  std::map<block_place, counts> dear_clusters_;
  counter in_block_;
  counter in_cluster_;
  std::array<counter, 3> of_axis_;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
