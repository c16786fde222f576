# The reports in headless Chromium, wide and at phone width: no label is cut off or covered, and the toggle works.
source "$(dirname "$0")/common.sh"
needs chromium
examples=$root/tests/examples
points=$root/benchmarks/points/epyc-zen3
echo '{"name": "</title><img src=x> with a very long name, as templates have them", "items": 1000, "ops": [{"op": "gather", "lanes": 8, "invariant": true, "label": "a label that goes on and on and on"}, {"op": "fma", "type": "f64"}, {"op": "div", "type": "f32"}, {"op": "add"}, {"op": "shift"}, {"op": "mul"}, {"op": "branch", "mispredict": 0.2}]}' >odd.json
run 0 "$rafter" compare "$examples"/transpose{,_tiled}.json --device mi300x --html pair.html
run 0 "$rafter" predict odd.json --device zen5 --html odd.html
run 0 "$rafter" validate "$points.validation.jsonl" --device "$points.json" --html accuracy.html

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --user-data-dir="$PWD/profile")
((EUID != 0)) || flags+=(--no-sandbox)
for page in pair odd accuracy; do
  for width in 1100 360; do
    # Chromium's window has a least width, so the page is narrowed instead.
    { grep -v Content-Security-Policy $page.html; echo "<style>body{width:${width}px}</style><script>"; sed "s/document.documentElement.scrollWidth > innerWidth/document.body.scrollWidth > $width/" "$root/tests/report/inspect.js"; echo '</script>'; } >inspected.html
    run 0 chromium "${flags[@]}" --window-size=1200,900 --dump-dom "file://$PWD/inspected.html"
    grep -o '<title>[^<]*' output | head -1 >errors && : >output
    says '<title>[1-9][0-9]* charts, problems: \[\]'
  done
done
