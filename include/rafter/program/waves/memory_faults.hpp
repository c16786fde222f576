// Faults in how a compiled kernel accesses memory.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/ranges.h>

#include <rafter/program/waves/banks.hpp>
#include <rafter/program/waves/fault.hpp>

namespace rafter::model::following {

inline constexpr double least_conflict = 1.25;  ///< ways, on average

inline std::string subject_of(const launch_profile& p, const use_profile& u) {
  constexpr const char* verbs[] = {"a load from", "a store to", "an update of"};
  const std::string name =
      u.buffer == shared_window ? p.worded("shared memory") : std::string(p.buffer_of(u).name);
  return fmt::format("{} {}", verbs[index_of(p.site_of(u).kind)],
                     u.buffer == unknown_buffer ? "global memory" : name);
}

/// Some of a kernel's uses, with their sum.
struct use_group {
  std::vector<std::size_t> uses{};
  tally total{};
  word origins = 0;

  void add(const launch_profile& p, std::size_t use) {
    const word own = p.uses[use].origins;
    const word all_forced = (uses.empty() ? own : origins & own) & from_forced_code;
    origins = ((origins | own) & ~from_forced_code) | all_forced;
    uses.push_back(use);
    total.add(p.uses[use].total, 1);
  }
  [[nodiscard]] std::size_t instruction(const launch_profile& p) const {
    return p.site_of(p.uses[uses[0]]).instruction;
  }
  /// Such as "a load from a or a store to b".
  [[nodiscard]] std::string subject(const launch_profile& p) const {
    std::set<std::string> each;
    for (const std::size_t use : uses) each.insert(subject_of(p, p.uses[use]));
    return fmt::to_string(fmt::join(each, " or "));
  }
  /// Each subject's worst ratio of a cost to the least, where that is at least `from`.
  [[nodiscard]] std::map<std::string, double> degrees(const launch_profile& p, double tally::*cost,
                                                      double tally::*least, double from) const {
    std::map<std::string, double> worst;
    for (const std::size_t use : uses) {
      const use_profile& u = p.uses[use];
      const double ratio = u.total.*cost / u.total.*least;
      if (ratio >= from) worst[subject_of(p, u)] = std::max(worst[subject_of(p, u)], ratio);
    }
    return worst;
  }
};

/// Those whose addresses were known and that pass a test, by line, or where there are no lines, by buffer.
template <std::predicate<const use_profile&> Wanted>
std::vector<use_group> groups_of(const launch_profile& p, memory_space space, Wanted wanted) {
  std::map<std::pair<line_key, std::size_t>, use_group> found;
  for (std::size_t i = 0; i < p.uses.size(); ++i) {
    const use_profile& u = p.uses[i];
    if (p.buffer_of(u).space != space || u.total.guessed > 0 || p.site_of(u).is_copy() || !wanted(u))
      continue;
    found[{line_of(p.instruction_of(u)), p.instruction_of(u).where.line == 0 ? u.buffer : 0}].add(p, i);
  }
  std::vector<use_group> groups;
  groups.reserve(found.size());
  for (auto& entry : found) groups.push_back(std::move(entry.second));
  return groups;
}

/// Uses in one basic block whose lanes each go over the same aligned bytes, piece by piece.
inline std::vector<std::vector<std::size_t>> find_split_vectors(const launch_profile& p) {
  using start =
      std::tuple<std::size_t, std::size_t, access_kind, int, lane_mask, std::array<std::int64_t, most_lanes>>;
  std::vector<std::vector<std::size_t>> vectors;
  std::vector<bool> taken(p.uses.size());
  for (const int width : {16, 8}) {
    std::map<start, std::map<std::int64_t, std::size_t>> pieces;
    for (std::size_t i = 0; i < p.uses.size(); ++i) {
      const use_profile& u = p.uses[i];
      const access_site& site = p.site_of(u);
      if (taken[i] || p.buffer_of(u).space != memory_space::global || site.kind == access_kind::atomic ||
          site.async || site.polls || u.total.guessed > 0 || site.bytes >= width ||
          u.total.sectors < 1.5 * u.total.least_sectors)
        continue;
      lane_request r = u.first;
      const std::int64_t within = r.offsets[first_lane(r.lanes)] & (width - 1);
      bool aligned = true;
      for (const std::size_t lane : lanes_in{r.lanes})
        aligned = (r.offsets[lane] -= within) % width == 0 && aligned;
      if (aligned)
        pieces[{p.kernel->flow.block_of[site.instruction], u.buffer, site.kind, site.bytes, r.lanes,
                r.offsets}]
            .emplace(within, i);
    }
    for (const auto& [where, by_offset] : pieces) {
      if (static_cast<int>(by_offset.size()) * std::get<3>(where) != width) continue;
      std::vector<std::size_t>& uses = vectors.emplace_back();
      for (const auto& entry : by_offset) taken[uses.emplace_back(entry.second)] = true;
    }
  }
  return vectors;
}

inline void find_lost_vectors(const launch_profile& p, const std::vector<std::vector<std::size_t>>& vectors,
                              std::vector<fault>& found) {
  static constexpr finding_text text{
      .id = "lost_vector",
      .evidence = "",
      .fix = "",
      .nvidia_counters = "l1tex__t_requests_pipe_lsu_mem_global_op_{ld,st}.sum",
      .amd_counters = "SQ_INSTS_VMEM"};
  std::map<std::tuple<line_key, std::size_t, access_kind>, std::vector<std::vector<std::size_t>>> by_line;
  for (const std::vector<std::size_t>& v : vectors) {
    const use_profile& u = p.uses[v[0]];
    by_line[{line_of(p.instruction_of(u)), u.buffer, p.site_of(u).kind}].push_back(v);
  }
  for (const auto& entry : by_line) {
    const std::vector<std::vector<std::size_t>>& own = entry.second;
    use_group g;
    for (const auto& v : own) {
      for (const std::size_t use : v) g.add(p, use);
    }
    const auto pieces = static_cast<int>(own[0].size());
    const int bytes = p.site_of(p.uses[own[0][0]]).bytes;
    const auto mend = [own](launch_profile& mended) {
      for (const auto& v : own) {
        const auto share = 1 / static_cast<double>(v.size());
        for (const std::size_t use : v) {
          tally& t = mended.uses[use].total;
          const double amount = t.amount;
          scale_use(mended, use, share);
          t.amount = amount;
          t.passes = t.least_passes = std::max(t.passes, amount / bank_row_bytes);
        }
      }
    };
    found.push_back(
        {text, g.instruction(p),
         fmt::format("{} takes {} pieces of {} bytes, where one of {} bytes would do", g.subject(p), pieces,
                     bytes, pieces * bytes),
         fmt::format("use a type that is aligned to {} bytes, such as {}", pieces * bytes,
                     pieces * bytes == 16 ? "float4" : "float2"),
         g.total.sectors * (1 - 1.0 / pieces) / total_of(p, memory_space::global, &tally::sectors), g.origins,
         mend});
    found.back().degrees = {{g.subject(p), pieces}};
  }
}

inline void find_uncoalesced(const launch_profile& p, const std::vector<std::vector<std::size_t>>& vectors,
                             std::vector<fault>& found) {
  std::map<const use_profile*, double>
      pieces;  // whose sectors would be shared with their vector's other pieces
  for (const std::vector<std::size_t>& v : vectors) {
    for (const std::size_t use : v) pieces[&p.uses[use]] = static_cast<double>(v.size() - 1);
  }
  const auto scattered = [&](const use_profile& u) {
    const double least = u.total.least_sectors * (1 + pieces[&u]);
    return u.total.sectors >= 2 * least &&
           u.total.sectors - least >= 3 * u.total.times * p.lanes() / least_lanes;
  };
  for (const use_group& g : groups_of(p, memory_space::global, scattered)) {
    const auto mend = [uses = g.uses](launch_profile& mended) {
      for (const std::size_t use : uses) {
        tally& t = mended.uses[use].total;
        t.sectors = t.least_sectors;
        t.lines = std::max(t.times, t.sectors * sector_bytes / line_bytes);
        t.passes = t.least_passes;
        mended.uses[use].packed = true;
      }
    };
    found.push_back(
        {rules::uncoalesced::text, g.instruction(p),
         fmt::format("{} takes {:.3g} sectors per request, not {:.3g}", g.subject(p),
                     g.total.sectors / g.total.times, g.total.least_sectors / g.total.times),
         "give neighbouring threads neighbouring addresses, or stage the data through a tile",
         (g.total.sectors - g.total.least_sectors) / total_of(p, memory_space::global, &tally::sectors),
         g.origins, mend});
    found.back().degrees = g.degrees(p, &tally::sectors, &tally::least_sectors, 1);
  }
}

inline std::string advice_on_banks(const std::optional<bank_remedy>& padded,
                                   const std::optional<bank_remedy>& swizzled, const use_group& array,
                                   std::ptrdiff_t by_data) {
  if (!padded && !swizzled)
    return "no small padding or XOR swizzle serves all of its array's accesses: change which lane goes where";
  std::string advice;
  const auto left = [&array](const bank_remedy& r) {
    return r.total <= 1.001 * array.total.least_passes
               ? std::string("no conflict")
               : fmt::format("{:.2g}-way on average", r.total / array.total.least_passes);
  };
  if (padded)
    advice = fmt::format(
        "pad each row of {} bytes by {} bytes{} ({})", padded->layout.row, padded->layout.padding,
        padded->layout.padding > 8 ? ", or by one element if its accesses may become narrower" : "",
        left(*padded));
  if (swizzled) {
    advice += fmt::format("{}swizzle the byte offsets as i ^ (i >> {} & {:#x}) ({})", padded ? ", or " : "",
                          swizzled->layout.shift, swizzled->layout.mask(), left(*swizzled));
  }
  if (by_data > 0)
    return advice + fmt::format(", but unchecked on {} shared access{} with addresses that depend on data",
                                by_data, by_data > 1 ? "es" : "");
  return advice + (array.uses.size() == 1
                       ? ", checked on the array's one access"
                       : fmt::format(", checked on all {} accesses of the array", array.uses.size()));
}

/// One for each array, at the line that loses most.
inline void find_bank_conflicts(const launch_profile& p, std::vector<fault>& found) {
  constexpr std::size_t most_arrays = 4;
  std::vector<use_group> lines = groups_of(p, memory_space::shared, [&p](const use_profile& u) {
    return p.site_of(u).kind != access_kind::atomic &&
           u.total.passes >= least_conflict * u.total.least_passes;
  });
  const auto lost = [](const tally& t) { return t.passes - t.least_passes; };
  std::stable_sort(lines.begin(), lines.end(),
                   [&](const use_group& a, const use_group& b) { return lost(a.total) > lost(b.total); });
  const std::ptrdiff_t by_data = std::count_if(p.uses.begin(), p.uses.end(), [](const use_profile& u) {
    return u.buffer == shared_window && u.total.guessed > 0;
  });
  std::set<std::size_t> covered;
  std::size_t arrays = 0;
  for (const use_group& line : lines) {
    const std::size_t worst = *std::max_element(
        line.uses.begin(), line.uses.end(),
        [&](std::size_t a, std::size_t b) { return lost(p.uses[a].total) < lost(p.uses[b].total); });
    if (covered.contains(worst) || arrays++ >= most_arrays) continue;
    const bank_solver solver(p, worst);
    covered.insert(solver.uses().begin(), solver.uses().end());
    covered.insert(line.uses.begin(), line.uses.end());
    use_group array;
    for (const std::size_t use : solver.uses()) array.add(p, use);
    const std::optional<bank_remedy> padded = solver.padding();
    const std::optional<bank_remedy> swizzled = solver.swizzle();
    const std::optional<bank_remedy>& best =
        padded && (!swizzled || padded->total <= swizzled->total) ? padded : swizzled;
    std::map<std::size_t, double> passes = best ? best->passes : std::map<std::size_t, double>();
    for (const std::size_t use : line.uses) passes.try_emplace(use, p.uses[use].total.least_passes);
    const auto mend = [passes](launch_profile& mended) {
      for (const auto& [use, after] : passes) mended.uses[use].total.passes = after;
    };
    const double ways = line.total.passes / line.total.least_passes;
    found.push_back({rules::bank_conflicts::text, p.site_of(p.uses[worst]).instruction,
                     fmt::format("{} has {:.3g}-way bank conflicts{}", line.subject(p), ways,
                                 std::abs(ways - std::round(ways)) > 1e-6 ? " on average" : ""),
                     advice_on_banks(padded, swizzled, array, by_data),
                     lost(line.total) / total_of(p, memory_space::shared, &tally::passes), line.origins,
                     mend});
    for (const std::size_t use : line.uses) array.add(p, use);
    found.back().degrees = array.degrees(p, &tally::passes, &tally::least_passes, least_conflict);
  }
}

inline void find_divergent_constants(const launch_profile& p, std::vector<fault>& found) {
  static constexpr finding_text text{"divergent_constants", "", "", "idc__requests.sum", "SQ_INSTS_VMEM"};
  constexpr double least_ways = 4;
  const auto scattered = [](const use_profile& u) {
    return u.total.passes >= least_ways * u.total.least_passes;
  };
  for (const use_group& g : groups_of(p, memory_space::constant, scattered)) {
    const auto mend = [uses = g.uses](launch_profile& mended) {
      for (const std::size_t use : uses) mended.uses[use].total.passes = mended.uses[use].total.least_passes;
    };
    const double lost = g.total.passes - g.total.least_passes;
    const double ways = g.total.passes / g.total.least_passes;
    found.push_back(
        {text,
         g.instruction(p),
         fmt::format("a load from constant memory has {:.3g} addresses, which are served in turn", ways),
         "move the table to shared or global memory, or give all lanes the same index",
         lost / (lost + instructions_of(p)),
         g.origins,
         mend,
         false,
         {{"", ways}}});
  }
}

/// Local memory that is reached by a computed address is an array. What is read at a fixed place is a spill,
/// but beside an array only if the compiler says so.
inline void find_local_memory(const launch_profile& p, std::vector<fault>& found) {
  static constexpr std::string_view counters = "l1tex__t_sectors_pipe_lsu_mem_local_op_{ld,st}.sum";
  static constexpr finding_text texts[] = {{"spills", "", "", counters, "Scratch_Size, SQ_INSTS_VMEM"},
                                           {"local_array", "", "", counters, "Scratch_Size, SQ_INSTS_VMEM"}};
  const auto is_local = [](const use_profile& u) { return u.buffer == local_window; };
  const bool has_array = std::any_of(p.uses.begin(), p.uses.end(), [&](const use_profile& u) {
    return is_local(u) && p.site_of(u).indexed;
  });
  std::vector<byte_range> reloaded;
  for (const use_profile& u : p.uses) {
    const access_site& site = p.site_of(u);
    if (is_local(u) && !site.indexed && site.kind == access_kind::read && (site.reloads_spill || !has_array))
      reloaded.push_back(u.reach);
  }
  std::array<use_group, 2> kinds;
  for (std::size_t i = 0; i < p.uses.size(); ++i) {
    const use_profile& u = p.uses[i];
    if (!is_local(u)) continue;
    const auto meets = [&u](const byte_range& r) { return r.low < u.reach.high && u.reach.low < r.high; };
    if (!p.site_of(u).indexed && std::any_of(reloaded.begin(), reloaded.end(), meets)) {
      kinds[0].add(p, i);
    } else if (has_array) {
      kinds[1].add(p, i);
    }
  }
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    const use_group& g = kinds[kind];
    if (g.uses.empty()) continue;
    std::map<line_key, std::pair<double, std::size_t>> by_line;
    for (const std::size_t use : g.uses) {
      if (kind == 1 && !p.site_of(p.uses[use]).indexed) continue;
      auto& [times, at] = by_line[line_of(p.instruction_of(p.uses[use]))];
      times += p.uses[use].total.times;
      at = p.site_of(p.uses[use]).instruction;
    }
    if (by_line.empty()) continue;
    const auto worst = std::max_element(by_line.begin(), by_line.end(), [](const auto& a, const auto& b) {
      return a.second.first < b.second.first;
    });
    const auto mend = [uses = g.uses](launch_profile& mended) {
      for (const std::size_t use : uses) scale_use(mended, use, 0);
    };
    const double global = total_of(p, memory_space::global, &tally::amount);
    found.push_back(
        {texts[kind], worst->second.second,
         p.worded(fmt::format("{} local memory, in a stack of {} bytes; {} instructions access it",
                              kind == 0 ? "registers spill to" : "an array with a computed index lies in",
                              p.kernel->code.stack, g.uses.size())),
         (kind == 0 ? "allow more registers (__launch_bounds__, -maxrregcount), or keep fewer values "
                      "alive at once"
                    : "unroll until every index is a constant, or move the array to shared memory"),
         g.total.amount / (g.total.amount + global), 0, mend});
    found.back().degrees = {{"", std::max(1.0, static_cast<double>(p.kernel->code.stack))}};  // in bytes
  }
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
