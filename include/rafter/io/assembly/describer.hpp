// A loop in assembly as an ordinary kernel: one trip is one item.
//
// Each instruction becomes terms of a class, which any CPU can price, and terms that state its ports and its
// latency on the core that it is read for.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>

#include <fmt/ranges.h>

#include <rafter/io/assembly/port_table.hpp>
#include <rafter/io/assembly/streams.hpp>
#include <rafter/io/assembly/symbols.hpp>
#include <rafter/io/text_file.hpp>
#include <rafter/kernel/compiled.hpp>

namespace rafter::io::assembly {

class loop_describer {
 public:
  loop_describer(const function& f, const loop& l, const cpu& d, const loop_options& options,
                 detail::loop_place place = {})
      : f_(f),
        loop_(l),
        d_(d),
        options_(options),
        place_(std::move(place)),
        core_(d, f.set()),
        streams_(f, l, d, options, place_) {}

  described_loop describe() {
    make_kernel();
    out_.streams = streams_.streams;
    detail::fill_port_table(out_, uses_, core_);
    find_dedicated_work();
    return std::move(out_);
  }

  /// Without what only a report needs.
  dynamic_kernel kernel() && {
    make_kernel();
    return std::move(out_.kernel);
  }

 private:
  void make_kernel() {
    refuse_what_has_no_cost();
    const bool has_512 = std::any_of(loop_.body.begin(), loop_.body.end(),
                                     [this](const loop_member& m) { return f_.code[m.at].widest == 64; });
    std::vector<member_latency> latency;
    for (const loop_member& m : loop_.body) {
      within(fmt::format("line {}", f_.source.statements[m.at].line), [&] {
        costs_.push_back(core_.cost_of(f_.code[m.at], has_512));
        latency.push_back(core_.latency_of(f_.code[m.at], costs_.back()));
      });
    }
    flows_ = dataflow(f_, loop_, latency).result();
    streams_.prefer_nest_strides(flows_);
    out_.kernel.name = intern(without_signature(f_.source.name));
    out_.kernel.origin.arch = intern(d_.known_as());
    if (!core_.has_table()) out_.kernel.origin.guessed.add(describing::assumption::costs_by_class);
    for (std::size_t m = 0; m < loop_.body.size(); ++m) add(m);
    streams_.set_items(out_.kernel);
  }

  void refuse_what_has_no_cost() const {
    std::set<std::string> unknown;
    std::set<std::string> hidden;
    const statement* last_hidden = nullptr;
    for (const loop_member& m : loop_.body) {
      const instruction& i = f_.code[m.at];
      if (i.known && i.has(leaves)) last_hidden = &f_.source.statements[m.at];
      if (!i.known || i.has(leaves)) (i.known ? hidden : unknown).insert(excerpt(i.mnemonic, 40));
    }
    const auto jumps = [this](const loop_member& m) { return f_.code[m.at].jumps_indirectly(); };
    if (std::any_of(loop_.body.begin(), loop_.body.end(), jumps) &&
        std::count_if(f_.code.begin(), f_.code.end(), std::mem_fn(&instruction::jumps_indirectly)) > 1)
      refuse(
          "the function has several jump tables, so its loop is unclear; mark one path with LLVM-MCA-BEGIN "
          "and LLVM-MCA-END");
    if (!unknown.empty())
      refuse(fmt::format("unknown instructions: {}. Give each a class, as in --class {}=add:i32",
                         fmt::join(unknown, ", "), *unknown.begin()));
    if (last_hidden == nullptr) return;
    const bool calls = std::ranges::any_of(hidden, is_call);
    refuse(fmt::format(
        "the cost of {} is not in the listing (line {}){}. Inline it, count it as nothing with --class "
        "{}=other, or take another loop with --loop",
        fmt::join(hidden, ", "), last_hidden->line,
        calls ? fmt::format(": {} calls {} in its loop. An unoptimised build calls even small functions",
                            excerpt(without_signature(f_.source.name)),
                            excerpt(detail::readable_name(callee_of(*last_hidden))))
              : "",
        *hidden.begin()));
  }

  [[nodiscard]] const instruction& code(std::size_t m) const { return f_.code[loop_.body[m].at]; }

  void add(std::size_t m) {
    const instruction& i = code(m);
    const statement& s = f_.source.statements[loop_.body[m].at];
    costed_line& line = out_.lines.emplace_back(costed_line{
        s.line,
        fmt::to_string(fmt::join(
            split(s.text.substr(0, f_.source.dumped ? s.text.find(" <_") : s.text.size()), " \t"), " "))});
    line.invariant = flows_[m].invariant;
    line.where = s.where;
    if (f_.source.dumped) line.address = s.label;
    uses_.emplace_back();
    out_.forks = out_.forks || loop_.body[m].forks();
    if (costs_[m].guessed || mixes_encodings(i)) list_guess(line, i);

    const bool fuses = m + 1 < loop_.body.size() && core_.fuses(i, code(m + 1));
    const double slots = core_.slots_of(i, costs_[m]) - (fuses ? 1 : 0);
    slots_left_ = line.uops = slots * loop_.body[m].weight;
    const bool gathers_from_l1 =
        i.kind == op::gather && (flows_[m].motion == motion::fixed || options_.footprint.value == 0);
    if (i.atomic) add_access(m, access_kind::atomic);
    if (i.loads && !i.atomic && !gathers_from_l1) add_access(m, access_kind::read);
    add_operation(m, fuses);
    if (i.stores && !i.atomic) add_access(m, access_kind::write);
    add_waiting(m);
    if (slots_left_ > 0)
      keep({{.label = row_of(m), .invariant = line.invariant, .itemised = true},
            op::other,
            element::i32,
            element::f32,
            slots_left_});
  }

  void add_waiting(std::size_t m) {
    const bool scheduled = code(m).widest > 0 && (code(m).stores || !costs_[m].uses.empty());
    operation o{{.label = row_of(m), .invariant = flows_[m].invariant, .fused = true}};
    o.count = loop_.body[m].weight * flows_[m].waiting *
              std::clamp(costs_[m].uops, 1.0, 4.0);  // microcode trickles in
    o.takes = resource::scheduler;
    if (scheduled && o.count > 0) keep(o);
  }

  /// SSE beside AVX's wide registers costs from nothing to hundreds of cycles, by core.
  [[nodiscard]] bool mixes_encodings(const instruction& i) const {
    return has_wide_ && f_.set() == instruction_set::x86_64 && i.widest == 16 && i.mnemonic[0] != 'v';
  }

  void list_guess(costed_line& line, const instruction& i) {
    line.guessed = true;
    out_.kernel.origin.guessed.add(describing::assumption::guessed_costs);
    if (guessed_.insert(i.mnemonic).second)
      out_.guesses.push_back(
          {describing::assumption::guessed_costs, fmt::format("{} in line {}", i.mnemonic, line.line)});
  }

  /// The ledger's row for its operation.
  [[nodiscard]] std::string_view row_of(std::size_t m) const {
    if (flows_[m].invariant) return "invariant";
    return name_of(code(m).kind.value_or(op::other));
  }

  /// Whether a term of `count` finds a dispatch slot left, which it then takes.
  bool takes_slot(double count) {
    const bool found = slots_left_ >= count - 1e-9;
    if (found) slots_left_ = std::max(0.0, slots_left_ - count);
    return found;
  }

  void name_part(std::string_view name) {
    std::string& classes = out_.lines.back().classes;
    classes += fmt::format("{}{}", classes.empty() ? "" : " + ", name);
  }

  /// Cycles a trip on one of `use.pipes`, and on the chain.
  void state(const term& of, resource takes, model::pipe_use use, double chain = 0) {
    costed_line& line = out_.lines.back();
    line.latency += chain;
    if (use.pipes != 0) {
      uses_.back().push_back(use);
      line.cycles = std::max(line.cycles, use.cycles / pipes_in(use.pipes));
    }
    if (use.pipes == 0 && chain <= 0) return;
    operation o{{.label = of.label, .invariant = of.invariant, .fused = true, .chain = chain}};
    o.count = use.pipes != 0 ? use.cycles : chain;
    o.takes = takes;
    o.ports = static_cast<std::int64_t>(use.pipes);
    keep(o);
  }

  /// Whether the loop-carried chain is only this one-cycle counter, which a taken branch costs anyway.
  [[nodiscard]] bool counts_trips(std::size_t m) const {
    return flows_[m].chain_cycles <= 1 + 1e-9 &&
           std::none_of(flows_.begin(), flows_.end(), [&](const member_flow& other) {
             return &other != &flows_[m] && other.chained + other.chained_load > 0;
           });
  }

  void add_operation(std::size_t m, bool fuses) {
    const instruction& i = code(m);
    const loop_member& member = loop_.body[m];
    const term row{.label = row_of(m), .invariant = flows_[m].invariant};
    const bool trivial = counts_trips(m) && (fuses || !i.kind);
    state(row, resource::chain, {}, trivial ? 0 : flows_[m].chain_cycles);
    if (fuses && (trivial || flows_[m].chained == 0))
      return name_part("fused with the branch");  // whose uop does it
    for (const model::pipe_use& use : fuses ? std::vector<model::pipe_use>() : costs_[m].uses) {
      const bool bypassed = use.pipes == model::third_operand_buses && flows_[m].accumulator_comes_last;
      if (!bypassed) state(row, core_.name_for(use.pipes, i), {use.pipes, use.cycles * member.weight});
    }
    if (!i.kind) return;
    add_class(m, operation_of(i), 1);
    instruction extra = i;
    extra.kind = i.extra.kind;
    if (i.extra.count > 0) add_class(m, operation_of(extra), i.extra.count);
  }

  /// Uops of one instruction run side by side, so one of them is on the chain.
  void add_class(std::size_t m, operation o, int count) {
    o.count = loop_.body[m].weight * count;
    o.chain = std::min(o.count, flows_[m].chained);
    o.invariant = flows_[m].invariant;
    o.label = o.invariant ? "invariant" : "";
    o.mispredict = loop_.body[m].forks() ? options_.mispredict : 0;
    o.itemised = o.kind != op::other;
    o.fused = !takes_slot(o.count);
    const bool plain = o.kind == op::other || o.kind == op::branch;
    name_part(plain ? std::string(name_of(o.kind))
                    : fmt::format("{} {}{}", name_of(o.kind), name_of(o.type),
                                  o.lanes > 1 ? fmt::format("x{}", o.lanes) : ""));
    keep(o);
  }

  void keep(const operation& o) {
    for (operation& like : out_.kernel.ops) {
      operation same = o;
      std::tie(same.count, same.chain) = std::tie(like.count, like.chain);
      if (same != like) continue;
      like.count += o.count;
      like.chain += o.chain;
      return;
    }
    out_.kernel.ops.push_back(o);
  }

  void add_access(std::size_t m, access_kind kind) {
    const instruction& i = code(m);
    const member_flow& flow = flows_[m];
    const bool writes = kind == access_kind::write;
    memory_access a = streams_.access(m, flow, kind);
    const bool folded =
        !writes && i.kind && slots_left_ < 2 * a.counts[0];  // the operation takes the one slot
    a.fused = i.kind == op::gather || folded || !takes_slot(a.counts[0]);
    a.invariant = kind == access_kind::read && flow.invariant_load;
    a.chain = std::min(a.counts[0], writes ? flow.chained_store : flow.chained_load);
    a.itemised = true;
    name_part(kind == access_kind::read ? "load" : (writes ? "store" : "atomic"));
    streams_.keep(a, out_.kernel);

    const term row{.label = a.buffer, .invariant = a.invariant};
    const instruction_class unit = model::instruction_for(a, a.bytes).kind;
    const resource name = model::pipe_name(unit, a.type);
    state(row, writes ? resource::store : resource::load, {}, writes ? flow.store_cycles : flow.load_cycles);
    if (costs_[m].covers_memory) return;
    run_ = std::exchange(last_access_, unit) == unit ? run_ + 1 : 0;
    const auto uses = model::uses_of(a, a.bytes, core_.classes(), run_ >= model::free_run(a) ? 1 : 0);
    for (const model::pipe_use& use : uses)
      state(row, name, {use.cycles > 0 ? use.pipes : 0, a.counts[0] * use.cycles});
    const double stall =
        core_.facts().unforwarded + core_.latency_of(i, costs_[m]).load;  // no other load passes it
    if (!writes && flow.unforwarded > 0)
      state(row, name, {uses[0].pipes, flow.unforwarded * stall * pipes_in(uses[0].pipes)});
  }

  /// Of the instructions on the widest registers, the kind that takes longest by itself.
  void find_dedicated_work() {
    std::map<std::pair<bool, std::string>, double> cycles;
    for (std::size_t m = 0; m < loop_.body.size(); ++m) {
      const instruction& i = code(m);
      const bool counts = i.linear || i.compared || !i.kind || i.kind == op::branch || i.kind == op::other;
      if (!counts && !flows_[m].invariant)
        cycles[{i.widest > 0, i.mnemonic}] += loop_.body[m].weight * costs_[m].cycles();
    }
    for (const auto& [kind, alone] : cycles) {
      if (kind.first == cycles.rbegin()->first.first && alone > out_.dedicated.cycles)
        out_.dedicated = {kind.second, alone};
    }
  }

  const function& f_;
  const loop& loop_;
  const cpu& d_;
  const loop_options& options_;
  detail::loop_place place_;
  core_model core_;
  bool has_wide_ = detail::widest_bytes(f_, loop_) > 16;
  detail::stream_builder streams_;
  std::vector<operation_cost> costs_;
  std::vector<member_flow> flows_;
  std::vector<std::vector<model::pipe_use>> uses_;
  std::set<std::string> guessed_;
  double slots_left_ = 0;  ///< of the instruction in hand
  instruction_class last_access_{};
  int run_ = 0;  ///< accesses of that class straight before it
  described_loop out_;
};

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
