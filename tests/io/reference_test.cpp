// Against third parties' data, which the project does not ship. Skipped unless RAFTER_REFERENCE_DATA has it.
#include <rafter/analysis/accuracy.hpp>
#include <rafter/io/point_json.hpp>
#include <rafter/io/profile/export.hpp>

#include "support.hpp"

namespace {

const std::filesystem::path& reference() {
  static const std::filesystem::path folder = RAFTER_REFERENCE_DATA;
  return folder;
}

class csv_row : public std::map<std::string, std::string> {
 public:
  [[nodiscard]] int whole(const char* key) const { return std::stoi(at(key)); }
};

template <class Use>
void for_each_row(const std::filesystem::path& path, Use use) {
  const std::string text = io::read_text(path);
  std::vector<std::string_view> header;
  std::vector<std::string_view> cells;
  for (const std::string_view line : io::split(text, "\n")) {
    io::split_cells(line, ',', header.empty() ? header : cells);
    csv_row row;
    for (std::size_t i = 0; i < cells.size(); ++i) row[std::string(header[i])] = cells[i];
    INFO(line);
    if (!cells.empty()) use(row);
  }
}

}  // namespace

TEST_CASE("every row of the vendors' occupancy calculators", "[.reference]") {
  int rows = 0;
  for (const char* file : {"cuda_regs.csv", "cuda_smem.csv", "cuda_mixed.csv"}) {
    for_each_row(reference() / "occupancy" / file, [&](const csv_row& r) {
      const gpu_architecture* const arch = io::known_architecture("sm_" + r.at("cc"));
      if (arch == nullptr) return;
      const launch l{.block = r.whole("block"),
                     .registers = r.whole("regs"),
                     .shared = data_size(r.whole("static_smem") + r.whole("dyn_smem"))};
      REQUIRE(occupancy(l, *arch, {r.whole("carveout"), r.whole("barriers"), r.whole("optin") != 0})
                  .blocks_per_unit == r.whole("blocks_per_sm"));
      ++rows;
    });
  }
  for (const char* file : {"amdgpu_regs.csv", "amdgpu_lds.csv", "amdgpu_mixed.csv"}) {
    for_each_row(reference() / "occupancy" / file, [&](const csv_row& r) {
      const build_options build{.scalar_registers = r.whole("sgprs_llvm22"),
                                .accumulation_registers = r.whole("agprs"),
                                .wave64 = r.whole("wave") == 64,
                                .cu_mode = r.at("mode") == "cu"};
      const launch l{.block = r.whole("workgroup"),
                     .registers = r.whole("vgprs"),
                     .shared = data_size(r.whole("lds_bytes"))};
      REQUIRE(occupancy(l, io::find_architecture(r.at("target")), build).compiler_waves ==
              r.whole("occ_llvm22"));
      ++rows;
    });
  }
  CHECK(rows > 20'000);
}

TEST_CASE("bank passes equal NVIDIA's counted wavefronts", "[.reference]") {
  for_each_row(reference() / "gpu" / "strides.csv", [](const csv_row& r) {
    if (r.at("data_wavefronts").empty() || r.at("pattern") != "stride" || r.at("elem_bytes") != "4") return;
    CHECK(predict(kernel("k", items(1024), reads<float>("a").shared().stride(r.whole("stride"))), h100)
              .bank_conflicts == near(std::stod(r.at("data_wavefronts")), 0.05));
  });
}

TEST_CASE("published GPU measurements: errors, order and floor", "[.reference]") {
  std::vector<scored_point> scored;
  std::map<std::string, std::vector<scored_point>> pairs;
  for (const auto& file : std::filesystem::directory_iterator(reference() / "gpu" / "check")) {
    for (const io::stored_point& p : io::read_points(file.path())) {
      scored.push_back(score(p.measured, std::get<gpu>(*p.device)));
      std::string_view name = std::string_view(p.measured.note)
                                  .substr(std::min(p.measured.note.find("pair "), p.measured.note.size()));
      io::take_until(name, " ");
      if (!name.empty()) pairs[std::string(io::take_until(name, " :"))].push_back(scored.back());
    }
  }
  // Limits that catch a regression; include/manual/figures.md has the figures.
  const std::map<std::string, std::pair<double, double>> limits{
      {"stream", {0.03, 0.09}}, {"cache", {0.045, 0.22}},      {"small", {0.05, 0.20}},
      {"ridge", {0.02, 0.09}},  {"babelstream", {0.02, 0.25}}, {"field", {0.15, 0.36}},
      {"all", {0.04, 0.18}}};
  for (const error_summary& s : summarise(scored)) {
    INFO(s.set);
    CHECK(s.median <= limits.at(s.set).first);
    CHECK(s.p90 <= limits.at(s.set).second);
    CHECK(s.under_floor == 0);
  }
  CHECK(pairs.size() >= 6);
  for (const auto& group : pairs) {
    INFO(group.first);
    for (const scored_point& a : group.second) {
      for (const scored_point& b : group.second)
        CHECK((a.measured <= 1.15 * b.measured || a.predicted.time > b.predicted.time));
    }
  }
}

TEST_CASE("real profiler exports give their expected values", "[.reference]") {
  std::map<std::string, std::size_t> rows;
  for_each_row(reference() / "profiles" / "expected.csv", [&](const csv_row& r) {
    const profiled_launch l =
        io::profile::read_export(reference() / "profiles" / r.at("file")).at(rows[r.at("file")]++);
    const auto bytes = [](const auto& size) { return size ? fmt::format("{:.0f}", size->value) : ""; };
    CHECK_THAT(std::string(l.kernel), mentions(r.at("kernel")));
    CHECK(l.time.value_or(0_s) / 1_ns ==
          Approx(r.at("duration_ns").empty() ? 0 : std::stod(r.at("duration_ns"))).margin(1e-3));
    CHECK(fmt::format("{} {} {} {} {}", fmt::join(l.grid, "x"), fmt::join(l.block, "x"),
                      l.registers ? std::to_string(*l.registers) : "", bytes(l.counters.dram_read),
                      bytes(l.counters.dram_write)) ==
          fmt::format("{} {} {} {} {}", r.at("grid_blocks"), r.at("block"), r.at("registers"),
                      r.at("dram_read_bytes"), r.at("dram_write_bytes")));
  });
  for (const auto& [file, count] : rows)
    CHECK(io::profile::read_export(reference() / "profiles" / file).size() == count);
}
