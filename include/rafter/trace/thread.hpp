// What a traced body gets as its thread: the calls of `device_thread`, recorded.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/trace/pointers.hpp>

RAFTER_BEGIN_STAND_INS
namespace rafter::tracing {

template <class T>
struct plain_type {
  using type = T;
};
template <class T>
struct plain_type<traced<T>> : plain_type<T> {};
template <class T>
struct plain_type<reference<T>> : plain_type<T> {};
template <class T>
using plain_t = typename plain_type<T>::type;

#define RAFTER_HERE const location at = RAFTER_CALLER

struct thread {
  recorder* tape;
  const place* where;
  const place* sizes;  ///< of the block, then of the grid

#define RAFTER_AXIS(a, i)                                                                         \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int thread_##a() const { return where->at[i]; }      \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int block_##a() const { return where->at[3 + (i)]; } \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int block_size_##a() const { return sizes->at[i]; }  \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int grid_size_##a() const {                          \
    return tape->asked_grid = true, sizes->at[3 + (i)];                                           \
  }                                                                                               \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int global_##a() const {                             \
    return where->at[3 + (i)] * sizes->at[i] + where->at[i];                                      \
  }                                                                                               \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr int global_size_##a() const {                        \
    return grid_size_##a() * sizes->at[i];                                                        \
  }
  RAFTER_AXIS(x, 0)
  RAFTER_AXIS(y, 1)
  RAFTER_AXIS(z, 2)
#undef RAFTER_AXIS

  RAFTER_HOST_DEVICE constexpr void sync() const { ++tape->now.barriers; }

  template <class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr traced<plain_t<V>> local(const V& x) const {
    if constexpr (std::is_same_v<V, plain_t<V>>) {
      return {&x, {}, tape};
    } else {
      return x;
    }
  }

  template <class To, class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr traced<To> convert(const V& x, RAFTER_HERE) const {
    using From = plain_t<V>;
    const traced<From> v = local(x);
    const auto number = static_cast<held_as<To>>(v.held);
    if (std::is_same_v<To, From> || (std::is_integral_v<To> && std::is_integral_v<From>))
      return {number, v.from, tape};
    return {
        number,
        tape->operate(op::convert, sizeof(To) > sizeof(From) ? kind_of<To> : kind_of<From>, v.from, {}, at),
        tape};
  }

  template <class To, class T>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr pointer<std::remove_const_t<To>> pointer_cast(
      const pointer<T>& p) const {
    return {{}, p.log, p.buffer, nullptr, p.address, p.from, p.at};
  }

  template <class Condition, class A, class B>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto select(const Condition& condition, const A& a, const B& b,
                                                         RAFTER_HERE) const {
    const auto c = local(condition);
    const traced<plain_t<A>> first = local(a);
    const traced<plain_t<A>> second = local(b);
    lineage from = tape->operate(op::logic, kind_of<plain_t<A>>, first.from, second.from, at);
    from.known = c.from.known && (c.held ? first : second).from.known;
    from.load = math::max(from.load, c.from.load);
    return traced<plain_t<A>>((c.held ? first : second).held, from, tape);
  }

  template <class A, class B>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto min(const A& a, const B& b, RAFTER_HERE) const {
    return extreme(a, b, true, at);
  }
  template <class A, class B>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto max(const A& a, const B& b, RAFTER_HERE) const {
    return extreme(a, b, false, at);
  }

  template <class A, class B, class C>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto fma(const A& a, const B& b, const C& c, RAFTER_HERE) const {
    const auto x = local(a);
    const auto y = local(b);
    const auto z = local(c);
    tape->keep(x.from);
    tape->keep(y.from);
    tape->keep(z.from);
    const lineage from =
        tape->multiply_adds(1, kind_of<plain_t<A>>, merged(merged(x.from, y.from), z.from), at);
    return traced<plain_t<A>>(x.held * y.held + z.held, from, tape);
  }

  /// Free: a modifier of the instruction that uses it.
  template <class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto fabs(const V& x) const {
    auto v = local(x);
    v.held = v.held < 0 ? -v.held : v.held;
    return v;
  }

  // Single precision takes the special function unit and a few multiply-adds round it; double precision is
  // all multiply-adds. The counts are those of CUDA's maths library on its usual path, rounded.
#define RAFTER_FUNCTION(name, kind, units, f32_fmas, f64_fmas)                                      \
  template <class V>                                                                                \
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto name(const V& x, RAFTER_HERE) const {             \
    constexpr int fmas[] = {f32_fmas, f64_fmas};                                                    \
    return expand(local(x), kind, units, fmas[element_of<plain_t<V>> == element::f64 ? 1 : 0], at); \
  }
  RAFTER_FUNCTION(sqrt, op::sqrt, 1, 0, 0)
  RAFTER_FUNCTION(rsqrt, op::special, 1, 0, 5)
  RAFTER_FUNCTION(exp, op::special, 1, 6, 16)
  RAFTER_FUNCTION(log, op::special, 1, 14, 28)
  RAFTER_FUNCTION(sin, op::convert, 2, 12, 14)
  RAFTER_FUNCTION(cos, op::convert, 2, 12, 14)
  RAFTER_FUNCTION(tanh, op::special, 2, 8, 24)
  RAFTER_FUNCTION(popcount, op::popcount, 1, 0, 0)
#undef RAFTER_FUNCTION

  template <class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto shuffle_xor(const V& x, int /*mask*/, RAFTER_HERE) const {
    return expand(local(x), op::shuffle, 1, 0, at);
  }
  template <class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto shuffle_down(const V& x, int /*by*/, RAFTER_HERE) const {
    return expand(local(x), op::shuffle, 1, 0, at);
  }

  template <class V>
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr auto shuffle_up(const V& x, int by, RAFTER_HERE) const {
    return shuffle_down(x, by, at);
  }

  template <class T, class V>
  RAFTER_HOST_DEVICE constexpr traced<T> atomic_add(pointer<T> address, const V& x, RAFTER_HERE) const {
    tape->keep(local(x).from);
    address.at = at;
    return {static_cast<const T*>(nullptr), {0, address.record(access_kind::atomic), 0, false}, tape};
  }
  template <class T, class V>
  RAFTER_HOST_DEVICE constexpr traced<T> atomic_max(const pointer<T>& address, const V& x,
                                                    RAFTER_HERE) const {
    return atomic_add(address, x, at);
  }

 private:
  /// Of plain integers, as in clamping an index, the result is plain.
  template <class A, class B>
  RAFTER_HOST_DEVICE constexpr auto extreme(const A& a, const B& b, bool least, const location& at) const {
    if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
      return (b < a) == least ? b : a;
    } else {
      const operand<plain_t<A>> first(local(a));
      const operand<plain_t<A>> second(local(b), at);
      return record<plain_t<A>>(op::add, (second.held < first.held) == least ? second.held : first.held,
                                first, second);
    }
  }

  /// A dependent run of instructions whose result the tracer does not compute.
  template <class T>
  RAFTER_HOST_DEVICE constexpr traced<T> expand(traced<T> v, op kind, int count, int fmas,
                                                const location& at) const {
    for (int i = 0; i < count; ++i) v.from = tape->operate(kind, kind_of<T>, v.from, {}, at);
    if (fmas > 0) v.from = tape->multiply_adds(fmas, kind_of<T>, v.from, at);
    v.from.known = false;
    return v;
  }
};

#undef RAFTER_HERE

}  // namespace rafter::tracing
RAFTER_END_STAND_INS
#include <rafter/base/restore_macros.inc>
