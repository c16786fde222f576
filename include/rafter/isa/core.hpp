// What one instruction costs on one core: from a correction, from the table of forms, or else by its class.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/aarch64/cores.hpp>
#include <rafter/isa/aarch64/forms.hpp>
#include <rafter/isa/x86/cores.hpp>
#include <rafter/isa/x86/forms.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/model/cpu/core.hpp>
#include <rafter/program/dataflow.hpp>
#include <rafter/text/processors.hpp>

namespace rafter::io::assembly {

inline operation operation_of(const instruction& i) {
  operation o;
  o.kind = i.kind.value_or(op::other);
  if (o.kind == op::other || o.kind == op::branch) return o;
  o.type = i.type;
  o.lanes = i.lanes;
  return o;
}

inline memory_access access_of(const instruction& i, access_kind kind) {
  memory_access a;
  a.kind = kind;
  a.bytes = std::max(1, i.memory_bytes);
  a.type = i.vector_memory ? element::f32 : element::i64;
  a.non_temporal = i.non_temporal;
  a.indexed = i.memory && i.memory->index != no_register;
  return a;
}

struct operation_cost {
  double uops = 0;
  double latency = 0;           ///< cycles
  double accumulator_lead = 0;  ///< cycles
  std::vector<model::pipe_use> uses{};
  bool covers_memory = false;  ///< else its accesses cost what their class does
  bool guessed = false;

  /// At full throughput.
  [[nodiscard]] double cycles() const {
    double most = 0;
    for (const model::pipe_use& use : uses) most = std::max(most, use.cycles / pipes_in(use.pipes));
    return most;
  }
};

class core_model {
 public:
  core_model(const cpu& d, instruction_set set)
      : arm_(set == instruction_set::aarch64),
        forms_(arm_ ? aarch64::forms : x86::forms),
        facts_(facts_of(d, arm_ ? list_view<core_facts>(aarch64::cores) : x86::cores)),
        corrections_(corrections_of(facts_)),
        own_(d),
        classes_(d) {
    classes_.core = facts_.id;
    if (facts_.id.empty()) return;
    ports_ = rafter::detail::set_costs(classes_, facts_.classes);
    published_ = classes_.costs;
    take_own_figures();
  }

  /// The device, with its classes on the ports that the other costs name.
  [[nodiscard]] const cpu& classes() const { return classes_; }
  [[nodiscard]] const core_facts& facts() const { return facts_; }
  [[nodiscard]] bool has_table() const { return facts_.sibling.empty(); }

  [[nodiscard]] std::string port_name(std::size_t bit) const {
    if ((model::third_operand_buses >> bit & 1U) != 0) return "bus" + std::to_string(bit % 2);
    return bit < ports_.all().size() ? std::string(ports_.all()[bit]) : "pipe" + std::to_string(bit);
  }

  /// `beside_512` says that the loop has 512-bit work.
  operation_cost cost_of(const instruction& i, bool beside_512) {
    if (i.widest > 0 && !arm_ && own_.widest() < vector_width::v512 && names_avx512_register(i))
      refuse(i.mnemonic, ": ", own_.id, " has no AVX-512");
    if (arm_ && i.form.find(" z") != std::string::npos && !has_table() && !facts_.id.empty())
      refuse(i.mnemonic, ": ", own_.id, " has no SVE");
    operation_cost cost = look_up(i);
    if (beside_512 && facts_.closes_a_port && i.widest > 0) {
      for (model::pipe_use& use : cost.uses) {
        if (use.pipes == ports_("p0 p1") && i.widest == 64) use.pipes |= ports_("p5");
        if (use.pipes != ports_("p1")) use.pipes &= ~ports_("p1");
      }
    }
    const auto vector_sources =
        std::count_if(i.reads.begin(), i.reads.end(), is_vector) + (i.loads && !i.stores ? 1 : 0);
    if (vector_sources == 3 && classes_.store_holds_fma.value > 0 && i.kind != op::gather)
      cost.uses.push_back({model::third_operand_buses, cost.cycles() > 0.75 ? 2.0 : 1.0});
    return cost;
  }

  /// Of dispatch, for the instruction with its accesses.
  [[nodiscard]] double slots_of(const instruction& i, const operation_cost& cost) const {
    if (arm_) return cost.covers_memory ? (i.kind ? i.memory_count : 1) : std::max(1.0, cost.uops);
    const bool indexed = i.memory && i.memory->index != no_register && !is_vector(i.memory->index);
    const bool three_operands = i.mnemonic[0] == 'v' && !i.in_place;
    const bool splits =
        indexed && rafter::detail::rules_of(facts_.id).splits_indexed_loads && (three_operands || i.stores);
    const bool load_apart = i.loads && (cost.uops == 0 || splits);
    const bool store_apart = i.stores && (cost.uops == 0 || !facts_.fuses_updates);
    return std::max(1.0, cost.uops + (load_apart ? 1 : 0) + (store_apart ? 1 : 0));
  }

  [[nodiscard]] bool fuses(const instruction& i, const instruction& branch) const {
    const bool memory_with_constant = i.loads && (i.reads.empty() || i.memory->base == no_register);
    return branch.kind == op::branch && branch.has(uses_flags) && i.has(assembly::fuses) && !i.stores &&
           !memory_with_constant && lists(facts_.fusing, i);
  }

  [[nodiscard]] member_latency latency_of(const instruction& i, const operation_cost& cost) const {
    member_latency latency{cost.latency, 0, classes_.forwarding.value, cost.accumulator_lead};
    latency.unforwarded = facts_.unforwarded;
    if (i.loads && i.kind != op::gather) latency.load = class_cost(access_of(i, access_kind::read)).latency;
    if (cost.covers_memory && i.kind != op::gather)
      latency.operation = i.kind ? std::max(1.0, cost.latency - latency.load) : 0;
    if (i.memory && !i.vector_memory && facts_.renamed_forwarding >= 0 && !i.atomic && i.memory_bytes >= 4) {
      latency.store = 0;
      latency.forwarded = facts_.renamed_forwarding;
    }
    latency.domain = domain_of(i);
    latency.bypass = facts_.bypass;
    if (i.atomic) latency.operation = class_cost(access_of(i, access_kind::atomic)).latency;
    if (!i.writes.empty() && lists(facts_.false_dependences, i)) latency.waits_for = i.writes[0];
    if (i.reads.size() >= 2 && i.reads[0] == i.reads[1] && lists(facts_.broken_dependences, i))
      latency.ignores = i.reads[0];
    return latency;
  }

  /// The name that cycles on `pipes` go by.
  [[nodiscard]] resource name_for(pipe_set pipes, const instruction& i) const {
    using enum instruction_class;
    const auto shares = [&](instruction_class kind, vector_width w) {
      return (classes_.costs[kind][w].pipes & pipes) != 0;
    };
    if (i.kind && i.kind != op::other) {
      const model::instruction own = model::instruction_for(operation_of(i));
      if (shares(own.kind, own.width)) return model::pipe_name(own.kind, i.type);
    }
    if (pipes == model::third_operand_buses)
      return i.kind == op::fma ? model::pipe_name(fma, i.type) : resource::vector;
    if (pipes == ports_.find("cross")) return resource::shuffle;
    if (pipes == ports_.find("gather")) return resource::gather;
    if (i.loads && shares(load, vector_width::scalar)) return resource::load;
    if (shares(alu, vector_width::scalar) && (i.widest == 0 || !shares(vec_alu, vector_width::v128)))
      return resource::integer;
    if (pipes == classes_.costs[shuffle][vector_width::v128].pipes && !arm_) return resource::shuffle;
    if (i.stores && !shares(vec_alu, vector_width::v128)) return resource::store;
    return i.widest > 0 ? resource::vector : resource::integer;
  }

 private:
  /// The last of `all` stands for any other core.
  static const core_facts& facts_of(const cpu& d, list_view<core_facts> all) {
    const std::string_view core = d.core.empty() ? io::detail::core_named(d.name) : d.core;
    return *std::find_if(all.begin(), all.end() - 1, [core](const core_facts& f) { return f.id == core; });
  }

  static const name_table<correction>& corrections_of(const core_facts& facts) {
    static std::mutex guard;
    static std::map<const core_facts*, name_table<correction>> tables;
    const std::scoped_lock lock(guard);
    const auto [at, is_new] = tables.try_emplace(&facts, facts.corrections[0]);
    for (std::size_t n = 1; is_new && n < std::size(facts.corrections); ++n)
      at->second.add(facts.corrections[n]);
    return at->second;
  }

  static std::string_view name_in(const instruction& i) {
    return std::string_view(i.form).substr(0, i.form.find(' '));
  }

  static bool lists(std::string_view mnemonics, const instruction& i) {
    return is_among(name_in(i), mnemonics);
  }

  static int domain_of(const instruction& i) {
    if (i.widest == 0 || !i.kind || i.kind == op::other || i.kind == op::gather) return 0;
    if (i.kind == op::permute) return 3;
    return is_floating(i.type) && (rafter::detail::arithmetic_ops.has(*i.kind) || i.kind == op::convert) ? 2
                                                                                                         : 1;
  }

  static bool names_avx512_register(const instruction& i) {
    const auto is_one = [](int r) { return r >= first_vector + 16 && r < flags_register; };
    return std::any_of(i.reads.begin(), i.reads.end(), is_one) ||
           std::any_of(i.writes.begin(), i.writes.end(), is_one);
  }

  /// What calibration measured or the user gave, on the catalogue's ports.
  void take_own_figures() {
    for (const instruction_class kind : every<instruction_class>()) {
      for (const vector_width w : every<vector_width>()) {
        const instruction_cost& own = own_.costs[kind][w];
        instruction_cost& cost = classes_.costs[kind][w];
        if (!own.exists() || !cost.exists() || own.from == origin::assumed) continue;
        cost.hold = own.cycles() * pipes_in(cost.pipes);
        cost.latency = own.latency;
      }
    }
  }

  [[nodiscard]] const instruction_cost& class_cost(const memory_access& a) const {
    return model::cost_of(model::instruction_for(a, a.bytes), classes_, "an access");
  }

  operation_cost look_up(const instruction& i) {
    const bool renamed = i.copies_register && (i.widest > 0 || facts_.renames_general_copies);
    if (renamed || (i.kind == op::other && (i.idiom || i.has(no_memory)))) return {.uops = 1};
    if (i.kind && i.kind != op::other) {  // refuses what the device lacks
      const operation o = operation_of(i);
      model::cost_of(model::instruction_for(o), own_, o.row());
    }
    if (const correction* const c = correction_for(i)) {
      operation_cost cost = from_row(c->row);
      cost.guessed = c->guessed;
      for (model::pipe_use& use : cost.uses) use.cycles *= facts_.halves_512 && i.widest == 64 ? 2 : 1;
      return cost;
    }
    // LLVM's x86 models have no divider, or take it for a whole pipe, and price a gather as a load.
    const bool class_knows_better =
        !arm_ && (i.kind == op::div || i.kind == op::sqrt || i.kind == op::gather || i.atomic);
    if (i.form.empty() || class_knows_better) return by_class(i);
    constexpr double placeholder_latency = 100;
    const form_row* const row = forms_.find(i.form, has_table() ? facts_.id : facts_.sibling);
    operation_cost cost =
        row != nullptr && has_table() ? with_calibrated_class(from_row(*row), i) : by_class(i);
    if (has_table()) {
      cost.covers_memory = arm_ && row != nullptr && i.memory && (i.loads || i.stores);
      cost.guessed = row == nullptr ? cost.latency > 0 : row->latency == placeholder_latency;
    } else if (row != nullptr) {
      borrow(cost, *row, i);
    }
    return cost;
  }

  /// A sibling's row shows microcode, and says something of an instruction that has no class.
  void borrow(operation_cost& cost, const form_row& row, const instruction& i) const {
    constexpr int microcode_uops = 6;
    if (cost.uses.empty() || (i.classed && row.uops < microcode_uops)) return;
    cost = {static_cast<double>(row.uops),          row.latency, 0,
            {{cost.uses[0].pipes, 2.0 * row.uops}}, false,       true};
  }

  [[nodiscard]] const correction* correction_for(const instruction& i) const {
    std::string name(name_in(i));
    if (name == "lea" && i.memory && i.memory->index != no_register) {
      const bool displaced = i.memory->displacement != 0 || !i.memory->symbol.empty();
      name += i.memory->base != no_register && displaced ? "3" : (i.memory->scale > 1 ? "2" : "");
    }
    std::string_view shapes = i.form;
    take_until(shapes, " ");
    const std::string_view widest = i.widest == 64 ? "z" : (i.widest == 32 ? "y" : "x");
    for (const std::string_view shape :
         {shapes, shapes.substr(0, shapes.find('{')), i.stores ? "m" : widest, widest}) {
      if (const correction* const found = corrections_.find(name + ":" + std::string(shape))) return found;
    }
    return corrections_.find(name);
  }

  operation_cost from_row(const form_row& row) {
    operation_cost cost{static_cast<double>(row.uops), row.latency, static_cast<double>(row.read_advance)};
    for (std::string_view use : split(row.ports, " ")) {
      pipe_set pipes = 0;
      for (const std::string_view port : split(take_until(use, "*"), "|")) pipes |= ports_(port);
      cost.uses.push_back({pipes, parse<double>(use).value_or(1)});
    }
    return cost;
  }

  /// An instruction that the table prices just as its class is taken to be like the one that was measured.
  [[nodiscard]] operation_cost with_calibrated_class(operation_cost cost, const instruction& i) const {
    if (!i.kind || i.kind == op::other || cost.uses.size() != 1) return cost;
    const model::instruction own = model::instruction_for(operation_of(i));
    const instruction_cost& published = published_[own.kind][own.width];
    if (published.pipes != cost.uses[0].pipes || published.hold != cost.uses[0].cycles ||
        published.latency != cost.latency)
      return cost;
    cost.uses[0].cycles = classes_.costs[own.kind][own.width].hold;
    cost.latency = classes_.costs[own.kind][own.width].latency;
    return cost;
  }

  [[nodiscard]] operation_cost by_class(instruction i) const {
    operation_cost cost{.uops = i.kind ? 1.0 : 0.0};
    const auto add = [&](double count) {
      const operation o = operation_of(i);
      if (o.kind == op::other) return;
      const instruction_cost& one = model::cost_of(model::instruction_for(o), classes_, o.row());
      cost.uses.push_back({one.pipes, count * one.hold});
      if (one.also != 0) cost.uses.push_back({one.also, count});
      cost.latency += one.latency;
    };
    add(1);
    if (i.kind == op::gather) cost.accumulator_lead = std::max(0.0, cost.latency - cost.cycles());
    if (i.kind == op::fma && i.widest > 0)
      cost.accumulator_lead = rafter::detail::rules_of(facts_.id).accumulator_lead;
    if (!i.kind || i.extra.count == 0) return cost;
    i.kind = i.extra.kind;
    add(i.extra.count);  // they run side by side
    cost.uops += i.extra.count;
    return cost;
  }

  bool arm_;
  const form_table& forms_;
  const core_facts& facts_;
  const name_table<correction>& corrections_;
  const cpu& own_;
  cpu classes_;
  decltype(cpu::costs) published_{};
  rafter::detail::port_names ports_;
};

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
