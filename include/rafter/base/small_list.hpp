// A list with its storage inside, which can therefore leave a constant expression.
#pragma once

#include <cstddef>

#include <rafter/base/error.hpp>

namespace rafter {

template <class T, std::size_t Capacity>
class small_list {
 public:
  using value_type = T;
  static constexpr std::size_t capacity = Capacity;

  constexpr void push_back(const T& item) {
    if (size_ == Capacity) refuse("too many entries: this list holds ", Capacity);
    items_[size_++] = item;
  }
  constexpr void clear() { size_ = 0; }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const T* data() const { return items_; }
  [[nodiscard]] constexpr const T* begin() const { return items_; }
  [[nodiscard]] constexpr const T* end() const { return items_ + size_; }
  constexpr T* begin() { return items_; }
  constexpr T* end() { return items_ + size_; }
  constexpr const T& operator[](std::size_t i) const { return items_[i]; }
  constexpr T& operator[](std::size_t i) { return items_[i]; }
  constexpr T& back() { return items_[size_ - 1]; }

 private:
  T items_[Capacity > 0 ? Capacity : 1]{};
  std::size_t size_ = 0;
};

/// A read-only window on any contiguous list. <span> would add a quarter to the core's compile time.
template <class T>
class list_view {
 public:
  using value_type = T;

  constexpr list_view() = default;
  constexpr list_view(const T* first, std::size_t size) : first_(first), size_(size) {}
  template <class List>
  requires requires(const List& list) { list.data(), list.size(); }
  constexpr list_view(const List& list) : first_(list.data()), size_(list.size()) {}
  template <std::size_t Size>
  constexpr list_view(const T (&array)[Size]) : first_(array), size_(Size) {}

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const T* data() const { return first_; }
  [[nodiscard]] constexpr const T* begin() const { return first_; }
  [[nodiscard]] constexpr const T* end() const { return first_ + size_; }
  constexpr const T& operator[](std::size_t i) const { return first_[i]; }

 private:
  const T* first_ = nullptr;
  std::size_t size_ = 0;
};

namespace detail {

/// A stable insertion sort, for the short lists of the core.
template <class T, class Before>
constexpr void sort(T* first, T* last, Before before) {
  for (T* next = first; next != last; ++next) {
    for (T* at = next; at != first && before(*at, *(at - 1)); --at) {
      const T moved = *at;
      *at = *(at - 1);
      *(at - 1) = moved;
    }
  }
}

}  // namespace detail
}  // namespace rafter
