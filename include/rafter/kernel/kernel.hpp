// A kernel as the models see it: plain aggregates, however they were made.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include <rafter/base/kinds.hpp>
#include <rafter/base/limits.hpp>
#include <rafter/base/small_list.hpp>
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
  double barriers = 0;  ///< that an item passes
  int threads = 1;      ///< CPU threads that share the items
};

enum class cache_state {
  warm,     ///< run again and again on the same buffers
  cold,     ///< nothing cached at the start
  inherit,  ///< of an access: as its kernel says
};
template <>
struct names<cache_state> {
  static constexpr const char* values[] = {"warm", "cold"};
};

enum class once_per { item, thread, block };
template <>
struct names<once_per> {
  static constexpr const char* values[] = {"item", "thread", "block"};
};

/// Where a traced term stands in the source; line 0 for a declared one.
struct source_line {
  std::string_view file{};
  int line = 0;

  friend constexpr bool operator==(const source_line& a, const source_line& b) {
    return a.line == b.line && a.file == b.file;
  }
};

/// What accesses and operations have in common.
struct term {
  std::string_view label{};  ///< its ledger row; empty for the buffer's or the operation's name
  bool invariant = false;    ///< only re-establishes what the loop does not change
  bool fused = false;        ///< shares another instruction's dispatch slot on a CPU
  once_per per = once_per::item;
  int active = 0;       ///< only the first so many threads of a block do it; 0 for all
  double lane_use = 1;  ///< share of a wave's lanes that are active when it issues
  double chain = 0;     ///< how many of the count lie on the longest dependency chain
  source_line where{};
};

enum class access_kind { read, write, atomic };
template <>
struct names<access_kind> {
  static constexpr const char* values[] = {"read", "write", "atomic"};
};

enum class memory_space { global, shared };
template <>
struct names<memory_space> {
  static constexpr const char* values[] = {"global", "shared"};
};

enum class randomness {
  none,
  uniform,  ///< any address of the footprint, or of the window
  cycle,    ///< each line once a lap
};

/// Byte distances, one an axis or a loop. The first `given` were stated; the rest take their defaults.
struct distances {
  std::int64_t bytes[limits::loop_depth]{};
  int given = 0;

  constexpr void push_back(std::int64_t distance) { bytes[given++] = distance; }
  friend constexpr bool operator==(const distances&, const distances&) = default;
};

/// Item (x, y, z) makes its k-th access at offset + stride.(x, y, z) + step.k in `buffer`.
struct memory_access : term {
  std::string_view buffer;
  access_kind kind = access_kind::read;
  memory_space space = memory_space::global;
  element type = element::i32;
  std::int64_t bytes = 0;                            ///< of one access
  double counts[limits::loop_depth] = {1, 1, 1, 1};  ///< trips of nested loops, innermost first
  distances stride;
  distances block_stride;
  distances step;
  std::int64_t offset = 0;
  data_size footprint;  ///< the buffer's size, round which addresses wrap; 0 for the pattern's extent
  randomness random = randomness::none;
  data_size window;        ///< confines random addresses to this much round the affine one
  double batch = 0;        ///< so many go out together and the next group waits; 0 for all at once
  std::string_view after;  ///< label of the access whose result this one needs
  double conflicts = 0;    ///< bank-conflict ways; 0 takes them from the pattern
  double sectors = 0;      ///< 32-byte sectors that 32 lanes ask for; 0 takes them from the pattern
  bool async = false;
  bool non_temporal = false;
  cache_state cache = cache_state::inherit;

  [[nodiscard]] constexpr double count() const { return counts[0] * counts[1] * counts[2] * counts[3]; }
  [[nodiscard]] constexpr std::string_view row() const { return label.empty() ? buffer : label; }
  [[nodiscard]] constexpr bool reads() const { return kind != access_kind::write; }
  [[nodiscard]] constexpr bool writes() const { return kind != access_kind::read; }
};

struct operation : term {
  op kind = op::other;
  element type = element::i32;
  element accumulate = element::f32;  ///< of a matrix product
  double count = 1;                   ///< instructions an item; multiply-adds for op::matrix
  int lanes = 1;                      ///< elements that one instruction handles
  double mispredict = 0;              ///< share of a CPU branch

  [[nodiscard]] constexpr std::string_view row() const { return label.empty() ? name_of(kind) : label; }

  /// Floating-point operations in `count` instructions; a multiply-add is two.
  [[nodiscard]] constexpr double flops() const {
    if (!is_floating(type)) return 0;
    if (kind == op::fma || kind == op::matrix) return 2 * count * lanes;
    return detail::arithmetic_ops.has(kind) ? count * lanes : 0;
  }
};

/// The lists are fixed arrays for a declared kernel, vectors for one from a file, and views in the models.
template <class Accesses, class Operations>
struct basic_kernel {
  std::string_view name;
  extents items;
  rafter::launch launch{};
  cache_state cache = cache_state::warm;
  Accesses accesses{};
  Operations ops{};
};

using kernel_view = basic_kernel<list_view<memory_access>, list_view<operation>>;

template <std::size_t Accesses, std::size_t Operations>
using static_kernel = basic_kernel<small_list<memory_access, Accesses>, small_list<operation, Operations>>;

template <class Accesses, class Operations>
constexpr kernel_view view(const basic_kernel<Accesses, Operations>& k) {
  return {k.name, k.items, k.launch, k.cache, k.accesses, k.ops};
}

template <class Kernel>
concept kernel_description = requires(const Kernel& k) {
  rafter::view(k);
};

/// A description that owns its lists, so that a copy can be changed.
template <class Kernel>
concept owning_kernel = kernel_description<Kernel> && requires(Kernel& k) {
  k.accesses.clear();
};

/// A copy of `k` in other storage.
template <owning_kernel Target, kernel_description Kernel>
constexpr Target copy_as(const Kernel& k) {
  Target copy{k.name, k.items, k.launch, k.cache};
  for (const memory_access& a : k.accesses) copy.accesses.push_back(a);
  for (const operation& o : k.ops) copy.ops.push_back(o);
  return copy;
}

}  // namespace rafter
