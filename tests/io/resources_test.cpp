#include <rafter/io/resource_budget.hpp>
#include <rafter/io/resource_report.hpp>

#include "support.hpp"

namespace {

std::string resources_in(const std::string& log) {
  std::istringstream in(log);
  std::string out;
  for (const compiled_resources& r : io::resource_reader().read(in))
    out += fmt::format("{} {} {} {} {}; ", r.kernel, r.arch, r.registers, r.shared.value, r.spill_bytes);
  return out;
}

}  // namespace

TEST_CASE("a log copied from a web page") {
  CHECK(resources_in("ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
                     "ptxas info    : Function properties for k\n"
                     "    0 bytes stack frame, 8\u00a0bytes\u00a0spill stores, 0 bytes spill loads\n"
                     "ptxas info    : Used\u00a032 registers\n") == "k sm_90 32 0 8; ");
}

TEST_CASE("ptxas in a build log") {
  CHECK(resources_in(R"([1/2] Building CUDA object
1>ptxas info    : Compiling entry function '_Z4tileILi16EEvPf' for 'sm_90'
1>ptxas info    : Function properties for _Z4tileILi16EEvPf
1>    96 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
1>ptxas info    : Used 32 registers, used 1 barriers, 96 bytes cumulative stack size, 1024 bytes smem
ptxas info    : Function properties for _Z6helperf
    0 bytes stack frame, 400 bytes spill stores, 400 bytes spill loads
ptxas info    : Compiling entry function 'plain' for 'sm_75'
ptxas info    : Function properties for plain
    64 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 8 registers, 360 bytes cmem[0]
)") == "void tile<16>(float*) sm_90 32 1024 8; plain sm_75 8 0 0; ");
  CHECK_THROWS_WITH(resources_in("ptxas info    : Compiling entry function 'k' for 'sm_75'\n"),
                    mentions("ends before the figures of k"));
}

TEST_CASE("cuobjdump's shared memory loses the reserved bytes from sm_90") {
  const std::string body =
      "\nResource usage:\n Function k:\n  REG:12 STACK:0 SHARED:5120 LOCAL:0 CONSTANT[0]:536\n Function "
      "helper:\n  REG:4 STACK:0 SHARED:0 LOCAL:0\n";
  CHECK(resources_in("arch = sm_80" + body + "arch = sm_90a" + body) ==
        "k sm_80 12 5120 -1; k sm_90a 12 4096 -1; ");
}

TEST_CASE("AMD's remarks take their target from the command, and skip device functions") {
  const auto remarks = [](int vgprs) {
    return fmt::format(
        "a.hip:1:1: remark: Function Name: _Z1fv [-Rpass]\na.hip:1:1: remark:     VGPRs: 3 [-Rpass]\n"
        "a.hip:2:1: remark: Function Name: k [-Rpass]\na.hip:2:1: remark:     SGPRs: 9 [-Rpass]\na.hip:2:1: "
        "\x1b[1mremark: \x1b[0m    VGPRs: {} [-Rpass]\n"
        "a.hip:2:1: remark:     VGPRs Spill: 2 [-Rpass]\na.hip:2:1: remark:     LDS Size [bytes/block]: 512 "
        "[-Rpass]\n",
        vgprs);
  };
  CHECK(resources_in("hipcc --offload-arch=gfx90a --offload-arch=gfx1030 a.hip\n" + remarks(5) +
                     remarks(6)) == "k gfx1030 5 512 8; k gfx90a 6 512 8; ");
}

TEST_CASE("a remark that gives a formula for a figure leaves it open, with a warning") {
  std::istringstream log(R"(i.hip:5:1: remark: Function Name: f [-Rpass]
i.hip:5:1: remark:     TotalSGPRs: f.numbered_sgpr+6 [-Rpass]
i.hip:5:1: remark:     VGPRs: f.num_vgpr [-Rpass]
i.hip:5:1: remark:     AGPRs: f.num_agpr [-Rpass]
i.hip:5:1: remark:     ScratchSize [bytes/lane]: 16+(max(g.private_seg_size)) [-Rpass]
i.hip:5:1: remark:     VGPRs Spill: 2 [-Rpass]
i.hip:5:1: remark:     LDS Size [bytes/block]: 512 [-Rpass]
)");
  io::resource_reader reader("gfx90a");
  const compiled_resources r = reader.read(log).at(0);
  CHECK((r.registers == 0 && r.stack_bytes == compiled_resources::not_reported));
  CHECK((r.spill_bytes == 8 && r.shared == 512_B));
  REQUIRE(reader.warnings.size() == 1);
  CHECK_THAT(*reader.warnings.begin(), mentions("no limit on those is checked"));
}

TEST_CASE("AMD's metadata") {
  CHECK(resources_in(R"(amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .name:           argument
        .size:           8
    .group_segment_fixed_size: 256
    .name:           _Z1kPf
    .vgpr_count:     7
    .vgpr_spill_count: 0
  - .name:           second
    .vgpr_count:     9
amdhsa.target:   'amdgcn-amd-amdhsa--gfx942:xnack-'
amdhsa.version:
)") == "k(float*) gfx942 7 256 0; second gfx942 9 0 0; ");
}

TEST_CASE("allowances and baselines") {
  const std::vector<compiled_resources> old{{"void ns::tile<16>(float*)", "sm_75", 32, 16_KiB, 8}};
  const std::vector<compiled_resources> grown{{"void ns::tile<16>(float*)", "sm_75", 32, 16_KiB + 48_B, 8}};
  const auto failures = [](const std::vector<compiled_resources>& now, const char* allowance,
                           std::optional<std::vector<compiled_resources>> baseline = {}) {
    return fmt::to_string(
        fmt::join(io::resource_check({io::parse_allowance(allowance)}, std::move(baseline))(now), "\n"));
  };
  const auto baseline = io::baseline_from_json(io::parse_json(io::baseline_text(old)));
  CHECK(failures(old, "*: block=256", baseline).empty());
  CHECK_THAT(failures(grown, "*: block=256", baseline),
             mentions("on sm_75: bytes of shared memory rose to 16432 from the baseline's 16384") &&
                 mentions("from 4 to 3, occupancy from 100% to 75%"));
  CHECK(failures(grown, "ns::tile: shared=20000", baseline).empty());
  CHECK_THAT(failures(grown, "tile<16>: blocks=4"),
             mentions("fell to 3 from the required 4") && mentions("48 fewer bytes"));
  CHECK_THAT(failures(old, "*: spills=0"), mentions("spilled bytes rose to 8"));
  CHECK_THAT(failures(old, "tiles: registers=64"), mentions("was not compiled"));
  CHECK_THAT(failures({{"other", "sm_75"}}, "*: block=256", baseline),
             mentions("is in the baseline, but was not compiled") &&
                 mentions("other on sm_75 is not in the baseline"));
  CHECK_THROWS_WITH(io::parse_allowance("k: register=3"), mentions("did you mean 'registers'?"));
  CHECK(resources_of(grown, "tile").applied_to({.shared = 16_B}).shared == 16448_B);
}

TEST_CASE("a callee's spills count against its kernel's allowance") {
  std::istringstream log(R"(ptxas info : Compiling entry function '__nv_static_6__ab_cu__Z1kv' for 'sm_80'
ptxas info : Used 64 registers
ptxas info : Function properties for _Z6helperf
    0 bytes stack frame, 740 bytes spill stores, 776 bytes spill loads
)");
  const std::vector<compiled_resources> kernels = io::resource_reader().read(log);
  CHECK(
      (kernels.at(0).kernel == "k()" && kernels[0].spill_bytes == 0 && kernels[0].callee_spill_bytes == 740));
  CHECK_THAT(io::resource_check({io::parse_allowance("k: spills=16")}, {})(kernels).at(0),
             mentions("rose to 740"));
  CHECK(io::baseline_from_json(io::json::parse(io::baseline_text(kernels))).at(0).callee_spill_bytes == 740);
}

TEST_CASE("AMD's remarks are given a target only where the log settles it") {
  const auto remark = [](const std::string& name, bool agprs) {
    return "remark: Function Name: " + name + (agprs ? "\nremark: AGPRs: 0" : "") +
           "\nremark: LDS Size [bytes/block]: 0\n";
  };
  const auto command = [](const std::string& targets) { return "hipcc --offload-arch=" + targets + "\n"; };
  CHECK(resources_in(command("gfx90a:xnack+,gfx90a:xnack-,gfx1030") + remark("k", false) + remark("m", true) +
                     remark("k", true) + remark("m", true) + remark("k", true)) ==
        "k gfx1030 0 0 0; m gfx90a 0 0 0; k gfx90a 0 0 0; ");
  CHECK(resources_in(command("gfx90a") + command("gfx1030") + remark("k", true)) == "k gfx90a 0 0 0; ");
  CHECK(resources_in(command("gfx1100") + command("gfx1030") + remark("k", false)) == "k  0 0 0; ");
}

TEST_CASE("every kind of report gives the stack") {
  const auto first = [](const std::string& log) {
    std::istringstream in(log);
    return io::resource_reader("gfx90a").read(in).at(0);
  };
  const std::string entry = "ptxas info : Compiling entry function 'k' for 'sm_80'\n";
  CHECK(first(entry + "ptxas info : Function properties for k\n 16 bytes stack frame, 0 bytes spill stores\n"
                      "ptxas info : Used 8 registers, 48 bytes cumulative stack size\n")
            .stack_bytes == 48);
  const compiled_resources old = first(entry + "ptxas info : Used 8 registers, 84 bytes lmem\n");
  CHECK((old.stack_bytes == 84 && !old.own_spills()));
  CHECK(first("nvlink info : Function properties for 'k':\nnvlink info : used 9 registers, 200 stack, 0 "
              "bytes smem, 0 bytes lmem\n")
            .stack_bytes == 200);
  CHECK(first("Resource usage:\n Function k:\n  REG:12 STACK:32 SHARED:0 LOCAL:8 CONSTANT[0]:536\n")
            .stack_bytes == 40);
  for (const char* log : {"remark: Function Name: k\nremark: TotalSGPRs: 90\nremark: ScratchSize "
                          "[bytes/lane]: 272\nremark: SGPRs Spill: 0\nremark: LDS Size [bytes/block]: 0\n",
                          "amdhsa.kernels:\n  - .name: k\n    .private_segment_fixed_size: 272\n    "
                          ".sgpr_count: 90\namdhsa.version:\n"})
    CHECK((first(log).stack_bytes == 272 && first(log).scalar_registers == 90));
}

TEST_CASE("a log that has been through c++filt keeps its names") {
  const std::string name = "void fold<float, 256>(float*, int)";
  CHECK(resources_in(fmt::format(
            "ptxas info : Compiling entry function '{0}' for 'sm_86'\nptxas info : Function properties for "
            "{0}\n"
            " 8 bytes stack frame, 8 bytes spill stores\nptxas info : Used 24 registers\n"
            "nvlink info : Function properties for '{0}': (target: sm_80)\nnvlink info : used 9 registers\n"
            "remark: Function Name: {0} [-Rpass-analysis]\nremark: LDS Size [bytes/block]: 0\n",
            name)) == fmt::format("{0} sm_86 24 0 8; {0} sm_80 9 0 -1; {0}  0 0 0; ", name));
}

TEST_CASE("a check of resources does not pass over what it was not asked by name") {
  const auto said = [](const std::vector<compiled_resources>& now, const std::vector<const char*>& allowed,
                       const std::vector<compiled_resources>& old = {}) {
    std::vector<io::allowance> allowances(allowed.size());
    std::transform(allowed.begin(), allowed.end(), allowances.begin(), io::parse_allowance);
    const io::detail::baseline before = io::detail::baseline_of(old);
    std::string out;
    for (const auto& d :
         io::detail::check_resources(now, allowances, old.empty() ? nullptr : &before).diagnostics)
      out += fmt::format("{} {}; ", io::detail::severity_names[static_cast<int>(d.level)], d.rule);
    return out;
  };
  const compiled_resources lean{
      .kernel = "k", .arch = "gfx942", .registers = 8, .stack_bytes = 0, .scalar_registers = 40};
  const auto with = [&lean](int compiled_resources::*figure, int value) {
    compiled_resources r = lean;
    r.*figure = value;
    return r;
  };
  const compiled_resources stacked = with(&compiled_resources::stack_bytes, 256);
  CHECK(said({stacked}, {"*: spills=0"}) == "warning stack; ");
  CHECK(said({stacked}, {"*: stack=0"}) == "error stack; ");
  CHECK(said({stacked}, {}, {lean}) == "error stack; ");
  CHECK(said({stacked}, {}, {with(&compiled_resources::stack_bytes, -1)}) == "warning stack; ");
  CHECK(said({with(&compiled_resources::spill_bytes, -1)}, {}, {lean}) == "warning spills; ");

  CHECK(said({with(&compiled_resources::scalar_registers, 100)}, {"k: blocks=8"}, {lean}).empty());
  CHECK(said({with(&compiled_resources::scalar_registers, 108)}, {"k: blocks=8"}, {lean}) ==
        "error scalar_registers; error blocks; ");

  CHECK(said({{"k", "sm_86", 152}}, {"k: block=512"}) == "error launch; ");
  CHECK(said({{"k", "sm_86", 152}}, {"*: block=512"}) == "warning launch; ");
  CHECK(said({{"k", "sm_86", 128}}, {"k: block=512"}).empty());

  const std::vector<compiled_resources> lambdas{{"void e<{lambda()#1}>()", "sm_80", 8},
                                                {"void e<{lambda()#2}>()", "sm_80", 20}};
  CHECK(said(lambdas, {"e<{lambda()#1}>: registers=8"}) == "error registers; ");
  CHECK(said(lambdas, {"e<{lambda()#1}>: registers=8", "e<{lambda()#2}>: registers=20"}).empty());
  CHECK(said(lambdas, {"e<{lambda()#1}>: registers=8"}, lambdas).empty());
}
