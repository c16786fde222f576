// The run-time interface as release 0.1.0 has it, on files that 0.1.0 wrote. It runs in the folder above.
#include <sstream>

#include "own_names.hpp"

int failures = 0;
#define EXPECT(...) \
  ((__VA_ARGS__) ? 0 : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #__VA_ARGS__), ++failures))

point with_every_key() {
  dynamic_kernel k = to_dynamic(kernel(
      "every key", items(256, 64, 2), launch{{32, 4}, 64, 40, 4_KiB, 3, launch_mode::graph, 2},
      cache_state::cold, reads<int>("index").times(2).offset(1).labelled("indices").invariant(),
      reads<float>("table").random(1_GiB).after("indices").batch(1),
      reads<double>("rows").loop(16, 1).loop(8, 4096).stride(0, 16).footprint(1_MiB).async(),
      reads<float>("list").chase(1_GiB).cold(), reads<float>("close").random_within(4_KiB).sectors(4),
      writes<float, 4>("out").stride(1, 256).block_stride(1024, 32).non_temporal(),
      atomics<float>("sum").broadcast().per_block(), reads<float>("tile").shared().conflicts(2).active(32),
      ops<op::add, float>(4).chain(2).fused(), ops<op::mul, double>().lane_use(0.25).per_thread(),
      ops<op::matrix, types::f16>(16).accumulate(element::f16), ops<op::branch>().mispredicted(0.5)));
  k.accesses[0].where = {"body.hpp", 12};
  return {k, 1.25_ms, "set", "source", "note", "boost", {1_MB, 2_MB, 3_us, "base", {}, 4, 2, 0.5, 0.75}};
}

void points_and_devices() {
  const point stored = io::read_points("written/every_key.jsonl").at(0).measured;
  EXPECT(io::to_json_lines({stored}) == io::to_json_lines({with_every_key()}));
  EXPECT(stored.time.value == 1.25e-3 && stored.counters.dram_write == 2_MB &&
         stored.counters.occupancy == 0.75);
  EXPECT(stored.kernel.accesses.at(2).counts[1] == 8 && stored.kernel.accesses.at(0).where.line == 12);

  const cpu host = std::get<cpu>(io::load_device("written/host.json"));
  const any_device card = io::device_from_json(io::read_json("written/card.json"));
  EXPECT(host.id == "host" && id_of(card) == "card" && std::get<gpu>(card).arch.name == "sm_86");
  EXPECT(io::contains(io::device_header(host), "rafter::cpu host") &&
         io::contains(report::text(host), "EPYC"));
  EXPECT(id_of(io::find_device("t4")) == "t4" && io::find_architecture("sm_90a").name == "sm_90");

  std::vector<scored_point> scored;
  for (const io::stored_point& p : io::read_points("written/validation.jsonl"))
    scored.push_back(score(p.measured, host));
  const error_summary all = summarise(scored).back();
  EXPECT(all.set == "all" && all.points == 107 && io::to_json(scored)["points"].size() == 107);
  EXPECT(io::contains(report::error_table(scored), "107") && io::contains(report::html(scored), "<svg"));
}

void kernels_and_reports() {
  std::vector<limit> budget;
  const dynamic_kernel k = io::kernel_from_json(io::parse_json(R"({"name": "copy", "items": 67108864,
      "accesses": [{"buffer": "a", "kind": "read", "bytes": 4}, {"buffer": "b", "kind": "write", "bytes": 4}],
      "budget": {"max_uops": 1}})"),
                                                &budget);
  const explanation e = explain(k, devices::h100_sxm);
  EXPECT(e.kernel == "copy" && e.ledger.size() == 2 && e.predicted.footprint == 512_MiB &&
         e.cliffs.has_value());
  EXPECT(!hold(e, budget.at(0)).holds && io::contains(report::text(hold(e, budget.at(0))), "BROKEN"));
  EXPECT(io::to_json(e)["bound"] == "dram" && io::versioned(io::to_json(k))["format"] == 1);
  EXPECT(io::contains(report::text(e), "copy") && io::contains(report::html(e, e), "<svg"));
  EXPECT(report::charts(e).at(0).id == "roofline" && fmt::format("{}", 269_us) == "269 us");
  EXPECT(io::contains(io::kernel_header(view(k)), "copy_kernel"));
  EXPECT(report::table("lr").row("a", 1).csv() == "a,1\n");

  const dynamic_sequence s = io::sequence_from_json(
      io::parse_json(R"({"host_launch_s": 26e-6, "sequence": [{"items": 288}, {"copy_bytes": 4096}]})"));
  EXPECT(s.steps.at(1).copied == 4_KiB && explain(s, devices::h100_sxm).steps.size() == 2);

  const reconciliation r =
      reconcile({.kernel = k, .time = 10_ms, .counters = {256_MiB, 256_MiB}}, devices::h100_sxm);
  EXPECT(r.status == claim_status::fails && r.counted_bytes == 512_MiB && !report::text(r).empty());
}

void assembly() {
  namespace as = io::assembly;
  const std::string text = io::read_text("inputs/loops.s");
  as::loop_options how{"", 1_MiB, 0.25};
  as::assign_class(how.assigned, "vfoo=fma:f32");
  const as::described_loop l = as::describe_loop(text, "saxpy", devices::zen4, how);
  EXPECT(l.lines.size() == 6 && l.streams.size() == 2 && l.advance() == 32 &&
         l.choices.at(0).widest_bits == 256);
  EXPECT(l.streams.at(0).motion == as::motion::steady && io::contains(report::text(l), "vfmadd213ps"));
  EXPECT(predict(l.kernel, devices::zen4).uops ==
         predict(io::kernel_from_json(io::read_json("written/saxpy.json")), devices::zen4).uops);

  const as::function f = as::decode(as::find_function(text, "saxpy"));
  const std::vector<as::loop> loops = as::loop_finder(f).innermost();
  const as::loop& hot = loops.at(as::choose_loop(f, loops, ""));
  const std::vector<as::member_latency> latency(hot.body.size());
  EXPECT(!f.arm && hot.label == ".L2" && as::dataflow(f, hot, latency).result().at(0).stride == 32);
  EXPECT(as::x86::decode("vaddps %ymm0, %ymm1, %ymm2", {}).lanes == 8 &&
         as::aarch64::decode("ldr q0, [x1]", {}).loads);

  // A function put together by hand says which instruction set it is with `arm`.
  const as::listing source =
      as::find_function("f:\n.L1:\n ldr q0, [x1], 16\n subs x2, x2, 1\n bne .L1\n", "f");
  const as::function arm{source, true, as::decode(source).code};
  const as::loop only = as::loop_finder(arm).innermost().at(0);
  EXPECT(as::is_aarch64(source) && as::decode(source).arm);
  EXPECT(as::loop_describer(arm, only, devices::neoverse_v2, how).describe().advance() == 16);
}

void compilers_and_profilers() {
  std::ifstream log = io::open_input("inputs/build.log");
  const std::vector<compiled_resources> kernels = io::resource_reader().read(log);
  const std::vector<compiled_resources> baseline =
      io::baseline_from_json(io::read_json("written/baseline.json"));
  EXPECT(kernels.size() == 3 && io::baseline_text(kernels) == io::baseline_text(baseline));
  EXPECT(resources_of(baseline, "linked").spill_bytes == -1 &&
         resources_of(kernels, "tile").callee_spill_bytes == 12);
  EXPECT(io::resource_check({}, baseline)(kernels).empty());
  EXPECT(io::resource_check({io::parse_allowance("tile: registers=32")}, {})(kernels).size() == 1);
  EXPECT(io::worse_of(kernels.at(0), kernels.at(1)).spill_bytes == 8);

  std::istringstream csv("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Duration,us,\"1,5\"\n");
  const profiled_launch l = io::profile::read_export(csv, {"k", io::decimal_mark::comma}).at(0);
  EXPECT(l.kernel == "k" && std::abs(*l.time / 1_us - 1.5) < 1e-9 && l.timing == timed_as::replay);
}

void text_tools() {
  EXPECT(io::trim(" a ") == "a" && io::split("a,b", ",").size() == 2 && io::parse<int>("7") == 7);
  EXPECT(io::demangle("_Z1fi") == "f(int)" && io::parse_name<resource>("bound", "dram") == resource::dram);
  EXPECT(io::cpp_identifier("new", "device") == "device_new" &&
         io::parse_number("1,024", io::decimal_mark::point) == 1024);
  std::istringstream wide(
      std::string("\xFF\xFE"
                  "a\0\r\0b\0",
                  8));
  io::line_reader lines(wide);
  std::string_view line;
  EXPECT(lines.next(line) && line == "a" && lines.next(line) && line == "b" && lines.number() == 2);
  std::istringstream marked("\xEF\xBB\xBFtext");
  std::string decoded;
  EXPECT(io::text_decoder(marked).read(decoded) && decoded == "text");
}

int main(int argc, char**) {
  if (argc > 1) return std::fputs(io::to_json_lines({with_every_key()}, "h100-sxm").c_str(), stdout) < 0;
  points_and_devices();
  kernels_and_reports();
  assembly();
  compilers_and_profilers();
  text_tools();
  return failures > 0;
}
