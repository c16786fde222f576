# counts.sh [TARGET...]: the kernels of kernels.hip, compiled for each of AMD's generations, against arithmetic.
source "$(dirname "$0")/common.sh"
needs_hip
(($# == 0)) || targets=("$@")
source_file=$root/tests/hip/kernels.hip
declare -A cards=([gfx908]=mi100 [gfx90a]=mi210 [gfx942]=mi300x [gfx950]=$(device_for gfx950) [gfx1030]=rx-6900-xt [gfx1100]=rx-7900-xtx [gfx1201]=rx-9070-xt)

# predict FUNCTION GRID BLOCK ARGUMENTS [FLAG...]
predict() { run 0 "$rafter" predict "$target.co" -d "${cards[${target%-*}]}" --function "$1" --grid "$2" --block "$3" --args "$4" --cold --json "${@:5}"; }
line_of() { grep -n "// finds $1" "$source_file" | cut -d: -f1; }
finds() { gives "[.findings[] | select(.id == \"$1\") | .line] | index($(line_of "$1")) != null"; }
fixes() { gives "[.findings[] | select(.note | not) | .id] | unique == $1"; }

four_verdicts() {
  local buffers=in:64MiB,out:64MiB,16777216
  predict alpha 4096 256 $buffers
  gives '.counts.global_load_sectors == 2097152 and .counts.global_store_sectors == 2097152 and .assumptions == [] and
         .dram_read_bytes == 67108864 and .findings[0].id == "at_roof" and (.intensity - 0.25 | fabs) < 0.02'
  predict beta 4096 256 $buffers
  gives '.counts.global_load_sectors == 16777216 and .findings[0].id == "uncoalesced"' && finds uncoalesced
  predict gamma_ 4096 256 $buffers
  gives '.findings[0] | .id == "divergent" and (.evidence | startswith("4.64% of the lanes"))' && finds divergent
  predict alpha 64 64 $buffers
  gives '.findings[0].id == "underfilled" and ([.findings[].id] | index("uncoalesced") == null)'
}

lds() {
  local unpadded=33 wide=12
  [[ $target != gfx950 ]] || unpadded=8.5 wide=8
  [[ $target != gfx1201 ]] || wide=8
  predict 'transpose<1>' 4,4 32,8 in:64KiB,out:64KiB,128
  gives '.counts.shared_passes == 1024'
  predict 'transpose<0>' 128,128 32,8 in:64MiB,out:64MiB,4096
  gives ".counts.shared_passes == 16777216 / 32 * $unpadded" && finds bank_conflicts
  gives '.findings[] | select(.id == "bank_conflicts") | .evidence | contains("from LDS")'
  predict wide_reads 1 64 out:1KiB --shared 2KiB
  gives ".counts.shared_passes == $wide"
}

scratch() {
  predict count_digits 4096 256 digits:4MiB,out:4MiB
  gives '.counts.local_bytes >= 1048576 * 512' && finds local_array
  predict crowded 8 64 in:16KiB,out:2KiB,3
  gives '.counts.global_load_sectors == 8 * 8 * 72 * 3 and .counts.local_bytes > 0 and (tostring | contains("unknown_") | not)'
}

addresses() {
  predict triangle 2,128 64 a:64KiB,out:64KiB,128
  gives '.requested_read_bytes == 4 * 128 * 129 * 130 / 6 and .requested_write_bytes == 2 * 128 * 129'
  predict embed 4194304 64 rows:16MiB,table:64GiB,out:1GiB
  gives '.dram_read_bytes / 1073741824 - 1 | fabs < 0.05'
  head -c 64 /dev/zero >rows.bin
  predict embed 16 64 rows:64=rows.bin,table:1MiB,out:4KiB
  gives '.counts.global_load_sectors == 128 and .assumptions == [] and .dram_read_bytes < 512'
  jq -n "{binary: \"$target.co\", entry: \"calls\", launch: {grid: 4, block: 64}, arguments: [{buffer: \"out\", bytes: 8192}], symbols: {pitch: 8}}" >calls.json
  run 0 "$rafter" predict calls.json -d "${cards[${target%-*}]}" --json
  gives '.counts.global_store_sectors == 256 and (.assumptions | tostring | contains("unknown_") | not)'
  predict neighbours 1 64 out:256,1
  gives '.counts.global_store_sectors == 8 and (.assumptions | tostring | test("unknown_|outside") | not)'
  predict long_tail 4096 256 in:4MiB,out:4MiB
  gives '.dram_read_bytes / 4194304 - 1 | fabs < 0.02'
  predict bounded 4 64 in:1KiB,out:1KiB,640
  gives '.counts.global_load_sectors == 20 and .assumptions == []'
  predict lanes 1 128 wrong:64,$wave
  gives '.counts.global_store_sectors == 0 and .assumptions == []'
  predict lanes 1 128 wrong:64,16
  gives '.counts.global_store_sectors > 0'
}

# Where only some blocks make an access, each byte still moves once.
some_blocks() {
  moves() { gives "[.dram_read_bytes, .dram_write_bytes] | all(. / ($1 * 1048576) - 1 | fabs < 0.05)"; }
  predict concatenate 1048576 256 first:512MiB,second:512MiB,out:1GiB,134217728
  moves 1024
  predict overlap 1048576 256 in:1GiB,out:1GiB,525288,523288
  moves 1024
  predict causal_rows 524288 256 in:2GiB,out:2GiB,1024
  moves 1024
  predict window 128,128,32 256 in:512MiB,out:512MiB,4
  gives '.counts.global_load_sectors / (32 * (4 * 128 - 6) * 32) - 1 | fabs < 0.02'
  predict window 128,128,32 256 in:512MiB,out:512MiB,1
  moves 4
  predict swap_tiles 512,512 32,32 a:1GiB,16384
  moves 1024
}

data() {
  predict either 1 64 in:1KiB,positive:1KiB,negative:1KiB,all:1KiB
  gives '.requested_write_bytes == 512 and .requested_read_bytes == 384'
  says "unknown_branches.*kernels.hip:$(line_of unknown_branches)"
  predict search 1 64 in:4KiB,out:256
  gives '.requested_read_bytes == 1024 and .requested_write_bytes == 256'
  says "unknown_trips.*kernels.hip:$(line_of unknown_trips)"
  predict ragged 1 64 lengths:4,out:4KiB
  gives '.requested_write_bytes == 4 * 256'
  predict checked 1 64 in:256,out:256
  gives '.requested_write_bytes == 256'
  predict total 4 64 in:1KiB,sum:1KiB
  gives '.counts.global_atomic_sectors == 32'
}

for target in "${targets[@]}"; do
  echo "$target"
  wave=32
  [[ $target != gfx9* && $target != *-64 ]] || wave=64
  compile_for "$target" "$source_file"
  run 0 "$rafter" kernels "$target.co" -d "${cards[${target%-*}]}" --json
  gives 'all(.unknown_instructions == [] and .accesses.unread == 0) and
         ([.[] | select(.findings != []) | .name] - ["calls", "neighbours", "wide_reads", "transpose<1>"] | sort) == ["beta", "count_digits", "crowded", "transpose<0>"]'
  four_verdicts
  lds
  scratch
  addresses
  some_blocks
  data
  [[ $target != gfx1030* && $target != *-64 ]] || continue
  predict products 2 64 in:1KiB,out:512,100
  gives ".counts.matrix_multiply_adds == 128 / $wave * 100 * 4096"
done
