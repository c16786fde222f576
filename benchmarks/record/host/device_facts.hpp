// What a recorded program is told of its device.
#pragma once

#include <rafter/device/gpu.hpp>
#include <rafter/text/numbers.hpp>
#include <rafter/text/words.hpp>

#include "record/journal.hpp"

namespace rafter::record {

/// Only programs ask for this: no model needs it, and no allocation fails for lack of it.
inline data_size memory_of(const gpu& d) {
  constexpr int usual_gib = 32;
  constexpr std::pair<int, std::string_view> cards_by_gib[] = {
      // the vendors' datasheets
      {8, "rtx-3060-ti rtx-3070 rtx-3070-ti rtx-4060 rtx-4060-ti rtx-5060"},
      {10, "rtx-3080"},
      {12, "rtx-3060 rtx-4070 rtx-4070-super rtx-4070-ti rtx-5070"},
      {16,
       "v100-pcie v100-sxm2 t4 rtx-a4000 rtx-4070-ti-super rtx-4080 rtx-5060-ti rtx-5070-ti rtx-5080 "
       "rx-6900-xt rx-9070-xt"},
      {20, "rtx-a4500"},
      {24, "a10 l4 rtx-3090 rtx-4090 rx-7900-xtx"},
      {40, "a100-sxm4-40gb a100-pcie-40gb"},
      {48, "a40 l40 l40s rtx-a6000 rtx-6000-ada"},
      {64, "jetson-agx-orin mi210 mi250x-gcd"},
      {80, "a100-sxm4-80gb a100-pcie-80gb h100-pcie h100-sxm"},
      {94, "h100-nvl"},
      {96, "gh200 h20 rtx-pro-6000"},
      {128, "gb10 mi300a"},
      {141, "h200"},
      {180, "b200"},
      {192, "mi300x"},
      {256, "mi325x"},
      {288, "b300 mi355x"}};
  for (const auto& [gib, cards] : cards_by_gib) {
    for (const std::string_view id : io::split(cards, " ")) {
      if (id == d.id) return data_size(gib * 0x1p30);
    }
  }
  return data_size(usual_gib * 0x1p30);
}

inline device_facts facts_of(const gpu& d, data_size memory) {
  constexpr int bus_bits = 1024;  // programs only multiply it by the clock
  constexpr int without_opting_in = 48 << 10;
  const gpu_architecture& a = d.arch;
  const bool nvidia = a.vendor == vendor::nvidia;
  const std::string_view arch = a.known_as();
  // sm_86 is 8.6, and gfx942 is 9.4.
  const int generation =
      io::parse<int>(nvidia ? arch.substr(3) : arch.substr(3, arch.size() - 4)).value_or(0);
  device_facts f{
      .name = {},
      .arch = {},
      .memory = static_cast<std::int64_t>(memory.value),
      .major = generation / 10,
      .minor = generation % 10,
      .units = static_cast<int>(d.units.value) / a.units_per_group,
      .clock_khz = static_cast<int>(d.clock.value / 1e3),
      .memory_clock_khz = static_cast<int>(d.dram.value * 8 / bus_bits / 2 / 1e3),
      .bus_bits = bus_bits,
      .l2 = static_cast<int>(std::min<double>(d.l2.value, INT32_MAX)),
      .wave = a.wave,
      .threads_per_unit = a.wave * a.simds * a.waves_per_simd * a.units_per_group,
      .blocks_per_unit = a.max_blocks * a.units_per_group,
      .registers_per_unit = a.wave * a.simds * a.registers_per_lane * a.units_per_group,
      .shared_per_unit = a.shared_per_unit * a.units_per_group,
      .shared_per_block = nvidia ? std::min(without_opting_in, a.shared_per_block) : a.shared_per_block,
      .shared_opted_in = a.shared_per_block,
      .shared_reserved = a.shared_reserved};
  d.name.copy(f.name, sizeof f.name - 1);
  arch.copy(f.arch, sizeof f.arch - 1);
  return f;
}

}  // namespace rafter::record
