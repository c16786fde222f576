// From counted waves and fitted layouts to the terms of an ordinary description.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/observe/layout_fit.hpp>
#include <rafter/observe/loop_nest.hpp>

namespace rafter::model::observing {

template <owning_kernel Kernel>
class lowering {
 public:
  constexpr lowering(wave_source& source, probe_set& probes, const tally& counts, const place& sizes,
                     Kernel& k)
      : source_(source),
        probes_(probes),
        counts_(counts),
        sizes_(sizes),
        k_(k),
        home_(inner_thread(k.items, sizes)) {}

  constexpr void lower() {
    double issued = 0;
    for (int i = 0; i < sites(); ++i) {
      if (source_.site_at(i).buffer == nullptr) issued += seen(i).slots / counts_.items;
    }
    number_phases();
    for (int i = 0; i < sites(); ++i) {
      if (seen(i).events <= 0) continue;
      if (source_.site_at(i).buffer == nullptr) {
        add_operation(i, math::min(1.0, counts_.depth / issued));
      } else if (!repeats_a_load(i)) {
        add_access(i);
      }
    }
  }

 private:
  [[nodiscard]] constexpr int sites() const { return static_cast<int>(counts_.sites.size()); }
  [[nodiscard]] constexpr const site_tally& seen(int index) const {
    return counts_.sites[static_cast<std::size_t>(index)];
  }

  /// Fills what terms share, and returns the count.
  constexpr double describe(term& t, const site& s, const site_tally& e) const {
    const double threads = k_.launch.block.total();
    t.where = {s.file, s.line};
    t.per = e.per_thread ? once_per::thread : once_per::item;
    const bool leaders = e.least == e.most && e.first_idle == e.last_thread + 1 && e.first_idle < threads;
    if (leaders &&
        math::abs(e.events / counts_.items * threads - static_cast<double>(e.most * e.first_idle)) < 1e-6) {
      t.active = e.first_idle;
      return static_cast<double>(e.most);
    }
    t.lane_use = math::min(1.0, e.events / e.slots);
    return e.events / counts_.items;
  }

  /// The longest chain is shared out over the operations in proportion to their counts.
  constexpr void add_operation(int index, double chained) {
    const site s = source_.site_at(index);
    operation o;
    o.kind = s.operation;
    o.type = s.type;
    o.lanes = s.size;
    o.count = describe(o, s, seen(index));
    o.chain = chained * o.count;
    for (operation& like : k_.ops) {
      if (like.kind != o.kind || like.where.line != o.where.line) continue;
      operation but_for_counts = o;
      but_for_counts.count = like.count;
      but_for_counts.chain = like.chain;
      if (but_for_counts != like) continue;
      like.count += o.count;
      like.chain += o.chain;
      return;
    }
    k_.ops.push_back(o);
  }

  /// A barrier starts a new phase, and so does a long loop after another. Sites whose visits interleave share
  /// one.
  constexpr void number_phases() {
    constexpr std::int64_t long_loop = 16;
    detail::growing_list<int> order;
    for (int i = 0; i < sites(); ++i) {
      if (seen(i).waves > 0) order.push_back(i);
    }
    detail::stable_sort(order.begin(), order.size(), [this](int a, int b) {
      const progress& x = seen(a).when.first;
      const progress& y = seen(b).when.first;
      return x.barriers != y.barriers ? x.barriers < y.barriers : x.accesses < y.accesses;
    });
    phases_.resize(counts_.sites.size());
    int phase = -1;
    progress end{-1, 0, -1};
    bool loops = false;
    for (const int i : order) {
      const visits& v = seen(i).when;
      const bool is_loop = seen(i).most >= long_loop;
      if (v.first.barriers > end.barriers ||
          (is_loop && loops && v.first.barriers == end.barriers && v.first.accesses > end.accesses)) {
        phase = math::min(phase + 1, limits::phases - 1);
        loops = false;
      }
      phases_[static_cast<std::size_t>(i)] = phase;
      loops = loops || is_loop;
      end = {math::max(end.accesses, v.last.accesses), 0, math::max(end.barriers, v.last.barriers)};
    }
  }

  /// Within one trip of a loop, a compiler makes one of two loads of an address with no store or barrier
  /// between.
  [[nodiscard]] constexpr bool repeats_a_load(int index) const {
    const site s = source_.site_at(index);
    const site_tally& e = seen(index);
    const auto together = [](const progress& a, const progress& b) {
      return a.stores == b.stores && a.barriers == b.barriers;
    };
    for (int i = 0; i < index && s.access == access_kind::read && e.known; ++i) {
      if (seen(i).hash != e.hash || seen(i).events != e.events) continue;
      const site other = source_.site_at(i);
      const visits& v = seen(i).when;
      const bool same_trip = e.most == 1 || e.when.first.accesses < v.second.accesses;
      if (other.buffer == s.buffer && other.access == s.access && other.size == s.size && same_trip &&
          together(v.first, e.when.first) && together(v.last, e.when.last))
        return true;
    }
    return false;
  }

  constexpr void add_access(int index) {
    const site s = source_.site_at(index);
    const site_tally& e = seen(index);
    memory_access a;
    a.buffer = s.buffer->name;
    a.kind = s.access;
    a.space = s.buffer->space;
    a.type = s.type;
    a.bytes = s.size;
    a.phase = phases_[static_cast<std::size_t>(index)];
    a.counts[0] = describe(a, s, e);
    note_order(a, index);

    if (!e.known) {
      a.random = randomness::uniform;
      a.footprint = data_size(s.buffer->footprint);
      k_.origin.guessed.add(describing::assumption::unknown_addresses);
    } else if (!e.indirect && add_affine(a, index)) {
      return;
    } else if (a.space == memory_space::shared) {
      a.conflicts = ways_of(e);
      a.footprint = data_size(s.buffer->footprint);
      a.merge = false;
    } else {
      describe_irregular(a, s, e);
    }
    k_.accesses.push_back(a);
  }

  static constexpr double ways_of(const site_tally& e) {
    return math::clamp(e.passes / e.ideal_passes, 1, 64);
  }

  constexpr void note_order(memory_access& a, int index) const {
    const site_tally& e = seen(index);
    if (e.waits_for >= index && a.reads()) {
      a.batch = 1;  // on itself, or round a loop on a later load
    } else if (a.kind == access_kind::read && a.space == memory_space::global && e.when.epochs > 1) {
      a.batch =
          math::max(1.0, static_cast<double>(e.most) / e.when.epochs);  // barriers keep the groups apart
    }
    if (e.waits_for >= 0 && e.waits_for < index && seen(e.waits_for).events > 0)
      a.after = source_.site_at(e.waits_for).buffer->name;
    // A compiler moves no load past a store that may be to the same place, nor a store past a load.
    const std::int64_t stores = e.when.second.stores - e.when.first.stores;
    const std::int64_t between = a.reads() ? stores : e.when.second.accesses - e.when.first.accesses - stores;
    a.merge = e.most == 1 || between == 0 || a.space == memory_space::shared;
  }

  constexpr bool add_affine(memory_access a, int index) {
    const site_tally& e = seen(index);
    const bool shared = a.space == memory_space::shared;
    const place at = probes_.at(home_, index).times > 0 ? home_ : e.seen_at;
    const list_view<std::int64_t> addresses = addresses_.at(source_, at, probes_.sizes(), index);
    const loop_nest nest = find_nest(addresses);
    if (!nest.found) return false;
    const address_fit fit = layout_finder(probes_, index, at, sizes_).find(!shared);
    if (!fit.found || (shared && !fit.exact)) return false;

    lay_out(a, fit);
    if (a.lane_use < 0.9 && !shared) a.sectors = math::max(1.0, e.sectors / e.requests);
    if (a.lane_use < 0.9 && shared) a.conflicts = ways_of(e);
    count_loops(a, nest, e, static_cast<double>(addresses.size()));
    for (std::size_t member = 0; member < static_cast<std::size_t>(nest.period); ++member) {
      a.offset = addresses[member] - fit.shift;
      k_.accesses.push_back(a);
    }
    return true;
  }

  constexpr void lay_out(memory_access& a, const address_fit& fit) const {
    const bool shared = a.space == memory_space::shared;
    const extents& shape = shared ? k_.launch.block : k_.items;
    const int axes = shape.z > 1 ? 3 : (shape.y > 1 ? 2 : 1);
    a.thread_layout = fit.threads.nested;
    a.block_layout = fit.blocks.nested;
    bool tiled = a.thread_layout.given > 0;
    for (int axis = 0; axis < axes; ++axis) {
      const std::int64_t block = k_.launch.block[axis];
      const std::int64_t stride =
          block == 1 && a.block_layout.given == 0 ? fit.blocks.strides[axis] : fit.threads.strides[axis];
      if (a.thread_layout.given == 0) a.stride.push_back(stride);
      a.block_stride.push_back(fit.blocks.solved[axis] ? fit.blocks.strides[axis] : stride * block);
      tiled = tiled || a.block_stride.bytes[axis] != stride * block;
    }
    if (!tiled || shared || a.block_layout.given > 0) a.block_stride = {};
  }

  /// The loops are one thread's. The outermost is scaled to the mean of the threads that come here, and one
  /// more gives the share of the items that do.
  constexpr void count_loops(memory_access& a, const loop_nest& nest, const site_tally& e, double own) const {
    const double mean = a.counts[0] / own;
    const int depth = nest.steps.given;
    const bool room = depth > 0 && depth < limits::loop_depth && a.active == 0;
    const double share = room ? math::min(1.0, e.threads / counts_.items) : 1;
    for (int loop = 0; loop < limits::loop_depth; ++loop) a.counts[loop] = nest.trips[loop];
    a.step = nest.steps;
    if (a.kind == access_kind::read && depth > 0 && a.step.bytes[0] == 0 && a.counts[0] <= 4 &&
        e.when.epochs == 1)
      a.counts[0] = 1;  // read again at once, as through a macro or a helper: one load
    a.counts[math::max(0, depth - 1)] *= mean / share;
    if (share < 1) a.counts[depth] = share;
    if (a.counts[0] > 1 && depth == 0) a.step.push_back(0);
  }

  /// The sectors are as observed. For the caches it is a dense sweep if each wave stays within about the
  /// bytes that it asks for, else random: within the waves' range if that is narrow, else over all.
  constexpr void describe_irregular(memory_access& a, const site& s, const site_tally& e) {
    const double whole = math::max(footprint_of(s.buffer), s.size);
    const double span = e.wave_span / e.waves;
    k_.origin.guessed.add(describing::assumption::irregular_addresses);
    a.sectors = math::clamp(e.sectors / e.requests, 1, 1024);
    if (e.lines > 0) a.lines = math::clamp(e.lines / e.requests, 1, 1024);
    a.footprint = data_size(whole);
    if (e.wave_span <= 2 * e.wave_bytes) return;
    a.random = randomness::uniform;
    if (span > whole / 4) return;
    a.window = data_size(span);
    a.stride.push_back(
        static_cast<std::int64_t>(math::max(1.0 * s.size, math::round(whole / k_.items.total()))));
  }

  /// As stated, or as far as the waves and the launch's first and last threads reached.
  constexpr double footprint_of(const buffer_info* b) {
    if (b->footprint > 0) return b->footprint;
    for (const memory_access& a : k_.accesses) {
      if (a.buffer == b->name && a.footprint.value > 0) return a.footprint.value;
    }
    place last;
    for (int i = 0; i < 6; ++i) last.at[i] = sizes_.at[i] - 1;
    probes_.at({});
    probes_.at(last);
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    for (int i = 0; i < sites(); ++i) {
      if (source_.site_at(i).buffer != b) continue;
      low = math::min(low, seen(i).low);
      high = math::max(high, seen(i).high);
      for (const probe& p : probes_.all()) {
        const sample s = probes_.of(p, i);
        if (s.times > 0) low = math::min(low, math::min(s.first, s.last));
        if (s.times > 0) high = math::max(high, math::max(s.first, s.last));
      }
    }
    return static_cast<double>(high - low + b->bytes);
  }

  wave_source& source_;
  probe_set& probes_;
  const tally& counts_;
  place sizes_;
  Kernel& k_;
  place home_;
  thread_addresses addresses_;
  detail::growing_list<int> phases_;
};

}  // namespace rafter::model::observing
#include <rafter/base/restore_macros.inc>
