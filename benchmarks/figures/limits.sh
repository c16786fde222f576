#!/usr/bin/env bash
# limits.sh [BUILD]: under a cap of 2 GB, how soon input past each limit is refused, and how time and memory grow below them.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../cmake/packages.sh"
require_packages time sqlite3
rafter=$(realpath "${1:-$here/../../build}")/bin/rafter
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ulimit -v 2000000

# Prints the command's processor seconds, megabytes and exit status.
measured() { /usr/bin/time -f '%U %S %M %x' -o used "$rafter" "$@" >/dev/null 2>said || true; tail -n 1 used | awk '{ print $1 + $2, $3 / 1000, $4 }'; }
rows() { seq "$1" | sed "s|.*|$2|"; }
list() { rows "$1" "$2" | paste -sd,; }
letters() { head -c "$1" /dev/zero | tr '\0' "${2:-a}"; }
mebibyte=$((1 << 20))
read_of='{"buffer": "b&", "kind": "read", "bytes": 4}'

# refused WHAT FILE ARGUMENT...: the file is standard input.
refused() {
  cat >"$2"
  printf '%-28s %5.2f s %5.0f MB, status %s: %.90s\n' "$1" $(measured "${@:3}" "$2") "$(tail -n 1 said)"
  rm "$2"
}
kernel() { refused "$1" k.json predict -d t4; }
echo '{"items": [1e9, 1e9]}' | kernel items
echo "{\"items\": 9, \"accesses\": [$(list 100000 "$read_of")]}" | kernel accesses
echo "{\"items\": 9, \"ops\": [$(list 300000 '{"op": "add"}')]}" | kernel operations
echo "{\"sequence\": [$(list 300000 '{"items": &}')]}" | kernel steps
{ rows 10 '{"repeat": 9, "sequence": [' && echo '{"items": 9}' && rows 10 ']}'; } | kernel repeats
letters $((17 * mebibyte)) ' ' | kernel "JSON's size"
letters $((15 * mebibyte)) '[' | kernel "JSON's depth"
echo "[$(list 2000000 0)]" | kernel "JSON's values"
echo "{$(list 100000 '"k&": 0')}" | kernel "JSON's keys"
letters $((300 * mebibyte)) | refused "a file of points" p.jsonl validate
letters $((300 * mebibyte)) | refused "a file of assembly" loop.s predict -d zen4
letters $((300 * mebibyte)) | refused "a log's line" build.log resources
letters $((300 * mebibyte)) | refused "an export's line" run.csv profile
letters $((300 * mebibyte)) | gzip -1 | refused "a packed export's line" run.gz profile
{ printf '{"traceEvents": [{"name": "' && letters $((300 * mebibyte)); } | refused "a trace's text" trace.json profile
echo "{\"traceEvents\": [{\"args\": [$(list 3000000 0)]}]}" | refused "a trace's event" trace.json profile

# grows WHAT USUAL FILE ARGUMENT...: the function make_WHAT writes that file at a size.
grows() {
  printf '%-12s' "$1"
  for size in "$2" $((10 * $2)); do
    rm -f "$3" && "make_$1" $size >made && { [[ -e $3 ]] || mv made "$3"; }
    printf ' %9d: %6.2f s %5.0f MB, status %s' $size $(measured "${@:4}" "$3")
  done
  echo
}
make_csv() { echo 'ID,Kernel Name,Metric Name,Metric Unit,Metric Value' && rows "$1" '&,k&,Duration,us,12.5'; }
make_text() { rows "$1" '  k& (9, 1, 1)x(32, 1, 1), Context 1, Stream 7\n    -------- --- ----\n    Duration  us 1.25'; }
make_trace() { echo "{\"traceEvents\": [$(list "$1" '{"cat": "kernel", "name": "k&", "ts": &, "dur": 1, "args": {"grid": [1, 1, 1]}}')]}"; }
make_sqlite() {
  sqlite3 run.db ".read $here/../../tests/fuzz/sqlite/nsys.sql" \
    "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT k.* FROM CUPTI_ACTIVITY_KIND_KERNEL k, generate_series(1, $1)"
}
make_log() { rows "$1" "ptxas info : Compiling entry function 'k&' for 'sm_80'\nptxas info : Used 32 registers"; }
make_points() { rows "$1" "{\"device\": \"t4\", \"set\": \"s&\", \"time_s\": 1e-4, \"kernel\": {\"items\": &000, \"accesses\": [$read_of]}}"; }
make_steps() { echo "{\"sequence\": [$(list "$1" "{\"name\": \"k&\", \"items\": 1e6, \"accesses\": [$read_of]}")]}"; }
make_assembly() { rows "$1" 'f&:\n.L&:\n addq (%rdi), %rax\n addq $8, %rdi\n decq %rcx\n jne .L&\n ret'; }
make_listing() { echo 'code for sm_90' && rows "$1" 'Function : k&\n/*0000*/ MOV R1, & ;\n/*0010*/ EXIT ;\n..........'; }
grows csv 100000 run.csv profile
grows text 100000 run.txt profile
grows trace 100000 trace.json profile
grows sqlite 100000 run.db profile
grows log 10000 build.log resources
grows points 3000 p.jsonl validate --html page.html
grows steps 400 steps.json predict -d t4 --html page.html
grows assembly 10000 loops.s predict -d zen4 --function f7
grows listing 2000 kernels.sass kernels -d h100-sxm --html page.html
