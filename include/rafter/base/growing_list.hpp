// A list on the heap, for constant evaluation too, where std::vector is several times slower.
#pragma once

#include <cstddef>

namespace rafter::detail {

template <class T>
class growing_list {
 public:
  using value_type = T;

  constexpr growing_list() = default;
  constexpr growing_list(const growing_list& other) { append(other); }
  constexpr growing_list& operator=(const growing_list& other) {
    if (this == &other) return *this;
    clear();
    append(other);
    return *this;
  }
  constexpr ~growing_list() {
    if (items_ != nullptr) delete[] items_;  // nvcc rejects deleting null
  }

  /// `item` is a copy, since it may be one of the list's own.
  constexpr void push_back(T item) {
    if (size_ == capacity_) reserve(capacity_ == 0 ? 8 : 4 * capacity_);
    items_[size_++] = item;
  }
  constexpr void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    T* const larger = new T[capacity];
    for (std::size_t i = 0; i < size_; ++i) larger[i] = items_[i];
    if (items_ != nullptr) delete[] items_;
    items_ = larger;
    capacity_ = capacity;
  }
  constexpr void resize(std::size_t size) {
    reserve(size);
    while (size_ < size) items_[size_++] = T{};
    size_ = size;
  }
  constexpr void clear() { size_ = 0; }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr const T* data() const { return items_; }
  [[nodiscard]] constexpr const T* begin() const { return items_; }
  [[nodiscard]] constexpr const T* end() const { return size_ == 0 ? items_ : items_ + size_; }
  constexpr T* begin() { return items_; }
  constexpr T* end() { return size_ == 0 ? items_ : items_ + size_; }
  constexpr const T& operator[](std::size_t i) const { return items_[i]; }
  constexpr T& operator[](std::size_t i) { return items_[i]; }
  constexpr T& back() { return items_[size_ - 1]; }

 private:
  constexpr void append(const growing_list& other) {
    for (std::size_t i = 0; i < other.size_; ++i) push_back(other.items_[i]);
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace rafter::detail
