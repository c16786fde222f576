// Single threads, each run once and remembered: where they went, and how often.
#pragma once

#include <rafter/observe/events.hpp>

namespace rafter::model::observing {

/// What one thread did at one site.
struct sample {
  std::int64_t times = 0;
  std::int64_t first = 0;  ///< address
  std::int64_t last = 0;
};

struct probe {
  place where{};
  std::size_t start = 0;  ///< of its samples
  int sites = 0;
  std::uint64_t signature = 0;  ///< differs between threads that did different things
  double events = 0;
  wave_summary summary{};
};

class probe_set final : event_sink {
 public:
  constexpr probe_set(wave_source& source, const place& sizes) : source_(source), sizes_(sizes) {}

  constexpr probe at(const place& p) {
    for (const probe& known : probes_) {
      if (known.where == p) return known;
    }
    running_ = {p, samples_.size()};
    const wave_summary summary = source_.run(p, 1, sizes_, *this);
    running_.summary = summary;
    probes_.push_back(running_);
    return running_;
  }

  [[nodiscard]] constexpr sample of(const probe& p, int site) const {
    return site < p.sites ? samples_[p.start + static_cast<std::size_t>(site)] : sample{};
  }
  constexpr sample at(const place& p, int site) { return of(at(p), site); }

  [[nodiscard]] constexpr const place& sizes() const { return sizes_; }
  [[nodiscard]] constexpr list_view<probe> all() const { return probes_; }

  constexpr void take(const wave_event& e) override {
    for (; running_.sites <= e.site; ++running_.sites) samples_.push_back({});
    sample& s = samples_[running_.start + static_cast<std::size_t>(e.site)];
    const std::int64_t times = e.times[0];
    if (e.addresses != nullptr) {
      if (s.times == 0) s.first = e.addresses[0];
      s.last = e.addresses[times - 1];
    }
    s.times += times;
    running_.events += static_cast<double>(times);
    running_.signature +=
        static_cast<std::uint64_t>(times) * (1 + 7919U * static_cast<std::uint64_t>(e.site * e.site));
  }

 private:
  wave_source& source_;
  place sizes_;
  detail::growing_list<probe> probes_;
  detail::growing_list<sample> samples_;
  probe running_;
};

/// The n-th of a sequence of threads that spreads evenly over a launch, however soon it is cut off. Its steps
/// are odd, so that it also goes evenly through the low bits of each index.
constexpr place spread(std::int64_t n, const place& sizes) {
  constexpr double irrational[] = {0.6180339887, 0.4142135624, 0.7320508076, 0.6457513111};
  const auto along = [n](double share, std::int64_t extent) {
    auto step = static_cast<std::int64_t>(share * static_cast<double>(extent)) | 1;
    while (math::gcd(step, extent) > 1) step += 2;
    return static_cast<int>((extent / 2 + n * step) % extent);
  };
  place p;
  for (int axis = 0; axis < 3; ++axis) p.at[3 + axis] = along(irrational[axis], sizes.at[3 + axis]);
  return with_index(p, along(irrational[3], std::int64_t{sizes.at[0]} * sizes.at[1] * sizes.at[2]), sizes);
}

}  // namespace rafter::model::observing
