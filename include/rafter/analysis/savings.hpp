// Sums up a sequence by kernel and by range, and finds what would shorten it by scheduling it again.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <map>

#include <rafter/analysis/explanation.hpp>

namespace rafter::detail {

class program_analysis {
 public:
  program_analysis(const dynamic_sequence& s, const explanation& e, const gpu& d)
      : s_(s), e_(e), d_(d), scheduled_(model::totals_of_round(s, e.costs).time) {}

  [[nodiscard]] describing::program_summary summary() const {
    return {parts([](const step& one) { return one.kernel.name; }),
            parts([](const step& one) { return one.submitted.range; }), savings(), s_.once};
  }

 private:
  using step = sequence_step<dynamic_kernel>;
  static constexpr std::size_t most_savings = 8;
  static constexpr double least_share = 0.01;

  /// A change of some steps' costs.
  struct trial {
    describing::saving named{};
    std::vector<std::pair<std::size_t, time_span>> cuts{};  ///< from one run of the step with that index
    bool drops_launch = false;
    time_span total{};  ///< of the cuts, over all runs
  };
  using trials = std::map<std::pair<std::string_view, std::string>, trial>;

  template <class Name>
  [[nodiscard]] std::vector<describing::program_part> parts(Name name_of_step) const {
    std::map<std::string_view, std::pair<describing::program_part, time_span>>
        by_name;  // with its longest step's time
    for (const explanation& one : e_.steps) {
      const std::string_view name = name_of_step(s_.steps[one.index]);
      if (name.empty()) continue;
      auto& [part, longest] = by_name[name];
      const time_span duration = one.runs * e_.costs[one.index].duration;
      part.name = name;
      part.runs += one.runs;
      part.duration += duration;
      part.share = part.duration / e_.predicted.time;
      if (duration < longest) continue;
      longest = duration;
      part.bound = one.predicted.bound;
      part.findings.clear();
      for (const finding& f : one.findings) {
        if (!f.note && is_own_kernel(s_.steps[one.index]) &&
            std::count(part.findings.begin(), part.findings.end(), f.id) == 0)
          part.findings.push_back(f.id);
      }
    }
    std::vector<describing::program_part> all;
    all.reserve(by_name.size());
    for (const auto& entry : by_name) all.push_back(entry.second.first);
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& a, const auto& b) { return a.duration > b.duration; });
    return all;
  }

  /// One that its author can change.
  static bool is_own_kernel(const step& one) {
    return one.computes() && !one.kernel.origin.guessed.has(describing::assumption::library_estimate);
  }

  static trial& enter(trials& all, const describing::saving& named, const explanation& one, time_span cut) {
    trial& t = all.try_emplace({named.id, named.subject}, trial{named}).first->second;
    t.cuts.emplace_back(one.index, cut);
    t.total += one.runs * cut;
    return t;
  }

  /// Of a kernel's faults on several lines, the one that costs most. Its launching is the graph's to mend.
  void add_fixes(trials& all, const explanation& one) const {
    std::set<std::string_view> seen{model::rules::launch_overhead::text.id};
    for (const finding& f : one.findings) {
      if (!f.note && is_own_kernel(s_.steps[one.index]) && seen.insert(f.id).second)
        enter(all, {f.id, std::string(one.kernel), f.fix, {}, f.where}, one,
              f.gain / (f.gain + f.after) * e_.costs[one.index].time);
    }
  }

  void add_pinning(trials& all, const explanation& one) const {
    const step& copy = s_.steps[one.index];
    if (copy.submitted.pageable)
      enter(all,
            {"pageable_copies", "",
             d_.arch.vendor == vendor::amd ? "pin the host's memory, with hipHostMalloc"
                                           : "pin the host's memory, with cudaMallocHost"},
            one, e_.costs[one.index].time - model::predict_copy(copy.copied, d_).time);
  }

  /// One launch goes, and so does reading what the first kernel has written.
  void add_fusion(trials& all, const explanation& first, const explanation& second) const {
    const step& a = s_.steps[first.index];
    const step& b = s_.steps[second.index];
    const auto can_fuse = [](const step& one) { return is_own_kernel(one) && one.repeat == 1; };
    if (second.index != first.index + 1 || first.runs != second.runs || !can_fuse(a) || !can_fuse(b) ||
        a.submitted.stream != b.submitted.stream)
      return;
    const model::step_cost& cost = e_.costs[second.index];
    const prediction& p = second.predicted;
    const time_span launching =
        math::max(time_span(d_.timing.stream_overhead.value), cost.time - cost.duration);
    const time_span memory =
        math::max(p.busy[resource::dram], math::max(p.busy[resource::l3], p.busy[resource::l2]));
    const time_span cut = math::min(launching + share_read_from(a.kernel, b.kernel) * memory, cost.time);
    enter(all,
          {"fuse",
           std::string(first.kernel) + " and " +
               std::string(second.kernel == first.kernel ? "its next launch" : second.kernel),
           intern(worded_for(d_.arch.vendor,
                             "make them one kernel, if each thread needs only its own block's results"))},
          second, cut)
        .drops_launch = true;
  }

  /// Of the bytes that `consumer` requests. No access is handed more than `producer` writes.
  static double share_read_from(const dynamic_kernel& producer, const dynamic_kernel& consumer) {
    const model::tiling producing = model::tiling_of(producer);
    const model::tiling consuming = model::tiling_of(consumer);
    std::map<std::string_view, double> written;
    for (const memory_access& a : producer.accesses) {
      if (a.writes()) written[a.buffer] += model::requested_bytes(a, producing);
    }
    double all = 0;
    double handed_on = 0;
    for (const memory_access& a : consumer.accesses) {
      if (a.space != memory_space::global) continue;
      const double bytes = model::requested_bytes(a, consuming);
      all += bytes;
      if (!a.writes() && !a.buffer.empty()) handed_on += std::min(bytes, written[a.buffer]);
    }
    return all > 0 ? handed_on / all : 0;
  }

  [[nodiscard]] time_span saved_by(const trial& t) const {
    model::step_costs costs = e_.costs;
    for (const auto& [index, cut] : t.cuts) {
      model::step_cost& c = costs[index];
      c = {c.time - cut, math::min(c.duration, c.time - cut), math::min(c.exclusive, c.time - cut),
           !t.drops_launch};
    }
    return scheduled_ - model::totals_of_round(s_, costs).time;
  }

  [[nodiscard]] std::vector<describing::saving> savings() const {
    trials all;
    for (std::size_t i = 0; i < e_.steps.size(); ++i) {
      add_fixes(all, e_.steps[i]);
      add_pinning(all, e_.steps[i]);
      if (i > 0) add_fusion(all, e_.steps[i - 1], e_.steps[i]);
    }
    std::multimap<double, const trial*, std::greater<>> by_promise;
    for (const auto& entry : all) by_promise.emplace(entry.second.total.value, &entry.second);
    std::vector<describing::saving> found;
    for (auto t = by_promise.begin(); t != by_promise.end() && found.size() < 4 * most_savings; ++t)
      found.emplace_back(t->second->named).saved = saved_by(*t->second);
    double launches = 0;
    for (const explanation& one : e_.steps) launches += s_.steps[one.index].computes() ? one.runs : 0;
    if (launches > 1) {
      for (const finding& f : e_.findings)
        found.push_back({"graph", "", "launch the steps between two waits of the host as one graph", f.gain});
    }
    std::erase_if(
        found, [this](const describing::saving& one) { return one.saved < least_share * e_.predicted.time; });
    std::stable_sort(found.begin(), found.end(),
                     [](const auto& a, const auto& b) { return a.saved > b.saved; });
    found.resize(std::min(found.size(), most_savings));
    return found;
  }

  const dynamic_sequence& s_;
  const explanation& e_;
  const gpu& d_;
  time_span scheduled_;
};

}  // namespace rafter::detail

namespace rafter::describing {

/// `e` explains `s` on `d`.
inline program_summary summary_of(const dynamic_sequence& s, const explanation& e, const gpu& d) {
  return detail::program_analysis(s, e, d).summary();
}

}  // namespace rafter::describing
#include <rafter/base/restore_macros.inc>
