// Costs by instruction, and the cores' rules. The figures are from the vendors' guides and published
// measurements.
#include <rafter/io/device_json.hpp>

#include "io/loop_support.hpp"

namespace {

struct timed_body {
  const cpu& core;
  const char* body;  ///< with semicolons between instructions
  double cycles;
};

std::string closed(std::string body, const cpu& d) {
  std::replace(body.begin(), body.end(), ';', '\n');
  return body + (d.isa == "aarch64" ? "\n subs x9, x9, 1\n b.ne .L1" : "\n dec %r15\n jne .L1");
}

void check_cycles(std::initializer_list<timed_body> cases) {
  for (const timed_body& c : cases) {
    INFO(c.body << " on " << c.core.id);
    CHECK(cost_of_loop(closed(c.body, c.core), c.core).cycles_per_item == near(c.cycles, 0.03));
  }
}

}  // namespace

TEST_CASE("an instruction costs what its form does, not its class") {
  using namespace devices;
  check_cycles({{zen3, "bsf %r8, %rax; bsf %r9, %rcx", 8},
                {zen3, "lzcnt %r8, %rax; lzcnt %r9, %rcx", 1},
                {zen3, "vpmaskmovd %ymm1, %ymm2, (%rdi)", 12},
                {zen3, "vpclmulqdq $1, %xmm1, %xmm2, %xmm3; vpclmullqlqdq %xmm1, %xmm2, %xmm4", 4},
                {zen3, "shrdq $5, %r8, %rax", 2},
                {skylake_sp, "shrd rax, r8, 5", 3},
                {skylake_sp, "vpmullq %zmm1, %zmm0, %zmm0", 15},
                {skylake_sp, "vpconflictd %zmm1, %zmm0", 20},
                {skylake_sp, "vdivss %xmm1, %xmm2, %xmm3", 3},
                {skylake_sp, "leaq 4(%rax,%rbx), %rax", 3},
                {skylake_sp, "leaq (%rax,%rbx,4), %rax", 1},
                {sapphire_rapids, "vdivpd %zmm1, %zmm2, %zmm3", 16},
                {zen4, "vpermd %zmm0, %zmm1, %zmm0", 5},
                {zen5, "vpclmulqdq $1, %zmm1, %zmm2, %zmm3", 2},
                {neoverse_v2, "scvtf v0.4s, v9.4s; scvtf v1.4s, v9.4s; scvtf v2.4s, v9.4s", 3},
                {neoverse_v2, "sqrdmlah v0.8h, v0.8h, v1.8h", 4},
                {neoverse_v2, "add x0, x1, x0, lsl 2", 1},
                {neoverse_v2, "add x0, x1, x0, lsr 2", 2}});
}

TEST_CASE("dependences that the operands do not show, and those that they only seem to") {
  using namespace devices;
  check_cycles({{skylake_sp, "popcnt %r8, %rax", 3},
                {ice_lake_sp, "popcnt %r8, %rax", 1},
                {skylake_sp, "sqrtss %xmm1, %xmm0", 12},
                {skylake_sp, "xorps %xmm0, %xmm0; sqrtss %xmm1, %xmm0", 3},
                {zen4, "movw %r8w, %ax; imul %r9, %rax", 4},
                {zen4, "movl %r8d, %eax; imul %r9, %rax", 1},
                {zen4, "adc %r8, %rax; adc %r8, %rbx; adc %r8, %rcx; inc %rdx", 3},
                {skylake_sp, "adcx %r8, %rax; adox %r8, %rbx; adcx %r8, %rcx; adox %r8, %rdx", 2.5},
                {zen4, "cmp %r8, %r9; sbb %eax, %eax; imul %r9, %rax; imul %r9, %rax", 2},
                {skylake_sp, "cmp %r8, %r9; sbb %eax, %eax; imul %r9, %rax; imul %r9, %rax", 7},
                {zen3, "vpaddd %ymm0, %ymm1, %ymm0; vmulps %ymm0, %ymm1, %ymm0", 1 + 1 + 3 + 1},
                {neoverse_v2, "fmla v0.2d, v1.2d, v2.2d", 2},
                {neoverse_v2, "fmla v0.2d, v0.2d, v2.2d", 4},
                {neoverse_v2, "fmadd d0, d1, d2, d0", 2},
                {apple_m1, "uqxtn2 v0.8h, v1.4s", 3}});
}

TEST_CASE("fusion, ports and forwarding") {
  using namespace devices;
  const auto uops = [](const char* body, const cpu& d) { return cost_of_loop(closed(body, d), d).uops - 1; };
  CHECK(uops("vaddps (%rdi), %ymm0, %ymm1", skylake_sp) == 1);
  CHECK(uops("vaddps (%rdi,%rax), %ymm0, %ymm1", skylake_sp) == 2);
  CHECK(uops("vfmadd231ps (%rdi,%rax), %ymm0, %ymm1", skylake_sp) == 1);
  CHECK(uops("vaddps (%rdi,%rax), %ymm0, %ymm1", zen3) == 1);
  CHECK(uops("addl %eax, (%rdi)", skylake_sp) == 2);
  CHECK(uops("addl %eax, (%rdi)", zen3) == 1);
  check_cycles({{skylake_sp, "mov (%rsi), %rbx; mov 8(%rsi), %rcx; mov %r8, (%rdi)", 1},
                {skylake_sp, "mov (%rsi), %rbx; mov 8(%rsi), %rcx; mov %r8, (%rdi,%rax)", 1.5},
                {skylake_sp,
                 "vpaddd %zmm1, %zmm2, %zmm3; vpaddd %ymm1, %ymm2, %ymm4; vpaddd %ymm1, %ymm2, %ymm5", 1.5},
                {skylake_sp, "vaddsd (%rsp), %xmm1, %xmm0; vmovsd %xmm0, (%rsp)", 9},
                {zen3, "addq $1, (%rdi)", 1},
                {zen3, "vmovups %xmm1, (%rdi); vmovups %xmm1, 16(%rdi); vmovups (%rdi), %ymm0", 18.3}});
}

TEST_CASE("a trip's own long chain fills the scheduler") {
  std::string body = "vmovups (%rdi), %ymm0";
  for (int link = 0; link < 32; ++link) body += "; vmulps %ymm1, %ymm0, %ymm0";
  const prediction p = cost_of_loop(closed(body, devices::zen3), devices::zen3);
  CHECK(p.bound == resource::scheduler);
  CHECK(p.cycles_per_item == near(24.4, 0.15));  // measured; the ports alone take 16
}

TEST_CASE("SVE, at each core's length") {
  const std::string daxpy =
      "ld1d z1.d, p0/z, [x0, x3, lsl 3]\n ld1d {z2.d}, p0/z, [x1, x3, lsl #3]\n fmad z1.d, p1/m, z0.d, z2.d\n"
      " st1d z1.d, p0, [x1, x3, lsl 3]\n incd x3\n whilelo p0.d, x3, x2\n b.first .L1";
  CHECK(loop_in(daxpy, {}, devices::neoverse_v2).advance() == 16);
  const described_loop wide = loop_in(daxpy, {}, devices::neoverse_v1);
  CHECK((wide.advance() == 32 && wide.streams.size() == 2 && wide.choices[0].widest_bits == 256));
  const prediction p = predict(wide.kernel, devices::neoverse_v1);
  CHECK(p.flops / p.items == 8);
  CHECK(loop_in(closed("ld1w z0.s, p0/z, [x0, z1.s, uxtw 2]", devices::neoverse_v2), {}, devices::neoverse_v2)
            .lines[0]
            .classes == "gather i32x4");
}

TEST_CASE("a guessed cost is listed, and a core without a table says so") {
  using describing::assumption;
  const described_loop packing =
      loop_in(closed("vpcompressd %zmm1, (%rdi){%k1}", devices::zen4), {}, devices::zen4);
  CHECK_THAT(packing.guesses.at(0).place, mentions("vpcompressd in line 3"));
  CHECK(predict(packing.kernel, devices::zen4).cycles_per_item > 16);
  const auto guessed = [](const char* body, const cpu& d) {
    return cost_of_loop(closed(body, d), d).assumptions;
  };
  CHECK(guessed("sha256msg1 %xmm1, %xmm2", devices::zen4).empty());
  CHECK(guessed("sha256msg1 %xmm1, %xmm2", devices::zen5).has(assumption::guessed_costs));
  CHECK(guessed("vaddps %ymm1, %ymm2, %ymm3", devices::zen5) ==
        describing::guesses<assumption::costs_by_class>);
  CHECK_THROWS_WITH(guessed("vaddps %ymm1, %ymm2, %ymm3{%k1}", devices::zen3), mentions("has no AVX-512"));
}

TEST_CASE("a host's own figures win, and another core goes by the classes") {
  const std::string body =
      closed("vmulps %zmm1, %zmm2, %zmm3; vmulps %zmm1, %zmm2, %zmm4; bsr %r8, %rax", devices::skylake_sp);
  io::json stored = io::to_json(devices::skylake_sp);
  stored.erase("core");
  stored["id"] = "host";
  stored["name"] = "Xeon (cpu family 6, model 85)";
  cpu host = std::get<cpu>(io::device_from_json(stored));
  CHECK(host.core == "skylake-sp");
  host.costs[instruction_class::fp_mul][vector_width::v512] = {1, 4, 4, 0, origin::fitted};
  CHECK(cost_of_loop(body, host).cycles_per_item == near(8));
  const dynamic_kernel scan =
      loop_in(closed("bsr %r8, %rax; bsr %r8, %rbx", devices::zen3), {}, devices::zen3).kernel;
  CHECK(predict(scan, devices::zen3).cycles_per_item == near(8));
  CHECK(predict(scan, devices::ice_lake_sp).uops == 3);
}

TEST_CASE("the port table adds up to each port's pressure") {
  const described_loop l = loop_in(closed("vpshufb %ymm1, %ymm3, %ymm3; vpaddd %ymm3, %ymm2, %ymm4; vpaddd "
                                          "%ymm3, %ymm2, %ymm5; lea 8(%r8), %r9",
                                          devices::skylake_sp),
                                   {}, devices::skylake_sp);
  CHECK(l.ports == std::vector<std::string>{"p0", "p1", "p5", "p6"});
  for (std::size_t port = 0; port < 4; ++port) {
    double cycles = 0;
    for (const auto& line : l.lines) cycles += line.ports[port];
    CHECK(cycles == near(port == 3 ? 1 : 4 / 3.0, 0.01));
  }
  CHECK(l.lines[0].ports[2] == near(1));
  CHECK_THAT(report::text(l, explain(l.kernel, devices::skylake_sp)),
             mentions("1.33 cycles per trip") && mentions("1 cycles for its vpshufb alone") &&
                 mentions("compute the same in every trip"));
}

TEST_CASE("additions with carry run on every integer pipe of a Zen") {
  const std::string two_chains =
      "adcx %rbx, %rax\n adox %rbx, %rcx\n adcx %rbx, %rdx\n adox %rbx, %r8\n dec %r15\n jnz .L1";
  CHECK(cost_of_loop(two_chains, devices::zen3).cycles_per_item == near(2, 0.01));  // as measured
}

TEST_CASE("a push that the user has classed has no address") {
  io::assembly::loop_options how;
  io::assembly::assign_class(how.assigned, "pushfq=other");
  CHECK(loop_in(" pushfq\n addq $8, %rsp\n decq %rcx\n jne .L1", how).lines.size() == 4);
}

TEST_CASE("a loop's guessed addresses are among its assumptions") {
  using describing::assumption;
  CHECK(cost_of_loop(" movq (%rax), %rax\n decq %rcx\n jne .L1")
            .assumptions.has(assumption::unknown_addresses));
  CHECK(cost_of_loop(" addq (%rdi), %rax\n addq %rsi, %rdi\n decq %rcx\n jne .L1")
            .assumptions.has(assumption::assumed_sizes));
  CHECK_FALSE(cost_of_loop(" addq (%rdi), %rax\n addq $8, %rdi\n decq %rcx\n jne .L1")
                  .assumptions.has(assumption::unknown_addresses));
}
