# `rafter check --binary` on a stored listing, and the checks' limits and baselines. It needs no CUDA tool.
source "$(dirname "$0")/../scripts/common.sh"
needs jq
cp "$root/tests/examples/transpose.sass" k.sass
cat >launches.json <<'END'
[{"name": "naive one", "launch": {"grid": [16, 64], "block": [32, 8]},
  "arguments": [{"buffer": "in", "bytes": 1048576}, {"buffer": "out", "bytes": 1048576}, 512], "cache": "cold"}]
END
check() { "$rafter" check --binary k.sass -d h100-sxm "$@"; }
with() { jq "$1" good.json >b.json && check launches.json --baseline b.json "${@:2}"; }

run 1 check
says 'transpose.cu:5: error: transpose on sm_90: sectors rose from 1 to 8 .*take [0-9]+% more time \[uncoalesced\]' 'held to having no fault: 1 error'
run 0 check --baseline unlaunched.json --update
run 0 check --baseline unlaunched.json
run 2 check launches.json
says 'nothing to check'
run 1 check launches.json --baseline unlaunched.json
says 'naive one on h100-sxm is not in the baseline'

# What the baseline records, and what may differ from it.
run 0 check launches.json --baseline good.json --update
run 1 with '.launches[0].counts.global_store_sectors /= 1.03' --json
gives '.holds == false and (.diagnostics[0] | .rule == "global_store_sectors" and .line == 5)'
run 0 with '.launches[0].counts.global_store_sectors /= 1.03' --tolerance 4
run 0 with '.launches[0].counts.global_store_sectors /= 1.01'
run 0 with '.launches[0] |= (.counts.instructions /= 2 | .time_s *= 1.04)'
says 'instructions rose .* the predicted time goes from' 'can be tightened'
run 1 with '.launches[0] |= (.counts.instructions /= 2 | .time_s *= 1.02)'
run 1 with '.launches[0] |= (.counts.instructions /= 2 | .time_s *= 2 | .model = "another" | .code = "edited")'
run 0 with '.launches[0] |= (.counts.instructions /= 2 | .model = "another")'
run 0 with '.launches[0] |= (.dram_bytes /= 2 | .time_s /= 2)'
run 0 with '.launches[0] |= (.dram_bytes /= 2 | .time_s /= 2 | .code = "edited" | .model = "another")'
run 1 with '.launches[0] |= (.dram_bytes /= 2 | .code = "edited")'
says 'dram_bytes rose'
run 1 with '.launches[0].resident_blocks += 1'
run 0 with 'del(.launches[0].counts.instructions)'
says 'warning: .*lacks some figures'
run 0 with '.launches[0].name = "old name"'
run 1 with '.launches += [.launches[0] | .name = "second"]'
says 'second on h100-sxm is in the baseline, but no longer'
run 2 with '.launches[0].counts.instructions = "many"'
says 'b.json: naive one: counts: instructions: must be a number'
run 1 "$rafter" check launches.json --binary k.sass -d gh200 --baseline good.json
says 'the baseline has nothing for gh200'

# An update loses nothing.
cp good.json both.json
run 0 "$rafter" check launches.json --binary k.sass -d gh200 --baseline both.json --update
run 0 check launches.json -d gh200 --baseline both.json
cp good.json kept.json && cp launches.json launches.kept
sed 's/\[32, 8\]/[64, 32]/' launches.json >impossible.json
run 2 check impossible.json --baseline good.json --update --sarif bad.sarif
says 'cannot launch'
grep -q 'cannot launch' bad.sarif || fail "the SARIF does not have the refusal"
run fails bash -c 'ulimit -f 1 && "$@"' - "$rafter" check launches.json --binary k.sass -d h100-sxm -d gh200 --baseline good.json --update
run 2 check --baseline launches.json --update
says 'is no baseline'
run 2 check launches.json --baseline good.json --cache good.json
says 'two purposes'
for other in '{"name": "mine", "kernels": ["a.cu"]}' '{"format": 2, "kernels": []}' 'notes'; do
  echo "$other" >other.json
  run 2 check --baseline other.json --update
  [[ $(<other.json) == "$other" ]] || fail "$other was replaced"
done
sed '2i <<<<<<< HEAD' both.json >merged.json && cp merged.json conflict.json
run 2 check launches.json --baseline merged.json
says 'merge conflict'
run 0 check launches.json --baseline merged.json --update
says 'kept as merged.json.old'
cmp merged.json.old conflict.json
cmp good.json kept.json && cmp launches.json launches.kept

# The cache.
run 0 check launches.json --baseline good.json --cache cache.json
says ' 1 of them not from the cache'
run 0 check launches.json --baseline good.json --cache cache.json
says ' 0 of them not from the cache'
sed 's/\[16, 64\]/[16, 32]/' launches.json >half.json
run 0 check half.json --baseline good.json --cache cache.json
says ' 1 of them not from the cache' 'warning: .*covers less data'
jq '.launches[0].faults = {}' good.json >b.json
run 1 check half.json --baseline b.json
says 'transpose.cu:5: error: .*uncoalesced'
sed 's/"counts"/"cnts"/' cache.json >cut.json
run 0 check launches.json --baseline good.json --cache cut.json

# No limit is dropped.
budgets() { echo "$1" >budgets.json && check "${@:2}" --budgets budgets.json; }
run 0 budgets '{"naive*": {"max_time_s": 1, "t4": {"max_time_s": 0}}}' launches.json
says 'for t4 is not held' 'held to 1 limit: passed'
run 1 budgets '{"*": {"h100-sxm": {"max_sectors": 4}}}' launches.json
says 'transpose.cu:5: error: naive one on h100-sxm: its budget is sectors at most 4.*a store to out'
run 1 budgets '{"renamed": {"max_time_s": 1}}' launches.json
run 2 budgets '{"*": {"max_time_s": 1}}' --baseline unlaunched.json
says 'needs a launch'
for bad in '{}' '{"*": {}}' '{"*": {"max_time_s": null}}' '{"*": {"bound": null, "max_uops": 99}}' '{"*": {"h100-smx": {"max_time_s": 1}}}'; do
  run 2 budgets "$bad" launches.json
done
echo '{"items": 1e9, "budget": {"max_time_s": null, "max_uops": 4}, "ops": [{"op": "add", "count": 1}]}' >null.json
run 2 "$rafter" check null.json -d t4
says 'max_time_s is null'
run 0 "$rafter" predict null.json -d t4
run 2 check launches.json --baseline good.json --tolerance nan
jq '. + [.[0] | .name = "naive-one"]' launches.json >alike.json
run 2 check alike.json --header k.hpp
says 'name in C\+\+, naive_one'
jq '. + [.[0] | .name = "elsewhere" | .devices = ["t4"]]' launches.json >two.json
run 0 check two.json --baseline good.json
says 'warning: elsewhere is only for other devices'
for flag in --max-cycles --max-uops --budget --min-vector-bits; do
  run 2 "$rafter" check "$root/tests/examples/transpose.json" -d t4 $flag ""
  says 'the value is empty'
done

# Resources: the compiler comes first, and a large baseline can be read back.
log() { awk -v n="$1" -v name="$2" 'BEGIN { for (i = 0; i < n; ++i) printf "ptxas info : Compiling entry function \047%s%d\047 for \047sm_80\047\nptxas info : Used 32 registers\n", name, i }'; }
log 2 old >old.log && log 2 new >new.log
run 2 "$rafter" resources old.log --baseline ""
run 0 "$rafter" resources old.log --baseline r.json --update --compiler "NVIDIA 12.4"
run 1 "$rafter" resources new.log --baseline r.json --compiler "NVIDIA 13.0" --brief
head -n 1 errors | grep -q 'compiler has changed from NVIDIA 12.4 to NVIDIA 13.0' || fail "$(cat errors)"
says 'old1 on sm_80 is in the baseline.*nearest is new1' 'examined 2 kernels in 1 report; held to the baseline: 4 errors'
run 2 check --baseline r.json
says 'is a baseline of `rafter resources`'
run 2 "$rafter" resources old.log --baseline good.json --update
{ head -c 17000000 /dev/zero | tr '\0' ' ' && cat r.json; } >large.json
run 0 "$rafter" resources old.log --baseline large.json
echo "ptxas info : (C7510) Potential Performance Loss: wgmma is serialized in the function '_Z1kv'" >>old.log
run 0 "$rafter" resources old.log
says "warning: ptxas: wgmma is serialized in the function 'k\(\)'"
