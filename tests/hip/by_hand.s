// Assembly as people write it, with no source behind it. Each lane stores every 64 bytes, until a value that
// it loads sets the flag on which the loop ends.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.text
.globl by_hand
.p2align 8
by_hand:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v0, 6, v0
  s_waitcnt lgkmcnt(0)
  s_getpc_b64 s[0:1]  // a long branch
  s_add_i32 s2, again, 4
  s_add_u32 s0, s0, s2
  s_addc_u32 s1, s1, 0
  s_setpc_b64 s[0:1]
again:
  global_store_dword v0, v0, s[6:7]  // finds uncoalesced
  s_load_dword s2, s[4:5], 0
  s_mov_b32 s3, 0
  s_waitcnt lgkmcnt(0)
  s_cmp_lg_u32 s2, 0
  s_cbranch_scc1 tested
  s_mov_b32 s3, 1
tested:
  s_cmp_eq_u32 s3, 0
  s_cbranch_scc1 again
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel by_hand
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: by_hand
    .symbol: by_hand.kd
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
...
.end_amdgpu_metadata
