// Kernels, their budgets and sequences, from and to JSON.
#pragma once

#include <rafter/analysis/budget.hpp>
#include <rafter/io/json.hpp>
#include <rafter/kernel/validate.hpp>

namespace rafter::io {
namespace detail {

inline extents as_extents(const json& j) {
  std::int64_t axes[3] = {1, 1, 1};
  std::size_t axis = 0;
  for (const json& entry : as_short_list(j, 3)) {
    if (as_whole(entry) < 1) refuse("must be at least 1 along each axis, not ", dump(entry));
    axes[axis++] = as_whole(entry);
  }
  return {axes[0], axes[1], axes[2]};
}

template <std::size_t Most>
distances as_distances(const json& j) {
  distances d;
  for (const json& entry : as_short_list(j, Most)) d.push_back(as_whole(entry));
  return d;
}

inline randomness as_randomness(const json& j) {
  if (j == "cycle") return randomness::cycle;
  if (!j.is_boolean()) refuse("must be true, false or \"cycle\", not ", excerpt(dump(j)));
  return j.get<bool>() ? randomness::uniform : randomness::none;
}

inline launch as_launch(const json& j) {
  launch l;
  object_reader in(j);
  in.optional("block", l.block, as_extents);
  in.optional("grid", l.grid, as_extents);
  in.optional("registers", l.registers, as_int);
  in.optional("shared", l.shared, as_quantity<data_size>);
  in.optional("max_resident", l.max_resident, as_positive_int);
  in.optional("mode", l.mode, as_enum<launch_mode>);
  in.optional("barriers", l.barriers, as_number);
  in.optional("threads", l.threads, as_positive_int);
  in.finish();
  return l;
}

inline void read_term(object_reader& in, term& t) {
  in.optional("label", t.label, as_name);
  in.optional("invariant", t.invariant, as_flag);
  in.optional("fused", t.fused, as_flag);
  in.optional("per", t.per, as_enum<once_per>);
  in.optional("active", t.active, as_positive_int);
  in.optional("lane_use", t.lane_use, as_number);
  in.optional("chain", t.chain, as_number);
  in.optional("file", t.where.file, as_name);
  in.optional("line", t.where.line, as_int);
}

inline memory_access as_access(const json& j) {
  memory_access a;
  object_reader in(j);
  in.required("buffer", a.buffer, as_name);
  in.required("kind", a.kind, as_enum<access_kind>);
  in.required("bytes", a.bytes, as_whole);
  in.optional("type", a.type, as_enum<element>);
  int loops = 0;
  in.with("count", [&](const json& counts) {
    for (const json& trips : as_short_list(counts, limits::loop_depth)) a.counts[loops++] = as_number(trips);
  });
  in.optional("stride", a.stride, as_distances<3>);
  in.optional("block_stride", a.block_stride, as_distances<3>);
  in.optional("step", a.step, as_distances<limits::loop_depth>);
  in.optional("offset", a.offset, as_whole);
  in.optional("footprint", a.footprint, as_positive_quantity<data_size>);
  in.optional("random", a.random, as_randomness);
  in.optional("window", a.window, as_positive_quantity<data_size>);
  in.optional("batch", a.batch, as_positive);
  in.optional("after", a.after, as_name);
  in.optional("space", a.space, as_enum<memory_space>);
  in.optional("conflicts", a.conflicts, as_positive);
  in.optional("sectors", a.sectors, as_positive);
  in.optional("async", a.async, as_flag);
  in.optional("non_temporal", a.non_temporal, as_flag);
  in.optional("cache", a.cache, as_enum<cache_state>);
  read_term(in, a);
  in.finish();
  if (a.step.given > std::max(loops, 1))
    refuse("step has ", a.step.given, " entries, so count needs as many");
  return a;
}

inline operation as_operation(const json& j) {
  operation o;
  object_reader in(j);
  in.required("op", o.kind, as_enum<op>);
  in.optional("type", o.type, as_enum<element>);
  in.optional("accumulate", o.accumulate, as_enum<element>);
  in.optional("count", o.count, as_number);
  in.optional("lanes", o.lanes, as_int);
  in.optional("mispredict", o.mispredict, as_number);
  read_term(in, o);
  in.finish();
  return o;
}

struct budget_key {
  const char* key;
  metric on;
};
inline constexpr budget_key budget_keys[] = {{"max_time_s", metric::time},
                                             {"max_floor_s", metric::floor},
                                             {"max_dram_bytes", metric::dram_bytes},
                                             {"max_requested_bytes", metric::requested_bytes},
                                             {"max_uops", metric::uops},
                                             {"max_cycles", metric::cycles},
                                             {"min_intensity", metric::intensity},
                                             {"min_roof_share", metric::roof_share},
                                             {"min_occupancy", metric::occupancy},
                                             {"min_resident_blocks", metric::resident_blocks},
                                             {"min_waves", metric::waves},
                                             {"max_waves", metric::waves},
                                             {"max_sectors", metric::sectors},
                                             {"max_bank_conflicts", metric::bank_conflicts},
                                             {"min_lane_use", metric::lane_use}};

inline std::vector<limit> as_budget(const json& j) {
  std::vector<limit> budget;
  object_reader in(j);
  double tolerance = 1 - bound_by(resource::dram).value;
  in.optional("bound_tolerance", tolerance, as_number);
  in.with("bound",
          [&](const json& bound) { budget.push_back(bound_by(as_enum<resource>(bound), tolerance)); });
  for (const budget_key& k : budget_keys) {
    in.with(k.key, [&](const json& value) {
      budget.push_back({k.on, as_number(value), std::string_view(k.key).starts_with("max")});
    });
  }
  in.finish();
  return budget;
}

inline json to_json(const extents& e) {
  if (e.z > 1) return {e.x, e.y, e.z};
  return e.y > 1 ? json{e.x, e.y} : json(e.x);
}

inline json to_json(const distances& d) {
  return d.given == 1 ? json(d.bytes[0]) : json(std::vector<std::int64_t>(d.bytes, d.bytes + d.given));
}

/// Only what differs from the defaults is written.
template <class T>
void put(json& j, const char* key, const T& value, const std::type_identity_t<T>& usual = {}) {
  if (value == usual) return;
  if constexpr (named_enum<T>) {
    j[key] = name_of(value);
  } else if constexpr (std::is_same_v<T, double>) {
    j[key] = tidy(value);
  } else if constexpr (std::is_same_v<T, data_size>) {
    j[key] = tidy(value.value);
  } else if constexpr (std::is_same_v<T, extents> || std::is_same_v<T, distances>) {
    j[key] = to_json(value);
  } else {
    j[key] = value;
  }
}

inline void put_term(json& j, const term& t) {
  put(j, "chain", t.chain);
  put(j, "lane_use", t.lane_use, 1);
  put(j, "per", t.per);
  put(j, "active", t.active);
  put(j, "fused", t.fused);
  put(j, "invariant", t.invariant);
  put(j, "label", t.label);
  put(j, "file", t.where.file);
  put(j, "line", t.where.line);
}

inline json to_json(const memory_access& a) {
  json j{{"buffer", a.buffer}, {"kind", name_of(a.kind)}, {"bytes", a.bytes}};
  put(j, "type", a.type, element::i32);
  int loops = limits::loop_depth;
  while (loops > std::max(1, a.step.given) && a.counts[loops - 1] == 1) --loops;
  for (int loop = 0; loop < loops && loops > 1; ++loop) j["count"].push_back(tidy(a.counts[loop]));
  if (loops == 1) put(j, "count", a.counts[0], 1);
  put(j, "stride", a.stride);
  put(j, "block_stride", a.block_stride);
  put(j, "step", a.step);
  put(j, "offset", a.offset);
  put(j, "footprint", a.footprint);
  if (a.random != randomness::none) j["random"] = a.random == randomness::cycle ? json("cycle") : json(true);
  put(j, "window", a.window);
  put(j, "batch", a.batch);
  put(j, "after", a.after);
  put(j, "space", a.space);
  put(j, "conflicts", a.conflicts);
  put(j, "sectors", a.sectors);
  put(j, "async", a.async);
  put(j, "non_temporal", a.non_temporal);
  put(j, "cache", a.cache, cache_state::inherit);
  put_term(j, a);
  return j;
}

inline json to_json(const operation& o) {
  json j{{"op", name_of(o.kind)}};
  put(j, "type", o.type, element::i32);
  put(j, "accumulate", o.accumulate, element::f32);
  put(j, "count", o.count, 1);
  put(j, "lanes", o.lanes, 1);
  put(j, "mispredict", o.mispredict);
  put_term(j, o);
  return j;
}

}  // namespace detail

/// `budget` receives the kernel's limits, if it is given.
inline dynamic_kernel kernel_from_json(const json& j, std::vector<limit>* budget = nullptr) {
  dynamic_kernel k{"kernel", 1};
  std::vector<limit> unused;
  object_reader in(j);
  in.format();
  in.optional("name", k.name, as_name);
  in.required("items", k.items, detail::as_extents);
  in.optional("launch", k.launch, detail::as_launch);
  in.optional("cache", k.cache, as_enum<cache_state>);
  in.each("accesses", [&k](const json& entry) {
    if (k.accesses.size() <= limits::accesses) k.accesses.push_back(detail::as_access(entry));
  });
  in.each("ops", [&k](const json& entry) {
    if (k.ops.size() <= limits::operations) k.ops.push_back(detail::as_operation(entry));
  });
  in.optional("budget", budget != nullptr ? *budget : unused, detail::as_budget);
  in.finish();
  validate(view(k));
  return k;
}

template <kernel_description Kernel>
json to_json(const Kernel& k) {
  using detail::put;
  json j{{"name", k.name}, {"items", detail::to_json(k.items)}};
  json l;
  put(l, "block", k.launch.block, launch().block);
  put(l, "grid", k.launch.grid, launch().grid);
  put(l, "registers", k.launch.registers);
  put(l, "shared", k.launch.shared);
  put(l, "max_resident", k.launch.max_resident);
  put(l, "mode", k.launch.mode);
  put(l, "barriers", k.launch.barriers);
  put(l, "threads", k.launch.threads, 1);
  if (!l.is_null()) j["launch"] = l;
  put(j, "cache", k.cache);
  for (const memory_access& a : k.accesses) j["accesses"].push_back(detail::to_json(a));
  for (const operation& o : k.ops) j["ops"].push_back(detail::to_json(o));
  return j;
}

/// An object as a file holds it, with the format's version first.
inline json versioned(const json& content) {
  json j{{"format", format_version}};
  j.update(content);
  return j;
}

inline bool is_sequence(const json& j) {
  return j.is_object() && (j.contains("sequence") || j.contains("host_launch_s"));
}

/// A step is a kernel, or a host copy: `{"name": "upload", "copy_bytes": 4096}`.
inline dynamic_sequence sequence_from_json(const json& j, std::vector<limit>* budget = nullptr) {
  dynamic_sequence s{"sequence"};
  std::vector<limit> unused;
  object_reader in(j);
  in.format();
  in.optional("name", s.name, as_name);
  in.optional("host_launch_s", s.host_launch, as_quantity<time_span>);
  in.each("sequence", [&s](const json& entry) {
    if (s.steps.size() == limits::steps) refuse("a sequence has at most ", limits::steps, " steps");
    if (!entry.is_object() || !entry.contains("copy_bytes")) {
      if (entry.contains("budget"))
        refuse("budget belongs to the whole sequence; check a step in a file of its own");
      s.steps.push_back({kernel_from_json(entry)});
      return;
    }
    auto& step = s.steps.emplace_back(sequence_step<dynamic_kernel>{{"copy", 1}});
    object_reader copy(entry);
    copy.optional("name", step.kernel.name, as_name);
    copy.required("copy_bytes", step.copied,
                  [](const json& bytes) { return as_whole(bytes), as_positive_quantity<data_size>(bytes); });
    copy.finish();
  });
  in.optional("budget", budget != nullptr ? *budget : unused, detail::as_budget);
  in.finish();
  return s;
}

}  // namespace rafter::io
