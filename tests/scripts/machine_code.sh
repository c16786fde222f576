# The timed instructions survive the compiler, and a traced body costs nothing beside the plain kernel.
source "$(dirname "$0")/common.sh"
compiler=$1
needs "$compiler"
assemble() {
  if [[ $compiler == nvcc ]]; then
    run 0 nvcc -std=c++20 -O2 -arch=sm_80 -ptx --Werror=all-warnings -I"$root/include" -I"$root/benchmarks" "$1" -o code
  else
    run 0 hipcc -std=c++20 -O2 --offload-arch=gfx90a --cuda-device-only -S -Wall -Werror -Wno-unused-command-line-argument -Wno-pass-failed -I"$root/include" -I"$root/benchmarks" "$1" -o code
  fi
}
# The instructions of one kernel, without the names that differ between kernels.
body() { awk -v name="$1" '$0 ~ "entry " name "\\(" || $0 ~ "^" name ":" { on = 1; next } on && /^}|^\.Lfunc_end/ { exit } on' code | grep -E '^\s+[a-z@]' | sed -E "s/$1//g; s/BB[0-9]+_/BB/g; s/_ZZ[0-9]+/_ZZ/g"; }
# has KERNEL LEAST PTX_PATTERN AMD_PATTERN
has() {
  local found
  found=$(body "$1" | grep -cE "$([[ $compiler == nvcc ]] && echo "$3" || echo "$4")" || true)
  ((found >= $2)) || fail "$1 has $found of its $2 timed instructions"
}

assemble "$root/benchmarks/gpu/backend.cu"
has read_stream 1 'ld\.global\.v2\.f32' global_load_dwordx2
has write_stream 1 'st\.global\.v2' global_store_dwordx2
has copy_stream 2 '(ld|st)\.global\.v2' 'global_(load|store)_dwordx2'
has read_deep 16 'ld\.global\.v4' global_load_dwordx4
has chase 2 'ld\.global\.u32' 'global_load_dword'
has peak_f32 64 'fma\.rn\.f32' v_pk_fma_f32
has peak_f64 64 'fma\.rn\.f64' 'v_fma.*f64'
has peak_f16 64 'fma\.rn\.f16x2' 'v_pk_fma_f16'
has peak_integer 64 'mad\.lo' 'v_mul_lo_u32|v_mad_u64'
has peak_special 64 'rsqrt\.approx' v_rsq_f32
has peak_shuffle 64 'shfl\.sync' 'ds_bpermute|ds_swizzle|dpp'
has peak_matrix 64 'mma\.sync' v_mfma
has ridge 16 'fma\.rn\.f32' v_pk_fma_f32
has divergence 16 'fma\.rn\.f32' 'v_fma.*f32'
has bank_conflicts 8 'ld\.volatile\.shared' 'ds_read'
has contend 1 '(atom|red)\.global\.add\.f32' global_atomic_add_f32

assemble "$root/tests/trace/same_code.cu"
for kernel in saxpy transpose; do
  (($(body plain_$kernel | wc -l) > 10)) || fail "plain_$kernel was not found"
  if [[ $compiler == nvcc ]]; then
    diff <(body plain_$kernel) <(body traced_$kernel) || fail "$kernel: the PTX differs"
  else
    (($(body plain_$kernel | wc -l) == $(body traced_$kernel | wc -l))) || fail "$kernel: the instruction counts differ"
  fi
done
