// Drawing: a canvas, scales and axes. Series differ in shape or dash as well as in colour, and the palette is
// Okabe and Ito's, which needs no telling of red from green.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <vector>

#include <rafter/report/format.hpp>

namespace rafter::report {

/// Users' text as HTML or XML text. Bytes that are not UTF-8 become question marks, as XML demands.
inline std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    if (lead < 0x80) {
      out += std::string_view("&<>\"'").find(text[i]) == std::string_view::npos
                 ? std::string(1, text[i])
                 : fmt::format("&#{};", static_cast<int>(lead));
      continue;
    }
    const std::size_t length = lead >= 0xf0 ? 4 : (lead >= 0xe0 ? 3 : 2);
    const std::string_view rest = std::string_view(text).substr(i + 1, length - 1);
    const bool valid = lead >= 0xc2 && lead <= 0xf4 && rest.size() + 1 == length &&
                       std::all_of(rest.begin(), rest.end(),
                                   [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; });
    out += valid ? text.substr(i, length) : "?";
    i += valid ? length - 1 : 0;
  }
  return out;
}

/// At most `letters` bytes, cut between characters.
inline std::string shortened(std::string_view text, std::size_t letters) {
  if (text.size() <= letters) return std::string(text);
  std::size_t keep = letters - 3;
  while (keep > 0 && (static_cast<unsigned char>(text[keep]) & 0xc0U) == 0x80) --keep;
  return std::string(text.substr(0, keep)) + "...";
}

inline constexpr std::string_view chart_style = R"css(
svg.chart { --ink: #1b2430; --soft: #566170; --grid: #dfe3e8; --card: #fff;
            --c0: #0072b2; --c1: #e69f00; --c2: #009e73; --c3: #cc79a7; --c4: #56b4e9; --c5: #7a7a7a;
            font: 12px system-ui, sans-serif; background: var(--card) }
@media (prefers-color-scheme: dark) {
  svg.chart { --ink: #e7ebf0; --soft: #a3adba; --grid: #343c48; --card: #1c222b; --c0: #4aa8e8; --c4: #b5dcf5; --c5: #9a9a9a }
}
.chart text { fill: var(--ink) }
.chart .soft { fill: var(--soft) }
.chart .grid { stroke: var(--grid) }
.chart g:hover > .mark { stroke: var(--ink); stroke-width: 2 }
)css";

struct scale {
  double low;
  double high;
  double from;  ///< pixels
  double to;
  bool logarithmic = false;

  double operator()(double value) const {
    value = std::clamp(value, low, high);
    return from + (to - from) * (logarithmic ? std::log(value / low) / std::log(high / low)
                                             : (value - low) / (high - low));
  }

  /// Whole decades round `low` to `high`.
  static scale decades(double low, double high, double from, double to) {
    const double first = std::floor(std::log10(std::max(low, 1e-30)));
    return {std::pow(10, first),
            std::pow(10, std::max(first + 1, std::ceil(std::log10(std::max(high, 1e-30))))), from, to, true};
  }

  [[nodiscard]] std::vector<double> decade_ticks() const {
    const long span = std::lround(std::log10(high / low));
    std::vector<double> ticks;
    for (long decade = 0; decade <= span; decade += span / 7 + 1) ticks.push_back(low * std::pow(10, decade));
    return ticks;
  }
};

class canvas {
 public:
  static constexpr double width = 420;
  static constexpr double left = 62;
  static constexpr double right = width - 26;
  static constexpr double top = 14;
  static constexpr double line_height = 20;

  /// Markup that is already escaped.
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> markup, Arguments&&... arguments) {
    body_ += fmt::format(markup, std::forward<Arguments>(arguments)...);
  }

  /// `anchor` is start, middle or end.
  void text(double x, double y, std::string_view words, const char* anchor = "start", bool soft = false) {
    add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
        soft ? R"( class="soft")" : "", escaped(words));
  }

  /// What `draw` adds shows `figures` on hovering.
  template <class Draw>
  void hover(std::string_view figures, Draw draw) {
    add("<g><title>{}</title>", escaped(figures));
    draw();
    add("</g>");
  }

  void bar(double x, double y, double w, double h, std::string_view fill) {
    add(R"(<rect class="mark" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" stroke="{}"/>)",
        x, y, w, h, fill, "var(--card)");
  }

  /// `points` are "x,y" pairs.
  void line(std::string_view points, std::size_t series) {
    constexpr const char* dashes[] = {"none", "8 4", "2 3", "9 3 2 3"};
    add(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>)", points,
        colour(series), dashes[series % 4]);
  }

  void marker(double x, double y, std::size_t series, double size, std::string_view fill) {
    constexpr const char* shapes[] = {"M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
                                      "M0-1.3L1.3 0L0 1.3L-1.3 0z",
                                      "M-.9-.9h1.8v1.8h-1.8z",
                                      "M0-1.2L1.2 1H-1.2z",
                                      "M0 1.2L1.2-1H-1.2z",
                                      "M-1-1.2L1.2 0L-1 1.2z"};
    add(R"svg(<path class="mark" d="{}" transform="translate({:.1f} {:.1f}) scale({})" fill="{}" fill-opacity=".85" vector-effect="non-scaling-stroke"/>)svg",
        shapes[series % 6], x, y, size, fill);
  }

  template <class Label>
  void x_axis(const scale& x, const std::vector<double>& ticks, double bottom, Label label,
              std::string_view title) {
    for (const double tick : ticks) {
      add(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", x(tick), top, bottom);
      text(x(tick), bottom + 17, label(tick), "middle", true);
    }
    text((left + right) / 2, bottom + 35, title, "middle");
  }

  template <class Label>
  void y_axis(const scale& y, const std::vector<double>& ticks, Label label, std::string_view title) {
    for (const double tick : ticks) {
      add(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y(tick), right);
      text(left - 5, y(tick) + 3, label(tick), "end", true);
    }
    add(R"svg(<text transform="translate(12 {:.1f}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        (y.from + y.to) / 2, escaped(title));
  }

  /// Legends stand below the plot, in two columns, where they cover nothing. `key(x, y)` draws a sample.
  template <class Key>
  void legend(double below, std::string_view words, Key key) {
    const double x = 12 + static_cast<double>(entries_ % 2) * (width / 2 - 4);
    const std::size_t row = entries_++ / 2;
    const double y = below + static_cast<double>(row) * line_height;
    key(x, y - 4);
    text(x + 30, y, shortened(words, 25));
    height_ = y + 10;
  }

  void reach(double y) { height_ = std::max(height_, y); }

  static std::string colour(std::size_t series) { return fmt::format("var(--c{})", series % 6); }

  [[nodiscard]] std::string svg(std::string_view title) const {
    return document(fmt::format(R"(viewBox="0 0 {} {:.0f}")", width, height_), title);
  }

  /// As wide as its page, for a drawing whose places are percentages.
  [[nodiscard]] std::string stretching_svg(std::string_view title) const {
    return document(fmt::format(R"(width="100%" height="{:.0f}")", height_), title);
  }

 private:
  [[nodiscard]] std::string document(std::string_view size, std::string_view title) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" {} role="img" aria-label="{}"><style>{}</style>{}</svg>)",
        size, escaped(title), chart_style, body_);
  }

  std::string body_;
  double height_ = 0;
  std::size_t entries_ = 0;
};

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

}  // namespace detail
}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
