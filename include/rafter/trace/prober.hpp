// Chooses which threads to run, runs them, and adds up what they did. Its cost does not grow with the items.
#pragma once

#include <rafter/kernel/lanes.hpp>
#include <rafter/trace/evidence.hpp>

namespace rafter::tracing {

struct probe_totals {
  evidence sites[most_sites];
  double items = 0;  ///< that the counted threads stand for
  double barriers = 0;
  int depth = 0;

  constexpr ~probe_totals() {
    for (evidence& e : sites) e.pattern.own.release();
  }
};

/// `run(thread)` calls the body.
template <class Run>
class prober {
 public:
  /// With a `fold`, a 1-D grid is taken as rows of so many blocks.
  constexpr prober(recorder& log, probe_totals& out, Run run, extents items, extents block, int wave,
                   int fold)
      : log_(log),
        out_(out),
        run_(run),
        items_(items),
        wave_(wave),
        fold_(fold),
        threads_(static_cast<int>(block.total())) {
    for (int axis = 0; axis < 3; ++axis) {
      sizes_.at[axis] = static_cast<int>(block[axis]);
      sizes_.at[3 + axis] = grid_[axis] = static_cast<int>(math::ceil_div(items[axis], block[axis]));
      whole_[axis] = static_cast<int>(math::max<std::int64_t>(1, items[axis] / block[axis]));
    }
    if (fold > 0) {
      whole_[1] = grid_[1] = grid_[0] / fold;
      whole_[0] = grid_[0] = fold;
    }
  }

  constexpr void probe() {
    const place centre = block_at(1, 2);
    count_block(centre);
    choose_scout(centre);
    const std::uint64_t usual = probe_corners(centre, role::edge);
    bool alike = probe_neighbours(centre, usual);
    constexpr int distant[][2] = {{1, 7}, {7, 8}, {1, 3}};  // shares of the way along each axis
    for (const auto& share : distant)
      alike = probe_corners(block_at(share[0], share[1]), role::distant) == usual && alike;
    probe_corners(block_at(0, 1), role::edge);
    probe_corners(block_at(1, 1), role::edge);
    count_more_blocks(centre, alike);
  }

  /// The blocks after which a 1-D pattern starts a new row, as `i / n` and `i % n` do; 0 if there is none.
  constexpr int find_fold() {
    if (grid_[1] * grid_[2] > 1 || sizes_.at[1] * sizes_.at[2] > 1 || whole_[0] != grid_[0]) return 0;
    int wrapping = 0;
    while (wrapping < log_.site_count && !(out_.sites[wrapping].wraps && !log_.sites[wrapping].indirect))
      ++wrapping;
    if (wrapping == log_.site_count) return 0;
    const auto address_in = [&](int block) {
      run_alone(thread_of({{0, 0, 0, block, 0, 0}}, scout_));
      return log_.sites[wrapping].first_address();
    };
    const std::int64_t first = address_in(0);
    const std::int64_t step = address_in(1) - first;
    int straight = 1;
    int bent = grid_[0];
    while (bent - straight > 1) {
      const int middle = straight + (bent - straight) / 2;
      (address_in(middle) == first + step * middle ? straight : bent) = middle;
    }
    return bent < grid_[0] && grid_[0] % bent == 0 ? bent : 0;
  }

 private:
  enum class role { counted, nearby, distant, edge };

  /// Events that may be spent on running more than the few waves and blocks that are needed.
  static constexpr double spare_events() { return std::is_constant_evaluated() ? 1200 : 2e7; }

  /// Fibonacci numbers, which spread best.
  static constexpr int sampled_threads() { return std::is_constant_evaluated() ? 34 : 233; }

  /// The block that lies numerator / denominator of the way along each axis, among the whole ones.
  [[nodiscard]] constexpr place block_at(std::int64_t numerator, std::int64_t denominator) const {
    place p;
    for (int axis = 0; axis < 3; ++axis)
      p.at[3 + axis] = static_cast<int>((whole_[axis] - 1) * numerator / denominator);
    return p;
  }

  [[nodiscard]] constexpr place thread_of(place block, int thread) const {
    block.at[0] = thread % sizes_.at[0];
    block.at[1] = thread / sizes_.at[0] % sizes_.at[1];
    block.at[2] = thread / (sizes_.at[0] * sizes_.at[1]);
    return block;
  }

  [[nodiscard]] constexpr bool has_item(const place& p) const {
    return fold_ > 0 || (std::int64_t{p.at[3]} * sizes_.at[0] + p.at[0] < items_.x &&
                         std::int64_t{p.at[4]} * sizes_.at[1] + p.at[1] < items_.y &&
                         std::int64_t{p.at[5]} * sizes_.at[2] + p.at[2] < items_.z);
  }

  /// Returns a number that differs between threads that did different things.
  constexpr std::uint64_t run_thread(place p) {
    if (fold_ > 0) {
      p.at[3] += fold_ * p.at[4];
      p.at[4] = 0;
    }
    log_.begin_thread();
    run_(thread{&log_, &p, &sizes_});
    std::uint64_t signature = 0;
    for (int i = 0; i < log_.site_count; ++i) {
      signature +=
          static_cast<std::uint64_t>(log_.sites[i].events) * static_cast<std::uint64_t>(1 + 7919 * i * i);
      spent_ += static_cast<double>(log_.sites[i].events);
    }
    return signature;
  }

  constexpr std::uint64_t run_alone(const place& p) {
    log_.forget_addresses();
    return run_thread(p);
  }

  constexpr void observe_addresses(const place& p, role as) {
    for (int i = 0; i < log_.site_count; ++i) {
      const site& s = log_.sites[i];
      if (s.events == 0 || s.buffer < 0 || log_.buffers[s.buffer].space == memory_space::shared) continue;
      evidence& e = out_.sites[i];
      const std::int64_t* const addresses = s.addresses.at + (s.addresses.size - s.events);
      for (std::int64_t k = 0; k < s.events; ++k) {
        if (addresses[k] < e.low) e.low = addresses[k];
        if (addresses[k] > e.high) e.high = addresses[k];
      }
      if (as == role::edge || s.indirect) continue;
      const bool fits = e.pattern.observe(p, addresses, s.events);
      if (as == role::distant) {
        e.wraps = e.wraps || !fits;
      } else {
        ++e.checks;
        if (!fits) ++e.misfits;
      }
    }
  }

  constexpr std::uint64_t probe_thread(const place& p, role as) {
    const std::uint64_t signature = run_alone(p);
    observe_addresses(p, as);
    return signature;
  }

  constexpr std::uint64_t probe_corners(const place& block, role as) {
    for (int axis = 0; axis < 3 && as == role::distant; ++axis) {
      const int at = block.at[3 + axis];
      if (grid_[axis] > 1 && (at == 0 || at == grid_[axis] - 1))
        as = role::edge;  // where indices get clamped
    }
    return probe_thread(thread_of(block, scout_), as) + 3 * probe_thread(thread_of(block, threads_ - 1), as);
  }

  /// The first thread often has a leader's long work. If the second visits every site too, it scouts instead.
  constexpr void choose_scout(const place& block) {
    if (threads_ == 1) return;
    run_alone(thread_of(block, 1));
    scout_ = 1;
    for (int i = 0; i < log_.site_count; ++i) {
      if (log_.sites[i].events == 0 && out_.sites[i].events > 0) scout_ = 0;
    }
  }

  /// Finds the strides between blocks. Returns whether the neighbours do what the centre does.
  constexpr bool probe_neighbours(const place& centre, std::uint64_t usual) {
    bool alike = true;
    for (int axis = 0; axis < 3; ++axis) {
      place next = centre;
      if (++next.at[3 + axis] < grid_[axis]) alike = probe_corners(next, role::nearby) == usual && alike;
    }
    return alike;
  }

  /// The n-th of a sequence of threads that spreads evenly over the launch, however soon it is cut off.
  [[nodiscard]] constexpr place spread(std::int64_t n) const {
    constexpr double irrational[] = {0.6180339887, 0.4142135624, 0.7320508076, 0.6457513111};
    const auto within = [&](int axis, int extent) {
      const double turns = 0.5 + static_cast<double>(n) * irrational[axis];
      return static_cast<int>((turns - math::floor(turns)) * extent);
    };
    return thread_of({{0, 0, 0, within(0, grid_[0]), within(1, grid_[1]), within(2, grid_[2])}},
                     within(3, threads_));
  }

  /// Small grids are counted whole, and large ones sampled as far as the spare events go.
  constexpr void count_more_blocks(const place& centre, bool alike) {
    constexpr double enough = 128;
    const double blocks = 1.0 * grid_[0] * grid_[1] * grid_[2];
    const double affordable = math::min(spare_events() / math::max(1.0, block_cost_), 512);
    if (blocks <= math::max(1.0, affordable)) {
      const int middle = centre.at[3] + grid_[0] * (centre.at[4] + grid_[1] * centre.at[5]);
      for (int id = 0; id < blocks; ++id) {
        if (id != middle)
          count_block({{0, 0, 0, id % grid_[0], id / grid_[0] % grid_[1], id / grid_[0] / grid_[1]}});
      }
      return;
    }
    for (int n = 1; n < affordable && !std::is_constant_evaluated(); ++n)
      count_block(thread_of(spread(n), 0));
    if (!alike && (affordable < enough || std::is_constant_evaluated())) weigh_by_threads(centre);
  }

  /// Where blocks differ and few can be counted, single threads tell how often each site runs.
  constexpr void weigh_by_threads(const place& centre) {
    double events[most_sites]{};
    bool varies[most_sites]{};
    double with_items = 0;
    int extra_blocks = 0;
    for (int n = 1; n <= sampled_threads(); ++n) {
      const place p = spread(n);
      if (!has_item(p)) continue;
      ++with_items;
      std::int64_t usual[most_sites]{};
      run_alone({{p.at[0], p.at[1], p.at[2], centre.at[3], centre.at[4], centre.at[5]}});
      for (int i = 0; i < log_.site_count; ++i) usual[i] = log_.sites[i].events;
      run_alone(p);
      bool new_work = false;
      for (int i = 0; i < log_.site_count; ++i) {
        const std::int64_t here = log_.sites[i].events;
        events[i] += static_cast<double>(here);
        varies[i] = varies[i] || here != usual[i];
        new_work =
            new_work || (here > 0 && (out_.sites[i].events == 0 || (usual[i] == 0 && extra_blocks == 0)));
      }
      if (new_work && extra_blocks++ < 4) count_block(thread_of(p, 0));
    }
    for (int i = 0; i < log_.site_count; ++i) {
      evidence& e = out_.sites[i];
      if (!varies[i] || e.events == 0) continue;
      const double scale = math::max(0.5, events[i]) / with_items * out_.items / e.events;
      e.events *= scale;
      e.slots *= scale;
    }
  }

  /// Runs every wave, unless that is dear and the block's waves prove alike: then the first stands for all.
  constexpr void count_block(const place& block) {
    const int waves = (threads_ + wave_ - 1) / wave_;
    const double before = spent_;
    const std::uint64_t first_lane = run_alone(block);
    barriers_ = log_.barriers;
    bool uniform = waves > 2 && threads_ % wave_ == 0 && (spent_ - before) * threads_ > spare_events() &&
                   has_item(thread_of(block, threads_ - 1));
    uniform = uniform && run_alone(thread_of(block, wave_ - 1)) == run_alone(thread_of(block, threads_ - 1));
    for (int w = 1; uniform && w < waves; ++w)
      uniform = run_alone(thread_of(block, w * wave_)) == first_lane && log_.barriers == barriers_;

    for (int w = 0; w < (uniform ? 1 : waves); ++w) count_wave(block, w * wave_, uniform ? waves : 1);
    for (int w = 1; uniform && w < waves; w += w < 2 ? 1 : w)
      probe_thread(thread_of(block, w * wave_ + 1), role::nearby);
    if (uniform) {
      probe_thread(thread_of(block, threads_ - 1), role::nearby);
      for (int i = 0; i < log_.site_count; ++i) out_.sites[i].last_thread = threads_ - 1;
    }
    block_cost_ = spent_ - before;
  }

  constexpr void count_wave(const place& block, int first, double weight) {
    const int lanes = math::min(wave_, threads_ - first);
    int with_items = 0;
    lane_events_.size = 0;
    int sites_of[widest_wave]{};
    log_.forget_addresses();
    for (int lane = 0; lane < lanes; ++lane) {
      const place p = thread_of(block, first + lane);
      run_thread(p);
      if (log_.barriers != barriers_)
        refuse("threads of one block pass unequal numbers of barriers: ", barriers_, " and ", log_.barriers);
      observe_addresses(p, role::counted);
      const bool counts = has_item(p);
      with_items += counts ? 1 : 0;
      sites_of[lane] = log_.site_count;
      for (int i = 0; i < log_.site_count; ++i) note_thread(i, first + lane, counts);
      if (log_.depth > out_.depth) out_.depth = log_.depth;
    }
    out_.items += weight * with_items;
    out_.barriers += weight * with_items * barriers_;
    for (int i = 0; i < log_.site_count; ++i) {
      std::int64_t events[widest_wave]{};
      for (int lane = 0, row = 0; lane < lanes; row += sites_of[lane++]) {
        if (i < sites_of[lane]) events[lane] = lane_events_.at[row + i];
      }
      count_requests(i, events, lanes, with_items, weight);
    }
  }

  constexpr void note_thread(int index, int thread, bool has_item) {
    const site& s = log_.sites[index];
    evidence& e = out_.sites[index];
    lane_events_.push_back(s.events);
    if (s.events == 0) {
      if (has_item && thread < e.first_idle) e.first_idle = thread;
      return;
    }
    if (e.most == 0 && out_.items + thread > 0) e.first_idle = 0;  // every thread before it was idle
    if (s.events > e.most) e.most = s.events;
    if (e.least == 0 || s.events < e.least) e.least = s.events;
    if (thread > e.last_thread) e.last_thread = thread;
    if (s.epochs > e.epochs) e.epochs = s.epochs;
  }

  /// The k-th event of each lane goes into the wave's k-th instruction.
  constexpr void count_requests(int index, const std::int64_t* events, int lanes, int with_items,
                                double weight) {
    const site& s = log_.sites[index];
    evidence& e = out_.sites[index];
    std::int64_t issues = 0;
    std::int64_t total = 0;
    int busy = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      if (events[lane] > issues) issues = events[lane];
      if (events[lane] > 0) ++busy;
      total += events[lane];
    }
    e.events += weight * static_cast<double>(total);
    e.slots += weight * static_cast<double>(issues) * math::max(with_items, busy);
    if (s.buffer < 0 || total == 0) return;

    const buffer_info& b = log_.buffers[s.buffer];
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    for (std::int64_t k = 0; k < issues; ++k) {
      std::int64_t addresses[widest_wave];
      int active = 0;
      std::int64_t row = 0;
      for (int lane = 0; lane < lanes; row += events[lane++]) {
        if (k >= events[lane]) continue;
        const std::int64_t address = addresses[active++] = s.addresses.at[row + k];
        e.hash = e.hash * 1099511628211U + static_cast<std::uint64_t>(address);
        if (address < low) low = address;
        if (address > high) high = address;
      }
      e.requests += weight * (wave_ / 32.0);
      if (b.space == memory_space::shared) {
        e.passes +=
            weight * passes_through_banks(addresses, active, b.bytes, s.access == access_kind::atomic);
        e.ideal_passes += weight * math::ceil(static_cast<double>(lanes * b.bytes) / bank_row_bytes);
      } else {
        e.sectors +=
            weight * distinct_sectors(addresses, active) * math::ceil(static_cast<double>(b.bytes) / 32);
      }
    }
    e.wave_span += high - low + b.bytes;
    e.wave_events += total;
    ++e.waves;
  }

  recorder& log_;
  probe_totals& out_;
  Run run_;
  extents items_;
  int wave_;
  int fold_;
  int threads_;
  place sizes_;
  int grid_[3]{};
  int whole_[3]{};  ///< blocks whose threads all have items
  int scout_ = 0;   ///< the thread that probes other blocks
  int barriers_ = 0;
  double spent_ = 0;
  double block_cost_ = 0;
  address_list lane_events_;
};

}  // namespace rafter::tracing
