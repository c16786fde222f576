// Variants in order: which leaders cannot be told apart, and why each of the others loses.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/json.hpp>
#include <rafter/report/text.hpp>

namespace rafter::report::detail {

struct ranked_variant {
  std::string name;
  prediction predicted{};
  std::string fault{};    ///< the finding that would save most
  std::string refusal{};  ///< why it has no prediction
  bool leads = false;
  std::string why{};
};

inline ranked_variant ranked(const explanation& e) {
  const auto fix =
      std::find_if(e.findings.begin(), e.findings.end(), [](const finding& f) { return !f.note; });
  return {std::string(e.kernel), e.predicted, fix != e.findings.end() ? title_of(*fix) : ""};
}

/// Of the resources that keep it busy, the one that has grown most.
inline std::string why_it_loses(const ranked_variant& v, const prediction& best, vendor maker) {
  const prediction& p = v.predicted;
  const auto of_best = [&best](resource r) {  // a block's life goes by one of two names
    return r == resource::latency || r == resource::chain
               ? math::max(best.busy[resource::latency], best.busy[resource::chain])
               : best.busy[r];
  };
  resource worst = p.bound;
  for (const resource r : every<resource>()) {
    if (p.pressure(r) >= 0.5 && p.busy[r] - of_best(r) > p.busy[worst] - of_best(worst)) worst = r;
  }
  std::string why = p.busy[worst] - of_best(worst) < 0.25 * (p.time - best.time)
                        ? "its work and its waits overlap less"
                        : fmt::format("{} takes {}, against {}", worded_for(maker, name_of(worst)),
                                      p.busy[worst], of_best(worst));
  if (p.on_gpu && p.occupancy.share < 0.8 * best.occupancy.share)
    why +=
        fmt::format("; {} occupancy, against {}", percent(p.occupancy.share), percent(best.occupancy.share));
  return v.fault.empty() ? why : why + "; " + v.fault;
}

/// Puts the fastest first, and those that were refused last.
inline void rank(std::vector<ranked_variant>& all, vendor maker) {
  std::stable_sort(all.begin(), all.end(), [](const ranked_variant& a, const ranked_variant& b) {
    return std::pair(!a.refusal.empty(), a.predicted.time.value) <
           std::pair(!b.refusal.empty(), b.predicted.time.value);
  });
  for (ranked_variant& v : all) {
    if (!v.refusal.empty()) continue;
    v.leads = compare(all[0].predicted, v.predicted).outcome == outcome::too_close;
    const char* const tie = v.predicted.bound == all[0].predicted.bound
                                ? "too close to call"
                                : "too close to call, with another bound";
    if (&v != all.data()) v.why = v.leads ? tie : why_it_loses(v, all[0].predicted, maker);
  }
}

/// A compiler may say much before it comes to its error.
inline std::string_view telling_line(std::string_view message) {
  const std::vector<std::string_view> lines = io::split(message, "\n");
  const auto error =
      std::find_if(lines.begin(), lines.end(), [](std::string_view l) { return io::contains(l, "error:"); });
  return error != lines.end() ? *error : io::take_line(message);
}

inline table ranking_table(const std::vector<ranked_variant>& all, vendor maker) {
  table t("llrrll");
  t.row("", "variant", "time", "slower", "bound", "why");
  for (const ranked_variant& v : all) {
    if (!v.refusal.empty()) continue;
    t.row(v.leads ? "*" : "", v.name, v.predicted.time,
          &v == all.data() ? "" : percent(v.predicted.time / all[0].predicted.time - 1),
          worded_for(maker, name_of(v.predicted.bound)), v.why);
  }
  return t;
}

/// The variants that have no prediction, each with its cause.
inline std::vector<std::string> refusals(const std::vector<ranked_variant>& all) {
  std::vector<std::string> lines;
  for (const ranked_variant& v : all) {
    if (!v.refusal.empty())
      lines.push_back(printable(v.name + ": " + io::excerpt(telling_line(v.refusal), 300)));
  }
  return lines;
}

inline std::string conclusion_of(const std::vector<ranked_variant>& all) {
  const auto leaders = std::count_if(all.begin(), all.end(), [](const ranked_variant& v) { return v.leads; });
  if (leaders > 1)
    return fmt::format("The model cannot tell the {} with a * apart, so measure those.", leaders);
  return all.size() > 1 && all[1].refusal.empty() ? "The first leads by more than the model's error." : "";
}

inline std::string text(const std::vector<ranked_variant>& all, vendor maker) {
  std::string refused;
  for (const std::string& line : refusals(all)) refused += "  " + line + "\n";
  const std::string conclusion = conclusion_of(all);
  return ranking_table(all, maker).text("") + titled("not ranked", refused) +
         (conclusion.empty() ? "" : "\n" + conclusion + "\n");
}

inline io::json to_json(const std::vector<ranked_variant>& all) {
  io::json list = io::json::array();
  for (const ranked_variant& v : all) {
    const prediction& p = v.predicted;
    list.push_back(!v.refusal.empty() ? io::json{{"name", v.name}, {"time_s", nullptr}, {"error", v.refusal}}
                                      : io::json{{"name", v.name},
                                                 {"time_s", p.time.value},
                                                 {"error_range_s", {p.low().value, p.high().value}},
                                                 {"bound", name_of(p.bound)},
                                                 {"leader", v.leads},
                                                 {"why", v.why},
                                                 {"assumptions", io::assumptions_of(p)}});
  }
  return list;
}

}  // namespace rafter::report::detail
#include <rafter/base/restore_macros.inc>
