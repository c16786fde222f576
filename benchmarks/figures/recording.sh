#!/usr/bin/env bash
# recording.sh [BUILD]: the time and memory that a million launches of 100 kernels take to record and to predict.
# "once" launches each kernel once, and so shows what reading them takes. It needs nvcc and GNU time.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
rafter=$(realpath "${1:-$here/../../build}")/bin/rafter
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
nvcc -std=c++17 -O2 -arch=sm_90 -cudart shared -o program "$here/many_launches.cu"

measured() { /usr/bin/time -f '%e %M' -o used "$@" >printed 2>&1 && awk '{printf "%8.2f s %5.0f MB", $1, $2 / 1000}' used; }

printf '%-8s %19s %19s\n' order record predict
for order in once loop counter random; do
  printf '%-8s ' $order
  measured "$rafter" record -d h100-sxm --out app.json -- ./program $order
  printf ' '
  measured "$rafter" predict app.json
  echo
done
