// The report's charts, each a complete SVG document.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/accuracy.hpp>
#include <rafter/report/svg.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report {

struct chart {
  std::string id;  ///< for a file's name
  std::string title;
  std::string svg;
};

namespace detail {

inline std::string short_number(double value) {
  return value < 0.9e-3 ? fmt::format("{:.0e}", value) : scaled(value, {"", "k", "M", "G", "T", "P", "E"});
}
inline std::string pair_of(double x, double y) { return fmt::format("{:.1f},{:.1f} ", x, y); }
inline chart finished(const canvas& c, std::string id, const std::string& title) {
  return {std::move(id), title, c.svg(title)};
}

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
      io::detail::worded_for(arch.vendor, unit == 1 ? "registers a thread" : "shared memory a block, KiB"));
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
        fmt::format("up to {} {}: {} blocks, {}", end, unit == 1 ? "registers" : "bytes", level.resident,
                    percent(level.share)),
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
                  "Occupancy against " + io::detail::worded_for(arch.vendor, what));
}

}  // namespace detail

inline chart roofline_chart(const explanation& e) {
  constexpr double bottom = 230;
  const roof_set& r = e.roofs;
  const prediction& p = e.predicted;
  const double peak = r.peak.value;
  const double intensity = r.work / std::max({1.0, p.dram.total().value, p.footprint.value});
  double slowest = r.work / p.time.value;
  for (const time_span t : e.measured) slowest = std::min(slowest, r.work / t.value);

  const scale x =
      scale::decades(std::min(intensity, peak / r.memory.front().rate.value) / 2,
                     std::max(intensity, peak / r.memory.back().rate.value) * 2, canvas::left, canvas::right);
  const scale y = scale::decades(std::min(slowest, peak / 20) / 1.5, peak * 1.2, bottom, canvas::top);
  canvas c;
  c.x_axis(x, x.decade_ticks(), bottom, detail::short_number, fmt::format("{} a byte", r.unit));
  c.y_axis(y, y.decade_ticks(), detail::short_number, fmt::format("{} a second", r.unit));
  for (std::size_t i = 0; i < r.memory.size(); ++i) {
    const memory_roof& roof = r.memory[r.memory.size() - 1 - i];
    const double start = std::max(x.low, y.low / roof.rate.value);
    const double ridge = peak / roof.rate.value;
    const std::string words = fmt::format("{} {}", name_of(roof.level), roof.rate);
    c.hover(fmt::format("{}; meets the peak at {} {}/B", words, digits(ridge), r.unit), [&] {
      c.line(detail::pair_of(x(start), y(start * roof.rate.value)) + detail::pair_of(x(ridge), y(peak)), i);
    });
    c.legend(bottom + 58, words, [&](double kx, double ky) {
      c.line(detail::pair_of(kx, ky) + detail::pair_of(kx + 24, ky), i);
    });
  }
  const auto flat = [&c](double from, double to, double level) {
    c.add(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="{}" stroke-width="2"/>)", from, level, to, "var(--ink)");
  };
  const std::string peak_words =
      fmt::format("peak {}{}/s", scaled(peak, {" ", " k", " M", " G", " T", " P"}), r.unit);
  c.hover(peak_words, [&] { flat(x(peak / r.memory.front().rate.value), canvas::right, y(peak)); });
  c.legend(bottom + 58, peak_words, [&](double kx, double ky) { flat(kx, kx + 24, ky); });

  const auto place = [&](const char* kind, time_span t, std::size_t shape, const std::string& fill,
                         bool in_legend) {
    c.hover(fmt::format("{} {}: {}{}/s at {} {}/B", kind, t, detail::short_number(r.work / t.value), r.unit,
                        digits(intensity), r.unit),
            [&] { c.marker(x(intensity), y(r.work / t.value), shape, 5, fill); });
    if (in_legend)
      c.legend(bottom + 58, fmt::format("{} {}", kind, t),
               [&](double kx, double ky) { c.marker(kx + 12, ky, shape, 5, fill); });
  };
  place("predicted", p.time, 0, "var(--ink)", true);
  for (std::size_t i = 0; i < e.measured.size(); ++i)
    place("measured", e.measured[i], 1, canvas::colour(1), i < 3);
  return detail::finished(c, "roofline", "Roofline");
}

inline chart pressure_chart(const prediction& p) {
  constexpr double start = 84;
  constexpr double full = 220;
  canvas c;
  double y = 6;
  for (const resource r : by_pressure(p)) {
    c.hover(fmt::format("{} alone would take {}", name_of(r), p.busy[r]), [&] {
      c.text(start - 8, y + 13, name_of(r), "end");
      c.bar(start, y, std::max(2.0, full * p.pressure(r)), 18, canvas::colour(r == p.bound ? 1 : 0));
      c.text(start + full * p.pressure(r) + 7, y + 13,
             fmt::format("{}, {}", percent(p.pressure(r)), p.busy[r]), "start", r != p.bound);
    });
    c.reach((y += 24) + 2);
  }
  return detail::finished(c, "pressure", "Pressure on each resource");
}

/// The rows' shares of the binding resource, and of the uops. Rows past the fifth are drawn as one.
inline chart ledger_chart(const explanation& e) {
  constexpr std::size_t named = 5;
  constexpr double start = 12;
  constexpr double full = canvas::width - 2 * start;
  std::vector<std::pair<std::string, ledger_row>> rows;
  for (const ledger_row& row : e.ledger) {
    if (rows.size() <= named) {
      rows.emplace_back(title_of(row), row);
      continue;
    }
    auto& [title, rest] = rows.back();
    title = fmt::format("{} other rows", e.ledger.size() - named);
    rest = {{},
            rest.uops + row.uops,
            rest.invariant_uops + row.invariant_uops,
            0,
            rest.read + row.read,
            rest.written + row.written,
            rest.share + row.share};
  }
  canvas c;
  const auto hatch = [&c](double from, double y, double w, double h) {
    std::string strokes;
    for (int i = 0; 5 * i + 2 < w; ++i) strokes += fmt::format("M{:.1f} {}v{}", from + 5 * i + 2, y, h);
    c.add(R"(<path d="{}" stroke="{}" stroke-width="1.6"/>)", strokes, "var(--ink)");
  };
  const auto stack = [&](double y, const std::string& caption, auto share_of) {
    c.text(start, y, caption, "start", true);
    double x = start;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const ledger_row& row = rows[i].second;
      const double w = full * share_of(row);
      c.hover(fmt::format("{}: {}; {} uops ({} invariant), {} read, {} written an item", rows[i].first,
                          percent(share_of(row)), digits(row.uops), digits(row.invariant_uops), row.read,
                          row.written),
              [&] {
                c.bar(x, y + 7, w, 26, canvas::colour(i));
                if (row.invariant_uops > 0) hatch(x, y + 7, w * row.invariant_uops / row.uops, 26);
              });
      x += w;
    }
  };
  stack(14, fmt::format("share of {}, which binds", name_of(e.predicted.bound)),
        [](const ledger_row& row) { return row.share; });
  stack(68, fmt::format("share of the {} uops an item", digits(e.predicted.uops)),
        [&e](const ledger_row& row) { return row.uops / std::max(e.predicted.uops, 1e-30); });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    c.legend(126, fmt::format("{} {}", percent(rows[i].second.share), rows[i].first),
             [&](double x, double y) { c.bar(x, y - 6, 24, 12, canvas::colour(i)); });
  }
  if (e.predicted.invariant_uops > 0)
    c.legend(126, "invariant work", [&](double x, double y) { hatch(x, y - 6, 24, 12); });
  return detail::finished(c, "ledger", "Ledger, largest share first");
}

/// Those that apply to `e`.
inline std::vector<chart> charts(const explanation& e) {
  std::vector<chart> all;
  if (e.roofs.work > 0 && e.roofs.peak.value > 0) all.push_back(roofline_chart(e));
  all.push_back(pressure_chart(e.predicted));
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
