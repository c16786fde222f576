# kernels.sh kinds|launched|lines|fetched|make|hip|hip_language: rafter_check_kernels in a consumer's build. No GPU is needed.
source "$(dirname "$0")/../scripts/common.sh"
[[ $1 == hip* ]] || needs nvcc nvdisasm
needs jq git make ninja
cp -r "$root/tests/consumer/kernels" "a project"
cp "$root"/tests/checks/kernels/{transpose,blur}.cu "a project"
run 0 cmake --install "$BUILD" --prefix prefix
configure() { run 0 cmake -S "a project" -B build -DCMAKE_CUDA_COMPILER="$(command -v nvcc)" -DCMAKE_CUDA_ARCHITECTURES=90-real "$@"; }
edit() { sed -i "$2" "a project/$1"; }

kinds() {
  configure -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" -DKINDS=ON
  run 0 cmake --build build --target {parts,shared,separate,program}_update_kernel_baseline
  run 0 cmake --build build
  [[ $(grep -c 'examined 1 kernel with no launch (whose code gives the addresses of \([1-9][0-9]*\) of \1 accesses.* 0 of them not from the cache.*passed' output) == 4 ]] || fail "$(cat output)"
  edit transpose.cu 's/tile_side + 1/tile_side/'
  edit callee.cu 's/0.3f/0.3/'
  run fails cmake --build build -- -k 0
  [[ $(grep -c 'transpose.cu:15: error: .*bank_conflicts' output) == 2 && $(grep -c 'callee.cu:1: error: apply .*double_precision' output) == 2 ]] ||
    fail "$(cat output)"
}

launched() {
  configure -G "Unix Makefiles" -DCMAKE_PREFIX_PATH="$PWD/prefix" -DLAUNCHED=ON -DCMAKE_CUDA_ARCHITECTURES="80-real;90"
  run fails cmake --build build
  says 'no baseline yet.*images_update_kernel_baseline'
  run 0 cmake --build build --target images_update_kernel_baseline
  run 0 cmake --build build
  says 'examined 2 launches and 2 kernels with no launch .* on h100-sxm, a100-sxm4-80gb, 0 of them not from the cache; held to the baseline and 5 limits: passed'

  cp "a project/budgets.cpp" other.cpp
  echo 'static_assert(predict(transpose, devices::t4).time > 0_us);' >>other.cpp
  run fails "$CXX" -std=c++20 -fsyntax-only -Iprefix/include -Ibuild/rafter/images other.cpp
  says "not read for the device's architecture"

  edit transpose.cu 's/in\[(y + j) \* n + x\]/in[x * n + y + j]/'
  for fresh in 2 0; do
    run fails cmake --build build
    says "a project/transpose.cu:9: error: transpose on a100-sxm4-80gb: global_load_sectors rose from 2097152 to 16777216.*a load from in.*time goes from" \
      'error: transpose on h100-sxm: its budget is time at most 60 us' " $fresh of them not from the cache"
  done
  run 0 cat build/rafter/images/images.sarif
  gives '.runs[0].results[0] | .ruleId == "uncoalesced" and .level == "error" and
         (.locations[0].physicalLocation | .artifactLocation.uri == "transpose.cu" and .region.startLine == 9)'
  run 0 cmake --build build --target images_update_kernel_baseline
  run fails cmake --build build
  says 'its budget is'
  ! grep -q 'rose from' errors || fail "the update was not taken"

  for call in 'DEVICE t4 BASELINE ""' 'DEVICE t4 TOLERANCE ${UNSET}' 'DEVICE ${UNSET} BASELINE b.json'; do
    sed "s/DEVICE h100-sxm a100.*/$call)/" "$root/tests/consumer/kernels/CMakeLists.txt" >"a project/CMakeLists.txt"
    run fails cmake build
    says 'rafter_check_kernels: (BASELINE|TOLERANCE|DEVICE) has no value'
  done
}

# -lineinfo is added, but not beside -G, of which nvcc would warn, and not against the project's wish.
lines() {
  with_lines() {
    configure -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
    [[ $(grep -c -e -lineinfo build/compile_commands.json) == "$1" ]] || fail "with ${*:2}: $(cat build/compile_commands.json)"
  }
  with_lines 0 -DCMAKE_CUDA_FLAGS=-G
  with_lines 0 -DCMAKE_CUDA_FLAGS= -DCMAKE_CUDA_FLAGS_DEBUG=-G -DCMAKE_BUILD_TYPE=Debug
  with_lines 2 -DCMAKE_BUILD_TYPE=Release
  edit CMakeLists.txt 's/h100-sxm BASELINE/h100-sxm NO_LINEINFO BASELINE/'
  with_lines 0
}

# The command is built from the fetched source, whatever the project's own flags are.
fetched() {
  ! command -v rafter >/dev/null || { echo "skipped: rafter is on the PATH"; exit 77; }
  make_origin "$root"/{CMakeLists.txt,cmake,include,benchmarks}
  # Compiling the same sources again takes minutes. So this compiler copies what rafter's own build made of them,
  # unless the project's flags have reached it.
  cat >caching <<END && chmod +x caching
#!/usr/bin/env bash
made=\$(grep -oP -e '-o \K(benchmarks/\S+|bin/rafter)' <<<"\$*")
[[ -n \$made && \$* != *-fno-exceptions* ]] || exec "$CXX" "\$@"
cp "$BUILD/\$made" "\$made"
END
  configure -G Ninja -DRAFTER_URL="file://$PWD/origin" -DCMAKE_CXX_FLAGS=-fno-exceptions -DCMAKE_CXX_COMPILER="$PWD/caching"
  run 0 cmake --build build --target images_update_kernel_baseline
  edit blur.cu 's/0.3f/0.3/'
  run fails cmake --build build
  says 'blur.cu:15: error: blur on sm_90: .*widened to double' '1 of them not from the cache'
  ! grep -q 'Building the rafter command' output || fail "the command was built twice"
}

make() {
  PATH=$PWD/prefix/bin:$PATH
  run 0 command make -C "a project" baseline
  edit blur.cu 's/0.3f/0.3/'
  run fails command make -C "a project"
  says 'blur.cu:15: error: blur on sm_90' 'examined 2 kernels with no launch .* 1 of them not from the cache'
}

# Debian's CMake does not find its HIP as a language, so hipcc compiles the sources as C++.
hip() {
  needs hipcc
  cat >"a project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
find_package(rafter REQUIRED)
add_library(images STATIC transpose.cu blur.cu)
set_source_files_properties(transpose.cu blur.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xhip;-include;hip/hip_runtime.h")
target_compile_options(images PRIVATE --offload-arch=gfx90a --offload-arch=gfx908)
rafter_check_kernels(images DEVICE mi210 mi100 LAUNCHES launches.json BASELINE images.baseline.json)
END
  run 0 cmake -S "a project" -B build -G Ninja -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$PWD/prefix"
  run 0 cmake --build build --target images_update_kernel_baseline
  run 0 cmake --build build
  says 'examined 2 launches and 2 kernels with no launch .* on mi210, mi100, 0 of them not from the cache.*passed'
  edit transpose.cu 's/tile_side + 1/tile_side/'
  run fails cmake --build build
  says 'transpose.cu:15: error: transpose on '{mi210,mi100}': .*32-way bank conflicts'
}

# CMake wants a package of ROCm's for its HIP language, and an empty one serves where nothing is run.
hip_language() {
  needs clang++-19
  mkdir -p rocm/lib/cmake/hip-lang
  printf '%s\n' 'add_library(hip-lang::device INTERFACE IMPORTED)' 'set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)' \
    >rocm/lib/cmake/hip-lang/hip-lang-config.cmake
  mv "a project"/transpose.{cu,hip}
  cat >"a project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX HIP)
find_package(rafter REQUIRED)
add_library(images STATIC transpose.hip)
rafter_check_kernels(images DEVICE mi300x rx-7900-xtx)
END
  run 0 cmake -S "a project" -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$PWD/prefix" \
    -DCMAKE_HIP_COMPILER=clang++-19 -DCMAKE_HIP_COMPILER_ROCM_ROOT="$PWD/rocm" -DCMAKE_HIP_ARCHITECTURES="gfx942;gfx1100" \
    -DCMAKE_HIP_FLAGS="-O3 -nogpulib -nogpuinc -include '$root/tests/hip/prelude.hpp'" -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
  run 0 cmake --build build
  says 'examined .*kernels? with no launch.*passed'
  edit transpose.hip 's/tile_side + 1/tile_side/'
  run fails cmake --build build
  says 'transpose.hip:15: error: transpose on '{gfx942,gfx1100}'.*bank'
}

"$1"
