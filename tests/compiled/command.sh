# The command on compiled kernels, through their listing, with no CUDA tool in reach.
source "$(dirname "$0")/../scripts/common.sh"
needs jq
cp "$root/tests/compiled/kernels.sass" .
without_cuda() { env -u CUDA_PATH PATH=/nowhere "$rafter" "$@" -d h100-sxm; }
launch() { jq -n --arg entry "$1" '{binary: "kernels.sass", $entry, launch: {grid: [4, 4], block: [32, 8]}, cache: "cold",
  arguments: [{buffer: "in", bytes: 65536}, {buffer: "out", bytes: 65536}, 128]} + '"${2:-null}"; }
launch 'transpose<0>' '{budget: {max_bank_conflicts: 1}}' >plain.json
launch 'transpose<1>' '{budget: {max_bank_conflicts: 1}}' >padded.json
flags=(--function 'transpose<0>' --grid 4,4 --block 32,8 --args in:64KiB,out:64KiB,128 --cold)

run 0 without_cuda predict plain.json --json --emit described.json
gives '.counts.shared_passes == 16896 and .assumptions == [] and .ledger[0].file == "kernels.cu"'
time=$(jq .time_s output)
run 0 without_cuda predict kernels.sass "${flags[@]}" --json
gives ".time_s == $time"
run 0 without_cuda predict described.json --json
gives "(.time_s / $time - 1 | fabs) < 1e-9"
run 1 without_cuda check plain.json
run 0 without_cuda check padded.json
run 1 without_cuda check kernels.sass "${flags[@]}" --budget '{"max_time_s": 1e-9}'
jq '.arguments[1].bytes = 1024' padded.json >small.json
run 0 without_cuda check small.json
says 'warning: transpose<1> reaches outside its buffer, kernels.cu:42 \(byte [0-9]+ of out, which has 1024'
run 0 without_cuda compare plain.json padded.json --json
gives '.before.counts.shared_passes > 16 * .after.counts.shared_passes'

# In a sequence and in a point, with a binary that is relative to their file.
mkdir elsewhere
launch 'transpose<1>' '{binary: "../kernels.sass", repeat: 3}' | jq '{sequence: [{name: "transpose<1>", time_s: 1e-6}, .]}' >elsewhere/steps.json
run 0 without_cuda predict elsewhere/steps.json --json
gives '.steps[1].runs == 3 and .steps[1].counts.shared_passes == 1024'
launch 'transpose<1>' '{binary: "../kernels.sass"}' | jq -c '{kernel: ., time_s: 2e-6, measured: "duration"}' >elsewhere/points.jsonl
run 0 without_cuda predict elsewhere/points.jsonl --json
duration=$(jq .duration_s output)
run 0 without_cuda validate elsewhere/points.jsonl --json
gives ".points[0].time_s == $duration"
run 0 without_cuda reconcile padded.json elsewhere/points.jsonl

# A template is a launch that can be read as it stands.
run 0 without_cuda kernels kernels.sass --function 'fil*' --template
cp output template.json
run 0 without_cuda predict template.json
run 0 without_cuda kernels kernels.sass --function boxes --template
gives '.[0].launch.grid == 2'

refuses() { run 2 without_cuda predict "${@:2}" && says "$1"; }
edited() { jq "$1" plain.json >edited.json && echo edited.json; }
refuses 'transpose<0>\(float const\*, float\*, int\) takes 3 arguments, not 2' "$(edited 'del(.arguments[2])')"
refuses 'argument 3 of .* has 8 bytes, and the parameter 4' "$(edited '.arguments[2] = {i64: 1}')"
refuses 'argument 3 of .* whole number' "$(edited '.arguments[2] = 1.5')"
refuses 'argument 1 of .* give a buffer' "$(edited '.arguments[0] = 5')"
refuses 'fits several kernels' "$(edited '.entry = "transpose"')"
says 'transpose<0>' 'transpose<1>'
refuses "has no kernel 'omega'" "$(edited '.entry = "omega"')"
refuses 'cannot launch.*at most 1024 threads' "$(edited '.launch.block = 2048')"
refuses 'cannot launch.*launch.shared does not fit' "$(edited '.launch.dynamic_shared = 300000')"
refuses 'no whole number of clusters' "$(edited '.launch.cluster = 3')"
refuses "unknown symbol 'pich'.*pitch" "$(edited '.symbols = {pich: 1}')"
refuses 'needs its launch' kernels.sass
run 2 "$rafter" predict plain.json -d rtx-4090
says 'no code for sm_89, only for sm_90a'
echo '__global__ void k() {}' >k.cu
refuses "needs NVIDIA's nvcc.*conda" k.cu --grid 1 --block 1

sed 's/ STS / TELEPORT /' kernels.sass >strange.sass
refuses 'kernels.cu:[0-9]+: rafter does not know the instruction TELEPORT' strange.sass "${flags[@]}"
run 0 without_cuda kernels strange.sass --function 'transpose<0>' --json
gives '.[0].unknown_instructions == ["TELEPORT"]'
for lines in 2000 5001; do
  head -n $lines kernels.sass >cut.sass
  refuses 'cut short' cut.sass "${flags[@]}"
done
sed 's/$/\r/' kernels.sass | iconv -t UTF-16 >saved.sass
run 0 without_cuda predict saved.sass "${flags[@]}" --json
gives ".time_s == $time"
