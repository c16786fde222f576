// A reference that shares no code with the model: every address of a kernel, through least-recently-used
// caches.
#pragma once

#include <map>
#include <set>

#include "support.hpp"

namespace simulation {

/// Fully associative, with write-back. Lines are numbered from 0.
class lru {
 public:
  lru(double bytes, double line) : room_(static_cast<std::size_t>(bytes / line)), line_(line) {}

  /// Returns whether it missed.
  bool touch(std::size_t line, bool write, bool fetch = true) {
    const std::size_t at = line + 1;  // 0 heads the ring
    if (at >= ways_.size()) ways_.resize(2 * at);
    way* const ways = ways_.data();
    const bool missed = !ways[at].held;
    if (missed) {
      read += fetch ? line_ : 0;
      if (++held_ > room_) evict(ways[0].older);
    } else {
      unlink(at);
    }
    written += write && !ways[at].dirty ? line_ : 0;  // it will go back once
    ways[at] = {0, ways[0].newer, true, ways[at].dirty || write};
    ways[ways[0].newer].older = at;
    ways[0].newer = at;
    return missed;
  }

  double read = 0;
  double written = 0;

 private:
  struct way {
    std::size_t older = 0;
    std::size_t newer = 0;
    bool held = false;
    bool dirty = false;
  };

  void unlink(std::size_t at) {
    way* const ways = ways_.data();
    ways[ways[at].older].newer = ways[at].newer;
    ways[ways[at].newer].older = ways[at].older;
  }
  void evict(std::size_t at) {
    unlink(at);
    ways_[at] = {};
    --held_;
  }

  std::vector<way> ways_{1};
  std::size_t held_ = 0;
  std::size_t room_;
  double line_;
};

/// One thread of one tile.
struct item {
  std::int64_t at[3];
  std::int64_t thread;
  std::int64_t tile;
  std::int64_t drawn = 0;  ///< its latest random address
};

inline std::int64_t through(const describing::layout& layout, std::int64_t index) {
  std::int64_t address = 0;
  for (int i = 0; i < layout.given; index /= layout.modes[i++].extent)
    address += index % layout.modes[i].extent * layout.modes[i].stride;
  return address;
}

/// The address of an access's n-th trip, as the manual defines it.
inline std::int64_t address_of(const dynamic_kernel& k, const memory_access& a, const item& i,
                               std::int64_t n) {
  std::int64_t address = a.offset + through(a.thread_layout, i.thread) + through(a.block_layout, i.tile);
  std::int64_t stride = a.bytes;
  for (int axis = 0; axis < 3 && a.thread_layout.given == 0; stride *= k.items[axis++]) {
    if (axis < a.stride.given) stride = a.stride.bytes[axis];
    const std::int64_t block = k.launch.block[axis];
    address += a.block_stride.given == 0
                   ? i.at[axis] * stride
                   : i.at[axis] % block * stride + i.at[axis] / block * a.block_stride.bytes[axis];
  }
  for (int loop = 0; n > 0; n /= static_cast<std::int64_t>(a.counts[loop++])) {
    const std::int64_t step =
        loop < a.step.given ? a.step.bytes[loop] : a.bytes * static_cast<std::int64_t>(k.items.total());
    address += n % static_cast<std::int64_t>(a.counts[loop]) * step;
  }
  const auto size = static_cast<std::int64_t>(a.footprint.value);
  return size > 0 ? (address % size + size) % size : address;
}

/// Gives each granule of each buffer a small number.
class address_space {
 public:
  explicit address_space(std::int64_t granule) : granule_(granule) {}

  /// Calls `visit(tile, access, granule)` for all that a launch touches. `together` tiles go through their
  /// phases and loops side by side.
  template <class Visit>
  void run(const dynamic_kernel& k, extents block, std::int64_t together, Visit visit) {
    const extents grid{math::ceil_div(k.items.x, block.x), math::ceil_div(k.items.y, block.y),
                       math::ceil_div(k.items.z, block.z)};
    const auto tiles = static_cast<std::int64_t>(grid.total());
    std::map<int, std::int64_t> longest;
    std::vector<std::size_t> buffers;
    for (const memory_access& a : k.accesses) {
      longest[a.phase] = std::max({longest[a.phase], static_cast<std::int64_t>(a.count()), std::int64_t{1}});
      buffers.push_back(names_.try_emplace(a.buffer, names_.size()).first->second);
    }
    std::vector<item> round;
    for (std::int64_t first = 0; first < tiles; first += together) {
      round.clear();
      for (std::int64_t tile = first; tile < std::min(tiles, first + together); ++tile) {
        for (std::int64_t t = 0; t < block.x * block.y * block.z; ++t) {
          const item i{{tile % grid.x * block.x + t % block.x,
                        tile / grid.x % grid.y * block.y + t / block.x % block.y,
                        tile / grid.x / grid.y * block.z + t / block.x / block.y},
                       t,
                       tile};
          if (i.at[0] < k.items.x && i.at[1] < k.items.y && i.at[2] < k.items.z) round.push_back(i);
        }
      }
      for (const auto& [phase, trips] : longest) {
        for (std::int64_t trip = 0; trip < trips; ++trip) {
          for (std::size_t index = 0; index < buffers.size(); ++index) {
            const memory_access& a = k.accesses[index];
            const auto own = static_cast<std::int64_t>(std::ceil(a.count()));
            const std::int64_t n = trip * own / trips;
            if (a.phase != phase || (trip > 0 && (trip - 1) * own / trips == n)) continue;
            for (item& i : round) touch(k, a, buffers[index], i, n, visit);
          }
        }
      }
    }
  }

 private:
  template <class Visit>
  void touch(const dynamic_kernel& k, const memory_access& a, std::size_t buffer, item& i, std::int64_t n,
             Visit& visit) {
    constexpr std::int64_t before = 1 << 20;  // room for negative offsets
    constexpr std::size_t most_buffers = 4;
    if (a.count() < 1 && static_cast<double>(random_() % 1000) >= 1000 * a.count()) return;
    if (a.random != randomness::none && a.kind == access_kind::read)  // a write goes where the last read went
      i.drawn = static_cast<std::int64_t>(random_() % static_cast<std::size_t>(a.footprint.value)) / a.bytes *
                a.bytes;
    const std::int64_t address = before + (a.random != randomness::none ? i.drawn : address_of(k, a, i, n));
    for (std::int64_t g = address / granule_; g <= (address + a.bytes - 1) / granule_; ++g)
      visit(i.tile, a, static_cast<std::size_t>(g) * most_buffers + buffer);
  }

  std::int64_t granule_;
  std::map<std::string_view, std::size_t> names_;
  std::minstd_rand random_;
};

struct counted_traffic {
  traffic l2{};
  traffic dram{};
  double footprint = 0;
};

/// Runs the kernels once to warm the caches, unless the first is cold, and counts the next round.
inline counted_traffic on_cpu(const std::vector<dynamic_kernel>& kernels, const cpu& d) {
  lru first(d.l1.value, 64);
  lru last(d.levels[cpu_memory::l3].capacity.value, 64);
  lru endless(1e15, 64);
  address_space space(64);
  for (int round = kernels[0].cache == cache_state::cold ? 1 : 0; round < 2; ++round) {
    first.read = first.written = last.read = last.written = 0;
    for (const dynamic_kernel& k : kernels) {
      space.run(k, 1, 1, [&](std::int64_t, const memory_access& a, std::size_t line) {
        for (lru* level : {&first, &last, &endless}) level->touch(line, a.writes());
      });
    }
  }
  return {{data_size(first.read), data_size(first.written)},
          {data_size(last.read), data_size(last.written)},
          endless.read};
}

/// Blocks go to the units in turn. L1 serves reads and starts empty; a write to L2 fetches nothing.
inline counted_traffic on_gpu(const std::vector<dynamic_kernel>& kernels, const gpu& d) {
  lru l2(d.timing.l2_capacity.value, 32);
  lru endless(1e15, 32);
  address_space space(32);
  const auto units = static_cast<std::int64_t>(d.units.value);
  counted_traffic counted;
  for (int round = kernels[0].cache == cache_state::cold ? 1 : 0; round < 2; ++round) {
    l2.read = l2.written = counted.l2.read.value = 0;
    for (const dynamic_kernel& k : kernels) {
      std::vector<lru> l1(static_cast<std::size_t>(units), lru(d.arch.l1, 32));
      space.run(k, k.launch.block, units * occupancy(k.launch, d.arch).blocks_per_unit,
                [&](std::int64_t tile, const memory_access& a, std::size_t sector) {
                  endless.touch(sector, false);
                  if (!a.writes() && !l1[static_cast<std::size_t>(tile % units)].touch(sector, false)) return;
                  counted.l2.read.value += a.reads() ? 32 : 0;
                  l2.touch(sector, a.writes(), a.reads());
                });
    }
  }
  return {counted.l2, {data_size(l2.read), data_size(l2.written)}, endless.read};
}

}  // namespace simulation
