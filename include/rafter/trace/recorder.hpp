// What the threads of a wave did, gathered by site until it can be emitted as wave events.
#pragma once

#include <rafter/observe/events.hpp>
#include <rafter/trace/location.hpp>

namespace rafter::tracing {

namespace observing = model::observing;
using observing::buffer_info;
using observing::place;

/// Where a value came from.
struct lineage {
  int depth = 0;    ///< operations on the longest chain that leads to it
  int load = -1;    ///< site of the latest load that it depends on
  int product = 0;  ///< serial number of the multiply that made it, which an add may still fuse
  bool known = true;
};

constexpr lineage merged(const lineage& a, const lineage& b) {
  return {a.depth > b.depth ? a.depth : b.depth, a.load > b.load ? a.load : b.load, 0, a.known && b.known};
}

/// What an operation works on.
struct value_kind {
  element type;
  int lanes;
};

template <class T>
inline constexpr value_kind kind_of{element_of<T>, detail::lanes_of<T>};

inline constexpr int most_buffers = 64;

/// A site, and what the running wave has done there.
struct site_record {
  observing::site what;
  int key = 0;    ///< tells the kinds of event at one location apart
  int next = -1;  ///< in the same bucket

  std::int64_t times[observing::widest_wave]{};
  detail::growing_list<std::int64_t> addresses;  ///< lane after lane
  int waits_for = -1;
  bool indirect = false;
  bool known = true;
  observing::visits when;  ///< of the latest lane that came here
};

class recorder {
 public:
  buffer_info buffers[most_buffers];
  int buffer_count = 0;

  // The running thread.
  observing::progress now;
  int depth = 0;
  std::uint64_t written = 0;  ///< buffers, a bit each
  bool asked_grid = false;

  constexpr recorder() = default;
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  constexpr ~recorder() {
    for (site_record* s : records_) delete s;
  }

  constexpr void begin_thread(int lane) {
    lane_ = lane;
    now = {};
    depth = 0;
    written = 0;
  }

  /// Hands the wave's events to `sink`, and forgets them.
  constexpr void emit(int lanes, observing::event_sink& sink) {
    const auto count = static_cast<int>(records_.size());
    for (int i = 0; i < count; ++i) {
      site_record& s = *sites_[i];
      int first = 0;
      while (first < lanes && s.times[first] == 0) ++first;
      if (first == lanes) continue;
      const bool access = s.what.buffer != nullptr;
      sink.take({i, s.times, access ? s.addresses.data() : nullptr, s.known, s.indirect, s.waits_for,
                 access ? &s.when : nullptr});
      for (int lane = first; lane < lanes; ++lane) s.times[lane] = 0;
      s.addresses.clear();
    }
  }

  [[nodiscard]] constexpr const observing::site& site_at(int index) const { return sites_[index]->what; }
  /// The running thread's events at a site so far.
  [[nodiscard]] constexpr std::int64_t times_at(int index) const { return sites_[index]->times[lane_]; }

  constexpr int access(int buffer, access_kind kind, element type, int bytes, std::int64_t address,
                       const lineage& index, const location& at) {
    const int found = site_for(-1 - (4 * buffer + static_cast<int>(kind) + 256 * (bytes & 0xffff)), at);
    site_record& s = *sites_[found];
    if (s.what.buffer == nullptr) {
      s.what.buffer = buffers + buffer;
      s.what.access = kind;
      s.what.type = type;
      s.what.size = bytes;
    }
    const std::int64_t before = s.times[lane_]++;
    if (before == 0) {
      s.when = {now, now, now, 1};
    } else {
      if (before == 1) s.when.second = now;
      if (s.when.last.barriers != now.barriers) ++s.when.epochs;
      s.when.last = now;
    }
    s.addresses.push_back(address);
    ++now.accesses;
    if (index.load >= 0 || !index.known) note_indirect(s, index);
    if (kind != access_kind::read) {
      written |= std::uint64_t{1} << buffer;
      ++now.stores;
    }
    return found;
  }

  /// `buffer[i]` is recorded as a load when it is evaluated. If it turns out to be assigned to, it was none.
  constexpr void withdraw(int load, std::int64_t event) {
    site_record& s = *sites_[load];
    const std::size_t size = s.addresses.size();
    for (std::size_t i = size - static_cast<std::size_t>(s.times[lane_]-- - event - 1); i < size; ++i)
      s.addresses[i - 1] = s.addresses[i];
    s.addresses.resize(size - 1);
    --now.accesses;
  }

  /// An op::fma here is an add, which becomes a multiply-add if a product feeds it.
  constexpr lineage operate(op kind, value_kind of, const lineage& a, const lineage& b, const location& at) {
    lineage result = merged(a, b);
    ++result.depth;
    const bool fused = (a.product | b.product) != 0 && fuse(kind, a, b, result);
    if (kind == op::fma && !fused) kind = op::add;
    const int found = count(kind, of, 1, at);
    if (kind == op::mul) {
      result.product = ++products_;
      pending_[products_ % remembered] = {products_, found, fate::open};
    }
    if (result.depth > depth) depth = result.depth;
    return result;
  }

  /// A dependent run of them.
  constexpr lineage multiply_adds(int links, value_kind of, lineage from, const location& at) {
    count(op::fma, of, links, at);
    from.depth += links;
    if (from.depth > depth) depth = from.depth;
    return from;
  }

  /// A product that is used for anything but an add must be computed after all.
  constexpr void keep(const lineage& value) {
    product& p = pending_[value.product % remembered];
    if (value.product == 0 || p.serial != value.product) return;
    if (p.state == fate::fused) ++sites_[p.site]->times[lane_];
    p.state = fate::kept;
  }

 private:
  enum class fate { open, fused, kept };
  struct product {
    int serial = 0;
    int site = 0;
    fate state = fate::open;
  };
  static constexpr int remembered = 64;
  static constexpr int bucket_count = 128;

  constexpr int count(op kind, value_kind of, int events, const location& at) {
    const int found = site_for((static_cast<int>(kind) * 16 + static_cast<int>(of.type)) * 8 + of.lanes, at);
    site_record& s = *sites_[found];
    if (s.what.size == 0) {
      s.what.operation = kind;
      s.what.type = of.type;
      s.what.size = of.lanes;
    }
    s.times[lane_] += events;
    return found;
  }

  constexpr bool fuse(op kind, const lineage& a, const lineage& b, lineage& result) {
    const lineage& fused = b.product != 0 ? b : a;
    const lineage& other = b.product != 0 ? a : b;
    product& p = pending_[fused.product % remembered];
    if (other.product != 0) keep(other);
    if (kind != op::fma || p.serial != fused.product) {
      keep(fused);
      return false;
    }
    if (p.state == fate::open) {
      --sites_[p.site]->times[lane_];
      p.state = fate::fused;
    }
    result.depth = fused.depth > other.depth ? fused.depth : other.depth + 1;
    return true;
  }

  constexpr void note_indirect(site_record& s, const lineage& index) {
    const buffer_info& b = *s.what.buffer;
    if (!index.known && b.footprint == 0) {
      refuse("an index loaded from memory needs the buffer's size: give buffer<T>(\"", b.name, "\", size)");
    }
    keep(index);
    s.indirect = true;
    s.known = s.known && index.known;
    if (index.load > s.waits_for) s.waits_for = index.load;
  }

  constexpr int site_for(int key, const location& at) {
    const auto line = static_cast<int>(at.line());
    const auto column = static_cast<int>(at.column());
    int& bucket = buckets_[(line * 7 + column * 3 + key) & (bucket_count - 1)];
    for (int i = bucket - 1; i >= 0; i = sites_[i]->next) {
      const site_record& s = *sites_[i];
      if (s.key == key && s.what.line == line && s.what.column == column &&
          same_file(s.what.file, at.file_name()))
        return i;
    }
    auto* const added = new site_record();
    added->what = {at.file_name(), line, column};
    added->key = key;
    added->next = bucket - 1;
    records_.push_back(added);
    sites_ = records_.begin();
    bucket = static_cast<int>(records_.size());
    return bucket - 1;
  }

  detail::growing_list<site_record*> records_;
  site_record** sites_ = nullptr;  ///< the same, which a constant expression reaches without a call
  int buckets_[bucket_count]{};
  product pending_[remembered];
  int products_ = 0;
  int lane_ = 0;
};

}  // namespace rafter::tracing
