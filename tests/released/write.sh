#!/usr/bin/env bash
# write.sh CHECKOUT: how written/ was made, from a built checkout of release 0.1.0. Never run it on a later one.
set -euo pipefail
release=$(realpath "$1")
rafter=$release/build/bin/rafter
[[ $("$rafter" --version) == "rafter 0.1.0" ]]
cd "$(dirname "$0")/written"

"$rafter" fit "$release/benchmarks/points/epyc-zen3.points.jsonl" --device "$release/benchmarks/points/epyc-zen3.json" --out host
"$rafter" validate --device host.json --isa avx2 --seconds 2 --out validation.jsonl
"$rafter" fit ../inputs/card.jsonl --device a40 --out card
"$rafter" fit ../inputs/card.jsonl --catalogue --out catalogue
"$rafter" devices mi300x --header mi300x.hpp
"$rafter" devices mi300x --json >mi300x.json
"$rafter" resources ../inputs/build.log --header resources.hpp --baseline baseline.json --update
for function in saxpy mixed; do
  for file in $function.hpp $function.json; do
    "$rafter" predict ../inputs/loops.s --function $function --device zen4 --footprint 1MiB --mispredict 0.25 --emit $file
  done
done

# The command writes a GPU's points only on a GPU, so the library writes one that uses every key.
program=$(mktemp)
g++ -std=c++20 -I"$release/include" ../programs/run_time.cpp $(pkg-config --cflags --libs eigen3 fmt) -o "$program"
"$program" --write >every_key.jsonl
rm "$program"
