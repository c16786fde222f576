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
    gives '[.loop.streams[].stride] == [16, 16] and (.cycles_per_item | round) == 2'
  done
fi

# Objects and libraries are read as they are. Set-up loops, remainders and OpenMP's outlining do not hide the work.
cat >nests.c <<'END'
void blur(float* restrict o, const float* restrict a, long nx, long ny) {
  for (long y = 1; y < ny - 1; ++y) for (long x = 0; x < nx; ++x) o[y * nx + x] = a[(y - 1) * nx + x] + a[y * nx + x] + a[(y + 1) * nx + x];
}
void decay(float* restrict y, float* restrict t, long n) {
  for (int i = 0; i < 512; ++i) t[i] = i;
  for (long i = 1; i < n; ++i) y[i] /= y[i - 1];
}
void shared(float* restrict y, float* restrict t, long n) {
  for (int i = 0; i < 512; ++i) t[i] = i;
#pragma omp parallel for
  for (long i = 0; i < n; ++i) y[i] = 1 / y[i];
}
END
for compiler in gcc:zen4 clang:zen4 aarch64-linux-gnu-gcc:neoverse-v2; do
  command -v "${compiler%:*}" >/dev/null || continue
  "${compiler%:*}" -O3 -fopenmp -c nests.c && rm -f nests.a && ar rc nests.a nests.o
  on=(--device "${compiler#*:}" --json)
  run 0 "$rafter" predict nests.a --function blur --args o,a,4112,8000 "${on[@]}"
  gives '(.dram_read_bytes / (4112 * 8000) | round) == 8 and .loop.choices[.loop.number - 1].widest_bits == 128'
  run 0 "$rafter" predict nests.o --function decay "${on[@]}"
  gives '.bound == "chain" and .cycles_per_item > 7'
  run 0 "$rafter" predict nests.o --function shared "${on[@]}"
  gives '.loop.floor.instruction | test("div")'
done
gcc -O3 -fopenmp -c nests.c && gcc -O3 -flto -c nests.c -o slim.o
run 1 "$rafter" check nests.o --function decay --device zen4 --max-cycles 2
says 'decay has 2 loops, and this checks loop 2'
run 2 "$rafter" check slim.o --function decay --device zen4 --max-cycles 2
says 'link-time optimisation'
run 2 "$rafter" predict nests.o --function decay --device neoverse-v2
says 'the code is x86-64, but the device is aarch64'
run 2 "$rafter" check nests.o --function shared --args y,t,100000000 --device zen4 --max-cycles 9
says 'do not follow from these arguments'
for objdump in objdump llvm-objdump-19; do
  command -v $objdump >/dev/null || continue
  RAFTER_OBJDUMP=$objdump run 0 "$rafter" predict nests.o --function decay --device zen3 --emit decay.json
  run 0 "$rafter" predict decay.json --device zen3
done

# No check passes on a loop that only prepares the work, or on a column's long stride.
cat >hidden.c <<'END'
struct node { struct node* next; double value; };
float work(float);
double list(float* y, long n, struct node* p) { double s = 1; for (long i = 0; i < n; ++i) y[i] = 1; for (; p; p = p->next) s /= p->value; return s; }
void range(float* y, float* restrict t, long from, long to) { for (int i = 0; i < 512; ++i) t[i] = i; for (long i = from; i < to; ++i) y[i] /= y[i - 1]; }
void calls(float* y, long n) { for (long i = 0; i < n; ++i) y[i] = 1; for (long i = 0; i < n; ++i) y[i] += work(y[i]); }
void turn(float* restrict o, const float* restrict a, long n) { for (long y = 0; y < n; ++y) for (long x = 0; x < n; ++x) o[x * n + y] = a[y * n + x]; }
void scale(float* y, float by, long n) { for (long i = 0; i < n; ++i) y[i] *= by; }
END
gcc -O3 -c hidden.c
for name in list range; do run 1 "$rafter" check hidden.o --function $name --device zen4 --max-cycles 3; done
run 2 "$rafter" check hidden.o --function calls --device zen4 --max-cycles 3
says 'the cost of call'
run 1 "$rafter" check hidden.o --function turn --args o,a,4096 --device zen4 --max-cycles 2 --per-bytes 64
run 2 "$rafter" predict hidden.o --function scale --args y,2,1000000 --device zen4
says 'never reads 1000000'

# Loops are compared for the same bytes, as assembly or as they were emitted.
printf 'one:\n.L1: crc32q (%%rdi), %%rax\n add $8, %%rdi\n jne .L1\n ret\ntwo:\n.L2: crc32q (%%rdi), %%rax\n crc32q (%%rsi), %%rbx\n add $8, %%rsi\n add $8, %%rdi\n jne .L2\n' >crc.s
run 0 "$rafter" compare crc.s --function one --second-function two --device zen4 --json
gives '.outcome == "better" and (.gain * 100 | round) == 50 and (.per_bytes.after_cycles | round) == 12'
for name in one two; do run 0 "$rafter" predict crc.s --function $name --device zen4 --emit $name.json; done
run 0 "$rafter" compare one.json two.json --device zen4
says '2 times faster per byte'
printf 'one:\n.L1: mov (%%rdi), %%eax\n mov %%eax, (%%rsi)\n add $4, %%rdi\n add $4, %%rsi\n imul %%r8, %%r8\n jne .L1\n' >copy.s
sed 's/imul/add (%rdx), %eax\n add $4, %rdx\n imul/' copy.s >more.s
run 0 "$rafter" compare copy.s more.s --device zen4 --json
gives '.gain | fabs < 0.01'

# --run measures, and survives what the loop does. No test depends on the time.
run 0 "$rafter" predict nests.o --function blur --device zen4 --run --json
gives '.measured.cycles | type == "number"'
faults() {
  printf '%b\n' "$1" >faulty.s
  run 2 "$rafter" predict faulty.s --device zen4 --run "${@:3}"
  says "$2"
}
faults 'xor %ecx, %ecx\n div %rcx' 'faulted when it was run: a division'
faults 'xor %eax, %eax\n mov %rcx, (%rax)' 'faulted when it was run \(Segmentation'
faults 'syscall' 'does not run syscall' --class syscall=other

# With -g, the page has each line of the source with its own cost, though intrinsics come from a header.
if [[ $(uname -m) == x86_64 ]]; then
  printf '%s\n' '#include <immintrin.h>' 'void twice(__m256* a, long n) {' 'for (long i = 0; i < n; i += 2) {' \
    'a[i] = _mm256_sqrt_ps(a[i]);' 'a[i + 1] = _mm256_sqrt_ps(a[i + 1]); } }' >lined.c
  gcc -O2 -g -mavx2 -c lined.c
  run 0 "$rafter" predict lined.o --function twice --device zen4 --html lined.html
  [[ $(grep -c '>50%<.*_mm256_sqrt_ps' lined.html) == 2 ]] || fail "the two lines do not share the cost"
fi
