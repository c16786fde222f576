// A baseline: what an accepted build was like, as one file that is sorted and reads well in a diff.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>
#include <map>

#include <fmt/format.h>

#include <rafter/io/json.hpp>
#include <rafter/text/kernel_names.hpp>

namespace rafter::io::detail {

/// One kernel on one architecture, or one launch on one device.
struct baseline_entry {
  std::string name;
  std::string target{};  ///< empty where a report names none
  json held = json::object();

  /// Nothing where it is not known, as in a baseline that is older than the key.
  [[nodiscard]] std::optional<double> figure(const std::string& key) const {
    const auto found = held.find(key);
    if (found == held.end() || found->is_null()) return std::nullopt;
    return within(excerpt(name) + ": " + key, [&] { return as_number(*found); });
  }

  [[nodiscard]] std::string_view text(const std::string& key) const {
    const auto found = held.find(key);
    return found != held.end() && found->is_string() ? std::string_view(as_text(*found)) : "";
  }

  /// The figures of a member that is an object.
  [[nodiscard]] std::optional<std::map<std::string, double>> group(const std::string& key) const {
    const auto found = held.find(key);
    if (found == held.end()) return std::nullopt;
    std::map<std::string, double> figures;
    within(excerpt(name) + ": " + key, [&] {
      as_object(*found);
      for (const auto& item : found->items())
        figures[item.key()] = within(item.key(), [&] { return as_number(item.value()); });
    });
    return figures;
  }

  [[nodiscard]] std::string title() const { return target.empty() ? name : name + " on " + target; }
};

struct baseline {
  std::string compiler{};  ///< empty if it is not known
  std::vector<baseline_entry> kernels{};
  std::vector<baseline_entry> launches{};

  /// Else it is of machine code.
  [[nodiscard]] bool is_of_reports() const {
    return !kernels.empty() && kernels[0].held.contains("spill_bytes");
  }

  /// Moves the entries that pass a test into a baseline of their own.
  template <std::predicate<const baseline_entry&> Test>
  baseline take_if(Test test) {
    baseline taken;
    for (const auto list : {&baseline::kernels, &baseline::launches}) {
      std::copy_if((this->*list).begin(), (this->*list).end(), std::back_inserter(taken.*list), test);
      std::erase_if(this->*list, test);
    }
    return taken;
  }
};

struct baseline_list {
  const char* key;
  const char* name_key;
  const char* target_key;
  int indent;  ///< -1 puts an entry on one line
  std::vector<baseline_entry> baseline::*entries;
};

inline constexpr baseline_list baseline_lists[] = {{"kernels", "kernel", "arch", -1, &baseline::kernels},
                                                   {"launches", "name", "device", 2, &baseline::launches}};

inline baseline as_baseline(const json& j) {
  baseline b;
  object_reader in(j);
  in.format();
  in.optional("compiler", b.compiler, as_text);
  for (const baseline_list& list : baseline_lists) {
    in.each(list.key, [&](const json& entry) {
      as_object(entry);
      baseline_entry& e = (b.*list.entries).emplace_back();
      e.held.get_ref<json::object_t&>().reserve(entry.size());
      for (const auto& item : entry.items()) {
        const json& value = item.value();
        if (item.key() == list.name_key) {
          e.name = within(item.key(), [&] { return as_text(value); });
        } else if (item.key() != list.target_key) {
          e.held[item.key()] = value;
        } else if (!value.is_null()) {
          e.target = within(item.key(), [&] { return as_text(value); });
        }
      }
      if (e.name.empty()) refuse("the key '", list.name_key, "' is required");
    });
  }
  in.finish();
  return b;
}

inline std::string text_of(const baseline& b) {
  std::string out = fmt::format("{{\"format\": {}", format_version);
  if (!b.compiler.empty()) out += fmt::format(", \"compiler\": {}", dump(b.compiler));
  for (const baseline_list& list : baseline_lists) {
    std::vector<const baseline_entry*> sorted;
    for (const baseline_entry& e : b.*list.entries) sorted.push_back(&e);
    if (sorted.empty() && list.entries != &baseline::kernels) continue;
    std::stable_sort(sorted.begin(), sorted.end(), [](const baseline_entry* x, const baseline_entry* y) {
      return std::tie(x->name, x->target) < std::tie(y->name, y->target);
    });
    out += fmt::format(", \"{}\": [", list.key);
    for (const baseline_entry* e : sorted) {
      json j{{list.name_key, e->name}, {list.target_key, e->target.empty() ? json() : json(e->target)}};
      j.update(e->held);
      out += (e == sorted[0] ? "\n" : ",\n") + dump(j, list.indent);
    }
    out += "\n]";
  }
  return out + "}\n";
}

/// `how_to_write` is a sentence for the user who has none.
inline baseline read_baseline(const std::filesystem::path& path, std::string_view how_to_write) {
  return within(path.string(), [&] {
    if (!std::filesystem::exists(path) ||
        (std::filesystem::is_regular_file(path) && std::filesystem::is_empty(path)))
      refuse("there is no baseline yet. ", how_to_write);
    const std::string text = read_text(path);
    if (contains(text, "\n<<<<<<< ") || text.starts_with("<<<<<<< "))
      refuse("has an unresolved merge conflict. ", how_to_write);
    baseline b = as_baseline(parse_checked(text, SIZE_MAX));           // it grows with the number of kernels
    for (baseline_entry& e : b.kernels) e.name = stored_name(e.name);  // 0.1.0 kept names whole
    return b;
  });
}

/// What an update is about to replace. One of rafter's that is damaged, as by a merge, is kept as FILE.old,
/// of which `warn` is told. Any other file is refused.
inline baseline read_for_update(const std::filesystem::path& path,
                                const std::function<void(const std::string&)>& warn) {
  if (!std::filesystem::is_regular_file(path) || std::filesystem::file_size(path) == 0) return {};
  try {
    return read_baseline(path, "");
  } catch (const error& e) {
    const std::string text = within(path.string(), [&] { return read_text(path); });
    if (!contains(excerpt(text, 200), fmt::format("{{\"format\": {}, \"", format_version)) ||
        !contains(excerpt(text, 400), "\"kernels\": ["))
      refuse(e.what(), "; it is no baseline that this rafter wrote, so it is left as it was");
    replace_files({{path.string() + ".old", text}});
    warn(path.string() + " cannot be read, so it is kept as " + path.filename().string() +
         ".old, and nothing is taken over from it");
    return {};
  }
}

/// If this fails or is interrupted, the old file stays whole.
inline void write_baseline(const std::filesystem::path& path, const baseline& b) {
  const std::string text = text_of(b);
  if (text.size() > limits::file_bytes)
    refuse(path.string(), ": would pass the limit of ", limits::file_bytes >> 20U,
           " MiB, so it is left as it was");
  std::error_code left_to_the_write;
  std::filesystem::create_directories(path.parent_path(), left_to_the_write);
  replace_if_changed({path, text});
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
