# Programs written against release 0.1.0, and files that it wrote, work as they did. Mend the library, never them.
source "$(dirname "$0")/../scripts/common.sh"
needs jq pkg-config
cp -r "$root"/tests/released/{inputs,programs,written} .
compile() { run 0 "$CXX" -std=c++20 -Wall -Wextra -Werror -I"$root/include" "$@"; }

compile programs/compile_time.cpp -o compile_time
run 0 ./compile_time
compile programs/run_time.cpp -o run_time $(pkg-config --cflags --libs eigen3 fmt | sed 's/-I/-isystem /g')
run 0 ./run_time
compile -fsyntax-only programs/generated.cpp

# It stands in for the catalogue's own fitted.hpp, so it is compiled alone.
printf '#include "written/catalogue.hpp"\nstatic_assert(rafter::devices::fitted::a40.dram_read.from == rafter::origin::fitted);\n' >catalogue.cpp
compile -fsyntax-only catalogue.cpp

# Every figure of a stored device is read back. New ones may join them.
for device in host card mi300x; do
  run 0 "$rafter" devices written/$device.json --json
  gives --slurpfile stored written/$device.json '. as $now | $stored[0] | [paths(scalars) as $at | getpath($at) == ($now | getpath($at))] | all'
done

run 0 "$rafter" predict written/saxpy.json --device written/host.json --json
gives '.uops == 5 and .device == "host"'
run 0 "$rafter" check written/mixed.json --device written/host.json --max-uops 11.5
run 1 "$rafter" check written/mixed.json --device written/host.json --max-uops 11.4
run 0 "$rafter" validate written/validation.jsonl --device written/host.json --json
gives '.sets[-1].points == 107'
run 0 "$rafter" validate written/every_key.jsonl --json
gives '.points[0] | .device == "h100-sxm" and .measured_s == 0.00125'

run 0 "$rafter" resources inputs/build.log --baseline written/baseline.json
sed 's/Used 40 registers/Used 48 registers/' inputs/build.log >grown.log
run 1 "$rafter" resources grown.log --baseline written/baseline.json
says "registers rose to 48 from the baseline's 40"
