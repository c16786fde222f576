// The report's charts, each a complete SVG document.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/accuracy.hpp>
#include <rafter/report/memory_charts.hpp>
#include <rafter/report/text.hpp>
#include <rafter/report/timeline_chart.hpp>

namespace rafter::report {

namespace detail {

/// Occupancy as `set` runs one resource from 0 to `most`. `unit` is what a tick counts.
template <class Set>
chart occupancy_chart(const explanation& e, const gpu_architecture& arch, const char* what, int most,
                      int step, int now, int unit, Set set) {
  constexpr double bottom = 150;
  canvas c;
  const scale x{0, static_cast<double>(most), canvas::left, canvas::right};
  const scale y{0, 1, bottom, canvas::top};
  std::vector<double> ticks;
  for (int tick = 0; tick <= most; tick += unit * (most / unit > 260 ? 64 : (most / unit > 100 ? 32 : 16)))
    ticks.push_back(tick);
  c.x_axis(
      x, ticks, bottom, [unit](double v) { return digits(v / unit); },
      worded_for(arch.vendor, unit == 1 ? "registers per thread" : "shared memory per block, KiB"));
  c.y_axis(y, {0, 0.25, 0.5, 0.75, 1}, percent, "occupancy");

  const auto at = [&](int value) {
    launch l = e.launched;
    set(l, value);
    return occupancy(l, arch);
  };
  std::string steps;
  for (int start = 0, end = 0; start < most; start = end) {
    const occupancy_report level = at(start + 1);
    for (end = std::min(most, start + step); end < most && at(end + 1).resident == level.resident;)
      end = std::min(most, end + step);
    steps += pair_of(x(start), y(level.share)) + pair_of(x(end), y(level.share));
    c.hover(
        worded_for(arch.vendor,
                   fmt::format("up to {} {}: {} blocks, {}", end, unit == 1 ? "registers" : "bytes",
                               level.resident, percent(level.share))),
        [&] {
          c.add(
              R"(<rect class="mark" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity=".15"/>)",
              x(start), y(level.share), x(end) - x(start), bottom - y(level.share), canvas::colour(0));
        });
  }
  c.line(steps, 0);
  c.hover(fmt::format("this kernel: {}, {}", now, percent(e.predicted.occupancy.share)),
          [&] { c.marker(x(now), y(e.predicted.occupancy.share), 1, 5, canvas::colour(1)); });
  c.legend(bottom + 56, "this kernel",
           [&](double kx, double ky) { c.marker(kx + 12, ky, 1, 5, canvas::colour(1)); });
  return finished(c, fmt::format("occupancy-{}", unit == 1 ? "registers" : "shared"),
                  "Occupancy against " + worded_for(arch.vendor, what));
}

inline chart pressure_chart(const explanation& e) {
  constexpr double start = 100;
  constexpr double full = 180;
  const prediction& p = e.predicted;
  canvas c;
  double y = 6;
  for (const resource r : by_pressure(p)) {
    c.hover(fmt::format("{} alone would take {}", name_for(e, r), span_of(e, p.busy[r])), [&] {
      c.text(start - 8, y + 13, name_for(e, r), "end");
      c.bar(start, y, std::max(2.0, full * p.pressure(r)), 18, canvas::colour(r == p.bound ? 1 : 0));
      c.text(start + full * p.pressure(r) + 7, y + 13,
             fmt::format("{}, {}", percent(p.pressure(r)), span_of(e, p.busy[r])), "start", r != p.bound);
    });
    c.reach((y += 24) + 2);
  }
  return finished(c, "pressure", "Pressure on each resource");
}

}  // namespace detail

inline chart pressure_chart(const prediction& p) { return detail::pressure_chart(detail::unexplained(p)); }

/// Each row's share of the binding resource, and of the uops. Rows past the tenth are drawn as one.
inline chart ledger_chart(const explanation& e) {
  constexpr std::size_t named = 10;
  constexpr double columns[] = {150, 285};
  constexpr double full = 90;
  std::vector<ledger_row> rows;
  for (const ledger_row& row : e.ledger) {
    if (rows.size() <= named) {
      rows.push_back(row);
      continue;
    }
    rows.back() = rafter::detail::sum_of(rows.back(), row);
    rows.back().label = intern(fmt::format("{} other rows", e.ledger.size() - named));
    rows.back().where = {};
  }
  canvas c;
  c.text(columns[0], 14, detail::name_for(e, e.predicted.bound) + ", which binds", "start", true);
  c.text(columns[1], 14, fmt::format("{} uops", digits(e.predicted.uops)), "start", true);
  double y = 22;
  const auto bar = [&](double x, double share, std::size_t series) {
    c.bar(x, y, full * share, 18, canvas::colour(series));
    c.text(x + full * share + 5, y + 13, percent(share));
  };
  for (const ledger_row& row : rows) {
    const double uops = std::max(e.predicted.uops, 1e-30);
    c.hover(
        fmt::format("{}: {} uops ({} invariant), {} read and {} written per {}", title_of(row),
                    digits(row.uops), digits(row.invariant_uops), row.read, row.written, detail::item_of(e)),
        [&] {
          c.text(columns[0] - 8, y + 13, shortened(title_of(row), 18), "end");
          bar(columns[0], row.share, 1);
          bar(columns[1], std::min(1.0, row.uops / uops), 0);
          if (row.invariant_uops > 0)
            c.bar(columns[1], y + 5, full * std::min(1.0, row.invariant_uops / uops), 8, "var(--ink)");
        });
    c.reach((y += 24) + 2);
  }
  if (e.predicted.invariant_uops > 0)
    c.legend(y + 16, "invariant work", [&](double x, double key) { c.bar(x, key - 4, 24, 8, "var(--ink)"); });
  return detail::finished(c, "ledger", "Ledger, largest share first");
}

/// Those that apply to `e`.
inline std::vector<chart> charts(const explanation& e) {
  std::vector<chart> all;
  if (e.roofs.work > 0 && e.roofs.peak.value > 0) all.push_back(roofline_chart(e));
  all.push_back(detail::pressure_chart(e));
  if (!e.ledger.empty()) all.push_back(ledger_chart(e));
  if (const auto& arch = e.architecture) {
    all.push_back(detail::occupancy_chart(e, *arch, "registers", arch->max_registers, 1, e.launched.registers,
                                          1, [](launch& l, int n) { l.registers = n; }));
    all.push_back(detail::occupancy_chart(e, *arch, "shared memory", arch->shared_per_block,
                                          arch->shared_granule, static_cast<int>(e.launched.shared.value),
                                          1024, [](launch& l, int n) { l.shared = data_size(n); }));
  }
  return all;
}

namespace detail {
/// The memory hierarchy too.
inline std::vector<chart> every_chart(const explanation& e) {
  std::vector<chart> all = charts(e);
  if (!e.roofs.memory.empty() && e.predicted.requested.total().value > 0)
    all.insert(all.begin(), hierarchy_chart(e));
  return all;
}
}  // namespace detail

/// With the timelines. `e` explains `s`.
inline std::vector<chart> charts(const dynamic_sequence& s, const explanation& e) {
  std::vector<chart> all = detail::timeline_charts(s, e);
  for (const chart& c : charts(e)) all.push_back(c);
  return all;
}

inline chart accuracy_chart(const std::vector<scored_point>& points) {
  constexpr double bottom = 346;
  double low = math::huge;
  double high = 0;
  for (const scored_point& p : points) {
    low = std::min({low, p.measured.value, p.predicted.time.value});
    high = std::max({high, p.measured.value, p.predicted.time.value});
  }
  const scale x = scale::decades(low, high, canvas::left, canvas::right);
  const scale y = scale::decades(low, high, bottom, canvas::top);
  const auto label = [](double seconds) { return to_text(time_span(seconds)); };
  canvas c;
  c.x_axis(x, x.decade_ticks(), bottom, label, "measured");
  c.y_axis(y, y.decade_ticks(), label, "predicted");
  c.add(R"(<path d="M{} {}L{} {}" stroke="{}"/>)", x.from, y.from, x.to, y.to, "var(--soft)");
  const auto sets = rafter::detail::indices_by_set(points);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const std::size_t index : sets[i]) {
      const scored_point& p = points[index];
      c.hover(fmt::format("{} on {}: measured {}, predicted {} ({:+.0f}%)", p.kernel, p.device, p.measured,
                          p.predicted.time, 100 * p.error()),
              [&] {
                c.marker(x(p.measured.value), y(p.predicted.time.value), i, points.size() > 500 ? 2 : 3.2,
                         canvas::colour(i));
              });
    }
    c.legend(bottom + 58, points[sets[i][0]].set,
             [&](double kx, double ky) { c.marker(kx + 12, ky, i, 4.5, canvas::colour(i)); });
  }
  return detail::finished(c, "accuracy", "Predicted against measured");
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
