// Reads the compiled steps of a sequence in their order, since one kernel's writes end what the host's
// uploads tell about the next. Launches that differ only in what no address or branch depends on are read
// once.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <deque>

#include <rafter/io/compiled/launch.hpp>
#include <rafter/io/recording_json.hpp>
#include <rafter/program/waves/writes.hpp>

namespace rafter::io::detail {

/// The bytes of each buffer that a kernel has written since the host last did.
class computed_bytes {
 public:
  using range = following::byte_range;

  void add(std::string_view buffer, range r) {
    remove(buffer, r);
    ranges_[buffer][r.low] = r.high;
  }

  void remove(std::string_view buffer, range r) {
    std::map<std::int64_t, std::int64_t>& own = ranges_[buffer];
    for (auto next = first_after(own, r.low); next != own.end() && next->first < r.high;) {
      const range old{next->first, next->second};
      next = own.erase(next);
      if (old.low < r.low) own[old.low] = r.low;
      if (old.high > r.high) own[r.high] = old.high;
    }
  }

  bool overlap(std::string_view buffer, range r) {
    std::map<std::int64_t, std::int64_t>& own = ranges_[buffer];
    const auto next = first_after(own, r.low);
    return next != own.end() && next->first < r.high;
  }

 private:
  /// The first that ends after `offset`.
  static std::map<std::int64_t, std::int64_t>::iterator first_after(
      std::map<std::int64_t, std::int64_t>& ranges, std::int64_t offset) {
    const auto next = ranges.upper_bound(offset);
    return next != ranges.begin() && std::prev(next)->second > offset ? std::prev(next) : next;
  }

  std::map<std::string_view, std::map<std::int64_t, std::int64_t>>
      ranges_;  ///< from their starts to their ends
};

struct launch_reading {
  dynamic_kernel kernel;
  std::optional<explanation> explained{};  ///< of compiled code, if that was asked for
  std::vector<limit> budget{};
  std::vector<std::string> overruns{};  ///< accesses outside their buffers
  std::vector<following::written_range> writes{};
  std::optional<following::address_space> memory{};
};

class program_reader {
 public:
  std::deque<launch_reading> readings;  ///< each that has been made

  struct read_step {
    json launch;  ///< with only those contents that still hold
    const launch_reading* reading = nullptr;
  };

  /// Binaries and data are relative to `folder`.
  program_reader(std::filesystem::path folder, const gpu& d, binary_cache& binaries, bool explains)
      : folder_(std::move(folder)), d_(d), binaries_(binaries), explains_(explains) {}

  const launch_reading& read(const json& j) { return read(j, dump(j)); }

  /// The compiled steps, in order. `progress` gets the share of them that has been read.
  std::vector<read_step> read_steps(const json& sequence, std::function<void(double)> progress = {}) {
    sequence_from_json(sequence, nullptr, [this](const json& j, std::vector<limit>* /*budget*/) {
      note_entry(j);
      return dynamic_kernel{"unread", 1};
    });
    for (const auto& [binary, kernels] : entries_) binaries_.prepare(*binary, kernels);
    progress_ = std::move(progress);
    run(sequence);
    return std::move(steps_);
  }

 private:
  /// `text` is `j`, written out.
  const launch_reading& read(const json& j, const std::string& text) {
    const launch_reading*& known = by_text_[text];
    if (known == nullptr) known = j.contains("product") ? &read_product(j) : &read_code(j);
    return *known;
  }

  void note_entry(const json& j) {
    steps_.emplace_back();
    if (j.contains("flags") || !member(j, "binary").is_string() || !member(j, "entry").is_string()) return;
    const std::filesystem::path folder = folder_.empty() ? "." : folder_;
    within(as_text(j["binary"]), [&] {
      gpu_binary& binary = binaries_.open(folder / as_text(j["binary"]), d_.arch, {}, folder);
      const std::string symbol = find_entry(binary, as_text(j["entry"])).symbol->name;
      entries_[&binary].insert(symbol);
    });
  }

  /// What repeats is described as its second run finds things. `step` has been checked.
  void run(const json& step) {
    const std::size_t first = next_;
    const bool repeats = member(step, "repeat").is_number() && step["repeat"] > 1;
    for (int again = repeats ? 2 : 1; again > 0; --again) {
      next_ = first;
      if (is_sequence(step)) {
        object_reader(step).each("sequence", [this](const json& inner) { run(inner); });
      } else if (step.contains("copy_bytes") || step.contains("fill_bytes")) {
        run_transfer(step);
      } else if (is_compiled(step)) {
        run_launch(without_step_keys(step));
      }
    }
  }

  void run_transfer(const json& step) {
    if (member(step, "to").is_null()) return;
    const std::int64_t bytes = as_whole(step[step.contains("fill_bytes") ? "fill_bytes" : "copy_bytes"]);
    const describing::buffer_place to = as_place(step["to"]);
    const describing::buffer_place from =
        member(step, "from").is_null() ? describing::buffer_place{} : as_place(step["from"]);
    computed_.overlap(from.buffer, {from.offset, from.offset + bytes})
        ? computed_.add(to.buffer, {to.offset, to.offset + bytes})
        : computed_.remove(to.buffer, {to.offset, to.offset + bytes});
  }

  void run_launch(json launch) {
    if (member(launch, "buffers").is_array()) {
      for (json& buffer : launch["buffers"]) drop_computed_contents(buffer);
    }
    forget_written_variables(launch);
    const launch_reading& reading = read_or_forget_contents(launch);
    for (const auto& [buffer, range] : reading.writes) {
      computed_.add(buffer, range);
      for (const following::variable& v : reading.memory->variables) {
        if (v.bytes > 0 && reading.memory->buffers[following::buffer_at(v.address)].name == buffer)
          written_variables_[dump(launch["binary"])][v.name] = v.bytes;
      }
    }
    steps_[next_++] = {std::move(launch), &reading};
    if (progress_ && next_ > reached_)
      progress_(static_cast<double>(reached_ = next_) / static_cast<double>(steps_.size()));
  }

  /// A variable that a kernel has written no longer has the value that its source gives it. Contents with
  /// neither `fill` nor `data` are unknown.
  void forget_written_variables(json& launch) {
    if (!launch.contains("binary") || launch.contains("symbols")) return;
    for (const auto& [symbol, bytes] : written_variables_[dump(launch["binary"])]) {
      json& buffers = launch["buffers"];
      const std::string name = demangle(symbol);
      const auto is_given = [&name](const json& b) {
        return member(b, "buffer") == name && !member(b, "contents").empty();
      };
      if ((buffers.is_array() || buffers.is_null()) && std::none_of(buffers.begin(), buffers.end(), is_given))
        buffers.push_back({{"buffer", name},
                           {"bytes", bytes},
                           {"symbol", symbol},
                           {"contents", json::array({{{"at", 0}, {"bytes", bytes}}})}});
    }
  }

  /// Real data can make a loop too long or too irregular to follow. Its trips are then guessed.
  const launch_reading& read_or_forget_contents(json& launch) {
    const std::string text = dump(launch);
    try {
      if (!too_hard_.contains(text)) return read(launch, text);
    } catch (const error&) {
      if (!launch.contains("buffers")) throw;
      static_cast<void>(compiled_launch(launch, folder_, d_, binaries_));  // which refuses what is malformed
      too_hard_.insert(text);
    }
    launch.erase("buffers");
    forget_written_variables(launch);
    return read(launch);
  }

  /// Whatever is malformed stays, for reading to refuse it.
  void drop_computed_contents(json& buffer) {
    for (const char* list : {"contents", "pointers"}) {
      if (!member(buffer, list).is_array() || !member(buffer, "buffer").is_string()) continue;
      std::erase_if(buffer[list].get_ref<json::array_t&>(), [&](const json& part) {
        if (!member(part, "at").is_number() ||
            (!part.contains("buffer") && !member(part, "bytes").is_number()))
          return false;
        const std::int64_t at = as_whole(part["at"]);
        const std::int64_t bytes =
            part.contains("buffer") ? std::int64_t{sizeof(following::word)} : as_whole(part["bytes"]);
        return computed_.overlap(as_name(buffer["buffer"]), {at, at + bytes});
      });
    }
  }

  const launch_reading& read_product(const json& j) {
    launch_reading r;
    r.kernel = product_from_json(j, d_, r.budget);
    return readings.emplace_back(std::move(r));
  }

  const launch_reading& read_code(const json& j) {
    const compiled_launch launch(j, folder_, d_, binaries_);
    json shape = j;
    for (const char* key : {"arguments", "buffers", "symbols"}) shape.erase(key);
    std::vector<const launch_reading*>& alike = by_shape_[dump(shape)];
    for (const launch_reading* earlier : alike) {
      if (earlier->memory->answers_like(launch.memory())) return *earlier;
    }
    const following::launch_profile p = launch.profile();
    launch_reading r{
        launch.describe(p), {}, launch.budget, following::accesses_out_of_bounds(p), following::written_by(p),
        launch.memory()};
    if (explains_) r.explained = launch.explain(p, r.kernel);
    return *alike.emplace_back(&readings.emplace_back(std::move(r)));
  }

  std::filesystem::path folder_;
  const gpu& d_;
  binary_cache& binaries_;
  bool explains_;
  std::map<std::string, const launch_reading*> by_text_;
  std::map<std::string, std::vector<const launch_reading*>> by_shape_;

  std::map<const gpu_binary*, std::set<std::string>> entries_;
  computed_bytes computed_;
  std::set<std::string> too_hard_;
  std::map<std::string, std::map<std::string, std::size_t>>
      written_variables_;  ///< their sizes, by binary and symbol
  std::vector<read_step> steps_;
  std::size_t next_ = 0;
  std::size_t reached_ = 0;
  std::function<void(double)> progress_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
