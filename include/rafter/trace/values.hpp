// The stand-ins that a traced body computes with. They carry a number where it is known, and record its use.
#pragma once

#include <rafter/trace/device_thread.hpp>
#include <rafter/trace/recorder.hpp>

// A body is __host__ __device__, so what it calls must be too. The stand-ins only ever run on the host, and
// nvcc's warnings about the host functions that they call in turn are turned off inside them.
#ifdef __NVCC__
#define RAFTER_BEGIN_STAND_INS \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20011, 20013, 20014, 20015")
#define RAFTER_END_STAND_INS _Pragma("nv_diagnostic pop")
#else
#define RAFTER_BEGIN_STAND_INS
#define RAFTER_END_STAND_INS
#endif

RAFTER_BEGIN_STAND_INS
namespace rafter::tracing {

// No compiler lets a library word the error for `float x = in[i]`, but each prints the type's full name.
namespace declare_the_variable_auto {
template <class T>
struct traced;
}  // namespace declare_the_variable_auto
using declare_the_variable_auto::traced;

/// CUDA's and HIP's own floating-point types cannot be used in a constant expression, so a float stands in.
template <class T>
using held_as = std::conditional_t<detail::vendor_float<T>, float, T>;

template <class T>
concept scalar_type = std::is_arithmetic_v<T> || detail::vendor_float<T>;

template <class T>
struct operand;

/// Records `kind` on `a` and `b`.
template <class Result, class T>
RAFTER_HOST_DEVICE constexpr traced<Result> record(op kind, held_as<Result> number, const operand<T>& a,
                                                   const operand<T>& b) {
  recorder* const log = a.log != nullptr ? a.log : b.log;
  if (log == nullptr) return {number, {}, nullptr};  // constants, which a compiler folds
  return {number, log->operate(kind, kind_of<T>, a.from, b.from, b.at), log};
}

/// The operators on values of one promoted type. Both an operand and a traced value derive from this, so that
/// argument-dependent look-up finds them.
template <class T>
struct operators {
  // The number is computed only where both sides are known, so that a stand-in's zero divides nothing.
#define RAFTER_OPERATOR(symbol, kind, Result)                                                               \
  friend RAFTER_HOST_DEVICE constexpr auto operator symbol(const operand<T>& a, const operand<T>& b) {      \
    return record<Result>(kind, a.from.known && b.from.known ? a.held symbol b.held : held_as<Result>{}, a, \
                          b);                                                                               \
  }
  RAFTER_OPERATOR(+, op::fma, T)
  RAFTER_OPERATOR(-, op::fma, T)
  RAFTER_OPERATOR(*, op::mul, T)
  RAFTER_OPERATOR(/, op::div, T)
  RAFTER_OPERATOR(%, op::div, T)
  RAFTER_OPERATOR(&, op::logic, T)
  RAFTER_OPERATOR(|, op::logic, T)
  RAFTER_OPERATOR(^, op::logic, T)
  RAFTER_OPERATOR(<<, op::shift, T)
  RAFTER_OPERATOR(>>, op::shift, T)
  RAFTER_OPERATOR(<, op::add, bool)
  RAFTER_OPERATOR(>, op::add, bool)
  RAFTER_OPERATOR(<=, op::add, bool)
  RAFTER_OPERATOR(>=, op::add, bool)
  RAFTER_OPERATOR(==, op::add, bool)
  RAFTER_OPERATOR(!=, op::add, bool)
#undef RAFTER_OPERATOR
};

/// Mixed integers meet in the wider type, and any integer serves as a 64-bit index.
template <class From, class To>
concept widens_to = std::is_integral_v<From> && std::is_integral_v<To> &&
    (std::is_same_v<std::common_type_t<From, To>, To> || std::is_same_v<To, std::int64_t>);

/// One side of an operator. Converting to it is how an operator learns its source line.
template <class T>
struct operand : operators<T> {
  held_as<T> held{};
  lineage from{};
  recorder* log = nullptr;
  location at;

  /// A plain number must not widen the operation: `x * 2.0` on floats is double arithmetic on the device.
  template <class Plain>
  requires std::is_arithmetic_v<Plain> &&
      (std::is_integral_v<Plain> ||
       std::is_same_v<std::common_type_t<held_as<T>, Plain>, held_as<T>>)  // no wider
      RAFTER_HOST_DEVICE constexpr operand(Plain plain, location here = RAFTER_CALLER)
      : held(static_cast<held_as<T>>(plain)), at(here) {}

  RAFTER_HOST_DEVICE constexpr operand(const T& /*half*/,
                                       location here = RAFTER_CALLER) requires detail::vendor_float<T>
      : at(here) {}

  template <class Other>
  requires std::is_same_v<Other, T> || widens_to<Other, T>  // never narrows
      RAFTER_HOST_DEVICE constexpr operand(const traced<Other>& value, location here = RAFTER_CALLER)
      : held(static_cast<held_as<T>>(value.held)), from(value.from), log(value.log), at(here) {}
};

/// The type in which C++ does arithmetic on T.
template <class T>
using promoted = std::conditional_t<detail::vendor_float<T>, T, decltype(+held_as<T>{})>;

/// What `make_float4` and its kin return.
template <class Component>
struct components {
  traced<Component> x, y, z, w;
};

namespace declare_the_variable_auto {

/// A struct that is only loaded and stored whole.
template <class T>
struct traced : operators<int> {
  lineage from{};

  constexpr traced() = default;
  RAFTER_HOST_DEVICE constexpr traced(const T& /*plain*/) {}
  RAFTER_HOST_DEVICE constexpr traced(const T* /*known*/, const lineage& origin, recorder* /*to*/)
      : from(origin) {}
};

/// A value that was loaded, or computed from one. It never becomes a plain number, which would hide what is
/// done with it next: declare variables with `auto` and `t.local`.
template <scalar_type T>
struct traced<T> : operators<promoted<T>> {
  using wide = promoted<T>;
  using side = operand<wide>;

  held_as<T> held{};
  lineage from{};
  recorder* log = nullptr;

  constexpr traced() = default;
  RAFTER_HOST_DEVICE constexpr traced(held_as<T> plain) : held(plain) {}
  RAFTER_HOST_DEVICE constexpr traced(const T& /*half*/) requires detail::vendor_float<T> {}
  RAFTER_HOST_DEVICE constexpr traced(held_as<T> value, const lineage& origin, recorder* to)
      : held(value), from(origin), log(to) {}
  /// A loaded value, whose number is `known` or else null.
  RAFTER_HOST_DEVICE constexpr traced(const T* known, const lineage& origin, recorder* to)
      : from(origin), log(to) {
    if constexpr (std::is_arithmetic_v<T>) held = known != nullptr ? *known : T{};
    from.known = from.known && std::is_arithmetic_v<T>;
  }
  template <class Other>
  requires std::is_integral_v<Other> && std::is_integral_v<T>  // as integers convert
      RAFTER_HOST_DEVICE constexpr traced(const traced<Other>& other)
      : held(static_cast<T>(other.held)), from(other.from), log(other.log) {}
  constexpr traced(const traced&) = default;
  constexpr ~traced() = default;
  /// Only a variable takes this: `out[i].x = v` must not compile, since it would record no store.
  constexpr traced& operator=(const traced&) & = default;

  RAFTER_HOST_DEVICE constexpr explicit operator bool() const {
    if (!from.known)
      refuse("a branch on a loaded value needs data: trace at run time on real buffers, or use t.select");
    return held != held_as<T>{};
  }
  template <class Plain>
  requires number<Plain>  // bool is a branch
      RAFTER_HOST_DEVICE constexpr explicit operator Plain() const {
    static_assert(sizeof(Plain) == 0,
                  "a traced value cannot become a plain number: use t.template convert<T>(x)");
    return {};
  }

#define RAFTER_ASSIGNING(symbol)                                            \
  RAFTER_HOST_DEVICE constexpr traced& operator symbol##=(const side& b)& { \
    return *this = side(*this) symbol b;                                    \
  }
  RAFTER_ASSIGNING(+)
  RAFTER_ASSIGNING(-)
  RAFTER_ASSIGNING(*)
  RAFTER_ASSIGNING(/)
  RAFTER_ASSIGNING(%)
  RAFTER_ASSIGNING(&)
  RAFTER_ASSIGNING(|)
  RAFTER_ASSIGNING(^)
  RAFTER_ASSIGNING(<<)
  RAFTER_ASSIGNING(>>)
#undef RAFTER_ASSIGNING

  /// Negation and complement are modifiers of the instruction that uses them, and a counter's increment is
  /// index arithmetic.
  RAFTER_HOST_DEVICE constexpr traced<wide> operator-() const {
    return {-static_cast<held_as<wide>>(held), from, log};
  }
  RAFTER_HOST_DEVICE constexpr traced& operator++() & { return *this = counted(1); }
  RAFTER_HOST_DEVICE constexpr traced operator++(int) & { return (++*this).counted(-1); }
  RAFTER_HOST_DEVICE constexpr traced& operator--() & { return *this = counted(-1); }
  RAFTER_HOST_DEVICE constexpr traced operator--(int) & { return (--*this).counted(1); }
  RAFTER_HOST_DEVICE constexpr traced<wide> operator~() const {
    return {~static_cast<wide>(held), from, log};
  }

 private:
  [[nodiscard]] RAFTER_HOST_DEVICE constexpr traced counted(int by) const {
    static_assert(std::is_integral_v<T>, "++ and -- are for counters; on a float write += 1");
    return {static_cast<T>(held + static_cast<T>(by)), from, log};
  }
};

/// float2 to float4 and their kin.
template <detail::short_vector T>
struct traced<T> : components<decltype(+typename detail::component<T>::type{})> {
  using made_of = components<decltype(+typename detail::component<T>::type{})>;

  constexpr traced() = default;
  RAFTER_HOST_DEVICE constexpr traced(const made_of& made) : made_of(made) {}
  RAFTER_HOST_DEVICE constexpr traced(const T& plain) : traced(&plain, {}, nullptr) {}
  RAFTER_HOST_DEVICE constexpr traced(const T* known, const lineage& origin, recorder* to) {
    this->x.from = this->y.from = this->z.from = this->w.from = origin;
    this->x.log = this->y.log = this->z.log = this->w.log = to;
    if (known == nullptr) return;
    this->x.held = known->x;
    this->y.held = known->y;
    if constexpr (requires { known->z; }) this->z.held = known->z;
    if constexpr (requires { known->w; }) this->w.held = known->w;
  }
};

}  // namespace declare_the_variable_auto

/// C++ would convert the loaded value, which costs an instruction.
template <class Value, class Other>
concept hides_a_conversion = std::is_arithmetic_v<Value> && std::is_floating_point_v<Other> &&
    !std::is_same_v<std::common_type_t<Value, Other>, Value>;

template <class Value>
RAFTER_HOST_DEVICE constexpr traced<Value> mixed_types() {
  static_assert(
      sizeof(Value) == 0,
      "mixed types: write the constant in the value's type (0.5f), or use t.template convert<T>(x)");
  return {};
}

#define RAFTER_MIXED(symbol)                                                                                 \
  template <class A, class B>                                                                                \
  requires hides_a_conversion<A, B> || hides_a_conversion<B, A> RAFTER_HOST_DEVICE constexpr auto            \
  operator symbol(const traced<A>&, const traced<B>&) {                                                      \
    return mixed_types<A>();                                                                                 \
  }                                                                                                          \
  template <class A, class B>                                                                                \
  requires hides_a_conversion<A, B> RAFTER_HOST_DEVICE constexpr auto operator symbol(const traced<A>&, B) { \
    return mixed_types<A>();                                                                                 \
  }                                                                                                          \
  template <class A, class B>                                                                                \
  requires hides_a_conversion<A, B> RAFTER_HOST_DEVICE constexpr auto operator symbol(B, const traced<A>&) { \
    return mixed_types<A>();                                                                                 \
  }
RAFTER_MIXED(+)
RAFTER_MIXED(-)
RAFTER_MIXED(*)
RAFTER_MIXED(/)
#undef RAFTER_MIXED

}  // namespace rafter::tracing
RAFTER_END_STAND_INS
