// Adds up the events of whole waves: how often each site runs, and what its requests cost.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/lanes.hpp>
#include <rafter/observe/events.hpp>

namespace rafter::model::observing {

struct site_tally {
  // Sums over the counted waves, each weighted by the waves that it stands for.
  double events = 0;
  double slots = 0;    ///< lanes that issued, active or not
  double threads = 0;  ///< that came here at all
  double requests = 0;
  double sectors = 0;
  double lines = 0;
  double passes = 0;
  double ideal_passes = 0;

  std::int64_t most = 0;   ///< events of one thread
  std::int64_t least = 0;  ///< of a thread that came here at all
  int last_thread = -1;    ///< in its block, of those
  int first_idle = 1 << 30;
  int fullest = 0;  ///< the most lanes of a wave that came here
  place seen_at{};  ///< one of those, and so among neighbours that come too
  visits when{};

  bool known = true;
  bool indirect = false;
  int waits_for = -1;
  std::uint64_t hash = 0;  ///< of every address
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  double wave_span = 0;  ///< the range of addresses in each wave, summed
  double wave_bytes = 0;
  int waves = 0;

  bool per_thread = false;  ///< outside the grid-stride loop
  bool in_wave = false;     ///< the running wave has come here
};

/// A wave to count, and those of its block that act like it.
struct counted_wave {
  place first{};
  int lanes = 0;
  std::uint64_t with_items = 0;  ///< lanes, a bit each
  double weight = 1;
  int last_like_it = 0;  ///< the first thread of the last of them
};

class tally final : event_sink {
 public:
  detail::growing_list<site_tally> sites;
  double items = 0;  ///< that the counted threads stand for
  double barriers = 0;
  int depth = 0;
  double spent = 0;  ///< events

  constexpr tally(wave_source& source, const place& sizes, int wave)
      : source_(source), sizes_(sizes), wave_size_(wave) {}

  /// Returns the barriers that it passed.
  constexpr int count(const counted_wave& w) {
    wave_ = w;
    base_ = static_cast<int>(index_in(w.first, sizes_));
    with_items_ = 0;
    for (int lane = 0; lane < w.lanes; ++lane) with_items_ += has_item(lane) ? 1 : 0;
    const wave_summary summary = source_.run(w.first, w.lanes, sizes_, *this);
    for (site_tally& t : sites) {
      if (!t.in_wave && with_items_ > 0) t.first_idle = math::min(t.first_idle, base_);
      t.in_wave = false;
    }
    items += w.weight * with_items_;
    barriers += w.weight * with_items_ * summary.barriers;
    depth = math::max(depth, summary.depth);
    return summary.barriers;
  }

  constexpr void take(const wave_event& e) override {
    if (sites.size() <= static_cast<std::size_t>(e.site)) sites.resize(static_cast<std::size_t>(e.site) + 1);
    site_tally& t = sites[static_cast<std::size_t>(e.site)];
    if (t.most == 0 && items > 0) t.first_idle = 0;  // every thread before it was idle
    std::int64_t issues = 0;
    std::int64_t total = 0;
    int active = 0;
    for (int lane = 0; lane < wave_.lanes; ++lane) {
      const std::int64_t times = e.times[lane];
      if (times == 0) {
        if (base_ + lane < t.first_idle && has_item(lane)) t.first_idle = base_ + lane;
        continue;
      }
      if (active == t.fullest) {
        t.seen_at = with_index(wave_.first, base_ + lane, sizes_);
        ++t.fullest;
      }
      if (t.least == 0 || times < t.least) t.least = times;
      if (times > issues) issues = times;
      if (wave_.last_like_it + lane > t.last_thread) t.last_thread = wave_.last_like_it + lane;
      total += times;
      ++active;
    }
    if (issues > t.most && e.when != nullptr) t.when = *e.when;
    t.most = math::max(t.most, issues);
    const double weight = wave_.weight;
    t.events += weight * static_cast<double>(total);
    t.slots += weight * static_cast<double>(issues) * math::max(with_items_, active);
    t.threads += t.in_wave ? 0 : wave_.weight * active;
    t.in_wave = true;
    spent += static_cast<double>(total);
    if (e.addresses != nullptr) count_requests(t, e, issues, total, weight);
  }

 private:
  [[nodiscard]] constexpr bool has_item(int lane) const { return (wave_.with_items >> lane & 1U) != 0; }

  constexpr void count_requests(site_tally& t, const wave_event& e, std::int64_t issues, std::int64_t total,
                                double weight) {
    const site s = source_.site_at(e.site);
    t.known = t.known && e.known;
    t.indirect = t.indirect || e.indirect;
    t.waits_for = math::max(t.waits_for, e.waits_for);
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    for (std::int64_t n = 0; n < issues; ++n) {
      std::int64_t addresses[widest_wave];
      int active = 0;
      std::int64_t row = 0;
      for (int lane = 0; lane < wave_.lanes; row += e.times[lane++]) {
        if (n >= e.times[lane]) continue;
        const std::int64_t address = addresses[active++] = e.addresses[row + n];
        t.hash = t.hash * 1099511628211U + static_cast<std::uint64_t>(address);
        if (address < low) low = address;
        if (address > high) high = address;
      }
      t.requests += weight * (wave_size_ / 32.0);
      if (s.buffer->space == memory_space::shared) {
        t.passes += weight * passes_through_banks(addresses, active, s.size, s.access == access_kind::atomic);
        t.ideal_passes += weight * math::ceil(wave_.lanes * s.size / bank_row_bytes);
      } else {
        t.sectors += weight * distinct_sectors(addresses, active) * math::ceil(s.size / 32.0);
        if (e.indirect) t.lines += weight * distinct_sectors(addresses, active, 128);
      }
    }
    t.low = math::min(t.low, low);
    t.high = math::max(t.high, high);
    t.wave_span += static_cast<double>(high - low + s.size);
    t.wave_bytes += static_cast<double>(total * s.size);
    ++t.waves;
  }

  wave_source& source_;
  place sizes_;
  int wave_size_;
  counted_wave wave_;
  int base_ = 0;
  int with_items_ = 0;
};

}  // namespace rafter::model::observing
#include <rafter/base/restore_macros.inc>
