// Every SASS instruction that rafter knows, from sm_75 to sm_121: its meaning, and the operation that it
// costs.
//
// The names are those of NVIDIA's CUDA Binary Utilities. A uniform instruction that is missing here, such as
// UIADD3, means what its twin without the U does, and takes only a dispatch slot.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/sass/accesses.hpp>
#include <rafter/isa/sass/control.hpp>
#include <rafter/isa/sass/floats.hpp>
#include <rafter/text/name_table.hpp>

namespace rafter::model::following::sass {

struct opcode_row {
  std::string_view names;
  void (*meaning)(builder&);
  op kind = op::other;
  element type = element::i32;
  int latency = 0;  ///< cycles, where the compiler leaves the wait to a scoreboard (Jia et al., Luo et al.)
  int packed = 1;
};

namespace meaning {

using enum element;

// Comparing and selecting floats is the integer pipe's work, and no arithmetic.
inline constexpr opcode_row rows[] = {
    {"MOV MOV32I", move, op::logic},
    {"RPCMOV", move_through_counter},
    {"IADD3 IADD IADD32I VIADD", add, op::add},
    {"IMAD IMUL IMUL32I", multiply_add, op::mul},
    {"LEA", shift_add, op::add},
    {"SHF", funnel_shift, op::shift},
    {"LOP3", bitwise, op::logic},
    {"PLOP3", predicate_logic, op::logic},
    {"ISETP", compare, op::add},
    {"SEL", select, op::logic},
    {"IMNMX VIMNMX VIMNMX3 VIADDMNMX", extreme, op::add},
    {"IABS", absolute, op::add},
    {"VABSDIFF", absolute_difference, op::add},
    {"POPC", count_ones, op::popcount, i32, 18},
    {"BREV", reverse_bits, op::popcount, i32, 18},
    {"FLO", leading_one, op::popcount, i32, 18},
    {"SGXT", extend_bits, op::logic},
    {"BMSK", bit_mask, op::logic},
    {"PRMT", permute_bytes, op::logic},
    {"IDP", dot_product, op::mul},
    {"P2R UP2UR", pack_predicates, op::logic},
    {"R2P UR2UP", unpack_predicates, op::logic},
    {"VABSDIFF4 VHMNMX I2I I2IP F2IP F2FP", opaque, op::logic},

    {"FADD FADD32I", real_add, op::add, f32},
    {"FMUL FMUL32I", real_multiply, op::mul, f32},
    {"FFMA FFMA32I", real_multiply_add, op::fma, f32},
    {"FADD2", opaque, op::add, f32, 0, 2},
    {"FMUL2", opaque, op::mul, f32, 0, 2},
    {"FFMA2", opaque, op::fma, f32, 0, 2},
    {"FHADD FSWZADD", opaque, op::add, f32},
    {"FHFMA", opaque, op::fma, f32},
    {"FMNMX FMNMX3", real_extreme, op::logic, f32},
    {"FSEL", real_select, op::logic, f32},
    {"FSETP", real_compare, op::logic, f32},
    {"FSET", real_compare_to_register, op::logic, f32},
    {"FCHK", check_division, op::convert, f32, 18},
    {"MUFU", special_function, op::special, f32, 18},
    {"I2F", integer_to_real, op::convert, f32, 18},
    {"I2FP", integer_to_real, op::logic, f32},
    {"F2I", real_to_integer, op::convert, f32, 18},
    {"FRND", round_to_whole, op::convert, f32, 18},
    {"F2F", change_precision, op::convert, f32, 18},
    {"DADD", real_add, op::add, f64, 48},
    {"DMUL", real_multiply, op::mul, f64, 48},
    {"DFMA", real_multiply_add, op::fma, f64, 48},
    {"DSETP", real_compare, op::minmax, f64, 48},
    {"HADD2", half_add, op::add, f16, 0, 2},
    {"HMUL2", opaque, op::mul, f16, 0, 2},
    {"HFMA2", half_multiply_add, op::fma, f16, 0, 2},
    {"HMNMX2 HSET2 HSETP2", opaque, op::minmax, f16, 0, 2},

    {"HMMA HGMMA", multiply_matrices, op::matrix, f16, 32},
    {"IMMA IGMMA BMMA BGMMA", multiply_matrices, op::matrix, i8, 32},
    {"QMMA QGMMA OMMA", multiply_matrices, op::matrix, f8, 32},
    {"DMMA", multiply_matrices, op::matrix, f64, 32},
    {"UTCHMMA", multiply_in_tensor_memory, op::matrix, f16},
    {"UTCIMMA", multiply_in_tensor_memory, op::matrix, i8},
    {"UTCQMMA UTCOMMA UTCMXQMMA", multiply_in_tensor_memory, op::matrix, f8},
    {"LDTM LDT", load_tensor_memory, op::other, i32, 30},
    {"MOVM", opaque, op::shuffle, i32, 24},

    {"S2R S2UR CS2R CS2UR", read_special, op::other, i32, 24},
    {"VOTE VOTEU", vote},
    {"SHFL", shuffle, op::shuffle, i32, 24},
    {"MATCH", match, op::shuffle, i32, 24},
    {"REDUX CREDUX", reduce, op::shuffle, i32, 24},
    {"R2UR", to_uniform, op::other, i32, 12},
    {"ELECT", elect},

    {"LD LDG LDS LDL LDGMC", load, op::other, i32, 29},
    {"ST STG STS STL", store},
    {"LDC ULDC LDCU", load_constant, op::other, i32, 29},
    {"ATOM ATOMG ATOMS RED REDG", update, op::other, i32, 40},
    {"QSPC", query_space, op::other, i32, 24},
    {"LDSM STSM", move_matrices, op::other, i32, 33},
    {"LDGSTS", copy_to_shared},
    {"UTMALDG UTMASTG UTMAREDG", copy_box},
    {"UBLKCP UBLKRED", copy_run},
    {"UGETNEXTWORKID", steal_work},
    {"TEX TLD TLD4 TXD SULD SUST SUATOM SURED", access_image},
    {"TXQ TMML SUQUERY GETLMEMBASE", opaque, op::other, i32, 29},

    {"BRA JMP", branch, op::branch},
    {"BRX BRXU JMX JMXU", jump, op::branch},
    {"CALL", call, op::branch},
    {"RET", back, op::branch},
    {"EXIT KILL", leave, op::branch},
    {"BPT", trap},
    {"BSSY", converge<control::begin_divergence>},
    {"BREAK", converge<control::leave_divergence>},
    {"BSYNC", converge<control::reconverge>},
    {"WARPSYNC", gather_lanes},
    {"BAR UCGABAR_WAIT", barrier},
    {"B2R", read_vote},
    {"SYNCS", use_transaction_barrier, op::other, i32, 29},
    {"DEPBAR", wait_for_copies},
    {"USETMAXREG UTCATOMSWS", succeed},
    {"BMOV LEPC", save_state},
    {"NOP YIELD NANOSLEEP NANOTRAP MEMBAR FENCE ERRBAR CGAERRBAR CCTL CCTLL CCTLT UCCTL LDGDEPBAR ARRIVES "
     "WARPGROUP WARPGROUPSET "
     "ENDCOLLECTIVE UCGABAR_ARV ACQBULK ACQSHMINIT PREEXIT PMTRIG SETCTAID SETLMEMBASE USETSHMSZ UVIRTCOUNT "
     "UMEMSETS STAS REDAS "
     "UBLKPF UTMAPF UTMACCTL UTMACMDFLUSH UTCBAR UTCCP UTCSHIFT STTM STT",
     nothing},
};

}  // namespace meaning

/// Null if the table lacks it.
inline const opcode_row* find_row(std::string_view opcode) {
  static const io::name_table table(meaning::rows);
  const opcode_row* const row = table.find(std::string(opcode));
  return row == nullptr && opcode.starts_with('U') ? table.find(std::string(opcode.substr(1))) : row;
}

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
