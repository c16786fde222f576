# The one command of a card's owner, from a copied folder. The emulator stands in for the card, with the real
# backend's machine code beside it for the reader, and a script stands in for Nsight Compute.
source "$(dirname "$0")/common.sh"
needs cuobjdump nvdisasm objcopy
[[ -f $BUILD/lib/rafter/cuda.so ]] || { echo "skipped: no CUDA backend"; exit 77; }
[[ $(cuobjdump -lelf "$BUILD/lib/rafter/cuda.so") == *sm_80* ]] || { echo "skipped: no code for sm_80"; exit 77; }

copy_with_emulator cuda .nv_fatbin
! readelf -d copy/bin/rafter "$BUILD/lib/rafter/cuda.so" | grep NEEDED | grep -vE 'lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so|ld-linux' ||
  fail "it needs a library that a bare machine lacks"

mkdir tools
cat >tools/ncu <<'END'
#!/bin/bash
[[ $* == *"--clock-control none"* ]] || exit 1
[[ -z ${DENIED:-} ]] || { echo "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission" && exit 1; }
while [[ $1 != */rafter ]]; do shift; done
echo '==PROF== Connected to process 1'
echo '"ID","Process ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"'
id=0
for kernel in $(EMULATOR_LISTS_LAUNCHES=1 "$@"); do
  echo "\"$((id++))\",\"1\",\"$kernel\",\"Command line profiler metrics\",\"smsp__inst_executed.sum\",\"inst\",\"1,000,000\""
  echo "\"$((id - 1))\",\"1\",\"$kernel\",\"Command line profiler metrics\",\"memory_l1_wavefronts_shared\",\"\",\"0\""
done
END
chmod +x tools/ncu
export RAFTER_CUDA_TOOLS=$PWD/tools

run 0 copy/bin/rafter calibrate cuda --out card --validate
says 'sm_80, 1 units at 1200 MHz' 'Wrote card.validation.jsonl' 'gemm_matrix +instructions +[0-9]+ +1000000 +-[0-9.]+%' \
  'histogram +shared_passes +[1-9][0-9]* +0' '^ *(gemm +3|convolution +2|stencil +2|reduction +2|attention +1|atomics +2|terms +14) '
# The descriptions are of the launches that were made: 128^3 multiply-adds, on the matrix units or not.
jq -s . card.validation.jsonl >output
gives 'map(select(.counters.instructions == 1e6)) | length == 26'
for kernel in gemm_blocked gemm_matrix; do
  jq "select(.kernel.name == \"$kernel\").kernel" card.validation.jsonl >kernel.json
  run 0 "$rafter" predict kernel.json --device card.json --json
  gives '.flops == 2 * 128 * 128 * 128'
done
# The reader sees what each microbenchmark was written for.
described() { jq "select(.kernel.name == \"$1\").kernel" card.validation.jsonl >output; }
described three_operands; gives '[.ops[] | select(.count > 1000).operands] | max > 2'
described long_code; gives '[.phases[].code_bytes] | max > 160 * 1024'
described many_constants; gives '[.phases[].constant_bytes] | max >= 4096'
described four_copies_in_flight; gives '[.phases[].in_flight] | max >= 3'
described gemm_matrix; gives 'any(.ops[]; .synchronous)'
described local_array; gives 'any(.accesses[]; .space == "local")'

DENIED=1 run 0 copy/bin/rafter validate --device card.json
says 'counts are left out.*ERR_NVGPUCTRPERM' 'attention +1 '
run 2 copy/bin/rafter validate --device h100-sxm
says 'this GPU is emulated GPU .*not h100-sxm'
run 2 copy/bin/rafter calibrate cuda --device mi300x --out other
says 'cannot start from mi300x'
