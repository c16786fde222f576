// Folds accesses that are one loop, split or unrolled, back into it, so that the spelling changes nothing.
#pragma once

#include <rafter/model/traffic/stream.hpp>

namespace rafter::model {

/// Whether the items move two accesses alike, and the hardware serves them alike.
constexpr bool alike(const stream& a, const stream& b) {
  if (a.uses != b.uses || a.bytes != b.bytes || a.width != b.width || a.backwards != b.backwards ||
      a.rank != b.rank)
    return false;
  for (int i = 0; i < a.rank; ++i) {
    if (a.directions[i] != b.directions[i]) return false;
  }
  // Any field that is not copied here must be equal, whenever it was added.
  const memory_access& first = *a.access;
  memory_access second = *b.access;
  second.label = first.label;
  second.where = first.where;
  second.invariant = first.invariant;
  second.fused = first.fused;
  second.chain = first.chain;
  second.type = first.type;
  second.offset = first.offset;
  second.stride = first.stride;
  second.block_stride = first.block_stride;
  second.step = first.step;
  second.thread_layout = first.thread_layout;
  second.block_layout = first.block_layout;
  second.footprint = first.footprint;
  for (int i = 0; i < limits::loop_depth; ++i) second.counts[i] = first.counts[i];
  return first == second;
}

/// Leaves out the loop of `a` at `skip_a` and that of `b` at `skip_b`.
constexpr bool same_loops(const stream& a, const stream& b, int skip_a = most_loops,
                          int skip_b = most_loops) {
  const int depth = a.depth - (skip_a < a.depth ? 1 : 0);
  if (depth != b.depth - (skip_b < b.depth ? 1 : 0)) return false;
  for (int i = 0; i < depth; ++i) {
    const loop& x = a.loops[i < skip_a ? i : i + 1];
    const loop& y = b.loops[i < skip_b ? i : i + 1];
    if (x.step != y.step || x.trips != y.trips) return false;
  }
  return true;
}

/// The depth of `s` if no loop has that step.
constexpr int loop_with_step(const stream& s, double step) {
  int i = 0;
  while (i < s.depth && s.loops[i].step != step) ++i;
  return i;
}

/// If such a stream is listed twice, the same items come twice, and not twice as many.
constexpr bool is_of_a_branch(const stream& s) { return s.access->branch != 0 && s.visits < 1; }

/// Takes in `b` if it repeats `a`, or goes on where a loop of `a` ends.
constexpr bool join(stream& a, const stream& b) {
  const double gap = b.offset - a.offset;
  if (gap == 0) {
    if (!same_loops(a, b) || is_of_a_branch(a)) return false;
    a.visits += b.visits;
    return true;
  }
  for (int i = 0; i < a.depth + b.depth && a.visits == b.visits; ++i) {
    const double step = i < a.depth ? a.loops[i].step : b.loops[i - a.depth].step;
    const int in_a = loop_with_step(a, step);
    const int in_b = loop_with_step(b, step);
    const double first = in_a < a.depth ? a.loops[in_a].trips : 1;
    const double second = in_b < b.depth ? b.loops[in_b].trips : 1;
    if (gap != first * step || !same_loops(a, b, in_a, in_b)) continue;
    if (in_a == a.depth) {
      for (a.depth = 0; a.depth < b.depth; ++a.depth) a.loops[a.depth] = b.loops[a.depth];
      a.loops[in_b].trips = first + second;
    } else {
      a.loops[in_a].trips = first + second;
    }
    tidy_loops(a);
    return true;
  }
  return false;
}

/// Makes a loop of the evenly spaced streams at the front of `group`, and returns how many it took.
constexpr int roll_up(stream* const* group, int size) {
  stream& first = *group[0];
  if (size < 2 || first.depth == most_loops) return 1;
  const double gap = group[1]->offset - first.offset;
  if (gap == 0 && is_of_a_branch(first)) return 1;
  int taken = 1;
  while (taken < size && group[taken]->offset == first.offset + taken * gap &&
         group[taken]->visits == first.visits && same_loops(first, *group[taken]))
    ++taken;
  const int unrolled = loop_with_step(first, taken * gap);
  // Any two offsets are evenly spaced, so a pair needs a better reason.
  if (taken == 1 || (taken == 2 && gap != first.bytes && unrolled == first.depth)) return 1;

  const int place = unrolled < first.depth ? unrolled : 0;
  for (int i = first.depth++; i > place; --i) first.loops[i] = first.loops[i - 1];
  first.loops[place] = {gap, static_cast<double>(taken)};
  tidy_loops(first);
  for (int i = 1; i < taken; ++i) group[i]->folded_into = &first;
  return taken;
}

/// Folds streams that are alike and sorted by offset. Moves those that remain to the front, and counts them.
constexpr int fold_alike(stream** group, int size) {
  constexpr int neighbours = 8;  // among which a loop's continuation is sought
  for (int before = size + 1; size > 1 && size < before;) {
    before = size;
    size = 0;
    for (int i = 0; i < before; ++i) {
      int earlier = size - 1;
      while (earlier >= 0 && earlier >= size - neighbours && !join(*group[earlier], *group[i])) --earlier;
      if (earlier >= 0 && earlier >= size - neighbours) {
        group[i]->folded_into = group[earlier];
      } else {
        group[size++] = group[i];
      }
    }
    const int joined = size;
    size = 0;
    for (int i = 0; i < joined;) {
      stream* const first = group[i];
      i += roll_up(group + i, joined - i);
      group[size++] = first;
    }
  }
  return size;
}

constexpr void sort_by_offset(stream** streams, int size) {
  detail::sort(streams, static_cast<std::size_t>(size),
               [](const stream* a, const stream* b) { return a->offset < b->offset; });
}

/// Folds the streams of one buffer. Moves those that remain to the front, by offset, and counts them.
constexpr int fold(stream** streams, int size) {
  int kept = 0;
  for (int start = 0; start < size;) {
    int end = start + 1;
    for (int i = end; i < size; ++i) {
      stream* const other = streams[i];
      if (!alike(*streams[start], *other)) continue;
      streams[i] = streams[end];
      streams[end++] = other;
    }
    int left = 1;
    if (end - start > 1) {
      sort_by_offset(streams + start, end - start);
      left = fold_alike(streams + start, end - start);
    }
    for (int i = 0; i < left; ++i) streams[kept++] = streams[start + i];
    start = end;
  }
  sort_by_offset(streams, kept);
  return kept;
}

}  // namespace rafter::model
