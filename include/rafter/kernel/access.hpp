// The terms of a description as plain aggregates: accesses with their layouts, and operations.
#pragma once

#include <cstdint>

#include <rafter/base/error.hpp>
#include <rafter/base/kinds.hpp>
#include <rafter/base/limits.hpp>
#include <rafter/base/units.hpp>

namespace rafter {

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

/// Where a traced or compiled term stands in the source; line 0 for a declared one.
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
  bool triangular = false;  ///< its count is the longest item's, and the others' fall evenly to none
  /// On the core that it was read for, other terms state its ports and latency. Of op::other, it counts only
  /// there.
  bool itemised = false;

  friend constexpr bool operator==(const term&, const term&) = default;
};

enum class access_kind { read, write, atomic };
template <>
struct names<access_kind> {
  static constexpr const char* values[] = {"read", "write", "atomic"};
};

enum class memory_space {
  global,
  shared,
  constant,
  local,  ///< a thread's own stack and spills
};
template <>
struct names<memory_space> {
  static constexpr const char* values[] = {"global", "shared", "constant", "local"};
};

enum class randomness {
  none,
  uniform,  ///< any address of the footprint, or of the window
  cycle,    ///< each line once a lap
  once,     ///< each word once, in runs
};

/// Byte distances, one an axis or a loop. The first `given` were stated; the rest take their defaults.
struct distances {
  std::int64_t bytes[limits::loop_depth]{};
  int given = 0;

  constexpr void push_back(std::int64_t distance) { bytes[given++] = distance; }
  friend constexpr bool operator==(const distances&, const distances&) = default;
};

namespace describing {

/// `extent` values of an index, whose addresses lie `stride` apart.
struct mode {
  std::int64_t extent;
  std::int64_t stride;

  friend constexpr bool operator==(const mode&, const mode&) = default;
};

/// Splits a linear index into modes, fastest first: {16, 4}, {16, 4096} is i % 16 * 4 + i / 16 * 4096.
struct layout {
  mode modes[limits::layout_modes]{};
  int given = 0;

  constexpr void push_back(mode next) {
    if (given == limits::layout_modes) refuse("a layout has at most 6 modes");
    modes[given++] = next;
  }
  /// The indices that it covers.
  [[nodiscard]] constexpr double size() const {
    double product = 1;
    for (int i = 0; i < given; ++i) product *= static_cast<double>(modes[i].extent);
    return product;
  }
  friend constexpr bool operator==(const layout&, const layout&) = default;
};

}  // namespace describing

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
  describing::layout thread_layout{};  ///< over a thread's linear index in its block, in place of `stride`
  describing::layout block_layout{};   ///< over a block's in the grid, in place of `block_stride`
  data_size run{};                     ///< of randomness::once: bytes that stay together
  double lines = 0;      ///< 128-byte lines that 32 lanes ask for; 0 takes them from the pattern
  double in_flight = 0;  ///< groups that a pipeline of copies keeps under way; 0 without one
  int phase = 0;         ///< the accesses of one phase run side by side, and phases one after another
  bool merge = true;     ///< a compiler may make one wide access of adjacent ones
  /// Accesses that an item makes on each trip. If it is stated, `thread_layout` is the block's tile: the
  /// bytes that all those accesses touch, in any order. The tile's first mode has no gaps.
  double per_trip = 0;
  /// Where only some items make an access, the same items make all that have this number. 0 states nothing.
  int branch = 0;
  bool indexed = false;  ///< its address has an index register, which costs more on some CPUs

  [[nodiscard]] constexpr double trips() const { return counts[0] * counts[1] * counts[2] * counts[3]; }
  [[nodiscard]] constexpr double count() const {
    return counts[0] * counts[1] * counts[2] * counts[3] * (per_trip > 0 ? per_trip : 1);
  }
  [[nodiscard]] constexpr std::string_view row() const { return label.empty() ? buffer : label; }
  [[nodiscard]] constexpr bool reads() const { return kind != access_kind::write; }
  [[nodiscard]] constexpr bool writes() const { return kind != access_kind::read; }
  /// Otherwise it is dense, and its further trips follow in planes.
  [[nodiscard]] constexpr bool states_addresses() const {
    return stride.given + step.given + thread_layout.given + block_layout.given > 0;
  }
  friend constexpr bool operator==(const memory_access&, const memory_access&) = default;
};

struct operation : term {
  op kind = op::other;
  element type = element::i32;
  element accumulate = element::f32;  ///< of a matrix product
  double count = 1;                   ///< instructions an item; multiply-adds for op::matrix
  int lanes = 1;                      ///< elements that one instruction handles
  double mispredict = 0;              ///< share of a CPU branch
  double operands = 0;  ///< registers that a GPU instruction reads from the banks; 0 leaves it to the model
  bool synchronous =
      false;  ///< a matrix product by one wave's own instruction, `mma.sync` rather than `wgmma`
  /// Of op::other. Anything but dispatch states a cost on the core that the kernel was read for: `count` is
  /// cycles on one of `ports`, and `chain` is cycles on the chain. Of the scheduler, it is cycles that uops
  /// wait.
  resource takes = resource::dispatch;
  std::int64_t ports = 0;  ///< a bit each

  [[nodiscard]] constexpr std::string_view row() const { return label.empty() ? name_of(kind) : label; }

  /// Floating-point operations in `count` instructions; a multiply-add is two.
  [[nodiscard]] constexpr double flops() const {
    if (!is_floating(type)) return 0;
    if (kind == op::fma || kind == op::matrix) return 2 * count * lanes;
    return detail::arithmetic_ops.has(kind) ? count * lanes : 0;
  }
  friend constexpr bool operator==(const operation&, const operation&) = default;
};

}  // namespace rafter
