// What profilers call the figures that rafter reads, and their units.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <unordered_map>

#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io::profile {

enum class field {
  // Text.
  kernel,
  id,
  process,
  agent,
  metric_name,
  metric_unit,
  metric_value,
  average_value,
  grid,
  block,
  // Numbers.
  duration,
  begin,
  end,
  calls,
  registers,
  grid_x,
  grid_y,
  grid_z,
  block_x,
  block_y,
  block_z,
  read_bytes,
  write_bytes,
  dram_rate,
  load_sectors,
  load_requests,
  store_sectors,
  store_requests,
  bank_conflicts,
  active_lanes,
  lane_percent,
  occupancy_percent,
  instructions,
  atomic_sectors,
  reduction_sectors,
  shared_passes,
  // AMD's requests from L2 to the fabric.
  reads,
  reads_mi300,
  reads_32,
  reads_64,
  reads_96,
  reads_128,
  bubble,
  writes,
  writes_64,
  // What gives the time or the bytes where a file does not state them.
  total_time,  ///< of all the calls in a row of a summary
  active_time,
  cycles,
  clock,
  dram_bytes,
  read_rate,
  write_rate,
  dram_percent,
  accumulation_registers,
  category,  ///< text: whether a row is a kernel, a copy or a call of the host
};
inline constexpr std::size_t field_count = index_of(field::category) + 1;

namespace detail {

enum class dimension { text, time, size, rate, frequency, ratio, count };

constexpr dimension dimension_of(field f) {
  using enum field;
  const auto is_any = [f](std::initializer_list<field> some) {
    return std::find(some.begin(), some.end(), f) != some.end();
  };
  if (is_any({kernel, id, process, agent, category, metric_name, metric_unit, metric_value}))
    return dimension::text;
  if (is_any({duration, average_value, total_time, active_time, begin, end})) return dimension::time;
  if (is_any({read_bytes, write_bytes, dram_bytes})) return dimension::size;
  if (is_any({dram_rate, read_rate, write_rate})) return dimension::rate;
  if (is_any({bank_conflicts, active_lanes, lane_percent, occupancy_percent, dram_percent}))
    return dimension::ratio;
  return f == clock ? dimension::frequency : dimension::count;
}

}  // namespace detail

struct alias {
  std::string_view names;  ///< in lower case without spaces or underscores, separated by spaces
  field means;
  double unit = 1;  ///< where the file states none; 0 if it must
};

inline constexpr double sector_bytes = 32;

inline constexpr alias aliases[] = {
    {"kernelname kernel name operation", field::kernel},
    {"id dispatchid", field::id},
    {"processid pid", field::process},
    {"agentid", field::agent},
    {"type domain category", field::category},
    {"metricname countername eventname", field::metric_name},
    {"metricunit", field::metric_unit},
    {"metricvalue countervalue", field::metric_value},
    {"averagens", field::average_value, 1e-9},
    {"average avg mean", field::average_value, 0},
    {"gridsize grd launchgridsize", field::grid},
    {"blocksize workgroupsize wgr launchblocksize", field::block},
    {"duration durationns gputimeduration.sum gputimeduration.avg gputimeduration.max", field::duration,
     1e-9},
    {"totaltime totaldurationns sum", field::total_time, 1e-9},
    {"gputimeactive.sum gputimeactive.avg gputimeactive.max", field::active_time, 1e-9},
    {"elapsedcycles gpccycleselapsed.max gpccycleselapsed.avg smcycleselapsed.max smcycleselapsed.avg",
     field::cycles},
    {"smfrequency gpccycleselapsed.avg.persecond smcycleselapsed.avg.persecond", field::clock},
    {"beginns starttimestamp start", field::begin, 1e-9},
    {"endns endtimestamp end", field::end, 1e-9},
    {"instances numcalls calls invocations count", field::calls},
    {"reg/trd regs* registersperthread launchregistersperthread archvgpr vgpr vgprcount archvgprcount",
     field::registers},
    {"accumvgpr accumvgprcount", field::accumulation_registers},
    {"grdx gridx gridsizex launchgriddimx", field::grid_x},
    {"grdy gridy gridsizey launchgriddimy", field::grid_y},
    {"grdz gridz gridsizez launchgriddimz", field::grid_z},
    {"blkx blockx workgroupx workgroupsizex launchblockdimx", field::block_x},
    {"blky blocky workgroupy workgroupsizey launchblockdimy", field::block_y},
    {"blkz blockz workgroupz workgroupsizez launchblockdimz", field::block_z},
    {"drambytesread.sum drambytesopread.sum dramreadbytes", field::read_bytes},
    {"drambyteswrite.sum drambytesopwrite.sum dramwritebytes", field::write_bytes},
    {"drambytes.sum", field::dram_bytes},
    {"dramsectorsread.sum dramsectorsopread.sum dramreadtransactions", field::read_bytes, sector_bytes},
    {"dramsectorswrite.sum dramsectorsopwrite.sum dramwritetransactions", field::write_bytes, sector_bytes},
    {"dramsectors.sum", field::dram_bytes, sector_bytes},
    {"drambytesread.sum.persecond drambytesopread.sum.persecond", field::read_rate},
    {"drambyteswrite.sum.persecond drambytesopwrite.sum.persecond", field::write_rate},
    {"fetchsize", field::read_bytes, 1024},
    {"writesize", field::write_bytes, 1024},
    {"memorythroughput drambytes.sum.persecond", field::dram_rate},
    {"dramthroughput soldram dramthroughput.avg.pctofpeaksustainedelapsed "
     "gpudramthroughput.avg.pctofpeaksustainedelapsed",
     field::dram_percent},
    {"l1textsectorspipelsumemglobalopld.sum", field::load_sectors},
    {"l1textrequestspipelsumemglobalopld.sum", field::load_requests},
    {"l1textsectorspipelsumemglobalopst.sum", field::store_sectors},
    {"l1textrequestspipelsumemglobalopst.sum", field::store_requests},
    {"l1texdatabankconflictspipelsumemshared.sum ldsbankconflict sqldsbankconflict", field::bank_conflicts},
    {"smspthreadinstexecutedperinstexecuted.ratio avg.activethreadsperwarp", field::active_lanes},
    {"valuutilization warpexecutionefficiency", field::lane_percent},
    {"sqinsts", field::instructions},
    {"smwarpsactive.avg.pctofpeaksustainedactive achievedoccupancy occupancypercent",
     field::occupancy_percent},
    {"smspinstexecuted.sum sminstexecuted.sum executedinstructions instexecuted", field::instructions},
    {"l1textsectorspipelsumemglobalopatom.sum", field::atomic_sectors},
    {"l1textsectorspipelsumemglobalopred.sum", field::reduction_sectors},
    {"memoryl1wavefrontsshared sqldsidxactive", field::shared_passes},
    {"tcceardreqsum", field::reads},
    {"tccea0rdreqsum", field::reads_mi300},
    {"tcceardreq32bsum tccea0rdreq32bsum gl2ceardreq32bsum", field::reads_32},
    {"gl2ceardreq64bsum", field::reads_64},
    {"gl2ceardreq96bsum", field::reads_96},
    {"gl2ceardreq128bsum", field::reads_128},
    {"tccbubblesum", field::bubble},
    {"tcceawrreqsum tccea0wrreqsum gl2cmcwrreqsum", field::writes},
    {"tcceawrreq64bsum tccea0wrreq64bsum gl2ceawrreq64bsum", field::writes_64},
};

/// Those of Nsight Compute's metrics that rafter also counts, as `--metrics` takes them.
inline constexpr const char* counted_metrics =
    "smsp__inst_executed.sum,memory_l1_wavefronts_shared,"
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum,"
    "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum";

/// Into `out`, whose storage is used again.
inline void normalise(std::string_view name, std::string& out) {
  out.clear();
  for (const char c : name) {
    if (c != ' ' && c != '_' && c != '-' && static_cast<unsigned char>(c) < 128)
      out += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
}

inline const alias* find_alias(const std::string& normalised) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const alias*> all;
    for (const alias& a : aliases) {
      for (const std::string_view name : split(a.names, " ")) all.emplace(name, &a);
    }
    return all;
  }();
  const auto found = by_name.find(normalised);
  return found == by_name.end() ? nullptr : found->second;
}

/// Seconds in a unit of time, such as `ns` or `usecond`.
inline std::optional<double> seconds_in(std::string_view written) {
  const std::string unit = lower(written);
  constexpr std::pair<std::string_view, double> prefixes[] = {
      {"n", 1e-9}, {"u", 1e-6}, {"\xC2\xB5", 1e-6}, {"\xCE\xBC", 1e-6}, {"\xB5", 1e-6}, {"m", 1e-3}, {"", 1}};
  for (const auto& [prefix, scale] : prefixes) {
    if (unit.starts_with(prefix) && is_among(unit.substr(prefix.size()), " s sec second seconds "))
      return scale;
  }
  return std::nullopt;
}

/// What one of `unit` is in base units; nothing if it does not measure `f`. NVIDIA's Kbyte is 1000 bytes.
inline std::optional<double> scale_of(field f, std::string_view unit) {
  using detail::dimension;
  const dimension measured = detail::dimension_of(f);
  if (measured == dimension::time) return seconds_in(unit);
  if (measured != dimension::size && measured != dimension::rate && measured != dimension::frequency)
    return 1;
  const std::string amount = lower(take_until(unit, "/"));
  const std::optional<double> period =
      measured == dimension::size || amount.ends_with("hz") ? 1 : seconds_in(unit);
  if (amount == "sector" && measured == dimension::size) return sector_bytes;
  double scale = 1;
  for (const std::string_view prefix : {"", "k", "m", "g", "t"}) {
    if (period && amount.starts_with(prefix) &&
        is_among(amount.substr(prefix.size()),
                 measured == dimension::frequency ? " hz cycle " : " byte bytes b "))
      return scale / *period;
    scale *= 1000;
  }
  return std::nullopt;
}

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
