// CUDA's and HIP's own functions for traced values, which argument-dependent look-up finds.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/trace/thread.hpp>

RAFTER_BEGIN_STAND_INS
namespace rafter::tracing {

template <class V>
concept traced_value = !std::is_same_v<V, plain_t<V>>;

/// The thread whose recorder any of the values has; one without a recorder if all are constants.
template <class... Values>
RAFTER_HOST_DEVICE constexpr thread thread_of(const Values&... values) {
  thread t{};
  const auto look = [&t]<class V>(const V& v) {
    if constexpr (traced_value<V>) t.tape = v.log != nullptr ? v.log : t.tape;
  };
  (look(values), ...);
  return t;
}

// NOLINTBEGIN(readability-identifier-naming)
#define RAFTER_UNARY(name, ...)                                                     \
  template <traced_value V>                                                         \
  RAFTER_HOST_DEVICE constexpr auto name(const V& x, location at = RAFTER_CALLER) { \
    const thread t = thread_of(x);                                                  \
    return t.tape != nullptr ? t.__VA_ARGS__(x, at) : decltype(t.__VA_ARGS__(x))(); \
  }
RAFTER_UNARY(sqrtf, sqrt)
RAFTER_UNARY(rsqrtf, rsqrt)
RAFTER_UNARY(expf, exp)
RAFTER_UNARY(logf, log)
RAFTER_UNARY(sinf, sin)
RAFTER_UNARY(cosf, cos)
RAFTER_UNARY(tanhf, tanh)
RAFTER_UNARY(__popc, popcount)
RAFTER_UNARY(__half2float, template convert<float>)
RAFTER_UNARY(__bfloat162float, template convert<float>)
RAFTER_UNARY(__float2half, template convert<std::conditional_t<sizeof(V) != 0, ::__half, V>>)
RAFTER_UNARY(__float2bfloat16, template convert<std::conditional_t<sizeof(V) != 0, ::__nv_bfloat16, V>>)
#undef RAFTER_UNARY

template <traced_value V>
RAFTER_HOST_DEVICE constexpr auto fabsf(const V& x) {
  return thread_of(x).fabs(x);
}

template <class A, class B>
requires traced_value<A> || traced_value<B> RAFTER_HOST_DEVICE constexpr auto fminf(
    const A& a, const B& b, location at = RAFTER_CALLER) {
  return thread_of(a, b).min(a, b, at);
}

template <class A, class B>
requires traced_value<A> || traced_value<B> RAFTER_HOST_DEVICE constexpr auto fmaxf(
    const A& a, const B& b, location at = RAFTER_CALLER) {
  return thread_of(a, b).max(a, b, at);
}

/// One multiply-add, whose result the tracer does not compute.
template <class A, class B, class C>
requires traced_value<A> || traced_value<B> || traced_value<C> RAFTER_HOST_DEVICE constexpr auto fmaf(
    const A& a, const B& b, const C& c, location at = RAFTER_CALLER) {
  const thread t = thread_of(a, b, c);
  auto result = t.tape != nullptr ? t.fma(a, b, c, at) : t.local(c);
  result.from.known = false;
  return result;
}

template <class A, class B, class C>
requires traced_value<A> || traced_value<B> || traced_value<C> RAFTER_HOST_DEVICE constexpr auto __dp4a(
    const A& a, const B& b, const C& c, location at = RAFTER_CALLER) {
  const thread t = thread_of(a, b, c);
  auto result = t.local(c);
  const lineage from = merged(merged(t.local(a).from, t.local(b).from), result.from);
  if (t.tape != nullptr) result.from = t.tape->multiply_adds(1, kind_of<int>, from, at);
  result.from.known = false;
  return result;
}

#define RAFTER_SHUFFLE(name)                                                     \
  template <traced_value V>                                                      \
  RAFTER_HOST_DEVICE constexpr auto name(unsigned /*lanes*/, const V& x, int by, \
                                         location at = RAFTER_CALLER) {          \
    const thread t = thread_of(x);                                               \
    return t.tape != nullptr ? t.shuffle_xor(x, by, at) : t.local(x);            \
  }
RAFTER_SHUFFLE(__shfl_sync)
RAFTER_SHUFFLE(__shfl_xor_sync)
RAFTER_SHUFFLE(__shfl_down_sync)
RAFTER_SHUFFLE(__shfl_up_sync)
#undef RAFTER_SHUFFLE

template <class T>
RAFTER_HOST_DEVICE constexpr traced<T> __ldg(pointer<T> from, location at = RAFTER_CALLER) {
  from.at = at;
  return *from;
}

template <class T, class V>
RAFTER_HOST_DEVICE constexpr traced<T> atomicAdd(const pointer<T>& to, const V& x,
                                                 location at = RAFTER_CALLER) {
  return thread{to.log, nullptr, nullptr}.atomic_add(to, x, at);
}

#define RAFTER_MAKE(name, Component, parts)                   \
  template <class... V>                                       \
  requires(sizeof...(V) == parts && (traced_value<V> || ...)) \
      RAFTER_HOST_DEVICE constexpr components<Component>      \
      name(const V&... values) {                              \
    return {traced<Component>(values)...};                    \
  }
RAFTER_MAKE(make_float2, float, 2)
RAFTER_MAKE(make_float3, float, 3)
RAFTER_MAKE(make_float4, float, 4)
RAFTER_MAKE(make_double2, double, 2)
RAFTER_MAKE(make_int2, int, 2)
RAFTER_MAKE(make_int4, int, 4)
#undef RAFTER_MAKE
// NOLINTEND(readability-identifier-naming)

}  // namespace rafter::tracing
RAFTER_END_STAND_INS
#include <rafter/base/restore_macros.inc>
