// What a check of compiled kernels is given: binaries, devices, and the files of launches and of budgets.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/io/compiled/entries.hpp>
#include <rafter/io/device_json.hpp>
#include <rafter/io/kernel_json.hpp>

namespace rafter::io::detail {

struct named_launch {
  std::string name;
  std::string entry{};
  json kernel{};  ///< as a compiled kernel is written, with only the keys that bear on its counts
  std::vector<std::string> devices{};  ///< empty for all
  std::filesystem::path file{};        ///< that it stands in
  std::string module{};                ///< in a recording, the file that has the kernel's own code

  [[nodiscard]] bool runs_on(const gpu& d) const {
    return devices.empty() || std::find(devices.begin(), devices.end(), d.id) != devices.end();
  }
};

struct named_budget {
  std::string pattern;
  std::vector<limit> limits;
  std::string device{};    ///< empty for all
  bool of_launch = false;  ///< it stands in a launch, whose exact name the pattern is
};

struct check_inputs {
  std::vector<std::filesystem::path> binaries{};
  std::vector<std::string> flags{};  ///< the compiler's, for a source
  std::vector<gpu> devices{};
  std::optional<extents> block{};  ///< of kernels that have no launch
  std::filesystem::path launches_file{};
  std::vector<named_launch> launches{};
  std::vector<named_budget> budgets{};
  bool every_kernel = true;  ///< also those that no launch names
  bool is_recorded = false;  ///< so some launches may be of kernels from elsewhere

  void add_device(const gpu& d) {
    if (has_device(d.id)) refuse("two devices have the id ", d.id);
    devices.push_back(d);
  }

  [[nodiscard]] bool has_device(std::string_view id) const {
    return std::any_of(devices.begin(), devices.end(), [id](const gpu& d) { return d.id == id; });
  }

  [[nodiscard]] bool has_target(std::string_view id_or_arch) const {
    return std::any_of(devices.begin(), devices.end(),
                       [&](const gpu& d) { return d.id == id_or_arch || d.arch.name == id_or_arch; });
  }

  /// They are for all devices, unless one is given.
  void add_launches(json list, const std::filesystem::path& path, const std::string& device = {}) {
    launches_file = path;
    if (list.is_object()) list = json::array({list});
    if (!list.is_array() || list.empty())
      refuse("must be a list of one or more launches; `rafter kernels --template` prints one to fill in");
    std::set<std::string> names;
    for (const json& j : list) {
      within(fmt::format("launch {}", names.size() + 1), [&] {
        named_launch& l = launches.emplace_back(as_launch(j));
        l.file = path;
        if (!device.empty()) l.devices = {device};
        if (!names.insert(l.name).second) refuse("another launch has the name '", excerpt(l.name), "'");
      });
    }
  }

  /// `{"gemm_*": {"bound": "matrix", "h100-sxm": {"max_time_s": 3e-4}}}`
  void read_budgets(const std::filesystem::path& path) {
    within(path.string(), [&] {
      json all = read_json(path);
      object_reader(all).format();
      all.erase("format");
      if (all.empty()) refuse("has no budget");
      for (const auto& named : all.items())
        within(named.key(), [&] { add_budget(named.key(), named.value(), false); });
    });
  }

 private:
  /// One that this run does not check may still be named, if the catalogue has it.
  [[nodiscard]] std::string known_device(const std::string& id) const {
    return has_device(id) ? id : std::string(id_of(load_device(id)));
  }

  void add_budget(const std::string& pattern, const json& j, bool of_launch) {
    const auto add = [&](const json& limits, std::string device) {
      budgets.push_back({pattern, as_budget(limits), std::move(device), of_launch});
      if (budgets.back().limits.empty()) refuse("has no limit");
      require_values(budgets.back().limits);
    };
    as_object(j);
    json everywhere = json::object();
    for (const auto& item : j.items()) {
      if (item.value().is_object()) {
        within(item.key(), [&] { add(item.value(), known_device(item.key())); });
      } else {
        everywhere[item.key()] = item.value();
      }
    }
    if (!everywhere.empty() || j.empty()) add(everywhere, "");
  }

  named_launch as_launch(const json& j) {
    named_launch l;
    object_reader in(j);
    if (!in.optional("name", l.name, as_text) || l.name.empty())
      refuse(R"(needs a "name", under which the baseline keeps it)");
    in.optional("entry", l.entry, as_text);
    if (is_recorded) in.optional("binary", l.module, as_text);
    in.each("devices", [&](const json& id) { l.devices.push_back(known_device(as_text(id))); });
    if (j.contains("budget")) within("budget", [&] { add_budget(l.name, j["budget"], true); });
    for (const char* key :
         {"format", "binary", "flags", "launch", "arguments", "buffers", "symbols", "cache", "budget"})
      in.allow(key);
    in.finish();
    l.kernel = j;
    for (const char* key : {"name", "entry", "devices", "budget", "binary"}) l.kernel.erase(key);
    return l;
  }
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
