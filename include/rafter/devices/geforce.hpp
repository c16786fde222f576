// NVIDIA's GeForce cards. A new card is one row here, and a place in the list in nvidia.hpp.
#pragma once

#include <rafter/devices/nvidia_professional.hpp>

namespace rafter::devices {

/// What the cards of one generation share. NVIDIA's whitepapers give each card's matrix peaks as these rates
/// times its SMs and its boost clock. Accumulating in f32 runs at half the rate of a professional card.
struct geforce_series {
  static constexpr double held_clock =
      1.1;                                 ///< TechPowerUp's reviews find 1.05 to 1.13 times the boost clock
  static constexpr int narrow_below = 40;  ///< SMs: from Ada on, the smallest cards have eight PCIe lanes

  const gpu_architecture& arch;
  const gpu& sibling;
  bandwidth host_link;
  double dram_share = 0;
  struct {
    double tf32 = 256;
    double f16 = 512;  ///< and bf16
    double f16_to_f16 = 1024;
    double f8 = 1024;
    double i8 = 2048;
  } per_cycle{};  ///< dense operations per SM

  constexpr gpu operator()(std::string_view id, std::string_view name, int sms, frequency boost,
                           bandwidth dram, data_size l2) const {
    const double cycles = sms * boost.value;
    return make_gpu({.id = id,
                     .name = name,
                     .arch = arch,
                     .units = sms,
                     .clock = boost,
                     .dram = dram,
                     .l2 = l2,
                     .matrix = {.tf32 = event_rate(cycles * per_cycle.tf32),
                                .f16 = event_rate(cycles * per_cycle.f16),
                                .f16_to_f16 = event_rate(cycles * per_cycle.f16_to_f16),
                                .bf16 = event_rate(cycles * per_cycle.f16),
                                .f8 = event_rate(cycles * per_cycle.f8),
                                .i8 = event_rate(cycles * per_cycle.i8)},
                     .source = "NVIDIA's figures, via TechPowerUp; matrix peaks from the rates per SM"sv,
                     .held_clock = held_clock,
                     .dram_share = dram_share,
                     .host_link = sms < narrow_below && &sibling != &a40 ? host_link / 2 : host_link,
                     .matrix_share = rafter::detail::unthrottled_share},
                    sibling);
  }
};

inline constexpr geforce_series rtx_30{architectures::sm_86, a40, host_links::pcie4, 0, {.f8 = 0}};
inline constexpr geforce_series rtx_40{architectures::sm_89, l40, host_links::pcie4, 0.95};
inline constexpr geforce_series rtx_50{architectures::sm_120, l40, host_links::pcie5, 0.92};

// The columns are id, name, SMs, boost clock, DRAM bandwidth and L2, of the version first sold: the 3060 with
// 12 GB, the 3080 with 10 GB, the 3060 Ti with GDDR6 and the 4070 with GDDR6X.
// The L2 of the 3060, 3060 Ti and 5060 is what the cards report. TechPowerUp lists a third more.
// clang-format off
inline constexpr gpu
  rtx_3060    = rtx_30("rtx-3060",    "NVIDIA GeForce RTX 3060",    28, 1777_MHz, 360_GBps, 2.25_MiB),
  rtx_3060_ti = rtx_30("rtx-3060-ti", "NVIDIA GeForce RTX 3060 Ti", 38, 1665_MHz, 448_GBps,    3_MiB),
  rtx_3070    = rtx_30("rtx-3070",    "NVIDIA GeForce RTX 3070",    46, 1725_MHz, 448_GBps,    4_MiB),
  rtx_3070_ti = rtx_30("rtx-3070-ti", "NVIDIA GeForce RTX 3070 Ti", 48, 1770_MHz, 608_GBps,    4_MiB),
  rtx_3080    = rtx_30("rtx-3080",    "NVIDIA GeForce RTX 3080",    68, 1710_MHz, 760_GBps,    5_MiB),
  rtx_3090    = rtx_30("rtx-3090",    "NVIDIA GeForce RTX 3090",    82, 1695_MHz, 936_GBps,    6_MiB);

inline constexpr gpu
  rtx_4060          = rtx_40("rtx-4060",          "NVIDIA GeForce RTX 4060",           24, 2460_MHz,  272_GBps, 24_MiB),
  rtx_4060_ti       = rtx_40("rtx-4060-ti",       "NVIDIA GeForce RTX 4060 Ti",        34, 2535_MHz,  288_GBps, 32_MiB),
  rtx_4070          = rtx_40("rtx-4070",          "NVIDIA GeForce RTX 4070",           46, 2475_MHz,  504_GBps, 36_MiB),
  rtx_4070_super    = rtx_40("rtx-4070-super",    "NVIDIA GeForce RTX 4070 Super",     56, 2475_MHz,  504_GBps, 48_MiB),
  rtx_4070_ti       = rtx_40("rtx-4070-ti",       "NVIDIA GeForce RTX 4070 Ti",        60, 2610_MHz,  504_GBps, 48_MiB),
  rtx_4070_ti_super = rtx_40("rtx-4070-ti-super", "NVIDIA GeForce RTX 4070 Ti Super",  66, 2610_MHz,  672_GBps, 48_MiB),
  rtx_4080          = rtx_40("rtx-4080",          "NVIDIA GeForce RTX 4080",           76, 2505_MHz,  717_GBps, 64_MiB),
  rtx_4090          = rtx_40("rtx-4090",          "NVIDIA GeForce RTX 4090",          128, 2520_MHz, 1008_GBps, 72_MiB);

inline constexpr gpu
  rtx_5060    = rtx_50("rtx-5060",    "NVIDIA GeForce RTX 5060",     30, 2497_MHz,  448_GBps, 24_MiB),
  rtx_5060_ti = rtx_50("rtx-5060-ti", "NVIDIA GeForce RTX 5060 Ti",  36, 2572_MHz,  448_GBps, 32_MiB),
  rtx_5070    = rtx_50("rtx-5070",    "NVIDIA GeForce RTX 5070",     48, 2512_MHz,  672_GBps, 48_MiB),
  rtx_5070_ti = rtx_50("rtx-5070-ti", "NVIDIA GeForce RTX 5070 Ti",  70, 2452_MHz,  896_GBps, 48_MiB),
  rtx_5080    = rtx_50("rtx-5080",    "NVIDIA GeForce RTX 5080",     84, 2617_MHz,  960_GBps, 64_MiB),
  rtx_5090    = rtx_50("rtx-5090",    "NVIDIA GeForce RTX 5090",    170, 2407_MHz, 1792_GBps, 96_MiB);
// clang-format on

}  // namespace rafter::devices
