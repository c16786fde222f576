// Decodes one kernel of a code object, with the functions that it calls and the data that it names.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/dispatch.hpp>
#include <rafter/isa/amdgpu/issue.hpp>
#include <rafter/isa/amdgpu/memory_banks.hpp>
#include <rafter/isa/amdgpu/table.hpp>
#include <rafter/isa/amdgpu/variables.hpp>
#include <rafter/text/digest.hpp>

namespace rafter::model::following::amdgpu {

/// The hardware goes by the descriptor, which has whole granules of registers. The metadata says how many
/// of the last are used.
inline void read_resources(const kernel_facts& facts, const family& generation, kernel_code& code) {
  constexpr int default_largest_block = 1024;
  const start_settings settings{facts.descriptor};
  code.lanes = settings.lanes();
  code.passes = bank_rule_of(generation);
  code.banks = generation.banks;
  code.maker = vendor::amd;
  code.has_masks = true;
  code.parameters = facts.parameters;
  code.parameter_address = base_of(first_bank) + arguments_offset;
  const auto counts = facts.hidden.find("hidden_block_count_x");
  code.grid_address = counts != facts.hidden.end() ? code.parameter_address + counts->second
                                                   : base_of(first_bank) + packet_grid;
  const int granule = generation.one_register_file || code.lanes == 32 ? 8 : 4;
  const int given = granule * settings.register_granules();
  code.registers =
      facts.vector_registers > given - granule ? std::clamp(facts.vector_registers, 1, given) : given;
  code.scalar_registers = facts.scalar_registers;
  code.wave64 = generation.is_rdna() && code.lanes == most_lanes;
  code.cu_mode = generation.is_rdna() && !settings.spans_two_units();
  code.shared = facts.descriptor.shared_bytes;
  code.stack = facts.descriptor.scratch_bytes;
  if (facts.largest_block > 0 && facts.largest_block < default_largest_block)
    code.largest_block = facts.largest_block;
  code.required_block = facts.required_block;
}

class decoder final : decoding_context {
 public:
  /// `entry` is one of the object's kernels, and `statements` have its code.
  decoder(const code_object& object, const std::vector<statement>& statements, const std::string& entry,
          const gpu_architecture& arch, std::vector<named_range> joined = {})
      : decoding_context({entry, object.target}, family_of(arch.known_as()), object.kernels.at(entry)),
        object_(object),
        statements_(statements),
        arch_(arch),
        joined_(std::move(joined)),
        settings_{facts.descriptor},
        timer_(arch, generation, settings_.lanes()) {}

  decoded_kernel decode() {
    read_resources(facts, generation, code);
    name_small_variables();
    placed(facts.entry);
    if (functions_.empty()) refuse("the code object has no code for ", io::excerpt(code.entry));
    for (std::size_t f = 0; f < functions_.size(); ++f) decode_function(f);  // which may find more
    if (joined_.empty()) {
      if (std::vector<named_range> joined = joined_variables(object_, named_); !joined.empty())
        return decoder(object_, statements_, code.entry, arch_, std::move(joined)).decode();
    }
    for (std::size_t at = 0; at < code.instructions.size(); ++at)
      code.at_address[code.instructions[at].address] = at;
    resolve_targets();
    prologue_writer(*this).write();
    code.digest = digest_.text();
    return {std::move(code), std::move(memory_),
            [k = facts](launch_setup& launch) { write_dispatch(k, launch); }};
  }

 private:
  // Addresses.

  word placed(word address) override {
    const auto holds = [address](const named_range& r) { return r.holds(address); };
    if (const auto f = std::find_if(object_.functions.begin(), object_.functions.end(), holds);
        f != object_.functions.end()) {
      const bool aborts = f->name == "__assert_fail";
      const bool is_unread = aborts || f->name.starts_with("__ockl_hostcall");  // as CUDA's are
      if (aborts) code.aborting.push_back(base_of(code_window) + address);
      if (!is_unread && std::find(functions_.begin(), functions_.end(), &*f) == functions_.end())
        functions_.push_back(&*f);
      return base_of(code_window) + address;
    }
    named_.insert(address);
    const named_range* const v = data_at(address);
    if (v == nullptr) return address;
    digest_.add(v->name).add(std::to_string(address - v->address));
    if (digested_.insert(v).second && !v->is_section) digest_.add(v->contents);
    return place_of(*v) + (address - v->address);
  }

  /// What holds it, or else the nearest variable if that is close.
  [[nodiscard]] const named_range* data_at(word address) const {
    const named_range* best = nullptr;
    std::pair<word, bool> least{folded_reach, false};
    for (const std::vector<named_range>* ranges : {&joined_, &object_.variables}) {
      for (const named_range& v : *ranges) {
        const word gap = address < v.address ? v.address - address : address - (v.address + v.size - 1);
        const std::pair<word, bool> distance{v.holds(address) ? 0 : gap, v.is_section};
        if (distance < least) std::tie(best, least) = std::pair(&v, distance);
      }
    }
    return best;
  }

  /// Those that the source initialises are taken to stay so.
  word place_of(const named_range& v) {
    if (const auto known = variables_.find(&v); known != variables_.end()) return known->second;
    const word address = variables_[&v] = memory_.add({intern(io::demangle(v.name)),
                                                       memory_space::global,
                                                       static_cast<std::int64_t>(v.size),
                                                       std::nullopt,
                                                       {v.contents.begin(), v.contents.end()}});
    for (const named_range& part : object_.variables) {
      if (!v.is_section && !part.is_section && v.holds(part.address))
        memory_.variables.push_back({part.name, address + (part.address - v.address), part.size});
    }
    for (auto p = object_.pointers.lower_bound(v.address);
         p != object_.pointers.end() && p->first - v.address < v.contents.size(); ++p) {
      const word target = placed(p->second);
      memory_.buffers[buffer_at(address)].write(p->first - v.address, target);
    }
    return address;
  }

  /// So that a launch may give one that this kernel happens not to read.
  void name_small_variables() {
    constexpr std::size_t most_named = 64;
    constexpr word small = 1 << 16;
    for (const named_range& v : object_.variables) {
      if (variables_.size() < most_named && v.size <= small && v.contents.empty() && !v.is_section)
        place_of(*data_at(v.address));
    }
  }

  // Code.

  /// Firmware that preloads arguments into registers skips the kernel's first bytes, which do the same.
  void decode_function(std::size_t index) {
    constexpr word preloading_bytes = 256;
    const named_range& f = *functions_[index];
    const word first =
        index > 0 ? f.address : facts.entry + (settings_.preloaded_words() > 0 ? preloading_bytes : 0);
    origins = {};
    if (settings_.has_user_registers(0)) origins[0] = {scalar_origin::scratch_descriptor};
    auto s = std::partition_point(statements_.begin(), statements_.end(),
                                  [first](const statement& before) { return before.address < first; });
    if (s == statements_.end() || s->address != first || !f.holds(first))
      refuse("llvm-objdump shows no code for ", io::excerpt(f.name));
    for (; s != statements_.end() && f.holds(s->address); ++s) {
      instruction i{base_of(code_window) + s->address, s->where, std::string(s->text)};
      i.first_site = i.end_site = code.sites.size();
      i.bytes = s->bytes;
      try {
        decode_statement(*s, i);
      } catch (const error& e) {
        refuse("'", io::excerpt(s->text), "' cannot be read: ", e.what());
      }
      code.instructions.push_back(std::move(i));
    }
  }

  /// A dual instruction does two operations' work if both are the same arithmetic. Otherwise it counts as its
  /// arithmetic half.
  void decode_statement(const statement& s, instruction& i) {
    builder b(s, i, *this);
    const std::size_t joint = s.text.find(" :: ");
    if (!decode_half(b, s.text.substr(0, joint))) return;
    if (joint != std::string_view::npos) {
      const auto first = std::pair(i.kind, i.type);
      const auto computes = [](const std::pair<op, element>& half) {
        return half.first != op::logic && half.second == element::f32;
      };
      if (!decode_half(b, s.text.substr(joint + 4))) return;
      if (computes(first) && computes({i.kind, i.type})) i.packed = 2;
      if (computes(first)) std::tie(i.kind, i.type) = first;
    }
    b.finish();
    i.schedule.stall = timer_.stall(b);
    const bool moves_with_layout = !b.operands.empty() && b.origin_of(b.at(0)).is == scalar_origin::address;
    digest_.add(s.words.substr(0, moves_with_layout ? 8 : std::string_view::npos));
  }

  bool decode_half(builder& b, std::string_view text) {
    b.start(text);
    const opcode_row* const row = find_row(b.stem);
    if (row == nullptr) {
      code.unknown.try_emplace(std::string(b.mnemonic), code.instructions.size());
      b.out.steps.clear();
      return false;
    }
    b.out.masked = !b.is_scalar() && !b.stem.starts_with("v_s_");
    classify(b, row->kind);
    if (b.named("_dpp"))
      meaning::permute_first_source(b,
                                    b.named("_co_") ? 2 : (b.named("cmpx") && generation.is_rdna() ? 0 : 1));
    for (b.part = 0; b.part < (b.packed ? 2 : 1); ++b.part) row->meaning(b);
    b.part = 0;
    return true;
  }

  /// Products of 24 bits or fewer are as fast as sums. All work on doubles goes to their pipe.
  static void classify(const builder& b, op kind) {
    instruction& i = b.out;
    i.kind = b.is_scalar() && kind != op::branch ? op::other : kind;
    i.type = element::i32;
    if (!b.mnemonic.starts_with("v_")) return;
    if (b.source.is_real() && (b.source.bits == 64 || b.source.bits == 32 || b.source.bits == 16))
      i.type = b.source.bits == 64 ? element::f64
                                   : (b.source.bits == 32 || b.named("mix") ? element::f32 : element::f16);
    if (i.type == element::f64 && kind == op::logic) i.kind = op::minmax;
    if (i.type == element::i32 && (kind == op::mul || kind == op::fma))
      i.kind = b.source.bits < 32 ? op::add : op::mul;
    if (i.type != element::i32 && i.kind != op::logic && (b.packed || b.stem.starts_with("v_dot2")))
      i.packed = 2;
  }

  /// The address that a call was last given is certain within its basic block, or if there is no other.
  void resolve_targets() {
    std::vector<std::size_t> callees;
    for (std::size_t f = 1; f < functions_.size(); ++f)
      callees.push_back(code.at_address.at(base_of(code_window) + functions_[f]->address));
    for (std::size_t at = 0; at < code.instructions.size(); ++at) {
      instruction& i = code.instructions[at];
      if (i.effect == control::call && callees.size() > 1 && !follows_its_address(at)) i.target = none;
      if (i.target != none) {
        const auto found = code.at_address.find(i.target);
        const bool is_lost = found == code.at_address.end() && i.effect != control::call;
        if (is_lost && i.condition != one) refuse("a branch leads outside its function");
        if (is_lost) i.effect = control::ret;  // which is refused if the kernel itself comes to it
        i.target = found != code.at_address.end() ? found->second : none;
      }
      if (i.effect == control::call && i.target == none) i.targets = callees;
    }
  }

  [[nodiscard]] bool follows_its_address(std::size_t call) const {
    const auto sets_it = [&](const step& s) {
      return s.a >= first_constant &&
             code.constants[s.a - first_constant].value == (code.instructions[call].target & low_word);
    };
    for (std::size_t at = call; at-- > 0 && code.instructions[at].effect == control::next;) {
      if (std::any_of(code.instructions[at].steps.begin(), code.instructions[at].steps.end(), sets_it))
        return true;
    }
    return false;
  }

  const code_object& object_;
  const std::vector<statement>& statements_;
  const gpu_architecture& arch_;
  std::vector<named_range> joined_;
  std::set<word> named_;  ///< the addresses of data in the code
  start_settings settings_;
  issue_timer timer_;
  address_space memory_;
  io::detail::digest digest_;
  std::vector<const named_range*> functions_;
  std::map<const named_range*, word> variables_;
  std::set<const named_range*> digested_;
};

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
