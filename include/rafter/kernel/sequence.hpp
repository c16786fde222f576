// Launches and host copies in order, again and again; and fusing two kernels into one.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/describe.hpp>

namespace rafter {

/// A copy between host and device, in either direction.
struct host_copy {
  data_size bytes{};
  std::string_view name = "copy";
};

/// What the caller pays for each launch, while the device works.
struct host_launch {
  time_span each{};
};

/// A kernel, or a copy where `copied` is above zero.
template <kernel_description Kernel>
struct sequence_step {
  Kernel kernel{};
  data_size copied{};
};

template <class Steps>
struct basic_sequence {
  std::string_view name;
  time_span host_launch{};
  Steps steps{};
};

namespace detail {

template <class Part>
struct kernel_size : sized<0, 0> {};
template <std::size_t A, std::size_t O>
struct kernel_size<static_kernel<A, O>> : sized<A, O> {};

template <class... Sizes>
constexpr std::size_t largest(Sizes... sizes) {
  std::size_t most = 0;
  ((most = math::max(most, sizes)), ...);
  return most;
}

}  // namespace detail

template <class Part>
concept sequence_part = std::is_same_v<Part, host_copy> || requires(const Part& k) {
  k.accesses.capacity, view(k);
};

/// `sequence("step", host_launch{26_us}, boundary, collide, host_copy{4_KB})`
template <sequence_part... Parts>
constexpr auto sequence(std::string_view name, host_launch host, const Parts&... parts) {
  using any_kernel = static_kernel<detail::largest(detail::kernel_size<Parts>::accesses...),
                                   detail::largest(detail::kernel_size<Parts>::ops...)>;
  basic_sequence<small_list<sequence_step<any_kernel>, sizeof...(Parts)>> s{name, host.each};
  const auto add = [&s]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, host_copy>) {
      if (!(part.bytes.value > 0)) refuse("a host_copy needs 1 or more bytes");
      s.steps.push_back({{part.name, 1}, part.bytes});
    } else {
      s.steps.push_back({copy_as<any_kernel>(part)});
    }
  };
  (add(parts), ...);
  return s;
}

/// The same steps, launched as one graph.
template <class Steps>
constexpr basic_sequence<Steps> as_graph(basic_sequence<Steps> s) {
  for (auto& step : s.steps) step.kernel.launch.mode = launch_mode::graph;
  return s;
}

/// Adds the terms of `part` to `fused`, leaving out `intermediate` or moving it to shared memory.
template <owning_kernel Fused, kernel_description Part>
constexpr void fuse_into(Fused& fused, const Part& part, std::string_view intermediate, bool staged) {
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
    if (scale != 1 && !between && (a.stride.given > 0 || a.step.given > 0)) {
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
  static_kernel<A1 + A2, O1 + O2> fused{"fused", consumer.items, consumer.launch, consumer.cache};
  fused.launch.shared += producer.launch.shared + staging;
  fused.launch.registers = math::max(producer.launch.registers, consumer.launch.registers);
  fused.launch.barriers += producer.launch.barriers + (staged ? 1 : 0);
  fuse_into(fused, producer, intermediate, staged);
  fuse_into(fused, consumer, intermediate, staged);
  return fused;
}

}  // namespace rafter
