#include "gpu/session.hpp"

#include <dlfcn.h>

#include <bit>
#include <filesystem>

#include <fmt/format.h>

#include <rafter/base/quantile.hpp>
#include <rafter/devices/catalogue.hpp>
#include <rafter/io/architecture_names.hpp>
#include <rafter/measure/probes.hpp>

namespace rafter::bench {
namespace {

gpu card_from(const gpu_properties& p) {
  const gpu_architecture arch = io::find_architecture(p.arch);
  datasheet sheet{.name = intern(p.name),
                  .arch = arch,
                  .units = p.multiprocessors * arch.units_per_group,
                  .clock = frequency(p.clock_hz),
                  .dram = bandwidth(2 * p.memory_clock_hz * p.bus_bits / 8),
                  .l2 = data_size(p.l2_bytes),
                  .source = "rafter calibrate",
                  .from = origin::measured};
  // No runtime reports the Infinity Cache, and AMD's memory clocks and L2 sizes follow no one rule.
  const gpu like = devices::nearest_gpu(sheet, [&arch](const gpu& d) { return d.arch.name == arch.name; });
  sheet.llc = like.llc;
  const bool same_card = arch.vendor == vendor::amd && like.units == sheet.units;
  if (same_card || sheet.dram.value <= 0) sheet.dram = like.dram;
  if (same_card || sheet.l2.value <= 0) sheet.l2 = like.l2;
  gpu card = devices::from_datasheet(sheet);
  card.llc.from = origin::borrowed;
  card.clock_mode = "automatic";
  return card;
}

launch_request request_for(const gpu_benchmark& b) {
  const dynamic_kernel& k = b.described;
  const extents block = k.launch.block;
  extents grid = k.launch.grid != extents(0)
                     ? k.launch.grid
                     : extents(math::ceil_div(k.items.x, block.x), math::ceil_div(k.items.y, block.y));
  if (b.lap_blocks > 0) grid = {b.lap_blocks, grid.x / b.lap_blocks};
  return {b.kernel,
          {static_cast<unsigned>(grid.x), static_cast<unsigned>(grid.y)},
          {static_cast<unsigned>(block.x), static_cast<unsigned>(block.y)},
          b.static_shared ? 0 : static_cast<std::size_t>(k.launch.shared.value),
          b.arguments,
          k.launch.mode == launch_mode::graph};
}

}  // namespace

std::unique_ptr<gpu_backend> open_backend(const std::string& name, int index) {
  namespace fs = std::filesystem;
  const fs::path module =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "rafter" / (name + ".so");
  if (!fs::exists(module)) {
    refuse("no GPU can be used through ", name, ": this rafter was built without it. Install ",
           name == "cuda" ? "nvcc" : "hipcc", " and run `cmake/run.sh build`");
  }
  void* const library =
      dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);  // stays loaded: runtimes do not survive unloading
  void* const open = library != nullptr ? dlsym(library, "rafter_open_backend") : nullptr;
  if (open == nullptr) refuse("no GPU can be used through ", name, ": ", dlerror());
  return std::unique_ptr<gpu_backend>(reinterpret_cast<decltype(&rafter_open_backend)>(open)(index));
}

gpu_session::gpu_session(gpu_backend& backend, const gpu_settings& settings, double least_bytes)
    : backend_(backend), settings_(settings) {
  const gpu_properties p = backend.properties();
  card_ = card_from(p);
  const double wanted = std::min(
      {std::max(settings.least_buffer, 6 * (card_.l2.value + card_.llc.value)), p.memory_bytes / 5, 0x1p31});
  bytes_ = std::max(std::bit_floor(static_cast<std::size_t>(wanted)), static_cast<std::size_t>(least_bytes));
  in_ = backend.allocate(bytes_);
  out_ = backend.allocate(bytes_);
  fill_input();
}

void gpu_session::fill_input() {
  const auto floats = static_cast<unsigned>(bytes_ / 4);
  backend_.run({"fill_input", {(floats + 255) / 256, 1}, {256, 1}, 0, {nullptr, in_, floats}}, 1);
}

std::string gpu_session::clock_note() {
  // Two lengths, so that the cost of launching cancels.
  const auto spin = [this](int cycles) {
    const double seconds = backend_.run({"spin", {1, 1}, {1, 1}, 0, {in_, out_, 0, 1, cycles}}, 1);
    float counted = 0;
    backend_.download(&counted, out_, sizeof counted);
    return std::pair(static_cast<double>(counted), seconds);
  };
  backend_.registers("spin");  // loads it, which CUDA would otherwise do inside the first timing
  const auto [few, short_time] = spin(100 * settings_.trips);
  const auto [many, long_time] = spin(2000 * settings_.trips);
  const frequency clock((many - few) / (long_time - short_time));
  return math::within(clock / card_.clock, 0.2, 1.4) ? fmt::format("{:.0f} MHz after it", clock.value / 1e6)
                                                     : "the clock could not be measured";
}

void gpu_session::check(const gpu_benchmark& b, launch_request request) {
  constexpr std::size_t stretch = 512;  // at the start, in the middle and at the end
  const std::size_t count = b.expected.count;
  request.arguments.one = b.checked_one;
  request.graph = false;
  backend_.clear(out_, 4 * count);
  backend_.run(request, 1);
  std::vector<float> got(std::min(count, stretch));
  for (const std::size_t first : {std::size_t{0}, (count - got.size()) / 2, count - got.size()}) {
    backend_.download(got.data(), static_cast<const float*>(out_) + first, 4 * got.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
      const double wanted = b.expected.value(first + i);
      if (std::abs(got[i] - wanted) <= 5e-4 * std::abs(wanted)) continue;
      refuse("the GPU kernel ", b.kernel, " computed a wrong result: element ", first + i, " is ", got[i],
             ", not ", wanted);
    }
  }
}

point gpu_session::measure(gpu_benchmark b) {
  b.described.launch.registers = backend_.registers(b.kernel);
  const launch_request request = request_for(b);
  std::vector<double> samples;
  spent_ += measure::elapsed([&] {
    if (b.expected.count > 0) check(b, request);
    const double once = backend_.run(request, 1);
    // Few enough that the queue of launches never fills.
    const auto repeats =
        static_cast<int>(std::clamp(settings_.sample.value / std::max(once, 1e-9), 1.0, 500.0));
    const int rounds = spent_ > settings_.budget || once > 20 * settings_.sample.value ? 1 : 5;
    for (int round = 0; round < rounds; ++round) samples.push_back(backend_.run(request, repeats));
  });
  const double typical = quantile(samples, 0.5);
  if (!(typical > 0)) refuse("the GPU's timer gave no time for ", b.kernel);
  worst_spread_ = std::max(worst_spread_, typical / quantile(samples, 0) - 1);
  return {b.described, time_span(typical), b.set, std::string(card_.name), clock_note(), "automatic"};
}

}  // namespace rafter::bench
