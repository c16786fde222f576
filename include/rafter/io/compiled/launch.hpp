// A compiled kernel as a file gives it, read for one device: from its binary and its launch to its
// description.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/arguments.hpp>
#include <rafter/io/compiled/binaries.hpp>
#include <rafter/io/evidence.hpp>
#include <rafter/io/kernel_json.hpp>
#include <rafter/program/waves/explain.hpp>

namespace rafter::io::detail {

/// It points into itself, so it stays where it is made.
class compiled_launch {
 public:
  std::vector<limit> budget;

  /// The binary and any data are relative to `folder`.
  compiled_launch(const json& j, const std::filesystem::path& folder, const gpu& d, binary_cache& cache)
      : d_(d), folder_(folder.empty() ? "." : folder) {
    object_reader in(j);
    in.required("binary", binary_, as_text);
    read_keys(in);
    within(binary_, [&] {
      gpu_binary& binary = cache.open(folder_ / binary_, d.arch, flags_, folder_);
      const placed_kernel k = find_entry(binary, entry_);
      set_up(binary, k, cache.decoder_of(binary, k));
    });
  }

  /// Of a kernel that has been found already.
  compiled_launch(const json& j, const std::filesystem::path& folder, const gpu& d, const gpu_binary& binary,
                  const placed_kernel& k, const following::kernel_decoder& decoder)
      : d_(d), folder_(folder.empty() ? "." : folder) {
    object_reader in(j);
    read_keys(in);
    set_up(binary, k, decoder);
  }

  compiled_launch(const compiled_launch&) = delete;
  compiled_launch& operator=(const compiled_launch&) = delete;

  [[nodiscard]] const following::address_space& memory() const { return launch_.memory; }

  [[nodiscard]] following::launch_profile profile(const following::effort& allowed = {}) const {
    return following::launch_profiler(*kernel_, launch_, allowed).profile();
  }

  [[nodiscard]] dynamic_kernel describe(const following::launch_profile& p) const {
    dynamic_kernel k = following::describe(p);
    k.name = name_;
    k.cache = cache_;
    k.launch.mode = mode_;
    return k;
  }

  [[nodiscard]] explanation explain(const following::launch_profile& p, const dynamic_kernel& k) const {
    explanation e = following::compiled_explainer(p, k, d_).explain();
    following::add_underfilled(e, k, d_, [this](const extents& grid) { return on_grid(grid); });
    rafter::detail::conclude_again(e, k.origin);
    return e;
  }

 private:
  void set_up(const gpu_binary& binary, const placed_kernel& k, const following::kernel_decoder& decoder) {
    decode(decoder, k.symbol->name, k.unit->is_ptx);
    shape_launch(binary.triton);
    argument_reader values(launch_.memory, folder_);
    pass_arguments(values, k.unit->ptx, binary.triton ? binary.triton->hidden_arguments : 0);
    within("symbols", [&] { set_symbols(values); });
    for (std::size_t i = 0; i < buffers_.size(); ++i)
      within(fmt::format("buffers[{}]", i), [&] { values.set_contents(buffers_[i]); });
  }

  void read_keys(object_reader& in) {
    const auto as_words = [](const json& j) {
      std::vector<std::string> words;
      if (j.is_string()) {
        for (const std::string_view word : split(as_text(j), " ")) words.emplace_back(word);
      } else if (!j.is_array() || !j.empty()) {
        for (const json& word : as_short_list(j, limits::json_keys)) words.push_back(as_text(word));
      }
      return words;
    };
    in.format();
    in.optional("name", name_, as_name);
    in.optional("entry", entry_, as_text);
    in.optional("flags", flags_, as_words);
    in.required("launch", grid_, [this](const json& j) { return read_launch(j); });
    in.each("arguments", [this](const json& argument) { arguments_.push_back(argument); });
    in.each("buffers", [this](const json& buffer) { buffers_.push_back(buffer); });
    in.optional("symbols", symbols_, [](const json& j) { return static_cast<void>(object_reader(j)), j; });
    in.optional("cache", cache_, as_enum<cache_state>);
    in.optional("budget", budget, as_budget);
    in.finish();
  }

  extents read_launch(const json& j) {
    object_reader in(j);
    extents grid;
    in.required("grid", grid, as_extents);
    in.optional("block", block_, as_extents);
    in.optional("cluster", cluster_, as_extents);
    in.optional("dynamic_shared", dynamic_shared_, as_int);
    in.optional("mode", mode_, as_enum<launch_mode>);
    in.finish();
    return grid;
  }

  void decode(const following::kernel_decoder& decoder, const std::string& symbol, bool from_ptx) {
    following::decoded_kernel decoded = decoder(symbol);
    for (const auto& [opcode, at] : decoded.code.unknown)
      refuse(following::place_of(decoded.code.instructions[at]), ": rafter does not know the instruction ",
             excerpt(opcode));
    decoded.code.arch = d_.arch.known_as();
    if (from_ptx) decoded.code.assumed.add(describing::assumption::compiled_from_ptx);
    if (name_.empty()) name_ = intern(excerpt(source_name(symbol), 200));
    launch_.memory = std::move(decoded.memory);
    drive_ = std::move(decoded.drive);
    kernel_.emplace(std::move(decoded.code));
  }

  void shape_launch(const std::optional<triton_launch>& triton) {
    const following::kernel_code& code = kernel_->code;
    if (!block_) block_ = triton ? extents(triton->threads) : code.required_block;
    if (!block_) refuse("the launch needs its block: give --block, or \"block\" in \"launch\"");
    if (triton && triton->cluster > 1) {
      cluster_ = cluster_.value_or(triton->cluster);
      grid_.x = std::min<std::int64_t>(grid_.x, INT32_MAX) * triton->cluster;
    }
    launch_.grid = grid_;
    launch_.units = d_.units.value;
    launch_.block = *block_;
    launch_.cluster = cluster_.value_or(code.required_cluster.value_or(1));
    launch_.dynamic_shared = dynamic_shared_.value_or(triton ? static_cast<int>(triton->shared) : 0);
    require_launchable();
    if (code.shared)
      launch_.memory.buffers[following::shared_window].bytes =
          std::max<std::int64_t>(1, code.shared_start + *code.shared + launch_.dynamic_shared);
    drive_(launch_);
  }

  void require_launchable() const {
    constexpr std::int64_t most_rows = 65535;
    constexpr double largest_cluster = 16;
    const following::kernel_code& code = kernel_->code;
    const auto text = [](const extents& e) { return fmt::format("{} by {} by {}", e.x, e.y, e.z); };
    launch l = following::launch_of(code, *block_, code.shared.value_or(0) + launch_.dynamic_shared);
    l.grid = grid_;
    within(block_resources(code.maker, block_->total(), l.registers, l.shared.value) + ", cannot launch",
           [&] { model::fitting_occupancy(l, d_); });
    if (code.largest_block && block_->total() > code.largest_block->total())
      refuse("a block of ", block_->total(), " threads cannot launch: __launch_bounds__ allows ",
             code.largest_block->total());
    if (code.required_block && *block_ != code.required_block)
      refuse("a block of ", text(*block_), " cannot launch: the kernel requires ",
             text(*code.required_block));
    if (d_.arch.vendor == vendor::nvidia && (grid_.y > most_rows || grid_.z > most_rows))
      refuse("a grid of ", text(grid_), " cannot launch: y and z must be at most 65535");
    if (grid_.total() * block_->total() > limits::items)
      refuse("the launch has more than the limit of 2^50 threads");
    const extents& cluster = launch_.cluster;
    if (cluster.total() > (sass::generation_of(code.arch) >= 90 ? largest_cluster : 1))
      refuse("a cluster of ", text(cluster), " cannot launch on ", code.arch);
    if (code.required_cluster && cluster != code.required_cluster)
      refuse("a cluster of ", text(cluster), " cannot launch: the kernel requires ",
             text(*code.required_cluster));
    if (grid_.x % cluster.x + grid_.y % cluster.y + grid_.z % cluster.z != 0)
      refuse("a grid of ", text(grid_), " is no whole number of clusters of ", text(cluster));
  }

  void pass_arguments(argument_reader& values, std::string_view ptx, std::size_t hidden) {
    const following::kernel_code& code = kernel_->code;
    const std::optional<std::vector<parameter_type>> known = parameters_of(code, ptx);
    const std::vector<parameter_type> types = known.value_or(std::vector<parameter_type>(arguments_.size()));
    if (arguments_.size() + hidden == types.size()) arguments_.resize(types.size());
    const std::string signature = excerpt(name_) + parameter_list(types);
    if (arguments_.size() != types.size())
      refuse(signature, " takes ", types.size() - std::min(hidden, types.size()), " arguments, not ",
             arguments_.size(), hidden > 0 ? "; Triton adds the last ones itself" : "",
             std::any_of(types.begin(), types.end(), [](const parameter_type& t) { return t.bytes > 8; })
                 ? R"(; a struct is one argument, written {"fields": [...]} in a JSON file)"
                 : "");
    std::size_t end = 0;
    for (std::size_t i = 0; i < types.size(); ++i) {
      within(fmt::format("argument {} of {}", i + 1, signature), [&] {
        const laid_out value = values.lay_out(arguments_[i], types[i]);
        if (types[i].bytes != 0 && value.bytes.size() != types[i].bytes)
          refuse("has ", value.bytes.size(), " bytes, and the parameter ", types[i].bytes);
        const std::size_t offset = code.parameters
                                       ? (*code.parameters)[i].offset
                                       : (end + value.alignment - 1) / value.alignment * value.alignment;
        values.write(code.parameter_address + offset, value);
        end = offset + value.bytes.size();
      });
    }
    for (const following::constant& c : code.constants) {
      if (!code.parameters && c.bytes != 0 && following::buffer_at(c.value) == following::first_bank &&
          c.value >= code.parameter_address + (end + 7) / 8 * 8)
        refuse("the kernel reads more parameters than the ", end,
               R"( bytes that were given; write a 64-bit number as {"i64": 1})");
    }
  }

  void set_symbols(argument_reader& values) {
    for (const auto& entry : symbols_.items()) {
      std::vector<following::variable> named;
      std::vector<std::string_view> all;
      for (const following::variable& v : launch_.memory.variables) {
        all.push_back(intern(demangle(v.name)));
        if (v.name == entry.key() || names_function(entry.key(), all.back())) named.push_back(v);
      }
      if (named.empty()) {  // it may be a symbol from another build
        const std::string wanted = demangle(entry.key());
        for (std::size_t i = 0; i < all.size(); ++i) {
          if (all[i] == wanted) named.push_back(launch_.memory.variables[i]);
        }
      }
      if (named.empty()) refuse_unknown("symbol", entry.key(), all);
      if (named.size() > 1) refuse("'", excerpt(entry.key()), "' fits several variables; add its namespace");
      within(entry.key(), [&] {
        const laid_out value = values.lay_out(entry.value(), {.bytes = named[0].bytes});
        if (named[0].bytes != 0 && value.bytes.size() > named[0].bytes)
          refuse("has ", value.bytes.size(), " bytes, and the variable only ", named[0].bytes);
        values.write(named[0].address, value);
      });
    }
  }

  /// Nothing if the kernel cannot be followed there. Only its totals count, so it gets little effort.
  [[nodiscard]] std::optional<dynamic_kernel> on_grid(const extents& grid) const {
    following::launch_setup other = launch_;
    other.grid = grid;
    try {
      drive_(other);
      return describe(
          following::launch_profiler(*kernel_, other, {.on_blocks = 5e5, .on_layouts = 5e5, .most = 2e6})
              .profile());
    } catch (const error&) {
      return std::nullopt;
    }
  }

  const gpu& d_;
  std::filesystem::path folder_;
  std::string_view name_;
  std::string binary_;
  std::string entry_;
  std::vector<std::string> flags_;
  extents grid_;
  std::optional<extents> block_;
  std::optional<extents> cluster_;
  std::optional<int> dynamic_shared_;
  launch_mode mode_ = launch_mode::stream;
  cache_state cache_ = cache_state::warm;
  std::vector<json> arguments_;
  std::vector<json> buffers_;
  json symbols_;

  std::optional<following::sliced_kernel> kernel_;
  following::launch_setup launch_;
  decltype(following::decoded_kernel::drive) drive_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
