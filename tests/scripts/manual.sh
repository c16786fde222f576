# Every C++, CUDA and JSON block of the manual works; its CMake lines are the consumers'; its error text is real.
source "$(dirname "$0")/common.sh"
needs jq
pages=("$root"/{README.md,include/manual/reference/describing.md,include/manual/models.md,include/manual/figures.md,include/manual/reference/cmake.md,include/manual/contributing.md})
blocks() { awk -v fence="\`\`\`$1" '$0 == "```" { on = 0 } on { print } $0 == fence { on = 1 }' "${@:2}"; }

# The blocks of one page continue each other.
cp "$root/benchmarks/points/epyc-zen3.hpp" box.hpp && sed -i 's/epyc_zen3/box/' box.hpp
printf '#include <rafter/kernel/compiled.hpp>\nnamespace rafter::compiled { inline constexpr compiled_resources kernels_resources[] = {{"decode", "sm_75", 9}}; }\n' >kernels_resources.hpp
for page in "${pages[@]}"; do
  blocks cpp "$page" >page.cpp
  run 0 "$CXX" -std=c++20 -fsyntax-only -Wall -Werror -I"$root/include" page.cpp
  blocks cuda "$page" >kernel.cu
  if [[ -s kernel.cu ]] && command -v nvcc >/dev/null; then
    awk '/<rafter\/(catch2|report|io)/ { exit } { print }' page.cpp | cat - kernel.cu >page.cu
    run 0 nvcc -std=c++20 -ptx -I"$root/include" page.cu
  fi
done

while read -r document; do
  echo "$document" >block.json
  if jq -e 'has("kernel")' block.json >/dev/null; then
    cp block.json block.jsonl && run 0 "$rafter" validate block.jsonl
  elif jq -e 'has("items") or has("sequence")' block.json >/dev/null; then
    run 0 "$rafter" predict block.json --device h100-sxm
  else
    run 0 "$rafter" devices block.json
  fi
done < <(blocks json "${pages[@]}" | jq -c .)

while read -r line; do
  grep -rqF -e "$line" "$root/tests/consumer" || fail "no consumer has the line: $line"
done < <(blocks cmake "${pages[@]}")

blocks cpp "$root/README.md" | sed 's/300_us/200_us/' >broken.cpp
run fails env LC_ALL=C g++ -std=c++20 -fsyntax-only -I"$root/include" broken.cpp
shown=$(blocks text "$root/README.md" | tr -d ' \n' | grep -o 'budget_broken<.*dram>>')
tr -d ' \n' <errors | grep -qF -e "$shown" || { cat errors; fail "the README's error text is out of date"; }
