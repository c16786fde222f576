# Validation on one of AMD's cards. The emulator stands in for it, with the HIP backend's machine code beside it.
source "$(dirname "$0")/common.sh"
needs llvm-objdump-19 objcopy jq
grep -qs gfx90a "$BUILD/lib/rafter/hip.so" || { echo "skipped: no HIP backend for gfx90a"; exit 77; }

copy_with_emulator hip .hip_fatbin
echo '{"arch": "gfx90a", "units": 1, "clock_mhz": 1200, "dram_gbs": 16, "l2_mib": 0.0625}' >card.json

EMULATOR_IS_UNKNOWN=1 run 0 copy/bin/rafter validate --device card.json --out points.jsonl
says '^ *gemm +2 ' '^ *convolution +2 ' '^ *stencil +2 ' '^ *reduction +2 ' '^ *attention +1 ' '^ *atomics +2 ' '^ *terms +10 '
! grep -E 'left out|ncu' output || fail "something was left out"
described() { jq "select(.kernel.name == \"$1\").kernel" points.jsonl >output; }
described local_array; gives 'any(.accesses[]; .space == "local")'
described gemm_blocked; gives '.origin.arch == "gfx90a"'
mv output kernel.json
run 0 "$rafter" predict kernel.json --device card.json --json
gives '.flops == 2 * 128 * 128 * 128'
