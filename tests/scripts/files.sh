# files.sh SANITIZED: the files that users have, and the files that rafter must leave alone.
source "$(dirname "$0")/common.sh"
needs jq
cp "$root"/tests/examples/transpose.{json,sass,cu} "$root"/tests/released/inputs/{loops.s,build.log} .
echo '{"binary": "transpose.sass", "launch": {"grid": [4, 16], "block": [32, 8]}, "arguments": [{"buffer": "in", "bytes": 65536}, {"buffer": "out", "bytes": 65536}, 128]}' >launch.json
echo '{"id": "card", "arch": "sm_86", "units": 84, "clock_mhz": 1800, "dram_gbs": 768, "l2_mib": 6}' >card.json
printf '%s\n' '// on Monday' '/* with the door' '   open */' '{"time_s": 0.002, "kernel": {"items": 268435456, "accesses": [{"buffer": "a", "kind": "read", "bytes": 4}]}} // twice' >points.jsonl
ln loops.s hard.s && ln -s transpose.json soft.json

# No output replaces an input, under any of its names, or one that another file names.
md5sum ./*.* >sums
while read -r command; do
  run 2 "$rafter" $command
  says 'would replace the input'
done <<END
predict loops.s --function saxpy -d zen4 --emit ./hard.s
predict transpose.json -d t4 --html soft.json
predict launch.json -d h100-sxm --emit transpose.sass
predict launch.json -d h100-sxm --html transpose.cu
compare transpose.json -d t4 --against card.json --html card.json
rank transpose.json -d t4 --html transpose.json
devices card.json --header card.json
fit points.jsonl -d card.json --out card
calibrate cuda -d card.json --out card
validate points.jsonl -d t4 --html points.jsonl
resources build.log --header build.log
resources build.log --baseline new.json --sarif build.log --update
END
run 2 "$rafter" predict launch.json -d h100-sxm --emit twice --html twice
says 'given for two purposes'
md5sum --quiet -c sums

# An output is written through its link, and keeps its permissions.
echo old >real.html && chmod 600 real.html && ln -s real.html link.html
run 0 "$rafter" predict transpose.json -d t4 --html link.html
[[ -L link.html && $(stat -c %a real.html) == 600 && $(head -c 9 real.html) == '<!doctype' ]] || fail "the link was not followed"

echo kept >log
"$rafter" predict transpose.json -d t4 --html /dev/stdout >>log
[[ $(head -n 1 log) == kept ]] && grep -q '^transpose on t4' log || fail "the log was replaced"
run 2 "$rafter" predict transpose.json -d t4 --html x-roofline.svg --svg x
says 'given for two purposes'
run 2 "$rafter" profile <(printf 'Name,Duration (ns)\nk,\e]0;x\a\n')
says "'[?].0;x[?]' is not a number"

run 0 "$rafter" validate points.jsonl -d a40 --json
gives '.sets[-1].points == 1'
run 0 "$rafter" sweep transpose.json -d t4 --vary items --from 1e3 --to 2.0e3 --json
gives '.variants[0].rows | length == 2'
run 2 "$rafter" sweep transpose.json -d t4 --vary items --from 1.5 --to 8

printf '%s\n' "1>ptxas info : Compiling entry function '_Z1av' for 'sm_86'" "  12:2>ptxas info : Compiling entry function '_Z1bv' for 'sm_86'" \
  'ptxas info : Used 32 registers' '1>ptxas info : Used 64 registers' >parallel.log
run 0 "$rafter" resources parallel.log --json
gives 'map({(.kernel): .registers}) | add == {"a()": 64, "b()": 32}'

# A compiled kernel's counts stand beside the profiler's, and a measurement of other work is refused.
printf '%s\n' 'ID,Kernel Name,Metric Name,Metric Unit,Metric Value' '0,"transpose(float const *, float *, int)",l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum,sector,8192' >counts.csv
run 0 "$rafter" reconcile launch.json counts.csv -d h100-sxm --json --html beside.html
gives '.counts == [{kernel: "transpose", count: "global_store_sectors", predicted: 16384, measured: 8192}]'
grep -q '+100.0%' beside.html || fail "the page lacks the counts"
echo '{"benchmarks": [{"name": "transpose", "real_time": 1e6, "cpu_time": 1e6, "items_per_second": 4096e3}]}' | gzip >small.json.gz
run 2 "$rafter" reconcile transpose.json small.json.gz -d t4
says 'processes 4096 items in its time'
run 2 "$rafter" reconcile transpose.json <(echo '{"benchmarks": [{"name": "transpose", "real_time": 900}]}') -d t4
says 'did less work'
head -c 30 small.json.gz >cut.json.gz
run 2 "$rafter" profile cut.json.gz
says 'cannot be unpacked'
cp card.json run.ncu-rep
run 2 "$rafter" profile run.ncu-rep
says 'ncu --import'

if command -v script >/dev/null; then
  in_terminal() { script -qec "TERM=xterm $* $rafter predict transpose.json -d t4" /dev/null </dev/null; }
  [[ $(in_terminal NO_COLOR=) == *$'\e[36mbound by'* && $(in_terminal NO_COLOR=1) != *$'\e'* ]] || fail "colour is wrong on a terminal"
fi

# An export streams: holding these launches would take twice the memory that is allowed. ASan cannot run under such a limit.
[[ $1 == 0 ]] || exit 0
rows() { seq 500000 | sed "s/.*/$1/"; }
streams() { (ulimit -v 150000 && "$rafter" profile /dev/stdin --csv) | tail -n 1 >output; says '^1.25e-05,.*k500000'; }
{ echo 'ID,Kernel Name,Metric Name,Metric Unit,Metric Value' && rows '&,k&,Duration,us,12.5'; } | streams
{ echo '{"traceEvents": [' && rows '{"cat": "kernel", "name": "k&", "dur": 12.5},' && echo '{}]}'; } | tr -d '\n' | streams
