// From a program's journals to the text of its recording: sampled and folded until it fits a sequence.
#pragma once

#include <rafter/io/kernel_json.hpp>

#include "record/host/folding.hpp"
#include "record/host/sampling.hpp"
#include "record/host/step_json.hpp"

namespace rafter::record {

class recording_writer {
 public:
  recording_writer(const recorded_program& program, const std::filesystem::path& out)
      : program_(program), data_(out), loops_(program.steps.size()) {
    if (program.may_be_steered) guessed_.add(assumption::unknown_results);
    if (program.count(step_kind::unmodelled) > 0) guessed_.add(assumption::unmodelled_calls);
    fold();
    if (!samples_.empty()) guessed_.add(assumption::sampled_launches);
  }

  [[nodiscard]] std::size_t steps() const { return loops_.size_of(folded_); }

  /// `head` has the keys that come before the steps. Where the file would be too large, contents give way.
  std::string text(json head) {
    if (!guessed_.empty()) head["assumptions"] = io::detail::to_json(guessed_);
    for (const std::size_t most_parts : {SIZE_MAX, std::size_t{8}, std::size_t{0}}) {
      std::string all = "{\n";
      for (const auto& entry : head.items())
        all += fmt::format(" \"{}\": {},\n", entry.key(), io::dump(entry.value()));
      all += fmt::format(" \"sequence\": {}\n}}\n", list_text(folded_, most_parts, 2));
      try {
        io::parse_json(all);
        return all;
      } catch (const error& e) {
        if (most_parts == 0) refuse("the recording is too large: ", e.what());
        head["recorded"]["cautions"].push_back(fmt::format(
            "the file has no room for the contents of buffers that were uploaded in more than {} pieces",
            most_parts > 8 ? 8 : 0));
      }
    }
    return {};
  }

 private:
  using assumption = describing::assumption;
  using list = loop_folder::list;

  /// Takes the first sampling that leaves few enough launches to read, and whose order folds. If none folds,
  /// the order is given up.
  void fold() {
    constexpr std::size_t most_distinct = limits::steps / 4;
    constexpr sampling ever_coarser[] = {{64}, {16}, {4}, {16, false}, {4, false}, {1, false}};
    list unfolded;
    std::vector<step_number> tried;
    for (const sampling& how : ever_coarser) {
      const std::vector<step_number> chosen = representatives_of(program_.steps, how);
      std::size_t distinct = 0;
      for (step_number n = 0; n < chosen.size(); ++n) {
        if (program_.steps[n].runs > 0 && chosen[n] == n) ++distinct;
      }
      if (std::exchange(tried, chosen) == chosen && &how != std::end(ever_coarser) - 1) continue;
      if (distinct > (how.most_alike > 1 ? most_distinct : limits::steps)) continue;
      list order = program_.order;
      for (step_number& n : order) n = chosen[n];
      folded_ = loops_.fold(order);
      const bool fits = steps() <= limits::steps;
      if (fits || unfolded.empty()) samples_ = samples_of(program_, chosen);
      if (fits) return;
      if (unfolded.empty()) unfolded = std::move(order);
    }
    if (unfolded.empty())
      refuse("the program has more than the limit of ", limits::steps, " unlike steps; record a part of it");
    guessed_.add(assumption::reordered_launches);
    folded_ = loops_.fold_by_counts(unfolded);
  }

  /// One step a line.
  std::string list_text(const list& all, std::size_t most_parts, std::size_t indent) {
    std::string out;
    for (const step_number n : all) {
      const loop_folder::loop* const loop = loops_.loop_of(n);
      out += fmt::format("{}\n{:{}}", out.empty() ? "[" : ",", "", indent);
      if (loop != nullptr && !loops_.repeats_one_step(*loop)) {
        out += fmt::format(R"({{"repeat":{},"sequence":{}}})", loop->times,
                           list_text(loop->body, most_parts, indent + 1));
        continue;
      }
      const step_number own = loop != nullptr ? loop->body[0] : n;
      const recorded_step& s = program_.steps[own];
      json j = loop != nullptr ? json{{"repeat", loop->times}} : json::object();
      j.update(step_writer(*s.home, data_, most_parts).write(s.get()));
      if (const auto found = samples_.find(own); found != samples_.end()) {
        const sample& stands_for = found->second;
        j.erase("range");
        if (!stands_for.range.empty()) j["range"] = stands_for.range;
        j["sample"] = {{"number", std::distance(samples_.begin(), found)},
                       {"launches", stands_for.launches},
                       {"varied", io::tidy(stands_for.changes / (stands_for.runs - 1))}};
      }
      out += io::dump(j);
    }
    return out + "]";
  }

  const recorded_program& program_;
  data_folder data_;
  loop_folder loops_;
  list folded_;
  std::map<step_number, sample> samples_;
  describing::assumption_set guessed_;
};

}  // namespace rafter::record
