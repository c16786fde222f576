# A folder includes only from rows above its own, libraries stay in their folders, and the core stays light.
source "$(dirname "$0")/common.sh"
cd "$root/include/rafter"
rows=(base "kernel device" devices trace model analysis measure fit io report)

above=""
for row in "${rows[@]}"; do
  for folder in $row; do
    wrong=$(grep -rE '^#include <rafter/' "$folder" | grep -vE "<rafter/(${above}${folder})/" || true)
    [[ -z $wrong ]] || fail "includes from a later row: $wrong"
  done
  above+="${row// /|}|"
done
for folder in */; do [[ "|$above" == *"|${folder%/}|"* ]] || fail "$folder is in no row"; done

only_in() { if grep -rlE "#include <$1" . | grep -vE "^\./($2)"; then fail "$1 belongs in $2"; fi; }
only_in Eigen fit/
only_in nlohmann io/
only_in fmt/ 'io/|report/'
only_in catch2 catch2.hpp

printf '#include <rafter/trace.hpp>\n#include <rafter/devices/catalogue.hpp>\n' | "$CXX" -std=c++20 -I.. -M -x c++ - >"$scratch/used"
if grep -E '/(cmath|string|vector|algorithm|stdexcept|chrono|optional|memory|functional)( |$)' "$scratch/used"; then fail "the core includes a heavy header"; fi
