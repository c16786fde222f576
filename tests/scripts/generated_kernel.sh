# Every field of a description survives being written as C++.
source "$(dirname "$0")/common.sh"
cat >write.cpp <<'END'
#include <rafter/io/kernel_cpp.hpp>
#include "io/every_field.hpp"
int main() { fmt::print("{}", rafter::io::kernel_header(rafter::view(every_field))); }
END
cat >read.cpp <<'END'
#include "generated.hpp"
#include "io/every_field.hpp"
static_assert(same_description(rafter::described::every_field_kernel, every_field, false));
END
run 0 "$CXX" -std=c++20 -I"$root/include" -I"$root/tests" write.cpp -lfmt -o write
./write >generated.hpp
run 0 "$CXX" -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I"$root/include" -I"$root/tests" read.cpp
