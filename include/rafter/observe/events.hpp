// What a reader of kernels tells the rest of rafter: the events of the waves that it is asked to run.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::model::observing {

inline constexpr int widest_wave = 64;

/// A thread's place: in its block along x, y and z, then its block's in the grid.
struct place {
  int at[6]{};

  friend constexpr bool operator==(const place& a, const place& b) {
    return a.at[0] == b.at[0] && a.at[3] == b.at[3] && a.at[1] == b.at[1] && a.at[4] == b.at[4] &&
           a.at[2] == b.at[2] && a.at[5] == b.at[5];
  }
};

/// `p` with the thread of that linear index, in a launch of these `sizes`. From `first` = 3, with that block.
constexpr place with_index(place p, std::int64_t index, const place& sizes, int first = 0) {
  p.at[first] = static_cast<int>(index % sizes.at[first]);
  p.at[first + 1] = static_cast<int>(index / sizes.at[first] % sizes.at[first + 1]);
  p.at[first + 2] = static_cast<int>(index / sizes.at[first] / sizes.at[first + 1]);
  return p;
}

constexpr std::int64_t index_in(const place& p, const place& sizes, int first = 0) {
  return p.at[first] +
         sizes.at[first] * (p.at[first + 1] + std::int64_t{sizes.at[first + 1]} * p.at[first + 2]);
}

struct buffer_info {
  std::string_view name{};
  memory_space space = memory_space::global;
  element type = element::i32;
  std::int64_t bytes = 0;  ///< of an element
  double footprint = 0;
};

/// One access or operation in a kernel's code.
struct site {
  const char* file = "";
  int line = 0;
  int column = 0;
  const buffer_info* buffer = nullptr;  ///< none for an operation
  access_kind access = access_kind::read;
  op operation = op::other;
  element type = element::i32;
  int size = 0;  ///< bytes of an access; elements of an operation
};

/// How much a thread had done before an event.
struct progress {
  std::int64_t accesses = 0;
  std::int64_t stores = 0;
  int barriers = 0;
};

/// When a thread came to a site.
struct visits {
  progress first{};
  progress second{};
  progress last{};
  int epochs = 0;  ///< stretches between barriers in which it did
};

/// A wave issues a site's instruction as often as its busiest lane needs. The lanes' n-th times go together.
struct wave_event {
  int site = 0;
  const std::int64_t* times = nullptr;      ///< of each lane; 0 where it is not active
  const std::int64_t* addresses = nullptr;  ///< of each time, lane after lane; none for an operation
  bool known = true;                        ///< whether those are the real ones
  bool indirect = false;                    ///< they depend on loaded values
  int waits_for = -1;                       ///< the site whose result forms them
  const visits* when = nullptr;             ///< of one of the lanes
};

/// Events are streamed to a sink and never stored.
class event_sink {
 public:
  virtual constexpr void take(const wave_event& e) = 0;

 protected:
  constexpr ~event_sink() = default;
};

struct wave_summary {
  int barriers = 0;
  int depth = 0;            ///< operations on its longest chain
  bool asked_grid = false;  ///< it, or an earlier wave, looked at the grid's size
};

/// A kernel that can be followed, such as a traced body.
class wave_source {
 public:
  /// Runs `lanes` threads from `first` on, in a launch of `sizes`. A single lane costs far less than a wave.
  virtual constexpr wave_summary run(const place& first, int lanes, const place& sizes, event_sink& sink) = 0;

  [[nodiscard]] virtual constexpr site site_at(int index) const = 0;

 protected:
  constexpr ~wave_source() = default;
};

}  // namespace rafter::model::observing
