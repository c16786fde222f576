# Every kind of file that holds HIP kernels gives the same counts, and every bad one is refused by its cause.
source "$(dirname "$0")/common.sh"
needs_hip
cp "$root"/tests/checks/kernels/{transpose,columns}.cu .
sed '1i #include <hip/hip_runtime.h>' transpose.cu >"a tile.hip"
clang() { run 0 without_headers clang++-19 -w --offload-arch=gfx90a "$@"; }
launch=(--function transpose --grid 16,16 --block 32,8 --args in:1MiB,out:1MiB,512)
predict() { run "$1" "$rafter" predict "$2" -d "${device:-mi210}" "${launch[@]}" "${@:3}"; }
reads() {
  predict 0 "$@" --json
  gives '.counts | .global_load_sectors == 32768 and .global_store_sectors == 32768 and .shared_passes == 16384'
}
refused() { predict 2 "$1" && says "${@:2}"; }

kinds() {
  clang transpose.cu --cuda-device-only -c -o bundle.hipfb
  clang transpose.cu --cuda-device-only --no-gpu-bundle-output -c -o plain.hsaco
  clang transpose.cu --cuda-device-only --no-gpu-bundle-output -mcode-object-version=4 -c -o version4.co
  clang transpose.cu --cuda-device-only --no-gpu-bundle-output -gline-tables-only -S -o device.s
  clang transpose.cu --offload-arch=gfx1100 --cuda-device-only --gpu-bundle-output -S -o bundled.s
  clang transpose.cu --offload-arch=gfx1100 -fPIC -c -o transpose.o
  clang transpose.cu --offload-arch=gfx1100 --offload-compress -fPIC -c -o compressed.o
  clang columns.cu --offload-compress -fPIC -c -o columns.o
  grep -q CCOB compressed.o || fail "the bundle is not compressed"
  ar rc archive.a columns.o transpose.o
  run 0 "$CXX" -shared columns.o compressed.o -o library.so
  run 0 llvm-mc-19 -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj device.s -o relocatable.o
  sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' device.s >windows.s
  for file in bundle.hipfb plain.hsaco version4.co device.s windows.s bundled.s relocatable.o transpose.o compressed.o archive.a library.so "a tile.hip"; do
    echo "$file" && reads "$file"
  done
  for file in bundled.s library.so; do device=rx-7900-xtx reads $file; done
  run 0 "$rafter" kernels library.so -d mi210 --json
  gives '[.[].name] | sort == ["columns", "transpose"]'

  run 0 without_headers clang++-19 transpose.cu --offload-arch=gfx11-generic -mcode-object-version=6 --cuda-device-only -c -o generic.co
  device=rx-7900-xtx reads generic.co

  without_headers clang++-19 transpose.cu --offload-arch=gfx90a:xnack{+,-} -c -o both.o
  reads both.o

  mkdir triton && cp plain.hsaco triton/transpose.hsaco
  echo '{"name": "transpose", "num_warps": 4, "warp_size": 64, "shared": 1024, "target": {"backend": "hip"}}' >triton/transpose.json
  run 0 "$rafter" kernels triton -d mi210 --json
  gives 'length == 1 and .[0].name == "transpose"'
}

separate() {
  clang transpose.cu -fgpu-rdc -fPIC -c -o separate.o
  refused separate.o 'with -fgpu-rdc, only the linked program has them'
  run 0 clang++-19 --offload-arch=gfx90a -fgpu-rdc --hip-link -nogpulib -no-hip-rt -shared separate.o -o linked.so
  reads linked.so
}

by_hand() {
  local source=$root/tests/hip/by_hand.s
  run 0 "$rafter" predict "$source" -d mi210 --grid 100000 --block 64 --args flag:4,out:4KiB --json
  gives '(.counts.global_store_sectors / (100000 * 64 * 4) - 1 | fabs) < 0.5 and (.assumptions | tostring | contains("unknown_trips"))'
  run 0 "$rafter" kernels "$source" -d mi210
  says "uncoalesced \(by_hand.s:$(grep -n 'finds uncoalesced' "$source" | cut -d: -f1)\)"
  # What no compiler writes: a ticket from a scalar atomic, and lanes side by side in LDS.
  sed -e 's/group_segment_fixed_size: 0/group_segment_fixed_size: 512/; s/^.amdhsa_kernel.*/&\n.amdhsa_group_segment_fixed_size 512/' \
    -e 's/^  s_endpgm/s_atomic_add s3, s[4:5], 0 glc\ns_store_dword s3, s[6:7], 4092\ns_mov_b32 m0, 128\nds_write_addtid_b32 v0 offset:128\nds_read_addtid_b32 v1\n&/' "$source" >rare.s
  run 0 "$rafter" predict rare.s -d mi210 --grid 1 --block 64 --args flag:4,out:4KiB --json
  gives '.counts.shared_passes == 4 and (.assumptions | tostring | contains("outside") | not)'
  for edit in s/4092/4096/ s/offset:128/offset:132/; do
    sed $edit rare.s >beyond.s
    run 0 "$rafter" predict beyond.s -d mi210 --grid 1 --block 64 --args flag:4,out:4KiB && says outside
  done
  sed 's/v_lshlrev_b32/v_lshlrevv_b32/' "$source" >typo.s
  refused typo.s 'typo.s:9:.*invalid instruction'
  sed 's/s_add_i32 s2, again, 4/s_mov_b32 s2, s4/' "$source" >lost.s
  run 2 "$rafter" predict lost.s -d mi210 --grid 1 --block 64 --args flag:4,out:4KiB && says 'cannot tell where this jump leads'
  sed '/^.amdgpu_metadata/,$d' "$source" >bare.s
  refused bare.s 'has no metadata'
}

bad() {
  device=mi300x refused transpose.o 'no code for gfx942, only for gfx1100, gfx90a; compile it with --offload-arch=gfx942'
  for file in plain.hsaco bundle.hipfb device.s transpose.o; do device=h100-sxm refused $file "only for AMD's GPUs"; done
  device=h100-sxm refused "a tile.hip" 'is a HIP source'
  refused "$root/tests/fuzz/launch/transpose.cubin" "only for NVIDIA's GPUs"
  for file in plain.hsaco bundle.hipfb transpose.o; do
    head -c 3000 $file >cut && refused cut 'cut short'
  done
  llvm-objdump-19 -d plain.hsaco >dump.s && refused dump.s 'is a disassembly'
  echo 'int f();' >host.c && "$CXX" -c -x c++ host.c -o host.o && refused host.o 'holds no HIP kernel'
  cp plain.hsaco old.co && printf '\1' | dd of=old.co bs=1 seek=8 conv=notrunc status=none && refused old.co 'version 3 or older'
  echo '__global__ void transpose(' >broken.hip && refused broken.hip 'broken.hip:1:.*error'
  run 2 env PATH=/nowhere "$rafter" predict plain.hsaco -d mi210 "${launch[@]}" && says "needs LLVM's llvm-objdump"
  HIPCXX=no-such-hipcc refused "a tile.hip" 'needs no-such-hipcc'
  launch[5]=64,32 && refused plain.hsaco 'a workgroup of 2048 threads.*cannot launch' && launch[5]=32,8

  run 0 hipcc -O0 --offload-arch=gfx90a --cuda-device-only -c "a tile.hip" -o debug.co
  run 2 "$rafter" check --binary debug.co -d mi210 --baseline debug.json --update
  says 'built with -G or -O0'
}

assertion() {
  printf '%s\n' '#include <hip/hip_runtime.h>' '#include <cassert>' \
    '__global__ void k(int* out, int n) { assert(threadIdx.x < n); out[threadIdx.x] = 1; }' >assert.hip
  run 0 hipcc -O3 --offload-arch=gfx90a --cuda-device-only -c assert.hip -o assert.co
  run 0 "$rafter" predict assert.co -d mi210 --grid 1 --block 64 --args out:256,64
  run 2 "$rafter" predict assert.co -d mi210 --grid 1 --block 64 --args out:256,63
  says 'fails an assertion'
}

# The same instructions read another table, which only the baseline's digest tells.
tables() {
  echo '__constant__ int a[2] = {1, 1}, b[2] = {32, 32}; __global__ void k(int* out) { out[threadIdx.x * TABLE[1]] = 1; }' >table.hip
  for table in a b; do clang table.hip -DTABLE=$table --cuda-device-only -c -o $table.co; done
  run 0 "$rafter" check --binary a.co -d mi210 --baseline table.json --update
  run 1 "$rafter" check --binary b.co -d mi210 --baseline table.json
}

commands() {
  sed 's/tile_side + 1/tile_side/' "a tile.hip" >unpadded.hip
  predict 0 unpadded.hip
  says 'workgroups per CU' 'a wavefront' 'more VGPRs' 'LDS passes' 'bank_conflicts \(unpadded.hip:16\)' 'rocprof: .*LDS'
  ! grep -iE 'warp|\bSMs?\b|shared memory|Nsight' output || fail "NVIDIA's words"
  for name in "a tile" unpadded; do
    jq -n --arg name "$name" '{$name, binary: "\($name).hip", launch: {grid: [128, 128], block: [32, 8]},
      arguments: [{buffer: "in", bytes: 67108864}, {buffer: "out", bytes: 67108864}, 4096]}' >"$name.json"
  done
  run 0 "$rafter" compare "a tile.json" unpadded.json -d mi210
  says 'unpadded' 'bound by LDS'
  printf '%s\n' 'KernelName,DurationNs,FETCH_SIZE,WRITE_SIZE' '"transpose(float const*, float*, int)",110000,65536,65536' >results.csv
  run 0 "$rafter" reconcile "a tile.json" results.csv -d mi210
  says 'DRAM read +67.1 MB +67.1 MB' 'bound by dram" survives'
}

kinds
separate
by_hand
bad
assertion
tables
commands
