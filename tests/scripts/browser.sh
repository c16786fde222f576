# Every kind of page in headless Chromium, wide and at phone width, light and dark. tests/report/inspect.js says what must hold.
source "$(dirname "$0")/common.sh"
needs chromium
examples=$root/tests/examples
points=$root/benchmarks/points/epyc-zen3

sed 's|  out\[.*|\tout[x * n + y] = value;  // <img src=x> \& </code>|' "$examples/transpose.cu" >transpose.cu
sed 's|File "[^"]*"|File "transpose.cu"|' "$examples/transpose.sass" >transpose.sass
echo '{"name": "</title><img src=x> with a very long name, as templates have them", "items": 1000, "ops": [{"op": "gather", "lanes": 8, "invariant": true, "label": "a label that goes on and on and on"}, {"op": "fma", "type": "f64"}, {"op": "div", "type": "f32"}, {"op": "add"}, {"op": "shift"}, {"op": "mul"}, {"op": "branch", "mispredict": 0.2}]}' >odd.json
echo '{"repeat": 100, "sequence": [{"name": "<img src=x>", "time_s": 4e-5}, {"name": "b", "time_s": 2e-3}, {"name": "c", "time_s": 3e-4}]}' >program.json
run 0 "$rafter" predict transpose.sass --grid 128,512 --block 32,8 --args in:64MiB,out:64MiB,4096 --device h100-sxm --html kernel.html
run 0 "$rafter" compare "$examples"/transpose{,_tiled}.json --device mi300x --html pair.html
run 0 "$rafter" rank "$examples"/transpose{,_tiled}.json --device mi300x --no-cache --html ranking.html
run 0 "$rafter" predict odd.json --device zen5 --html odd.html
run 0 "$rafter" predict "$root/tests/released/inputs/loops.s" --function saxpy --footprint 100MB --device zen4 --html loop.html
run 0 "$rafter" predict program.json --device h100-sxm --html program.html
run 0 "$rafter" kernels "$root/tests/compiled/kernels.sass" --device h100-sxm --html library.html
run 0 "$rafter" validate "$points.validation.jsonl" --device "$points.json" --html accuracy.html

# Chromium's window has a least width, so the pages stand in frames.
for page in kernel pair odd loop program library ranking accuracy; do
  printf '<iframe name="%s" src="%s.html" width="%s" height="900"></iframe>\n' $page $page 1200 $page $page 360
done >frames.html
echo "<script src='file://$root/tests/report/inspect.js'></script>" >>frames.html

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync
       --allow-file-access-from-files --user-data-dir="$PWD/profile")
((EUID != 0)) || flags+=(--no-sandbox)
for scheme in 0#dark 1#light; do
  run 0 chromium "${flags[@]}" --blink-settings=preferredColorScheme=${scheme%#*} --dump-dom "file://$PWD/frames.html#${scheme#*#}"
  grep -o '<title>[^<]*' output >>errors || true
  says '<title>16 frames, problems: \[\]'
done
