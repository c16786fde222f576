// Where the work goes, row by row.
#pragma once

#include <rafter/model/predict.hpp>

namespace rafter {

/// The terms of one label. Counts and bytes are an item's.
struct ledger_row {
  std::string_view label;
  double uops = 0;
  double invariant_uops = 0;
  double flops = 0;
  data_size read{};  ///< of global memory, as the accesses are declared
  data_size written{};
  double share = 0;  ///< of the binding resource
  source_line where{};
};

namespace model {

/// `k` with every count outside the row set to zero.
template <owning_kernel Kernel>
constexpr Kernel only_row(Kernel k, std::string_view label, const source_line& where) {
  for (memory_access& a : k.accesses) {
    if (a.row() != label || a.where != where) a.counts[0] = a.chain = 0;
  }
  for (operation& o : k.ops) {
    if (o.row() != label || o.where != where) o.count = o.chain = 0;
  }
  return k;
}

/// What a row costs the resource that binds the whole. Alone it might fit a cache, so its bytes count too.
constexpr double row_weight(const prediction& alone, const prediction& whole) {
  switch (whole.bound) {
    case resource::dram:
    case resource::l3:
      return math::max(alone.l3.total().value,
                       math::min(alone.requested.total().value, alone.l2.total().value));
    case resource::l2: return alone.l2.total().value;
    case resource::dispatch:
    case resource::launch: return alone.uops;
    default: return alone.busy[whole.bound].value;
  }
}

}  // namespace model

/// The rows of `k`, ranked by their share of the binding resource, then by bytes, then by uops.
/// `Rows` is any list of ledger_row with push_back.
template <class Rows = small_list<ledger_row, 64>, owning_kernel Kernel, device Device>
constexpr Rows ledger(const Kernel& k, const Device& d) {
  const prediction whole = predict(k, d);
  Rows rows{};
  double total = 0;
  const auto add_row = [&](std::string_view label, const source_line& where, double count) {
    for (const ledger_row& row : rows) {
      if (row.label == label && row.where == where) return;
    }
    if (count == 0) return;
    const prediction alone = predict(model::only_row(k, label, where), d);
    rows.push_back({label, alone.uops, alone.invariant_uops, alone.flops / alone.items,
                    alone.requested.read / alone.items, alone.requested.written / alone.items,
                    model::row_weight(alone, whole), where});
    total += rows.back().share;
  };
  for (const memory_access& a : k.accesses) add_row(a.row(), a.where, a.count());
  for (const operation& o : k.ops) add_row(o.row(), o.where, o.count);
  if (rows.empty()) return rows;

  for (ledger_row& row : rows) row.share = total > 0 ? row.share / total : 0;
  detail::sort(&rows[0], &rows[0] + rows.size(), [](const ledger_row& a, const ledger_row& b) {
    if (math::abs(a.share - b.share) > 1e-9) return a.share > b.share;
    return a.read + a.written != b.read + b.written ? a.read + a.written > b.read + b.written
                                                    : a.uops > b.uops;
  });
  return rows;
}

}  // namespace rafter
