// Spreads the reading of kernels over a few threads.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace rafter::io::detail {

/// Calls `work` with each number below `count`. The first exception stops it, and is thrown on.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  constexpr std::size_t most_workers = 4;  // each may hold a listing of 200 MB
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;  // one more than the cores, so that none idles through the last job
  while (others.size() + 1 <
         std::min<std::size_t>({count, std::thread::hardware_concurrency() + 1, most_workers}))
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
