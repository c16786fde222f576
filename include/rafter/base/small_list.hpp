// A list with its storage inside, which can therefore leave a constant expression.
#pragma once

#include <cstddef>

#include <rafter/base/error.hpp>
#include <rafter/base/growing_list.hpp>

namespace rafter {

/// A list of 48 or more is a default, not the exact size of something, so at run time it grows beyond that.
template <class T, std::size_t Capacity>
class small_list {
 public:
  using value_type = T;
  static constexpr std::size_t capacity = Capacity;

  constexpr small_list() {
    // g++ 12 does not accept unwritten entries in a constant that has a destructor.
    if (grows && std::is_constant_evaluated())
      for (T& item : items_) item = T{};
  }

  constexpr void push_back(const T& item) {
    if (size_ < Capacity) {
      items_[size_++] = item;
    } else if constexpr (grows) {
      if (std::is_constant_evaluated())
        refuse("too many entries for a constant, which holds ", Capacity, ": do this at run time");
      while (overflow_.size() < Capacity) overflow_.push_back(items_[overflow_.size()]);
      overflow_.push_back(item);
      ++size_;
    } else {
      refuse("too many entries: this list holds ", Capacity);
    }
  }
  constexpr void clear() {
    size_ = 0;
    if constexpr (grows) overflow_.clear();
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const T* data() const { return begin(); }
  [[nodiscard]] constexpr const T* begin() const {
    if constexpr (grows) return size_ > Capacity ? overflow_.begin() : items_;
    return items_;
  }
  [[nodiscard]] constexpr const T* end() const { return begin() + size_; }
  constexpr T* begin() {
    if constexpr (grows) return size_ > Capacity ? overflow_.begin() : items_;
    return items_;
  }
  constexpr T* end() { return begin() + size_; }
  constexpr const T& operator[](std::size_t i) const { return begin()[i]; }
  constexpr T& operator[](std::size_t i) { return begin()[i]; }
  constexpr T& back() { return begin()[size_ - 1]; }

 private:
  static constexpr bool grows = Capacity >= 48;

  T items_[Capacity > 0 ? Capacity : 1]{};
  std::size_t size_ = 0;
  std::conditional_t<grows, detail::growing_list<T>, char> overflow_{};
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

/// An insertion sort of the entries that lie `gap` apart. At a gap of 1 it is a stable sort for short lists.
template <class T, class Before>
constexpr void stable_sort(T* first, std::size_t size, Before before, std::size_t gap = 1) {
  for (std::size_t next = gap; next < size; ++next) {
    for (std::size_t at = next; at >= gap && before(first[at], first[at - gap]); at -= gap) {
      const T moved = first[at];
      first[at] = first[at - gap];
      first[at - gap] = moved;
    }
  }
}

/// Shell's sort, for lists that may be long.
template <class T, class Before>
constexpr void sort(T* first, std::size_t size, Before before) {
  for (std::size_t gap = size / 3; gap > 1; gap = gap * 5 / 11) stable_sort(first, size, before, gap);
  stable_sort(first, size, before);
}

}  // namespace detail
}  // namespace rafter
