// Two variants, or a sweep over many, as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/analysis/compare.hpp>
#include <rafter/report/phrases.hpp>
#include <rafter/report/table.hpp>

namespace rafter::report {

inline std::string headline(const comparison& c) {
  return fmt::format("{} to {}, {} {}: {}", c.before.time, c.after.time, percent(std::abs(c.gain)),
                     c.gain < 0 ? "more" : "less", name_of(c.outcome)) +
         (c.outcome == outcome::too_close ? fmt::format(" (the model's error here is {})", percent(c.margin))
                                          : "");
}

namespace detail {

inline table resource_table(const explanation& before, const comparison& c) {
  table t("lrrl");
  t.row("", "before", "after", "");
  for (const resource r : every<resource>()) {
    if (std::max(c.before.pressure(r), c.after.pressure(r)) < 0.005) continue;
    const bool was = r == c.before.bound;
    const bool is = r == c.after.bound;
    t.row(name_for(before, r), c.before.busy[r], c.after.busy[r],
          was && is ? "binds both" : (was ? "binds before" : (is ? "binds after" : "")));
  }
  return t;
}

inline table paired_table(const explanation& before, const explanation& after) {
  table t("lrrrr");
  t.row("", "uops before", "after", "bytes before", "after");
  for (const auto& [was, is] : paired_rows(before, after))
    t.row(was.label, digits(was.uops), digits(is.uops), was.read + was.written, is.read + is.written);
  return t;
}

}  // namespace detail

inline std::string text(const explanation& before, const explanation& after, const comparison& c) {
  return fmt::format("before: {}\nafter:  {}\n{}\n\nresources\n{}\nledger, per {}\n{}", headline(before),
                     headline(after), headline(c), detail::resource_table(before, c).text(),
                     detail::item_of(before), detail::paired_table(before, after).text());
}

struct swept {
  std::string_view name;
  std::vector<sweep_row> rows;
};

/// With `plain`, cells are bare numbers in seconds and bytes, for CSV.
inline table sweep_table(std::string_view parameter, const std::vector<swept>& variants, bool plain = false) {
  table t("lrrrrl");
  t.row("kernel", parameter, plain ? "time_s" : "time", plain ? "floor_s" : "floor",
        plain ? "dram_bytes" : "DRAM", "bound");
  const auto cell = [plain](auto q) { return plain ? fmt::format("{:.9g}", q.value) : to_text(q); };
  for (const swept& variant : variants) {
    for (const auto& [value, p] : variant.rows)
      t.row(variant.name, value, cell(p.time), cell(p.floor), cell(p.dram.total()), name_of(p.bound));
  }
  return t;
}

inline std::string text(const crossing& c, std::string_view parameter, std::string_view first,
                        std::string_view second) {
  if (!c.first_wins_below) std::swap(first, second);
  if (!c.found)
    return fmt::format("no crossover: {} is at least as fast over the whole range", printable(first));
  return fmt::format("crossover at {} {}: {} is faster below it, {} above", parameter, c.at, printable(first),
                     printable(second));
}

}  // namespace rafter::report
#include <rafter/base/restore_macros.inc>
