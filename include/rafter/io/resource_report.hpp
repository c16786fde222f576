// Reads ptxas -v, nvlink, cuobjdump -res-usage, AMD's remarks and AMD's assembly metadata, alone or in a
// build log.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>
#include <set>
#include <vector>

#include <rafter/io/remark_targets.hpp>
#include <rafter/io/text_file.hpp>
#include <rafter/kernel/compiled.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io {

/// Of two reports on one kernel, the larger of each figure.
inline compiled_resources worse_of(const compiled_resources& a, const compiled_resources& b) {
  return {a.kernel,
          a.arch,
          std::max(a.registers, b.registers),
          std::max(a.shared, b.shared),
          std::max(a.own_spills(), b.own_spills()).value_or(compiled_resources::not_reported),
          std::max(a.accumulation_registers, b.accumulation_registers),
          std::max(a.callee_spill_bytes, b.callee_spill_bytes),
          std::max(a.stack_bytes, b.stack_bytes),
          std::max(a.scalar_registers, b.scalar_registers)};
}

namespace detail {
/// Static kernels of different files may share a name.
inline void warn_of_namesakes(const compiled_resources& a, const compiled_resources& b,
                              std::set<std::string>& warnings) {
  if (a.own_spills() && b.own_spills() && (a.registers != b.registers || a.shared != b.shared))
    warnings.insert(excerpt(a.kernel, 200) + " on " + std::string(a.arch) +
                    ": different kernels have this name and cannot be told apart, so the larger of their "
                    "figures stand for all");
}
}  // namespace detail

namespace detail {
/// How far the report of one compiler has come.
struct report_progress {
  enum class source { none, ptxas, nvlink, cuobjdump, remark, metadata };

  source open = source::none;
  compiled_resources kernel{};
  std::string symbol{};
  std::string target{};
  bool own_properties = false;
  bool in_usage = false;
  bool counts_agprs = false;
  std::size_t latest = std::string_view::npos;  ///< the kernel whose callees ptxas may list next
  std::vector<compiled_resources> entries{};
  std::size_t indent = 0;
};
}  // namespace detail

class resource_reader {
 public:
  /// The compiler's own about performance, and what the reports leave in doubt.
  std::set<std::string> warnings;

  /// `arch` serves reports that name none; several are separated by commas.
  explicit resource_reader(std::string_view arch = {}) {
    for (const std::string_view name : split(arch, ",;")) stated_.emplace(name);
    targets_.expect(stated_);
  }

  std::vector<compiled_resources> read(std::istream& in) {
    line_reader lines(in);
    for (std::string_view line; lines.next(line);) {
      try {
        take(follow_compiler(as_plain_text(line, plain_)));
      } catch (const error& e) {
        refuse("line ", lines.number(), ": ", e.what());
      }
    }
    for (others_[tag_] = now_; const auto& entry : others_) {
      now_ = entry.second;
      if (now_.open == source::ptxas || now_.open == source::cuobjdump)
        refuse("the report ends before the figures of ", excerpt(now_.kernel.kernel));
      close_metadata();
    }
    return std::move(found_);
  }

 private:
  using source = detail::report_progress::source;
  static constexpr int reserved_shared = 1024;

  static std::string_view after(std::string_view line, std::string_view marker) {
    const std::size_t at = line.find(marker);
    return at == std::string_view::npos ? std::string_view() : line.substr(at + marker.size());
  }
  static std::string_view word(std::string_view text, std::string_view ends = " \t'\"),") {
    return text = trim(text), take_until(text, ends);
  }

  /// A name that may have been demangled, and so may hold spaces, commas and quotes.
  static std::string_view name_before(std::string_view text, std::string_view end) {
    return trim(text.substr(0, text.rfind(end)));
  }

  static int count(std::string_view digits) {
    std::int64_t sum = 0;
    for (const std::string_view part : split(digits, "+"))
      sum += parse<int>(part).value_or(INT32_MIN);  // old ptxas: "16+16 bytes"
    if (digits.empty() || sum < 0 || sum > 1 << 28) refuse("'", excerpt(digits), "' is not a count");
    return static_cast<int>(sum);
  }

  /// The number in front of `unit`, as in "32 registers"; 0 if the field is absent, as ptxas leaves zeros
  /// out.
  static int count_before(std::string_view line, std::string_view unit) {
    const std::size_t end = line.find(unit);
    if (end == std::string_view::npos) return 0;
    line = line.substr(0, end);
    return count(line.substr(line.find_last_of(" \t") + 1));
  }

  void open(source from, std::string_view symbol, std::string_view arch) {
    if (now_.open == source::ptxas)
      refuse("the figures of ", excerpt(now_.kernel.kernel),
             " are missing: the log is cut, or mixes parallel compilers' lines");
    now_.open = from;
    now_.symbol = symbol;
    now_.kernel = {intern(demangle(symbol)), intern(arch)};
  }

  void close() {
    // A log may hold one kernel twice: from two files, or from the compiler and then the linker.
    const auto [known, is_new] = index_.try_emplace({now_.kernel.kernel, now_.kernel.arch}, found_.size());
    if (is_new || now_.kernel.arch.empty()) {
      now_.latest = found_.size();
      found_.push_back(now_.kernel);
    } else {
      now_.latest = known->second;
      detail::warn_of_namesakes(found_[now_.latest], now_.kernel, warnings);
      found_[now_.latest] = worse_of(found_[now_.latest], now_.kernel);
    }
    if (now_.open != source::ptxas) now_.latest = std::string_view::npos;
    now_.open = source::none;
  }

  /// From sm_90, the linked image counts the driver's reserved bytes as the kernel's.
  void set_linked_shared(int bytes) {
    std::string_view number = after(now_.kernel.arch, "sm_");
    const bool counts_reserved = parse<int>(take_until(number, "af")).value_or(0) >= 90;
    now_.kernel.shared =
        data_size(counts_reserved && bytes >= reserved_shared ? bytes - reserved_shared : bytes);
  }

  [[nodiscard]] std::string_view default_arch() const {
    return stated_.size() == 1 ? std::string_view(*stated_.begin()) : std::string_view();
  }

  /// MSBuild marks the lines of parallel compilers with "3>" or "3:2>". An unmarked line follows the one
  /// before.
  std::string_view follow_compiler(std::string_view line) {
    constexpr std::size_t most_compilers = 1 << 16;
    const std::size_t start = line.find_first_not_of(' ');
    const std::size_t end = line.find_first_not_of("0123456789:", start);
    if (end == start || end >= line.size() || line[end] != '>') return line;
    if (const std::string_view tag = line.substr(start, end - start); tag != tag_) {
      if (others_.size() > most_compilers)
        refuse("the log has more than the limit of ", most_compilers, " compilers");
      others_[tag_] = std::move(now_);
      now_ = std::move(others_[tag_ = tag]);
    }
    return line.substr(end + 1);
  }

  void take(std::string_view line) {
    if (now_.open == source::metadata || contains(line, "amdhsa.kernels:")) {
      metadata(line);
    } else if (contains(line, "remark:")) {
      remark(trim(after(line, "remark:")));
    } else if (contains(line, "nvlink info")) {
      nvlink(line);
    } else if (contains(line, "ptxas") || contains(line, "bytes spill stores")) {
      ptxas(line);
    } else {
      cuobjdump(line);
    }
    note_targets(line);
  }

  void note_targets(std::string_view line) {
    if (contains(line, ".amdgcn_target")) now_.target = word(after(line, "--"), "\":");
    if (!contains(line, "--offload-arch=") && !contains(line, "--amdgpu-target=")) return;
    std::set<std::string> offloads;
    for (const std::string_view argument : split(line, " \t")) {
      if (!argument.starts_with("--offload-arch=") && !argument.starts_with("--amdgpu-target=")) continue;
      for (const std::string_view name : split(after(argument, "="), ","))
        offloads.emplace(word(name, "\"'"));
    }
    targets_.note_command(offloads);
  }

  void ptxas(std::string_view line) {
    if (const std::string_view entry = after(line, "Compiling entry function '"); !entry.empty()) {
      open(source::ptxas, name_before(entry, contains(entry, "' for '") ? "' for '" : "'"),
           word(after(entry, "' for '")));
      now_.own_properties = false;
    } else if (const std::string_view loss = after(line, "Potential Performance Loss: "); !loss.empty()) {
      const std::size_t quote = std::min(loss.find('\''), loss.size() - 1) + 1;
      warnings.insert(
          "ptxas: " + std::string(loss.substr(0, quote)) +
          (quote < loss.size() ? excerpt(demangle(name_before(loss.substr(quote), "'")), 200) + "'" : ""));
    } else if (const std::string_view name = after(line, "Function properties for "); !name.empty()) {
      now_.own_properties =
          trim(name) == now_.symbol || word(name) == now_.symbol;  // else those of a function that it calls
    } else if (now_.open == source::ptxas && now_.own_properties && contains(line, "bytes spill stores")) {
      now_.kernel.spill_bytes = count_before(line, " bytes spill stores");
      now_.kernel.stack_bytes = count_before(line, " bytes stack frame");
    } else if (contains(line, " bytes gmem")) {
      now_.latest = std::string_view::npos;  // another file or target begins
    } else if (now_.open == source::none && now_.latest < found_.size() &&
               contains(line, "bytes spill stores")) {
      now_.kernel.callee_spill_bytes =
          std::min(1 << 28, now_.kernel.callee_spill_bytes + count_before(line, " bytes spill stores"));
      now_.kernel.stack_bytes = std::max(now_.kernel.stack_bytes, count_before(line, " bytes stack frame"));
      found_[now_.latest] = worse_of(found_[now_.latest], now_.kernel);
    } else if (now_.open == source::ptxas && contains(line, "Used ") && contains(line, " register")) {
      now_.kernel.registers = count_before(line, " register");
      now_.kernel.shared = data_size(count_before(line, " bytes smem"));
      const int local = count_before(line, " bytes lmem");  // old ptxas does not say how much of it is spills
      if (local > 0 && now_.kernel.stack_bytes < 0)
        now_.kernel.spill_bytes = compiled_resources::not_reported;
      now_.kernel.stack_bytes =
          local + std::max(now_.kernel.stack_bytes, count_before(line, " bytes cumulative stack"));
      close();
    }
  }

  void nvlink(std::string_view line) {
    if (const std::string_view name = after(line, "Function properties for '"); !name.empty()) {
      std::string_view arch = word(after(line, "(target: "));
      if (arch.empty()) arch = stated_.empty() && !found_.empty() ? found_.back().arch : default_arch();
      open(source::nvlink, name_before(name, "'"), arch);
    } else if (now_.open == source::nvlink && contains(line, " register")) {
      now_.kernel.registers = count_before(line, " register");
      now_.kernel.spill_bytes = compiled_resources::not_reported;
      if (contains(line, " stack,"))
        now_.kernel.stack_bytes = count_before(line, " stack,") + count_before(line, " bytes lmem");
      set_linked_shared(count_before(line, " bytes smem"));
      close();
    }
  }

  void cuobjdump(std::string_view line) {
    if (contains(line, "arch = sm_")) now_.target = word(after(line, "arch = "));
    if (contains(line, "Resource usage:")) now_.in_usage = true;
    if (const std::string_view name = trim(after(line, " Function ")); now_.in_usage && name.ends_with(':')) {
      open(source::cuobjdump, name.substr(0, name.size() - 1),
           now_.target.empty() ? default_arch() : now_.target);
    } else if (now_.open == source::cuobjdump && contains(line, "REG:")) {
      now_.kernel.registers = count(word(after(line, "REG:")));
      now_.kernel.spill_bytes = compiled_resources::not_reported;
      const std::string_view stack = word(after(line, "STACK:"));  // UNKNOWN where functions recurse
      if (parse<int>(stack))
        now_.kernel.stack_bytes =
            count(stack) + (contains(line, "LOCAL:") ? count(word(after(line, "LOCAL:"))) : 0);
      set_linked_shared(count(word(after(line, "SHARED:"))));
      now_.open = source::none;
      if (contains(line, "CONSTANT[0]")) close();  // only a kernel has a bank of parameters
    }
  }

  void remark(std::string_view text) {
    if (const std::string_view name = name_before(after(text, "Function Name:"), " [-R"); !name.empty()) {
      open(source::remark, name, "");
      now_.counts_agprs = false;
    }
    if (now_.open != source::remark) return;
    // From LLVM 20, a figure that depends on a call through a pointer is a formula, such as `f.num_vgpr`.
    const auto figure = [&](std::string_view key, int otherwise = 0) {
      const std::string_view value = after(text, key);
      if (!contains(value, ".num") && !contains(value, ".private_seg")) return count(word(value));
      warnings.insert(
          excerpt(now_.kernel.kernel, 200) +
          ": the compiler's remarks leave its registers or its stack open, so no limit on those is "
          "checked. Its assembly, from --save-temps, has them");
      return otherwise;
    };
    if (contains(text, "VGPRs:")) now_.kernel.registers = figure("VGPRs:");
    if (contains(text, "SGPRs:")) now_.kernel.scalar_registers = figure("SGPRs:");
    if (contains(text, "ScratchSize"))
      now_.kernel.stack_bytes = figure("]:", compiled_resources::not_reported);
    now_.counts_agprs = now_.counts_agprs || contains(text, "AGPRs:");
    if (contains(text, "AGPRs:")) now_.kernel.accumulation_registers = figure("AGPRs:");
    if (contains(text, "VGPRs Spill:")) now_.kernel.spill_bytes = 4 * figure("VGPRs Spill:");
    if (contains(text, "LDS Size")) {  // the last line, which device functions lack
      now_.kernel.shared = data_size(figure("]:"));
      now_.kernel.arch = intern(targets_.of(now_.symbol, now_.counts_agprs));
      close();
    }
  }

  void metadata(std::string_view line) {
    if (now_.open != source::metadata) {
      open(source::metadata, "", "");

      now_.indent = std::string_view::npos;
      return;
    }
    const std::size_t key_at = line.find('.');
    if (contains(line, "amdhsa.target:")) now_.target = word(after(line, "--"), "'\":");
    if (contains(line, "amdhsa.version") || contains(line, ".end_amdgpu_metadata")) close_metadata();
    if (now_.open != source::metadata || key_at == std::string_view::npos || contains(line, "amdhsa."))
      return;
    now_.indent = std::min(now_.indent, key_at);
    if (key_at != now_.indent) return;  // an argument's
    if (contains(line.substr(0, key_at), "-")) finish_entry();

    std::string_view value = line.substr(key_at);
    const std::string_view key = take_until(value, ":");
    value = trim(value);
    if (key == ".name")
      now_.kernel.kernel =
          intern(demangle(value.starts_with('\'') ? name_before(value.substr(1), "'") : value));
    if (key == ".sgpr_count") now_.kernel.scalar_registers = count(word(value));
    if (key == ".private_segment_fixed_size") now_.kernel.stack_bytes = count(word(value));
    if (key == ".vgpr_count") now_.kernel.registers = count(word(value));
    if (key == ".vgpr_spill_count") now_.kernel.spill_bytes = 4 * count(word(value));
    if (key == ".group_segment_fixed_size") now_.kernel.shared = data_size(count(word(value)));
  }

  void finish_entry() {
    if (!now_.kernel.kernel.empty()) now_.entries.push_back(now_.kernel);
    now_.kernel = {};
  }

  /// The target follows the kernels.
  void close_metadata() {
    if (now_.open != source::metadata) return;
    finish_entry();
    for (const compiled_resources& entry : std::exchange(now_.entries, {})) {
      now_.kernel = entry;
      now_.kernel.arch = intern(now_.target.empty() ? default_arch() : now_.target);
      close();
    }
    now_.open = source::none;
  }

  std::vector<compiled_resources> found_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> index_;
  detail::report_progress now_;
  std::string tag_;
  std::map<std::string, detail::report_progress> others_;
  std::string plain_;
  std::set<std::string> stated_;
  remark_targets targets_;
};

/// The kernels of one or more reports, of which there must be some. `arch` and `warnings` are as for
/// `resource_reader`.
inline std::vector<compiled_resources> read_resource_reports(const std::vector<std::string>& paths,
                                                             std::string_view arch,
                                                             std::set<std::string>& warnings) {
  std::vector<compiled_resources> kernels;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> place_of;
  for (const std::string& path : paths) {
    within(path, [&] {
      std::ifstream in = open_input(path);
      if (in.peek() == EOF) refuse("is empty");
      resource_reader reader(arch);
      for (const compiled_resources& r : reader.read(in)) {
        // A template that two files instantiate is one kernel.
        const auto [twin, is_new] = place_of.try_emplace({r.kernel, r.arch}, kernels.size());
        if (is_new || paths.size() == 1) {
          kernels.push_back(r);
        } else {
          detail::warn_of_namesakes(kernels[twin->second], r, warnings);
          kernels[twin->second] = worse_of(kernels[twin->second], r);
        }
      }
      warnings.merge(reader.warnings);
    });
  }
  if (kernels.empty())
    refuse(paths.at(0),
           ": no kernel's resources were found. Compile with -Xptxas -v or "
           "-Rpass-analysis=kernel-resource-usage, and keep standard error");
  return kernels;
}

inline std::vector<compiled_resources> read_resource_reports(const std::vector<std::string>& paths,
                                                             std::string_view arch = {}) {
  std::set<std::string> unheard;
  return read_resource_reports(paths, arch, unheard);
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
