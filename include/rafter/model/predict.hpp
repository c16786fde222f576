// `predict(kernel, device)`: the one model, for compile time and run time alike.
#pragma once

#include <rafter/device/device.hpp>
#include <rafter/model/cpu/time.hpp>
#include <rafter/model/gpu/time.hpp>

namespace rafter {
namespace model {

constexpr occupancy_report fitting_occupancy(const launch& l, const gpu& d) {
  const occupancy_report r = occupancy(l, d.arch);
  if (l.block.total() > 1024) refuse("launch.block must have at most 1024 threads, not ", l.block.total());
  if (l.grid.x > INT32_MAX) refuse("launch.grid must have under 2^31 blocks along x, not ", l.grid.x);
  if (d.arch.vendor == vendor::nvidia && l.block.z > 64)
    refuse("launch.block must have at most 64 threads along z on ", d.id, ", not ", l.block.z);
  if (l.shared.value > d.arch.shared_per_block)
    refuse("launch.shared does not fit: ", d.id, " gives a block at most ", d.arch.shared_per_block,
           " bytes");
  if (l.registers > d.arch.max_registers)
    refuse("launch.registers does not fit: ", d.id, " gives a thread at most ", d.arch.max_registers);
  if (r.blocks_per_unit == 0)
    refuse("launch.registers does not fit a block of ", l.block.total(), " threads on ", d.id,
           "; use fewer of either");
  return r;
}

/// The totals that follow from the description alone. `times(term)` is how often a term runs.
template <class Times>
constexpr prediction declared_totals(const kernel_view& k, Times times) {
  prediction p;
  p.items = k.items.total();
  for (const operation& o : k.ops) p.flops += o.flops() * times(o);
  for (const memory_access& a : k.accesses) {
    if (a.space == memory_space::shared) continue;
    const double bytes = static_cast<double>(a.bytes) * a.count() * times(a);
    if (a.reads()) p.requested.read.value += bytes;
    if (a.writes()) p.requested.written.value += bytes;
  }
  return p;
}

constexpr void count_gpu_instructions(const kernel_view& k, const tiling& t, prediction& p) {
  const auto add = [&](const term& one, double count) {
    const double per_item = count * executions(one, t) / p.items;
    p.uops += per_item;
    if (one.invariant) p.invariant_uops += per_item;
  };
  for (const operation& o : k.ops) add(o, o.kind == op::matrix ? o.count / matrix_tile_products : o.count);
  for (const memory_access& a : k.accesses) add(a, a.count());
}

constexpr prediction predict(const kernel_view& k, const gpu& d, list_view<buffer_gap> gaps) {
  validate(k);
  const occupancy_report resident = fitting_occupancy(k.launch, d);
  const tiling t = tile_items(k.items, k.launch.block, k.launch.grid.total());
  prediction p = declared_totals(k, [&t](const term& one) { return executions(one, t); });
  count_gpu_instructions(k, t, p);

  with_stream_storage(k.accesses.size(), [&](auto& storage) {
    const stream_set set = make_streams(k, t, d.arch.sector, d.arch.line, storage.streams, storage.offsets);
    const gpu_launch l{d,
                       k.launch,
                       t,
                       resident,
                       gpu_memory_walk(k, set, d, resident.resident, gaps).walk(storage.waits),
                       arithmetic_of(k, t, d)};
    const compulsory_bytes bytes = compulsory(set, k.cache);
    p.arithmetic_floor = nominal_time(l);
    p.floor = floor_time(l, bytes);
    p.roofline = roofline_time(l, bytes, set.footprint);
    time_launch(l, p);

    p.l2 = l.memory.l2;
    p.l3 = l.memory.l3;
    p.dram = l.memory.dram;
    p.footprint.value = set.footprint;
    p.waves = waves_of(l);
    p.sectors_per_request = l.memory.sectors_per_request;
    p.bank_conflicts = l.memory.bank_conflicts;
    p.lane_use = l.arithmetic.lane_use;
  });
  p.on_gpu = true;
  p.occupancy = resident;
  p.bound = busiest(p.busy);
  p.error = d.error;
  return p;
}

/// A CPU's tile is one iteration, unless an access is blocked.
constexpr tiling cpu_tiling(const kernel_view& k) {
  bool blocked = false;
  for (const memory_access& a : k.accesses) blocked = blocked || a.block_stride.given > 0;
  return tile_items(k.items, blocked ? k.launch.block : extents(1), k.launch.threads);
}

constexpr prediction predict(const kernel_view& k, const cpu& d, list_view<buffer_gap> gaps) {
  validate(k);
  if (k.accesses.empty() && k.ops.empty()) refuse("a CPU kernel needs at least one of accesses and ops");
  const tiling t = cpu_tiling(k);
  const double threads = math::min(t.whole_tiles, k.launch.threads);
  prediction p =
      declared_totals(k, [&k](const term& one) { return k.items.total() * share_of_items(one, k); });

  with_stream_storage(k.accesses.size(), [&](auto& storage) {
    stream_set set = make_streams(k, t, d.line.value, d.line.value, storage.streams, storage.offsets);
    set.parts = threads;
    const cpu_pass pass{d, threads, p.items / threads, cpu_core_walk(k, d).walk(),
                        cpu_memory_walk(k, set, d, threads, gaps).walk()};
    const compulsory_bytes bytes = compulsory(set, k.cache);
    p.arithmetic_floor.value = nominal_time(pass);
    p.floor = floor_time(pass, bytes);
    p.roofline = roofline_time(pass, bytes, set.footprint);
    time_pass(pass, p);

    traffic* const reaching[] = {&p.l2, &p.l3, &p.dram};
    traffic beyond;
    for (int level = 2; level >= 0; --level) {
      beyond.read.value += threads * pass.memory.levels.values[level].read_bytes;
      beyond.written.value += threads * pass.memory.levels.values[level].written_bytes;
      *reaching[level] = beyond;
    }
    p.footprint.value = set.footprint;
    p.uops = pass.core.uops;
    p.invariant_uops = pass.core.invariant_uops;
    p.cycles_per_item = p.time.value * d.clock.value * pass.core.clock_share / pass.items / pass.turns();
  });

  p.bound = busiest(p.busy);
  p.error = d.error;
  return p;
}

}  // namespace model

template <kernel_description Kernel, device Device>
constexpr prediction predict(const Kernel& k, const Device& d) {
  return model::predict(view(k), d, {});
}

}  // namespace rafter
