// A loop in assembly as an ordinary kernel: one trip is one item.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <rafter/io/assembly/listing.hpp>
#include <rafter/io/text_file.hpp>
#include <rafter/isa/decode.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/model/cpu/core.hpp>
#include <rafter/program/dataflow.hpp>

namespace rafter::io::assembly {

struct loop_options {
  std::string loop{};     ///< a label, or a number from 1; empty for the hottest
  data_size footprint{};  ///< 0 keeps the loop in L1
  double mispredict = 0;  ///< share, for the branches inside the loop
  assignments assigned{};
};

struct costed_line {
  int line = 0;
  std::string text{};
  std::string classes{};
  double uops = 0;
  double cycles = 0;   ///< of its slowest part, at full throughput
  double latency = 0;  ///< that it adds to the loop-carried chain
  bool invariant = false;
};

struct loop_stream {
  std::string_view buffer;
  assembly::motion motion;
  std::int64_t stride;  ///< bytes a trip
};

struct loop_choice {
  std::string label;
  int line;
  std::size_t instructions;
  int widest_bits;
};

struct described_loop {
  dynamic_kernel kernel{};
  std::vector<costed_line> lines{};
  std::vector<loop_stream> streams{};
  std::vector<loop_choice> choices{};
  std::size_t chosen = 0;
  bool forks = false;  ///< it has inner branches

  /// The furthest that any stream advances in a trip.
  [[nodiscard]] double advance() const {
    double bytes = 0;
    for (const loop_stream& s : streams) bytes = std::max(bytes, std::abs(static_cast<double>(s.stride)));
    return bytes;
  }
};

class loop_describer {
 public:
  loop_describer(const function& f, const loop& l, const cpu& d, const loop_options& options)
      : f_(f), loop_(l), d_(d), options_(options) {}

  described_loop describe() {
    refuse_what_has_no_cost();
    std::vector<member_latency> latency;
    for (const loop_member& m : loop_.body) {
      const instruction& i = f_.code[m.at];
      latency.push_back(within(fmt::format("line {}", f_.source.statements[m.at].line), [&] {
        const double extra = i.extra.count > 0 ? cost_of(extra_of(i)).latency : 0;
        return member_latency{i.kind ? cost_of(operation_of(i)).latency + extra : 0,
                              i.loads ? cost_of(access_of(i, access_kind::read)).latency : 0,
                              d_.forwarding.value};
      }));
    }
    flows_ = dataflow(f_, loop_, latency).result();
    out_.kernel.name = intern(without_signature(f_.source.name));
    for (std::size_t m = 0; m < loop_.body.size(); ++m) add(m);
    set_footprints();
    return std::move(out_);
  }

 private:
  void refuse_what_has_no_cost() const {
    std::set<std::string> unknown;
    std::set<std::string> hidden;
    for (const loop_member& m : loop_.body) {
      const instruction& i = f_.code[m.at];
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
    if (!hidden.empty())
      refuse(fmt::format(
          "the cost of {} is not in the listing. Inline it, or count it as nothing with --class {}=other",
          fmt::join(hidden, ", "), *hidden.begin()));
  }

  static operation operation_of(const instruction& i) {
    operation o;
    o.kind = i.kind.value_or(op::other);
    if (o.kind == op::other || o.kind == op::branch) return o;
    o.type = i.type;
    o.lanes = i.lanes;
    return o;
  }

  static operation extra_of(instruction i) {
    i.kind = i.extra.kind;
    return operation_of(i);
  }

  static memory_access access_of(const instruction& i, access_kind kind) {
    memory_access a;
    a.kind = kind;
    a.bytes = std::max(1, i.memory_bytes);
    a.type = i.vector_memory ? element::f32 : element::i64;
    a.non_temporal = i.non_temporal;
    return a;
  }

  [[nodiscard]] instruction_cost cost_of(const operation& o) const {
    return o.kind == op::other ? instruction_cost{} : model::cost_of(model::instruction_for(o), d_, o.row());
  }
  [[nodiscard]] instruction_cost cost_of(const memory_access& a) const {
    return model::cost_of(model::instruction_for(a, a.bytes), d_, "an access");
  }

  template <class Term>
  void enter(costed_line& line, const Term& t, double count, std::string_view name) const {
    const instruction_cost cost = cost_of(t);
    line.classes += fmt::format("{}{}", line.classes.empty() ? "" : " + ", name);
    line.uops += t.fused ? 0 : count;
    line.cycles = std::max(line.cycles, cost.exists() ? count * cost.cycles() : 0);
    line.latency += t.chain * (name == "store" ? d_.forwarding.value : cost.latency);
  }

  void add(std::size_t m) {
    const loop_member& member = loop_.body[m];
    const instruction& i = f_.code[member.at];
    const member_flow& flow = flows_[m];
    costed_line& line = out_.lines.emplace_back(
        costed_line{f_.source.statements[member.at].line, std::string(f_.source.statements[member.at].text)});
    std::replace(line.text.begin(), line.text.end(), '\t', ' ');
    line.invariant = flow.invariant;
    out_.forks = out_.forks || member.forks();

    const bool gathers = i.kind == op::gather;
    if (i.atomic) add_access(m, access_kind::atomic, line);
    if (i.loads && !i.atomic && !(gathers && (flow.motion == motion::fixed || options_.footprint.value == 0)))
      add_access(m, access_kind::read, line);
    if (i.kind) add_operation(m, line);
    if (i.kind && i.extra.count > 0) add_extra(m, line);
    if (i.stores && !i.atomic) add_access(m, access_kind::write, line);
  }

  /// Whether the loop-carried chain is only this one-cycle counter, which a taken branch costs anyway.
  [[nodiscard]] bool counts_trips(std::size_t m) const {
    return std::none_of(flows_.begin(), flows_.end(), [&](const member_flow& other) {
      return &other != &flows_[m] && other.chained + other.chained_load > 0;
    });
  }

  void add_operation(std::size_t m, costed_line& line) {
    const loop_member& member = loop_.body[m];
    const instruction& i = f_.code[member.at];
    const bool before_branch = m + 1 < loop_.body.size() &&
                               f_.code[loop_.body[m + 1].at].kind == op::branch &&
                               f_.code[loop_.body[m + 1].at].has(uses_flags);
    operation o = operation_of(i);
    o.count = member.weight;
    o.chain = std::min(o.count, flows_[m].chained);
    o.invariant = flows_[m].invariant;
    o.mispredict = member.forks() ? options_.mispredict : 0;
    const bool memory_with_constant = i.loads && i.reads.empty();  // too much for one uop with a branch
    o.fused = before_branch && i.has(fuses) && !i.stores && !memory_with_constant;
    if (o.fused && (o.chain == 0 || counts_trips(m))) {  // the branch's own uop does it
      line.classes += line.classes.empty() ? "fused with the branch" : " + fused with the branch";
      return;
    }
    keep(o, line);
  }

  /// They run side by side, so one of them is on the chain.
  void add_extra(std::size_t m, costed_line& line) {
    const instruction& i = f_.code[loop_.body[m].at];
    operation o = extra_of(i);
    o.count = loop_.body[m].weight * i.extra.count;
    o.chain = std::min(o.count, flows_[m].chained);
    o.invariant = flows_[m].invariant;
    keep(o, line);
  }

  void keep(operation o, costed_line& line) {
    o.label = o.invariant ? "invariant" : "";
    const bool plain = o.kind == op::other || o.kind == op::branch;
    enter(line, o, o.count,
          plain ? std::string(name_of(o.kind))
                : fmt::format("{} {}{}", name_of(o.kind), name_of(o.type),
                              o.lanes > 1 ? fmt::format("x{}", o.lanes) : ""));
    for (operation& like : out_.kernel.ops) {
      if (std::tie(like.kind, like.type, like.lanes, like.invariant, like.fused, like.mispredict) !=
          std::tie(o.kind, o.type, o.lanes, o.invariant, o.fused, o.mispredict))
        continue;
      like.count += o.count;
      like.chain += o.chain;
      return;
    }
    out_.kernel.ops.push_back(o);
  }

  /// Accesses that move alike and lie near each other are in one buffer, named after the first one's base.
  std::size_t stream_for(const instruction& i, const member_flow& flow) {
    constexpr std::uint64_t near = 1U << 28U;
    // Indexed look-ups from one base are in one table, wherever they land.
    const bool indexed = flow.motion == motion::scattered && i.memory->index != no_register;
    const std::uint64_t table = indexed ? flow.base : 0;
    for (std::size_t s = 0; s < out_.streams.size(); ++s) {
      const std::int64_t slack = flow.uneven ? std::abs(flow.stride) / 2 : 0;  // its mean is an estimate
      if (out_.streams[s].motion == flow.motion && std::abs(out_.streams[s].stride - flow.stride) <= slack &&
          (flow.address - origins_[s] + near < 2 * near || (indexed && tables_[s] == table)))
        return s;
    }
    tables_.push_back(table);
    const char* const role = flow.motion == motion::fixed
                                 ? "fixed"
                                 : (flow.motion == motion::scattered ? "table" : (i.stores ? "out" : "in"));
    out_.streams.push_back(
        {intern(fmt::format("{} {}", role, out_.streams.size() + 1)), flow.motion, flow.stride});
    origins_.push_back(flow.address & ~std::uint64_t{63});
    return out_.streams.size() - 1;
  }

  void add_access(std::size_t m, access_kind kind, costed_line& line) {
    const instruction& i = f_.code[loop_.body[m].at];
    const member_flow& flow = flows_[m];
    const std::size_t s = stream_for(i, flow);
    memory_access a = access_of(i, kind);
    a.buffer = out_.streams[s].buffer;
    a.counts[0] = loop_.body[m].weight * i.memory_count;
    a.fused = (kind == access_kind::read && i.kind.has_value()) || i.kind == op::gather;
    a.invariant = kind == access_kind::read && flow.invariant_load;
    a.chain = std::min(a.counts[0], kind == access_kind::write ? flow.chained_store : flow.chained_load);
    if (i.kind == op::gather) {
      a.bytes = bytes_in(i.type);
      a.counts[0] *= i.lanes;
    }
    if (flow.motion == motion::scattered) {
      a.random = flow.chases ? randomness::cycle : randomness::uniform;
      a.batch = flow.chases && options_.footprint.value > 0 ? 1 : 0;
    } else {
      a.stride.push_back(flow.motion == motion::unknown ? static_cast<std::int64_t>(d_.line.value)
                                                        : out_.streams[s].stride);
      a.offset = static_cast<std::int64_t>(flow.address - origins_[s]);
      if (a.counts[0] > 1) a.step.push_back(a.bytes);
    }

    enter(line, a, a.counts[0],
          kind == access_kind::read ? "load" : (kind == access_kind::write ? "store" : "atomic"));
    keep(a);
  }

  /// Unrolled code repeats one access at even steps. Those merge, to stay within the limit on accesses.
  void keep(const memory_access& a) {
    for (memory_access& like : out_.kernel.accesses) {
      const bool alike = std::tie(like.buffer, like.kind, like.bytes, like.type, like.fused, like.invariant,
                                  like.non_temporal) ==
                         std::tie(a.buffer, a.kind, a.bytes, a.type, a.fused, a.invariant, a.non_temporal);
      const bool continues = a.random != randomness::none || a.stride.bytes[0] == 0 ||
                             (a.offset == like.offset + a.bytes * static_cast<std::int64_t>(like.counts[0]) &&
                              like.counts[0] >= 1 && a.counts[0] >= 1);
      if (!alike || !continues || loop_.body.size() < limits::accesses / 2) continue;
      like.counts[0] += a.counts[0];
      like.chain += a.chain;
      if (a.random == randomness::none) like.step = {{a.bytes}, 1};
      return;
    }
    out_.kernel.accesses.push_back(a);
  }

  /// Streams and tables share the footprint. The streams go round theirs many times, so that entering and
  /// leaving the loop cost nothing.
  void set_footprints() {
    constexpr double least_trips = 1 << 20;
    double advance = 0;
    double tables = 0;
    for (const loop_stream& s : out_.streams) {
      advance += s.motion == motion::unknown ? d_.line.value : std::abs(static_cast<double>(s.stride));
      tables += s.motion == motion::scattered ? 1 : 0;
    }
    const double total = options_.footprint.value > 0 ? options_.footprint.value : d_.l1.value / 3;
    const double share = total / std::max(1.0, tables + (advance > 0 ? 1 : 0));
    const double lap = advance > 0 ? std::max(1.0, std::floor(share / advance)) : 1;
    out_.kernel.items =
        static_cast<std::int64_t>(std::max(lap * std::ceil(least_trips / lap), tables > 0 ? share / 16 : 0));
    for (memory_access& a : out_.kernel.accesses) {
      const double bytes =
          a.random != randomness::none ? share : lap * std::abs(static_cast<double>(a.stride.bytes[0]));
      if (bytes > 0) a.footprint = data_size(std::ceil(bytes / 64) * 64);
    }
  }

  const function& f_;
  const loop& loop_;
  const cpu& d_;
  const loop_options& options_;
  std::vector<member_flow> flows_;
  std::vector<std::uint64_t> origins_;
  std::vector<std::uint64_t> tables_;
  described_loop out_;
};

/// The hot loop of the function `name` in `text`. The device's latencies decide which chain is the longest.
inline described_loop describe_loop(std::string_view text, std::string_view name, const cpu& d,
                                    const loop_options& options = {}) {
  const function f = decode(find_function(text, name), options.assigned);
  const std::vector<loop> loops = loop_finder(f).innermost();
  const std::size_t chosen = choose_loop(f, loops, options.loop);
  // A device that was made by hand may spell x86-64 in any way.
  const instruction_set runs =
      d.isa == name_of(instruction_set::aarch64) ? instruction_set::aarch64 : instruction_set::x86_64;
  if (f.set() != runs) refuse("the assembly is ", name_of(f.set()), ", but the device ", d.id, " is ", d.isa);
  described_loop described = loop_describer(f, loops[chosen], d, options).describe();
  described.chosen = chosen;
  for (const loop& l : loops) {
    int widest = 8;
    for (const loop_member& m : l.body) widest = std::max(widest, f.code[m.at].vector_bytes());
    described.choices.push_back({l.label, f.source.statements[l.body[0].at].line, l.body.size(), 8 * widest});
  }
  return described;
}

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
