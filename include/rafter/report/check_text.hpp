// A check's report as lines that editors and CI annotate.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/checks/diagnostics.hpp>
#include <rafter/report/format.hpp>

namespace rafter::report::detail {

/// `hint` follows a failure. The last line says what was examined.
inline std::string text(const io::detail::check_report& report, std::string_view hint) {
  using io::detail::severity_names;
  constexpr std::size_t most = 100;  // of each severity
  std::size_t shown[std::size(severity_names)]{};
  std::string out;
  for (const io::detail::diagnostic& d : report.diagnostics) {
    const auto level = static_cast<std::size_t>(d.level);
    if (++shown[level] > most) continue;
    const std::string place = d.where.file.empty()
                                  ? "rafter"
                                  : fmt::format("{}:{}", printable(d.where.file), std::max(1, d.where.line));
    const bool names_rule = d.level == io::detail::severity::error && !d.where.file.empty();
    out += fmt::format("{}: {}: {}{}\n", place, severity_names[level], printable(d.text),
                       names_rule ? " [" + d.rule + "]" : "");
    if (!d.fix.empty()) out += fmt::format("{}: note: {}\n", place, printable(d.fix));
  }
  for (std::size_t level = 0; level < std::size(shown); ++level) {
    if (shown[level] > most)
      out += fmt::format("rafter: and {} more {}s\n", shown[level] - most, severity_names[level]);
  }
  if (!report.passes() && !hint.empty()) out += fmt::format("{}\n", hint);
  return report.examined.empty() ? out : fmt::format("{}rafter: {}\n", out, printable(report.examined));
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
