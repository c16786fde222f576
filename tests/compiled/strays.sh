# An access outside its buffer is reported unless only a guess leads to it, in both vendors' code.
source "$(dirname "$0")/../scripts/common.sh"
needs nvcc nvdisasm hipcc llvm-objdump-19 jq
nvcc -cubin -arch=sm_90 -o h100-sxm.code "$root/tests/compiled/strays.cu"
hipcc -x hip -w -include hip/hip_runtime.h --cuda-device-only -c --offload-arch=gfx90a -o mi210.code "$root/tests/compiled/strays.cu"
for card in h100-sxm mi210; do
  for case in {below_count,until_zero,in_one_arm}:false {after_branch,after_loop,before_exit}:true; do
    run 0 "$rafter" predict $card.code -d $card --function "${case%:*}" --grid 1 --block 64 --args in:4KiB,out:64,other:4KiB --json
    gives "(.assumptions | any(startswith(\"outside_buffer\"))) == ${case#*:}"
  done
done

# Code without lines gets one warning for all its stores to a buffer.
run 0 "$rafter" predict h100-sxm.code -d h100-sxm --function many_stores --grid 1 --block 64 --args out:64
[[ $(grep -c 'reaches outside' errors) == 1 ]] || fail "$(cat errors)"
