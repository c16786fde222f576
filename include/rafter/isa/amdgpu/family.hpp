// What differs between the generations of AMD's GPUs, as far as reading their code goes.
//
// From LLVM's "User Guide for AMDGPU Backend" and AMD's ISA guides. Matrix rates are from AMD's Matrix
// Instruction Calculator.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/error.hpp>
#include <rafter/text/words.hpp>

namespace rafter::model::following::amdgpu {

struct family {
  std::string_view prefix;         ///< of its targets' names
  std::string_view generic;        ///< the target whose code all of them run
  int version = 9;                 ///< of the instruction set; 9 is Vega and CDNA
  bool packs_thread_ids = false;   ///< into v0, ten bits each
  bool one_register_file = false;  ///< for VGPRs and AGPRs, given out in eights
  bool hardware_scratch = false;   ///< a wave is not told where its scratch memory lies
  int banks = 32;                  ///< of LDS
  bool interleaves_wide_reads = true;
  int half_products = 128;  ///< multiply-adds of halves, a cycle and SIMD
  int byte_products = 128;
  int double_products = 32;

  [[nodiscard]] bool is_rdna() const { return version >= 10; }
};

// clang-format off
inline constexpr family families[] = {
    {.prefix = "gfx90a", .generic = "", .packs_thread_ids = true, .one_register_file = true},
    {.prefix = "gfx908", .generic = ""},
    {.prefix = "gfx90", .generic = "gfx9-generic"},
    {.prefix = "gfx94", .generic = "gfx9-4-generic", .packs_thread_ids = true, .one_register_file = true,
     .hardware_scratch = true, .half_products = 256, .byte_products = 512},
    {.prefix = "gfx95", .generic = "gfx9-4-generic", .packs_thread_ids = true, .one_register_file = true,
     .hardware_scratch = true, .banks = 64, .half_products = 512, .byte_products = 1024, .double_products = 16},
    {.prefix = "gfx103", .generic = "gfx10-3-generic", .version = 10},
    {.prefix = "gfx11", .generic = "gfx11-generic", .version = 11, .packs_thread_ids = true,
     .hardware_scratch = true},
    {.prefix = "gfx120", .generic = "gfx12-generic", .version = 12, .packs_thread_ids = true,
     .hardware_scratch = true, .interleaves_wide_reads = false, .half_products = 256, .byte_products = 512},
};
// clang-format on

inline const family& family_of(std::string_view arch) {
  for (const family& f : families) {
    if (arch.starts_with(f.prefix)) return f;
  }
  refuse("rafter reads code for Vega, CDNA 1 to 4 and RDNA 2 to 4, not for ", io::excerpt(arch));
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
