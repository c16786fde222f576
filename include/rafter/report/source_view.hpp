// A kernel's source on the page, with each line's cost beside it and its instructions a click away.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>

#include <rafter/report/page.hpp>
#include <rafter/report/phrases.hpp>
#include <rafter/text/lines.hpp>

namespace rafter::report::detail {

/// None if the file cannot be read here: a binary may come from another machine.
inline std::vector<std::string> lines_of_source(std::string_view file) try {
  constexpr std::size_t largest_source = std::size_t{16} << 20U;
  std::vector<std::string> lines;
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) return lines;
  const std::string text = io::read_text(file, largest_source);
  for (std::string_view rest = text; !rest.empty();) lines.emplace_back(io::take_line(rest));
  return lines;
} catch (const error&) {
  return {};
}

class source_view {
 public:
  /// `whole` is what the rows of the ledger have their shares of; by default what binds.
  explicit source_view(const explanation& e, const std::string& whole = "")
      : e_(e), whole_(whole.empty() ? "what binds (" + name_for(e, e.predicted.bound) + ")" : whole) {
    for (const ledger_row& row : e.ledger) {
      if (row.where.line == 0) continue;
      costed_line& line = line_at(row.where);
      line.cost = rafter::detail::sum_of(line.cost, row);
    }
    for (const finding& f : e.findings) {
      if (f.where.line != 0) line_at(f.where).findings.push_back(f.id);
    }
    if (!e.code) return;
    for (const describing::counted_instruction& i : *e.code)
      (i.where.line != 0 ? line_at(i.where).instructions : unplaced_).push_back(&i);
  }

  [[nodiscard]] bool has_lines() const { return !files_.empty(); }

  /// The file with the costliest line comes first.
  [[nodiscard]] std::string markup() const {
    std::string out;
    for (const auto& [file, lines] : files_) out += file_markup(file, lines);
    if (has_lines())
      out.insert(0, fmt::format("<p class=\"soft\">Each line's share of {}, and its {} per {}.{}</p>",
                                escaped(whole_),
                                e_.of_loop ? "uops" : (e_.code ? "instructions and bytes" : "uops and bytes"),
                                item_of(e_), e_.code ? " Click a line for its machine code." : ""));
    if (!has_lines() && e_.code)
      out += fmt::format("<p class=\"soft\">Compile with {} to see each line's cost.</p>",
                         e_.maker == vendor::amd ? "-gline-tables-only" : "-lineinfo");
    if (!unplaced_.empty())
      out +=
          folded(io::detail::counted(unplaced_.size(), "instruction") + " with no line", listing(unplaced_));
    return out;
  }

 private:
  using instruction_list = std::vector<const describing::counted_instruction*>;
  struct costed_line {
    ledger_row cost{};
    std::vector<std::string_view> findings{};
    instruction_list instructions{};
  };
  using costed_lines = std::map<std::size_t, costed_line>;

  costed_line& line_at(const source_line& where) {
    auto file =
        std::find_if(files_.begin(), files_.end(), [&](const auto& f) { return f.first == where.file; });
    if (file == files_.end()) file = files_.emplace(file, where.file, costed_lines());
    return file->second[static_cast<std::size_t>(where.line)];
  }

  /// Only the lines with code are shown, with a little of what surrounds them.
  [[nodiscard]] std::string file_markup(std::string_view file, const costed_lines& costed) const {
    constexpr std::size_t context = 2;
    constexpr std::size_t longest_gap = 10;
    const std::vector<std::string> text = lines_of_source(file);
    std::string out = fmt::format(
        R"(<div class="line heading"><span>share</span><span>{}</span><span class="bytes">{}</span><span class="bytes">{}</span><span></span><span></span><code><b>{}</b>{}</code></div>)",
        e_.counts ? "instr" : "uops", e_.of_loop ? "" : "read", e_.of_loop ? "" : "written",
        escaped(rafter::detail::without_folders(file)), text.empty() ? ", whose text was not found" : "");
    const auto add_plain = [&](std::size_t first, std::size_t end) {
      for (std::size_t n = first; n < end && n <= text.size(); ++n)
        out += row(std::to_string(n), text[n - 1], {});
    };
    std::size_t next = 0;
    for (const auto& [number, line] : costed) {
      if (next == 0 || number > next + longest_gap) {
        if (next != 0) add_plain(next, next + context);
        if (next != 0 && !text.empty()) out += row("...", "", {});
        next = std::max(number, context + 1) - context;
      }
      add_plain(next, number);
      out += row(std::to_string(number), number <= text.size() ? text[number - 1] : line.cost.label, line);
      next = number + 1;
    }
    add_plain(next, next + context);
    return out;
  }

  [[nodiscard]] std::string row(std::string_view number, std::string_view text,
                                const costed_line& line) const {
    const ledger_row& cost = line.cost;
    const auto bytes = [](data_size size) { return size.value > 0 ? to_text(size) : ""; };
    std::string code;
    for (std::string_view rest = text; !rest.empty();)
      code += escaped(io::take_until(rest, "\t")) + (rest.empty() ? "" : "\t");
    for (const std::string_view id : line.findings) code += fmt::format("<mark>{}</mark>", id);
    const std::string cells = fmt::format(
        R"(<span class="share" style="--share:{:.0f}%">{}</span><span>{}</span><span class="bytes">{}</span><span class="bytes">{}</span><span>{}</span><span class="opens"></span><code>{}</code>)",
        100 * cost.share, cost.share >= 0.0005 ? percent(cost.share) : "",
        cost.uops > 0 ? short_digits(cost.uops) : "", bytes(cost.read), bytes(cost.written), number, code);
    if (line.instructions.empty()) return "<div class=\"line\">" + cells + "</div>\n";
    return fmt::format("<details><summary class=\"line\">{}</summary>{}</details>\n", cells,
                       listing(line.instructions));
  }

  static std::string short_digits(double value) {
    return value < 0.01
               ? "&lt;.01"
               : (value < 1 ? fmt::format("{:.2f}", value) : scaled(value, {"", "k", "M", "G", "T"}));
  }

  [[nodiscard]] std::string listing(const instruction_list& instructions) const {
    table t("llrl");
    t.row("at", "instruction", worded_for(e_.maker, "runs per warp"), "per request");
    for (const describing::counted_instruction* i : instructions) {
      t.row(fmt::format("{:04x}", i->offset), fmt::to_string(fmt::join(io::split(i->text, " \t"), " ")),
            e_.of_loop ? "" : digits(i->runs),
            i->sectors > 0 ? digits(i->sectors) + " sectors"
                           : (i->passes > 0 ? digits(i->passes) + " passes" : ""));
    }
    return markup_of(t.without_empty_columns(), table_kind::code);
  }

  const explanation& e_;
  std::string whole_;
  std::vector<std::pair<std::string_view, costed_lines>> files_;
  instruction_list unplaced_;
};

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
