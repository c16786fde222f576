// Launches, host copies and opaque work in order, once or again and again.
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
  wait,
};

enum class direction { unstated, to_device, to_host, on_device };

/// Streams count from 0. These stand where the number of one would.
inline constexpr int the_host = -1;
inline constexpr int every_stream = -2;
inline constexpr int no_stream = -3;

/// One launch that stands for many, which may touch other bytes.
struct sample {
  int number = 0;       ///< the same in every step that holds this launch
  double launches = 1;  ///< that differ
  double varied = 0;    ///< the share of its runs that stand for another launch than the run before
};

/// How a step is handed to the device.
struct submission {
  int stream = 0;
  int waits_for =
      no_stream;  ///< the step only holds `stream` back until that one has finished its work so far
  bool opens_graph = false;  ///< although the step before it belongs to a graph too
  describing::direction direction = describing::direction::unstated;  ///< of a copy or a fill
  bool pageable = false;     ///< the copy's host memory is not pinned
  std::string_view range{};  ///< the program's own name for this part of its work
  describing::sample sample{};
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
  describing::submission submitted{};

  /// A kernel that is no copy and no fill.
  [[nodiscard]] constexpr bool computes() const {
    return kind() == describing::step_kind::kernel && submitted.direction == describing::direction::unstated;
  }

  [[nodiscard]] constexpr describing::step_kind kind() const {
    using enum describing::step_kind;
    if (submitted.waits_for != describing::no_stream) return wait;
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
  bool once = false;  ///< it is a whole program: one round, which starts with an idle device and empty caches
  describing::assumption_set guessed{};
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
                     step.members, step.repeat, step.host_launch, step.submitted});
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
