// A sequence beside a profiler's trace, as text.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/trace_comparison.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report::detail {

inline std::string signed_percent(double share) { return (share < 0 ? "" : "+") + percent(share); }

inline table total_table(const io::detail::trace_comparison& c) {
  table totals("lrrr");
  totals.row("", "predicted", "measured", "error");
  if (!c.has_same_launches()) {  // as where a profiler was told to take only a few
    time_span predicted;
    time_span measured;
    for (const io::detail::compared_kernel& k : c.kernels) {
      if (!k.is_on_both_sides()) continue;
      predicted += k.predicted.duration * (k.measured.launches / k.predicted.launches);
      measured += k.measured.duration;
    }
    totals.row("in the launches that were measured", predicted, measured,
               signed_percent(predicted / measured - 1));
    return totals;
  }
  totals.row("in kernels", c.predicted.running, c.measured.running,
             signed_percent(c.predicted.running / c.measured.running - 1));
  if (c.measured.is_known()) {
    totals.row("from the first to the last", c.predicted.length(), c.measured.length(),
               signed_percent(c.predicted.length() / c.measured.length() - 1));
    totals.row("of that, between kernels", percent(c.predicted.gaps()), percent(c.measured.gaps()));
  }
  return totals;
}

inline table kernel_table(const io::detail::trace_comparison& c) {
  table kernels("lrrrrl");
  kernels.row("kernel", "launches", "predicted", "measured", "error", "");
  for (const io::detail::compared_kernel& k : c.kernels) {
    const auto each = [](const io::detail::kernel_total& t) {
      return t.launches > 0 ? to_text(t.duration / t.launches) : "";
    };
    std::string remark = k.predicted.launches == 0 ? "only in the trace" : "not in the trace";
    if (k.is_on_both_sides())
      remark = k.predicted.launches == k.measured.launches
                   ? ""
                   : fmt::format("{:.0f} launches were predicted", k.predicted.launches);
    kernels.row(short_name(k.name),
                fmt::format("{:.0f}", k.measured.launches > 0 ? k.measured.launches : k.predicted.launches),
                each(k.predicted), each(k.measured), k.is_on_both_sides() ? signed_percent(k.error()) : "",
                remark);
  }
  return kernels;
}

inline std::string text(const io::detail::trace_comparison& c) {
  return total_table(c).text() +
         (c.measured.is_known() ? ""
                                : "The gaps between kernels need a trace with the exact start of each.\n") +
         (c.is_replayed ? "warning: Nsight Compute flushes the caches before each launch, and this "
                          "prediction does not\n"
                        : "") +
         "\na launch of each kernel\n" + kernel_table(c).text();
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
