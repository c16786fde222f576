// Streams, events and graphs. All the order that they impose is written down as waits.
#pragma once

#include <bitset>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "record/stand_in/writer.hpp"

namespace rafter::record {

/// Writes its steps on the stream that it is given.
using action = std::function<void(int stream)>;

struct graph {
  struct node {
    std::size_t index = 0;
    action work{};  ///< may be empty
    std::set<std::size_t> after{};
  };
  std::deque<node> nodes;

  node& add(action work, std::set<std::size_t> after) {
    return nodes.emplace_back(node{nodes.size(), std::move(work), std::move(after)});
  }
};

/// A stream or an event.
struct queue {
  int number = 0;
  bool joins_default = false;  ///< it and the default stream wait for each other
  bool has_work = false;       ///< that the host has not waited for
  graph* capture = nullptr;
  std::set<std::size_t> captured_last{};
};

struct host_thread {
  int stream = 0;                         ///< that stands for it, once it has waited
  std::bitset<most_streams> followers{};  ///< the streams that are behind its latest wait
};
inline thread_local host_thread own_thread;

class stream_set {
 public:
  explicit stream_set(journal_writer& out) : out_(out) {}

  queue& default_stream() { return default_; }

  /// The lowest number that is free, so that a loop's steps stay alike.
  queue& create(bool joins_default) {
    const int number = free_.empty() ? ++highest_ : free_.extract(free_.begin()).value();
    return all_[number] = {number, joins_default};
  }
  /// One that still works keeps its number for a while, or the next stream would queue behind it.
  void destroy(const queue& q) {
    constexpr std::size_t most_draining = 16;
    if (!q.has_work) return static_cast<void>(free_.insert(q.number));
    draining_.push_back(q.number);
    if (draining_.size() <= most_draining) return;
    free_.insert(draining_.front());
    draining_.pop_front();
  }

  /// Runs `work` now, unless the stream is being captured.
  void submit(queue& on, action work) {
    if (on.capture != nullptr) {
      on.captured_last = {on.capture->add(std::move(work), on.captured_last).index};
    } else {
      join_default(on);
      auto follows = own_thread.followers[static_cast<std::size_t>(on.number % most_streams)];
      if (own_thread.stream > 0 && !follows) wait(on.number, own_thread.stream);
      follows = true;
      on.has_work = true;
      work(on.number);
    }
  }

  /// Recording an event, and waiting for one.
  void follow(queue& later, queue& earlier) {
    if (earlier.capture != nullptr) {
      if (std::exchange(later.capture, earlier.capture) == nullptr) later.captured_last.clear();
      later.captured_last.insert(earlier.captured_last.begin(), earlier.captured_last.end());
    } else if (later.capture == nullptr) {
      join_default(later);
      wait(later.number, earlier.number);
    }
  }

  void record_event(queue& event, queue& on) {
    event.capture = nullptr;
    if (on.capture == nullptr) join_default(on);
    follow(event, on);
  }

  void wait_on_host(queue& q) {
    if (q.number == 0) join_default(q);
    wait(waiting_thread(), q.number);
    q.has_work = false;
  }
  void wait_on_host() {
    wait(waiting_thread(), every_stream);
    ahead_of_default_.clear();
    for (auto& entry : all_) entry.second.has_work = false;
    for (const int number : std::exchange(draining_, {})) free_.insert(number);
  }

  graph* end_capture(queue& origin) {
    graph* const captured = origin.capture;
    for (auto& [number, q] : all_) q.capture = q.capture == captured ? nullptr : q.capture;
    return captured;
  }

  /// Each chain of nodes gets a stream, which starts and ends on `origin`.
  void run_graph(const graph& g, int origin) {
    const bool is_outermost = role_ == graph_role::outside;
    if (is_outermost) role_ = graph_role::first;
    graph_run run{g, std::vector<int>(g.nodes.size(), -1), {{origin, no_node}}};
    for (const graph::node& n : g.nodes) {
      for (const std::size_t earlier : n.after) ++run.followers[earlier];
    }
    run.start = mark(run, origin);
    for (const graph::node& n : g.nodes) run_node(run, n);
    for (const auto& [stream, last] : run.last_on) {
      if (stream == origin) continue;
      wait(origin, stream);
      free_.insert(stream);
    }
    free_.insert(run.marks.begin(), run.marks.end());
    if (is_outermost) role_ = graph_role::outside;
  }

  /// A launch, a copy, a fill or a product.
  void add(step s, int stream, entry_number range) {
    s.stream = stream % most_streams;
    s.range = range;
    s.graph = role_;
    if (role_ == graph_role::first) role_ = graph_role::member;
    last_wait_ = {};
    out_.add(std::move(s));
  }

 private:
  static constexpr std::size_t no_node = ~std::size_t{0};

  struct graph_run {
    const graph& g;
    std::vector<int> end_of;                 ///< each node: the stream to wait for; -1 until it has run
    std::map<int, std::size_t> last_on;      ///< each stream
    std::map<std::size_t, int> followers{};  ///< of each node
    std::vector<int> marks{};
    int start = 0;
  };

  /// An event, which stays where `stream` is now when that goes on.
  int mark(graph_run& run, int stream) {
    const int event = run.marks.emplace_back(create(false).number);
    wait(event, stream);
    return event;
  }

  void run_node(graph_run& run, const graph::node& n) {
    if (run.end_of[n.index] != -1) return;
    run.end_of[n.index] = run.start;  // a cycle ends here
    for (const std::size_t earlier : n.after) run_node(run, run.g.nodes[earlier]);
    const auto chain = std::find_if(run.last_on.begin(), run.last_on.end(), [&n](const auto& entry) {
      return entry.second == no_node || n.after.contains(entry.second);
    });
    const int stream = chain != run.last_on.end() ? chain->first : create(false).number;
    if (chain == run.last_on.end()) wait(stream, run.start);
    for (const std::size_t earlier : n.after) wait(stream, run.end_of[earlier]);
    if (n.work) n.work(stream);
    run.end_of[n.index] = run.followers[n.index] > 1 ? mark(run, stream) : stream;
    run.last_on[stream] = n.index;
  }

  /// A thread other than the main one waits as a stream does, and so holds up only its own later work.
  int waiting_thread() {
    if (gettid() == getpid()) return the_host;
    if (own_thread.stream == 0) {
      own_thread.stream = create(false).number;
      out_.note(step_kind::unmodelled, "the order between the host's threads");
    }
    own_thread.followers.reset();
    return own_thread.stream;
  }

  void join_default(const queue& q) {
    if (q.number == 0) {
      for (const int other : std::exchange(ahead_of_default_, {})) wait(0, other);
      behind_default_.clear();
    } else if (q.joins_default) {
      if (behind_default_.insert(q.number).second) wait(q.number, 0);
      ahead_of_default_.insert(q.number);
    }
  }

  void wait(int waiting, int awaited) {
    if (waiting == awaited || std::exchange(last_wait_, {waiting, awaited}) == std::pair(waiting, awaited))
      return;
    out_.add(
        {.kind = step_kind::wait, .stream = waiting % most_streams, .waits_for = awaited % most_streams});
  }

  journal_writer& out_;
  queue default_;
  std::map<int, queue> all_;
  std::set<int> free_;
  std::deque<int> draining_;
  int highest_ = 0;
  std::set<int> ahead_of_default_;  ///< have work that the default stream has not waited for
  std::set<int> behind_default_;    ///< have waited for all of the default stream's work
  std::pair<int, int> last_wait_{};
  graph_role role_ = graph_role::outside;
};

}  // namespace rafter::record
