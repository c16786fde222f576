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

/// One more than the cores, so that none idles through the last job. Each may hold a listing of 200 MB.
inline std::size_t usual_workers() {
  return std::min<std::size_t>(std::thread::hardware_concurrency() + 1, 4);
}

/// Calls `work` with each number below `count`. The first exception stops it, and is thrown on.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work,
                        std::size_t workers = usual_workers()) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, workers))
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
