# expressions.sh nvcc|hip [SEED [COUNT]]: what rafter takes integer instructions to mean, against the same C++ run on the host.
source "$(dirname "$0")/../hip/common.sh"
if [[ $1 == nvcc ]]; then
  needs nvcc nvdisasm jq
  targets=(sm_75 sm_86 sm_90 sm_100 sm_120)
  compile_for() { run 0 nvcc -std=c++17 -w -cubin -lineinfo -arch="$1" "${@:2}" -o "$1.co"; }
else
  needs_hip
fi
RANDOM=${2:-1}
count=${3:-100}
types=(i32 i32 i32 u32 u32 i64 i64 u64 u64 i16 u16 i8 u8)
functions=(add add subtract multiply multiply divide remainder left right rotate scale unscale both either differ least most
           distance choose high ratio root bits)
leaves=(t t 't * 2654435761U' 't - 31' g 'g + 7' a b c 3 7 16 -5 1000 0x12345678ab)

# Appends to `text`, since a subshell would lose the seed.
generate() {
  if (($1 == 0 || RANDOM % 8 == 0)); then
    text+="$2(${leaves[RANDOM % ${#leaves[@]}]})"
    return
  fi
  local type=${types[RANDOM % ${#types[@]}]}
  ((RANDOM % 2)) || type=$2
  text+="$2(on<$type>::${functions[RANDOM % ${#functions[@]}]}("
  generate $(($1 - 1)) "$type"
  text+=", "
  generate $(($1 - 1)) "$type"
  text+="))"
}
for ((n = 0; n < count; ++n)); do
  text=""
  generate $((1 + n % 3)) "${types[RANDOM % ${#types[@]}]}"
  echo "EXPRESSION($n, $text)"
done >expressions.inc
run 0 "$CXX" -std=c++20 -w -I. -x c++ "$root/tests/compiled/expressions.cu" -o host
./host >expected.bin

follow() {
  run 0 "$rafter" predict "$1.co" --grid 3 --block 64 --args "expected:$((count * 1536))=expected.bin,wrong:4096,$2,77,98765432123" --json \
    -d "$(device_for "$1")"
}
for arch in "${targets[@]}"; do
  compile_for $arch -I. "$root/tests/compiled/expressions.cu"
  follow $arch -12345
  for line in $(jq '.ledger[] | select(.write_bytes > 0) | .line' output); do sed -n "${line}p" expressions.inc; done
  jq -e ".counts.global_store_sectors == 0 and .counts.global_load_sectors == $((count * 48)) and .assumptions == []" output >/dev/null ||
    fail "$arch: these expressions differ from the host's, or were guessed: $(jq -c .assumptions output)"
done
follow $arch -12346
gives '.counts.global_store_sectors > 0'
