// The memory hierarchy with the bytes at each boundary, and the roofline with a point for each level.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/report/phrases.hpp>
#include <rafter/report/svg.hpp>

namespace rafter::report {
namespace detail {

inline std::string level_name(const explanation& e, resource level) {
  if (level == resource::l3 && e.predicted.on_gpu) return name_for(e, level);
  return level == resource::dram ? "DRAM" : "L" + std::string(name_of(level).substr(1));
}

/// A level keeps its colour, dash and shape in every chart. DRAM's line is the solid one.
inline std::size_t series_of(resource level) {
  return level == resource::dram ? 0 : (level == resource::l2 ? 1 : (level == resource::l1 ? 2 : 3));
}

/// The work per byte at each level that the kernel's bytes reach. Without any, its point stands at L1.
inline std::vector<std::pair<resource, double>> intensities(const explanation& e) {
  std::vector<std::pair<resource, double>> all;
  for (const memory_roof& roof : e.roofs.memory) {
    const double bytes = rafter::detail::traffic_of(e.predicted, roof.level).total().value;
    if (all.empty() || bytes > std::max(1.0, 1e-4 * e.predicted.requested.total().value))
      all.emplace_back(roof.level, e.roofs.work / std::max(1.0, bytes));
  }
  return all;
}

}  // namespace detail

inline chart hierarchy_chart(const explanation& e) {
  constexpr double left = 12;
  constexpr double full = canvas::width - 2 * left;
  constexpr double box_height = 28;
  constexpr double gap = 48;
  const prediction& p = e.predicted;
  canvas c;
  const auto box = [&](double x, double y, double w, std::string_view name) {
    c.add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="none" stroke="{}"/>)", x, y, w, box_height,
          "var(--soft)");
    c.text(x + 8, y + 18, name);
  };
  const auto level_box = [&](double x, double y, double w, const std::string& name, resource r) {
    c.hover(fmt::format("{} alone would take {}", name, detail::span_of(e, p.busy[r])), [&] {
      c.add(R"(<rect x="{}" y="{}" width="{:.1f}" height="{}" fill="{}" fill-opacity=".3"/>)", x, y,
            w * std::min(1.0, p.pressure(r)), box_height, canvas::colour(r == p.bound ? 1 : 0));
      box(x, y, w, name);
      if (p.busy[r].value > 0)
        c.text(x + w - 8, y + 18, r == p.bound ? "binds" : percent(p.pressure(r)) + " pressure", "end");
    });
  };

  double most = 1;
  for (const memory_roof& roof : e.roofs.memory) {
    const traffic bytes = rafter::detail::traffic_of(p, roof.level);
    most = std::max({most, bytes.read.value, bytes.written.value});
  }
  // Reads point up and writes down. An arrow's width shows its bytes.
  const auto arrow = [&](double x, double top, data_size bytes, bool reads) {
    const double half = 0.5 + 8 * bytes.value / most;
    const double tail = top + (reads ? gap - 5 : 5);
    const double step = reads ? -1 : 1;
    c.add(R"(<path d="M{:.1f} {}v{}h-4L{} {}L{:.1f} {}h-4V{}z" fill="{}"/>)", x - half, tail,
          step * (gap - 20), x, tail + step * (gap - 10), x + half + 4, tail + step * (gap - 20), tail,
          bytes.value < 1 ? "var(--grid)" : "var(--soft)");
    const data_size shown = e.of_loop ? bytes / p.items : data_size(std::round(bytes.value));
    c.text(x + 20, top + gap / 2 + 4,
           fmt::format("{} {}", shown.value < 0.005 ? data_size() : shown, reads ? "read" : "written"));
  };

  double y = 2;
  const bool has_shared = p.busy[resource::shared].value > 0;
  box(left, y, has_shared ? 140 : full, p.on_gpu ? "threads" : "core");
  if (has_shared) {
    c.add(R"(<path d="M{} {}h24" stroke="{}" stroke-width="3"/>)", left + 140, y + box_height / 2,
          "var(--soft)");
    level_box(left + 164, y, full - 164, detail::worded_for(e.maker, "shared memory"), resource::shared);
  }
  for (const memory_roof& roof : e.roofs.memory) {
    const traffic bytes = rafter::detail::traffic_of(p, roof.level);
    arrow(left + 40, y + box_height, bytes.read, true);
    arrow(left + 230, y + box_height, bytes.written, false);
    level_box(left, y += box_height + gap, full, detail::level_name(e, roof.level), roof.level);
  }
  c.reach(y + box_height + 3);
  return detail::finished(c, "memory", e.of_loop ? "Memory hierarchy, per trip" : "Memory hierarchy");
}

inline chart roofline_chart(const explanation& e) {
  constexpr double bottom = 230;
  constexpr double legend = bottom + 58;
  const roof_set& r = e.roofs;
  const prediction& p = e.predicted;
  const double peak = r.peak.value;
  const std::vector<std::pair<resource, double>> points = detail::intensities(e);
  double least = peak / r.memory.front().rate.value;
  double most = peak / r.memory.back().rate.value;
  for (const auto& [level, intensity] : points) {
    least = std::min(least, intensity);
    most = std::max(most, intensity);
  }
  double slowest = r.work / p.time.value;
  for (const time_span t : e.measured) slowest = std::min(slowest, r.work / t.value);

  const scale x = scale::decades(least / 2, most * 2, canvas::left, canvas::right);
  const scale y = scale::decades(std::min(slowest, peak / 20) / 1.5, peak * 1.2, bottom, canvas::top);
  canvas c;
  c.x_axis(x, x.decade_ticks(), bottom, detail::short_number,
           fmt::format("{} per byte at each level", r.unit));
  c.y_axis(y, y.decade_ticks(), detail::short_number, fmt::format("{} per second", r.unit));
  for (const memory_roof& roof : r.memory) {
    const std::size_t series = detail::series_of(roof.level);
    const double start = std::max(x.low, y.low / roof.rate.value);
    const double ridge = peak / roof.rate.value;
    const std::string words = fmt::format("{} {}", detail::level_name(e, roof.level), roof.rate);
    c.hover(fmt::format("{}; meets the peak at {} {}/B", words, digits(ridge), r.unit), [&] {
      c.line(detail::pair_of(x(start), y(start * roof.rate.value)) + detail::pair_of(x(ridge), y(peak)),
             series);
    });
    c.legend(legend, words, [&](double kx, double ky) {
      c.line(detail::pair_of(kx, ky) + detail::pair_of(kx + 24, ky), series);
      c.marker(kx + 12, ky, series, 4.5, canvas::colour(series));
    });
  }
  const auto flat = [&c](double from, double to, double level, const char* dashes) {
    c.add(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="{}" stroke-width="1.5" stroke-dasharray="{}"/>)", from,
          level, to, "var(--ink)", dashes);
  };
  const auto level_line = [&](const std::string& words, double from, double rate, const char* dashes) {
    c.hover(words, [&] { flat(from, canvas::right, y(rate), dashes); });
    c.legend(legend, words, [&](double kx, double ky) { flat(kx, kx + 24, ky, dashes); });
  };
  level_line(fmt::format("peak {}{}/s", scaled(peak, {" ", " k", " M", " G", " T", " P"}), r.unit),
             x(peak / r.memory.front().rate.value), peak, "none");
  for (const time_span t : e.measured)
    level_line(fmt::format("measured {}", t), canvas::left, r.work / t.value, "1 4");

  double size = 5 + 1.5 * static_cast<double>(points.size());  // so that points at one place all show
  for (const auto& point : points) {
    const std::size_t series = detail::series_of(point.first);
    c.hover(fmt::format("predicted {}: {}{}/s, at {} {}/B of {}", detail::span_of(e, p.time),
                        detail::short_number(r.work / p.time.value), r.unit, digits(point.second), r.unit,
                        detail::level_name(e, point.first)),
            [&] {
              c.marker(x(point.second), y(r.work / p.time.value), series, size -= 1.5,
                       canvas::colour(series));
            });
  }
  return detail::finished(c, "roofline", "Roofline");
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
