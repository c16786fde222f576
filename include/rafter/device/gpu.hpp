// A GPU: its architecture's limits, its datasheet, and the timing figures that only measuring gives.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string_view>

#include <rafter/base/error.hpp>
#include <rafter/base/math.hpp>
#include <rafter/device/figure.hpp>

namespace rafter {

enum class vendor { nvidia, amd };

/// A unit is an SM or a CU. Sizes are bytes.
struct gpu_architecture {
  std::string_view name;
  rafter::vendor vendor = rafter::vendor::nvidia;
  std::string_view kin;  ///< the architecture whose fitted devices lend their timing

  int wave = 32;  ///< threads, at the default size
  int simds = 4;
  int waves_per_simd = 0;
  int max_blocks = 0;       ///< a unit
  int named_barriers = 0;   ///< a unit; 0 where they never limit
  int units_per_group = 1;  ///< RDNA places a block on a pair of CUs, the WGP

  int registers_per_lane = 512;  ///< in one SIMD
  int register_granule = 8;
  int max_registers = 255;  ///< a thread

  int shared_per_unit = 0;
  int shared_per_block = 0;  ///< after opting in
  int shared_granule = 0;
  int shared_reserved = 0;  ///< a block
  int carveouts_kib[10]{};  ///< sizes that the shared part of L1 can take, ascending
  int shared_per_cycle = 128;
  int shared_latency = 0;  ///< cycles

  int l1 = 0;  ///< on NVIDIA, with the shared memory
  int l1_per_cycle = 128;
  int l1_tags_per_cycle = 4;
  int sector = 32;
  int line = 128;

  /// Results a cycle and unit.
  struct {
    int fp32 = 0;       ///< unpacked
    int fp32_peak = 0;  ///< packed, or dual-issued
    int fp64 = 0;
    int fp16 = 0;  ///< halves, in packed pairs
    int fp16_peak = 0;
    int integer = 64;
    int integer_mul = 64;
    int special = 16;
    int load_store = 32;
    int shuffle = 32;
    int bf16 = 0;  ///< as fp16; 0 where they are widened to fp32
  } lanes{};
  int arithmetic_latency = 4;  ///< cycles

  std::string_view source{};
  std::string_view unverified{};  ///< the figures that no source confirms

  double synchronous_matrix = 1;  ///< share of the matrix peak that a wave's own instruction reaches
  int instruction_cache = 128 * 1024;
  int constant_cache = 2048;
  bool l2_by_die = false;  ///< each die has an L2 of its own, and blocks go to the dies in turn

  std::string_view like{};  ///< where rafter does not know `name`, the architecture that it was derived from
  bool l2_favours_reads = false;  ///< lines that neighbouring blocks read outlast those that are written

  /// Whose machine code is read for it, and whose cards lend it their matrix peaks.
  [[nodiscard]] constexpr std::string_view known_as() const { return like.empty() ? name : like; }
};

/// Dense operations a second, a multiply-add counting two; 0 where the matrix units lack the type.
struct matrix_peaks {
  event_rate f64{};
  event_rate f32{};
  event_rate tf32{};
  event_rate f16{};
  event_rate f16_to_f16{};  ///< with f16 accumulation; 0 where it is no faster
  event_rate bf16{};
  event_rate f8{};
  event_rate i8{};
  origin from = origin::datasheet;
};

/// include/manual/models.md gives the equation in which each of these stands.
struct gpu_timing {
  figure<time_span> block_start;  ///< from a free slot to a block's first instruction
  figure<time_span> wave_start;   ///< added for each wave of the block
  figure<time_span> store_drain;  ///< a block's wait for its last store
  figure<time_span> l1_latency;
  figure<time_span> l2_latency;
  figure<time_span> l3_latency;
  figure<time_span> dram_latency;
  figure<bandwidth> l2_read;
  figure<bandwidth> l2_write;
  figure<bandwidth> l3_read;
  figure<bandwidth> l3_write;
  figure<bandwidth> dram_read;
  figure<bandwidth> dram_write;
  figure<data_size> l2_capacity;  ///< the footprint at which half the accesses miss
  figure<data_size> l3_capacity;
  figure<factor> l2_edge;  ///< how sharply hits end at the capacity
  figure<factor> l3_edge;
  figure<factor> softness;    ///< how gradually latency gives way to bandwidth
  figure<factor> mix_cost;    ///< bandwidth lost to turning between reads and writes
  figure<factor> mix_stall;   ///< latency gained by it
  figure<factor> fp32_share;  ///< achieved share of the unpacked peak
  figure<factor> fp64_share;
  figure<factor> matrix_share;
  figure<factor> overlap_loss;        ///< memory time that arithmetic does not hide
  figure<time_span> atomic_interval;  ///< between updates of one address
  figure<event_rate> block_rate;      ///< starts a second, over the device
  figure<event_rate> wave_rate;
  figure<time_span> stream_interval;  ///< least time between launches
  figure<time_span> stream_overhead;  ///< added to a kernel's own time
  figure<time_span> graph_interval;
  figure<time_span> graph_overhead;
  figure<time_span> ramp;  ///< what a timeline shows beyond the blocks' own time
  figure<bandwidth> host_link;
  figure<time_span> copy_overhead;
  figure<factor> held_clock{1};  ///< under load, over the stated clock
  figure<factor> fp16_share{1};
  figure<factor> integer_share{1};
  figure<factor> special_share{1};
  figure<factor> shuffle_share{1};
};

struct gpu {
  std::string_view id{};
  std::string_view name{};
  gpu_architecture arch{};
  figure<factor> units{};
  figure<frequency> clock{};
  figure<bandwidth> dram{};
  figure<data_size> l2{};   ///< over the whole device
  figure<data_size> llc{};  ///< Infinity Cache; 0 without one
  matrix_peaks matrix{};
  gpu_timing timing{};
  std::string_view borrowed_from{};  ///< the sibling that lent timing figures
  std::string_view clock_mode = "boost";
  std::string_view source{};
  double error = typical_error::fitted_gpu;
};

/// Calls `visit(name, figure)` for each figure. Files, listings and the fit all go through these.
template <class Gpu, class Visit>
requires std::is_same_v<std::remove_const_t<Gpu>, gpu>
constexpr void for_each_figure(Gpu& d, Visit visit) {
  visit("units", d.units);
  visit("clock", d.clock);
  visit("dram", d.dram);
  visit("l2", d.l2);
  visit("llc", d.llc);
}

template <class Timing, class Visit>
requires std::is_same_v<std::remove_const_t<Timing>, gpu_timing>
constexpr void for_each_figure(Timing& t, Visit visit) {
  visit("block_start", t.block_start);
  visit("wave_start", t.wave_start);
  visit("store_drain", t.store_drain);
  visit("l1_latency", t.l1_latency);
  visit("l2_latency", t.l2_latency);
  visit("l3_latency", t.l3_latency);
  visit("dram_latency", t.dram_latency);
  visit("l2_read", t.l2_read);
  visit("l2_write", t.l2_write);
  visit("l3_read", t.l3_read);
  visit("l3_write", t.l3_write);
  visit("dram_read", t.dram_read);
  visit("dram_write", t.dram_write);
  visit("l2_capacity", t.l2_capacity);
  visit("l3_capacity", t.l3_capacity);
  visit("l2_edge", t.l2_edge);
  visit("l3_edge", t.l3_edge);
  visit("softness", t.softness);
  visit("mix_cost", t.mix_cost);
  visit("mix_stall", t.mix_stall);
  visit("fp32_share", t.fp32_share);
  visit("fp64_share", t.fp64_share);
  visit("matrix_share", t.matrix_share);
  visit("overlap_loss", t.overlap_loss);
  visit("atomic_interval", t.atomic_interval);
  visit("block_rate", t.block_rate);
  visit("wave_rate", t.wave_rate);
  visit("stream_interval", t.stream_interval);
  visit("stream_overhead", t.stream_overhead);
  visit("graph_interval", t.graph_interval);
  visit("graph_overhead", t.graph_overhead);
  visit("ramp", t.ramp);
  visit("host_link", t.host_link);
  visit("copy_overhead", t.copy_overhead);
  visit("held_clock", t.held_clock);
  visit("fp16_share", t.fp16_share);
  visit("integer_share", t.integer_share);
  visit("special_share", t.special_share);
  visit("shuffle_share", t.shuffle_share);
}

template <class Peaks, class Visit>
requires std::is_same_v<std::remove_const_t<Peaks>, matrix_peaks>
constexpr void for_each_peak(Peaks& m, Visit visit) {
  visit("f64", m.f64);
  visit("f32", m.f32);
  visit("tf32", m.tf32);
  visit("f16", m.f16);
  visit("f16_to_f16", m.f16_to_f16);
  visit("bf16", m.bf16);
  visit("f8", m.f8);
  visit("i8", m.i8);
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
