// From a profiler's raw figures to a launch. The formulas are those of AMD's counter_defs.yaml and of the
// Nsight Compute profiling guide.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <array>
#include <cmath>

#include <rafter/io/profile/fields.hpp>
#include <rafter/kernel/point.hpp>

namespace rafter::io::profile {

/// In seconds and bytes.
struct figures : std::array<std::optional<double>, field_count> {
  [[nodiscard]] const std::optional<double>& of(field f) const { return (*this)[index_of(f)]; }
};

/// Each total includes the requests of other sizes, which are counted again on their own.
inline std::optional<double> read_bytes(const figures& v) {
  if (v.of(field::read_bytes)) return v.of(field::read_bytes);
  const auto& small = v.of(field::reads_32);
  if (!small) return std::nullopt;
  if (const auto& all = v.of(field::reads)) return 32 * *small + 64 * (*all - *small);
  const auto& all = v.of(field::reads_mi300);
  if (const auto& large = v.of(field::bubble); all && large)
    return 128 * *large + 64 * (*all - *large - *small) + 32 * *small;
  const auto& medium = v.of(field::reads_64);
  const auto& large = v.of(field::reads_128);
  if (medium && large)
    return 32 * *small + 64 * *medium + 96 * v.of(field::reads_96).value_or(0) + 128 * *large;
  return std::nullopt;
}

inline std::optional<double> written_bytes(const figures& v) {
  const auto& all = v.of(field::writes);
  const auto& large = v.of(field::writes_64);
  return all && large ? 32 * (*all - *large) + 64 * *large : v.of(field::write_bytes);
}

namespace detail {

inline std::optional<double> seconds_of(const figures& v) {
  if (v.of(field::duration)) return v.of(field::duration);
  const auto& total = v.of(field::total_time);
  if (const auto& calls = v.of(field::calls); total && calls && *calls > 0) return *total / *calls;
  if (v.of(field::active_time)) return v.of(field::active_time);
  const auto& cycles = v.of(field::cycles);
  const auto& clock = v.of(field::clock);
  return cycles && clock && *clock >= 1 ? std::optional(*cycles / *clock) : std::nullopt;
}

/// As they are counted, else from their rate. One direction is also what the other leaves of the total.
inline void add_dram_bytes(counted& c, const figures& v) {
  const auto size = [&v, time = seconds_of(v)](std::optional<double> bytes, field rate) {
    if (const auto& per_second = v.of(rate); !bytes && per_second && time) bytes = *per_second * *time;
    return bytes ? std::optional(data_size(std::round(*bytes))) : std::nullopt;
  };
  c.dram_read = size(read_bytes(v), field::read_rate);
  c.dram_write = size(written_bytes(v), field::write_rate);
  c.dram_total = size(v.of(field::dram_bytes), field::dram_rate);
  if (!v.of(field::dram_bytes) || !c.dram_total) return;
  if (c.dram_read && !c.dram_write) c.dram_write = std::max(data_size(), *c.dram_total - *c.dram_read);
  if (c.dram_write && !c.dram_read) c.dram_read = std::max(data_size(), *c.dram_total - *c.dram_write);
}

}  // namespace detail

inline counted counters_from(const figures& v) {
  counted c;
  detail::add_dram_bytes(c, v);
  for (const auto& [sectors, requests] :
       {std::pair(v.of(field::load_sectors), v.of(field::load_requests)),
        std::pair(v.of(field::store_sectors), v.of(field::store_requests))}) {
    if (sectors && requests && *requests > 0)
      c.sectors_per_request = std::max(c.sectors_per_request.value_or(0), *sectors / *requests);
  }
  c.bank_conflicts = v.of(field::bank_conflicts);
  if (const auto& lanes = v.of(field::active_lanes)) c.lane_use = *lanes / 32;
  if (const auto& percent = v.of(field::lane_percent)) c.lane_use = *percent / 100;
  if (const auto& percent = v.of(field::occupancy_percent)) c.occupancy = *percent / 100;
  if (const auto& percent = v.of(field::dram_percent)) c.dram_share = *percent / 100;
  c.instructions = v.of(field::instructions);
  c.global_load_sectors = v.of(field::load_sectors);
  c.global_store_sectors = v.of(field::store_sectors);
  const auto& atomic = v.of(field::atomic_sectors);
  if (const auto& reduced = v.of(field::reduction_sectors); atomic && reduced)
    c.global_atomic_sectors = *atomic + *reduced;
  c.shared_passes = v.of(field::shared_passes);
  return c;
}

inline std::int64_t whole_count(double value) {
  if (value > limits::extent || value != std::floor(value)) refuse("a count must be whole, not ", value);
  return static_cast<std::int64_t>(value);
}

/// `stated` if it has axes, else the three fields from `x`, else the one `total`.
inline std::vector<std::int64_t> axes_from(const figures& v, std::vector<std::int64_t> stated, field x,
                                           field total) {
  for (std::size_t axis = 0; axis < 3 && stated.size() == axis; ++axis) {
    if (const auto& extent = v[index_of(x) + axis]) stated.push_back(whole_count(*extent));
  }
  if (const auto& extent = v.of(total); extent && stated.empty()) stated.push_back(whole_count(*extent));
  return stated;
}

/// AMD's grid counts threads.
inline profiled_launch launch_from(const figures& v, bool grid_in_threads,
                                   const std::vector<std::int64_t>& grid,
                                   const std::vector<std::int64_t>& block) {
  profiled_launch l{.grid = axes_from(v, grid, field::grid_x, field::grid),
                    .block = axes_from(v, block, field::block_x, field::block),
                    .counters = counters_from(v)};
  if (grid_in_threads && l.grid.size() != l.block.size()) l.grid.clear();
  for (std::size_t axis = 0; grid_in_threads && axis < l.grid.size(); ++axis) {
    if (l.block[axis] < 1) refuse("a workgroup's size must be 1 or more");
    l.grid[axis] = math::ceil_div(l.grid[axis], l.block[axis]);
  }
  if (const auto time = detail::seconds_of(v)) l.time = time_span(*time);
  if (const auto& registers = v.of(field::registers)) l.registers = whole_count(*registers);
  if (const auto& more = v.of(field::accumulation_registers)) l.accumulation_registers = whole_count(*more);
  if (const auto& calls = v.of(field::calls)) l.calls = whole_count(*calls);
  return l;
}

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
