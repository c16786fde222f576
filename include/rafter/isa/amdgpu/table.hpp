// Every instruction of AMD's compute kernels that rafter knows, from Vega and CDNA 1 to RDNA 4: its meaning,
// and the operation that it costs.
//
// A row has stems, which leave out a mnemonic's types and encoding. One that ends in `*` stands for any that
// begins so. A scalar instruction takes only a dispatch slot, whatever its row says.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/accesses.hpp>
#include <rafter/isa/amdgpu/floats.hpp>
#include <rafter/isa/amdgpu/lanes.hpp>
#include <rafter/text/name_table.hpp>

namespace rafter::model::following::amdgpu {

struct opcode_row {
  std::string_view names;
  void (*meaning)(builder&);
  op kind = op::other;
};

namespace meaning {

// clang-format off
inline constexpr opcode_row rows[] = {
    {"s_mov v_accvgpr_{read,write,mov}", move, op::logic},
    {"v_mov", vector_move, op::logic},
    {"{s,v}_movrel{s,d}", move_relative, op::logic},
    {"s_set_gpr_idx_{on,off}", set_index_mode},
    {"v_swap", exchange, op::logic},
    {"s_{movk,cmovk,addk,addk_co,mulk}", with_short_literal},
    {"s_{cselect,cmov}", select_by_flag},
    {"v_cndmask", select_by_lane, op::logic},

    {"{s,v}_add{,_nc,_co,_co_ci} s_addc v_addc_co", either<carrying<plus>, real_plus>, op::add},
    {"{s,v}_sub{,_nc,_co,_co_ci} s_subb v_subb_co", either<carrying<minus>, real_minus>, op::add},
    {"v_subrev{,_nc,_co,_co_ci} v_subbrev_co", either<carrying<minus_reversed>, real_minus_reversed>, op::add},
    {"v_add3", integer<plus>, op::add},
    {"v_lshl_add", integer<left_plus, low_from_low>, op::add},
    {"s_lshl{1,2,3,4}_add", scale_and_add},
    {"v_add_lshl", integer<plus_left>, op::add},
    {"v_xad", integer<xor_plus>, op::add},
    {"{s,v}_mul v_mul_{lo,legacy,dx9_zero}", either<integer<times_plus, low_from_low>, real_times>, op::mul},
    {"{s,v}_mul_hi", integer<high_product>, op::mul},
    {"v_mad{,_co,_legacy,ak,mk} v_fma{,_legacy,_dx9_zero} {s,v}_fma{ak,mk} v_div_fmas", either<multiply_add, real_times_plus>, op::fma},
    {"{s,v}_fmac v_fmac_{legacy,dx9_zero} v_mac{,_legacy}", accumulate, op::fma},
    {"s_abs s_absdiff", scalar_distance},
    {"v_sad", sum_of_distances, op::add},

    {"{s,v}_min{,_num,imum}", either<integer<least, picks>, real_least>, op::logic},
    {"{s,v}_max{,_num,imum}", either<integer<most, picks>, real_most>, op::logic},
    {"v_min{3,3_num,imum3}", either<integer<then<least, least>, picks>, real_then<real_least, real_least>>, op::logic},
    {"v_max{3,3_num,imum3}", either<integer<then<most, most>, picks>, real_then<real_most, real_most>>, op::logic},
    {"v_minmax{,_num} v_minimummaximum", either<integer<then<least, most>, picks>, real_then<real_least, real_most>>, op::logic},
    {"v_maxmin{,_num} v_maximumminimum", either<integer<then<most, least>, picks>, real_then<real_most, real_least>>, op::logic},
    {"v_med3{,_num}", either<integer<middle, picks>, real_middle>, op::logic},
    {"{s,v}_cmp_* s_cmpk_* v_cmpx_*", compare, op::logic},
    {"s_bitcmp{0,1}", test_bit},

    {"s_lshl", shift_left},
    {"s_lshr", integer<right, sets_flag>},
    {"s_ashr", integer<right_signed, sets_flag>},
    {"v_lshlrev", integer<reversed<left>, low_from_low>, op::shift},
    {"v_lshrrev", integer<reversed<right>>, op::shift},
    {"v_ashrrev", integer<reversed<right_signed>>, op::shift},
    {"v_lshl_or", integer<left_or>, op::shift},
    {"v_alignbit", integer<align_bits>, op::shift},
    {"v_alignbyte", integer<align_bytes>, op::shift},
    {"v_perm", integer<permute_bytes>, op::logic},
    {"{s,v}_bfe", extract_bits, op::shift},
    {"{s,v}_bfm", integer<bit_mask>, op::shift},
    {"s_bitset{0,1}", set_bit},
    {"s_sext", integer<same>},
    {"s_pack_{ll,lh,hl,hh} v_pack", pack_halves, op::logic},
    {"s_brev v_bfrev", integer<reverse_bits>, op::logic},
    {"s_bcnt1 v_bcnt", integer<count_ones, sets_flag>, op::popcount},
    {"s_bcnt0", integer<count_zeros, sets_flag>},
    {"s_ff1 v_ffbl {s,v}_ctz", integer<lowest_one>, op::popcount},
    {"s_ff0", integer<lowest_zero>},
    {"s_flbit v_ffbh {s,v}_{clz,cls}", leading_bit, op::popcount},

    {"{s,v}_not", bitwise<~x_bit>, op::logic},
    {"{s,v}_and", bitwise<x_bit & y_bit>, op::logic},
    {"{s,v}_or", bitwise<x_bit | y_bit>, op::logic},
    {"{s,v}_xor", bitwise<x_bit ^ y_bit>, op::logic},
    {"{s,v}_xnor", bitwise<~(x_bit ^ y_bit)>, op::logic},
    {"s_nand", bitwise<~(x_bit & y_bit)>},
    {"s_nor", bitwise<~(x_bit | y_bit)>},
    {"s_andn2 s_and_not1", bitwise<x_bit & ~y_bit>},
    {"s_orn2 s_or_not1", bitwise<x_bit | ~y_bit>},
    {"v_and_or", bitwise<(x_bit & y_bit) | z_bit>, op::logic},
    {"v_or3", bitwise<x_bit | y_bit | z_bit>, op::logic},
    {"v_xor3", bitwise<x_bit ^ y_bit ^ z_bit>, op::logic},
    {"v_bfi", bitwise<(x_bit & y_bit) | (~x_bit & z_bit)>, op::logic},
    {"v_bitop3", bitwise_as_stated, op::logic},
    {"s_and_saveexec", save_exec<x_bit & y_bit>},
    {"s_or_saveexec", save_exec<x_bit | y_bit>},
    {"s_xor_saveexec", save_exec<x_bit ^ y_bit>},
    {"s_xnor_saveexec", save_exec<~(x_bit ^ y_bit)>},
    {"s_nand_saveexec", save_exec<~(x_bit & y_bit)>},
    {"s_nor_saveexec", save_exec<~(x_bit | y_bit)>},
    {"s_{andn1,and_not0}_{save,wr}exec", save_exec<~x_bit & y_bit>},
    {"s_{andn2,and_not1}_{save,wr}exec", save_exec<x_bit & ~y_bit>},
    {"s_{orn1,or_not0}_saveexec", save_exec<~x_bit | y_bit>},
    {"s_{orn2,or_not1}_saveexec", save_exec<x_bit | ~y_bit>},

    {"v_{,s_}rcp v_rcp_iflag", real<reciprocal>, op::special},
    {"v_{,s_}rsq", real<reciprocal_root>, op::special},
    {"v_{,s_}sqrt", real<root>, op::special},
    {"v_{,s_}exp v_exp_legacy", real<power_of_two>, op::special},
    {"v_{,s_}log v_log_legacy", real<logarithm>, op::special},
    {"v_sin", real<sine>, op::special},
    {"v_cos", real<cosine>, op::special},
    {"v_trig_preop", opaque, op::special},
    {"{s,v}_trunc", real<truncated>, op::logic},
    {"{s,v}_floor", real<rounded_down>, op::logic},
    {"{s,v}_ceil", real<rounded_up>, op::logic},
    {"{s,v}_rndne", real<nearest>, op::logic},
    {"v_fract", real<fraction>, op::logic},
    {"v_frexp_mant", real<mantissa>, op::logic},
    {"v_frexp_exp", exponent_of, op::logic},
    {"v_ldexp", scale_by_power, op::logic},
    {"v_div_scale", scale_division, op::logic},
    {"v_div_fixup{,_legacy}", real<quotient>, op::logic},
    {"{s,v}_cvt v_cvt_{flr,floor}", convert, op::logic},
    {"{s,v}_cvt_* v_{ashr,sat}_pk v_cube{id,ma,sc,tc} v_{lerp,msad,sad_hi,mqsad,mqsad_pk,qsad_pk,mullit,prng} "
     "s_{wqm,quadmask,bitreplicate}", opaque, op::logic},
    {"v_{fma,mad}_mix{,lo,hi}", opaque, op::fma},
    {"v_dot{2,2c,2acc,4,4c,8,8c}", opaque, op::fma},
    {"v_{mfma,smfmac,wmma,swmmac}_*", multiply_matrices, op::matrix},

    {"v_read{,first}lane", read_lane, op::logic},
    {"v_writelane", write_lane, op::logic},
    {"v_mbcnt_{lo,hi}", count_lower_lanes, op::popcount},
    {"v_permlane{16,x16,64}", permute_rows, op::logic},
    {"v_permlane{16,32}_swap", swap_rows, op::logic},
    {"v_permlane{16,x16}_var", opaque, op::logic},
    {"ds_bpermute{,_fi}", through_shared<pull>, op::shuffle},
    {"ds_swizzle", through_shared<swizzle>, op::shuffle},
    {"ds_{permute,append,consume}", through_shared<opaque>, op::shuffle},

    {"s_{,buffer_}load", load_scalar},
    {"s_{,buffer_}store s_{,buffer_}atomic_*", write_scalar},
    {"{global,flat,scratch,buffer}_load{,_lds,_tr} global_load_addtid", load},
    {"{global,flat,scratch,buffer}_store global_store_addtid", store},
    {"{global,flat,buffer}_atomic_*", update},
    {"{,t}buffer_{load,store}_format_*", access_formatted},
    {"ds_read{,2,2st64,_tr} ds_load{,_2addr,_2addr_stride64} ds_{read,load}_addtid", load_shared},
    {"ds_write{,2,2st64} ds_store{,_2addr,_2addr_stride64} ds_{write,store}_addtid", store_shared},
    {"ds_{add,pk_add,sub,rsub,cond_sub,sub_clamp,inc,dec,min,max,min_num,max_num,and,or,xor,mskor,wrap,cmpst,"
     "cmpstore,wrxchg,storexchg}{,_rtn}", update_shared},
    {"image_*", access_image},

    {"s_branch s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz}", branch, op::branch},
    {"s_getpc", read_program_counter},
    {"s_setpc", jump, op::branch},
    {"s_swappc", call, op::branch},
    {"s_endpgm{,_saved} s_code_end", leave, op::branch},
    {"s_trap v_illegal", trap},
    {"s_barrier{,_wait}", barrier},
    {"ds_gws_*", wait_for_grid},
    {"s_waitcnt s_waitcnt_* s_wait_*", wait},
    {"s_{getreg,memtime,memrealtime,sendmsg_rtn,get_barrier_state}", read_state},
    {"{s,v,ds}_nop v_mfma_ld_scale s_{clause,delay_alu,sleep,sleep_var,wakeup,setprio,sethalt,sendmsg,sendmsghalt} "
     "s_barrier_{signal,init,join,leave} v_{pipeflush,clrexcp} s_atc_probe{,_buffer} "
     "s_{setreg,setreg_imm32,denorm_mode,round_mode,version,ttracedata,ttracedata_imm,incperflevel,decperflevel} "
     "s_{inst_prefetch,set_inst_prefetch_distance,prefetch_*,buffer_prefetch_data,icache_inv,dcache_*,gl1_inv} "
     "buffer_{inv,invl2,wbl2,wbinvl1,wbinvl1_vol,gl0_inv,gl1_inv} global_{inv,wb,wbinv}", nothing},
};
// clang-format on

}  // namespace meaning

/// Null if the table lacks it.
inline const opcode_row* find_row(std::string stem) {
  static const io::name_table table(meaning::rows);
  const opcode_row* row = table.find(stem);
  for (std::size_t end = stem.rfind('_'); row == nullptr && end != std::string::npos; end = stem.rfind('_')) {
    stem.resize(end);
    row = table.find(stem + "_*");
  }
  return row;
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
