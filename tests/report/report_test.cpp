#include <rafter/report/colour.hpp>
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

TEST_CASE("the findings come first, in the words of the card's own vendor") {
  const auto k = kernel("block", items(1 << 24), launch{.block = 32}, reads<float>("registers").stride(4096),
                        ops<op::add>());
  const std::string nvidia = report::text(explain(k, h100));
  const std::string amd = report::text(explain(k, devices::mi300x));
  CHECK(nvidia.find("\nfindings\n") == nvidia.find('\n') + 1);
  CHECK_THAT(nvidia, mentions("blocks per SM") && mentions("a warp") && mentions("Nsight: ") &&
                         !mentions("rocprof") && !mentions("wavefront"));
  CHECK_THAT(amd, mentions("workgroups per CU") && mentions("a wavefront") && mentions("more VGPRs") &&
                      mentions("rocprof: ") && !mentions("Nsight") && !mentions("blocks") &&
                      !mentions("warp"));
  CHECK_THAT(amd, mentions("block on mi300x") && mentions("\n  registers "));  // the user's own names
  CHECK(detail::worded_for(vendor::amd, "give --block to block, not launch.shared") ==
        "give --block to workgroup, not launch.shared");
}

TEST_CASE("the figures and the charts agree") {
  const explanation e = explain(kernel("copy", items(1 << 26), reads<float>("in"), writes<float>("out"),
                                       ops<op::add, int>(4).labelled("indices")),
                                devices::mi300x);
  CHECK_THAT(report::text(e), mentions("; 0.75 op/B") && !mentions("0 FLOP/B") &&
                                  mentions(report::to_text(e.predicted.tight_floor) + ": no run"));
  const std::string roofline = report::roofline_chart(e).svg;
  for (const std::string level : {"L1", "L2", "Infinity Cache"})
    CHECK_THAT(roofline, mentions("at 0.75 op/B of " + level));
  CHECK_THAT(roofline, mentions("op/B of DRAM"));
  CHECK_THAT(report::ledger_chart(e).svg, mentions(">67%<"));
  CHECK_THAT(report::hierarchy_chart(e).svg, mentions(">268 MB read<") && mentions(">268 MB written<"));
}

TEST_CASE("colour only stresses the text") {
  CHECK(report::detail::coloured("k: BROKEN, bound by l1; x\nfindings\n  a") ==
        "k: \x1b[31mBROKEN\x1b[0m, \x1b[36mbound by l1\x1b[0m; x\n\x1b[1mfindings\x1b[0m\n  a");
}

TEST_CASE("every chart of a random kernel has finite coordinates") {
  dice d(10);
  for (int round = 0; round < 40; ++round) {
    const dynamic_kernel k = d.kernel();
    CHECK_THAT(report::html(explain(k, devices::rx_7900_xtx), explain(k, devices::apple_m1)),
               !mentions("nan") && !mentions("inf "));
  }
}
