// Decodes one kernel of a listing, with the functions that it calls and the data that it names.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <set>

#include <rafter/isa/sass/driver.hpp>
#include <rafter/isa/sass/memory_banks.hpp>
#include <rafter/isa/sass/register_banks.hpp>
#include <rafter/isa/sass/table.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::model::following::sass {

class decoder final : decoding_context {
 public:
  decoder(const listing& l, std::string_view entry)
      : decoding_context({std::string(entry), l.arch, warp_lanes, passes_of}), listing_(l), entry_(entry) {}

  decoded_kernel decode() {
    if (!value_of(entry_) || functions_.empty())
      refuse("the listing is cut short: it has no code for ", io::excerpt(entry_));
    for (const char* bank : {"2", "3", "4"}) load_bank(bank);
    for (std::size_t f = 0; f < functions_.size(); ++f) decode_function(f);  // which may find more
    for (std::size_t at = 0; at < code.instructions.size(); ++at)
      code.at_address[code.instructions[at].address] = at;
    for (instruction& i : code.instructions) resolve_targets(i);
    resolve_calls();
    lend_lines();
    read_resources();
    code.digest = digest_.text();
    const auto drive = [arch = code.arch, parameters = code.parameter_address](launch_setup& launch) {
      write_driver_constants(driver_constants_of(arch), parameters, launch);
    };
    return {std::move(code), std::move(memory_), drive};
  }

 private:
  static constexpr int function_bits = 24;
  static constexpr word outside_functions = base_of(code_window) + (word{1} << 48);

  // Symbols.

  std::optional<word> value_of(std::string_view expression) override {
    if (const std::optional<word> number = number_in(expression)) return number;
    std::optional<word> total;
    for (std::string_view term : io::split(expression, "`()+")) {
      const bool relative = term.ends_with("@srel");
      if (relative) term.remove_suffix(5);
      const std::optional<word> value = number_in(term) ? number_in(term) : address_of(term);
      if (!value) return std::nullopt;
      total = total.value_or(0) + (relative ? *value % (word{1} << function_bits) : *value);
    }
    return total;
  }

  std::optional<word> address_of(std::string_view name) {
    if (const auto known = addresses_.find(name); known != addresses_.end()) return known->second;
    const auto found = listing_.symbols.find(name);
    if (found == listing_.symbols.end())
      return name.starts_with('.') ? std::nullopt : std::optional(add_variable(name, nullptr));
    const symbol& s = found->second;
    if (s.section.empty()) {
      const word address = addresses_[name] = outside_functions + instruction_bytes * addresses_.size();
      if (name == "__assertfail") code.aborting.push_back(address);
      return address;
    }
    if (s.section.starts_with(".text.")) {
      const auto at = std::find(functions_.begin(), functions_.end(), s.section);
      const auto index = static_cast<word>(at - functions_.begin());
      if (at == functions_.end()) functions_.push_back(s.section);
      return base_of(code_window) + (index << function_bits) + s.offset;
    }
    if (s.section.starts_with(".nv.constant")) return base_of(first_bank + bank_in(s.section)) + s.offset;
    return s.section.starts_with(".nv.global") ? add_variable(name, &s) : s.offset;
  }

  static std::size_t bank_in(std::string_view section) {
    return io::parse<std::size_t>(between(section, ".nv.constant", ".")).value_or(3) % 32;
  }

  /// Up to the next symbol, or the end of its section.
  [[nodiscard]] std::size_t size_of(const symbol& s) const {
    const section& own = *listing_.find(s.section);
    const auto next = std::upper_bound(own.labelled.begin(), own.labelled.end(), s.offset);
    return std::max(next != own.labelled.end() ? *next : own.size, s.offset) - s.offset;
  }

  /// Those that the source initialises are taken to stay so.
  word add_variable(std::string_view name, const symbol* s) {
    // Each assertion of a library brings its strings, and thousands of them would use up the buffers.
    if ((name.starts_with("$str") || name.starts_with("__unnamed_")) &&
        memory_.buffers.size() > most_buffers / 8)
      return more_strings_ = more_strings_ != 0 ? more_strings_ : memory_.add({"strings"});
    memory_buffer b{intern(io::demangle(name)), memory_space::global,
                    s != nullptr ? static_cast<std::int64_t>(size_of(*s)) : 0};
    const auto bytes = static_cast<std::size_t>(b.bytes);
    if (s != nullptr && s->section.ends_with(".init")) {
      const std::vector<std::uint8_t>& data = listing_.find(s->section)->data;
      b.fill = 0;
      if (s->offset < data.size()) b.write(0, &data[s->offset], std::min(bytes, data.size() - s->offset));
    }
    const word address = addresses_[name] = memory_.add(std::move(b));
    memory_.variables.push_back({std::string(name), address, bytes});
    if (s != nullptr)
      write_pointers(*listing_.find(s->section), s->offset, s->offset + bytes, buffer_at(address));
    return address;
  }

  void write_pointers(const section& from, std::uint64_t first, std::uint64_t end, std::size_t buffer) {
    for (const auto& [offset, target] : from.pointers) {
      const std::optional<word> address =
          offset >= first && offset < end && offset - first < (1 << 24) ? value_of(target) : std::nullopt;
      if (address) memory_.buffers[buffer].write(offset - first, *address);
    }
  }

  /// Bank 2 has the compiler's own constants, 3 the program's, and 4 the addresses of its variables.
  void load_bank(const std::string& number) {
    constexpr std::uint64_t bank_bytes = 1 << 16;
    const std::size_t buffer = first_bank + bank_in(".nv.constant" + number);
    for (const std::string& name :
         {".nv.constant" + number, ".nv.constant" + number + "." + std::string(entry_)}) {
      const section* const found = listing_.find(name);
      if (found == nullptr) continue;
      memory_buffer& bank = memory_.buffers[buffer];
      bank.data = found->data;
      bank.data.resize(std::min(found->size, bank_bytes));
      bank.gaps.assign(bank.data.size(), number == "3" && found->data.empty());
      if (number == "3") name_constants(name, bank);
      write_pointers(*found, 0, bank_bytes, buffer);
    }
  }

  /// A constant that is all zeros waits for the host to fill it.
  void name_constants(std::string_view section, memory_buffer& bank) {
    for (const auto& [name, s] : listing_.symbols) {
      if (s.section != section || name.starts_with('.') || s.offset >= bank.data.size()) continue;
      const std::size_t bytes = std::min(size_of(s), bank.data.size() - s.offset);
      memory_.variables.push_back({std::string(name), base_of(first_bank + 3) + s.offset, bytes});
      const std::uint8_t* const first = &bank.data[s.offset];
      std::fill_n(bank.gaps.begin() + static_cast<std::ptrdiff_t>(s.offset), bytes,
                  std::all_of(first, first + bytes, [](std::uint8_t b) { return b == 0; }));
    }
  }

  // Code.

  void decode_function(std::size_t index) {
    function_address = base_of(code_window) + (word{index} << function_bits);
    word address = function_address;
    const std::vector<statement>& statements = listing_.find(functions_[index])->code;
    if (statements.empty())
      refuse("the listing is cut short: it has no code for ", io::excerpt(functions_[index].substr(6)));
    for (const statement& s : statements) {
      digest_.add(s.encoding ? std::to_string(*s.encoding) : s.text)
          .add(std::to_string(s.schedule.value_or(0)));
      instruction i{address, s.where, std::string(s.text)};
      i.first_site = i.end_site = code.sites.size();
      try {
        decode_statement(s, i);
      } catch (const error& e) {
        refuse("'", io::excerpt(s.text), "' cannot be read: ", e.what());
      }
      code.instructions.push_back(std::move(i));
      address += instruction_bytes;
    }
  }

  void decode_statement(const statement& s, instruction& i) {
    builder b(parse_statement(s.text), s, i, *this);
    const opcode_row* const row = find_row(b.opcode);
    if (row == nullptr) {
      code.unknown.try_emplace(std::string(b.opcode), code.instructions.size());
      return;
    }
    if (b.guard) {
      if (!b.guard->is_predicate()) refuse("its guard must be a predicate");
      i.guard = b.bits(*b.guard);
      i.guard_negated = b.guard->inverted;
    }
    i.kind = row->kind;
    i.type = row->type;
    i.packed = row->packed;
    i.schedule.latency = row->latency;
    if (s.schedule) read_schedule(*s.schedule, i.schedule);
    row->meaning(b);
    b.finish();
    if (i.effect == control::call && io::contains(s.text, "$__internal_"))
      library_calls_.push_back(code.instructions.size());
    if (b.opcode.starts_with('U') && i.kind != op::matrix) i.kind = op::other;
    i.schedule.issue = banks_.issue(b, i);
  }

  static void read_schedule(word bits, instruction_schedule& s) {
    s.stall = std::max(1, static_cast<int>(bits >> 41 & 15));
    if (const std::size_t board = bits >> 46 & 7; board < scoreboards) s.sets = board;
    s.waits_for = bits >> 52 & 63;
  }

  void resolve_targets(instruction& i) {
    if (i.target != none) {
      const auto found = code.at_address.find(i.target);
      if (found == code.at_address.end() && i.effect != control::call)
        refuse("a branch leads outside the code; was the listing cut?");
      i.target = found != code.at_address.end() ? found->second : none;
    } else if (i.effect == control::jump) {
      i.targets = jump_targets(i);
    }
  }

  /// A call that skips only one branch is itself a branch: the compiler leaves long loops that way.
  void resolve_calls() {
    const std::vector<std::size_t> starts = function_starts();
    for (std::size_t at = 0; at < code.instructions.size(); ++at) {
      instruction& i = code.instructions[at];
      if (i.effect != control::call) continue;
      if (i.target == none && i.condition < first_constant) i.targets = starts;
      if (i.target != at + 2 || code.instructions[at + 1].effect != control::branch) continue;
      i.effect = control::branch;
      i.condition = one;
    }
  }

  /// The maths library's routines have no lines, and would seem to be on the kernel's last. They get their
  /// first caller's.
  void lend_lines() {
    const std::vector<std::size_t> starts = library_calls_.empty() ? library_calls_ : function_starts();
    std::set<std::size_t> lent;
    for (const std::size_t call : library_calls_) {
      const std::size_t first = code.instructions[call].target;
      if (first == none || !lent.insert(first).second) continue;
      const auto next = std::upper_bound(starts.begin(), starts.end(), first);
      for (std::size_t at = first; at < (next != starts.end() ? *next : code.instructions.size()); ++at)
        code.instructions[at].where = code.instructions[call].where;
    }
  }

  /// Nothing runs on into a function, and no branch leads to it.
  [[nodiscard]] std::vector<std::size_t> function_starts() const {
    std::vector<bool> reached(code.instructions.size() + 1);
    for (std::size_t at = 0; at < code.instructions.size(); ++at) {
      using enum control;
      const instruction& i = code.instructions[at];
      if (i.effect == branch) reached[i.target] = true;
      for (const std::size_t target : i.targets) reached[target] = true;
      if (i.guard != one || i.condition != one ||
          !rafter::detail::set_of<branch, ret, exit, trap>.has(i.effect))
        reached[at + 1] = true;
    }
    std::vector<std::size_t> starts;
    for (std::size_t at = 1; at < code.instructions.size(); ++at) {
      if (!reached[at] || code.instructions[at].address % (word{1} << function_bits) == 0)
        starts.push_back(at);
    }
    return starts;
  }

  /// As the attributes list them; failing those, every later address among the compiler's constants.
  std::vector<std::size_t> jump_targets(const instruction& jump) {
    const word function = jump.address >> function_bits << function_bits;
    std::vector<word> offsets;
    const std::vector<word> listed =
        attribute_values(functions_[(function - base_of(code_window)) >> function_bits].substr(6),
                         "EIATTR_INDIRECT_BRANCH_TARGETS");
    for (std::size_t i = 0; i + 3 < listed.size() && listed[i + 3] <= listed.size() - i - 4;
         i += 4 + listed[i + 3]) {
      if (function + listed[i] == jump.address)
        offsets.assign(&listed[i + 3] + 1, &listed[i + 3] + 1 + listed[i + 3]);
    }
    const memory_buffer& bank = memory_.buffers[first_bank + 2];
    for (std::int64_t at = 0, none_listed = offsets.empty(); none_listed != 0 && bank.read(at, 4); at += 4) {
      if (function + *bank.read(at, 4) > jump.address) offsets.push_back(*bank.read(at, 4));
    }
    std::vector<std::size_t> targets;
    for (const word offset : offsets) {
      if (const auto found = code.at_address.find(function + offset); found != code.at_address.end())
        targets.push_back(found->second);
    }
    return targets;
  }

  // Attributes.

  /// The words of every attribute of that name, after its header.
  std::vector<word> attribute_values(std::string_view function, std::string_view name) {
    std::vector<word> values;
    const section* const info = listing_.find(".nv.info.", function);
    for (std::size_t a = 0; info != nullptr && a < info->attributes.size(); ++a) {
      const attribute& found = info->attributes[a];
      for (std::size_t i = 3; found.name == name && i < found.values.size(); ++i)
        values.push_back(io::contains(found.values[i], "index@") ? 0 : value_of(found.values[i]).value_or(0));
    }
    return values;
  }

  /// One of the attributes that the listing keeps for all its functions together.
  [[nodiscard]] std::optional<word> figure_of_entry(std::string_view name) const {
    const section* const info = listing_.find(".nv.info");
    for (std::size_t a = 0; info != nullptr && a < info->attributes.size(); ++a) {
      const attribute& found = info->attributes[a];
      if (found.name == name && found.values.size() > 4 && between(found.values[3], "(", ")") == entry_)
        return number_in(found.values[4]);
    }
    return std::nullopt;
  }

  std::optional<extents> shape(std::string_view name) {
    const std::vector<word> v = attribute_values(entry_, name);
    if (v.size() != 3 || std::any_of(v.begin(), v.end(), [](word n) { return n == 0 || n > 1024; }))
      return std::nullopt;
    return extents(v[0], v[1], v[2]);
  }

  /// A record has an index, the ordinal, the offset, and the size: alone in a dump, else within four bytes.
  void read_parameters(const section& info) {
    constexpr word most_parameter_bytes = 32768;
    std::map<word, parameter> by_ordinal;
    for (const attribute& a : info.attributes) {
      if (!a.name.starts_with("EIATTR_KPARAM_INFO") || a.values.size() < 7) continue;
      const auto at = [&a](std::size_t i) {
        return i < a.values.size() ? number_in(a.values[i]).value_or(0) % (2 * most_parameter_bytes) : 0;
      };
      word bytes = at(6);
      if (a.values.size() == 10)
        bytes = a.name.ends_with("V2") ? at(6) | at(7) << 8 : (at(8) | at(9) << 8) >> 2;
      by_ordinal[at(4)] = {at(5), bytes % (2 * most_parameter_bytes)};
    }
    code.parameters.emplace();
    for (const auto& entry : by_ordinal) code.parameters->push_back(entry.second);
  }

  void read_resources() {
    const driver_constants& driver = driver_constants_of(code.arch);
    const std::vector<word> bank = attribute_values(entry_, "EIATTR_PARAM_CBANK");
    code.grid_address = base_of(first_bank) + driver.grid;
    code.parameter_address = base_of(first_bank) + (bank.size() > 1 ? bank[1] & 0xffff : driver.parameters);
    if (const section* const info = listing_.find(".nv.info.", entry_)) read_parameters(*info);
    code.largest_block = shape("EIATTR_MAX_THREADS");
    code.required_block = shape("EIATTR_REQNTID");
    code.required_cluster = shape("EIATTR_CTA_PER_CLUSTER");

    const auto stated = listing_.resources.find(entry_);
    const stated_resources resources =
        stated != listing_.resources.end() ? stated->second : stated_resources{};
    constexpr int unnamed_registers = 3;  // the highest one's own number, and two that the hardware keeps
    code.registers = static_cast<int>(std::min<word>(figure_of_entry("EIATTR_REGCOUNT").value_or(0), 256));
    if (code.registers == 0)
      code.registers =
          resources.registers > 0 ? resources.registers : std::min(highest_register + unnamed_registers, 255);
    const word stack = figure_of_entry("EIATTR_MIN_STACK_SIZE").value_or(low_word);
    code.stack =
        stack < low_word
            ? static_cast<std::int64_t>(stack)
            : std::max(resources.stack, static_cast<std::int64_t>(
                                            figure_of_entry("EIATTR_FRAME_SIZE").value_or(0) & low_word));
    code.shared_start = driver.reserved_shared;
    const section* const shared = listing_.find(".nv.shared.", entry_);
    const bool whole = listing_.find(".nv.info") != nullptr;
    if (whole || resources.registers > 0) {
      const std::int64_t bytes =
          shared != nullptr ? static_cast<std::int64_t>(shared->size) : resources.shared;
      code.shared = std::max<std::int64_t>(0, bytes - (listing_.linked ? driver.reserved_shared : 0));
    }
    if (!code.shared || !listing_.linked) code.assumed.add(describing::assumption::incomplete_binary);
  }

  const listing& listing_;
  std::string_view entry_;
  address_space memory_;
  io::detail::digest digest_;
  register_banks banks_;
  std::vector<std::size_t> library_calls_;
  word more_strings_ = 0;
  std::vector<std::string_view> functions_;  ///< their sections
  std::map<std::string_view, word> addresses_;
};

}  // namespace rafter::model::following::sass
#include <rafter/base/restore_macros.inc>
