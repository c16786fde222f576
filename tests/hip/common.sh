# What the tests of AMD's code share. A target that ends in -64 is compiled for wave64.
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
new_llvm=/usr/local/lib/llvm-22/bin

needs_hip() {
  needs hipcc clang++-19 llvm-objdump-19 jq
  targets=(gfx908 gfx90a gfx942 gfx1030 gfx1030-64 gfx1100 gfx1100-64 gfx1201)
  if [[ -x $new_llvm/clang-22 ]]; then targets+=(gfx950); else echo "no LLVM 22, so gfx950 is left out"; fi
}

device_for() { echo '{"arch": "'"${1%-*}"'", "units": 40, "clock_mhz": 1500, "dram_gbs": 500, "l2_mib": 8}'; }

# without_headers COMPILER ARGUMENT...: Debian's HIP has no libraries for the newer targets.
without_headers() { "$1" -x hip -std=c++17 -O3 -nogpulib -nogpuinc -include "$root/tests/hip/prelude.hpp" "${@:2}"; }

# compile_for TARGET ARGUMENT...: makes TARGET.co, and chooses the tools that read it.
compile_for() {
  local flags=(-w -gline-tables-only --cuda-device-only -c --offload-arch="${1%-*}" "${@:2}" -o "$1.co")
  [[ $1 != *-64 ]] || flags+=(-mwavefrontsize64)
  unset RAFTER_LLVM_TOOLS
  case $1 in
    gfx90? | gfx1030) run 0 hipcc -std=c++17 -include hip/hip_runtime.h "${flags[@]}" ;;
    gfx950) export RAFTER_LLVM_TOOLS=$new_llvm && run 0 without_headers $new_llvm/clang-22 --no-gpu-bundle-output "${flags[@]}" ;;
    *) run 0 without_headers clang++-19 "${flags[@]}" ;;
  esac
}
