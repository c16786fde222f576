# What the test scripts share. Each runs in a scratch folder outside the checkout; CTest sets BUILD and CXX.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
rafter=$BUILD/bin/rafter
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() { echo "FAILED: $*" >&2; exit 1; }

needs() { for tool; do command -v "$tool" >/dev/null || { echo "skipped: no $tool"; exit 77; }; done; }

# run STATUS COMMAND...: it must exit with STATUS, or with any failure if that is "fails". Keeps its output.
run() {
  local wanted=$1 status=0
  shift
  "$@" >output 2>errors || status=$?
  [[ $status == "$wanted" || ($wanted == fails && $status != 0) ]] || { cat output errors; fail "status $status, not $wanted: $*"; }
}

# says PATTERN...: the last run printed each of these extended regular expressions.
says() { for pattern; do grep -qE -e "$pattern" output errors || { cat output errors; fail "nothing matches: $pattern"; }; done; }

# gives FILTER: the last run printed JSON of which this jq filter is true.
gives() { jq -e "$@" output >/dev/null || { cat output; fail "not true: $*"; }; }

# make_origin PATH...: commits copies of these to the repository "origin", for FetchContent to clone.
make_origin() {
  mkdir origin && cp -r "$@" origin
  git -C origin init -q -b main && git -C origin add . && git -C origin -c user.name=test -c user.email=test@localhost commit -qm snapshot
}

# The flags that make each compiler build a C++20 file with rafter.
flags_for() {
  case $1 in
    nvcc) echo "-std=c++20 -x cu -I$root/include" ;;
    hipcc) echo "-std=c++20 --offload-arch=gfx90a -I$root/include" ;;
    *) echo "-std=c++20 -x c++ -I$root/include" ;;
  esac
}
