// Kernels, their budgets and sequences, from and to JSON.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>

#include <rafter/analysis/budget.hpp>
#include <rafter/io/json.hpp>
#include <rafter/io/kernel_fields.hpp>
#include <rafter/kernel/library.hpp>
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

inline describing::layout as_layout(const json& j) {
  describing::layout layout;
  for (const json& mode : as_short_list(j, limits::layout_modes)) {
    if (!mode.is_array() || mode.size() != 2)
      refuse("must be a list of [extent, stride] pairs, such as [[16, 4], [16, 4096]], not ",
             excerpt(dump(j)));
    layout.push_back({as_whole(mode[0]), as_whole(mode[1])});
  }
  return layout;
}

inline randomness as_randomness(const json& j) {
  if (j == "cycle") return randomness::cycle;
  if (j == "once") return randomness::once;
  if (!j.is_boolean()) refuse(R"(must be true, false, "cycle" or "once", not )", excerpt(dump(j)));
  return j.get<bool>() ? randomness::uniform : randomness::none;
}

template <class T>
void read_value(const json& j, T& value) {
  if constexpr (named_enum<T>) {
    value = as_enum<T>(j);
  } else {
    value = T(as_number(j));
  }
}
inline void read_value(const json& j, bool& value) { value = as_flag(j); }
inline void read_value(const json& j, int& value) { value = as_int(j); }
inline void read_value(const json& j, std::int64_t& value) { value = as_whole(j); }
inline void read_value(const json& j, std::string_view& value) { value = as_name(j); }
inline void read_value(const json& j, extents& value) { value = as_extents(j); }
inline void read_value(const json& j, randomness& value) { value = as_randomness(j); }
inline void read_value(const json& j, describing::layout& value) { value = as_layout(j); }
inline void read_value(const json& j, source_line& value) { value.line = as_int(j); }
inline void read_value(const json& j, distances& value) {
  for (const json& entry : as_short_list(j, limits::loop_depth)) value.push_back(as_whole(entry));
}
inline void read_value(const json& j, double (&counts)[limits::loop_depth]) {
  int loops = 0;
  for (const json& trips : as_short_list(j, limits::loop_depth)) counts[loops++] = as_number(trips);
}
inline void read_value(const json& j, describing::assumption_set& value) {
  for (const json& name : as_short_list(j, count_of<describing::assumption>))
    value.add(as_enum<describing::assumption>(name));
}

/// Anything that the table of fields lists.
template <class Record>
Record as_record(const json& j) {
  Record record;
  object_reader in(j);
  for_each_field(record, [&](const auto& f) {
    const auto read = [&](const json& value) {
      if (f.given == presence::positive) as_positive(value);
      read_value(value, record.*f.member);
      return true;
    };
    bool found = false;
    f.given == presence::required ? in.required(f.key, found, read) : static_cast<void>(in.with(f.key, read));
  });
  if constexpr (std::is_base_of_v<term, Record>) in.optional("file", record.where.file, as_name);
  in.finish();
  return record;
}

inline memory_access as_access(const json& j) {
  const auto a = as_record<memory_access>(j);
  if (a.stride.given > 3 || a.block_stride.given > 3)
    refuse(a.stride.given > 3 ? "stride" : "block_stride", ": must have 1 to 3 entries, not 4");
  const std::size_t loops = j.contains("count") ? std::max<std::size_t>(1, j["count"].size()) : 1;
  if (static_cast<std::size_t>(a.step.given) > loops)
    refuse("step has ", a.step.given, " entries, so count needs as many");
  return a;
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
  // A null is no limit that could be held, but the file can still be predicted.
  for (const budget_key& k : budget_keys) {
    if (j.contains(k.key) && j[k.key].is_null())
      budget.push_back({k.on, NAN, std::string_view(k.key).starts_with("max")});
  }
  if (j.contains("bound") && j["bound"].is_null()) budget.push_back({metric::bound, NAN});
  return budget;
}

inline void require_values(const std::vector<limit>& budget) {
  for (const limit& l : budget) {
    const auto* const k =
        std::find_if(std::begin(budget_keys), std::end(budget_keys), [&l](const budget_key& key) {
          return key.on == l.on && std::string_view(key.key).starts_with("max") == l.at_most;
        });
    if (std::isnan(l.value))
      refuse(k != std::end(budget_keys) ? k->key : "bound", " is null; give it a value, or remove it");
  }
}

inline json to_json(const extents& e) {
  if (e.z > 1) return {e.x, e.y, e.z};
  return e.y > 1 ? json{e.x, e.y} : json(e.x);
}

inline json to_json(const distances& d) {
  return d.given == 1 ? json(d.bytes[0]) : json(std::vector<std::int64_t>(d.bytes, d.bytes + d.given));
}

inline json to_json(const describing::layout& layout) {
  json modes = json::array();
  for (int i = 0; i < layout.given; ++i)
    modes.push_back(json::array({layout.modes[i].extent, layout.modes[i].stride}));
  return modes;
}

inline json to_json(randomness r) {
  if (r == randomness::cycle || r == randomness::once) return r == randomness::cycle ? "cycle" : "once";
  return r == randomness::uniform;
}

inline json to_json(describing::assumption_set guessed) {
  json names = json::array();
  for (const auto a : every<describing::assumption>()) {
    if (guessed.has(a)) names.push_back(name_of(a));
  }
  return names;
}

template <class T>
void write_value(json& j, const char* key, const T& value) {
  if constexpr (named_enum<T>) {
    j[key] = name_of(value);
  } else if constexpr (std::is_same_v<T, double>) {
    j[key] = tidy(value);
  } else if constexpr (std::is_same_v<T, data_size>) {
    j[key] = tidy(value.value);
  } else if constexpr (std::is_same_v<T, source_line>) {
    if (!value.file.empty()) j["file"] = value.file;
    if (value.line != 0) j[key] = value.line;
  } else if constexpr (rafter::detail::one_of<T, extents, distances, describing::layout, randomness,
                                              describing::assumption_set>) {
    j[key] = detail::to_json(value);
  } else {
    j[key] = value;
  }
}

/// Only what differs from the defaults is written.
template <class T>
void put(json& j, const char* key, const T& value, const std::type_identity_t<T>& usual = {}) {
  if (value != usual) write_value(j, key, value);
}

inline void put_counts(json& j, const memory_access& a) {
  int loops = limits::loop_depth;
  while (loops > std::max(1, a.step.given) && a.counts[loops - 1] == 1) --loops;
  for (int loop = 0; loop < loops && loops > 1; ++loop) j["count"].push_back(tidy(a.counts[loop]));
  if (loops == 1) put(j, "count", a.counts[0], 1);
}

/// Null if every field has its default.
template <class Record>
json record_json(const Record& record) {
  static constexpr Record usual{};
  json j;
  for_each_field(record, [&]<class T, class Owner>(const field<T, Owner>& f) {
    if constexpr (std::is_array_v<T>) {
      put_counts(j, static_cast<const Owner&>(record));
    } else if (f.given == presence::required || record.*f.member != usual.*f.member) {
      write_value(j, f.key, record.*f.member);
    }
  });
  return j;
}

inline dynamic_kernel read_kernel(object_reader& in) {
  dynamic_kernel k{"kernel", 1};
  in.format();
  in.optional("name", k.name, as_name);
  in.required("items", k.items, as_extents);
  in.optional("launch", k.launch, as_record<launch>);
  in.optional("cache", k.cache, as_enum<cache_state>);
  in.each("accesses", [&k](const json& entry) {
    if (k.accesses.size() <= limits::accesses) k.accesses.push_back(as_access(entry));
  });
  in.each("ops", [&k](const json& entry) {
    if (k.ops.size() <= limits::operations) k.ops.push_back(as_record<operation>(entry));
  });
  in.each("phases", [&k](const json& entry) {
    if (k.phases.size() == limits::phases) refuse("a kernel has at most ", limits::phases, " phases");
    k.phases.push_back(as_record<describing::phase>(entry));
  });
  in.optional("origin", k.origin, as_record<describing::origin>);
  return k;
}

inline json kernel_json(const kernel_view& k) {
  json j{{"name", k.name}, {"items", to_json(k.items)}};
  put(j, "launch", record_json(k.launch));
  put(j, "cache", k.cache);
  for (const memory_access& a : k.accesses) j["accesses"].push_back(record_json(a));
  for (const operation& o : k.ops) j["ops"].push_back(record_json(o));
  for (const describing::phase& p : k.phases) {
    const json figures = record_json(p);
    j["phases"].push_back(figures.is_null() ? json::object() : figures);
  }
  put(j, "origin", record_json(k.origin));
  return j;
}

}  // namespace detail

/// Reads a compiled kernel for a device, and gives its limits to `budget` unless that is null.
using compiled_kernel_reader = std::function<dynamic_kernel(const json& kernel, std::vector<limit>* budget)>;

namespace detail {
/// A library's product counts too, since its kernel depends on the device.
inline bool is_compiled(const json& j) {
  return j.is_object() && (j.contains("binary") || j.contains("arguments") || j.contains("product"));
}
}  // namespace detail

/// `budget` receives the kernel's limits, if it is given.
inline dynamic_kernel kernel_from_json(const json& j, std::vector<limit>* budget = nullptr,
                                       const compiled_kernel_reader& read_compiled = {}) {
  if (detail::is_compiled(j)) {
    if (!read_compiled)
      refuse("is a compiled kernel: `rafter predict --emit` writes its description for a device");
    return read_compiled(j, budget);
  }
  std::vector<limit> unused;
  object_reader in(j);
  dynamic_kernel k = detail::read_kernel(in);
  in.optional("budget", budget != nullptr ? *budget : unused, detail::as_budget);
  in.finish();
  validate(view(k));
  return k;
}

template <kernel_description Kernel>
json to_json(const Kernel& k) {
  return detail::kernel_json(view(k));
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

namespace detail {

inline double as_repeat(const json& j) {
  if (as_whole(j) < 1) refuse("must be 1 or more, not ", dump(j));
  return as_number(j);
}

inline describing::buffer_place as_place(const json& j) {
  describing::buffer_place at;
  object_reader in(j);
  in.required("buffer", at.buffer, as_name);
  in.optional("offset", at.offset, as_whole);
  in.finish();
  return at;
}

inline data_size as_byte_count(const json& j) { return as_whole(j), as_positive_quantity<data_size>(j); }

/// A copy or a fill. A side that is left out is the host's.
inline void read_transfer(object_reader& in, bool is_fill, sequence_step<dynamic_kernel>& step) {
  using describing::direction;
  describing::buffer_place from;
  describing::buffer_place to{"filled"};
  in.required(is_fill ? "fill_bytes" : "copy_bytes", step.copied, as_byte_count);
  const bool to_device = in.optional("to", to, as_place);
  const bool from_device = !is_fill && in.optional("from", from, as_place);
  if (is_fill || (to_device && from_device)) {
    step.kernel = to_dynamic(rafter::detail::device_copy(to, from, std::exchange(step.copied, {}).value));
    step.submitted.direction = direction::on_device;
    return;
  }
  step.kernel = {to_device ? "copy to the device" : (from_device ? "copy to the host" : "copy"), 1};
  if (to_device || from_device)
    step.submitted.direction = to_device ? direction::to_device : direction::to_host;
  in.optional("pageable", step.submitted.pageable, as_flag);
}

/// The keys that any step may have, beside its name.
inline constexpr const char* step_keys[] = {"repeat", "stream", "range", "mode", "opens_graph", "sample"};

inline describing::sample as_sample(const json& j) {
  object_reader in(j);
  describing::sample s;
  in.required("number", s.number, as_int);
  in.required("launches", s.launches, as_number);
  in.required("varied", s.varied, as_number);
  in.finish();
  return s;
}

inline void read_step_keys(object_reader& in, sequence_step<dynamic_kernel>& step) {
  in.optional("repeat", step.repeat, as_repeat);
  if (step.members > 0) return;
  in.optional("stream", step.submitted.stream, as_int);
  in.optional("range", step.submitted.range, as_name);
  in.optional("mode", step.kernel.launch.mode, as_enum<launch_mode>);
  in.optional("opens_graph", step.submitted.opens_graph, as_flag);
  in.optional("sample", step.submitted.sample, as_sample);
}

inline json without_step_keys(json step) {
  for (const char* key : step_keys) step.erase(key);
  return step;
}

/// Adds a step to `steps`, and after a step that is a sequence, its members.
inline void read_step(const json& j, std::vector<sequence_step<dynamic_kernel>>& steps,
                      const compiled_kernel_reader& read_compiled) {
  if (steps.size() == limits::steps) refuse("a sequence has at most ", limits::steps, " steps");
  object_reader in(j);
  if (j.contains("budget")) refuse("budget belongs to the whole sequence; check a step in a file of its own");
  const std::size_t index = steps.size();
  steps.emplace_back();
  sequence_step<dynamic_kernel> step;
  if (is_sequence(j)) {
    step.kernel = {"sequence", 1};
    in.optional("host_launch_s", step.host_launch, as_quantity<time_span>);
    in.each("sequence", [&](const json& entry) { read_step(entry, steps, read_compiled); });
    step.members = steps.size() - index - 1;
    if (step.members == 0) refuse("a sequence needs at least one step");
  } else if (j.contains("copy_bytes") || j.contains("fill_bytes")) {
    read_transfer(in, j.contains("fill_bytes"), step);
  } else if (j.contains("wait_for")) {
    step.kernel = {"wait", 1};
    step.submitted.stream = describing::the_host;
    in.required("wait_for", step.submitted.waits_for,
                [](const json& which) { return which == "all" ? describing::every_stream : as_int(which); });
  } else if (j.contains("time_s") && !j.contains("items")) {
    step.kernel = {"opaque", 1};
    in.required("time_s", step.time, as_positive_quantity<time_span>);
  } else if (is_compiled(j)) {
    const json kernel = without_step_keys(j);
    step.kernel = kernel_from_json(kernel, nullptr, read_compiled);
    for (const auto& entry : kernel.items()) in.with(entry.key(), [](const json& /*read above*/) {});
  } else {
    step.kernel = read_kernel(in);
  }
  in.optional("name", step.kernel.name, as_name);
  read_step_keys(in, step);
  in.finish();
  validate(view(step.kernel));
  steps[index] = std::move(step);
}

}  // namespace detail

/// A step is a kernel, a sequence, a copy (`{"copy_bytes": 4096}`), a fill, a wait
/// or opaque (`{"time_s": 2e-4}`).
inline dynamic_sequence sequence_from_json(const json& j, std::vector<limit>* budget = nullptr,
                                           const compiled_kernel_reader& read_compiled = {}) {
  dynamic_sequence s{"sequence"};
  std::vector<limit> unused;
  object_reader in(j);
  in.format();
  in.optional("name", s.name, as_name);
  in.optional("host_launch_s", s.host_launch, as_quantity<time_span>);
  in.optional("repeat", s.repeat, detail::as_repeat);
  in.optional("once", s.once, as_flag);
  in.with("assumptions", [&s](const json& names) { detail::read_value(names, s.guessed); });
  in.with("incomplete",
          [&s](const json& /*reason*/) { s.guessed.add(describing::assumption::incomplete_recording); });
  in.with("recorded", [](const json& notes) { as_object(notes); });
  in.each("sequence", [&](const json& entry) { detail::read_step(entry, s.steps, read_compiled); });
  in.optional("budget", budget != nullptr ? *budget : unused, detail::as_budget);
  in.finish();
  return s;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
