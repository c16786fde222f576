// `kernel(name, items(n), parts...)`, and the patterns that take more than one term.
#pragma once

#include <rafter/kernel/terms.hpp>

namespace rafter {

/// The item count, in a type of its own so that it cannot be mistaken for a block.
struct item_extents {
  extents value;
};

/// An item is what one GPU thread does for one index, or one iteration of a CPU loop.
template <whole_number... Axes>
requires(sizeof...(Axes) >= 1 && sizeof...(Axes) <= 3)  // x, y, z
    constexpr item_extents items(Axes... per_axis) {
  return {extents(per_axis...)};
}

constexpr item_extents items(extents count) { return {count}; }

/// Several terms that pass as one part of a description.
template <std::size_t Accesses, std::size_t Operations>
struct term_group {
  small_list<memory_access, Accesses> accesses;
  small_list<operation, Operations> ops;
};

namespace detail {

template <class Part>
struct part_size;
template <std::size_t A, std::size_t O>
struct sized {
  static constexpr std::size_t accesses = A;
  static constexpr std::size_t ops = O;
};
template <>
struct part_size<access_term> : sized<1, 0> {};
template <>
struct part_size<op_term> : sized<0, 1> {};
template <>
struct part_size<launch> : sized<0, 0> {};
template <>
struct part_size<describing::phase> : sized<0, 0> {};
template <>
struct part_size<describing::origin> : sized<0, 0> {};
template <>
struct part_size<cache_state> : sized<0, 0> {};
template <std::size_t A, std::size_t O>
struct part_size<term_group<A, O>> : sized<A, O> {};

}  // namespace detail

template <class Part>
concept kernel_part = requires {
  detail::part_size<Part>::accesses;
};

/// Adds one part to a description or a group, which must have room for it.
template <class Target, kernel_part Part>
constexpr void append(Target& target, const Part& part) {
  if constexpr (std::is_same_v<Part, access_term>) {
    if (part.awaits_distance)
      refuse(part.lowered.buffer, ": in_bytes() must come before the distances that it is for");
    target.accesses.push_back(part.lowered);
  } else if constexpr (std::is_same_v<Part, op_term>) {
    target.ops.push_back(part.lowered);
  } else if constexpr (std::is_same_v<Part, launch>) {
    target.launch = part;
  } else if constexpr (std::is_same_v<Part, describing::phase>) {
    target.phases.push_back(part);
  } else if constexpr (std::is_same_v<Part, describing::origin>) {
    target.origin = part;
  } else if constexpr (std::is_same_v<Part, cache_state>) {
    target.cache = part;
  } else {
    for (const memory_access& a : part.accesses) target.accesses.push_back(a);
    for (const operation& o : part.ops) target.ops.push_back(o);
  }
}

/// Describes a kernel by what one item does. The parts, in any order, are terms, a launch, phases and a cache
/// state.
template <kernel_part... Parts>
constexpr auto kernel(std::string_view name, item_extents count, const Parts&... parts) {
  static_assert((0 + ... + std::is_same_v<Parts, launch>) <= 1, "a kernel takes one launch");
  static_kernel<(0 + ... + detail::part_size<Parts>::accesses), (0 + ... + detail::part_size<Parts>::ops)> k{
      name, count.value};
  (rafter::append(k, parts), ...);
  return k;
}

/// Terms under one ledger label: `group("factorise", reads<float>("l").times(9), ops<op::fma, float>(9))`.
template <kernel_part... Parts>
constexpr auto group(std::string_view label, const Parts&... parts) {
  term_group<(0 + ... + detail::part_size<Parts>::accesses), (0 + ... + detail::part_size<Parts>::ops)> terms;
  (rafter::append(terms, parts), ...);
  for (memory_access& a : terms.accesses) a.label = label;
  for (operation& o : terms.ops) o.label = label;
  return terms;
}

/// A star stencil on a dense grid whose rows and planes are `pitches` elements apart:
/// `stencil<float>("u")` has 3 points, `stencil<float>("u", nx, nx * ny)` 7.
template <storable T, int Lanes = 1, int Radius = 1, whole_number... Pitches>
requires(sizeof...(Pitches) <= 2 && Radius > 0)  // one to three dimensions
    constexpr auto stencil(std::string_view buffer, Pitches... pitches) {
  term_group<1 + std::size_t{2} * Radius*(1 + sizeof...(Pitches)), 0> star;
  memory_access point = reads<T, Lanes>(buffer).lowered;
  star.accesses.push_back(point);
  const std::int64_t neighbours[] = {1, static_cast<std::int64_t>(pitches)...};
  for (const std::int64_t pitch : neighbours) {
    for (int distance = -Radius; distance <= Radius; ++distance) {
      point.offset = reads<T>(buffer).offset(distance * pitch).lowered.offset;
      if (distance != 0) star.accesses.push_back(point);
    }
  }
  return star;
}

/// A CPU loop's own increments, and its compare and branch as one fused uop.
constexpr term_group<0, 2> loop_overhead(double increments = 1) {
  return group("loop", ops<op::add, std::int64_t>(increments), ops<op::branch>());
}

/// A dependent loop that runs `longest` trips in one item of `every`, and `usual` in the others.
/// `every` is at most a wave, so each wave runs the longest.
template <op Kind, element_type T>
constexpr op_term divergent(double longest, int every, double usual = 0) {
  if (every < 1 || every > 64)
    refuse("divergent: `every` must be 1 to 64, so that each wave has a long item");
  if (!(usual <= longest && longest > 0))
    refuse("divergent: `longest` must be positive and at least `usual`");
  const double mean = (longest + (every - 1) * usual) / every;
  return ops<Kind, T>(mean).dependent().lane_use(mean / longest);
}

}  // namespace rafter
