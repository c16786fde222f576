// The text that nvdisasm or `cuobjdump -sass` prints, as functions, data and attributes.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <map>
#include <vector>

#include <rafter/isa/source_lines.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/text/lines.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::model::following::sass {

inline constexpr std::uint64_t instruction_bytes = 16;

inline constexpr std::size_t warp_lanes = 32;

using io::between;
using io::number_in;

/// These view the text that they were read from.
struct statement {
  std::string_view text;
  source_line where{};
  std::optional<std::uint64_t> encoding{};
  std::optional<std::uint64_t> schedule{};  ///< the encoding's second word
};

/// A record of `.nv.info`, with the words of its value.
struct attribute {
  std::string_view name;
  std::vector<std::string_view> values{};
};

struct section {
  std::vector<statement> code{};
  std::vector<std::uint8_t> data{};  ///< without the zeros at its end
  std::uint64_t size = 0;
  std::vector<std::uint64_t> labelled{};                               ///< offsets, ascending
  std::vector<std::pair<std::uint64_t, std::string_view>> pointers{};  ///< to symbols, by offset
  std::vector<attribute> attributes{};
};

struct symbol {
  std::string_view section;
  std::uint64_t offset = 0;
};

/// As cuobjdump's `-res-usage` states them.
struct stated_resources {
  int registers = 0;
  std::int64_t shared = 0;
  std::int64_t stack = 0;
};

/// The code of one cubin.
struct listing {
  std::string arch;
  bool linked = true;
  std::map<std::string, section, std::less<>> sections{};
  std::map<std::string_view, symbol> symbols{};  ///< labels too
  std::vector<std::string_view> kernels{};
  std::map<std::string_view, stated_resources> resources{};

  [[nodiscard]] const section* find(std::string_view prefix, std::string_view name = "") const {
    const auto found = sections.find(std::string(prefix) += name);
    return found != sections.end() ? &found->second : nullptr;
  }
};

class listing_reader {
 public:
  /// cuobjdump prints one listing for each cubin of a file.
  std::vector<listing> read(std::string_view text) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = io::trim(io::take_line(text));
      try {
        if (!line.empty()) read_line(line);
      } catch (const error& e) {
        refuse("line ", number, ": ", e.what());
      }
    }
    end_listing();
    if (all_.empty()) refuse("holds no SASS: it should be the output of `cuobjdump -sass` or nvdisasm");
    return std::move(all_);
  }

 private:
  static constexpr std::uint64_t most_data_bytes = std::uint64_t{64} << 20;

  void read_line(std::string_view line) {
    std::string_view rest = line;
    const std::string_view first = io::take_until(rest, " \t");
    rest = io::trim(rest);
    if (first == "/*") {
      if (in_code() && !current_->code.empty())
        current_->code.back().schedule = number_in(io::take_until(rest, " "));
    } else if (first.starts_with("/*") && first.ends_with("*/")) {
      in_code() && !rest.starts_with('.') ? add_statement(first, rest) : read_line_of_data(rest);
    } else if (first == "//##") {
      read_position(rest);
    } else if (first == "//-----" && io::contains(rest, "nvinfo") && current_ != nullptr) {
      current_->attributes.push_back({rest.substr(rest.rfind(' ') + 1)});
    } else if (rest.empty() && first.ends_with(':') && current_ != nullptr && !dumped_) {
      now_.symbols[first.substr(0, first.size() - 1)] = {name_, current_->size};
      current_->labelled.push_back(current_->size);
    } else if (!read_directive(first, rest)) {
      read_dump(first, rest, line);
    }
  }

  [[nodiscard]] bool in_code() const { return current_ != nullptr && name_.starts_with(".text."); }

  void open_section(const std::string& name) {
    const auto found = now_.sections.try_emplace(name).first;
    name_ = found->first;
    current_ = &found->second;
    where_ = {};
  }

  void add_statement(std::string_view address, std::string_view rest) {
    if (io::parse<std::uint64_t>(between(address, "/*", "*/"), 16) != current_->size)
      refuse("the listing has a gap: this instruction does not follow the one before it");
    const std::size_t end = rest.find(';');
    if (end == std::string_view::npos) refuse("the listing is cut short, within an instruction");
    current_->code.push_back(
        {io::trim(rest.substr(0, end)), where_, number_in(between(rest.substr(end), "/* ", " "))});
    current_->size += instruction_bytes;
    has_position_ = false;
  }

  /// Inlined code has a line for each caller, innermost first. The first that is not the toolkit's own
  /// counts.
  void read_position(std::string_view rest) {
    if (has_position_) return;
    const std::string_view file = between(rest, "\"", "\"");
    where_ = {file == where_.file ? where_.file : intern(file),
              io::parse<int>(between(rest, "\", line ", " ")).value_or(0)};
    has_position_ = !is_system_file(file);
  }

  bool read_directive(std::string_view name, std::string_view rest) {
    if (name == ".target" || name == ".headerflags") {
      const std::string_view number =
          name == ".target" ? between(rest, "sm_", " ") : between(rest, "EF_CUDA_SM", " ");
      if (now_.arch.empty() && !number.empty()) now_.arch = "sm_" + io::lower(number);
    } else if (name == ".elftype") {
      now_.linked = !io::contains(rest, "ET_REL");
    } else if (name == ".section" && !dumped_) {
      open_section(std::string(io::take_until(rest, ",")));
    } else if (name == ".type" && rest.ends_with("@function")) {
      now_.symbols.try_emplace(io::take_until(rest, ","));  // perhaps from outside, as __assertfail is
    } else if (name == ".other" && io::contains(rest, "STO_CUDA_ENTRY")) {
      now_.kernels.push_back(io::take_until(rest, ","));
    } else if (name == ".size" && in_code()) {
      ends_.push_back(between(rest, ",(", " "));
    } else if (name == ".sectioninfo" && in_code()) {
      now_.resources[name_.substr(6)].registers =
          io::parse<int>(between(rest, "SHI_REGISTERS=", "\"")).value_or(0);
    } else if (name == ".zero" || name == ".align") {
      read_data(name, rest);
    } else {
      return false;
    }
    return true;
  }

  void read_line_of_data(std::string_view rest) {
    const std::string_view directive = io::take_until(rest, " \t");
    read_data(directive, io::trim(rest));
  }

  void read_data(std::string_view directive, std::string_view values) {
    if (current_ == nullptr || !name_.starts_with(".nv.") || name_.starts_with(".nv.debug")) return;
    const std::uint64_t amount = std::min(number_in(values).value_or(0), std::uint64_t{1} << 46);
    if (directive == ".zero") current_->size += amount;
    if (directive == ".align" && amount > 0) current_->size = (current_->size + amount - 1) / amount * amount;
    constexpr std::pair<std::string_view, std::size_t> widths[] = {
        {".byte", 1}, {".short", 2}, {".word", 4}, {".dword", 8}};
    for (const auto& [name, bytes] : widths) {
      if (directive != name) continue;
      for (const std::string_view value : io::split(values, ",")) add_value(value, bytes);
    }
  }

  void add_value(std::string_view text, std::size_t bytes) {
    if (!current_->attributes.empty()) return current_->attributes.back().values.push_back(text);
    const std::optional<std::uint64_t> value = number_in(text);
    if (!value) current_->pointers.emplace_back(current_->size, text);
    if (value.value_or(0) != 0 && current_->size < most_data_bytes) {
      current_->data.resize(current_->size);
      for (std::size_t i = 0; i < bytes; ++i)
        current_->data.push_back(static_cast<std::uint8_t>(*value >> 8 * i));
    }
    current_->size += bytes;
  }

  /// The lines of cuobjdump: `-elf` and `-res-usage` come before `-sass`, if at all.
  void read_dump(std::string_view first, std::string_view rest, std::string_view line) {
    const bool starts_cubin = first == "64-bit" || line == "Resource usage:" || line.starts_with("code for ");
    if (starts_cubin) {
      if (!now_.kernels.empty() || first == "64-bit") end_listing();
      dumped_ = true;
      current_ = nullptr;
      if (first == "64-bit") now_.linked = !io::contains(line, "ET_REL");
      if (first == "code") now_.arch = line.substr(line.rfind(' ') + 1);
    } else if (line.starts_with("Function : ")) {
      require_whole();
      dumped_ = open_function_ = true;
      const std::string_view name = io::trim(rest.substr(1));
      open_section(".text." + std::string(name));
      *current_ = {};
      now_.kernels.push_back(name);
      now_.symbols[name] = {name_, 0};
    } else if (first.starts_with(".....")) {
      open_function_ = false;
      current_ = nullptr;
    } else if (first == "Function" && rest.ends_with(':')) {
      described_ = rest.substr(0, rest.size() - 1);
    } else if (first.starts_with("REG:")) {
      const auto figure = [line](std::string_view key) {
        return io::parse<int>(between(line, key, " ")).value_or(0);
      };
      now_.resources[described_] = {figure("REG:"), figure("SHARED:"), figure("STACK:")};
    } else if (dumped_ && !open_function_) {
      read_dumped_section(first, rest, line);
    }
  }

  /// Attributes get the values that nvdisasm would show, with nothing for the bytes of their headers.
  void read_dumped_section(std::string_view first, std::string_view rest, std::string_view line) {
    if (first.starts_with('.')) {
      current_ = nullptr;
      if (rest.empty() && (first.starts_with(".nv.constant") || first.starts_with(".nv.info.")))
        open_section(std::string(first));
    } else if (current_ == nullptr) {
      return;
    } else if (first == "Attribute:") {
      current_->attributes.push_back({rest, {"", "", ""}});
    } else if (first == "Value:" && !current_->attributes.empty()) {
      for (const std::string_view word : io::split(rest, " \t")) {
        if (word.starts_with("0x")) current_->attributes.back().values.push_back(word);
      }
    } else if (first.starts_with("0x") && current_->attributes.empty()) {
      for (const std::string_view word : io::split(line, " "))
        add_value(word, std::clamp<std::size_t>(word.size() / 2, 2, 5) - 1);
    }
  }

  [[nodiscard]] bool has_section(std::string_view prefix) const {
    const auto found = now_.sections.lower_bound(prefix);
    return found != now_.sections.end() && found->first.starts_with(prefix);
  }

  void require_whole() const {
    if (open_function_) refuse("the listing is cut short, within ", io::excerpt(now_.kernels.back()));
  }

  void end_listing() {
    require_whole();
    for (const std::string_view end : ends_) {
      if (const auto found = now_.symbols.find(end); end.starts_with(".L") && found == now_.symbols.end())
        refuse("the listing is cut short: the label ", end, ", which ends a function, is missing");
    }
    if (has_section(".nv.info.") && !has_section(".text.") && !dumped_)
      refuse("the listing is cut short, before the code of its first function");
    if (!now_.kernels.empty() && now_.arch.empty())
      refuse("the listing does not say which architecture it is for");
    if (!now_.kernels.empty() || (!dumped_ && !now_.arch.empty() && !now_.sections.empty()))
      all_.push_back(std::move(now_));
    now_ = {};
    ends_.clear();
    current_ = nullptr;
  }

  std::vector<listing> all_;
  listing now_;
  section* current_ = nullptr;
  std::string_view name_;       ///< of the current section
  std::string_view described_;  ///< the function whose resources come next
  std::vector<std::string_view> ends_;
  source_line where_{};
  bool has_position_ = false;
  bool dumped_ = false;  ///< by cuobjdump
  bool open_function_ = false;
};

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
