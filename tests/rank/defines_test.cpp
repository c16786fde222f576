#include <rafter/io/defines.hpp>

#include "support.hpp"

TEST_CASE("an expression has the value that C gives it") {
  const io::detail::named_values values{{"X", "48"}, {"ZERO", "0"}, {"TYPE", "float"}, {"OCTAL", "0200"}};
  const auto value = [&values](std::string_view text) { return io::detail::evaluate(text, values); };
  CHECK(value("(4096 + X - 1) / X") == 86);
  CHECK(value("100 - 10 - 1 + 2 * 3 % 4") == 91);
  CHECK(value("-7 / 2") == -3);
  CHECK(value("1 << 4 + 1 >> 2") == 8);
  CHECK(value("X <= 48 && X >= 48 && !(X < 48) && X != 47 && X > 1 == 1") == 1);
  CHECK(value("X != 48 || X == 47 || X >= 49") == 0);
  CHECK(value("ZERO == 0 || X % ZERO == 0") == 1);
  CHECK(value("(X & 0x10 | 1 ^ 3) + ~0 + (-7 >> 1) + 2UL") == 15);
  CHECK(value("ZERO ? X / ZERO : X > 9 && !(X & 1) ? 5 : 6") == 5);
  CHECK(io::detail::with_expressions_evaluated("OCTAL,X>1?2:3,a:X?4:8", values) == "128,2,a:4");
  CHECK(io::detail::with_expressions_evaluated("A,B,0200",
                                               {{"A", "9007199254740993"}, {"B", "0x9E3779B97F4A7C15"}}) ==
        "9007199254740993,0x9E3779B97F4A7C15,128");
  CHECK(io::detail::with_expressions_evaluated("SEED,18446744073709551615ul",
                                               {{"SEED", "0x9E3779B97F4A7C15ULL"}}) ==
        "0x9E3779B97F4A7C15,18446744073709551615");
  CHECK_THROWS_WITH(value("X / ZERO"), mentions("divides by zero"));
  CHECK_THROWS_WITH(value("TYPE * 2"), mentions("'float' is no whole number"));
  CHECK_THROWS_WITH(value("(X"), mentions("not closed"));
  CHECK_THROWS_WITH(value("X = 1"), mentions("cannot be read"));
  CHECK_THROWS_WITH(value("1 << 62"), mentions("overflows"));
  CHECK(io::detail::with_expressions_evaluated("1e-3f,X,a:X*4=7,b:64MiB=b.npy,-2,0x10,32x8", values) ==
        "1e-3f,48,a:192=7,b:64MiB=b.npy,-2,16,32x8");
}

TEST_CASE("lists of definitions give each combination that meets the conditions") {
  std::vector<std::string> names;
  for (const auto& d : io::detail::combinations_of({"A=1,2", "FAST", "B=3,4"}, {"A * B != 6 * FAST"}))
    names.push_back(d.name);
  CHECK(names == std::vector<std::string>{"A=1 B=3", "A=1 B=4", "A=2 B=4"});
  CHECK_THROWS_WITH(io::detail::combinations_of({"A=1,,2"}, {}), mentions("a value is missing"));
  CHECK_THROWS_WITH(io::detail::combinations_of({"A=1", "A=2"}, {}), mentions("given twice"));
}
