# Every kind of NVIDIA binary gives the same counts, on every architecture, and what is emitted compiles.
source "$(dirname "$0")/../scripts/common.sh"
needs nvcc ptxas cuobjdump nvdisasm jq g++ clang++
cp "$root/tests/examples/transpose.cu" .
card() { echo '{"arch": "'"$1"'", "units": 40, "clock_mhz": 1500, "dram_gbs": 500, "l2_mib": 8}'; }
transposes() {
  run 0 "$rafter" predict "$1" -d "$(card "${2:-sm_86}")" --grid 32,128 --block 32,8 --args in:4MiB,out:4MiB,1024 --json "${@:3}"
  gives '.counts.global_load_sectors == 131072 and .counts.global_store_sectors == 1048576 and .findings[0].id == "uncoalesced"'
}

nvcc -c -lineinfo -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80 -gencode 'arch=compute_90,code=[sm_90,compute_90]' transpose.cu
ar rc libtranspose.a transpose.o
nvcc -shared transpose.o -o libtranspose.so
nvcc -cubin -arch=sm_86 transpose.cu
nvcc -ptx -arch=sm_75 transpose.cu
cuobjdump -sass transpose.o >plain.txt
cuobjdump -sass -res-usage -elf transpose.cubin >full.txt
for binary in transpose.cu transpose.o libtranspose.a libtranspose.so transpose.cubin full.txt; do
  transposes $binary
  gives '.assumptions == []'
done
transposes libtranspose.so sm_90
gives '.findings[0].line == 5'
transposes plain.txt
says incomplete_binary
transposes transpose.ptx
says compiled_from_ptx
transposes libtranspose.a sm_120
says compiled_from_ptx
run 2 "$rafter" kernels libtranspose.so -d t4
says 'no code for sm_75, only for sm_80, sm_90'
run 2 env -u CUDA_PATH PATH=/nowhere "$rafter" kernels transpose.cubin -d rtx-3090
says "needs NVIDIA's nvdisasm" 'conda install -c conda-forge cuda-nvdisasm'

# No shell sees a name or a flag.
cp transpose.cu './-a $(touch seen) `touch seen`;.cu'
transposes './-a $(touch seen) `touch seen`;.cu'
cp transpose.o '$(touch seen) b.o'
transposes '$(touch seen) b.o'
for flag in '-DX=$(touch seen)' '-Xcompiler=>seen'; do run 2 "$rafter" kernels transpose.cu -d t4 "--flag=$flag"; done
[[ ! -e seen ]] || fail "a shell expanded a name"

# Separate compilation: a call into another file, and its constants.
echo '__constant__ int pitch = 8; __device__ int place(int i) { return i * pitch; }' >place.cu
echo '__device__ int place(int); __global__ void k(float* out) { out[place(threadIdx.x)] = 1; } int main() {}' >caller.cu
nvcc -rdc=true -arch=sm_86 place.cu caller.cu -o program
run 0 "$rafter" predict program -d rtx-3090 --grid 1 --block 32 --args out:1KiB --json
gives '.counts.global_store_sectors == 32 and .assumptions == []'

# Code for one architecture alone wins there, and two static kernels of one name are not taken for each other.
printf '%s\n' 'extern "C" __global__ void k(float* out, float by) {' '#ifdef __CUDA_ARCH_FEAT_SM90_ALL' 'by *= 2;' '#endif' 'out[threadIdx.x * int(by)] = 1; }' >own.cu
nvcc -c -gencode arch=compute_90,code=sm_90 -gencode arch=compute_90a,code=sm_90a own.cu
for given in 'own.o --args out:1KiB,2.0' 'own.cu --args out:1KiB,2'; do
  run 0 "$rafter" predict $given -d h100-sxm --grid 1 --block 32 --json
  gives '.counts.global_store_sectors == 16'
done
for n in 1 40; do
  echo "static __global__ void k(float* x) { for (int i = 0; i < $n; ++i) x[i * i] += 1; } void start$n() { k<<<1, 1>>>(nullptr); }" >twin$n.cu
  nvcc -c -arch=sm_86 twin$n.cu && ar rc twins.a twin$n.o
done
run 2 "$rafter" predict twins.a -d rtx-3090 --grid 1 --block 1 --args x:1MiB
says '2 different kernels named k'

# A symbol that holds a hash of its file's path still names its kernel in a build from another folder.
mkdir here there
tee here/private.cu >there/private.cu <<'END'
namespace { __constant__ int step; __global__ void hidden(float* x) { x[threadIdx.x * step] = 1; } }
template <class F> __global__ void each(F f, float* x) { f(x); }
static void clear(float* x) { each<<<1, 32>>>([] __device__(float* y) { y[threadIdx.x * 2] = 0; }, x); }
void start(float* x) { hidden<<<1, 32>>>(x), clear(x), cudaMemcpyToSymbol(step, x, 4); }
END
for folder in here there; do nvcc -cubin -arch=sm_86 --extended-lambda "$PWD/$folder/private.cu" -o $folder.cubin; done
symbol() { cuobjdump -symbols "$1.cubin" | grep -oE " _Z[^ ]*$2[^ ]*" | tr -d ' '; }
[[ $(symbol here hidden) != "$(symbol there hidden)" ]] || fail "the two builds have the same symbols"
jq -n --arg entry "$(symbol here hidden)" --arg step "$(symbol here step)" '{binary: "there.cubin", $entry, symbols: {($step): 4},
  launch: {grid: 1, block: 32}, arguments: [{buffer: "x", bytes: 512}]}' >private.json
run 0 "$rafter" predict private.json -d rtx-3090 --json
gives '.counts.global_store_sectors == 16 and .assumptions == []'
run 0 "$rafter" kernels there.cubin -d rtx-3090 --function "$(symbol here each)" --template
gives 'length == 1 and (.[0].entry | startswith("each<clear("))'

# A variable's symbol names it alone, though another's name ends in its own.
echo 'namespace a { __constant__ int step; } namespace b::a { __constant__ int step; }
  __global__ void k(float* x) { x[threadIdx.x * a::step] = b::a::step; }' >nested.cu
jq 'del(.entry) | .binary = "nested.cu" | .symbols = {_ZN1a4stepE: 4}' private.json >nested.json
run 0 "$rafter" predict nested.json -d rtx-3090 --json
gives '.counts.global_store_sectors == 16 and .assumptions == []'

# The shape of a tcgen05 product is in a register: here 128 by 256 by 16.
cat >tensor.cu <<'END'
__global__ void k(unsigned to, unsigned long long a, unsigned long long b, int steps) {
  for (int i = 0; i < steps && threadIdx.x == 0; ++i)
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }"
                 :: "r"(to), "l"(a + 2 * i), "l"(b + 2 * i), "r"(128 >> 4 << 24 | 256 >> 3 << 17 | 1 << 4), "r"(i));
}
END
run 0 "$rafter" predict tensor.cu -d b200 --grid 10 --block 128 --shared 32KiB --args 0,0,0,100 --json
gives '.counts.matrix_multiply_adds == 10 * 100 * 128 * 256 * 16'

# A folder in the shape of Triton's cache, whose JSON gives the block and two hidden pointers.
mkdir -p cache/HASH
echo 'extern "C" __global__ void twice(float* x, float by, void*, void*) { x[blockIdx.x * 128 + threadIdx.x] *= by; }' >twice.cu
nvcc -cubin -arch=sm_86 twice.cu -o cache/HASH/twice.cubin
touch cache/HASH/twice.ttir
echo '{"name": "twice", "num_warps": 4, "shared": 512, "global_scratch_size": 0, "profile_scratch_size": 0}' >cache/HASH/twice.json
run 0 "$rafter" predict cache/HASH/twice.json -d rtx-3090 --grid 10 --args x:5120,2.0 --json
gives '.counts.global_load_sectors == 160 and .assumptions == []'
run 0 "$rafter" kernels cache -d rtx-3090 --json
gives 'length == 1 and (.[0] | .block == 128 and .shared == 512 and (.parameters | length) == 2)'

for arch in sm_75 sm_80 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121; do
  nvcc -cubin -arch=$arch "$root/tests/compiled/instructions.cu" -o $arch.cubin
  run 0 "$rafter" kernels $arch.cubin -d "$(card $arch)" --json
  gives 'length == 9 and all(.unknown_instructions == [])'
  run 0 "$rafter" predict $arch.cubin -d "$(card $arch)" --function copy_rows --grid 8 --block 32 --args in:1KiB,out:1KiB,32 --json
  gives '.footprint_bytes == 2048 and .assumptions == []'
  # The 12th Fibonacci number takes recursion, and the stride of 2 a function pointer.
  run 0 "$rafter" predict $arch.cubin -d "$(card $arch)" --function calls --grid 1 --block 32 --args out:256,12 --json
  gives '.counts.global_store_sectors == 8 and .counts.instructions > 2000'
done
run 2 "$rafter" predict sm_90.cubin -d h100-sxm --function calls --grid 1 --block 32 --args out:256,0
says 'fails an assertion'

# The committed listing is what this source compiles to, as far as the counts tell.
multiply=(--function multiply --grid 256,256 --block 256 --args a:64MiB,b:64MiB,c:64MiB,4096 -d h100-sxm --json)
run 0 "$rafter" predict "$root/tests/compiled/kernels.cu" "${multiply[@]}"
cp output compiled.json
run 0 "$rafter" predict "$root/tests/compiled/kernels.sass" "${multiply[@]}" --emit multiply.hpp
gives --slurpfile fresh compiled.json '[.counts.global_load_sectors, (.ledger | max_by(.read_bytes).line)] == ($fresh[0] | [.counts.global_load_sectors, (.ledger | max_by(.read_bytes).line)])'
cat >budget.cpp <<END
#include <rafter/devices/nvidia.hpp>
#include "multiply.hpp"
constexpr double ratio = rafter::predict(rafter::described::multiply_kernel, rafter::devices::h100_sxm).time.value / $(jq .time_s output);
static_assert(ratio > 0.999999 && ratio < 1.000001);
END
for compiler in g++ clang++; do run 0 $compiler -std=c++20 -fsyntax-only -Wall -Werror -I"$root/include" budget.cpp; done

# Three rows of dear blocks, one that is nearly idle, and 18 that are.
cat >rows.cu <<'END'
__global__ void rows(float* out, int edge) {
  const int trips = blockIdx.y < 3 ? 4000 : blockIdx.y == 3 ? edge + (blockIdx.x > 0) * edge / 3 : 0;
#pragma unroll 1
  for (unsigned i = 1, n = 0; n < trips; i = i * 5 % 4093, n += i != 0) out[i * 32 + threadIdx.x % 32] = 1;
}
END
nvcc -cubin -arch=sm_86 rows.cu
for edge in 80 160; do  # the work at which the search, or else its checks, take a block for idle
  run 0 "$rafter" predict rows.cubin -d "$(card sm_86)" --grid 3125,22 --block 256 --args out:1MiB,$edge --json
  gives ".counts.global_store_sectors / (3125 * 8 * 4 * (12000 + $edge * 4 / 3)) - 1 | fabs < 0.03"
done

# Blocks that compute take their time, whether or not they then store.
cat >search.cu <<'END'
__global__ void search(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float s = i;
  for (int k = 0; k < 2000; ++k) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(s));
  if (i < n) x[i] = s;
}
END
nvcc -cubin -arch=sm_86 search.cu
all=null
for stored in 16777216 1000000 21760 256; do  # 21760 is one block more than the card has SMs
  run 0 "$rafter" predict search.cubin -d a40 --grid 65536 --block 256 --args x:64MiB,$stored --json
  [[ $all != null ]] || all=$(jq .time_s output)
  gives ".time_s / $all | . > 0.95 and . < 1.25"
done

# A sample of the blocks takes in the last.
cat >ragged.cu <<'END'
__global__ void ragged(float* to, const float* from) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * 256 + threadIdx.x;
  float sum = 0;
  for (unsigned k = i | 1, trips = 0; trips < 300 + (blockIdx.x ^ blockIdx.y) % 64; ++trips) {
    k = k * k + 3;
    sum += from[k % 4096];
  }
  to[i] = sum;
}
END
nvcc -cubin -arch=sm_86 ragged.cu
run 0 "$rafter" predict ragged.cubin -d a40 --grid 64,64 --block 256 --args to:4194300,from:16KiB
says sampled_blocks 'byte 4194303 of to, which has 4194300'
