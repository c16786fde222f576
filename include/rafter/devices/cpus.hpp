// CPU cores. Ports and latencies are from LLVM's and OSACA's models, InstLatx64's measurements and Dougall
// Johnson's study of the M1. Clocks and memory vary with the product and are assumed: calibrate for those.
#pragma once

#include <rafter/device/core_sheet.hpp>

namespace rafter::devices {
namespace cores {

using enum instruction_class;
using enum vector_width;

inline constexpr port_row zen3[] = {
{alu, scalar, "alu0 alu1 alu2 alu3", 1, 1},
{mul, scalar, "alu1", 1, 3},
{popcount, scalar, "alu0 alu1 alu2 alu3", 1, 1},
{branch, scalar, "alu0 br1", 1, 1},
{load, scalar, "agu0 agu1 agu2", 1, 4},
{store, scalar, "st0 st1", 1, 1, "agu0 agu1 agu2"},
{vec_load, v256, "vld0 vld1", 1, 7, "agu0 agu1 agu2"},
{vec_store, v256, "st0 st1", 2, 1, "agu0 agu1 agu2"},
{vec_alu, v256, "fp0 fp1 fp2 fp3", 1, 1},
{shuffle, v256, "fp1 fp2", 1, 1},
{permute, v256, "fp1", 1, 8},
{fma, v256, "fp0 fp1", 1, 4},
{fp_add, v256, "fp2 fp3", 1, 3},
{fp_mul, v256, "fp0 fp1", 1, 3},
{div_f64, v256, "div", 4.5, 13, "fp1"},
{div_f32, v256, "div", 3.5, 10.5, "fp1"},
{gather_32, v256, "gather", 9.71, 19},
{gather_64, v256, "gather", 4.02, 15},
};

inline constexpr port_row zen4[] = {
{alu, scalar, "alu0 alu1 alu2 alu3", 1, 1},
{mul, scalar, "alu1", 1, 3},
{popcount, scalar, "alu0 alu1 alu2 alu3", 1, 1},
{branch, scalar, "alu0 br1", 1, 1},
{load, scalar, "agu0 agu1 agu2", 1, 4},
{store, scalar, "st0 st1", 1, 1, "agu0 agu1 agu2"},
{vec_load, v256, "vld0 vld1", 1, 7, "agu0 agu1 agu2"},
{vec_store, v256, "st0 st1", 2, 1, "agu0 agu1 agu2"},
{vec_alu, v256, "fp0 fp1 fp2 fp3", 1, 1},
{shuffle, v256, "fp1 fp2", 1, 2},
{permute, v256, "fp1 fp2", 1, 4},
{vec_popcount, v256, "fp0 fp3", 1, 2},
{fma, v256, "fp0 fp1", 1, 4},
{fp_add, v256, "fp2 fp3", 1, 3},
{fp_mul, v256, "fp0 fp1", 1, 3},
{div_f64, v256, "div", 5, 13, "fp1"},
{div_f32, v256, "div", 3, 11, "fp1"},
{vec_load, v512, "vld0 vld1", 2, 7, "agu0 agu1 agu2"},
{vec_store, v512, "st0 st1", 4, 1, "agu0 agu1 agu2"},
{vec_alu, v512, "fp0 fp1 fp2 fp3", 2, 1},
{shuffle, v512, "fp1 fp2", 2, 2},
{permute, v512, "fp1 fp2", 2, 5},
{vec_popcount, v512, "fp0 fp3", 2, 2},
{fma, v512, "fp0 fp1", 2, 4},
{fp_add, v512, "fp2 fp3", 2, 3},
{fp_mul, v512, "fp0 fp1", 2, 3},
{div_f64, v512, "div", 9, 13, "fp1"},
{div_f32, v512, "div", 6, 11, "fp1"},
{gather_32, v256, "gather", 7.92, 19},
{gather_64, v256, "gather", 4, 15},
{gather_32, v512, "gather", 17, 34},
{gather_64, v512, "gather", 9, 24},
};

inline constexpr port_row zen5[] = {
{alu, scalar, "alu0 alu1 alu2 alu3 alu4 alu5", 1, 1},
{mul, scalar, "alu0 alu1 alu2", 1, 3},
{popcount, scalar, "alu0 alu1 alu2 alu3 alu4 alu5", 1, 1},
{branch, scalar, "alu3 alu4 alu5", 1, 1},
{load, scalar, "agu0 agu1 agu2 agu3", 1, 4},
{store, scalar, "st0 st1", 1, 1, "agu0 agu1 agu2 agu3"},
{vec_load, v256, "vld0 vld1", 1, 7, "agu0 agu1 agu2 agu3"},
{vec_store, v256, "st0 st1", 1, 1, "agu0 agu1 agu2 agu3"},
{vec_alu, v256, "fp0 fp1 fp2 fp3", 1, 2},
{shuffle, v256, "fp1 fp2", 1, 2},
{permute, v256, "fp1 fp2", 1, 4},
{vec_popcount, v256, "fp0 fp3", 1, 2},
{fma, v256, "fp0 fp1", 1, 4},
{fp_add, v256, "fp2 fp3", 1, 2},
{fp_mul, v256, "fp0 fp1", 1, 3},
{div_f64, v256, "div", 4, 13, "fp0 fp1"},
{div_f32, v256, "div", 2.5, 10, "fp0 fp1"},
{vec_load, v512, "vld0 vld1", 1, 7, "agu0 agu1 agu2 agu3"},
{vec_store, v512, "st0 st1", 2, 1, "agu0 agu1 agu2 agu3"},
{vec_alu, v512, "fp0 fp1 fp2 fp3", 1, 2},
{shuffle, v512, "fp1 fp2", 1, 2},
{permute, v512, "fp1 fp2", 1, 5},
{vec_popcount, v512, "fp0 fp3", 1, 2},
{fma, v512, "fp0 fp1", 1, 4},
{fp_add, v512, "fp2 fp3", 1, 2},
{fp_mul, v512, "fp0 fp1", 1, 3},
{div_f64, v512, "div", 4, 13, "fp0 fp1"},
{div_f32, v512, "div", 2.5, 10, "fp0 fp1"},
{gather_32, v256, "gather", 5.64, 22},
{gather_64, v256, "gather", 3.98, 16},
{gather_32, v512, "gather", 12.5, 30},
{gather_64, v512, "gather", 6.96, 22},
};

inline constexpr port_row skylake_sp[] = {
{alu, scalar, "p0 p1 p5 p6", 1, 1},
{mul, scalar, "p1", 1, 3},
{popcount, scalar, "p1", 1, 3},
{branch, scalar, "p0 p6", 1, 1},
{load, scalar, "p2 p3", 1, 4},
{store, scalar, "p4", 1, 1, "p2 p3 p7"},
{vec_load, v256, "p2 p3", 1, 7},
{vec_store, v256, "p4", 1, 1, "p2 p3 p7"},
{vec_alu, v256, "p0 p1 p5", 1, 1},
{shuffle, v256, "p5", 1, 1},
{permute, v256, "p5", 1, 3},
{fma, v256, "p0 p1", 1, 4},
{fp_add, v256, "p0 p1", 1, 4},
{fp_mul, v256, "p0 p1", 1, 4},
{div_f64, v256, "div", 8, 14, "p0"},
{div_f32, v256, "div", 5, 11, "p0"},
{vec_load, v512, "p2 p3", 1, 8},
{vec_store, v512, "p4", 1, 1, "p2 p3 p7"},
{vec_alu, v512, "p0 p5", 1, 1},
{shuffle, v512, "p5", 1, 1},
{permute, v512, "p5", 1, 3},
{fma, v512, "p0 p5", 1, 4},
{fp_add, v512, "p0 p5", 1, 4},
{fp_mul, v512, "p0 p5", 1, 4},
{div_f64, v512, "div", 16, 23, "p0"},
{div_f32, v512, "div", 10, 18, "p0"},
{gather_32, v256, "gather", 5.08, 22},
{gather_64, v256, "gather", 4, 20},
{gather_32, v512, "gather", 9.33, 25},
{gather_64, v512, "gather", 5.08, 21},
};

inline constexpr port_row ice_lake_sp[] = {
{alu, scalar, "p0 p1 p5 p6", 1, 1},
{mul, scalar, "p1", 1, 3},
{popcount, scalar, "p1", 1, 3},
{branch, scalar, "p0 p6", 1, 1},
{load, scalar, "p2 p3", 1, 5},
{store, scalar, "p4 p9", 1, 1, "p7 p8"},
{vec_load, v256, "p2 p3", 1, 7},
{vec_store, v256, "p4 p9", 1, 1, "p7 p8"},
{vec_alu, v256, "p0 p1 p5", 1, 1},
{shuffle, v256, "p1 p5", 1, 1},
{permute, v256, "p5", 1, 3},
{vec_popcount, v256, "p5", 1, 3},
{fma, v256, "p0 p1", 1, 4},
{fp_add, v256, "p0 p1", 1, 4},
{fp_mul, v256, "p0 p1", 1, 4},
{div_f64, v256, "div", 8, 14, "p0"},
{div_f32, v256, "div", 5, 11, "p0"},
{vec_load, v512, "p2 p3", 1, 8},
{vec_store, v512, "p4 p9", 2, 1, "p7 p8"},
{vec_alu, v512, "p0 p5", 1, 1},
{shuffle, v512, "p5", 1, 1},
{permute, v512, "p5", 1, 3},
{vec_popcount, v512, "p5", 1, 3},
{fma, v512, "p0 p5", 1, 4},
{fp_add, v512, "p0 p5", 1, 4},
{fp_mul, v512, "p0 p5", 1, 4},
{div_f64, v512, "div", 16, 23, "p0"},
{div_f32, v512, "div", 10, 17, "p0"},
{gather_32, v256, "gather", 5, 22},
{gather_64, v256, "gather", 3, 20},
{gather_32, v512, "gather", 14.25, 25},
{gather_64, v512, "gather", 7.17, 21},
};

inline constexpr port_row sapphire_rapids[] = {
{alu, scalar, "p0 p1 p5 p6 p10", 1, 1},
{mul, scalar, "p1", 1, 3},
{popcount, scalar, "p1", 1, 3},
{branch, scalar, "p0 p6", 1, 1},
{load, scalar, "p2 p3 p11", 1, 5},
{store, scalar, "p4 p9", 1, 1, "p7 p8"},
{vec_load, v256, "p2 p3 p11", 1, 8},
{vec_store, v256, "p4 p9", 1, 1, "p7 p8"},
{vec_alu, v256, "p0 p1 p5", 1, 1},
{shuffle, v256, "p1 p5", 1, 1},
{permute, v256, "p5", 1, 3},
{vec_popcount, v256, "p5", 1, 3},
{fma, v256, "p0 p1", 1, 4},
{fp_add, v256, "p1 p5", 1, 2},
{fp_mul, v256, "p0 p1", 1, 4},
{div_f64, v256, "div", 8, 14, "p0"},
{div_f32, v256, "div", 5, 11, "p0"},
{vec_load, v512, "p2 p3", 1, 8},
{vec_store, v512, "p4 p9", 2, 1, "p7 p8"},
{vec_alu, v512, "p0 p5", 1, 1},
{shuffle, v512, "p5", 1, 1},
{permute, v512, "p5", 1, 3},
{vec_popcount, v512, "p5", 1, 3},
{fma, v512, "p0 p5", 1, 4},
{fp_add, v512, "p0 p5", 1, 3},
{fp_mul, v512, "p0 p5", 1, 4},
{div_f64, v512, "div", 16, 23, "p0"},
{div_f32, v512, "div", 10, 17, "p0"},
{gather_32, v256, "gather", 3.02, 24},
{gather_64, v256, "gather", 1.99, 23},
{gather_32, v512, "gather", 5.73, 26},
{gather_64, v512, "gather", 2.99, 23},
};

inline constexpr port_row neoverse_v1[] = {
{alu, scalar, "s0 s1 m0 m1", 1, 1},
{mul, scalar, "m0 m1", 1, 2},
{branch, scalar, "b0 b1", 1, 1},
{load, scalar, "l0 l1 l2", 1, 4},
{store, scalar, "d0 d1", 1, 1, "l0 l1"},
{vec_load, v128, "l0 l1 l2", 1, 6},
{vec_store, v128, "l0 l1", 1, 1, "v0 v1"},
{vec_alu, v128, "v0 v1 v2 v3", 1, 2},
{shuffle, v128, "v0 v1 v2 v3", 1, 2},
{permute, v128, "v0 v1", 2, 2},
{vec_popcount, v128, "v0 v1 v2 v3", 1, 2},
{fma, v128, "v0 v1 v2 v3", 1, 4},
{fp_add, v128, "v0 v1 v2 v3", 1, 2},
{fp_mul, v128, "v0 v1 v2 v3", 1, 3},
{div_f64, v128, "div0 div2", 7, 15, "v0 v2"},
{div_f32, v128, "div0 div2", 7, 10, "v0 v2"},
};

inline constexpr port_row neoverse_v2[] = {
{alu, scalar, "s0 s1 s2 s3 m0 m1", 1, 1},
{mul, scalar, "m0 m1", 1, 2},
{branch, scalar, "b0 b1", 1, 1},
{load, scalar, "l0 l1 l2", 1, 4},
{store, scalar, "d0 d1", 1, 1, "l0 l1"},
{vec_load, v128, "l0 l1 l2", 1, 6},
{vec_store, v128, "l0 l1", 1, 1, "v0 v1"},
{vec_alu, v128, "v0 v1 v2 v3", 1, 2},
{shuffle, v128, "v0 v1 v2 v3", 1, 2},
{permute, v128, "v0 v1", 1, 2},
{vec_popcount, v128, "v0 v1 v2 v3", 1, 2},
{fma, v128, "v0 v1 v2 v3", 1, 4},
{fp_add, v128, "v0 v1 v2 v3", 1, 2},
{fp_mul, v128, "v0 v1 v2 v3", 1, 3},
{div_f64, v128, "div0 div2", 10, 13, "v0 v2"},
{div_f32, v128, "div0 div2", 6, 7, "v0 v2"},
};

inline constexpr port_row apple_m1[] = {
{alu, scalar, "u1 u2 u3 u4 u5 u6", 1, 1},
{mul, scalar, "u5 u6", 1, 3},
{branch, scalar, "u1 u2", 1, 1},
{load, scalar, "u8 u9 u10", 1, 4},
{store, scalar, "u7 u8", 1, 1},
{vec_load, v128, "u8 u9 u10", 1, 6},
{vec_store, v128, "u7 u8", 1, 1},
{vec_alu, v128, "u11 u12 u13 u14", 1, 2},
{shuffle, v128, "u11 u12 u13 u14", 1, 2},
{permute, v128, "u11 u12 u13 u14", 1, 2},
{vec_popcount, v128, "u11 u12 u13 u14", 1, 2},
{fma, v128, "u11 u12 u13 u14", 1, 4},
{fp_add, v128, "u11 u12 u13 u14", 1, 3},
{fp_mul, v128, "u11 u12 u13 u14", 1, 4},
{div_f64, v128, "u14", 1, 10},
{div_f32, v128, "u14", 1, 8},
};

}  // namespace cores

using namespace literals;

inline constexpr cpu zen3 = make_cpu(
{.id = "zen3", .name = "AMD Zen 3", .isa = "x86-64", .dispatch_width = 6, .window = 256, .mispredict = 17_cycles, .clock = 3.4_GHz, .cores = 8, .l1 = 32_KiB, .l2 = 512_KiB, .l2_latency = 12_cycles, .l2_bytes_per_cycle = 32, .l3 = 32_MiB, .l3_latency = 46_cycles, .source = "caches of one Milan core complex; ports from LLVM, OSACA and third-party measurements"},
cores::zen3);

inline constexpr cpu zen4 = make_cpu(
{.id = "zen4", .name = "AMD Zen 4", .isa = "x86-64", .dispatch_width = 6, .window = 320, .mispredict = 16_cycles, .clock = 3.6_GHz, .cores = 8, .l1 = 32_KiB, .l2 = 1024_KiB, .l2_latency = 14_cycles, .l2_bytes_per_cycle = 32, .l3 = 32_MiB, .l3_latency = 50_cycles, .source = "caches of one Genoa core complex; ports from LLVM, OSACA and third-party measurements"},
cores::zen4);

inline constexpr cpu zen5 = make_cpu(
{.id = "zen5", .name = "AMD Zen 5 (full-width parts)", .isa = "x86-64", .dispatch_width = 8, .window = 448, .mispredict = 17_cycles, .clock = 3.7_GHz, .cores = 8, .l1 = 48_KiB, .l2 = 1024_KiB, .l2_latency = 14_cycles, .l2_bytes_per_cycle = 64, .l3 = 32_MiB, .l3_latency = 50_cycles, .source = "caches of one Turin or Ryzen 9000 core complex; ports from LLVM, OSACA and third-party measurements"},
cores::zen5);

inline constexpr cpu skylake_sp = make_cpu(
{.id = "skylake-sp", .name = "Intel Skylake-SP / Cascade Lake-SP", .isa = "x86-64", .dispatch_width = 4, .window = 224, .mispredict = 17_cycles, .clock = 2.8_GHz, .cores = 20, .l1 = 32_KiB, .l2 = 1024_KiB, .l2_latency = 14_cycles, .l2_bytes_per_cycle = 64, .l3 = 27.5_MiB, .l3_latency = 70_cycles, .source = "caches of Xeon Gold 6148; ports from LLVM, OSACA and third-party measurements"},
cores::skylake_sp);

inline constexpr cpu ice_lake_sp = make_cpu(
{.id = "ice-lake-sp", .name = "Intel Ice Lake-SP", .isa = "x86-64", .dispatch_width = 5, .window = 352, .mispredict = 17_cycles, .clock = 2.9_GHz, .cores = 28, .l1 = 48_KiB, .l2 = 1280_KiB, .l2_latency = 13_cycles, .l2_bytes_per_cycle = 64, .l3 = 42_MiB, .l3_latency = 80_cycles, .source = "caches of Xeon Gold 6330; ports from LLVM, OSACA and third-party measurements"},
cores::ice_lake_sp);

inline constexpr cpu sapphire_rapids = make_cpu(
{.id = "sapphire-rapids", .name = "Intel Sapphire Rapids", .isa = "x86-64", .dispatch_width = 6, .window = 512, .mispredict = 17_cycles, .clock = 3.0_GHz, .cores = 20, .l1 = 48_KiB, .l2 = 2048_KiB, .l2_latency = 15_cycles, .l2_bytes_per_cycle = 64, .l3 = 37.5_MiB, .l3_latency = 100_cycles, .source = "caches of Xeon w7-2475X; ports from LLVM, OSACA and third-party measurements"},
cores::sapphire_rapids);

inline constexpr cpu neoverse_v1 = make_cpu(
{.id = "neoverse-v1", .name = "Arm Neoverse V1", .isa = "aarch64", .dispatch_width = 8, .window = 256, .mispredict = 11_cycles, .clock = 2.6_GHz, .cores = 64, .l1 = 64_KiB, .l2 = 1024_KiB, .l3 = 32_MiB, .l3_latency = 80_cycles, .source = "caches of Graviton3; ports from LLVM, OSACA and third-party measurements"},
cores::neoverse_v1);

inline constexpr cpu neoverse_v2 = make_cpu(
{.id = "neoverse-v2", .name = "Arm Neoverse V2", .isa = "aarch64", .dispatch_width = 8, .window = 320, .mispredict = 11_cycles, .clock = 3.1_GHz, .cores = 72, .l1 = 64_KiB, .l2 = 1024_KiB, .l2_latency = 10_cycles, .l3 = 114_MiB, .l3_latency = 90_cycles, .source = "caches of Grace; ports from LLVM, OSACA and third-party measurements"},
cores::neoverse_v2);

inline constexpr cpu apple_m1 = make_cpu(
{.id = "apple-m1", .name = "Apple M1 Firestorm (P-core)", .isa = "aarch64", .dispatch_width = 8, .window = 623, .mispredict = 13_cycles, .clock = 3.2_GHz, .cores = 4, .line = 128_B, .l1 = 128_KiB, .l2 = 12288_KiB, .l2_cores = 4, .l2_latency = 16_cycles, .source = "caches of M1; ports from LLVM, OSACA and third-party measurements"},
cores::apple_m1);

inline constexpr const cpu* cpus[] = {&zen3, &zen4, &zen5, &skylake_sp, &ice_lake_sp, &sapphire_rapids, &neoverse_v1, &neoverse_v2, &apple_m1};

}  // namespace rafter::devices
