# programs.sh cuda|hip [SANITIZED]: `rafter record`, and `predict`, `check` and `reconcile` on what it writes.
source "$(dirname "$0")/../scripts/common.sh"
[[ -f $BUILD/lib/rafter/record_$1.so ]] || { echo "skipped: no headers for $1"; exit 77; }
if [[ $1 == cuda ]]; then
  needs nvcc nvdisasm jq
  card=h100-sxm other=mi210 described='132 units, waves of 32, 80 GiB, 7 blocks' grid=924
  nvcc -arch=sm_90 -cudart shared -o program "$root/tests/record/program.cu"
else
  needs hipcc jq
  card=mi210 other=h100-sxm described='104 units, waves of 64, 64 GiB, 2 blocks' grid=208
  hipcc -std=c++17 -pthread --offload-arch=gfx90a -x hip -o program "$root/tests/record/program.cu"
fi
record() { run "$1" "$rafter" record -d $card --out "$2.json" "${@:3}" -- ./program "$2"; }
predict() { run 0 "$rafter" predict "$1.json" --json "${@:2}"; }
holds() { run 0 cat "$1.json" && gives "$2"; }

# The device, its limits, and 80 GB of its memory.
record 0 device
grep -qx "$described" output && grep -qx refused output && grep -qx "the end" errors || fail "$(cat output errors)"
says 'a launch of scale.* failed, since its grid is empty'
holds device "(has(\"incomplete\") | not) and .sequence[0].fill_bytes == 8e10 and
  (.sequence[1] | .launch.grid[0] == $grid and .arguments == [{buffer: \"buffer1\", bytes: 8e10, offset: 4e10}, 0.5])"

# Uploads steer addresses, until a kernel overwrites them. A dense load of 2^20 floats has 2^17 sectors.
record 0 contents
predict contents
gives '[.steps[] | select(.counts) | .counts.global_load_sectors / 131072] as $s |
  $s[0:3] == [2, 3, 1] and $s[3] > 8 and $s[4] == 4 and $s[5] >= 4 and $s[5] <= 4.75 and $s[6:] == [1, 8]'
gives '[.steps[] | select(.counts) | .assumptions | any(startswith("unknown_addresses"))] | indices(true) == [3]'
# So do pointers in an upload, also where they leave out their buffers' sizes.
jq '.sequence |= [(.[] | select(.name == "by_pointer")) as $reads | $reads.buffers[0] as $view |
  ((.[] | select(.name == "shuffle")) | .launch = {grid: 1, block: 4} | .arguments[0] = $reads.arguments[0] + {offset: 8} | del(.buffers)),
  ($reads | .buffers = ($view.pointers | map(del(.at))) + [$view | .contents[0].bytes = 8 | del(.pointers[].bytes)])]' contents.json >overwritten.json
predict overwritten
gives '.steps[1].assumptions | any(startswith("unknown_addresses"))'
# With no baseline and no budget, a check still fails on a fault.
run 1 "$rafter" check contents.json -d $card --binary program
says 'error: by_pointer.* takes .* sectors per request' 'held to having no fault'
rm contents.data/*.bin
run 2 "$rafter" predict contents.json
says 'contents.data/.*\.bin: cannot be'

# Repeats.
record 0 loops
says 'recorded 10050 launches .* as 3 steps'
predict loops --timeline timeline.json
gives '[.kernels[] | [.name, .runs]] == [["scale", 10000], ["scale_first", 50]] and ((.kernels | map(.share) | add) + .device_idle - 1 | fabs) < 1e-6'
time=$(jq .time_s output)
holds timeline "[.traceEvents[] | select(.args.bound)] | length == 10050 and ((last | .ts + .dur) / 1e6 / $time - 1 | fabs) < 1e-4"
run 2 "$rafter" predict loops.json --timeline loops.json
run 0 "$rafter" check loops.json -d $card --binary program

# Streams and graphs.
record 0 apart && predict apart
gives '(.assumptions | any(startswith("overlapping_streams"))) and .time_s < 0.6 * .kernels[0].duration_s'
record 0 short && predict short
gives '.time_s < 0.2 * .kernels[0].duration_s'
record 0 threads && predict threads
gives '.time_s < 0.3 * .kernels[0].duration_s and (.assumptions | any(test("order between the host")))'
record 0 joined && predict joined
gives '.time_s >= .kernels[0].duration_s'
record 0 diamond && predict diamond
gives '.time_s / .kernels[0].duration_s - 3 / 4 | fabs < 0.02'
record 0 graph --host-launch 1e-3 && predict graph
gives '.kernels[0].runs == 300 and (.host_s - 30e-3 | fabs) < 1e-9 and .bound == "launch"'

# Early ends.
record 134 crash
record 0 refused
says 'a launch of scale.* failed, as it would on the device'
record 3 verify
says 'try --nan'
record 124 hang --timeout 0.5
record 124 converge --timeout 0.5
holds converge '.assumptions == ["unknown_results"]'
for early in crash refused verify hang converge; do
  predict $early
  gives '.incomplete and (.kernels | any(.name == "scale"))'
  run 2 "$rafter" check $early.json -d $card --budget '{"max_time_s": 1000}'
  says 'the recording is incomplete'
  run 2 "$rafter" check $early.json -d $card --binary program --baseline baseline.json --update
  says 'the recording is incomplete'
done
run 143 timeout --foreground --preserve-status 2 "$rafter" record -d $card --out hang.json -- ./program hang
holds hang '.incomplete == "it was interrupted"'
record 0 verify --nan
run 0 "$rafter" check verify.json -d $card --budget '{"max_time_s": 1000}'

# Nothing to record.
touch idle.data && record 2 idle
says "in the way"
rm idle.data && record 2 idle
says 'nothing was recorded of ./program: it never called'
[[ ! -e idle.json ]] || fail "an empty recording was written"
run 2 "$rafter" record -d $card --out idle.json -- ./absent
says 'absent cannot be run'
if [[ -f $BUILD/lib/rafter/record_cuda.so && -f $BUILD/lib/rafter/record_hip.so ]]; then
  run fails "$rafter" record -d $other --out idle.json -- ./program idle
  says "it is a ${1^^} program"
fi
run fails "$rafter" record -d "$([[ $1 == cuda ]] && echo t4 || echo mi100)" --out idle.json -- ./program loops
says 'cannot be launched: the program has no code for'

# A script's processes, one after the other.
run 0 "$rafter" record -d $card --out both.json -- sh -c './program loops && ./program graph'
says 'recorded 10350 launches'

# A trace, as each vendor writes it.
if [[ $1 == cuda ]]; then
  printf '%s\n' 'Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Name' '1000,4000,4096,1,1,256,1,1,"scale(float *, float)"' \
    '6000,500,,,,,,,[CUDA memcpy Host-to-Device]' '9000,2000,4096,1,1,256,1,1,"scale(float *, float)"' '19000,2000,1,1,1,32,1,1,"void other<(int)3>()"'
else
  printf '%s\n' Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Grid_Size_X '"scale(float*, float) [clone .kd]",1000,5000,256,1048576' \
    '"scale(float*, float) [clone .kd]",9000,11000,256,1048576' '"void other<3>()",19000,21000,32,32'
fi >trace.csv
run 0 "$rafter" reconcile loops.json trace.csv -d $card --json
gives '(.measured | (.span_s - 20e-6 | fabs) < 1e-12 and (.gap_share - 0.6 | fabs) < 1e-6) and
  (.kernels[0] | .name == "scale" and .measured_launches == 2 and (.error - (.predicted_s / 10000 / 3e-6 - 1) | fabs) < 1e-9)'
run 0 "$rafter" reconcile loops.json trace.csv -d $card
says 'scale_first .* not in the trace' 'other<.* only in the trace' '10000 launches were predicted'
says 'in the launches that were measured'
run 0 "$rafter" predict loops.json --function scale_first
says '^scale_first on ' 'ledger, per thread'
run 0 "$rafter" predict loops.json --function 's*_first'
says '^scale_first on '
sed -i /scale/d trace.csv
run 2 "$rafter" reconcile loops.json trace.csv -d $card
says 'is it of another program'

# These are slow under the sanitizers.
[[ ${2:-0} == 0 ]] || exit 0
record 0 scattered && predict scattered
gives '[.steps[] | select(.counts) | .dram_read_bytes] | .[1] > 3 * .[0] and .[1] / .[2] > 0.9 and .[1] / .[2] < 1.1'
record 0 counter
predict counter
gives '(.assumptions | any(startswith("sampled_launches"))) and .kernels[0].runs == 1024 and (.requested_read_bytes / (512.5 * 1024 * 65536 * 4) - 1 | fabs) < 0.02'
record 0 slide && predict slide  # the first loop reads 1000 different arrays, and the second always the same
gives '(.assumptions | any(startswith("sampled_launches"))) and (.dram_read_bytes / (1000 * 4 * 1048576) - 1 | fabs) < 0.02'
record 0 nests && predict nests  # it reads 2000 arrays, and one that stays cached; 1000 more are first written
gives '.dram_read_bytes / (2002 * 1048576) - 1 | fabs < 0.05'
record 0 revisit && predict revisit  # what is truly read again stays cached, in an inner loop and in an outer one
gives '.dram_read_bytes / (100 * 4 * (262144 + 4096)) - 1 | fabs < 0.05'
record 0 heavy
predict heavy
gives '.requested_read_bytes > 4 * 64 * 1048576'
record 0 disorder
predict disorder
gives '(.assumptions | any(startswith("reordered_launches"))) and .kernels[0].runs == 100000'
record 0 contents --keep 1MiB
says 'an upload of 4 MiB found no room'
predict contents
gives '[.steps[] | select(.counts)][0].counts.global_load_sectors > 8 * 131072'

record 0 rare && predict rare
gives '.steps[1] | .name == "by_variable" and (.assumptions | any(startswith("unknown_")) | not)'
gives '.steps[-5:] | all(.counts.global_store_sectors == 32) and map(.assumptions | any(startswith("unknown_branches"))) == [true, true, true, true, false]'
record 0 round --keep 5MiB
! grep "found no room" errors || fail "results took up room"
says "^it is still 1$"
predict round
gives '[.steps[] | select(.name == "gather") | .assumptions | any(startswith("unknown_addresses"))] == [true, false]'
record 0 flag
says 'may have read small results'
record 0 unusual
says "^it starts as 2$"
predict unusual
gives '[.steps[] | select(.counts) | [.runs // 1, .counts.global_load_sectors / 131072, (.assumptions | any(test("^unknown_add|^outside")))]] |
  .[0:3] == [[1, 1, false], [5, 2, false], [1, 3, false]] and (.[3][2] | not) and .[4][1] >= 2 and .[4][1] <= 2.25 and .[6][2]'

# Every different launch is guarded.
echo '{"gather": {"max_sectors": 6}}' >budgets.json
run 1 "$rafter" check unusual.json -d $card --binary program --budgets budgets.json
says 'error: gather #2 on .*its budget is sectors'
