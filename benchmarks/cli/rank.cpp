// rafter rank
#include <rafter/io/compiled/parallel.hpp>
#include <rafter/io/defines.hpp>
#include <rafter/report/list_pages.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"
#include "cli/variant_cache.hpp"

namespace rafter::cli {
namespace {

using report::detail::ranked_variant;

struct given_variant {
  std::string name;
  std::string place;  ///< where it stands, which tells namesakes apart
  io::json description;
  std::filesystem::path file{};  ///< to whose folder its own files are relative
};

/// Of a point, only the kernel counts.
given_variant variant_from(const io::json& j, const std::string& file, const std::string& place) {
  io::as_object(j);
  const io::json& description = j.value("kernel", io::json()).is_object() ? j["kernel"] : j;
  for (const io::json& name :
       {description.value("name", io::json()), j.value("name", io::json()), j.value("id", io::json())}) {
    if (name.is_string() && !io::as_text(name).empty()) return {name, place, description, file};
  }
  return {place, place, description, file};
}

void add_compiled_variants(std::vector<given_variant>& all, const rank_options& o, const std::string& path) {
  if (!o.defines.empty() && !io::detail::gpu_binary::is_source(path))
    refuse("-D takes a .cu or .hip source, not ", path);
  for (const io::detail::definitions& d : io::detail::combinations_of(o.defines, o.conditions)) {
    launch_flags flags = o.code;
    for (const auto& [name, value] : d.values)
      flags.compiler_flags.push_back(fmt::format("-D{}={}", name, value));
    for (std::string* text : {&flags.grid, &flags.block, &flags.cluster, &flags.shared, &flags.arguments})
      *text = io::detail::with_expressions_evaluated(*text, d.values);
    const std::string place = d.name.empty() ? path : path + " " + d.name;
    all.push_back({o.files.size() > 1 || d.name.empty() ? place : d.name, place, launch_in(path, flags)});
  }
}

std::vector<given_variant> variants_of(const rank_options& o, const any_device& d) {
  std::vector<given_variant> all;
  for (const std::string& path : o.files) {
    io::within(path, [&] { io::open_input(path); });
    const bool has_lines = io::has_json_lines(path);
    if (has_lines && (o.code.gives_launch() || !o.defines.empty()))
      refuse(path, ": each line states its own launch and flags, so leave those out");
    if (is_gpu_code(path, o.code, d) || !o.defines.empty() || !o.conditions.empty()) {
      add_compiled_variants(all, o, path);
    } else if (has_lines) {
      io::for_each_line(path, [&](std::string_view line, std::size_t number) {
        all.push_back(variant_from(io::parse_json(line), path, fmt::format("{}:{}", path, number)));
      });
    } else {
      io::within(path, [&] {
        const io::json j = io::read_json(path);
        if (!j.is_array()) return all.push_back(variant_from(j, path, path));
        for (std::size_t i = 0; i < j.size(); ++i)
          all.push_back(variant_from(j[i], path, fmt::format("{}[{}]", path, i)));
      });
    }
  }
  if (all.empty()) refuse(o.files[0], ": has no variant");
  std::map<std::string, int> uses;
  for (const given_variant& v : all) ++uses[v.name];
  for (given_variant& v : all) v.name += uses[v.name] > 1 && v.name != v.place ? " (" + v.place + ")" : "";
  return all;
}

/// Empty for none. Only one that was asked for must be writable.
std::filesystem::path cache_folder(const rank_options& o) {
  using io::detail::environment;
  if (o.no_cache || (o.cache.empty() && environment("XDG_CACHE_HOME").empty() && environment("HOME").empty()))
    return {};
  std::filesystem::path folder = o.cache;
  if (folder.empty())
    folder = (environment("XDG_CACHE_HOME").empty() ? std::filesystem::path(environment("HOME")) / ".cache"
                                                    : environment("XDG_CACHE_HOME")) /
             "rafter";
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  if (std::filesystem::is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0) return folder;
  if (!o.cache.empty()) refuse("--cache: ", o.cache, " is no folder that can be written");
  return {};
}

class variant_reader {
 public:
  std::atomic<std::size_t> from_cache = 0;

  variant_reader(const any_device& d, std::filesystem::path cache) : d_(d), cache_(std::move(cache)) {}

  ranked_variant read(const given_variant& v) try {
    std::optional<cached_variant> cached;
    const io::json binary = v.description.value("binary", io::json());
    if (!cache_.empty() && std::holds_alternative<gpu>(d_) && binary.is_string() &&
        !io::as_text(binary).ends_with(".json"))
      cached.emplace(cache_, v.description, v.file.parent_path(), std::get<gpu>(d_));
    if (std::optional<ranked_variant> known = cached ? cached->load() : std::nullopt) {
      ++from_cache;
      return std::move(*known);
    }
    const loaded_description what = description_of(cached ? cached->launch_to_read() : v.description, v.file);
    if (!what.notes.incomplete.empty()) refuse("the recording is incomplete: ", what.notes.incomplete);
    ranked_variant result = report::detail::ranked(explain_file(v.place, what, d_));
    if (cached) cached->store(std::get<dynamic_kernel>(what.work), result.fault);
    return result;
  } catch (const std::exception& e) {
    return {.name = "", .refusal = e.what()};
  }

 private:
  [[nodiscard]] loaded_description description_of(const io::json& j,
                                                  const std::filesystem::path& file) const {
    compiled_kernels reader(true);
    reader.is_quiet = true;
    return {reader.read_description(j, file, d_), std::move(reader.explanations), io::detail::notes_of(j)};
  }

  const any_device& d_;
  std::filesystem::path cache_;
};

}  // namespace

int run(const rank_options& o) {
  const any_device d = load_device(o.device);
  const std::vector<given_variant> given = variants_of(o, d);
  variant_reader reader(d, cache_folder(o));
  std::vector<ranked_variant> all(given.size());
  const std::function<void(double)> progress = slow_progress("reading variants");
  std::mutex showing;
  double done = 0;
  io::detail::in_parallel(
      given.size(),
      [&](std::size_t i) {
        (all[i] = reader.read(given[i])).name = given[i].name;
        const std::scoped_lock lock(showing);
        progress(++done / static_cast<double>(given.size()));
      },
      o.jobs > 0 ? static_cast<std::size_t>(o.jobs) : std::thread::hardware_concurrency());
  const vendor maker = std::holds_alternative<gpu>(d) ? std::get<gpu>(d).arch.vendor : vendor::nvidia;
  report::detail::rank(all, maker);
  if (!all[0].refusal.empty()) refuse("no variant can be predicted. ", all[0].name, ": ", all[0].refusal);

  const auto refused = static_cast<std::size_t>(
      std::count_if(all.begin(), all.end(), [](const ranked_variant& v) { return !v.refusal.empty(); }));
  const auto strays = [](const ranked_variant& v) {
    return v.predicted.assumptions.has(describing::assumption::outside_buffer);
  };
  if (const auto first = std::ranges::find_if(all, strays); first != all.end())
    warn(fmt::format(
        "a buffer is overrun by {}; predict {} alone to see where",
        io::detail::counted(static_cast<std::size_t>(std::ranges::count_if(all, strays)), "variant"),
        report::printable(first->name)));
  if (!o.html.empty()) write_outputs({{o.html, report::detail::ranking_page(all, id_of(d), maker)}});
  o.json ? print(report::detail::to_json(all)) : print_text(report::detail::text(all, maker));
  std::fflush(stdout);
  fmt::print(stderr, "rafter: ranked {} on {}, {} from the cache{}\n",
             io::detail::counted(all.size() - refused, "variant"), report::printable(id_of(d)),
             reader.from_cache.load(),
             refused > 0 ? fmt::format("; {} could not be predicted", refused) : "");
  return success;
}

}  // namespace rafter::cli
