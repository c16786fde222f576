// What rafter finds in compiled kernels, and at which lines.
#include "compiled/support.hpp"

namespace {

/// It must lead the findings, at the line that kernels.cu marks, and save time.
const finding& leading(const explanation& e, const std::string& id) {
  REQUIRE(!e.findings.empty());
  CHECK(e.findings[0].id == id);
  CHECK(e.findings[0].where.line == line_that_finds(id));
  CHECK(e.findings[0].gain > 0.03 * e.predicted.time);
  return e.findings[0];
}

explanation of_4096_squared(const char* entry, int grid = 4096, int block = 256) {
  return test_launch(entry, grid, block, {buffer_of("in"), buffer_of("out"), 1 << 24}).explained();
}

}  // namespace

TEST_CASE("four plain kernels get four verdicts") {
  const explanation alpha = of_4096_squared("alpha");
  CHECK(finding_in(alpha, "at_roof").numbers[1] == near(0.25));
  CHECK(fixes_in(alpha).empty());

  const explanation beta = of_4096_squared("beta");
  CHECK_THAT(std::string(leading(beta, "uncoalesced").evidence), mentions("32 sectors per request, not 4"));
  CHECK(beta.findings[0].after.value == near(alpha.predicted.time.value, 0.05));
  CHECK(beta.ledger[0].where.line == line_that_finds("uncoalesced"));

  const explanation gamma = of_4096_squared("gamma_");
  CHECK_THAT(std::string(leading(gamma, "divergent").evidence), mentions("4.64%"));
  CHECK(gamma.predicted.bound != resource::dram);

  const explanation delta = of_4096_squared("alpha", 64, 64);
  CHECK(delta.findings.at(0).id == "underfilled");
  CHECK(delta.findings[0].numbers[0] == 4096);
  CHECK(delta.findings[0].after.value == near(alpha.predicted.time.value, 0.05));
}

TEST_CASE("a bank conflict comes with a padding and a swizzle, and the padding gains what was promised") {
  const auto transposed = [](const char* entry) {
    test_launch l(entry, {32, 32}, {32, 8}, {buffer_of("in"), buffer_of("out"), 1024});
    l.file["cache"] = "warm";
    return l.explained();
  };
  const explanation plain = transposed("transpose<0>");
  const finding& f = leading(plain, "bank_conflicts");
  CHECK_THAT(std::string(f.fix), mentions("pad each row of 128 bytes by 4 bytes (no conflict)") &&
                                     mentions("i ^ (i >> 5 & 0x7c) (no conflict)"));
  CHECK(f.after.value == near(transposed("transpose<1>").predicted.time.value, 0.05));
  CHECK_THAT(fixes_in(transposed("transpose<1>")), !mentions("bank_conflicts"));
}

TEST_CASE("doubles are a fault only where they are accidental") {
  gpu few_doubles = h100;
  few_doubles.arch.lanes.fp64 = 2;
  leading(test_launch("decay", 4096, 256, {buffer_of("x")}).explained(few_doubles), "double_precision");
  const explanation wanted =
      test_launch("sum_in_double", 528, 64, {buffer_of("x"), buffer_of("sums"), 16384}).explained();
  CHECK(wanted.counts->fp64_instructions == 528 * 16384 / 32.0);
  CHECK_THAT(fixes_in(wanted), !mentions("double_precision"));
  CHECK(finding_in(wanted, "dependent_loads").where.line == line_that_finds("dependent_loads"));
}

TEST_CASE("a lost vector load, a local array and spills are told apart") {
  const explanation split =
      test_launch("lengths", 4096, 256, {buffer_of("points"), buffer_of("out")}).explained();
  CHECK(finding_in(split, "lost_vector").where.line == line_that_finds("lost_vector"));
  CHECK(std::none_of(split.findings.begin(), split.findings.end(),
                     [](const finding& f) { return f.id == "uncoalesced"; }));

  const explanation indexed =
      test_launch("count_digits", 4096, 256, {buffer_of("digits"), buffer_of("out")}).explained();
  leading(indexed, "local_array");
  CHECK_THAT(fixes_in(indexed), !mentions("spills"));
  CHECK(test_launch("crowded", 1024, 1024, {buffer_of("in"), buffer_of("out"), 50})
            .explained()
            .findings.at(0)
            .id == "spills");
}

TEST_CASE("without a launch, faults are found and say what they assume") {
  io::detail::binary_survey all(h100);
  all.add(kernels_folder + "/kernels.sass");
  std::map<std::string, std::string> found;
  for (const describing::surveyed_kernel& k : all.survey([](double) {})) {
    CHECK(k.unread_accesses == (k.name == "sine" ? 1 : 0));  // its slow path has a table
    found[k.name];
    for (const describing::surveyed_finding& f : k.findings)
      found[k.name] += std::string(f.found.id) + ": " + f.assumes + ";";
  }
  CHECK(found.at("beta") == "uncoalesced: blocks of 256;");
  CHECK(found.at("fill") == "uncoalesced: blocks of 256, and 1024 for argument 1;");
  CHECK(found.at("transpose<0>") == "bank_conflicts: blocks of 32 by 8;");
  CHECK(found.at("lengths") == "lost_vector: blocks of 256;");
  CHECK(found.at("by_mode").starts_with("uncoalesced: blocks of 256, and that the branch to it is taken;"));
  CHECK(found.at("decay") == "double_precision: ;");
  CHECK(found.at("count_digits") == "local_array: ;");
  CHECK(found.at("crowded") == "spills: ;");
  for (const char* sound :
       {"alpha", "transpose<1>", "multiply", "sum_in_double", "gather", "stencil", "sine"})
    CHECK(found.at(sound).empty());
}

TEST_CASE("without a launch, a swizzle is checked on the later trips of a loop too") {
  io::detail::binary_survey all(h100);
  all.function = "sum_by_tree";
  all.add(kernels_folder + "/kernels.sass");
  const finding surveyed = all.survey([](double) {}).at(0).findings.at(0).found;
  CHECK_THAT(std::string(surveyed.fix), mentions("i ^ (i >> 5 & 0x3c) (no conflict)"));
}

TEST_CASE("an entry is named as in the source, with as little as tells it apart") {
  const auto closeness = [](const char* wanted) {
    return io::detail::closeness(wanted, "_ZN3ops4tileILj16EfEEvPT0_");
  };
  for (const char* wanted : {"tile", "ops::tile", "tile<16>", "tile<16, float>", "tile<16u,float>", "t*e",
                             "*4tile*", "ops::tile<16u, float>(float*)"})
    CHECK(closeness(wanted) > 0);
  for (const char* wanted : {"til", "ile", "tile<1>", "tile<16, int>", "ps::tile"})
    CHECK(closeness(wanted) == 0);
}
