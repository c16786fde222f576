# edits.sh nvcc|hipcc: each regression of edits.txt fails and names its cause and its line, and no harmless edit fails.
# DEVICE and ARCH choose another card, and SHOW=1 prints every report.
source "$(dirname "$0")/../scripts/common.sh"
kernels=$root/tests/checks/kernels
compiler=$1
if [[ $compiler == nvcc ]]; then
  needs nvcc nvdisasm jq
  device=${DEVICE:-h100-sxm}
  compile() { nvcc -std=c++17 -O3 -lineinfo -cubin -arch="${ARCH:-sm_90}" -w "$1.cu" -o "$1.code"; }
else
  needs hipcc jq
  device=${DEVICE:-mi210}
  compile() {
    hipcc -std=c++17 -O3 -gline-tables-only --cuda-device-only -c --offload-arch="${ARCH:-gfx90a}" -w -include hip/hip_runtime.h \
      -include "$root/tests/hip/cuda_names.hpp" "$1.cu" -o "$1.code"
  }
fi
launched() { "$rafter" check "$1.json" --binary "$1.code" -d "$device" --baseline "$1.launched.json" "${@:2}"; }
unlaunched() { "$rafter" check --binary "$1.code" -d "$device" --baseline "$1.unlaunched.json" "${@:2}"; }

for name in $(jq -r '.[].name' "$kernels/launches.json"); do
  jq --arg name "$name" 'map(select(.name == $name))' "$kernels/launches.json" >"$name.json"
  cp "$kernels/$name.cu" . && compile "$name"
  launched "$name" --update 2>output & unlaunched "$name" --update 2>errors && wait $! || fail "$(cat output errors)"
done

wrong=0 tried=0
# judge HOW STATUS CAUSE: the report is in the file HOW.
judge() {
  local wanted=1 line
  [[ $kind == regression && $3 != - ]] || wanted=0
  line=$(grep -m1 -E "error: .*($3)" "$1" | cut -d: -f2 || true)
  if [[ $2 != "$wanted" ]] || { ((wanted == 1)) && ! sed -n "${line:-9999}p" "$name.cu" | grep -qE -e "$place"; }; then
    echo "WRONG, $1: $heading" && cat "$1"
    wrong=$((wrong + 1))
  elif [[ -n ${SHOW:-} ]]; then
    echo "$1: ${heading%% | *}" && cat "$1"
  fi
}

try_edit() {
  local with without status=0 other=0
  IFS=$'\t' read -r _ with without place <<<"${heading// | /$'\t'}"
  read -r kind name _ <<<"${heading/:/}"
  sed -e "$script" "$kernels/$name.cu" >"$name.cu"
  ! cmp -s "$name.cu" "$kernels/$name.cu" || fail "the edit changes nothing: $heading"
  compile "$name"
  launched "$name" 2>launched &
  unlaunched "$name" 2>unlaunched || other=$?
  wait $! || status=$?
  judge launched $status "$with"
  judge unlaunched $other "$without"
  tried=$((tried + 1))
}

heading=""
while IFS= read -r line; do
  if [[ $line =~ ^(regression|harmless|end) ]]; then
    [[ -z $heading ]] || try_edit
    heading=$line script=""
    [[ $compiler == nvcc ]] || heading=$(sed 's/shared memory/LDS/g; s/registers spill/VGPRs spill/g; s/| local memory/| scratch/' <<<"$line")
  elif [[ $line =~ ^hipcc\ ([a-z]+)(.*) ]]; then
    [[ $compiler == nvcc ]] || { heading=${heading%% | *} && heading="${BASH_REMATCH[1]} ${heading#* }${BASH_REMATCH[2]}"; }
  elif [[ $line != \#* ]]; then
    script+=$line$'\n'
  fi
done < <(cat "$root/tests/checks/edits.txt" && echo end)
echo "$tried edits, each with a launch and with none: $wrong wrong"
((wrong == 0 && tried >= 40))
