// The stand-ins for a body's pointers, and the buffers that a user names to get them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/terms.hpp>
#include <rafter/trace/values.hpp>

RAFTER_BEGIN_STAND_INS
namespace rafter {

template <storable T>
struct buffer_argument {
  tracing::buffer_info info;
  const T* data = nullptr;
};

/// A pointer argument. One that is indexed by loaded values needs its `size`.
template <storable T>
constexpr buffer_argument<T> buffer(std::string_view name, data_size size = {}) {
  return {{name, memory_space::global, reads<T>(name).lowered.type, sizeof(T), size.value}};
}

/// A pointer argument with real contents, such as a std::vector's, which are read but never changed.
template <class Range, storable T = std::remove_cvref_t<decltype(*std::declval<const Range&>().data())>>
constexpr buffer_argument<T> buffer(std::string_view name, const Range& contents) {
  if (contents.size() == 0) refuse(name, ": a buffer's contents must not be empty");
  return {buffer<T>(name, size_of<T>(contents.size())).info, contents.data()};
}

/// A `__shared__` array of `count` elements, which counts toward the launch's shared memory.
template <storable T>
constexpr buffer_argument<T> shared_buffer(std::string_view name, std::int64_t count) {
  if (count < 1) refuse(name, ": a shared_buffer needs 1 or more elements");
  buffer_argument<T> argument = buffer<T>(name, size_of<T>(count));
  argument.info.space = memory_space::shared;
  return argument;
}

namespace tracing {

using subscript = operand<std::int64_t>;

namespace declare_the_variable_auto {
template <class T>
class reference;
}  // namespace declare_the_variable_auto
using declare_the_variable_auto::reference;

/// Brings this namespace into the look-up for functions of a pointer.
struct pointer_base {};

// As with values, the type's name is all that can be said in the error for a reinterpret_cast.
namespace cast_with_t_pointer_cast {

template <class T>
struct pointer : pointer_base {
  recorder* log = nullptr;
  int buffer = 0;
  const T* data = nullptr;
  std::int64_t address = 0;  ///< bytes into the buffer
  lineage from{};
  location at{};

  friend RAFTER_HOST_DEVICE constexpr pointer operator+(pointer p, const subscript& i) {
    p.address += i.held * static_cast<std::int64_t>(sizeof(T));
    if (i.log != nullptr)
      p.from = {0, math::max(p.from.load, i.from.load), i.from.product, p.from.known && i.from.known};
    p.at = i.at;
    return p;
  }
  friend RAFTER_HOST_DEVICE constexpr pointer operator-(const pointer& p, subscript i) {
    i.held = -i.held;
    return p + i;
  }
  /// A buffer is never null: to trace the other case, pass a plain null pointer.
  friend RAFTER_HOST_DEVICE constexpr bool operator==(const pointer& /*p*/, std::nullptr_t) { return false; }
  RAFTER_HOST_DEVICE constexpr explicit operator bool() const { return true; }
  RAFTER_HOST_DEVICE constexpr pointer& operator+=(const subscript& i) { return *this = *this + i; }
  RAFTER_HOST_DEVICE constexpr declare_the_variable_auto::reference<T> operator[](const subscript& i) const {
    return reference<T>(*this + i);
  }
  RAFTER_HOST_DEVICE constexpr declare_the_variable_auto::reference<T> operator*() const {
    return reference<T>(*this);
  }

  RAFTER_HOST_DEVICE constexpr int record(access_kind kind) const {
    constexpr int bytes = sizeof(T);
    const buffer_info& b = log->buffers[buffer];
    if (b.footprint > 0 && from.known &&
        (address < 0 || static_cast<double>(address + bytes) > b.footprint)) {
      refuse("the body indexes outside a buffer: ", b.name, "[", address / bytes, "] of ",
             math::floor(b.footprint / bytes), " on line ", at.line());
    }
    if constexpr (element_type<T>) return log->access(buffer, kind, element_of<T>, bytes, address, from, at);
    return log->access(buffer, kind, b.type, bytes, address, from, at);
  }
};

}  // namespace cast_with_t_pointer_cast
using cast_with_t_pointer_cast::pointer;

template <class Plain, class T>
concept plain_value = std::is_convertible_v<const Plain&, T>;

template <class T, class Plain>
RAFTER_HOST_DEVICE constexpr traced<T> constant(const Plain& value) {
  if constexpr (std::is_arithmetic_v<Plain> && scalar_type<T>) {
    return static_cast<held_as<T>>(value);
  } else {
    return traced<T>(static_cast<const T&>(value));
  }
}

namespace declare_the_variable_auto {

/// `buffer[i]`. As a temporary it can be stored to; once named, it is a copy of the value, as `auto x` is.
template <class T>
class reference : public traced<T> {
 public:
  RAFTER_HOST_DEVICE constexpr explicit reference(const pointer<T>& to)
      : to_(to), site_(to.record(access_kind::read)), event_(to.log->times_at(site_) - 1) {
    // Threads run one after another and store nothing, so only untouched contents are the real ones.
    const bool known = to.data != nullptr && to.from.known && (to.log->written >> to.buffer & 1U) == 0;
    value() = traced<T>(
        known ? to.data + to.address / static_cast<std::int64_t>(sizeof(T)) : static_cast<const T*>(nullptr),
        {0, site_, 0, known}, to.log);
  }
  /// For the other side of `inside ? buffer[i] : 0.0f`.
  RAFTER_HOST_DEVICE constexpr reference(const T& plain) : traced<T>(plain) {}
  constexpr reference(const reference&) = default;
  constexpr ~reference() = default;

  /// `&buffer[i]` loads nothing.
  RAFTER_HOST_DEVICE constexpr pointer<T> operator&() && {
    to_.log->withdraw(site_, event_);
    return to_;
  }

  // NOLINTBEGIN(bugprone-unhandled-self-assignment): assigning to a temporary is the store
  RAFTER_HOST_DEVICE constexpr traced<T> operator=(const traced<T>& stored) && {
    to_.log->withdraw(site_, event_);
    return store(stored);
  }
  template <plain_value<T> Plain>
  RAFTER_HOST_DEVICE constexpr traced<T> operator=(const Plain& stored) && {
    return static_cast<reference&&>(*this) = constant<T>(stored);
  }
  template <plain_value<T> Plain>
  RAFTER_HOST_DEVICE constexpr traced<T>& operator=(const Plain& other) & {
    return value() = constant<T>(other);
  }
  RAFTER_HOST_DEVICE constexpr traced<T> operator=(const reference& stored) && {
    return static_cast<reference&&>(*this) = static_cast<const traced<T>&>(stored);
  }
  RAFTER_HOST_DEVICE constexpr traced<T>& operator=(const traced<T>& other) & { return value() = other; }
  RAFTER_HOST_DEVICE constexpr traced<T>& operator=(const reference& other) & { return value() = other; }
  // NOLINTEND(bugprone-unhandled-self-assignment)

  using side = operand<promoted<std::conditional_t<scalar_type<T>, T, int>>>;
#define RAFTER_UPDATING(symbol)                                                \
  RAFTER_HOST_DEVICE constexpr traced<T> operator symbol##=(const side& b)&& { \
    return store(value() symbol## = b);                                        \
  }                                                                            \
  RAFTER_HOST_DEVICE constexpr traced<T>& operator symbol##=(const side& b)& { return value() symbol## = b; }
  RAFTER_UPDATING(+)
  RAFTER_UPDATING(-)
  RAFTER_UPDATING(*)
  RAFTER_UPDATING(/)
  RAFTER_UPDATING(&)
  RAFTER_UPDATING(|)
  RAFTER_UPDATING(^)
  RAFTER_UPDATING(%)
  RAFTER_UPDATING(<<)
  RAFTER_UPDATING(>>)
#undef RAFTER_UPDATING

  RAFTER_HOST_DEVICE constexpr traced<T>& operator++() & { return ++value(); }
  RAFTER_HOST_DEVICE constexpr traced<T> operator++(int) & { return value()++; }
  RAFTER_HOST_DEVICE constexpr traced<T> operator++() && {
    return static_cast<reference&&>(*this) += side(1, to_.at);
  }
  RAFTER_HOST_DEVICE constexpr traced<T> operator++(int) && {
    const traced<T> before = value();
    ++static_cast<reference&&>(*this);
    return before;
  }

 private:
  RAFTER_HOST_DEVICE constexpr traced<T>& value() { return *this; }

  RAFTER_HOST_DEVICE constexpr traced<T> store(const traced<T>& stored) {
    if constexpr (detail::short_vector<T>) {
      const lineage parts[] = {stored.x.from, stored.y.from, stored.z.from, stored.w.from};
      for (const lineage& part : parts) to_.log->keep(part);
    } else if (stored.from.product != 0) {
      to_.log->keep(stored.from);
    }
    to_.record(access_kind::write);
    return stored;
  }

  pointer<T> to_;
  int site_ = 0;
  std::int64_t event_ = 0;
};

}  // namespace declare_the_variable_auto
}  // namespace tracing
}  // namespace rafter
RAFTER_END_STAND_INS
#include <rafter/base/restore_macros.inc>
