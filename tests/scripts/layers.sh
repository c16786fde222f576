# A folder includes only from rows above its own, libraries stay in their folders, and the core stays light.
source "$(dirname "$0")/common.sh"
cd "$root/include/rafter"
rows=(base "kernel device" devices observe trace model analysis "measure fit" text program isa io report)

# A header that has moved leaves one at its old path, which may include from any row but holds nothing else.
forwards() { [[ $(head -n 1 "$1") == "// Forwards"* ]]; }

above=""
for row in "${rows[@]}"; do
  for folder in $row; do
    [[ -d $folder ]] || continue
    for header in $(find "$folder" -type f); do
      if forwards "$header"; then
        if grep -vE '^(//|#pragma once$|#include <|$)' "$header"; then fail "$header does more than forward"; fi
      elif grep -E '^#include <rafter/' "$header" | grep -vE "<rafter/((${above}${folder})/|version.hpp)"; then
        fail "$header includes from a later row"
      fi
    done
  done
  above+="${row// /|}|"
done
for folder in */; do [[ "|$above" == *"|${folder%/}|"* ]] || fail "$folder is in no row"; done

only_in() { if grep -rlE "#include <$1" . | grep -vE "^\./($2)"; then fail "$1 belongs in $2"; fi; }
only_in Eigen fit/
only_in nlohmann io/
only_in fmt/ 'text/|program/|isa/|io/|report/'
only_in catch2 catch2.hpp

printf '#include <rafter/trace.hpp>\n#include <rafter/devices/catalogue.hpp>\n' | "$CXX" -std=c++20 -I.. -M -x c++ - >"$scratch/used"
if grep -E '/(cmath|string|vector|algorithm|stdexcept|chrono|optional|memory|functional)( |$)' "$scratch/used"; then fail "the core includes a heavy header"; fi
