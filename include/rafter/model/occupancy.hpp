// How many blocks an SM or CU holds, exactly as the vendors' calculators say, and how near the next cliff is.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/device/gpu.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter {

enum class limiter { waves, registers, shared, blocks, barriers, stated };
template <>
struct names<limiter> {
  static constexpr const char* values[] = {"waves",  "registers", "shared",
                                           "blocks", "barriers",  "max_resident"};
};

/// What occupancy depends on beyond the launch. The defaults are the compilers'.
struct build_options {
  int carveout = -1;               ///< NVIDIA: preferred percent of shared memory; -1 for the largest
  int named_barriers = 1;          ///< NVIDIA, from sm_90
  bool opted_in = true;            ///< NVIDIA: to more than 48 KiB a block
  int scalar_registers = 0;        ///< AMD
  int accumulation_registers = 0;  ///< AMD CDNA
  bool wave64 = false;             ///< AMD RDNA
  bool cu_mode = false;            ///< AMD RDNA: a block stays on one CU instead of a WGP
};

struct occupancy_report {
  int blocks_per_unit = 0;  ///< 0: the block cannot launch
  double resident = 0;      ///< the same on average: two RDNA CUs may share an odd number
  int waves_per_block = 0;
  double share = 0;  ///< of the unit's wave slots
  limiter limited_by = limiter::waves;
  int compiler_waves = 0;  ///< AMD: waves a SIMD, as LLVM reports them
};

namespace model {

inline constexpr std::int64_t unlimited = 1 << 30;

constexpr int lanes_in_wave(const launch& l, const gpu_architecture& arch) {
  return l.wave64 && arch.vendor == vendor::amd ? 64 : arch.wave;
}

/// The registers that a thread takes from the SIMD's file.
constexpr std::int64_t registers_in_use(const launch& l, const gpu_architecture& arch,
                                        const build_options& build) {
  const bool one_file = arch.max_registers > 256;  // from gfx90a
  if (one_file && build.accumulation_registers > 0)
    return math::round_up(l.registers, 4) + build.accumulation_registers;
  return math::max(l.registers, build.accumulation_registers);
}

constexpr std::int64_t waves_by_registers(const launch& l, const gpu_architecture& arch,
                                          const build_options& build) {
  const std::int64_t used = registers_in_use(l, arch, build);
  const int halved = build.wave64 || lanes_in_wave(l, arch) > 32 ? 64 / arch.wave : 1;
  // NVIDIA's calculator takes one register more than its compiler ever assigns.
  if (used > arch.max_registers + (arch.vendor == vendor::nvidia ? 1 : 0)) return 0;
  std::int64_t waves = unlimited;
  if (used > 0)
    waves = arch.registers_per_lane / halved / math::round_up(used, arch.register_granule / halved);
  if (arch.vendor == vendor::amd && arch.wave == 64) {  // LLVM's steps for CDNA's scalar registers
    const int scalars = math::max(build.scalar_registers, l.scalar_registers);
    if (scalars > 80) waves = math::min(waves, scalars <= 88 ? 9 : (scalars <= 100 ? 8 : 7));
  }
  return waves;
}

constexpr std::int64_t blocks_by_shared(const launch& l, const gpu_architecture& arch,
                                        const build_options& build, int units) {
  constexpr int without_opt_in = 48 * 1024;
  const bool nvidia = arch.vendor == vendor::nvidia;
  if (l.shared.value > (nvidia && !build.opted_in ? without_opt_in : arch.shared_per_block)) return 0;
  const auto asked = static_cast<std::int64_t>(math::ceil(l.shared.value));
  const std::int64_t taken = math::round_up(asked + arch.shared_reserved, arch.shared_granule);
  if (taken == 0) return unlimited;

  std::int64_t pool = std::int64_t{arch.shared_per_unit} * units;
  if (nvidia && build.carveout >= 0) {  // the smallest carve-out that meets the preference and holds a block
    const std::int64_t wanted = math::max(pool * build.carveout / 100, taken);
    for (const std::int64_t kib : arch.carveouts_kib) {
      if (kib * 1024 >= wanted) return kib * 1024 / taken;
    }
  }
  return pool / taken;
}

}  // namespace model

constexpr occupancy_report occupancy(const launch& l, const gpu_architecture& arch,
                                     const build_options& build = {}) {
  constexpr int max_threads = 1024;
  if (!math::within(l.block.total(), 1, max_threads)) return {};
  const bool amd = arch.vendor == vendor::amd;
  const int units = build.cu_mode || l.cu_mode ? 1 : arch.units_per_group;
  const std::int64_t simds = std::int64_t{arch.simds} * units;
  const std::int64_t waves =
      math::ceil_div(l.block.x * l.block.y * l.block.z, build.wave64 ? 64 : model::lanes_in_wave(l, arch));
  const std::int64_t per_simd = model::waves_by_registers(l, arch, build);

  enum_map<limiter, std::int64_t> allowed;
  allowed[limiter::waves] = arch.waves_per_simd * simds / waves;
  allowed[limiter::registers] = per_simd * simds / waves;
  allowed[limiter::shared] = model::blocks_by_shared(l, arch, build, units);
  allowed[limiter::blocks] = amd && waves == 1 ? model::unlimited : std::int64_t{arch.max_blocks} * units;
  allowed[limiter::barriers] = arch.named_barriers > 0 && build.named_barriers > 0
                                   ? arch.named_barriers / build.named_barriers
                                   : model::unlimited;
  allowed[limiter::stated] = l.max_resident > 0 ? std::int64_t{l.max_resident} * units : model::unlimited;

  occupancy_report r{.waves_per_block = static_cast<int>(waves)};
  for (const limiter candidate : every<limiter>()) {
    if (allowed[candidate] < allowed[r.limited_by]) r.limited_by = candidate;
  }
  const std::int64_t blocks = allowed[r.limited_by];
  r.blocks_per_unit = static_cast<int>(blocks > 0 ? math::max(blocks / units, 1) : 0);
  r.resident = static_cast<double>(blocks) / units;
  r.share = static_cast<double>(blocks * waves) / static_cast<double>(arch.waves_per_simd * simds);

  if (amd) {  // LLVM neither rounds LDS to its granule nor asks that whole blocks fit the registers
    std::int64_t groups = math::min(allowed[limiter::waves], allowed[limiter::blocks]);
    if (l.shared.value > 0)
      groups = math::min(groups, static_cast<std::int64_t>(arch.shared_per_unit * units / l.shared.value));
    r.compiler_waves = static_cast<int>(
        math::min(math::min(per_simd, arch.waves_per_simd), math::ceil_div(groups * waves, simds)));
  }
  return r;
}

/// The distance to the neighbouring steps of occupancy.
struct occupancy_cliffs {
  int spare_registers = 0;  ///< can be added without losing a block
  data_size spare_shared{};
  int registers_to_gain = 0;  ///< the cut that alone gains a block; 0 if none does
  data_size shared_to_gain{};
};

constexpr occupancy_cliffs cliffs(const launch& l, const gpu_architecture& arch,
                                  const build_options& build = {}) {
  const double now = occupancy(l, arch, build).resident;
  // The largest value up to `high` that still leaves `wanted` blocks; -1 if not even `low` does.
  const auto largest = [&](auto set, int low, int high, double wanted) {
    const auto enough = [&](int value) {
      launch trial = l;
      set(trial, value);
      return occupancy(trial, arch, build).resident >= wanted;
    };
    if (!enough(low)) return -1;
    while (low < high) {
      const int middle = (low + high + 1) / 2;
      enough(middle) ? low = middle : high = middle - 1;
    }
    return low;
  };
  const auto registers = [](launch& trial, int value) { trial.registers = value; };
  const auto shared = [](launch& trial, int value) { trial.shared = data_size(value); };
  const double one_more = now + 0.25;  // half a block counts on RDNA

  occupancy_cliffs c;
  if (now > 0) {
    c.spare_registers = math::max(0, largest(registers, 0, arch.max_registers, now) - l.registers);
    c.spare_shared = data_size(largest(shared, 0, arch.shared_per_block, now)) - l.shared;
  }
  if (const int fewer = largest(registers, 1, arch.max_registers, one_more); fewer > 0)
    c.registers_to_gain = l.registers - fewer;
  if (const int less = largest(shared, 0, arch.shared_per_block, one_more); less >= 0)
    c.shared_to_gain = l.shared - data_size(less);
  return c;
}

/// The two arguments of `__launch_bounds__`.
struct launch_bounds {
  int max_threads = 0;
  int min_blocks = 0;  ///< CUDA's second argument: blocks an SM
  int min_waves = 0;   ///< HIP's second argument: waves an execution unit
};

/// The bounds that keep the occupancy of `l`.
constexpr launch_bounds launch_bounds_for(const launch& l, const gpu_architecture& arch) {
  const occupancy_report r = occupancy(l, arch);
  if (r.blocks_per_unit == 0) refuse("launch_bounds_for: the block does not fit this architecture");
  return {static_cast<int>(l.block.total()), r.blocks_per_unit,
          static_cast<int>(math::ceil(r.resident * r.waves_per_block / arch.simds))};
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
