// Two kernels as one.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter {

/// Adds the terms of `part` to `fused`, leaving out `intermediate` or moving it to shared memory.
template <owning_kernel Fused, kernel_description Part>
constexpr void fuse_into(Fused& fused, const Part& part, std::string_view intermediate, bool staged) {
  if (part.origin.from == describing::source::compiled || !part.phases.empty())
    refuse("fuse: the counts and phases of ", part.name,
           " belong to its own launch; compile the fused kernel");
  fused.origin.guessed.add(part.origin.guessed);
  const double scale = part.items.total() / fused.items.total();
  bool found = false;
  for (memory_access a : part.accesses) {
    const bool between = a.buffer == intermediate;
    found = found || between;
    if (between && !staged) continue;
    if (between) {
      a.space = memory_space::shared;
      a.footprint = {};
    }
    if (!staged && a.after == intermediate) a.after = {};
    if (scale != 1 && !between && a.states_addresses()) {
      refuse(a.buffer, ": kernels with different item counts fuse only if their accesses are dense");
    }
    a.counts[0] *= scale;
    a.chain *= scale;
    fused.accesses.push_back(a);
  }
  if (!found && !intermediate.empty()) refuse("fuse: ", part.name, " has no buffer '", intermediate, "'");
  for (operation o : part.ops) {
    o.count *= scale;
    o.chain *= scale;
    fused.ops.push_back(o);
  }
}

/// One kernel with the consumer's items and block. The `intermediate` buffer stays in registers, or in
/// `staging` bytes of shared memory behind a barrier. Shared memory adds up, so fusing can also lose.
template <std::size_t A1, std::size_t O1, std::size_t A2, std::size_t O2>
constexpr auto fuse(const static_kernel<A1, O1>& producer, const static_kernel<A2, O2>& consumer,
                    std::string_view intermediate = {}, data_size staging = {}) {
  const bool staged = staging.value > 0;
  auto fused = copy_as<static_kernel<A1 + A2, O1 + O2>>(consumer);
  fused.name = "fused";
  fused.accesses.clear();
  fused.ops.clear();
  fused.launch.shared += producer.launch.shared + staging;
  fused.launch.registers = math::max(producer.launch.registers, consumer.launch.registers);
  fused.launch.barriers += producer.launch.barriers + (staged ? 1 : 0);
  fuse_into(fused, producer, intermediate, staged);
  fuse_into(fused, consumer, intermediate, staged);
  return fused;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
