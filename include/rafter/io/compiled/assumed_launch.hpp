// A kernel that has no launch, looked at with an assumed one: its resources, its occupancy and its faults.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/surveyed.hpp>
#include <rafter/analysis/vendor_words.hpp>
#include <rafter/io/compiled/launch.hpp>
#include <rafter/program/waves/survey.hpp>

namespace rafter::io::detail {

inline constexpr int assumed_integer = 1024;
inline constexpr double least_waste = 0.02;  ///< of a fault that is worth a finding

inline bool looks_at(const following::kernel_code& code, following::given_slot index) {
  const auto reads = [index](const following::instruction& i) {
    return std::any_of(i.steps.begin(), i.steps.end(),
                       [index](const following::step& s) { return s.a == index || s.b == index; });
  };
  return reads(code.prologue) || std::any_of(code.instructions.begin(), code.instructions.end(), reads);
}

/// The stated one, else one of the largest size that the kernel allows, in as many dimensions as it looks at.
inline extents block_for(const following::kernel_code& code, const std::optional<extents>& wanted) {
  constexpr double usual_threads = 256;
  if (code.required_block) return *code.required_block;
  const double most = code.largest_block.value_or(1024).total();
  if (wanted && wanted->y * wanted->z > 1 && wanted->total() <= most) return *wanted;
  const auto threads = static_cast<std::int64_t>(
      std::min(most, wanted ? wanted->total() : (code.largest_block ? most : usual_threads)));
  return looks_at(code, following::thread_y) && threads % 32 == 0 ? extents(32, threads / 32)
                                                                  : extents(threads);
}

/// Where the binary has no types, 8 bytes mostly are.
inline bool may_be_pointer(const parameter_type& t) {
  return t.kind == parameter_kind::pointer || t.name == ".u64" || t.name == ".b64" ||
         (t.name.empty() && t.bytes == 8);
}

/// The parameters that were given each number, a bit each.
using assumed_numbers = std::map<int, following::word>;

/// Each pointer gets a buffer of no stated size.
inline assumed_numbers assume_arguments(const following::kernel_code& code,
                                        const std::vector<parameter_type>& types,
                                        following::address_space& memory, int integer = assumed_integer) {
  using namespace model::following;
  assumed_numbers numbers;
  std::size_t end = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const parameter_type& t = types[i];
    if (t.bytes == 0)
      return {
          {integer, (word{1} << traced_parameters) - 1}};  // a listing that does not say where the rest lie
    const std::size_t offset =
        code.parameters ? (*code.parameters)[i].offset : (end + t.bytes - 1) / t.bytes * t.bytes;
    end = offset + t.bytes;
    const bool points = may_be_pointer(t);
    const int number = t.bytes == 1 || t.kind == parameter_kind::real ? 1 : integer;
    laid_out value = laid_out::of<std::int64_t>(number, std::min<std::size_t>(t.bytes, 8));
    if (points) value = laid_out::of(memory.add({intern(fmt::format("argument {}", i + 1))}));
    if (t.kind == parameter_kind::real) value = t.bytes == 8 ? laid_out::of(1.0) : laid_out::of(1.0F);
    memory.write(code.parameter_address + offset, value.bytes);
    for (std::size_t at = 4; t.kind == parameter_kind::unknown && !points && at + 4 <= t.bytes; at += 4)
      memory.write(code.parameter_address + offset + at, laid_out::of(integer).bytes);
    if (!points) numbers[number] |= word{1} << std::min(i, traced_parameters - 1);
  }
  return numbers;
}

/// It points into itself, so it stays where it is made.
class assumed_launch {
 public:
  describing::surveyed_kernel surveyed;
  std::optional<following::launch_profile> profile;  ///< nothing if an instruction is unknown
  std::vector<following::fault> faults;

  assumed_launch(const following::kernel_decoder& decoder, const std::string& symbol, std::string_view ptx,
                 const gpu& d, const std::optional<extents>& block,
                 const std::optional<triton_launch>& triton)
      : decoded_(decoder(symbol)),
        types_(parameters_of(decoded_.code, ptx).value_or(std::vector<parameter_type>())),
        units_(static_cast<int>(d.units.value)),
        maker_(d.arch.vendor) {
    list_resources(d, block, triton);
    decoded_.code.arch = d.arch.known_as();
    block_is_known_ = triton || code().required_block || block == surveyed.launched.block;
    if (!code().unknown.empty()) return;
    kernel_.emplace(std::move(decoded_.code));
    look(assumed_integer);
    // Where threads divide the work by the size of the grid, only a small one leaves each more than one item.
    const auto by_grid = [](const following::use_profile& u) {
      return (u.origins & following::from_grid) != 0;
    };
    if (!code().required_cluster && std::any_of(profile->uses.begin(), profile->uses.end(), by_grid)) {
      const double scattered = scattered_waste();
      look(1);
      if (scattered_waste() <= scattered + least_waste) look(assumed_integer);
    }
    count_accesses();
    list_findings();
  }
  assumed_launch(const assumed_launch&) = delete;
  assumed_launch& operator=(const assumed_launch&) = delete;

  [[nodiscard]] const following::kernel_code& code() const { return kernel_ ? kernel_->code : decoded_.code; }

  /// Empty if it holds for any launch.
  [[nodiscard]] std::string assumed_for(const following::fault& f) const {
    const extents& block = launch_.block;
    std::vector<std::string> parts;
    const bool by_lanes = f.text.id == "uncoalesced" || f.text.id == "bank_conflicts" ||
                          f.text.id == "lost_vector" || f.text.id == "divergent_constants";
    if (by_lanes && !block_is_known_)
      parts.push_back(
          rafter::detail::worded_for(maker_, block.y > 1 ? fmt::format("blocks of {} by {}", block.x, block.y)
                                                         : fmt::format("blocks of {}", block.x)));
    for (const auto& [number, parameters] : numbers_) {
      std::vector<std::size_t> arguments;
      for (std::size_t i = 0; i < following::traced_parameters; ++i) {
        if (((f.origins & parameters) >> i & 1) != 0) arguments.push_back(i + 1);
      }
      if (!arguments.empty())
        parts.push_back(fmt::format("{} for argument{} {}", number, arguments.size() > 1 ? "s" : "",
                                    fmt::join(arguments, ", ")));
    }
    if ((f.origins & following::from_grid) != 0) parts.push_back(fmt::format("a grid of {}", launch_.grid.x));
    if ((f.origins & following::from_forced_code) != 0) parts.emplace_back("that the branch to it is taken");
    return fmt::to_string(fmt::join(parts, ", and "));
  }

  /// A square of threads, or else a row that is long enough to keep the device busy. The profile points into
  /// `launch`.
  following::launch_profile profile_filling(std::optional<following::launch_setup>& launch) const {
    constexpr int long_row = 1 << 22;
    constexpr following::effort little{.on_blocks = 5e5, .on_layouts = 1e6, .most = 5e6};
    const auto follow = [&](const extents& grid, int integer) {
      set_up(launch.emplace(), grid, integer);
      return following::launch_profiler(*kernel_, *launch, little).profile();
    };
    const extents& block = launch_.block;
    if (looks_at(code(), following::block_y))
      return follow({assumed_integer / block.x, assumed_integer / block.y}, assumed_integer);
    const following::launch_profile p = follow(assumed_integer, assumed_integer);
    return p.working.total() >= units_ ? p : follow(long_row / block.x, long_row);
  }

 private:
  void list_resources(const gpu& d, const std::optional<extents>& block,
                      const std::optional<triton_launch>& triton) {
    const following::kernel_code& code = decoded_.code;
    describing::surveyed_kernel& k = surveyed = {source_name(code.entry), code.entry, code.arch};
    k.launched = following::launch_of(code, triton ? extents(triton->threads) : block_for(code, block),
                                      code.shared.value_or(0) + (triton ? triton->shared : 0));
    k.launched.grid = code.required_cluster.value_or(1);
    k.stack = code.stack;
    k.maker = code.maker;
    k.occupancy = occupancy(k.launched, d.arch);
    for (std::size_t i = 0; i + (triton ? triton->hidden_arguments : 0) < types_.size(); ++i)
      k.parameters.push_back({types_[i].name, types_[i].bytes, may_be_pointer(types_[i]),
                              types_[i].kind == parameter_kind::real});
    for (const auto& entry : code.unknown) k.unknown_instructions.push_back(entry.first);
  }

  assumed_numbers set_up(following::launch_setup& launch, const extents& grid, int integer) const {
    launch = {grid, surveyed.launched.block, code().required_cluster.value_or(1), 0, decoded_.memory};
    launch.units = units_;
    decoded_.drive(launch);
    return assume_arguments(code(), types_, launch.memory, integer);
  }

  void look(const extents& grid) {
    numbers_ = set_up(launch_, grid, assumed_integer);
    profile = following::surveyor(*kernel_, launch_).profile();
    faults = following::faults_in_code(*profile);
  }

  [[nodiscard]] double scattered_waste() const {
    double waste = 0;
    for (const following::fault& f : faults)
      waste += f.text.id == "uncoalesced" || f.text.id == "lost_vector" ? f.waste : 0;
    return waste;
  }

  void count_accesses() {
    using namespace model::following;
    std::set<std::size_t> read;
    std::set<std::size_t> by_data;
    for (const use_profile& u : profile->uses) (u.total.guessed > 0 ? by_data : read).insert(u.site);
    for (std::size_t s = 0; s < code().sites.size(); ++s) {
      const access_site& site = code().sites[s];
      const instruction& i = code().instructions[site.instruction];
      if (site.space == memory_space::constant || site.space == memory_space::local || site.is_copy() ||
          site.scalar || site.shape == access_shape::operands || site.enabled == zero ||
          (i.guard == one && i.guard_negated))
        continue;
      ++surveyed.accesses;
      if (!read.contains(s))
        ++(by_data.contains(s) ? surveyed.data_dependent_accesses : surveyed.unread_accesses);
    }
  }

  void list_findings() {
    using namespace model::following;
    constexpr double doubt_of_arguments = 0.25;
    word doubtful = from_forced_code | from_grid;
    for (const auto& entry : numbers_) doubtful |= entry.second;
    for (const fault& f : faults) {
      if (f.waste < least_waste) continue;
      surveyed.findings.push_back({as_finding(f, code()), f.waste, assumed_for(f)});
      surveyed.badness =
          std::max(surveyed.badness, f.waste * ((f.origins & doubtful) != 0 ? doubt_of_arguments : 1));
    }
    std::stable_sort(surveyed.findings.begin(), surveyed.findings.end(),
                     [](const auto& a, const auto& b) { return a.waste > b.waste; });
  }

  following::decoded_kernel decoded_;
  std::vector<parameter_type> types_;
  int units_;
  vendor maker_;
  bool block_is_known_ = false;
  std::optional<following::sliced_kernel> kernel_;  ///< which takes the decoded code
  following::launch_setup launch_;
  assumed_numbers numbers_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
