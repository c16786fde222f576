// Reads the launches and the kernels of a target for every device, but only those that have changed.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/checks/examine.hpp>
#include <rafter/io/checks/inputs.hpp>
#include <rafter/io/compiled/parallel.hpp>
#include <rafter/kernel/describe.hpp>
#include <rafter/version.hpp>

namespace rafter::io::detail {

class target_reader {
 public:
  explicit target_reader(const check_inputs& in) : in_(in) {
    for (const gpu& d : in.devices) models_[&d] = model_of(d);
  }

  /// `cached` is what this returned in an earlier build.
  target_reading read(target_reading cached) {
    digest inputs = digest().add(settings_).add(in_.every_kernel ? "all" : "");
    for (const gpu& d : in_.devices) inputs.add(models_.at(&d));
    for (const named_launch& l : in_.launches)
      inputs.add(l.name).add(l.entry).add(fmt::to_string(fmt::join(l.devices, " "))).add(digest_with_data(l));
    bool has_source = false;  // whose headers may have changed
    for (const std::filesystem::path& path : in_.binaries) {
      inputs.add(stamp_of(path));
      has_source = has_source || gpu_binary::is_source(path) || path.extension() == ".json";
    }
    if (cached.key == inputs.text() && !has_source) return cached;

    plan();
    whole_.key = inputs.text();
    std::map<std::string_view, kernel_reading*> known;
    for (kernel_reading& r : cached.all) known.emplace(r.key, &r);
    std::vector<const task*> missing;
    std::vector<kernel_reading> all(tasks_.size());
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const auto found = known.find(tasks_[i].key);
      if (found != known.end()) {
        all[i] = *found->second;
      } else {
        missing.push_back(&tasks_[i]);
      }
    }
    run(missing, [&](const task& t, const following::kernel_decoder& decoder) {
      all[index_of(t)] = reading_of(t, decoder);
    });
    count_namesakes(all);
    whole_.all = without_copies(std::move(all));
    whole_.fresh = std::min(missing.size(), whole_.all.size());
    return whole_;
  }

  /// Of the readings that have these keys.
  std::map<std::string, diagnosis> diagnose(const std::set<std::string>& keys) {
    std::map<std::string, diagnosis> found;
    if (keys.empty()) return found;
    if (tasks_.empty()) plan();
    std::vector<const task*> wanted;
    for (const task& t : tasks_) {
      if (keys.contains(t.key) && found.try_emplace(t.key).second) wanted.push_back(&t);
    }
    run(wanted, [&](const task& t, const following::kernel_decoder& decoder) {
      found.at(t.key) = t.launch != nullptr ? detail::diagnose(launch_of(t, decoder), *t.device)
                                            : detail::diagnose(assumed_of(t, decoder), *t.device);
    });
    return found;
  }

 private:
  struct task {
    const gpu* device = nullptr;
    const gpu_binary* binary = nullptr;
    placed_kernel kernel{};
    const named_launch* launch = nullptr;
    std::string key{};
  };

  [[nodiscard]] std::size_t index_of(const task& t) const {
    return static_cast<std::size_t>(&t - tasks_.data());
  }

  /// Times and DRAM bytes can only be compared where this is the same. The probe notices most changes of the
  /// model between two releases.
  static std::string model_of(const gpu& d) {
    constexpr auto probe = kernel("probe", items(1 << 22), launch{.block = 256}, reads<float>("a").stride(3),
                                  writes<float>("b"), ops<op::fma, float>(200));
    const prediction p = predict(probe, d);
    return digest()
        .add(version)
        .add(dump(io::to_json(d)))
        .add(fmt::format("{:.5g} {:.5g}", p.time.value, p.dram.total().value))
        .text();
  }

  [[nodiscard]] std::string digest_with_data(const named_launch& l) const {
    digest all = digest().add(dump(l.kernel));
    for (const std::string& name : files_under("data", l.kernel))
      all.add(stamp_of(l.file.parent_path() / name));
    return all.text();
  }

  [[nodiscard]] std::string binaries_name() const {
    return in_.binaries[0].string() + (in_.binaries.size() > 1 ? " and the other objects" : "");
  }

  void plan() {
    std::set<std::string> compilers;
    using symbol_and_body = std::pair<std::string_view, std::string_view>;
    std::map<std::string_view, std::set<symbol_and_body>> launched;  // by architecture
    for (const gpu& d : in_.devices) {
      gpu_binary& binary = open(d);
      std::map<std::string_view, std::vector<placed_kernel>> own;
      for (const placed_kernel& k : binary.best_kernels()) own[k.symbol->name].push_back(k);
      for (const named_launch& l : in_.launches) {
        if (!l.runs_on(d) || (in_.is_recorded && !own.contains(l.entry))) continue;
        const placed_kernel k =
            within(l.file.string() + ": " + excerpt(l.name) + ": " + binaries_name(), [&] {
              return in_.is_recorded ? recorded_among(own[l.entry], l, d) : find_entry(binary, l.entry);
            });
        launched[d.arch.name].emplace(k.symbol->name, k.symbol->body);
        add({&d, &binary, k, &l, l.name + models_.at(&d) + digest_with_data(l)});
      }
    }
    if (in_.is_recorded && tasks_.empty())
      refuse(in_.launches_file.string(), ": the program launched no kernel of ", binaries_name());
    std::set<std::string_view> planned;
    for (const gpu& d : in_.devices) {
      if (!planned.insert(d.arch.name).second) continue;
      const gpu_binary& binary = open(d);
      for (const placed_kernel& k : binary.best_kernels()) {
        if (launched[d.arch.name].contains({k.symbol->name, k.symbol->body}) ||
            is_runtime_kernel(demangle(k.symbol->name)))
          continue;
        if (in_.every_kernel) {
          add({&d, &binary, k, nullptr, std::string(d.arch.name)});
        } else {
          ++whole_.left_out;
        }
      }
    }
    if (tasks_.empty()) refuse(in_.launches_file.string(), ": no launch is for these devices");
    for (const task& t : tasks_) compilers.insert(t.kernel.unit->compiler);
    compilers.erase("");
    whole_.compiler = fmt::to_string(fmt::join(compilers, " and "));
  }

  /// Static kernels of different files may share a symbol, and then the recorded code tells which it was.
  placed_kernel recorded_among(const std::vector<placed_kernel>& namesakes, const named_launch& l,
                               const gpu& d) {
    const auto has_body = [](const std::string& body) {
      return [&body](const placed_kernel& k) { return k.symbol->body == body; };
    };
    if (std::all_of(namesakes.begin(), namesakes.end(), has_body(namesakes[0].symbol->body)))
      return namesakes[0];
    gpu_binary& module = modules_.open(l.file.parent_path() / l.module, d.arch, {}, ".");
    const auto found =
        std::find_if(namesakes.begin(), namesakes.end(), has_body(find_entry(module, l.entry).symbol->body));
    if (found == namesakes.end())
      refuse("has several kernels of this name, and none is the recorded one; record the program again");
    return *found;
  }

  void add(task t) {
    t.key = digest()
                .add(settings_)
                .add(t.key)
                .add(demangle(t.kernel.symbol->name))
                .add(t.kernel.symbol->digest)
                .text();
    tasks_.push_back(std::move(t));
  }

  gpu_binary& open(const gpu& d) {
    if (const auto found = binaries_.find(d.arch.name); found != binaries_.end()) return *found->second;
    gpu_binary& binary = *(binaries_[d.arch.name] = binary_for(d.arch));
    for (const std::filesystem::path& path : in_.binaries)
      within(path.string(), [&] { binary.add(path, in_.flags); });
    within(binaries_name(), [&] {
      binary.fall_back_on_ptx();
      binary.require_kernels();
    });
    try {
      binary.link();
    } catch (const error& e) {
      whole_.warnings.push_back(fmt::format(
          "the code for {} is read unlinked, so its registers and stack may be too low, and calls into other "
          "files are not followed. Check the program or shared library that links it. {}",
          d.arch.name, excerpt(e.what(), 300)));
    }
    const std::vector<std::string> absent = binary.kernels_of_other_targets();
    if (!absent.empty())
      whole_.warnings.push_back(fmt::format(
          "{} of the kernels, such as {}, {} no code for {} and cannot be checked on it", absent.size(),
          excerpt(source_name(absent[0])), absent.size() == 1 ? "has" : "have", d.arch.name));
    for (const std::string& object :
         binaries_.size() == 1 ? binary.objects_without_code() : std::vector<std::string>())
      whole_.warnings.push_back(object +
                                " has no machine code until it is linked, so its kernels are not checked");
    return binary;
  }

  /// Each unit is disassembled once.
  template <std::invocable<const task&, const following::kernel_decoder&> Work>
  void run(const std::vector<const task*>& tasks, Work work) const {
    std::map<const code_unit*, std::vector<const task*>> by_unit;
    for (const task* t : tasks) by_unit[t->kernel.unit].push_back(t);
    const std::vector<std::pair<const code_unit*, std::vector<const task*>>> jobs(by_unit.begin(),
                                                                                  by_unit.end());
    in_parallel(jobs.size(), [&](std::size_t i) {
      const std::vector<const task*>& own = jobs[i].second;
      std::set<std::string> symbols;
      for (const task* t : own) symbols.insert(t->kernel.symbol->name);
      const following::kernel_decoder decoder =
          within(binaries_name(), [&] { return own[0]->binary->decoder_of(*jobs[i].first, symbols); });
      in_parallel(own.size(), [&](std::size_t j) {
        const task& t = *own[j];
        within(t.launch != nullptr ? fmt::format("{}: {} on {}", t.launch->file.string(),
                                                 excerpt(t.launch->name), t.device->id)
                                   : excerpt(source_name(t.kernel.symbol->name)),
               [&] { work(t, decoder); });
      });
    });
  }

  [[nodiscard]] compiled_launch launch_of(const task& t, const following::kernel_decoder& decoder) const {
    json j = t.launch->kernel;
    j["name"] = t.launch->name;
    return {j, t.launch->file.parent_path(), *t.device, *t.binary, t.kernel, decoder};
  }

  [[nodiscard]] assumed_launch assumed_of(const task& t, const following::kernel_decoder& decoder) const {
    return {decoder, t.kernel.symbol->name, t.kernel.unit->ptx, *t.device, in_.block, t.binary->triton};
  }

  [[nodiscard]] kernel_reading reading_of(const task& t, const following::kernel_decoder& decoder) const {
    const std::string& symbol = t.kernel.symbol->name;
    kernel_reading r = t.launch != nullptr ? read_launch(launch_of(t, decoder), *t.device)
                                           : read_unlaunched(assumed_of(t, decoder));
    r.key = t.key;
    r.entry.name = t.launch != nullptr ? t.launch->name : stored_name(symbol);
    r.entry.target = t.launch != nullptr ? t.device->id : t.device->arch.name;
    if (t.launch != nullptr) {
      json held{{"kernel", stored_name(symbol)}};
      held.update(r.entry.held);
      held["launch"] = digest().add(dump(t.launch->kernel)).text();
      held["model"] = models_.at(t.device);
      r.entry.held = std::move(held);
    }
    return r;
  }

  /// A launch that names a lambda by its number keeps the count of those that it could be taken for.
  void count_namesakes(std::vector<kernel_reading>& all) const {
    for (const task& t : tasks_) {
      if (t.launch == nullptr || !has_lambda(stored_name(t.kernel.symbol->name))) continue;
      const std::string family = family_of(stored_name(t.kernel.symbol->name));
      std::set<std::string_view> namesakes;
      for (const placed_kernel& k : t.binary->best_kernels()) {
        if (family_of(stored_name(k.symbol->name)) == family) namesakes.insert(k.symbol->name);
      }
      all[index_of(t)].entry.held["lambdas"] = namesakes.size();
    }
  }

  /// A template that several files instantiate is one kernel, though its code may name their variables at
  /// other places.
  static std::vector<kernel_reading> without_copies(std::vector<kernel_reading> all) {
    std::set<std::string> seen;
    std::erase_if(all, [&seen](const kernel_reading& r) {
      json figures = r.entry.held;
      figures.erase("code");
      return !seen.insert(r.entry.title() + dump(figures)).second;
    });
    return all;
  }

  const check_inputs& in_;
  binary_cache modules_;
  const std::string settings_ =
      fmt::format("{} {}", stamp_of("/proc/self/exe"), in_.block ? dump(to_json(*in_.block)) : "");
  std::map<std::string_view, std::unique_ptr<gpu_binary>> binaries_;  ///< by architecture
  std::map<const gpu*, std::string> models_;
  std::vector<task> tasks_;
  target_reading whole_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
