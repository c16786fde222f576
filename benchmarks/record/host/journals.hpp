// The journals of a program's processes, read back as one list of steps and the order in which they ran.
#pragma once

#include <deque>
#include <set>
#include <span>

#include "record/host/supervisor.hpp"

namespace rafter::record {

class journal {
 public:
  std::string files;
  std::string prefix;  ///< of its buffers' names

  journal(const recorded_process& p, std::size_t index)
      : files(p.files),
        prefix(index > 0 ? fmt::format("process{}.", index + 1) : ""),
        file_(p.files + "journal") {
    constexpr std::size_t header = sizeof(entry_kind) + sizeof(std::uint32_t);
    for (std::string_view rest = file_.bytes(); rest.size() >= header;) {
      const std::size_t size = unpacked<std::uint32_t>(rest.substr(1));
      if (size > rest.size() - header) break;
      entries_.at(static_cast<unsigned char>(rest[0])).push_back(rest.substr(header, size));
      rest.remove_prefix(header + size);
    }
  }

  [[nodiscard]] const std::vector<std::string_view>& all(entry_kind kind) const {
    return entries_[static_cast<std::size_t>(kind)];
  }

  template <class Entry>
  [[nodiscard]] Entry get(entry_kind kind, std::int64_t number) const {
    return unpacked<Entry>(all(kind).at(static_cast<std::size_t>(number - 1)));
  }

  [[nodiscard]] std::string_view text(entry_number number) const {
    return number > 0 ? all(entry_kind::text).at(number - 1) : "";
  }

 private:
  io::detail::mapped_file file_;
  std::array<std::vector<std::string_view>, entry_kinds> entries_;
};

using step_number = std::uint32_t;

struct recorded_step {
  const journal* home = nullptr;
  std::string_view bytes;
  std::size_t runs = 0;

  [[nodiscard]] step get() const { return unpacked<step>(bytes); }
};

struct recorded_program {
  std::deque<journal> journals;
  std::vector<recorded_step> steps;
  std::vector<step_number> order;  ///< of all that takes time or matters to it
  std::map<step_kind, std::size_t> runs;
  std::map<step_kind, std::map<std::string, std::size_t>> notes;  ///< with how often each was made
  bool may_be_steered = false;                                    ///< it read a small result back

  /// Processes count as having run one after the other.
  explicit recorded_program(const std::vector<recorded_process>& processes) {
    for (const recorded_process& p : processes) {
      const std::size_t first = steps.size();
      const journal& j = journals.emplace_back(p, journals.size());
      for (const std::string_view bytes : j.all(entry_kind::step)) steps.push_back({&j, bytes});
      for (const entry_number number :
           std::span(p.order().steps, std::min<std::size_t>(p.order().count, most_steps)))
        ++steps.at(order.emplace_back(first + number - 1)).runs;
    }
    sort_out();
  }

  [[nodiscard]] std::size_t count(step_kind kind) const { return runs.contains(kind) ? runs.at(kind) : 0; }

 private:
  enum class role : char { other, launch, reads_flag, left_out };

  /// Takes the notes out of the order, and the events that nothing waits for.
  void sort_out() {
    std::vector<role> roles(steps.size());
    std::set<int> in_use{the_host};
    std::vector<std::pair<std::size_t, int>> waiting;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const step s = steps[i].get();
      runs[s.kind] += steps[i].runs;
      in_use.insert(s.kind == step_kind::wait ? s.waits_for : s.stream);
      if (s.kind == step_kind::wait) waiting.emplace_back(i, s.stream);
      if (s.kind == step_kind::launch) roles[i] = role::launch;
      if (s.kind == step_kind::copy && s.transfer.to.buffer == 0 && s.transfer.bytes <= largest_flag)
        roles[i] = role::reads_flag;
      if (s.kind < step_kind::unmodelled) continue;
      notes[s.kind][std::string(steps[i].home->text(s.name))] += steps[i].runs;
      roles[i] = role::left_out;
    }
    for (const auto& [i, stream] : waiting) roles[i] = in_use.contains(stream) ? roles[i] : role::left_out;
    for (std::size_t i = 0; i < steps.size(); ++i)
      steps[i].runs = roles[i] == role::left_out ? 0 : steps[i].runs;
    std::erase_if(order, [&roles](step_number n) { return roles[n] == role::left_out; });
    const auto has = [&roles](role r) { return [&roles, r](step_number n) { return roles[n] == r; }; };
    may_be_steered = count(step_kind::shared_flag) > 0 ||
                     std::any_of(std::find_if(order.begin(), order.end(), has(role::launch)), order.end(),
                                 has(role::reads_flag));
  }
};

}  // namespace rafter::record
