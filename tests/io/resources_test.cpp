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
