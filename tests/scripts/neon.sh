# The NEON microbenchmarks and validation kernels, cross-compiled and run under qemu for their results.
source "$(dirname "$0")/common.sh"
needs aarch64-linux-gnu-g++ qemu-aarch64
mkdir headers && ln -s "$(pkg-config --variable=includedir fmt)/fmt" headers/
compile() { aarch64-linux-gnu-g++ -std=c++20 -Wall -Wextra -Werror -DFMT_HEADER_ONLY -I"$root/include" -I"$root/benchmarks" -isystem headers "$@"; }
compile "$@" -DRAFTER_KERNEL_TABLE=rafter_kernels_neon -c "$root/benchmarks/validation/kernels.cpp"
for file in cpu/{host,core_benchmarks,memory_benchmarks,measure_cpu} validation/{cases,run}; do echo "#include \"$file.cpp\""; done >all.cpp
compile -O1 -static all.cpp "$root/tests/cpu/run_kernels.cpp" "$root/benchmarks/cpu/loops_aarch64.S" kernels.o -o neon
run 0 qemu-aarch64 ./neon
says 'neon: ran [0-9]+ microbenchmarks, checked 2[0-9] kernels'
