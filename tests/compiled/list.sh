#!/usr/bin/env bash
# Makes the listings through which the tests and the demo read the project's own kernels where there is no CUDA.
# Run it after changing one of the two sources. It drops the debugging sections and the folders from file names.
set -euo pipefail
cd "$(dirname "$0")/.."
cubin=$(mktemp --suffix .cubin)
trap 'rm "$cubin"' EXIT
for source in compiled/kernels.cu examples/transpose.cu; do
  nvcc -std=c++17 -cubin -lineinfo -arch=sm_90a "$source" -o "$cubin"
  nvdisasm -gi -hex "$cubin" |
    awk '$1 == ".section" { skip = $2 ~ /debug|note|callgraph/ } !skip && NF { $1 = $1; print }' |
    sed -E "s|$PWD/[a-z]+/||g; s|\"/[^\"]*/include/|\"cuda/include/|g; s|\"cuda/|\"/cuda/|g" >"${source%.cu}.sass"
done
