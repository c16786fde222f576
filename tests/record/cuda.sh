# What only CUDA has: cuBLAS, tensor maps, NVTX, the driver and a static runtime. And the lattice Boltzmann solver.
source "$(dirname "$0")/../scripts/common.sh"
needs nvcc nvdisasm jq
record() { run "$1" "$rafter" record -d h100-sxm --out app.json -- "${@:2}"; }

nvcc -arch=sm_90 -c -o solver.o "$root/tests/examples/lattice_boltzmann.cu"
nvcc -arch=sm_90 -o static solver.o
record 2 ./static 384 192 10
says 'it has a static CUDA runtime.*-cudart shared'
record 2 sh -c './static 384 192 10'
says 'statically linked.*-cudart shared'

nvcc -arch=sm_90 -cudart shared -o solver solver.o
for steps in 100 10000; do
  record 0 ./solver 384 192 $steps
  run 0 "$rafter" predict app.json --json
  gives '.bound == "launch" and (.savings | any(.id == "graph") and any(.of == "bounce_back and collide_and_stream"))'
  record 0 ./solver 3000 300 $steps
  run 0 "$rafter" predict app.json --json
  gives '.bound == "dram" and (.kernels | any(.name == "collide_and_stream" and .bound == "dram"))'
done
run 0 "$rafter" predict app.json -d gh200
says 'it was recorded for h100-sxm'

# A plugin that is loaded, and then loaded again.
nvcc -arch=sm_90 -cudart shared -shared -Xcompiler=-fPIC -Dmain=solve -o plugin.so "$root/tests/examples/lattice_boltzmann.cu"
"$CXX" -x c++ -o loader - -ldl <<'END'
#include <dlfcn.h>
int main(int count, char** words) {
  for (int turn = 0; turn < 2; ++turn) {
    void* const plugin = dlopen("./plugin.so", RTLD_NOW);
    reinterpret_cast<int (*)(int, char**)>(dlsym(plugin, "_Z5solveiPPc"))(count, words);
    dlclose(plugin);
  }
}
END
record 0 ./loader 384 192 10
says 'recorded 60 launches'

# Two static kernels of one name.
for step in 1 8; do
  echo "static __global__ void k(float* x) { x[$step * threadIdx.x] = 1; } void by_$step(float* x) { k<<<1, 32>>>(x); }" >by_$step.cu
done
echo 'void by_1(float*); int main() { float* x; cudaMalloc(&x, 1024); by_8(x); by_1(x); }' >>by_8.cu
nvcc -arch=sm_90 -cudart shared -o namesakes by_1.cu by_8.cu
record 0 ./namesakes
echo '{"k": {"max_sectors": 4}}' >budgets.json
run 1 "$rafter" check app.json -d h100-sxm --binary namesakes --budgets budgets.json
says 'error: k on h100-sxm'
! grep -q 'error: k #2' output errors || fail "the dense kernel was blamed"

toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
[[ -f $toolkit/include/cublasLt.h ]] || exit 0
nvcc -arch=sm_90a -cudart shared -o libraries "$root/tests/record/libraries.cu" -L"$toolkit/lib64/stubs" -lcuda -lcublas -lcublasLt
record 0 ./libraries
says 'not modelled.*cublasSaxpy'
run 0 "$rafter" predict app.json --json
gives '.steps[0].counts.bulk_load_bytes == 4096 * 4096 * 4 and .steps[3].counts.global_store_sectors == 3000 and
  ([.ranges[] | [.name, .runs]] | sort) == [["products", 2], ["turn #", 999], ["turn 0", 1]] and
  ([.steps[1:3][] | [.name, .bound, .flops / (2 * pow(4096; 3)), (.assumptions | any(startswith("library_estimate")))]] ==
   [["cublasSgemm", "dispatch", 1, true], ["cublasLtMatmul", "matrix", 1, true]]) and
  (.assumptions | any(test("unmodelled_calls.*cublasSaxpy")))'
record 4 ./libraries driver
says 'calls cuModuleLoad, and rafter record does not cover the driver API'
record 2 ./libraries nothing modelled
says 'nothing was recorded.*not modelled: cublasSscal'
