// A GPU from the five figures of its datasheet, with the timing of a sibling scaled to fit.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/device/gpu.hpp>

namespace rafter {

/// What copies from pinned host memory reach (clpeak, OpenCL-Benchmark, nvbandwidth).
namespace host_links {
inline constexpr bandwidth pcie3{12.3e9};  ///< and eight lanes of PCIe 4
inline constexpr bandwidth pcie4{25e9};    ///< and eight lanes of PCIe 5
inline constexpr bandwidth pcie5{55e9};
inline constexpr bandwidth nvlink_c2c{346e9};
}  // namespace host_links

struct datasheet {
  std::string_view id = "custom";
  std::string_view name = "custom GPU";
  gpu_architecture arch{};
  int units = 0;  ///< SMs or CUs
  frequency clock{};
  bandwidth dram{};
  data_size l2{};
  data_size llc{};
  matrix_peaks matrix{};
  std::string_view source{};
  origin from = origin::datasheet;
  double held_clock = 0;  ///< under load, over `clock`; 0 where it is not known, as for the rest
  double dram_share = 0;  ///< of `dram`, that reading reaches
  bandwidth host_link{};
  double matrix_share = 0;  ///< of the matrix peaks at the held clock, that the card's power allows
};

/// A device whose timing was fitted to its own measurements.
constexpr gpu make_gpu(const datasheet& sheet, const gpu_timing& timing) {
  if (sheet.arch.name.empty()) refuse("a GPU needs its arch, such as architectures::sm_90");
  if (sheet.units < 1 || sheet.units > 100'000)
    refuse("units must be 1 to 100000 SMs or CUs, not ", sheet.units);
  if (!math::within(sheet.clock.value, 1e7, 1e11))
    refuse("clock must be 10 MHz to 100 GHz (clock_mhz is in MHz)");
  if (!math::within(sheet.dram.value, 1e8, 1e15))
    refuse("dram must be 0.1 GB/s to 1 PB/s (dram_gbs is in GB/s)");
  if (!math::within(sheet.l2.value, 0x1p14, 0x1p36)) refuse("l2 must be 16 KiB to 64 GiB (l2_mib is in MiB)");
  if (!math::within(sheet.llc.value, 0, 0x1p36)) refuse("llc must be 0 to 64 GiB (llc_mib is in MiB)");
  gpu d{.id = sheet.id,
        .name = sheet.name,
        .arch = sheet.arch,
        .units = {sheet.units, sheet.from},
        .clock = {sheet.clock, sheet.from},
        .dram = {sheet.dram, sheet.from},
        .l2 = {sheet.l2, sheet.from},
        .llc = {sheet.llc, sheet.from},
        .matrix = sheet.matrix,
        .timing = timing,
        .source = sheet.source};
  if (sheet.held_clock > 0) d.timing.held_clock = {sheet.held_clock, origin::published};
  if (sheet.matrix_share > 0) d.timing.matrix_share = {sheet.matrix_share, origin::published};
  if (sheet.host_link.value > 0) d.timing.host_link = {sheet.host_link, origin::published};
  if (sheet.dram_share > 0)
    d.timing.dram_read = d.timing.dram_write = {sheet.dram_share * sheet.dram, origin::published};
  return d;
}

constexpr datasheet datasheet_of(const gpu& d) {
  return {d.id,     d.name,   d.arch,      static_cast<int>(d.units), d.clock, d.dram, d.l2, d.llc,
          d.matrix, d.source, d.clock.from};
}

namespace detail {
/// The share of its peak that a pipe reaches where no power limit holds it back (clpeak, OpenCL-Benchmark).
inline constexpr double unthrottled_share = 0.94;
}  // namespace detail

/// A device with the timing of `sibling`: times on the chip follow the clock, rates on the chip units times
/// clock, memory rates the datasheet's bandwidth, and capacities the caches' sizes. A power limit belongs to
/// one card, and holds its arithmetic to the same rate at any higher clock.
constexpr gpu make_gpu(const datasheet& sheet, const gpu& sibling) {
  gpu_timing t = sibling.timing;
  const double clock = sheet.clock.value / sibling.clock.value;
  const double chip = clock * sheet.units / sibling.units.value;
  const double pins = sheet.dram.value / sibling.dram.value;
  const bool same_card = sheet.id == sibling.id;

  figure<time_span>* const on_chip[] = {&t.block_start, &t.wave_start, &t.store_drain,    &t.l1_latency,
                                        &t.l2_latency,  &t.l3_latency, &t.atomic_interval};
  for (figure<time_span>* time : on_chip) time->value /= clock;
  t.dram_latency.value += t.l2_latency.value - sibling.timing.l2_latency.value;
  t.block_rate.value *= clock;
  t.wave_rate.value *= chip;
  t.l2_read.value *= chip;
  t.l2_write.value *= chip;
  figure<bandwidth>* const off_chip[] = {&t.l3_read, &t.l3_write, &t.dram_read, &t.dram_write};
  for (figure<bandwidth>* rate : off_chip) rate->value *= pins;
  t.l2_capacity.value *= sheet.l2.value / sibling.l2.value;
  if (sheet.llc.value > 0)
    t.l3_capacity.value =
        sheet.llc.value * (sibling.llc.value > 0 ? t.l3_capacity.value / sibling.llc.value : 1);

  const auto lift = [&](figure<factor>& share, double limited) {
    if (share.value < rafter::detail::unthrottled_share)
      share.value = math::min(rafter::detail::unthrottled_share, limited);
  };
  lift(t.fp32_share, same_card ? t.fp32_share.value / clock : 1);
  if (same_card && sheet.matrix.f16.value > 0)
    lift(t.matrix_share, t.matrix_share.value * sibling.matrix.f16.value / sheet.matrix.f16.value);
  if (!same_card || clock != 1) t.held_clock = {1};

  for_each_figure(t, [](const char*, auto& f) {
    if (f.from != origin::assumed) f.from = origin::borrowed;
  });
  gpu d = make_gpu(sheet, t);
  d.borrowed_from = sibling.borrowed_from.empty() ? sibling.id : sibling.borrowed_from;
  d.error = typical_error::borrowed_gpu;
  return d;
}

/// The matrix peaks of `like`, scaled to the units and clock of `sheet`. A unit does a power of two of
/// operations a cycle, and vendors quote some peaks for a lower clock than the card's highest.
constexpr matrix_peaks scaled_matrix_peaks(const datasheet& sheet, const gpu& like) {
  matrix_peaks peaks = like.matrix;
  const double per_cycle = like.matrix.f16.value / (like.units.value * like.clock.value);
  double whole = 1;
  while (whole < 0.99 * per_cycle) whole *= 2;
  const double quoted_clock =
      like.clock.value * (per_cycle > 0.9 * whole ? math::min(1.0, per_cycle / whole) : 1);
  const double clock = sheet.clock.value < like.clock.value ? math::min(1.0, sheet.clock.value / quoted_clock)
                                                            : sheet.clock.value / like.clock.value;
  const double chip = clock * sheet.units / like.units.value;
  for_each_peak(peaks, [chip](const char*, event_rate& peak) { peak.value *= chip; });
  return peaks;
}

/// The same card held at another clock.
constexpr gpu at_clock(const gpu& d, frequency clock) {
  datasheet sheet = datasheet_of(d);
  sheet.clock = clock;
  sheet.matrix = scaled_matrix_peaks(sheet, d);
  gpu changed = make_gpu(sheet, d);
  changed.clock.from = origin::given;
  changed.clock_mode = "fixed";
  changed.timing.held_clock = {1, origin::given};
  return changed;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
