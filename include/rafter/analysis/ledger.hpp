// Where the work goes, row by row.
#pragma once
#include <rafter/base/hide_macros.inc>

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

namespace detail {
/// It has the label and the line of the first that has one.
constexpr ledger_row sum_of(const ledger_row& a, const ledger_row& b) {
  return {a.label.empty() ? b.label : a.label,
          a.uops + b.uops,
          a.invariant_uops + b.invariant_uops,
          a.flops + b.flops,
          a.read + b.read,
          a.written + b.written,
          a.share + b.share,
          a.where.line != 0 ? a.where : b.where};
}
}  // namespace detail

namespace model {

template <class Term>
constexpr std::uint64_t row_hash(const Term& t) {
  auto hash = static_cast<std::uint64_t>(t.where.line);
  for (const char c : t.row()) hash = hash * 1099511628211U + static_cast<unsigned char>(c);
  return hash;
}

/// A term's place in a kernel: among its accesses, and after those among its operations.
struct listed_term {
  std::uint64_t hash = 0;  ///< of its row
  std::size_t index = 0;
};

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

/// Calls `visit(place, row, alone)` for each row: the place of its first term, its name, and its terms as a
/// kernel.
template <class Visit>
constexpr void for_each_row(const kernel_view& k, Visit visit) {
  const std::size_t accesses = k.accesses.size();
  detail::growing_list<listed_term> terms;
  for (std::size_t i = 0; i < accesses + k.ops.size(); ++i) {
    if (i < accesses && k.accesses[i].count() > 0) terms.push_back({row_hash(k.accesses[i]), i});
    if (i >= accesses && k.ops[i - accesses].count > 0) terms.push_back({row_hash(k.ops[i - accesses]), i});
  }
  detail::sort(terms.begin(), terms.size(), [](const listed_term& a, const listed_term& b) {
    return a.hash != b.hash ? a.hash < b.hash : a.index < b.index;
  });
  const auto row_of = [&](std::size_t i) {
    return i < accesses ? ledger_row{.label = k.accesses[i].row(), .where = k.accesses[i].where}
                        : ledger_row{.label = k.ops[i - accesses].row(), .where = k.ops[i - accesses].where};
  };
  detail::growing_list<memory_access> own_accesses;
  detail::growing_list<operation> own_ops;
  for (std::size_t start = 0, end = 0; start < terms.size(); start = end) {
    const ledger_row row = row_of(terms[start].index);
    own_accesses.clear();
    own_ops.clear();
    for (; end < terms.size(); ++end) {
      const std::size_t i = terms[end].index;
      if (const ledger_row next = row_of(i); next.label != row.label || next.where != row.where) break;
      if (i >= accesses) {
        own_ops.push_back(k.ops[i - accesses]);
        continue;
      }
      own_accesses.push_back(k.accesses[i]);
      own_accesses.back().footprint = detail::stated_footprint(k, k.accesses[i]);
      if (own_accesses.back().after.empty()) continue;
      own_accesses.back().after = {};  // what it waits for may be in another row, but it is still waited for
      if (k.accesses[i].batch == 0 && k.accesses[i].space == memory_space::shared)
        own_accesses.back().batch = limits::count;
    }
    auto alone = detail::with_terms<kernel_view>(k, own_accesses, own_ops);
    alone.phases.clear();
    visit(terms[start].index, row, alone);
  }
}

}  // namespace model

/// The rows of `k`, ranked by their share of the binding resource, then by bytes, then by uops.
/// `Rows` is any list of ledger_row with push_back.
template <class Rows = small_list<ledger_row, 64>, owning_kernel Kernel, device Device>
constexpr Rows ledger(const Kernel& k, const Device& d) {
  struct placed_row {
    ledger_row row;
    std::size_t place = 0;
  };
  const prediction whole = predict(k, d);
  detail::growing_list<placed_row> found;
  double total = 0;
  model::for_each_row(view(k), [&](std::size_t place, const ledger_row& named, const kernel_view& terms) {
    const prediction alone = predict(terms, d);
    found.push_back({{named.label, alone.uops, alone.invariant_uops, alone.flops / alone.items,
                      alone.requested.read / alone.items, alone.requested.written / alone.items,
                      model::row_weight(alone, whole), named.where},
                     place});
    total += found.back().row.share;
  });
  for (placed_row& one : found) one.row.share = total > 0 ? one.row.share / total : 0;
  detail::sort(found.begin(), found.size(), [](const placed_row& first, const placed_row& second) {
    const ledger_row& a = first.row;
    const ledger_row& b = second.row;
    if (math::abs(a.share - b.share) > 1e-9) return a.share > b.share;
    if (a.read + a.written != b.read + b.written) return a.read + a.written > b.read + b.written;
    return a.uops != b.uops ? a.uops > b.uops : first.place < second.place;
  });
  Rows rows{};
  for (const placed_row& one : found) rows.push_back(one.row);
  return rows;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
