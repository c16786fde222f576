// NVIDIA's GPUs. A new card is one entry here: its datasheet, and the fitted card that it is most like.
// The i8 matrix peaks are the architecture's usual multiple of the f16 one, and unverified.
#pragma once

#include <rafter/device/architectures.hpp>
#include <rafter/device/datasheet.hpp>
#include <rafter/devices/fitted.hpp>

namespace rafter::devices {

using namespace literals;
using namespace std::string_view_literals;  // a plain literal is measured letter by letter at compile time

inline constexpr gpu a100_sxm4_40gb = make_gpu(
    {.id = "a100-sxm4-40gb",
     .name = "NVIDIA A100 SXM4 40GB"sv,
     .arch = architectures::sm_80,
     .units = 108,
     .clock = 1410_MHz,
     .dram = 1555_GBps,
     .l2 = 40_MiB,
     .matrix =
         {.f64 = 19.5_TFLOPS, .tf32 = 156_TFLOPS, .f16 = 312_TFLOPS, .bf16 = 312_TFLOPS, .i8 = 624_TFLOPS},
     .source = "NVIDIA's figures, via TechPowerUp"sv},
    fitted::a100_sxm4_40gb);

inline constexpr gpu a100_sxm4_80gb = make_gpu(
    {.id = "a100-sxm4-80gb",
     .name = "NVIDIA A100 SXM4 80GB"sv,
     .arch = architectures::sm_80,
     .units = 108,
     .clock = 1410_MHz,
     .dram = 2039_GBps,
     .l2 = 40_MiB,
     .matrix =
         {.f64 = 19.5_TFLOPS, .tf32 = 156_TFLOPS, .f16 = 312_TFLOPS, .bf16 = 312_TFLOPS, .i8 = 624_TFLOPS},
     .source = "NVIDIA's figures, via TechPowerUp"sv},
    fitted::a100_sxm4_80gb);

inline constexpr gpu l40 = make_gpu({.id = "l40",
                                     .name = "NVIDIA L40"sv,
                                     .arch = architectures::sm_89,
                                     .units = 142,
                                     .clock = 2490_MHz,
                                     .dram = 864_GBps,
                                     .l2 = 96_MiB,
                                     .matrix = {.tf32 = 90.5_TFLOPS,
                                                .f16 = 181.1_TFLOPS,
                                                .bf16 = 181.1_TFLOPS,
                                                .f8 = 362_TFLOPS,
                                                .i8 = 362.1_TFLOPS},
                                     .source = "NVIDIA's figures, via TechPowerUp"sv},
                                    fitted::l40);

inline constexpr gpu h100_pcie = make_gpu({.id = "h100-pcie",
                                           .name = "NVIDIA H100 PCIe 80GB"sv,
                                           .arch = architectures::sm_90,
                                           .units = 114,
                                           .clock = 1755_MHz,
                                           .dram = 2039_GBps,
                                           .l2 = 50_MiB,
                                           .matrix = {.f64 = 51.2_TFLOPS,
                                                      .tf32 = 378_TFLOPS,
                                                      .f16 = 756_TFLOPS,
                                                      .bf16 = 756_TFLOPS,
                                                      .f8 = 1513_TFLOPS,
                                                      .i8 = 1512_TFLOPS},
                                           .source = "NVIDIA's figures, via TechPowerUp"sv},
                                          fitted::h100_pcie);

inline constexpr gpu gh200 = make_gpu({.id = "gh200",
                                       .name = "NVIDIA GH200 (96GB HBM3)"sv,
                                       .arch = architectures::sm_90,
                                       .units = 132,
                                       .clock = 1980_MHz,
                                       .dram = 4000_GBps,
                                       .l2 = 60_MiB,
                                       .matrix = {.f64 = 66.9_TFLOPS,
                                                  .tf32 = 494.7_TFLOPS,
                                                  .f16 = 989.4_TFLOPS,
                                                  .bf16 = 989.4_TFLOPS,
                                                  .f8 = 1978.9_TFLOPS,
                                                  .i8 = 1978.8_TFLOPS},
                                       .source = "device queries and NVIDIA's figures"sv},
                                      fitted::gh200);

inline constexpr gpu v100_pcie =
    make_gpu({.id = "v100-pcie",
              .name = "NVIDIA Tesla V100 PCIe"sv,
              .arch = architectures::sm_70,
              .units = 80,
              .clock = 1380_MHz,
              .dram = 900_GBps,
              .l2 = 6_MiB,
              .matrix = {.f16 = 112.7_TFLOPS},
              .source = "gpu-benches; matrix peaks scaled from the v100-sxm2; L2 unverified"sv},
             fitted::v100_pcie);

inline constexpr gpu a40 =
    make_gpu({.id = "a40",
              .name = "NVIDIA A40"sv,
              .arch = architectures::sm_86,
              .units = 84,
              .clock = 1740_MHz,
              .dram = 696_GBps,
              .l2 = 6_MiB,
              .matrix = {.tf32 = 74.8_TFLOPS, .f16 = 149.6_TFLOPS, .bf16 = 149.6_TFLOPS, .i8 = 299.3_TFLOPS},
              .source = "gpu-benches; matrix peaks scaled from the rtx-a4500; L2 unverified"sv},
             fitted::a40);

inline constexpr gpu v100_sxm2 = make_gpu({.id = "v100-sxm2",
                                           .name = "NVIDIA Tesla V100 SXM2"sv,
                                           .arch = architectures::sm_70,
                                           .units = 80,
                                           .clock = 1530_MHz,
                                           .dram = 900_GBps,
                                           .l2 = 6_MiB,
                                           .matrix = {.f16 = 125_TFLOPS},
                                           .source = "NVIDIA's figures, via TechPowerUp"sv},
                                          v100_pcie);

inline constexpr gpu t4 = make_gpu({.id = "t4",
                                    .name = "NVIDIA T4"sv,
                                    .arch = architectures::sm_75,
                                    .units = 40,
                                    .clock = 1590_MHz,
                                    .dram = 320_GBps,
                                    .l2 = 4_MiB,
                                    .matrix = {.f16 = 65.1_TFLOPS, .i8 = 130.3_TFLOPS},
                                    .source = "NVIDIA's figures, via TechPowerUp"sv},
                                   a40);

inline constexpr gpu rtx_3090 = make_gpu({.id = "rtx-3090",
                                          .name = "NVIDIA GeForce RTX 3090"sv,
                                          .arch = architectures::sm_86,
                                          .units = 82,
                                          .clock = 1695_MHz,
                                          .dram = 936_GBps,
                                          .l2 = 6_MiB,
                                          .matrix = {.tf32 = 35.6_TFLOPS,
                                                     .f16 = 71.2_TFLOPS,
                                                     .f16_to_f16 = 142.3_TFLOPS,
                                                     .bf16 = 71.2_TFLOPS,
                                                     .i8 = 284.6_TFLOPS},
                                          .source = "NVIDIA's figures, via TechPowerUp"sv},
                                         a40);

inline constexpr gpu rtx_a4500 =
    make_gpu({.id = "rtx-a4500",
              .name = "NVIDIA RTX A4500"sv,
              .arch = architectures::sm_86,
              .units = 56,
              .clock = 1650_MHz,
              .dram = 640_GBps,
              .l2 = 6_MiB,
              .matrix = {.tf32 = 47.3_TFLOPS, .f16 = 94.6_TFLOPS, .bf16 = 94.6_TFLOPS, .i8 = 189.2_TFLOPS},
              .source = "NVIDIA's figures, via TechPowerUp; L2 may be 5 MiB"sv},
             a40);

inline constexpr gpu l4 = make_gpu(
    {.id = "l4",
     .name = "NVIDIA L4"sv,
     .arch = architectures::sm_89,
     .units = 58,
     .clock = 2040_MHz,
     .dram = 300_GBps,
     .l2 = 48_MiB,
     .matrix =
         {.tf32 = 60_TFLOPS, .f16 = 121_TFLOPS, .bf16 = 121_TFLOPS, .f8 = 242.5_TFLOPS, .i8 = 242_TFLOPS},
     .source = "device queries and NVIDIA's figures"sv},
    l40);

inline constexpr gpu rtx_4090 = make_gpu({.id = "rtx-4090",
                                          .name = "NVIDIA GeForce RTX 4090"sv,
                                          .arch = architectures::sm_89,
                                          .units = 128,
                                          .clock = 2520_MHz,
                                          .dram = 1008_GBps,
                                          .l2 = 72_MiB,
                                          .matrix = {.tf32 = 82.6_TFLOPS,
                                                     .f16 = 165.2_TFLOPS,
                                                     .f16_to_f16 = 330.3_TFLOPS,
                                                     .bf16 = 165.2_TFLOPS,
                                                     .f8 = 330.3_TFLOPS,
                                                     .i8 = 660.6_TFLOPS},
                                          .source = "NVIDIA's figures, via TechPowerUp"sv},
                                         l40);

inline constexpr gpu h100_sxm = make_gpu({.id = "h100-sxm",
                                          .name = "NVIDIA H100 SXM5 80GB"sv,
                                          .arch = architectures::sm_90,
                                          .units = 132,
                                          .clock = 1980_MHz,
                                          .dram = 3352_GBps,
                                          .l2 = 50_MiB,
                                          .matrix = {.f64 = 66.9_TFLOPS,
                                                     .tf32 = 494.7_TFLOPS,
                                                     .f16 = 989.4_TFLOPS,
                                                     .bf16 = 989.4_TFLOPS,
                                                     .f8 = 1978.9_TFLOPS,
                                                     .i8 = 1978.8_TFLOPS},
                                          .source = "NVIDIA's figures, via TechPowerUp"sv},
                                         gh200);

inline constexpr gpu h200 = make_gpu({.id = "h200",
                                      .name = "NVIDIA H200 SXM 141GB"sv,
                                      .arch = architectures::sm_90,
                                      .units = 132,
                                      .clock = 1980_MHz,
                                      .dram = 4800_GBps,
                                      .l2 = 60_MiB,
                                      .matrix = {.f64 = 66.9_TFLOPS,
                                                 .tf32 = 494.7_TFLOPS,
                                                 .f16 = 989.4_TFLOPS,
                                                 .bf16 = 989.4_TFLOPS,
                                                 .f8 = 1978.9_TFLOPS,
                                                 .i8 = 1978.8_TFLOPS},
                                      .source = "device queries and NVIDIA's figures"sv},
                                     gh200);

inline constexpr gpu b200 = make_gpu({.id = "b200",
                                      .name = "NVIDIA B200 (HGX 180GB)"sv,
                                      .arch = architectures::sm_100,
                                      .units = 148,
                                      .clock = 1965_MHz,
                                      .dram = 7672_GBps,
                                      .l2 = 126_MiB,
                                      .matrix = {.f64 = 37_TFLOPS,
                                                 .tf32 = 1125_TFLOPS,
                                                 .f16 = 2250_TFLOPS,
                                                 .bf16 = 2250_TFLOPS,
                                                 .f8 = 4500_TFLOPS,
                                                 .i8 = 4500_TFLOPS},
                                      .source = "device queries and NVIDIA's figures"sv},
                                     gh200);

inline constexpr gpu rtx_5090 = make_gpu({.id = "rtx-5090",
                                          .name = "NVIDIA GeForce RTX 5090"sv,
                                          .arch = architectures::sm_120,
                                          .units = 170,
                                          .clock = 2407_MHz,
                                          .dram = 1792_GBps,
                                          .l2 = 96_MiB,
                                          .matrix = {.tf32 = 104.8_TFLOPS,
                                                     .f16 = 209.5_TFLOPS,
                                                     .f16_to_f16 = 419_TFLOPS,
                                                     .bf16 = 209.5_TFLOPS,
                                                     .f8 = 419_TFLOPS,
                                                     .i8 = 838_TFLOPS},
                                          .source = "NVIDIA's figures, via TechPowerUp"sv},
                                         l40);

inline constexpr const gpu* nvidia_gpus[] = {
    &a100_sxm4_40gb, &a100_sxm4_80gb, &l40, &h100_pcie, &gh200,    &v100_pcie, &a40,  &v100_sxm2, &t4,
    &rtx_3090,       &rtx_a4500,      &l4,  &rtx_4090,  &h100_sxm, &h200,      &b200, &rtx_5090};

}  // namespace rafter::devices
