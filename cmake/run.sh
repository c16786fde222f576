#!/usr/bin/env bash
# cmake/run.sh demo|test|build: from a fresh Debian or Ubuntu to a result. Further arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/packages.sh

build() {
  require_packages g++ cmake ninja-build binutils libfmt-dev libeigen3-dev nlohmann-json3-dev libcli11-dev zlib1g-dev libsqlite3-dev
  [[ -f build/CMakeCache.txt ]] || set -- -G Ninja "$@"
  cmake -S . -B build "$@"
  cmake --build build --parallel "$(nproc)"
}

heading() { printf '\n== %s\n\n' "$1"; }

action=${1:-}
shift || true
case $action in
  build)
    build -DRAFTER_BUILD_TESTS=OFF "$@"
    echo "Built build/bin/rafter"
    ;;
  test)
    require_packages catch2 git jq sqlite3 pkg-config
    build -DRAFTER_BUILD_TESTS=ON "$@"
    ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error --label-exclude thorough
    grep -h '^skipped: ' build/Testing/Temporary/LastTest.log | sort | uniq -c | sed -E 's/ *([0-9]+) skipped: (.*)/Skipped \1, for \2/' || true
    echo "The slowest tests were left out. To run them: ctest --test-dir build -j $(nproc) -L thorough"
    ;;
  demo)
    build -DRAFTER_BUILD_TESTS=OFF "$@"
    heading "Calibrating this machine"
    build/bin/rafter calibrate cpu --out build/host
    heading "Real kernels, predicted against measured"
    build/bin/rafter validate --device build/host.json --html build/validation.html
    for card in h100-sxm mi300x; do
      heading "A naive transpose on $card"
      build/bin/rafter predict tests/examples/transpose.json --device $card --html build/$card.html
    done
    heading "A plain CUDA kernel on h100-sxm"
    cat tests/examples/transpose.cu && echo
    code=tests/examples/transpose.cu
    if ! { command -v nvcc && command -v nvdisasm; } >/dev/null; then
      code=tests/examples/transpose.sass
      printf 'Skipped compiling it, since nvcc or nvdisasm is missing. This reads the listing that they made: %s\n\n' $code
    fi
    build/bin/rafter predict $code --grid 128,512 --block 32,8 --args in:64MiB,out:64MiB,4096 --device h100-sxm --html build/cuda.html
    printf '\nThe same as pages: build/validation.html, build/cuda.html, build/h100-sxm.html, build/mi300x.html\n'
    ;;
  *)
    echo "usage: cmake/run.sh demo|test|build [CMake arguments]" >&2
    exit 2
    ;;
esac
