// What a check has to say, in the form that compilers use, and as SARIF.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/io/json.hpp>
#include <rafter/version.hpp>

namespace rafter::io::detail {

enum class severity { error, warning, note };
inline constexpr const char* severity_names[] = {"error", "warning", "note"};

struct diagnostic {
  severity level = severity::error;
  std::string rule;  ///< a finding's id, a count's name, or what else went wrong
  std::string text;
  source_line where{};  ///< a file alone if its line is 0
  std::string fix{};
};

struct check_report {
  std::vector<diagnostic> diagnostics{};
  std::string examined{};

  [[nodiscard]] std::size_t count(severity level) const {
    return static_cast<std::size_t>(std::count_if(diagnostics.begin(), diagnostics.end(),
                                                  [level](const diagnostic& d) { return d.level == level; }));
  }
  [[nodiscard]] bool passes() const { return count(severity::error) == 0; }
  [[nodiscard]] std::string verdict() const {
    return passes() ? "passed" : counted(count(severity::error), "error");
  }

  /// Comes before all else, since it may explain all else.
  void note_compiler(std::string_view before, std::string_view now, const source_line& where = {}) {
    if (before.empty() || now.empty() || before == now) return;
    diagnostics.insert(
        diagnostics.begin(),
        {severity::warning, "compiler",
         fmt::format("the compiler has changed from {} to {} since the baseline was written, so kernels "
                     "may differ where their source does not",
                     before, now),
         where});
  }
};

/// Relative where it lies in the working folder, since code scanning resolves paths against the checkout.
inline std::string uri_of(std::string_view file) {
  const std::filesystem::path whole = std::filesystem::absolute(file).lexically_normal();
  const std::filesystem::path relative = whole.lexically_relative(std::filesystem::current_path());
  const bool inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = inside ? "" : "file://";
  for (const char c : (inside ? relative : whole).generic_string()) {
    const auto byte = static_cast<unsigned char>(c);
    uri += std::isalnum(byte) != 0 || contains("/._-", {&c, 1}) ? std::string(1, c)
                                                                : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// SARIF 2.1.0. A diagnostic with no file is put in `elsewhere`, because GitHub shows none without one.
inline json sarif_of(const check_report& report, std::string_view elsewhere) {
  const auto message = [](std::string_view plain) {
    std::string text;
    for (const char c : plain) {  // brackets would make links, and braces placeholders
      if (c == '[' || c == ']') text += '\\';
      text.append(c == '{' || c == '}' ? 2 : 1, c);
    }
    return json{{"text", text}};
  };
  json results = json::array();
  std::set<std::string> rules;
  for (const diagnostic& d : report.diagnostics) {
    rules.insert(d.rule);
    json place;
    place["physicalLocation"]["artifactLocation"]["uri"] =
        uri_of(d.where.file.empty() ? elsewhere : d.where.file);
    place["physicalLocation"]["region"]["startLine"] = std::max(1, d.where.line);
    results.push_back({{"ruleId", d.rule},
                       {"level", severity_names[static_cast<int>(d.level)]},
                       {"message", message(d.fix.empty() ? d.text : d.text + ". Fix: " + d.fix)},
                       {"locations", json::array({place})}});
  }
  json run;
  run["tool"]["driver"] = {{"name", "rafter"}, {"version", version}, {"rules", json::array()}};
  for (const std::string& rule : rules) run["tool"]["driver"]["rules"].push_back({{"id", rule}});
  run["results"] = std::move(results);
  run["properties"]["examined"] = report.examined;
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", json::array({run})}};
}

inline json to_json(const check_report& report) {
  json j{{"holds", report.passes()}, {"examined", report.examined}, {"diagnostics", json::array()}};
  for (const diagnostic& d : report.diagnostics) {
    j["diagnostics"].push_back({{"level", severity_names[static_cast<int>(d.level)]},
                                {"rule", d.rule},
                                {"file", d.where.file},
                                {"line", d.where.line},
                                {"text", d.text},
                                {"fix", d.fix}});
  }
  return j;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
