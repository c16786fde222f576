// Gathers a launch's hundreds of global accesses into the few streams of a description.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/program/waves/profile.hpp>

namespace rafter::model::following {

/// Accesses to one buffer that move together, or that have no pattern.
struct access_group {
  const use_profile* first = nullptr;
  tally total{};
  std::optional<sweep_pattern> pattern{};
  byte_range reach = no_bytes;
  int phase = 0;
  bool one_line = true;
};

class stream_maker {
 public:
  /// More than these would not predict within a compiler's default limits.
  static constexpr std::size_t most_streams = 20;
  static constexpr std::size_t most_of_a_buffer = 6;

  explicit stream_maker(const launch_profile& p) : p_(p), blocks_(p.working.total()) { number_phases(); }

  void add(const use_profile& u) {
    const bool patterned = u.pattern && u.total.guessed < u.total.times / 2;
    const int phase = phases_[p_.site_of(u).instruction];
    auto g = std::find_if(groups_.begin(), groups_.end(), [&](const access_group& other) {
      return serves_alike(*other.first, u) && other.pattern.has_value() == patterned &&
             (!patterned ||
              (other.phase == phase && moves_alike(*other.first, u) && !in_other_blocks(*other.first, u)));
    });
    if (g == groups_.end()) {
      g = groups_.insert(g, {&u, {}, patterned ? std::optional(*u.pattern) : std::nullopt, u.reach, phase});
    } else if (patterned) {
      g->pattern->tile.insert(g->pattern->tile.end(), u.pattern->tile.begin(), u.pattern->tile.end());
      g->pattern->block_bytes += u.pattern->block_bytes;
    }
    take_in(*g, u, u.total, u.reach);
  }

  /// Calls `use(access, tally, group)` for each stream. The access lacks its count and its requests' costs.
  template <std::invocable<memory_access, const tally&, const access_group&> Use>
  void for_each_stream(Use use) {
    drop_smallest();
    std::size_t spare = most_streams - std::min(most_streams, groups_.size());
    std::map<std::size_t, std::size_t> of_buffer;
    for (const access_group& g : groups_) ++of_buffer[g.first->buffer];
    for (access_group& g : groups_) {
      memory_access a;
      a.phase = g.phase;
      if (g.pattern) join_ranges(g.pattern->tile);
      if (const double window = g.pattern ? window_of_draws(g) : 0; window > 0) draw_within(a, g, window);
      if (!g.pattern) {
        use(a, g.total, g);
        continue;
      }
      const double share = share_of(g.total, *g.pattern);
      const bool scattered = g.first->follows_data && g.pattern->tile.size() > 2 * p_.kernel->code.lanes;
      if (g.first->packed || scattered || !covers_its_reach(g)) pack(g, has_other_arm(g) ? 1 : share);
      std::size_t& used = of_buffer[g.first->buffer];
      const std::vector<byte_box> boxes =
          boxes_of(g.pattern->tile, 1 + std::min(spare, most_of_a_buffer - std::min(most_of_a_buffer, used)));
      spare -= boxes.size() - 1;
      used += boxes.size() - 1;
      move(a, g, share);
      if (a.counts[a.step.given] < 1) a.branch = branch_of(g);
      double bytes = 0;
      for (const byte_box& box : boxes) bytes += box.bytes();
      for (const byte_box& box : boxes) {
        a.offset = box.offset;
        a.thread_layout = {};
        for (const auto& [extent, stride] : box.modes) a.thread_layout.push_back({extent, stride});
        tally part;
        part.add(g.total, box.bytes() / bytes);
        use(a, part, g);
      }
    }
  }

 private:
  static constexpr double nearly_all =
      0.9;  ///< of its tiles; a stream that touches more is taken to touch all

  /// A barrier or a loop at the top of the kernel starts a new phase, if accesses lie before it.
  void number_phases() {
    const control_flow& flow = p_.kernel->flow;
    std::vector<bool> accesses(p_.instructions.size());
    for (const use_profile& u : p_.uses)
      accesses[p_.site_of(u).instruction] =
          accesses[p_.site_of(u).instruction] || p_.buffer_of(u).space == memory_space::global;
    int phase = 0;
    bool ended = false;
    std::optional<std::size_t> last_loop;
    for (std::size_t at = 0; at < accesses.size(); ++at) {
      const std::size_t loop = flow.outermost_loop(flow.block_of[at]);
      ended = ended || (loop == none && p_.kernel->code.instructions[at].effect == control::barrier);
      if (accesses[at] && last_loop && (ended || (loop != none && *last_loop != none && loop != last_loop)))
        phase = std::min(phase + 1, limits::phases - 1);
      if (accesses[at] && (loop != none || !last_loop || ended)) last_loop = loop;
      ended = ended && !accesses[at];
      phases_.push_back(phase);
    }
  }

  [[nodiscard]] bool serves_alike(const use_profile& a, const use_profile& b) const {
    const access_site& x = p_.site_of(a);
    const access_site& y = p_.site_of(b);
    return a.buffer == b.buffer && a.packed == b.packed && x.kind == y.kind && x.type == y.type &&
           (x.is_copy() || std::abs(a.total.amount / a.total.lanes - b.total.amount / b.total.lanes) < 0.5) &&
           x.is_copy() == y.is_copy() && x.async == y.async && x.past_l1 == y.past_l1 &&
           (a.total.guessed > 0) == (b.total.guessed > 0);
  }

  /// Of all the pattern's tiles, those that are touched.
  [[nodiscard]] double share_of(const tally& total, const sweep_pattern& s) const {
    return total.amount / (s.block_bytes * blocks_);
  }

  [[nodiscard]] bool moves_alike(const use_profile& a, const use_profile& b) const {
    const sweep_pattern& x = *a.pattern;
    const sweep_pattern& y = *b.pattern;
    const double shares = share_of(a.total, x) / share_of(b.total, y);
    const auto same_loop = [&](const describing::mode& l, const describing::mode& m) {
      return l.extent == m.extent &&
             (l.stride == m.stride || (&l == &x.loops.back() && !x.regular_outer_loop));
    };
    return std::equal(x.loops.begin(), x.loops.end(), y.loops.begin(), y.loops.end(), same_loop) &&
           x.regular_outer_loop == y.regular_outer_loop && blocks_move_alike(x, y) &&
           math::within(shares, 0.7, 1.4);
  }

  /// Whether some of the blocks that make `a` do not make `b`. Recorded blocks may show it, or else the ends
  /// of their addresses, which tell the first and the last block.
  static bool made_without(const use_profile& a, const use_profile& b) {
    const sweep_pattern& x = *a.pattern;
    const sweep_pattern& y = *b.pattern;
    if (occurs_without(x, y)) return true;
    if (!x.regular_blocks || !blocks_move_alike(x, y)) return false;
    const std::int64_t shift = y.tile.front().low - x.tile.front().low;
    const std::int64_t common =
        std::min(a.reach.high + shift, b.reach.high) - std::max(a.reach.low + shift, b.reach.low);
    return common < (a.reach.high - a.reach.low) / 2;
  }

  /// Whether the accesses are like the two arms of a concatenation: each has a good share of the blocks to
  /// itself.
  [[nodiscard]] bool in_other_blocks(const use_profile& a, const use_profile& b) const {
    constexpr double few = 0.03;
    const auto is_partial = [this](const use_profile& u) {
      return math::within(share_of(u.total, *u.pattern), few, 1 - few);
    };
    return is_partial(a) && is_partial(b) && made_without(a, b) && made_without(b, a);
  }

  [[nodiscard]] bool has_other_arm(const access_group& g) const {
    return std::ranges::any_of(groups_, [&](const access_group& other) {
      return other.pattern && other.first->buffer == g.first->buffer &&
             in_other_blocks(*other.first, *g.first);
    });
  }

  /// The number of the first group that goes through the buffer in the same blocks, which may be `g` itself.
  [[nodiscard]] int branch_of(const access_group& g) const {
    const auto first = std::ranges::find_if(groups_, [&](const access_group& other) {
      if (!other.pattern || other.first->buffer != g.first->buffer) return false;
      const sweep_pattern& x = *other.first->pattern;
      const sweep_pattern& y = *g.first->pattern;
      return share_of(other.total, *other.pattern) < nearly_all && !in_other_blocks(*other.first, *g.first) &&
             (!x.regular_blocks || !y.regular_blocks || blocks_move_alike(x, y));
    });
    return 1 + static_cast<int>(first - groups_.begin());
  }

  void take_in(access_group& g, const use_profile& u, const tally& total, const byte_range& reach) const {
    g.total.add(total, 1);
    g.reach.cover(reach);
    g.one_line = g.one_line && p_.instruction_of(u).where == p_.instruction_of(*g.first).where;
  }

  /// The smallest groups give their requests to the largest like them, which then stands for their addresses
  /// too.
  void drop_smallest() {
    std::stable_sort(groups_.begin(), groups_.end(), [](const access_group& a, const access_group& b) {
      return a.total.sectors > b.total.sectors;
    });
    for (std::size_t i = groups_.size(); i-- > 0;) {
      const access_group g = groups_[i];
      const auto of_buffer = std::count_if(groups_.begin(), groups_.end(), [&](const access_group& other) {
        return other.first->buffer == g.first->buffer;
      });
      const auto host = std::find_if(groups_.begin(), groups_.end(), [&](const access_group& other) {
        return other.first->buffer == g.first->buffer &&
               p_.site_of(*other.first).kind == p_.site_of(*g.first).kind &&
               p_.site_of(*other.first).is_copy() == p_.site_of(*g.first).is_copy();
      });
      const bool crowded =
          groups_.size() > most_streams || static_cast<std::size_t>(of_buffer) > most_of_a_buffer;
      const bool unseen = !g.pattern && g.total.guessed == 0;
      if (host->first == g.first || (!crowded && !unseen)) continue;
      if (host->pattern) host->pattern->block_bytes *= 1 + g.total.amount / host->total.amount;
      take_in(*host, *g.first, g.total, g.reach);
      groups_.erase(groups_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  [[nodiscard]] double span_of(const sweep_pattern& s) const {
    auto span = static_cast<double>(s.tile.back().high - s.tile.front().low);
    const auto widen = [&span](std::int64_t extent, std::int64_t stride) {
      span += static_cast<double>(extent - 1) * std::abs(static_cast<double>(stride));
    };
    for (const describing::mode& m : s.loops) widen(m.extent, m.stride);
    for (int i = 0; i < s.blocks.nested.given; ++i)
      widen(s.blocks.nested.modes[i].extent, s.blocks.nested.modes[i].stride);
    for (int axis = 0; axis < 3 && s.blocks.nested.given == 0; ++axis)
      widen(p_.working[axis], s.blocks.strides[axis]);
    return span;
  }

  /// Whether the pattern holds, and goes about as far as the addresses that were seen.
  [[nodiscard]] bool covers_its_reach(const access_group& g) const {
    const double span = span_of(*g.pattern);
    return g.pattern->regular_blocks && g.pattern->regular_outer_loop &&
           span > 0.7 * static_cast<double>(g.reach.high - g.reach.low) && span < limits::items;
  }

  /// Where data scatters one block's addresses far and wide, how far; else 0. A tenth at each end may be
  /// strays.
  [[nodiscard]] static double window_of_draws(const access_group& g) {
    constexpr std::size_t least_places = 8;
    constexpr double least_window = 1 << 20;  // any L2 holds less, so there the order does not matter
    const std::vector<byte_range>& tile = g.pattern->tile;
    if (!g.first->follows_data || g.first->packed || g.pattern->regular_blocks || tile.size() < least_places)
      return 0;
    const std::size_t strays = tile.size() / 10;
    const double window = static_cast<double>(tile[tile.size() - 1 - strays].high - tile[strays].low) / 0.8;
    return window >= least_window ? window : 0;
  }

  /// The window moves from one end of the addresses that were seen to the other.
  void draw_within(memory_access& a, access_group& g, double window) const {
    const auto range = static_cast<double>(g.reach.high - g.reach.low);
    g.pattern.reset();
    a.random = randomness::uniform;
    if (window > range / 2) window = range;
    if (const auto size = static_cast<double>(p_.buffer_of(*g.first).bytes); size > 0 && window > 0.75 * size)
      return;
    a.window = data_size(window);
    a.offset = g.reach.low;
    a.stride.push_back(0);
    a.block_layout.push_back(
        {static_cast<std::int64_t>(blocks_), static_cast<std::int64_t>((range - window) / blocks_)});
  }

  /// Where no layout fits, the blocks sweep the addresses that were seen from end to end, and neighbours
  /// share whatever is read more than once.
  void pack(access_group& g, double share) const {
    sweep_pattern& s = *g.pattern;
    const auto range = static_cast<double>(std::max(sector_bytes, g.reach.high - g.reach.low));
    double bytes = 0;
    for (const byte_range& r : s.tile)
      bytes += static_cast<double>(g.first->packed ? r.high - r.low
                                                   : math::round_up(r.high - r.low, sector_bytes));
    double trips = 1;
    for (const describing::mode& l : s.loops) trips *= static_cast<double>(l.extent);
    if (g.first->packed)
      bytes = std::min(bytes, std::ceil(s.block_bytes / trips));  // the tile hides small gaps
    double run = static_cast<double>(s.tile.front().high - s.tile.front().low);
    s.tile = {{g.reach.low, g.reach.low + static_cast<std::int64_t>(bytes)}};
    const std::size_t inner = s.loops.size() - (s.regular_outer_loop ? 0 : 1);
    for (std::size_t i = 0; i < inner; ++i) {
      describing::mode& l = s.loops[i];
      const auto steps = static_cast<double>(l.extent - 1);
      const double fresh = std::min(1.0, std::abs(static_cast<double>(l.stride)) / run);  // of a trip's bytes
      if (std::abs(static_cast<double>(l.stride)) <= run) run += fresh * run * steps;
      l.stride =
          static_cast<std::int64_t>(std::ceil(std::min(fresh * bytes, std::max(0.0, range - bytes) / steps)));
      bytes += static_cast<double>(l.stride) * steps;
    }
    const double units = blocks_ * (inner < s.loops.size() ? static_cast<double>(s.loops.back().extent) : 1);
    const double apart =
        std::min(bytes * std::min(1.0, share), std::max(0.0, range - bytes) / std::max(1.0, units - 1));
    const std::int64_t stride = math::round_up(static_cast<std::int64_t>(std::ceil(apart)),
                                               apart > 4 * line_bytes ? sector_bytes : 1);
    s.blocks = {};
    s.blocks.nested.push_back({static_cast<std::int64_t>(blocks_), stride});
    if (inner < s.loops.size()) s.loops.back().stride = stride * static_cast<std::int64_t>(blocks_);
    s.regular_blocks = g.first->packed && s.regular_blocks;
  }

  /// Only a `share` of the pattern's tiles are touched. Where it runs past the addresses that were seen, as a
  /// grid-stride loop's last trip does, those that are missing are at its end.
  void move(memory_access& a, const access_group& g, double share) const {
    const sweep_pattern& s = *g.pattern;
    for (const describing::mode& l : s.loops) {
      a.counts[a.step.given] = static_cast<double>(l.extent);
      a.step.push_back(l.stride);
    }
    if (share < 0.99 && !s.loops.empty() && s.loops.back().stride > 0) {
      double& trips = a.counts[a.step.given - 1];
      const double cut = trips * (1 - share) * static_cast<double>(s.loops.back().stride);
      const double beyond = span_of(s) - static_cast<double>(g.reach.high - g.reach.low);
      if (trips * share >= 1 && std::abs(cut - beyond) < 0.2 * cut) trips *= std::exchange(share, 1);
    }
    if (share < nearly_all) a.counts[a.step.given] = share;
    a.block_layout = s.blocks.nested;
    const int axes = p_.working.z > 1 ? 3 : (p_.working.y > 1 ? 2 : 1);
    for (int axis = 0; axis < axes && a.block_layout.given == 0; ++axis)
      a.block_stride.push_back(s.blocks.strides[axis]);
  }

  const launch_profile& p_;
  double blocks_;
  std::vector<int> phases_;  ///< of each instruction
  std::vector<access_group> groups_;
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
