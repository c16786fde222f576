// Finds the loops in a list of numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <rafter/base/limits.hpp>

namespace rafter::record {

/// Numbers from `first_loop` on stand for the loops that it has found.
class loop_folder {
 public:
  using number = std::uint32_t;
  using list = std::vector<number>;

  struct loop {
    list body;
    std::size_t times = 1;
    int depth = 1;
  };

  explicit loop_folder(std::size_t first_loop) : first_loop_(first_loop) {}

  /// Null for a plain number.
  [[nodiscard]] const loop* loop_of(number n) const {
    return n < first_loop_ ? nullptr : &loops_[n - first_loop_];
  }

  /// Each pass may find loops round those of the pass before.
  list fold(list all, int depth = limits::nesting) {
    for (std::size_t before = 0, passes = 0; depth > 0 && all.size() != before && passes < limits::nesting;
         ++passes) {
      before = all.size();
      all = rejoined(fold_once(all, depth));
    }
    return all;
  }

  /// Keeps how often each number occurs, and of the order only that they take turns: one loop for each bit of
  /// those counts.
  list fold_by_counts(const list& all) {
    std::unordered_map<number, std::size_t> counts;
    list distinct;
    for (const number n : all) {
      if (++counts[n] == 1) distinct.push_back(n);
    }
    list by_bits;
    for (std::size_t bit = 1; bit <= all.size(); bit *= 2) {
      list body;
      std::copy_if(distinct.begin(), distinct.end(), std::back_inserter(body),
                   [&](number n) { return (counts[n] & bit) != 0; });
      if (!body.empty()) by_bits.push_back(enter(std::move(body), bit));
    }
    if (size_of(by_bits) <= limits::steps) return by_bits;
    for (number& n : distinct) n = enter({n}, counts[n]);
    return distinct;
  }

  [[nodiscard]] bool repeats_one_step(const loop& l) const {
    return l.body.size() == 1 && loop_of(l.body[0]) == nullptr;
  }

  /// In steps of a sequence.
  [[nodiscard]] std::size_t size_of(const list& all) const {
    std::size_t size = all.size();
    for (const number n : all)
      size += loop_of(n) != nullptr && !repeats_one_step(*loop_of(n)) ? size_of(loop_of(n)->body) : 0;
    return size;
  }

 private:
  static constexpr int most_periods = 16;  ///< that are tried at each place

  [[nodiscard]] int depth_of(std::span<const number> all) const {
    int depth = 0;
    for (const number n : all) depth = std::max(depth, loop_of(n) != nullptr ? loop_of(n)->depth : 0);
    return depth;
  }

  number enter(list body, std::size_t times) {
    const auto [known, is_new] = numbers_.try_emplace({body, times}, first_loop_ + loops_.size());
    const int depth = depth_of(body) + 1;
    if (is_new) loops_.push_back({std::move(body), times, depth});
    return known->second;
  }

  /// Where each number occurs next; the list's size if it does not.
  static list next_places(const list& all) {
    list next(all.size());
    std::unordered_map<number, number> latest;
    for (auto at = static_cast<number>(all.size()); at-- > 0;)
      next[at] = std::exchange(latest.try_emplace(all[at], all.size()).first->second, at);
    return next;
  }

  /// At each place, it takes the period that spares most.
  list fold_once(const list& all, int depth) {
    const list next = next_places(all);
    std::vector<std::size_t> fails_until(std::min(all.size(), limits::steps));  // by period
    list folded;
    for (std::size_t at = 0; at < all.size();) {
      std::span<const number> best(&all[at], 1);
      std::size_t spared = 0;
      std::size_t again = next[at];
      for (int tried = 0; tried < most_periods && again < all.size() && again - at < limits::steps;
           ++tried, again = next[again]) {
        const std::span<const number> body(&all[at], again - at);
        if (at < fails_until[body.size()]) continue;
        const number* const first = &all[again];
        const auto equal = static_cast<std::size_t>(
            std::mismatch(first, all.data() + all.size(), body.data()).first - first);
        if (equal < body.size() || depth_of(body) >= depth) {
          fails_until[body.size()] = at + equal;
        } else if (equal - equal % body.size() > spared) {
          spared = equal - equal % body.size();
          best = body;
        }
      }
      folded.push_back(spared == 0
                           ? all[at]
                           : enter(fold({best.begin(), best.end()}, depth - 1), 1 + spared / best.size()));
      at += best.size() + spared;
    }
    return folded;
  }

  /// A loop may have been found from its middle on, with the two parts of one more turn round it.
  list rejoined(const list& all) {
    list out;
    for (auto next = all.begin(); next != all.end();) {
      const number n = *next++;
      loop l = loop_of(n) != nullptr ? *loop_of(n) : loop{};
      const auto before =
          std::mismatch(l.body.rbegin(), l.body.rend(), out.rbegin(), out.rend()).first - l.body.rbegin();
      const auto after = std::mismatch(l.body.begin(), l.body.end(), next, all.end()).first - l.body.begin();
      if (l.body.empty() || before + after < std::ssize(l.body)) {
        out.push_back(n);
        continue;
      }
      out.erase(out.end() - before, out.end());
      next += std::ssize(l.body) - before;
      std::rotate(l.body.begin(), l.body.end() - before, l.body.end());
      out.push_back(enter(std::move(l.body), l.times + 1));
    }
    return out;
  }

  std::size_t first_loop_;
  std::vector<loop> loops_;
  std::map<std::pair<list, std::size_t>, number> numbers_;
};

}  // namespace rafter::record
