# rafter from a consumer outside the checkout: unpacked from the CPack archive, fetched, and as a subdirectory.
source "$(dirname "$0")/../scripts/common.sh"
needs git pkg-config
cp -r "$root/tests/consumer/package" project
cuda=()
if command -v nvcc >/dev/null; then cuda=(-DCMAKE_CUDA_COMPILER="$(command -v nvcc)" -DCMAKE_CUDA_ARCHITECTURES=75); fi
# The core must need none of the optional libraries.
bare=(-DCMAKE_DISABLE_FIND_PACKAGE_{fmt,Eigen3,nlohmann_json,Catch2}=ON)

build() {
  local how=$1
  shift
  run 0 cmake -S project -B "$how" -DHOW="$how" "${cuda[@]}" "$@"
  run 0 cmake --build "$how"
  run 0 "$how/app"
}

run 0 cpack --config "$BUILD/CPackConfig.cmake" -B archive
mkdir prefix && tar xf archive/rafter-*.tar.gz -C prefix --strip-components=1
run 0 "$CXX" -std=c++20 -fsyntax-only $(PKG_CONFIG_PATH=$PWD/prefix/share/pkgconfig pkg-config --cflags rafter) project/budget.cpp

# The single header is all that a budget needs, on the host and in a CUDA file.
mkdir single && cp prefix/share/rafter/rafter.hpp single
{ echo '#include "rafter.hpp"' && grep -v '#include <rafter/' project/budget.cpp; } >single/budget.cu
run 0 "$CXX" -std=c++20 -Wall -Wextra -Werror -fsyntax-only -x c++ single/budget.cu
! command -v nvcc >/dev/null || run 0 nvcc -std=c++20 -ptx single/budget.cu
run 0 prefix/bin/rafter --version
says '^rafter 0\.2\.'
! command -v sqlite3 >/dev/null || { sqlite3 run.db <"$root/tests/fuzz/sqlite/nsys.sql" && run 0 prefix/bin/rafter profile run.db; }

if [[ $(uname -m) == x86_64 ]]; then
  build installed -DCMAKE_PREFIX_PATH="$PWD/prefix" -DSIMD_FLAGS=-mavx2
  run 0 cmake installed -DSIMD_FLAGS='-mavx2;-fno-tree-vectorize'
  run fails cmake --build installed
  says 'BROKEN: uops at most'
  run 0 cmake installed -DTYPO=ON
  run fails cmake --build installed --target simd_check_scale_again
  says 'MAX_CYCLES has no value'
fi

make_origin "$root"/{CMakeLists.txt,LICENSE,cmake,include}
build fetched -DRAFTER_URL="file://$PWD/origin" "${bare[@]}"
build added -DRAFTER_URL="$root" "${bare[@]}"
