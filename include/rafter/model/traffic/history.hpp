// What the steps of a sequence leave in the caches for those that follow.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/traffic/cache.hpp>

namespace rafter::model {

/// A least-recently-used stack whose entries are whole regions.
class cache_history {
 public:
  /// Sets what each cache holds of the buffers, and then enters them as the latest step's.
  constexpr void run(const buffer_set& buffers, const hierarchy& caches) {
    since_.resize(1);
    found_.clear();
    double own = 0;
    for (const buffer& b : buffers) own += caches.held_by(b, b.unique);
    const std::size_t first = entries_.size();
    for (const buffer& b : buffers) {
      if (b.cached) look_up(b, enter(b, caches));
    }
    std::size_t index = first;
    for (buffer& b : buffers) {
      if (!b.cached) continue;
      weigh(b, index++, own, caches);
      if (b.random && b.all.buffer_size > 0 && b.access->window.value == 0) weigh_draws(b, own, caches);
    }
    for (const reuse& r : found_) {
      entries_[r.earlier].live -= r.bytes;
      live_[entries_[r.earlier].step] -= r.bytes * entries_[r.earlier].weight;
    }
    live_.push_back(own);
  }

  /// A step that brings in so many bytes of its own.
  constexpr void pass(double bytes) { live_.push_back(bytes); }

 private:
  static constexpr std::size_t none = ~std::size_t{0};
  static constexpr double negligible = 1e-5;
  static constexpr int most_kept = most_regions / 2;

  /// One buffer in one step.
  struct entry {
    std::size_t step = 0;
    std::size_t earlier = none;  ///< the buffer's entry before this one
    std::size_t first_region = 0;
    int regions = 0;
    int uses = 0;
    double low = 0;
    double high = 0;
    double bytes = 0;
    double live = 0;                 ///< of those, the bytes that no later step has touched
    double weight = 1;               ///< cache space that a byte takes up
    double evicted[cache_levels]{};  ///< the share that has left each cache since it was last written
  };

  struct reuse {
    std::size_t later = 0;
    std::size_t earlier = 0;
    double bytes = 0;
  };

  struct name_slot {
    const memory_access* access = nullptr;
    std::size_t latest = none;  ///< none in a free slot
    std::size_t drawn = none;   ///< the latest step that drew at random from all of the buffer
  };

  constexpr std::size_t enter(const buffer& b, const hierarchy& caches) {
    entry e{live_.size(), none, regions_.size(), 0, b.uses, math::huge, -math::huge};
    region r{};
    for (int i = 0; i < b.all.size; ++i) {
      cover(r, *b.all.streams[i], whole_launch, *caches.order.launch, caches.order.granule);
      e.low = math::min(e.low, r.low);
      e.high = math::max(e.high, r.low + r.span);
      if (b.all.size <= most_kept && (i == 0 || !b.in_place)) regions_.push_back(r);
    }
    if (b.all.size > most_kept) {  // too many to compare, so only their outline is kept
      const double span = e.high - e.low;
      r = {};
      r.access = b.access;
      r.low = e.low;
      r.run = r.span = r.bytes = span;
      r.fill = math::min(1.0, b.unique / span);
      r.presence = 1;
      regions_.push_back(r);
    }
    e.regions = static_cast<int>(regions_.size() - e.first_region);
    e.live = e.bytes = b.unique;
    e.weight = caches.held_by(b, b.unique) / b.unique;
    name_slot& slot = slot_for(*b.access);
    e.earlier = slot.latest;
    slot.latest = entries_.size();
    entries_.push_back(e);
    return slot.latest;
  }

  /// Goes back through the buffer's entries, each of which accounts for what the later ones left open.
  constexpr void look_up(const buffer& b, std::size_t index) {
    const entry& e = entries_[index];
    const double period = b.all.buffer_size;
    region compared[most_regions]{};  // its own, then those of the entries that have accounted for some of it
    int size = append(compared, 0, e);
    double covered = 0;
    double open = e.bytes;
    for (std::size_t* link = &entries_[index].earlier; *link != none && open > negligible * e.bytes;) {
      entry& earlier = entries_[*link];
      if (earlier.live <= negligible * earlier.bytes) {
        *link = earlier.earlier;
        continue;
      }
      if (period > 0 || (earlier.low < e.high && e.low < earlier.high)) {
        if (size + earlier.regions > most_regions) {
          size = e.regions;
          covered = 0;
        }
        const double with_it = shared(compared, e.regions, append(compared, size, earlier), period);
        const double bytes = math::min(with_it - covered, math::min(open, earlier.live));
        if (bytes > negligible * e.bytes) {
          found_.push_back({index, *link, bytes});
          size += earlier.regions;
          covered = with_it;
          open -= bytes;
        }
      }
      link = &earlier.earlier;
    }
  }

  constexpr int append(region* to, int size, const entry& e) const {
    for (int i = 0; i < e.regions; ++i) to[size++] = regions_[e.first_region + static_cast<std::size_t>(i)];
    return size;
  }

  /// What the first `own` regions share with the rest: what the two touch apart, less what they touch
  /// together.
  static constexpr double shared(const region* regions, int own, int size, double period) {
    const auto distinct = [&](int first, int count) {
      const double bytes = distinct_bytes(regions + first, count, period, apart::by_launches);
      return period > 0 ? math::min(bytes, period) : bytes;
    };
    return distinct(0, own) + distinct(own, size - own) - distinct(0, size);
  }

  /// Bytes that the steps after `step` hold.
  constexpr double since(std::size_t step) {
    while (since_.size() < live_.size() - step)
      since_.push_back(since_.back() + live_[live_.size() - since_.size()]);
    return since_[live_.size() - step - 1];
  }

  /// Between two uses lie the steps in between, and at most the larger of the two steps themselves.
  constexpr void weigh(buffer& b, std::size_t index, double own, const hierarchy& caches) {
    entry& e = entries_[index];
    b.has_history = true;
    for (const reuse& r : found_) {
      if (r.later != index) continue;
      const entry& earlier = entries_[r.earlier];
      // After a step that is just like it, it is as in launches back to back.
      if (earlier.step + 1 == e.step && live_[earlier.step] == own && earlier.uses == e.uses &&
          earlier.bytes == e.bytes && earlier.low == e.low && earlier.high == e.high)
        b.has_history = false;
      double counted = 0;  // of this step's bytes, among those in between
      for (const reuse& other : found_)
        counted += entries_[other.earlier].step > earlier.step ? other.bytes : 0;
      const double distance = since(earlier.step) + math::max(live_[earlier.step], own - counted);
      for (int level = 0; level < cache_levels; ++level) {
        const cache& c = caches.levels[level];
        const double kept = r.bytes / e.bytes * (1 - miss(distance * c.sharers / caches.parts, c));
        b.kept[level] += kept;
        const double still_dirty = kept * (1 - earlier.evicted[level]);
        b.kept_dirty[level] += still_dirty;
        if ((b.uses & writing) == 0) e.evicted[level] += r.bytes / e.bytes - still_dirty;
      }
    }
  }

  /// Draws that come again and again have been over all of their buffer, not only where the last ones fell.
  constexpr void weigh_draws(buffer& b, double own, const hierarchy& caches) {
    std::size_t& drawn = slot_for(*b.access).drawn;
    const double undrawn = b.all.buffer_size - caches.held_by(b, b.unique);
    for (int level = 0; level < cache_levels && drawn != none && undrawn >= 1; ++level) {
      const cache& c = caches.levels[level];
      const double kept = kept_from_last_run(b, (since(drawn) + own) * c.sharers / caches.parts, undrawn, c);
      b.kept[level] = math::max(b.kept[level], kept);
      b.kept_dirty[level] = math::max(b.kept_dirty[level], kept);
    }
    drawn = live_.size();
  }

  /// An open-addressed table of the buffers' names.
  constexpr name_slot& slot_for(const memory_access& a) {
    if (2 * names_used_ >= names_.size()) {
      const detail::growing_list<name_slot> old = names_;
      names_.clear();
      names_.resize(4 * old.size() + 15);
      names_used_ = 0;
      for (const name_slot& slot : old) {
        if (slot.latest != none) slot_for(*slot.access) = slot;
      }
    }
    std::size_t at = 0;
    for (const char c : a.buffer) at = at * 1000003 + static_cast<unsigned char>(c);
    at = at * 2654435761U % names_.size();
    while (names_[at].latest != none && !detail::same_buffer(*names_[at].access, a))
      at = (at + 1) % names_.size();
    if (names_[at].latest == none) ++names_used_;
    names_[at].access = &a;
    return names_[at];
  }

  detail::growing_list<entry> entries_;
  detail::growing_list<region> regions_;
  detail::growing_list<double> live_;   ///< cache space of each step so far
  detail::growing_list<double> since_;  ///< sums of those, from the latest back
  detail::growing_list<reuse> found_;
  detail::growing_list<name_slot> names_;
  std::size_t names_used_ = 0;
};

}  // namespace rafter::model
#include <rafter/base/restore_macros.inc>
