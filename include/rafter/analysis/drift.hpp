// Where a declared description and a traced one disagree.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/model/predict.hpp>

namespace rafter {

struct difference {
  std::string_view row;   ///< a buffer, an operation, or "launch"
  std::string_view what;  ///< such as "bytes read"; for an operation, its type
  double declared = 0;    ///< an item
  double traced = 0;
};

using difference_list = small_list<difference, 64>;

namespace detail {

struct buffer_totals {
  double read = 0;
  double written = 0;
  double atomics = 0;
  double footprint = 0;
  double sectors = 0;
  double conflicts = 0;
};

constexpr double runs_an_item(const term& t, const kernel_view& k) {
  return model::executions(t, model::tiling_of(k)) / k.items.total();
}

constexpr buffer_totals totals_of(const kernel_view& k, std::string_view buffer, const gpu& d) {
  buffer_totals totals;
  growing_list<memory_access> own;
  for (memory_access a : k.accesses) {
    if (a.buffer != buffer) continue;
    const double bytes = static_cast<double>(a.bytes) * a.count() * runs_an_item(a, k);
    totals.read += a.reads() ? bytes : 0;
    totals.written += a.writes() ? bytes : 0;
    totals.atomics += a.kind == access_kind::atomic ? a.count() * runs_an_item(a, k) : 0;
    a.after = {};
    own.push_back(a);
  }
  const prediction alone = predict(with_terms<kernel_view>(k, own, list_view<operation>()), d);
  totals.footprint = alone.footprint.value / k.items.total();
  totals.sectors = alone.sectors_per_request;
  totals.conflicts = alone.bank_conflicts;
  return totals;
}

constexpr double count_of_operation(const kernel_view& k, const operation& like) {
  double count = 0;
  for (const operation& o : k.ops)
    count += o.kind == like.kind && o.type == like.type ? o.count * o.lanes * runs_an_item(o, k) : 0;
  return count;
}

}  // namespace detail

/// The figures that are more than `tolerance` apart. Integer operations are left out, since a trace cannot
/// see index arithmetic.
template <kernel_description Declared, kernel_description Traced>
constexpr difference_list differences(const Declared& declared, const Traced& traced, const gpu& d,
                                      double tolerance = 0.05) {
  const kernel_view both[] = {view(declared), view(traced)};
  difference_list found;
  const auto compare = [&](std::string_view row, std::string_view what, double a, double b) {
    for (const difference& known : found) {
      if (known.row == row && known.what == what) return;
    }
    if (math::abs(a - b) > tolerance * math::max(a, b)) found.push_back({row, what, a, b});
  };
  compare("launch", "items", declared.items.total(), traced.items.total());
  compare("launch", "block", declared.launch.block.total(), traced.launch.block.total());
  compare("launch", "grid", model::tiling_of(declared).blocks, model::tiling_of(traced).blocks);
  compare("launch", "barriers", declared.launch.barriers, traced.launch.barriers);
  compare("launch", "shared", declared.launch.shared.value, traced.launch.shared.value);
  for (const kernel_view& k : both) {
    std::string_view done;
    for (const memory_access& access : k.accesses) {
      if (access.buffer == done) continue;
      done = access.buffer;
      const detail::buffer_totals a = detail::totals_of(both[0], access.buffer, d);
      const detail::buffer_totals b = detail::totals_of(both[1], access.buffer, d);
      compare(access.buffer, "bytes read", a.read, b.read);
      compare(access.buffer, "bytes written", a.written, b.written);
      compare(access.buffer, "atomics", a.atomics, b.atomics);
      if (a.read + a.written > 0 && b.read + b.written > 0)
        compare(access.buffer, "distinct bytes", a.footprint, b.footprint);
      compare(access.buffer, "sectors a request", a.sectors, b.sectors);
      compare(access.buffer, "bank conflicts", a.conflicts, b.conflicts);
    }
    for (const operation& o : k.ops) {
      if (is_floating(o.type))
        compare(name_of(o.kind), name_of(o.type), detail::count_of_operation(both[0], o),
                detail::count_of_operation(both[1], o));
    }
  }
  return found;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
