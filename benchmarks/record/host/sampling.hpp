// A loop that passes its counter to a kernel makes every launch different. Of very many launches that are
// alike, a sample stands for all.
#pragma once

#include <bit>
#include <cmath>
#include <numbers>
#include <set>
#include <unordered_map>

#include "record/host/journals.hpp"

namespace rafter::record {

struct sampling {
  std::size_t most_alike = 0;  ///< that are all kept
  bool in_detail = true;       ///< steps with other buffers, ranges or sizes of arguments are not alike
};

/// The bytes that each word of four needs. They tell a count of millions from one of hundreds.
inline std::string lengths_of_words(std::string_view bytes) {
  std::string lengths;
  for (std::size_t at = 0; at < bytes.size(); at += 4)
    lengths += static_cast<char>(bytes.substr(at, 4).find_last_not_of('\0') + 1);
  return lengths;
}

/// A key that is equal for steps that are alike.
inline std::string likeness_of(const recorded_step& recorded, bool in_detail) {
  step s = recorded.get();
  if (s.kind == step_kind::wait) return packed(s);
  const auto blur = [in_detail](place& at) {
    at = {in_detail ? at.buffer : std::min<std::int64_t>(at.buffer, 1)};
  };
  const auto magnitude = [](std::int64_t size) {
    return static_cast<std::uint32_t>(std::ilogb(static_cast<double>(size)));
  };
  std::string range(in_detail ? recorded.home->text(s.range) : "");
  std::erase_if(range, io::is_digit);
  s.range = 0;

  launch& l = s.launch;
  l.grid = {magnitude(std::int64_t{l.grid[0]} * l.grid[1] * l.grid[2])};
  l.dynamic_shared = 0;
  l.arguments = in_detail ? lengths_of_words(l.arguments) : "";
  l.contents.clear();
  for (pointer& p : l.pointers) blur(p.to), p.tensor_map = 0;
  blur(s.transfer.from);
  blur(s.transfer.to);
  s.transfer.bytes = magnitude(s.transfer.bytes + 1);
  for (place& operand : s.product.operands) blur(operand);
  for (std::int64_t* extent : {&s.product.m, &s.product.n, &s.product.k}) *extent = magnitude(*extent);
  return packed(s) + range + recorded.home->prefix;
}

/// The step that stands for each. Steps that are alike are cut into stretches of equal runs, in the order of
/// their first runs. The one that is taken from each stretch moves on by the golden ratio, so that it keeps
/// step with no inner loop. The very first stands only for itself, since it may find the caches empty.
inline std::vector<step_number> representatives_of(const std::vector<recorded_step>& steps,
                                                   const sampling& how) {
  std::unordered_map<std::string, std::vector<step_number>> alike;
  std::vector<step_number> chosen(steps.size());
  for (step_number n = 0; n < steps.size(); ++n) {
    chosen[n] = n;
    if (steps[n].runs > 0) alike[likeness_of(steps[n], how.in_detail)].push_back(n);
  }
  for (const auto& [likeness, members] : alike) {
    if (members.size() <= how.most_alike) continue;
    std::size_t left = 0;
    auto first = members.begin() + (how.most_alike > 1 ? 1 : 0);
    for (auto n = first; n != members.end(); ++n) left += steps[*n].runs;
    double phase = 0.5;
    for (std::size_t stretches = (how.most_alike + 1) / 2; first != members.end(); --stretches) {
      const double share = static_cast<double>(left) / static_cast<double>(stretches);
      step_number taken = *first;
      auto end = first;
      for (std::size_t runs = 0; end != members.end() && static_cast<double>(runs) < share;
           runs += steps[*end++].runs) {
        if (static_cast<double>(runs) <= phase * share) taken = *end;
      }
      for (; first != end; ++first) chosen[*first] = taken, left -= steps[*first].runs;
      phase = std::fmod(phase + std::numbers::phi, 1);
    }
  }
  return chosen;
}

/// What a step must know of those that it stands for.
struct sample {
  std::string range{};          ///< that they all have: `step #` for `step 7` and `step 8`, or else none
  std::vector<place> places{};  ///< its own
  double runs = 0;
  double changes = 0;        ///< runs with a place that nothing has used since the run before
  std::size_t launches = 1;  ///< runs with a place that nothing has used since the first, and that first
  bool moves = false;        ///< their pointers differ; else any other argument may be a place
  std::size_t first = 0;     ///< the position of a run in the program
  std::size_t latest = 0;
};

/// Those through which a step brings bytes into the caches.
inline std::vector<place> places_of(const step& s) {
  if (s.kind == step_kind::product) return {s.product.operands.begin(), s.product.operands.end()};
  if (s.kind == step_kind::fill) return {s.transfer.to};
  if (s.transfer.from.buffer != 0 && s.transfer.to.buffer != 0) return {s.transfer.from, s.transfer.to};
  std::vector<place> places;
  places.reserve(s.launch.pointers.size());
  for (const pointer& p : s.launch.pointers) places.push_back(p.to);
  return places;
}

inline void count_changed_places(const recorded_program& program, const std::vector<step_number>& chosen,
                                 std::map<step_number, sample>& samples) {
  const bool any_moves = std::ranges::any_of(samples, [](const auto& entry) { return entry.second.moves; });
  std::map<place, std::size_t> last_use;
  std::vector<std::size_t> last_run(chosen.size());
  std::size_t now = 0;
  for (const step_number n : program.order) {
    std::size_t oldest_use = ++now;
    for (const place& at : any_moves ? places_of(program.steps[n].get()) : std::vector<place>())
      oldest_use = std::min(oldest_use, std::exchange(last_use[at], now));
    const auto found = samples.find(chosen[n]);
    if (found == samples.end()) continue;
    sample& s = found->second;
    if (!s.moves) oldest_use = std::exchange(last_run[n], now);
    s.changes += oldest_use < s.latest ? 1 : 0;
    s.launches += oldest_use < s.first ? 1 : 0;
    s.first = ++s.runs == 1 ? now : s.first;
    s.latest = now;
  }
}

inline std::string without_numbers(std::string_view name) {
  std::string out;
  for (const char c : name) {
    if (!io::is_digit(c) || !out.ends_with('#')) out += io::is_digit(c) ? '#' : c;
  }
  return out;
}

/// Of each step that stands for others.
inline std::map<step_number, sample> samples_of(const recorded_program& program,
                                                const std::vector<step_number>& chosen) {
  std::map<step_number, sample> samples;
  std::set<entry_number> moving_kernels;
  for (step_number n = 0; n < chosen.size(); ++n) {
    if (chosen[n] == n) continue;
    const auto [entry, is_new] = samples.try_emplace(chosen[n]);
    sample& s = entry->second;
    if (is_new) {
      const step stand_in = program.steps[chosen[n]].get();
      s.range = program.steps[chosen[n]].home->text(stand_in.range);
      s.places = places_of(stand_in);
    }
    const step own = program.steps[n].get();
    if (places_of(own) != s.places) moving_kernels.insert(own.launch.kernel);
    if (const std::string_view range = program.steps[n].home->text(own.range); range != s.range)
      s.range = without_numbers(s.range) == without_numbers(range) ? without_numbers(range) : "";
  }
  for (auto& [n, s] : samples) s.moves = moving_kernels.contains(program.steps[n].get().launch.kernel);
  count_changed_places(program, chosen, samples);
  return samples;
}

}  // namespace rafter::record
