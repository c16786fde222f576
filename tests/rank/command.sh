# `rafter rank`: of files, of lines, and of a source with lists of -D values.
source "$(dirname "$0")/../scripts/common.sh"
needs jq
export XDG_CACHE_HOME=$PWD/cache
rank() { run "$1" "$rafter" rank -d h100-sxm "${@:2}"; }
variant() { jq -nc "{name: \"$1\", items: $3, accesses: [{buffer: \"a\", kind: \"read\", bytes: 4, stride: $2}]}"; }

variant strided 64 16777216 >strided.json
variant dense 4 16777216 >dense.json
variant longer 4 17000000 >longer.json
rank 0 strided.json longer.json dense.json --json
gives 'map([.name, .leader]) == [["dense", true], ["longer", true], ["strided", false]] and (.[2].why | test("^dram takes .*uncoalesced"))'
time=$(jq '.[0].time_s' output)
run 0 "$rafter" predict dense.json -d h100-sxm --json
gives ".time_s == $time"
rank 0 strided.json dense.json
says 'The first leads by more'

{ cat strided.json; echo; echo '{"name": "broken", "items": 1, "launch": {"block": 2048}}'; jq -c '{kernel: ., time_s: 1}' dense.json; cat dense.json; } >all.jsonl
rank 0 all.jsonl --json
gives 'map(.name) == ["dense (all.jsonl:4)", "dense (all.jsonl:5)", "strided", "broken"] and (.[3].error | test("at most 1024 threads"))'
rank 0 all.jsonl
says 'cannot tell the 2 with a \* apart' '1 could not be predicted'
echo '{"name": ' >>all.jsonl
rank 2 all.jsonl
says 'all.jsonl: line 6: not valid JSON'
: >none.jsonl
rank 2 none.jsonl
rank 2 dense.json -D A=1,2
says '-D takes a .cu'

command -v nvcc >/dev/null && command -v nvdisasm >/dev/null || exit 0
mkdir "my kernels"
echo 'constexpr int gap = 1;' >"my kernels/gap.cuh"
cat >"my kernels/copy.cu" <<'END'
#include "gap.cuh"
static_assert(STEP != 3, "no such step");
__global__ void copy(float* to, const float* from) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  to[i] = from[i * STEP * gap];
}
END
compiled() { rank "$1" "my kernels/copy.cu" -DN=16777216 -D STEP=4,1,3 -D BLOCK=256,32 --where 'BLOCK > 32 || STEP == 1' \
  --grid N/BLOCK --block BLOCK --args 'to:4*N,from:1GiB' --json "${@:2}"; }
compiled 0
gives 'map(.name) == ["STEP=1 BLOCK=256", "STEP=4 BLOCK=256", "STEP=1 BLOCK=32", "STEP=3 BLOCK=256"] and
  (.[1].why | test("uncoalesced \\(copy.cu:5\\)")) and (.[2].why | test("^launch takes")) and (.[3].error | test("no such step"))'
says '0 from the cache'
time=$(jq '.[0].time_s' output)
compiled 0
says '3 from the cache'
gives "(.[0].time_s / $time - 1 | fabs) < 1e-9"
echo 'constexpr int gap = 4;' >"my kernels/gap.cuh"
compiled 0 --where 'STEP == 1 && BLOCK == 256'
says '0 from the cache'
gives ".[0].time_s > 1.2 * $time"
compiled 2 --where 'STEPS == 1'
says "no -D defines 'STEPS'"
compiled 2 --where 'STEP == 3'
says 'no variant can be predicted'
printf '%s\n' '#if STEP == 4' '#error not four' '#endif' 'constexpr int gap = 1;' >"my kernels/gap.cuh"
rank 0 "my kernels/copy.cu" -D STEP=1,4 -D BLOCK=32 --grid 1 --block BLOCK --args to:1KiB,from:1KiB
says 'STEP=4: .*not four'
rank 0 "my kernels/copy.cu" -D STEP=1,2,5 -D BLOCK=32 --grid 1 --block BLOCK --args to:128,from:128
says 'a buffer is overrun by 2 variants; predict STEP=2 alone'
