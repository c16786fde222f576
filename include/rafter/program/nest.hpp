// A function's addresses and trip counts, as polynomials in its arguments and its loops' counters.
//
// The function is walked once. Shifts and masks are taken not to round, so a vector loop covers its whole
// array and the loop for the remainder has nothing left. Where paths meet, the one through the most loop code
// counts.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <array>
#include <cmath>
#include <memory>

#include <rafter/base/math.hpp>
#include <rafter/program/loops.hpp>
#include <rafter/program/polynomial.hpp>

namespace rafter::io::assembly::detail {

/// A loop ends when `start + step * counter` reaches zero.
struct loop_end {
  polynomial start;
  polynomial step;
};

struct nest {
  /// By symbol, the loop from trip to trip of which it changes. The first are the general registers as the
  /// function finds them, and the next are the loops' counters.
  std::vector<std::optional<std::size_t>> varies_in;
  std::map<std::size_t, polynomial> addresses;  ///< by instruction
  std::vector<std::optional<loop_end>> ends;    ///< by loop; nothing where its data ends it
  std::set<std::size_t> left_at_once;           ///< loops with a way out whose test never changes
  std::set<int> unfollowed;                     ///< symbols for results that are beyond polynomials

  static int counter_of(std::size_t loop) { return first_vector + static_cast<int>(loop); }
  [[nodiscard]] bool is_counter(int symbol) const {
    return symbol >= first_vector && symbol < counter_of(ends.size());
  }
  [[nodiscard]] bool is_data(int symbol) const {
    return !is_counter(symbol) && varies_in[static_cast<std::size_t>(symbol)];
  }
};

class nest_reader {
 public:
  nest_reader(const function& f, const control_flow& flow, const std::vector<loop>& loops)
      : f_(f), flow_(flow), loops_(loops), walked_(f.code.size()), closed_(loops.size()) {
    out_.varies_in.resize(first_vector);
    out_.ends.resize(loops.size());
    for (std::size_t n = 0; n < loops.size(); ++n) {
      out_.varies_in.emplace_back(n);
      if (!loops[n].members.empty()) headed_by_[loops[n].members[0]] = n;
    }
  }

  nest read() && {
    constexpr int deepest = 12;
    constexpr std::size_t longest = 20'000;
    if (headed_by_.empty() || f_.code.size() > longest || loops_.size() > most_weighed_loops ||
        std::any_of(loops_.begin(), loops_.end(), [](const loop& l) { return l.depth > deepest; }))
      return std::move(out_);
    std::vector<std::size_t> all(f_.code.size());
    std::iota(all.begin(), all.end(), 0);
    std::sort(all.begin(), all.end(), [this](std::size_t a, std::size_t b) { return flow_.precedes(a, b); });
    walk(all, std::nullopt);
    return std::move(out_);
  }

 private:
  using within = std::optional<std::size_t>;
  using shared_value = std::shared_ptr<const polynomial>;

  /// Places below `first_vector` are general registers, and the rest are as named here.
  static constexpr std::int64_t flags = first_vector;
  static constexpr std::int64_t stack = std::int64_t{1} << 40U;  ///< plus an offset in the frame

  struct state {
    std::map<std::int64_t, shared_value> places;
    std::size_t loop_code = 0;  ///< instructions of the loops behind it
    bool goes_on_at_zero =
        false;  ///< the branch that it left a loop by would have stayed for a difference of 0
  };
  /// What a walk through one loop's members leaves for its end.
  struct ways_out {
    std::optional<state> round_again;
    std::vector<std::pair<std::size_t, state>> exits;
  };

  polynomial new_symbol(within l) {
    out_.varies_in.push_back(l);
    return polynomial::of_symbol(static_cast<int>(out_.varies_in.size()) - 1);
  }

  [[nodiscard]] bool varies(const polynomial& p, std::size_t l) const {
    return p.any_symbol([&](int symbol) {
      within at = out_.varies_in[static_cast<std::size_t>(symbol)];
      while (at && at != l) at = loops_[*at].parent;
      return at.has_value();
    });
  }

  /// The innermost loop round `l`, or `l` itself, in which `p` changes.
  [[nodiscard]] within changes_in(const polynomial& p, within l) const {
    while (l && !varies(p, *l)) l = loops_[*l].parent;
    return l;
  }

  static polynomial get(const state& s, std::int64_t place) {
    const auto found = s.places.find(place);
    return found != s.places.end() ? *found->second : polynomial::of_symbol(static_cast<int>(place));
  }

  void set(state& s, std::int64_t place, polynomial value, within l) {
    constexpr std::size_t most_terms = 24;
    constexpr std::size_t most_factors = 5;
    constexpr std::size_t most_places = 512;
    bool unwieldy = value.terms().size() > most_terms;
    for (const auto& [symbols, coefficient] : value.terms())
      unwieldy =
          unwieldy || symbols.size() > most_factors || !math::within(std::abs(coefficient), 0x1p-20, 0x1p50);
    if (place > flags && s.places.size() > most_places && !s.places.contains(place)) return;
    s.places[place] =
        std::make_shared<polynomial>(unwieldy ? new_symbol(changes_in(value, l)) : std::move(value));
  }

  polynomial named(const polynomial& key, within l) {
    const auto known = by_address_.find(key.terms());
    return known != by_address_.end() ? known->second
                                      : by_address_[key.terms()] = new_symbol(changes_in(key, l));
  }

  /// Only general registers are followed.
  polynomial value_in(const state& s, int r, within l) {
    return r == no_register ? 0 : (r < first_vector ? get(s, r) : new_symbol(l));
  }

  polynomial address_in(const state& s, const address& a, within l) {
    const polynomial global = a.symbol.empty() ? 0 : named(static_cast<double>(address_of(a.symbol)), {});
    return global + value_in(s, a.base, l) + value_in(s, a.index, l) * static_cast<double>(a.scale) +
           static_cast<double>(a.displacement);
  }

  [[nodiscard]] std::optional<std::int64_t> stack_place(const polynomial& at) const {
    const polynomial offset = at - polynomial::of_symbol(stack_pointer_of(f_.set()));
    if (!offset.is_constant() || std::abs(offset.constant()) > 0x1p30) return std::nullopt;
    return stack + std::llround(offset.constant());
  }

  polynomial load(const state& s, const polynomial& at, within l) {
    const auto place = stack_place(at);
    return place && s.places.contains(*place) ? get(s, *place) : named(at, l);
  }

  static bool clears_low_bits(std::int64_t mask) {
    constexpr std::int64_t size_bits = 0x7fff'f000;
    return (mask & size_bits) == size_bits;
  }

  /// Compilers leave the top bits of such a mask out, where they know them to be 0.
  static double as_size(std::int64_t constant) {
    return static_cast<double>(clears_low_bits(constant) ? constant | -0x1000 : constant);
  }

  /// Clearing low bits rounds a size down, and keeping only those leaves its remainder.
  [[nodiscard]] std::optional<polynomial> masked(polynomial a, polynomial b, within l) const {
    constexpr std::int64_t largest_remainder = 1023;
    constexpr std::int64_t middle_bits = 0xff'f000;
    if (a.is_constant() && !b.is_constant()) std::swap(a, b);
    if (!b.is_constant()) return std::nullopt;
    const std::int64_t mask = std::llround(b.constant());
    if (clears_low_bits(mask)) return a;
    if (changes_in(a, l)) return std::nullopt;
    if (mask > 0 && mask <= largest_remainder) return polynomial();
    if ((mask & middle_bits) == middle_bits) return a;  // it only clears bits that a size does not have
    return std::nullopt;
  }

  /// x86's bextr, whose control has the first bit in its low byte and the length in the next.
  [[nodiscard]] std::optional<polynomial> bit_field(polynomial a, polynomial control, within l) const {
    if (a.is_constant()) std::swap(a, control);
    if (!control.is_constant()) return std::nullopt;
    const std::int64_t bits = std::llround(control.constant());
    const double ones = std::ldexp(1, std::min(static_cast<int>(bits >> 8 & 255), 30)) - 1;
    return masked(a * std::ldexp(1, -static_cast<int>(bits & 63)), ones, l);
  }

  /// Nothing where the instruction is beyond what polynomials can say.
  template <class ValueOf>
  std::optional<polynomial> result_of(const instruction& i, ValueOf value, within l) {
    const auto linear = [&](const linear_step& s) {
      return value(s.a) + value(s.b) * static_cast<double>(s.factor) + as_size(s.constant);
    };
    if (i.compared) return linear(*i.compared);
    if (i.linear && !i.has(yields_flag)) return linear(*i.linear);
    if (const auto& s = i.scaling; s && !i.has(yields_flag))
      return value(s->addend) + value(s->a) * (s->b == no_register ? 1 : value(s->b)) * s->factor;
    if (const auto& s = i.masking) return masked(value(s->a), value(s->b) + as_size(s->constant), l);
    if (i.mnemonic.starts_with("bextr") && i.reads.size() == 2)
      return bit_field(value(i.reads[0]), value(i.reads[1]), l);
    if (i.has(no_memory) || (i.loads && !i.kind)) return value(loaded_value);
    if (i.stores && !i.kind) return i.reads.empty() ? static_cast<double>(i.immediate) : value(i.reads[0]);
    if (i.reads.empty() || i.memory || changes_in(value(i.reads[0]), l)) return std::nullopt;
    if (i.has(selects) && i.reads.size() > 2 &&
        !changes_in(value(i.reads[1]), l))  // a limit, as in max(n, 1)
      return value(i.reads[value(i.reads[0]).is_constant() ? 1 : 0]);
    return std::nullopt;
  }

  void call(std::size_t at, state& s, within l) {
    const polynomial first_argument = get(s, argument_register(f_.set(), 0));
    for (int r = 0; r < first_vector; ++r) {
      if (calls_change(f_.set(), r)) set(s, r, new_symbol(l), l);
    }
    if (calls_one_of(f_, at, "memset memcpy memmove")) set(s, 0, first_argument, l);
    if (calls_one_of(f_, at, "omp_get_num_threads")) set(s, 0, 1, l);
    if (calls_one_of(f_, at, "omp_get_thread_num")) set(s, 0, 0, l);
  }

  void execute(std::size_t at, state& s, within l) {
    const instruction& i = f_.code[at];
    if (i.has(leaves) || !i.known) return call(at, s, l);
    const polynomial where = i.memory ? address_in(s, *i.memory, l) : 0;
    if (l && (i.loads || i.stores)) out_.addresses[at] = where;
    if (i.memory && i.mnemonic.starts_with("push")) set(s, i.memory->base, where, l);
    const auto value = [&](int r) {
      if (r == loaded_value) return i.loads ? load(s, where, l) : where;
      return value_in(s, r, l);
    };
    const auto is_followed = [](int r) { return r < first_vector || r == flags_register; };
    const auto place = i.stores ? stack_place(where) : std::nullopt;
    if (place || i.compared || std::any_of(i.writes.begin(), i.writes.end(), is_followed)) {
      std::optional<polynomial> result = result_of(i, value, l);
      if (!result) {
        polynomial inputs = i.loads ? value(loaded_value) : 0;
        for (const int r : i.reads) inputs = inputs + value(r);
        result = new_symbol(changes_in(inputs, l));
        out_.unfollowed.insert(static_cast<int>(out_.varies_in.size()) - 1);
      }
      const polynomial second = where + i.memory_bytes;  // of a pair
      if (place && i.memory_count == 2 && i.reads.size() == 2)
        set(s, *place + i.memory_bytes, value(i.reads[1]), l);
      if (place) set(s, *place, *result, l);
      if (i.compared) set(s, flags, *result, l);
      for (std::size_t w = 0; w < i.writes.size(); ++w) {
        if (i.writes[w] == flags_register) set(s, flags, *result, l);
        if (i.writes[w] >= first_vector) continue;
        const polynomial other = i.kind == op::div ? 0 : (i.loads ? load(s, second, l) : new_symbol(l));
        set(s, i.writes[w], w == 0 ? *result : other, l);
      }
    }
    if (const auto& back = i.write_back; back && back->a != no_register && back->a < first_vector)
      set(s, back->a, value(back->a) + value(back->b) + static_cast<double>(back->constant), l);
  }

  /// Within an innermost loop the data chooses the path, so what differs is unknown.
  void arrive(std::optional<state>& at, state s, within l) {
    if (at && l && !loops_[*l].has_inner_loops()) {
      for (auto& [place, value] : s.places) {
        if (!at->places.contains(place) || *at->places[place] != *value)
          value = std::make_shared<polynomial>(new_symbol(l));
      }
    }
    if (!at || s.loop_code >= at->loop_code) at = std::move(s);
  }

  /// Whether the branch at `at` goes elsewhere than `to` when what it compares is equal, as `i <= n` does.
  [[nodiscard]] bool avoids_when_equal(std::size_t at, std::size_t to) const {
    std::string_view condition = f_.code[at].mnemonic;
    condition.remove_prefix(std::min<std::size_t>(condition.starts_with("b.") ? 2 : 1, condition.size()));
    const bool by_carry = at > 0 && f_.code[at - 1].mnemonic.starts_with("add");  // which is set at 0
    if (by_carry || flow_.next(at).size() != 2) return false;
    return is_among(condition, to == at + 1 ? " ae nb be na ge nl le ng ns hs cs ls pl "
                                            : " a b g l s hi lo cc gt lt mi ");
  }

  /// `from` is nothing for the way out of an inner loop.
  void go(std::optional<std::size_t> from, std::size_t to, state s, within l, ways_out& out) {
    if (l && to == loops_[*l].members[0]) return arrive(out.round_again, std::move(s), l);
    if (l && !inside_[static_cast<std::size_t>(loops_[*l].depth)].contains(to)) {
      s.goes_on_at_zero = from && avoids_when_equal(*from, to);
      out.exits.emplace_back(to, std::move(s));
      return;
    }
    arrive(arriving_[to], std::move(s), l);
  }

  ways_out walk(const std::vector<std::size_t>& members, within l) {
    ways_out out;
    for (const std::size_t at : members) {
      if (walked_[at]) continue;
      if (const auto inner = headed_by_.find(at); inner != headed_by_.end() && inner->second != l) {
        for (auto& [to, s] : walk_loop(inner->second)) go({}, to, std::move(s), l, out);
        continue;
      }
      walked_[at] = true;
      state s = std::move(arriving_[at]).value_or(state());
      arriving_.erase(at);
      execute(at, s, l);
      const std::vector<std::size_t>& next = flow_.next(at);
      for (std::size_t way = 1; way < next.size(); ++way) go(at, next[way], s, l, out);
      if (!next.empty()) go(at, next[0], std::move(s), l, out);
    }
    return out;
  }

  /// The places that loop `l` writes, if it starts from `s`.
  std::set<std::int64_t> written_in(std::size_t l, const state& s) {
    std::set<std::int64_t> places;
    for (const std::size_t at : loops_[l].members) {
      const instruction& i = f_.code[at];
      for (int r = 0; r < first_vector; ++r) {
        const bool moved = i.write_back && i.write_back->a == r;
        if (moved || std::count(i.writes.begin(), i.writes.end(), r) > 0 ||
            (i.has(leaves) && calls_change(f_.set(), r)))
          places.insert(r);
      }
      const auto place = i.stores && i.memory->index == no_register ? stack_place(address_in(s, *i.memory, l))
                                                                    : std::nullopt;
      for (int n = 0; place && n < i.memory_count; ++n) {
        if (s.places.contains(*place + n * i.memory_bytes)) places.insert(*place + n * i.memory_bytes);
      }
    }
    return places;
  }

  /// Each place that the loop writes starts a trip as a symbol, which is solved for once the trip is known.
  std::vector<std::pair<std::size_t, state>> walk_loop(std::size_t l) {
    const std::vector<std::size_t>& members = loops_[l].members;
    const state before = arriving_[members[0]].value_or(state());
    state start = before;
    std::map<std::int64_t, int> symbols;
    for (const std::int64_t place : written_in(l, before)) {
      set(start, place, new_symbol(l), l);
      symbols[place] = static_cast<int>(out_.varies_in.size()) - 1;
    }
    arriving_[members[0]] = start;
    inside_[static_cast<std::size_t>(loops_[l].depth)] = {members.begin(), members.end()};
    ways_out out = walk(members, l);
    if (out.round_again) solve(l, symbols, before, *out.round_again);

    for (const std::size_t at : members) {
      if (out_.addresses.contains(at)) out_.addresses[at] = out_.addresses[at].with(closed_[l]);
    }
    for (std::optional<loop_end>& end : out_.ends) {
      if (end) end = {end->start.with(closed_[l]), end->step.with(closed_[l])};
    }
    const polynomial last_trip = find_end(l, out.exits);
    for (auto& [to, s] : out.exits) {
      const bool at_once = s.places.contains(flags) && !varies(get(s, flags), l);
      if (at_once) out_.left_at_once.insert(l);
      s.loop_code += members.size();
      for (const auto& [place, value] : std::map(s.places)) {
        if (varies(*value, l))
          set(s, place, value->with(closed_[l]).with({{nest::counter_of(l), at_once ? 0 : last_trip}}),
              loops_[l].parent);
      }
    }
    return std::move(out.exits);
  }

  /// A place either gains the same every trip, or takes a value that the last trip computed from such places.
  void solve(std::size_t l, const std::map<std::int64_t, int>& symbols, const state& before,
             const state& after) {
    constexpr int longest_relay = 3;
    const int counter = nest::counter_of(l);
    const polynomial trip = polynomial::of_symbol(counter);
    for (int round = 0; round < longest_relay; ++round) {
      for (const auto& [place, symbol] : symbols) {
        if (closed_[l].contains(symbol) || !after.places.contains(place)) continue;
        const polynomial next = get(after, place).with(closed_[l]);
        const polynomial gain = next - polynomial::of_symbol(symbol);
        if (!varies(gain, l)) {
          closed_[l][symbol] = get(before, place) + gain * trip;
        } else if (!varies(next.with({{counter, 0}}), l)) {
          closed_[l][symbol] = next.with({{counter, trip - 1}});
        }
      }
    }
  }

  /// Returns the counter in the last trip.
  polynomial find_end(std::size_t l, const std::vector<std::pair<std::size_t, state>>& exits) {
    for (auto exit = exits.rbegin(); exit != exits.rend(); ++exit) {
      if (!exit->second.places.contains(flags)) continue;
      const polynomial difference = get(exit->second, flags).with(closed_[l]);
      const loop_end end{difference.with({{nest::counter_of(l), exit->second.goes_on_at_zero ? -1 : 0}}),
                         difference.step_of(nest::counter_of(l))};
      if (end.step == 0 || varies(end.start, l) || varies(end.step, l)) continue;
      out_.ends[l] = end;
      if (end.step.is_constant()) return end.start * (-1 / end.step.constant());
      break;
    }
    return new_symbol(loops_[l].parent);
  }

  const function& f_;
  const control_flow& flow_;
  const std::vector<loop>& loops_;
  std::map<std::size_t, std::size_t> headed_by_;
  std::vector<bool> walked_;
  std::map<std::size_t, std::set<std::size_t>> inside_;  ///< by depth, the members of the loops being walked
  std::map<std::size_t, std::optional<state>> arriving_;
  std::vector<std::map<int, polynomial>> closed_;  ///< by loop, its solved symbols
  std::map<std::map<polynomial::product, double>, polynomial> by_address_;
  nest out_;
};

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
