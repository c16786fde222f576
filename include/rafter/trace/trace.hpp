// `trace`: runs a kernel's body with recording stand-ins, at compile time or at run time.
#pragma once

#include <rafter/kernel/describe.hpp>
#include <rafter/observe/observe.hpp>
#include <rafter/trace/intrinsics.hpp>

namespace rafter {

/// At run time it holds any number of terms.
using traced_kernel = static_kernel<48, 48>;

namespace tracing {

template <class Argument>
constexpr Argument stand_in(recorder& /*log*/, const Argument& plain) {
  return plain;
}

template <class T>
constexpr pointer<T> stand_in(recorder& log, const buffer_argument<T>& b) {
  if (log.buffer_count == most_buffers) refuse("a traced body takes at most 64 buffers");
  log.buffers[log.buffer_count] = b.info;
  return {{}, &log, log.buffer_count++, b.data};
}

/// Runs a wave's threads one after another, each through `body(thread)`, and then emits what they did.
template <class Body>
class traced_source final : public observing::wave_source {
 public:
  constexpr traced_source(recorder& log, const Body& body) : log_(log), body_(body) {}

  constexpr observing::wave_summary run(const place& first, int lanes, const place& sizes,
                                        observing::event_sink& sink) override {
    observing::wave_summary summary;
    place p = first;
    for (int lane = 0; lane < lanes; ++lane) {
      log_.begin_thread(lane);
      body_(thread{&log_, &p, &sizes});
      if (lane > 0 && log_.now.barriers != summary.barriers)
        refuse("threads of one block pass unequal numbers of barriers: ", summary.barriers, " and ",
               log_.now.barriers);
      summary = {log_.now.barriers, log_.depth > summary.depth ? log_.depth : summary.depth, log_.asked_grid};
      for (int axis = 0; axis < 3 && ++p.at[axis] == sizes.at[axis]; ++axis) p.at[axis] = 0;
    }
    log_.emit(lanes, sink);
    return summary;
  }

  [[nodiscard]] constexpr observing::site site_at(int index) const override { return log_.site_at(index); }

 private:
  recorder& log_;
  const Body& body_;
};

template <class Body>
constexpr void trace_into(traced_kernel& k, recorder& log, int wave, const Body& body) {
  for (int i = 0; i < log.buffer_count; ++i) {
    if (log.buffers[i].space == memory_space::shared) k.launch.shared.value += log.buffers[i].footprint;
  }
  k.origin.from = describing::source::traced;
  traced_source source(log, body);
  observing::observe(source, k, wave);
  for (const memory_access& a : k.accesses) {
    if (a.writes() && a.space == memory_space::global) return;
  }
  refuse(
      "the probed threads stored nothing: check the items against the body's guard, and store as buffer[i] = "
      "x");
}

}  // namespace tracing

/// Describes the kernel whose `__global__` function calls `body(device_thread{}, arguments...)`. Each
/// `buffer` or `shared_buffer` stands for a pointer, and any other argument is passed as it is. Lanes are
/// grouped in waves of `Wave`.
template <int Wave = 32, class Body, class... Arguments>
requires(Wave == 32 || Wave == 64) && std::is_class_v<Body>  // a functor
    constexpr traced_kernel trace(std::string_view name, const Body& body, item_extents count,
                                  const launch& l, const Arguments&... arguments) {
  tracing::recorder log;
  traced_kernel k{name, count.value, l};
  const auto trace_with = [&](const auto... stand_ins) {
    tracing::trace_into(k, log, Wave, [&](tracing::thread t) { body(t, stand_ins...); });
  };
  trace_with(tracing::stand_in(log, arguments)...);
  return k;
}

}  // namespace rafter
