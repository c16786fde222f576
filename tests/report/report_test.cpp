#include <rafter/report/html.hpp>

#include "support.hpp"

TEST_CASE("the text gives the verdict, the bars and the ledger") {
  const std::string text = report::text(explain(saxpy(1 << 26), h100));
  CHECK_THAT(text, mentions("saxpy on h100-sxm: ") && mentions("bound by dram") &&
                       mentions(std::string(30, '#')) && mentions("borrowed from gh200"));
  CHECK_THAT(text, mentions("537 MB read, 268 MB written"));
}

TEST_CASE("users' names stay text in HTML, SVG, CSV and on a terminal") {
  constexpr std::string_view name = "<script>\"&\x1b\xff";
  const explanation e = explain(
      kernel(name, items(1 << 20), reads<float>(name), ops<op::add>().labelled(name).invariant()), h100);
  const std::string page = report::html(e, e);
  CHECK_THAT(page, mentions("&#60;script&#62;&#34;&#38;??") && !mentions("<script") && !mentions("\xff") &&
                       !mentions("src=") && !mentions("href="));
  CHECK(report::charts(e).size() == 5);
  CHECK_THAT(report::text(e), !mentions("\x1b"));
  CHECK(report::table("llll").row("=1+1", " @x", "a,\"b\"", -1.5).csv() ==
        "'=1+1,' @x,\"a,\"\"b\"\"\",-1.5\n");
}

TEST_CASE("every chart of a random kernel has finite coordinates") {
  dice d(10);
  for (int round = 0; round < 40; ++round) {
    const dynamic_kernel k = d.kernel();
    CHECK_THAT(report::html(explain(k, devices::rx_7900_xtx), explain(k, devices::apple_m1)),
               !mentions("nan") && !mentions("inf "));
  }
}
