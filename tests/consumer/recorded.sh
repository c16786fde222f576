# RECORD in rafter_check_kernels, and rafter::record, in a consumer's build with CUDA's static runtime.
source "$(dirname "$0")/../scripts/common.sh"
needs nvcc nvdisasm jq ninja
cp -r "$root/tests/consumer/recorded" "a project"
cp "$root/tests/examples/lattice_boltzmann.cu" "a project"
echo '{"collide_and_stream": {"max_time_s": 1e-4}}' >"a project/budgets.json"
run 0 cmake --install "$BUILD" --prefix prefix
configure() { run 0 cmake -S "a project" -B build -G Ninja -DCMAKE_CUDA_COMPILER="$(command -v nvcc)" -DCMAKE_CUDA_ARCHITECTURES=90-real -DCMAKE_PREFIX_PATH="$PWD/prefix" "$@"; }

configure -DIN_LIBRARY=ON
run 0 cmake --build build --target {solver,lattice}_update_kernel_baseline
[[ $(grep -c 'examined 3 launches on h100-sxm' output) == 2 ]] || fail "$(cat output)"
run 2 prefix/bin/rafter record -d h100-sxm --out user.json -- build/user 384 192 10
says 'liblattice.so.* statically linked'

configure -DSTEPS=10 -DIN_LIBRARY=OFF
run 0 cmake --build build --target solver_update_kernel_baseline linked
says 'Recording solver for gh200' 'examined 6 launches on h100-sxm, gh200'
run 0 cmake --build build
says '0 of them not from the cache; held to the baseline and 2 limits: passed'
! grep -q Recording output || fail "an unchanged program was recorded again"
! readelf -d build/solver | grep -q libcudart || fail "the program itself was changed"
run 0 prefix/bin/rafter record -d h100-sxm --out linked.json -- build/linked 384 192 10
says 'recorded 30 launches'

sed -i 's/to\[q \* plane + y \* from.width + x\]/to[9 * (y * from.width + x) + q]/' "a project/lattice_boltzmann.cu"
run fails cmake --build build
says 'Recording solver' 'lattice_boltzmann.cu:[0-9]+: error: collide_and_stream on h100-sxm: global_store_sectors rose'

configure -DSTEPS=
for attempt in 1 2; do
  run fails cmake --build build
  says 'nothing was recorded'
done
