#include <rafter/io/checks/diagnostics.hpp>
#include <rafter/io/checks/pairing.hpp>

#include "support.hpp"

namespace {

using io::detail::baseline_entry;

/// Each is a name, and after a bar the digest of its code.
std::vector<baseline_entry> entries_named(const std::vector<std::string>& names) {
  std::vector<baseline_entry> all;
  for (std::string_view text : names) {
    baseline_entry& e =
        all.emplace_back(baseline_entry{io::detail::stored_name(io::take_until(text, "|")), "sm_90"});
    if (!text.empty()) e.held["code"] = text;
  }
  return all;
}

/// For each of `now`, the index of its entry in `before`, + if it is new, or ? if that cannot be told.
std::string paired(const std::vector<std::string>& before, const std::vector<std::string>& now,
                   bool renames = false) {
  const std::vector<baseline_entry> old = entries_named(before);
  const std::vector<baseline_entry> present = entries_named(now);
  io::detail::pairing pairs(old, present);
  if (renames) pairs.follow_renames();
  std::string out;
  for (const baseline_entry& e : present) {
    const bool added = std::find(pairs.added.begin(), pairs.added.end(), &e) != pairs.added.end();
    out += pairs.earlier(e) != nullptr ? std::to_string(pairs.earlier(e) - old.data()) : (added ? "+" : "?");
  }
  return out;
}

std::string lambda(int number, std::string_view code = "") {
  return fmt::format("void each<f()::{{lambda(int)#{0}}}>(f()::{{lambda(int)#{0}}})|{1}", number, code);
}

/// Of `void ns::VERSION::tile<PolicyNumber1000<0>, ..., LAST>(float*)`.
std::string long_symbol(int policies, std::string_view version, int last) {
  std::string symbol = fmt::format("_ZN2ns{}{}4tileI", version.size(), version);
  for (int i = 0; i < policies; ++i) symbol += fmt::format("24EpiloguePolicyNumber{}ILi{}EE", 1000 + i, i);
  return symbol + fmt::format("Li{}EEEvPf", last);
}

}  // namespace

TEST_CASE("a symbol of over 1,024 characters is demangled") {
  const std::string name = io::demangle(long_symbol(60, "CUB_300001_SM_900", 7));
  CHECK(name.starts_with(
      "void ns::CUB_300001_SM_900::tile<EpiloguePolicyNumber1000<0>, EpiloguePolicyNumber1001<1>, "));
  CHECK(name.ends_with("EpiloguePolicyNumber1059<59>, 7>(float*)"));
  CHECK(names_function("ns::tile", io::demangle(long_symbol(400, "CUB_300001_SM_900", 7))));
  CHECK(io::demangle("_Z4eachIZN33_INTERNAL_67b88d8e_4_l_cu__Z2goPf1fEvEUliE0_EviT_") ==
        "void each<f()::{lambda(int)#2}>(int, f()::{lambda(int)#2})");
}

TEST_CASE("a kernel is known again in another release of its library") {
  CHECK(paired({"cub::CUB_200800_SM_800::k(cuda::std::__3::plus)"},
               {"cub::CUB_300001_SM_800_900::k(cuda::std::__4::plus)"}) == "0");
  CHECK(paired({"v1::k()", "v2::k()"}, {"v2::k()", "v3::k()"}) == "10");
  CHECK(paired({"vec::k()"}, {"mat::k()"}) == "+");
  for (const int policies : {60, 400}) {
    CHECK(
        paired({long_symbol(policies, "CUB_200800_SM_800", 1), long_symbol(policies, "CUB_200800_SM_800", 2)},
               {long_symbol(policies, "CUB_300001_SM_800_900", 2),
                long_symbol(policies, "CUB_300001_SM_800_900", 3)}) == "1+");
    CHECK(io::detail::stored_name(long_symbol(policies, "v1", 1)).size() < 50);
  }
}

TEST_CASE("renumbered lambdas are told apart by their code, or not at all") {
  CHECK(paired({lambda(1, "a"), lambda(2, "b")}, {lambda(1, "new"), lambda(2, "a"), lambda(3, "b")}) ==
        "+01");
  CHECK(paired({lambda(1, "a"), lambda(2, "b")}, {lambda(1, "b"), lambda(2, "edited")}) == "10");
  CHECK(paired({lambda(1, "a"), lambda(2, "b")}, {lambda(1, "c"), lambda(2, "d")}) == "01");
  CHECK(paired({lambda(1, "a"), lambda(2, "b")}, {lambda(1, "new"), lambda(2, "edited"), lambda(3, "b")},
               true) == "??1");
  CHECK(paired({lambda(1), lambda(2)}, {lambda(1), lambda(2), lambda(3)}) == "???");
  CHECK(paired({"k()|a", "k()|b"}, {"k()|c", "k()|d"}) == "??");
}

TEST_CASE("a renamed kernel is followed where only one can be meant") {
  CHECK(paired({"a(int)|1", "b(int)|2"}, {"c(int)|2", "d(int)|1"}, true) == "10");
  CHECK(paired({"void t<16>(int)|1", "b(int)|2"}, {"ns::b(long)|3", "void t<32>(int)|4"}, true) == "10");
  CHECK(paired({"a(int)|1", "b(char)|2"}, {"c(char)|3", "d(int)|4"}, true) == "10");
  CHECK(paired({"a(int)|1", "b(int)|2"}, {"c(int)|3", "d(int)|4"}, true) == "++");

  std::vector<baseline_entry> before = entries_named({"a(int)|1", "b(int)|2"});
  std::vector<baseline_entry> now = entries_named({"c(int)|3", "d(int)|4"});
  before[0].held["registers"] = now[1].held["registers"] = 10;
  before[1].held["registers"] = now[0].held["registers"] = 20;
  io::detail::pairing by_figures(before, now);
  by_figures.follow_renames();
  CHECK(by_figures.earlier(now[0]) == &before[1]);
}

TEST_CASE("a baseline is sorted, and is read as it was written") {
  const io::detail::baseline b{
      "CUDA 13.0", entries_named({"z()|1", "a\"()|2"}), {{"run", "t4", {{"time_s", 1}}}}};
  const std::string text = io::detail::text_of(b);
  CHECK(text == R"json({"format": 1, "compiler": "CUDA 13.0", "kernels": [
{"kernel":"a\"()","arch":"sm_90","code":"2"},
{"kernel":"z()","arch":"sm_90","code":"1"}
], "launches": [
{
  "name": "run",
  "device": "t4",
  "time_s": 1
}
]}
)json");
  CHECK(io::detail::text_of(io::detail::as_baseline(io::parse_json(text))) == text);
}

TEST_CASE("users' text stays text in SARIF") {
  const io::json result =
      io::detail::sarif_of({{{io::detail::severity::error, "r", "[a](b) {0}", {"/no such/#k.cu", 3}}}},
                           "")["runs"][0]["results"][0];
  CHECK(result["message"]["text"] == R"(\[a\](b) {{0}})");
  CHECK(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "file:///no%20such/%23k.cu");
}
