// The limits and rates of each GPU architecture. A new architecture is one entry here.
#pragma once

#include <rafter/device/gpu.hpp>

namespace rafter::detail {

constexpr gpu_architecture renamed(gpu_architecture arch, std::string_view name) {
  arch.name = name;
  return arch;
}

}  // namespace rafter::detail

namespace rafter::architectures {

using namespace std::string_view_literals;  // a plain literal is measured letter by letter at compile time

inline constexpr std::string_view nvidia_sources =
    "NVIDIA's CCCL traits, occupancy calculator and programming guides; latencies from Jia et al. and Luo et "
    "al."sv;
inline constexpr std::string_view amd_sources =
    "LLVM's AMDGPU back end, Mesa, the ROCm documentation and AMD's ISA guides"sv;

/// Volta
inline constexpr gpu_architecture sm_70{
    .name = "sm_70",
    .kin = "sm_70",
    .waves_per_simd = 16,
    .max_blocks = 32,
    .shared_per_unit = 96 * 1024,
    .shared_per_block = 96 * 1024,
    .shared_granule = 256,
    .carveouts_kib = {0, 8, 16, 32, 64, 96},
    .shared_latency = 19,
    .l1 = 128 * 1024,
    .lanes = {.fp32 = 64, .fp32_peak = 64, .fp64 = 32, .fp16 = 128, .fp16_peak = 128},
    .source = nvidia_sources};

/// Turing
inline constexpr gpu_architecture sm_75{.name = "sm_75",
                                        .kin = "sm_86",
                                        .waves_per_simd = 8,
                                        .max_blocks = 16,
                                        .shared_per_unit = 64 * 1024,
                                        .shared_per_block = 64 * 1024,
                                        .shared_granule = 256,
                                        .carveouts_kib = {32, 64},
                                        .shared_per_cycle = 64,
                                        .shared_latency = 19,
                                        .l1 = 96 * 1024,
                                        .l1_per_cycle = 64,
                                        .lanes = {.fp32 = 64,
                                                  .fp32_peak = 64,
                                                  .fp64 = 2,
                                                  .fp16 = 128,
                                                  .fp16_peak = 128,
                                                  .load_store = 16,
                                                  .shuffle = 16},
                                        .source = nvidia_sources,
                                        .unverified = "arithmetic_latency"sv,
                                        .instruction_cache = 46 * 1024};

/// Ampere GA100
inline constexpr gpu_architecture sm_80{
    .name = "sm_80",
    .kin = "sm_80",
    .waves_per_simd = 16,
    .max_blocks = 32,
    .shared_per_unit = 164 * 1024,
    .shared_per_block = 163 * 1024,
    .shared_granule = 128,
    .shared_reserved = 1024,
    .carveouts_kib = {0, 8, 16, 32, 64, 100, 132, 164},
    .shared_latency = 29,
    .l1 = 192 * 1024,
    .lanes = {.fp32 = 64, .fp32_peak = 64, .fp64 = 32, .fp16 = 256, .fp16_peak = 256, .bf16 = 128},
    .source = nvidia_sources};

/// Ampere GA10x
inline constexpr gpu_architecture sm_86{.name = "sm_86",
                                        .kin = "sm_86",
                                        .waves_per_simd = 12,
                                        .max_blocks = 16,
                                        .shared_per_unit = 100 * 1024,
                                        .shared_per_block = 99 * 1024,
                                        .shared_granule = 128,
                                        .shared_reserved = 1024,
                                        .carveouts_kib = {0, 8, 16, 32, 64, 100},
                                        .shared_latency = 29,
                                        .l1 = 128 * 1024,
                                        .lanes = {.fp32 = 128,
                                                  .fp32_peak = 128,
                                                  .fp64 = 2,
                                                  .fp16 = 128,
                                                  .fp16_peak = 128,
                                                  .load_store = 16,
                                                  .bf16 = 128},
                                        .source = nvidia_sources,
                                        .unverified = "arithmetic_latency, shared_latency"sv};

/// Ada
inline constexpr gpu_architecture sm_89{.name = "sm_89",
                                        .kin = "sm_89",
                                        .waves_per_simd = 12,
                                        .max_blocks = 24,
                                        .shared_per_unit = 100 * 1024,
                                        .shared_per_block = 99 * 1024,
                                        .shared_granule = 128,
                                        .shared_reserved = 1024,
                                        .carveouts_kib = {0, 8, 16, 32, 64, 100},
                                        .shared_latency = 24,
                                        .l1 = 128 * 1024,
                                        .lanes = {.fp32 = 128,
                                                  .fp32_peak = 128,
                                                  .fp64 = 2,
                                                  .fp16 = 128,
                                                  .fp16_peak = 128,
                                                  .load_store = 16,
                                                  .bf16 = 128},
                                        .source = nvidia_sources,
                                        .unverified = "arithmetic_latency"sv};

/// Hopper
inline constexpr gpu_architecture sm_90{
    .name = "sm_90",
    .kin = "sm_90",
    .waves_per_simd = 16,
    .max_blocks = 32,
    .named_barriers = 64,
    .shared_per_unit = 228 * 1024,
    .shared_per_block = 227 * 1024,
    .shared_granule = 128,
    .shared_reserved = 1024,
    .carveouts_kib = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228},
    .shared_latency = 29,
    .l1 = 256 * 1024,
    .lanes = {.fp32 = 128, .fp32_peak = 128, .fp64 = 64, .fp16 = 256, .fp16_peak = 256, .bf16 = 256},
    .source = nvidia_sources,
    .synchronous_matrix = 0.63};

/// Blackwell data centre
inline constexpr gpu_architecture sm_100{
    .name = "sm_100",
    .kin = "sm_90",
    .waves_per_simd = 16,
    .max_blocks = 32,
    .named_barriers = 64,
    .shared_per_unit = 228 * 1024,
    .shared_per_block = 227 * 1024,
    .shared_granule = 128,
    .shared_reserved = 1024,
    .carveouts_kib = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228},
    .shared_latency = 29,
    .l1 = 256 * 1024,
    .lanes = {.fp32 = 128, .fp32_peak = 128, .fp64 = 64, .fp16 = 128, .fp16_peak = 128, .bf16 = 128},
    .source = nvidia_sources,
    .unverified = "l1_per_cycle, lanes.load_store, shared_latency"sv,
    .synchronous_matrix = 0.25};

/// Blackwell RTX
inline constexpr gpu_architecture sm_120{.name = "sm_120",
                                         .kin = "sm_89",
                                         .waves_per_simd = 12,
                                         .max_blocks = 24,
                                         .named_barriers = 24,
                                         .shared_per_unit = 100 * 1024,
                                         .shared_per_block = 99 * 1024,
                                         .shared_granule = 128,
                                         .shared_reserved = 1024,
                                         .carveouts_kib = {0, 8, 16, 32, 64, 100},
                                         .shared_latency = 31,
                                         .l1 = 128 * 1024,
                                         .lanes = {.fp32 = 128,
                                                   .fp32_peak = 128,
                                                   .fp64 = 2,
                                                   .fp16 = 128,
                                                   .fp16_peak = 128,
                                                   .load_store = 16,
                                                   .bf16 = 128},
                                         .source = nvidia_sources,
                                         .unverified = "l1_per_cycle, lanes.load_store"sv};

/// Orin
inline constexpr gpu_architecture sm_87{
    .name = "sm_87",
    .kin = "sm_86",
    .waves_per_simd = 12,
    .max_blocks = 16,
    .shared_per_unit = 164 * 1024,
    .shared_per_block = 163 * 1024,
    .shared_granule = 128,
    .shared_reserved = 1024,
    .carveouts_kib = {0, 8, 16, 32, 64, 100, 132, 164},
    .shared_latency = 29,
    .l1 = 192 * 1024,
    .lanes = {.fp32 = 128,
              .fp32_peak = 128,
              .fp64 = 2,
              .fp16 = 256,
              .fp16_peak = 256,
              .load_store = 16,
              .bf16 = 128},
    .source = nvidia_sources,
    .unverified = "arithmetic_latency, shared_latency, lanes.special, lanes.load_store, lanes.shuffle"sv};

/// Blackwell Ultra: sm_100 with few fp64 units
inline constexpr gpu_architecture sm_103 = [] {
  gpu_architecture arch = detail::renamed(sm_100, "sm_103"sv);
  arch.lanes.fp64 = 2;
  return arch;
}();

/// Thor: the same with fewer warps and blocks
inline constexpr gpu_architecture sm_110 = [] {
  gpu_architecture arch = detail::renamed(sm_103, "sm_110"sv);
  arch.waves_per_simd = 12;
  arch.max_blocks = arch.named_barriers = 24;
  arch.unverified = "l1_per_cycle, shared_latency, lanes"sv;
  return arch;
}();

/// NVIDIA gives these the limits of sm_86 and sm_120.
inline constexpr gpu_architecture sm_88 = detail::renamed(sm_86, "sm_88"sv);
inline constexpr gpu_architecture sm_121 = detail::renamed(sm_120, "sm_121"sv);

/// CDNA
inline constexpr gpu_architecture gfx908{
    .name = "gfx908",
    .vendor = vendor::amd,
    .kin = "gfx908",
    .wave = 64,
    .waves_per_simd = 10,
    .max_blocks = 16,
    .registers_per_lane = 256,
    .register_granule = 4,
    .max_registers = 256,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 512,
    .shared_latency = 55,
    .l1 = 16 * 1024,
    .l1_per_cycle = 64,
    .l1_tags_per_cycle = 1,
    .sector = 64,
    .line = 64,
    .lanes = {.fp32 = 64,
              .fp32_peak = 64,
              .fp64 = 32,
              .fp16 = 128,
              .fp16_peak = 128,
              .integer_mul = 16,
              .load_store = 16},
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle, shared_latency"sv};

/// Vega 20: gfx908 without matrix units. The fp64 rate is the MI50's and MI60's; a Radeon VII has less.
inline constexpr gpu_architecture gfx906 = detail::renamed(gfx908, "gfx906"sv);

/// CDNA2
inline constexpr gpu_architecture gfx90a{
    .name = "gfx90a",
    .vendor = vendor::amd,
    .kin = "gfx90a",
    .wave = 64,
    .waves_per_simd = 8,
    .max_blocks = 16,
    .registers_per_lane = 512,
    .register_granule = 8,
    .max_registers = 512,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 512,
    .shared_latency = 55,
    .l1 = 16 * 1024,
    .l1_per_cycle = 64,
    .l1_tags_per_cycle = 1,
    .sector = 64,
    .line = 64,
    .lanes = {.fp32 = 64, .fp32_peak = 128, .fp64 = 64, .fp16 = 128, .fp16_peak = 128, .load_store = 16},
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle"sv,
    .l2_favours_reads = true};

/// CDNA3
inline constexpr gpu_architecture gfx942{
    .name = "gfx942",
    .vendor = vendor::amd,
    .kin = "gfx942",
    .wave = 64,
    .waves_per_simd = 8,
    .max_blocks = 16,
    .registers_per_lane = 512,
    .register_granule = 8,
    .max_registers = 512,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 512,
    .shared_latency = 55,
    .l1 = 32 * 1024,
    .l1_tags_per_cycle = 1,
    .sector = 64,
    .lanes = {.fp32 = 64, .fp32_peak = 128, .fp64 = 64, .fp16 = 128, .fp16_peak = 128, .load_store = 16},
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle, shared_latency"sv,
    .l2_by_die = true};

/// CDNA4: gfx942 with a larger LDS of 64 banks
inline constexpr gpu_architecture gfx950 = [] {
  gpu_architecture arch = detail::renamed(gfx942, "gfx950"sv);
  arch.shared_per_unit = arch.shared_per_block = 160 * 1024;
  arch.shared_granule = 1280;
  arch.shared_per_cycle = 256;
  return arch;
}();

/// RDNA2
inline constexpr gpu_architecture gfx1030{
    .name = "gfx1030",
    .vendor = vendor::amd,
    .kin = "gfx1030",
    .simds = 2,
    .waves_per_simd = 16,
    .max_blocks = 16,
    .units_per_group = 2,
    .registers_per_lane = 1024,
    .register_granule = 16,
    .max_registers = 256,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 1024,
    .shared_latency = 54,
    .l1 = 16 * 1024,
    .sector = 64,
    .lanes = {.fp32 = 64, .fp32_peak = 64, .fp64 = 4, .fp16 = 128, .fp16_peak = 128, .integer_mul = 16},
    .arithmetic_latency = 5,
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle, l1_per_cycle, line"sv};

inline constexpr gpu_architecture gfx1031 = detail::renamed(gfx1030, "gfx1031"sv);
inline constexpr gpu_architecture gfx1032 = detail::renamed(gfx1030, "gfx1032"sv);

/// RDNA3
inline constexpr gpu_architecture gfx1100{
    .name = "gfx1100",
    .vendor = vendor::amd,
    .kin = "gfx1030",
    .simds = 2,
    .waves_per_simd = 16,
    .max_blocks = 16,
    .units_per_group = 2,
    .registers_per_lane = 1536,
    .register_granule = 24,
    .max_registers = 256,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 1024,
    .shared_latency = 55,
    .l1 = 32 * 1024,
    .sector = 64,
    .lanes = {.fp32 = 64, .fp32_peak = 128, .fp64 = 2, .fp16 = 128, .fp16_peak = 256, .integer_mul = 16},
    .arithmetic_latency = 5,
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle, shared_latency, l1_per_cycle, line"sv};

/// Navi 32 and Strix Halo have the CU of gfx1100.
inline constexpr gpu_architecture gfx1101 = detail::renamed(gfx1100, "gfx1101"sv);
inline constexpr gpu_architecture gfx1151 = [] {
  gpu_architecture arch = detail::renamed(gfx1100, "gfx1151"sv);
  arch.unverified = "sector, lanes, shared_latency, l1, l1_per_cycle, line"sv;
  return arch;
}();

/// Navi 33 and Strix Point have the registers of gfx1030.
inline constexpr gpu_architecture gfx1102 = [] {
  gpu_architecture arch = detail::renamed(gfx1151, "gfx1102"sv);
  arch.registers_per_lane = gfx1030.registers_per_lane;
  arch.register_granule = gfx1030.register_granule;
  return arch;
}();
inline constexpr gpu_architecture gfx1150 = detail::renamed(gfx1102, "gfx1150"sv);

/// RDNA4
inline constexpr gpu_architecture gfx1201{
    .name = "gfx1201",
    .vendor = vendor::amd,
    .kin = "gfx1030",
    .simds = 2,
    .waves_per_simd = 16,
    .max_blocks = 16,
    .units_per_group = 2,
    .registers_per_lane = 1536,
    .register_granule = 24,
    .max_registers = 256,
    .shared_per_unit = 64 * 1024,
    .shared_per_block = 64 * 1024,
    .shared_granule = 1024,
    .shared_latency = 55,
    .l1 = 32 * 1024,
    .sector = 64,
    .lanes = {.fp32 = 64, .fp32_peak = 128, .fp64 = 2, .fp16 = 128, .fp16_peak = 256, .integer_mul = 16},
    .arithmetic_latency = 5,
    .source = amd_sources,
    .unverified = "sector, lanes.load_store, lanes.shuffle, shared_latency, l1_per_cycle, line"sv};

inline constexpr gpu_architecture gfx1200 = detail::renamed(gfx1201, "gfx1200"sv);

inline constexpr const gpu_architecture* all[] = {
    &sm_70,  &sm_75,   &sm_80,   &sm_86,   &sm_89,   &sm_90,   &sm_100,  &sm_120, &gfx908, &gfx90a,
    &gfx942, &gfx1030, &gfx1100, &gfx1201, &sm_87,   &sm_88,   &sm_103,  &sm_110, &sm_121, &gfx906,
    &gfx950, &gfx1101, &gfx1151, &gfx1031, &gfx1032, &gfx1102, &gfx1150, &gfx1200};

}  // namespace rafter::architectures
