// Opens either vendor's binaries, keeps them open, and finds a kernel in one.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/cuda_binary.hpp>
#include <rafter/io/compiled/entries.hpp>
#include <rafter/io/compiled/hip_binary.hpp>

namespace rafter::io::detail {

inline std::unique_ptr<gpu_binary> binary_for(const gpu_architecture& arch) {
  if (arch.vendor == vendor::amd) return std::make_unique<hip_binary>(arch);
  return std::make_unique<cuda_binary>(arch);
}

inline std::string listed_kernels(const std::map<std::string, placed_kernel>& symbols) {
  constexpr std::size_t most = 12;
  std::map<std::string, int> uses;
  for (const auto& entry : symbols) ++uses[source_name(entry.first)];
  std::string list;
  std::size_t shown = 0;
  for (auto s = symbols.begin(); s != symbols.end() && shown < most; ++s, ++shown)
    list +=
        "\n  " + excerpt(uses[source_name(s->first)] > 1 ? demangle(s->first) : source_name(s->first), 200);
  return shown < symbols.size()
             ? fmt::format("{}\n  and {} more, which `rafter kernels` lists", list, symbols.size() - shown)
             : list;
}

/// Static kernels of different files may share a symbol.
inline void require_one_body(const gpu_binary& binary, const std::string& symbol, const code_unit& best) {
  std::set<std::string_view> bodies;
  for (const code_unit& unit : binary.units) {
    for (const kernel_symbol& k : unit.kernels) {
      if (unit.rank() == best.rank() && k.name == symbol) bodies.insert(k.body);
    }
  }
  if (bodies.size() > 1)
    refuse("has ", bodies.size(), " different kernels named ", excerpt(source_name(symbol), 200),
           "; give the object that has yours");
}

/// The kernel that `wanted` names, in the best unit that has it.
inline placed_kernel find_entry(gpu_binary& binary, std::string_view wanted) {
  std::map<std::string, placed_kernel> all;
  std::map<std::string, placed_kernel> closest;
  do {
    int best = 1;
    std::vector<placed_kernel> candidates = binary.best_kernels();
    const auto has_symbol = [wanted](const placed_kernel& k) { return k.symbol->name == wanted; };
    if (std::any_of(candidates.begin(), candidates.end(), has_symbol))  // which spares demangling the others
      std::erase_if(candidates, std::not_fn(has_symbol));
    for (const placed_kernel& k : candidates) {
      all.emplace(k.symbol->name, k);
      const int found = wanted.empty() ? 1 : closeness(wanted, k.symbol->name);
      if (found > best) closest.clear();
      if (found >= best) closest.emplace(k.symbol->name, k);
      best = std::max(best, found);
    }
  } while (closest.empty() && binary.fall_back_on_ptx());
  binary.require_kernels();
  if (closest.empty()) refuse("has no kernel '", excerpt(wanted), "'. It has:", listed_kernels(all));
  if (closest.size() == 1) {
    require_one_body(binary, closest.begin()->first, *closest.begin()->second.unit);
    return closest.begin()->second;
  }
  refuse(wanted.empty() ? std::string("has several kernels; name one with --function or \"entry\":")
                        : fmt::format("'{}' fits several kernels:", excerpt(wanted)),
         listed_kernels(closest));
}

/// Keeps binaries open, since the points or steps of one file mostly share them.
class binary_cache {
 public:
  gpu_binary& open(const std::filesystem::path& path, const gpu_architecture& arch,
                   const std::vector<std::string>& flags, const std::filesystem::path& folder) {
    std::unique_ptr<gpu_binary>& known = open_[{path, arch.name, flags}];
    if (!known) {
      std::unique_ptr<gpu_binary> binary = binary_for(arch);
      binary->add(path, flags, folder);
      known = std::move(binary);
    }
    return *known;
  }

  const following::kernel_decoder& decoder_of(const gpu_binary& binary, const placed_kernel& k) {
    auto& known = decoders_[{&binary, k.symbol->name}];
    if (!known) known = binary.decoder_of(*k.unit, {k.symbol->name});
    return known;
  }

  /// Disassembles those of one unit together, since starting the tool costs more than most kernels do.
  void prepare(const gpu_binary& binary, const std::set<std::string>& wanted) {
    std::map<const code_unit*, std::set<std::string>> by_unit;
    std::set<std::string_view> taken;
    for (const placed_kernel& k : binary.best_kernels()) {
      if (wanted.contains(k.symbol->name) && taken.insert(k.symbol->name).second)
        by_unit[k.unit].insert(k.symbol->name);
    }
    for (const auto& [unit, symbols] : by_unit) {
      const following::kernel_decoder decoder = binary.decoder_of(*unit, symbols);
      for (const std::string& symbol : symbols) decoders_[{&binary, symbol}] = decoder;
    }
  }

  const following::kernel_code& outline_of(const std::filesystem::path& path, const std::string& entry,
                                           const gpu_architecture& arch) {
    gpu_binary& binary = open(path, arch, {}, ".");
    std::optional<following::kernel_code>& known = outlines_[{&binary, entry}];
    if (!known) known = binary.outline_of(find_entry(binary, entry));
    return *known;
  }

 private:
  std::map<std::tuple<std::filesystem::path, std::string_view, std::vector<std::string>>,
           std::unique_ptr<gpu_binary>>
      open_;
  std::map<std::pair<const gpu_binary*, std::string>, following::kernel_decoder> decoders_;
  std::map<std::pair<const gpu_binary*, std::string>, std::optional<following::kernel_code>> outlines_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
