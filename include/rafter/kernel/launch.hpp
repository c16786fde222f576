// How many items a kernel has, and how it is launched.
#pragma once

#include <cstdint>

#include <rafter/base/enums.hpp>
#include <rafter/base/units.hpp>

namespace rafter {

/// std::same_as, without its header.
template <class T, class Wanted>
concept exactly = std::is_same_v<T, Wanted>;

template <class T>
concept whole_number = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class T>
concept number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

/// Up to three extents, x first.
struct extents {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr extents() = default;
  template <whole_number X, whole_number Y = int, whole_number Z = int>
  constexpr extents(X along_x, Y along_y = 1, Z along_z = 1)
      : x(static_cast<std::int64_t>(along_x)),
        y(static_cast<std::int64_t>(along_y)),
        z(static_cast<std::int64_t>(along_z)) {}
  /// CUDA's and HIP's dim3.
  template <class Dim3>
  requires whole_number<decltype(Dim3::x)> && whole_number<decltype(Dim3::z)>
  constexpr extents(const Dim3& dim) : extents(dim.x, dim.y, dim.z) {}

  constexpr std::int64_t operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
  /// A double, which cannot overflow.
  [[nodiscard]] constexpr double total() const {
    return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
  }
  friend constexpr bool operator==(const extents&, const extents&) = default;
};

enum class launch_mode { stream, graph };
template <>
struct names<launch_mode> {
  static constexpr const char* values[] = {"stream", "graph"};
};

/// Members are only ever added at the end: users write them as designated initialisers.
struct launch {
  extents block = 256;   ///< GPU threads a block
  extents grid = 0;      ///< blocks; 0 gives one thread an item, too few a grid-stride loop
  int registers = 0;     ///< a thread; 0 never limits
  data_size shared{};    ///< a block, static plus dynamic
  int max_resident = 0;  ///< a known cap on blocks an SM or CU; 0 is none
  launch_mode mode = launch_mode::stream;
  double barriers = 0;       ///< that an item passes
  int threads = 1;           ///< CPU threads that share the items
  double longest_block = 1;  ///< the life of the longest block, over the mean one's
  int scalar_registers = 0;  ///< a wavefront's, on AMD
  bool wave64 = false;       ///< on RDNA, compiled with -mwavefrontsize64
  bool cu_mode = false;      ///< on RDNA, compiled with -mcumode

  friend constexpr bool operator==(const launch&, const launch&) = default;
};

}  // namespace rafter
