# One loop, as each compiler and syntax writes it, must give the same streams and chain.
source "$(dirname "$0")/common.sh"
needs jq objdump
[[ $(uname -m) == x86_64 ]] || exit 77
cat >dot.cpp <<'END'
namespace maths { double dot(const double* a, const double* b, long n) { double s = 0; for (long i = 0; i < n; ++i) s += a[i] * b[i]; return s; } }
END
is_dot() {
  run 0 "$rafter" predict "$1" --function dot --device zen4 --json
  gives '.bound == "chain" and (.loop.streams | length) == 2 and (.cycles_per_item * 8 / .loop.streams[0].stride | round) == '"$2"
}
for compiler in g++ clang++; do
  command -v $compiler >/dev/null || continue
  for syntax in att intel; do
    $compiler -O2 -g -mfma -ffp-contract=fast -masm=$syntax -S dot.cpp && is_dot dot.s 4
    $compiler -O2 -c dot.cpp && objdump -d -M $syntax dot.o >dump.txt && is_dot dump.txt 3
  done
done
if command -v rustc >/dev/null; then
  echo '#[inline(never)] pub fn dot(a: &[f64], b: &[f64]) -> f64 { let mut s = 0.0; for (x, y) in a.iter().zip(b) { s += x * y } s }' >maths.rs
  rustc -O --crate-type=lib --emit=asm maths.rs && is_dot maths.s 3
fi

# That loop is scalar, and moves 8 bytes a trip in 3 cycles.
run 0 "$rafter" check dump.txt --function dot --device zen4 --min-vector-bits 64 --max-cycles 13 --per-bytes 32
run 1 "$rafter" check dump.txt --function dot --device zen4 --min-vector-bits 256 --max-cycles 11 --per-bytes 32 --json
gives '.[0].verdicts | map(.holds) == [false, false] and .[1] == {on: "vector_bits", holds: false, predicted: 64, at_least: 256}'

# What --emit writes predicts the same, as JSON and as C++.
run 0 "$rafter" predict dump.txt --function dot --device zen4 --emit dot.json --json
cycles=$(jq .cycles_per_item output)
run 0 "$rafter" predict dot.json --device zen4 --json
gives "(.cycles_per_item / $cycles - 1 | fabs) < 1e-9"
run 0 "$rafter" predict dump.txt --function dot --device zen4 --emit dot.hpp
printf '#include <rafter/devices/cpus.hpp>\n#include "dot.hpp"\nusing namespace rafter;\nstatic_assert(math::abs(predict(described::maths_dot_kernel, devices::zen4).cycles_per_item - %s) < 1e-9);\n' "$cycles" >same.cpp
run 0 "$CXX" -std=c++20 -fsyntax-only -I"$root/include" same.cpp

if command -v aarch64-linux-gnu-g++ >/dev/null; then
  aarch64-linux-gnu-g++ -O3 -ffast-math -c dot.cpp && aarch64-linux-gnu-objdump -d dot.o >dump.txt
  aarch64-linux-gnu-g++ -O3 -ffast-math -S dot.cpp
  for file in dot.s dump.txt; do
    run 0 "$rafter" predict $file --function maths::dot --device neoverse-v2 --json
    gives '[.loop.streams[].stride] == [16, 16] and (.cycles_per_item | round) == 4'
  done
fi
