// Launches, host copies and opaque work in order, again and again.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/base/math.hpp>
#include <rafter/kernel/describe.hpp>
#include <rafter/kernel/fuse.hpp>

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

namespace describing {

/// Work of which only the time is known, such as a library's call. It leaves nothing cached.
struct opaque {
  std::string_view name;
  time_span time{};
};

enum class step_kind {
  kernel,
  copy,
  opaque,
  group,  ///< heads the steps that follow it
};

}  // namespace describing

/// Every kind of step has its name in `kernel`.
template <kernel_description Kernel>
struct sequence_step {
  Kernel kernel{};
  data_size copied{};
  time_span time{};         ///< of an opaque step
  std::size_t members = 0;  ///< of a group: all the steps inside it, those of inner groups too
  double repeat = 1;
  time_span host_launch{};  ///< of a group's members; 0 leaves it as it is outside

  [[nodiscard]] constexpr describing::step_kind kind() const {
    using enum describing::step_kind;
    return members > 0
               ? group
               : (time.value > 0 ? opaque : (copied.value > 0 ? copy : describing::step_kind::kernel));
  }
};

template <class Steps>
struct basic_sequence {
  std::string_view name;
  time_span host_launch{};
  Steps steps{};
  double repeat = 1;  ///< how often the steps run in one round
};

namespace detail {

/// The room that a part of a sequence needs.
template <class Part>
struct step_size;
template <std::size_t A, std::size_t O, std::size_t Steps = 1>
struct steps_sized : sized<A, O> {
  static constexpr std::size_t steps = Steps;
};
template <>
struct step_size<host_copy> : steps_sized<0, 0> {};
template <>
struct step_size<describing::opaque> : steps_sized<0, 0> {};
template <std::size_t A, std::size_t O>
struct step_size<static_kernel<A, O>> : steps_sized<A, O> {};
template <std::size_t A, std::size_t O, std::size_t Steps>
struct step_size<basic_sequence<small_list<sequence_step<static_kernel<A, O>>, Steps>>>
    : steps_sized<A, O, Steps + 1> {};

template <class... Sizes>
constexpr std::size_t largest(Sizes... sizes) {
  std::size_t most = 0;
  ((most = math::max(most, sizes)), ...);
  return most;
}

template <class Steps>
constexpr void add_step(Steps& steps, const host_copy& copy) {
  if (!(copy.bytes.value > 0)) refuse("a host_copy needs 1 or more bytes");
  steps.push_back({.kernel = {copy.name, 1}, .copied = copy.bytes});
}

template <class Steps>
constexpr void add_step(Steps& steps, const describing::opaque& work) {
  if (!(work.time.value > 0)) refuse(work.name, ": an opaque step needs a time above 0");
  steps.push_back({.kernel = {work.name, 1}, .time = work.time});
}

template <class Steps, kernel_description Kernel>
constexpr void add_step(Steps& steps, const Kernel& k) {
  steps.push_back({copy_as<decltype(Steps::value_type::kernel)>(k)});
}

template <class Steps, class Inner>
constexpr void add_step(Steps& steps, const basic_sequence<Inner>& s) {
  if (s.steps.empty()) refuse("a sequence needs at least one step");
  steps.push_back(
      {.kernel = {s.name, 1}, .members = s.steps.size(), .repeat = s.repeat, .host_launch = s.host_launch});
  for (const auto& step : s.steps) {
    steps.push_back({copy_as<decltype(Steps::value_type::kernel)>(step.kernel), step.copied, step.time,
                     step.members, step.repeat, step.host_launch});
  }
}

}  // namespace detail

template <class Part>
concept sequence_part = requires {
  detail::step_size<Part>::steps;
};

/// `sequence("step", host_launch{26_us}, boundary, collide, host_copy{4_KB})`. A part may be a sequence
/// itself.
template <sequence_part... Parts>
constexpr auto sequence(std::string_view name, host_launch host, const Parts&... parts) {
  using any_kernel = static_kernel<detail::largest(detail::step_size<Parts>::accesses...),
                                   detail::largest(detail::step_size<Parts>::ops...)>;
  basic_sequence<small_list<sequence_step<any_kernel>, (0 + ... + detail::step_size<Parts>::steps)>> s{
      name, host.each};
  (detail::add_step(s.steps, parts), ...);
  return s;
}

namespace describing {
/// A sequence that runs `parts` in order, `times` times over.
template <number Times, sequence_part... Parts>
constexpr auto repeat(Times times, const Parts&... parts) {
  auto s = sequence("repeat", {}, parts...);
  s.repeat = static_cast<double>(times);
  return s;
}
}  // namespace describing

/// The same steps, launched as one graph.
template <class Steps>
constexpr basic_sequence<Steps> as_graph(basic_sequence<Steps> s) {
  for (auto& step : s.steps) step.kernel.launch.mode = launch_mode::graph;
  return s;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
