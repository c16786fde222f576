// A function's loops together. scripts/loops.sh has the compilers' own.
#include "io/loop_support.hpp"

namespace {

described_loop function_in(const std::string& code, const io::assembly::loop_options& options = {}) {
  return io::assembly::describe_loop("f:\n" + code + "\n ret\n", "f", devices::zen4, options);
}

/// f(out, in, columns, rows): out = the sum of the rows above and below, in doubles.
constexpr const char* two_rows =
    "xor %r9d, %r9d\n lea (,%rdx,8), %r8\n.Lrow:\n lea (%rsi,%r8,2), %r10\n xor %eax, %eax\n"
    ".Lcell:\n vmovsd (%rsi,%rax,8), %xmm0\n vaddsd (%r10,%rax,8), %xmm0, %xmm0\n vmovsd %xmm0, "
    "(%rdi,%rax,8)\n inc %rax\n cmp %rdx, %rax\n jne .Lcell\n"
    "add %r8, %rsi\n add %r8, %rdi\n inc %r9\n cmp %rcx, %r9\n jne .Lrow";

}  // namespace

TEST_CASE("a nest's arguments give its trips, and the rows that it reads again") {
  const described_loop l = function_in(two_rows, {.arguments = "out,in,1040,0.5,20000"});
  CHECK((l.kernel.items == extents(1040, 20000) && l.streams.size() == 2 && l.streams[0].buffer == "in"));
  CHECK((l.choices[0].weight.runs == 1040.0 * 20000 && l.choices[1].weight.runs == 20000));
  const auto bytes_a_cell = [](const described_loop& nest) {
    const prediction p = predict(nest.kernel, devices::zen4);
    return p.dram.read.value / p.items;
  };
  CHECK(bytes_a_cell(l) == near(16, 0.01));
  CHECK(bytes_a_cell(function_in(two_rows, {.arguments = "out,in,20000016,40"})) ==
        near(24, 0.01));  // no cache holds a row
  const described_loop assumed = function_in(two_rows, {.footprint = 1_GiB});
  CHECK(bytes_a_cell(assumed) == near(16, 0.01));
  CHECK(assumed.kernel.origin.guessed.has(describing::assumption::assumed_sizes));
  CHECK(function_in(two_rows, {.loop = "2"}).lines.size() == 7);
  CHECK_THROWS_WITH(function_in(two_rows, {.arguments = "a,b,4k"}), mentions("'4k' is no number"));
}

TEST_CASE("a shifted index is a stream") {
  const described_loop l = function_in(
      "xor %eax, %eax\n.L1:\n lea (%rax,%rdx), %rcx\n shr $3, %rcx\n mov %r8w, (%rdi,%rcx)\n add $16, %rax\n "
      "cmp %rdx, %rax\n jb .L1");
  CHECK((l.streams.at(0).motion == io::assembly::motion::steady && l.advance() == 2));
}

TEST_CASE("the loop that takes the time is chosen") {
  const std::string table =
      "xor %eax, %eax\n.Lfill:\n vmovups %ymm0, (%rdx,%rax)\n add $32, %rax\n cmp $1024, %rax\n jne .Lfill\n";
  const std::string clear =
      "xor %eax, %eax\n.Lclear:\n vmovups %ymm0, (%rdi,%rax,4)\n add $8, %rax\n cmp %rsi, %rax\n jb "
      ".Lclear\n";
  const std::string scalar =
      ".Lwork:\n vmulss (%rdi,%rax,4), %xmm1, %xmm1\n inc %rax\n cmp %rsi, %rax\n jb .Lwork\n";
  const auto chosen = [](const std::string& code) {
    const described_loop l = function_in(code);
    return l.choices[l.chosen].label;
  };
  CHECK(chosen(table + "xor %eax, %eax\n" + scalar) == ".Lwork");
  CHECK(chosen(clear + "xor %eax, %eax\n" + scalar) == ".Lwork");
  CHECK(chosen(clear + scalar) == ".Lclear");  // its remainder
  CHECK(chosen("movabs $0x7ffffffffffffff8, %rcx\n mov %rsi, %r8\n and %rcx, %rsi\n" + clear +
               "mov %r8, %rsi\n" + scalar) == ".Lclear");
  CHECK(chosen("mov %rsi, %r8\n pext %rcx, %rsi, %rsi\n" + clear + "mov %r8, %rsi\n" + scalar) == ".Lclear");
  CHECK(chosen("cmp %rdi, %rdx\n je .Loverlap\n" + clear + "ret\n.Loverlap:\n xor %eax, %eax\n" + scalar) ==
        ".Lclear");
  CHECK(chosen(".Lscan:\n vpcmpeqb (%rdi), %ymm1, %ymm0\n vpmovmskb %ymm0, %eax\n test %eax, %eax\n je "
               ".Lnext\n.Lbit:\n tzcnt %eax, %ecx\n mov %ecx, (%rdx)\n"
               " blsr %eax, %eax\n jne .Lbit\n.Lnext:\n add $32, %rdi\n cmp %rsi, %rdi\n jb .Lscan") ==
        ".Lscan");
}

TEST_CASE("the cycles that compilers add to a nest take none of its trips") {
  const std::string cells =
      " xor %eax, %eax\n xchg %ax, %ax\n.Lcell:\n vmovsd (%rsi,%rax,8), %xmm0\n vmovsd %xmm0, "
      "(%rdi,%rax,8)\n inc %rax\n "
      "cmp %r8, %rax\n jne .Lcell\n";
  const std::string next_row =
      " lea (%rsi,%rdx,8), %rsi\n lea (%rdi,%rdx,8), %rdi\n inc %r9\n cmp %rcx, %r9\n";
  const auto items_of = [](const std::string& code) {
    const std::string start = "xor %r9d, %r9d\n mov %edx, %r8d\n and $67108863, %r8d\n";
    return function_in(start + code, {.arguments = "out,in,1000,700"}).kernel.items;
  };
  CHECK(items_of(".Lempty:\n test %edx, %edx\n jg .Lrow\n" + next_row + " jne .Lempty\n ret\n.Lrow:\n" +
                 cells + next_row + " jne .Lrow") == extents(1000, 700));
  CHECK(items_of(".Lrow:\n nop\n.Lshortcut:\n" + cells + " test $7, %dl\n je .Lwhole\n" + next_row +
                 " jne .Lrow\n ret\n.Lwhole:\n" + next_row + " jne .Lshortcut") == extents(1000, 700));
}

TEST_CASE("a loop that goes on at equality takes that trip too") {
  const auto trips = [](const std::string& end) {
    return function_in("mov $8, %eax\n.L1:\n vaddps -32(%rdi,%rax,4), %ymm0, %ymm0\n add $8, %rax\n" + end,
                       {.arguments = "a,64"})
        .choices[0]
        .weight.trips;
  };
  CHECK(trips("cmp %rax, %rsi\n jae .L1") == 8);
  CHECK(trips("cmp %rsi, %rax\n ja .L2\n jmp .L1\n.L2:") == 8);
  CHECK(trips("cmp %rsi, %rax\n jb .L1") == 7);
}

TEST_CASE("one integer in a vector register is no vector") {
  const auto bits = [](const std::string& body) {
    return loop_in(body + "\n dec %rcx\n jne .L1").choices[0].widest_bits;
  };
  CHECK(bits("vpminsd %xmm2, %xmm1, %xmm1\n vmovd %xmm1, %eax\n vmovd %edx, %xmm1") == 64);
  CHECK(bits("vmovd %edx, %xmm1\n vpbroadcastd %xmm1, %xmm1\n vpminsd %xmm2, %xmm1, %xmm2") == 128);
}

TEST_CASE("a loop's instructions have their lines of the user's source") {
  const auto lines = [](const std::string& text) {
    std::string out;
    for (const auto& line : io::assembly::describe_loop(text, "f", devices::zen4).lines)
      out += fmt::format("{}:{} ", line.where.file, line.where.line);
    return out;
  };
  CHECK(lines("f:\n .file 1 \"/src\" \"a.cpp\"\n.L1:\n .loc 1 7 2\n .file 2 \"/usr/include/x.h\"\n .loc 2 "
              "900\n vaddps %ymm1, %ymm0, %ymm0\n .loc 1 6 0\n dec %rcx\n jne .L1\n ret\n") ==
        "/src/a.cpp:7 /src/a.cpp:6 /src/a.cpp:6 ");
  CHECK(lines("0000000000000000 <f>:\n/usr/include/x.h:900\ninlined by /src/a.cpp:7 (g)\ninlined by "
              "/src/a.cpp:20 (f)\n   0:\tvaddps %ymm1,%ymm0,%ymm0\n"
              "inlined by /src/a.cpp:6 (g)\n   4:\tdec %rcx\n/src/a.cpp:6 (discriminator 3)\n   7:\tjne 0 "
              "<f>\n") == "/src/a.cpp:7 /src/a.cpp:6 /src/a.cpp:6 ");
  CHECK_THROWS_WITH(loop_in("call _Z4slowv@PLT\n dec %rbx\n jne .L1"),
                    mentions("f calls slow() in its loop"));
}
