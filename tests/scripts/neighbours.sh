# The headers work beside Windows's macros, without GCC's builtins, and in files with and without exceptions.
source "$(dirname "$0")/common.sh"
flags=(-std=c++20 -Wall -Wextra -Werror -I"$root/include" -isystem /usr/include/eigen3)

cat >macros.hpp <<'END'
#include <cstddef>
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
END
# A header that needs the macros out of its way must see to that itself, whichever is included first.
cd "$root/include"
for header in $(grep -rlP '\b(min|max)\(|^[^/"]*\b(near|far|small)\b[^"]*$|^#include <(?!rafter/|cstd|type_traits|utility)' --include='*.hpp' rafter); do
  [[ $(grep -c -e '^#include <rafter/base/hide_macros.inc>' -e '^#include <rafter/base/restore_macros.inc>' "$header") == 2 ]] ||
    fail "$header must hide and restore the macros"
done
cd "$scratch"
{
  cat macros.hpp
  (cd "$root/include" && find rafter -name '*.hpp' ! -name catch2.hpp | sort -r | sed 's/.*/#include <&>/')
  echo 'small letter = max(min(1, 2), 0);'
} >beside.cpp
run 0 "$CXX" "${flags[@]}" -fsyntax-only beside.cpp

cat >portable.cpp <<'END'
#include <rafter/devices/catalogue.hpp>
#include <rafter/trace.hpp>
using namespace rafter;
constexpr auto gather = [](auto t, auto index, auto table, auto out) { out[t.global_x()] = table[index[t.global_x()]]; };
constexpr auto k = trace("k", gather, items(1 << 22), {}, buffer<int>("index"), buffer<int>("table", data_size(3e7)), buffer<int>("out"));
int main() { std::printf("%.9g %.9g\n", predict(k, devices::h100_sxm).time.value, predict(k, devices::zen4).time.value); }
END
run 0 "$CXX" "${flags[@]}" portable.cpp -o usual
run 0 "$CXX" "${flags[@]}" -DRAFTER_NO_BUILTINS portable.cpp -o portable
[[ $(./usual) == $(./portable) ]] || fail "the portable path gives $(./portable), not $(./usual)"
"$CXX" "${flags[@]}" -DRAFTER_NO_BUILTINS -E portable.cpp |
  awk '/^# [0-9]+ "/ { ours = $3 ~ /rafter\// } ours && /__builtin_[a-z]/ { print; found = 1 } END { exit found }' || fail "a builtin is left"

predicts='#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>
using namespace rafter;
static double seconds(long n) { return predict(kernel("k", items(n), reads<float>("x")), devices::l40).time.value; }'
echo "$predicts"'double without(long n) { return seconds(n); }' >without.cpp
echo "$predicts"'int main(int count, char**) try { return seconds(count - 1) > 0; } catch (const error& e) { std::puts(e.what()); }' >with.cpp
echo 'double without(long); int main(int count, char**) { return without(count - 1) > 0; }' >alone.cpp
run 0 "$CXX" "${flags[@]}" -fno-exceptions -fno-rtti -c without.cpp
run 0 "$CXX" "${flags[@]}" without.o with.cpp -o mixed
run 0 ./mixed
says 'items must be at least 1'
run 0 "$CXX" "${flags[@]}" -fno-exceptions without.o alone.cpp -o alone
run fails ./alone
says '^rafter: items must be at least 1'
