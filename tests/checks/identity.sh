# With real builds: kernels keep their identity, only changed ones are read again, and none is passed over in silence.
source "$(dirname "$0")/../scripts/common.sh"
needs nvcc nvdisasm jq
compile() { nvcc --extended-lambda -lineinfo -gencode arch=compute_90,code=sm_90 "${@:2}" -c "$1.cu"; }
check() { "$rafter" check -d h100-sxm --cache cache.json "$@"; }

cat >each.cu <<'END'
template <class F> __global__ void each(F f) { f(blockIdx.x * 256 + threadIdx.x); }
static __global__ void fill(float* x) { x[threadIdx.x] = 1; }
void run(float* x) {
  fill<<<1, 256>>>(x);
#ifdef EXTRA
  each<<<1, 256>>>([=] __device__(int i) { x[i] = 0; });
#endif
  each<<<1, 256>>>([=] __device__(int i) { x[i * 32] += 2; });
  each<<<1, 256>>>([=] __device__(int i) { x[i] *= SCALE; });
}
END
cat >other.cu <<'END'
static __global__ void fill(float* x) { x[threadIdx.x * STEP] = 2; }
void other(float* x) { fill<<<1, 256>>>(x); }
END
echo '[{"name": "scale", "entry": "each<*#2}>", "launch": {"grid": 64, "block": 256}, "arguments": [{"fields": [{"buffer": "x", "bytes": 4194304}]}]}]' >launches.json
both=(--binary each.o --binary other.o --baseline b.json)
compile each -DSCALE=0.3f && compile other -DSTEP=1
run 0 check launches.json --binary each.o --baseline launched.json --update
run 0 check "${both[@]}" --update

sed -i '1i // Every line moves.' each.cu
compile each -DSCALE=0.3
run 1 check "${both[@]}"
says 'each.cu:10: error: .*#2.*double' 'examined 4 kernels .* 1 of them not from the cache.* 1 error'

compile each -DSCALE=0.3f -DEXTRA
run 0 check "${both[@]}"
says '#1.*not in the baseline'
run 1 check launches.json --binary each.o --baseline launched.json
says 'scale on h100-sxm: .*renumbered'
compile each -DSCALE=0.4f -DEXTRA
run 1 check "${both[@]}"
says 'cannot be told apart.*renumbered'

compile each -DSCALE=0.3f && compile other -DSTEP=32
sed -i 's/"compiler": "CUDA [^"]*"/"compiler": "CUDA 11.8.89"/' b.json
run 1 check "${both[@]}"
head -n 1 errors | grep -q 'compiler has changed from CUDA 11.8.89 to CUDA [0-9]' || fail "$(cat errors)"
says 'other.cu:1: error: fill on sm_90'

sed 's/each<.*>"/fill"/; s/{"fields": .\(.*\)].]}]/\1]}]/' launches.json >fill.json
run 2 check fill.json "${both[@]}"
says '2 different kernels named fill'

# Calling another function changes only a relocation. A kernel that is added leaves the others as they were.
cat >calls.cu <<'END'
__device__ void dense(float* x), sparse(float* x);
__global__ void first(float* x) { CALLED(x); }
static __device__ float seen;
__global__ void second(float* x) { OTHER(x), ++seen; }
END
echo '__device__ void dense(float* x) { x[threadIdx.x] = 1; } __device__ void sparse(float* x) { x[threadIdx.x * 64] = 1; }' >called.cu
compile called -rdc=true && compile calls -rdc=true -DCALLED=dense -DOTHER=sparse
run 0 check --binary calls.o --binary called.o --baseline calls.json --update
for fresh in 2 0; do
  compile calls -rdc=true -DCALLED=sparse -DOTHER=dense
  run 1 check --binary calls.o --binary called.o --baseline calls.json
  says 'called.cu:1: error: first on sm_90' " $fresh of them not from the cache"
done
echo '__global__ void one(float* x) { x[threadIdx.x] = 1; }' >grows.cu && compile grows
run 0 check --binary grows.o
echo '__global__ void two(float* x) { x[threadIdx.x] = 2; }' >>grows.cu && compile grows
run 0 check --binary grows.o
says 'examined 2 kernels .* 1 of them not from the cache'

nvcc -gencode arch=compute_90,code=lto_90 -DSTEP=32 -dc other.cu -o lto.o
nvcc -gencode arch=compute_100,code=compute_100 -DSTEP=32 -c other.cu -o later.o
run 0 check --binary grows.o --binary lto.o --binary later.o
says 'warning: .*lto.o has no machine code' 'warning: .*fill, has no code for sm_90'
nvcc -arch=sm_90 -G -c grows.cu
run 0 check --binary grows.o --baseline b.json
says 'warning: .*-G.*nothing is checked'
run 2 check --binary grows.o --baseline b.json --update

# One member of an archive has only PTX, and then only code for another card.
sed -i 's/fill/spread/' other.cu
nvcc -lineinfo -gencode arch=compute_80,code=compute_80 -DSTEP=32 -c other.cu && ar rc lib.a each.o other.o
run 1 check --binary lib.a --baseline b.json
says 'other.cu:1: error: spread on sm_90 \(in the place of fill'
nvcc -gencode arch=compute_80,code=sm_80 -DSTEP=32 -c other.cu && ar rc lib.a other.o
run 1 check --binary lib.a --baseline b.json
says 'warning: .*spread, has no code for sm_90' 'fill.* is in the baseline, but was not compiled'
