// A sequence's timeline. It is drawn in shares of its width, so that it fills any page.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/timeline.hpp>
#include <rafter/report/phrases.hpp>
#include <rafter/report/svg.hpp>

namespace rafter::report::detail {

class timeline_drawing {
 public:
  /// Of the stretch from `from` to `to`.
  timeline_drawing(const std::vector<describing::slice>& slices, time_span from, time_span to)
      : x_{from.value, std::max(to.value, from.value + 1e-9), 0, 100} {
    std::map<std::string_view, double> totals;
    for (const describing::slice& s : slices) {
      if (s.end <= from || s.start >= to) continue;
      if (tracks_.size() < most_tracks || tracks_.contains(s.track)) tracks_[s.track].push_back(&s);
    }
    for (const describing::slice& s : slices) {
      if (s.bound) totals[s.name] += (s.end - s.start).value;
    }
    std::multimap<double, std::string_view, std::greater<>> by_time;
    for (const auto& [name, total] : totals) by_time.emplace(total, name);
    for (const auto& [total, name] : by_time) {
      if (named_.size() < other_series) named_.push_back(name);
    }
    has_others_ = totals.size() > named_.size();
  }

  std::string svg(std::string_view title) {
    for (const auto& [number, slices] : tracks_) add_track(slices);
    for (const auto& [at, anchor] : {std::pair(0.0, "start"), {0.5, "middle"}, {1.0, "end"}})
      c_.add(R"(<text x="{}%" y="{}" text-anchor="{}" class="soft">{}</text>)", 100 * at, y_ + 12, anchor,
             time_span(x_.low + at * (x_.high - x_.low)));
    y_ += 20;
    for (std::size_t i = 0; i < named_.size() + (has_others_ ? 1 : 0); ++i) {
      y_ += canvas::line_height;
      c_.bar(0, y_ - 10, 18, 12, canvas::colour(i));
      c_.text(26, y_, i < named_.size() ? shortened(short_name(named_[i]), 36) : "other steps");
    }
    c_.reach(y_ + 6);
    return c_.stretching_svg(title);
  }

 private:
  static constexpr std::size_t most_tracks = 16;
  static constexpr std::size_t other_series = 5;
  static constexpr double finest = 0.5;  ///< percent of the width
  static constexpr double track_height = 24;

  [[nodiscard]] std::size_t series_of(const describing::slice& s) const {
    return static_cast<std::size_t>(std::find(named_.begin(), named_.end(), s.name) - named_.begin());
  }

  void add_track(const std::vector<const describing::slice*>& slices) {
    c_.text(0, y_ += 13, slices[0]->track_name(), "start", true);
    c_.add(R"(<rect y="{}" width="100%" height="{}" fill="{}" fill-opacity=".4"/>)", y_ += 4, track_height,
           "var(--grid)");
    for (std::size_t first = 0, end = 0; first < slices.size(); first = end) {
      const double left = x_(slices[first]->start.value);
      for (end = first + 1; end < slices.size() && x_(slices[end]->end.value) < left + finest;) ++end;
      add_bar({&slices[first], end - first});
    }
    y_ += track_height + 4;
  }

  /// Slices too fine to see make one bar, in which their shares of the time are stacked.
  void add_bar(list_view<const describing::slice*> slices) {
    const describing::slice& first = *slices[0];
    const time_span length = slices[slices.size() - 1]->end - first.start;
    const double width = std::max(0.1, x_((first.start + length).value) - x_(first.start.value));
    std::map<std::size_t, double> shares;
    for (const describing::slice* s : slices)
      shares[series_of(*s)] +=
          slices.size() == 1 ? 1 : (s->end - s->start).value / std::max(length.value, 1e-12);
    const std::string name =
        slices.size() == 1 ? shortened(first.name, 200) : fmt::format("{} steps", slices.size());
    c_.hover(fmt::format("{}: {} from {}", name, length, first.start), [&] {
      double top = y_ + track_height;
      for (const auto& [series, share] : shares)
        c_.add(R"(<rect class="mark" x="{:.2f}%" y="{:.1f}" width="{:.2f}%" height="{:.1f}" fill="{}"{}/>)",
               std::min(x_(first.start.value), 100 - width), top -= track_height * share, width,
               track_height * share, canvas::colour(series),
               width > finest ? R"x( stroke="var(--card)")x" : R"( shape-rendering="crispEdges")");
    });
  }

  scale x_;
  std::map<int, std::vector<const describing::slice*>> tracks_;
  std::vector<std::string_view> named_;  ///< the steps that take longest, which get a colour each
  bool has_others_ = false;
  canvas c_;
  double y_ = 0;
};

/// The whole, and where that is crowded, a close-up of the steps in its middle. `e` explains `s`.
inline std::vector<chart> timeline_charts(const dynamic_sequence& s, const explanation& e) {
  constexpr std::size_t most_steps = 20'000;
  constexpr std::size_t close_steps = 30;
  const std::vector<describing::slice> slices = describing::slices_of(s, e, most_steps);
  std::vector<time_span> starts;
  time_span end;
  for (const describing::slice& one : slices) {
    if (one.bound) starts.push_back(one.start);
    end = std::max(end, one.end);
  }
  std::vector<chart> all;
  const auto add = [&](const char* id, const char* title, time_span from, time_span to) {
    all.push_back({id, title, timeline_drawing(slices, from, to).svg(title)});
  };
  if (!starts.empty()) add("timeline", "Timeline", time_span(), end);
  std::sort(starts.begin(), starts.end());
  if (starts.size() > 4 * close_steps)
    add("timeline-close", "Timeline, close up", starts[starts.size() / 2],
        starts[starts.size() / 2 + close_steps]);
  return all;
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
