// A function in assembly: all its loops weighed, and one of them as a kernel.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/assembly/describer.hpp>
#include <rafter/io/assembly/listing.hpp>
#include <rafter/io/assembly/syntaxes.hpp>
#include <rafter/isa/decode.hpp>

namespace rafter::io::assembly {
namespace detail {

class function_describer {
 public:
  function_describer(const function& f, const cpu& d, const loop_options& options)
      : f_(f),
        d_(d),
        options_(options),
        finder_(f),
        loops_(finder_.all()),
        sizes_(nest_reader(f, finder_.flow(), loops_).read(), loops_, read_arguments()) {}

  described_loop describe() {
    std::size_t chosen = choose_loop(f_, loops_, options_.loop);
    std::vector<loop_choice> choices = weigh();
    for (std::size_t n = 0; n < choices.size() && options_.loop.empty(); ++n) {
      if (choices[n].share > choices[chosen].share) chosen = n;
    }
    const loop_place place = place_of(chosen);
    described_loop described = loop_describer(f_, loops_[chosen], d_, options_, place).describe();
    if (has_assumed_trips(place)) described.kernel.origin.guessed.add(describing::assumption::assumed_sizes);
    if (const auto outside = place.levels.empty() ? std::nullopt : loops_[place.levels.back()].parent) {
      described.kernel.origin.guessed.add(describing::assumption::assumed_sizes);
      described.guesses.push_back(
          {describing::assumption::assumed_sizes,
           fmt::format("loop {}, which is taken to go over the same data again", *outside + 1)});
    }
    described.chosen = chosen;
    described.object = f_.source.object;
    described.choices = std::move(choices);
    return described;
  }

 private:
  /// Returns the whole numbers, and keeps the pointers' names. Floating-point numbers have registers of their
  /// own.
  std::map<int, double> read_arguments() {
    std::map<int, double> sizes;
    std::size_t count = 0;
    for (std::string_view argument : split(options_.arguments, ",")) {
      const std::optional<std::int64_t> whole = parse_immediate(argument);
      const bool is_number = is_digit(argument[0]) || argument[0] == '-' || argument[0] == '.';
      if (is_number && !whole && !contains(argument, "."))
        refuse("--args: '", excerpt(argument),
               "' is no number; write a size in full, and a float with a point");
      if (is_number && !whole) continue;
      const int r = argument_register(f_.set(), count++);
      if (r < 0)
        refuse("--args: rafter follows only the arguments that come in registers, ", count - 1, " here");
      if (whole && !sizes.empty() && !takes_argument(r))
        refuse("--args: the function never reads ", argument,
               "; write a float before it with a point, as in 2.0, or leave it out");
      if (whole) sizes[r] = static_cast<double>(*whole);
      if (!whole) buffers_[r] = take_until(argument, ":");
    }
    return sizes;
  }

  /// A call may pass it on, and a branch may go round the first write.
  [[nodiscard]] bool takes_argument(int r) const {
    bool branched = false;
    for (const instruction& i : f_.code) {
      const bool in_address = i.memory && (i.memory->base == r || i.memory->index == r);
      if (in_address || i.has(leaves) || (!i.idiom && std::count(i.reads.begin(), i.reads.end(), r) > 0))
        return true;
      if (!branched && std::count(i.writes.begin(), i.writes.end(), r) > 0) return false;
      branched = branched || i.has(jumps);
    }
    return false;
  }

  [[nodiscard]] std::optional<double> cycles_in_l1(std::size_t n) const try {
    const loop_options in_l1{.mispredict = options_.mispredict};
    const dynamic_kernel alone = loop_describer(f_, loops_[n], d_, in_l1, {&sizes_, n}).kernel();
    return model::core_cycles(model::cpu_core_walk(view(alone), d_).walk(), d_);
  } catch (const error&) {
    return std::nullopt;  // it is refused by name if it is chosen
  }

  [[nodiscard]] double rough_cycles(const loop& l) const {
    constexpr double an_instruction = 0.5;
    constexpr double a_call = 20;
    constexpr double negligible = 0.01;
    double cycles = 0;
    for (const loop_member& m : l.body) {
      if (calls_housekeeping(f_, m.at)) return negligible;
      cycles += m.weight * (f_.code[m.at].has(leaves) ? a_call : an_instruction);
    }
    return cycles;
  }

  [[nodiscard]] std::vector<loop_choice> weigh() const {
    constexpr std::size_t most_costed = 2000;  // instructions
    std::size_t instructions = 0;
    for (const loop& l : loops_) instructions += l.body.size();
    const std::vector<loop_weight> weights = loop_weigher(f_, finder_.flow(), loops_, sizes_).weigh();
    std::vector<loop_choice> choices;
    double total = 0;
    for (std::size_t n = 0; n < loops_.size(); ++n) {
      const loop& l = loops_[n];
      loop_choice& c = choices.emplace_back(loop_choice{l.label, f_.source.statements[l.body[0].at].line,
                                                        l.body.size(), 8 * widest_bytes(f_, l), l.parent,
                                                        l.has_inner_loops(), weights[n]});
      c.where = f_.source.statements[l.body.back().at].where;
      if (loops_.size() > 1 && instructions <= most_costed) c.cycles = cycles_in_l1(n);
      total += c.share = weights[n].runs * (c.cycles ? *c.cycles : rough_cycles(l));
    }
    for (loop_choice& c : choices) c.share /= total > 0 ? total : 1;
    return choices;
  }

  [[nodiscard]] bool has_assumed_trips(const loop_place& place) const {
    return std::any_of(place.levels.begin(), place.levels.end(),
                       [this](std::size_t n) { return sizes_.has_assumed_trips(n); });
  }

  /// Bytes between the first and the last address of each buffer; nothing if a stream has no fixed strides.
  [[nodiscard]] std::optional<double> footprint_of(const loop_place& place) const {
    std::map<std::set<int>, std::pair<double, double>> spans;
    for (const loop_member& m : loops_[place.number].body) {
      const auto s = sizes_.sweep_of(m.at, place.number, place.levels.size());
      if (!s && sizes_.sweep_of(m.at, place.number, 1)) return std::nullopt;
      if (!s) continue;
      auto& [low, high] = spans.try_emplace(s->buffer, s->offset, s->offset).first->second;
      double least = s->offset;
      double most = s->offset + f_.code[m.at].memory_bytes;
      for (std::size_t level = 0; level < place.levels.size(); ++level)
        (s->strides[level] < 0 ? least : most) +=
            s->strides[level] * (sizes_.trips(place.levels[level]).value_or(1) - 1);
      std::tie(low, high) = std::pair(std::min(low, least), std::max(high, most));
    }
    double bytes = 0;
    for (const auto& [buffer, span] : spans) bytes += span.second - span.first;
    return bytes;
  }

  /// Sizes that were not given grow together until the nest fills the footprint. They are odd multiples of
  /// 16, so that rows stay aligned and use all of a cache's sets.
  loop_place place_of(std::size_t n) {
    loop_place round_and_round{&sizes_, n};
    loop_place place{&sizes_, n, {}, buffers_};
    const double wanted = options_.footprint.value;
    for (std::optional<std::size_t> at = n; at && place.levels.size() < 3 && sizes_.trips(*at);
         at = loops_[*at].parent) {
      if (wanted == 0 && sizes_.has_assumed_trips(*at)) break;
      place.levels.push_back(*at);
    }
    while (!place.levels.empty() && !footprint_of(place)) place.levels.pop_back();
    if (sizes_.has_given() && !place.levels.empty() && !has_assumed_trips(place)) return place;
    if (sizes_.has_given() && wanted == 0)
      refuse("--args: the trips of loop ", n + 1,
             " do not follow from these arguments; give --footprint instead");
    if (wanted == 0 || place.levels.size() < 2) return round_and_round;

    double step = 0x1p24;
    for (sizes_.size = 16; step >= 32; step /= 2) {
      sizes_.size += step;
      if (footprint_of(place).value_or(math::huge) > 1.1 * wanted) sizes_.size -= step;
    }
    const double reached = footprint_of(place).value_or(0);
    return reached > wanted / 4 && reached < 2 * wanted ? place : round_and_round;
  }

  const function& f_;
  const cpu& d_;
  const loop_options& options_;
  std::map<int, std::string> buffers_;
  loop_finder finder_;
  std::vector<loop> loops_;
  sized_nest sizes_;
};

/// Whether nearly all instructions of some early function are known.
inline bool is_readable(std::string_view text) {
  constexpr std::size_t tried = 20;
  const std::vector<symbol> symbols = symbols_in(text);
  return std::any_of(symbols.begin(),
                     symbols.begin() + static_cast<std::ptrdiff_t>(std::min(symbols.size(), tried)),
                     [text](const symbol& s) {
                       const std::vector<instruction> code = decode(read_function(text, s)).code;
                       return code.size() > 1 &&
                              10 * std::count_if(code.begin(), code.end(), std::mem_fn(&instruction::known)) >
                                  9 * std::ssize(code);
                     });
}

}  // namespace detail

/// The hot loop of the function `name` in `text`. The device's latencies decide which chain is the longest.
inline described_loop describe_loop(std::string_view text, std::string_view name, const cpu& d,
                                    const loop_options& options = {}) {
  std::string plain;
  text = as_plain_text(text, plain);
  try {
    const int scalable_bytes = std::max(aarch64::shortest_scalable, bytes_in(d.widest()));
    listing source = find_function(text, name);
    if (!options.loop.empty() && contains(text, "OSACA-BEGIN") && !contains(text, "LLVM-MCA-BEGIN")) {
      for (statement& s : source.statements) s.marked = false;
    }
    const function f = decode(std::move(source), options.assigned, scalable_bytes);
    // A device that was made by hand may spell x86-64 in any way.
    const instruction_set runs =
        d.isa == name_of(instruction_set::aarch64) ? instruction_set::aarch64 : instruction_set::x86_64;
    if (f.set() != runs)
      refuse("the assembly is ", name_of(f.set()), ", but the device ", d.id, " is ", d.isa);
    return detail::function_describer(f, d, options).describe();
  } catch (const error&) {
    detail::refuse_foreign_syntax(text, detail::is_readable(text));
    throw;
  }
}

}  // namespace rafter::io::assembly
#include <rafter/base/restore_macros.inc>
