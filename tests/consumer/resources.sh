# resources.sh nvcc|hipcc: a consumer's build fails when a kernel crosses a cliff. No GPU is needed.
source "$(dirname "$0")/../scripts/common.sh"
needs "$1" jq
cp -r "$root/tests/consumer/resources" project
run 0 cmake --install "$BUILD" --prefix prefix
if [[ $1 == nvcc ]]; then
  arch=sm_75 compiler=(-DCMAKE_CUDA_COMPILER="$(command -v nvcc)" -DCMAKE_CUDA_ARCHITECTURES=75)
else
  arch=gfx90a compiler=(-DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS=--offload-arch=gfx90a -G Ninja)
fi
configure() { run 0 cmake -S project -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" "${compiler[@]}" -DPADDING=0 -DSUMS=8 -DNAME=filter "$@"; }

configure
run fails cmake --build build
says 'no baseline yet.*kernels_update_baseline'
run 0 cmake --build build --target kernels_update_baseline
run 0 cmake --build build

configure -DPADDING=48
for attempt in first second; do
  run fails cmake --build build
  says "decode\(char const\*, char\*\) on $arch: bytes of shared memory rose to 16432 from the baseline's 16384.*from 4 to 3" 'fell to 3 from the required 4'
done
configure -DSUMS=100 -DNAME=renamed
run fails cmake --build build
says 'filter.* is in the baseline, but was not compiled'
configure -DSUMS=100
run fails cmake --build build
says "filter.* on $arch: registers rose to 1[0-9][0-9] from the baseline's [0-9]+; resident blocks of 256 threads go from [48] to [1-4], occupancy from 100%"
run 0 cmake --build build --target kernels_update_baseline
run 0 cmake --build build

if [[ $1 == nvcc ]]; then
  configure -DSUMS=100 -DWHOLE=ON
  for target in linked listed; do
    run fails cmake --build build --target ${target}_check_resources
    says 'decode.*rose to 16384 from the allowed 1024' 'examined 2 kernels in 1 report'
  done
  run 0 cmake --build build --target kernels_check_resources
  says 'in 1 report;'
  find build -name '*.o.resources' -delete
  run fails cmake --build build --target kernels_check_resources
  says 'kernels.cu.o has GPU code|report is missing'

  configure -DSUMS=100 -DWHOLE=OFF -DCMAKE_CUDA_FLAGS=-rdc=true
  run fails cmake --build build
  says 'with separable compilation'
fi

# The other kinds of report agree with the first.
defines=(-O2 -DPADDING=0 -DSUMS=8 -DNAME=filter)
figures='[.[] | [.kernel, .arch, .registers, .shared]] | sort'
if [[ $1 == nvcc ]]; then
  command -v cuobjdump >/dev/null || { echo "no cuobjdump, so its report is not compared"; exit 0; }
  nvcc "${defines[@]}" -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -Xptxas -v -c project/kernels.cu 2>first.log
  cuobjdump -res-usage kernels.o >second.log
else
  hipcc "${defines[@]}" --offload-arch=gfx1030 --cuda-device-only -S -Rpass-analysis=kernel-resource-usage project/kernels.cu -o second.log 2>first.log
fi
run 0 "$rafter" resources second.log --json
gives "($figures) == $("$rafter" resources first.log --arch gfx1030 --json | jq -c "$figures") and length >= 2"
